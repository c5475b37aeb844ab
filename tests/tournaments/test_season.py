import itertools

import numpy as np
import pandas as pd
import pytest

import kit
from kit.cli import main

START, SIDES, RUNS = "2016-11-01", ["home_team", "away_team"], 20_000


@pytest.fixture(scope="module")
def whole():
    return kit.simulate_league(teams=10, seasons=8, seed=1)


@pytest.fixture(scope="module")
def model(whole):
    return kit.Kalman().fit(whole[:-40])


def simulate(model, fixtures=None, **options):
    return kit.simulate_season(model, fixtures, **{"season_from": START, "runs": RUNS} | options)


def by_hand(results, points=(3, 1, 0)):
    """Each team's points, goal difference and goals."""
    rows = []
    for _, home, away, scored, conceded in results.itertuples(index=False):
        for team, own, other in ((home, scored, conceded), (away, conceded, scored)):
            rows.append((team, points[1 + np.sign(other - own)], own - other, own))
    return pd.DataFrame(rows, columns=["team", "points", "difference", "goals"]).groupby("team").sum()


def results_of(text):
    rows = [
        (pd.Timestamp("2020-01-01") + pd.Timedelta(days=at), *row[:2], int(row[2]), int(row[3]))
        for at, row in enumerate(text.split())
    ]
    return pd.DataFrame(rows, columns=["date", *SIDES, "home_score", "away_score"])


def test_expected_points_are_those_played_plus_the_models_own(model, whole, tmp_path):
    fixtures, paths = (
        whole[-40:][["date", *SIDES]],
        [str(tmp_path / name) for name in ("m.kit", "f.csv", "t.csv", "t.png")],
    )
    model.save(paths[0])
    fixtures.to_csv(paths[1], index=False)
    assert main(["simulate", *paths[:2], "--season-from", START, "-o", paths[2], "--plot", paths[3]]) == 0
    table, said = pd.read_csv(paths[2], index_col="team"), model.predict(fixtures, markets=True)
    wanted = by_hand(whole[-90:-40])["points"] + sum(
        said.groupby(f"{side}_team")[f"{side}_points"].sum() for side in ("home", "away")
    )
    np.testing.assert_allclose(table["points"], wanted[table.index], atol=0.06)
    assert list(table)[:4] == ["points", "points_low", "points_high", "place_1"]
    for axis in (0, 1):
        np.testing.assert_allclose(table.filter(like="place").sum(axis=axis), 1)


def test_the_whole_list_the_remaining_one_and_a_round_robin_play_the_same_matches(model, whole):
    wanted = sorted(map(tuple, whole[-40:][SIDES].to_numpy()))
    postponed = whole[-90:].assign(date=whole["date"][-90:].to_numpy()[::-1])
    for fixtures in (None, whole[-90:], whole[-90:][SIDES], whole[-40:][SIDES], whole[-60:], postponed, whole[:0]):
        season = simulate(model, fixtures, runs=10)
        assert (len(season.played), sorted(map(tuple, season.fixtures[SIDES].to_numpy()))) == (50, wanted)


def test_a_second_round_robin_is_not_taken_for_the_first(model, whole):
    fixtures = pd.concat([whole[-40:], whole[-90:]])[SIDES]
    assert len(simulate(model, fixtures, runs=10).fixtures) == 130


def test_uncertain_strengths_widen_the_interval(model, whole):
    fixtures, options = whole[-90:][SIDES], {"season_from": "2017-07-01"}
    said = model.predict(fixtures.assign(date="2017-07-01"), markets=True)
    variance = sum(
        (9 * said[s] + said["draw"] - said[f"{s}_points"] ** 2).groupby(said[f"{s}_team"]).sum()
        for s in ("home", "away")
    )
    table = simulate(model, fixtures, **options).table
    assert 1.08 < (table["points_high"] - table["points_low"]).mean() / (2.563 * np.sqrt(variance).mean()) < 1.5


@pytest.mark.parametrize("points", [(3, 1, 0), (2, 1, 0)])
def test_a_finished_season_is_its_table(whole, points):
    table = simulate(kit.Prior().fit(whole), points=points, deductions={"team 03": 4}, runs=10).table
    wanted = by_hand(whole[-90:], points)
    wanted.loc["Team 03", "points"] -= 4
    wanted = wanted.sort_values(list(wanted), ascending=False)
    assert table[["team", "points"]].to_numpy().tolist() == wanted["points"].reset_index().to_numpy().tolist()
    np.testing.assert_array_equal(table.filter(like="place"), np.eye(10))


