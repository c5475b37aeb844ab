"""A rule on one block of matches: its states, its forecasts and its gradient. This is all that is compiled.

Blocks have one length, so the same code serves every history, and their arrays stay in the processor's cache.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import jax
import jax.numpy as jnp

from . import elo, engine
from ._matches import DRAW, HOME
from ._priors import Params, unflatten
from ._xla import quick_jit

if TYPE_CHECKING:
    from ._rule import RatingModel


@dataclass(frozen=True)
class Rule:
    """A model's identity, by which its compiled code is cached."""

    identity: tuple[type, str]  # its class and its settings
    shapes: tuple[tuple[str, tuple[int, ...]], ...]  # of its constants
    draws: bool
    model: "RatingModel" = field(compare=False)

    def constants(self, flat: jax.Array) -> Params:
        return unflatten(flat, dict(self.shapes))

    def step(self, constants: Params, *arguments: Any) -> list[jax.Array]:
        *states, match = arguments
        home, away = self.model.update_rule(constants, *_by_side(states), match)
        pairs = zip(home, away, strict=True) if len(states) > 2 else [(home, away)]
        return [jnp.asarray(state) for pair in pairs for state in pair]


class Debuts(NamedTuple):
    """What it takes to compute the first states among some slots of the tape."""

    is_first: Any  # whether it is a state from before any match
    is_late: Any


class Block(NamedTuple):
    schedule: engine.Schedule  # on the block's own tape, which starts with the earlier states that it reads
    debuts: Debuts  # of those
    before: Any  # as of the morning
    latest: Any  # the same after any earlier match of that day; None where no state moves twice a day
    after: Any
    outcome: Any


def _by_side(states: list[jax.Array]) -> tuple[Any, Any]:
    return (states[0], states[1]) if len(states) == 2 else (states[::2], states[1::2])


def _started(rule: Rule, constants: Params, states: jax.Array, debuts: Debuts) -> jax.Array:
    def start(state: jax.Array, is_first: jax.Array, is_late: jax.Array) -> jax.Array:
        return jnp.where(is_first, jnp.asarray(rule.model.start(constants, state, is_late)), state)

    return jax.vmap(start)(states, *debuts)


def _inputs(rule: Rule, constants: Params, block: Block) -> Any:
    return rule.model.prepare(constants, block.before if block.latest is None else block.latest, block.after)


def _said(rule: Rule, constants: Params, states: list[jax.Array], before: Any) -> dict[str, jax.Array]:
    said = rule.model.say(constants, *_by_side(states), before)
    if not rule.draws:
        decided = said["home"] + said["away"]
        said |= {"home": said["home"] / decided, "draw": 0 * decided, "away": said["away"] / decided}
    return said


@partial(quick_jit, static_argnums=0)
def states(rule: Rule, flat: jax.Array, earlier: jax.Array, block: Block) -> jax.Array:
    """The block's tape."""
    constants = rule.constants(flat)
    initial = _started(rule, constants, earlier, block.debuts)
    return engine.run(rule.step, constants, initial, block.schedule, _inputs(rule, constants, block))


@partial(quick_jit, static_argnums=0)
def gradient(
    rule: Rule, flat: jax.Array, earlier: jax.Array, block: Block, tape: jax.Array, weight: jax.Array, later: jax.Array
) -> tuple[jax.Array, jax.Array, jax.Array, jax.Array]:
    """Each match's loss and log loss, and the gradients of this and all later blocks' by the constants and `earlier`.

    Args:
        later: the gradient of later blocks' losses by each state that this one writes.
    """

    def total(flat: jax.Array, earlier: jax.Array) -> tuple[jax.Array, Any]:
        constants = rule.constants(flat)
        initial = _started(rule, constants, earlier, block.debuts)
        own = engine.rerun(rule.step, constants, initial, block.schedule, _inputs(rule, constants, block), tape)
        said = _said(rule, constants, [engine.read(own, slots) for slots in block.schedule.morning.T], block.before)
        log_loss = elo.surprisal(
            (said["home"], said["draw"], said["away"]), block.outcome == HOME, block.outcome == DRAW
        )
        loss = rule.model.loss(constants, said, block.after, log_loss)
        return weight @ loss + jnp.sum(later * own[len(earlier) :]), (loss, log_loss)

    slopes, losses = jax.grad(total, (0, 1), has_aux=True)(flat, earlier)
    return *losses, *slopes


@partial(quick_jit, static_argnums=0)
def forecasts(rule: Rule, flat: jax.Array, held: jax.Array, debuts: Debuts, before: Any) -> Any:
    """From the (pairings, sides, ...) states. All names share one array, which is quicker to fetch than many."""
    constants = rule.constants(flat)
    sides = range(held.shape[1])
    own = [_started(rule, constants, held[:, side], Debuts(*(each[:, side] for each in debuts))) for side in sides]
    said = _said(rule, constants, own, before)
    names = tuple(name for name in said if not name.startswith("_"))
    return {names: jnp.stack([said[name] for name in names])}
