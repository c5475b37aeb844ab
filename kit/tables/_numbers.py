"""Numbers from a table's cells."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ._arrays import each_value, from_numpy, to_numpy
from ._table import Table

MISSING = ("", "na", "n/a", "nan", "nat", "null", "none", "<na>", "#n/a")
_NUMBER = r"(?i)^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)$"
_TELLING_ROWS = 1000  # enough to show what a column holds
_GROUPED = r"^[+-]?[1-9]\d{0,2},\d{3}$"


def parse_numbers(column: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """A column's numbers as pandas would read them, NaN where there is none, and a mask of other text."""
    if pa.types.is_dictionary(column.type):
        return each_value(column, lambda own: parse_numbers(own)[0]), each_value(
            column, lambda own: parse_numbers(own)[1]
        )
    try:
        numbers = column.cast(pa.float64(), safe=False)
    except pa.ArrowException:
        text = pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null(""))
        is_number = _matches(text, _NUMBER)
        values = np.full(len(text), np.nan)
        values[is_number] = to_numpy(text.filter(from_numpy(is_number)).cast(pa.float64()))
        return values, ~is_number & ~_matches(text, f"(?i)^({'|'.join(MISSING)})$")
    return to_numpy(numbers.fill_null(np.nan) if numbers.null_count else numbers), np.zeros(len(column), bool)


def first_numbers(table: Table, columns: list[int]) -> np.ndarray:
    """The first rows of these columns, with NaN for whatever is not a number."""
    cells = [table.columns[at][:_TELLING_ROWS] for at in columns]
    if table.dialect.separator != ",":
        cells = [pc.replace_substring(column.cast(pa.string()), ",", ".") for column in cells]
    return np.array([parse_numbers(column)[0] for column in cells]).T


def read_numbers(table: Table, column: int, *, missing: str | None = None) -> np.ndarray:
    """A column of finite numbers, written with a decimal point or a decimal comma.

    An empty cell is an error unless `missing` is given: a pattern for further text that also stands for no
    value. Such cells come back as NaN.
    """
    cells = table.columns[column]
    values, is_text = parse_numbers(table.verbatim(column) if pa.types.is_nested(cells.type) else cells)
    if is_text.any():
        text = _with_decimal_points(table, column)
        values, is_text = parse_numbers(text)
        if missing:
            is_text &= ~_matches(text, f"(?i)^({missing})$")
    bad = ~np.isfinite(values) if missing is None else is_text | np.isinf(values)
    table.refuse(column, bad, "a number")
    return values


def _with_decimal_points(table: Table, column: int) -> pa.ChunkedArray:
    text = pc.replace_substring(pc.utf8_normalize(table.text(column), "NFKC"), "\N{MINUS SIGN}", "-")
    has_comma = _matches(text, r"^[+-]?\d*,\d")
    if has_comma.any():
        table.refuse(column, _matches(text, r"\d\.\d"), "a decimal comma, as in the column's other rows")
        if table.dialect.separator != ";" and _matches(text, _GROUPED)[has_comma].all():
            table.refuse(column, has_comma, "a number without a comma, which may mark thousands or decimals")
    return pc.replace_substring(text, ",", ".")


def _matches(text: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return to_numpy(pc.match_substring_regex(text, pattern))
