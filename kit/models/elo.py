"""Elo as pure JAX functions, to use as a layer in a larger model. `kit.Elo` wraps them for tables.

Ratings are centred on zero, where float32 keeps even a tiny update. The symbols are those of the notebook
"Rating and Predicting (e)Sports Competition With Jax".

>>> import numpy as np
>>> from kit.models import engine
>>> schedule = engine.plan(np.array([[0, 1], [1, 0]]), days=np.array([1, 2]), teams=2)
>>> games = Games(result=jnp.array([1.0, 0.5]), at_home=jnp.ones(2))
>>> gradient = jax.jit(jax.grad(lambda params: log_losses(params, schedule, games).mean()))
>>> gradient(Params(jnp.zeros(2))).initial.shape
(2,)
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.typing import ArrayLike

from . import engine

_NOTEBOOK_FLOOR = 1e-12
_LEAST_LIKELIHOOD = 1e-30

Chances = tuple[jax.Array, jax.Array, jax.Array]  # home, draw, away


class Params(NamedTuple):
    """Elo's parameters, with the notebook's symbols.

    Attributes:
        initial: r0, each team's first rating.
        k: kappa, the size of an update.
        slope: beta, the log odds for a unit of rating.
        draw_width: gamma; zero where the sport has no draws.
        home_advantage: alpha, in log odds.
    """

    initial: jax.Array
    k: jax.Array | float = 0.1
    slope: jax.Array | float = 1.0
    draw_width: jax.Array | float = 0.5
    home_advantage: jax.Array | float = 0.0


class Games(NamedTuple):
    """The inputs of each match.

    Attributes:
        result: 1 for a home win, 0.5 for a draw, and 0 for an away win.
        at_home: 0 at a neutral venue; any other number scales the home advantage.
    """

    result: engine.Array
    at_home: engine.Array


class Rule(NamedTuple):
    chances: Callable[[Params, jax.Array, jax.Array, ArrayLike], Chances]
    update: engine.Rule


def ordered_chances(edge: Any, draw_width: Any) -> Chances:
    """An ordered logit: the draw is a band of the home side's edge, so that no advantage can close it.

        home = sigmoid(edge - draw_width)
        away = sigmoid(-edge - draw_width)
        draw = 1 - home - away

    Args:
        edge: the home side's lead, in log odds.
        draw_width: half the width of the band; 0 for no draws.

    Returns:
        The chances of home, draw and away.
    """
    win, loss = jax.nn.sigmoid(edge - draw_width), jax.nn.sigmoid(-edge - draw_width)
    # Equal to 1 - win - loss, which would cancel to zero in a mismatch.
    return win, win * loss * jnp.expm1(2 * draw_width), loss


def surprisal(chances: Chances, won: engine.Array, drew: engine.Array) -> jax.Array:
    """The log loss of each outcome."""
    win, draw, loss = chances
    return -jnp.log(jnp.maximum(jnp.where(won, win, jnp.where(drew, draw, loss)), _LEAST_LIKELIHOOD))


def chances(params: Params, home: jax.Array, away: jax.Array, at_home: ArrayLike = 1.0) -> Chances:
    return ordered_chances(params.slope * (home - away) + params.home_advantage * at_home, params.draw_width)


def update(params: Params, home: jax.Array, away: jax.Array, game: Games) -> tuple[jax.Array, jax.Array]:
    """Move both teams by K x (result - p_win - p_draw / 2), one up and the other down."""
    win, _, loss = chances(params, home, away, game.at_home)
    step = params.k * (game.result - (1 + win - loss) / 2)
    return home + step, away - step


def notebook_chances(params: Params, home: jax.Array, away: jax.Array, at_home: ArrayLike = 1.0) -> Chances:
    """The notebook's forecast: home advantage lifts the home win alone, and the draw is what is left."""
    gap = params.slope * (home - away)
    win = jax.nn.sigmoid(gap - params.draw_width + params.home_advantage * at_home)
    loss = jax.nn.sigmoid(-gap - params.draw_width)
    draw = jnp.where(params.draw_width > 0, 1 - win - loss, 0)
    win, draw, loss = (jnp.clip(p, _NOTEBOOK_FLOOR, 1 - _NOTEBOOK_FLOOR) for p in (win, draw, loss))
    total = win + draw + loss
    return win / total, draw / total, loss / total


def notebook_update(params: Params, home: jax.Array, away: jax.Array, game: Games) -> tuple[jax.Array, jax.Array]:
    """The notebook's update. Each decided match adds K x p_draw to the pool, so ratings inflate."""
    win, _, loss = notebook_chances(params, home, away, game.at_home)
    drawn = game.result == 0.5
    home_step = jnp.where(drawn, loss - win, game.result - win)
    away_step = jnp.where(drawn, win - loss, 1 - game.result - loss)
    return home + params.k * home_step, away + params.k * away_step


ZERO_SUM = Rule(chances, update)
NOTEBOOK = Rule(notebook_chances, notebook_update)


def ratings(params: Params, schedule: engine.Schedule, games: Games, rule: Rule = ZERO_SUM) -> jax.Array:
    """The engine's tape: each team's initial rating, then both sides' after each match."""
    return engine.run(rule.update, params, params.initial, schedule, games)


def forecasts(params: Params, schedule: engine.Schedule, games: Games, rule: Rule = ZERO_SUM) -> Chances:
    """Each match's chances, from the ratings at the start of its date."""
    tape = ratings(params, schedule, games, rule)
    morning = engine.read(tape, schedule.morning)
    return rule.chances(params, morning[:, 0], morning[:, 1], games.at_home)


def log_losses(params: Params, schedule: engine.Schedule, games: Games, rule: Rule = ZERO_SUM) -> jax.Array:
    """Each match's log loss, forecast from the ratings at the start of its date.

    Args:
        params: Elo's parameters.
        schedule: from `engine.plan`.
        games: the results and venues, in the schedule's order.
        rule: `ZERO_SUM`, or `NOTEBOOK` for the source notebook's.

    Returns:
        An array of shape (matches,), whose gradient flows to `params` and `games`.
    """
    return surprisal(forecasts(params, schedule, games, rule), games.result == 1, games.result == 0.5)
