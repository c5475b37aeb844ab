"""A bet against a line."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Bet(NamedTuple):
    """The expected shares of a stake, for each match. They sum to 1.

    Attributes:
        win: the share that wins.
        push: the share that is returned.
        lose: the share that loses.
    """

    win: np.ndarray
    push: np.ndarray
    lose: np.ndarray

    @property
    def chance(self) -> np.ndarray:
        """The chance of winning unless the stake is returned, win / (win + lose): the inverse of the fair odds."""
        settled = self.win + self.lose
        return np.divide(self.win, settled, out=np.full(len(settled), np.nan), where=settled > 0)


def settle(above: Callable[[Any], np.ndarray], line: Any) -> Bet:
    """The bet that a whole number exceeds the line. A quarter line puts half of the stake on each neighbour.

    Args:
        above: the chance that the number is above a whole k.
        line: one, or one for each match; NaN where a match has none.

    Returns:
        The shares of the stake that win, are returned and lose.

    Examples:
        >>> settle(lambda k: np.array([2]) > k, 1.75)
        Bet(win=array([0.5]), push=array([0.5]), lose=array([0.]))
    """
    known = np.nan_to_num(line)
    step = 0.25 * (known % 0.5 == 0.25)
    halves = [known - step, known + step] if step.any() else [known]
    win = np.mean([above(np.floor(half)) for half in halves], axis=0)
    win_or_push = np.mean([above(np.ceil(half) - 1) for half in halves], axis=0)
    return Bet(*(np.where(np.isnan(line), np.nan, share) for share in (win, win_or_push - win, 1 - win_or_push)))
