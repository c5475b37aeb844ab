"""The Kalman model

Walk-forward with default settings. The Premier League runs from 2006-07-01 to 2017-06-30, on the matches that all
forecast. Elo, Glicko and pi-ratings are the kit's, with learned constants. Dixon-Coles is penaltyblog's, refitted
weekly on four years. kickscore is refitted weekly. It and riix's Glicko, which reads only who won, have constants that
were set once and not tuned.
"""

import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from measure import data, heading, kit_command, peer_command, race, report, run

import kit
from kit.submissions.losses import log_loss, rps
from kit.tables import write_table

OUTCOMES = ["home", "draw", "away"]
RIVALS = {"elo": "Elo", "glicko": "Glicko", "pi-ratings": "pi-ratings"}
FIRST_TRACK = "2006-07-01", "2017-06-30"


def match_rps(matches: pd.DataFrame, forecasts: pd.DataFrame) -> pd.Series:
    outcome = 1 + np.sign(matches["away_score"] - matches["home_score"])[forecasts.index].to_numpy()
    return pd.Series(rps(forecasts[OUTCOMES].to_numpy(), outcome[:, None] == range(3)), forecasts.index)


def peer_rps(script: str, folder: Path, matches: pd.DataFrame, window: tuple[str, str]) -> tuple[pd.Series, float]:
    write_table(matches, folder / "results.csv")
    done = run(peer_command(script, folder / "results.csv", *window, folder / "peer.csv"))
    return match_rps(matches, pd.read_csv(folder / "peer.csv", index_col=0)), done.seconds


def own_rps(matches: pd.DataFrame, window: tuple[str, str]) -> pd.DataFrame:
    return kit.backtest(matches, ["kalman", *RIVALS], start=window[0], end=window[1]).losses("rps")


def rivals(losses: pd.Series) -> tuple[str, str]:
    """Their figures, and the kit's gap to the best."""
    listed = ", ".join(f"{label} {losses[name]:.4f}" for name, label in RIVALS.items())
    return listed, f"{losses['kalman'] - losses[list(RIVALS)].min():+.4f}"


def premier_league(folder: Path) -> None:
    matches = kit.read_results(data("football", "premier-league")).matches.iloc[:, :5]
    losses = own_rps(matches, FIRST_TRACK)
    ours = losses["kalman"].mean()
    what = "Premier League, goals only, RPS"
    report(what, f"{ours:.4f}", *rivals(losses.mean()), "<= 0.1942", ours <= 0.1942)

    write_table(matches, folder / "goals.csv")
    options = [folder / "goals.csv", "--from", FIRST_TRACK[0], "--to", FIRST_TRACK[1]]
    first, warm = race(*(kit_command("backtest", *options, cached=cached) for cached in (False, True)), rounds=3)
    peers = {"Dixon-Coles": "dixon_coles.py", "kickscore": "kickscore_football.py", "riix Glicko": "riix_glicko.py"}
    for name, script in peers.items():
        theirs, seconds = peer_rps(script, folder, matches, FIRST_TRACK)
        both = losses.assign(peer=theirs).dropna()
        report(
            f"the same against {name}, {len(both):,} matches; whole process",
            f"{both['kalman'].mean():.4f}; {warm.seconds:.1f} s ({first.seconds:.1f} s the first time)",
            f"{both['peer'].mean():.4f}; {seconds:.1f} s",
            f"{seconds / warm.seconds:.1f}x ({seconds / first.seconds:.1f}x)",
            *((">= 5x the first time", seconds / first.seconds >= 5) if name == "Dixon-Coles" else ()),
        )


def other_sports() -> None:
    tracks = {
        "NFL from 2000-07-01": ("nfl", "2000-07-01", False, 0.6275),
        "NBA from 2018-06-01": ("nba/games.csv", "2018-06-01", None, 0.6340),
        "internationals from 2010": ("international", "2010-01-01", None, 0.8720),
        "tennis from 1998": ("tennis", "1998-01-01", None, None),
    }
    for name, (source, start, draws, target) in tracks.items():
        past = kit.backtest(data(source), [kit.Kalman(draws=draws), *RIVALS], start=start)
        ours, elo = past.scores["log_loss"][["kalman", "elo"]]
        baseline, gap = rivals(past.scores["log_loss"])
        baseline += f", FiveThirtyEight {fivethirtyeight(start):.4f}" if source == "nfl" else ""
        wanted = (f"<= {target:.4f}", ours <= target) if target else ("0.003 below Elo", ours <= elo - 0.003)
        report(f"{name}, log loss", f"{ours:.4f}", baseline, gap, *wanted)


def fivethirtyeight(start: str) -> float:
    games = pd.read_csv(data("nfl", "nfl_games.csv"))
    games = games[(games["date"] >= start) & (games["result1"] != 0.5)]
    said, won = games["elo_prob1"].to_numpy(), games["result1"].to_numpy()
    return log_loss(np.column_stack([said, 1 - said]), np.column_stack([won, 1 - won])).mean()


def main() -> None:
    warnings.simplefilter("ignore", kit.KitWarning)
    with tempfile.TemporaryDirectory() as folder:
        premier_league(Path(folder))
    other_sports()


if __name__ == "__main__":
    heading()
    main()
