"""What a backtest found: scores overall and by season, paired intervals, and calibration."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kit._display import Section
from kit._messages import KitError, count, quote
from kit._plotting import label_lines, new_axes, plot_calibration
from kit.markets import KEY_NUMBERS, Markets
from kit.results import Results
from kit.tables import name_key, refuse_overwrite, write_table

from ._market_losses import market_losses
from ._matches import Matches
from ._paired import Comparison
from ._scoring import PER_MATCH, happened, match_scores, mean_scores

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_TICKS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Backtest(Comparison):
    """Forecasts of the same matches by several models. The first model is the one that the others are held against.

    Attributes:
        results: all the results that were read.
    """

    results: Results
    _matches: Matches
    _said: dict[str, pd.DataFrame]
    _learned: dict[str, str]
    _odds: dict[str, np.ndarray]
    _markets: Markets | None

    @property
    def forecasts(self) -> pd.DataFrame:
        """The first model's forecasts, as `forecasts_of` gives them."""
        return self.forecasts_of(next(iter(self._said)))

    def forecasts_of(self, model: str) -> pd.DataFrame:
        """One model's forecasts.

        Args:
            model: its label, or `odds` or `closing odds`.

        Returns:
            `date`, both teams, the chances and any markets, indexed like `results.matches`.

        Raises:
            KitError: for an unknown label.
        """
        if model not in self._all:
            raise KitError(f"found the model {quote(model)}, expected one of {', '.join(self._all)}")
        columns = dict(zip(self._matches.outcomes, self._all[model].T, strict=True))
        table = self._matches.table
        if self._markets is not None and model in self._said:
            said = self._said[model].set_axis(table.index)
            columns |= dict(said.drop(columns=list(KEY_NUMBERS), errors="ignore").items()) | dict(
                self._markets.price(said, table).items()
            )
        return table[["date", "home_team", "away_team"]].assign(**columns)

    @property
    def market_scores(self) -> pd.DataFrame:
        """The log loss on each two-way bet, over the matches that the odds cover where there are any."""
        if self._markets is None:
            raise KitError("this backtest has no markets; run it with markets=True")
        rows = {}
        for bet, losses in self._market_losses.items():
            covered = losses.dropna(subset=losses.columns.intersection([*self._said, "odds"]))
            rows[bet] = {"matches": len(covered), **covered.dropna(axis="columns").mean()}
        return pd.DataFrame.from_dict(rows, "index").rename_axis("log loss")

    @property
    def scores(self) -> pd.DataFrame:
        """Each model's mean scores. The odds have a row if every match has them; `compare` has them in any case."""
        whole = {name: chances for name, chances in self._all.items() if np.isfinite(chances).all()}
        return pd.DataFrame.from_dict({name: mean_scores(c, self._matches) for name, c in whole.items()}, "index")

    def losses(self, metric: str | None = None) -> pd.DataFrame:
        """The loss of each scored match, with a column for each model.

        Args:
            metric: `rps`, `log-loss`, `brier` or `accuracy`; by default RPS, or log loss without draws. With markets, a
                bet such as `over_2.5` names its log loss.

        Raises:
            KitError: for an unknown metric.
        """
        if metric in self._market_losses:
            return self._market_losses[metric]
        known = next((name for name in PER_MATCH if name_key(name) == name_key(metric or self._default_metric)), None)
        if known is None:
            raise KitError(
                f"found the metric {quote(metric)}, expected one of {', '.join([*PER_MATCH, *self._market_losses])}"
            )
        columns = {name: match_scores(chances, self._matches, known) for name, chances in self._all.items()}
        return pd.DataFrame(columns, self._matches.table.index)[self._matches.scored]

    def by_season(self, metric: str | None = None) -> pd.DataFrame:
        """Each model's score by season, which starts after the quietest month. Odds show where they cover it.

        Args:
            metric: as for `losses`.

        Returns:
            A row for each season, with its number of `matches` and a column for each model.
        """
        dates = self._matches.table["date"]
        busy = np.bincount(self.results.matches["date"].dt.month - 1, minlength=12)
        # Of several quiet months, the last before play resumes.
        first_month = (int(np.lexsort((-np.roll(busy, -1), busy))[0]) + 1) % 12 + 1
        year = dates.dt.year - (dates.dt.month < first_month)
        spans_two = 5 <= first_month <= 11
        seasons = self.losses(metric).groupby(year.rename("season"))
        table = seasons.mean().where(seasons.count().eq(seasons.size(), axis=0))
        table.insert(0, "matches", seasons.size())
        return table.rename(lambda year: f"{year}/{(year + 1) % 100:02}" if spans_two else str(year))

    def plot_seasons(self, metric: str | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """The table of `by_season`, with a line for each model.

        Args:
            metric: as for `losses`.
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.
        """
        table = self.by_season(metric).drop(columns="matches").dropna(axis="columns", how="all")
        ax = new_axes(ax, title="Score by season", xlabel="season", ylabel=metric or self._default_metric)
        label_lines(ax, ax.plot(table.to_numpy(), marker="o", markersize=4, linewidth=1.3), table.columns)
        ticks = slice(None, None, -(-len(table) // _MOST_TICKS))
        ax.set_xticks(np.arange(len(table))[ticks], table.index[ticks], size=8)
        return ax

    def plot_calibration(self, *, ax: "Axes | None" = None) -> "Axes":
        """How often outcomes happened against the chance that each model gave them.

        Args:
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.
        """
        scored, truth = self._matches.scored, happened(self._matches)
        shown = {name: chances[scored] for name, chances in self._all.items() if name != "prior" or len(self._all) < 2}
        return plot_calibration(shown, truth[scored], ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the first model's forecasts.

        Args:
            path: the file to write.

        Raises:
            KitError: if the results were read from that file.
        """
        refuse_overwrite(path, self.results.files)
        write_table(self.forecasts, path)

    def _sections(self) -> list[Section]:
        first, last = self._matches.table["date"].iloc[[0, -1]]
        name = next(iter(self._said))
        lines: list[Section] = [f"{count(len(self._matches), 'forecast')}, {first:%Y-%m-%d} to {last:%Y-%m-%d}"]
        if ties := int((~self._matches.scored).sum()):
            lines[0] += f"; {count(ties, 'tie')} not scored, since no draw is forecast"
        lines += [f"{name}: {self._learned[name]}", self.scores, *self._verdicts(self._default_metric)]
        if self._market_losses:
            priced = [bet for bet, losses in self._market_losses.items() if set(losses) - set(self._said)]
            lines += [self.market_scores, *(line for bet in priced for line in self._verdicts(bet))]
        return lines

    @cached_property
    def _market_losses(self) -> dict[str, pd.DataFrame]:
        return {} if self._markets is None else market_losses(self._markets, self._said, self._matches)

    @cached_property
    def _all(self) -> dict[str, np.ndarray]:
        return {name: own[self._matches.outcomes].to_numpy() for name, own in self._said.items()} | self._odds

    @property
    def _default_metric(self) -> str:
        return "rps" if self._matches.draws else "log_loss"

    def _days(self) -> pd.Series:
        return self._matches.table["date"].dt.normalize()
