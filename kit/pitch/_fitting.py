"""From tallies to fields and sub-models."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from kit._messages import KitError, count
from kit.results import Teams

from ._basis import TIME_TERMS, Basis
from ._dynamics import FIRST_TEAM, HOME, LEAGUE, RATES, Dynamics, overlay, row_weights
from ._occupancy import occupancy
from ._regression import rate_map, shrunk_factors, shrunk_rows
from ._tallies import Tallies

_FREE = 1e-6  # a penalty that only keeps an unused row at zero
_NEVER = 1e9
_SLIGHT = 0.25  # matches; keeps home advantage and the league's trend sane where the data hardly show them
_TREND_SHRINKAGE = 10  # times that of the level
_REBOUNDS = 64
_EXPOSURE_ROUNDS = 8


class Shrinkage(NamedTuple):
    """How many matches of a team weigh as much as the league's average does. Infinity gives all teams the league's.

    Attributes:
        fields: for its potential fields.
        turnovers: for its rate of turnovers.
        shots: for its rate of shots.
        chances: for how near the goal its shots are taken.
        finishing: for how often such shots score.
    """

    fields: float = 2.0
    turnovers: float = 2.0
    shots: float = 2.0
    chances: float = 10.0
    finishing: float = 60.0


def learn(tallies: Tallies, teams: Teams, basis: Basis, shrinkage: Shrinkage, half_life: float) -> Dynamics:
    matches = tallies.matches
    scored = matches[["home_goals", "away_goals"]].to_numpy().ravel()
    counts = (tallies.turnovers, tallies.shots, tallies.goals)
    totals = [*(cells.sum() for cells in counts), len(tallies.misses)]
    for name, total in zip((*RATES, "miss"), totals, strict=True):
        if not total:
            raise KitError(f"found no {name} in {count(len(matches), 'match', 'matches')}, expected some to learn from")
    age = (matches["date"].max() - matches["date"]).dt.days.fillna(0).to_numpy()
    weight = (0.5 ** (age / half_life)).repeat(2)
    design = side_design(matches, teams)
    fields, noise = _fit_fields(tallies, design, weight, shrinkage.fields)

    def factors(seen: np.ndarray, expected: np.ndarray, strength: float) -> np.ndarray:
        rows = shrunk_factors(design, weight * seen, weight * expected, _penalty(design, strength, weight.mean()))
        return np.where(np.arange(len(rows)) == LEAGUE, 0, rows)

    seconds, turnovers, shots, goals = (weight @ cells for cells in (tallies.seconds, *counts))
    # Own goals, and any without a place, are spread over the shots.
    maps = np.array([rate_map(turnovers, seconds), rate_map(shots, seconds), rate_map(goals, shots).clip(max=1)])
    maps[2] *= weight @ scored / (shots @ maps[2])
    taken, usual_shots = tallies.shots.sum(axis=1), tallies.seconds @ maps[1]
    chances = tallies.shots @ maps[2]
    usual_chance = tallies.seconds @ (maps[1] * maps[2]) / np.maximum(usual_shots, _FREE)
    effects = [
        factors(tallies.turnovers.sum(axis=1), tallies.seconds @ maps[0], shrinkage.turnovers),
        factors(taken, usual_shots, shrinkage.shots),
        factors(chances, taken * usual_chance, shrinkage.chances) + factors(scored, chances, shrinkage.finishing),
    ]
    per_match = 2 / weight.sum()
    dynamics = Dynamics(
        fields, np.column_stack(effects), maps, _rebounds(tallies.misses), noise, seconds.sum() * per_match
    )

    # A drifting ball does not spend its time quite where a real one does. Against the time that it spends in each
    # cell, the rates give nearly as many turnovers and shots there as were seen. The rounds are few on purpose: no
    # finite rate gives the goal's mouth all its events, since the ball drifts there too seldom.
    for _ in range(_EXPOSURE_ROUNDS):
        exposure = occupancy(overlay(dynamics, basis, -1, -1, neutral=True)).sum(axis=0) / per_match
        maps[:2] = rate_map(turnovers, exposure), rate_map(shots, exposure)
    return dynamics


def side_design(matches: pd.DataFrame, teams: Teams) -> sparse.csr_array:
    """(2 matches, rows): which rows add up to each side of each match. An unknown team is the league's average."""
    pairs = np.column_stack([teams.index(matches["home_team"]), teams.index(matches["away_team"])])
    venue = np.outer(~matches["neutral"].to_numpy(), [1, -1])
    rows, weights = row_weights(pairs.ravel(), pairs[:, ::-1].ravel(), venue.ravel())
    sides = np.arange(len(rows)).repeat(rows.shape[1])
    return sparse.csr_array((weights.ravel(), (sides, rows.ravel())), (len(rows), FIRST_TEAM + 2 * len(teams)))


