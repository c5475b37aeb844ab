"""Tasks to blend: those of `members/`, and others that are made here from match results or by simulation."""

import functools
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from measure import data

MEMBERS = "votes diamond-cuts diamond-grades diamond-prices medical-spending flight-delays hotel-rates".split()  # noqa: SIM905
CACHE = Path(tempfile.gettempdir(), "matchday-kit-tasks")  # training the members takes minutes


class Task(NamedTuple):
    """Forecasts are (members, rows) or (members, rows, classes)."""

    names: np.ndarray
    oof: np.ndarray
    oof_truth: np.ndarray
    test: np.ndarray
    test_truth: np.ndarray


def learners(classify: bool) -> dict[str, object]:
    from sklearn import ensemble, linear_model, neighbors, neural_network, tree

    def make(module: object, name: str, **settings: object) -> object:
        return getattr(module, name + ("Classifier" if classify else "Regressor"))(**settings)

    return {
        "boosting": make(ensemble, "HistGradientBoosting", max_iter=80, max_depth=4, random_state=0),
        "boosting, resampled": make(
            ensemble, "HistGradientBoosting", max_iter=80, max_depth=4, max_features=0.5, random_state=1
        ),
        "deep boosting": make(ensemble, "HistGradientBoosting", max_iter=60, early_stopping=False, random_state=0),
        "forest": make(
            ensemble, "RandomForest", n_estimators=30, min_samples_leaf=10, max_features=0.3, random_state=0
        ),
        "trees": make(ensemble, "ExtraTrees", n_estimators=40, min_samples_leaf=5, max_features=0.5, random_state=0),
        "linear": linear_model.LogisticRegression() if classify else linear_model.Ridge(),
        "neighbours": make(neighbors, "KNeighbors", n_neighbors=60),
        "network": make(neural_network, "MLP", hidden_layer_sizes=32, max_iter=30, random_state=0),
        "tree": make(tree, "DecisionTree", max_depth=6, min_samples_leaf=40, random_state=0),
    }


def train(features: np.ndarray, target: np.ndarray, classify: bool) -> Task:
    """Nine learners, in three folds of the first 40% of the rows. The test forecasts are the folds' mean."""
    from sklearn.base import clone
    from sklearn.model_selection import KFold

    warnings.filterwarnings("ignore", "Stochastic Optimizer")
    known = len(target) * 2 // 5
    features = (features - features[:known].mean(axis=0)) / features[:known].std(axis=0)
    centre, unit = (0, 1) if classify else (target[:known].mean(), target[:known].std())
    members = {}
    for name, learner in learners(classify).items():
        folds = list(KFold(3, shuffle=True, random_state=0).split(range(known)))
        fitted = [clone(learner).fit(features[rows], (target[rows] - centre) / unit) for rows, _ in folds]
        forecasts = [(one.predict_proba if classify else one.predict)(features) * unit + centre for one in fitted]
        members[name] = np.mean(forecasts, axis=0)
        for (_, held_out), own in zip(folds, forecasts, strict=True):
            members[name][held_out] = own[held_out]
    values = np.array(list(members.values()), np.float32)
    values = values[..., 1] if values.shape[2:] == (2,) else values
    return Task(np.array(list(members)), values[:, :known], target[:known], values[:, known:], target[known:])


def form_of(*source: str) -> tuple[np.ndarray, pd.DataFrame]:
    """Both sides' mean scores for and against in their previous 5, 20 and 60 matches, and the matches."""
    import kit

    warnings.simplefilter("ignore", kit.KitWarning)
    matches = kit.read_results(data(*source)).matches
    sides = [
        matches[[f"{side}_team", f"{side}_score", f"{other}_score"]].set_axis(["team", "own", "other"], axis=1)
        for side, other in (("home", "away"), ("away", "home"))
    ]
    long = pd.concat(sides, keys=["home", "away"]).swaplevel().sort_index(level=0, sort_remaining=False)
    by_team = long.groupby("team")[["own", "other"]]
    means = pd.concat(
        [by_team.transform(lambda past, n=n: past.shift().rolling(n, 1).mean()) for n in (5, 20, 60)],
        axis=1,
        ignore_index=True,
    )
    wide = means.unstack().dropna()[-24_000:]
    return wide.to_numpy(), matches.loc[wide.index]


def nba_points() -> Task:
    """In order of time, while scoring rises past all that the members saw."""
    features, matches = form_of("nba", "games.csv")
    return train(features, (matches["home_score"] + matches["away_score"]).to_numpy(float), classify=False)


def nba_wins() -> Task:
    features, matches = form_of("nba", "games.csv")
    return train(features, (matches["home_score"] > matches["away_score"]).to_numpy(int), classify=True)


def international_goals() -> Task:
    """The home side's goals: counts with a long tail, in order of time."""
    features, matches = form_of("international", "results.csv")
    task = train(features, matches["home_score"].to_numpy(float), classify=False)
    return task._replace(oof=task.oof.clip(0), test=task.test.clip(0))


def claims() -> Task:
    """Simulated insurance claims: mostly zero, with a log-normal tail."""
    random = np.random.default_rng(1)
    features = random.standard_t(5, (24_000, 8))
    risk = (
        np.tanh(features[:, 0] * features[:, 1]) + 0.5 * np.sin(2 * features[:, 2]) + 0.3 * features[:, 3].clip(-3, 3)
    )
    return train(features, random.poisson(0.4 * np.exp(risk)) * random.lognormal(5, 1, len(risk)), classify=False)


def simulated_classes(shares: list[float]) -> Task:
    from sklearn.datasets import make_classification

    features, target = make_classification(
        24_000, 16, n_informative=8, n_classes=len(shares), weights=shares, flip_y=0.02, random_state=2
    )
    return train(features, target, classify=True)


def football() -> Task:
    """Seventeen forecasters from 2009-07-01 on, in order of time. The four seasons before serve as `oof`."""
    from forecasters import forecasters

    (past, past_truth), (chances, truth) = (
        forecasters("2005-07-01", "2009-06-30"),
        forecasters("2009-07-01", "2026-06-30"),
    )
    return Task(
        np.array(list(chances)), np.array(list(past.values())), past_truth, np.array(list(chances.values())), truth
    )


ADDED: dict[str, Callable[[], Task]] = {
    "football": football,
    "nba-points": nba_points,
    "nba-wins": nba_wins,
    "international-goals": international_goals,
    "claims": claims,
    "rare-events": functools.partial(simulated_classes, [0.96, 0.04]),
    "uneven-classes": functools.partial(simulated_classes, [0.5, 0.3, 0.15, 0.05]),
}


@functools.cache
def load(name: str) -> Task:
    path = data("members", f"{name}.npz") if name in MEMBERS else CACHE / f"{name}.npz"
    if name in ADDED and not path.exists():
        CACHE.mkdir(exist_ok=True)
        np.savez(path, **ADDED[name]()._asdict())
    with np.load(path) as arrays:
        return Task(*(arrays[field] for field in Task._fields))
