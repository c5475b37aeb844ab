"""March Machine Learning Mania: the chance of every pairing in the college basketball tournaments."""

import os
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kit._messages import KitError, count, quote
from kit.competitions._competition import Competition, new_folder, write_tables

from . import _bracket, _simulate
from ._backtest import PastTournaments
from ._files import FIRST_WOMENS_ID, GAMES, GENDERS, Files
from ._forecaster import Forecaster

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BACKTEST_SEASONS = 10
_LAUNCH = timedelta(days=45)  # a year's competition opens in mid-February


class MarchMania(Competition):
    """Men's files, women's files or both, in any year's format. See docs/competitions.md.

    Args:
        stage: 1 or 2, where the folder has both samples; by default the later.
    """

    name = "march-mania"
    slug = f"march-machine-learning-mania-{(date.today() - _LAUNCH).year}"
    metric = "brier"

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        sample: str | os.PathLike[str] | None = None,
        stage: int | None = None,
        progress: bool = True,
    ) -> None:
        super().__init__(folder, sample=sample, progress=progress)
        if stage not in (None, 1, 2):
            raise KitError(f"found the stage {quote(stage)}, expected 1 or 2")
        latest = ("*SampleSubmissionStage2", "*SampleSubmissionStage1", "*SampleSubmission*")
        self.sample_names = latest if stage is None else (f"*SampleSubmissionStage{stage}",)
        if (found := Path(sample) if sample else self.folder.find(*self.sample_names)) is not None:
            self.folder.prefer_beside(found)
        self._files = {gender: Files(self.folder, gender) for gender in GENDERS}
        self._forecasters: dict[tuple[str, int, int], Forecaster] = {}
        if not any(files.present for files in self._files.values()):
            raise self.folder.lacks(f"M{GAMES}.csv or W{GAMES}.csv")

    @classmethod
    def simulate(cls, folder: str | os.PathLike[str], *, seasons: int = 6, teams: int = 32, seed: int = 0) -> Path:
        """Write a made-up folder in today's format, with both genders, whose last season is 2025."""
        if seasons < 3 or not 17 <= teams <= 800:
            raise KitError(f"found {seasons} seasons and {teams} teams, expected 3 or more, and from 17 to 800")
        return write_tables(new_folder(folder), _simulate.simulate(range(2026 - seasons, 2026), teams, seed))

    def forecast(self) -> pd.DataFrame:
        """For each id of the sample, the chance that the lower id wins."""
        pairs = self._pairs
        chances = pd.Series(np.nan, pairs.index)
        for gender, own in pairs.groupby("gender"):
            forecaster = self._forecaster(gender, own["season"].min(), own["season"].max())
            for season, asked in own.groupby("season"):
                chances[asked.index] = forecaster.chances(season, asked["first"].to_numpy(), asked["second"].to_numpy())
        return pd.DataFrame({self.sample.id_columns[0]: pairs["id"], self.sample.columns[0]: chances})

    def describe(self) -> str:
        """The sample, and for each gender and season in it, the last game read and whether it has seeds."""
        lines = [f"{count(len(self._pairs), 'pair')} in {self.sample.table.name}"]
        for gender, season in self._pairs.groupby(["gender", "season"]).groups:
            files = self._files[gender]
            game = files.season(season).iloc[-1]
            home, away = files.names(game[["home_team", "away_team"]])
            seeds = count(int((files.seeds["season"] == season).sum()), "seed")
            lines.append(
                f"{gender}, {season}: {seeds}; the last game read is of day {game['day']}, "
                f"{home} {game['home_score']:g}, {away} {game['away_score']:g}"
            )
        return "\n".join(lines)

    def backtest(self, first: int | None = None, last: int | None = None) -> PastTournaments:
        """Forecast the games of past tournaments, play-ins included; by default each gender's last ten."""
        parts, rival = [], []
        for gender, files in self._files.items():
            if not files.present or (played := files.tournament_games(first, last)).empty:
                continue
            seasons = played["season"].unique()[-_BACKTEST_SEASONS if first is None else 0 :]
            for season in seasons:
                games = played[played["season"] == season]
                low, high = np.sort(games[["home_team", "away_team"]].to_numpy()).T
                files.require_teams(season, np.union1d(low, high))
                forecaster = self._forecaster(gender, seasons[0], seasons[-1])
                rival.append(games[["date"]].assign(seeds=forecaster.by_seeds(season, low, high)))
                columns = {
                    "ID": [f"{season}_{one}_{other}" for one, other in zip(low, high, strict=True)],
                    "Pred": forecaster.chances(season, low, high),
                    "won": 1 * ((games["home_score"] > games["away_score"]) == (games["home_team"] == low)),
                }
                parts.append(pd.DataFrame({"gender": gender, "season": season, **columns}))
        if not parts:
            span = f" from {first or 'the first season'} to {last or 'the last'}" if first or last else ""
            name = self._bracket_of(None, None)[0].file_name("NCAATourneyCompactResults")
            raise self.folder.lacks(f"{name} with a tournament{span} whose season it holds")
        return PastTournaments(pd.concat(parts, ignore_index=True), pd.concat(rival, ignore_index=True))

    def rounds(self, gender: str | None = None, season: int | None = None) -> pd.DataFrame:
        """Each seeded team's chance of reaching each round, favourites first.

        By default for the men if the folder has their games, and for the last season that has games.
        """
        files, season = self._bracket_of(gender, season)
        seeds = files.seeds[files.seeds["season"] == season]
        if seeds.empty:
            raise self.folder.lacks(f"{files.gender}'s seeds for {season} in {files.file_name('NCAATourneySeeds')}")
        slots, teams = files.slots(season), seeds["team"].to_numpy()
        files.require_teams(season, teams)
        first, second = np.meshgrid(teams, teams, indexing="ij")
        beats = self._forecaster(files.gender, season, season).chances(season, first.ravel(), second.ravel())
        chances = _bracket.round_chances(slots, list(seeds["label"]), beats.reshape(first.shape))
        chances.insert(0, "team", files.names(teams))
        chances.insert(1, "seed", seeds["seed"].to_numpy())
        return chances.set_axis(pd.Index(teams, name="team_id")).sort_values("champion", ascending=False)

    def plot_rounds(
        self, gender: str | None = None, season: int | None = None, *, top: int = 16, ax: "Axes | None" = None
    ) -> "Axes":
        """The favourites' rows of `rounds`, as a heat map."""
        files, season = self._bracket_of(gender, season)
        title = f"Chance of reaching each round: {files.gender}, {season}"
        return _bracket.plot_rounds(self.rounds(files.gender, season).head(top), title, ax)

    def _bracket_of(self, gender: str | None, season: int | None) -> tuple[Files, int]:
        if gender is None:
            gender = next(name for name, files in self._files.items() if files.present)
        if gender.casefold() not in self._files:
            raise KitError(f"found the gender {quote(gender)}, expected men or women")
        files = self._files[gender.casefold()]
        return files, season or int(files.games.loc[files.games["early"], "season"].max())

    def _forecaster(self, gender: str, first: int, last: int) -> Forecaster:
        if (gender, first, last) not in self._forecasters:
            self._forecasters[gender, first, last] = Forecaster(self._files[gender], first, last, self.progress)
        return self._forecasters[gender, first, last]

    @cached_property
    def _pairs(self) -> pd.DataFrame:
        """The sample's ids taken apart, once the folder is known to hold games for all of them."""
        table, at = self.sample.table, self.sample.id_at[0]
        ids = pd.Series(self.sample.ids.to_pylist())
        parts = ids.str.extract(r"^(\d{4})_(\d{4})_(\d{4})$").astype(float)
        table.refuse(at, parts[0].isna().to_numpy(), "an id such as 2025_1101_1102")
        season, first, second = parts.to_numpy(int).T
        is_women = first >= FIRST_WOMENS_ID
        table.refuse(at, (first == second) | (is_women != (second >= FIRST_WOMENS_ID)), "two teams of one gender")
        gender = np.array(GENDERS)[1 * is_women]
        pairs = pd.DataFrame({"id": ids, "gender": gender, "season": season, "first": first, "second": second})
        for (gender, season), asked in pairs.groupby(["gender", "season"]):
            need = f", which {count(len(asked), 'row')} of {Path(table.name).name} need"
            self._files[gender].require_teams(season, np.unique(asked[["first", "second"]]), need)
        return pairs
