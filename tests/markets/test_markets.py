import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.stats import poisson, skellam

import kit
from kit.cli import main
from kit.markets import MarginScores

LINES = [-1.75, -1, -0.25, 0, 0.5, 2.25, 3]


def poisson_forecast(home, away):
    chances = {"home": skellam.sf(0, home, away), "draw": skellam.pmf(0, home, away)}
    means = {"expected_home_score": home, "expected_away_score": away}
    return pd.DataFrame({**chances, "away": skellam.cdf(-1, home, away), **means}, [0])


def settled(value, line):
    halves = [line - 0.25, line + 0.25] if line % 0.5 else [line]
    return np.mean([[value > half, value == half, value < half] for half in halves], axis=0)


@pytest.fixture(scope="module")
def priced():
    """A league whose teams differ in tempo, with sharp odds of over and under."""
    league, random = kit.simulate_league(teams=10, seasons=8), np.random.default_rng(0)
    tempo = dict(zip(league["home_team"].unique(), random.normal(0, 0.15, 10), strict=True))
    total = 2.7 * np.exp(league["home_team"].map(tempo) + league["away_team"].map(tempo))
    over = poisson.sf(2, total)
    scores = {f"{side}_score": random.poisson(total * share) for side, share in (("home", 0.57), ("away", 0.43))}
    return league.assign(**scores, over_odds=0.95 / over, under_odds=0.95 / (1 - over), truth=over)


@pytest.mark.parametrize(("home", "away"), [(1.6, 1.1), (0.3, 4.5)])
def test_markets_agree_with_settling_every_score(home, away):
    said = kit.Markets(LINES, LINES, ["3-1"]).price(poisson_forecast(home, away)).iloc[0]
    cells = {(h, a): poisson.pmf(h, home) * poisson.pmf(a, away) for h, a in itertools.product(range(25), repeat=2)}
    for line in LINES:
        totals = sum(chance * settled(h + a, line) for (h, a), chance in cells.items())
        names = [f"over_{line}", f"over_{line}_push", f"under_{line}"]
        np.testing.assert_allclose(said.reindex(names, fill_value=0), totals, atol=1e-7)
        handicap = sum(chance * settled(h - a, -line) for (h, a), chance in cells.items())
        names = [f"home_{line:+}", f"home_{line:+}_push", f"away_{-line:+}"]
        np.testing.assert_allclose(said.reindex(names, fill_value=0), handicap, atol=1e-7)
    assert said["both_score"] == pytest.approx((1 - np.exp(-home)) * (1 - np.exp(-away)))
    assert said["score_3-1"] == pytest.approx(cells[3, 1])


@pytest.mark.parametrize("model", [kit.Kalman, kit.Elo, kit.Prior])
@pytest.mark.parametrize("points", [1, 7])
def test_markets_agree_with_any_models_own_chances(league, model, points):
    league[["home_score", "away_score"]] *= points
    fitted = model().fit(league)
    said = fitted.predict_match("Team 01", "Team 02", markets=kit.Markets(totals=[2.5 * points], handicaps=[0, 0.5]))
    assert said[["home_+0", "home_+0_push", "away_+0"]].tolist() == pytest.approx(said.iloc[:3].tolist())
    assert said["home_+0.5"] == pytest.approx(said["home_or_draw"])
    assert said["home_points"] == pytest.approx(3 * said["home"] + said["draw"])
    assert said["expected_total"] == pytest.approx(2.8 * points, rel=0.25)
    if model is kit.Kalman and points == 1:
        grid = fitted.scorelines("Team 01", "Team 02").to_numpy()
        assert said["over_2.5"] == pytest.approx(grid[np.indices(grid.shape).sum(axis=0) > 2].sum(), abs=1e-5)


def test_margins_that_a_sport_favours_get_their_pushes(league):
    random = np.random.default_rng(0)
    margin = random.normal(2, 13, len(league)).round()
    margin = np.where(np.isin(np.abs(margin), (0, 1, 2, 4)), np.where(margin < 0, -3, 3), margin)
    model = kit.Elo().fit(league.assign(home_score=80 + margin, away_score=80))
    fixture = pd.DataFrame({"home_team": ["Team 01"], "away_team": "Team 02", "spread_line": 3, "total_line": 162.5})
    said = model.predict(fixture, markets=True).iloc[0]
    assert said["home_covers_push"] == pytest.approx(np.mean(margin == 3), abs=0.045)  # a normal has 0.03
    assert said["over_line"] == pytest.approx(0.5, abs=0.1)


