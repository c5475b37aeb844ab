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
    numbers = _as_integers(ids)
    distinct = pc.count_distinct(ids).as_py() if numbers is None else 1 + np.count_nonzero(np.diff(np.sort(numbers)))
    return np.zeros(len(ids), bool) if distinct == len(ids) else positions(ids, ids) != np.arange(len(ids))


def numeric_order(ids: pa.ChunkedArray) -> np.ndarray | None:
    """The order that sorts the ids, if all are integers. Sorting those is five times as fast as hashing text."""
    numbers = _as_integers(ids)
    return None if numbers is None else numbers.argsort()


def _as_integers(ids: pa.ChunkedArray) -> np.ndarray | None:
    try:
        ids[:1].cast(pa.int64())  # Arrow would write out an error for every row before it fails
        return to_numpy(ids.cast(pa.int64()))
    except pa.ArrowInvalid:
        return None


def listed(ids: pa.ChunkedArray, mask: np.ndarray) -> str:
    return some(ids.filter(pa.array(mask)).to_pylist(), most=3)
