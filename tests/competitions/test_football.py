import shutil

import jax
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import kit
from kit.cli import main
from kit.competitions import Football
from kit.competitions._football import _convert, _network
from kit.competitions._football._inputs import Encoder
from kit.competitions._football._read import read_rows
from kit.submissions import Template

OUTCOMES = ["home", "draw", "away"]


@pytest.fixture(scope="module")
def converted(tmp_path_factory, _league):
    return Football.convert(_league, tmp_path_factory.mktemp("football"))


@pytest.fixture(scope="module")
def football(converted):
    return Football(converted, seeds=2)


@pytest.fixture
def folder(converted, tmp_path):
    return shutil.copytree(converted, tmp_path / "copy")


def edit(path, change):
    change(pd.read_csv(path)).to_csv(path, index=False)


def test_the_converter_agrees_with_a_search_for_each_teams_earlier_days(league):
    matches = kit.read_results(league.assign(date=league["date"].dt.to_period("M").dt.start_time)[:120]).matches
    ratings = np.arange(2.0 * len(matches)).reshape(-1, 2)
    rows = _convert._rows(matches, ratings)
    for number, match in matches.iterrows():
        for side in ("home", "away"):
            team = match[f"{side}_team"]
            own = matches[(matches["date"] < match["date"]) & (matches[["home_team", "away_team"]] == team).any(axis=1)]
            own = own[::-1][:10]
            away = (own["away_team"] == team).to_numpy()
            wanted = {
                "goal": np.where(away, own["away_score"], own["home_score"]),
                "opponent_rating": ratings[own.index, 1 - away],
                "is_play_home": ~away,
            }
            for field, values in wanted.items():
                found = rows.loc[number, [f"{side}_team_history_{field}_{lag}" for lag in range(1, 11)]]
                np.testing.assert_array_equal(found.astype(float), [*values, *[np.nan] * (10 - len(own))])


def test_converted_files_have_the_real_header_and_masked_test_teams(converted, data):
    for name in ("train", "test"):
        assert list(pd.read_csv(converted / f"{name}.csv")) == list(
            pd.read_csv(data / f"football-2022/{name}_rows.csv")
        )
    assert set(pd.read_csv(converted / "test.csv")["home_team_name"]) == {"team home"}


def test_a_sport_without_goals_gets_ratings_from_its_chances():
    ratings = _convert._ratings(pd.DataFrame({"home": [0.5, 0.8], "away": [0.5, 0.2]}))
    np.testing.assert_allclose(ratings, [[6.75, 6.75], [10.8, 2.7]])


def test_converting_never_replaces_a_download(converted, league):
    with pytest.raises(kit.KitError, match="already; choose a new folder"):
        Football.convert(league, converted)


def test_real_rows_are_read(data):
    rows = read_rows(data / "football-2022/train_rows.csv")
    assert (rows.ids[0], rows.outcome[:2].tolist(), rows.league[0]) == ("17055666", [0, 2], 564)
    assert rows.history["goal"][0, :, :3].tolist() == [[1, 2, 4], [4, 0, 2]]
    assert np.isnan(rows.history["is_play_home"]).all()
    # Sevilla's next row shows the ratings of its match at Levante.
    encoder = Encoder.fit(rows, 5)
    gap = encoder.labels(rows).ratings[1, 0] * encoder.spread[0] + encoder.mean[0]
    assert gap == pytest.approx(np.log(4.866195 / 7.283432), abs=1e-5)


def test_real_rows_become_a_submission_and_the_real_sample_says_what_is_missing(data, tmp_path):
    real = data / "football-2022"
    for name in ("train", "test"):
        shutil.copy(real / f"{name}_rows.csv", tmp_path / f"{name}.csv")
    sample = pd.read_csv(real / "sample_submission.csv")
    with pytest.raises(kit.KitError, match=r"test\.csv: is missing 72,706 ids"):
        Football(tmp_path, sample=real / "sample_submission.csv").forecast()
    sample[sample["id"].isin(pd.read_csv(tmp_path / "test.csv")["id"])].to_csv(tmp_path / "few.csv", index=False)
    assert Football(tmp_path, sample=tmp_path / "few.csv", seeds=1).write_submission(tmp_path / "out.csv").ok
    assert pd.read_csv(tmp_path / "out.csv")[OUTCOMES].min(axis=None) > 0.02


def test_the_elo_cell_agrees_with_a_loop_and_skips_missing_matches(football):
    inputs = football._encoder.inputs(football._train.take(slice(20, 21)))
    assert 0 < inputs.played.sum() < 20
    weights = _network.initial(np.random.default_rng(0), inputs, 2) | {"from_ratings": np.zeros((2, 3))}
    match = jax.tree.map(lambda values: values[0], inputs)
    rating = [0.0, 0.0]
    for lag, side in np.argwhere(match.played):
        edge = rating[side] + 0.3 * match.venue[lag, side]
        rating[side] += 0.15 * (match.result[lag, side] - (1 + expit(edge - 0.55) - expit(-edge - 0.55)) / 2)
    chances = np.exp(jax.jit(_network.forecast)(weights, match)[0])
    assert chances[0] == pytest.approx(expit(rating[0] - rating[1] + 0.3 - 0.55), abs=1e-5)


