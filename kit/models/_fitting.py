"""The one fitting loop: L-BFGS, or any optax optimiser, with early stopping that keeps the best step."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import jax
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from kit._messages import KitError, warn
from kit._progress import progress_bar

Params = dict[str, np.ndarray]

_thread_pools = cache(ThreadpoolController)  # finding them takes longer than a small refit


class Losses(NamedTuple):
    objective: Any  # what is minimised: the training loss and the priors
    train: Any
    valid: Any  # NaN without validation matches


Evaluate = Callable[[Params], tuple[Losses, Params]]  # the losses, and the objective's gradient


class Learned(NamedTuple):
    params: Params
    loss_path: pd.DataFrame


@dataclass(frozen=True)
class Training:
    optimizer: Any = None
    max_steps: int = 1000
    patience: int = 100
    tolerance: float = 1e-10  # L-BFGS stops at a step that gains less than this

    def __post_init__(self) -> None:
        if self.max_steps < 0 or self.patience < 1:
            raise KitError(
                f"found max_steps={self.max_steps} and patience={self.patience}, expected at least 0 and at least 1"
            )

    @property
    def settings(self) -> dict[str, int]:
        return {"max_steps": self.max_steps, "patience": self.patience}


class _Watch:
    """Records each step's losses, remembers the best parameters, and says when to stop."""

    def __init__(self, training: Training, bar: Any) -> None:
        self.training, self.bar = training, bar
        self.path: list[Losses] = []
        self.best: Params = {}
        self.best_step, self.best_loss = 0, np.inf

    def should_stop(self, params: Params, losses: Losses) -> bool:
        losses = Losses(*map(float, losses))
        step = len(self.path)
        if not np.isfinite(losses.objective):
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
    evaluate: Evaluate, start: Params, scale: Mapping[str, ArrayLike], training: Training, progress: bool
) -> Learned:
    """The parameters of the step with the lowest validation loss or, without one, the lowest objective.

    Args:
        scale: for each parameter, a change that moves the objective about as much as the others' do.
    """
    if training.optimizer is not None:
        return follow(_optax_steps(evaluate, start, training.optimizer), training, progress)
    with progress_bar("fitting", "step", None, progress) as bar:
        watch = _Watch(training, bar)
        _run_lbfgs(evaluate, start, scale, watch)
    return watch.learned()


def follow(steps: Iterator[tuple[Params, Losses]], training: Training, progress: bool, unit: str = "step") -> Learned:
    """As `minimise`, for an optimiser that yields its own steps, such as passes over batches. The start comes first."""
    with progress_bar("fitting", unit, training.max_steps, progress) as bar:
        watch = _Watch(training, bar)
        while not watch.should_stop(*next(steps)):
            pass
    return watch.learned()


def _run_lbfgs(evaluate: Evaluate, start: Params, scale: Mapping[str, ArrayLike], watch: _Watch) -> None:
    """SciPy's L-BFGS: it needs no learning rate and, unlike optax's, nothing more to compile."""
    from scipy.optimize import minimize

    ends = np.cumsum([values.size for values in start.values()])

    def flatten(tree: Mapping[str, ArrayLike]) -> np.ndarray:
        return np.concatenate([np.broadcast_to(tree[name], start[name].shape).ravel() for name in start])

    origin, unit = flatten(start), flatten(scale)
    latest: list[Any] = []

    def objective(steps: np.ndarray) -> tuple[float, np.ndarray]:
        pieces = np.split(origin + unit * steps, ends[:-1])
        params = {name: piece.reshape(start[name].shape) for name, piece in zip(start, pieces, strict=True)}
        losses, gradient = evaluate(params)
        latest[:] = params, losses
        value, slope = float(losses.objective), unit * flatten(gradient)
        # SciPy would take a NaN for convergence. A high value makes it try a shorter step.
        return (value, slope) if np.isfinite(value + slope.sum()) else (ceiling, np.zeros_like(slope))

    def after_step(_: np.ndarray) -> None:
        if watch.should_stop(*latest):
            raise StopIteration

    first = evaluate(start)[0]
    ceiling = float(first.objective) + 1
    if not watch.should_stop(start, first):
        options = {"ftol": watch.training.tolerance, "gtol": 1e-7, "maxcor": 40}
        no_steps = np.zeros_like(origin)
        with _thread_pools().limit(limits=1, user_api="blas"):  # its idle threads spin on the cores that XLA needs
            minimize(objective, no_steps, jac=True, method="L-BFGS-B", callback=after_step, options=options)


def _optax_steps(evaluate: Evaluate, params: Params, optimizer: Any) -> Iterator[tuple[Params, Losses]]:
    import optax

    optimizer = optax.with_extra_args_support(optimizer)

    @jax.jit
    def advance(params: Params, state: Any, value: jax.Array, gradient: Params) -> tuple[Params, Any]:
        # Line searches and schedules that watch the loss take these; other optimisers ignore them.
        extras = {"value": value, "grad": gradient, "value_fn": lambda trial: evaluate(trial)[0].objective}
        updates, state = optimizer.update(gradient, state, params, **extras)
        return optax.apply_updates(params, updates), state

    state = optimizer.init(params)
    while True:
        losses, gradient = evaluate(params)
        yield params, losses
        params, state = advance(params, state, losses.objective, gradient)
