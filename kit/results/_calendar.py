"""When matches were played: from dates, from seasons and day numbers, and from the matches around them."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from kit.tables import Dates, Table, date_readings, read_clock, read_numbers

from ._cells import coded
from ._choose import Choice
from ._teams import Teams

DAY = np.timedelta64(1, "D")
_SEASONS = (1900, 2200)  # a season outside these years is some other number
_MOST_DAYS = 250  # a college season takes under 160 days, so a much larger day number is an error
_DAY_OF_THE_FINAL = 154  # Kaggle's DayNum for the men's final
_MONTH = 28  # days in the shortest month
_BUSY_GAP = 14  # a league in season has matches at least this often, in days
_LONG_WAIT = 60  # days that an update may plausibly start after the last known match
_YEARS_APART = 700  # days; nearly two years, which no break between seasons reaches
_FEW_DAYS = 2  # far-off results are strays only if they fall on at most this many dates
_FEW_ROWS = 0.05  # and make up at most this share of the rows
_LONG_CALENDAR = 100  # matches that it takes to tell a calendar's pace
_STEADY_PACE = 0.7  # future results at this share of the past's pace are a simulation, not a few typos


def day_zero(season: np.ndarray) -> np.ndarray:
    """The day from which Kaggle counts a college basketball season: the final is on the first Monday from 2 April.

    That is the true date in every season since 2000, and at most a week late before.

    >>> str(day_zero(np.array(2026)))
    '2025-11-03'
    """
    april = (12 * (season - 1970) + 3).astype("datetime64[M]").astype("datetime64[D]")
    return np.busday_offset(april + DAY, 0, roll="forward", weekmask="Mon") - _DAY_OF_THE_FINAL * DAY


def read_calendar(table: Table, choice: Choice, date_format: str | None) -> list[Dates]:
    """Each way to read the table's dates."""
    if "date" in choice.roles:
        return date_readings(table, choice.roles["date"], date_format)
    if "month" in choice.roles:
        parts = [table.text(choice.roles[role]) for role in ("year", "month", "day")]
        columns = list(table.columns)
        columns[choice.roles["day"]] = pc.binary_join_element_wise(*parts, "-")
        return date_readings(replace(table, columns=columns), choice.roles["day"])
    if "day_number" not in choice.roles:
        dates = np.full(len(table), "NaT", "datetime64[s]")
        return [Dates(dates, dates)]
    season_at, day_at = choice.roles["season"], choice.roles["day_number"]
    season, day = read_numbers(table, season_at), read_numbers(table, day_at)
    table.refuse(season_at, (season < _SEASONS[0]) | (season > _SEASONS[1]) | (season % 1 != 0), "a year such as 2025")
    table.refuse(
        day_at, (day < 0) | (day > _MOST_DAYS) | (day % 1 != 0), f"a day of the season, from 0 to {_MOST_DAYS}"
    )
    dates = (day_zero(season.astype(int)) + day.astype(int) * DAY).astype("datetime64[s]")
    return [Dates(dates, dates)]


def read_times(table: Table, column: int) -> pd.Categorical:
    """Times of day as `19:30`, with no value for any other text. They never move a match to another day."""
    values, codes = table.distinct(column)
    seconds = [read_clock(value)[0] for value in values]
    return coded([None if np.isnan(own) else f"{own // 3600:02.0f}:{own % 3600 // 60:02.0f}" for own in seconds], codes)


