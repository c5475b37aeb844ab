"""From counts of moves to chances: a thin cell borrows from nearby ages, and then from its level.

States are numbered from 0 and ages from the youngest. An outcome is a state, or the exit, which comes last.
"""

from typing import NamedTuple

import numpy as np

_AGE_DECAY = 0.5  # the weight of a move at the next age, against one at this age
_POOL_STRENGTHS = (2.0, 20.0, 50.0)  # of an even spread, of all ages' moves, and of all levels' at this age
# No prior weighs less than two players, so that one player is at most a third of his own cell.
LEAST_STRENGTH = 2.0
_OWN_STRENGTHS = LEAST_STRENGTH * 2.0 ** np.arange(10)
_NEAR_STRENGTHS = 2.0 ** np.arange(11)
_MOST_TUNING_CELLS = 20_000
_Z = 1.96


class Moves(NamedTuple):
    """Counts by age, of those pairs of a state and an outcome that occur at any age."""

    counts: np.ndarray  # (ages, pairs)
    origin: np.ndarray  # (pairs,), sorted
    outcome: np.ndarray  # (pairs,)
    states: int

    def by_origin(self, values: np.ndarray) -> np.ndarray:
        """Sums (ages, pairs) to (ages, states)."""
        return np.stack([np.bincount(self.origin, row, self.states) for row in values])

    def matrix(self, age: int) -> np.ndarray:
        """One age's counts as (states, outcomes)."""
        counts = np.zeros((self.states, self.states + 1))
        counts[self.origin, self.outcome] = self.counts[age]
        return counts


class Pools(NamedTuple):
    """What each level's players do at each age. Staying is an outcome of its own, whichever the league."""

    moving: np.ndarray  # (ages, levels, outcomes)
    staying: np.ndarray  # (ages, levels)
    level: np.ndarray  # (states,)

    def matrix(self, age: int) -> np.ndarray:
        chances = self.moving[age, self.level]
        chances[np.diag_indices(len(self.level))] += self.staying[age, self.level]
        return chances


class Layer(NamedTuple):
    """Some players' moves, laid over a prior: chance = `own` + `borrowed` x prior."""

    moves: Moves
    strength: np.ndarray  # (ages,): how many players a cell borrows
    own: np.ndarray  # (ages, pairs)
    borrowed: np.ndarray  # (ages, states)
    held_out: np.ndarray  # (ages, pairs): each chance, had one such move not been seen

    def over(self, prior: np.ndarray, age: int) -> np.ndarray:
        chances = prior * self.borrowed[age, :, None]
        chances[self.moves.origin, self.moves.outcome] += self.own[age]
        return chances


def fit_pools(moves: Moves, level: np.ndarray) -> tuple[Pools, np.ndarray]:
    """The levels' pools, and their (ages, pairs) chances with one such move held out."""
    ages, levels, stay = len(moves.counts), level.max() + 1, moves.states + 1
    stays = moves.origin == moves.outcome
    pool, outcome = level[moves.origin], np.where(stays, stay, moves.outcome)
    counts = np.stack([np.bincount(pool * (stay + 1) + outcome, row, levels * (stay + 1)) for row in moves.counts])
    by_level = (_age_weights(ages) @ counts).reshape(ages, levels, stay + 1)
    by_age = by_level.sum(1, keepdims=True)

    chances, held_out = np.full(by_level.shape, 1 / (stay + 1)), np.full(moves.counts.shape, 1 / (stay + 1))
    overall = counts.reshape(-1, stay + 1).sum(0)
    for wider, strength in zip((overall, by_age, by_level), _POOL_STRENGTHS, strict=True):
        seen = np.broadcast_to(wider, by_level.shape)
        total = seen.sum(-1, keepdims=True)
        chances = _shrink(seen, total, chances, strength)
        others, all_others = np.maximum(seen[:, pool, outcome] - 1, 0), np.maximum(total[:, pool, 0] - 1, 0)
        held_out = _shrink(others, all_others, held_out, strength)
    return Pools(chances[..., :stay], chances[..., stay], level), held_out


def fit_layer(moves: Moves, held_out_prior: np.ndarray) -> Layer:
    """Shrink each age toward those near it, and those toward the prior. Leave-one-out log loss sets how far."""
    counts, ages = moves.counts, len(moves.counts)
    near = (_age_weights(ages) - np.eye(ages)) @ counts
    total, near_total = moves.by_origin(counts), moves.by_origin(near)
    others, all_others = np.maximum(counts - 1, 0), np.maximum(total - 1, 0)[:, moves.origin]
    parts = (others, all_others, near, near_total[:, moves.origin], held_out_prior)

    seen = np.flatnonzero(counts)
    seen = seen[:: len(seen) // _MOST_TUNING_CELLS + 1]
    tried = _forecast(_OWN_STRENGTHS[:, None, None], _NEAR_STRENGTHS[:, None], *(part.ravel()[seen] for part in parts))
    # Age matters more to juniors than to veterans, so each age is tuned on the moves around it.
    weights = counts.ravel()[seen, None] * _age_weights(ages)[seen // counts.shape[1]]
    best_own, best_near = np.unravel_index((np.log(tried) @ weights).reshape(-1, ages).argmax(0), tried.shape[:2])
    strength, near_strength = _OWN_STRENGTHS[best_own, None], _NEAR_STRENGTHS[best_near, None]

    per_near_move = strength / (total + strength) / (near_total + near_strength)
    own = counts / (total + strength)[:, moves.origin] + near * per_near_move[:, moves.origin]
    return Layer(moves, strength[:, 0], own, per_near_move * near_strength, _forecast(strength, near_strength, *parts))


def interval(chance: np.ndarray, players: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval around a shrunk chance. What was borrowed counts as two players only.

    >>> np.round(interval(np.array(0.5), np.array(98)), 2).tolist()
    [0.4, 0.6]
    """
    spread = _Z**2 / (players + LEAST_STRENGTH)
    middle, half = chance + spread / 2, np.sqrt(spread * np.maximum(chance * (1 - chance), 0) + spread**2 / 4)
    return np.clip((middle - half) / (1 + spread), 0, 1), np.clip((middle + half) / (1 + spread), 0, 1)


def _age_weights(ages: int) -> np.ndarray:
    return _AGE_DECAY ** np.abs(np.arange(ages) - np.arange(ages)[:, None])


def _shrink(seen: np.ndarray, total: np.ndarray, prior: np.ndarray, strength: float | np.ndarray) -> np.ndarray:
    return (seen + strength * prior) / (total + strength)


def _forecast(strength: np.ndarray, near_strength: np.ndarray, *parts: np.ndarray) -> np.ndarray:
    seen, total, near, near_total, prior = parts
    return _shrink(seen, total, _shrink(near, near_total, prior, near_strength), strength)
