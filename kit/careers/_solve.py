"""The decision process on arrays, solved exactly by backward induction over age."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from kit._messages import KitError

if TYPE_CHECKING:
    from scipy.sparse import sparray, spmatrix

Matrix: TypeAlias = "np.ndarray | sparray | spmatrix"
NO_AIM = -1


class Plan(NamedTuple):
    """What `solve` found.

    Attributes:
        values: the discounted reward to come, of shape (ages + 1, states).
        aims: the state to aim for, of shape (ages, states); -1 where no aim beats moving as players usually do.
    """

    values: np.ndarray
    aims: np.ndarray


def aim_values(chances: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The value of aiming for each outcome, and of aiming for none, from (..., outcomes) chances and gains.

    An aim succeeds at its observed chance. If it fails, the season goes as it does for any such player.

    >>> aim_values(np.array([0.25, 0.75]), np.array([8.0, 0.0]))
    (array([3.5, 0.5]), np.float64(2.0))
    """
    usual = np.einsum("...j,...j->...", chances, gains)
    return usual[..., None] + chances * (gains - usual[..., None]), usual


def solve(
    chances: Callable[[int], Matrix],
    allowed: Callable[[int], Matrix],
    rewards: Matrix,
    goal: np.ndarray,
    ages: int,
    discount: float = 1.0,
) -> Plan:
    """The best aim and its value for every age and state. Nothing is earned after the goal, the exit or the last age.

    Each matrix may be one of SciPy's sparse ones. Only one age's are dense at a time.

    An aim succeeds at its observed chance, and if it fails the season goes as usual. From the last age back:

        gain[j] = reward[j] + discount x next value[j]
        usual   = sum over j of chance[j] x gain[j]
        value   = the largest of usual, and usual + chance[j] x (gain[j] - usual) for each open aim j

    Args:
        chances: from an age, counted from 0, to its (states, states + 1) chances; the last column is the exit.
        allowed: from an age to the (states, states) aims that are open. Aiming for nothing always is.
        rewards: (states, states + 1), for each move.
        goal: (states,), true where the plan ends.
        ages: how many seasons the plan covers.
        discount: what a reward is worth a season earlier.

    Returns:
        The `values` and the `aims`.

    Raises:
        KitError: for a matrix of another shape.
    """
    goal = np.asarray(goal, bool)
    states = len(goal)
    rewards = _dense(rewards, "rewards", (states, states + 1))
    values, aims = np.zeros((ages + 1, states)), np.full((ages, states), NO_AIM)
    for age in reversed(range(ages)):
        moves = _dense(chances(age), f"chances({age})", (states, states + 1))
        is_open = _dense(allowed(age), f"allowed({age})", (states, states)).astype(bool, copy=False)
        aimed, usual = aim_values(moves, rewards + discount * np.append(values[age + 1], 0))
        # A closed aim gets minus infinity. `where` would branch on each cell, and take as long as all the rest.
        aimed = np.minimum(aimed[:, :-1], (is_open - 0.5) * np.inf)
        best = aimed.argmax(1)
        value = aimed[np.arange(states), best]
        aims[age] = np.where((value > usual) & ~goal, best, NO_AIM)
        values[age] = np.where(goal, 0, np.maximum(value, usual))
    return Plan(values, aims)


def _dense(matrix: Matrix, name: str, shape: tuple[int, int]) -> np.ndarray:
    array = np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)
    try:
        return np.broadcast_to(array, shape)
    except ValueError:
        raise KitError(f"{name}: found the shape {array.shape}, expected {shape} for {shape[0]} states") from None
