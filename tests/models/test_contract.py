"""What every model promises."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_score

from kit import KitError, KitWarning, backtest, load_model
from kit.models import MODELS

OUTCOMES = ["home", "draw", "away"]
START = "2015-01-01"
FIXTURES = pd.DataFrame({"home_team": ["Team 01", "Team 05"], "away_team": ["Team 02", "Team 03"]}, index=[7, 3])


@pytest.fixture(params=[name for name, model in MODELS.items() if model.__module__.startswith("kit.")])
def make(request):
    return MODELS[request.param]


def chances(model, fixtures=FIXTURES, **options):
    return model.predict(fixtures, **options)[OUTCOMES].to_numpy()


def test_forecasts_are_probabilities_after_the_fixtures_own_columns(make, league):
    fixtures = FIXTURES.assign(id=["007", "008"])
    forecasts = make().fit(league).predict(fixtures)
    pd.testing.assert_frame_equal(forecasts.drop(columns=OUTCOMES), fixtures)
    assert (forecasts[OUTCOMES] > 0).all(axis=None)
    assert_allclose(forecasts[OUTCOMES].sum(axis=1), 1, rtol=1e-12)


@pytest.mark.parametrize("day", [0, 30])
def test_no_result_moves_a_forecast_of_its_date_or_before(make, league, day):
    league["date"] = league["date"].dt.to_period("M").dt.start_time  # each team now plays often on one date
    date = league.loc[league["date"] >= START, "date"].unique()[day // 3]
    league["date"] += pd.to_timedelta(league.index % 20, "h")
    changed = league.copy()
    changed.loc[league["date"] >= date, ["home_score", "away_score"]] = [0, day]
    before, after = (backtest(results, make(), start=START).forecasts for results in (league, changed))
    unaffected = before["date"].dt.normalize() <= date
    assert_allclose(before.loc[unaffected, OUTCOMES], after.loc[unaffected, OUTCOMES], atol=1e-12)
    assert not np.allclose(before[OUTCOMES], after[OUTCOMES])


def test_a_fixture_of_a_past_date_is_forecast_as_it_could_have_been(make, league):
    past = backtest(league, make(), start=START).forecasts
    assert_allclose(chances(make().fit(league), past.drop(columns=OUTCOMES)), past[OUTCOMES], atol=1e-12)


def test_features_know_nothing_of_their_own_date(make, league):
    date = league["date"][400]
    changed = league.assign(home_score=league["home_score"].where(league["date"] < date, 3))
    model = make().fit(league)
    before, after = model.features(), make().features(changed)
    pd.testing.assert_frame_equal(before[league["date"] <= date], after[league["date"] <= date], atol=1e-12)
    assert not before.equals(after)
    assert set(before) == set(model.predict(FIXTURES, details=True)) - set(FIXTURES)


def test_a_matchs_own_odds_are_no_input(make, league):
    def priced(last_odds):
        odds = {f"{side}_{name}": 2.9 for side in OUTCOMES for name in ("odds", "closing_odds")}
        results = league.assign(**odds)
        results.loc[715:, list(odds)] = last_odds * 2
        return backtest(results, make(), start="2017-03-01").forecasts

    pd.testing.assert_frame_equal(priced([1.2, 7, 15]), priced([15, 7, 1.2]))


def test_test_matches_have_no_say_in_the_parameters(make, league):
    model = make().fit(league, valid_from="2014-01-01", test_from=START)
    alone = make().fit(league[league["date"] < START], valid_from="2014-01-01")
    assert model.constants_ == pytest.approx(alone.constants_, abs=1e-9)


def test_every_match_falls_in_one_split(make, league):
    valid_from, test_from = league["date"].iloc[[300, 500]]
    by_date = make().fit(league, valid_from=valid_from, test_from=test_from)
    assert by_date.scores_["matches"].to_dict() == {"train": 300, "valid": 200, "test": 220}
    by_fraction = make().fit(league, valid_fraction=0.2, test_fraction=0.1)
    assert by_fraction.scores_["matches"].to_dict() == {"train": 500, "valid": 145, "test": 75}  # whole rounds of 5


def test_names_and_row_order_change_nothing(make, league):
    names = {f"Team {number:02}": f"Club {11 - number}" for number in range(1, 11)}
    other = make().fit(league.sample(frac=1, random_state=0).replace(names))
    assert_allclose(chances(other, FIXTURES.replace(names)), chances(make().fit(league)), atol=1e-6)


def test_a_neutral_venue_favours_neither_side(make, league):
    model = make().fit(league)
    there, back = (
        model.predict_match(*teams, neutral=True) for teams in (("Team 01", "Team 02"), ("Team 02", "Team 01"))
    )
    assert_allclose(there, back[::-1])
    assert model.predict_match("Team 01", "Team 02")["home"] > there["home"]


def test_a_saved_model_is_the_same_model(make, league, tmp_path):
    model = make().fit(league[:600], valid_fraction=0.2)
    model.save(tmp_path / "model.kit")
    loaded = load_model(tmp_path / "model.kit")
    assert (type(loaded), loaded.settings, str(loaded)) == (type(model), model.settings, str(model))
    assert loaded.loss_path_.to_dict() == model.loss_path_.to_dict()
    assert (chances(loaded.update(league[600:])) == chances(model.update(league[600:]))).all()


def test_new_results_move_ratings_and_count_once(make, league):
    league.loc[700:, "away_team"] = league.loc[700:, "away_team"] + " reserves"
    model = make().fit(league[league["date"] < START])
    with pytest.warns(KitWarning, match="already known|new to the model"):
        model.update(league)
    assert_allclose(chances(model), chances(make().fit(league, test_from=START)), atol=1e-9)


def test_a_misspelt_team_is_an_error_and_a_new_one_is_allowed_on_request(make, league):
    model = make().fit(league)
    fixtures = FIXTURES.replace("Team 03", "Taem 03")
    with pytest.raises(KitError, match=r"row 1, column 'away_team'.*did you mean 'Team 03'.*allow_new"):
        model.predict(fixtures)
    with pytest.raises(KitError, match="did you mean 'Team 03'"):
        model.predict_match("Team 01", "Taem 03")
    assert_allclose(chances(model, fixtures, allow_new=True).sum(axis=1), 1)
    assert (chances(model, FIXTURES.replace("Team 03", " team  03")) == chances(model)).all()


def test_without_draws_a_tie_is_forecast_but_not_scored(make, league):
    past = backtest(league, make(draws=False), start=START)
    window = league[league["date"] >= START]
    assert past.forecasts.columns.tolist() == ["date", "home_team", "away_team", "home", "away"]
    assert_allclose(past.forecasts["home"] + past.forecasts["away"], np.ones(len(window)))
    assert (past.scores["matches"] == (window["home_score"] != window["away_score"]).sum()).all()


def test_a_sport_without_draws_is_recognised(make, league):
    model = make().fit(league[league["home_score"] != league["away_score"]])
    assert model.predict_match("Team 01", "Team 02").index.tolist() == ["home", "away"]


def test_a_few_matches_without_a_draw_do_not_rule_draws_out(make, league):
    model = make().fit(league[league["home_score"] != league["away_score"]][:12])
    assert model.predict_match("Team 01", "Team 02")["draw"] > 0.03


def test_where_no_match_had_a_home_side_the_first_listed_gains_nothing(make, league):
    model = make().fit(league.assign(neutral=True))
    assert_allclose(model.predict_match("Team 01", "Team 02"), model.predict_match("Team 02", "Team 01")[::-1])


def test_one_lopsided_match_gives_finite_forecasts(make, league):
    model = make(draws=True).fit(league[:1].assign(home_score=31, away_score=0))
    forecast = chances(model, league[:1].assign(date="2030-01-01"))
    assert ((forecast > 0.01) & (forecast < 0.95)).all()


def test_a_freak_score_leaves_forecasts_sane(make, league):
    league.loc[719, ["home_score", "away_score"]] = [31, 0]
    forecast = chances(make().fit(league), league[719:].assign(date="2017-04-01"))
    assert ((forecast > 0.005) & (forecast < 0.95)).all()


def test_an_unfitted_model_says_so(make):
    with pytest.raises(KitError, match="not fitted"):
        make().predict(FIXTURES)


DEGENERATE = {
    "goalless": lambda league: league.assign(home_score=0, away_score=0),
    "always 1-1": lambda league: league.assign(home_score=1, away_score=1),
    "one day": lambda league: league[:90].assign(date=league["date"][0]),
    "two teams": lambda league: league[league[["home_team", "away_team"]].isin(["Team 01", "Team 02"]).all(axis=1)],
    "huge scores": lambda league: league.assign(
        home_score=league["home_score"] * 1e6, away_score=league["away_score"] * 1e6
    ),
    "one team always wins": lambda league: league.assign(
        home_score=league["home_score"] + 20 * (league["home_team"] == "Team 01"),
        away_score=league["away_score"] + 20 * (league["away_team"] == "Team 01"),
    ),
}


@pytest.mark.filterwarnings("ignore::kit.KitWarning")
@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_results_give_sane_chances(make, league, name):
    results = DEGENERATE[name](league)
    forecast = make().fit(results).predict_match("Team 01", "Team 02")
    assert ((forecast >= 0) & (forecast <= 1)).all()
    assert forecast.sum() == pytest.approx(1)
    assert (forecast["draw"] > 0.7) == (name in ("goalless", "always 1-1"))


def test_expected_goals_do_not_pass_for_scores(make, league):
    with pytest.raises(KitError, match="look like expected goals"):
        make().fit(league.assign(home_score=league["home_score"] + 0.13, away_score=league["away_score"] + 0.27))


def test_settings_follow_from_the_signature(make, league):
    model = make(draws=True).fit(league)
    assert repr(model).startswith(f"{make.__name__}(") and "draws=True" in repr(model)
    assert clone(model).get_params() == model.get_params()
    with pytest.raises(KitError, match="not fitted"):
        model.set_params(draws=False).predict(FIXTURES)
    assert model.draws is False


def test_it_is_a_classifier_that_never_reads_a_fixtures_score(make, league):
    labels = np.array(["H", "D", "A"])[1 + np.sign(league["away_score"] - league["home_score"])]
    model = make().fit(league[:600], labels[:600])
    assert model.classes_.tolist() == ["A", "D", "H"]
    later = league[600:].replace("Team 03", "Newcomer")
    assert (model.predict_proba(later) == model.predict_proba(later.assign(home_score=9))).all()
    assert_allclose(model.predict_proba(later), chances(model, later, allow_new=True)[:, ::-1])
    scores = cross_val_score(
        make(), league.iloc[:, :3], labels, cv=KFold(2), scoring="neg_log_loss", error_score="raise"
    )
    assert (scores > -1.2).all()
