"""The Kalman model's speed

Against release 0.1.0, taken from this repository's history, on goals and shots. The 25,000 matches are England's
latest; the 205,200 are 27 simulated leagues, whose backtest covers their last quarter. Whole processes have no cache of
compiled code. Warm calls follow one in the same process, which has compiled for them, so they get no verdict.
`--tricks` times the speed-ups one by one.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import data, heading, race, report, run, warm_seconds

import kit

RELEASE = "659d922"
ROOT = Path(__file__).parents[2]
COLUMNS = [
    "date",
    "league",
    *(f"{side}_{name}" for name in ("team", "score", "shots", "shots_on_target") for side in ("home", "away")),
]
TRICKS = {  # the code that turns each off, and the results and the model that it is for
    "XLA's older code generator": (
        "import jaxlib.version as v, jax; v.__version_info__ = (0, 11)",
        "england",
        "kalman",
    ),
    "loops compiled as one kernel": (
        "import kit.models.engine as e; e.as_one_kernel = lambda f: f",
        "england",
        "kalman",
    ),
    "glibc keeping freed memory": ("cli._keep_freed_memory = lambda: None", "large", "relational"),
}


def simulated(leagues: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    matches = pd.concat([kit.simulate_league(seasons=20, seed=seed).assign(league=seed) for seed in range(leagues)])
    for side in ("home", "away"):
        matches[f"{side}_team"] += matches["league"].astype(str)
        matches[f"{side}_shots_on_target"] = matches[f"{side}_score"] + random.poisson(3, len(matches))
        matches[f"{side}_shots"] = matches[f"{side}_shots_on_target"] + random.poisson(7, len(matches))
    return matches.assign(date=matches["date"] - pd.DateOffset(years=10))


def warm(path: str, *calls: str) -> None:
    """In a process of its own, under either version."""
    results = kit.read_results(path)
    model, teams = kit.Kalman().fit(results), results.matches.iloc[-1][["home_team", "away_team"]].tolist()
    timed = {
        "fit": (lambda: kit.Kalman().fit(results), 3),
        "features": (lambda: kit.Kalman().features(results), 1),
        "predict_match": (lambda: model.predict_match(*teams), 100),
    }
    print(json.dumps({name: warm_seconds(*timed[name]) for name in calls} | {"loss": model.scores_["log_loss"].item()}))


def main(folder: Path, tricks: bool) -> None:
    archive = subprocess.run(["git", "archive", RELEASE, "kit"], cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    versions = [
        [
            "env",
            f"PYTHONPATH={code}:{Path(__file__).parent}",
            "JAX_ENABLE_COMPILATION_CACHE=false",
            sys.executable,
            "-P",
        ]
        for code in (ROOT, folder)
    ]
    england = kit.read_results([data("football", name) for name in ("premier-league", "championship", "league-one")])
    files = {name: folder / f"{name}.csv" for name in ("england", "premier", "large")}
    england.matches[COLUMNS][-25_000:].to_csv(files["england"], index=False)
    kit.read_results(data("football", "premier-league")).matches[COLUMNS].to_csv(files["premier"], index=False)
    simulated(27).to_csv(files["large"], index=False)
    if tricks:
        time_tricks(versions[0], files, folder)
        return

    targets = {"fit": 2, "features": 3, "predict_match": 20}
    ours, theirs = (json.loads(run([*python, __file__, files["england"], *targets]).output) for python in versions)
    for name, target in targets.items():
        times = [f"{own[name]:.2f} s" if own[name] > 0.1 else f"{1000 * own[name]:.2f} ms" for own in (ours, theirs)]
        if name == "fit":
            times = [f"{time}; log loss {own['loss']:.5f}" for time, own in zip(times, (ours, theirs), strict=True)]
        report(f"`{name}`, warm, 25,000 matches", *times, f"{theirs[name] / ours[name]:.1f}x", f">= {target}x")

    for what, arguments, rounds, target in (
        ("Premier League 2006 to 2017", [files["premier"], "--from", "2006-07-01", "--to", "2017-06-30"], 3, 2),
        ("205,200 matches", [files["large"], "--from", "2017-07-01"], 1, 3),
    ):
        new, old = race(*([*python, "-m", "kit", "backtest", *arguments] for python in versions), rounds=rounds)
        speed = old.seconds / new.seconds
        report(f"`kit backtest`, {what}", new.cost, old.cost, f"{speed:.1f}x", f">= {target}x", speed >= target)


def time_tricks(python: list[str], files: dict[str, Path], folder: Path) -> None:
    """Whether each still pays, in a whole `kit fit`."""
    for name, (off, results, model) in TRICKS.items():
        fit = ["fit", files[results], "--model", model, "-o", folder / "m.kit"]
        commands = ([*python, "-c", f"import kit.cli as cli; {own}; cli.run()", *fit] for own in ("pass", off))
        usual, other = race(*commands, rounds=3)
        report(f"with and without {name}", usual.cost, other.cost, f"{other.seconds / usual.seconds:.2f}x")


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["--tricks"]):
        warm(*sys.argv[1:])
    else:
        heading()
        with tempfile.TemporaryDirectory() as temporary:
            main(Path(temporary), tricks=bool(sys.argv[1:]))
