import jax
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from kit import Kalman, KitError, backtest, load_model, simulate_league
from kit.models import engine, kalman
from kit.models._compute import precise_cpu


def textbook_step(evidence, states, seen):
    """Both teams as one four-dimensional filter, in matrices."""
    means, blocks = [], []
    for (level, form, a, b, c), drift in zip(states, (seen.home, seen.away), strict=True):
        keep = np.diag([drift.level_keep, drift.form_keep])
        means += list(keep @ [level, form] + [drift.level_shift, 0])
        blocks.append(keep @ [[a, b], [b, c]] @ keep + np.diag([drift.level_noise, drift.form_noise]))
    mean, covariance = np.array(means), np.block([[blocks[0], np.zeros((2, 2))], [np.zeros((2, 2)), blocks[1]]])
    reads = np.array([1, 1, -1, -1])
    edge = reads @ mean + seen.offset
    if evidence is kalman.share_evidence:
        share = 1 / (1 + np.exp(-edge))
        surprise, noise = (seen.value - share) / (share * (1 - share)), 1 / (seen.precision * share * (1 - share))
    else:
        surprise = seen.value - edge
        noise = np.sqrt(1 + seen.precision * surprise**2 / 4) / seen.precision
    gain = covariance @ reads / (reads @ covariance @ reads + noise)
    mean, covariance = mean + gain * surprise, covariance - np.outer(gain, reads @ covariance)
    return [[*mean[at : at + 2], *covariance[at, at : at + 2], covariance[at + 1, at + 1]] for at in (0, 2)]


@pytest.mark.parametrize("evidence", [kalman.share_evidence, kalman.margin_evidence])
def test_the_filter_equals_the_textbook_one(evidence):
    random = np.random.default_rng(0)
    sides = np.array([random.permutation(4)[:2] for _ in range(60)])
    drifts = (kalman.Drift(*random.uniform(0.1, 0.9, (5, 60))) for _ in range(2))
    observations = kalman.Observation(*drifts, *random.uniform(0.1, 1, (3, 60)))
    states, expected = np.zeros((4, 5)), []
    for number, pair in enumerate(sides):
        states[pair] = textbook_step(evidence, states[pair], jax.tree.map(lambda v, at=number: v[at], observations))
        expected += list(states[pair])
    with precise_cpu():
        tape = kalman.states(evidence, engine.plan(sides, np.arange(60), 4), observations)
    assert_allclose(np.asarray(tape)[4:], expected, atol=1e-12)


def test_goals_give_expected_scores_scorelines_and_bands(league):
    model = Kalman().fit(league)
    assert "attack and defence from goals" in str(model)
    best, worst = model.ratings_.index[[0, -1]]
    forecast, table = model.predict_match(best, worst, details=True), model.scorelines(best, worst)
    regions = [np.tril(table, -1).sum(), np.trace(table), np.triu(table, 1).sum()]
    assert_allclose(regions, forecast[["home", "draw", "away"]])
    assert table.sum(axis=1) @ table.index == pytest.approx(forecast["expected_home_score"], rel=0.1)
    assert forecast["expected_home_score"] > 1.5 > 1 > forecast["expected_away_score"]

    spread = model.history(best)["rating_sd"]
    assert spread.iloc[0] > spread.iloc[-1] > 0
    assert len(model.plot_ratings([best, worst]).collections) == 2


def test_uncertainty_grows_while_a_team_is_idle(league):
    fixtures = pd.DataFrame({"date": ["2017-04-01", "2017-08-01", "2019-08-01"], "home": "Team 01", "away": "Team 02"})
    spreads = Kalman().fit(league).predict(fixtures, details=True)["home_rating_sd"]
    assert (np.diff(spreads) > 0).all()


def test_margins_are_read_in_their_own_unit_and_a_freak_one_barely_counts(league):
    random = np.random.default_rng(0)
    edge = 3 + league["home_team"].str[-2:].astype(int) - league["away_team"].str[-2:].astype(int)
    games = league.assign(away_score=100, home_score=100 + (edge + random.normal(0, 10, len(league))).round())
    model = Kalman(draws=False).fit(games)
    assert model.form_ == "level and form from margins"
    assert model.predict_match("Team 10", "Team 01", details=True)["expected_margin"] == pytest.approx(12, abs=3.5)
    with pytest.raises(KitError, match="low-scoring"):
        model.scorelines("Team 10", "Team 01")

    before = model.ratings_["rating"]
    model.update(games[-1:].assign(date="2017-04-01", home_team="Team 01", away_team="Team 10", home_score=9999))
    assert 0 < model.ratings_["rating"]["Team 01"] - before["Team 01"] < 60


