"""The whole main job on a simulated league: fit, forecast, blend, shift, clip, validate, score and plot."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from ._plotting import save_plot
from .blending import blend
from .models import Elo, Kalman, Prior
from .results import simulate_league
from .submissions import score, write_submission
from .tables import write_table

_FIXTURES = 380  # one season
_PUBLIC_SHARE = 0.5


def demo(folder: str | os.PathLike[str] = "kit-demo", *, seed: int = 0) -> Path:
    """Play a made-up competition from results to a scored submission, and print each step.

    Args:
        folder: where its files are written.
        seed: of the simulated league.

    Returns:
        The path of its `submission.csv`.
    """
    folder = Path(folder)
    files = folder / "simulated"
    results, truth = _write_competition(files, seed)
    sample = files / "sample_submission.csv"
    public = truth.sample(frac=_PUBLIC_SHARE, random_state=seed)

    print(f"1. Fit three models on {files / 'results.csv'}")
    models = {
        "kalman": Kalman().fit(results),
        "elo": Elo().fit(results),
        "prior": Prior().fit(results),
    }
    print(models["kalman"], models["kalman"].ratings_.head(3).to_string(float_format="{:.2f}".format), sep="\n")

    print(f"\n2. Forecast {files / 'fixtures.csv'}, and score half of it as a public leaderboard would")
    entries = {name: files / f"{name}.csv" for name in models}
    for name, model in models.items():
        forecasts = model.predict(files / "fixtures.csv")
        if name == "prior":  # equal rows are what a prior is, so spare the validator's warning
            write_table(forecasts[["id", "home", "draw", "away"]], entries[name])
        else:
            write_submission(forecasts, entries[name], sample=sample, metric="log-loss")
    scores = [round(score(entry, public, metric="log-loss"), 5) for entry in entries.values()]
    write_table(pd.DataFrame({"file": [e.name for e in entries.values()], "score": scores}), files / "manifest.csv")

    print(f"\n3. Blend, shift and clip the files of {files / 'manifest.csv'}")
    blended = blend(
        files / "manifest.csv",
        metric="log-loss",
        public_rows=len(public),
        public_split="random",
        shift=[("home", "draw", 0.001)],
        clip={"home": (0.05, 0.95), "draw": (0.1, 0.35), "away": (0.05, 0.9)},
        sample=sample,
    )
    print(blended)

    submission = folder / "submission.csv"
    print("\n4. Validate and write", blended.save(submission), sep="\n")

    print("\n5. Score the other half, as the private leaderboard would (log loss)")
    for name, entry in (entries | {"blend": submission}).items():
        print(f"{score(entry, truth.drop(public.index), metric='log-loss'):.5f}  {name}")

    save_plot(models["kalman"].plot_ratings(), files / "ratings.png")
    print(f"\n6. Plot the ratings: {files / 'ratings.png'}")
    return submission


def _write_competition(folder: Path, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Write the files that a host would hand out, and the truth. The last season is the one to forecast."""
    league = simulate_league(seed=seed)
    results, hidden = league.iloc[:-_FIXTURES], league.iloc[-_FIXTURES:]
    ids = pd.DataFrame({"id": [f"{number:04}" for number in range(_FIXTURES)]}, hidden.index)
    margin = hidden["home_score"] - hidden["away_score"]
    truth = ids.assign(target=np.select([margin > 0, margin < 0], ["home", "away"], "draw"))
    write_table(results, folder / "results.csv")
    write_table(ids.join(hidden[["date", "home_team", "away_team"]]), folder / "fixtures.csv")
    write_table(ids.assign(home=0.333, draw=0.333, away=0.333), folder / "sample_submission.csv")
    write_table(truth, folder / "truth.csv")
    return results, truth
