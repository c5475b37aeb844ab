"""The chance of each score."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

_FEWEST_GOALS, _MOST_GOALS = 10, 100  # in the table
_LEFT_OUT = 1e-6


def scoreline_table(forecast: Mapping[str, float]) -> pd.DataFrame:
    """Independent Poisson scores, rescaled so that home wins, draws and away wins have the forecast's chances."""
    means = np.array([[forecast["expected_home_score"]], [forecast["expected_away_score"]]])
    chances = np.cumprod(np.hstack([np.exp(-means), means / np.arange(1, _MOST_GOALS + 1)]), axis=1)
    goals = np.arange(max(_FEWEST_GOALS, int((chances.cumsum(axis=1) < 1 - _LEFT_OUT).sum(axis=1).max())) + 1)
    table, outcome = np.outer(*chances[:, goals]), 1 - np.sign(np.subtract.outer(goals, goals))
    wanted = np.array([forecast.get(name, 0.0) for name in ("home", "draw", "away")])
    table *= (wanted / np.bincount(outcome.ravel(), table.ravel()))[outcome]
    return pd.DataFrame(
        table, pd.RangeIndex(len(goals), name="home_score"), pd.RangeIndex(len(goals), name="away_score")
    )
