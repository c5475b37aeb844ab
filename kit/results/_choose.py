"""Which layout a table has, by its headers and its values together."""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from kit._messages import KitError, did_you_mean, quote
from kit.tables import Table, name_key

from ._kinds import DATE, NAME, NO_WINNER, WINNERS, is_blank, kind_of, venue_of
from ._layouts import (
    CALENDARS,
    HEADERS,
    LAYOUTS,
    MAY_HAVE_SCORES,
    ROLES,
    UNNAMED,
    Groups,
    Layout,
    all_groups,
    alternatives,
    roles_of,
)
from ._teams import team_key

Named = Mapping[str, str | None]  # the user's column for a role; None or "" says that there is none
Roles = dict[str, int]

_SAMPLE_ROWS = 60  # spread over the table; enough to see what a column holds
# From about 1990 to 2060: as Excel counts days, as 20240131, and in Unix seconds and milliseconds.
_RECENT_AS_NUMBERS = ((33_000, 58_000), (1.9e7, 2.1e7), (6e8, 3e9), (6e11, 3e12))
# A bad cell in these is an error. Other optional columns are passed over if they hold something else.
_BY_HEADER_ALONE = {"home_shots", "away_shots", "home_shots_on_target", "away_shots_on_target"}


class Choice(NamedTuple):
    layout: Layout
    roles: Roles

    def columns(self, table: Table) -> dict[str, str]:
        return {role: table.label(column) for role, column in sorted(self.roles.items(), key=lambda own: own[1])}


class NoLayout(KitError):
    """No layout fits a table."""


def known_headers(named: Named) -> set[str]:
    """With the names that pandas gives to a repeated header."""
    given = {name for header in named.values() if header for name in (header, header.rpartition("#")[0]) if name}
    return HEADERS | given | {f"{header}.1" for header in ("PTS", "G", "Score", "xG")}


def choose_layout(table: Table, named: Named, *, played: bool = True, reserved: Collection[int] = ()) -> Choice:
    """The first layout whose required roles all have columns with fitting values.

    Args:
        played: the table holds results, and so needs their dates and how they ended.
        reserved: columns that have another use, as covariates do.
    """
    for role in named:
        if role not in ROLES:
            raise KitError(f"{quote(role)} is not a role{did_you_mean(role, ROLES)}; docs/results.md lists them")
    search = _Search(table, {role: _require(table, role, name) for role, name in named.items() if name}, named.keys())
    layouts = [layout for layout in LAYOUTS if search.given.keys() <= set(roles_of(*all_groups(layout)))]
    if not layouts:
        raise KitError(f"the roles {', '.join(search.given)} do not go together; docs/results.md lists each layout's")

    # A required column with bad values is better named for them than said to be missing, so headers alone come last.
    for by_values in (True, False):
        for layout in layouts:
            if (roles := search.required(layout, played, by_values)) is not None:
                return Choice(layout, search.with_optional(layout, roles, reserved))
    raise NoLayout(search.explain(layouts, played))


def unused_dates(table: Table, choice: Choice) -> list[int]:
    """Columns that seem to hold dates and fill no role. Numbers count unless they are ids, or too far apart."""
    search, found = _Search(table, {}, ()), []
    for column in (column for column in range(len(table.header)) if column not in choice.roles.values()):
        cells, header = search.sample(column), name_key(table.header[column])
        if cells and all(cell.replace(".", "", 1).isdigit() for cell in cells):
            numbers = np.array(cells, float)
            is_recent = any(((numbers >= low) & (numbers < high)).all() for low, high in _RECENT_AS_NUMBERS)
            is_date = is_recent and not re.search("id$|att|crowd|capacity", header) and DATE.fits(cells)
        else:  # also without its year, or after a weekday in another language
            is_date = any(
                DATE.fits([re.sub(r"^\w+\.?, ", "", cell) + year for cell in cells])
                for year in ("", " 2024")
                if not year or any(map(str.isalpha, "".join(cells)))
            )
        if cells and is_date:
            found.append(column)
    return found


def column_flag(role: str, header: str) -> str:
    return f"--column {shlex.quote(f'{role}={header}')}"


def _require(table: Table, role: str, name: str) -> int:
    if len(namesakes := table.columns_named(name)) > 1:
        flags = " or ".join(column_flag(role, table.label(column)) for column in namesakes[:3])
        raise KitError(f"{table.name}: has {len(namesakes)} columns named {quote(name)}; say which, with {flags}")
    if table.find(name) is None and (namesakes := _namesakes(table, name.removesuffix(".1"))[1:]):
        return namesakes[0]  # as pandas calls it
    return table.require(name)


