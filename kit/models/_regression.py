"""The one penalised regression. scikit-learn's have no offset, and no prior that is centred off zero."""

from collections.abc import Callable
from typing import Any

import numpy as np

# From each row's linear predictor: the log partition function, and its first two derivatives.
Family = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


def _poisson(level: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    mean = np.exp(np.minimum(level, 100))
    return mean, mean, mean


def _logistic(level: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    chance = (1 + np.tanh(level / 2)) / 2
    return np.logaddexp(0, level), chance, chance * (1 - chance)


POISSON: Family = _poisson
LOGISTIC: Family = _logistic


def regress(
    family: Family, design: Any, seen: np.ndarray, penalty: np.ndarray, *, offset: Any = 0.0, exposure: Any = 1.0
) -> np.ndarray:
    """The weights w that minimise the negative log likelihood of `seen` plus sum(penalty w^2) / 2.

    A row's mean is `exposure` times the family's, at `design @ w + offset`. The design may be sparse.

    >>> regress(POISSON, np.ones((2, 1)), np.array([1, 7]), np.zeros(1)).round(3).tolist()  # log 4
    [1.386]
    """
    from scipy.optimize import minimize

    transposed = design.T
    # In these units the Hessian's diagonal is about 1, which the solver's inner steps need.
    unit = ((transposed**2) @ (exposure * family(np.zeros(len(seen)) + offset)[2]) + penalty + 1e-12) ** -0.5

    def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
        weights = unit * steps
        partition, mean, _ = family(level := design @ weights + offset)
        value = np.sum(exposure * partition - seen * level) + penalty @ weights**2 / 2
        return value, unit * (transposed @ (exposure * mean - seen) + penalty * weights)

    def curvature(steps: np.ndarray, direction: np.ndarray) -> np.ndarray:
        variance = exposure * family(design @ (unit * steps) + offset)[2]
        return unit * (transposed @ (variance * (design @ (unit * direction))) + penalty * unit * direction)

    options = {"gtol": 1e-6, "initial_trust_radius": 10.0}
    return (
        unit
        * minimize(objective, np.zeros(len(penalty)), method="trust-ncg", jac=True, hessp=curvature, options=options).x
    )
