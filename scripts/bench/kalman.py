"""The Kalman model

Walk-forward with default settings. The Premier League runs from 2006-07-01 to 2017-06-30, and England's three and
Germany's two divisions from 2019-07-01 to 2025-06-30, on the matches that all forecast. Elo is the kit's, with learned
constants. Dixon-Coles is penaltyblog's, refitted weekly for each league on four years. kickscore is refitted weekly. It
and riix's Glicko, which reads only who won, have constants that were set once and not tuned. Bet365's column falls back
to other bookmakers in files that lack it. The large backtest covers the last quarter of its matches.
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
FIRST_TRACK = "2006-07-01", "2017-06-30"
RECENT = "2019-07-01", "2025-06-30"
COUNTRIES = {"England": ["premier-league", "championship", "league-one"], "Germany": ["bundesliga", "bundesliga-2"]}


def match_rps(matches: pd.DataFrame, forecasts: pd.DataFrame) -> pd.Series:
    outcome = 1 + np.sign(matches["away_score"] - matches["home_score"])[forecasts.index].to_numpy()
    return pd.Series(rps(forecasts[OUTCOMES].to_numpy(), outcome[:, None] == range(3)), forecasts.index)


def peer_rps(script: str, folder: Path, matches: pd.DataFrame, window: tuple[str, str]) -> tuple[pd.Series, float]:
    write_table(matches, folder / "results.csv")
    done = run(peer_command(script, folder / "results.csv", *window, folder / "peer.csv"))
    return match_rps(matches, pd.read_csv(folder / "peer.csv", index_col=0)), done.seconds


def own_rps(matches: pd.DataFrame, window: tuple[str, str], *names: str) -> pd.DataFrame:
    past = kit.backtest(matches, ["kalman", "elo"], start=window[0], end=window[1])
    return pd.DataFrame({name: match_rps(matches, past.forecasts_of(name)) for name in ("kalman", "elo", *names)})


def premier_league(folder: Path) -> None:
    matches = kit.read_results(data("football", "premier-league")).matches.iloc[:, :5]
    losses = own_rps(matches, FIRST_TRACK)
    ours, elo = losses.mean()
    what = "Premier League, goals only, RPS"
    report(what, f"{ours:.4f}", f"Elo {elo:.4f}", f"{ours - elo:+.4f}", "<= 0.1942", ours <= 0.1942)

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
            *((">= 2x", seconds / first.seconds >= 2) if name == "Dixon-Coles" else ()),
        )


def with_shots(folder: Path) -> None:
    tracks = {}
    for country, leagues in COUNTRIES.items():
        matches = kit.read_results([data("football", league) for league in leagues]).matches
        dixon_coles, _ = peer_rps("dixon_coles.py", folder, matches, RECENT)
        tracks[country] = own_rps(matches, RECENT, "odds").assign(dixon_coles=dixon_coles).dropna()
    for name, losses in (tracks | {"both countries": pd.concat(tracks.values())}).items():
        ours, elo, odds, dixon_coles = losses.mean()
        share = (ours - odds) / (min(elo, dixon_coles) - odds)
        report(
            f"{name}, with shots, {len(losses):,} matches, RPS",
            f"{ours:.4f}",
            f"Elo {elo:.4f}, Dixon-Coles {dixon_coles:.4f}, Bet365 {odds:.4f}",
            f"{share:.2f} of the better peer's distance to Bet365",
            *(() if name in tracks else ("<= 0.5", share <= 0.5)),
        )


def other_sports() -> None:
    tracks = {
        "NFL from 2000-07-01": ("nfl", "2000-07-01", False, 0.6275),
        "NBA from 2018-06-01": ("nba/games.csv", "2018-06-01", None, 0.6340),
        "internationals from 2010": ("international", "2010-01-01", None, 0.8720),
        "tennis from 1998": ("tennis", "1998-01-01", None, None),
    }
    for name, (source, start, draws, target) in tracks.items():
        past = kit.backtest(data(source), [kit.Kalman(draws=draws), "elo"], start=start)
        ours, elo = past.scores["log_loss"][["kalman", "elo"]]
        baseline = f"Elo {elo:.4f}" + (f", FiveThirtyEight {fivethirtyeight(start):.4f}" if source == "nfl" else "")
        wanted = (f"<= {target:.4f}", ours <= target) if target else ("0.003 below Elo", ours <= elo - 0.003)
        report(f"{name}, log loss", f"{ours:.4f}", baseline, f"{ours - elo:+.4f}", *wanted)


def fivethirtyeight(start: str) -> float:
    games = pd.read_csv(data("nfl", "nfl_games.csv"))
    games = games[(games["date"] >= start) & (games["result1"] != 0.5)]
    said, won = games["elo_prob1"].to_numpy(), games["result1"].to_numpy()
    return log_loss(np.column_stack([said, 1 - said]), np.column_stack([won, 1 - won])).mean()


def scale(folder: Path) -> None:
    leagues = [kit.simulate_league(seasons=20, seed=seed).assign(league=seed) for seed in range(27)]
    matches = pd.concat(leagues, ignore_index=True)
    for side in ("home", "away"):
        matches[f"{side}_team"] += matches["league"].astype(str)
        matches[f"{side}_shots_on_target"] = matches[f"{side}_score"] + np.random.default_rng(0).poisson(
            3, len(matches)
        )
        matches[f"{side}_shots"] = matches[f"{side}_shots_on_target"] + np.random.default_rng(1).poisson(
            7, len(matches)
        )
    write_table(matches, folder / "large.csv")
    for command, *options in (("fit", "-o", folder / "large.kit"), ("backtest", "--from", "2027-07-01")):
        ours = run(kit_command(command, folder / "large.csv", *options, cached=False))
        what = f"`kit {command}`, {len(matches):,} simulated matches with shots, first time"
        met = ours.seconds < 30 and ours.gigabytes < 2
        report(what, f"{ours.seconds:.1f} s, {ours.gigabytes:.2f} GB", "", "", "< 30 s, < 2 GB", met)


def main() -> None:
    warnings.simplefilter("ignore", kit.KitWarning)
    with tempfile.TemporaryDirectory() as folder:
        premier_league(Path(folder))
        scale(Path(folder))
        with_shots(Path(folder))
    other_sports()


if __name__ == "__main__":
    heading()
    main()
