"""Files and tables to one array of members, with rows matched by id and columns by name."""

from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, TypeVar

import numpy as np
import pyarrow as pa

from kit._messages import KitError, count, warn
from kit.submissions import (
    Judging,
    Kind,
    Metric,
    Template,
    first_numbers,
    judge_by,
    off_one,
    read_labels,
    read_outcomes,
    shared_codes,
)
from kit.submissions.losses import rescale
from kit.tables import Source, Table, read_dates, read_numbers, read_table

from ._fitting import FOLDS, Labelled
from ._members import Members
from ._roster import Member
from ._screening import OVERRIDE

_MATCH = ("date", "home_team", "away_team")
_MOST_WORKERS = 8
_HELD_ROWS, _KEPT_ROWS = 100_000, 4_000
_ANOTHER_SCALE = 0.5  # further out than this, most values being out is no overshoot
_FEWEST_ROWS = 10 * FOLDS

Content = TypeVar("Content")


class Aligned(NamedTuple):
    members: Members
    template: Template
    vocabularies: list[list[str]]  # of labels, by column; empty for numbers
    mean: np.ndarray | None = None  # of large files under weights that were known; `members` then has only some rows


@dataclass(frozen=True, eq=False)
class Reader:
    """Members that are to be read in one shape."""

    listed: list[Member]
    template: Template
    judging: Judging
    allow_odd: bool

    @classmethod
    def open(
        cls,
        listed: list[Member],
        best: int,
        metric: Metric | None,
        kind: str | None,
        sample: "Source | None",
        id_column: str | None,
        allow_odd: bool,
    ) -> Self:
        """The sample, or else the first member, gives the shape. The best member shows the kind."""
        ahead = sorted({best, best if sample is not None else 0})
        tables = dict(zip(ahead, _in_threads(lambda at: _read(listed[at], id_column or "id"), ahead), strict=True))
        template = Template.read(tables[0] if sample is None else sample, id_column, is_sample=sample is not None)
        evidence = first_numbers(tables[best], template.find_columns(tables[best]))
        judging = judge_by(metric, kind, evidence, template.numbers if template.is_sample else None)
        listed = [member._replace(source=tables.get(at, member.source)) for at, member in enumerate(listed)]
        return cls(listed, template, judging, allow_odd)

    def align(self, expected: np.ndarray | None = None) -> Aligned:
        """All members as one array.

        Args:
            expected: the weights of a plain mean that will be wanted. Large files are then added up as they are
                read, and only some of their rows are kept: fresh memory for all would cost more than the parsing.
        """
        if self.judging.kind is Kind.LABEL:
            return self._labels()
        rows = len(self.template.ids)
        streams = expected is not None and expected.min() >= 0 and rows > _HELD_ROWS and not self.judging.bounds_guessed
        kept = slice(None, None, rows // _KEPT_ROWS if streams else 1)
        values = np.empty((len(self.listed), len(self.template.columns), len(range(rows)[kept])))
        total = np.zeros((len(self.template.columns), rows if streams else 0))
        for at, (own, repairs) in enumerate(_in_threads(self._numbers, self.listed)):
            for message in repairs:
                warn(message)
            values[at] = own[:, kept]
            if streams and expected is not None:
                total += np.multiply(own, expected[at], out=own)
        judging = self.judging
        if judging.bounds_guessed and not 0 <= values.min() <= values.max() <= 1:
            judging = replace(judging, kind=Kind.REGRESSION)
        names = [member.name for member in self.listed]
        return Aligned(
            Members(values, names, self.template.columns, judging), self.template, [], total if streams else None
        )

    def _numbers(self, member: Member) -> tuple[np.ndarray, list[str]]:
        """A member's (columns, rows), and what had to be repaired."""
        table = _read(member, self.template.id_column, self.template.columns)
        columns, rows = self.template.find_columns(table), self.template.locate(table)
        values = np.empty((len(columns), len(self.template.ids)))
        for place, column in enumerate(columns):
            values[place] = read_numbers(table, column)[slice(None) if rows is None else rows]
        # A guess is no ground for changing a value.
        return values, [] if self.judging.bounds_guessed else list(self._repair(values, member.name))

    def _labels(self) -> Aligned:
        template = self.template

        def read(member: Member) -> list[tuple[list[str], np.ndarray]]:
            table = _read(member, template.id_column)
            columns, rows = template.find_columns(table), template.locate(table)
            found = (read_labels(table, at, fractions=self.judging.basis == "given") for at in columns)
            return [(labels, codes if rows is None else codes[rows]) for labels, codes in found]

        vocabularies, codes = zip(*map(shared_codes, zip(*_in_threads(read, self.listed), strict=True)), strict=True)
        names = [member.name for member in self.listed]
        members = Members(np.array(codes).swapaxes(0, 1), names, template.columns, self.judging)
        return Aligned(members, template, list(vocabularies))

    def _repair(self, values: np.ndarray, name: str) -> Iterator[str]:
        """In place, bring a member's (columns, rows) to what the scorer makes of them, and say what was done."""
        judging, (low, high) = self.judging, self.judging.bounds
        least, most = values.min(), values.max()
        if judging.kind is Kind.MULTI_CLASS and not judging.by_order and (off := off_one(values.T)).any():
            if (empty := ~values.any(axis=0)).any():
                raise KitError(
                    f"{name}: found {count(int(empty.sum()), 'row')} of zeros, the first for the id "
                    f"{self.template.ids[int(empty.argmax())]}; expected chances in place of a missing forecast"
                )
            if least >= 0:
                yield f"{name}: {count(int(off.sum()), 'row')} not summing to 1 rescaled, as Kaggle does"
                values.T[off] = rescale(values.T[off])
                most = values.max()
        if least < low or most > high:
            outside = int(((values < low) | (values > high)).sum())
            found = f"{name}: {count(outside, 'value')} outside [{low:g}, {high:g}] (from {least:.6g} to {most:.6g})"
            if not self.allow_odd and 2 * outside > values.size and max(most - high, low - least) > _ANOTHER_SCALE:
                raise KitError(f"{found}; expected {judging.kind} values, and not percentages or logits; {OVERRIDE}")
            yield f"{found}, clipped"
            values.clip(low, high, out=values)


def align_with_truth(listed: list[Member], truth: Source, like: Aligned, allow_odd: bool) -> Labelled:
    """The rows that the truth covers: of out-of-fold forecasts or, where none are listed, of the members."""
    members, template, judging = like.members, like.template, like.members.judging
    if judging.metric is None or judging.kind is Kind.LABEL:
        raise KitError("fitting to the truth needs one of the kit's metrics, and numbers or probabilities to blend")
    if listed:
        first = _read(listed[0], template.id_column)
        wanted = [
            first.require("id" if _has_match_ids(first) else template.id_column),
            *map(first.require, members.columns),
        ]
        shape = replace(first, header=[first.header[at] for at in wanted], columns=[first.columns[at] for at in wanted])
        template = Template(shape, 0, is_sample=True)
        members = Reader([listed[0]._replace(source=first), *listed[1:]], template, judging, allow_odd).align().members
    if _has_match_ids(template.table):
        answers = _outcomes(truth, members.columns)
    else:
        answers = read_table(truth, name="truth", expected=[template.id_column])
    id_at = answers.require(template.id_column)
    answered = Template(answers, id_at, is_sample=False).rows_of(template.ids)
    rows = np.flatnonzero(answered >= 0)
    if len(rows) < _FEWEST_ROWS:
        found = f"covers {count(len(rows), 'row')} of {template.table.name}"
        raise KitError(f"{answers.name}: {found}, expected {_FEWEST_ROWS} or more")
    outcomes = read_outcomes(answers.take(answered[rows]), id_at, members.columns, judging.metric)
    return Labelled(members.values.take(rows, axis=2), members.names, members.columns, judging, outcomes.T)


def public_places(ids: Source, template: Template) -> np.ndarray:
    table = read_table(ids, name="public ids", expected=[template.id_column])
    rows = Template(table, table.require(template.id_column), is_sample=False).locate(template.table, subset=True)
    return np.arange(len(template.ids)) if rows is None else np.sort(rows)


def _in_threads(work: Callable[..., Content], items: Iterable[object]) -> Iterator[Content]:
    """In order, and only a few ahead, so that few tables are held. Arrow parses without the interpreter's lock."""
    workers = min(pa.cpu_count(), _MOST_WORKERS)
    with ThreadPoolExecutor(workers) as pool:
        ahead: deque[Future[Content]] = deque()
        for item in items:
            ahead.append(pool.submit(work, item))
            if len(ahead) > workers:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def _read(member: Member, id_column: str, numeric: Collection[str] = ()) -> Table:
    """A backtest's forecasts get an id in place of their date and teams."""
    table = read_table(member.source, name=member.name, expected=[id_column], numeric=numeric)
    if table.header[:4] != [*_MATCH, "home"]:
        return table
    return replace(table, header=["id", *table.header[3:]], columns=[_match_ids(table), *table.columns[3:]])


def _match_ids(table: Table) -> pa.ChunkedArray:
    """The day, both teams, and a count that tells a same-day rematch apart."""
    days = read_dates(table, table.require("date")).astype("datetime64[D]").astype(str).tolist()
    seen: Counter[tuple[str, ...]] = Counter()
    ids = []
    sides = (table.distinct(table.require(name)) for name in _MATCH[1:])
    for match in zip(days, *(np.array(names, object)[codes] for names, codes in sides), strict=True):
        seen[match] += 1
        ids.append("|".join([*match, str(seen[match])]))
    return pa.chunked_array([ids], pa.string())


def _has_match_ids(table: Table) -> bool:
    return table.header[:2] == ["id", "home"] and table.verbatim(0)[0].as_py().count("|") >= len(_MATCH)


def _outcomes(results: Source, classes: list[str]) -> Table:
    """A results table as a truth for backtest forecasts. Ties are left out where no draw is forecast."""
    from kit.results import read_results

    matches = read_results(results).matches
    outcome = np.array(["home", "draw", "away"])[1 + np.sign(matches["away_score"] - matches["home_score"]).astype(int)]
    columns = [_match_ids(read_table(matches)), pa.chunked_array([outcome.tolist()], pa.string())]
    return Table("truth", ["id", "target"], columns, np.arange(len(matches))).take(
        np.flatnonzero(np.isin(outcome, classes))
    )