@pytest.mark.parametrize(
    ("tie_breaks", "first"),
    [(["goal_difference"], "B"), (["Head-to-head", "goal_difference"], "A"), (["wins", "away_goals"], "B"), ([], None)],
)
def test_tie_breaks_are_applied_in_their_order(tie_breaks, first):
    results = results_of("AB10 BA00 AC00 CA01 BC00 CB09 AD01 DA10 BD01 DB01 CD00 DC00")
    model = kit.Prior().fit(results)
    table = simulate(model, season_from="2020-01-01", tie_breaks=tie_breaks, deductions={"D": 9}).table.set_index(
        "team"
    )
    assert table["points"]["A"] == table["points"]["B"] == 8
    assert table["place_1"][first or "A"] == pytest.approx(1 if first else 0.5, abs=0.02)


def test_places_agree_with_listing_every_outcome(monkeypatch):
    monkeypatch.setattr("kit.tournaments._doubt._USUAL_DOUBT", 0.0)
    chances = pd.DataFrame({"home_team": list("ABC"), "away_team": list("BCA"), "home": [0.6, 0.3, 0.1], "draw": 0.2})
    wanted = np.zeros(3)
    for ends in itertools.product(range(3), repeat=3):
        points = np.array([3, 1, 0])[list(ends)] + np.roll(np.array([0, 1, 3])[list(ends)], 1)
        chance = np.prod([(home, 0.2, 0.8 - home)[end] for home, end in zip(chances["home"], ends, strict=True)])
        wanted += chance * (points == points.max()) / (points == points.max()).sum()
    table = simulate(chances, chances[SIDES], tie_breaks=[]).table.set_index("team").sort_index()
    np.testing.assert_allclose(table["place_1"], wanted, atol=0.012)


def test_only_the_fixtures_league_counts(whole):
    other = whole.replace(r"Team", "Club", regex=True).assign(league="Second")
    cup = whole[-85:-80].assign(league="Cup", date=whole["date"][-85:-80] + pd.Timedelta(days=3))
    model = kit.Prior().fit(pd.concat([whole[:-40].assign(league="First"), other[:-40], cup]))
    assert set(simulate(model, whole[-40:], runs=10).played["league"]) == {"First"}
    assert simulate(model, league="second", runs=10).table["team"].str.startswith("Club").all()
    with pytest.raises(kit.KitError, match="choose it with --league"):
        simulate(model)


def test_slips_of_the_hand_are_named(model, whole):
    with pytest.raises(kit.KitError, match="did you mean 'Team 01'"):
        simulate(model, whole[-40:].replace("Team 01", "Teem 01"))
    with pytest.raises(kit.KitError, match="expected the start of this season"):
        simulate(model, whole[-40:], season_from="2014-07-01")
    with pytest.raises(kit.KitError, match="which a double round robin does not allow"):
        simulate(model, season_from="2015-07-01")
    with pytest.raises(kit.KitError, match="did you mean 'goals_for'"):
        simulate(model, tie_breaks=["goals"])
    with pytest.warns(kit.KitWarning, match="most teams have 18 matches in all"):
        simulate(model, whole[-39:], runs=10)


def test_a_leagues_teams_are_right_from_its_first_round_to_its_play_offs(whole):
    assert len(simulate(kit.Prior().fit(whole[:-85]), runs=10).table) == 10
    with pytest.raises(kit.KitError, match="only 2 teams have played this season, and the last had 10"):
        simulate(kit.Prior().fit(whole[:-89]))
    play_off = whole[-1:].assign(away_team="From below", date=whole["date"].max() + pd.Timedelta(days=7))
    season = simulate(kit.Prior().fit(pd.concat([whole, play_off])), runs=10)
    assert (len(season.table), len(season.fixtures)) == (10, 0)
    with pytest.raises(kit.KitError, match="teams that never meet"):
        simulate(kit.Prior().fit(pd.concat([whole, whole.replace("Team", "Club", regex=True)])))


def test_a_model_that_knows_the_remaining_matches_is_refused(model, whole):
    with pytest.raises(kit.KitError, match="knows 20 matches of these teams after the results' last"):
        simulate(model, results=whole[:-60])


def test_a_team_that_is_spelt_in_two_ways_is_named(whole):
    respelt = pd.concat([whole[:-30], whole[-30:].replace("Team 01", "Team-01")])
    with pytest.raises(kit.KitError, match=r"'Team-01' have played 6 matches.*did you mean 'Team 01'"):
        simulate(kit.Prior().fit(respelt))


def test_after_a_whole_round_robin_the_dates_say_whether_another_is_listed(whole):
    model, again = kit.Prior().fit(whole), whole[-90:].assign(date=whole["date"][-90:] + pd.Timedelta(days=150))
    lists = whole[-90:], whole[-90:][SIDES], again, pd.concat([whole[-90:], again])
    assert [len(simulate(model, own, runs=10).fixtures) for own in lists] == [0, 0, 90, 90]