def test_wins_alone_are_enough(league):
    decided = league[league["home_score"] != league["away_score"]]
    sides, home_won = decided[["home_team", "away_team"]].to_numpy(), decided["home_score"] > decided["away_score"]
    ordered = pd.DataFrame(np.where(home_won.to_numpy()[:, None], sides, sides[:, ::-1]), columns=["winner", "loser"])
    past = backtest(ordered.assign(date=decided["date"].to_numpy()), start="2015-01-01")
    assert "from wins and losses" in str(past)
    assert past.compare().loc["prior", "high"] < 0


def test_shots_and_divisions_are_used_and_never_seen_early(tmp_path):
    """Two divisions with shots that show strength better than goals do; two teams swap after the first seasons."""
    random = np.random.default_rng(0)
    league = pd.concat([simulate_league(8, 8).assign(league=name) for name in "AB"], ignore_index=True)
    sides = league[["home_team", "away_team"]].apply(lambda names: league["league"] + names.str[-1])
    late = league["date"] > "2014-08-01"
    sides[late] = sides[late].replace({"A1": "B8", "B8": "A1"})
    strength = sides.map(lambda name: int(name[1]) / 12)
    edge = np.exp(np.outer(strength["home_team"] - strength["away_team"], [1, -1]))
    league[["home_team", "away_team"]] = sides
    league[["home_score", "away_score"]] = random.poisson(0.6 * edge)
    league[["home_shots", "away_shots"]] = random.poisson(30 * edge)

    past = backtest(league, start="2013-03-01", refit=False)
    assert "goals and shots, with a level for each of 2 leagues" in str(past)  # nobody has moved yet
    without = backtest(league.drop(columns=["home_shots", "away_shots"]), start="2013-03-01", refit=False)
    assert past.scores.loc["kalman", "rps"] < without.scores.loc["kalman", "rps"]

    changed = league.assign(home_shots=league["home_shots"].where(league["date"] < "2015-01-03", 0))
    other = backtest(changed, start="2013-03-01", refit=False).forecasts
    same = np.isclose(other["home"], past.forecasts["home"], rtol=0, atol=1e-12)
    assert (same == (other["date"] <= other.loc[other["date"] >= "2015-01-03", "date"].min())).all()

    model = Kalman().fit(league).update(league[-1:].assign(date="2016-06-01", league="Cup"))
    assert "pooled across divisions" in model.form_
    model.save(tmp_path / "model.kit")
    assert load_model(tmp_path / "model.kit").ratings_.equals(model.ratings_)


def test_a_covariate_counts_only_when_it_is_named(league):
    tilt = np.random.default_rng(0).choice([-500, 500], len(league))
    league = league.assign(travel=tilt, home_score=league["home_score"] + (tilt > 0))
    fixtures = pd.DataFrame({"home_team": "Team 01", "away_team": "Team 02", "travel": [-500, 500]})
    model = Kalman(covariates=["travel"]).fit(league)
    assert np.diff(model.predict(fixtures)["home"]) > 0.1
    assert np.diff(Kalman().fit(league).predict(fixtures)["home"]) == 0
    with pytest.raises(KitError, match="has no column 'travel'"):
        model.predict(fixtures.drop(columns="travel"))
    with pytest.raises(KitError, match="known before the match"):
        Kalman(covariates=["home_score"]).fit(league)


def test_scores_in_two_units_are_read_as_wins(league):
    league.loc[::8, ["home_score", "away_score"]] += 14  # rounds, where the other rows count maps
    assert "from wins and losses" in Kalman(max_steps=0).fit(league).form_


def test_a_long_history_is_learned_from_its_latest_part(monkeypatch):
    monkeypatch.setattr(Kalman, "most_matches", 1000)
    league = simulate_league(seasons=12)
    changed = league.assign(home_score=league["home_score"] + 2 * (league.index < 1000))
    latest, other = (Kalman().fit(results).constants_ for results in (league, changed))
    assert latest == pytest.approx(other, abs=0.03)


@pytest.mark.filterwarnings("ignore::kit.KitWarning")
@pytest.mark.parametrize(
    ("source", "start", "form"),
    [
        ("nba/games.csv", "2015-07-01", "margins"),
        ("football/norway", "2020-01-01", "goals"),
    ],
)
def test_it_beats_elo_on_real_results(data, source, start, form):
    past = backtest(data / source, ["kalman", "elo"], start=start, refit=False)
    assert f"from {form}" in str(past)
    assert past.compare("log-loss").loc["elo", "difference"] < 0
