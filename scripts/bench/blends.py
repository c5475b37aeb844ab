"""Blends of football forecasts

Seventeen forecasters (the kit's models, and scikit-learn's on form features) of football matches from 2009-07-01 on.
Gains are in log loss, as means over 40 random public sets, and the kit is told their size and that they are random.
The targets are the gains of the first release, commit 659d922. The timed files are simulated, and go through the
default method, against pandas' exponential blend.
"""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import tasks
from forecasters import OUTCOMES
from measure import data, heading, kit_command, peer_command, race, report, run

import kit
from kit.submissions.losses import log_loss
from kit.tables import write_table

SPLITS = 40
FIRST_RELEASE = {11_656: 0.0028, 3000: 0.0017, 700: 0.0017, 60: 0.0111}  # by public rows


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
        ours = kit.blend(members, scores, metric="log-loss", public_rows=rows, public_split="random")
        theirs = kit.blend(members, scores, metric="log-loss", sharpness=490)
        own, fixed = (log_loss(blend.submission[OUTCOMES].to_numpy(), truth) for blend in (ours, theirs))
        best, predicted = losses[scores.argmin(), ~public].mean(), ours.predicted_score
        error = abs(predicted.score - own[public].mean()) if predicted else np.nan
        plain = log_loss(np.mean(list(chances.values()), axis=0), truth)
        trials.append([*(best - each[~public].mean() for each in (own, fixed, plain)), error])
    return pd.DataFrame(trials, columns=["ours", "fixed", "plain", "error"])


def from_scores(chances: dict[str, np.ndarray], outcome: np.ndarray) -> None:
    for rows, target in FIRST_RELEASE.items():
        ours, fixed, plain, _ = boards(chances, outcome, rows).mean()
        what = f"private gain over the best member, {rows:,} of {len(outcome):,} rows public"
        rivals = f"b = 490: {fixed:.4f}, mean {plain:.4f}"
        report(
            what, f"{ours:.4f}", rivals, f"{ours - max(fixed, plain):+.4f}", f">= {target}", round(ours, 4) >= target
        )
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
        command(manifest, 72_711), peer_command("pandas_blend.py", manifest, folder / "theirs.csv"), rounds=11
    )
    ratio = theirs.seconds / ours.seconds
    met = ratio >= 2 and "method leaderboard" in ours.output
    what = "`kit blend` by leaderboard, 17 files, 72,711 rows"
    report(what, f"{ours.seconds:.2f} s", f"{theirs.seconds:.2f} s", f"{ratio:.1f}x", ">= 2x", met)
    ours = run(command(write_simulated(folder, 100, 1_000_000), 1_000_000))
    met = ours.gigabytes <= 6 and "method leaderboard" in ours.output
    report(
        "the same, 100 files, 1,000,000 rows", f"{ours.seconds:.1f} s, {ours.gigabytes:.2f} GB", "", "", "<= 6 GB", met
    )


def main() -> None:
    warnings.simplefilter("ignore", kit.KitWarning)
    football = tasks.load("football")
    chances, outcome = dict(zip(map(str, football.names), football.test, strict=True)), football.test_truth
    from_scores(chances, outcome)
    march_mania()
    with tempfile.TemporaryDirectory() as folder:
        speed(Path(folder))


if __name__ == "__main__":
    heading()
    main()
