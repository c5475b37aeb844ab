import itertools
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import kit
from kit.cli import main
from kit.competitions import MarchMania
from kit.competitions._march_mania import _bracket, _forecaster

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
    assert past.scores["games"].tolist() == [16, 16, 32] * 2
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
    before, after = (each.backtest(2023).games.query("gender == 'men'") for each in (march, MarchMania(folder)))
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


def test_the_calibration_is_a_logistic_regression(march, monkeypatch):
    monkeypatch.setattr(_forecaster, "_USUAL_WEIGHTS", np.zeros(3))
    forecaster = march._forecaster("women", 2025, 2025)
    games = forecaster.tournaments
    gaps = forecaster._gaps(*games[["season", "home_team", "away_team"]].to_numpy().T)
    plain = LogisticRegression(fit_intercept=False, tol=1e-9).fit(gaps / 4, games.home_score > games.away_score)
    np.testing.assert_allclose(forecaster.weights(2025, seeded=True), plain.coef_[0] / 4, atol=1e-4)


def test_round_chances_agree_with_listing_every_outcome():
    slots = {"W04": ("a", "b"), "R1": ("c", "W04"), "R2": ("d", "e"), "F": ("R1", "R2")}
    labels = list("abcde")
    strength = np.random.default_rng(0).random(5)
    beats = strength[:, None] / (strength[:, None] + strength[None])
    wanted = pd.DataFrame(0.0, labels, ["last 4", "final", "champion"])
    for picks in itertools.product((0, 1), repeat=4):
        won, chance = dict(zip(labels, labels, strict=True)), 1
        for (slot, entries), pick in zip(slots.items(), picks, strict=True):
            won[slot] = won[entries[pick]]
            chance *= beats[labels.index(won[slot]), labels.index(won[entries[1 - pick]])]
        for name, entries in zip(wanted, (["c", "W04", "d", "e"], ["R1", "R2"], ["F"]), strict=True):
            wanted.loc[[won[entry] for entry in entries], name] += chance
    pd.testing.assert_frame_equal(_bracket.round_chances(slots, labels, beats), wanted)
    with pytest.raises(kit.KitError, match="'e' in the bracket, which no team"):
        _bracket.round_chances(slots, labels[:4], beats[:4, :4])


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


def test_a_real_bracket_is_read(data):
    files = MarchMania(data / "march-mania/2025")._files["men"]
    labels = list(files.seeds.query("season == 2016")["label"])
    rounds = _bracket.round_chances(files.slots(2016), labels, np.full((68, 68), 0.5))
    np.testing.assert_allclose(rounds.sum(), [64, 32, 16, 8, 4, 2, 1])
