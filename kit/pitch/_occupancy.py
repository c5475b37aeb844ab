"""Where the ball spends a match, solved for and not simulated."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ._dynamics import Matchup
from ._geometry import CELL, CELLS, CENTRE_SPOT, SHAPE, cell_of, mirrored


def boltzmann(potential: np.ndarray, noise: float) -> np.ndarray:
    """The share of time in each cell, exp(-V / T) / Z, of a ball that only drifts and jitters. T is sigma^2 / 2.

    >>> boltzmann(np.array([0, np.log(3)]), noise=np.sqrt(2))
    array([0.75, 0.25])
    """
    weight = np.exp((potential.min(axis=-1, keepdims=True) - potential) / (noise**2 / 2))
    return weight / weight.sum(axis=-1, keepdims=True)


def restarts(matchup: Matchup) -> tuple[np.ndarray, np.ndarray]:
    """Where play goes on after each side's miss, and after its goal: (2, 2 cells) chances of each side and cell."""
    lost = matchup.rebounds[:, 2] > 0
    cells = cell_of(mirrored(matchup.rebounds[:, :2], lost))
    after_miss = [np.bincount(cells + CELLS * (lost ^ away), minlength=2 * CELLS) for away in (False, True)]
    after_goal = [np.bincount(cell_of(np.array([CENTRE_SPOT])) + CELLS * side, minlength=2 * CELLS) for side in (1, 0)]
    return np.array(after_miss) / len(cells), np.array(after_goal, float)


def occupancy(matchup: Matchup) -> np.ndarray:
    """(2, cells): the seconds of a match that each side has the ball in each cell, under the fields' mean over time.

    It is the steady state of the game in continuous time, in which the ball hops between neighbouring cells.
    """
    states = np.arange(2 * CELLS)
    grid = states.reshape(2, *SHAPE)
    near = np.concatenate([grid[:, :-1].ravel(), grid[:, :, :-1].ravel()])
    far = np.concatenate([grid[:, 1:].ravel(), grid[:, :, 1:].ravel()])
    source, target = np.concatenate([near, far]), np.concatenate([far, near])
    temperature, potential = matchup.noise**2 / 2, matchup.potential[:, 0].ravel()
    hop = temperature / CELL**2 * np.exp((potential[source] - potential[target]) / (2 * temperature))
    rates = np.concatenate([hop, matchup.turnover.ravel()])
    flow = sparse.csc_array((rates, (np.concatenate([target, states[::-1]]), np.concatenate([source, states]))))
    leaving = sparse.diags_array(flow.sum(axis=0) + matchup.shot.ravel())

    # Play runs from one shot to the next. A spell follows a miss or a goal, by one side or the other.
    solver = splu((leaving - flow).tocsc(), permc_spec="MMD_AT_PLUS_A", panel_size=1)  # small blocks suit a grid
    spells = solver.solve(np.vstack(restarts(matchup)).T).reshape(2, CELLS, 4)
    endings = np.stack([matchup.shot * (1 - matchup.goal), matchup.shot * matchup.goal])
    succession = np.einsum("esc,sck->esk", endings, spells).reshape(4, 4)
    frequency = np.linalg.lstsq(np.vstack([succession - np.eye(4), np.ones(4)]), np.eye(5)[4])[0]
    seconds = spells @ frequency
    return seconds * matchup.playing_time / seconds.sum()
