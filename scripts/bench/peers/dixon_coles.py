"""penaltyblog's Dixon-Coles, walked forward: RESULTS FROM TO OUTPUT. `RESULTS FROM --tune` prints the decay.

Each league is refitted every week on its last four years. A match with a team that those years lack gets no forecast.
"""

import sys

import numpy as np
import pandas as pd
from penaltyblog.models import DixonColesGoalModel

DAILY_DECAY = 0.0018  # by --tune, on the Premier League before 2006-07-01

path, start, *rest = sys.argv[1:]
results = pd.read_csv(path, parse_dates=["date"])


def walk(start, end, decay):
    forecasts = pd.DataFrame(np.nan, results.index, ["home", "draw", "away", "over_2.5"])
    for _, league in results.groupby("league") if "league" in results else [("", results)]:
        ahead = league[league["date"].between(start, end)]
        for _, week in ahead.groupby(ahead["date"].dt.to_period("W")):
            age = (week["date"].min() - league["date"]).dt.days
            past = league[age.between(1, 4 * 365)]
            names = "home_score", "away_score", "home_team", "away_team"
            columns = (past[name].to_numpy(copy=True) for name in names)
            model = DixonColesGoalModel(*columns, weights=np.exp(-decay * age[past.index].to_numpy()))
            known = {*past["home_team"], *past["away_team"]}
            try:
                model.fit()
                for row, home, away in week[["home_team", "away_team"]].itertuples():
                    if {home, away} <= known:
                        grid = model.predict(home, away)
                        forecasts.loc[row] = [*grid.home_draw_away, grid.total_goals("over", 2.5)]
            except ValueError:  # a fit that fails, or gives a negative probability
                continue
    return forecasts


def tune():
    """By the ranked probability score of the six years before FROM."""
    window = pd.Timestamp(start) - pd.DateOffset(years=6), pd.Timestamp(start) - pd.DateOffset(days=1)
    reached = (1 + np.sign(results["away_score"] - results["home_score"])).to_numpy()[:, None] <= range(3)
    losses = {
        decay: ((walk(*window, decay).iloc[:, :3].cumsum(axis=1) - reached) ** 2).sum(axis=1, skipna=False)
        for decay in (0.0005, 0.001, 0.0018, 0.0025, 0.004)
    }
    print(pd.DataFrame(losses).dropna().mean().idxmin())


tune() if rest == ["--tune"] else walk(start, rest[0], DAILY_DECAY).to_csv(rest[1])
