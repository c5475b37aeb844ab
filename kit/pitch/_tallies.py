"""All that a fit needs of each side of each match. Counted once, it serves every date of a backtest."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from ._basis import TIME_TERMS, Basis, time_terms
from ._events import Events
from ._geometry import CELL_CENTRES, CELLS, cell_of, mirrored
from ._moves import moves_among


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
    misses: pd.DataFrame  # the moves after them, in order of `lost` and of where they end

    def first(self, matches: int) -> "Tallies":
        by_side = (values[: 2 * matches] for values in self[1:-1])
        return Tallies(self.matches[:matches], *by_side, self.misses[self.misses["side"] < 2 * matches])  # type: ignore[call-arg]


def tally(events: Events, basis: Basis) -> Tallies:
    """Summed a few matches at a time, so that the moves of all of them are never in memory together."""
    matches, force = events.matches, -basis.gradients(CELL_CENTRES)
    sides, functions = 2 * len(matches), force.shape[-1]
    size = TIME_TERMS * functions
    regression = np.zeros((sides, size, size)), np.zeros((sides, size)), np.zeros((sides, functions + 1, functions + 1))
    made, by_cell, misses = np.zeros(sides, int), [], []
    for rows in events.batches():
        moves = moves_among(rows, matches)
        _add_velocities(moves[~moves["after_miss"]], force, *regression)
        made += np.bincount(moves["side"], minlength=sides)
        by_cell.append(_by_cell(moves, sides))
        misses.append(moves.loc[moves["after_miss"], ["side", "to_x", "to_y", "lost"]])
    seconds, turnovers, shots, goals = (sum(parts[1:], parts[0]) for parts in zip(*by_cell, strict=True))
    ordered = pd.concat(misses).sort_values(["lost", "to_x", "to_y"])
    return Tallies(matches, made, *regression, seconds, turnovers, shots, goals, ordered)


def _by_cell(moves: pd.DataFrame, sides: int) -> list[sparse.csr_array]:
    """The seconds, turnovers, shots and goals."""
    side, lost, shot, goal = (moves[name].to_numpy() for name in ("side", "lost", "shot", "goal"))
    arrival, drifts = moves[["to_x", "to_y"]].to_numpy(), ~moves["after_miss"].to_numpy()

    def by_cell(values: np.ndarray, side: np.ndarray, places: np.ndarray) -> sparse.csr_array:
        kept = values > 0
        return sparse.csr_array((values[kept].astype(float), (side[kept], cell_of(places[kept]))), (sides, CELLS))

    shooter, spot = side ^ lost, mirrored(arrival, lost)
    return [
        by_cell(moves["seconds"].to_numpy() * drifts, side, arrival),
        by_cell(lost & drifts, side, arrival),
        by_cell(shot, shooter, spot),
        by_cell(goal, shooter, spot),
    ]


def _add_velocities(
    moves: pd.DataFrame, force: np.ndarray, gram: np.ndarray, moment: np.ndarray, squares: np.ndarray
) -> None:
    moves = moves.sort_values("side", kind="stable")
    start, seconds = moves[["x", "y"]].to_numpy(), moves["seconds"].to_numpy()
    step = moves[["to_x", "to_y"]].to_numpy() - start
    cells, terms = cell_of(start), time_terms(moves["minute"].to_numpy())
    sides, firsts = np.unique(moves["side"], return_index=True)
    for side, ends in zip(sides, pairwise([*firsts, len(moves)]), strict=True):
        own = slice(*ends)
        forces = force[cells[own]]
        design = (terms[own, None, :, None] * forces[:, :, None]).reshape(-1, moment.shape[1])
        gram[side] += design.T @ (design * seconds[own].repeat(2)[:, None])
        moment[side] += design.T @ step[own].ravel()
        both = np.column_stack([(forces * seconds[own, None, None]).reshape(-1, force.shape[-1]), step[own].ravel()])
        squares[side] += both.T @ both
