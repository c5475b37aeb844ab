import numpy as np
import pandas as pd
import pytest

from kit.careers import fit_chain, simulate_careers

# From the academy, the rarer road is the better one. Whatever is left of a row is the exit.
ROADS = {
    "Academy": {"Academy": 0.1, "College": 0.25, "Amateur": 0.5, "Top": 0.01},
    "College": {"College": 0.3, "Top": 0.4},
    "Amateur": {"Amateur": 0.5, "College": 0.05, "Top": 0.02},
    "Top": {"Top": 0.8, "Amateur": 0.1},
}
AGES = range(16, 24)


class Planted:
    """A known chain of another sport, which ends at the last age."""

    names = (*ROADS, "(exit)")
    ages = AGES

    def __init__(self):
        moves = np.array([[ROADS[origin].get(league, 0) for league in ROADS] for origin in ROADS])
        self.chances = np.column_stack([moves, 1 - moves.sum(1)])

    def reach(self, league, age):
        chance = np.zeros(len(ROADS))
        for _ in range(age, AGES[-1]):
            chance = self.chances[:, :-1] @ np.append(chance[:-1], 1)
        return chance[self.names.index(league)]

    def careers(self, players, seed=0, cohorts=12):
        """The data ends in 2020, and the youngest cohort has then played two seasons."""
        random = np.random.default_rng(seed)
        player, state = np.arange(players), np.zeros(players, int)
        birth, rows = 2003 - random.integers(cohorts, size=players), []
        for age in AGES:
            columns = {"player": player, "season": birth[player] + age, "league": np.array(self.names)[state]}
            rows.append(pd.DataFrame(columns | {"age": age}))
            state = (random.random((len(state), 1)) > self.chances[state].cumsum(1)[:, :-1]).sum(1)
            goes_on = (state < len(ROADS)) & (birth[player] + age < 2020)
            player, state = player[goes_on], state[goes_on]
        return pd.concat(rows, ignore_index=True)


@pytest.fixture(scope="session")
def planted():
    return Planted()


@pytest.fixture(scope="session")
def roads(planted):
    return fit_chain(planted.careers(30_000))


@pytest.fixture(scope="session")
def hockey():
    return fit_chain(simulate_careers(3000))


@pytest.fixture
def careers_of():
    """Whole careers from the age of 17, each as "A B C" with how many had it; `-` is a gap year."""

    def careers_of(paths):
        players = [path for path, number in paths.items() for _ in range(number)]
        rows = [
            (player, 2000 + step, league, 17 + step)
            for player, path in enumerate(players)
            for step, league in enumerate(path.split())
        ]
        later = [(f"later {player}", 2030, players[0].split()[0], 17) for player in range(len(players))]
        return pd.DataFrame(rows + later, columns=["player", "season", "league", "age"])

    return careers_of
