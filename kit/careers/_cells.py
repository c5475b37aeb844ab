"""Names, seasons and years of birth from a table's cells."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from kit.tables import MISSING, Table, date_readings, name_key, to_numpy

_PLACEHOLDERS = "-?\N{EN DASH}\N{EM DASH}"
BLANK, NO_NUMBER = {*MISSING, *_PLACEHOLDERS}, f"[{_PLACEHOLDERS}]"
_YEAR = r"(?:1[89]|2[01])\d\d"
_DASH = r" ?[-/_\u2010-\u2015\u2212] ?"
_SPAN = re.compile(rf"({_YEAR})(?:{_DASH})?({_YEAR}|\d\d)|'?(\d\d){_DASH}'?(\d\d)")
_SINGLE = re.compile(rf"({_YEAR}|[1-9]?\d)")
_SPAN_AS_DATE = re.compile(rf"({_YEAR})-(\d\d)-01(?: 00:00:00[.0]*)?")  # what a spreadsheet makes of 2001-02
_BIRTH_YEAR = re.compile(rf"(?<!\d)({_YEAR})(?:[01]\d[0-3]\d)?(?!\d)")
_FIRST_SHORT_YEAR = 1950
_PLAIN_PUNCTUATION = str.maketrans("\u2018\u2019\u2010\u2011\u2013", "''---")  # what a word processor replaces


def spelling_key(name: str) -> str:
    """What a name has in common with its other spellings.

    >>> spelling_key("USHS-Prep") == spelling_key("ushs prep.")
    True
    """
    return name_key(name).removesuffix(".")


def player_key(name: str) -> str:
    """Letter case matters in an id, and not in a name of several words. 7.0 is the id 7."""
    name = name.translate(_PLAIN_PUNCTUATION)
    return name.casefold() if " " in name else name.removesuffix(".0")


def read_names(table: Table, column: int, key: Callable[[str], str] = spelling_key) -> tuple[list[str], np.ndarray]:
    """Each name in its most common spelling, and each row's place among them: -1 for an empty cell."""
    # Two stray quotes would otherwise turn the rows between them into one name.
    table.refuse(column, to_numpy(pc.match_substring_regex(table.text(column), "[\r\n]")), "a name on one line")
    spellings, codes = table.distinct(column)
    names: list[str] = []
    places = {"": -1}
    place_of = np.empty(len(spellings), np.int32)
    for at in np.argsort(-np.bincount(codes, minlength=len(spellings)), kind="stable").tolist():
        name = spellings[at]
        place_of[at] = place = places.setdefault(key(name), len(names))
        if place == len(names):
            names.append(name)
    return names, place_of[codes]


def read_seasons(table: Table, column: int, played: np.ndarray) -> np.ndarray:
    """The year in which each season starts, NaN where the cell is blank. Only `played` rows must name one."""
    texts, codes = table.distinct(column)
    years = np.array([season_start(_plain_number(text)) for text in texts], float)[codes]
    blank = np.array([text.casefold() in BLANK for text in texts], bool)[codes]
    table.refuse(column, np.isnan(years) & ~blank & played, "a season such as 1993, 199394, 1993-94 or 1993-1994")
    return years


def season_start(text: str) -> int | None:
    """
    >>> [season_start(text) for text in ("199394", "199900", "1993-94", "1993-1994", "93/94", "1993", "1993-96")]
    [1993, 1999, 1993, 1993, 1993, 1993, None]
    """
    if single := _SINGLE.fullmatch(text):
        return int(single[1])
    if not (span := _SPAN.fullmatch(text) or _SPAN_AS_DATE.fullmatch(text)):
        return None
    start, end = (int(year) for year in span.groups() if year)
    if start < 100:
        start = _FIRST_SHORT_YEAR + (start - _FIRST_SHORT_YEAR) % 100
    return start if end in (start + 1, (start + 1) % 100) else None


def read_birth_years(table: Table, column: int) -> np.ndarray:
    """From years or dates, NaN where the cell is blank. The order of day and month does not matter."""
    texts, codes = table.distinct(column)
    found = [_BIRTH_YEAR.search(_plain_number(text)) for text in texts]
    yearless = np.array([not year and text.casefold() not in BLANK for text, year in zip(texts, found, strict=True)])
    years = np.array([int(year[1]) if year else None for year in found], float)[codes]
    table.refuse(column, (yearless & np.char.isdigit(texts))[codes], "a year such as 1993, or a date")
    if len(rows := np.flatnonzero(yearless[codes])):
        dates = date_readings(table.take(rows), column)[0].written  # day or month first, the year is the same
        years[rows] = np.where(np.isnat(dates), np.nan, dates.astype("datetime64[Y]").astype(int) + 1970)
    return years


def _plain_number(text: str) -> str:
    """1977 for 1.977E+03; any other text as it is."""
    try:
        return f"{float(text):.15g}" if "_" not in text and not text.startswith("0") else text
    except ValueError:
        return text
