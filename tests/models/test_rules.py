"""Rules against plain loops, and what the base gives to a rule of one's own."""

import json
import math
import re
import subprocess
import sys
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import kit
from kit.models import Matches
from kit.models._compute import precise_cpu
from kit.models._history import BLOCK
from kit.models._priors import Scores

OWN_MODEL = re.search(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/own-model.md").read_text(), re.S)[1]


@pytest.fixture(scope="module")
def long():
    """More than one block, with neutral venues and teams that play twice a day."""
    league = kit.simulate_league(seasons=6)
    league["date"] -= pd.to_timedelta(league["date"].factorize()[0] % 4 // 3 * 7, "D")
    return league.assign(neutral=league.index % 5 == 0)


def sigmoid(value):
    return 1 / (1 + math.exp(-value))


def test_glicko_equals_glickmans_equations(long):
    model = kit.Glicko().fit(long)
    known, expected = model.constants_, []
    rating, variance, last = defaultdict(float), defaultdict(lambda: known["first_variance"]), {}
    for day, home, away, scored, conceded, neutral in model.results_.matches.itertuples(index=False):
        for team in (home, away):
            grown = variance[team] + known["daily_variance"] * (day - last.get(team, day)).days
            variance[team], last[team] = min(grown, known["first_variance"]), day
        edge = rating[home] - rating[away] + known["home_advantage"] * (not neutral)
        result, before = (1 + np.sign(scored - conceded)) / 2, dict(variance)
        for team, other, lead, score in ((home, away, edge, result), (away, home, -edge, 1 - result)):
            g = (1 + 3 * before[other] / math.pi**2) ** -0.5
            chance = sigmoid(g * lead)
            variance[team] = 1 / (1 / before[team] + g**2 * chance * (1 - chance))
            rating[team] += variance[team] * g * (score - chance)
            expected.append(rating[team])
    assert_allclose(model.history()["rating"], 1500 + 400 / math.log(10) * np.array(expected), atol=1e-8)


def test_pi_ratings_equal_the_papers_equations(long):
    model = kit.PiRatings().fit(long.assign(neutral=False))
    known, at_home, on_the_road, expected = model.constants_, defaultdict(float), defaultdict(float), []

    def lead(rating):
        return math.copysign(10 ** (abs(rating) / 3) - 1, rating)

    for _, home, away, scored, conceded, _ in model.results_.matches.itertuples(index=False):
        error = (scored - conceded) / known["goal"] - (lead(at_home[home]) - lead(on_the_road[away]))
        step = math.copysign(known["learning_rate"] * 3 * math.log10(1 + abs(error)), error)
        for team, used, other, move in ((home, at_home, on_the_road, step), (away, on_the_road, at_home, -step)):
            used[team] += move
            other[team] += move * known["carry_over"]
            expected.append(known["slope"] * lead((at_home[team] + on_the_road[team]) / 2))
    assert_allclose(model.history()["rating"], 1500 + 400 / math.log(10) * np.array(expected), atol=1e-8)


def with_all_evidence(league):
    random, size = np.random.default_rng(0), len(league)
    group = league[["home_team", "away_team"]].apply(lambda names: names.str[-1].astype(int) % 2)
    is_cup = group["home_team"] != group["away_team"]
    columns = {
        f"{side}_{name}": random.poisson(rate, size)
        for side in ("home", "away")
        for name, rate in (("shots", 9), ("red_cards", 0.1))
    }
    odds = {"home_odds": random.uniform(1.9, 2.4, size), "draw_odds": 3.4, "away_odds": 3.3}
    league = league.assign(league=np.where(is_cup, "Cup", group["home_team"]), **columns, **odds)
    return league.assign(surface=random.choice(["a", "b"], size), best_of=random.choice([3, 5], size))[
        ~is_cup | (league.index % 4 == 0)
    ]


@pytest.mark.parametrize("model", [kit.Elo(), kit.Kalman()], ids=repr)
def test_the_gradient_across_blocks_equals_finite_differences(model):
    matches = Matches.encode(kit.read_results(with_all_evidence(kit.simulate_league(seasons=10))).matches, None)
    assert BLOCK < len(matches) < 2 * BLOCK
    facts, random = model.facts(matches), np.random.default_rng(0)
    scores, weight = Scores(model.priors(facts)), 1.0 * (np.arange(2 * BLOCK) < len(matches))
    place = random.normal(0, 0.3, len(scores.of({})))
    with precise_cpu():
        slope = model._history(facts, matches).slope(0, constants := scores.constants(place))
        gradient = scores.slope(constants, slope(constants, weight).gradient)
        for step in random.normal(0, 1e-5, (6, len(place))):
            up, down = (slope(scores.constants(place + way), weight).total for way in (step, -step))
            assert_allclose(gradient @ step, (up - down) / 2, rtol=1e-5)


def test_a_model_of_ones_own_works_on_the_command_line_and_its_file_runs_no_code(league, write, tmp_path):
    code, results = write(OWN_MODEL, "mine.py"), write(league.to_csv(index=False))

    def run(*arguments):
        return subprocess.run([sys.executable, "-m", "kit", *arguments], capture_output=True, text=True, cwd=tmp_path)

    assert run("fit", "--cap", "2", results, "--model", "margin-elo", "--import", code, "-o", "m.kit").returncode == 0
    assert json.loads(zipfile.ZipFile(tmp_path / "m.kit").read("model.json"))["settings"] == {"draws": None, "cap": 2}
    assert "whose code is not loaded" in run("ratings", "m.kit").stderr
    assert "Team 01" in run("ratings", "m.kit", "--import", code).stdout


def test_a_subclass_is_never_saved_as_its_parent(league, tmp_path):
    class Tweaked(kit.Elo):
        def rating(self, constants, state):
            return 2 * state

    Tweaked().fit(league).save(tmp_path / "model.kit")
    assert type(kit.load_model(tmp_path / "model.kit")) is Tweaked
    assert kit.models.MODELS["elo"] is kit.Elo


def test_labels_and_numpy_settings_are_saved(league, tmp_path):
    kit.Elo(max_steps=np.int64(5)).fit(league, league["home_score"] > league["away_score"]).save(tmp_path / "m.kit")
    assert kit.load_model(tmp_path / "m.kit").classes_.tolist() == [False, True]


def test_a_search_over_a_pipeline(league):
    won = league["home_score"] > league["away_score"]
    pipeline = make_pipeline(FunctionTransformer(lambda rows: rows.rename(columns=str.upper)), kit.Elo())
    grid = {"elo__initial_spread": [0.2, 30]}
    search = GridSearchCV(pipeline, grid, scoring="neg_log_loss", cv=TimeSeriesSplit(2), error_score="raise").fit(
        league, won
    )
    assert search.classes_.tolist() == [False, True]
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    assert_allclose(search.predict_proba(league[-5:])[:, 1], search.best_estimator_[-1].predict(league[-5:])["home"])


@pytest.mark.parametrize(("columns", "message"), [(3, "expected home, draw and away"), (5, "for one outcome")])
def test_labels_that_say_nothing_of_the_result_are_refused(league, columns, message):
    with pytest.raises(kit.KitError, match=message):
        kit.Prior().fit(league.iloc[:, :columns], league.index % 3)


def test_the_table_is_of_the_latest_date_with_inactive_teams_apart(league):
    early = league["date"] < "2014-01-01"
    league.loc[early, ["home_team", "away_team"]] = league.loc[early, ["home_team", "away_team"]].replace(
        "Team 01", "Gone"
    )
    league.loc[league["home_team"] == "Gone", "home_score"] += 5
    model = kit.Kalman().fit(league)
    table, then = model.ratings_, model.history("Gone").iloc[-1]
    assert (table.index[-1], table["active"].sum()) == ("Gone", 10)
    assert table.loc["Gone", "rating"] < then["rating"] and table.loc["Gone", "rating_sd"] > then["rating_sd"]


def test_a_damaged_entry_of_the_compile_cache_is_replaced(league, write, tmp_path, monkeypatch):
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", str(cache := tmp_path / "cache"))
    command = [
        sys.executable,
        "-m",
        "kit",
        "fit",
        write(league.to_csv(index=False)),
        "--model",
        "elo",
        "-o",
        tmp_path / "m.kit",
    ]
    subprocess.run(command, check=True)
    (entry,) = cache.glob("jit_gradient-*cache")
    entry.write_bytes(b"damaged")
    assert subprocess.run(command, check=True, capture_output=True).stderr == b""
    assert entry.stat().st_size > 1000
