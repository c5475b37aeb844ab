"""Games, step by step: many at once, of many matches, on every device."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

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
_GROUP = 32  # matches that share random numbers, since drawing those takes as long as playing three
_MOST_SCORES = 2**22  # games of a group whose scores wait in memory
_SIDE_BITS = 16  # a count holds the home side's in its low bits, and the away side's above them

# Random numbers are dear, so 64 bits serve a whole step, and the noise is read from a table.
_NOISE_BITS = 12
_QUANTILES = ndtri((np.arange(2**_NOISE_BITS) + 0.5) / 2**_NOISE_BITS)
_NORMAL = (_QUANTILES / _QUANTILES.std()).astype(np.float32)


class Games(NamedTuple):
    """Each array has a value for each game."""

    x: jax.Array  # as the side with the ball sees it
    y: jax.Array
    side: jax.Array  # 0 for the home side
    goals: jax.Array
    shots: jax.Array


class Dice(NamedTuple):
    """The random numbers for one step of each game. All matches of a group share them."""

    along: jax.Array  # standard normal noise
    across: jax.Array
    luck: jax.Array  # uniform from 0 to 1
    rebound: jax.Array  # a whole number that picks one


class Steps(NamedTuple):
    """Where each step ended, who had the ball, and what then happened."""

    x: np.ndarray
    y: np.ndarray
    side: np.ndarray
    event: np.ndarray


def step(rules: Rules, drift: tuple[jax.Array, ...], games: Games, dice: Dice) -> tuple[Games, tuple[jax.Array, ...]]:
    """Move the ball by drift and noise, keep it on the pitch, and decide whether it is shot, scored or lost."""
    apart = partial(_apart, rules.spread >= 0)
    x, y, side, goals, shots = games
    start = apart(lambda: _state(x, y, side))
    along, across = apart(lambda: [_pick(axis, start) for axis in drift])
    x, y = apart(
        lambda: (
            _reflect(x + along + rules.spread * dice.along, 0, LENGTH),
            _reflect(y + across + rules.spread * dice.across, -WIDTH / 2, WIDTH / 2),
        )
    )
    end = apart(lambda: _state(x, y, side))
    event = apart(lambda: sum((dice.luck < _pick(chance, end)).astype(jnp.int32) for chance in rules.chances))

    goal, missed, lost = event == GOAL, event == MISS, event == TURNOVER
    rebound_x, rebound_y, cleared = (_pick(part, dice.rebound % len(part)) for part in rules.rebounds.T)
    one = 1 << (_SIDE_BITS * side)
    after = Games(
        jnp.where(goal, CENTRE_SPOT[0], jnp.where(missed, rebound_x, jnp.where(lost, LENGTH - x, x))),
        jnp.where(goal, CENTRE_SPOT[1], jnp.where(missed, rebound_y, jnp.where(lost, -y, y))),
        side ^ (goal | lost | missed & (cleared > 0)),
        goals + one * goal,
        shots + one * (goal | missed),
    )
    return after, (x, y, side, event)


def _minute(rules: Rules, games: Games, minute: jax.Array, toss: jax.Array, dice: Dice) -> tuple[Games, Any]:
    """A minute's steps. The toss gives one side the first kick-off, and the other the second."""
    half, kick_off = minute // (MINUTES // 2), minute % (MINUTES // 2) == 0
    games = games._replace(
        x=jnp.where(kick_off, CENTRE_SPOT[0], games.x),
        y=jnp.where(kick_off, CENTRE_SPOT[1], games.y),
        side=jnp.where(kick_off, toss ^ half, games.side),
    )
    drift = reduce(jnp.add, map(jnp.multiply, rules.clock[minute], rules.drift))
    return lax.scan(partial(step, rules, tuple(drift)), games, dice)


