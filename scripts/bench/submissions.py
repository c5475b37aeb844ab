"""Files

Whole processes, with the source notebook's recipe, against plain pandas. The validator's baseline only reads both
files.
Splitting the text and converting its numbers takes most of a large blend's time.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import heading, kit_command, peer_command, race, report

from kit.tables import write_table

ROWS = 72_711
SCORES = [0.99661, 0.99695, 0.99708, 0.99945, 1.00523, 1.00598, 1.01021, 1.01122, 1.01325]
SCORES += [1.0134, 1.0176, 1.01931, 1.02505, 1.05272, 1.05541, 1.07057, 1.09861]
RECIPE = ["--metric", "log-loss", "--sharpness", 490, "--shift", "home:draw=0.001", "--shift", "home:away=0.0015"]
RECIPE += ["--clip", "home=0.1:0.95", "--clip", "away=0.05:0.9", "--clip", "draw=0.125:0.325"]


def write_members(folder: Path, rows: int, shuffled: bool) -> None:
    """As real entries are: unsorted ids, half in float32 and half in float64, columns in two orders."""
    random = np.random.default_rng(rows)
    ids = 17_000_000 + random.permutation(rows)
    write_table(pd.DataFrame({"id": ids, "home": 0.333, "draw": 0.333, "away": 0.333}), folder / "sample.csv")
    for number in range(len(SCORES)):
        values = random.dirichlet([18, 10, 12], rows).astype(np.float32 if number % 2 else np.float64)
        member = pd.DataFrame(values, ids, ["home", "draw", "away"]).reset_index(names="id")
        member = member[["id", "home", "away", "draw"]] if number % 3 else member
        write_table(member.sample(frac=1, random_state=number) if shuffled else member, folder / f"{number}.csv")
    files = [f"{number}.csv" for number in range(len(SCORES))]
    write_table(pd.DataFrame({"file": files, "score": SCORES}), folder / "manifest.csv")


def blend(folder: Path, what: str, target: float) -> None:
    manifest, outputs = folder / "manifest.csv", [folder / "ours.csv", folder / "theirs.csv"]
    ours, theirs = race(
        kit_command("blend", manifest, *RECIPE, "-o", outputs[0]),
        peer_command("pandas_blend.py", manifest, outputs[1]),
        rounds=5,
    )
    first, second = (pd.read_csv(path, index_col="id") for path in outputs)
    gap, speed = (first - second).abs().max(skipna=False).max(skipna=False), theirs.seconds / ours.seconds
    report(
        f"`kit blend`, 17 files, {what}",
        f"{ours.seconds:.2f} s",
        f"{theirs.seconds:.2f} s",
        f"{speed:.1f}x, equal to {gap:.0e}",
        f">= {target}x, 1e-9",
        speed >= target and gap <= 1e-9,
    )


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


def main() -> None:
    for rows, target in ((ROWS, 2), (10 * ROWS, 3)):
        for shuffled in (False, True):
            what = f"{rows:,} rows{', each file shuffled' if shuffled else ''}"
            with tempfile.TemporaryDirectory() as folder:
                write_members(Path(folder), rows, shuffled)
                blend(Path(folder), what, target)
                if rows == ROWS:
                    validate(Path(folder), what)


if __name__ == "__main__":
    heading()
    main()
