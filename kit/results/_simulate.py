"""A made-up football league, for the demo and for trying things out."""

import numpy as np
import pandas as pd

from kit._messages import KitError

_HOME_GOALS, _AWAY_GOALS = 1.5, 1.1
_STRENGTH_SPREAD = 0.25  # in log goals
_WEEKLY_MEMORY = 0.997
_SUMMER_WEEKS = 14


def simulate_league(teams: int = 20, seasons: int = 10, *, seed: int = 0) -> pd.DataFrame:
    """Results of double round robins, one round a week, with Poisson goals from drifting strengths.

    Args:
        teams: an even number.
        seasons: how many, from August 2012.
        seed: of the random numbers.

    Returns:
        A row for each match, with `date`, `home_team`, `away_team`, `home_score` and `away_score`.

    Raises:
        KitError: for an odd number of teams, or no season.

    Examples:
        >>> simulate_league(teams=4, seasons=2).shape
        (24, 5)
    """
    if teams < 2 or teams % 2 or seasons < 1:
        raise KitError(f"found {teams} teams and {seasons} seasons; expected an even number, and one or more")
    random = np.random.default_rng(seed)
    names = np.array([f"Team {number + 1:02}" for number in range(teams)])
    strength = random.normal(0, _STRENGTH_SPREAD, teams)
    rounds = []
    week = 0
    for _ in range(seasons):
        for home, away in _double_round_robin(teams):
            drift = random.normal(0, _STRENGTH_SPREAD * np.sqrt(1 - _WEEKLY_MEMORY**2), teams)
            strength = _WEEKLY_MEMORY * strength + drift
            edge = np.exp(strength[home] - strength[away])
            goals = random.poisson([_HOME_GOALS * edge, _AWAY_GOALS / edge])
            rounds.append([np.full(len(home), week), home, away, *goals])
            week += 1
        week += _SUMMER_WEEKS
    weeks, home, away, home_score, away_score = np.hstack(rounds)
    return pd.DataFrame(
        {
            "date": np.datetime64("2012-08-11") + weeks * np.timedelta64(7, "D"),
            "home_team": names[home],
            "away_team": names[away],
            "home_score": home_score,
            "away_score": away_score,
        }
    )


def _double_round_robin(teams: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """The circle method: one team stays in place while the others rotate."""
    first_half = []
    for turn in range(teams - 1):
        circle = np.append(np.roll(np.arange(teams - 1), turn), teams - 1)
        top, bottom = circle[: teams // 2], circle[teams // 2 :][::-1]
        first_half.append((top, bottom) if turn % 2 else (bottom, top))
    return first_half + [(away, home) for home, away in first_half]
