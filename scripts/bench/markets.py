"""Odds and markets

England's three and Germany's two divisions. The ways to remove a margin are compared on all their pre-match odds before
2019-07-01. Over 2.5 goals is walked forward from then to 2025-06-30, on the matches that all forecast, beside Bet365's
normalised odds, the window's own rate as the constant, and Dixon-Coles as in `kalman`. In the races, penaltyblog prices
the same bets one fixture at a time, as it must; it is timed on 2,000 fixtures, and that is scaled to 100,000.
"""

import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from measure import data, heading, paired, peer_command, report, report_gain, run, warm_seconds
from penaltyblog.implied import calculate_implied
from penaltyblog.models import create_dixon_coles_grid
from scipy.stats import skellam

import kit
from kit.odds import DEFAULT_METHOD, METHODS

RECENT = "2019-07-01", "2025-06-30"
COUNTRIES = [["premier-league", "championship", "league-one"], ["bundesliga", "bundesliga-2"]]
FIXTURES, SAMPLE = 100_000, 2_000
TOTALS, HANDICAPS = [1.5, 2.5, 2.75, 3], [-1.25, -1, 0.5]


def methods(matches: pd.DataFrame) -> None:
    odds = matches.loc[matches["date"] < RECENT[0], ["home_odds", "draw_odds", "away_odds"]]
    odds = odds[(1 / odds).sum(axis=1, skipna=False).between(1, 1.5)]
    outcome = 1 + np.sign(matches["away_score"] - matches["home_score"]).astype(int)[odds.index].to_numpy()
    losses = pd.DataFrame(
        {name: -np.log(np.choose(outcome, kit.fair_chances(odds.to_numpy(), name).T)) for name in METHODS}
    )
    ours, others = losses[DEFAULT_METHOD], losses.drop(columns=DEFAULT_METHOD).mean().sort_values()
    listed = ", ".join(f"{name} {loss:.5f}" for name, loss in others.items())
    what = f"odds to chances, {len(odds):,} matches, log loss"
    report_gain(what, f"{DEFAULT_METHOD} {ours.mean():.5f}", listed, paired(ours - losses[others.index[0]]), digits=5)


def over_and_under(countries: list[pd.DataFrame], folder: Path) -> None:
    tracks = []
    for matches in countries:
        models = {"kit": kit.Kalman(), "no odds": kit.Kalman(odds="none")}
        losses = kit.backtest(matches, models, start=RECENT[0], end=RECENT[1], markets=True).losses("over_2.5")
        matches.to_csv(folder / "results.csv", index=False)
        run(peer_command("dixon_coles.py", folder / "results.csv", *RECENT, folder / "peer.csv"))
        over, peer = matches["home_score"] + matches["away_score"] > 2, pd.read_csv(folder / "peer.csv")["over_2.5"]
        tracks.append(losses[[*models, "odds"]].assign(peer=-np.log(peer.where(over, 1 - peer)), over=over).dropna())
    losses = pd.concat(tracks)
    mean = losses.mean()
    constant = -mean["over"] * np.log(mean["over"]) - (1 - mean["over"]) * np.log(1 - mean["over"])
    peers = f"constant {constant:.4f}, Dixon-Coles {mean['peer']:.4f}, Bet365 {mean['odds']:.4f}"
    for name, target in (("kit", ">= 0.7"), ("no odds", "")):
        share = (constant - mean[name]) / (constant - mean["odds"])
        what = f"over 2.5 goals, {len(losses):,} matches, log loss" if target else "the same with `--odds none`"
        result = f"{share:.2f} of the way; to Dixon-Coles {paired(losses[name] - losses['peer']).text()}"
        report(what, f"{mean[name]:.4f}", peers, result, target, share >= 0.7 if target else None)


def race(what: str, ours, theirs) -> None:
    seconds, began = warm_seconds(ours, 3), time.perf_counter()
    wanted = np.array([theirs(row) for row in range(SAMPLE)])
    peer, apart = (time.perf_counter() - began) * FIXTURES / SAMPLE, np.abs(np.asarray(ours())[:SAMPLE] - wanted).max()
    result, met = f"{peer / seconds:.0f}x, {apart:.0e} apart", peer >= 10 * seconds and apart < 1e-6
    report(
        f"{what}, {FIXTURES:,} fixtures, warm",
        f"{seconds:.3f} s",
        f"penaltyblog {peer:.1f} s",
        result,
        ">= 10x, 1e-6",
        met,
    )


def speed() -> None:
    home, away = np.random.default_rng(0).uniform(0.5, 2.8, (2, FIXTURES))
    chances = {
        "home": skellam.sf(0, home, away),
        "draw": skellam.pmf(0, home, away),
        "away": skellam.cdf(-1, home, away),
    }
    odds = 1 / pd.DataFrame(chances).to_numpy() ** 0.95
    for ours, theirs in (("normalised", "multiplicative"), ("power", "power"), ("shin", "shin")):
        race(
            f"odds to chances, {ours}",
            lambda ours=ours: kit.fair_chances(odds, ours),
            lambda row, theirs=theirs: calculate_implied(odds[row].tolist(), theirs).probabilities,
        )
    forecasts = pd.DataFrame(chances).assign(expected_home_score=home, expected_away_score=away)
    columns = [f"over_{line}" for line in TOTALS] + [f"home_{line:+}" for line in HANDICAPS]
    columns += ["both_score", "score_2-1", "home_or_draw", "home_no_bet", "home_points"]

    def one_fixture(row: int) -> list[float]:
        grid = create_dixon_coles_grid(home[row], away[row], max_goals=18)
        lines = [grid.total_goals("over", line) for line in TOTALS] + [
            grid.asian_handicap("home", line) for line in HANDICAPS
        ]
        others = grid.btts_yes, grid.exact_score(2, 1), grid.double_chance_1x, grid.draw_no_bet_home
        return [*lines, *others, grid.expected_points_home()]

    race("twelve markets", lambda: kit.Markets(TOTALS, HANDICAPS, ["2-1"]).price(forecasts)[columns], one_fixture)


if __name__ == "__main__":
    warnings.simplefilter("ignore", kit.KitWarning)
    heading()
    countries = [kit.read_results([data("football", league) for league in leagues]).matches for leagues in COUNTRIES]
    methods(pd.concat(countries, ignore_index=True))
    with tempfile.TemporaryDirectory() as folder:
        over_and_under(countries, Path(folder))
    speed()
