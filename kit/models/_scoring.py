"""Forecasts of matches, scored."""

import numpy as np

from kit.submissions import losses

from ._matches import OUTCOMES, Matches

_PER_ROW = {"log_loss": losses.log_loss, "rps": losses.rps, "brier": losses.brier, "accuracy": losses.accuracy}


def by_outcome(probabilities: np.ndarray, matches: Matches) -> dict[str, np.ndarray]:
    """The (n, 3) probabilities as named columns, without the draw where the sport has none."""
    return {name: probabilities[:, OUTCOMES.index(name)] for name in matches.outcomes}


def mean_scores(probabilities: np.ndarray, matches: Matches, rows: slice) -> dict[str, float]:
    """The number of scored matches among `rows`, and each metric's mean over them."""
    scored = matches.scored[rows]
    classes = [OUTCOMES.index(name) for name in matches.outcomes]
    forecast, truth = probabilities[scored][:, classes], matches.outcome[rows][scored, None] == classes
    means = {name: float(loss(forecast, truth).mean()) if scored.any() else np.nan for name, loss in _PER_ROW.items()}
    return {"matches": int(scored.sum()), **means}
