"""The ball simulator

Wyscout's events of the Premier League in 2017/18. The backtest forecasts each match from 2018-01-01 with 5,000 games
of a model refitted on earlier dates, under settings chosen on the matches of 2017. Its baselines see the same earlier
scores: the mean of a side's goals scored and its opponent's conceded, and a Poisson regression with home advantage.
Intervals are 95%, paired by match. The NumPy simulators play the same game from the kit's own tables, whose making is
timed for the kit alone; the game-by-game loop plays 20 games, and its time is scaled up.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measure import PEERS, data, heading, kit_command, report, run, warm_seconds

import kit

sys.path.append(str(PEERS))
from pitch_numpy import game_by_game, vectorised

START = "2018-01-01"
MATCH = ("Arsenal", "Chelsea")
GAMES, STEPS, LOOPED_GAMES = 10_000, 1_800, 20


def reading(table: Path) -> kit.pitch.Events:
    read = run(kit_command("pitch", "events", data("wyscout"), "-o", table))
    events = kit.pitch.read_events(table)
    matches, wrong = len(events.matches), len(events.mismatches)
    what = f"`kit pitch events`, {len(events.table):,} events; scores that their goals give"
    report(what, f"{read.seconds:.0f} s; {matches - wrong} of {matches}", "", "", "all", not wrong)
    fit = run(kit_command("pitch", "fit", table, "-o", table.with_name("pitch.kit")))
    ours = f"{fit.seconds:.1f} s, {fit.gigabytes:.2f} GB"
    report("`kit pitch fit`, a season from the flat table", ours, "", "", "< 5 s", fit.seconds < 5)
    return events


def accuracy(events: kit.pitch.Events) -> None:
    past = kit.pitch.backtest(events, start=START)
    plain = kit.pitch.backtest(events, kit.pitch.Model(shrinkage=kit.pitch.Shrinkage(fields=np.inf)), start=START)
    for rival, row in past.compare(**{"league-average fields": plain}).iterrows():
        result = f"{row['ratio']:.3f}x; {row['difference']:+.3f} ({row['low']:+.3f} to {row['high']:+.3f})"
        target = ("<= 1x, aiming at 0.94x", row["ratio"] <= 1) if rival in past.baselines else ()
        what = f"goal-difference MSE, {len(past.forecasts)} matches"
        report(what, f"{past.scores['mse']:.3f}", f"{rival} {row['mse']:.3f}", result, *target)
    ours, theirs = past.scores["rps"], plain.scores["rps"]
    report("RPS of those matches", f"{ours:.4f}", f"league-average fields {theirs:.4f}", f"{ours - theirs:+.4f}")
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
    model = kit.pitch.Model().fit(events)
    speed(model)
    halved_step(model)
    accuracy(events)


if __name__ == "__main__":
    heading()
    main()
