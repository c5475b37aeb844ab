"""Matches to forecast."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from kit._messages import KitError, quote
from kit.tables import Dates, Source, Table, only_reading, read_table

from ._arrange import swap_sides
from ._calendar import days_of, kickoffs, read_calendar, read_times, settle
from ._checks import check_code_page
from ._choose import Choice, Named, choose_layout, column_flag, known_headers, unused_dates
from ._extras import columns_for, read_covariates
from ._files import stack
from ._kinds import AWAY, NEUTRAL
from ._names import SIDES, spellings, with_one_name_each
from ._repeats import own_days
from ._rows import HOME_FIRST, TEAM_ALONE, listing_of, read_context
from ._sides import read_sides, read_venue, without_headings
from ._teams import Teams


@dataclass(frozen=True, eq=False)
class Fixtures:
    """Matches to forecast, and where each came from.

    Attributes:
        rows: `home_team`, `away_team`, `neutral`, and the optional columns that are known before a match.
        day: from which each is forecast, and of which it may see nothing; NaT where no date is given.
    """

    table: Table
    choice: Choice
    frame: pd.DataFrame  # the user's own columns, untouched
    rows: pd.DataFrame
    day: np.ndarray

    def refuse(self, name: str, bad: np.ndarray, wanted: str) -> None:
        """Raise for the first row whose value in this column of `rows` is bad, in whichever column it was given."""
        if bad.any() and name in SIDES:
            name = self.choice.layout.side_roles[int((name == "away_team") != self.rows["swapped"].iloc[bad.argmax()])]
        if bad.any():
            self.table.refuse(self.choice.roles[name], bad, wanted)

    def with_columns(self, added: Mapping[str, np.ndarray]) -> pd.DataFrame:
        """The user's columns and then the added ones. One whose name is taken keeps its values under another."""
        if (
            listing_of(self.choice) != HOME_FIRST or self.rows["swapped"].any()
        ):  # or nothing would say whose chance `home` is
            added = {side: self.rows[side].to_numpy(object) for side in SIDES} | dict(added)
        role_of = {label: role for role, label in self.choice.columns(self.table).items()}
        renamed = {name: role_of.get(name, name) for name in added}
        renamed = {name: f"{name}_input" if new in added else new for name, new in renamed.items()}
        return self.frame.rename(columns=renamed).assign(**added)


def read_fixtures(
    source: Source,
    *,
    columns: Named | None = None,
    date_format: str | None = None,
    encoding: str | None = None,
    covariates: Sequence[str] = (),
    known: pd.DataFrame | None = None,
) -> Fixtures:
    """Read fixtures in any layout that results can have. Only the two teams are required.

    Args:
        known: the matches that a model knows, in date order. They settle unclear dates, and may hold the fixtures.
    """
    named = columns or {}
    whole = read_table(source, name="fixtures", expected=known_headers(named), encoding=encoding)
    choice = choose_layout(whole, named, played=False, reserved=columns_for(whole, covariates))
    if listing_of(choice) == TEAM_ALONE:
        raise KitError(f"{whole.name}: has one team in each row; expected both teams of a fixture")
    table, _ = without_headings(whole, choice, played=False)
    if not len(table):
        raise KitError(f"{table.name}: has a header but no rows; expected at least one fixture")

    known = pd.DataFrame({"date": []}) if known is None else known
    rows = _read_rows(table, choice, covariates, known)
    readings = settle(read_calendar(table, choice, date_format), rows, known, orders=(), played=False)
    dates = only_reading(table, choice.roles.get("date", 0), readings)
    if np.isnat(dates.moment).all() and "date" not in named:
        _ask_about_dates(table, choice)
    frame = source.iloc[table.rows] if isinstance(source, pd.DataFrame) else table.to_frame()
    return Fixtures(table, choice, frame, rows, _forecast_days(table, choice, rows, dates, known))


def _ask_about_dates(table: Table, choice: Choice) -> None:
    """Raise if a column of dates was not read, since a played fixture without a date would see its own result."""
    if found := [table.label(column) for column in unused_dates(table, choice)]:
        raise KitError(
            f"{table.name}: has dates under {quote(found[0])}, which the kit does not take for theirs. If they are the "
            f"fixtures', give {column_flag('date', found[0])}, and if not, --column date= (columns= in Python)"
        )


def _read_rows(table: Table, choice: Choice, covariates: Sequence[str], known: pd.DataFrame) -> pd.DataFrame:
    first, second = read_sides(table, choice)
    first_at, second_at = (choice.roles[role] for role in choice.layout.side_roles)
    table.refuse(first_at, first == "", "a team")
    table.refuse(second_at, second == "", "a team")
    if table.dialect.guessed_encoding:
        check_code_page(table, [*first.categories, *second.categories], spellings(known))
    venue = read_venue(table, choice)
    columns = {"row": table.rows, "home_team": first, "away_team": second, **read_context(table, choice)}
    columns |= read_covariates(table, choice, covariates, np.ones(len(table), bool))
    if "time" in choice.roles:
        columns["time"] = read_times(table, choice.roles["time"])
    rows = with_one_name_each(stack([columns]), known).assign(neutral=venue == NEUTRAL, swapped=venue == AWAY)
    teams = Teams(spellings(rows))
    table.refuse(
        second_at, teams.index(rows["home_team"]) == teams.index(rows["away_team"]), "another team than the home side"
    )
    return swap_sides(rows, venue == AWAY) if (venue == AWAY).any() else rows


def _forecast_days(table: Table, choice: Choice, rows: pd.DataFrame, dates: Dates, known: pd.DataFrame) -> np.ndarray:
    """The earliest of the day as it is written, the day in UTC, and that of a known match which may be the same."""
    days = np.minimum(days_of(dates.moment), days_of(dates.written))
    if known.empty:
        return days
    starts = kickoffs(rows.assign(date=dates.moment))
    header = table.header[choice.roles.get("date", 0)].casefold()
    at_midnight = (
        "date" in choice.roles
        and table.columns[choice.roles["date"]].type == pa.string()
        and ":" in table.text(choice.roles["date"])[0].as_py()
    )
    timed = at_midnight or dates.zoned or bool((starts > days_of(starts)).any()) or "utc" in header or "gmt" in header
    return np.fmin(days, own_days(rows.assign(date=starts), timed, known))
