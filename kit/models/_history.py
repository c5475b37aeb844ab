"""A rule over a whole history: one tape of states, filled block by block and kept for the next question."""

from functools import cached_property
from typing import Any

import jax
import numpy as np

from . import _blocks, engine
from ._blocks import Block, Debuts, Rule
from ._matches import Pairings
from ._objective import Slope
from ._priors import Params, unflatten
from ._reading import Reader

BLOCK = 2048  # matches; every block has this size, so one compiled function serves any history
INITIAL = "initial"  # the one constant that has a row for each team: what its first state starts from
_FEW_STATES = 256  # small leagues are all padded to this many states, so that they share compiled code


class History:
    def __init__(self, rule: Rule, reader: Reader, state_shape: tuple[int, ...]) -> None:
        self.rule, self.reader, self.matches = rule, reader, reader.matches
        self.width = reader.sides.shape[1]
        self.blocks = -(-len(self.matches) // BLOCK)
        self.tape = np.zeros((reader.holders + self.width * BLOCK * self.blocks, *state_shape))
        self._built: dict[int, tuple[np.ndarray, Block]] = {}
        self.flat, self._initial, self._filled = np.zeros(0), np.zeros(0), 0

    def forecast(self, params: Params, pairings: Pairings, slots: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """From the start of each pairing's day, or from the states in these slots."""
        reader, size = self.reader, len(pairings.day)
        pairings = reader.dated(pairings)
        self._fill(params, -(-self.matches.before(pairings.day.max() + (slots is not None)) // BLOCK))
        parts = []
        for start in range(0, size, BLOCK):
            rows = np.minimum(start + np.arange(1 if size == 1 else BLOCK), size - 1)
            own = pairings.take(rows)
            held = reader.slots(own) if slots is None else slots[rows]
            parts.append(
                _blocks.forecasts(self.rule, self.flat, self.tape[held], self._debuts(held), reader.before(own, held))
            )
        (names,) = parts[0]
        return dict(zip(names, np.hstack([np.asarray(part[names]) for part in parts])[:, :size], strict=True))

    def slope(self, first: int, start: Params) -> "_Slopes":
        """For matches from the block `first`. Earlier states stay as the constants `start` make them."""
        self._fill(start, first)
        return _Slopes(self, first)

    def take(self, params: Params) -> None:
        """Use these constants from now on, and forget the states that other constants gave."""
        flat = np.concatenate([params[name].ravel() for name, _ in self.rule.shapes])
        initial = params.get(INITIAL, self._initial[:0])
        if not (np.array_equal(flat, self.flat) and np.array_equal(initial, self._initial)):
            self.flat, self._initial, self._filled = flat, initial, 0
            self.tape[: self.reader.holders] = 0
            if initial.size:
                self.tape[: len(initial)] = initial

    def play(self, number: int) -> tuple[np.ndarray, jax.Array]:
        """Fill one block's slots. Gives the earlier states that it read, and its own tape."""
        reads, block = self.block(number)
        earlier = self.tape.take(reads, axis=0)
        own = _blocks.states(self.rule, self.flat, earlier, block)
        self.tape[self.slots_of(number)] = np.asarray(own)[len(reads) :]
        return earlier, own

    def slots_of(self, number: int) -> slice:
        start = self.reader.holders + self.width * BLOCK * number
        return slice(start, start + self.width * BLOCK)

    def block(self, number: int) -> tuple[np.ndarray, Block]:
        """The earlier slots that a block reads, and its inputs. The last block is filled up with its last match."""
        if number not in self._built:
            self._built[number] = self._build(number)
        return self._built[number]

    def _fill(self, params: Params, blocks: int) -> None:
        self.take(params)
        while self._filled < blocks:
            self.play(self._filled)
            self._filled += 1

    @cached_property
    def _schedule(self) -> engine.Schedule:
        return engine.plan(self.reader.sides, self.matches.pairings.day, self.reader.holders)

    @cached_property
    def _plays_twice(self) -> bool:
        return not np.array_equal(self._schedule.latest, self._schedule.morning)

    def _debuts(self, slots: np.ndarray) -> Debuts:
        return Debuts(slots < self.reader.holders, self.reader.is_late.take(slots, mode="clip"))

    def _build(self, number: int) -> tuple[np.ndarray, Block]:
        reader, first = self.reader, self.slots_of(number).start
        rows = np.minimum(BLOCK * number + np.arange(BLOCK), len(self.matches) - 1)
        slots = np.stack([self._schedule.latest[rows], self._schedule.morning[rows]])
        reads = np.unique(slots[slots < first])
        # At most each state is read twice, as of the morning and as of the block's start.
        room = (
            _FEW_STATES
            if 2 * reader.holders <= _FEW_STATES
            else min(2 ** (2 * reader.holders).bit_length(), slots.size)
        )
        latest, morning = np.where(slots < first, reads.searchsorted(slots), slots - first + room).astype(np.int32)
        read_by, real = np.full(room + latest.size, latest.size, np.int32), rows[-1] - rows[0] + 1
        read_by[latest[:real].ravel()] = np.arange(real * self.width)
        reads = np.pad(reads, (0, room - len(reads)), "edge")
        pairings = self.matches.pairings.take(rows)
        block = Block(
            engine.Schedule(latest, morning, read_by),
            self._debuts(reads),
            reader.before(pairings, slots[1]),
            reader.before(pairings, slots[0]) if self._plays_twice else None,
            reader.after(rows),
            self.matches.outcome[rows],
        )
        return reads, jax.device_put(block)


class _Slopes:
    """The losses of a stretch of blocks, and their gradient: forward through the blocks, and then back."""

    def __init__(self, history: History, first: int) -> None:
        self.history, self.first = history, first
        self.constants: Any = None
        self.played: list[tuple[np.ndarray, jax.Array]] = []

    def __call__(self, constants: Params, weight: np.ndarray) -> Slope:
        history, numbers = self.history, range(self.first, self.first + len(weight) // BLOCK)
        if constants is not self.constants:  # probes share theirs
            history.take(constants)
            self.constants, self.played = constants, [history.play(number) for number in numbers]
        later = np.zeros_like(history.tape[: history.slots_of(numbers[-1]).stop])
        losses, by_constants = [], np.zeros_like(history.flat)
        for number, (earlier, tape), own in reversed(
            list(zip(numbers, self.played, weight.reshape(-1, BLOCK), strict=True))
        ):
            reads, block = history.block(number)
            found = _blocks.gradient(
                history.rule, history.flat, earlier, block, tape, own, later[history.slots_of(number)]
            )
            loss, log_loss, by_own, by_earlier = map(np.asarray, found)
            distinct = reads.searchsorted(reads[-1]) + 1
            later[reads[:distinct]] += by_earlier[:distinct]
            by_constants += by_own
            losses.append((loss, log_loss))
        loss, log_loss = (np.concatenate(own[::-1]) for own in zip(*losses, strict=True))
        gradient = unflatten(by_constants, dict(history.rule.shapes))
        if INITIAL in constants:
            gradient[INITIAL] = later[: len(constants[INITIAL])]
        return Slope(float(weight @ loss), log_loss, gradient)
