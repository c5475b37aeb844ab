"""Dates from a table's cells. Day and month are never guessed."""

import re
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kit._messages import KitError, quote

from ._arrays import each_value, to_numpy
from ._numbers import MISSING
from ._table import Table

# Formats of a day whose parts stand between single spaces, as `_tidy` leaves them.
_CLEAR = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
_ORDERS = {"day-first": ("%d %m %Y", "%d %m %y"), "month-first": ("%m %d %Y", "%m %d %y")}
# Numbers that count time: by their digits, the origin and the seconds in a unit. Excel's days come first.
_COUNTS = {5: ("1899-12-30", 86_400), 10: ("1970-01-01", 1), 13: ("1970-01-01", 0.001)}
_DAY_AND_CLOCK = r"^(?P<day>.*?[\d)])[\s,-]*(?:at )?(?P<clock>T\d\d[^.]*|\d\d?:\d\d[^.]*)(?:\.\d+)?(?P<rest>.*)$"
_NOT_OF_THE_DAY = re.compile(r"\(.*?\)|\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b")
_SHORT = re.compile(r"\d\d?\W+\d\d?\W+\d\d")
_UNDATED = {*MISSING, "-", "?", "tbd", "tba", "tbc"}
_ASK = "give --date-format (date_format= in Python): day-first, month-first or a pattern such as %y/%m/%d"
_NO_DATE = np.datetime64("NaT", "s")


class Dates(NamedTuple):
    """One reading of a column."""

    moment: np.ndarray  # datetime64[s], NaT where it is empty; UTC where the cell has an offset
    written: np.ndarray  # on the day that the cell names, whatever its offset
    zoned: bool = False  # whether any cell names its offset or UTC
    order: str | None = None  # day-first or month-first, where that mattered


def read_dates(table: Table, column: int, date_format: str | None = None) -> np.ndarray:
    """A column of `datetime64[s]`, NaT where it is empty. Times with an offset become UTC.

    Args:
        date_format: `day-first`, `month-first` or a `strptime` pattern, for a column that cannot settle it.
    """
    return only_reading(table, column, date_readings(table, column, date_format)).moment


def only_reading(table: Table, column: int, readings: list[Dates]) -> Dates:
    """The one reading, or an error where there are two."""
    if len(readings) > 1:
        unclear = (readings[0].moment != readings[1].moment) & ~np.isnat(readings[0].moment)
        table.refuse(column, unclear, f"a date that shows whether day or month comes first; {_ASK}")
    return readings[0]


def parse_date(value: str | date | np.datetime64, name: str) -> np.datetime64:
    """The day that a setting such as `--from` names."""
    text = str(value).strip()
    try:
        (moment,) = read_dates(Table(name, [name], [pa.chunked_array([[text]])], np.zeros(1, int)), 0)
    except KitError:
        moment = _NO_DATE
    if np.isnat(moment):
        raise KitError(f"{name}: found {quote(text)}, expected a date such as 2024-01-31")
    return moment.astype("datetime64[D]")


def date_readings(table: Table, column: int, date_format: str | None = None) -> list[Dates]:
    """Each way to read the whole column: two where day and month could stand in either order."""
    if date_format is not None and date_format not in _ORDERS and "%" not in date_format:
        raise KitError(f"found the date format {quote(date_format)}; {_ASK}")
    pattern = date_format if date_format and "%" in date_format else None
    if pattern is None and (iso := _as_iso(table.columns[column])) is not None:
        return [iso]

    cells, codes = table.distinct_cells(column)
    days, day_of, seconds, offsets = _split(cells)
    orders = [date_format] if date_format in _ORDERS else list(_ORDERS)
    clear, *in_order = _parse_days(days, _CLEAR, *(() if pattern else _ORDERS[order] for order in orders))
    by_order = {order: np.where(np.isnat(clear), own, clear) for order, own in zip(orders, in_order, strict=True)}
    needs_order = np.isnat(clear) & ~np.isnat(list(by_order.values())).all(axis=0)
    if len(by_order) > 1 and needs_order.any():
        _rule_out_orders(table, column, by_order, days, day_of.take(codes))

    readings = []
    for order, midnights in by_order.items():
        written = midnights[day_of] + seconds.astype("timedelta64[s]")
        moments = written - np.nan_to_num(offsets).astype("timedelta64[s]")
        if pattern:
            as_told = _by_pattern(cells.to_pylist(), pattern)
            moments, written = (np.where(np.isnat(as_told), own, as_told) for own in (moments, written))
        unread = np.isnat(moments)
        unread[unread] = [days[at].casefold() not in _UNDATED for at in day_of[unread]]
        example = f"one that fits {pattern}" if pattern else "2024-01-31" + f" or {order}" * bool(needs_order.any())
        if unread.any():
            table.refuse(column, unread[codes], f"a date such as {example}")
        zoned = bool(np.isfinite(offsets).any())
        readings.append(Dates(moments.take(codes), written.take(codes), zoned, order if needs_order.any() else None))
    if len(readings) > 1 and np.array_equal(readings[0].moment, readings[1].moment, equal_nan=True):
        return [readings[0]._replace(order=None)]
    return readings


