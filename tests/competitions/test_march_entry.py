"""What a competitor adds to the base forecast: markets, features, judgement, and play for the prize."""

import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import kit
from kit.cli import main
from kit.competitions import MarchMania
from kit.competitions._march_mania import _features, _strengths


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = MarchMania.simulate(tmp_path_factory.mktemp("march"), seasons=4, teams=18)
    for prefix, first in (("M", 1101), ("W", 3101)):  # both genders go by the same names, as real colleges do
        spellings = {"TeamNameSpelling": [f"st. {letter}'s" for letter in "abcdefghijklmnopqr"]}
        pd.DataFrame(spellings).assign(TeamID=range(first, first + 18)).to_csv(folder / f"{prefix}TeamSpellings.csv")
    return folder


@pytest.fixture(scope="module")
def march(simulated):
    return MarchMania(simulated)


@pytest.fixture
def given(simulated, march):
    """The competition with further inputs that leave its fits as they are."""

    def given(**inputs):
        own = MarchMania(simulated, **inputs)
        own._files.update(march._files)
        own._forecasters = march._forecasters
        return own

    return given


def chances(march):
    return march.forecast().set_index("ID")["Pred"]


def chance_of(said, team, opponent):
    return said[f"2025_{team}_{opponent}"] if team < opponent else 1 - said[f"2025_{opponent}_{team}"]


def name_of(team):
    return f"ST {'ABCDEFGHIJKLMNOPQR'[team % 100 - 1]}S"


def first_round(march, gender="men"):
    field = march._editions_of(gender, None)[0].field
    return field.teams[np.argwhere(np.triu(field.bracket.meets[1]))].tolist()


@pytest.fixture(scope="module")
def rival(march):
    """A forecast with other strengths, and its rounds."""
    strengths = pd.Series(np.random.default_rng(1).normal(size=18), range(1101, 1119))
    entry = march.forecast()[:153]
    first, second = (strengths[entry["ID"].str[part].astype(int)].to_numpy() for part in (slice(5, 9), slice(10, 14)))
    entry = entry.assign(Pred=expit(first - second))
    return entry.set_index("ID")["Pred"], march.rounds(submission=entry).drop(columns=["team", "seed"]).reset_index()


def test_a_table_of_rounds_gives_back_the_forecast_that_made_it(march, given, rival):
    wanted, rounds = rival
    both, alone = (chances(given(markets=rounds, market_weight=weight)) for weight in (0.25, 1))
    moved = alone.index[alone != chances(march)]
    assert len(moved) == 17 * 16 / 2
    np.testing.assert_allclose(alone[moved], wanted[moved], atol=0.025)
    np.testing.assert_allclose(logit(both), 0.75 * logit(chances(march)) + 0.25 * logit(alone), atol=1e-9)


def test_rounds_may_be_odds_or_percentages_by_name_with_a_slot_for_a_play_in(given, rival, tmp_path):
    rounds = rival[1]
    play_in = rounds["last 16"] < 1
    named = rounds.assign(team_id=rounds["team_id"].map(name_of).mask(play_in, "Z04")).drop(columns="last 16")
    named = named.groupby("team_id").sum().set_axis(["Elite 8", "final_four", "Final", "title"], axis=1)
    for at, table in enumerate([named, (100 * named).round(2).astype(str) + "%", named**-0.95]):
        table.rename_axis("team").to_csv(path := tmp_path / f"mens-2025-{at}.csv", sep=";")
        found = given(markets=path, market_weight=1).rounds()["champion"][rounds["team_id"]].to_numpy()
        np.testing.assert_allclose(found[~play_in], rounds["champion"][~play_in], atol=0.015)


def test_title_odds_that_are_capped_or_partial_leave_a_forecast_that_agrees_with_them(march, given):
    title, before = march.rounds()["champion"], chances(march)
    odds = (1 / (1.15 * title)).clip(upper=501).rename_axis("team").reset_index()
    for listed in (odds, odds[1:], odds[:4]):
        assert (chances(given(markets=listed, market_weight=1)) - before).abs().max() < 0.08
    # Percentages that could be odds, and odds that could be percentages.
    for unclear in (1.5 + 60 * title[:6], pd.Series([3, 4, 7, 15, 30, 41], title.index[:6], name="champion")):
        with pytest.raises(kit.KitError, match="favours the weaker teams"):
            given(markets=unclear.rename_axis("team").reset_index()).forecast()


def test_games_may_be_priced_in_any_way(march, given):
    (a, b), (c, d), *_ = sorted(first_round(march), key=lambda pair: abs(chance_of(chances(march), *pair) - 0.5))
    for price, wanted in (
        ({"spread": -6.0}, expit(0.9)),
        ({"expected_margin": -6.0}, expit(-0.9)),
        ({"odds": "-110", "opponent_odds": "-110"}, 0.5),
        ({"chance": 0.8}, 0.8),
        ({"spread": "pk"}, 0.5),
    ):
        said = chances(given(markets={"team": name_of(b), "opponent": a, "gender": "M", **price}, market_weight=1))
        assert chance_of(said, b, a) == pytest.approx(wanted)
        assert chance_of(said, c, d) == chance_of(chances(march), c, d)


