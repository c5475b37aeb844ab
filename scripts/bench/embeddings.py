"""Team embeddings

Walk-forward with default settings, from goals alone, from 2006-07-01 to 2017-06-30; tennis ends in 2007, and the NBA
starts at 2018-06-01. The settings were set by trial on earlier matches, none of them German or of the NBA. The baseline
is as in `kalman`, the targets are the paper's scores, and intervals are paired, 95%. A season's training is the fit
that precedes 2006/07, to 1,900 matches with the paper's predicates. `neuralogic`, the authors' framework, grounds the
paper's rules for the same matches and takes its 50 steps. Times are of whole processes with no cache of compiled code.
"""

import tempfile
import warnings
from pathlib import Path

import pandas as pd
from kalman import FIRST_TRACK, OUTCOMES, RIVALS, against_rivals, match_rps
from measure import data, heading, kit_command, paired, peer_command, race, report, report_gain, run

import kit
from kit.tables import write_table

PAPER = {"embeddings": 0.2027, "relational": 0.1976}


def league(name: str, matches: pd.DataFrame, targets: dict[str, float]) -> None:
    past = kit.backtest(matches, [*PAPER, "kalman", *RIVALS], start=FIRST_TRACK[0], end=FIRST_TRACK[1])
    losses = past.losses("rps")
    for model in PAPER:
        against_rivals(f"{name}, {model}, RPS", losses, targets.get(model), model)

    kalman, relational = (past.forecasts_of(model)[OUTCOMES] for model in ("kalman", "relational"))
    blend, alone = match_rps(matches, (kalman + relational) / 2), match_rps(matches, kalman)
    what = f"{name}, the mean of relational and kalman, RPS"
    report_gain(what, f"{blend.mean():.4f}", f"kalman {alone.mean():.4f}", paired(blend - alone), digits=5)


def other_sports() -> None:
    for name, source, start in (("NBA", "nba/games.csv", "2018-06-01"), ("tennis", "tennis", "2006-07-01")):
        losses = kit.backtest(data(source), [*PAPER, *RIVALS], start=start).losses("log-loss")
        for model in PAPER:
            against_rivals(f"{name}, {model}, log loss", losses, model=model)


def speed(matches: pd.DataFrame, folder: Path) -> None:
    write_table(matches, folder / "all.csv")
    for model in PAPER:
        options = "--model", model, "--from", FIRST_TRACK[0], "--to", FIRST_TRACK[1]
        ours = run(kit_command("backtest", folder / "all.csv", *options, cached=False))
        report(f"`kit backtest`, {model}, eleven seasons", ours.cost, "", "", "< 30 s", ours.seconds < 30)

    write_table(matches[matches["date"].between("2001-07-01", FIRST_TRACK[0])], folder / "five.csv")
    fit = "fit", folder / "five.csv", "--model", "relational", "--predicates", "paper", "-o", folder / "five.kit"
    (ours,) = race(kit_command(*fit, cached=False), rounds=3)
    peer = run(peer_command("neuralogic_relational.py", folder / "five.csv"))
    ratio = peer.seconds / ours.seconds
    report("a season's training, against `neuralogic`", ours.cost, peer.cost, f"{ratio:.1f}x", ">= 10x", ratio >= 10)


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


if __name__ == "__main__":
    heading()
    main()
