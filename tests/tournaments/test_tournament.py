import io
import itertools

import jax
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import kit
from kit.cli import main
from kit.tournaments import Bracket, fit_strengths

TEAMS = list("abcdefgh")
STRENGTHS = np.random.default_rng(0).normal(size=8)
SQUARE = pd.DataFrame(expit(STRENGTHS[:, None] - STRENGTHS), TEAMS, TEAMS)
EIGHT = {
    "Q1": ("a", "b"),
    "Q2": ("c", "d"),
    "Q3": ("e", "f"),
    "Q4": ("g", "h"),
    "S1": ("Q1", "Q2"),
    "S2": ("Q3", "Q4"),
    "Final": ("S1", "S2"),
}
LADDER = {"P": ("a", "b"), "S1": ("c", "P"), "S2": ("d", "e"), "Final": ("S1", "S2")}


def table(text):
    return pd.read_csv(io.StringIO(text.replace(" ", "\n")))


def as_table(matches):
    return pd.DataFrame([(name, *sides) for name, sides in matches.items()], columns=["match", "home", "away"])


def champions(*arguments, **options):
    return kit.simulate_tournament(*arguments, **options).table.set_index("team").sort_index()["champion"]


def by_listing(matches, rounds, known=()):
    wanted = pd.DataFrame(0.0, TEAMS, rounds)
    for picks in itertools.product((0, 1), repeat=len(matches)):
        won, chance = dict(zip(TEAMS, TEAMS, strict=True)), 1
        for (name, sides), pick in zip(matches.items(), picks, strict=True):
            won[name] = won[sides[pick]]
            chance *= won[name] == known[name] if name in known else SQUARE.loc[won[name], won[sides[1 - pick]]]
        for name, sides in rounds.items():
            wanted.loc[[won[side] for side in sides], name] += chance
    return wanted


@pytest.fixture(scope="module")
def model():
    return kit.Kalman().fit(kit.simulate_league(teams=10, seasons=8, seed=1))


@pytest.mark.parametrize(
    ("matches", "last_four", "known"),
    [(EIGHT, ["Q1", "Q2", "Q3", "Q4"], {}), (LADDER, [*"cPde"], {}), (EIGHT, ["Q1", "Q2", "Q3", "Q4"], {"Q1": "b"})],
)
def test_a_bracket_agrees_with_listing_every_outcome(matches, last_four, known):
    bracket = as_table(matches).assign(winner=lambda rows: rows["match"].map(known))
    found = kit.simulate_tournament(SQUARE, bracket).table.set_index("team").sort_index()
    wanted = by_listing(matches, {"last 4": last_four, "final": ["S1", "S2"], "champion": ["Final"]}, known)
    pd.testing.assert_frame_equal(found, wanted[: len(found)], check_names=False, check_index_type=False)


def test_a_list_with_byes_is_a_bracket_and_a_later_winner_won_earlier():
    listed = champions(SQUARE, ["c", "bye", "a", "b", "d", "-", "e", "BYE"])
    pd.testing.assert_series_equal(listed, champions(SQUARE, as_table(LADDER)))
    found = kit.simulate_tournament(SQUARE, as_table(LADDER).assign(winner=["", "a", "", ""])).table.set_index("team")
    assert found.loc[["a", "b", "c"], "final"].tolist() == [1, 0, 0]


def test_exact_chances_of_68_agree_with_simulation_and_give_their_strengths_back():
    matches = {f"m{at}": (f"m{2 * at}", f"m{2 * at + 1}") for at in (*range(1, 64), 65, 80, 99, 127)}
    bracket, random = Bracket(matches), np.random.default_rng(0)
    strengths = random.normal(size=68)
    exact = bracket.chances(beats := expit(strengths[:, None] - strengths))
    np.testing.assert_allclose(exact.sum(axis=0), [64, 32, 16, 8, 4, 2, 1])
    won = bracket.play(beats, np.arange(68)[:, None].repeat(40_000, axis=1), random)[-1, 0]
    np.testing.assert_allclose(np.bincount(won, minlength=68) / 40_000, exact[:, -1], atol=0.006)
    np.testing.assert_allclose(fit_strengths(bracket.meets, exact), strengths - strengths.mean(), atol=0.05)


def test_a_bracket_is_differentiable():
    def champion(strengths):
        return Bracket(EIGHT).chances(jax.nn.sigmoid(strengths[:, None] - strengths[None]))[0, -1]

    nudge = 0.01 * np.eye(8)[2]
    slope = (champion(STRENGTHS + nudge) - champion(STRENGTHS - nudge)) / 0.02
    assert jax.grad(champion)(STRENGTHS)[2] == pytest.approx(float(slope), rel=0.01)


def test_a_series_agrees_with_playing_it_out():
    chances = table("home_team,away_team,home a,b,0.7 b,a,0.5")

    def through(won, lost):
        if max(won, lost) == 4:
            return float(won == 4)
        chance = 0.7 if "HHAAHAH"[won + lost] == "H" else 0.5
        return chance * through(won + 1, lost) + (1 - chance) * through(won, lost + 1)

    for won, lost in ((0, 0), (1, 2), (4, 1)):
        bracket = table(f"match,home,away,best_of,neutral,home_score,away_score F,a,b,7,no,{won},{lost}")
        assert champions(chances, bracket)["a"] == pytest.approx(through(won, lost))


