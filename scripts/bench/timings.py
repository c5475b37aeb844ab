"""Every command

Each cell is `cold / warm` in seconds, then peak memory in GB. Cold is a whole new process with nothing cached, and warm
is the same call again in that process: what the Python function behind the command costs in a notebook. Where cold is
over 20 s, compiling is a small part of it, and there is no second call. The inputs are simulated, with seeds that chose
no setting. Not timed are the commands that wait for Kaggle or for a browser, `kaggle rehearse`, which takes
as long as its kernel, and the starters `kaggle new` and `pitch season`.
"""

import json
import os
import sys
import tempfile
import time
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pandas as pd
from measure import kit_command, race, run

import kit
from kit.tables import write_table
from submissions import write_members

SCALES = {"usual": 1, "10x": 10}
MATCHES, ROWS, CAREERS = "7,600 matches", "72,000 rows", "250,000 rows"
# A command may read what an earlier one wrote.
JOBS = [
    ("results results.csv", MATCHES),
    *((f"fit results.csv --model {name} -o {name}.kit", MATCHES) for name in ("elo", "kalman", "relational")),
    ("update kalman.kit new.csv -o updated.kit", MATCHES),
    ("ratings kalman.kit --plot out.png", MATCHES),
    ("embeddings relational.kit --plot out.png", MATCHES),
    ("predict kalman.kit fixtures.csv -o out.csv", "7,600 fixtures"),
    ("predict kalman.kit fixtures.csv --markets -o out.csv", "7,600 fixtures"),
    ("simulate kalman.kit --season-from 2040-07-01 --league 0 --runs {runs}", "100,000 seasons"),
    ("tournament kalman.kit bracket.csv", "16 teams (128 at 10x)"),
    ("tournament kalman.kit places.csv --groups groups.csv --runs {runs}", "100,000 runs"),
    ("backtest results.csv --from {start}", MATCHES),
    ("backtest results.csv --from {start} --markets", MATCHES),
    ("features results.csv -o out.csv", MATCHES),
    ("blend manifest.csv --metric log-loss -o submission.csv", f"17 files of {ROWS}"),
    ("blend models --truth train.csv --metric log-loss --sample sample.csv -o out.csv", f"6 pairs of {ROWS}"),
    ("validate submission.csv --sample sample.csv", ROWS),
    ("score submission.csv --truth truth.csv --metric log-loss", ROWS),
    ("kaggle bundle --owner someone --manifest manifest.csv -o bundle", f"17 files of {ROWS}"),
    ("compete football football -o out.csv", MATCHES),
    ("compete march-mania march -o out.csv", "33,000 games"),
    ("compete march-mania march --entries 2 -o out.csv", "33,000 games"),
    ("pitch events events.parquet", "1 season"),
    ("pitch fit events.parquet -o pitch.kit", "1 season"),
    ("pitch simulate pitch.kit Team_01 Team_02 --games {games}", "10,000 games"),
    ("pitch predict pitch.kit pitch-fixtures.csv -o out.csv", "10 fixtures"),
    ("pitch backtest events.parquet --from {last_day}", "1 season's last day"),
    ("pitch plot pitch.kit Team_01 Team_02 -o out.png", "1 season"),
    ("careers recommend careers.csv --league USHL --age 17", CAREERS),
    ("careers transitions careers.csv --ever", CAREERS),
]
UNSIZED = ["--help", "odds 2.1 3.4 3.6", "runtime", "demo"]
TWICE = """
import contextlib, io, json, sys, time
from kit.cli import run
began, seconds = float(sys.argv.pop(1)), []
while len(seconds) < 2 and sum(seconds) < 20:
    with contextlib.redirect_stdout(io.StringIO()):
        assert run() == 0
    seconds.append(time.time() - began)
    began = time.time()
print(json.dumps(seconds))
"""


def write_results(folder: Path, scale: float) -> str:
    """Returns the date at which the last quarter of the matches starts."""
    leagues = [kit.simulate_league(seasons=round(min(20 * scale, 20)), seed=900 + n) for n in range(round(scale) or 1)]
    for number, league in enumerate(leagues):
        league[["home_team", "away_team"]] += f" {number}"
    matches = pd.concat(leagues, keys=range(len(leagues)), names=["league"]).reset_index(level=0).sort_values("date")
    is_new = matches["date"] == matches["date"].max()
    write_table(matches[~is_new], folder / "results.csv")
    write_table(matches[is_new], folder / "new.csv")
    write_table(matches[["home_team", "away_team"]], folder / "fixtures.csv")
    teams = pd.concat(leagues)["home_team"].unique()
    write_table(pd.DataFrame({"team": teams[: 16 if scale == 1 else 128]}), folder / "bracket.csv")
    write_table(pd.DataFrame({"team": teams[:16], "group": list("ABCD" * 4)}), folder / "groups.csv")
    write_table(pd.DataFrame({"team": ["1A", "2B", "1C", "2D", "1B", "2A", "1D", "2C"]}), folder / "places.csv")
    kit.competitions.Football.convert(matches, folder / "football")
    return f"{matches['date'].quantile(0.75):%Y-%m-%d}"


