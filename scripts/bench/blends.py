"""Blends

Seventeen forecasters (the kit's models, and scikit-learn's on form features) of football matches from 2009-07-01 on.
Gains are in log loss, as means over 40 random public sets. The fit to labels is of home wins, without cross-validation,
on the first half of the matches, and is scored on the second. The timed files are simulated, against pandas'
exponential blend.
"""

import contextlib
import io
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from forecasters import OUTCOMES, forecasters
from measure import data, heading, kit_command, peer_command, race, report, run
from sklearn import metrics

import kit
from kit.submissions.losses import log_loss
from kit.tables import write_table

SPLITS = 40


def as_members(chances: dict[str, np.ndarray], columns: list[str]) -> dict[str, pd.DataFrame]:
    return {name: pd.DataFrame(values, columns=columns).reset_index(names="id") for name, values in chances.items()}


def boards(chances: dict[str, np.ndarray], outcome: np.ndarray, rows: int, splits: int = SPLITS) -> pd.DataFrame:
    """For each random public set: private gains over the publicly best member, and the prediction's error."""
    members, truth = as_members(chances, OUTCOMES), np.eye(3)[outcome]
    losses = np.array([log_loss(values, truth) for values in chances.values()])
    trials = []
    for seed in range(splits):
        public = np.random.default_rng(seed).permutation(len(outcome)) < rows
        scores = losses[:, public].mean(axis=1).round(5)
        ours = kit.blend(members, scores, metric="log-loss", public_rows=rows)
        theirs = kit.blend(members, scores, metric="log-loss", sharpness=490)
        own, fixed = (log_loss(blend.submission[OUTCOMES].to_numpy(), truth) for blend in (ours, theirs))
        best, predicted = losses[scores.argmin(), ~public].mean(), ours.predicted_score
        error = abs(predicted.score - own[public].mean()) if predicted else np.nan
        doubted = ours.weights["remark"].str.contains("does not fit").sum()
        trials.append([best - own[~public].mean(), best - fixed[~public].mean(), error, doubted])
    return pd.DataFrame(trials, columns=["ours", "fixed", "error", "doubted"])


def from_scores(chances: dict[str, np.ndarray], outcome: np.ndarray) -> None:
    for rows, factor in ((round(0.3 * len(outcome)), 5), (700, 1), (60, 1)):
        ours, fixed, _, _ = boards(chances, outcome, rows).mean()
        what = f"private gain over the best member, {rows:,} of {len(outcome):,} rows public"
        met = ours >= max(factor * fixed, fixed)
        target = f">= {factor}x" if factor > 1 else "no worse"
        report(what, f"{ours:.4f}", f"b = 490: {fixed:.4f}", f"{ours - fixed:+.4f}", target, met)
    error = boards(chances, outcome, 15_000)["error"].mean(skipna=False)
    report("predicted public log loss, 15,000 rows, mean error", f"{error:.5f}", "", "", "<= 0.0005", error <= 5e-4)


def march_mania() -> None:
    """The real entries, with half of the 63 games as the public board."""
    games = pd.read_csv(data("march-mania", "2025", "MNCAATourneyCompactResults.csv"))
    games = games[(games["Season"] == 2017) & (games["DayNum"] >= 136)]
    low, high = np.sort(games[["WTeamID", "LTeamID"]].to_numpy()).T
    truth = pd.DataFrame(
        {"id": [f"2017_{a}_{b}" for a, b in zip(low, high, strict=True)], "pred": games["WTeamID"] == low}
    )
    entries = {path.name: pd.read_csv(path) for path in sorted(data("march-mania", "entries-2017").iterdir())}
    gains = []
    for seed in range(SPLITS):
        public = truth.sample(frac=0.5, random_state=seed)
        private = partial(kit.score, truth=truth.drop(public.index), metric="log-loss")
        scores = [round(kit.score(entry, public, metric="log-loss"), 5) for entry in entries.values()]
        best = private(list(entries.values())[np.argmin(scores)])
        blends = (kit.blend(entries, scores, metric="log-loss", sharpness=b).submission for b in (None, 490))
        gains.append([best - private(blended) for blended in blends])
    ours, fixed = np.mean(gains, axis=0)
    report(
        "the same for 7 real March Mania entries, 32 games public",
        f"{ours:.4f}",
        f"b = 490: {fixed:.4f}",
        f"{ours - fixed:+.4f}",
    )


def binary_loss(truth: np.ndarray, chance: np.ndarray) -> float:
    chance = np.clip(chance, 1e-15, 1 - 1e-15)
    return float(-np.log(np.where(truth, chance, 1 - chance)).mean())


def greedy_selection(
    past: np.ndarray, truth: np.ndarray, future: np.ndarray, loss: Callable, rounds: int = 100
) -> np.ndarray:
    """Caruana's ensemble selection, with replacement."""
    picks, total = np.zeros(len(past)), np.zeros(past.shape[1])
    for size in range(1, rounds + 1):
        best = np.argmin([loss(truth, (total + member) / size) for member in past])
        picks[best] += 1
        total += past[best]
    return picks @ future / rounds


