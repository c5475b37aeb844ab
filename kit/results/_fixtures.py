"""Matches to forecast."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kit._messages import KitError
from kit.tables import Source, Table, read_dates, read_numbers, read_table

from ._cells import read_neutral, read_teams, read_text
from ._layouts import FIXTURE_ROLES, find_roles, known_names
from ._teams import Teams


@dataclass(frozen=True, eq=False)
class Fixtures:
    table: Table
    roles: dict[str, int]
    frame: pd.DataFrame  # the user's own columns, untouched
    home_team: np.ndarray
    away_team: np.ndarray
    neutral: np.ndarray
    date: np.ndarray  # NaT where none is given
    league: np.ndarray  # empty where none is given
    covariates: np.ndarray  # (fixtures, k)

    def with_columns(self, added: Mapping[str, np.ndarray]) -> pd.DataFrame:
        """The user's columns and then the added ones. One whose name is taken keeps its values under another."""
        role_of = {self.table.header[column].strip(): role for role, column in self.roles.items()}
        renamed = {name: role_of.get(name, f"{name}_input") for name in added}
        return self.frame.rename(columns=renamed).assign(**added)


def read_fixtures(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    date_format: str | None = None,
    covariates: Sequence[str] = (),
) -> Fixtures:
    """Read fixtures in any layout that results can have. Only the two teams are required."""
    named = dict(columns or {})
    table = read_table(source, name="fixtures", expected=known_names(named), allow_surplus=True)
    roles = find_roles(table, FIXTURE_ROLES, named)
    if not len(table):
        raise KitError(f"{table.name}: has a header but no rows; expected at least one fixture")
    home, away = (read_teams(table, roles[role]) for role in FIXTURE_ROLES)
    table.refuse(roles["home_team"], home == "", "a team")
    table.refuse(roles["away_team"], away == "", "a team")
    teams = Teams({*home, *away})
    table.refuse(roles["away_team"], teams.index(home) == teams.index(away), "another team than the home side")
    undated = np.full(len(table), "NaT", "datetime64[s]")
    return Fixtures(
        table,
        roles,
        frame=source if isinstance(source, pd.DataFrame) else table.to_frame(),
        home_team=home,
        away_team=away,
        neutral=read_neutral(table, roles.get("neutral")),
        date=read_dates(table, roles["date"], date_format) if "date" in roles else undated,
        league=read_text(table, roles["league"]) if "league" in roles else np.full(len(table), "", object),
        covariates=np.array([read_numbers(table, table.require(name)) for name in covariates])
        .reshape(-1, len(table))
        .T,
    )
