"""The validator's checks of the predictions themselves."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from kit._messages import count, quote
from kit.tables import Table, parse_numbers, to_numpy

from ._kinds import Judging, Kind, off_one
from ._report import Problem

# The text that pandas, and so Kaggle's scorer, reads as a missing value.
_READ_AS_NULL = r"^(|#N/A( N/A)?|#NA|-?1\.#(IND|QNAN)|-?NaN|-?nan|<NA>|N/A|NA|NULL|None|n/a|null)$"


@dataclass(frozen=True, eq=False)
class Cells:
    """A file's prediction columns, parsed. Each array is (rows, columns)."""

    table: Table
    positions: list[int]
    numbers: np.ndarray
    is_text: np.ndarray

    @classmethod
    def read(cls, table: Table, positions: list[int]) -> "Cells":
        numbers, is_text = zip(*(parse_numbers(table.columns[at]) for at in positions), strict=True)
        return cls(table, positions, np.array(numbers).T, np.array(is_text).T)

    def problem(self, code: str, bad: np.ndarray, what: str, remedy: str, fatal: bool = True) -> Iterator[Problem]:
        """A problem for the cells that `bad` marks, if there are any. `what` has {} for "3 values"."""
        if bad.any():
            row, column = np.argwhere(bad)[0]
            at = self.positions[column]
            example = f"{quote(self.table.verbatim(at)[row].as_py())} in column {quote(self.table.header[at])}"
            found = f"{what.format(count(int(bad.sum()), 'value'))}, such as {example}"
            yield Problem(code, found, remedy, self.table.rows[bad.any(axis=1)].tolist(), fatal)


def check_values(cells: Cells, sample: np.ndarray, judging: Judging) -> Iterator[Problem]:
    """`sample` holds the sample's numbers for the same columns."""
    yield from _check_cells(cells, sample, judging)
    if judging.kind is Kind.LABEL:
        yield from _check_labels(cells, sample, judging)
    else:
        yield from _check_numbers(cells, judging)
    columns = (cells.table.columns[at] for at in cells.positions)
    varies = (cells.numbers[1:] != cells.numbers[:-1])[~np.isnan(cells.numbers[1:])].any()
    if len(cells.table) > 1 and not varies and all(len(column.unique()) == 1 for column in columns):
        remedy = "Check that this is your model's output and not the sample"
        yield Problem("constant", "all rows are equal", remedy, fatal=False)


def _check_cells(cells: Cells, sample: np.ndarray, judging: Judging) -> Iterator[Problem]:
    table, numbers, is_text = cells.table, cells.numbers, cells.is_text
    empty = np.isnan(numbers) & ~is_text
    labels = judging.kind is Kind.LABEL
    if labels and empty.any():  # "none" may be a label, though "None" may not
        nulls = [to_numpy(pc.match_substring_regex(table.text(at), _READ_AS_NULL)) for at in cells.positions]
        empty = np.array(nulls).T
    yield from cells.problem("empty", empty, "{} empty or read as missing (NaN)", "Give every row a prediction")
    yield from cells.problem("infinite", np.isinf(numbers), "{} infinite", "Replace them with finite numbers")

    # Where the sample has numbers, text among the file's own numbers is wrong, unless the user's own
    # metric reads labels, which may be lists such as "1 5".
    sample_numeric = ~np.isnan(sample).any(axis=0)
    stray = is_text & sample_numeric & (2 * is_text.sum(axis=0) <= len(table))
    if labels:
        fatal = bool(stray.any()) and (judging.guessed or judging.metric is not None)
        is_text = is_text & sample_numeric
    else:
        fatal = True
        is_text = is_text & (sample_numeric | (not judging.guessed))
    yield from cells.problem("non-numeric", is_text, "{} non-numeric", "Write numbers, with a decimal point", fatal)


def _check_labels(cells: Cells, sample: np.ndarray, judging: Judging) -> Iterator[Problem]:
    whole_in_sample = (sample == np.round(sample)).all(axis=0)
    fractional = whole_in_sample & np.isfinite(cells.numbers) & (cells.numbers != np.round(cells.numbers))
    remedy = "Give each row's class, or the kind of submission (--kind) if it does take probabilities"
    yield from cells.problem("not-labels", fractional, "{} fractional, not labels", remedy, not judging.guessed)
    if judging.guessed or fractional.any():
        return
    padded = [to_numpy(pc.match_substring_regex(cells.table.verbatim(at), r"^\d+\.0+$")) for at in cells.positions]
    remedy = "Some scorers refuse 1.0 for 1: write them with astype(int)"
    yield from cells.problem("decimal-labels", np.array(padded).T, "{} with a decimal point", remedy, False)


def _check_numbers(cells: Cells, judging: Judging) -> Iterator[Problem]:
    numbers = cells.numbers
    finite = np.isfinite(numbers)
    low, high = judging.bounds
    doubt = ", if they are probabilities (--metric or --kind settles it)"
    yield from cells.problem(
        "range",
        finite & ((numbers < low) | (numbers > high)),
        f"{{}} outside [{low:g}, {high:g}]",
        "Clip them" + (doubt if judging.bounds_guessed else ""),
        not judging.bounds_guessed,
    )
    if judging.kind is Kind.MULTI_CLASS and not judging.by_order:
        off = off_one(np.where(finite, numbers, np.nan))
        if off.any():
            found = f"{count(int(off.sum()), 'row sum')} far from 1, such as {numbers[off][0].sum():.4g}"
            remedy = "Divide each row by its sum" + (doubt if judging.guessed else "")
            yield Problem("row-sums", found, remedy, cells.table.rows[off].tolist(), not judging.guessed)
    elif judging.kind is Kind.MULTI_LABEL and judging.guessed and not judging.bounds_guessed:
        remedy = "If each row has one true class, divide it by its sum; if not, pass --kind multi-label"
        yield Problem("row-sums", "the row sums are not 1", remedy, fatal=False)
    if judging.metric is not None and judging.metric.form == "log":
        remedy = "Each miss then adds 34.5 to the summed log loss: clip to about [0.001, 0.999]"
        yield from cells.problem("certain", (numbers == 0) | (numbers == 1), "{} exactly 0 or 1", remedy, False)
