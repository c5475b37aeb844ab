import itertools
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import kit
from kit.cli import main
from kit.competitions import MarchMania
from kit.competitions._march_mania import _forecaster
from kit.submissions import are_play_ins

OLD_HEADERS = {"DayNum": "Daynum", "WTeamID": "Wteam", "LTeamID": "Lteam", "WLoc": "Wloc", "TeamID": "Team"}


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    return MarchMania.simulate(tmp_path_factory.mktemp("march"), seasons=4, teams=18)


@pytest.fixture(scope="module")
def march(simulated):
    return MarchMania(simulated)


@pytest.fixture
def folder(simulated, tmp_path):
    return shutil.copytree(simulated, tmp_path / "copy")


def edit(path, change):
    change(pd.read_csv(path)).to_csv(path, index=False)


def test_the_command_forecasts_both_genders_and_says_what_it_read(simulated, tmp_path, capsys):
    paths = {
        flag: str(tmp_path / name) for flag, name in {"-o": "s.csv", "--rounds": "r.csv", "--plot": "r.png"}.items()
    }
    assert main(["compete", "march-mania", str(simulated), *itertools.chain(*paths.items())]) == 0
    said = capsys.readouterr().out
    assert all(f"\n{gender}, 2025: 17 seeds; the last game read is of day 132" in said for gender in ("men", "women"))
    assert kit.validate(paths["-o"], simulated / "SampleSubmissionStage2.csv", metric="brier").ok
    assert pd.read_csv(paths["-o"]).groupby(lambda row: row // 153)["Pred"].std().min() > 0.2
    assert pd.read_csv(paths["--rounds"])["champion"].sum() == pytest.approx(1)


def test_the_backtest_beats_a_coin_and_agrees_with_a_stage_1_submission(march, simulated):
    past = march.backtest(2023)
    assert past.scores.loc[(slice(None), "all"), "brier"].max() < 0.24
    assert past.scores["games"].tolist() == [15, 15, 30] * 2 + [30, 30, 60]
    submitted = MarchMania(simulated, stage=1).forecast().set_index("ID")["Pred"]
    np.testing.assert_allclose(submitted[past.games["ID"]], past.games["Pred"])


def test_a_season_sees_neither_its_own_tournament_nor_later_games_nor_the_other_gender(march, folder):
    def upset(table, changed):
        return table.assign(
            WTeamID=table["WTeamID"].mask(changed, table["LTeamID"]),
            LTeamID=table["LTeamID"].mask(changed, table["WTeamID"]),
        )

    edit(folder / "MNCAATourneyCompactResults.csv", lambda table: upset(table, table["Season"] >= 2023))
    pasted = pd.read_csv(folder / "MNCAATourneyCompactResults.csv")
    edit(folder / "MRegularSeasonCompactResults.csv", lambda t: pd.concat([upset(t, t["Season"] > 2023), pasted]))
    (folder / "WRegularSeasonCompactResults.csv").unlink()
    before, after = (each.backtest(2023, gender="men").games for each in (march, MarchMania(folder)))
    moved = ~np.isclose(before["Pred"], after["Pred"])
    assert set(before["season"][moved]) == {2024}


def test_old_names_and_headers_in_a_subfolder_give_the_same_forecasts(march, folder, tmp_path):
    old = tmp_path / "old" / "DataFiles"
    old.mkdir(parents=True)
    for path in folder.glob("M*"):
        table = pd.read_csv(path).rename(columns=OLD_HEADERS).sample(frac=1, random_state=0)
        table.to_csv(old / path.name[1:].replace("NCAA", ""), index=False, lineterminator="\r")
    pd.read_csv(folder / "SampleSubmissionStage2.csv")[:153].rename(columns=str.title).to_csv(
        old / "sample_submission.csv", index=False
    )
    forecasts = MarchMania(old.parent).forecast()
    assert list(forecasts) == ["Id", "Pred"]
    np.testing.assert_allclose(forecasts["Pred"], march.forecast()["Pred"][:153], atol=1e-4)


def test_seeds_slots_names_and_tournaments_are_optional(march, folder):
    for path in [*folder.glob("*Tourney*"), *folder.glob("*Teams*")]:
        path.unlink()
    bare = MarchMania(folder)
    assert np.corrcoef(bare.forecast()["Pred"], march.forecast()["Pred"])[0, 1] > 0.97
    with pytest.raises(kit.KitError, match="has no men's seeds for 2025"):
        bare.rounds()


def test_the_calibration_is_a_logistic_regression():
    gaps = pd.DataFrame(np.random.default_rng(0).normal([0.5, 0.2], size=(200, 2)))
    both = np.vstack([gaps, -gaps]) / 4, np.repeat([1, 0], 200)
    plain = LogisticRegression(fit_intercept=False, tol=1e-9).fit(*both, sample_weight=0.5)
    np.testing.assert_allclose(_forecaster._shrunk(gaps, pd.Series([0, 0]), np.full(2, 0.25)), plain.coef_[0] / 4, 1e-4)


def test_a_backtests_games_are_written_and_the_results_are_their_truth(simulated, tmp_path, capsys):
    past, dull = (str(tmp_path / name) for name in ("past.csv", "dull.csv"))
    assert main(["compete", "march-mania", str(simulated), "--backtest", "2022-2025", "-o", past]) == 0
    said = capsys.readouterr()
    assert "the men's 2025; the women's 2025" in said.err
    games = MarchMania(simulated).backtest(2022, 2024).games
    pd.testing.assert_frame_equal(pd.read_csv(past), games[["ID", "Pred"]])
    errors = (games["Pred"] - games["won"]) ** 2
    assert f"all        90 {errors.mean():.5f}" in said.out.partition("both")[2]
    assert kit.score(past, simulated, metric="brier") == pytest.approx(errors.mean())
    women = kit.score(past, simulated / "WNCAATourneyCompactResults.csv", metric="brier")
    assert women == pytest.approx(errors[games["gender"] == "women"].mean())
    pd.read_csv(past).assign(Pred=lambda rows: 0.5 + (rows["Pred"] - 0.5) / 10).to_csv(dull, index=False)
    assert kit.blend([past, dull], truth=simulated, metric="brier").weights["weight"].argmax() == 0


def test_a_field_of_76_has_twelve_play_ins(tmp_path):
    march = MarchMania(MarchMania.simulate(tmp_path, seasons=3, teams=80, field=76))
    np.testing.assert_allclose(march.rounds().iloc[:, 2:].sum(), [64, 32, 16, 8, 4, 2, 1])
    assert march.backtest(2024, gender="men").scores["games"].tolist() == [63, 63]
    games = march._files["men"].tournament_games(2024, 2024)[["day", "winner", "loser"]].to_numpy()
    assert are_play_ins(*games[:44].T).sum() == 12  # while it is under way
    assert are_play_ins(*games[:4].T).all()


def test_rounds_take_any_submission(march):
    sample = march.forecast()
    pd.testing.assert_frame_equal(march.rounds("women", submission=sample), march.rounds("women"))
    assert march.rounds(submission=sample.assign(Pred=1.0)).index[0] == march.rounds().index.min()
    with pytest.raises(kit.KitError, match="is missing 136 pairs of the women's field of 2025"):
        march.rounds("women", submission=sample[:153])


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("WRegularSeasonCompactResults", None, r"no WRegularSeasonCompactResults\.csv, which 153 rows.*`kaggle comp"),
        ("WRegularSeasonCompactResults", lambda t: t[t["Season"] < 2025], "no women's games of 2025, which 153 rows"),
        ("MRegularSeasonCompactResults", lambda t: t.replace({"WLoc": {"A": "X"}}), "found 'X', expected H, A or N"),
        ("MRegularSeasonCompactResults", lambda t: t.drop(columns="WLoc"), "has no column 'WLoc'"),
        ("MNCAATourneySeeds", lambda t: t.replace("W01", "first"), "row 2, column 'Seed': found 'first'"),
        ("SampleSubmissionStage2", lambda t: t.replace("2025_1101_1102", "2025_1101_1999"), "no game of the team 1999"),
        ("SampleSubmissionStage2", lambda t: t.replace("2025_1101_1102", "2025_1101_3102"), "two teams of one gender"),
        ("SampleSubmissionStage2", lambda t: t.replace("2025_1101_1102", "1101_1102"), "row 2.*an id such as"),
    ],
)
def test_an_incomplete_folder_is_an_error(folder, name, change, message):
    edit(folder / f"{name}.csv", change) if change else (folder / f"{name}.csv").unlink()
    with pytest.raises(kit.KitError, match=message):
        MarchMania(folder).forecast()


