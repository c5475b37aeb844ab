"""Walk-forward forecasts of the pitch model, against the talk's baselines."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa

from kit._display import Section
from kit._messages import KitError, count, quote, some, warn
from kit._progress import progress_bar
from kit.models import Comparison
from kit.submissions import losses
from kit.tables import parse_date, refuse_overwrite, write_table

from ._baselines import BASELINES
from ._dynamics import Matchup
from ._events import EventsSource, read_events
from ._model import FORECAST, Model, enough_moves
from ._simulation import STEPS, check_run, summarise
from ._tallies import tally

_GAMES = 5_000
_FIXTURE = ["date", "home_team", "away_team"]
_TOTALS = ["home_goals", "away_goals", "home_shots", "away_shots"]


@dataclass(frozen=True, eq=False, repr=False)
class Backtest(Comparison):
    """Forecasts of past matches, each made from earlier dates alone.

    Attributes:
        simulated: each match's chances, and its mean goal difference, goals and shots.
        real: its goals and shots as they were, after two halves.
        baselines: the goal difference that each baseline forecast.
    """

    simulated: pd.DataFrame
    real: pd.DataFrame
    baselines: pd.DataFrame
    _files: Sequence[object]
    _digits = 3

    @property
    def forecasts(self) -> pd.DataFrame:
        """`date`, both teams, the chances of `home`, `draw` and `away`, and the mean `goal_difference`."""
        return self.simulated[_FIXTURE + FORECAST]

    @property
    def scores(self) -> pd.Series:
        """The mean squared error of the goal difference, and the log loss and RPS of the chances."""
        chances, happened = self.simulated[FORECAST[:3]].to_numpy(), np.sign(self._difference)[:, None] == [[1, 0, -1]]
        by_match = {"log_loss": losses.log_loss(chances, happened), "rps": losses.rps(chances, happened)}
        return pd.DataFrame({"mse": self._errors(self.simulated["goal_difference"]), **by_match}).mean()

    def losses(self, metric: str | None = None) -> pd.DataFrame:
        """Each match's squared error in the goal difference, for the `pitch` model and each baseline.

        Args:
            metric: only `mse`, since the baselines give no chances.

        Raises:
            KitError: for any other metric.
        """
        if metric not in (None, "mse"):
            raise KitError(f"found the metric {quote(metric)}, expected mse, since the baselines give no chances")
        return self.baselines.assign(pitch=self.simulated["goal_difference"])[["pitch", *self.baselines]].apply(
            self._errors
        )

    def compare(self, metric: str | None = None, **others: "Backtest") -> pd.DataFrame:
        """The model's squared error minus each rival's, with a 95% interval.

        Args:
            metric: only `mse`.
            **others: further backtests of the same matches, by name.

        Returns:
            A row for each rival, with its `mse`, the model's `ratio` to it, and the `difference` from `low` to `high`.

        Raises:
            KitError: for another metric, or a backtest of other matches.
        """
        losses = self.losses(metric)
        for name, other in others.items():
            if not other.simulated[_FIXTURE].equals(self.simulated[_FIXTURE]):
                raise KitError(f"{name}: found a backtest of other matches, expected the same ones")
            losses[name] = other.losses()["pitch"]
        table = self._paired(losses)
        return table.assign(mse=table["other"], ratio=table["first"] / table["other"])[
            ["mse", "ratio", "difference", "low", "high"]
        ]

    @property
    def realism(self) -> pd.DataFrame:
        """Goals and shots a match, and the home side's share of the goals: as simulated, and as they were."""
        columns = {}
        for name, table in {"simulated": self.simulated, "real": self.real}.items():
            home_goals, away_goals, home_shots, away_shots = table[_TOTALS].mean()
            goals = home_goals + away_goals
            columns[name] = {
                "goals": goals,
                "shots": home_shots + away_shots,
                "home_share": home_goals / goals if goals else np.nan,
            }
        return pd.DataFrame(columns)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the forecasts.

        Args:
            path: the file to write.

        Raises:
            KitError: if the events were read from that file.
        """
        refuse_overwrite(path, self._files)
        write_table(self.forecasts, path)

    def _sections(self) -> list[Section]:
        dates, (mse, log_loss, rps) = self.simulated["date"], self.scores
        headline = (
            f"{count(len(dates), 'forecast')}, {dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}: "
            f"goal-difference MSE {mse:.3f}, log loss {log_loss:.4f}, RPS {rps:.4f}"
        )
        return [headline, self.compare(), self.realism]

    @property
    def _difference(self) -> np.ndarray:
        return (self.real["home_goals"] - self.real["away_goals"]).to_numpy()

    def _days(self) -> pd.Series:
        return self.simulated["date"]

    def _errors(self, forecast: pd.Series) -> pd.Series:
        return (forecast - self._difference) ** 2


def backtest(
    events: EventsSource,
    model: Model | None = None,
    *,
    start: str | date | np.datetime64,
    end: str | date | np.datetime64 | None = None,
    games: int = _GAMES,
    steps: int = STEPS,
    seed: int = 0,
    progress: bool = True,
) -> Backtest:
    """Forecast each match from `start` to `end`, both included, with a model fitted afresh on the earlier dates.

    Args:
        events: anything that `read_events` reads.
        model: gives the settings, and is left as it is.
        start: the first date to forecast.
        end: the last; by default that of the events.
        games: how many times each match is simulated.
        steps: of the ball in a game; a multiple of 90, from 900 to 90,000.
        seed: of the random numbers.
        progress: show a progress bar.

    Returns:
        The forecasts, beside what happened and the baselines'.

    Raises:
        KitError: if the events have no dates, or there is no match to forecast or to learn from.
    """
    check_run(games, steps, seed)
    first, last = (
        parse_date(start, "the backtest's start"),
        None if end is None else parse_date(end, "the backtest's end"),
    )
    events, model = read_events(events, progress=progress), (model or Model()).clone()
    matches = events.matches.reset_index()
    if matches["date"].isna().any():
        raise KitError("found events without dates; a backtest needs a column 'date'")
    tested = matches[matches["date"].between(first, matches["date"].max() if last is None else last)]
    if tested.empty or tested.index[0] == 0:
        raise KitError(
            f"a backtest from {start}{f' to {end}' if end else ''} has no match to "
            f"{'forecast' if tested.empty else 'learn from'}; the events are {events}"
        )
    tallies, files = enough_moves(tally(events, model.basis)), events.files
    del events  # JAX needs their memory
    pa.default_memory_pool().release_unused()
    # The stated score is the truth, where the events miss a goal.
    for side in ("home", "away"):
        stated = matches[f"{side}_score"] - matches[f"{side}_extra"]
        matches[f"{side}_goals"] = stated.fillna(matches[f"{side}_goals"])

    baselines, new = [], set[str]()

    def walk_forward() -> Iterator[Matchup]:
        for _, day in tested.groupby("date"):
            past = matches[: day.index[0]]
            model.fit_tallies(tallies.first(len(past)))
            new.update({*day["home_team"], *day["away_team"]} - set(model.teams_))
            goals = past[_TOTALS[:2]].to_numpy()
            baselines.append(pd.DataFrame({name: rival(past, goals, day) for name, rival in BASELINES.items()}))
            yield from model._matchups(day)

    with progress_bar("walking forward", "game", len(tested) * games, progress) as bar:
        summaries = summarise(walk_forward(), games, steps, seed, bar.update)
    simulated = tested[[*_FIXTURE, "neutral"]].reset_index(drop=True).join(summaries)
    if new:
        warn(f"with no earlier events, {some(sorted(new))} played a first match as the league's average")
    parts = simulated, matches.loc[tested.index, _FIXTURE + _TOTALS], pd.concat(baselines)
    return Backtest(*(part.reset_index(drop=True) for part in parts), files)  # type: ignore[call-arg]
