"""Elo

The accuracy is with parameters from before 2006-07-01, and its interval is paired, 95%; `kalman` sets Elo beside
stronger models. The baseline for `kit fit` follows the source notebook's procedure: plain autodiff, SGD at 0.05, up to
1,000 steps and a patience of 100. Both validate from 2014-06-01 and test from 2018-06-01. Times are of whole processes
with no cache of compiled code.
"""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from measure import data, heading, kit_command, paired, peer_command, race, report, report_gain, run

import kit
from kit.tables import write_table

VALID_FROM, TEST_FROM = "2014-06-01", "2018-06-01"  # the notebook's


def accuracy() -> None:
    results = kit.read_results(data("football", "premier-league"))
    models = {"elo": "elo", "notebook": kit.Elo(rule="notebook")}
    losses = kit.backtest(results, models, start="2006-07-01", end="2017-06-30", refit=False).losses("rps")
    ours, gap = losses["elo"].mean(), paired(losses["elo"] - losses["notebook"])
    what, theirs = (
        f"RPS, {len(losses):,} Premier League matches",
        f"the notebook's rule {losses['notebook'].mean():.4f}",
    )
    report_gain(what, f"{ours:.4f}", theirs, gap, "<= 0.1965", ours <= 0.1965)


def fit(folder: Path, source: Path, target: int) -> None:
    """The kit reads the files as published, and the baseline gets them as one clean file."""
    matches = kit.read_results(source).matches
    write_table(matches, folder / "clean.csv")
    options = ["--model", "elo", "--valid-from", VALID_FROM, "--test-from", TEST_FROM, "-o", folder / "elo.kit"]
    (ours,) = race(kit_command("fit", source, *options, cached=False), rounds=3)
    theirs = run(peer_command("notebook_elo.py", folder / "clean.csv", VALID_FROM, TEST_FROM))
    our_loss, their_loss = kit.load_model(folder / "elo.kit").scores_.loc["test", "log_loss"], float(theirs.output)
    speed = theirs.seconds / ours.seconds
    report(
        f"`kit fit`, {len(matches):,} matches; test log loss",
        f"{ours.seconds:.1f} s; {our_loss:.4f}",
        f"{theirs.seconds:.1f} s; {their_loss:.4f}",
        f"{speed:.1f}x",
        f">= {target}x, no worse",
        speed >= target and our_loss <= their_loss,
    )


def scale(folder: Path, matches: int = 2_000_000, players: int = 100_000) -> None:
    random = np.random.default_rng(0)
    skill = random.normal(0, 0.7, players)
    white = random.integers(players, size=matches)
    black = (white + random.integers(1, players, matches)) % players
    edge = skill[white] - skill[black] + 0.15 + random.logistic(size=matches)
    points = (edge > -0.3) / 2 + (edge > 0.3) / 2
    names = pd.Index([f"player {number}" for number in range(players)])
    dates = np.datetime64("2015-01-01") + np.sort(random.integers(3650, size=matches)).astype("timedelta64[D]")
    columns = {"home_team": names[white], "away_team": names[black], "home_score": points, "away_score": 1 - points}
    write_table(pd.DataFrame({"date": dates, **columns}), folder / "large.csv")
    ours = run(kit_command("fit", folder / "large.csv", "--model", "elo", "-o", folder / "large.kit", cached=False))
    what = f"`kit fit`, {matches:,} simulated matches among {players:,} players"
    met = ours.seconds < 60 and ours.gigabytes < 2
    report(what, ours.cost, "", "", "< 60 s, < 2 GB", met)


def main() -> None:
    warnings.simplefilter("ignore", kit.KitWarning)
    accuracy()
    with tempfile.TemporaryDirectory() as folder:
        scale(Path(folder))
        fit(Path(folder), data("football", "premier-league"), target=6)
        fit(Path(folder), data("football"), target=25)


if __name__ == "__main__":
    heading()
    main()
