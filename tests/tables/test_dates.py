import numpy as np
import pandas as pd
import pytest

from kit import KitError
from kit.tables import parse_date, read_dates, read_table


def dates(cells, date_format=None):
    return read_dates(read_table(pd.DataFrame({"date": cells})), 0, date_format).astype(str).tolist()


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%d",
        "%Y%m%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%d/%m/%y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%d-%b-%y",
        "%d %B %Y",
        "%b %d, %Y",
        "%a, %d %b %Y",
    ],
)
def test_every_spelling_gives_the_same_days(pattern):
    days = pd.to_datetime(["1999-12-05", "2000-01-31", "2000-02-01"])
    assert dates(days.strftime(pattern)) == [f"{day:%Y-%m-%d}T00:00:00" for day in days]


@pytest.mark.parametrize(
    "cell", ["2024-01-31 20:30", "31/01/2024 20:30", "1/31/2024 8:30 PM", "2024-01-31T22:30:00+02:00"]
)
def test_a_time_is_kept_and_an_offset_becomes_utc(cell):
    assert dates([cell]) == ["2024-01-31T20:30:00"]


def test_typed_dates_and_numbers_read_too():
    assert dates(pd.to_datetime(["2024-01-31", None])) == ["2024-01-31T00:00:00", "NaT"]
    assert dates([20240131.0, None]) == ["2024-01-31T00:00:00", "NaT"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024", "03/02/2024"], "day or month comes first.*--date-format"),
        (["13/02/2024", "02/14/2024"], "row 1.*same order as in '13/02/2024'"),
        (["24/01/05", "24/02/28"], "year comes first or last"),
        (["2024-01-31", "2024-02-31"], "row 1.*found '2024-02-31'"),
        (["451"], "found '451', expected a date"),
        (["14 Aug"], "found '14 Aug', expected a date"),
        (["2024-01-31 25:00"], "found '2024-01-31 25:00', expected a date"),
        (["2024"], "found '2024', expected a date"),
    ],
)
def test_an_unclear_date_is_not_guessed(cells, message):
    with pytest.raises(KitError, match=message):
        dates(cells)


@pytest.mark.parametrize(
    ("date_format", "day"), [("day-first", "2003-02-01"), ("month-first", "2003-01-02"), ("%y/%m/%d", "2001-02-03")]
)
def test_a_given_format_settles_it(date_format, day):
    assert dates(["01/02/03"], date_format) == [f"{day}T00:00:00"]


def test_a_two_digit_year_is_not_far_in_the_future():
    assert dates(["30/07/66"]) == dates(["30/07/66"], "%d/%m/%y") == ["1966-07-30T00:00:00"]


def test_a_setting_follows_the_same_rules():
    assert (
        parse_date("31 Jan 2024", "start") == parse_date(pd.Timestamp("2024-01-31"), "") == np.datetime64("2024-01-31")
    )
    with pytest.raises(KitError, match="start: found '01/07/2006'"):
        parse_date("01/07/2006", "start")


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-01-31 23:00 GMT-5", "2024-02-01T04:00:00"),
        ("2024-01-31 23:00 UTC+2", "2024-01-31T21:00:00"),
        ("31 Jan 2024 23:00 (UTC+5:30)", "2024-01-31T17:30:00"),
        ("2024-01-31T23:00:00.250Z", "2024-01-31T23:00:00"),
        ("Wed Jan 31 2024 7:30 p.m. ET", "2024-01-31T19:30:00"),
        ("13 Jul 1990 - 15:00 ", "1990-07-13T15:00:00"),
        ("(Sun) 10 Feb 1929 (5)", "1929-02-10T00:00:00"),
        ("Tue Jan 12 2021(P)", "2021-01-12T00:00:00"),
        ("45322", "2024-01-31T00:00:00"),
        (45322.625, "2024-01-31T15:00:00"),
        (1706713200, "2024-01-31T15:00:00"),
    ],
)
def test_zones_notes_and_counts_of_time(cell, moment):
    assert dates([cell]) == [moment]


@pytest.mark.parametrize("pattern", ["%Q", "%d/%d/%Y", "%", "dd/mm/yyyy"])
def test_a_bad_format_is_one_error(pattern):
    with pytest.raises(KitError, match="found the date format"):
        dates(["01/02/2024"], pattern)
