"""Runs a rating rule over a sequence of matches, with a gradient that costs about as much as the run.

A rule is `rule(params, home, away, match) -> (home, away)`: two teams' states before a match to their states
after it. Every state is written once, to a *tape*: first one slot for each team's initial state, then two for
each match. Which slots a match reads depends only on who plays whom, so `plan` works that out beforehand. A match
may move more than two states, such as those of both teams' leagues; the rule then takes and returns them all.

XLA compiles a loop as one kernel only while its body is small, and the body that autodiff derives for a scan is
not. So the gradient walks back through a loop of its own, which handles states alone; the gradients of parameters
and inputs are then taken for all matches at once.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import ad_checkpoint, lax

from ._xla import as_one_kernel, write_rows

Rule = Callable[..., Sequence[jax.Array]]
Array = np.ndarray | jax.Array

_TAPE = "tape"


class Schedule(NamedTuple):
    """Slots on the tape. Column 0 is the home side's and column 1 the away side's."""

    latest: Array  # (matches, 2): the states that each match updates
    morning: Array  # (matches, 2): the states at the start of its date, the only ones a forecast may use
    read_by: Array  # (slots,): where each slot stands in `latest.ravel()`; past its end for a final state


def plan(sides: np.ndarray, days: np.ndarray, teams: int) -> Schedule:
    """Work out which earlier states each match reads.

    Args:
        sides: the home and away teams' numbers, of shape (matches, 2).
        days: each match's day, in order.
        teams: how many there are.

    Returns:
        The schedule, for `run`.

    Raises:
        ValueError: for days out of order, a team that plays itself, or a team number out of range.

    Examples:
        >>> schedule = plan(np.array([[0, 1], [1, 2]]), np.array([5, 5]), teams=3)
        >>> schedule.latest.tolist(), schedule.morning.tolist()
        ([[0, 1], [4, 2]], [[0, 1], [1, 2]])
    """
    if (np.diff(days) < 0).any() or (sides[:, 0] == sides[:, 1]).any():
        raise ValueError("expected matches in date order, each between two different teams")
    if sides.size and not 0 <= sides.min() <= sides.max() < teams:
        raise ValueError(f"found team numbers from {sides.min()} to {sides.max()}, expected 0 to {teams - 1}")
    by_team = appearances(sides) % max(sides.size, 1)
    team, day = sides.ravel()[by_team], days[by_team // sides.shape[1]]
    debut = np.diff(team, prepend=-1) != 0
    previous = np.where(debut, team, teams + np.roll(by_team, 1))
    first_that_day = debut | (day != np.roll(day, 1))

    latest, morning = np.empty((2, sides.size), np.int32)
    latest[by_team] = previous
    morning[by_team] = previous[first_that_day][np.cumsum(first_that_day) - 1]
    read_by = np.full(teams + sides.size, sides.size, np.int32)
    read_by[latest] = np.arange(sides.size)
    return Schedule(latest.reshape(sides.shape), morning.reshape(sides.shape), read_by)


def appearances(sides: np.ndarray) -> np.ndarray:
    """Each team's number x `sides.size` + each place that it has in `sides.ravel()`, in order."""
    return np.sort(sides.ravel().astype(np.int64) * sides.size + np.arange(sides.size))


def slots_on(
    day: np.ndarray, team: np.ndarray, sides: np.ndarray, days: np.ndarray, teams: int, index: np.ndarray | None = None
) -> np.ndarray:
    """The slot of each `team` at the start of each `day`, whether it plays then or not.

    Args:
        index: `appearances(sides)`, for those who ask often.
    """
    index = appearances(sides) if index is None else index
    place = index.searchsorted(team.astype(np.int64) * sides.size + sides.shape[1] * days.searchsorted(day)) - 1
    last_team, last_appearance = np.divmod(index[place], sides.size)
    return np.where((place >= 0) & (last_team == team), teams + last_appearance, team).astype(np.int32)


def read(tape: jax.Array, slots: Array) -> jax.Array:
    """The states in these slots."""
    return tape.at[slots].get(mode="promise_in_bounds", wrap_negative_indices=False)


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def run(rule: Rule, params: Any, initial: jax.Array, schedule: Schedule, matches: Any) -> jax.Array:
    """Apply a rating rule to each match in turn.

    Reverse-mode gradients flow to `params`, `initial` and `matches`, so all that the rule learns must come through
    those and not through a closure.

    Args:
        rule: `rule(params, home, away, match)`, which returns both sides' new states.
        params: any pytree.
        initial: the first states, of shape (teams, ...).
        schedule: from `plan`.
        matches: any pytree with a row for each match.

    Returns:
        The tape, of shape (teams + 2 x matches, ...). It holds the first states, and then both sides' after each match.
    """
    blank = jnp.zeros((schedule.latest.size, *initial.shape[1:]), initial.dtype)
    return _chain(partial(rule, params), jnp.concatenate([initial, blank]), len(initial), schedule.latest, matches)


