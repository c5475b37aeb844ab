"""One game, step by step, and many of them at once on every device."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pyarrow as pa
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.typing import ArrayLike
from scipy.special import ndtri

from ._geometry import CELL, CELLS, CENTRE_SPOT, LENGTH, MINUTES, SHAPE, WIDTH
from ._rules import GOAL, MISS, TURNOVER, Rules

_CPU_BATCH, _ACCELERATOR_BATCH = 2560, 2**15  # games a device plays at once; a CPU's then stay in its cache
_RECORDED_BATCH = 16
_SIDE_BITS = 16  # a count holds the home side's in its low bits, and the away side's above them

# Random numbers are dear, so 64 bits serve a whole step, and the noise is read from a table.
_NOISE_BITS = 12
_QUANTILES = ndtri((np.arange(2**_NOISE_BITS) + 0.5) / 2**_NOISE_BITS)
_NORMAL = (_QUANTILES / _QUANTILES.std()).astype(np.float32)


class Game(NamedTuple):
    x: jax.Array  # as the side with the ball sees it
    y: jax.Array
    side: jax.Array  # 0 for the home side
    goals: jax.Array
    shots: jax.Array


class Steps(NamedTuple):
    """Where each step ended, who had the ball, and what then happened."""

    x: np.ndarray
    y: np.ndarray
    side: np.ndarray
    event: np.ndarray


def step(
    rules: Rules, drift: jax.Array, game: Game, bits: tuple[jax.Array, jax.Array]
) -> tuple[Game, tuple[jax.Array, ...]]:
    """Move the ball by drift and noise, keep it on the pitch, and decide whether it is shot, scored or lost."""
    x, y, side, goals, shots = game
    motion, luck = bits
    along, across = _pick(drift, _state(x, y, side))
    jitter = [rules.spread * _pick(_NORMAL, (motion >> shift) % len(_NORMAL)) for shift in (0, _NOISE_BITS)]
    x = _reflect(x + along + jitter[0], 0, LENGTH)
    y = _reflect(y + across + jitter[1], -WIDTH / 2, WIDTH / 2)

    uniform = (luck >> 8).astype(jnp.float32) / 2**24
    goal, shot, anything = (uniform < chance for chance in _pick(rules.chances, _state(x, y, side)))
    missed, lost = shot & ~goal, anything & ~shot
    rebound_x, rebound_y, cleared = _pick(rules.rebounds, (motion >> 2 * _NOISE_BITS) % len(rules.rebounds))
    one = 1 << (_SIDE_BITS * side)
    after = Game(
        jnp.where(goal, CENTRE_SPOT[0], jnp.where(missed, rebound_x, jnp.where(lost, LENGTH - x, x))),
        jnp.where(goal, CENTRE_SPOT[1], jnp.where(missed, rebound_y, jnp.where(lost, -y, y))),
        side ^ (goal | lost | missed & (cleared > 0)),
        goals + one * goal,
        shots + one * shot,
    )
    return after, (x, y, side, TURNOVER * lost + MISS * missed + GOAL * goal)


def play(rules: Rules, key: jax.Array, steps: int) -> tuple[Game, tuple[jax.Array, ...]]:
    """One game: its end, and each of its steps. A toss gives one side the first kick-off, and the other the second."""
    keys = jax.random.split(key, MINUTES + 1)
    toss = (jax.random.key_data(keys[-1])[0] % 2).astype(jnp.int32)

    def minute(game: Game, now: tuple[jax.Array, ...]) -> tuple[Game, tuple[jax.Array, ...]]:
        number, clock, key = now
        half, kick_off = number // (MINUTES // 2), number % (MINUTES // 2) == 0
        game = game._replace(
            x=jnp.where(kick_off, CENTRE_SPOT[0], game.x),
            y=jnp.where(kick_off, CENTRE_SPOT[1], game.y),
            side=jnp.where(kick_off, toss ^ half, game.side),
        )
        drift = reduce(jnp.add, map(jnp.multiply, clock, rules.drift))
        bits = jax.random.key_data(jax.random.split(key, steps // MINUTES))
        return lax.scan(partial(step, rules, drift), game, (bits[:, 0], bits[:, 1]))

    start = Game(*jnp.zeros(2, jnp.float32), *jnp.zeros(3, jnp.int32))
    return lax.scan(minute, start, (jnp.arange(MINUTES, dtype=jnp.int32), rules.clock, keys[:-1]))


@partial(jax.jit, static_argnames=("steps", "record"))
def _play_all(rules: Rules, seed: jax.Array, games: jax.Array, steps: int, record: bool) -> tuple[jax.Array, ...]:
    """A game's key follows from its number, so that it is the same game in any batch and on any device."""
    root = jax.random.key(seed, impl="threefry2x32")
    end, path = jax.vmap(lambda game: play(rules, jax.random.fold_in(root, game), steps))(games)
    return path if record else (end.goals, end.shots)


def play_games(rules: Rules, games: int, *, steps: int, seed: int) -> Iterator[np.ndarray]:
    """Batch by batch, (n, 4): the home and away goals, then the home and away shots."""
    devices = jax.local_devices()
    on_cpu = devices[0].platform == "cpu"
    batch = len(devices) * (_CPU_BATCH if on_cpu else _ACCELERATOR_BATCH)
    mesh = Mesh(np.array(devices), "games")
    copied, split = (NamedSharding(mesh, jax.P(*axes)) for axes in ([], ["games"]))  # type: ignore[no-untyped-call]
    rules = jax.device_put(rules, copied)

    def play_batch(first: int) -> np.ndarray:
        numbers = jax.device_put(np.arange(first, first + batch, dtype=np.uint32), split)
        counts = np.array(_play_all(rules, np.uint32(seed), numbers, steps, record=False)).T[: games - first]
        return np.stack([counts % 2**_SIDE_BITS, counts >> _SIDE_BITS], axis=-1).reshape(-1, 4)

    # XLA keeps so small a loop on one core.
    with ThreadPoolExecutor(pa.cpu_count() if on_cpu and len(devices) == 1 else 1) as pool:
        yield from pool.map(play_batch, range(0, games, batch))


def record_games(rules: Rules, games: range, *, steps: int, seed: int) -> Steps:
    """The games of these numbers again, as (games, steps) arrays."""
    numbers = np.arange(_RECORDED_BATCH, dtype=np.uint32)
    paths = [
        _play_all(rules, np.uint32(seed), numbers + first, steps, record=True) for first in games[::_RECORDED_BATCH]
    ]
    return Steps(*(np.concatenate(parts).reshape(-1, steps)[: len(games)] for parts in zip(*paths, strict=True)))


def _state(x: jax.Array, y: jax.Array, side: jax.Array) -> jax.Array:
    column = jnp.clip((x / CELL).astype(jnp.int32), 0, SHAPE[0] - 1)
    row = jnp.clip(((y + WIDTH / 2) / CELL).astype(jnp.int32), 0, SHAPE[1] - 1)
    return side * CELLS + column * SHAPE[1] + row


def _pick(table: ArrayLike, index: jax.Array) -> jax.Array:
    return jnp.asarray(table).at[index[None]].get(mode="promise_in_bounds", wrap_negative_indices=False)[0]


def _reflect(position: jax.Array, low: float, high: float) -> jax.Array:
    return jnp.clip(jnp.minimum(jnp.maximum(position, 2 * low - position), 2 * high - position), low, high)
