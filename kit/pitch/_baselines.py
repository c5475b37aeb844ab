"""The talk's two rivals, which forecast the goal difference from earlier scores alone."""

import numpy as np
import pandas as pd

from kit.results import Teams

from ._dynamics import FIRST_TEAM
from ._fitting import side_design
from ._regression import shrunk_factors

_NEARLY_FREE = 1e-3  # keeps finite a team that has not scored yet


def team_averages(past: pd.DataFrame, goals: np.ndarray, coming: pd.DataFrame) -> np.ndarray:
    """A side scores the mean of its goals a match and the goals that its opponent concedes. `goals` is (matches, 2)."""
    sides = past[["home_team", "away_team"]].to_numpy().ravel()
    edge = pd.Series((goals - goals[:, ::-1]).ravel()).groupby(sides).mean()
    home, away = (edge.reindex(coming[side], fill_value=0).to_numpy() for side in ("home_team", "away_team"))
    return (home - away) / 2


def poisson_regression(past: pd.DataFrame, goals: np.ndarray, coming: pd.DataFrame) -> np.ndarray:
    """Log goals as the sum of an attack, a defence and home advantage."""
    teams = Teams([*past["home_team"], *past["away_team"]])
    penalty = np.full(FIRST_TEAM + 2 * len(teams), _NEARLY_FREE)
    rows = shrunk_factors(side_design(past, teams), goals.ravel(), np.full(goals.size, goals.mean()), penalty)
    home, away = goals.mean() * np.exp(side_design(coming, teams) @ rows).reshape(-1, 2).T
    return home - away


BASELINES = {"team averages": team_averages, "Poisson regression": poisson_regression}
