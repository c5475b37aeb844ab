"""What a fit learns, and the two sides of one match drawn from it."""

from typing import NamedTuple

import numpy as np

from ._basis import Basis, time_terms
from ._geometry import CELL_CENTRES

# Whatever differs by team is a sum of rows: the league's, the home side's, an offence and a defence.
LEAGUE, HOME, FIRST_TEAM = 0, 1, 2
RATES = ("turnover", "shot", "goal")


class Dynamics(NamedTuple):
    fields: np.ndarray  # (rows, time terms, functions): the potential's coefficients, beta in the talk
    effects: np.ndarray  # (rows, 3): the logarithm of a factor on each of the RATES
    maps: np.ndarray  # (3, cells): turnovers and shots a second, and goals a shot
    rebounds: np.ndarray  # (n, 3): x and y of the touch after a miss, and 1 where it is the other side's
    noise: float  # sigma, in yards per root second
    playing_time: float  # seconds of a match in which the ball moves


class Matchup(NamedTuple):
    """Each array has first the home side with the ball, then the away side, and each sees the pitch its own way."""

    potential: np.ndarray  # (2, time terms, cells)
    force: np.ndarray  # (2, time terms, cells, 2), in yards a second
    turnover: np.ndarray  # (2, cells)
    shot: np.ndarray  # (2, cells)
    goal: np.ndarray  # (2, cells)
    rebounds: np.ndarray
    noise: float
    playing_time: float


def row_weights(attacker: np.ndarray, defender: np.ndarray, venue: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (sides, 4) rows that add up to each side with the ball, and their weights.

    Args:
        attacker, defender: teams' numbers, or -1 for the league's average.
        venue: 1 at home, -1 away and 0 on neutral ground.
    """
    one = np.ones(len(venue), int)
    rows = [LEAGUE * one, HOME * one, FIRST_TEAM + 2 * attacker, FIRST_TEAM + 2 * defender + 1]
    return np.column_stack(rows), np.column_stack([one, venue / 2, attacker >= 0, defender >= 0])


def overlay(dynamics: Dynamics, basis: Basis, home: int, away: int, *, neutral: bool) -> Matchup:
    """Each side's offence laid over the other's defence."""
    teams = np.array([home, away])
    rows, weights = row_weights(teams, teams[::-1], np.array([1, -1]) * (not neutral))
    fields = np.einsum("sr,srtf->stf", weights, dynamics.fields[rows])
    factors = np.exp(np.einsum("sr,srk->ks", weights, dynamics.effects[rows]))
    turnover, shot, goal = factors[:, :, None] * dynamics.maps[:, None]
    return Matchup(
        np.inner(fields, basis.values(CELL_CENTRES)),
        -np.tensordot(fields, basis.gradients(CELL_CENTRES), (2, 2)),
        turnover,
        shot,
        np.minimum(goal, 1),
        dynamics.rebounds,
        dynamics.noise,
        dynamics.playing_time,
    )


def at_minutes(terms: np.ndarray, minutes: np.ndarray) -> np.ndarray:
    """One side's potential or force, from its time terms to these minutes."""
    return np.tensordot(time_terms(minutes), terms, 1)
