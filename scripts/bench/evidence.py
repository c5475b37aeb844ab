"""Leagues, odds and context

Walk-forward with default settings. England's three and Germany's two divisions run from 2019-07-01 to 2025-06-30, on
the matches that all forecast; Bet365's pre-match odds fall back to other bookmakers in files that lack them.
Dixon-Coles is as in `kalman`, for each league. The share is of the better peer's distance to Bet365. Brackets hold the
95% interval of a paired difference. The model's form and priors were chosen on the seasons before each window; the
windows themselves were scored a few times on the way.
"""

import tempfile
import warnings
from pathlib import Path

import pandas as pd
from kalman import peer_rps
from measure import data, heading, report

import kit

RECENT = "2019-07-01", "2025-06-30"
COUNTRIES = [["premier-league", "championship", "league-one"], ["bundesliga", "bundesliga-2"]]
RIVALS = ["elo", "glicko", "pi-ratings"]


def gap(losses: pd.DataFrame, ours: str, theirs: str) -> str:
    difference = losses[ours] - losses[theirs]
    error = 1.96 * difference.sem()
    return f"{difference.mean():+.5f} (± {error:.5f}{', within noise' * bool(abs(difference.mean()) < error)})"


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
        what = f"England and Germany, `--odds {choice}`, {len(losses):,} matches, RPS"
        result = f"share {share:.3f}; to Bet365 {gap(losses, choice, 'odds')}"
        report(what, f"{mean[choice]:.4f}", peers, result, f"<= {target}", share <= target)


def against_rivals(what: str, losses: pd.DataFrame, target: float) -> None:
    ours, best = losses["kalman"].mean(), losses[RIVALS].mean().idxmin()
    what = f"{what}, {len(losses):,} matches, log loss"
    report(
        what,
        f"{ours:.4f}",
        f"{best} {losses[best].mean():.4f}",
        gap(losses, "kalman", best),
        f"<= {target}",
        ours <= target,
    )


def log_losses(results: kit.Results, start: str) -> pd.DataFrame:
    return kit.backtest(results, ["kalman", *RIVALS], start=start).losses("log-loss").join(results.matches)


def main() -> None:
    warnings.simplefilter("ignore", kit.KitWarning)
    with tempfile.TemporaryDirectory() as folder:
        football(Path(folder))
    europe = log_losses(kit.read_results(data("europe")), "2005-07-01")
    is_cup = europe["league"] == "european cup"
    against_rivals("the European Cup from 2005-07-01", europe[is_cup], 0.932)
    against_rivals("the eleven leagues beside it", europe[~is_cup], 0.9795)
    against_rivals(
        "ATP tennis as published, from 2002", log_losses(kit.read_results(data("tennis-atp")), "2002-01-01"), 0.594
    )
    games = pd.read_csv(data("march-mania", "2026", "MRegularSeasonCompactResults.csv"))
    games = games.merge(pd.read_csv(data("march-mania", "markets", "spreads-men.csv.gz")), how="left")
    college = log_losses(kit.read_results(games), "2014-10-01").dropna(subset="expected_margin")
    against_rivals("men's college basketball from 2015, with earlier spreads", college, 0.5265)


if __name__ == "__main__":
    heading()
    main()
