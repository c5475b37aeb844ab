"""Members' predictions, aligned by id and by column name."""

from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pyarrow as pa

from kit._messages import KitError, count, warn
from kit.submissions import Judging, Kind, Template, off_one, read_labels
from kit.submissions.losses import rescale
from kit.tables import Table, read_dates, read_numbers, read_table

from ._roster import Member
from ._screening import OVERRIDE

_MATCH = ("date", "home_team", "away_team")
_MOST_WORKERS = 8
_ANOTHER_SCALE = 0.5  # further out than this, most values being out is no overshoot

Content = TypeVar("Content")
Rows = np.ndarray | slice
Labels = tuple[list[str], np.ndarray]


def read_member(member: Member, id_column: str, numeric: Collection[str] = ()) -> Table:
    """A backtest's forecasts get an id in place of their date and teams."""
    table = read_table(member.source, name=member.name, expected=[id_column], numeric=numeric)
    if not is_backtest(table):
        return table
    ids = pa.chunked_array([match_ids(table)], pa.string())
    return replace(table, header=["id", *table.header[3:]], columns=[ids, *table.columns[3:]])


def is_backtest(table: Table) -> bool:
    return table.header[:4] == [*_MATCH, "home"]


def match_ids(table: Table) -> list[str]:
    """The day, both teams, and a count that tells a same-day rematch apart."""
    days = read_dates(table, table.require("date")).astype("datetime64[D]").astype(str).tolist()
    seen: Counter[tuple[str, ...]] = Counter()
    ids = []
    sides = (table.distinct(table.require(name)) for name in _MATCH[1:])
    for match in zip(days, *(np.array(names, object)[codes] for names, codes in sides), strict=True):
        seen[match] += 1
        ids.append("|".join([*match, str(seen[match])]))
    return ids


def member_numbers(
    members: list[Member], template: Template, judging: Judging, *, quiet: bool, allow_odd: bool
) -> Iterator[np.ndarray]:
    """Each member in turn as (rows, columns), in the template's order, and as the scorer would take it."""

    def read(table: Table, columns: list[int], rows: Rows) -> np.ndarray:
        values = np.empty((len(template.ids), len(columns)), order="F")
        for place, at in enumerate(columns):
            values[:, place] = read_numbers(table, at)[rows]
        return values

    for member, values in zip(members, _read_each(members, template, read, template.columns), strict=True):
        if not judging.bounds_guessed:  # a guess is no ground for changing a value
            for message in _repair(values, member.name, judging, allow_odd):
                if not quiet:
                    warn(message)
        yield values


def member_labels(members: list[Member], template: Template, judging: Judging) -> Iterator[list[Labels]]:
    """Each member's labels, column by column, in the template's order."""

    def read(table: Table, columns: list[int], rows: Rows) -> list[Labels]:
        read_columns = (read_labels(table, at, fractions=judging.basis == "given") for at in columns)
        return [(labels, codes[rows]) for labels, codes in read_columns]

    return _read_each(members, template, read)


def _read_each(
    members: list[Member],
    template: Template,
    read: Callable[[Table, list[int], Rows], Content],
    numeric: Collection[str] = (),
) -> Iterator[Content]:
    """Arrow parses without the interpreter's lock, so a few files are read ahead, and never all of them held."""

    def read_one(member: Member) -> Content:
        table = read_member(member, template.id_column, numeric)
        columns, rows = template.find_columns(table), template.locate(table)
        return read(table, columns, slice(None) if rows is None else rows)

    workers = min(pa.cpu_count(), _MOST_WORKERS)
    with ThreadPoolExecutor(workers) as pool:
        ahead: deque[Future[Content]] = deque()
        for member in members:
            ahead.append(pool.submit(read_one, member))
            if len(ahead) > workers:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def _repair(values: np.ndarray, name: str, judging: Judging, allow_odd: bool) -> Iterator[str]:
    """In place, bring a member's values to what the scorer makes of them, and say what was done."""
    low, high = judging.bounds
    least, most = values.min(), values.max()
    if judging.kind is Kind.MULTI_CLASS and not judging.by_order and least >= 0 and (off := off_one(values)).any():
        yield f"{name}: {count(int(off.sum()), 'row')} not summing to 1 rescaled, as Kaggle does"
        values[off] = rescale(values[off])
        most = values.max()
    if least < low or most > high:
        outside = int(((values < low) | (values > high)).sum())
        found = f"{name}: {count(outside, 'value')} outside [{low:g}, {high:g}] (from {least:.6g} to {most:.6g})"
        if not allow_odd and 2 * outside > values.size and max(most - high, low - least) > _ANOTHER_SCALE:
            raise KitError(f"{found}; expected {judging.kind} values, and not percentages or logits; {OVERRIDE}")
        yield f"{found}, clipped"
        values.clip(low, high, out=values)
