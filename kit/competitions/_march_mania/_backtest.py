"""Forecasts of past tournaments, and their scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kit._display import Section
from kit._messages import KitError, quote
from kit.models import Comparison
from kit.submissions import losses

_METRICS = {"brier": losses.brier, "log_loss": losses.log_loss}


@dataclass(frozen=True, eq=False, repr=False)
class PastTournaments(Comparison):
    """What a backtest found.

    Attributes:
        games: each game's `gender`, `season`, `ID` and `Pred` as in a submission, and whether the lower id `won`.
    """

    games: pd.DataFrame
    _rival: pd.DataFrame  # each game's `date`, and the chance by `seeds` alone

    @property
    def scores(self) -> pd.DataFrame:
        """Brier score and log loss for each gender and season, and over `all` of a gender's seasons."""
        rows = self.games.assign(**{metric: self.losses(metric)["kit"] for metric in _METRICS})
        groups = pd.concat([rows.astype({"season": str}), rows.assign(season="all")]).groupby(["gender", "season"])
        return groups.agg(games=("won", "size"), brier=("brier", "mean"), log_loss=("log_loss", "mean"))

    def losses(self, metric: str | None = None) -> pd.DataFrame:
        """Each game's `brier` score, or `log_loss`: the `kit`'s, and that of the `seeds` alone where there are any."""
        loss = _METRICS.get((metric or "brier").replace("-", "_"))
        if loss is None:
            raise KitError(f"found the metric {quote(metric)}, expected {' or '.join(_METRICS)}")
        said = pd.DataFrame({"kit": self.games["Pred"], "seeds": self._rival["seeds"]}).dropna(
            axis="columns", how="all"
        )
        truth = np.column_stack([self.games["won"], 1 - self.games["won"]])
        return said.apply(lambda chance: loss(np.column_stack([chance, 1 - chance]), truth))

    def _days(self) -> pd.Series:
        return self._rival["date"]

    def _sections(self) -> list[Section]:
        return [self.scores, *self._verdicts("brier")]
