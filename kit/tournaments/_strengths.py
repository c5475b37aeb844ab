"""From chances of reaching each round back to strengths, by gradient through the bracket."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from kit._messages import KitError
from kit.models import precise_cpu, quick_jit

from ._bracket import advance

_LEAST = 1e-9  # keeps the logarithm of a chance finite


def fit_strengths(
    meets: np.ndarray, chances: np.ndarray, start: np.ndarray | None = None, *, pull: float = 1e-4
) -> np.ndarray:
    """Strengths s in log odds whose bracket, with beats[i, j] = sigmoid(s[i] - s[j]), has about these chances.

    They minimise the cross entropy with every chance that is given.

    Args:
        meets: a `Bracket`'s.
        chances: (entries, rounds) of getting through each round; NaN where there is none.
        start: strengths to stay near where the chances say nothing; by default zeros.
        pull: the weight of half the squared distance from `start`. The default only settles what is left open.

    Returns:
        A strength for each entry.

    Raises:
        KitError: if `chances` has another shape.

    Examples:
        >>> from kit.tournaments import Bracket
        >>> fit_strengths(Bracket({"final": ("A", "B")}).meets, np.array([[0.75], [0.25]])).round(2).tolist()
        [0.55, -0.55]
    """
    from scipy.optimize import minimize

    if np.shape(chances) != (wanted := (meets.shape[1], len(meets))):
        raise KitError(f"found chances of shape {np.shape(chances)}, expected {wanted}: entries by rounds")
    start = np.zeros(len(chances)) if start is None else start
    given, counts = np.nan_to_num(chances.T), np.isfinite(chances.T) & meets.any(axis=2)
    # A long shot's strength barely moves the loss. In these units all move it about alike, which saves most steps.
    unit = ((counts * given * (1 - given)).sum(axis=0) + 10 * pull) ** -0.5

    def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = _loss_and_slope(start + unit * steps, start, meets, given, counts, pull)
        return float(value), unit * np.asarray(slope)

    with precise_cpu():
        return start + unit * minimize(objective, 0 * start, jac=True, method="L-BFGS-B", tol=1e-11).x


@quick_jit
@jax.value_and_grad
def _loss_and_slope(strengths: Any, start: Any, meets: Any, given: Any, counts: Any, pull: Any) -> jax.Array:
    through = advance(meets, jax.nn.sigmoid(strengths[:, None] - strengths[None]))
    entropy = -given * jnp.log(through + _LEAST) - (1 - given) * jnp.log(1 - through + _LEAST)
    return (counts * entropy).sum() + pull * ((strengths - start) ** 2).sum() / 2
