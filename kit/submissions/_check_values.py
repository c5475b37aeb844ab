"""The validator's checks of the predictions themselves."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from kit._messages import count, quote, some
from kit.tables import Table, parse_numbers, to_numpy

from ._kinds import ROW_SUM_TOLERANCE, Judging, Kind, off_one
from ._report import Problem

# The text that pandas, and so Kaggle's scorer, reads as a missing value.
_READ_AS_NULL = r"^(|#N/A( N/A)?|#NA|-?1\.#(IND|QNAN)|-?NaN|-?nan|<NA>|N/A|NA|NULL|None|n/a|null)$"
_ANSWERS = {"yes", "no", "true", "false"}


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

    def matching(self, pattern: str) -> np.ndarray:
        found = [pc.match_substring_regex(self.table.verbatim(at), pattern) for at in self.positions]
        return np.array([to_numpy(column) for column in found]).T

    def problem(self, code: str, bad: np.ndarray, what: str, remedy: str, fatal: bool = True) -> Iterator[Problem]:
        """A problem for the cells that `bad` marks, if there are any. `what` has {} for "3 values"."""
        if bad.any():
            row, column = np.argwhere(bad)[0]
            at = self.positions[column]
            example = f"{quote(self.table.verbatim(at)[row].as_py())} in column {quote(self.table.header[at])}"
            found = f"{what.format(count(int(bad.sum()), 'value'))}, such as {example}"
            yield Problem(code, found, remedy, self.table.rows[bad.any(axis=1)].tolist(), fatal)


def check_values(cells: Cells, sample: Cells, judging: Judging) -> Iterator[Problem]:
    """`sample` holds the sample's first rows of the same columns."""
    reads = judging.metric.reads if judging.metric else None
    if reads == "masks":
        are_sizes = sample.numbers.min(axis=0)[:-1] > 0  # such as an image's height, before the masks
        masks = [at for at, is_size in zip(cells.positions, [*are_sizes, False], strict=True) if not is_size]
        yield from _check_masks(Cells.read(cells.table, masks))
        return
    yield from _check_cells(cells, sample.numbers, judging)
    if reads == "lists":
        yield from (faults := list(_check_lists(cells, judging.metric.top if judging.metric else 1)))
        if any(fault.fatal for fault in faults):
            return
    if judging.kind is Kind.LABEL:
        yield from _check_labels(cells, sample.numbers, judging)
        yield from _check_spelling(cells, sample, judging)
    else:
        yield from _check_numbers(cells, sample.numbers, judging)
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
    if _is_list(judging):
        return
    if labels and judging.metric is not None:  # several numbered labels may share a cell
        is_text = is_text & ~cells.matching(r"^\d+( \d+)+$")
    if labels:
        fatal = judging.metric is not None or (bool(stray.any()) and judging.guessed)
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
    remedy = "Some scorers refuse 1.0 for 1: write them with astype(int)"
    yield from cells.problem("decimal-labels", cells.matching(r"^\d+\.0+$"), "{} with a decimal point", remedy, False)


def _check_spelling(cells: Cells, sample: Cells, judging: Judging) -> Iterator[Problem]:
    """A sample seldom shows every label, but it shows their type and their case."""
    unlike, recased = np.zeros_like(cells.is_text), np.zeros_like(cells.is_text)
    shown: list[str] = []
    for place, (at, sample_at) in enumerate(zip(cells.positions, sample.positions, strict=True)):
        known = {
            word for cell in sample.table.verbatim(sample_at).unique().to_pylist() for word in _words(cell, judging)
        }
        types = set(map(_type_of, known - {""}))
        if not types or (types <= {"whole", "fraction"} and not _is_list(judging)):  # numbers have their own checks
            continue
        shown += sorted(known)
        written = cells.table.verbatim(at).combine_chunks().dictionary_encode()
        lists, rows = [_words(cell, judging) for cell in written.dictionary.to_pylist()], to_numpy(written.indices)
        own = {word for words in lists for word in words} - {""}
        # Other labels than the sample's may be of any type, unless none is of its type, or it answers yes or no.
        is_closed = types.isdisjoint(map(_type_of, own)) or {word.casefold() for word in known} <= _ANSWERS
        odd = {word for word in own if is_closed and _type_of(word) not in types}
        unlike[:, place] = np.array([not odd.isdisjoint(words) for words in lists])[rows]
        spelling = {word.strip().casefold(): word for word in [*sorted(own, reverse=True), *known]}
        odd = {word for word in own - known if spelling[word.strip().casefold()] != word and len(word) > 1}
        recased[:, place] = np.array([not odd.isdisjoint(words) for words in lists])[rows]
    remedy, fatal = f"Write labels as the sample does: {some(shown, most=3)}", not judging.guessed
    yield from cells.problem("label-type", unlike, "{} of another type than the sample's", remedy, fatal)
    yield from cells.problem("label-case", recased, "{} spelt in another case or spacing", remedy, fatal)


