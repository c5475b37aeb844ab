"""An xlsx workbook as CSV text, so that it is forgiven all that CSV is."""

import csv
import io
import warnings
from typing import Any

import pyarrow as pa

from kit._messages import KitError

from ._split import MOST_EMPTY_CELLS


def workbook_as_csv(data: pa.Buffer, name: str) -> pa.Buffer:
    try:
        import openpyxl
    except ImportError as error:
        raise KitError(f"{name}: reading xlsx needs openpyxl; install the kit's extra `all`") from error
    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            sheets = [rows for sheet in book.worksheets if (rows := _filled_rows(sheet, name))]
    except KitError:
        raise
    except Exception as error:  # openpyxl has no error type of its own
        raise KitError(f"{name}: is not a readable workbook ({error}); save it again") from error
    if len(sheets) != 1:
        raise KitError(f"{name}: has {len(sheets)} sheets with content; expected one")
    rows, text = sheets[0], io.StringIO()
    width = max(map(len, rows.values()))
    padded = (rows.get(number, []) for number in range(1, max(rows) + 1))
    csv.writer(text).writerows(cells + [""] * (width - len(cells)) for cells in padded)
    return pa.py_buffer(text.getvalue().encode())


def _filled_rows(sheet: Any, name: str) -> dict[int, list[str]]:
    """By their numbers, each up to its last filled cell."""
    sheet.reset_dimensions()  # or each row would be as wide as the sheet claims to be
    rows, width, filled = {}, 0, 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), start=1):
        if places := [at for at, value in enumerate(values) if value not in (None, "")]:
            width, filled = max(width, places[-1] + 1), filled + len(places)
            if number * width > filled + MOST_EMPTY_CELLS // 2:
                raise KitError(
                    f"{name}: its cells reach row {number:,} and column {width:,}, and nearly all between are empty; "
                    "delete those that lie far from the table"
                )
            rows[number] = [_as_text(value) for value in values[: places[-1] + 1]]
    return rows


def _as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
