"""What a market's odds say of a match."""

import numpy as np

from kit.odds import without_margin

from ._matches import Matches

# Shin's method gives the truer chances, but ratings that learn from the power method's forecast a little better.
_METHOD = "power"


def implied_edge(chances: np.ndarray) -> np.ndarray:
    """The home side's edge in log odds, as an ordered logit has it, from the chances of home, any draw, and away."""
    home, away = chances[:, 0], chances[:, -1]
    return (np.log(home / (1 - home)) - np.log(away / (1 - away))) / 2


def outcome_chances(odds: np.ndarray, draws: bool) -> np.ndarray:
    """(n, 3) from the odds of home, draw and away. The draw's is zero where it has no odds, or is not forecast."""
    chances, has_draw = np.zeros_like(odds), np.isfinite(odds[:, 1])
    chances[has_draw] = without_margin(odds[has_draw], _METHOD)
    chances[~has_draw, ::2] = without_margin(odds[~has_draw, ::2], _METHOD)
    chances[:, 1] *= draws
    return chances / chances.sum(axis=1, keepdims=True)


def implied_total(matches: Matches) -> np.ndarray:
    """The Poisson mean of goals that the closing odds of over and under 2.5 imply, or else the earlier ones; or NaN."""
    closing, earlier = (
        without_margin(matches.numbers(f"over_{name}", f"under_{name}"), _METHOD)[:, 0]
        for name in ("closing_odds", "odds")
    )
    means = np.linspace(0.5, 8, 400)
    over = 1 - np.exp(-means) * (1 + means + means**2 / 2)
    return np.interp(np.where(np.isnan(closing), earlier, closing), over, means)
