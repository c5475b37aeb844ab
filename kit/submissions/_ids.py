"""Rows matched by id. Ids are text throughout, so leading zeros and long numbers survive."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kit._messages import some
from kit.tables import to_numpy


def joined(columns: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    """One id from the text of one or more columns."""
    return columns[0] if len(columns) == 1 else pc.binary_join_element_wise(*columns, " | ")


def positions(ids: pa.ChunkedArray, among: pa.ChunkedArray) -> np.ndarray:
    """Where each id first stands in `among`, or -1."""
    found = pc.index_in(ids, value_set=among)
    return to_numpy(found.fill_null(-1) if found.null_count else found)


def repeats(ids: pa.ChunkedArray) -> np.ndarray:
    """The rows whose id stands in an earlier row too."""
    numbers = _as_integers(ids)
    distinct = pc.count_distinct(ids).as_py() if numbers is None else 1 + np.count_nonzero(np.diff(np.sort(numbers)))
    return np.zeros(len(ids), bool) if distinct == len(ids) else positions(ids, ids) != np.arange(len(ids))


def numeric_order(ids: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray] | None:
    """The order that sorts the ids, and the sorted ids, if all are integers. Hashing their text is far slower."""
    numbers, row_bits = _as_integers(ids), len(ids).bit_length()
    if numbers is None or max(-int(numbers.min()), int(numbers.max())).bit_length() + row_bits > 62:
        return None
    # With its row in each number's low bits, a plain sort does the work of argsort in a quarter of the time.
    packed = numbers << row_bits
    packed += np.arange(len(ids), dtype=np.int32)
    packed.sort()
    return packed & (2**row_bits - 1), np.right_shift(packed, row_bits, out=packed)


def _as_integers(ids: pa.ChunkedArray) -> np.ndarray | None:
    try:
        ids[:1].cast(pa.int64())  # Arrow would write out an error for every row before it fails
        return to_numpy(ids.cast(pa.int64()))
    except pa.ArrowInvalid:
        return None


def listed(ids: pa.ChunkedArray, mask: np.ndarray) -> str:
    return some(ids.filter(pa.array(mask)).to_pylist(), most=3)
