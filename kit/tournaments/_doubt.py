"""How far each team's strength over the rest of a season may be from the model's guess."""

from typing import Any

import numpy as np
import pandas as pd

from kit.models import POINTS_PER_LOGIT, Model
from kit.results import Teams

_LOGITS_PER_SD = 1.7  # of one match's luck
_USUAL_DOUBT = 0.3  # in log odds, for a forecaster without ratings: about what the kit's models find in football
_INFORMATION = 0.25  # of one even match's outcome, about a strength in log odds
_RECENT_MATCHES = 300  # of each team


def doubt_of(forecaster: Any, teams: Teams, sides: np.ndarray, forecasts: pd.DataFrame) -> np.ndarray:
    """Each team's standard deviation in units of one match's luck: today's uncertainty, and the drift to come.

    Args:
        sides: (fixtures, 2) team numbers, in date order.
    """
    known = [name for name in teams.names if isinstance(forecaster, Model) and forecaster.teams_.index([name])[0] >= 0]
    if not known or "home_rating" not in forecasts:
        return np.full(len(teams), _USUAL_DOUBT / _LOGITS_PER_SD)
    history = forecaster.history(known).groupby("team")["rating"]
    paths = [own.to_numpy()[-_RECENT_MATCHES:] / POINTS_PER_LOGIT for _, own in history]
    # A filter that moves by this much after a match has settled at this variance.
    variance = np.full(len(teams), np.sqrt(_drift(paths, 1) / _INFORMATION))
    if "home_rating_sd" in forecasts:
        playing, first = np.unique(sides, return_index=True)
        spreads = forecasts[["home_rating_sd", "away_rating_sd"]].to_numpy(float).ravel()
        variance[playing] = (spreads[first] / POINTS_PER_LOGIT) ** 2
    return np.sqrt(variance + _drift(paths, round(sides.size / len(teams)))) / _LOGITS_PER_SD


def _drift(paths: list[np.ndarray], matches: int) -> float:
    """The mean square distance from a rating to its average over the next so many matches, in the past."""
    span = min(max(matches, 1), max(map(len, paths)) // 2)
    if not span:
        return _USUAL_DOUBT**2 * _INFORMATION
    gaps = [np.convolve(path[1:], np.ones(span) / span, "valid") - path[:-span] for path in paths if len(path) > span]
    # Beyond what the history shows, it grows as a random walk's does.
    return float(np.mean(np.concatenate(gaps) ** 2)) * max(matches / span, 1)
