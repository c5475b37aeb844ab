"""Counts of moves. States are numbered from 0 and ages from the youngest; an outcome is a state, or last the exit."""

from typing import NamedTuple

import numpy as np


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


class Forecast(NamedTuple):
    """Chances of the moves that `Moves` counts, as (ages, pairs)."""

    fitted: np.ndarray
    held_out: np.ndarray  # had one such move not been seen
