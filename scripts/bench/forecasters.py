"""Seventeen real forecasters of football matches, of the mixed quality that public notebooks have."""

import warnings

import numpy as np
import pandas as pd
from measure import data
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kit

OUTCOMES = ["home", "draw", "away"]


def form(matches: pd.DataFrame) -> pd.DataFrame:
    """Both sides' means over their previous 3, 10 and 38 matches."""
    sides = []
    for side, other in (("home", "away"), ("away", "home")):
        lead = matches[f"{side}_score"] - matches[f"{other}_score"]
        shots = matches[f"{side}_shots"] - matches[f"{other}_shots"]
        facts = {"points": 3 * (lead > 0) + (lead == 0), "goals": lead, "shots": shots.fillna(0)}
        sides.append(pd.DataFrame({"team": matches[f"{side}_team"], "side": side, **facts}))
    long = pd.concat(sides).sort_index(kind="stable").set_index("side", append=True)
    by_team = long.groupby("team")[["points", "goals", "shots"]]
    means = {n: by_team.transform(lambda past, n=n: past.shift().rolling(n, 1).mean()) for n in (3, 10, 38)}
    wide = pd.concat(means, axis=1).unstack("side").fillna(0)
    return wide.set_axis([f"{fact}_{n}_{side}" for n, fact, side in wide.columns], axis=1)


def forecasters(start: str, end: str) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each one's (matches, 3) chances from `start` to `end`, trained on earlier matches, and the outcomes."""
    warnings.simplefilter("ignore", kit.KitWarning)
    matches = kit.read_results(data("football")).matches
    past = kit.backtest(
        matches, {"elo": "elo", "notebook": kit.Elo(rule="notebook")}, start=start, end=end, refit=False
    )
    without_shots = matches.drop(columns=matches.filter(like="shots").columns)
    goals = kit.backtest(without_shots, kit.Kalman(odds="none"), start=start, end=end, refit=False)
    chances = {name: past.forecasts_of(name)[OUTCOMES].to_numpy() for name in ("elo", "notebook", "prior")}
    chances["kalman, goals"] = goals.forecasts[OUTCOMES].to_numpy()

    features, rows = form(matches), past.forecasts.index
    outcome = 1 + np.sign(matches["away_score"] - matches["home_score"]).astype(int)
    train = matches["date"] < start
    learners = {
        "boosting": (HistGradientBoostingClassifier(max_iter=60, max_depth=3, random_state=0), "."),
        "deep boosting": (HistGradientBoostingClassifier(early_stopping=False, random_state=0), "."),
        "trees": (ExtraTreesClassifier(60, min_samples_leaf=20, random_state=0), "."),
        "neighbours": (KNeighborsClassifier(150), "_(10|38)_"),
        "naive Bayes": (GaussianNB(), "_10_"),
    }
    for pattern in (".", "_3_", "_10_", "_38_", "points", "goals", "shots", "_home"):
        learners[f"logistic {pattern}"] = LogisticRegression(), pattern
    for name, (learner, pattern) in learners.items():
        own = features.filter(regex=pattern)
        fitted = make_pipeline(StandardScaler(), learner).fit(own[train], outcome[train])
        chances[name] = fitted.predict_proba(own.loc[rows])
    return chances, outcome[rows].to_numpy()
