"""Walk-forward forecasts, scored beside the prior's."""

import os
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kit._messages import KitError, count
from kit.results import Results, ResultsSource, read_results
from kit.tables import parse_date, refuse_overwrite, write_table

from ._matches import Matches, day_numbers
from ._model import Model
from ._prior import Prior
from ._registry import make_model
from ._scoring import by_outcome, mean_scores
from ._split import Date
from ._walk_forward import walk_forward


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """Attributes:
    forecasts: `date`, both teams and the chances, indexed like `results.matches`.
    scores: a row of metrics for the model, and one for the prior on the same matches.
    results: what was read.
    """

    forecasts: pd.DataFrame
    scores: pd.DataFrame
    results: Results

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the forecasts."""
        refuse_overwrite(path, self.results.files)
        write_table(self.forecasts, path)

    def __repr__(self) -> str:
        first, last = self.forecasts["date"].iloc[[0, -1]]
        summary = f"{count(len(self.forecasts), 'forecast')}, {first:%Y-%m-%d} to {last:%Y-%m-%d}"
        if ties := len(self.forecasts) - self.scores["matches"].iloc[0]:
            summary += f"; {count(ties, 'tie')} not scored, since no draw is forecast"
        return f"{summary}\n{self.scores.to_string(float_format='{:.5f}'.format)}"


def backtest(
    results: ResultsSource,
    model: Model | str = "elo",
    *,
    start: Date,
    end: Date | None = None,
    refit: bool = True,
    progress: bool = True,
) -> Backtest:
    """Forecast each match from `start` to `end`, both included, from earlier dates only.

    Args:
        model: a name, or a model whose settings are used. It is left as it is.
        refit: learn the parameters again whenever the history has grown by a tenth. Without it they stay as
            they were at `start`, and only the ratings move.
    """
    model = make_model(model) if isinstance(model, str) else model
    results = read_results(results)
    table = results.matches
    days = day_numbers(table["date"].to_numpy())
    first = int(np.searchsorted(days, day_numbers(parse_date(start, "the backtest's start"))))
    stop = (
        len(days) if end is None else np.searchsorted(days, day_numbers(parse_date(end, "the backtest's end")), "right")
    )
    if not 0 < first < stop:
        raise KitError(
            f"a backtest from {start}{f' to {end}' if end else ''} has no match to "
            f"{'forecast' if first else 'learn from'}; the results are {results}"
        )

    matches = Matches.encode(table.iloc[:stop], model.draws, learn_from=first)
    window = slice(first, stop)
    forecasts = {
        name: walk_forward(each, matches, matches.pairings.take(window), refit=refit, progress=progress)
        for name, each in ({model.name: model} | {"prior": Prior()}).items()
    }
    scores = {name: mean_scores(probabilities, matches, window) for name, probabilities in forecasts.items()}
    return Backtest(
        table.iloc[window][["date", "home_team", "away_team"]].assign(**by_outcome(forecasts[model.name], matches)),
        pd.DataFrame.from_dict(scores, orient="index"),
        results,
    )
