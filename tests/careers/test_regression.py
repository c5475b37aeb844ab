import numpy as np
import pandas as pd
import pytest

from kit.careers import fit_chain, transitions


def scattered_careers(seed, players=300):
    """Thin leagues. Arrivals at the top end at 22 and exits grow with age, as in real careers."""
    random, rows = np.random.default_rng(seed), []
    for player in range(players):
        league = random.integers(40)
        for age in range(17, 40):
            rows.append((player, 1980 + age, str(league), age))
            if league == "Top" or random.random() < 0.02 * (age - 17):
                break
            league = "Top" if age < 22 and random.random() < 0.06 else random.choice([league, random.integers(40)])
    return pd.DataFrame(rows, columns=["player", "season", "league", "age"])


def test_the_chain_expects_the_exits_and_arrivals_that_the_old_had():
    chain = fit_chain(scattered_careers(0), last_season=2030)
    old = [age for age in chain.ages if age >= 25]
    expected = sum(chain.counts(age).sum(1) @ chain.chances(age) for age in old)
    assert expected[-1] == pytest.approx(sum(chain.counts(age)[:, -1].sum() for age in old), rel=0.05)
    assert expected[chain.careers.states.index("Top")] < 1.5


def test_the_chance_of_ever_arriving_does_not_lean():
    leans = []
    for seed in range(4):
        careers = scattered_careers(seed)
        rates = transitions(fit_chain(careers, last_season=2030), None, "Top", ever=True, age=17).table
        leans.append(np.average(rates["probability"], weights=rates["total"]) - rates["made"].sum() / 300)
    assert abs(np.mean(leans)) < 0.01


def test_leagues_with_a_partner_in_common_are_likelier_to_trade(careers_of):
    north, south = {"N1 N": 20, "N N2": 20, "N2 N": 20}, {"S1 S": 20, "S S2": 20, "S2 S": 20}
    chances = fit_chain(careers_of(north | south)).matrix(17).loc["N1"]
    assert chances["N2"] > 1.5 * chances["S2"]


def test_no_exit_follows_a_gap_year(careers_of):
    assert fit_chain(careers_of({"A - B": 3, "A B": 9})).matrix(18).loc["(gap year)", "(exit)"] == 0


def test_thin_leagues_do_not_get_the_chance_of_the_strong_players_whom_they_join(careers_of):
    weak = {f"Weak{number} Farm": 2 for number in range(100)}
    rates = transitions(careers_of({"- Farm Top": 200} | weak), None, "Top", ever=True, age=17).table
    assert rates["probability"].max() < 0.3  # on the chain alone it is 0.4
