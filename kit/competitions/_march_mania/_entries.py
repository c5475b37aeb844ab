"""Other people's submissions, as matrices of pairwise chances."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kit._messages import KitError, count, some
from kit._paths import user_path
from kit.tables import Source, Table, is_path, is_table_file, read_numbers, read_table

from ._edition import ids_of
from ._field import Field

_MOST_FILES = 5000  # more than a leaderboard has entries, so more is the wrong folder


def read_entries(sources: Any) -> list[Source]:
    """From one submission, a folder of them, or a list of either."""
    if isinstance(sources, list | tuple):
        found = [entry for source in sources for entry in read_entries(source)]
    elif is_path(sources) and user_path(sources).is_dir():
        found = [*sorted(filter(is_table_file, user_path(sources).iterdir()))]
    else:
        return [sources]
    if not 0 < len(found) <= _MOST_FILES:
        raise KitError(f"found {count(len(found), 'submission')} in {sources}, expected 1 to {_MOST_FILES:,}")
    return found


def square_of(source: Source, fields: list[Field]) -> list[np.ndarray]:
    """For each tournament, the chance that the row's team beats the column's. As on Kaggle, chances are clipped."""
    table = read_table(source, name="the submission", expected=["ID", "Pred"], numeric=["Pred"])
    return [_square(table, field) for field in fields]


def _square(table: Table, field: Field) -> np.ndarray:
    first, second = field.pairs
    wanted = ids_of(field.season, first, second)
    rows = pd.Series(pc.index_in(pa.array(wanted), table.text(table.require("ID"))).to_pylist(), dtype=float)
    if (is_missing := rows.isna().to_numpy() & (first < second)).any():
        raise KitError(
            f"{table.name}: is missing {count(int(is_missing.sum()), 'pair')} of {field.name}: "
            f"{some(np.array(wanted, object)[is_missing], most=3)}. Choose another season or gender if it is of one"
        )
    column = table.require("Pred")
    chances = read_numbers(table, column)
    table.refuse(column, np.abs(chances - 0.5) > 1, "a chance")
    chances = chances.clip(0, 1)[rows.fillna(0).to_numpy(int)]
    return np.select([first < second, first > second], [chances, 1 - chances], 0.5).reshape(len(field.teams), -1)
