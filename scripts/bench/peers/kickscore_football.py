"""kickscore, walked forward: RESULTS FROM TO OUTPUT. `RESULTS FROM --tune` prints the constants.

Each team is a constant plus a slowly decaying process, beside one home advantage. Every week's matches are
forecast and then observed, and the fit goes on from where it stood.
"""

import sys

import kickscore
import numpy as np
import pandas as pd
from scipy.optimize import minimize

# The draw's margin, the variances of the constant and of the process, and the process's memory in years.
TUNED = 0.397, 0.049, 0.066, 3.794  # by --tune, on the Premier League before 2006-07-01
WEEKLY_ROUNDS = 2  # a week's matches move the fit little

path, start, *rest = sys.argv[1:]
results = pd.read_csv(path, parse_dates=["date"])
results["year"] = (results["date"] - results["date"].min()).dt.days / 365


def observe(model, matches, rounds):
    for match in matches.itertuples():
        sides = [match.home_team, "home advantage"], [match.away_team]
        winner, loser = sides if match.home_score >= match.away_score else sides[::-1]
        model.observe(winner, loser, t=match.year, tie=match.home_score == match.away_score)
    model.fit(max_iter=rounds)
    return model


def fitted_before_start(margin, lasting, passing, years):
    model = kickscore.TernaryModel(margin=margin)
    kernel = kickscore.kernel.Constant(lasting) + kickscore.kernel.Exponential(passing, lscale=years)
    for team in sorted({*results["home_team"], *results["away_team"]}):
        model.add_item(team, kernel)
    model.add_item("home advantage", kickscore.kernel.Constant(1.0))
    return observe(model, results[results["date"] < start], rounds=20)


def tune():
    """By the marginal likelihood, as kickscore's authors do."""
    first = np.log([0.4, 0.05, 0.05, 4])
    options = {"maxfev": 70, "initial_simplex": [first, *(first + np.diag([0.1, 0.7, 0.7, 0.7]))]}
    best = minimize(
        lambda logs: -fitted_before_start(*np.exp(logs)).log_likelihood, first, method="Nelder-Mead", options=options
    )
    print(np.exp(best.x).round(3).tolist())


def walk(end, output):
    model, forecasts = fitted_before_start(*TUNED), pd.DataFrame(np.nan, results.index, ["home", "draw", "away"])
    ahead = results[results["date"].between(start, end)]
    for _, week in ahead.groupby(ahead["date"].dt.to_period("W")):
        for row, home, away, year in week[["home_team", "away_team", "year"]].itertuples():
            forecasts.loc[row] = model.probabilities([home, "home advantage"], [away], t=year)
        observe(model, week, WEEKLY_ROUNDS)
    forecasts.to_csv(output)


tune() if rest == ["--tune"] else walk(*rest)
