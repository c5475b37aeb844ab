"""The two regressions behind every fitted number: teams shrunk toward the league, and a rate over the pitch."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from kit.models import POISSON, regress

from ._geometry import CELL_CENTRES, GOAL_WIDTH, LENGTH, WIDTH

_MAP_PENALTY = 0.05


def shrunk_rows(design: sparse.csr_array, gram: np.ndarray, moment: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """(rows, d) ridge coefficients, where each side's are `design @ rows`.

    Conjugate gradients keep the cost linear in the number of teams.

    Args:
        gram, moment: each side's (d, d) X'X and (d,) X'y, scaled so that the mean X'X is near the identity.
        penalty: (rows, d), in matches' worth of evidence for zero.
    """

    def apply(flat: np.ndarray) -> np.ndarray:
        rows = flat.reshape(penalty.shape)
        return (design.T @ (gram @ (design @ rows)[:, :, None])[:, :, 0] + penalty * rows).ravel()

    diagonal = design.power(2).T @ np.einsum("sii->si", gram) + penalty
    system = LinearOperator((penalty.size, penalty.size), apply, dtype=float)
    solution, _ = cg(system, (design.T @ moment).ravel(), rtol=1e-7, M=sparse.diags_array(1 / diagonal.ravel()))
    return solution.reshape(penalty.shape)


def shrunk_factors(design: sparse.csr_array, seen: np.ndarray, expected: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    """(rows,) logarithms of the factors that take each side's expected count to the one seen: a Poisson regression."""
    return regress(POISSON, design, seen, penalty * expected.mean(), exposure=expected)


def _place_features() -> np.ndarray:
    x, y = CELL_CENTRES.T
    depth, along, across = LENGTH - x, 2 * x / LENGTH - 1, (2 * y / WIDTH) ** 2
    distance = np.hypot(depth, y)
    goal_angle = np.arctan2(y + GOAL_WIDTH / 2, depth) - np.arctan2(y - GOAL_WIDTH / 2, depth)
    features = np.column_stack(
        [along, along**2, along**3, across, along * across, np.log(distance), goal_angle, distance]
    )
    return (features - features.mean(axis=0)) / features.std(axis=0)


_PLACE_FEATURES = _place_features()


def rate_map(seen: np.ndarray, exposure: np.ndarray) -> np.ndarray:
    """A smooth rate for each cell, by Poisson regression on the place and on the distance and angle to the goal."""
    # Centred and turned to be uncorrelated where the events are, the features give the same fit in far fewer steps.
    centred = _PLACE_FEATURES - (seen @ _PLACE_FEATURES / seen.sum())[None]
    axes = np.linalg.eigh(centred.T @ (seen[:, None] * centred))[1]
    features = np.column_stack([np.ones(len(seen)), centred @ axes])
    usual, penalty = seen.sum() / exposure.sum(), np.array([0, *[_MAP_PENALTY] * len(axes)])
    return usual * np.exp(features @ regress(POISSON, features, seen, penalty, exposure=usual * exposure))
