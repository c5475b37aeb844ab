import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq

import kit
from kit.cli import main
from kit.odds import METHODS


def by_root_finding(odds, method):
    q = 1 / np.array(odds)
    family = {
        "normalised": lambda x: q * (1 - x),
        "power": lambda x: q ** (1 / (1 - x)),
        "shin": lambda z: (np.sqrt(z**2 + 4 * (1 - z) * q**2 / q.sum()) - z) / (2 * (1 - z)),
        "goto": lambda x: q - x * np.sqrt(1 - q),
    }[method]
    return family(brentq(lambda x: family(x).sum() - 1, -0.5, 0.9))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("odds", [[1.25, 4.0], [2.1, 3.4, 3.6], [2.1, 2.05], [3, 4, 6, 8, 11, 15, 21]])
def test_each_method_agrees_with_solving_its_equation(odds, method):
    np.testing.assert_allclose(kit.fair_chances(odds, method), by_root_finding(odds, method), atol=1e-9)


@given(st.lists(st.floats(0.001, 1), min_size=2, max_size=40), st.floats(0.95, 1.4), st.sampled_from(list(METHODS)))
def test_chances_are_positive_sum_to_one_and_keep_the_order(weights, book, method):
    inverse = np.minimum(book * np.sort(weights) / sum(weights), 0.99)
    chances = kit.fair_chances(1 / inverse, method, style="decimal")
    assert chances.min() > 0
    assert chances.sum() == pytest.approx(1)
    assert (np.diff(chances) > -1e-12).all()


@pytest.mark.parametrize(
    "odds", [["1/2", "7/4"], ["1-2F", " 7 / 4"], ["-200", "+175"], [-200, 175], ["1,5", "2,75"], ["1/2", "2.75"]]
)
def test_every_style_gives_the_same_prices(odds):
    np.testing.assert_allclose(kit.decimal_odds(odds), [1.5, 2.75])


def test_a_comma_may_mark_thousands():
    assert kit.decimal_odds(["+1,200", "-200"]).tolist() == [13, 1.5]
    assert kit.decimal_odds(["1,001", "2,125"]).tolist() == [1001, 2.125]


def test_a_table_keeps_its_labels_and_its_gaps():
    odds = pd.DataFrame({"H": ["evens", None], "A": ["4/5", "2/1"]}, index=["x", "y"])
    chances = kit.fair_chances(odds, "normalised")
    assert chances.loc["x"].tolist() == pytest.approx([9 / 19, 10 / 19])
    assert chances.loc["y"].isna().all()
    assert kit.fair_chances(pd.Series({"a": 1.2, "b": 1.4, "c": 1.8}), winners=2).sum() == pytest.approx(2)


@pytest.mark.parametrize(
    ("odds", "message"),
    [
        ([0.5, 0.5], "found the odds '0.5'"),
        ([[2, 2], [2, "two"]], "row 1: found the odds 'two'"),
        ([-200, 2.5], "found the odds '2.5', expected all in one style"),
        ([2.5, 3.4], "sum to 0.69; expected all outcomes"),
        ([2.0], "expected over 1 outcomes"),
    ],
)
def test_what_is_no_market_is_an_error(odds, message):
    with pytest.raises(kit.KitError, match=message):
        kit.fair_chances(odds)


def test_results_may_have_fractional_odds(write):
    header = "date,home_team,away_team,home_score,away_score,home_odds,draw_odds,away_odds\n"
    matches = kit.read_results(write(header + "2020-01-01,A,B,1,0,Evs,5/2,11/4\n2020-01-09,B,A,1,0,,,\n")).matches
    assert matches.filter(like="odds").iloc[0].tolist() == [2, 3.5, 3.75]


def test_the_command_takes_negative_prices(capsys):
    assert main(["odds", "-110", "-110"]) == 0
    assert capsys.readouterr().out.splitlines()[1:] == ["    -110  decimal   1.909  chance 0.5000", "margin 4.76%"]
