"""Four ways to take the margin out of inverse odds q, which are (outcomes, markets). Pure NumPy."""

from collections.abc import Callable

import numpy as np

DEFAULT_METHOD = "shin"  # scripts/bench/markets.py compares them, on odds from before its test window
"""The method for a market with one winner."""
# What the inverse odds of all outcomes sum to, for each winner. Markets on a whole field have the most margin.
_LEAST_BOOK, _MOST_BOOK, _MOST_BOOK_OF_A_FIELD = 0.9, 1.5, 3.0
_MOST_STEPS = 50  # a limit for Newton's method, which needs only a few
_CLOSE_ENOUGH = 1e-11  # it stops once every market's chances sum to within this of the total


def without_margin(odds: np.ndarray, method: str = DEFAULT_METHOD, winners: float = 1) -> np.ndarray:
    """`fair_chances` for an array of decimal odds, with NaN in place of an error.

    Args:
        odds: of shape (markets, outcomes).
        method: a key of `METHODS`.
        winners: how many of a market's outcomes come true.

    Returns:
        Chances of the same shape; NaN for a market that lacks a price, or whose inverse odds sum to far from `winners`.
    """
    inverse = np.ascontiguousarray(1 / odds.T)
    book = inverse.sum(axis=0) / winners
    is_sound = (book > _LEAST_BOOK) & (book < (_MOST_BOOK if len(inverse) <= 3 else _MOST_BOOK_OF_A_FIELD))
    chances = np.full(inverse.shape, np.nan)
    chances[:, is_sound] = METHODS[method](inverse[:, is_sound], winners)
    return chances.T


def _normalised(inverse: np.ndarray, winners: float) -> np.ndarray:
    """p = q / sum(q): the same share from every price."""
    return winners * inverse / inverse.sum(axis=0)


def _power(inverse: np.ndarray, winners: float) -> np.ndarray:
    """p = q^k, which takes most from long shots (Clarke, Kovalchik and Ingram, 2017)."""
    logs = np.log(inverse)

    def at(extra_power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        chances = np.exp((1 + extra_power) * logs)
        return chances, chances * logs

    return _summing_to(winners, at, inverse.shape[1])


def _shin(inverse: np.ndarray, winners: float) -> np.ndarray:
    """(1 - z) p^2 + z p = q^2 / sum(q), where z is the share of bettors who know the result (Shin, 1993)."""
    squares = inverse**2 / inverse.sum(axis=0)

    def at(insiders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        root = np.sqrt(insiders**2 + 4 * (1 - insiders) * squares)
        chances = 2 * squares / (root + insiders)
        return chances, chances * (chances - 1) / root

    return _summing_to(winners, at, inverse.shape[1])


def _equal_errors(inverse: np.ndarray, winners: float) -> np.ndarray:
    """p = q - c sqrt(1 - q): each price gives up the same number of standard errors, as goto_conversion has it.

    A market in which that would leave a long shot no chance at all goes by the power method.
    """
    errors = np.sqrt(1 - inverse)
    chances = inverse - errors * (inverse.sum(axis=0) - winners) / errors.sum(axis=0)
    fails = ((chances <= 0) | (chances >= 1)).any(axis=0)
    chances[:, fails] = _power(inverse[:, fails], winners)
    return chances


def _summing_to(total: float, at: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]], markets: int) -> np.ndarray:
    """Newton's method from zero, on the one number of each market at which `at` gives chances and their slopes."""
    point = np.zeros((1, markets))
    for _ in range(_MOST_STEPS):
        chances, slopes = at(point)
        excess = chances.sum(axis=0) - total
        if not (np.abs(excess) > _CLOSE_ENOUGH).any():
            break
        point -= excess / slopes.sum(axis=0)
    return _normalised(chances, total)


METHODS = {"normalised": _normalised, "power": _power, "shin": _shin, "goto": _equal_errors}
"""The ways to remove a margin, by name. `fair_chances` gives their equations."""
