"""From counts of moves to chances: a thin cell borrows from nearby ages, and then from a prior."""

from typing import NamedTuple

import numpy as np

from ._moves import Forecast, Moves

_AGE_DECAY = 0.5  # the weight of a move at the next age, against one at this age
# The prior has counted a cell's players once already. It weighs four or more, so that no one player makes a sure route.
_OWN_STRENGTHS = 2.0 ** np.arange(2, 11)
_NEAR_STRENGTHS = 2.0 ** np.arange(11)
_MOST_TUNING_CELLS = 20_000
_TINY = 1e-300  # in place of a chance that has underflowed
_INTERVAL_PLAYERS = 2.0  # added to the count, so that a cell without players still has an interval
_Z = 1.96


class Layer(NamedTuple):
    """Some players' moves, laid over a prior: chance = `own` + `borrowed` x prior."""

    moves: Moves
    strength: np.ndarray  # (ages,): how many players a cell borrows
    own: np.ndarray  # (ages, pairs)
    borrowed: np.ndarray  # (ages, states)
    forecast: Forecast

    def over(self, prior: np.ndarray, age: int) -> np.ndarray:
        chances = prior * self.borrowed[age, :, None]
        chances[self.moves.origin, self.moves.outcome] += self.own[age]
        return chances


def fit_layer(moves: Moves, prior: Forecast) -> Layer:
    """Shrink each age toward those near it, and those toward the prior. Leave-one-out log loss sets how far."""
    counts, ages = moves.counts, len(moves.counts)
    # A move at another age counts by how much likelier the prior finds it at this one. Taken as they stand, the many
    # young players would lend their promotions, and their few exits, to the old.
    surprise = (_age_weights(ages) - np.eye(ages)) @ (counts / np.maximum(prior.fitted, _TINY))
    near, near_held_out = surprise * prior.fitted, surprise * prior.held_out
    total, near_total = moves.by_origin(counts), moves.by_origin(near)
    players, near_players = total[:, moves.origin], near_total[:, moves.origin]
    parts = (
        *(np.maximum(counts - 1, 0), np.maximum(players - 1, 0)),
        *(near_held_out, near_players - near + near_held_out, prior.held_out),
    )

    seen = np.flatnonzero(counts)
    seen = seen[:: len(seen) // _MOST_TUNING_CELLS + 1]
    tried = _forecast(_OWN_STRENGTHS[:, None, None], _NEAR_STRENGTHS[:, None], *(part.ravel()[seen] for part in parts))
    # Age matters more to juniors than to veterans, so each age is tuned on the moves around it.
    weights = counts.ravel()[seen, None] * _age_weights(ages)[seen // counts.shape[1]]
    best_own, best_near = np.unravel_index((np.log(tried) @ weights).reshape(-1, ages).argmax(0), tried.shape[:2])
    strength, near_strength = _OWN_STRENGTHS[best_own, None], _NEAR_STRENGTHS[best_near, None]

    per_near_move = strength / (total + strength) / (near_total + near_strength)
    own = counts / (total + strength)[:, moves.origin] + near * per_near_move[:, moves.origin]
    borrowed = per_near_move * near_strength
    forecast = Forecast(own + borrowed[:, moves.origin] * prior.fitted, _forecast(strength, near_strength, *parts))
    return Layer(moves, strength[:, 0], own, borrowed, forecast)


def interval(chance: np.ndarray, players: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval around a shrunk chance. What was borrowed counts as two players only.

    >>> np.round(interval(np.array(0.5), np.array(98)), 2).tolist()
    [0.4, 0.6]
    """
    spread = _Z**2 / (players + _INTERVAL_PLAYERS)
    middle, half = chance + spread / 2, np.sqrt(spread * np.maximum(chance * (1 - chance), 0) + spread**2 / 4)
    return np.clip((middle - half) / (1 + spread), 0, 1), np.clip((middle + half) / (1 + spread), 0, 1)


def _age_weights(ages: int) -> np.ndarray:
    return _AGE_DECAY ** np.abs(np.arange(ages) - np.arange(ages)[:, None])


def _shrink(seen: np.ndarray, total: np.ndarray, prior: np.ndarray, strength: float | np.ndarray) -> np.ndarray:
    return (seen + strength * prior) / (total + strength)


def _forecast(strength: np.ndarray, near_strength: np.ndarray, *parts: np.ndarray) -> np.ndarray:
    seen, total, near, near_total, prior = parts
    return _shrink(seen, total, _shrink(near, near_total, prior, near_strength), strength)