def test_the_quantiles_of_margins_match_their_chances():
    scores = MarginScores(np.array([[0.6, 0.01, 0.39]]), np.array([[101.0, 97.0]]), np.array([12.0]), np.array([19.0]))
    margins = scores.quantiles((np.arange(10_000) + 0.5) / 10_000)[0] @ [1, -1]
    for k in (-15, -1, 0, 6):
        assert np.mean(margins > k) == pytest.approx(scores.margin_above(k)[0], abs=2e-4)


def test_earlier_odds_of_over_and_under_inform_the_total_and_a_fixtures_own_do_not(priced):
    past, fixtures = priced[:200], priced[200:240]
    with_odds, without = (kit.Kalman(odds=odds).fit(past) for odds in ("earlier", "none"))
    said = [model.predict(fixtures, markets=True)["over_2.5"] for model in (with_odds, without)]
    assert (said[0] - fixtures["truth"]).abs().mean() < 0.5 * (said[1] - fixtures["truth"]).abs().mean()
    assert with_odds.predict(fixtures.assign(over_odds=1.1), markets=True)["over_2.5"].equals(said[0])


@pytest.mark.parametrize("points", [1, 7])
def test_a_backtests_markets_see_no_later_score(league, points):
    league[["home_score", "away_score"]] *= points
    changed = league.assign(home_score=league["home_score"] + points * (league["date"] >= "2016-10-01"))
    asked = {"start": "2016-07-01", "markets": kit.Markets([2.5 * points], [-points])}
    before, after = (kit.backtest(own, "elo", **asked).forecasts.set_index("date") for own in (league, changed))
    pd.testing.assert_frame_equal(before[:"2016-10-01"], after[:"2016-10-01"])
    assert after["expected_total"].iloc[-1] > before["expected_total"].iloc[-1]


def test_the_backtest_scores_bets_beside_their_odds(priced, tmp_path, capsys):
    priced = priced.assign(handicap=-0.25, home_handicap_odds=1.8, away_handicap_odds=2.1)
    past = kit.backtest(priced, "elo", start="2016-07-01", markets=True)
    late = priced.loc[past.forecasts.index]
    margin, went_over = late["home_score"] - late["away_score"], late["home_score"] + late["away_score"] > 2
    for name, chance in (("odds", late["truth"]), ("elo", past.forecasts["over_2.5"])):
        assert past.market_scores.loc["over_2.5", name] == pytest.approx(
            -np.log(chance.where(went_over, 1 - chance)).mean()
        )
    assert past.losses("home_covers")["odds"].tolist() == pytest.approx(-np.log(np.where(margin > 0, 2.1, 1.8) / 3.9))
    assert past.compare("home_-1").loc["prior", "matches"] == (margin != 1).sum()

    priced.to_csv(path := str(tmp_path / "results.csv"), index=False)
    assert main(["backtest", path, "--model", "elo", "--from", "2016-07-01", "--markets", "-o", f"{path}.out.csv"]) == 0
    assert "over_2.5, elo minus odds" in capsys.readouterr().out
    assert {"over_2.5", "both_score"} <= set(pd.read_csv(f"{path}.out.csv"))


def test_fixtures_far_ahead_keep_their_favourite(league):
    model = kit.Kalman().fit(league)
    best, *_, worst = model.ratings_.index
    soon, late = (model.predict_match(best, worst, date=date)["home"] for date in ("2017-08-01", "2018-05-01"))
    assert late == pytest.approx(soon, abs=0.03)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kit.Markets(totals=[2.6]), "found the line '2.6'"),
        (lambda: kit.Markets(scores=["2:1"]), "found the score '2:1'"),
        (lambda: kit.Markets([2.5]).price({"home": [0.6], "away": [0.4]}), "the winner alone"),
        (lambda: kit.Markets().price(poisson_forecast(113, 108)), "needs the columns margin_sd and total_sd"),
        (lambda: kit.Markets().price({"home": [60], "away": [40]}), "expected ones that sum to 1"),
    ],
)
def test_what_cannot_be_priced_is_an_error(call, message):
    with pytest.raises(kit.KitError, match=message):
        call()
