"""The chance of each score."""

import numpy as np
import pandas as pd

_FEWEST_ROWS = 10


def scoreline_table(forecast: pd.Series) -> pd.DataFrame:
    """Independent Poisson scores, rescaled so that home wins, draws and away wins have the forecast's chances."""
    from scipy.stats import poisson

    means = forecast[["expected_home_score", "expected_away_score"]].to_numpy(float)
    goals = np.arange(max(_FEWEST_ROWS, int(poisson.ppf(1 - 1e-6, means.max()))) + 1)
    table = np.outer(*(poisson.pmf(goals, mean) for mean in means))
    lead = np.sign(np.subtract.outer(goals, goals))
    for outcome, sign in (("home", 1), ("draw", 0), ("away", -1)):
        table[lead == sign] *= forecast.get(outcome, 0.0) / table[lead == sign].sum()
    return pd.DataFrame(table, pd.Index(goals, name="home_score"), pd.Index(goals, name="away_score"))
