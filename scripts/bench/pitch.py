"""The ball simulator

Wyscout's events of the Premier League in 2017/18. The backtest forecasts each match from 2018-01-01 with 5,000 games
of a model refitted on earlier dates, under settings chosen on the matches of 2017. Its baselines see the same earlier
scores: the mean of a side's goals scored and its opponent's conceded, and a Poisson regression with home advantage.
Intervals are 95%, paired by match. The NumPy simulators play the same game from the kit's own tables, whose making is
timed for the kit alone; the game-by-game loop plays 20 games, and its time is scaled up.

Wyscout's one file for the season is put together from the matches' files. Ten seasons are that season ten times over,
52 weeks apart, in one Parquet file. Their baseline is the first release, commit 659d922; each side is a whole process
that compiles afresh, and the 100 fixtures all differ.
"""

import gzip
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from measure import PEERS, Gap, data, heading, kit_command, race, report, report_gain, run, warm_seconds

import kit

sys.path.append(str(PEERS))
from pitch_numpy import game_by_game, vectorised

RELEASE, ROOT = "659d922", Path(__file__).parents[2]
START = "2018-01-01"
MATCH = ("Arsenal", "Chelsea")
GAMES, STEPS, LOOPED_GAMES = 10_000, 1_800, 20


def reading(table: Path) -> kit.pitch.Events:
    read = run(kit_command("pitch", "events", data("wyscout"), "-o", table))
    events = kit.pitch.read_events(table)
    matches, wrong = len(events.matches), len(events.mismatches)
    what = f"`kit pitch events`, {len(events.table):,} events; scores that their goals give"
    report(what, f"{read.seconds:.0f} s; {matches - wrong} of {matches}", "", "", "all", not wrong)
    fit = run(kit_command("pitch", "fit", table, "-o", table.with_name("pitch.kit"), cached=False))
    ours = f"{fit.seconds:.1f} s, {fit.gigabytes:.2f} GB"
    report("`kit pitch fit`, a season from the flat table", ours, "", "", "< 5 s", fit.seconds < 5)
    return events


def download(folder: Path, events: kit.pitch.Events) -> None:
    for name in ("teams.json", "matches_England.json"):
        shutil.copyfile(data("wyscout", name), folder / name)
    matches = (json.loads(gzip.decompress(file.read_bytes())) for file in sorted(data("wyscout", "events").iterdir()))
    (folder / "events_England.json").write_text(f"[{', '.join(json.dumps(own['events'])[1:-1] for own in matches)}]")
    read = run(kit_command("pitch", "events", folder, "-o", folder / "download.parquet"))
    same = kit.pitch.read_events(folder / "download.parquet").table.equals(events.table)
    report("the same from one `events_England.json`", read.cost, "", "equal" if same else "other events", "equal", same)


