"""Competitions

The football model was measured on converted results (all of `football/`), not on the competition's files, and has no
leaderboard score. It is tested from 2020-07-01. The baselines get the same features for each of the twenty matches,
their means and the league, and are tuned on the last tenth of the training rows, then refitted on all. The timed folder
repeats those rows under new ids and leagues. March Mania's baselines are refitted on the tournaments before each
season, and the ridge penalty is chosen on those before 2003. Its timed folder is simulated. Intervals are paired, 95%.
"""

import tempfile
import time
import warnings
from itertools import product
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from measure import data, heading, kit_command, report, run
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss

from kit.competitions import Football, MarchMania
from kit.submissions import losses
from kit.tables import write_table

TRAIN_ROWS, TEST_ROWS = 110_938, 72_711
FIRST, LAST = 2003, 2016


def paired(ours: np.ndarray, theirs: np.ndarray) -> str:
    gap = ours - theirs
    return f"{gap.mean():+.4f} ± {1.96 * gap.std() / np.sqrt(len(gap)):.4f}"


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
        report(
            f"football, {len(truth):,} test rows, log loss; time with tuning",
            f"{ours.mean():.4f}; {seconds:.0f} s",
            f"{name} {theirs.mean():.4f}; {time.perf_counter() - began:.0f} s",
            paired(ours, theirs),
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


def ridge_strengths(games: pd.DataFrame, penalty: float) -> pd.Series:
    seasons = {}
    for season, own in games.groupby("Season"):
        teams, sides = np.unique(own[["WTeamID", "LTeamID"]].to_numpy(), return_inverse=True)
        venue = own["WLoc"].map({"H": 1, "A": -1, "N": 0})
        columns = np.column_stack([sides.reshape(-1, 2), np.full(len(own), len(teams))]).ravel()
        values = np.column_stack([np.ones(len(own)), -np.ones(len(own)), venue]).ravel()
        design = csr_array((values, (np.arange(len(own)).repeat(3), columns))).toarray()
        fitted = Ridge(penalty, fit_intercept=False).fit(design, own["WScore"] - own["LScore"])
        seasons[season] = pd.Series(fitted.coef_[:-1], teams)
    return pd.concat(seasons)


def brier_of(strengths: pd.Series, games: pd.DataFrame, first: int, last: int) -> np.ndarray:
    """Of each game, by a logistic regression of earlier tournaments on the gap in strength."""
    winner, loser = (strengths.loc[list(games[["Season", side]].itertuples(False))] for side in ("WTeamID", "LTeamID"))
    gap, scores = (winner.to_numpy() - loser.to_numpy())[:, None], []
    for season in range(first, last + 1):
        past = gap[games["Season"] < season]
        fitted = LogisticRegression(fit_intercept=False).fit(np.vstack([past, -past]), np.repeat([1, 0], len(past)))
        scores.append(fitted.predict_proba(gap[games["Season"] == season])[:, 0] ** 2)
    return np.concatenate(scores)


def march_accuracy() -> None:
    folder = data("march-mania", "2025")
    games, regular, seeds = (
        pd.read_csv(folder / f"M{name}.csv").query("Season <= @LAST", local_dict={"LAST": LAST})
        for name in ("NCAATourneyCompactResults", "RegularSeasonCompactResults", "NCAATourneySeeds")
    )
    past = MarchMania(folder).backtest(FIRST, LAST).games
    ours = ((past["Pred"] - past["won"]) ** 2).to_numpy()
    ridges = (ridge_strengths(regular, penalty) for penalty in (0.1, 0.3, 1, 3, 10))
    baselines = {
        "seeds": seeds.set_index(["Season", "TeamID"])["Seed"].str[1:3].astype(float),
        "ridge": min(ridges, key=lambda strengths: brier_of(strengths, games, 1990, FIRST - 1).mean()),
    }
    for name, strengths in baselines.items():
        theirs = brier_of(strengths, games, FIRST, LAST)
        what = f"March Mania, {len(ours)} men's games of {FIRST} to {LAST}, Brier score"
        met = ours.mean() < theirs.mean()
        report(what, f"{ours.mean():.4f}", f"{name} {theirs.mean():.4f}", paired(ours, theirs), "lower", met)


def march_speed(folder: Path) -> None:
    MarchMania.simulate(folder, seasons=28, teams=363)
    games = sum(len(pd.read_csv(path)) for path in folder.glob("*Results.csv"))
    ours = run(kit_command("compete", "march-mania", folder, "-o", folder / "out.csv", cached=False))
    what = f"`kit compete march-mania`, {len(pd.read_csv(folder / 'out.csv')):,} pairs from {games:,} games, first time"
    report(what, ours.cost, "", "", "< 30 s", ours.seconds < 30)


def main() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        converted = Football.convert(data("football"), Path(folder, "converted"), test_from="2020-07-01")
        football_accuracy(converted)
        football_speed(converted, Path(folder, "large"))
        march_accuracy()
        march_speed(Path(folder, "march"))


if __name__ == "__main__":
    heading()
    main()