def _penalty(design: sparse.csr_array, strength: float, mean_weight: float) -> np.ndarray:
    penalty = np.full(design.shape[1], min(strength, _NEVER) + _FREE)
    penalty[[LEAGUE, HOME]] = _FREE, _SLIGHT
    return penalty / mean_weight


def _fit_fields(
    tallies: Tallies, design: sparse.csr_array, weight: np.ndarray, strength: float
) -> tuple[np.ndarray, float]:
    """The coefficients, and the noise that they leave."""
    # Sides with the same attacker, defender and venue have the same field, so their sums stand for them.
    pairings, weighted_sum = _distinct_rows(design, weight)
    gram = (weighted_sum @ tallies.gram.reshape(len(weight), -1)).reshape(-1, *tallies.gram.shape[1:])
    moment = weighted_sum @ tallies.moment
    functions = moment.shape[1] // TIME_TERMS
    # In these coordinates the penalty is the mean square of a field's force, whatever basis spans it.
    spread, axes = np.linalg.eigh(gram[:, :functions, :functions].sum(axis=0) / len(weight))
    kept = spread > 1e-9 * spread.max()
    whiten = np.kron(np.eye(TIME_TERMS), axes[:, kept] / np.sqrt(spread[kept]))
    penalty = np.tile(_penalty(design, strength, weight.mean())[:, None], whiten.shape[1])
    penalty[LEAGUE, kept.sum() :] = _SLIGHT / weight.mean()
    penalty[LEAGUE + 1 :, kept.sum() :] *= _TREND_SHRINKAGE
    rows = shrunk_rows(pairings, whiten.T @ gram @ whiten, moment @ whiten, penalty) @ whiten.T

    # The trend over the minutes is too small to matter beside the noise.
    residual = np.column_stack([design @ rows[:, :functions], -np.ones(len(weight))])
    squares = np.einsum("si,sij,sj->s", residual, tallies.squares, residual)
    variance = weight @ squares / (2 * weight @ tallies.seconds.sum(axis=1))
    return rows.reshape(len(rows), TIME_TERMS, functions), float(np.sqrt(variance))


def _distinct_rows(design: sparse.csr_array, weight: np.ndarray) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Those rows, and the matrix that sums all rows' values into theirs, with these weights."""
    rows, weights = (part.reshape(len(weight), -1) for part in (design.indices, design.data))  # four in each
    _, firsts, place = np.unique(np.hstack([rows, weights]), axis=0, return_index=True, return_inverse=True)
    return design[firsts], sparse.csr_array((weight, (place.ravel(), np.arange(len(weight)))))


def _rebounds(misses: pd.DataFrame) -> np.ndarray:
    """An even sample of where play went on after a miss, on either flank."""
    ordered = misses[["to_x", "to_y", "lost"]].to_numpy(float)
    half = ordered[((np.arange(_REBOUNDS // 2) + 0.5) * len(ordered) / (_REBOUNDS // 2)).astype(int)]
    return np.vstack([half, half * [[1, -1, 1]]])
