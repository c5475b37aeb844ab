"""All that a fit needs of each side of each match. Counted once, it serves every date of a backtest."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ._basis import TIME_TERMS, Basis, time_terms
from ._events import Events
from ._geometry import CELL_CENTRES, CELLS, cell_of, mirrored
from ._moves import ball_moves


class Tallies(NamedTuple):
    """Arrays have a row for each side of each match: the home side, then the away side."""

    matches: pd.DataFrame
    moves: np.ndarray
    # The regression of velocity on the force of each function and time term, with each move weighted by its duration.
    gram: np.ndarray  # (sides, d, d)
    moment: np.ndarray  # (sides, d)
    # The sums of squares and products of (each function's force times the duration, the move), for the residuals.
    squares: np.ndarray  # (sides, functions + 1, functions + 1)
    # By the cell in which a move ends.
    seconds: sparse.csr_array
    turnovers: sparse.csr_array
    shots: sparse.csr_array
    goals: sparse.csr_array
    misses: pd.DataFrame  # the moves after them

    def first(self, matches: int) -> "Tallies":
        by_side = (values[: 2 * matches] for values in self[1:-1])
        return Tallies(self.matches[:matches], *by_side, self.misses[self.misses["side"] < 2 * matches])  # type: ignore[call-arg]


def tally(events: Events, basis: Basis) -> Tallies:
    moves, sides = ball_moves(events), 2 * len(events.matches)
    side, lost, shot, goal = (moves[name].to_numpy() for name in ("side", "lost", "shot", "goal"))
    arrival, drifts = moves[["to_x", "to_y"]].to_numpy(), ~moves["after_miss"].to_numpy()

    def by_cell(values: np.ndarray, side: np.ndarray, places: np.ndarray) -> sparse.csr_array:
        kept = values > 0
        return sparse.csr_array((values[kept].astype(float), (side[kept], cell_of(places[kept]))), (sides, CELLS))

    shooter, spot = side ^ lost, mirrored(arrival, lost)
    return Tallies(
        events.matches,
        np.bincount(side, minlength=sides),
        *_velocity_regression(moves[drifts], sides, basis),
        seconds=by_cell(moves["seconds"].to_numpy() * drifts, side, arrival),
        turnovers=by_cell(lost & drifts, side, arrival),
        shots=by_cell(shot, shooter, spot),
        goals=by_cell(goal, shooter, spot),
        misses=moves[~drifts],
    )


def _velocity_regression(moves: pd.DataFrame, sides: int, basis: Basis) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    moves = moves.sort_values("side", kind="stable")
    start, seconds = moves[["x", "y"]].to_numpy(), moves["seconds"].to_numpy()
    step = moves[["to_x", "to_y"]].to_numpy() - start
    cells, terms = cell_of(start), time_terms(moves["minute"].to_numpy())
    force = -basis.gradients(CELL_CENTRES)
    size = TIME_TERMS * force.shape[-1]
    gram, moment = np.zeros((sides, size, size)), np.zeros((sides, size))
    squares = np.zeros((sides, force.shape[-1] + 1, force.shape[-1] + 1))
    for side, ends in enumerate(pairwise(np.searchsorted(moves["side"], np.arange(sides + 1)))):
        own = slice(*ends)
        design = (terms[own, None, :, None] * force[cells[own], :, None]).reshape(-1, size)
        gram[side] = design.T @ (design * seconds[own].repeat(2)[:, None])
        moment[side] = design.T @ step[own].ravel()
        pushes = (force[cells[own]] * seconds[own, None, None]).reshape(-1, force.shape[-1])
        both = np.column_stack([pushes, step[own].ravel()])
        squares[side] = both.T @ both
    return gram, moment, squares
