"""One gender's games, seeds, slots and team names, under old or current headers."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from kit._messages import KitError, some, warn
from kit.competitions._folder import Folder
from kit.results import day_zero, read_results
from kit.tables import Table, read_numbers, read_table

GENDERS = ("men", "women")
FIRST_WOMENS_ID = 3000
TOURNAMENT_DAY = 134  # Kaggle numbers each season's days so that the play-in games start here
SELECTION_DAY = 132
GAMES = "RegularSeasonCompactResults"
_PREFIXES = {"men": ("M", ""), "women": ("W",)}  # the men's files had none until 2019
_GAME_COLUMNS = ("Season", "DayNum", "WTeamID", "WScore", "LTeamID", "LScore", "WLoc")
_TEAM_ID = ("TeamID", "Team")
_FIRST_MONTH = 10
_SEASONS = (1900, 2200)


@dataclass(frozen=True)
class Files:
    folder: Folder
    gender: str

    def file_name(self, name: str = GAMES) -> str:
        return f"{_PREFIXES[self.gender][0]}{name}.csv"

    @property
    def present(self) -> bool:
        return self._find(GAMES) is not None

    @cached_property
    def games(self) -> pd.DataFrame:
        """Results in the kit's layout, with `season`, `day`, and whether each is of the `tournament`."""
        regular, tournament = self._find(GAMES), self._find("NCAATourneyCompactResults", "TourneyCompactResults")
        if regular is None:
            raise self.folder.lacks(self.file_name())
        tables = [_read(path, *_GAME_COLUMNS) for path in (regular, tournament) if path is not None]
        parts = [
            _read_games(table).assign(tournament=at > 0) for at, table in enumerate(tables) if len(table) or not at
        ]
        games = pd.concat(parts).sort_values("date", kind="stable", ignore_index=True)
        # A tournament game that was also pasted into the season's file is a tournament game, and counts once.
        games = games[~games.duplicated(["date", "home_team", "away_team", "home_score", "away_score"], keep="last")]
        first_game = games["day"].where(games["tournament"]).groupby(games["season"]).transform("min")
        return games.assign(early=games["day"] < np.fmin(first_game, TOURNAMENT_DAY))

    def season(self, season: int) -> pd.DataFrame:
        """The games that were played before that season's tournament."""
        return self.games[self.games["early"] & (self.games["season"] == season)]

    def tournament_games(self, first: int | None, last: int | None) -> pd.DataFrame:
        """Those of the seasons that can be forecast."""
        games = self.games
        seasons = games.loc[games["early"] & games["season"].between(first or 0, last or np.inf), "season"]
        return games[games["tournament"] & games["season"].isin(seasons)]

    def require_teams(self, season: int, teams: np.ndarray, need: str = "") -> None:
        """Stop unless the folder can say how good these teams are in this season."""
        if not self.present:
            raise self.folder.lacks(self.file_name() + need)
        played, early = self.season(season), self.games[self.games["early"]]
        if played.empty:
            span = f"{early['season'].min()} to {early['season'].max()}"
            raise self.folder.lacks(f"{self.gender}'s games of {season}{need} ({self.file_name()} runs from {span})")
        sides = ["home_team", "away_team"]
        if len(unknown := np.setdiff1d(teams, early.loc[early["season"] <= season, sides])):
            raise self.folder.lacks(f"game of the team {some(unknown)} up to {season} in {self.file_name()}")
        if len(idle := np.setdiff1d(teams, played[sides])):
            warn(
                f"{self.gender}, {season}: no game of {some(self.names(idle))}, whose strength is from earlier seasons"
            )
        if (day := played["day"].max()) < SELECTION_DAY - 1:
            warn(f"{self.gender}, {season}: the games end on day {day} of {SELECTION_DAY}; download them again later")

    @cached_property
    def seeds(self) -> pd.DataFrame:
        """`season`, `team`, the `label` that slots use, and the `seed` from 1 to 16. Empty without the file."""
        path = self._find("NCAATourneySeeds", "TourneySeeds")
        if path is None:
            return pd.DataFrame({"season": [], "team": [], "label": [], "seed": []}).astype(int)
        table = _read(path, "Season", "Seed", *_TEAM_ID)
        labels = _labels(table, "Seed")
        number = labels.str.extract(r"^[A-Z](\d\d?)[A-Z]?$")[0].astype(float)
        table.refuse(table.require("Seed"), number.isna().to_numpy(), "a seed such as W01 or X16a")
        seeds = pd.DataFrame(
            {"season": _seasons(table), "team": _whole(table, *_TEAM_ID), "label": labels, "seed": number.astype(int)}
        )
        for name, column in (("team", _column(table, *_TEAM_ID)), ("label", table.require("Seed"))):
            clash = seeds.duplicated(["season", name]) & ~seeds.duplicated()
            table.refuse(column, clash.to_numpy(), "one seed for each team in a season")
        return seeds.drop_duplicates()

    def slots(self, season: int) -> dict[str, tuple[str, str]]:
        """For each game of the bracket, the two seeds or earlier games that fill it."""
        path = self._find("NCAATourneySlots", "TourneySlots")
        if path is None:
            raise self.folder.lacks(self.file_name("NCAATourneySlots"))
        table = _read(path, "Season", "Slot", "StrongSeed", "WeakSeed")
        if table.find("Season") is not None:  # the women's bracket was the same each year until 2022
            table = table.take(np.flatnonzero(_seasons(table) == season))
        if not len(table):
            raise self.folder.lacks(f"{self.gender}'s bracket for {season} in {path.name}")
        slot, strong, weak = (_labels(table, name) for name in ("Slot", "StrongSeed", "WeakSeed"))
        return dict(zip(slot, zip(strong, weak, strict=True), strict=True))

    def names(self, teams: np.ndarray) -> list[str]:
        """The teams' names, or their ids where the folder has none."""
        return [self._names.get(team, str(team)) for team in teams]

    @cached_property
    def _names(self) -> dict[int, str]:
        if (path := self._find("Teams")) is None:
            return {}
        table = _read(path, "TeamName", *_TEAM_ID)
        names, codes = table.distinct(table.require("TeamName"))
        return {team: names[code] for team, code in zip(_whole(table, *_TEAM_ID), codes, strict=True)}

    def _find(self, *names: str) -> Path | None:
        return self.folder.find(*(prefix + name for prefix in _PREFIXES[self.gender] for name in names))


