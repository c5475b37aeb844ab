"""Simulated hockey careers, for examples and tests."""

import numpy as np
import pandas as pd

# Each league's standard, and the ages that it takes.
_LEAGUES = {
    "NHL": (5.2, 18, 38),
    "AHL": (3.9, 19, 33),
    "Liiga": (3.6, 18, 36),  # not on the ladder
    "ECHL": (2.9, 20, 31),
    "SPHL": (2.1, 20, 29),
    "NCAA": (2.7, 18, 23),
    "NCAA III": (1.4, 18, 23),
    "OHL": (2.1, 16, 20),
    "USHL": (1.8, 16, 20),
    "NAHL": (1.1, 16, 20),
    "BCHL": (1.2, 16, 20),
    "AEHL U18": (0.5, 15, 17),
    "USHS-Prep": (0.3, 15, 18),
}
_BIRTHPLACES = {"Ontario": "OHL", "Minnesota": "USHL", "British Columbia": "BCHL", "Finland": "Liiga"}
_FIRST_BIRTH, _LAST_SEASON = 1980, 2024


def simulate_careers(players: int = 5000, seed: int = 0) -> pd.DataFrame:
    """Seasons of made-up players, who drift toward leagues that suit their skill and lie near their birthplace.

    The leagues' names are real, and nothing else is.

    Args:
        players: how many to make up.
        seed: of the random numbers.

    Returns:
        A row for each season, with `player`, `season`, `league`, `age`, `games`, `birthplace` and `points_per_game`.
    """
    random = np.random.default_rng(seed)
    names = np.array(list(_LEAGUES), object)
    standard, youngest, oldest = np.array(list(_LEAGUES.values())).T
    birth = random.integers(_FIRST_BIRTH, _LAST_SEASON - 15, players)
    home = random.integers(len(_BIRTHPLACES), size=players)
    is_near = names == np.array(list(_BIRTHPLACES.values()), object)[:, None]
    player, league, skill = np.arange(players), np.full(players, -1), random.normal(0.4, 0.5, players)

    seasons: list[pd.DataFrame] = []
    for age in range(int(youngest.min()), int(oldest.max()) + 1):
        staying = league[:, None] == np.arange(len(names))
        appeal = -1.5 * (skill[:, None] - standard) ** 2 + 1.5 * staying + is_near[home[player]]
        appeal[:, (age < youngest) | (age > oldest)] = -np.inf
        quitting = np.full(len(player), -3.2 + 0.17 * (age - 16) if seasons else -np.inf)
        league = (np.column_stack([appeal, quitting]) + random.gumbel(size=(len(player), len(names) + 1))).argmax(1)
        goes_on = (league < len(names)) & (birth[player] + age <= _LAST_SEASON)
        player, league, skill = player[goes_on], league[goes_on], skill[goes_on]
        form = np.exp(0.5 * (skill - standard[league]) + random.normal(-0.6, 0.2, len(player)))
        columns = {"player": player + 1, "season": birth[player] + age, "league": names[league], "age": age}
        columns |= {"games": random.integers(20, 70, len(player))}
        columns |= {"birthplace": np.array(list(_BIRTHPLACES), object)[home[player]], "points_per_game": form.round(2)}
        seasons.append(pd.DataFrame(columns))
        # Players grow until their mid-twenties, and faster in a league above their skill.
        skill = skill + 0.05 * (24 - age) + 0.15 * (standard[league] - skill) + random.normal(0, 0.3, len(player))
    return pd.concat([part for part in seasons if len(part)]).sort_values(["player", "age"], ignore_index=True)
