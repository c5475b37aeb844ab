"""Files and tables to one array of members, with rows matched by id and columns by name."""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, TypeVar

import numpy as np
import pyarrow as pa

from kit._messages import KitError, count, some, warn
from kit.submissions import Judging, Kind, Metric, Template, has_fractions, judge_by, off_one, read_labels, shared_codes
from kit.submissions.losses import rescale
from kit.tables import Source, Table, first_numbers, from_numpy, read_table

from .._members import Members
from .._recipe import Recipe
from ._backtests import with_match_ids
from ._columns import Wanted, candidates, locate
from ._roster import Member
from ._screening import OVERRIDE, PARTIAL

ROW_NUMBER = "row number"  # stands in for ids where no file has any
_MOST_WORKERS = 8  # threads that parse files; each holds a table in memory
_HELD_ROWS = 100_000  # larger members are averaged as they are read, where the weights are known, to save memory
_KEPT_ROWS = 4_000  # of each such member, kept for the checks
_ANOTHER_SCALE = 0.5  # a member with most values out of bounds, and some by this much, is in percent or logits
_FRACTION = re.compile(r"[+-]?\d*\.(\d*[1-9]\d*|\d+e[+-]?\d+)", re.IGNORECASE)

Content = TypeVar("Content")


class Setting(NamedTuple):
    """What the caller says of the submission."""

    metric: Metric | None  # None for one of the user's own
    kind: str | None
    sample: Template | None
    id_column: str | None
    allow_odd: bool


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
    wanted: Wanted | None = None  # without it, all members must have just the template's columns
    out_of_fold: bool = False  # such files may have further ids, and rows without a forecast, which become NaN
    notes: list[str] = field(default_factory=list)  # on what had to be assumed

    @classmethod
    def open(cls, listed: list[Member], setting: Setting, best: int = 0) -> Self:
        """The sample, or else the first member, gives the shape. The best member shows the kind."""
        metric, kind, sample, id_column, allow_odd = setting
        ahead = sorted({best, best if sample else 0})
        read = _in_threads(lambda at: read_member(listed[at], [id_column or "id"]), ahead)
        tables = dict(zip(ahead, read, strict=True))
        listed = [member._replace(source=tables.get(at, member.source)) for at, member in enumerate(listed)]
        if sample is None:
            if tables[0].dialect.array:
                raise KitError(f"{tables[0].name}: has no ids; give the sample (--sample), whose order its rows have")
            template = Template.read(tables[0], id_column, is_sample=False, metric=metric)
            evidence = first_numbers(tables[best], template.find_columns(tables[best]))
            return cls(listed, template, judge_by(metric, kind, evidence), allow_odd)
        wanted = Wanted(sample.columns, sample.columns if len(sample.columns) > 1 else [], sample.other_columns)
        evidence = first_numbers(tables[best], wanted.find(tables[best], candidates(tables[best], wanted.ignored), []))
        return cls(listed, sample, judge_by(metric, kind, evidence, sample.numbers), allow_odd, wanted)

    @classmethod
    def for_recipe(cls, listed: list[Member], setting: Setting, recipe: Recipe) -> Self:
        """A recipe that was fitted knows its members' columns, which need not be the submission's."""
        if not recipe.columns:
            return cls.open(listed, setting)
        outputs = [recipe.target or "target"] if recipe.decision else recipe.columns
        template = setting.sample
        if template is None:
            template = shaped(ids_of(read_member(listed[0], [setting.id_column or "id"]), setting.id_column), outputs)
        if len(template.columns) != len(outputs) or (len(outputs) > 1 and set(template.columns) != set(outputs)):
            raise KitError(f"found the columns {some(template.columns)}, expected the recipe's {some(outputs)}")
        judging = Judging(Kind(recipe.kind or ""), None if recipe.decision else setting.metric, "from the recipe")
        wanted = Wanted(recipe.columns, recipe.classes, template.other_columns)
        return cls(listed, template, judging, setting.allow_odd, wanted)

    @property
    def columns(self) -> list[str]:
        return self.wanted.names if self.wanted else self.template.columns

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
        values = np.empty((len(self.listed), len(self.columns), len(range(rows)[kept])))
        total = np.zeros((len(self.columns), rows if streams else 0))

        def read(at: int) -> tuple[np.ndarray | None, list[str]]:
            own, repairs = self._numbers(self.listed[at])
            values[at] = own[:, kept]
            return np.multiply(own, expected[at], out=own) if streams and expected is not None else None, repairs

        for share, repairs in _in_threads(read, range(len(self.listed))):
            for message in repairs:
                warn(message)
            if share is not None:
                total += share
        judging = self.judging
        if judging.bounds_guessed and not 0 <= values.min() <= values.max() <= 1:
            judging = replace(judging, kind=Kind.REGRESSION)
        names = [member.name for member in self.listed]
        return Aligned(Members(values, names, self.columns, judging), self.template, [], total if streams else None)

    def _numbers(self, member: Member) -> tuple[np.ndarray, list[str]]:
        """A member's (columns, rows), and what had to be repaired."""
        table = read_member(member, self.template.id_columns, [*self.columns, "pred"])
        wanted, rows = self._find(table)
        values = wanted.read(table, rows, self.notes, may_be_empty=self.out_of_fold)
        # Values are not repaired to fit a kind that was only guessed.
        return values, [] if self.judging.bounds_guessed else list(self._repair(values, member.name))

    def _find(self, table: Table) -> tuple[Wanted, np.ndarray | slice]:
        template = self.template
        if self.wanted is None:
            template.find_columns(table)  # refuses any others
        try:
            if self.wanted is not None:
                return self.wanted, locate(template, table, self.out_of_fold, self.notes)
            rows = template.locate(table)
        except KitError as error:
            # Without a sample, the shape is the first member's, which may be the short one.
            is_short = len(table) < len(template.ids) or (len(table) > len(template.ids) and not template.is_sample)
            if self.out_of_fold or not is_short or table.find(*template.id_columns) is None:
                raise
            raise KitError(f"{error}; {PARTIAL}") from error
        return Wanted(self.columns, [], self.template.id_columns), slice(None) if rows is None else rows

    def _labels(self) -> Aligned:
        template = self.template

        def read(member: Member) -> list[tuple[list[str], np.ndarray]]:
            table = read_member(member, template.id_columns)
            wanted, rows = self._find(table)
            columns = wanted.find(table, candidates(table, wanted.ignored), self.notes)
            found = (read_labels(table, at, fractions=self.judging.basis == "given") for at in columns)
            return [(labels, codes[rows]) for labels, codes in found]

        vocabularies, codes = zip(*map(shared_codes, zip(*_in_threads(read, self.listed), strict=True)), strict=True)
        names = [member.name for member in self.listed]
        members = Members(np.array(codes).swapaxes(0, 1), names, template.columns, self.judging)
        return Aligned(members, template, list(vocabularies))

    def _repair(self, values: np.ndarray, name: str) -> Iterator[str]:
        """In place, bring a member's (columns, rows) to what the scorer makes of them, and say what was done."""
        judging, (low, high) = self.judging, self.judging.bounds
        least, most = np.fmin.reduce(values, None), np.fmax.reduce(values, None)  # these pass over NaN
        if judging.kind is Kind.MULTI_CLASS and not judging.by_order and (off := off_one(values.T)).any():
            if (empty := (values == 0).sum(axis=0) == len(values)).any() and not self.out_of_fold:
                raise missing_forecasts(name, empty, self.template)
            values[:, empty], off = np.nan, off & ~empty
            if least >= 0 and off.any():
                yield f"{name}: {count(int(off.sum()), 'row')} not summing to 1 rescaled, as Kaggle does"
                values.T[off] = rescale(values.T[off])
                most = np.nanmax(values)
        if least < low or most > high:
            outside = int(((values < low) | (values > high)).sum())
            found = f"{name}: {count(outside, 'value')} outside [{low:g}, {high:g}] (from {least:.6g} to {most:.6g})"
            if not self.allow_odd and 2 * outside > values.size and max(most - high, low - least) > _ANOTHER_SCALE:
                raise KitError(f"{found}; expected {judging.kind} values, and not percentages or logits; {OVERRIDE}")
            yield f"{found}, clipped"
            values.clip(low, high, out=values)


