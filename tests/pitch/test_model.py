"""Forecasts, backtests, saved models, plots and commands."""

import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kit
from kit import KitError, KitWarning
from kit.cli import main
from kit.pitch import Events, Model, Poles, backtest, load_model

FIXTURES = pd.DataFrame({"id": [1, 2], "home_team": ["Team 03", "Team 01"], "away_team": ["Team 04", "Team 02"]})
ROUND = {"start": "2012-09-08", "end": "2012-09-08", "games": 500}


@pytest.fixture(scope="module")
def past(season):
    return backtest(season, **ROUND)


def test_forecasts_are_the_simulations_chances_and_blend(model, match, tmp_path):
    forecasts = model.predict(FIXTURES, 5000)
    assert forecasts.iloc[1].to_dict() == FIXTURES.iloc[1].to_dict() | match.chances.to_dict()
    sample = FIXTURES[["id"]].assign(home=1 / 3, draw=1 / 3, away=1 / 3)
    blended = kit.blend(
        {"pitch": forecasts, "even": sample}, scores=[1.0, 1.0], method="exponential", metric="log-loss", sample=sample
    )
    blended.save(tmp_path / "submission.csv")
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "submission.csv")["home"], (forecasts["home"] + 1 / 3) / 2, atol=1e-6
    )


def test_fixtures_played_together_get_their_own_games(model, monkeypatch):
    monkeypatch.setattr("kit.pitch._engine._MOST_SCORES", 2 * 50)  # groups of two
    rows = [("Team 04", "Team 01", False), ("Team 01", "Team 04", True), ("Team 01", "Team 04", False)]
    fixtures = pd.DataFrame([*rows, rows[0]], columns=["home_team", "away_team", "neutral"]).reset_index(names="id")
    expected = [model.simulate(home, away, 50, neutral=neutral).summary for home, away, neutral in [*rows, rows[0]]]
    pd.testing.assert_frame_equal(model.predict(fixtures, 50, details=True).iloc[:, 4:], pd.DataFrame(expected))


def test_a_fixture_must_be_later_than_the_events_and_between_known_teams(model):
    with pytest.raises(KitError, match=r"row 1, column 'date'.*a date after 2012-09-15"):
        model.predict(FIXTURES.assign(date=["2012-09-16 12:00", "2012-09-15 20:00"]))
    newcomer = FIXTURES[:1].assign(home_team="Leeds")
    with pytest.raises(KitError, match=r"found 'Leeds', expected a known team.*--allow-new"):
        model.predict(newcomer)
    assert model.predict(newcomer, 100, allow_new=True).iloc[0, -3:].sum() == pytest.approx(1)


def test_a_backtest_is_a_fit_on_the_earlier_dates(season, past):
    assert list(past.forecasts) == ["date", "home_team", "away_team", "home", "draw", "away", "goal_difference"]
    earlier = Model().fit(season.before(ROUND["start"]))
    expected = earlier.predict(past.forecasts.iloc[:, :3], 500, details=True)[past.forecasts.columns]
    pd.testing.assert_frame_equal(past.forecasts, expected)


def test_no_forecast_sees_its_own_date_or_a_later_one(table, past):
    later = table["date"] >= ROUND["start"]
    table.loc[later, "goal"] = table["type"] == "shot"
    table.loc[later, ["y", "home_score"]] = 0
    changed = backtest(Events(table), **ROUND)
    pd.testing.assert_frame_equal(changed.simulated, past.simulated)
    pd.testing.assert_frame_equal(changed.baselines, past.baselines)


def test_a_backtests_scores_are_paired_by_match(season, past):
    real = season.matches.set_index("date").loc[ROUND["start"]].eval("home_score - away_score").to_numpy()
    ours, theirs = (past.forecasts["goal_difference"] - real) ** 2, (past.baselines["team averages"] - real) ** 2
    row = past.compare(itself=past).loc["team averages"]
    assert past.scores["mse"] == pytest.approx(ours.mean())
    assert row["ratio"] == pytest.approx(ours.sum() / theirs.sum())
    assert row["high"] - row["low"] == pytest.approx(12.7062 * np.ptp(ours - theirs), 1e-5)  # t, for two
    with pytest.raises(KitError, match="other matches"):
        past.compare(other=replace(past, simulated=past.simulated[:1]))


