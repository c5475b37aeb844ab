"""The Kalman model

Walk-forward with default settings. The Premier League runs from 2006-07-01 to 2017-06-30, on the matches that all
forecast. The baseline is the best of the kit's own Elo, Glicko and pi-ratings, which learn their constants. Dixon-Coles
(penaltyblog's, on four years) and kickscore are refitted weekly; riix's Glicko reads only who won. All three were tuned
on the seasons before the window, which `--tune` repeats. Times are of whole processes, without that tuning and with no
cache of compiled code. Intervals are paired, 95%.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from measure import data, heading, kit_command, paired, peer_command, race, report, report_gain, run

import kit
from kit.submissions.losses import log_loss, rps
from kit.tables import write_table

OUTCOMES = ["home", "draw", "away"]
RIVALS = {"elo": "Elo", "glicko": "Glicko", "pi-ratings": "pi-ratings"}
PEER_SCRIPTS = {"Dixon-Coles": "dixon_coles.py", "kickscore": "kickscore_football.py", "riix Glicko": "riix_glicko.py"}
FIRST_TRACK = "2006-07-01", "2017-06-30"


def match_rps(matches: pd.DataFrame, forecasts: pd.DataFrame) -> pd.Series:
    outcome = 1 + np.sign(matches["away_score"] - matches["home_score"])[forecasts.index].to_numpy()
    return pd.Series(rps(forecasts[OUTCOMES].to_numpy(), outcome[:, None] == range(3)), forecasts.index)


def peer_rps(script: str, folder: Path, matches: pd.DataFrame, window: tuple[str, str]) -> tuple[pd.Series, float]:
    write_table(matches, folder / "results.csv")
    done = run(peer_command(script, folder / "results.csv", *window, folder / "peer.csv"))
    return match_rps(matches, pd.read_csv(folder / "peer.csv", index_col=0)), done.seconds


def against_rivals(what: str, losses: pd.DataFrame, target: float | None = None, model: str = "kalman") -> None:
    """A model's mean loss beside that of the best simple rival, from the losses of each match."""
    losses = losses[[model, *RIVALS]].dropna()
    ours, best = losses[model].mean(), losses[list(RIVALS)].mean().idxmin()
    wanted = () if target is None else (f"<= {target:.4f}", ours <= target)
    rival, gap = f"{RIVALS[best]} {losses[best].mean():.4f}", paired(losses[model] - losses[best])
    report_gain(f"{what}, {len(losses):,} matches", f"{ours:.4f}", rival, gap, *wanted)


def goals_only(folder: Path) -> pd.DataFrame:
    matches = kit.read_results(data("football", "premier-league")).matches.iloc[:, :5]
    write_table(matches, folder / "goals.csv")
    return matches


def premier_league(folder: Path) -> None:
    matches = goals_only(folder)
    losses = kit.backtest(matches, ["kalman", *RIVALS], start=FIRST_TRACK[0], end=FIRST_TRACK[1]).losses("rps")
    against_rivals("Premier League, goals only, RPS", losses, 0.1942)

    options = [folder / "goals.csv", "--from", FIRST_TRACK[0], "--to", FIRST_TRACK[1]]
    (ours,) = race(kit_command("backtest", *options, cached=False), rounds=3)
    for name, script in PEER_SCRIPTS.items():
        theirs, seconds = peer_rps(script, folder, matches, FIRST_TRACK)
        both = losses.assign(peer=theirs).dropna()
        figures = (f"{both[column].mean():.4f}" for column in ("kalman", "peer"))
        report_gain(f"the same against {name}, {len(both):,} matches", *figures, paired(both["kalman"] - both["peer"]))
        speed = seconds / ours.seconds
        wanted = (">= 5x", speed >= 5) if name == "Dixon-Coles" else ()
        report(f"its time against {name}", f"{ours.seconds:.1f} s", f"{seconds:.1f} s", f"{speed:.1f}x", *wanted)


def other_sports() -> None:
    tracks = {
        "NFL from 2000-07-01": ("nfl", "2000-07-01", False, 0.6275),
        "NBA from 2018-06-01": ("nba/games.csv", "2018-06-01", None, 0.6340),
        "internationals from 2010": ("international", "2010-01-01", None, 0.8720),
        "tennis from 1998": ("tennis", "1998-01-01", None, None),
    }
    for name, (source, start, draws, target) in tracks.items():
        results = kit.read_results(data(source))
        losses = kit.backtest(results, [kit.Kalman(draws=draws), *RIVALS], start=start).losses("log-loss")
        against_rivals(f"{name}, log loss", losses, target or losses["elo"].mean() - 0.003)
        if source == "nfl":
            both = results.matches.join(losses["kalman"]).merge(fivethirtyeight()).dropna(subset=["kalman", "peer"])
            figures = (f"{both[column].mean():.4f}" for column in ("kalman", "peer"))
            what = f"the same against FiveThirtyEight, {len(both):,} matches"
            report_gain(what, *figures, paired(both["kalman"] - both["peer"]))


def fivethirtyeight() -> pd.DataFrame:
    """The log loss of its own forecast of each game that had a winner."""
    games = pd.read_csv(data("nfl", "nfl_games.csv"), parse_dates=["date"]).query("result1 != 0.5")
    said, won = games["elo_prob1"].to_numpy(), games["result1"].to_numpy()
    loss = log_loss(np.column_stack([said, 1 - said]), np.column_stack([won, 1 - won]))
    return pd.DataFrame({"date": games["date"], "home_team": games["team1"], "peer": loss})


def tune(folder: Path) -> None:
    goals_only(folder)
    for name, script in PEER_SCRIPTS.items():
        print(f"{name}: {run(peer_command(script, folder / 'goals.csv', FIRST_TRACK[0], '--tune')).output.strip()}")


def main() -> None:
    warnings.simplefilter("ignore", kit.KitWarning)
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1:] == ["--tune"]:
            tune(Path(folder))
            return
        heading()
        premier_league(Path(folder))
    other_sports()


if __name__ == "__main__":
    main()
