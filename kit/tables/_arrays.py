"""Between Arrow and NumPy. Arrow's own `array` and `to_numpy` import pandas; these do not."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa


def to_numpy(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """A read-only view of a numeric or boolean column that has no nulls."""
    if pa.types.is_boolean(column.type):
        return to_numpy(column.cast(pa.uint8())).view(bool)
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    return np.from_dlpack(column)


def from_numpy(values: np.ndarray) -> pa.Array:
    """A numeric or boolean vector as an Arrow array."""
    if values.dtype == bool:
        return from_numpy(values.view(np.uint8)).cast(pa.bool_())
    memory = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, memory])


def each_value(column: pa.ChunkedArray, compute: Callable[[pa.ChunkedArray], np.ndarray]) -> np.ndarray:
    """`compute(column)`. Where the column holds each value once, it is computed for those alone."""
    if not pa.types.is_dictionary(column.type):
        return compute(column)
    if column.null_count or not len(column):
        return compute(column.cast(column.type.value_type))
    coded = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    return compute(pa.chunked_array([coded.dictionary])).take(to_numpy(coded.indices), axis=0)
