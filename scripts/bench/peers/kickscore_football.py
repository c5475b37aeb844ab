"""kickscore, walked forward: RESULTS FROM TO OUTPUT.

Each team is a constant plus a slowly decaying process, beside one home advantage. Every week's matches are
forecast and then observed, and the fit goes on from where it stood.
"""

import sys

import kickscore
import numpy as np
import pandas as pd

path, start, end, output = sys.argv[1:]
results = pd.read_csv(path, parse_dates=["date"])
results["year"] = (results["date"] - results["date"].min()).dt.days / 365
model = kickscore.TernaryModel(margin=0.38)
kernel = kickscore.kernel.Constant(0.04) + kickscore.kernel.Exponential(0.09, lscale=6.0)
for team in {*results["home_team"], *results["away_team"]}:
    model.add_item(team, kernel)
model.add_item("home advantage", kickscore.kernel.Constant(1.0))


def observe(matches):
    for match in matches.itertuples():
        sides = [match.home_team, "home advantage"], [match.away_team]
        winner, loser = sides if match.home_score >= match.away_score else sides[::-1]
        model.observe(winner, loser, t=match.year, tie=match.home_score == match.away_score)
    model.fit(max_iter=20)


observe(results[results["date"] < start])
forecasts = pd.DataFrame(np.nan, results.index, ["home", "draw", "away"])
ahead = results[results["date"].between(start, end)]
for _, week in ahead.groupby(ahead["date"].dt.to_period("W")):
    for row, home, away, year in week[["home_team", "away_team", "year"]].itertuples():
        forecasts.loc[row] = model.probabilities([home, "home advantage"], [away], t=year)
    observe(week)
forecasts.to_csv(output)