def keep_only_tapes(compute: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function's gradient store only the tapes. Recomputing the rest takes less time than storing it.

    Args:
        compute: the body of a loop, such as `lax.map`, that calls `run`.

    Returns:
        A function with the same values.
    """
    return jax.checkpoint(compute, prevent_cse=False, policy=jax.checkpoint_policies.save_only_these_names(_TAPE))


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def rerun(rule: Rule, params: Any, initial: jax.Array, schedule: Schedule, matches: Any, tape: jax.Array) -> jax.Array:
    """As `run`, for its gradient alone, where the tape is at hand already."""
    return tape


def _chain(
    step: Callable[..., Any], tape: jax.Array, offset: int, slots: Array, inputs: Any, reverse: bool = False
) -> jax.Array:
    """For each match, read its slots and write the states that `step` makes of them to the match's own."""
    row = partial(lax.dynamic_index_in_dim, keepdims=False, allow_negative_indices=False)

    def loop(tape: jax.Array, *by_match: Any) -> jax.Array:
        def play(turn: jax.Array, tape: jax.Array) -> jax.Array:
            match = len(slots) - 1 - turn if reverse else turn
            own_slots, own_inputs = jax.tree.map(lambda values: row(values, match), by_match)
            states = jnp.stack(step(*(row(tape, slot) for slot in own_slots), own_inputs), dtype=tape.dtype)
            return write_rows(tape, states, offset + len(states) * match)

        return lax.fori_loop(0, len(slots), play, tape)

    if not len(slots):
        return tape
    return (loop if tape.ndim == 1 else as_one_kernel(loop))(tape, list(slots.T), inputs)


def _forward(rule: Rule, params: Any, initial: jax.Array, schedule: Schedule, matches: Any) -> tuple[Any, Any]:
    tape = run(rule, params, initial, schedule, matches)
    tape = ad_checkpoint.checkpoint_name(tape, _TAPE)  # type: ignore[no-untyped-call]
    return tape, (params, schedule, matches, tape)


def _backward(rule: Rule, saved: Any, direct: jax.Array) -> tuple[Any, jax.Array, None, Any]:
    """`direct` is the loss's gradient by each slot, leaving aside the slot's effect on later matches."""
    params, schedule, matches, tape = saved
    teams, sides = len(tape) - schedule.latest.size, range(schedule.latest.shape[1])
    before = [read(tape, schedule.latest[:, side]) for side in sides]

    def by_side(slot_values: jax.Array) -> list[jax.Array]:
        return [slot_values[teams + side :: len(sides)] for side in sides]

    def hand_back(*arguments: Any) -> Any:
        *later, (known, own_direct) = arguments
        after = [later[side] + own_direct[side] for side in sides]
        if tape.ndim == 1:
            return [sum(after[moved] * known[moved][side] for moved in sides) for side in sides]
        return jax.vjp(lambda *states: list(rule(params, *states, known[1])), *known[0])[1](after)

    # A Jacobian of single numbers keeps the loop tiny. That of wider states costs more to store than to apply anew.
    axes = (None, *(0 for _ in sides), 0)
    jacobians = jax.vmap(jax.jacfwd(rule, [1 + side for side in sides]), axes)
    known = jacobians(params, *before, matches) if tape.ndim == 1 else (before, matches)
    blank = jnp.zeros((schedule.latest.size + 1, *tape.shape[1:]), tape.dtype)
    readers = schedule.read_by[teams:].reshape(schedule.latest.shape)
    through_later = _chain(hand_back, blank, 0, readers, (known, by_side(direct)), reverse=True)
    total = direct + read(through_later, schedule.read_by)

    _, pull = jax.vjp(lambda p, m: list(jax.vmap(rule, axes)(p, *before, m)), params, matches)
    by_params, by_matches = pull(by_side(total))
    return by_params, total[:teams], None, by_matches


run.defvjp(_forward, _backward)
rerun.defvjp(
    lambda rule, params, initial, schedule, matches, tape: (tape, (params, schedule, matches, tape)),
    lambda rule, saved, direct: (*_backward(rule, saved, direct), None),
)
