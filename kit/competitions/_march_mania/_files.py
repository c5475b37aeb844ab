"""One gender's games, seeds, slots and team names, under old or current headers."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from kit._messages import KitError, some, warn
from kit.competitions._folder import Folder
from kit.results import day_zero, read_choice, read_results
from kit.submissions import are_play_ins
from kit.tables import Table, read_numbers, read_table

GENDERS = ("men", "women")
TOURNAMENT_DAY = 134  # Kaggle numbers each season's days so that the play-in games start here
SELECTION_DAY = 132
GAMES = "RegularSeasonCompactResults"
_PREFIXES = {"men": ("M", ""), "women": ("W",)}  # the men's files had none until 2019
_GAME_COLUMNS = ("Season", "DayNum", "WTeamID", "WScore", "LTeamID", "LScore", "WLoc")
_TEAM_ID = ("TeamID", "Team")
_FIRST_MONTH = 10  # games from October on belong to the next year's season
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
        """Results in the kit's layout, with `season`, `day`, `winner`, `loser` and three flags.

        They say whether each is of the `tournament`, a `play_in`, or `early` enough to forecast that from.
        """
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
        games = games.assign(early=games["day"] < np.fmin(first_game, TOURNAMENT_DAY), play_in=False)
        for _, own in games[games["tournament"]].groupby("season"):
            games.loc[own.index, "play_in"] = are_play_ins(*own[["day", "winner", "loser"]].to_numpy().T)
        return games

    @cached_property
    def last_season(self) -> int:
        return int(self.games.loc[self.games["early"], "season"].max())

    def with_spreads(self, spreads: pd.DataFrame) -> pd.DataFrame:
        """`games`, with the `expected_margin` of those that have one."""
        games, keys = self.games, ["season", "day", "winner", "loser"]
        spreads = spreads[spreads["winner"].isin(games["winner"]) & spreads["season"].isin(games["season"])]
        if spreads.empty:
            return games
        margin = games[keys].merge(spreads, how="left")["margin"].set_axis(games.index)
        if 2 * margin.notna().sum() < len(spreads):
            raise KitError(
                f"only {margin.notna().sum():,} of {len(spreads):,} spreads are of a game in {self.file_name()}; "
                "expected its Season, DayNum, WTeamID and LTeamID"
            )
        margin = margin.where(games["winner"] == games["home_team"], -margin)
        return games.assign(expected_margin=margin.fillna(games.get("expected_margin", np.nan)))

    def box_scores(self) -> pd.DataFrame | None:
        """The regular seasons' columns that possessions need, and the winner's `venue` as 1, 0 or -1."""
        if (path := self._find("RegularSeasonDetailedResults")) is None:
            return None
        names = [*_GAME_COLUMNS[:-1], *(side + name for side in "WL" for name in ("FGA", "OR", "TO", "FTA"))]
        table = read_table(path, expected=[*names, "WLoc"], numeric=names, skip_others=True)
        venue = read_choice(table, table.require("WLoc"), {"a": 0, "n": 1, "h": 2}, "H, A or N") - 1
        return pd.DataFrame({name: _whole(table, name) for name in names}).assign(venue=venue)

    def rankings(self) -> pd.DataFrame | None:
        """Massey's ordinals: `season`, `day`, `system`, `team` and `rank`."""
        if (path := self._find("MasseyOrdinals*")) is None:
            return None
        names = {"season": "Season", "day": "RankingDayNum", "team": "TeamID", "rank": "OrdinalRank"}
        table = read_table(path, expected=[*names.values(), "SystemName"], repetitive=True)
        columns = {name: _whole(table, header).astype(np.int32) for name, header in names.items()}
        return pd.DataFrame(columns | {"system": table.distinct(table.require("SystemName"))[1]})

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
            {
                "season": seasons_of(table, "Season"),
                "team": _whole(table, *_TEAM_ID),
                "label": labels,
                "seed": number.astype(int),
            }
        )
        for name, column in (("team", table.require(*_TEAM_ID)), ("label", table.require("Seed"))):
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
            table = table.take(np.flatnonzero(seasons_of(table, "Season") == season))
        if not len(table):
            raise self.folder.lacks(f"{self.gender}'s bracket for {season} in {path.name}")
        slot, strong, weak = (_labels(table, name) for name in ("Slot", "StrongSeed", "WeakSeed"))
        return dict(zip(slot, zip(strong, weak, strict=True), strict=True))

    def names(self, teams: np.ndarray) -> list[str]:
        """The teams' names, or their ids where the folder has none."""
        return [self._names.get(team, str(team)) for team in teams]

    @cached_property
    def spellings(self) -> dict[str, int]:
        """The id of each `spelling_key`: those of Kaggle's spellings, the teams' names, and the ids themselves."""
        ids = pd.unique(self.games[["winner", "loser"]].to_numpy().ravel()).tolist()
        found = pd.Series([*self.all_names.values(), *ids], [*map(spelling_key, self.all_names), *map(str, ids)])
        is_clear = found.groupby(level=0).transform("nunique") == 1
        return found[is_clear].to_dict() | {spelling_key(name): team for team, name in self._names.items()}

    @cached_property
    def all_names(self) -> dict[str, int]:
        return self._read_names("TeamSpellings", "TeamNameSpelling") | {
            name: team for team, name in self._names.items()
        }

    @cached_property
    def _names(self) -> dict[int, str]:
        return {team: name for name, team in self._read_names("Teams", "TeamName").items()}

    def _read_names(self, file: str, column: str) -> dict[str, int]:
        if (path := self._find(file)) is None:
            return {}
        table = _read(path, column, *_TEAM_ID)
        names, codes = table.distinct(table.require(column))
        return {names[code]: team for team, code in zip(_whole(table, *_TEAM_ID).tolist(), codes, strict=True)}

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
    winner = games["home_team"].where(games["home_score"] > games["away_score"], games["away_team"])
    return games.assign(winner=winner, loser=games["home_team"] + games["away_team"] - winner)


def _whole(table: Table, *names: str) -> np.ndarray:
    column = table.require(*names)
    values = read_numbers(table, column)
    table.refuse(column, (values % 1 != 0) | (np.abs(values) > 1e9), "a whole number")
    return values.astype(int)


def seasons_of(table: Table, *names: str) -> np.ndarray:
    seasons = _whole(table, *names)
    table.refuse(table.require(*names), (seasons < _SEASONS[0]) | (seasons > _SEASONS[1]), "a year such as 2025")
    return seasons


def spelling_key(name: str) -> str:
    """A team's name without letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def _labels(table: Table, name: str) -> pd.Series:
    values, codes = table.distinct(table.require(name))
    return pd.Series(np.array([value.upper() for value in values], object)[codes], dtype=object)
