"""Which columns of a member's table hold its forecast, however people name them."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from kit._messages import KitError, count, some
from kit.submissions import (
    FOLD_NAMES,
    Template,
    are_numbers,
    classes_named,
    has_fractions,
    label_key,
    off_one,
    read_labels,
    sort_labels,
)
from kit.tables import Table, first_numbers, name_key, parse_numbers, read_numbers

BY_POSITION = "rows without ids are matched by position, in the order of {}"
OF_WIDE_TABLE = " (forecast)"  # ends the name of a model's column, once it is a member of its own
_FORECAST = re.compile(r"(^|[\W_])(oof|pred(s|icted|ictions?)?|proba?(bility)?|forecast)($|[\W_])", re.IGNORECASE)
_ASIDE = re.compile(r"[\W_](std|sd|var|min|max|lower|upper|low|high|rank|err(or)?|label|class)$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Wanted:
    """The columns that members forecast."""

    names: list[str]
    classes: list[str]  # the label of each column, or both labels of a single one; empty for amounts
    ignored: Collection[str] = ()  # ids, folds and the like
    truth: Collection[np.ndarray] = ()  # each way to write the truth as numbers, by row; NaN where it is unknown

    def read(self, table: Table, rows: np.ndarray | slice, notes: list[str], *, may_be_empty: bool) -> np.ndarray:
        """The forecast's values, as (columns, rows)."""
        columns = candidates(table, self.ignored)
        if len(columns) > len(self.names):
            columns = [at for at in columns if not _is_text(table, at)] or columns
        has_spare = len(columns) > len(self.names)
        if has_spare or len(columns) == 1:
            columns = [at for at in columns if not self._is_truth(table, at, rows, on_any_scale=has_spare)]
        if len(columns) == 1 and (indicators := self._from_labels(table, columns[0])) is not None:
            return indicators[:, rows]
        values = np.empty((len(self.names), len(table) if isinstance(rows, slice) else len(rows)))
        for place, at in enumerate(self.find(table, columns, notes)):
            values[place] = read_numbers(table, at, missing="" if may_be_empty else None)[rows]
        return values

    def find(self, table: Table, columns: list[int], notes: list[str]) -> list[int]:
        """Which of `columns` are the forecast: by the wanted names, as `pred`, by their classes, or by their order."""
        allowed, forecasts = set(columns), forecast_like(table, columns)
        named = [] if table.dialect.array else [at for at in map(table.find, self.names) if at in allowed]
        # Beside a column called `pred`, the target's own may hold a placeholder.
        if len(self.names) == len(forecasts) == 1 and (not named or _is_constant(table, named)):
            return forecasts
        if len(named) == len(self.names):
            return named
        numeric = [at for at in columns if not _is_text(table, at)] or columns
        if found := self._by_class(table, numeric, notes) or self._by_class(table, forecasts, notes):
            return found
        seen = some([table.header[at] for at in columns], most=12) if columns else "no column but the truth"
        seen = count(len(columns), "column") if table.dialect.array and columns else seen
        wanted = "a column for each of {}" if len(self.names) > 1 else "one forecast, such as {} or 'pred'"
        raise KitError(f"{table.name}: found {seen}, expected {wanted.format(some(self.names, most=12))}")

    def _is_truth(self, table: Table, column: int, rows: np.ndarray | slice, on_any_scale: bool) -> bool:
        values = parse_numbers(table.columns[column])[0][rows] if self.truth else np.empty(0)
        for truth in self.truth:
            if not len(known := np.flatnonzero(~np.isnan(truth))):
                continue
            if all(np.allclose(values[own], truth[own], 1e-6, 1e-9) for own in (known[:100], known)):
                return True
            if on_any_scale and _in_same_order(values[known[:2000]], truth[known[:2000]]):
                return True
        return False

    def _from_labels(self, table: Table, column: int) -> np.ndarray | None:
        """Turn a member's labels into chances of 0 and 1."""
        numbers = first_numbers(table, [column])
        if len(self.classes) < 2 or not (_is_text(table, column) or (numbers % 1 == 0).all()):
            return None
        labels, codes = read_labels(table, column)
        keys = [label_key(label) for label in self.classes]
        if len(keys) > 2 and not are_numbers(keys) and are_numbers(labels):  # numbered as LabelEncoder does
            keys = [str(sort_labels(self.classes).index(label)) for label in self.classes]
        if not set(map(label_key, labels)) <= set(keys):
            return None
        places = np.array([keys.index(label_key(label)) for label in labels])[codes]
        return (np.arange(len(keys))[:, None] == places)[-len(self.names) :].astype(float)

    def _by_class(self, table: Table, columns: list[int], notes: list[str]) -> list[int]:
        """Columns that are named after the classes, or else numbered in their sorted order."""
        header = [table.header[at] for at in columns]
        if len(self.names) == len(columns) == 1:
            return columns
        numbered = [str(at) for at in range(len(columns))]
        is_numbered = classes_named(header, numbered) == numbered
        if len(self.names) == 1 and not are_chances(table, columns):
            return []
        named = classes_named([] if table.dialect.array else header, self.classes)
        if self.classes and sorted(filter(None, named)) == sorted(self.classes):
            found = [columns[named.index(label)] for label in self.classes]
        elif is_numbered and len(columns) == len(self.classes or self.names):
            order = sort_labels(self.classes) or self.names
            found = [columns[order.index(label)] for label in self.classes or self.names]
            notes.append(f"columns without names are taken as {some(order, most=12)}, in that order")
        else:
            return []
        return found[-len(self.names) :]  # of two classes, a single column is the second's


