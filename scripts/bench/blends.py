"""Blends of football forecasts

Seventeen forecasters (the kit's models, and scikit-learn's on form features) of football matches from 2009-07-01 on,
and seven real entries of March Mania 2017. A figure is the gain in private log loss over the publicly best member, as a
mean over 20 random public sets. By default the kit knows only the scores; "told" adds the public set's size, and that
it is random. The baseline is the best in hindsight of that member, a plain mean, a mean of the best three, and
exponential weights (the kit's, or the source notebook's). Intervals are paired, 95%, and cover the draw of both the
public set and the matches.
"""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
import tasks
from forecasters import OUTCOMES
from measure import Gap, data, heading, paired, report, report_gain

import kit
from kit.submissions.losses import log_loss

SPLITS = 20
NOTEBOOK_SHARPNESS = 490
Blender = Callable[[np.ndarray], np.ndarray]  # from the members' public scores to the blend's chances


def simple_weights(scores: np.ndarray) -> dict[str, np.ndarray]:
    rank = scores.argsort().argsort()
    return {
        "best member": rank == 0,
        "plain mean": np.full(len(scores), 1 / len(scores)),
        "mean of three": (rank < 3) / 3,
        "exponential": kit.exponential_weights(scores),
        "notebook": kit.exponential_weights(scores, NOTEBOOK_SHARPNESS),
    }


def compare(what: str, chances: np.ndarray, truth: np.ndarray, rows: int, blend: Blender) -> None:
    """One row of the table, from the members' (members, matches, outcomes) chances."""
    losses, private = np.array([log_loss(own, truth) for own in chances]), {}
    for seed in range(SPLITS):
        public = np.random.default_rng(seed).permutation(len(truth)) < rows
        scores = losses[:, public].mean(axis=1).round(5)
        blends = {name: np.tensordot(weights, chances, 1) for name, weights in simple_weights(scores).items()}
        for name, own in (blends | {"kit": blend(scores)}).items():
            private.setdefault(name, []).append(np.where(public, np.nan, log_loss(own, truth)))
    gains = {name: np.nanmean(np.subtract(private["best member"], own)) for name, own in private.items()}
    ours, rival = gains.pop("kit"), max(gains, key=gains.get)
    lead = pd.DataFrame(np.subtract(private[rival], private["kit"]))
    margin = np.hypot(paired(lead.mean(axis=1)).margin, paired(lead.mean(axis=0).dropna()).margin)
    report_gain(what, f"{ours:.4f}", f"{rival} {gains[rival]:.4f}", Gap(ours - gains[rival], margin))


def football() -> None:
    task = tasks.load("football")
    members = [pd.DataFrame(own, columns=OUTCOMES).reset_index(names="id") for own in task.test]
    truth = np.eye(3)[task.test_truth]

    def blender(**options: object) -> Blender:
        return lambda scores: kit.blend(members, scores, metric="log-loss", **options).submission[OUTCOMES].to_numpy()

    for rows in (11_656, 700, 60):
        what = f"football, {rows:,} of {len(truth):,} rows public"
        compare(what, task.test, truth, rows, blender())
        compare(f"{what}, told", task.test, truth, rows, blender(public_rows=rows, public_split="random"))

    errors = []
    for seed in range(SPLITS):
        public = np.random.default_rng(seed).permutation(len(truth)) < 15_000
        scores = [log_loss(own[public], truth[public]).mean().round(5) for own in task.test]
        blended = kit.blend(members, scores, metric="log-loss", public_rows=15_000, public_split="random")
        real = log_loss(blended.submission[OUTCOMES].to_numpy()[public], truth[public]).mean()
        errors.append(abs(blended.predicted_score.score - real))
    error = np.mean(errors)
    report(
        "predicted public log loss, 15,000 rows, told: mean error", f"{error:.5f}", "", "", "<= 0.0005", error <= 5e-4
    )


def march_mania() -> None:
    games = pd.read_csv(data("march-mania", "2025", "MNCAATourneyCompactResults.csv"))
    games = games[(games["Season"] == 2017) & (games["DayNum"] >= 136)]
    low, high = np.sort(games[["WTeamID", "LTeamID"]].to_numpy()).T
    ids, won = [f"2017_{a}_{b}" for a, b in zip(low, high, strict=True)], (games["WTeamID"] == low).to_numpy()
    entries = [pd.read_csv(path) for path in sorted(data("march-mania", "entries-2017").iterdir())]

    def chances(entry: pd.DataFrame) -> np.ndarray:
        said = entry.set_index(entry.columns[0]).iloc[:, 0][ids].clip(0, 1).to_numpy()
        return np.column_stack([said, 1 - said])

    compare(
        f"March Mania, 32 of {len(ids)} games public",
        np.array([chances(entry) for entry in entries]),
        np.column_stack([won, ~won]),
        32,
        lambda scores: chances(kit.blend(entries, scores, metric="log-loss").submission),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", kit.KitWarning)
    heading()
    football()
    march_mania()