def test_spreads_the_wrong_way_round_are_refused(march, given):
    said = chances(march)
    games = [{"team": a, "opponent": b, "spread": 6 * logit(chance_of(said, a, b))} for a, b in first_round(march)]
    with pytest.raises(kit.KitError, match="favours the much weaker team"):
        given(markets=games).forecast()


def test_a_seasons_spreads_reach_the_ratings_but_its_tournaments_do_not(simulated, march):
    games = pd.concat([pd.read_csv(path) for path in simulated.glob("M*CompactResults.csv")]).query("Season == 2024")
    strength = march.features(2024).set_index("team_id")["margin"] * 6.5
    underdog = strength[strength.index < 3000].idxmin()
    strength[underdog] += 30
    games["WExpectedMargin"] = strength[games["WTeamID"]].to_numpy() - strength[games["LTeamID"]].to_numpy()
    early = MarchMania(simulated, markets=games[games["DayNum"] < 134])
    found = early._editions_of("men", 2024)[0].forecaster.features.loc[2024]
    without = march.features(2024).set_index("team_id").loc[underdog]
    assert all(found.loc[underdog, name] > without[name] + 0.5 for name in ("rating", "margin"))
    whole = MarchMania(simulated, markets=games)
    pd.testing.assert_frame_equal(*(own.backtest(2024, gender="men").games for own in (early, whole)))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"markets": {"team": "Colege 1101", "champion": 1}}, "row 0.*did you mean 'College 1101'"),
        ({"markets": [{"team": team, "champion": 0.2} for team in (1101, 1102)]}, "sum to 0.40, expected 1"),
        ({"markets": {"team": 1101, "price": 3}}, "expected a team and rounds"),
        ({"overrides": {"team": "st. a's", "points": 3}}, "cannot tell whether its teams are the men's or the women's"),
        ({"overrides": {"team": 1101, "pionts": 3}}, "did you mean 'points'"),
        ({"overrides": {"team": 1101, "opponent": 1102, "chance": 90}}, "expected a chance from 0 to 1"),
        ({"overrides": {"team": 1101, "opponent": 3102, "chance": 1}}, "a team of this row's gender"),
        ({"overrides": {"team": 1101, "points": 1, "season": 2024}}, "whom the sample does not ask about"),
        ({"overrides": [{"team": team, "reaches": "champion"} for team in (1101, 1102)]}, "both cannot hold"),
        ({"overrides": [{"team": 1101, "points": -4}] * 2}, "a second time"),
        ({"overrides": {"team": 1101, "reaches": "round 2"}}, "expected a round such as"),
        ({"markets": {"team": 1101, "champion": 1, "Elite 88": 1}}, "did you mean 'elite 8'"),
        ({"markets": {"team": 1101, "opponent": 1102, "spread": -285}}, "a spread of at most 70 points"),
        ({"features": {"team": 1101, "season": 2025, "coach": "good"}}, "found 'good', expected a number"),
    ],
)
def test_bad_inputs_are_named(given, inputs, message):
    with pytest.raises(kit.KitError, match=message):
        given(**inputs).forecast()


def test_overrides_do_what_they_say_and_list_it(march, given):
    before, ((a, b), *_), (c, _) = chances(march), first_round(march, "women"), first_round(march)[1]
    overrides = [
        {"team": b, "opponent": a, "chance": 0.9},
        {"team": c, "reaches": "Final Four"},
        {"team": a, "points": -4},
    ]
    judged = given(overrides=overrides)
    after, other = chances(judged), next(team for team in (3101, 3102, 3103) if team not in (a, b))
    assert chance_of(after, b, a) == pytest.approx(0.9)
    assert logit(chance_of(after, a, other)) == pytest.approx(logit(chance_of(before, a, other)) - 0.6)
    assert judged.rounds().loc[c, "last 4"] == pytest.approx(1)
    assert judged.rounds().loc[c, "final"] < 1
    changes = judged.changes.drop_duplicates("ID").set_index("ID").sort_index()
    pd.testing.assert_series_equal(changes["after"], after[after != before], check_names=False, check_index_type=False)
    assert f"College {a} by -4 points: 17 pairs changed" in judged.describe()


