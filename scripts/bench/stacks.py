"""Blends from out-of-fold forecasts

The default `kit.blend`, fitted to each task's out-of-fold forecasts and scored on all of its test rows. Beside it is
whichever peer scores best on those test rows: a plain mean, the best member out of fold, Caruana's hill climbing,
`hillclimbers` with negative weights (it takes one column), or a ridge or logistic stack with a cross-validated penalty.
For labels the peers fit chances, and then tune a threshold, class weights or cuts. A lead is in paired standard errors,
from 200 bootstrap samples. Cases under 1.96 are within noise, and are counted but not listed. The added tasks are those
of `scripts/bench/tasks.py`. Test rows were in view while the fits were designed, and `flight-delays` and `hotel-rates`
are split by time. The timed AUC fit is of simulated members in `.npy` files: the whole command, with cross-validation,
against the peers' fits alone. `hillclimbers` is timed on 10 members and 50,000 rows, which its cost of members squared
x rows makes 250 times less work.
"""

import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import tasks
from measure import heading, kit_command, report, run, workers
from peers import ensembles

import kit
from kit.submissions import Judging, Kind, find_metric

NOISE = 1.96  # standard errors
ASKED = {
    "votes": "log-loss auc f1 mcc accuracy",
    "diamond-cuts": "log-loss accuracy qwk map@3",
    "diamond-grades": "rmse mae qwk",
    "diamond-prices": "rmse rmsle mae r2 mape",
    "medical-spending": "rmse",
    "flight-delays": "rmse",
    "hotel-rates": "rmse",
}
ADDED = {
    "football": "log-loss",
    "nba-points": "rmse smape",
    "nba-wins": "auc",
    "international-goals": "mae",
    "claims": "rmse pinball@0.9",
    "rare-events": "average-precision f1",
    "uneven-classes": "log-loss macro-f1 balanced-accuracy",
}


def loss(name: str, truth: np.ndarray, submitted: np.ndarray) -> float:
    metric = find_metric(name)
    if submitted.ndim == 2 and metric.reads != "lists":
        columns = list(map(str, range(submitted.shape[1])))
        return Judging(Kind.MULTI_CLASS, metric, "given").score(submitted, np.eye(len(columns))[truth], columns)
    submitted = submitted.clip(metric.least) if metric.reads == "numbers" else submitted
    return metric.of_column(submitted, truth) * (-1 if metric.higher_is_better else 1)


def peers(task: tasks.Task, name: str) -> dict[str, np.ndarray]:
    metric, (past, future) = find_metric(name), (values.astype(float) for values in (task.oof, task.test))
    are_chances = past.ndim == 3 or set(np.unique(task.oof_truth)) == {0, 1}
    guide = name if metric.reads not in ("labels", "lists") else "log-loss" if are_chances else "mse"
    given = past, task.oof_truth, future
    blends = {"hill climbing": ensembles.hill_climb(*given, partial(loss, guide))}
    best = np.argmin([loss(guide, task.oof_truth, member) for member in past])
    blends |= {"plain mean": (past.mean(axis=0), future.mean(axis=0)), "best member": (past[best], future[best])}
    blends["stack"] = ensembles.logistic(*given) if are_chances else ensembles.ridge(*given, metric.pool == "log1p")
    if past.ndim == 2:
        blends["hillclimbers"] = ensembles.hillclimbers(*given, partial(loss, guide))
    if metric.decision == "top":
        return {peer: (-blend).argsort(axis=1)[:, : metric.top] for peer, (_, blend) in blends.items()}
    if metric.decision is None or len(np.unique(task.oof_truth)) > 30:
        return {peer: blend for peer, (_, blend) in blends.items()}
    decide = partial(ensembles.decide, loss=partial(loss, name), ordered=metric.decision == "cuts")
    return {peer: decide(own, task.oof_truth, blend) for peer, (own, blend) in blends.items()}


def ours(task: tasks.Task, name: str, **options: object) -> tuple[np.ndarray, kit.Blend]:
    blended = kit.blend(task.test, out_of_fold=task.oof, truth=task.oof_truth, metric=name, progress=False, **options)
    submitted = blended.submission.iloc[:, 1:].to_numpy().squeeze()
    return np.array([cell.split() for cell in submitted], int) if submitted.dtype == object else submitted, blended


def lead(name: str, truth: np.ndarray, own: np.ndarray, theirs: np.ndarray) -> float:
    samples = np.random.default_rng(0).integers(len(truth), size=(200, len(truth)))
    gaps = [loss(name, truth[rows], theirs[rows]) - loss(name, truth[rows], own[rows]) for rows in samples]
    return (loss(name, truth, theirs) - loss(name, truth, own)) / (np.std(gaps) + 1e-300)


