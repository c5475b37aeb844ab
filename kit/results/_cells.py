"""The kinds of cell that tables of matches share."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kit.odds import as_decimal, fraction_to_decimal
from kit.tables import MISSING, Table, read_numbers, to_numpy

from ._kinds import DRAWN, HOME, NEUTRAL, NO, NO_SCORE, SCORE, UNFINISHED, WALKOVER, WINNERS, YES, is_blank, venue_of

_TWO_LINES = r"\S\s*[\r\n]\s*\S"
_THOUSANDS = r"^\s*[1-9]\d{0,2}\.\d{3}\s*$"
_SET = re.compile(r"(?<![\[(\d])(\d+)-(\d+)")  # a deciding tie-break, as [10-8], has no games


def by_value(table: Table, column: int, read: Callable[[str], Any], dtype: Any = float) -> np.ndarray:
    """What `read` makes of each cell. It is called once for each distinct value."""
    values, codes = table.distinct(column)
    return np.array([read(value) for value in values or [""]], dtype).take(codes, axis=0)


def coded(values: Sequence[str | None], codes: np.ndarray) -> pd.Categorical:
    """Text that is held once for each value, which makes a million rows cheap. Values may repeat, or be None."""
    places, distinct = pd.factorize(np.array(values, object))
    narrow = places.astype(np.min_scalar_type(-len(values) - 1)).take(codes)
    return pd.Categorical.from_codes(narrow, pd.Index(distinct, dtype=object), validate=False)


def read_text(table: Table, column: int) -> np.ndarray:
    return by_value(table, column, str, object)


def read_names(table: Table, column: int) -> np.ndarray:
    """Each row's name, as `distinct_teams` reads them."""
    names, codes = distinct_teams(table, column)
    return np.array(names, object)[codes]


def read_labels(table: Table, column: int) -> pd.Categorical:
    """Rounds, surfaces and the like, with no value where the cell is empty."""
    names, codes = distinct_teams(table, column)
    return coded([None if name.casefold() in MISSING else name for name in names], codes)


def read_ids(table: Table, column: int) -> pa.Array:
    """As `read_labels`, for values that are nearly all distinct."""
    text = table.text(column).combine_chunks()
    if pc.any(pc.ends_with(text, ".0")).as_py():
        text = pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1")
    return pc.if_else(pc.is_in(pc.ascii_lower(text), pa.array(MISSING)), None, text)


def distinct_teams(table: Table, column: int) -> tuple[list[str], np.ndarray]:
    """Names as text, and each row's place among them. `NA` is a team, and so is one id, written 7 or 7.0."""
    names, codes = table.distinct(column)
    # Two stray quotes would otherwise turn the matches between them into one name.
    if _has(table, column, _TWO_LINES):
        broken = pc.match_substring_regex(table.verbatim(column), _TWO_LINES)
        table.refuse(column, to_numpy(broken), "a name on one line")
    if all(name.endswith(".0") and name[:-2].isdigit() for name in names if name):
        names = [name[:-2] for name in names]
    return names, codes


def read_choice(table: Table, column: int, choices: dict[str, int], wanted: str) -> np.ndarray:
    chosen = by_value(table, column, lambda value: choices.get(value.casefold(), -1), int)
    table.refuse(column, chosen < 0, wanted)
    return chosen


def read_flags(table: Table, column: int) -> np.ndarray:
    """1, 0, or NaN for an empty cell."""
    choices = dict.fromkeys(NO, 0) | dict.fromkeys(YES, 1) | dict.fromkeys(MISSING, 2)
    return np.array([0, 1, np.nan])[read_choice(table, column, choices, "true or false")]


def read_neutral(table: Table, column: int) -> np.ndarray:
    """From true and false, or from Home and Neutral."""
    if {"h", "home", "neutral"}.isdisjoint(value.casefold() for value in table.distinct(column)[0]):
        return read_flags(table, column) == 1
    return read_venues(table, column) == NEUTRAL


