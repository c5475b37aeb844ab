"""How far each parameter should move at first, which spares L-BFGS most of its steps."""

from collections.abc import Callable

import numpy as np

from ._fitting import Params

_PROBES = 6


def step_sizes(gradient: Callable[[np.ndarray], Params], free: Params, weights: np.ndarray, days: np.ndarray) -> Params:
    """About how far each standard score in `free` moves for a unit change of the objective.

    With each day's losses given a random sign, the gradient's mean square is the Fisher information.

    Args:
        gradient: that of the objective at `free`, with each match's weight multiplied by the given sign.
    """
    total = max(weights.sum(), 1)
    day_numbers = np.unique(days, return_inverse=True)[1]
    information = {name: np.ones_like(values) for name, values in free.items()}  # the prior's
    for signs in np.random.default_rng(0).choice([-1.0, 1.0], (_PROBES, len(days))):
        probed = gradient(signs[day_numbers])
        for name, values in free.items():
            information[name] = information[name] + (total * np.asarray(probed[name]) - values) ** 2 / _PROBES
    return {name: np.sqrt(0.01 * total / values) for name, values in information.items()}
