"""Leagues, odds and context

Walk-forward with default settings, and with the other choices of `--odds`. England's three and Germany's two divisions
run from 2019-07-01 to 2025-06-30, on the matches that all forecast; Bet365's pre-match odds fall back to other
bookmakers in files that lack them. Dixon-Coles and the other baselines are as in `kalman`. The result is the gap to
Bet365, and the share is that gap over the better peer's. Intervals are paired, 95%. The model's form and priors were
set by trial on earlier seasons, and these windows were scored a few times on the way, so they are not wholly unseen.
"""

import tempfile
import warnings
from pathlib import Path

import pandas as pd
from kalman import RIVALS, against_rivals, peer_rps
from measure import data, heading, paired, report_gain

import kit

RECENT = "2019-07-01", "2025-06-30"
COUNTRIES = [["premier-league", "championship", "league-one"], ["bundesliga", "bundesliga-2"]]


def football(folder: Path) -> None:
    models = {choice: kit.Kalman(odds=choice) for choice in ("earlier", "none", "own")} | {"elo": "elo"}
    tracks = []
    for leagues in COUNTRIES:
        matches = kit.read_results([data("football", league) for league in leagues]).matches
        dixon_coles, _ = peer_rps("dixon_coles.py", folder, matches, RECENT)
        losses = kit.backtest(matches, models, start=RECENT[0], end=RECENT[1]).losses("rps")
        tracks.append(losses[[*models, "odds"]].assign(dixon_coles=dixon_coles).dropna())
    losses = pd.concat(tracks)
    mean = losses.mean()
    peers = f"Elo {mean['elo']:.4f}, Dixon-Coles {mean['dixon_coles']:.4f}, Bet365 {mean['odds']:.4f}"
    for choice, target in (("earlier", 0.14), ("none", 0.38), ("own", 0)):
        share = (mean[choice] - mean["odds"]) / (mean[["elo", "dixon_coles"]].min() - mean["odds"])
        what = (
            f"England and Germany, `--odds {choice}`{' (the default)' * (choice == 'earlier')}, {len(losses):,} matches"
        )
        ours, gap = f"RPS {mean[choice]:.4f}, share {share:.3f}", paired(losses[choice] - losses["odds"])
        report_gain(what, ours, peers, gap, f"share <= {target}", share <= target, digits=5)


def log_losses(results: kit.Results, start: str) -> pd.DataFrame:
    return kit.backtest(results, ["kalman", *RIVALS], start=start).losses("log-loss").join(results.matches)


def main() -> None:
    warnings.simplefilter("ignore", kit.KitWarning)
    with tempfile.TemporaryDirectory() as folder:
        football(Path(folder))
    europe = log_losses(kit.read_results(data("europe")), "2005-07-01")
    is_cup = europe["league"] == "european cup"
    against_rivals("the European Cup from 2005-07-01, log loss", europe[is_cup], 0.932)
    against_rivals("the eleven leagues beside it, log loss", europe[~is_cup], 0.9795)
    against_rivals(
        "ATP tennis as published, from 2002, log loss",
        log_losses(kit.read_results(data("tennis-atp")), "2002-01-01"),
        0.594,
    )
    games = pd.read_csv(data("march-mania", "2026", "MRegularSeasonCompactResults.csv"))
    games = games.merge(pd.read_csv(data("march-mania", "markets", "spreads-men.csv.gz")), how="left")
    college = log_losses(kit.read_results(games), "2014-10-01").dropna(subset="expected_margin")
    against_rivals("men's college basketball from 2015, with earlier spreads, log loss", college, 0.5265)


if __name__ == "__main__":
    heading()
    main()