def test_a_newcomer_in_a_backtest_is_named(table):
    table.loc[table["date"] >= ROUND["start"]] = table.replace("Team 01", "Leeds")
    with pytest.warns(KitWarning, match="'Leeds' played a first match as the league's average"):
        assert len(backtest(Events(table), **ROUND).forecasts) == 2


@pytest.mark.parametrize(("start", "message"), [("2012-01-01", "learn from"), ("2013-01-01", "to forecast")])
def test_a_backtest_needs_matches_on_both_sides_of_its_start(season, start, message):
    with pytest.raises(KitError, match=message):
        backtest(season, start=start)


class Slopes:
    def values(self, points):
        return np.hstack([points, points**2])

    def gradients(self, points):
        return np.concatenate(
            [np.eye(2)[None] * np.ones_like(points)[:, None], 2 * np.eye(2)[None] * points[:, None]], 2
        )


@pytest.mark.parametrize("basis", [Poles(np.array([[0, 0], [90, 10], [120, 0]]), 30), Slopes()])
def test_a_saved_model_plays_the_same_games(season, tmp_path, basis):
    model = Model(basis, shrinkage=kit.pitch.Shrinkage(finishing=np.inf)).fit(season)
    model.save(tmp_path / "pitch.kit")
    loaded = load_model(tmp_path / "pitch.kit")
    assert (str(loaded), loaded.shrinkage) == (str(model), model.shrinkage)
    assert loaded.simulate("Team 01", "Team 02", 200).games.equals(model.simulate("Team 01", "Team 02", 200).games)


def test_a_model_of_format_1_still_opens():
    ratings = load_model(Path(__file__).with_name("pitch-format-1.kit")).ratings_
    assert ratings["goal_difference"].round(3).to_dict() == {
        "Team 02": 1.128,
        "Team 01": 0.423,
        "Team 03": 0.238,
        "Team 04": -1.887,
    }


def test_a_foreign_or_cut_file_is_refused(model, write):
    model.save(whole := write("", "pitch.kit"))
    for path in (
        write(whole.read_bytes()[:-100], "cut.kit"),
        write("a,b\n"),
        Path(__file__).parents[1] / "models/elo-format-1.kit",
    ):
        with pytest.raises(KitError, match=r"cut short|expected one that `kit pitch fit` wrote"):
            load_model(path)
    with pytest.raises(KitError, match="its format is 'matchday-kit pitch model'"):
        kit.load_model(whole)


@pytest.fixture
def command(season, model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    season.save("events.parquet")
    model.save("pitch.kit")
    return lambda line: (main(["pitch", *shlex.split(line)]), "".join(capsys.readouterr()))


def test_commands_equal_the_python_calls(command, match, past):
    assert command("simulate pitch.kit 'Team 01' 'Team 02' --games 5000") == (0, f"{match}\n")
    assert "12 of the 12 stated scores" in command("events events.parquet")[1]
    command("backtest events.parquet --from 2012-09-08 --to 2012-09-08 --games 500 -o past.csv")
    np.testing.assert_allclose(pd.read_csv("past.csv").iloc[:, 3:], past.forecasts.iloc[:, 3:])
    past.forecasts.iloc[:, :3].to_csv("fixtures.csv", index=False)
    command("fit events.parquet --before 2012-09-08 -o early.kit")
    command("predict early.kit fixtures.csv --games 500 -o forecasts.csv")
    np.testing.assert_allclose(pd.read_csv("forecasts.csv").iloc[:, 3:], past.forecasts.iloc[:, 3:6])


def test_the_away_sides_field_is_drawn_to_the_left_on_any_ground(command, monkeypatch):
    monkeypatch.setattr("kit.cli._pitch.write_plot", lambda ax, _: print(ax.texts[0].get_text()))
    line = "plot pitch.kit 'Team 01' 'Team 02' --side away --neutral -o field.png"
    assert command(line) == (0, "← Team 02 attack to the left\n")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit events.parquet -o events.parquet", "is also an input"),
        ("plot pitch.kit 'Team 01' 'Team 02' --minute 100 -o field.png", "expected 0 to 90"),
        ("simulate pitch.kit 'Team 01' Leeds", "found the team 'Leeds'"),
        ("serve pitch.kit --port 99999", "found the port 99999"),
    ],
)
def test_a_failure_is_one_message(command, line, message):
    status, output = command(line)
    assert (status, output.count("\n")) == (1, 1)
    assert message in output
