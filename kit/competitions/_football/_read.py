"""`train.csv` or `test.csv` to arrays."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from kit._messages import KitError, count, warn
from kit.results import read_choice, read_flags, read_text
from kit.submissions import Template
from kit.tables import Source, Table, read_dates, read_numbers, read_table

from ._layout import FIELDS, LAGS, OUTCOMES, SIDES, history_columns

_FLAGS = ("is_play_home", "is_cup")
_NUMBERS = [field for field in FIELDS if field not in ("match_date", *_FLAGS)]
_COACHES = [f"{side}_team_coach_id" for side in SIDES]


class Rows(NamedTuple):
    """What is missing is NaN."""

    ids: np.ndarray
    time: np.ndarray  # in days
    teams: np.ndarray  # (rows, 2) names
    coaches: np.ndarray  # (rows, 2)
    league: np.ndarray
    is_cup: np.ndarray
    outcome: np.ndarray  # a place in OUTCOMES; -1 in the test rows
    history: dict[str, np.ndarray]  # by field, (rows, 2, LAGS), the latest match first

    def take(self, rows: np.ndarray | slice) -> "Rows":
        own = {name: values[rows] for name, values in self._asdict().items() if name != "history"}
        return Rows(**own, history={field: values[rows] for field, values in self.history.items()})


def read_rows(source: Source, sample: Template | None = None) -> Rows:
    """Training rows or, with a sample, the test rows of its ids in its order."""
    numeric = [name for field in _NUMBERS for name in history_columns(field)]
    table = read_table(source, expected=["id", "target", "match_date", "league_id", "is_cup"], numeric=numeric)
    if not len(table):
        raise KitError(f"{table.name}: has a header but no rows")
    if sample is not None and (rows := sample.locate(table, subset=True)) is not None:
        table = table.take(rows)

    def numbers(name: str) -> np.ndarray:
        return read_numbers(table, table.require(name), missing="")

    def flags(name: str) -> np.ndarray:
        return read_flags(table, table.require(name))

    time, *times = _read_times(table, ["match_date", *history_columns("match_date")])
    table.refuse(table.require("match_date"), np.isnan(time), "a date")
    columns = {"match_date": times} | {
        field: [(flags if field in _FLAGS else numbers)(name) for name in history_columns(field)]
        for field in FIELDS[1:]
    }
    for field in ("rating", "opponent_rating"):
        for name, values in zip(history_columns(field), columns[field], strict=True):
            table.refuse(table.require(name), values < 0, "a rating of 0 or more")
    history = {field: np.column_stack(columns.pop(field)).reshape(len(table), 2, LAGS) for field in FIELDS}
    _forget_the_future(history, time, table)

    outcome = np.full(len(table), -1)
    if sample is None:
        choices = {name: place for place, name in enumerate(OUTCOMES)}
        outcome = read_choice(table, table.require("target"), choices, "home, draw or away")
    ids = read_text(table, table.require("id"))
    table.refuse(table.require("id"), pd.Series(ids).duplicated().to_numpy(), "an id that is not repeated")
    return Rows(
        ids,
        time,
        np.column_stack([read_text(table, table.require(f"{side}_team_name")) for side in SIDES]),
        np.column_stack([numbers(name) for name in _COACHES]),
        numbers("league_id"),
        flags("is_cup"),
        outcome,
        history,
    )


def _read_times(table: Table, names: list[str]) -> np.ndarray:
    """(names, rows) days. As one column, each date is parsed once, and all settle whether the day comes first."""
    chunks = [chunk for name in names for chunk in table.verbatim(table.require(name)).chunks]
    stacked = replace(
        table, header=["*match_date*"], columns=[pa.chunked_array(chunks)], rows=np.tile(table.rows, len(names))
    )
    return ((read_dates(stacked, 0) - np.datetime64(0, "s")) / np.timedelta64(1, "D")).reshape(len(names), -1)


def _forget_the_future(history: dict[str, np.ndarray], time: np.ndarray, table: Table) -> None:
    late = history["match_date"] >= time[:, None, None]
    if late.any():
        warn(
            f"{table.name}, row {table.rows[late.any(axis=(1, 2)).argmax()]}: a match in the history is not earlier "
            f"than the row's own, and is left out ({count(int(late.sum()), 'such match', 'such matches')})"
        )
        for values in history.values():
            values[late] = np.nan
