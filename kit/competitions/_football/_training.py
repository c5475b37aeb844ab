"""Train several seeds of the network at once, and average their forecasts."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pandas as pd

from kit._runtime import Runtime
from kit.models import Losses, Training, follow, quick_jit
from kit.submissions import losses

from . import _network
from ._inputs import Inputs, Labels
from ._network import Weights

_BATCH, _FEWEST_BATCHES, _CHUNK = 256, 20, 2048
_OPTIMIZER = optax.adamw(0.008, weight_decay=0.3)
_STOPPING = Training(max_steps=20, patience=3)
_LAST_PASSES = 2


class Trained(NamedTuple):
    weights: Weights  # with a first axis over seeds
    validation: np.ndarray  # the forecasts of the validation rows, made before it learned from them
    loss_path: pd.DataFrame


def train(inputs: Inputs, labels: Labels, valid_start: int, leagues: int, seeds: int, progress: bool) -> Trained:
    """Rows are in time order. Those from `valid_start` on say when to stop, and are learned from only after that."""
    random = np.random.default_rng(0)
    start = jax.tree.map(lambda *own: np.stack(own), *(_network.initial(random, inputs, leagues) for _ in range(seeds)))
    held_out = Inputs(*(values[valid_start:] for values in inputs))
    batches = max(len(labels.outcome) // _BATCH, _FEWEST_BATCHES)

    def passes(weights: Weights, rows: int) -> Iterator[tuple[Weights, float]]:
        state = weights, _OPTIMIZER.init(weights), weights
        while True:
            # The square root draws a row in proportion to its place in time, since football changes.
            drawn = (rows * np.sqrt(random.random((batches, _BATCH)))).astype(np.int32)
            state, log_loss = _one_pass(state, *on_device, drawn)
            yield state[-1], float(log_loss)

    def validated() -> Iterator[tuple[Weights, Losses]]:
        def loss(weights: Weights) -> float:
            return losses.log_loss(predict(weights, held_out), labels.outcome[valid_start:]).mean()

        yield start, Losses(*[loss(start)] * 3)
        for weights, log_loss in passes(start, valid_start):
            yield weights, Losses(log_loss, log_loss, loss(weights))

    with Runtime.place("batched"):
        on_device = jax.device_put((inputs, labels))
        best, path = follow(validated(), _STOPPING, progress, unit="pass")
        *_, (final, _) = islice(passes(best, len(labels.outcome)), _LAST_PASSES)
    return Trained(final, predict(best, held_out), path[1:])


def predict(weights: Weights, inputs: Inputs) -> np.ndarray:
    """(rows, 3) chances. Chunks of one size bound the memory and compile once."""
    rows = len(inputs.league)
    chunks = (np.arange(start, start + _CHUNK).clip(max=rows - 1) for start in range(0, rows, _CHUNK))
    with Runtime.place("batched"):
        chances = [_mean_chances(weights, Inputs(*(values[chunk] for values in inputs))) for chunk in chunks]
    return losses.rescale(np.concatenate(chances, dtype=float)[:rows])


@quick_jit
def _mean_chances(weights: Weights, inputs: Inputs) -> jax.Array:
    of_rows = jax.vmap(_network.forecast, (None, 0))
    return jnp.exp(jax.vmap(of_rows, (0, None))(weights, inputs)[0]).mean(axis=0)


@quick_jit
def _one_pass(state: Any, inputs: Inputs, labels: Labels, batches: jax.Array) -> tuple[Any, jax.Array]:
    """The state is the weights, the optimiser's own, and a running mean of the weights, which is what forecasts."""

    def mean_losses(weights: Weights, batch: tuple[Inputs, Labels]) -> tuple[jax.Array, jax.Array]:
        loss, log_loss = jax.vmap(_network.losses, (None, 0, 0))(weights, *batch)
        return loss.mean() + _network.penalty(weights) / len(labels.outcome), log_loss.mean()

    def step(state: Any, rows: jax.Array) -> tuple[Any, None]:
        (weights, moments, smoothed), total = state
        batch = jax.tree.map(lambda values: values[rows], (inputs, labels))
        gradient, log_losses = jax.vmap(jax.grad(mean_losses, has_aux=True), (0, None))(weights, batch)
        updates, moments = _OPTIMIZER.update(gradient, moments, weights)
        weights = optax.apply_updates(weights, updates)
        smoothed = optax.incremental_update(weights, smoothed, 2 / len(batches))
        return ((weights, moments, smoothed), total + log_losses.mean()), None

    (state, total), _ = jax.lax.scan(step, (state, jnp.zeros(())), batches)
    return state, total / len(batches)
