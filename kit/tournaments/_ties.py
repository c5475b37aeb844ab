"""From single matches to the chance of going through: one match, two legs, or a series. Pure NumPy."""

import numpy as np

from kit.markets import Scores

# The quantiles of the first leg's margin; results beyond them are too rare to matter.
_EXTREMES = np.array([1e-7, 1 - 1e-7])


def one_match(scores: Scores) -> np.ndarray:
    """The first side's chance of going through, after any extra time and shoot-out."""
    win, no_loss = scores.margin_above(0), scores.margin_above(-1)
    return win + (no_loss - win) * _after_a_draw(scores)


def two_legs(at_home: Scores, away: Scores, lead: int | None = None) -> np.ndarray:
    """On aggregate, without a rule for away goals.

    Args:
        at_home: the first leg, which the first side hosts.
        away: the second leg, as its host sees it.
        lead: the first side's, if the first leg is over.
    """

    def through(lead: int) -> np.ndarray:
        beaten, caught = away.margin_above(lead), away.margin_above(lead - 1)
        return 1 - beaten - (caught - beaten) * _after_a_draw(away)

    if lead is not None:
        return through(lead)
    margins = at_home.quantiles(_EXTREMES) @ [1, -1]
    leads = range(int(margins.min()), int(margins.max()) + 1)
    return np.sum([(at_home.margin_above(own - 1) - at_home.margin_above(own)) * through(own) for own in leads], axis=0)


def series(at_home: np.ndarray, away: np.ndarray, length: int, won: int = 0, lost: int = 0) -> np.ndarray:
    """Of winning most of `length` matches, from the first side's chance in each one that it hosts, and in the others.

    It hosts matches 1, 2, 5 and 7 of five or seven, and every other one of any other series.

    >>> series(np.array([0.6]), np.array([0.6]), 3).round(3).tolist()
    [0.648]
    """
    by_wins = np.ones((1, len(at_home)))  # playing on after it is decided changes no winner
    for match in range(won + lost, length):
        hosts = match in (0, 1, 4, 6) if length in (5, 7) else match % 2 == 0
        chance = (at_home if hosts else away)[None]
        by_wins = np.pad(by_wins * (1 - chance), ((0, 1), (0, 0))) + np.pad(by_wins * chance, ((1, 0), (0, 0)))
    return by_wins[max(length // 2 + 1 - won, 0) :].sum(axis=0)


def _after_a_draw(scores: Scores) -> np.ndarray:
    """Halfway from the chance of a decided match to a coin, since extra time is short and a shoot-out mostly luck."""
    win, loss = scores.margin_above(0), 1 - scores.margin_above(-1)
    return 0.5 + 0.25 * (win - loss) / np.maximum(win + loss, 1e-12)