def test_forecasts_beat_the_prior(football, converted):
    truth = converted / "truth.csv"
    usual = football.forecast().assign(**pd.read_csv(converted / "train.csv")["target"].value_counts(normalize=True))
    assert kit.score(football.forecast(), truth, metric="log-loss") < kit.score(usual, truth, metric="log-loss")


def test_validation_rows_are_the_latest_and_the_blender_takes_them(football, converted):
    dates = pd.read_csv(converted / "train.csv", index_col="id")["match_date"]
    held_out = dates.index.isin(football.validation["id"].astype(int))
    assert dates[held_out].min() > dates[~held_out].max()
    flat = dict.fromkeys(OUTCOMES, 1 / 3)
    blended = kit.blend(
        {"net": football.forecast(), "flat": football.forecast().assign(**flat)},
        out_of_fold={"net": football.validation, "flat": football.validation.assign(**flat)},
        truth=converted / "train.csv",
        metric="log-loss",
    )
    assert blended.weights["weight"].sum() == pytest.approx(1)


def test_the_command_gives_the_same_forecasts_from_shuffled_files_saved_another_way(football, folder, tmp_path):
    for name in ("train", "test"):
        table = pd.read_csv(folder / f"{name}.csv", parse_dates=["match_date"]).sample(frac=1, random_state=0)
        table.rename(columns=str.upper).to_csv(folder / f"{name.title()}.csv.gz", sep=";", decimal=",", index=False)
        (folder / f"{name}.csv").unlink()
    assert main(["compete", "football", str(folder), "--seeds", "2", "-o", str(tmp_path / "out.csv")]) == 0
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv")[OUTCOMES], football.forecast()[OUTCOMES], atol=1e-6)
    assert len(pd.read_csv(tmp_path / "out-validation.csv")) == len(football.validation)


def test_a_test_row_is_forecast_from_its_own_columns_alone(football, folder):
    edit(folder / "test.csv", lambda table: table.assign(home_team_history_goal_1=[1, *[9] * (len(table) - 1)]))
    changed = Football(folder, seeds=2).forecast()
    edit(folder / "test.csv", lambda table: table.assign(home_team_history_goal_1=1))
    pd.testing.assert_series_equal(changed.iloc[0], Football(folder, seeds=2).forecast().iloc[0])


def test_nothing_from_the_rows_own_time_or_later_is_used(folder):
    edit(folder / "test.csv", lambda table: table.assign(away_team_history_match_date_2=table["match_date"]))
    with pytest.warns(kit.KitWarning, match="row 2: a match in the history is not earlier"):
        rows = read_rows(folder / "test.csv", Template.read(folder / "sample_submission.csv"))
    assert np.isnan(rows.history["goal"][:, 1, 1]).all()
    edit(folder / "train.csv", lambda table: table.assign(match_date=[*table["match_date"][:-1], "2030-01-01"]))
    with pytest.warns(kit.KitWarning, match="history"), pytest.warns(kit.KitWarning, match="1 row left out"):
        assert "2030" not in Football(folder).describe()


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("target", "won", "row 2, column 'target': found 'won', expected home, draw or away"),
        ("home_team_history_goal_3", "two", "row 2, column 'home_team_history_goal_3': found 'two', expected a number"),
        ("away_team_history_rating_1", -2, "expected a rating of 0 or more"),
        ("match_date", "", "found an empty value, expected a date"),
        ("id", 7, "row 3, column 'id': found '7', expected an id that is not repeated"),
    ],
)
def test_a_bad_cell_is_named(folder, column, value, message):
    edit(folder / "train.csv", lambda table: table.assign(**{column: value}))
    with pytest.raises(kit.KitError, match=message):
        Football(folder).forecast()


@pytest.mark.parametrize("name", ["train", "test", "sample_submission"])
def test_a_missing_file_is_named_with_the_command_that_downloads_it(folder, name):
    (folder / f"{name}.csv").unlink()
    with pytest.raises(kit.KitError, match=rf"has no {name}\.csv;.*`kaggle competitions download football-match"):
        Football(folder).forecast()


@pytest.mark.parametrize("name", ["train", "truth", "sample_submission"])
def test_no_output_replaces_a_file_of_the_competition(folder, capsys, name):
    assert main(["compete", "football", str(folder), "--validation", str(folder / f"{name}.csv")]) == 1
    assert "is also an input" in capsys.readouterr().err


def test_an_earlier_submission_is_replaced_and_each_has_its_own_validation_file(folder):
    shutil.copy(folder / "sample_submission.csv", folder / "test_preds.v1.csv")
    assert main(["compete", "football", str(folder), "--seeds", "2", "-o", str(folder / "test_preds.v1.csv")]) == 0
    assert (folder / "test_preds.v1-validation.csv").exists()


def test_a_download_that_is_still_zipped_is_called_so(folder, tmp_path):
    packed = shutil.make_archive(tmp_path / "download" / "files", "zip", folder)
    for given in (packed, tmp_path / "download"):
        with pytest.raises(kit.KitError, match=r"files\.zip: is still packed"):
            Football(given)