def days_of(dates: "np.ndarray | pd.Series") -> np.ndarray:
    """As `astype("datetime64[D]")`, at a fraction of its time."""
    seconds = np.asarray(dates, "datetime64[s]")
    days = (seconds.view(np.int64) // 86_400).view("datetime64[D]")
    days[np.isnat(seconds)] = np.datetime64("NaT", "D")
    return days


def kickoffs(rows: pd.DataFrame) -> np.ndarray:
    """The dates, with the time column added to those that have no time."""
    dates = rows["date"].to_numpy("datetime64[s]")
    if "time" not in rows:
        return dates
    codes, times = pd.factorize(rows["time"])
    seconds = np.array([*(read_clock(time)[0] for time in times), 0]).astype("timedelta64[s]")[codes]
    return np.where(dates == days_of(dates), dates + seconds, dates)


def settle(
    readings: list[Dates], sides: pd.DataFrame, known: pd.DataFrame, orders: Collection[str], played: bool
) -> list[Dates]:
    """Of a day-first and a month-first reading, the one that fits the matches which are known; or else both.

    Args:
        sides: the `home_team` and `away_team` of each row.
        orders: those that other files with the same header prove.
        played: the rows are results, which cannot lie in the future.
    """
    if len(readings) == 1 or known.empty:
        return readings
    differ = (readings[0].moment != readings[1].moment) & ~np.isnat(readings[0].moment)
    options = [days_of(reading.moment[differ]) for reading in readings]
    teams = Teams([*sides["home_team"].unique(), *sides["away_team"].unique()])
    own, others = (
        np.column_stack([teams.index(rows[side]) for side in ("home_team", "away_team")])
        for rows in (sides[differ], known)
    )
    known_days = days_of(known["date"])
    both_known = (others >= 0).all(axis=1)
    matches = set(zip(known_days[both_known], map(frozenset, others[both_known].tolist()), strict=True))
    gaps = np.diff(np.unique(known_days)) / DAY
    is_busy = len(gaps) > 0 and np.median(gaps) <= _BUSY_GAP
    theirs = known_days[(others >= 0).any(axis=1)]

    def repeats_matches(days: np.ndarray) -> bool:
        return bool(np.mean([match in matches for match in zip(days, map(frozenset, own.tolist()), strict=True)]) > 0.5)

    def is_monthly(days: np.ndarray) -> bool:
        """Whether the dates are all a month or more apart, as a week's are when day and month are swapped."""
        return len(np.unique(days)) > 1 and np.diff(np.unique(days)).min() >= _MONTH * DAY

    # A result may come late, but hardly by more than the other reading lies ahead.
    waits = [(days.min() - (theirs if len(theirs) else known_days).max()) / DAY for days in options]
    follows_on = [
        -max(_BUSY_GAP, other) <= wait <= max(_LONG_WAIT, 4 * abs(other))
        for wait, other in zip(waits, waits[::-1], strict=True)
    ]
    as_the_others = [set(orders) == {reading.order} for reading in readings]
    # The surest sign comes first. The last two are weaker, and must not disagree.
    for fits in (
        [not (played and days.max() > _tomorrow()) for days in options],
        [repeats_matches(days) for days in options],
        [not (is_busy and is_monthly(days)) for days in options],
        [(own and sum(follows_on) == 1) or usual for own, usual in zip(follows_on, as_the_others, strict=True)],
    ):
        if sum(fits) == 1:
            return [readings[fits.index(True)]]
    return readings


def out_of_time(days: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of these days of results, those in the future, and those years from all the rest, the known ones included."""
    if not len(days):
        return np.zeros(0, bool), np.zeros(0, bool)
    everything = np.concatenate([known, days]).view(np.int64)
    counts = np.bincount(everything - everything.min())
    distinct, counts = (everything.min() + np.flatnonzero(counts)).view("datetime64[D]"), counts[counts > 0]
    gaps = np.diff(distinct) / DAY
    is_stray = np.zeros(len(distinct), bool)
    inner_gap = gaps[_FEW_DAYS:-_FEW_DAYS].max(initial=0)  # a World Cup's four years are nothing strange
    for at in np.flatnonzero(gaps > max(_YEARS_APART, 2 * inner_gap)):
        for part in (slice(None, at + 1), slice(at + 1, None)):
            is_stray[part] |= len(counts[part]) <= _FEW_DAYS and counts[part].sum() <= _FEW_ROWS * len(everything)
    stray = np.isin(days, distinct[is_stray]) if is_stray.any() else np.zeros(len(days), bool)
    if len(known) and stray.all() and days.min() > known.max():  # a whole update may come after a long pause
        stray[:] = False
    return days > _tomorrow(), stray


def is_made_up(days: np.ndarray) -> bool:
    """Whether results go on into the future at their usual pace, as those of a simulation do."""
    ahead, past = days[days > _tomorrow()], days[days <= _tomorrow()]
    if not len(past):
        return len(ahead) >= _LONG_CALENDAR
    pace_ahead, pace_before = (len(own) / (np.abs(own - _tomorrow()).max() / DAY + 1) for own in (ahead, past))
    return len(past) >= _LONG_CALENDAR and pace_ahead >= _STEADY_PACE * pace_before


def _tomorrow() -> np.datetime64:
    """Tomorrow's date: the latest that a result can have, since it is that day already in some time zone."""
    return np.datetime64(date.today()) + DAY