def test_an_unfinished_season_and_an_idle_team_are_pointed_out(folder):
    def cut(table):
        idle = (table[["WTeamID", "LTeamID"]] == 3101).any(axis=1)
        return table[(table["Season"] < 2025) | ((table["DayNum"] < 100) & ~idle)]

    edit(folder / "WRegularSeasonCompactResults.csv", cut)
    with pytest.warns(kit.KitWarning, match="no game of 'College 3101'"), pytest.warns(match="end on day 98 of 132"):
        assert MarchMania(folder).forecast()["Pred"].between(0, 1).all()


def test_a_backtest_drops_no_game_of_an_unknown_team(folder):
    edit(folder / "MNCAATourneyCompactResults.csv", lambda table: table.assign(WTeamID=[*table["WTeamID"][:-1], 1999]))
    with pytest.raises(kit.KitError, match="no game of the team 1999"):
        MarchMania(folder).backtest(2024)


def test_the_files_beside_the_sample_are_the_ones_that_count(folder):
    shutil.copytree(folder, folder / "Stage2")
    for stale in (folder / "SampleSubmissionStage2.csv", folder / "Stage2/SampleSubmissionStage1.csv"):
        stale.unlink()
    edit(folder / "MNCAATourneySeeds.csv", lambda table: table[table["Season"] < 2025])
    assert "\nmen, 2025: 17 seeds" in MarchMania(folder).describe()


def test_a_wrong_folder_names_the_file_and_the_download(tmp_path, capsys):
    assert main(["compete", "march-mania", str(tmp_path / "nothing here")]) == 1
    assert f"--unzip -p '{tmp_path / 'nothing here'}'`" in capsys.readouterr().err


@pytest.mark.parametrize("year", [2017, 2025])
def test_real_folders_that_end_before_their_samples_season_are_refused(data, year):
    march = MarchMania(data / "march-mania" / str(year))
    with pytest.raises(kit.KitError, match=f"no men's games of {year}.*runs from 1985 to 2016"):
        march.forecast()
    assert march._files["men"].names([1101]) == ["Abilene Chr"]


def test_real_play_ins_are_the_games_of_two_teams_with_one_seed(data):
    for files in MarchMania(data / "march-mania/2026")._files.values():
        games, slot = files.tournament_games(None, None), files.seeds.set_index(["season", "team"])["label"].str[:3]
        winners, losers = (slot[pd.MultiIndex.from_frame(games[["season", side]])] for side in ("winner", "loser"))
        np.testing.assert_array_equal(games["play_in"], winners.to_numpy() == losers.to_numpy())
