"""Team embeddings

Walk-forward with default settings, from goals alone, from 2006-07-01 to 2017-06-30; tennis ends in 2007, and the NBA
starts at 2018-06-01. The settings were chosen on earlier matches, and never on German ones or the NBA. The blend is the
plain mean of two forecasts, and its interval is paired, 95%. A season's training is the fit that precedes 2006/07, to
1,900 matches with the paper's predicates, as a whole process. `neuralogic`, the authors' framework, grounds the paper's
rules for the same matches and takes its 50 steps. The simulated leagues have 540 teams and twenty seasons.
"""

import tempfile
import warnings
from pathlib import Path

import pandas as pd
from kalman import FIRST_TRACK, OUTCOMES, match_rps
from measure import data, heading, kit_command, peer_command, race, report, run

import kit
from kit.tables import write_table

MODELS = {
    "embeddings": kit.Embeddings(),
    "relational": kit.Relational(),
    "relational with the paper's predicates": kit.Relational(predicates="paper"),
}
PAPER = {"embeddings": 0.2027, "relational": 0.1976}
STATE_OF_THE_ART = 0.1961


def league(name: str, matches: pd.DataFrame, targets: dict[str, float]) -> None:
    past = kit.backtest(matches, MODELS | {"kalman": "kalman", "elo": "elo"}, start=FIRST_TRACK[0], end=FIRST_TRACK[1])
    rps = past.scores["rps"]
    baseline = f"Elo {rps['elo']:.4f}, prior {rps['prior']:.4f}"
    for model in MODELS:
        wanted = (f"<= {targets[model]}", rps[model] <= targets[model]) if model in targets else ()
        report(f"{name}, {model}, RPS", f"{rps[model]:.4f}", baseline, f"{rps[model] - rps['elo']:+.4f}", *wanted)
    if targets:
        ours, theirs = rps["relational"], STATE_OF_THE_ART
        what = f"{name}, relational against the paper's state of the art, on its copy of the results"
        report(what, f"{ours:.4f}", f"{theirs}", f"{ours - theirs:+.4f}", "below it", ours < theirs)

    kalman, relational = (past.forecasts_of(model)[OUTCOMES] for model in ("kalman", "relational"))
    blend = match_rps(matches, (kalman + relational) / 2)
    gap = blend - match_rps(matches, kalman)
    result = f"{gap.mean():+.5f} ± {1.96 * gap.sem():.5f}"
    report(f"{name}, relational blended with kalman, RPS", f"{blend.mean():.4f}", f"kalman {rps['kalman']:.4f}", result)


def other_sports() -> None:
    for name, source, start in (("NBA", "nba/games.csv", "2018-06-01"), ("tennis", "tennis", "2006-07-01")):
        losses = kit.backtest(data(source), ["relational", "embeddings", "elo"], start=start).scores["log_loss"]
        ours, gaps = losses[["embeddings", "relational"]], losses[["embeddings", "relational"]] - losses["elo"]
        what = f"{name}, embeddings and relational, log loss"
        report(
            what,
            ", ".join(map("{:.4f}".format, ours)),
            f"Elo {losses['elo']:.4f}",
            ", ".join(map("{:+.4f}".format, gaps)),
        )


def speed(matches: pd.DataFrame, folder: Path) -> None:
    write_table(matches, folder / "all.csv")
    for model in PAPER:
        options = "--model", model, "--from", FIRST_TRACK[0], "--to", FIRST_TRACK[1]
        ours = run(kit_command("backtest", folder / "all.csv", *options, cached=False))
        report(f"`kit backtest`, {model}, eleven seasons, first time", ours.cost, "", "", "< 30 s", ours.seconds < 30)

    write_table(matches[matches["date"].between("2001-07-01", FIRST_TRACK[0])], folder / "five.csv")
    fit = "fit", folder / "five.csv", "--model", "relational", "--predicates", "paper", "-o", folder / "five.kit"
    first, (warm,) = run(kit_command(*fit, cached=False)), race(kit_command(*fit), rounds=3)
    peer = run(peer_command("neuralogic_relational.py", folder / "five.csv"))
    ratio = peer.seconds / warm.seconds
    report(
        "a season's training, against `neuralogic`",
        f"{warm.cost} ({first.seconds:.1f} s the first time)",
        peer.cost,
        f"{ratio:.0f}x ({peer.seconds / first.seconds:.1f}x)",
        ">= 10x",
        ratio >= 10,
    )


def scale(folder: Path) -> None:
    leagues = [kit.simulate_league(seasons=20, seed=seed).assign(league=str(seed)) for seed in range(27)]
    matches = pd.concat(leagues, ignore_index=True)
    for side in ("home_team", "away_team"):
        matches[side] += matches["league"]
    write_table(matches, folder / "large.csv")
    ours = run(
        kit_command("fit", folder / "large.csv", "--model", "relational", "-o", folder / "large.kit", cached=False)
    )
    report(f"`kit fit`, relational, {len(matches):,} simulated matches, first time", ours.cost, "", "")


def main() -> None:
    warnings.simplefilter("ignore", kit.KitWarning)
    england, germany = (
        kit.read_results(data("football", name)).matches.iloc[:, :5] for name in ("premier-league", "bundesliga")
    )
    league("Premier League", england, PAPER)
    league("Bundesliga", germany, {})
    other_sports()
    with tempfile.TemporaryDirectory() as folder:
        speed(england, Path(folder))
        scale(Path(folder))


if __name__ == "__main__":
    heading()
    main()
