"""Forecasts of past tournaments, and their scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kit._display import Displayed, Section
from kit.submissions import losses


@dataclass(frozen=True, eq=False, repr=False)
class PastTournaments(Displayed):
    """What a backtest found.

    Attributes:
        games: each game's `gender`, `season`, `ID` and `Pred` as in a submission, and whether the lower id `won`.
    """

    games: pd.DataFrame

    @property
    def scores(self) -> pd.DataFrame:
        """Brier score and log loss for each gender and season, and over `all` of a gender's seasons."""
        forecast, truth = (np.column_stack([self.games[name], 1 - self.games[name]]) for name in ("Pred", "won"))
        rows = self.games.assign(brier=losses.brier(forecast, truth), log_loss=losses.log_loss(forecast, truth))
        groups = pd.concat([rows.astype({"season": str}), rows.assign(season="all")]).groupby(["gender", "season"])
        return groups.agg(games=("won", "size"), brier=("brier", "mean"), log_loss=("log_loss", "mean"))

    def _sections(self) -> list[Section]:
        return [self.scores]
