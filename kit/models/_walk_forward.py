"""Forecasts of past dates, made as they could have been at the time."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kit._progress import progress_bar

from ._expected import forecast_with_scores
from ._matches import Matches, Pairings
from ._priors import Params
from ._split import Split

if TYPE_CHECKING:
    from ._model import Model

# Refits follow the amount of history and not the calendar, so their number is modest in any sport.
USUAL_GROWTH = 1.1
_LEAST_NEW_MATCHES = 100


def walk_forward(
    model: "Model",
    matches: Matches,
    pairings: Pairings,
    *,
    growth: float = USUAL_GROWTH,
    scores: bool = False,
    progress: bool = True,
) -> tuple[pd.DataFrame, Params]:
    """Forecasts whose ratings and parameters have both seen earlier dates only, and the last of those parameters.

    They are learned again whenever the history that the model remembers has grown by the factor `growth`.
    """
    known = np.searchsorted(matches.pairings.day, pairings.day)
    starts = [known.min()]
    while len(later := known[known >= _next_refit(model, matches, starts[-1], growth)]):
        starts.append(later.min())

    period = np.searchsorted(starts, known, side="right") - 1
    parts, forecast = [], partial(forecast_with_scores, model) if scores else model.forecast
    params: Params | None = None
    with progress_bar(f"walking {model.name} forward", "fit", len(starts), progress) as bar:
        for number, start in enumerate(starts):
            params = model.learn(matches, Split.at(start, start, len(matches)), progress=False, start=params).params
            rows = np.flatnonzero(period == number)
            # Filled up with repeats to one length, each period's forecast is compiled once.
            length = len(rows) if model.forecasts_in_blocks else np.bincount(period).max()
            forecasts = forecast(params, matches, pairings.take(np.resize(rows, max(length, 2))))
            parts.append(pd.DataFrame(forecasts)[: len(rows)].set_axis(rows))
            bar.update()
    return pd.concat(parts).sort_index(), params or {}


def _next_refit(model: "Model", matches: Matches, known: int, growth: float) -> float:
    remembered = model.remembered(matches, known)
    return max(known - remembered + max(remembered, 1) * growth, known + _LEAST_NEW_MATCHES)
