"""Dates from a table's cells. Day and month are never guessed."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

import numpy as np

from kit._messages import KitError, quote

from ._numbers import MISSING
from ._table import Table

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:end]: i + 1 for i, name in enumerate(_NAMES.split()) for end in (3, 4, None)}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_CLOCK = r"(?:(?:,? |T)(?P<clock>\d\d?:\d\d.*))?"
_NUMERIC, *_UNAMBIGUOUS = (
    re.compile(_WEEKDAY + spelling + _CLOCK, re.IGNORECASE)
    for spelling in (
        r"(?P<day>\d\d?)[-/.] ?(?P<month>\d\d?)[-/.] ?" + _YEAR,
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)\.0",
        r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<month>[a-z]{3,9})[.,]?[-/ ]?" + _YEAR,
        r"(?P<month>[a-z]{3,9})\.?[-/ ](?P<day>\d\d?)(?:st|nd|rd|th)?,?[-/ ]" + _YEAR,
    )
)
_UNDATED = {*MISSING, "-", "?", "tbd", "tba", "tbc"}
_ORDERS = ("day-first", "month-first")
_ASK = "give --date-format (date_format= in Python): day-first, month-first or a pattern such as %y/%m/%d"
_EPOCH = datetime(1970, 1, 1)
_SECOND = timedelta(seconds=1)
_NO_TIME = np.iinfo(np.int64).min


def read_dates(table: Table, column: int, date_format: str | None = None) -> np.ndarray:
    """A column of `datetime64[s]`, NaT where it is empty. Times with an offset become UTC.

    Args:
        date_format: `day-first`, `month-first` or a `strptime` pattern, for a column that cannot settle it.
    """
    texts, codes = table.distinct(column)

    def refuse(text: str, wanted: str) -> None:
        table.refuse(column, codes == texts.index(text), wanted)

    if date_format is None:
        date_format = _settle_order(texts, refuse)
    elif date_format not in _ORDERS and "%" not in date_format:
        raise KitError(f"found the date format {quote(date_format)}; {_ASK}")
    seconds = np.full(len(texts), _NO_TIME)
    for i, text in enumerate(texts):
        try:
            seconds[i] = (_parse(text, date_format) - _EPOCH) // _SECOND
        except (ValueError, OverflowError):
            if text.casefold() not in _UNDATED:
                example = datetime(2024, 1, 31).strftime(date_format) if "%" in date_format else "2024-01-31"
                order = f" or {date_format}" if _NUMERIC.fullmatch(text) and date_format in _ORDERS else ""
                refuse(text, f"a date such as {example}{order}")
    return seconds.view("datetime64[s]")[codes]


def parse_date(value: str | date | np.datetime64, name: str) -> np.datetime64:
    """The day that a setting such as `--from` names."""

    def refuse(text: str, wanted: str = "") -> None:
        raise KitError(f"{name}: found {quote(text)}, expected a date such as 2024-01-31")

    text = str(value).strip()
    try:
        moment = _parse(text, _settle_order([text], refuse))
    except ValueError:
        refuse(text)
    return np.datetime64(moment, "D")


def _settle_order(texts: list[str], refuse: Callable[[str, str], None]) -> str:
    """Whether dates such as 01/02/2024 give the day or the month first, as their neighbours prove."""
    found = [match for text in texts if (match := _NUMERIC.fullmatch(text))]
    if not found:
        return "day-first"
    first, second, last = np.array([match.group("day", "month", "year") for match in found], int).T
    day_first, month_first = (first > 12) & (second <= 12), (second > 12) & (first <= 12)
    if day_first.any() and month_first.any():
        earlier, later = sorted([day_first.argmax(), month_first.argmax()])
        refuse(found[later].string, f"day and month in the same order as in {quote(found[earlier].string)}")
    if month_first.any():
        return "month-first"
    unclear = (first != second) & (first <= 12)
    if unclear.any() and not day_first.any():
        refuse(found[unclear.argmax()].string, f"a date that shows whether day or month comes first; {_ASK}")
    # Read day first, one season of 24/01/31 would spread over thirty years.
    if last.min() >= 1 and last.max() <= 31 and _span(first) < _span(last):
        refuse(found[0].string, f"a date that shows whether the year comes first or last; {_ASK}")
    return "day-first"


def _span(short_years: np.ndarray) -> int:
    return int(np.ptp([_full_year(year) for year in np.unique(short_years)]))


def _full_year(short: int) -> int:
    """Fixtures reach a year or two ahead, and results go back a century."""
    latest = date.today().year + 2
    return latest - (latest - short) % 100


@lru_cache(maxsize=2**14)  # the files of several leagues share their dates
def _parse(text: str, date_format: str) -> datetime:
    try:
        moment = datetime.strptime(text, date_format) if "%" in date_format else datetime.fromisoformat(text)
        if "%y" in date_format:
            moment = moment.replace(year=_full_year(moment.year % 100))
    except ValueError:
        moment = _parse_spelling(text, date_format)
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


def _parse_spelling(text: str, date_format: str) -> datetime:
    spellings = _UNAMBIGUOUS if "%" in date_format else [_NUMERIC, *_UNAMBIGUOUS]
    match = next(filter(None, (spelling.fullmatch(text) for spelling in spellings)), None)
    if match is None:
        raise ValueError(text)
    year, month, day, clock = match.group("year", "month", "day", "clock")
    if match.re is _NUMERIC and date_format == "month-first":
        day, month = month, day
    midnight = datetime(
        int(year) if len(year) == 4 else _full_year(int(year)), int(_MONTHS.get(month.lower(), month)), int(day)
    )
    if clock is None:
        return midnight
    import pandas as pd

    return pd.Timestamp(f"{midnight.date()} {clock}").to_pydatetime(warn=False)