def write_events(folder: Path, scale: float) -> str:
    """A small league's events, played again on later dates until there are as many as in a season of 380 matches.

    Returns the last of those dates.
    """
    events = kit.pitch.simulate_season(6, seed=900).table
    rounds = [
        events.assign(match_id=f"{n}-" + events["match_id"].astype(str), date=events["date"] + pd.Timedelta(days=n))
        for n in range(round(scale * 380 / events["match_id"].nunique()))
    ]
    write_table(pd.concat(rounds, ignore_index=True), folder / "events.parquet")
    pairs = list(permutations(events["team"].unique(), 2))
    fixtures = pd.DataFrame(np.resize(pairs, (round(10 * scale), 2)), columns=["home_team", "away_team"])
    write_table(fixtures, folder / "pitch-fixtures.csv")
    return f"{rounds[-1]['date'].max():%Y-%m-%d}"


def write_out_of_fold(folder: Path, rows: int) -> None:
    random = np.random.default_rng(900)
    chances = random.dirichlet([3, 2, 3], rows)
    outcome = np.array(["away", "draw", "home"])[(random.random((rows, 1)) > chances.cumsum(axis=1)[:, :2]).sum(axis=1)]
    write_table(pd.DataFrame({"target": outcome}), folder / "train.csv")
    (folder / "models").mkdir()
    for number, kind in product(range(6), ("oof", "test")):
        np.save(folder / "models" / f"{kind}_{number}.npy", 0.8 * chances + 0.2 * random.dirichlet([1, 1, 1], rows))


def write_inputs(folder: Path, scale: float) -> dict[str, object]:
    start, last_day = write_results(folder, scale), write_events(folder, scale)
    write_members(folder, 17, round(72_000 * scale))
    ids = pd.read_csv(folder / "sample.csv", usecols=["id"])
    write_table(ids.assign(target=np.resize(["home", "draw", "away"], len(ids))), folder / "truth.csv")
    write_out_of_fold(folder, len(ids))
    kit.competitions.MarchMania.simulate(folder / "march", seasons=round(3 * scale), teams=363, field=68, seed=900)
    careers = kit.careers.simulate_careers(round(50_000 * scale), seed=900)
    write_table(careers[: round(250_000 * scale)], folder / "careers.csv")
    return {"start": start, "last_day": last_day, "games": round(10_000 * scale), "runs": round(100_000 * scale)}


def cell(command: str) -> str:
    words = [word.replace("_", " ") for word in command.split()]
    done = run(["env", "JAX_ENABLE_COMPILATION_CACHE=false", sys.executable, "-c", TWICE, time.time(), *words])
    seconds = " / ".join(f"{each:.{2 if each < 1 else 1}f}" for each in json.loads(done.output))
    return f"{seconds}, {done.gigabytes:.1f}"


def main(scratch: Path) -> None:
    values = {size: write_inputs(scratch / size, scale) for size, scale in SCALES.items()}
    os.chdir(scratch)
    whole = race(*(kit_command(*command.split(), cached=False) for command in UNSIZED), rounds=1)
    times = ", ".join(f"`kit {name}` {done.seconds:.2f} s" for name, done in zip(UNSIZED, whole, strict=True))
    print(f"Whole processes: {times}.\n\n| `kit` | usual size | {' | '.join(SCALES)} |\n|---|---|---|---|")
    for command, usual in JOBS:
        cells = []
        for size in SCALES:
            os.chdir(scratch / size)
            cells.append(cell(command.format(**values[size])))
        words = command.split()
        shown = words[:2] if words[0] in ("kaggle", "compete", "pitch", "careers") else words[:1]
        shown += words[2:4] if "--model" in words else []
        shown += [word for word in words if word in ("--markets", "--groups", "--entries")]
        shown += ["--truth"] * ("models" in words)
        print(f"| `{' '.join(shown)}` | {usual} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
