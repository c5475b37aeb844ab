"""What a market's odds say."""

import numpy as np

_STEPS = 8
_SOUND_BOOK = (0.9, 1.5)  # what inverse odds sum to, if they are those of all outcomes of one match


def fair_chances(odds: np.ndarray) -> np.ndarray:
    """(n, outcomes) chances from decimal odds, by the power method; NaN where they are missing or unsound.

    Each inverse is raised to the one power that makes them sum to 1, which takes most of the margin from long shots.

    >>> fair_chances(np.array([[1.25, 4.0]])).round(3).tolist()
    [[0.782, 0.218]]
    """
    logs, power = -np.log(odds), np.ones((len(odds), 1))
    book = np.exp(logs).sum(axis=1, keepdims=True)
    logs = np.where((book > _SOUND_BOOK[0]) & (book < _SOUND_BOOK[1]), logs, np.nan)
    for _ in range(_STEPS):  # of Newton's method
        chances = np.exp(power * logs)
        power -= (chances.sum(axis=1, keepdims=True) - 1) / (chances * logs).sum(axis=1, keepdims=True)
    chances = np.exp(power * logs)
    return chances / chances.sum(axis=1, keepdims=True)


def implied_edge(chances: np.ndarray) -> np.ndarray:
    """The home side's edge in log odds, as an ordered logit has it, from the chances of home, any draw, and away."""
    home, away = chances[:, 0], chances[:, -1]
    return (np.log(home / (1 - home)) - np.log(away / (1 - away))) / 2


def outcome_chances(odds: np.ndarray, draws: bool) -> np.ndarray:
    """(n, 3) from the odds of home, draw and away. The draw's is zero where it has no odds, or is not forecast."""
    chances, has_draw = np.zeros_like(odds), np.isfinite(odds[:, 1])
    chances[has_draw] = fair_chances(odds[has_draw])
    chances[~has_draw, ::2] = fair_chances(odds[~has_draw, ::2])
    chances[:, 1] *= draws
    return chances / chances.sum(axis=1, keepdims=True)
