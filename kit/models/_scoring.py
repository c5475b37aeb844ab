"""Forecasts of matches, scored. `chances` has a column for each outcome that the matches forecast."""

import numpy as np

from kit.submissions import losses

from ._matches import OUTCOMES, Matches

PER_MATCH = {"log_loss": losses.log_loss, "rps": losses.rps, "brier": losses.brier, "accuracy": losses.accuracy}


def happened(matches: Matches) -> np.ndarray:
    return matches.outcome[:, None] == [OUTCOMES.index(name) for name in matches.outcomes]


def match_scores(chances: np.ndarray, matches: Matches, metric: str) -> np.ndarray:
    """NaN for a match that has no forecast."""
    with np.errstate(invalid="ignore"):
        return PER_MATCH[metric](chances, happened(matches))


def mean_scores(chances: np.ndarray, matches: Matches) -> dict[str, float]:
    """The number of scored matches, and each metric's mean over them."""
    scored = matches.scored
    means = {
        name: match_scores(chances, matches, name)[scored].mean() if scored.any() else np.nan for name in PER_MATCH
    }
    return {"matches": int(scored.sum()), **means}