def test_two_legs_agree_with_adding_up_the_scorelines(model):
    first, second = (model.scorelines(*sides).stack() for sides in (("Team 01", "Team 02"), ("Team 02", "Team 01")))
    home, _, away = model.predict_match("Team 02", "Team 01")

    def through(lead):
        aggregate = np.array([lead - h + a for h, a in second.index])
        return second[aggregate > 0].sum() + second[aggregate == 0].sum() * (0.5 + away / (home + away)) / 2

    bracket = pd.DataFrame({"match": ["F"], "home": "Team 01", "away": "Team 02", "legs": 2})
    wanted = sum(chance * through(h - a) for (h, a), chance in first.items())
    assert champions(model, bracket)["Team 01"] == pytest.approx(wanted, abs=1e-5)
    assert champions(model, bracket.assign(home_score=0, away_score=2))["Team 01"] == pytest.approx(
        through(-2), abs=1e-5
    )


def test_a_host_is_at_home(model):
    sides = ["Team 01", "Team 02"]
    at_home = champions(model, pd.DataFrame({"match": ["F"], "home": "Team 02", "away": "Team 01", "neutral": False}))
    pd.testing.assert_series_equal(champions(model, sides, hosts=["team 02"]), at_home)
    assert at_home["Team 02"] > champions(model, sides)["Team 02"]


def test_groups_of_two_are_a_first_round():
    groups = pd.DataFrame({"team": TEAMS, "group": [f"Group {letter}" for letter in "AABBCCDD"]})
    found = champions(SQUARE, ["1A", "B1", "1c", "1D"], groups, runs=20_000)
    np.testing.assert_allclose(found, champions(SQUARE, TEAMS), atol=0.012)


def test_the_best_runner_up_goes_through_and_results_count(model, tmp_path):
    names = [f"Team 0{number}" for number in range(1, 10)]
    results = [
        (f"2017-06-0{1 + at}", names[3 * at + one], names[3 * at + other], 1 + at * (one == 1), 0)
        for at in range(3)
        for one, other in ((0, 1), (0, 2), (1, 2))
    ]
    tables = {
        "bracket": table("match,home,away S1,1A,2BC S2,1B,1C F,S1,S2"),
        "groups": pd.DataFrame({"team": names, "group": list("AAABBBCCC")}),
        "results": pd.DataFrame(results, columns=["date", "home_team", "away_team", "home_score", "away_score"]),
    }
    paths = {name: str(tmp_path / f"{name}.csv") for name in [*tables, "model", "rounds"]}
    for name, own in tables.items():
        own.to_csv(paths[name], index=False)
    model.save(paths["model"])
    flags = ["--groups", paths["groups"], "--results", paths["results"], "--runs", "500", "-o", paths["rounds"]]
    assert main(["tournament", paths["model"], paths["bracket"], *flags, "--plot", str(tmp_path / "r.png")]) == 0
    found = pd.read_csv(paths["rounds"], index_col="team").sort_index()
    assert found["last 4"].tolist() == [1, 0, 0, 1, 0, 0, 1, 1, 0]
    assert found["champion"].sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("bracket", "message"),
    [
        ("match,home,away S1,a,b S2,c,d", "expected a bracket with one final"),
        ("match,home,away S1,a,b F,S1,a", "found 'a' in two places"),
        ("match,home,away S1,a,b F,S1,A", "found 'A' in two places"),
        ("match,home,away F,a,z", "found 'z', expected the name of a match, or a known team"),
        ("match,home,away,winner S1,a,b,c F,S1,c,", "the winner 'c' of 'S1', who cannot be in it"),
        ("match,home,away,winner S1,a,b,a F,S1,c,b", "two winners of 'S1'"),
        ("match,home,away,best_of F,a,b,4", "column 'best_of': found '4', expected an odd number"),
        ("match,home,away,bestoff F,a,b,3", "did you mean best_of"),
        ("match,home,away S1,a, F,S1,c", "found an empty value, expected a team, a match or `bye`"),
        ("match,home,away,score1,score2 F,a,b,0,3", "found numbers under 'score"),
        ("match,home,away,home_score,away_score,winner F,a,b,2,0,b", "its score says not"),
        ("match,home,away,home_score,away_score S1,a,b,, F,S1,c,2,0", "who came from 'S1' is not known"),
        ("team a b c", "found 3 teams, expected 2, 4, 8"),
    ],
)
def test_what_is_no_bracket_is_an_error(bracket, message):
    with pytest.raises(kit.KitError, match=message):
        kit.simulate_tournament(SQUARE, table(bracket))


def test_a_misspelt_option_is_an_error():
    with pytest.raises(kit.KitError, match="did you mean 'hosts'"):
        kit.simulate_tournament(SQUARE, TEAMS, host="a")