def read_venues(table: Table, column: int) -> np.ndarray:
    """Where a column marks away matches with `@` alone, an empty cell is a home match."""
    marks_away = "@" in table.distinct(column)[0]
    venues = by_value(table, column, lambda cell: HOME if marks_away and not cell else venue_of(cell))
    table.refuse(column, np.isnan(venues), "H, A or N")
    return venues.astype(np.int8)


def read_counts(table: Table, column: int) -> np.ndarray:
    """Scores, shots and the like. A number in brackets, as in `1 (4)`, is that of a shoot-out."""
    if _has(table, column, r"\("):
        columns = list(table.columns)
        columns[column] = pc.replace_substring_regex(table.verbatim(column), r"\s*\(\d+\)\s*", "")
        table = replace(table, columns=columns)
    refuse_thousands(table, column)
    counts = read_numbers(table, column, missing=NO_SCORE)
    table.refuse(column, counts < 0, "zero or more, or an empty value")
    return counts


def refuse_thousands(table: Table, column: int) -> None:
    """Raise for a number such as 1.020 that may mean thousands, as it may beside 950 or between semicolons."""
    if _has(table, column, _THOUSANDS):
        values, codes = table.distinct(column)
        grouped = np.array([re.fullmatch(_THOUSANDS, value) is not None for value in values], bool)
        others = [value for value, is_grouped in zip(values, grouped, strict=True) if not is_grouped and value]
        are_whole = all(value.isdigit() for value in others)
        if are_whole and (table.dialect.separator == ";" or any(len(value) >= 3 for value in others)):
            table.refuse(column, grouped[codes], "a number without a point, which may mark thousands or decimals")


def read_score(table: Table, column: int) -> np.ndarray:
    """(rows, 2), from cells such as `2-1`."""

    def both(cell: str) -> tuple[float, float]:
        if WINNERS.get(cell) == DRAWN:
            return 0.5, 0.5
        if WALKOVER.search(cell) or UNFINISHED.search(cell) or is_blank(cell):
            return np.nan, np.nan
        found = SCORE.fullmatch(cell)
        return (float(found[1]), float(found[2])) if found else (-1, -1)

    scores = by_value(table, column, both)
    table.refuse(column, scores[:, 0] < 0, "a score such as 2-1")
    return scores


def read_games(table: Table, column: int) -> np.ndarray:
    """(rows, 2): the games that each side won in all, from cells such as `7-6(4) 3-6 6-2`."""

    def both(cell: str) -> tuple[float, float]:
        sets = _SET.findall(cell)
        return (sum(int(won) for won, _ in sets), sum(int(lost) for _, lost in sets)) if sets else (np.nan, np.nan)

    return by_value(table, column, both)


def read_optional(table: Table, column: int) -> np.ndarray:
    """Numbers that a match can do without, so that any other text is just no number."""
    return read_numbers(table, column, missing=".*")


def read_odds(table: Table, columns: list[int]) -> np.ndarray:
    """(outcomes, rows) decimal odds, from a market in any style. What is no price is NaN."""
    odds = as_decimal(np.array([read_optional(table, column) for column in columns]))
    for prices, column in zip(odds, columns, strict=True):
        if np.isnan(prices).any() and _has(table, column, r"(?i)\d ?[/-] ?\d|^\s*ev"):
            fractions = by_value(table, column, fraction_to_decimal)
            prices[:] = np.where(np.isnan(fractions), prices, fractions)
    return odds


def _has(table: Table, column: int, pattern: str) -> bool:
    """Whether any cell of text has this pattern in it."""
    cells = table.columns[column]
    if pa.types.is_dictionary(cells.type):
        cells = pa.chunked_array([chunk.dictionary for chunk in cells.chunks], cells.type.value_type)
    is_text = cells.type in (pa.string(), pa.large_string())
    return is_text and bool(pc.any(pc.match_substring_regex(cells.unique(), pattern)).as_py())