def _in_same_order(values: np.ndarray, truth: np.ndarray) -> bool:
    """Whether the values rise and tie just as the truth does, as its logarithm would, or fall so."""
    steps, true_steps = (np.sign(np.diff(own[truth.argsort()])) for own in (values, truth))
    return bool(true_steps.any() and ((steps == true_steps).all() or (steps == -true_steps).all()))


def _is_text(table: Table, column: int) -> bool:
    return bool(np.isnan(first_numbers(table, [column])).all() and parse_numbers(table.columns[column][:9])[1].any())


def _is_constant(table: Table, columns: list[int]) -> bool:
    return np.ptp(np.nan_to_num(first_numbers(table, columns))) == 0


def candidates(table: Table, ignored: Collection[str]) -> list[int]:
    skipped = {name_key(name) for name in (*ignored, *FOLD_NAMES, "id")}
    return [at for at in table.named if name_key(table.header[at]) not in skipped]


def with_numbers(table: Table, columns: list[int]) -> list[int]:
    return [at for at in columns if not np.isnan(first_numbers(table, [at])).all()]


def forecast_like(table: Table, columns: list[int]) -> list[int]:
    """The columns named as a forecast, and not as its spread. Chances are preferred to labels."""
    named = [at for at in columns if _FORECAST.search(table.header[at])]
    if are_chances(table, named):
        return named
    named = [at for at in named if not _ASIDE.search(table.header[at])] or named * (len(named) == len(columns))
    return [at for at in named if len(named) > 2 or has_fractions(first_numbers(table, [at]))] or named


def are_chances(table: Table, columns: list[int]) -> bool:
    """Whether these columns are one forecast of several classes. Empty rows are ignored."""
    if len(columns) < 2:
        return False
    numbers = np.nan_to_num(first_numbers(table, columns))
    return numbers.any() and off_one(numbers[numbers.any(axis=1)]).mean() < 0.1


def locate(template: Template, table: Table, subset: bool, notes: list[str]) -> np.ndarray | slice:
    """Each of the template's rows in `table`: by id where both have ids, and else by position."""
    if len(template.id_at) == 1 and table.find(*template.id_columns) is None:
        at = next(_ids_by_another_name(template, table), None)
        table = table if at is None else Table(table.name, template.id_columns, [table.columns[at]], table.rows)
    if all(table.find(name) is not None for name in template.id_columns):
        rows = template.locate(table, subset=subset)
        return slice(None) if rows is None else rows
    if len(table) != len(template.ids):
        raise KitError(
            f"{table.name}: has no column {some(template.id_columns)}, and {count(len(table), 'row')}; "
            f"expected ids, or {len(template.ids):,} rows in the order of {template.table.name}"
        )
    notes.append(BY_POSITION.format(template.table.name))
    return slice(None)


def _ids_by_another_name(template: Template, table: Table) -> Iterator[int]:
    """A column `id`, or one of the first that holds just the template's ids and does not merely count the rows."""
    if (named := table.find("id")) is not None:
        yield named
    if len(table) != len(template.ids) or table.dialect.array:
        return
    for at in range(min(len(table.header) - 1, 3)):
        counts = np.array_equal(parse_numbers(table.columns[at][:100])[0], np.arange(min(len(table), 100)))
        if not counts and np.array_equal(np.sort(template.rows_of(table.text(at))), np.arange(len(table))):
            yield at