def _read(path: Path, *columns: str) -> Table:
    return read_table(path, expected=columns)


def _read_games(table: Table) -> pd.DataFrame:
    if not len(table):
        raise KitError(f"{table.name}: has a header but no games")
    for name in ("Season", "DayNum", "WScore", "LScore", "WLoc"):  # other winner-first files may do without them
        table.require(name)
    ids = {"winner": _whole(table, "WTeamID", "Wteam"), "loser": _whole(table, "LTeamID", "Lteam")}
    columns = [pa.chunked_array([values]) for values in ids.values()]
    numbered = replace(table, header=[*table.header, *ids], columns=[*table.columns, *columns])
    games = read_results(numbered, columns={"date": None}).matches.astype({"home_team": int, "away_team": int})
    games["season"] = games["date"].dt.year + (games["date"].dt.month >= _FIRST_MONTH)
    games["day"] = (games["date"] - day_zero(games["season"].to_numpy())).dt.days
    return games


def _column(table: Table, *names: str) -> int:
    found = table.find(*names)
    return table.require(names[0]) if found is None else found


def _whole(table: Table, *names: str) -> np.ndarray:
    column = _column(table, *names)
    values = read_numbers(table, column)
    table.refuse(column, (values % 1 != 0) | (np.abs(values) > 1e9), "a whole number")
    return values.astype(int)


def _seasons(table: Table) -> np.ndarray:
    seasons = _whole(table, "Season")
    table.refuse(table.require("Season"), (seasons < _SEASONS[0]) | (seasons > _SEASONS[1]), "a year such as 2025")
    return seasons


def _labels(table: Table, name: str) -> pd.Series:
    values, codes = table.distinct(table.require(name))
    return pd.Series(np.array([value.upper() for value in values], object)[codes], dtype=object)
