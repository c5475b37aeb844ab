"""Forecasts of past tournaments, and their scores."""

import os
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from kit._display import Section
from kit._messages import KitError, quote
from kit.models import Comparison
from kit.submissions import losses
from kit.tables import write_table

from ._edition import Edition, ids_of

_METRICS = {"brier": losses.brier, "log_loss": losses.log_loss}


@dataclass(frozen=True, eq=False, repr=False)
class PastTournaments(Comparison):
    """What `MarchMania.backtest` found. `compare()` gives what each feature and the markets add, with an interval.

    Attributes:
        games: each game's `gender`, `season`, `ID` and `Pred` as in a submission, and whether the lower id `won`.
    """

    games: pd.DataFrame
    _rivals: pd.DataFrame  # each game's `date`, and its chance by other forecasts

    @classmethod
    def of(cls, editions: list[Edition]) -> "PastTournaments":
        """Forecast past tournaments, as `MarchMania.backtest` does.

        Args:
            editions: the fitted forecaster of each gender and season.
        """
        games, rivals = zip(*map(_forecast, editions), strict=True)
        return cls(pd.concat(games, ignore_index=True), pd.concat(rivals, ignore_index=True))

    @property
    def scores(self) -> pd.DataFrame:
        """Brier score and log loss by gender and season, and over `all` seasons. `both` is the leaderboard's."""
        rows = self.games.assign(**{metric: self.losses(metric)["kit"] for metric in _METRICS}).astype({"season": str})
        has_both = rows.groupby("season")["gender"].transform("nunique") > 1
        rows = pd.concat([rows, rows[has_both].assign(gender="both")])
        groups = pd.concat([rows, rows.assign(season="all")]).groupby(["gender", "season"])
        table = groups.agg(games=("won", "size"), brier=("brier", "mean"), log_loss=("log_loss", "mean"))
        return table.loc[rows["gender"].unique()]

    def losses(self, metric: str | None = None) -> pd.DataFrame:
        """Each game's loss, by forecast.

        Args:
            metric: `brier`, the default, or `log_loss`.

        Returns:
            A column for the `kit`, for the `seeds`, for the kit `without` each part, and for any markets alone.

        Raises:
            KitError: for any other metric.
        """
        loss = _METRICS.get((metric or "brier").replace("-", "_"))
        if loss is None:
            raise KitError(f"found the metric {quote(metric)}, expected {' or '.join(_METRICS)}")
        said = self.games[["Pred"]].set_axis(["kit"], axis=1).join(self._rivals.drop(columns="date"))
        truth = np.column_stack([self.games["won"], 1 - self.games["won"]])
        return said.dropna(axis="columns", how="all").apply(lambda own: loss(np.column_stack([own, 1 - own]), truth))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `ID` and `Pred`, which `kit score` and `kit blend` take with the tournaments' results as the truth.

        Args:
            path: the file to write.
        """
        write_table(self.games[["ID", "Pred"]], path)

    def _days(self) -> pd.Series:
        return self._rivals["date"]

    def _sections(self) -> list[Section]:
        return [self.scores, *self._verdicts("brier")]


def _forecast(edition: Edition) -> tuple[pd.DataFrame, pd.DataFrame]:
    season, files = edition.season, edition.files
    games = files.tournament_games(season, season).query("~play_in")
    low, high = np.sort(games[["winner", "loser"]].to_numpy()).T
    files.require_teams(season, np.union1d(low, high))
    market = edition.market(low, high)
    rivals = {"seeds": edition.forecaster.by_seeds(season, low, high)}
    rivals |= {f"without {name}": edition.combined(low, high, name) for name in edition.forecaster.signals}
    rivals |= {"without markets": edition.model(low, high) + 0 * market, "the markets alone": market}
    columns = {"ID": ids_of(season, low, high), "Pred": expit(edition.combined(low, high))}
    return (
        pd.DataFrame(
            {"gender": files.gender, "season": season, **columns, "won": 1 * (games["winner"].to_numpy() == low)}
        ),
        expit(pd.DataFrame(rivals)).assign(date=games["date"].to_numpy()),
    )