def _type_of(label: str) -> str:
    if re.fullmatch(r"[+-]?\d*\.?\d+(e-?\d+)?", label):
        return "fraction" if "." in label else "whole"
    return "truth value" if label.casefold() in ("true", "false") else "word"


def _is_list(judging: Judging) -> bool:
    return judging.metric is not None and judging.metric.reads == "lists"


def _words(cell: str, judging: Judging) -> list[str]:
    return cell.split() if _is_list(judging) else [cell]


def _check_lists(cells: Cells, top: int) -> Iterator[Problem]:
    remedy = 'Put only spaces between the labels: " ".join(labels)'
    yield from cells.problem(
        "list-format", cells.matching(r"^\s*[\[(].*[\])]\s*$|[,;]"), "{} with brackets or commas", remedy
    )
    longer = np.array(
        [[len(cell.split()) > top for cell in cells.table.verbatim(at).to_pylist()] for at in cells.positions]
    )
    yield from cells.problem(
        "long-lists", longer.T, f"{{}} with more than {top} labels", "The rest are not scored", False
    )


def _check_masks(cells: Cells) -> Iterator[Problem]:
    """Run-length masks are pairs of a start and a length. An empty mask is an empty cell, or -1."""
    are_pairs = cells.matching(r"^\s*(-1|\d{1,18}\s+\d{1,18}(\s+\d{1,18}\s+\d{1,18})*)?\s*$")
    remedy = "Write each run as its first pixel and its length, with spaces between all numbers"
    yield from cells.problem("mask-format", ~are_pairs, "{} not made of pairs of whole numbers", remedy)
    disordered = np.zeros_like(are_pairs)
    for place, at in enumerate(cells.positions):
        for row, cell in enumerate(cells.table.verbatim(at).to_pylist()):
            if are_pairs[row, place] and cell.strip() not in ("", "-1"):
                starts, lengths = np.fromstring(cell, np.int64, sep=" ").reshape(-1, 2).T
                disordered[row, place] = (starts[1:] < (starts + lengths)[:-1]).any()
    yield from cells.problem(
        "mask-order", disordered, "{} with runs that overlap or go back", "Sort and merge the runs"
    )


def _check_numbers(cells: Cells, sample: np.ndarray, judging: Judging) -> Iterator[Problem]:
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
        elif (loose := ~np.isclose(numbers.sum(axis=1), 1) & (_gaps(numbers) > _gaps(sample).max() + 1e-9)).any():
            found = f"{count(int(loose.sum()), 'row sum')} further from 1 than the sample's"
            found += f", such as {numbers[loose][0].sum():.6g}"
            remedy = "Some scorers refuse these: divide each row by its sum"
            yield Problem("row-sums", found, remedy, cells.table.rows[loose].tolist(), fatal=False)
    elif judging.kind is Kind.MULTI_LABEL and judging.guessed and not judging.bounds_guessed:
        remedy = "If each row has one true class, divide it by its sum; if not, pass --kind multi-label"
        yield Problem("row-sums", "the row sums are not 1", remedy, fatal=False)
    if judging.metric is not None and judging.metric.form == "log":
        remedy = "Each miss then adds 34.5 to the summed log loss: clip to about [0.001, 0.999]"
        yield from cells.problem("certain", (numbers == 0) | (numbers == 1), "{} exactly 0 or 1", remedy, False)


def _gaps(rows: np.ndarray) -> np.ndarray:
    """How far each row is from summing to 1. A row that is no forecast, as in a sample of zeros, has no gap."""
    gaps = np.abs(rows.sum(axis=1) - 1)
    return np.where(gaps <= ROW_SUM_TOLERANCE, gaps, 0)