def _namesakes(table: Table, name: str) -> list[int]:
    return table.columns_named(name) + table.columns_named(f"{name}.1")


@dataclass(eq=False)
class _Search:
    table: Table
    given: Roles
    settled: Collection[str]  # the roles that the user has named, with a column or with none

    def __post_init__(self) -> None:
        self._rows = np.unique(np.linspace(0, len(self.table) - 1, min(len(self.table), _SAMPLE_ROWS)).astype(int))
        self.cells = cache(self._cells)

    def _cells(self, column: int) -> list[str]:
        """A sample of a column's cells from all over the table, since its first or last matches may be unplayed."""
        values = self.table.columns[column].take(self._rows).to_pylist()
        return ["" if value is None else " ".join(str(value).split()) for value in values]

    def sample(self, column: int) -> list[str]:
        header = self.table.header[column].strip()
        return [cell for cell in self.cells(column) if cell != header and not is_blank(cell)]

    def required(self, layout: Layout, played: bool, by_values: bool) -> Roles | None:
        roles = dict(self.given)
        if not self._fill_all(layout.sides, roles, by_values=True):
            return None
        if played and not (self._fill_all(layout.result, roles, by_values) and self._is_result(layout, roles)):
            return None
        is_dated = any(self._fill_all(calendar, roles, strict) for strict in (True, False) for calendar in CALENDARS)
        return roles if is_dated or not played else None

    def with_optional(self, layout: Layout, roles: Roles, reserved: Collection[int]) -> Roles:
        for group, headers in layout.optional.items():
            names = group.split()
            for found in self._candidates(names, headers, roles):
                own = {role: column for role, column in found.items() if role not in roles}
                is_free = not (set(own.values()) & set(reserved)) or not _is_known_before(group)
                if is_free and all(self._is_useful(role, column) for role, column in own.items()):
                    roles |= found
                    break
        return roles

    def explain(self, layouts: list[Layout], played: bool) -> str:
        """What the nearest layout lacks, with flags only if the table has columns that would do."""
        attempts = []
        for layout in layouts:
            roles = dict(self.given)
            calendar = next((own for own in CALENDARS if self._fill_all(own, roles, by_values=True)), CALENDARS[0])
            needed = [calendar, layout.sides, layout.result] if played else [layout.sides]
            for groups in needed:
                self._fill_all(groups, roles, by_values=True)
            gaps = [role for role in roles_of(*needed) if role not in roles]
            free = [column for column in self.table.named if column not in roles.values() and self.sample(column)]
            options = {role: [column for column in free if self._could_be(role, column)] for role in gaps}
            short = [role for role in gaps if len(options[role]) < sum(kind_of(own) == kind_of(role) for own in gaps)]
            # Rank layouts by the roles found, then by whether flags could supply the rest. Winner-only ones come last.
            is_mendable = not short and "winner" not in gaps
            if gaps:
                attempts.append(((len(roles), is_mendable, "score" in gaps and not short), options, short))
        _, options, short = max(attempts, key=lambda attempt: attempt[0], default=((), {}, []))
        if "team" in options and self.table.find("opponent", "opp") is not None:
            return f"{self.table.name}: names each opponent but not the team itself; add a column called team"
        message = (
            f"{self.table.name}: has no column for {', '.join(options) or 'the result'}; found {self.table.listing()}"
        )
        if short:
            few = "too few of the others hold" if options[short[0]] else "none of the others holds"
            return f"{message}, and {few} {kind_of(short[0]).wanted}"
        flags = [
            column_flag(role, self.table.label(own[0]) if len(own) == 1 else "NAME") for role, own in options.items()
        ]
        return f"{message}. Name each, with {' '.join(flags)} (columns= in Python)" if flags else message

    def _fill_all(self, groups: Groups, roles: Roles, by_values: bool) -> bool:
        for group, headers in groups.items():
            fitting = (
                found
                for found in self._candidates(group.split(), headers, roles)
                if not by_values or all(self._fits(role, at) for role, at in found.items() if role not in self.given)
            )
            if (chosen := next(fitting, None)) is None:
                return False
            roles |= chosen
        return True

    def _candidates(self, names: list[str], headers: str, roles: Roles) -> Iterator[Roles]:
        """Each way to fill these roles by the headers. Those that are filled already stay as they are."""
        if any(role in self.settled and role not in self.given for role in names):
            return
        if all(role in roles for role in names):
            yield {role: roles[role] for role in names}
            return
        taken = set(roles.values())
        for entry in alternatives(headers):
            if entry == [UNNAMED]:
                unnamed = (at for at in range(len(self.table.header)) if at not in self.table.named)
                yield from ({names[0]: at} for at in unnamed if "@" in self.sample(at))
                continue
            if len(entry) == 2 and entry[0] == entry[1]:
                columns = self._in_order_of_sides(_namesakes(self.table, entry[0]), roles)
            else:
                columns = [
                    None if role in roles else self._only(header, role)
                    for role, header in zip(names, entry, strict=True)
                ]
            found = {role: roles.get(role, column) for role, column in zip(names, columns, strict=True)}
            new = [column for role, column in found.items() if role not in roles]
            if None not in new and taken.isdisjoint(new):
                yield {role: column for role, column in found.items() if column is not None}

    def _only(self, header: str, role: str) -> int | None:
        """Of columns that share a header, the one whose values fit. If they are the same in all, any will do."""
        columns = self.table.columns_named(header)
        if len(columns) > 1:
            columns = [column for column in columns if self.sample(column) and self._fits(role, column)]
        return columns[0] if len({tuple(self.cells(column)) for column in columns}) == 1 else None

    def _in_order_of_sides(self, columns: list[int], roles: Roles) -> list[int | None]:
        if len(columns) != 2:
            return [None, None]
        away_first = roles.get("away_team", 0) < roles.get("home_team", 0)
        return [*sorted(columns, reverse=away_first)]

    def _fits(self, role: str, column: int) -> bool:
        cells = self.sample(column)
        return not cells or kind_of(role).fits(cells)

    def _could_be(self, role: str, column: int) -> bool:
        """Whole numbers can be ids of teams, but are seldom what a user means by a team."""
        is_number = kind_of("home_score").fits(self.sample(column))
        if kind_of(role) == NAME:
            is_id = "id" in self.table.header[column].casefold() or "team" in self.table.header[column].casefold()
            return self._fits(role, column) and not self._fits("date", column) and (is_id or not is_number)
        return self._fits(role, column) and (role == "date" or not self._fits("date", column))

    def _is_useful(self, role: str, column: int) -> bool:
        if role in _BY_HEADER_ALONE:
            return True
        if pa.types.is_nested(self.table.columns[column].type):
            return False
        if role == "venue":  # else it names stadiums
            return any(
                venue_of(cell) is not None
                for cell in self.table.columns[column].unique().cast("string").to_pylist()
                if cell
            )
        if role.startswith(("over_", "under_")) and any(cell.startswith("-") for cell in self.sample(column)):
            return False  # American odds are for a line of their own, not for 2.5 goals
        return self._fits(role, column) and (bool(self.sample(column)) or not role.endswith("odds"))

    def _is_result(self, layout: Layout, roles: Roles) -> bool:
        """A header such as `result` may hold a score, a winner or something else. What the user names is taken."""
        found = layout.result.keys() - self.given.keys()
        if "winner" in found:
            has_half_a_score = any(map(self.table.columns_named, layout.unless.replace(",", " ").split()))
            return not has_half_a_score and self._is_winner(roles)
        if "score" in found and name_key(self.table.header[roles["score"]]) in MAY_HAVE_SCORES:
            return self._fits("score", roles["score"])
        return True

    def _is_winner(self, roles: Roles) -> bool:
        """Whether that column names a side, and the table has no scores that would be lost."""
        if name_key(self.table.header[roles["winner"]]) in MAY_HAVE_SCORES:
            others = [at for at in self.table.named if at not in roles.values()]
            if sum(all(map(str.isdigit, self.sample(at))) for at in others) > 1:  # as a skipped column may be
                return False
        rows = zip(*(self.cells(roles[role]) for role in ("winner", "home_team", "away_team")), strict=True)
        known = [
            team_key(winner) in map(team_key, sides) or winner.casefold() in WINNERS
            for winner, *sides in rows
            if not is_blank(winner) and not NO_WINNER.fullmatch(winner)
        ]
        return 2 * sum(known) >= len(known)


def _is_known_before(group: str) -> bool:
    """Whether a group of roles is known before the match, so that its column may serve as a covariate."""
    return group.startswith(("home_odds", "over_odds", "both_score_odds", "handicap")) or group in (
        "expected_margin",
        "expected_total",
        "best_of",
        "round",
        "surface",
        "time",
        "venue",
        "status",
    )
