"""Rows matched by id. Ids are text throughout, so leading zeros and long numbers survive."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kit._messages import some
from kit.tables import to_numpy


def positions(ids: pa.ChunkedArray, among: pa.ChunkedArray) -> np.ndarray:
    """Where each id first stands in `among`, or -1."""
    found = pc.index_in(ids, value_set=among)
    return to_numpy(found.fill_null(-1) if found.null_count else found)


def repeats(ids: pa.ChunkedArray) -> np.ndarray:
    """The rows whose id stands in an earlier row too."""
    if pc.count_distinct(ids).as_py() == len(ids):
        return np.zeros(len(ids), bool)
    return positions(ids, ids) != np.arange(len(ids))


def listed(ids: pa.ChunkedArray, mask: np.ndarray) -> str:
    return some(ids.filter(pa.array(mask)).to_pylist(), most=3)
