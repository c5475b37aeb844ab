"""How far each team's strength over the rest of a season may be from the model's guess.

That is how far its rating will move, plus how wrong even the later ratings will be. The first is measured on the
model's own history, from the same time of earlier years, so it includes a summer where one comes first.
"""

from typing import Any

import numpy as np
import pandas as pd

from kit.models import POINTS_PER_LOGIT, Model
from kit.results import Teams

_LOGITS_PER_SD = 1.7  # sigmoid(1.7 x) is close to the normal distribution function
_USUAL_DOUBT = 0.3  # in log odds, for a forecaster without ratings: about what the kit's models find in football
_INFORMATION = 0.2  # the Fisher information that a usual match's outcome gives about a strength in log odds
_LASTING = 0.6  # of a stated variance: later ratings' errors partly cancel over a season
_YEARS_BACK, _YEAR = 10, np.timedelta64(365, "D")  # how many past years show how far ratings move
_FEWEST_MOVES = 10  # with fewer from this date of earlier years, moves from any date are used


def doubt_of(forecaster: Any, teams: Teams, sides: np.ndarray, forecasts: pd.DataFrame) -> np.ndarray:
    """Each team's standard deviation, in units of one match's luck.

    Args:
        sides: (fixtures, 2) team numbers, in date order.
    """
    known = [name for name in teams.names if isinstance(forecaster, Model) and forecaster.teams_.index([name])[0] >= 0]
    if not known or "home_rating" not in forecasts:
        return np.full(len(teams), _USUAL_DOUBT / _LOGITS_PER_SD)
    history, today = forecaster.history(known), forecasts["date"].to_numpy().min()
    history = history[history["date"] > history["date"].max() - (_YEARS_BACK + 1) * _YEAR]
    paths = [
        (own["date"].to_numpy(), own["rating"].to_numpy() / POINTS_PER_LOGIT) for _, own in history.groupby("team")
    ]
    variance = np.full(len(teams), _movement(paths, round(sides.size / len(teams)), today))
    if "home_rating_sd" not in forecasts:  # a filter that moves this much after a match has settled at this variance
        return np.sqrt(variance + np.sqrt(_movement(paths, 1) / _INFORMATION)) / _LOGITS_PER_SD
    playing, first = np.unique(sides, return_index=True)
    now = (forecasts[["home_rating_sd", "away_rating_sd"]].to_numpy(float).ravel()[first] / POINTS_PER_LOGIT) ** 2
    variance[playing] += np.maximum(now - np.median(now), 0)  # a newcomer's rating will move more than most
    lasting = _LASTING * (history["rating_sd"].median() / POINTS_PER_LOGIT) ** 2
    return np.sqrt(variance + lasting) / _LOGITS_PER_SD


def _movement(paths: list[tuple[np.ndarray, np.ndarray]], matches: int, today: Any = None) -> float:
    """The mean square distance from a rating to its average over the next so many matches."""
    span = min(max(matches, 1), max(len(dates) for dates, _ in paths) // 2)
    if not span:
        return _USUAL_DOUBT**2 * _INFORMATION
    at_any_time, on_this_day = [], []
    for dates, ratings in (path for path in paths if len(path[0]) > span):
        moves = np.convolve(ratings[1:], np.ones(span) / span, "valid") - ratings[:-span]
        at_any_time += [*moves]
        if today is not None:
            last_before = np.unique(dates.searchsorted(today - _YEAR * np.arange(1, _YEARS_BACK + 1)) - 1)
            on_this_day += [*moves[last_before[(last_before >= 0) & (last_before < len(moves))]]]
    squares = np.square(on_this_day if len(on_this_day) >= _FEWEST_MOVES else at_any_time)
    return float(squares.mean()) * max(matches / span, 1)  # beyond what history shows, it grows as a random walk's
