import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from kit import Elo, KitError, KitWarning, Prior, backtest, load_model


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ({"test_from": "2030-01-01"}, "leaves no test match; the results run from 2012-08-11"),
        ({"valid_from": "2001-01-01"}, "leaves no training match"),
        ({"valid_from": "2015-01-01", "test_from": "2014-01-01"}, "leaves no validation match"),
        ({"valid_fraction": 0.6, "test_fraction": 0.5}, "leaves no training match"),
        ({"test_fraction": 20}, "between 0 and 1"),
        ({"test_fraction": 0.2, "test_from": "2015-01-01"}, "both a date and a fraction"),
    ],
)
def test_an_impossible_split_is_refused(league, split, message):
    with pytest.raises(KitError, match=message):
        Prior().fit(league, **split)


@pytest.mark.parametrize(("start", "message"), [("2000-01-01", "learn from"), ("2030-01-01", "forecast")])
def test_a_backtest_needs_matches_on_both_sides(league, start, message):
    with pytest.raises(KitError, match=f"no match to {message}"):
        backtest(league, start=start)


def test_backtest_scores_are_those_of_its_forecasts(league):
    past = backtest(league, "elo", start="2014-08-02", end="2016-01-02")
    played = league[league["date"].between("2014-08-02", "2016-01-02")]
    outcome = 1 + np.sign(played["away_score"] - played["home_score"])
    forecast = past.forecasts[["home", "draw", "away"]].to_numpy()
    assert past.scores.loc["elo"].to_dict() == pytest.approx(
        {
            "matches": len(played),
            "log_loss": metrics.log_loss(outcome, forecast),
            "rps": np.mean((forecast[:, 0] - (outcome == 0)) ** 2 + (forecast[:, 2] - (outcome == 2)) ** 2) / 2,
            "brier": np.mean(np.sum((forecast - np.eye(3)[outcome]) ** 2, axis=1)),
            "accuracy": metrics.accuracy_score(outcome, forecast.argmax(axis=1)),
        }
    )


def test_fixtures_keep_columns_whose_names_the_forecast_takes(league, write):
    forecasts = Prior().fit(league).predict(write("id;home;away;draw\n007;Team 01;Team 02;R1\n"))
    assert forecasts.iloc[0, :4].to_dict() == {
        "id": "007",
        "home_team": "Team 01",
        "away_team": "Team 02",
        "draw_input": "R1",
    }


def test_numeric_ids_are_teams_in_any_type(league):
    numbered = league.assign(**{side: league[side].str[-2:].astype(int) for side in ("home_team", "away_team")})
    model = Elo().fit(numbered)
    forecast = model.predict(pd.DataFrame({"home_team": [1.0], "away_team": ["2"]}))
    assert forecast["home"].item() == model.predict_match(1, 2)["home"]


def test_the_prior_has_no_ratings(league):
    with pytest.raises(KitError, match="rates no teams"):
        Prior().fit(league).history()


@pytest.mark.parametrize(
    ("name", "forecast"),
    [
        ("elo", [0.6805169, 0.1949564, 0.1245268]),
        ("embeddings", [0.6356857, 0.2263963, 0.137918]),
        ("relational", [0.6267208, 0.230666, 0.1426132]),
    ],
)
def test_a_model_of_format_1_opens_whole(name, forecast):
    model = load_model(Path(__file__).with_name(f"{name}-format-1.kit"))
    assert str(model.results_) == "60 matches among 6 teams, 2012-08-11 to 2013-03-30; no rows set aside"
    assert model.predict_match("Team 01", "Team 02").tolist() == pytest.approx(forecast, abs=1e-6)


def test_a_kalman_model_of_format_1_learns_its_constants_again(tmp_path):
    with pytest.warns(KitWarning, match="has format 1"):
        model = load_model(Path(__file__).with_name("kalman-format-1.kit"))
    assert str(model.results_) == "60 matches among 6 teams, 2012-08-11 to 2013-03-30; no rows set aside"
    assert model.odds == "none"
    forecast = model.predict_match("Team 01", "Team 02").tolist()
    assert forecast == pytest.approx([0.7397404, 0.1602336, 0.100026], abs=0.03)
    model.save(tmp_path / "again.kit")
    assert load_model(tmp_path / "again.kit").predict_match("Team 01", "Team 02").tolist() == forecast


def test_what_is_no_whole_model_is_refused(league, write, tmp_path):
    Prior().fit(league).save(tmp_path / "whole.kit")
    whole = (tmp_path / "whole.kit").read_bytes()
    for content in (b"", whole[: len(whole) // 2], whole[:400] + b"x" * 9 + whole[409:], pickle.dumps({}), b"a,b\n"):
        with pytest.raises(KitError, match=r"bad\.kit: is (not a whole model|damaged)"):
            load_model(write(content, "bad.kit"))


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "later.kit", "w") as archive:
        archive.writestr("model.json", json.dumps({"format": "matchday-kit model", "version": 99}))
    with pytest.raises(KitError, match=r"version 99.*upgrade"):
        load_model(tmp_path / "later.kit")
