"""The one comparison of forecasters, which every backtest makes from its losses by row."""

from abc import abstractmethod

import numpy as np
import pandas as pd

from kit._display import Displayed
from kit._messages import count

_FEWEST_DAYS = 5  # with fewer, the days' own spread would be anybody's guess, so each match counts alone


class Comparison(Displayed):
    """Forecasts of the same matches by several forecasters. The first is the one that the others are held against."""

    @abstractmethod
    def losses(self, metric: str | None = None) -> pd.DataFrame:
        """A row for each match and a column for each forecaster; NaN where it made no forecast.

        Args:
            metric: which loss; by default the backtest's usual one.
        """

    @abstractmethod
    def _days(self) -> pd.Series:
        """Each match's day, indexed as the losses are."""

    def compare(self, metric: str | None = None) -> pd.DataFrame:
        """The first forecaster's loss minus each other's, on the matches that both forecast, with a 95% interval.

        The t interval counts the matches of one day as one observation, since they share whatever the forecasters did
        not know. With under five days, each match counts alone.

        Args:
            metric: as for `losses`.

        Returns:
            A row for each other forecaster, with the `matches`, the mean losses `first` and `other`, and their
                `difference` from `low` to `high`.
        """
        return self._paired(self.losses(metric))

    def _paired(self, losses: pd.DataFrame) -> pd.DataFrame:
        from scipy.special import stdtrit

        first, *others = losses
        rows = {}
        for other in others:
            both = losses[[first, other]].dropna()
            gap = both[first] - both[other]
            days = self._days()[gap.index]
            by_day = (gap - gap.mean()).groupby(days if days.nunique() >= _FEWEST_DAYS else gap.index).sum()
            error = stdtrit(len(by_day) - 1, 0.975) * by_day.std() * np.sqrt(len(by_day)) / max(len(gap), 1)
            means = {"first": both[first].mean(), "other": both[other].mean(), "difference": gap.mean()}
            rows[other] = {"matches": len(gap), **means, "low": gap.mean() - error, "high": gap.mean() + error}
        return pd.DataFrame.from_dict(rows, "index")

    def _verdicts(self, metric: str) -> list[str]:
        losses, lines = self.losses(metric), []
        for other, (matches, *_, difference, low, high) in self._paired(losses).iterrows():
            interval = f"{low:+.5f} to {high:+.5f}{'' if low * high > 0 else ', within noise'}"
            lines.append(
                f"{metric}, {losses.columns[0]} minus {other}: {difference:+.5f} "
                f"(95%: {interval}; {count(int(matches), 'match', 'matches')})"
            )
        return lines
