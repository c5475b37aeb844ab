"""March Machine Learning Mania: the chance of every pairing in the college basketball tournaments."""

import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import expit

from kit._messages import KitError, count, quote, some, warn
from kit._progress import progress_bar
from kit.competitions._competition import Competition, new_folder, write_tables
from kit.submissions import FIRST_WOMENS_ID, write_submission
from kit.tables import Source, refuse_overwrite
from kit.tournaments import plot_chances

from . import _chosen, _features, _simulate
from ._backtest import PastTournaments
from ._edition import Edition
from ._entries import square_of
from ._field import Field
from ._files import GAMES, GENDERS, Files
from ._forecaster import Forecaster
from ._markets import Markets
from ._overrides import read_overrides

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BACKTEST_SEASONS = 10
_LAUNCH = timedelta(days=45)  # a year's competition opens in mid-February


class MarchMania(Competition):
    """March Machine Learning Mania, from men's files, women's or both, in any year's format. See docs/march-mania.md.

    Args:
        folder: holds the competition's files.
        sample: the sample submission, where it is not the folder's own.
        stage: 1 or 2, where the folder has both samples; by default the later.
        markets: tables or a folder of them: chances or odds of each round, prices of games, or a season's spreads.
        market_weight: from 0 to 1, the markets' share in the log odds of each pair that they price.
        features: tables of a `season`, a `team`, and columns of numbers that were known before its tournament.
        overrides: a table or dicts: a `team` with `points`, an `opponent` and `chance`, or a round it `reaches`.
        progress: show a progress bar.

    Raises:
        KitError: for a missing file, which it says how to download, or an unknown team, with the nearest names.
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
        markets: Any = None,
        market_weight: float = 0.5,
        features: Any = None,
        overrides: Any = None,
        progress: bool = True,
    ) -> None:
        super().__init__(folder, sample=sample, progress=progress)
        if stage not in (None, 1, 2):
            raise KitError(f"found the stage {quote(stage)}, expected 1 or 2")
        if not 0 <= market_weight <= 1:
            raise KitError(f"found the market weight {market_weight}, expected one from 0 to 1")
        latest = ("*SampleSubmissionStage2", "*SampleSubmissionStage1", "*SampleSubmission*")
        self.sample_names = latest if stage is None else (f"*SampleSubmissionStage{stage}",)
        if (found := Path(sample) if sample else self.folder.find(*self.sample_names)) is not None:
            self.folder.prefer_beside(found)
        self._files = {gender: Files(self.folder, gender) for gender in GENDERS}
        self._forecasters: dict[tuple[str, int, int], Forecaster] = {}
        if not any(files.present for files in self._files.values()):
            raise self.folder.lacks(f"M{GAMES}.csv or W{GAMES}.csv")
        self._markets, self.market_weight = Markets(markets, self._files), market_weight
        self._features, self._overrides = (
            _features.of_the_user(features, self._files),
            read_overrides(overrides, self._files),
        )
        self._inputs = [sheet.table.name for sheet in self._markets.sheets]

    @classmethod
    def simulate(
        cls,
        folder: str | os.PathLike[str],
        *,
        seasons: int = 6,
        teams: int = 32,
        field: int = 17,
        details: bool = False,
        seed: int = 0,
    ) -> Path:
        """Write a made-up folder in today's format, with both genders, whose last season is 2025.

        Args:
            folder: where to write the files.
            seasons: how many, at least 3.
            teams: of each gender, at most 800.
            field: the teams of each tournament, such as 68 or 76.
            details: add box scores and Massey's ordinals.
            seed: of the random numbers.

        Returns:
            The folder.

        Raises:
            KitError: for a size out of range, or a folder that holds a table already.
        """
        if seasons < 3 or not 8 <= field <= teams <= 800 or field > 127:
            raise KitError(
                f"found {seasons} seasons, {teams} teams and a field of {field}; expected 3 or more, at most 800, "
                "and from 8 to 127 of those"
            )
        tables = _simulate.simulate(range(2026 - seasons, 2026), teams, field, details, seed)
        return write_tables(new_folder(folder), tables)

    def forecast(self) -> pd.DataFrame:
        """For each id of the sample, the chance that the lower id wins."""
        return pd.DataFrame({self.sample.id_columns[0]: self._pairs["id"], self.sample.columns[0]: self._forecast[0]})

    @property
    def changes(self) -> pd.DataFrame:
        """For each `override`, the pairs that it changed: `ID`, both teams, and the chance `before` and `after`."""
        return self._forecast[1].copy()

    def describe(self) -> str:
        """The sample; each of its tournaments' seeds, last game read and markets; and the overrides."""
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
            if names := self._markets.of(gender, season):
                lines.append(f"  markets, with the weight {self.market_weight:g}: {', '.join(names)}")
            if spreads := self._games(gender).query("early and season == @season").count().get("expected_margin"):
                lines.append(f"  {count(int(spreads), 'spread')} of this season")
        for told, own in self.changes.groupby("override", sort=False) if self._overrides else ():
            most = own.loc[(own["after"] - own["before"]).abs().idxmax()]
            lines.append(
                f"{told}: {count(len(own), 'pair')} changed, most of all {most['team']} over {most['opponent']}, "
                f"from {most['before']:.3f} to {most['after']:.3f}"
            )
        return "\n".join(lines)

    def features(self, season: int | None = None) -> pd.DataFrame:
        """What the model knows of each team that played in a season.

        `rating` and `margin` are in log odds, `offence` and `defence` in points per 100 possessions, and `massey` in
        standard deviations. `weights()` says what each counts for.

        Args:
            season: by default the last.

        Returns:
            A row for each team, by gender and best first.

        Raises:
            KitError: if the folder has no games of that season.
        """
        parts = []
        for edition in self._editions_of(None, season):
            teams = np.unique(edition.files.season(edition.season)[["winner", "loser"]])
            own = edition.forecaster.features.loc[edition.season].loc[teams].reset_index(drop=True)
            keys = {"gender": edition.files.gender, "season": edition.season, "team_id": teams}
            parts.append(pd.DataFrame(keys | {"team": edition.files.names(teams)}).join(own))
        table = pd.concat(parts).astype({"seed": "Int64"})
        return table.sort_values(["gender", "rating"], ascending=[True, False], ignore_index=True)

    def weights(self, season: int | None = None) -> pd.DataFrame:
        """By gender, the log odds for a unit of `rating` and `margin`, and for eight seeds.

        Those of a further feature are for a standard deviation of what it says beyond the first two.

        Args:
            season: by default the last.

        Returns:
            A row for each feature, and a column for each gender.

        Raises:
            KitError: if the folder has no games of that season.
        """
        editions = self._editions_of(None, season)
        return pd.DataFrame({own.files.gender: own.forecaster.weights(own.season, without=[]) for own in editions})

    def backtest(self, first: int | None = None, last: int | None = None, gender: str | None = None) -> PastTournaments:
        """Forecast the games that Kaggle scored in past tournaments.

        Overrides are left out. A season or a gender that cannot be forecast is named in a warning.

        Args:
            first: the first season; by default each gender's last ten tournaments are forecast.
            last: the last season; by default the latest with a tournament.
            gender: `men` or `women`; by default both.

        Returns:
            The forecasts and their scores.

        Raises:
            KitError: if the folder has no such tournament with its regular season.
        """
        if first and last and first > last:
            raise KitError(f"found the seasons {first} to {last}, expected the earlier one first")
        asked, lacking = {}, []
        for files in self._files.values() if gender is None else [self._files_of(gender)]:
            played = (
                files.tournament_games(first, last).query("~play_in")["season"].unique()
                if files.present
                else np.zeros(0)
            )
            if len(played):
                asked[files.gender] = played[-_BACKTEST_SEASONS if first is None else 0 :].tolist()
            span = range(first or asked[files.gender][0], (last or int(played.max())) + 1) if len(played) else ()
            if missing := [season for season in span if season not in played]:
                lacking.append(f"the {files.gender}'s {some(missing, most=10)}")
            elif not len(played) and (files.present or first is not None):
                lacking.append(f"the {files.gender}")
        if not asked:
            span_told = f" from {first or 'the first season'} to {last or 'the last'}" if first or last else ""
            name = self._files_of(gender).file_name("NCAATourneyCompactResults")
            raise self.folder.lacks(f"{name} with a tournament{span_told} whose season it holds")
        if lacking:
            warn(f"left out, for want of a tournament or of its regular season: {'; '.join(lacking)}")
        return PastTournaments.of(self._editions(asked))

    def rounds(
        self, gender: str | None = None, season: int | None = None, *, submission: "Source | None" = None
    ) -> pd.DataFrame:
        """Each seeded team's exact chance of reaching each round.

        Args:
            gender: `men` or `women`; by default the men, if the folder has their games.
            season: by default the last that has games.
            submission: any entry, whose chances take the place of the kit's.

        Returns:
            A row for each team, favourites first, with `team`, `seed` and a column for each round.

        Raises:
            KitError: if the folder lacks that tournament's seeds, or the submission lacks one of its pairs.
        """
        files = self._files_of(gender)
        field = Field(files, int(season or files.last_season))
        if submission is None:
            (edition,) = self._editions_of(files.gender, season)
            beats = edition.square(edition.judged(*edition.field.pairs)[0])
        else:
            (beats,) = square_of(submission, [field])
        table = pd.DataFrame(field.bracket.chances(beats), pd.Index(field.teams, name="team_id"), field.bracket.rounds)
        table.insert(0, "team", files.names(field.teams))
        table.insert(1, "seed", field.seeds)
        return table.sort_values("champion", ascending=False)

    def plot_rounds(
        self,
        gender: str | None = None,
        season: int | None = None,
        *,
        submission: "Source | None" = None,
        top: int = 16,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """The favourites' rows of `rounds`, as a heat map.

        Args:
            gender: as for `rounds`.
            season: as for `rounds`.
            submission: as for `rounds`.
            top: how many teams to draw.
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.
        """
        files, table = self._files_of(gender), self.rounds(gender, season, submission=submission).head(top)
        labels = [f"{team} ({seed})" for team, seed in zip(table.pop("team"), table.pop("seed"), strict=True)]
        title = f"Chance of reaching each round, in percent: {files.gender}, {season or files.last_season}"
        return plot_chances(table.set_axis(labels), title, ax)

    def entries(
        self,
        number: int = 2,
        *,
        top: float = 0.01,
        rivals: Any = None,
        gender: str | None = None,
        season: int | None = None,
        seed: int = 0,
    ) -> _chosen.Entries:
        """Entries with the best chance that one of them finishes in the `top` share. Their expected scores are worse.

        Args:
            number: how many entries, from 1 to 10.
            top: the share of the leaderboard to finish in, from 0.001 to 0.5.
            rivals: real submissions, or a folder of them; by default plausible ones around the model and the markets.
            gender: by default, the leaderboard is of both.
            season: by default the last. For one that the sample lacks, an entry holds only the field's pairs.
            seed: of the random numbers.

        Returns:
            The entries, with their chances beside the honest forecast's.

        Raises:
            KitError: for a setting out of range, or a season whose seeds the folder lacks.
        """
        editions = self._editions_of(gender, season)
        has_sample = self._sample_path is not None or self.folder.find(*self.sample_names) is not None
        is_asked = has_sample and any(text.startswith(f"{editions[0].season}_") for text in self.sample.ids.to_pylist())

        def write(table: pd.DataFrame, path: Path) -> None:
            self.refuse_overwrite(path)
            write_submission(table, path, sample=self.sample if is_asked else table, metric=self.metric)

        return _chosen.choose(editions, self.forecast() if is_asked else None, write, number, top, rivals, seed)

    def refuse_overwrite(self, path: str | os.PathLike[str]) -> None:
        refuse_overwrite(path, self._inputs)
        super().refuse_overwrite(path)

    def _files_of(self, gender: str | None) -> Files:
        if gender is None:
            return next(files for files in self._files.values() if files.present)
        if gender.casefold() not in self._files:
            raise KitError(f"found the gender {quote(gender)}, expected men or women")
        return self._files[gender.casefold()]

    def _games(self, gender: str) -> pd.DataFrame:
        return self._files[gender].with_spreads(self._markets.spreads)

    def _editions_of(self, gender: str | None, season: int | None) -> list[Edition]:
        chosen = [own for own in self._files.values() if own.present] if gender is None else [self._files_of(gender)]
        season = int(season or max(files.last_season for files in chosen))
        for files in chosen:
            files.require_teams(season, np.zeros(0))
        return self._editions({files.gender: [season] for files in chosen})

    def _editions(self, seasons: dict[str, list[int]]) -> list[Edition]:
        """A gender's seasons share one fit, but the first spreads call for another. Genders are fitted side by side."""
        keys = {}
        for gender, own in seasons.items():
            games = self._games(gender).reindex(columns=["season", "expected_margin"]).dropna()
            for season in own:
                alike = [
                    other for other in own if (other >= games["season"].min()) == (season >= games["season"].min())
                ]
                keys[gender, season] = gender, min(alike), max(alike)
        if new := [key for key in dict.fromkeys(keys.values()) if key not in self._forecasters]:
            with progress_bar("rating the teams", "fit", len(new), self.progress) as bar, ThreadPoolExecutor(2) as pool:
                for key, forecaster in zip(new, pool.map(self._fit, new), strict=True):
                    self._forecasters[key] = forecaster
                    bar.update()
        return [
            Edition(
                self._files[gender],
                season,
                self._forecasters[key],
                self._markets,
                self.market_weight,
                [own for own in self._overrides if (own.gender, own.season) == (gender, season)],
            )
            for (gender, season), key in keys.items()
        ]

    def _fit(self, key: tuple[str, int, int]) -> Forecaster:
        gender, first, last = key
        return Forecaster(self._files[gender], self._games(gender), first, last, self._features)

    @cached_property
    def _forecast(self) -> tuple[np.ndarray, pd.DataFrame]:
        """The sample's chances, and what the overrides changed."""
        pairs, groups = self._pairs, self._pairs.groupby(["gender", "season"])
        for own in (own for own in self._overrides if (own.gender, own.season) not in groups.groups):
            raise KitError(f"{own.place}: is for the {own.gender} of {own.season}, whom the sample does not ask about")
        if self._markets.has_prices and not any(self._markets.of(*key) for key in groups.groups):
            warn("none of the markets' prices is of a season and gender that the sample asks about")
        chances = np.zeros(len(pairs))
        changes = [pd.DataFrame(columns=["override", "ID", "team", "opponent", "before", "after"])]
        for edition in self._editions(pairs.groupby("gender")["season"].unique().map(sorted).to_dict()):
            asked = groups.get_group((edition.files.gender, edition.season))
            first, second = asked["first"].to_numpy(), asked["second"].to_numpy()
            after, touched = edition.judged(first, second)
            chances[asked.index] = after
            for told, rows in touched.items():
                teams = first[rows], second[rows]
                values = told, asked["id"].to_numpy()[rows], *map(edition.files.names, teams)
                numbers = expit(edition.combined(*teams)), after[rows]
                changes.append(pd.DataFrame(dict(zip(changes[0], (*values, *numbers), strict=True))))
        return chances, pd.concat(changes[1:] or changes, ignore_index=True)

    @cached_property
    def _pairs(self) -> pd.DataFrame:
        """The sample's ids taken apart, once the folder is known to hold games for all of them."""
        table, at = self.sample.table, self.sample.id_at[0]
        ids = pd.Series(self.sample.ids.to_pylist())
        table.refuse(
            at, ~ids.str.fullmatch(r"[0-9]{4}_[0-9]{4}_[0-9]{4}").to_numpy(bool), "an id such as 2025_1101_1102"
        )
        season, first, second = (ids.str[start : start + 4].to_numpy("U4").astype(int) for start in (0, 5, 10))
        is_women = first >= FIRST_WOMENS_ID
        table.refuse(at, (first == second) | (is_women != (second >= FIRST_WOMENS_ID)), "two teams of one gender")
        gender = np.array(GENDERS)[1 * is_women]
        pairs = pd.DataFrame({"id": ids, "gender": gender, "season": season, "first": first, "second": second})
        for (gender, season), asked in pairs.groupby(["gender", "season"]):
            need = f", which {count(len(asked), 'row')} of {Path(table.name).name} need"
            self._files[gender].require_teams(season, np.unique(asked[["first", "second"]]), need)
        return pairs