def are_dates(cells: list[str]) -> np.ndarray:
    """Which of these would read as a date, in one order or the other."""
    days, day_of, *_ = _split(pa.array(cells, pa.string()))
    return ~np.isnat(_parse_days(days, _CLEAR + _ORDERS["day-first"] + _ORDERS["month-first"])[0])[day_of]


@lru_cache(maxsize=2**12)
def read_clock(text: str) -> tuple[float, float]:
    """The seconds since midnight, NaN if this is no time of day, and those of its offset, NaN if it has none.

    >>> read_clock("7:30p"), read_clock("23:00 GMT-5")
    ((70200, nan), (82800, -18000.0))
    """
    import pandas as pd

    if not re.match(r"T\d\d|\d\d?:\d\d", text):
        return np.nan, np.nan
    # After GMT, the parser would take a sign the other way round. Names such as EST and BST stand for several zones.
    text = re.sub(r"(?i)\(?(?:UTC|GMT) ?([+-][\d:]+)\)?", r"\1", text.replace("\N{MINUS SIGN}", "-"))
    text = re.sub(r"\(.*\)|\b(?!GMT)[A-Z]{1,3}T$|\blocal$", "", text)
    try:
        moment = pd.Timestamp("1970-01-01" + " " * (text[0] != "T") + text.strip())
    except (ValueError, OverflowError):
        return np.nan, np.nan
    offset = moment.utcoffset()
    return moment.hour * 3600 + moment.minute * 60 + moment.second, np.nan if offset is None else offset.total_seconds()


def _as_iso(cells: pa.ChunkedArray) -> Dates | None:
    """Typed dates, and a column of ISO ones, all with an offset or all without. Arrow reads those at once."""
    held = cells.type.value_type if pa.types.is_dictionary(cells.type) else cells.type
    is_text = pa.types.is_string(held) or pa.types.is_large_string(held)
    if not (is_text or pa.types.is_date(held) or (pa.types.is_timestamp(held) and not held.tz)):
        return None

    def seconds(values: pa.ChunkedArray, zone: str | None = None) -> np.ndarray:
        values[:1].cast(pa.timestamp("s", zone), safe=False)  # failing is slow, so other spellings fail here
        counted = values.cast(pa.timestamp("s", zone), safe=False).cast(pa.int64())
        return to_numpy(counted.fill_null(_NO_DATE.astype(int))).view("datetime64[s]")

    with suppress(pa.ArrowException):
        moments = each_value(cells, seconds)
        return Dates(moments, moments)
    with suppress(pa.ArrowException):
        moments = each_value(cells, lambda values: seconds(values, "UTC"))
        return Dates(
            moments, each_value(cells, lambda values: seconds(pc.binary_replace_slice(values, 10, 99, ""))), True
        )
    return None


