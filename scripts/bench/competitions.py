"""Football Match Probability Prediction

The football model was measured on converted results (all of `football/`), not on the competition's files, and has no
leaderboard score. It is tested from 2020-07-01. The baselines get the same features for each of the twenty matches,
their means and the league, and are tuned on the last tenth of the training rows, then refitted on all. The timed folder
repeats those rows under new ids and leagues. Intervals are paired, 95%.
"""

import tempfile
import time
import warnings
from itertools import product
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from measure import data, heading, kit_command, paired, report, report_gain, run
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from kit.competitions import Football
from kit.submissions import losses
from kit.tables import write_table

TRAIN_ROWS, TEST_ROWS = 110_938, 72_711


def flat_features(football: Football, rows) -> np.ndarray:
    inputs = football._encoder.inputs(rows)
    means, leagues = inputs.steps.mean(axis=1), np.eye(len(football._encoder.leagues) + 1)[inputs.league]
    parts = inputs.steps, means, means[:, 0] - means[:, 1], inputs.step_league[:, -1], inputs.context, leagues
    return np.hstack([part.reshape(len(part), -1) for part in parts]).astype(np.float32)


def tuned_logistic(train: np.ndarray, outcome: np.ndarray, cut: int, test: np.ndarray) -> np.ndarray:
    def fit(c: float, end: int | None) -> LogisticRegression:
        return LogisticRegression(C=c, max_iter=300).fit(train[:end], outcome[:end])

    best = min(np.logspace(-4, -1, 7), key=lambda c: log_loss(outcome[cut:], fit(c, cut).predict_proba(train[cut:])))
    return fit(best, None).predict_proba(test)


def tuned_lightgbm(train: np.ndarray, outcome: np.ndarray, cut: int, test: np.ndarray) -> np.ndarray:
    fixed = {"objective": "multiclass", "num_class": 3, "learning_rate": 0.04, "max_bin": 63, "verbose": -1}
    fixed |= {"min_data_in_leaf": 200, "feature_fraction": 0.3, "lambda_l2": 10}
    early, late = lightgbm.Dataset(train[:cut], outcome[:cut]), lightgbm.Dataset(train[cut:], outcome[cut:])
    trials = []
    for leaves, extra_trees in product((4, 8, 24), (False, True)):
        settings = fixed | {"num_leaves": leaves, "extra_trees": extra_trees}
        stop = lightgbm.early_stopping(50, verbose=False)
        trial = lightgbm.train(settings, early, 2000, valid_sets=[late], callbacks=[stop])
        trials.append((trial.best_score["valid_0"]["multi_logloss"], trial.best_iteration, settings))
    _, rounds, settings = min(trials, key=lambda trial: trial[0])
    return lightgbm.train(settings, lightgbm.Dataset(train, outcome), rounds).predict(test)


def football_accuracy(folder: Path) -> None:
    football = Football(folder)
    truth = pd.get_dummies(pd.read_csv(folder / "truth.csv")["target"])[["home", "draw", "away"]].to_numpy()
    began = time.perf_counter()
    ours = losses.log_loss(football.forecast()[["home", "draw", "away"]].to_numpy(), truth)
    seconds = time.perf_counter() - began
    train, test = (flat_features(football, rows) for rows in (football._train, football._test))
    for name, tuned in (("logistic regression", tuned_logistic), ("LightGBM", tuned_lightgbm)):
        began = time.perf_counter()
        theirs = losses.log_loss(tuned(train, football._train.outcome, football._valid_start, test), truth)
        report_gain(
            f"football, {len(truth):,} test rows, log loss; time with tuning",
            f"{ours.mean():.4f}; {seconds:.0f} s",
            f"{name} {theirs.mean():.4f}; {time.perf_counter() - began:.0f} s",
            paired(ours - theirs),
            "<= -0.002",
            ours.mean() <= theirs.mean() - 0.002,
        )


def football_speed(converted: Path, folder: Path) -> None:
    random = np.random.default_rng(0)
    for name, rows, first_id in (("train", TRAIN_ROWS, 0), ("test", TEST_ROWS, TRAIN_ROWS)):
        table = pd.read_csv(converted / f"{name}.csv").sample(rows, replace=True, random_state=0, ignore_index=True)
        table["id"] = first_id + table.index
        table[table.filter(like="league_id").columns] += 10 * random.integers(100, size=(rows, 1))
        table[table.filter(like="rating").columns] *= 1 + 1e-9  # as many digits as the real files have
        table[table.filter(like="coach").columns] = random.integers(10**5, 10**6, (rows, 1)).repeat(22, axis=1)
        write_table(table, folder / f"{name}.csv")
    write_table(table[["id"]].assign(home=0.333, draw=0.333, away=0.333), folder / "sample_submission.csv")
    ours = run(kit_command("compete", "football", folder, "-o", folder / "out.csv", cached=False))
    what = f"`kit compete football`, {TRAIN_ROWS:,} and {TEST_ROWS:,} rows, first time"
    report(what, ours.cost, "", "", "< 180 s, < 3 GB", ours.seconds < 180 and ours.gigabytes < 3)


def main() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        converted = Football.convert(data("football"), Path(folder, "converted"), test_from="2020-07-01")
        football_accuracy(converted)
        football_speed(converted, Path(folder, "large"))


if __name__ == "__main__":
    heading()
    main()