def partial_members(listed: list[Member], setting: Setting) -> dict[str, Table]:
    """By name, the members with fewer rows than the sample or, without one, than the longest member."""
    ids = setting.sample.id_columns if setting.sample else [setting.id_column or "id"]
    sizes = list(_in_threads(lambda member: len(read_member(member, ids)), listed))
    whole = len(setting.sample.ids) if setting.sample else max(sizes)
    short = [member for member, size in zip(listed, sizes, strict=True) if size < whole]
    return {member.name: replace(read_member(member, ids), name=member.name) for member in short}


def missing_forecasts(name: str, rows: np.ndarray, template: Template) -> KitError:
    return KitError(
        f"{name}: found {count(int(rows.sum()), 'row')} of zeros or empty values, the first for the "
        f"{template.id_columns[0]} {template.ids[int(rows.argmax())]}; expected a forecast of each row"
    )


def ids_of(table: Table, id_column: str | None) -> Template:
    """A member's or a truth's ids, or else its rows' numbers."""
    for named in ((id_column or "id").split(","), ["id"]):
        if all(table.find(name) is not None for name in named):
            return Template(table, tuple(map(table.require, named)), is_sample=False)
    if (
        id_column is None
        and not table.dialect.array
        and len(table.named) > 1
        and not has_fractions(first_numbers(table, table.named[:1]))
    ):
        try:
            return Template.read(table, is_sample=False)
        except KitError:
            pass
    numbers = [pa.chunked_array([from_numpy(np.arange(len(table)))])]
    return Template(Table(table.name, [ROW_NUMBER], numbers, table.rows), (0,), is_sample=False)


def shaped(ids: Template, columns: list[str]) -> Template:
    """A submission's shape without a sample: these ids, and then these columns."""
    table, empty = ids.table, pa.chunked_array([pa.nulls(len(ids.ids))])
    if ids.columns == columns:
        return ids
    cells = [*(table.columns[at] for at in ids.id_at), *[empty] * len(columns)]
    return Template(replace(table, header=ids.id_columns + columns, columns=cells), tuple(range(len(ids.id_at))), False)


def public_places(ids: Source, template: Template) -> np.ndarray:
    table = read_table(ids, name="public ids", expected=template.id_columns)
    rows = template.keyed(table).locate(template.table, subset=True)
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


def read_member(member: Member, ids: Collection[str], numeric: Collection[str] = ()) -> Table:
    table = read_table(member.source, name=member.name, expected=ids, numeric=numeric)
    if not any(_FRACTION.fullmatch(cell.strip()) for cell in table.header) or not all(map(_is_number, table.header)):
        return with_match_ids(table)
    # As np.savetxt writes it: what was taken for a header is the first row.
    columns = [pa.chunked_array([[cell], *table.verbatim(at).chunks]) for at, cell in enumerate(table.header)]
    header, dialect = [str(at) for at in range(len(columns))], replace(table.dialect, array=True)
    return Table(table.name, header, columns, np.append(1, table.rows), dialect)


def _is_number(cell: str) -> bool:
    return re.fullmatch(r"[\d.e+-]+", cell.strip(), re.IGNORECASE) is not None