def ten_seasons(folder: Path, events: kit.pitch.Events) -> None:
    archive = subprocess.run(["git", "archive", RELEASE, "kit"], cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    python = ["JAX_ENABLE_COMPILATION_CACHE=false", sys.executable, "-P", "-m", "kit", "pitch"]
    versions = [["env", f"PYTHONPATH={code}", *python] for code in (ROOT, folder)]

    table, model, fixtures, season = folder / "ten.parquet", folder / "ten.kit", folder / "fixtures.csv", events.table
    pd.concat(
        season.assign(match_id=f"{ago}-" + season["match_id"], date=season["date"] - np.timedelta64(52 * ago, "W"))
        for ago in range(10)
    ).to_parquet(table, index=False)
    events.matches[["home_team", "away_team"]][:100].to_csv(fixtures, index=False)
    last_day = f"{season['date'].max():%Y-%m-%d}"
    for what, arguments in {
        "`kit pitch fit`, ten seasons": ("fit", table, "-o", model),
        "`kit pitch backtest`, their last day": ("backtest", table, "--from", last_day),
    }.items():
        ours, theirs = race(*([*version, *arguments] for version in versions), rounds=1)
        result = f"{ours.gigabytes / theirs.gigabytes:.2f} of the memory"
        report(what, ours.cost, theirs.cost, result, "< 1.5 GB", ours.gigabytes < 1.5)
    ours, theirs = race(*([*version, "predict", model, fixtures] for version in versions), rounds=1)
    share = ours.seconds / theirs.seconds
    result = f"{share:.2f} of the time; {'the same' if ours.output == theirs.output else 'other'} forecasts"
    report("`kit pitch predict`, 100 fixtures", ours.cost, theirs.cost, result, "<= 1/3", share <= 1 / 3)


def accuracy(events: kit.pitch.Events) -> None:
    past = kit.pitch.backtest(events, start=START)
    plain = kit.pitch.backtest(events, kit.pitch.Model(shrinkage=kit.pitch.Shrinkage(fields=np.inf)), start=START)
    for rival, row in past.compare(**{"league-average fields": plain}).iterrows():
        gap = Gap(row["difference"], row["high"] - row["difference"])
        target = ("lower", gap.mean <= 0) if rival in past.baselines else ()
        what = f"goal-difference MSE, {len(past.forecasts)} matches"
        report_gain(what, f"{past.scores['mse']:.3f}", f"{rival} {row['mse']:.3f}", gap, *target, digits=3)
    names = {"goals": "goals a match", "shots": "shots a match", "home_share": "home share of goals"}
    for name, (simulated, real) in past.realism.iterrows():
        gap = simulated / real - 1
        report(
            f"their {names[name]}", f"{simulated:.2f}", f"real {real:.2f}", f"{gap:+.1%}", "within 10%", abs(gap) <= 0.1
        )


def speed(model: kit.pitch.Model) -> None:
    played = model.simulate(*MATCH, GAMES)
    ours = warm_seconds(lambda: model.simulate(*MATCH, GAMES), rounds=7)
    what = f"{GAMES:,} games of {STEPS:,} steps, warm"
    report(what, f"{ours:.2f} s", "", "", "< 2 s", ours < 2)
    for name, peer, games, target in (("vectorised", vectorised, GAMES, 3), ("loop", game_by_game, LOOPED_GAMES, 200)):
        theirs = warm_seconds(lambda: peer(played._rules, games, STEPS), rounds=3) * GAMES / games  # noqa: B023
        if standard_errors(peer(played._rules, games, STEPS), played.games.to_numpy()) > 4:
            sys.exit(f"the NumPy {name} plays another game than the kit does")
        ratio = theirs / ours
        report(what, f"{ours:.2f} s", f"NumPy {name} {theirs:.1f} s", f"{ratio:.1f}x", f">= {target}x", ratio >= target)
    start = time.perf_counter()
    model.simulate(*MATCH, 10 * GAMES)
    report(f"{10 * GAMES:,} games, warm", f"{time.perf_counter() - start:.1f} s", "", "")


def halved_step(model: kit.pitch.Model) -> None:
    def outcomes(match: tuple[str, str], steps: int, seed: int) -> np.ndarray:
        games = model.simulate(*match, 5 * GAMES, steps=steps, seed=seed).games
        difference = games["home_goals"] - games["away_goals"]
        return np.column_stack([games, difference, difference > 0, difference == 0, difference < 0])

    lopsided = tuple(model.ratings_.index[[0, -1]])
    gap = max(standard_errors(outcomes(match, STEPS, 1), outcomes(match, 2 * STEPS, 2)) for match in (MATCH, lopsided))
    what = f"half the step: largest move of 16 means and chances, {5 * GAMES:,} games"
    report(what, f"{gap:.1f} standard errors", "", "", "< 3", gap < 3)


def standard_errors(first: np.ndarray, second: np.ndarray) -> float:
    """The largest gap between two samples' column means."""
    error = second.std(axis=0) * np.sqrt(1 / len(first) + 1 / len(second))
    return float((abs(first.mean(axis=0) - second.mean(axis=0)) / error).max())


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        events = reading(Path(folder, "events.parquet"))
        download(Path(folder), events)
        ten_seasons(Path(folder), events)
    model = kit.pitch.Model().fit(events)
    speed(model)
    halved_step(model)
    accuracy(events)


if __name__ == "__main__":
    heading()
    main()
