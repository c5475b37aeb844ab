"""riix's Glicko with daily rating periods: RESULTS FROM TO OUTPUT. `RESULTS FROM --tune` prints the constants.

It gives an expected result and knows no venue, so an ordered logit, fitted before FROM, makes chances of that.
"""

import itertools
import sys

import numpy as np
import pandas as pd
import polars as pl
from riix.models.glicko import Glicko
from riix.utils.data_utils import MatchupDataset
from scipy.optimize import minimize
from scipy.special import expit, logit

# A new team's deviation, and how fast a deviation grows.
TUNED = 100, 3.0  # by --tune, on the Premier League before 2006-07-01

path, start, *rest = sys.argv[1:]
results = pl.read_csv(path).with_columns(result=((pl.col("home_score") - pl.col("away_score")).sign() + 1) / 2)
dataset = MatchupDataset(results, ["home_team", "away_team"], "result", "date", rating_period="1D", verbose=False)
# Its own table of pairs comes from a join that does not always keep the order of the rows.
dataset.matchups = np.vectorize(dataset.competitor_to_idx.get)(results.select("home_team", "away_team").to_numpy())
outcome, past = (2 - 2 * results["result"].to_numpy()).astype(int), (results["date"] < start).to_numpy()


def forecast(deviation, growth):
    """The log loss before FROM, and every match's chances."""
    model = Glicko(dataset.competitors, initial_rating_dev=float(deviation), c=growth)
    edge = logit(model.fit_dataset(dataset, return_pre_match_probs=True))

    def chances(constants):
        slope, advantage, width = constants
        win, loss = expit(slope * edge + advantage - abs(width)), expit(-slope * edge - advantage - abs(width))
        return np.column_stack([win, 1 - win - loss, loss])

    best = minimize(lambda constants: -np.log(chances(constants)[past, outcome[past]]).mean(), [1, 0.3, 0.6])
    return best.fun, chances(best.x)


if rest == ["--tune"]:
    grid = itertools.product((35, 50, 70, 100, 150, 350), (0.5, 1.0, 1.5, 2.0, 3.0, 4.5))
    print(min(grid, key=lambda constants: forecast(*constants)[0]))
else:
    pd.DataFrame(forecast(*TUNED)[1], columns=["home", "draw", "away"]).to_csv(rest[-1])