def test_a_useful_feature_gains_weight_and_noise_does_not(simulated):
    games = pd.read_csv(simulated / "MNCAATourneyCompactResults.csv")
    teams = pd.MultiIndex.from_product([range(2022, 2026), range(1101, 1119)], names=["season", "team"])
    wins = games.groupby(["Season", "WTeamID"]).size().reindex(teams, fill_value=0)
    table = pd.DataFrame({"wins": 1000 * wins, "noise": np.random.default_rng(0).standard_t(1, len(wins))})
    march = MarchMania(simulated, features=table)
    weights = march.weights()
    assert weights["men"]["wins"] > 2 * abs(weights["men"]["noise"])
    assert weights["women"][["wins", "noise"]].isna().all()
    assert march.backtest(2024).compare().loc["without wins", "difference"] < 0
    assert list(march.features())[3:] == ["team", "rating", "margin", "seed", "wins", "noise"]


def test_box_scores_and_rankings_are_read_as_of_selection_sunday(tmp_path):
    folder = MarchMania.simulate(tmp_path / "detailed", seasons=3, teams=24, details=True)
    for path in folder.glob("W*"):
        path.unlink()
    table = MarchMania(folder).features().eval("net = offence + defence")
    assert table[["net", "massey"]].corrwith(table["margin"]).min() > 0.9
    later = shutil.copytree(folder, tmp_path / "later")
    for name, day, change in (
        ("MasseyOrdinals", "RankingDayNum", "OrdinalRank"),
        ("RegularSeasonDetailedResults", "DayNum", "WFGA"),
    ):
        rows = pd.read_csv(later / f"M{name}.csv")
        pd.concat([rows, rows.assign(**{day: 140, change: 3})]).to_csv(later / f"M{name}.csv", index=False)
    for before, after in zip(
        *(_features.of_the_folder(MarchMania(own)._files["men"]) for own in (folder, later)), strict=True
    ):
        pd.testing.assert_frame_equal(before, after)


def test_efficiency_allows_for_pace_and_opponents(monkeypatch):
    monkeypatch.setattr(_strengths, "_PRIOR_GAMES", 1e-6)
    random = np.random.default_rng(0)
    (offence, defence), pace = random.normal(0, 5, (2, 6)), random.uniform(55, 80, 60)
    winner, loser = np.array([random.choice(6, 2, replace=False) for _ in pace]).T
    box = pd.DataFrame({"Season": 2025, "DayNum": 9, "WTeamID": winner, "LTeamID": loser, "venue": 0})
    for side, own, other in (("W", winner, loser), ("L", loser, winner)):
        score = pace * (100 + offence[own] - defence[other]) / 100
        box = box.assign(
            **{
                side + name: values
                for name, values in {"Score": score, "FGA": pace - 11.5, "OR": 10, "TO": 12, "FTA": 20}.items()
            }
        )
    found = _strengths.efficiencies(box)
    np.testing.assert_allclose(
        found - found.mean(), np.column_stack([offence - offence.mean(), defence - defence.mean()]), atol=1e-3
    )


def test_entries_win_more_often_than_the_honest_one_when_played_out_by_hand(march, simulated, tmp_path, capsys):
    honest, random = march.forecast(), np.random.default_rng(0)
    (tmp_path / "rivals").mkdir()
    for at in range(3):
        noisy = expit(logit(honest["Pred"]) + random.normal(0, 0.3, len(honest)))
        honest.assign(Pred=noisy).to_csv(tmp_path / "rivals" / f"{at}.csv", index=False)
    flags = ["--entries", "2", "--top", "0.02", "--rivals", str(tmp_path / "rivals"), "-o", str(tmp_path / "s.csv")]
    assert main(["compete", "march-mania", str(simulated), *flags]) == 0
    assert "the top 2% among 3 real rivals and copies" in capsys.readouterr().out
    written = [pd.read_csv(tmp_path / name, index_col="ID")["Pred"] for name in ("s.csv", "s-1.csv", "s-2.csv")]
    np.testing.assert_allclose(written[0], honest["Pred"])

    entries = np.array([*written, *(pd.read_csv(path)["Pred"] for path in (tmp_path / "rivals").iterdir())])
    row_of, fields = (
        {text: at for at, text in enumerate(honest["ID"])},
        [own.field for own in march._editions_of(None, None)],
    )
    scores = np.zeros((600, len(entries)))
    for score in scores:
        for field in fields:
            filled = dict(zip(field.bracket.entries, field.teams, strict=True))
            for slot in field.bracket.under:
                low, high = sorted(filled[side] for side in field.slots[slot])
                said = entries[:, row_of[f"2025_{low}_{high}"]]
                filled[slot] = low if random.random() < said[0] else high
                score += (slot != "Z04") * (said - (filled[slot] == low)) ** 2
    is_far_ahead = scores[:, :3] < scores[:, 3:].min(axis=1, keepdims=True) - 0.15
    assert is_far_ahead[:, 1:].any(axis=1).mean() > max(3 * is_far_ahead[:, 0].mean(), 0.2)
    assert scores.mean(axis=0).argmin() == 0
