"""Forecasts of past dates, made as they could have been at the time."""

from typing import TYPE_CHECKING

import numpy as np

from kit._progress import progress_bar

from ._matches import Matches, Pairings
from ._split import Split

if TYPE_CHECKING:
    from ._model import Model

# Refits follow the amount of history and not the calendar, so their number is modest in any sport.
_GROWTH_BEFORE_REFIT = 1.1
_LEAST_NEW_MATCHES = 100


def walk_forward(model: "Model", matches: Matches, pairings: Pairings, *, refit: bool, progress: bool) -> np.ndarray:
    """(pairings, 3) probabilities whose ratings and parameters have both seen earlier dates only."""
    known = np.searchsorted(matches.pairings.day, pairings.day)
    starts = [known.min()]
    while refit:
        later = known[known >= max(starts[-1] * _GROWTH_BEFORE_REFIT, starts[-1] + _LEAST_NEW_MATCHES)]
        if not len(later):
            break
        starts.append(later.min())

    period = np.searchsorted(starts, known, side="right") - 1
    probabilities = np.empty((len(known), 3))
    with progress_bar(f"walking {model.name} forward", "fit", len(starts), progress) as bar:
        for number, start in enumerate(starts):
            params = model.learn(matches, Split.at(start, start, len(matches)), progress=False).params
            rows = period == number
            probabilities[rows] = model.probabilities(params, matches, pairings.take(rows))
            bar.update()
    return probabilities
