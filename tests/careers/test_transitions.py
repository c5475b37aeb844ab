import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from kit import KitError
from kit.careers import Ladder, fit_chain, transitions


def cell(*arguments, **options):
    (row,) = transitions(*arguments, **options).table.itertuples()
    return row


def test_a_planted_chain_is_recovered(planted, roads):
    found = transitions(roads, age=range(16, 23)).matrix().loc[list(planted.names[:-1]), list(planted.names)]
    assert_allclose(found, planted.chances, atol=0.012)
    assert_allclose(roads.matrix(19).loc["College", list(planted.names)], planted.chances[1], atol=0.03)
    assert roads.matrix(23).loc["Top", "(exit)"] > 0.99  # its neighbours do not blur an age that differs


def test_chances_sum_to_one_and_a_single_cell_is_the_chains(hockey):
    ontario = hockey.given(hockey.careers.player % 2 == 0)
    for age in (3, *hockey.ages, 70):
        assert_allclose([hockey.chances(age).sum(1), ontario.chances(age).sum(1)], 1)
    assert not hockey.counts(3).any()
    assert_allclose(transitions(hockey, levels=True).matrix().sum(axis=1), 1)
    assert cell(hockey, "NAHL", "NCAA", age=18).probability == pytest.approx(hockey.matrix(18).loc["NAHL", "NCAA"])


def test_counts_are_those_of_the_seasons(hockey):
    seasons = hockey.careers.seasons.dropna()
    expected = pd.crosstab(seasons["league"], seasons["next_league"])
    assert (transitions(hockey).matrix("made").loc[expected.index, expected.columns] == expected).all(axis=None)
    pooled = cell(hockey, "ohl + USHL", "professional", levels=True)
    assert pooled.made == expected.loc[["OHL", "USHL"], ["NHL", "AHL", "ECHL", "SPHL"]].sum().sum()
    assert transitions(hockey, "college", "exit").table["from"].tolist() == ["NCAA", "NCAA III", "OHL"]
    by_age = transitions(hockey, "OHL", "OHL", by="age").table
    assert by_age["total"].tolist() == seasons[seasons["league"] == "OHL"].groupby("age").size().tolist()


def test_ever_counts_players_from_their_first_season_there(careers_of):
    row = cell(careers_of({"A A B C": 3, "A - C B": 2, "A B": 4, "C A": 1}), "A", "C", ever=True)
    assert (row.made, row.total, row.running) == (5, 9, 0)


def test_ever_allows_for_careers_that_still_run(planted):
    row = cell(planted.careers(20_000, cohorts=4), "Academy", "Top", ever=True)
    assert row.made / row.total < row.low
    young = cell(planted.careers(20_000, cohorts=9), "Academy", "Top", ever=True)
    assert young.low < planted.reach("Academy", 16) < young.high < young.low + 0.02


@pytest.mark.parametrize("ever", [False, True])
def test_one_lucky_player_is_no_sure_route(careers_of, ever):
    row = cell(careers_of({"A B": 200, "A Top": 2, "Lucky Top": 1}), "Lucky", "Top", ever=ever)
    assert (row.made, row.total) == (1, 1)
    assert row.low < 0.1 < row.probability < 0.45


def test_a_thin_cell_leans_toward_its_own_level(careers_of):
    careers = careers_of({"Elite Top": 300, "Rare": 1, "Park": 300, "Pond": 1})
    ladder = Ladder({"top": ["Top"], "high": ["Elite", "Rare"], "low": ["Park", "Pond"]})
    chances = fit_chain(careers, ladder).matrix(17)["Top"]
    assert chances["Rare"] > 0.5 > 0.1 > chances["Pond"]


def test_intervals_cover_the_truth(planted):
    covered = []
    for seed in range(12):
        table = transitions(planted.careers(300, seed), planted.names[:-1], planted.names, age=18).table
        truth = planted.chances[[planted.names.index(name) for name in table["from"]]]
        truth = truth[np.arange(len(table)), [planted.names.index(name) for name in table["to"]]]
        covered += list(((table["low"] <= truth) & (truth <= table["high"]))[truth > 0])
    assert np.mean(covered) > 0.93


def test_conditions_on_a_birthplace_and_on_a_band(hockey):
    by_home = transitions(hockey, "USHS-Prep", "USHL", by="birthplace").table.set_index("group")
    assert by_home["probability"].idxmax() == "Minnesota"
    assert cell(hockey, "USHS-Prep", "USHL", where={"Birthplace": "minnesota"}).made == by_home["made"]["Minnesota"]
    bands = transitions(hockey, "AHL", "NHL", by="points_per_game", ever=True).table
    assert [name.split()[0] == "below" for name in bands["group"]] == [True, False, False]
    assert bands["probability"].is_monotonic_increasing
    halves = [cell(hockey, "AHL", "NHL", where={"points_per_game": band}) for band in (":0.5", (0.5, None))]
    assert sum(half.total for half in halves) == cell(hockey, "AHL", "NHL").total


def test_a_word_among_numbers_is_reported(careers_of):
    careers = careers_of({"A B": 10})
    with pytest.raises(KitError, match="row 0, column 'goals': found 'about 3', expected a number"):
        transitions(careers.assign(goals=["about 3", *range(1, len(careers))]), by="goals")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"origins": "NHLL"}, "did you mean 'NHL'"),
        ({"origins": "OHL", "age": 30}, "no evidence for 'OHL' with age 30"),
        ({"origins": "OHL", "age": 30, "ever": True, "destinations": "NHL"}, "no evidence"),
        ({"where": {"birthplace": "Ontari"}}, "has no value 'Ontari' .did you mean 'Ontario'"),
        ({"where": {"home": "Ontario"}}, "has no column 'home'"),
        ({"where": {"games": "50:20"}}, "expected a low end and a higher one"),
        ({"where": {"birthplace": (1, 2)}}, "expected a number"),
        ({"levels": True, "ladder": None}, "no ladder to take levels from"),
    ],
)
def test_bad_questions(hockey, options, message):
    with pytest.raises(KitError, match=message):
        transitions(hockey, **options)


def test_names_stay_text(careers_of, tmp_path):
    moves = transitions(careers_of({"=1+1 <b>$\\x$\x1b": 3}))
    moves.save(tmp_path / "moves.csv")
    assert "'=1+1" in set(pd.read_csv(tmp_path / "moves.csv")["from"])
    assert "<b>" not in moves._repr_html_()
    assert "\x1b" not in repr(moves)


def test_the_heat_map_shows_the_busiest_cells_with_their_counts(careers_of):
    ax = transitions(careers_of({"$\\x$ B": 30, "C B": 2})).plot(most=2)
    ax.figure.canvas.draw()
    assert sorted(label.get_text() for label in ax.get_yticklabels()) == ["$\\x$", "B"]
    assert sum(text.get_text().endswith("\n30/30") for text in ax.texts) == 1
    plt.close("all")
