"""How often players ever reach a league, when they move as in the data."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ._careers import RUNNING
from ._chain import Chain
from ._shrinkage import interval

_CHAIN_STRENGTH = 10.0  # in players
_NEWTON_STEPS = 10  # ample for one number in a convex problem


class Rate(NamedTuple):
    """`made` of `total` were seen to do it, and `running` still may; the shrunk chance, and its 95% interval."""

    made: int
    total: int
    running: int
    probability: float
    low: float
    high: float

    @property
    def estimate(self) -> tuple[float, float, float]:
        return self.probability, self.low, self.high


class Reach:
    """The chance of a later season in the `goal`, a mask of states, from a chain of the players `before` it.

    Players' own later careers count first, since real careers remember more than a chain does. The chain finishes
    the careers that still run, and stands in for players where there are few.
    """

    def __init__(self, chain: Chain, goal: np.ndarray) -> None:
        self._chain = chain
        self._seasons_at = cache(lambda age: np.flatnonzero(chain.chosen & (chain.careers.age == age)))
        self._arrivals = np.cumsum(goal[chain.careers.state])
        self._from_later = np.zeros((len(chain.ages), len(goal)))
        self.by_chain = self._from_later if chain.lasting else self._from_later.copy()  # (ages, states)
        reached = goal * 1.0
        for at, age in reversed(list(enumerate(chain.ages[:-1]))):  # no one was seen to arrive after the oldest age
            self._from_later[at] = chain.chances(age, later=True)[:, :-1] @ reached
            if not chain.lasting:
                self.by_chain[at] = chain.chances(age)[:, :-1] @ reached
            reached = np.where(goal, 1, self._from_later[at])
        self.by_chain = np.where(goal, self.by_chain, self._corrected(goal))

    def _corrected(self, goal: np.ndarray) -> np.ndarray:
        """The chain's chances, recalibrated to the number of players who really reached the goal.

        A chain forgets: one who climbs from a weak league counts as an average player of the next, which he is not.
        """
        careers, chances = self._chain.careers, self.by_chain
        starts = np.flatnonzero(self._chain.chosen & ~goal[careers.state])
        cell = (careers.age[starts] - self._chain.ages.start) * len(goal) + careers.state[starts]
        players = np.bincount(cell, minlength=chances.size)
        return _recalibrate(chances.ravel().clip(0, 1), self._outcomes(starts)[2].sum(), players).reshape(chances.shape)

    def _outcomes(self, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """After each of these seasons: whether the player got there, whether he still may, and his chance in all."""
        careers = self._chain.careers
        ends = careers.career_end[starts]
        reached = self._arrivals[ends] > self._arrivals[starts]
        running = ~reached & (careers.next_state[ends] == RUNNING)
        chance = reached * 1.0
        chance[running] = self._look_up(self._from_later, ends[running])
        return reached, running, chance

    def at(self, age: int, state: int) -> Rate:
        """For the players of one age in one league."""
        chain, seasons = self._chain, self._seasons_at(age)
        starts = seasons[chain.careers.state[seasons] == state]
        return self._rate(starts, self.by_chain[min(age, chain.ages[-1]) - chain.ages.start, state])

    def among(self, seasons: np.ndarray) -> Rate:
        """For the players of some seasons, given as positions, each from the first of them."""
        careers = self._chain.careers
        starts = seasons[np.diff(careers.player[seasons], prepend=-1) != 0]
        return self._rate(starts, self._look_up(self.by_chain, starts).mean())

    def _rate(self, starts: np.ndarray, expected: float) -> Rate:
        reached, running, chances = self._outcomes(starts)
        chance = (chances.sum() + _CHAIN_STRENGTH * expected) / (len(starts) + _CHAIN_STRENGTH)
        low, high = interval(chance, np.array(len(starts) - running.sum()))
        return Rate(int(reached.sum()), len(starts), int(running.sum()), float(chance), float(low), float(high))

    def _look_up(self, chances: np.ndarray, seasons: np.ndarray) -> np.ndarray:
        careers = self._chain.careers
        return chances[careers.age[seasons] - self._chain.ages.start, careers.state[seasons]]


def _recalibrate(chances: np.ndarray, arrivals: float, players: np.ndarray) -> np.ndarray:
    """Shift all log odds alike until the players' chances sum to the arrivals, under a standard normal prior."""
    shift, shifted = 0.0, chances
    for _ in range(_NEWTON_STEPS):
        step = (arrivals - players @ shifted - shift) / (players @ (shifted * (1 - shifted)) + 1)
        shift += np.clip(step, -1, 1)  # a longer step overshoots
        shifted = chances / (chances + (1 - chances) * np.exp(-shift))
    return shifted