def _every_minute(play: Callable[..., Any], seed: jax.Array, numbers: jax.Array, steps: int, *shape: int) -> Any:
    """Scan `play(games, minute, toss, dice)`, from games of this shape and then one for each of the numbers.

    A game's dice follow from the seed and its number, so that it is the same game in any batch and on any device.
    """
    root = jax.random.key(seed, impl="threefry2x32")
    keys = jax.vmap(lambda number: jax.random.split(jax.random.fold_in(root, number), MINUTES + 1), out_axes=1)(numbers)
    toss = (jax.random.key_data(keys[-1])[:, 0] % 2).astype(jnp.int32)
    throw = jax.vmap(partial(_throw, steps=steps // MINUTES), out_axes=1)
    start = Games(*(jnp.zeros((*shape, len(numbers)), kind) for kind in 2 * [jnp.float32] + 3 * [jnp.int32]))
    minutes = jnp.arange(MINUTES, dtype=jnp.int32)
    return lax.scan(lambda games, now: play(games, now[0], toss, throw(now[1])), start, (minutes, keys[:-1]))


def _throw(key: jax.Array, steps: int) -> Dice:
    motion, luck = jax.random.key_data(jax.random.split(key, steps)).T
    along, across = (_pick(_NORMAL, (motion >> shift) % len(_NORMAL)) for shift in (0, _NOISE_BITS))
    return Dice(along, across, (luck >> 8).astype(jnp.float32) / 2**24, motion >> 2 * _NOISE_BITS)


@partial(jax.jit, static_argnames="steps")
def _play_all(group: Rules, matches: jax.Array, seed: jax.Array, numbers: jax.Array, steps: int) -> Any:
    """The goals and shots of the first `matches` of a group's rules, each as (group, games)."""

    def play(games: Games, *now: Any) -> tuple[Games, None]:
        def play_match(at: jax.Array, games: Games) -> Games:
            rules, own = jax.tree.map(lambda stacked: stacked[at], (group, games))
            return jax.tree.map(lambda stacked, new: stacked.at[at].set(new), games, _minute(rules, own, *now)[0])

        return lax.fori_loop(0, matches, play_match, games), None

    end, _ = _every_minute(play, seed, numbers, steps, _GROUP)
    return end.goals, end.shots


@partial(jax.jit, static_argnames="steps")
def _record_all(rules: Rules, seed: jax.Array, numbers: jax.Array, steps: int) -> list[jax.Array]:
    _, path = _every_minute(partial(_minute, rules), seed, numbers, steps)
    return [part.reshape(steps, -1).T for part in path]


def play_games(
    matches: Iterable[Rules], games: int, *, steps: int, seed: int, on_played: Callable[[int], object]
) -> Iterator[np.ndarray]:
    """For each match, (games, 4): the home and away goals, then the home and away shots.

    Args:
        on_played: is told the number of games in each batch that ends. An error that it raises stops the rest.
    """
    devices = jax.local_devices()
    on_cpu = devices[0].platform == "cpu"
    batch = len(devices) * (_CPU_BATCH if on_cpu else _ACCELERATOR_BATCH)
    mesh = Mesh(np.array(devices), "games")
    copied, split = (NamedSharding(mesh, jax.P(*axes)) for axes in ([], ["games"]))  # type: ignore[no-untyped-call]

    def play_batch(group: Rules, size: int, first: int) -> np.ndarray:
        numbers = jax.device_put(np.arange(first, first + batch, dtype=np.uint32), split)
        counts = np.stack(_play_all(group, np.int32(size), np.uint32(seed), numbers, steps), axis=-1)
        counts = counts[:size, : games - first]
        return np.stack([counts % 2**_SIDE_BITS, counts >> _SIDE_BITS], axis=-1).reshape(size, -1, 4)

    def start(group: list[Rules]) -> Iterator[np.ndarray]:
        # Filled up to one size, so that it is compiled once.
        stacked = Rules(*map(np.stack, zip(*group, *group[:1] * (_GROUP - len(group)), strict=True)))
        return pool.map(partial(play_batch, jax.device_put(stacked, copied), len(group)), range(0, games, batch))

    waiting, size = iter(matches), np.clip(_MOST_SCORES // games, 1, _GROUP)
    groups = iter(lambda: list(islice(waiting, size)), [])
    pool = ThreadPoolExecutor(pa.cpu_count() if on_cpu and len(devices) == 1 else 1)  # XLA keeps a batch on one core
    try:
        # The next group's rules are made while this one plays.
        for batches, _ in pairwise(chain(map(start, groups), [iter(())])):
            scores = []
            for part in batches:
                scores.append(part)
                on_played(part[..., 0].size)
            yield from np.hstack(scores)
    finally:
        pool.shutdown(cancel_futures=True)


def record_games(rules: Rules, games: range, *, steps: int, seed: int) -> Steps:
    """The games of these numbers again, as (games, steps) arrays."""
    numbers = np.arange(_RECORDED_BATCH, dtype=np.uint32)
    paths = [_record_all(rules, np.uint32(seed), numbers + first, steps) for first in games[::_RECORDED_BATCH]]
    return Steps(*(np.concatenate(parts)[: len(games)] for parts in zip(*paths, strict=True)))


def _apart(always: jax.Array, compute: Callable[[], Any]) -> Any:
    """`compute()`, in a loop of its own on a CPU, which makes a step three times as fast.

    XLA would repeat it within each of its uses, and vectorise none of them for the look-ups in tables. It merges
    across an optimisation barrier too, but not across a branch on a value that it cannot foresee.
    """
    if jax.default_backend() != "cpu":
        return compute()
    return lax.cond(always, compute, lambda: jax.tree.map(jnp.zeros_like, jax.eval_shape(compute)))


def _state(x: jax.Array, y: jax.Array, side: jax.Array) -> jax.Array:
    column = jnp.clip((x / CELL).astype(jnp.int32), 0, SHAPE[0] - 1)
    row = jnp.clip(((y + WIDTH / 2) / CELL).astype(jnp.int32), 0, SHAPE[1] - 1)
    return side * CELLS + column * SHAPE[1] + row


def _pick(table: ArrayLike, index: jax.Array) -> jax.Array:
    return jnp.asarray(table).at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def _reflect(position: jax.Array, low: float, high: float) -> jax.Array:
    return jnp.clip(jnp.minimum(jnp.maximum(position, 2 * low - position), 2 * high - position), low, high)
