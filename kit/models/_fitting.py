"""The one fitting loop: L-BFGS, or any optax optimiser, with early stopping that keeps the best step."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from kit._messages import KitError, warn
from kit._progress import progress_bar

from ._priors import Params

_PATIENT_STEPS = 3  # the gain is measured over several steps, since a single one may be short
_thread_pools = cache(ThreadpoolController)  # finding them takes longer than a small refit


class Losses(NamedTuple):
    objective: Any  # what is minimised: the training loss and the priors
    train: Any
    valid: Any  # NaN without validation matches


Evaluate = Callable[[np.ndarray], tuple[Losses, np.ndarray]]  # the losses, and the objective's gradient


class Learned(NamedTuple):
    params: Params
    loss_path: pd.DataFrame


@dataclass(frozen=True)
class Training:
    optimizer: Any = None
    max_steps: int = 1000
    patience: int = 100
    tolerance: float = 0.01  # L-BFGS stops once three steps gain less than this, in nats over all matches

    def __post_init__(self) -> None:
        if self.max_steps < 0 or self.patience < 1:
            raise KitError(
                f"found max_steps={self.max_steps} and patience={self.patience}, expected at least 0 and at least 1"
            )


class _Watch:
    """Records each step's losses, remembers the best parameters, and says when to stop."""

    def __init__(self, training: Training, bar: Any) -> None:
        self.training, self.bar = training, bar
        self.path: list[Losses] = []
        self.best: Any = None
        self.best_step, self.best_loss = 0, np.inf

    def should_stop(self, params: Any, losses: Losses) -> bool:
        losses = Losses(*map(float, losses))
        step = len(self.path)
        if not np.isfinite(losses.objective):
            if not step:
                raise KitError("the model's loss is not finite at its priors' centres, so it cannot be fitted")
            warn(f"training diverged at step {step}, so step {self.best_step} is kept; lower the learning rate")
            return True
        self.path.append(losses)
        watched = losses.objective if np.isnan(losses.valid) else losses.valid
        if watched < self.best_loss:
            self.best, self.best_step, self.best_loss = params, step, watched
        self.bar.set_postfix_str(f"best loss {self.best_loss:.5f}", refresh=False)
        self.bar.update(step > 0)
        return step >= self.training.max_steps or step - self.best_step >= self.training.patience

    def learned(self) -> Learned:
        path = pd.DataFrame(self.path, pd.RangeIndex(len(self.path), name="step"))[["train", "valid"]]
        return Learned(jax.tree.map(np.asarray, self.best), path.dropna(axis="columns"))


def minimise(
    evaluate: Evaluate,
    start: np.ndarray,
    steps: np.ndarray,
    size: float,
    training: Training,
    progress: bool,
    with_covariance: bool = False,
) -> tuple[np.ndarray, pd.DataFrame, np.ndarray | None]:
    """The step with the lowest validation loss or, without one, the lowest objective; the losses; and a covariance.

    Args:
        steps: about each number's standard deviation, or a square root of their covariance.
        size: the number of matches that the objective is a mean over.
    """
    covariance = None
    with progress_bar("fitting", "step", training.optimizer and training.max_steps, progress) as bar:
        watch = _Watch(training, bar)
        if training.optimizer is None:
            found = _run_lbfgs(evaluate, start, steps, size, watch)
            if with_covariance:
                root = steps if steps.ndim == 2 else np.diag(steps)
                covariance = root @ (root.T if found is None else found.hess_inv.matmat(root.T))
        else:
            own_steps = _optax_steps(
                evaluate,
                start,
                (np.hypot.reduce(steps, axis=1) if steps.ndim == 2 else steps) * size**0.5 / 2,
                training.optimizer,
            )
            while not watch.should_stop(*next(own_steps)):
                pass
    return watch.best, watch.learned().loss_path, covariance


def follow(steps: Iterator[tuple[Params, Losses]], training: Training, progress: bool, unit: str = "step") -> Learned:
    """As `minimise`, for an optimiser that yields its own steps, such as passes over batches. The start comes first."""
    with progress_bar("fitting", unit, training.max_steps, progress) as bar:
        watch = _Watch(training, bar)
        while not watch.should_stop(*next(steps)):
            pass
    return watch.learned()


def _run_lbfgs(evaluate: Evaluate, start: np.ndarray, steps: np.ndarray, size: float, watch: _Watch) -> Any:
    """SciPy's L-BFGS, in coordinates where the Hessian is near the identity. It needs no learning rate."""
    from scipy.optimize import minimize

    first = evaluate(start)
    if watch.should_stop(start, first[0]):
        return None
    latest: list[Any] = []

    def objective(move: np.ndarray) -> tuple[float, np.ndarray]:
        place = start + (steps @ move if steps.ndim == 2 else steps * move)
        losses, gradient = evaluate(place) if move.any() else first
        latest[:] = place, losses
        if not np.isfinite(losses.objective + gradient.sum()):
            # SciPy would take a NaN for convergence. A high value makes it try a shorter step.
            return size * (first[0].objective + 1), np.zeros_like(move)
        return size * losses.objective, size * (gradient @ steps if steps.ndim == 2 else gradient * steps)

    def after_step(_: np.ndarray) -> None:
        if watch.should_stop(*latest):
            raise StopIteration
        earlier, *_others, last = watch.path[-_PATIENT_STEPS - 1 :]
        if len(watch.path) > _PATIENT_STEPS and size * (earlier.objective - last.objective) < watch.training.tolerance:
            raise StopIteration

    options = {"ftol": 1e-13, "gtol": 1e-4, "maxcor": 40}
    with _thread_pools().limit(limits=1, user_api="blas"):  # its idle threads spin on the cores that XLA needs
        return minimize(
            objective, np.zeros_like(start), jac=True, method="L-BFGS-B", callback=after_step, options=options
        )


def _optax_steps(
    evaluate: Evaluate, start: np.ndarray, unit: np.ndarray, optimizer: Any
) -> Iterator[tuple[np.ndarray, Losses]]:
    """The steps of an optax optimiser, from zero, in units that suit the usual learning rates."""
    import optax

    def with_gradient(move: Any) -> tuple[jax.Array, jax.Array]:
        with jax.disable_jit(False):
            losses, gradient = evaluate(start + unit * np.asarray(move))
        return jnp.asarray(losses.objective), jnp.asarray(unit * gradient)

    value = jax.custom_vjp(lambda move: with_gradient(move)[0])
    value.defvjp(with_gradient, lambda gradient, scale: (scale * gradient,))
    optimizer, move = optax.with_extra_args_support(optimizer), np.zeros_like(start)
    state, update = optimizer.init(jnp.asarray(move)), jax.jit(optimizer.update)
    while True:
        losses, gradient = evaluate(start + unit * move)
        yield start + unit * move, losses
        # Line searches and schedules that watch the loss take these; other optimisers ignore them.
        extras = {"value": jnp.asarray(losses.objective), "grad": jnp.asarray(unit * gradient)}
        try:
            step, state = update(extras["grad"], state, move, **extras)
        except TypeError:  # it asks for the objective itself, which runs in Python, and so must the search
            with jax.disable_jit():
                step, state = optimizer.update(extras["grad"], state, jnp.asarray(move), value_fn=value, **extras)
        move = move + np.asarray(step)
