"""The kinds of cell that tables of matches share."""

import numpy as np
import pyarrow.compute as pc

from kit.tables import MISSING, Table, to_numpy

_TWO_LINES = r"\S\s*[\r\n]\s*\S"
_YES = ("true", "t", "yes", "y", "1", "1.0", "1,0")
_NO = ("false", "f", "no", "n", "0", "0.0", "0,0")


def read_text(table: Table, column: int) -> np.ndarray:
    values, codes = table.distinct(column)
    return np.array(values, object)[codes]


def read_teams(table: Table, column: int) -> np.ndarray:
    names, codes = distinct_teams(table, column)
    return np.array(names, object)[codes]


def distinct_teams(table: Table, column: int) -> tuple[list[str], np.ndarray]:
    """Names as text, and each row's place among them. `NA` is a team, and so is one id, written 7 or 7.0."""
    # Two stray quotes would otherwise turn the matches between them into one name.
    if pc.any(pc.match_substring_regex(table.verbatim(column).unique(), _TWO_LINES)).as_py():
        table.refuse(
            column, to_numpy(pc.match_substring_regex(table.verbatim(column), _TWO_LINES)), "a name on one line"
        )
    names, codes = table.distinct(column)
    if all(name.endswith(".0") and name[:-2].isdigit() for name in names if name):
        names = [name[:-2] for name in names]
    return names, codes


def read_choice(table: Table, column: int, choices: dict[str, int], wanted: str) -> np.ndarray:
    values, codes = table.distinct(column)
    chosen = np.array([choices.get(value.casefold(), -1) for value in values], int)[codes]
    table.refuse(column, chosen < 0, wanted)
    return chosen


def read_flags(table: Table, column: int) -> np.ndarray:
    """1, 0, or NaN for an empty cell."""
    choices = dict.fromkeys(_NO, 0) | dict.fromkeys(_YES, 1) | dict.fromkeys(MISSING, 2)
    return np.array([0, 1, np.nan])[read_choice(table, column, choices, "true or false")]


def read_neutral(table: Table, column: int | None) -> np.ndarray:
    return np.zeros(len(table), bool) if column is None else read_flags(table, column) == 1