def _distinct(text: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    encoded = (text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text).dictionary_encode()
    return encoded.dictionary, to_numpy(encoded.indices)


def _split(cells: pa.Array) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    """The distinct days, and each cell's place among them, time of day and offset. Days and clocks are few."""
    parts = pc.extract_regex(cells, _DAY_AND_CLOCK)
    day, clock, rest = (pc.struct_field(parts, name) for name in ("day", "clock", "rest"))
    days, day_of = _distinct(pc.coalesce(day, cells))
    clocks, clock_of = _distinct(pc.binary_join_element_wise(clock, rest, "").fill_null("00:00"))
    seconds, offsets = np.array([read_clock(" ".join(text.split())) for text in clocks.to_pylist()]).reshape(-1, 2).T
    return days.to_pylist(), day_of, seconds[clock_of], offsets[clock_of]


@lru_cache(maxsize=2**14)  # the files of several leagues share their dates
def _tidy(day: str) -> str:
    """
    >>> _tidy("Sat, August 3rd, 2024"), _tidy("20240803.0")
    ('aug 3 2024', '2024 08 03')
    """
    if packed := re.fullmatch(r"(\d{4})(\d\d)(\d\d)(\.0)?", day):
        return " ".join(packed.groups()[:3])
    words = re.findall(r"\d+|[^\W\d_]+", _NOT_OF_THE_DAY.sub("", day.casefold()))
    return " ".join(word if word.isdigit() else word[:3] for word in words)


def _parse_days(days: list[str], *formats: tuple[str, ...]) -> list[np.ndarray]:
    """For each set of formats, each day under the first that fits it. A number that counts time needs none."""
    counted = np.full(len(days), _NO_DATE)
    for at in (at for at, day in enumerate(days) if day[:5].isdigit()):
        counted[at] = _counted(days[at])
    tidy = np.array([_tidy(day) for day in days], object)
    has_name, has_year_first = np.array([(day.islower(), day[:4].isdigit()) for day in tidy], bool).reshape(-1, 2).T
    readings = [counted.copy() for _ in formats]
    for found, patterns in zip(readings, formats, strict=True):
        for pattern in patterns:
            is_alike = (has_name == ("%b" in pattern)) & (has_year_first == pattern.startswith("%Y"))
            if (left := np.isnat(found) & is_alike).any():
                found[left] = _by_pattern(tidy[left], pattern)
    return readings


def _counted(text: str) -> np.datetime64:
    number = re.fullmatch(r"([1-9]\d*)([.,]\d+)?", text)
    if number is None or len(number[1]) not in _COUNTS:
        return _NO_DATE
    origin, unit = _COUNTS[len(number[1])]
    return np.datetime64(origin, "s") + np.timedelta64(round(float(text.replace(",", ".")) * unit), "s")


def _by_pattern(texts: list[str] | np.ndarray, pattern: str) -> np.ndarray:
    import pandas as pd

    try:
        moments = pd.to_datetime(texts, format=pattern, errors="coerce", utc=True, cache=False).tz_localize(None)
    except (ValueError, re.error) as error:
        raise KitError(f"found the date format {quote(pattern)}, which is no strptime pattern; {_ASK}") from error
    # Fixtures reach a year or two ahead, and results go back a century.
    if "%y" in pattern and (too_late := moments.year > date.today().year + 2).any():
        moments = moments.where(~too_late, moments - pd.DateOffset(years=100))
    return moments.to_numpy().astype("datetime64[s]")


def _rule_out_orders(
    table: Table, column: int, by_order: dict[str, np.ndarray], days: list[str], day_of: np.ndarray
) -> None:
    """Drop the order that some date, by a number above 12, proves wrong."""
    day_first, month_first = (~np.isnat(midnights) for midnights in by_order.values())
    proofs = day_first & ~month_first, month_first & ~day_first
    if proofs[0].any() and proofs[1].any():
        earlier, later = sorted(proofs, key=np.argmax)
        table.refuse(column, later[day_of], f"day and month in the same order as in {quote(days[earlier.argmax()])}")
    if proofs[1].any():
        del by_order["day-first"]
        return
    if proofs[0].any():
        del by_order["month-first"]
    # Read day first, one season of 24/01/31 would spread over thirty years.
    is_short = np.array([_SHORT.fullmatch(day) is not None for day in days]) & day_first
    if is_short.any():
        year_first = _by_pattern([_tidy(day) for day in np.array(days)[is_short]], "%y %m %d")
        spans = [np.ptp(own.astype("datetime64[Y]")) for own in (year_first, by_order["day-first"][is_short])]
        if spans[0] < spans[1]:
            table.refuse(column, is_short[day_of], f"a date that shows whether the year comes first or last; {_ASK}")
