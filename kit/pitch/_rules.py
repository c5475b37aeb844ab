"""A matchup in units of one step of the simulation."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, gmres

from ._basis import time_terms
from ._dynamics import Matchup
from ._geometry import CELL, CELL_CENTRES, CELL_X, CELL_Y, CELLS, MINUTES, SHAPE, mirrored
from ._occupancy import occupancy, restarts

_ROUNDS, _TOLERANCE, _TINY = 8, 2e-3, 1e-30
TURNOVER, MISS, GOAL = 1, 2, 3  # what a step can bring, as the number of `chances` that its luck is below


class Rules(NamedTuple):
    """A state is a cell and the side that has the ball there, with the away side's after the home side's."""

    drift: Any  # (time terms, 2, states)
    clock: Any  # (minutes, time terms)
    spread: Any  # of the noise
    chances: Any  # (3, states), rising: of a goal; of any shot; of a shot or a turnover
    rebounds: Any  # (n, 3): x and y as the side that then has the ball sees them, and 1 where it changes sides


def make_rules(matchup: Matchup, steps: int) -> Rules:
    """The rules for a game of so many steps."""
    seconds = matchup.playing_time / steps
    drift, spread = seconds * matchup.force, matchup.noise * np.sqrt(seconds)
    lost = matchup.rebounds[:, 2]
    rules = (
        drift.transpose(1, 3, 0, 2).reshape(-1, 2, 2 * CELLS),
        time_terms(np.arange(MINUTES) + 0.5),
        spread,
        _chances(matchup, [_Walk(own[0], spread) for own in drift], seconds).cumsum(axis=0).reshape(3, -1),
        np.column_stack([mirrored(matchup.rebounds[:, :2], lost > 0), lost]),
    )
    return Rules(*(np.asarray(values, np.float32, order="C") for values in rules))


class _Walk:
    """What one side's steps do to a crowd of balls, under its mean drift."""

    def __init__(self, drift: np.ndarray, spread: float) -> None:
        aim = CELL_CENTRES + drift
        self._along, self._across = _reach(aim[:, 0], CELL_X, spread), _reach(aim[:, 1], CELL_Y, spread)

    def moved(self, balls: np.ndarray) -> np.ndarray:
        # Column by column, so that BLAS wakes no threads: they would go on spinning on the cores that the games need.
        along, across = (part.reshape(*SHAPE, -1) for part in (self._along, self._across * balls[:, None]))
        return (along.mT @ across).sum(axis=0).ravel()

    def landings(self, gained: np.ndarray, guess: np.ndarray) -> np.ndarray:
        """How many steps end in each cell, when events add `gained` balls to the cells between steps."""
        # A step conserves balls, so the equation leaves their number open; the last term fixes it at the guess's.
        share = guess / guess.sum()
        system = LinearOperator((CELLS, CELLS), lambda n: n - self.moved(n) + share * n.sum(), dtype=float)
        return gmres(system, self.moved(gained) + guess, guess, rtol=1e-4, restart=100)[0]


def _chances(matchup: Matchup, walks: list[_Walk], seconds: float) -> np.ndarray:
    """(3, 2, cells) chances that a step which ends in a cell brings a goal, a miss and a turnover.

    A step carries the ball about as far as the penalty area is deep, so rate times duration would give far too many
    goals, and fewer with each halving of the step. The chance of an event is instead its number in the continuous
    game over the number of steps that end in its cell. The length of a step then leaves the mean score alone.
    """
    time = occupancy(matchup)
    events = time * np.array([matchup.shot * matchup.goal, matchup.shot * (1 - matchup.goal), matchup.turnover])
    totals = events.sum(axis=2, keepdims=True)
    after_miss, after_goal = restarts(matchup)
    restarted = (totals[0, :, 0] @ after_goal + totals[1, :, 0] @ after_miss).reshape(2, CELLS)
    landings = time / seconds
    for _ in range(_ROUNDS):
        gained = restarted + events[2, ::-1, ::-1] - events.sum(axis=0)
        landings = np.array([walk.landings(*own) for walk, *own in zip(walks, gained, landings, strict=True)])
        chances = events / np.maximum(landings, events.sum(axis=0) + _TINY)
        # In the goal's mouth there may be more events than landings. The other cells take the surplus.
        events = chances * np.maximum(landings, 0)
        surplus = totals / (events.sum(axis=2, keepdims=True) + _TINY)
        events *= surplus
        if surplus.max() < 1 + _TOLERANCE:
            break
    return chances


def _reach(aim: np.ndarray, centres: np.ndarray, spread: float) -> np.ndarray:
    """(cells, centres): along one axis, the chance that a step ends at each centre, directly or off a boundary."""
    images = [centres, 2 * centres[0] - CELL - centres, 2 * centres[-1] + CELL - centres]
    gaps = ((np.array(images)[:, None] - aim[None, :, None]) / spread).astype(np.float32)
    density = np.exp(-np.minimum(gaps**2 / 2, 50)).sum(axis=0, dtype=float)
    return density / density.sum(axis=1, keepdims=True)