def hill_climbing(past: np.ndarray, truth: np.ndarray, future: np.ndarray) -> np.ndarray:
    from hillclimbers import climb_hill

    past_frame, future_frame = (pd.DataFrame(values.T).rename(columns=str) for values in (past, future))
    options = {"objective": "minimize", "negative_weights": True, "plot_hill": False, "plot_hist": False}
    with contextlib.redirect_stdout(io.StringIO()):
        return climb_hill(
            pd.DataFrame({"y": truth}), past_frame, future_frame, "y", eval_metric=partial(binary_loss), **options
        )


def free_weights(past: np.ndarray, truth: np.ndarray, future: np.ndarray) -> np.ndarray:
    past_members, members = (as_members(dict(enumerate(values)), ["won"]) for values in (past, future))
    answers = pd.DataFrame({"won": truth * 1}).reset_index(names="id")
    options = {"metric": "log-loss", "method": "free", "cross_validate": False}
    blended = kit.blend(list(members.values()), out_of_fold=list(past_members.values()), truth=answers, **options)
    return blended.submission["won"].to_numpy()


def from_labels(chances: dict[str, np.ndarray], outcome: np.ndarray) -> None:
    """Home wins alone, since hillclimbers takes one column. Each fits on the first half and is scored on the second."""
    values, won, half = np.array([own[:, 0] for own in chances.values()]), outcome == 0, len(outcome) // 2
    figures = {}
    methods = {
        "kit": free_weights,
        "greedy selection on scikit-learn's log loss": partial(greedy_selection, loss=metrics.log_loss),
        "greedy selection on a bare NumPy one": partial(greedy_selection, loss=binary_loss),
        "hillclimbers on that": hill_climbing,
    }
    for name, method in methods.items():
        method(values[:, :200], won[:200], values[:, :200])  # imports are not timed
        start = time.perf_counter()
        blended = method(values[:, :half], won[:half], values[:, half:])
        figures[name] = binary_loss(won[half:], np.asarray(blended)), time.perf_counter() - start
    loss, seconds = figures.pop("kit")
    for name, (their_loss, theirs) in figures.items():
        met = loss <= their_loss and theirs >= 10 * seconds
        what = f"free weights from {half:,} labels against {name}; held-out log loss"
        report(
            what,
            f"{seconds:.3f} s; {loss:.5f}",
            f"{theirs:.2f} s; {their_loss:.5f}",
            f"{theirs / seconds:.0f}x",
            ">= 10x, no worse",
            met,
        )


def write_simulated(folder: Path, members: int, rows: int) -> Path:
    """Members that see one truth through their own noise, with their true scores on 30% of the rows."""
    random = np.random.default_rng(0)
    logits = random.normal(0, 0.6, (rows, 3))
    truth = np.eye(3)[(logits + random.gumbel(size=logits.shape)).argmax(axis=1)]
    scores = {}
    for number in range(members):
        odds = np.exp(logits + random.normal(0, random.uniform(0.1, 0.4), logits.shape))
        chances = (odds / odds.sum(axis=1, keepdims=True)).astype(np.float32 if number % 2 else np.float64)
        write_table(pd.DataFrame(chances, columns=OUTCOMES).reset_index(names="id"), folder / f"{number}.csv")
        scores[f"{number}.csv"] = round(log_loss(chances[: rows * 3 // 10], truth[: rows * 3 // 10]).mean(), 5)
    write_table(pd.DataFrame({"file": list(scores), "score": scores.values()}), folder / "manifest.csv")
    return folder / "manifest.csv"


def speed(folder: Path) -> None:
    def command(manifest: Path, rows: int) -> list[object]:
        return kit_command(
            "blend", manifest, "--metric", "log-loss", "--public-rows", rows * 3 // 10, "-o", folder / "out.csv"
        )

    manifest = write_simulated(folder, 17, 72_711)
    ours, theirs = race(
        command(manifest, 72_711), peer_command("pandas_blend.py", manifest, folder / "theirs.csv"), rounds=5
    )
    ratio = theirs.seconds / ours.seconds
    met = ratio >= 1 and "method leaderboard" in ours.output
    what = "`kit blend` by leaderboard, 17 files, 72,711 rows"
    report(what, f"{ours.seconds:.2f} s", f"{theirs.seconds:.2f} s", f"{ratio:.1f}x", ">= 1x", met)
    ours = run(command(write_simulated(folder, 100, 1_000_000), 1_000_000))
    met = ours.gigabytes <= 6 and "method leaderboard" in ours.output
    report(
        "the same, 100 files, 1,000,000 rows", f"{ours.seconds:.1f} s, {ours.gigabytes:.2f} GB", "", "", "<= 6 GB", met
    )


def main() -> None:
    warnings.simplefilter("ignore", kit.KitWarning)
    chances, outcome = forecasters("2009-07-01", "2026-06-30")
    from_scores(chances, outcome)
    march_mania()
    from_labels(chances, outcome)
    with tempfile.TemporaryDirectory() as folder:
        speed(Path(folder))


if __name__ == "__main__":
    heading()
    main()
