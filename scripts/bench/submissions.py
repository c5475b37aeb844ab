"""Files

Whole processes on simulated files. `kit blend` runs its default method, from the members' true public scores, against
the source notebook's exponential blend in plain pandas, which does less. One row runs that same recipe in the kit. The
validator's baseline only reads both files. Splitting the text and converting its numbers takes most of a blend's time.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import heading, kit_command, peer_command, race, report, run

from kit.submissions.losses import log_loss
from kit.tables import write_table

ROWS = 72_711
OUTCOMES = ["home", "draw", "away"]
RECIPE = ["--metric", "log-loss", "--sharpness", 490, "--shift", "home:draw=0.001", "--shift", "home:away=0.0015"]
RECIPE += ["--clip", "home=0.1:0.95", "--clip", "away=0.05:0.9", "--clip", "draw=0.125:0.325"]


def write_members(folder: Path, members: int, rows: int, shuffled: bool = False) -> Path:
    """Members that see one truth through their own noise, and their manifest, with scores on 30% of the rows.

    As real entries are: unsorted ids, half in float32 and half in float64, columns in two orders.
    """
    random = np.random.default_rng(rows)
    ids, logits = 17_000_000 + random.permutation(rows), random.normal(0, 0.6, (rows, 3))
    truth, public = np.eye(3)[(logits + random.gumbel(size=logits.shape)).argmax(axis=1)], random.random(rows) < 0.3
    write_table(pd.DataFrame({"id": ids, "home": 0.333, "draw": 0.333, "away": 0.333}), folder / "sample.csv")
    scores = {}
    for number in range(members):
        odds = np.exp(logits + random.normal(0, random.uniform(0.1, 0.4), logits.shape))
        values = (odds / odds.sum(axis=1, keepdims=True)).astype(np.float32 if number % 2 else np.float64)
        member = pd.DataFrame(values, ids, OUTCOMES).reset_index(names="id")
        member = member[["id", "home", "away", "draw"]] if number % 3 else member
        write_table(member.sample(frac=1, random_state=number) if shuffled else member, folder / f"{number}.csv")
        scores[f"{number}.csv"] = round(float(log_loss(values[public], truth[public]).mean()), 5)
    write_table(pd.DataFrame({"file": list(scores), "score": scores.values()}), folder / "manifest.csv")
    return folder / "manifest.csv"


def default_blend(manifest: Path) -> list[object]:
    return kit_command("blend", manifest, "--metric", "log-loss", "-o", manifest.with_name("ours.csv"), cached=False)


def blend(manifest: Path, what: str, target: float, rounds: int) -> None:
    pandas = peer_command("pandas_blend.py", manifest, manifest.with_name("theirs.csv"))
    ours, theirs = race(default_blend(manifest), pandas, rounds=rounds)
    speed, times = theirs.seconds / ours.seconds, (f"{ours.seconds:.2f} s", f"{theirs.seconds:.2f} s")
    met = speed >= target and "method leaderboard" in ours.output
    report(f"`kit blend`, 17 files, {what}", *times, f"{speed:.1f}x", f">= {target}x", met)


def notebook_recipe(manifest: Path, what: str) -> None:
    outputs = manifest.with_name("ours.csv"), manifest.with_name("theirs.csv")
    ours, theirs = race(
        kit_command("blend", manifest, *RECIPE, "-o", outputs[0], cached=False),
        peer_command("pandas_blend.py", manifest, outputs[1]),
        rounds=5,
    )
    first, second = (pd.read_csv(path, index_col="id") for path in outputs)
    gap, speed = (first - second).abs().max(skipna=False).max(skipna=False), theirs.seconds / ours.seconds
    figures = f"{ours.seconds:.2f} s", f"{theirs.seconds:.2f} s", f"{speed:.1f}x, equal to {gap:.0e}"
    report(f"the notebook's recipe, {what}", *figures, ">= 2x, 1e-9", speed >= 2 and gap <= 1e-9)


def validate(folder: Path, what: str) -> None:
    entry, sample = folder / "0.csv", folder / "sample.csv"
    ours, theirs = race(
        kit_command("validate", entry, "--sample", sample, "--metric", "log-loss"),
        peer_command("pandas_read.py", entry, sample),
        rounds=7,
    )
    share = ours.seconds / theirs.seconds
    times = f"{ours.seconds:.2f} s", f"{theirs.seconds:.2f} s"
    report(f"`kit validate`, {what}", *times, f"{share:.2f} of the time", "<= 1.25", share <= 1.25)


def main(folder: Path) -> None:
    manifest, what = write_members(folder, 17, ROWS), f"{ROWS:,} rows"
    blend(manifest, what, target=2, rounds=7)
    notebook_recipe(manifest, what)
    validate(folder, what)
    for shuffled in (False, True):
        what = f"{10 * ROWS:,} rows{', each file shuffled' if shuffled else ''}"
        blend(write_members(folder, 17, 10 * ROWS, shuffled), what, target=3, rounds=3)
    ours = run(default_blend(write_members(folder, 100, 1_000_000)))
    met = ours.gigabytes <= 6 and "method leaderboard" in ours.output
    report("`kit blend`, 100 files, 1,000,000 rows", ours.cost, "", "", "<= 6 GB", met)


if __name__ == "__main__":
    heading()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
