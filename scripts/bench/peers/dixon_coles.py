"""penaltyblog's Dixon-Coles, walked forward: RESULTS FROM TO OUTPUT.

Each league is refitted every week on its last four years, with a decay of 0.0025 a day. A match with a team
that those years lack gets no forecast.
"""

import sys

import numpy as np
import pandas as pd
from penaltyblog.models import DixonColesGoalModel

path, start, end, output = sys.argv[1:]
results = pd.read_csv(path, parse_dates=["date"])
forecasts = pd.DataFrame(np.nan, results.index, ["home", "draw", "away", "over_2.5"])
for _, league in results.groupby("league") if "league" in results else [("", results)]:
    ahead = league[league["date"].between(start, end)]
    for _, week in ahead.groupby(ahead["date"].dt.to_period("W")):
        age = (week["date"].min() - league["date"]).dt.days
        past = league[age.between(1, 4 * 365)]
        columns = (past[name].to_numpy(copy=True) for name in ("home_score", "away_score", "home_team", "away_team"))
        model = DixonColesGoalModel(*columns, weights=np.exp(-0.0025 * age[past.index].to_numpy()))
        known = {*past["home_team"], *past["away_team"]}
        try:
            model.fit()
            for row, home, away in week[["home_team", "away_team"]].itertuples():
                if {home, away} <= known:
                    grid = model.predict(home, away)
                    forecasts.loc[row] = [*grid.home_draw_away, grid.total_goals("over", 2.5)]
        except ValueError:  # a fit that fails, or gives a negative probability
            continue
forecasts.to_csv(output)