def compare(task_name: str, name: str) -> tuple[float, list[str]]:
    warnings.simplefilter("ignore")
    task = tasks.load(task_name)
    (own, blended), others = ours(task, name), peers(task, name)
    score = partial(loss, name, task.test_truth)
    peer = min(others, key=lambda peer: score(others[peer]))
    ahead = lead(name, task.test_truth, own, others[peer])
    scores = f"{abs(score(own)):.5g} ({blended.recipe.method})", f"{abs(score(others[peer])):.5g} ({peer})"
    return ahead, [f"{task_name}, {name}", *scores, f"{ahead:+.1f}"]


def accuracy() -> None:
    for what, group in (("`members/`", ASKED), ("the added tasks", ADDED)):
        cells = [(task, name) for task, names in group.items() for name in names.split() if tasks.load(task)]
        with workers() as pool:
            found = list(pool.map(compare, *zip(*cells, strict=True)))
        leads = np.array([ahead for ahead, _ in found])
        tally = f"{sum(leads >= NOISE)} ahead, {sum(abs(leads) < NOISE)} within noise, {sum(leads <= -NOISE)} behind"
        middle = f"median lead {np.median(leads):+.1f}" + ", within noise" * bool(abs(np.median(leads)) < NOISE)
        report(f"{what}: {len(leads)} cases", tally, "the best peer of each", middle, "none below -1", min(leads) >= -1)
        for ahead, row in found:
            if abs(ahead) >= NOISE:
                report(*row)


def vectorised_auc_climb(past: np.ndarray, truth: np.ndarray, future: np.ndarray) -> np.ndarray:
    """Greedy selection with replacement that ranks all candidates at once, until five rounds gain nothing."""
    picks, total, best = np.zeros(len(past)), np.zeros(past.shape[1], past.dtype), (-1.0, None, 0)
    places = np.arange(len(truth), dtype=float)
    for size in range(1, 101):
        rank_sums = truth[(total + past).argsort(axis=1)] @ places
        picks[rank_sums.argmax()] += 1
        total += past[rank_sums.argmax()]
        best = max(best, (rank_sums.max(), picks / size, size), key=lambda step: step[0])
        if size >= best[2] + 5:
            break
    return best[1] @ future


def speed(folder: Path, members: int = 50, rows: int = 500_000) -> None:
    random = np.random.default_rng(0)
    causes = random.normal(0, 0.5, (8, 2 * rows)).astype(np.float32)
    truth = causes.sum(axis=0) + random.logistic(size=2 * rows) > 1
    values = np.empty((members, 2 * rows), np.float32)
    for at in range(members):
        odds = random.uniform(0.5, 1.1, 8) @ causes + random.normal(-1, random.uniform(0.3, 0.8), 2 * rows)
        values[at] = 1 / (1 + np.exp(-odds))
        np.save(folder / f"oof_{at}.npy", values[at, :rows])
        np.save(folder / f"test_{at}.npy", values[at, rows:])
    pd.DataFrame({"id": range(rows), "won": 1 * truth[:rows]}).to_csv(folder / "train.csv", index=False)
    pd.DataFrame({"id": range(rows, 2 * rows), "won": 0.5}).to_csv(folder / "sample.csv", index=False)

    files = ["--truth", folder / "train.csv", "--sample", folder / "sample.csv", "-o", folder / "out.csv"]
    own = run(kit_command("blend", folder, "--target", "won", "--metric", "auc", *files, cached=False))
    auc = -loss("auc", truth[rows:], pd.read_csv(folder / "out.csv")["won"].to_numpy())
    start = time.perf_counter()
    their_auc = -loss("auc", truth[rows:], vectorised_auc_climb(values[:, :rows], truth[:rows], values[:, rows:]))
    theirs = time.perf_counter() - start
    ratio, what = theirs / own.seconds, f"AUC, {members} members of {rows:,} rows, against"
    met = ratio >= 2 and auc >= their_auc and own.gigabytes < 2
    figures = f"{own.cost}; {auc:.5f}", f"{theirs:.1f} s; {their_auc:.5f}", f"{ratio:.1f}x"
    report(f"{what} a vectorised NumPy hill climb", *figures, ">= 2x, no worse, < 2 GB", met)
    start, part = time.perf_counter(), values[:10, :50_000]
    ensembles.hillclimbers(part, truth[:50_000], part, partial(loss, "auc"))
    theirs = (time.perf_counter() - start) * (members / 10) ** 2 * rows / 50_000
    ratio = theirs / own.seconds
    report(
        f"{what} `hillclimbers`", own.cost, f"about {theirs:.0f} s, scaled up", f"{ratio:.0f}x", ">= 10x", ratio >= 10
    )


if __name__ == "__main__":
    heading()
    if sys.argv[1:] != ["--speed"]:
        accuracy()
    with tempfile.TemporaryDirectory() as scratch:
        speed(Path(scratch))
