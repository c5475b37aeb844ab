"""riix's Glicko with daily rating periods: RESULTS FROM TO OUTPUT.

It gives an expected result and knows no venue, so an ordered logit, fitted before FROM, makes chances of that.
"""

import sys

import numpy as np
import pandas as pd
import polars as pl
from riix.models.glicko import Glicko
from riix.utils.data_utils import MatchupDataset
from scipy.optimize import minimize
from scipy.special import expit, logit

path, start, _, output = sys.argv[1:]
results = pl.read_csv(path).with_columns(result=((pl.col("home_score") - pl.col("away_score")).sign() + 1) / 2)
dataset = MatchupDataset(results, ["home_team", "away_team"], "result", "date", rating_period="1D", verbose=False)
# Its own table of pairs comes from a join that does not always keep the order of the rows.
dataset.matchups = np.vectorize(dataset.competitor_to_idx.get)(results.select("home_team", "away_team").to_numpy())
edge = logit(Glicko(dataset.competitors, c=3.0).fit_dataset(dataset, return_pre_match_probs=True))
outcome, past = (2 - 2 * results["result"].to_numpy()).astype(int), (results["date"] < start).to_numpy()


def chances(constants):
    slope, advantage, width = constants
    win, loss = expit(slope * edge + advantage - abs(width)), expit(-slope * edge - advantage - abs(width))
    return np.column_stack([win, 1 - win - loss, loss])


best = minimize(lambda constants: -np.log(chances(constants)[past, outcome[past]]).mean(), [1, 0.3, 0.6])
pd.DataFrame(chances(best.x), columns=["home", "draw", "away"]).to_csv(output)
