"""From learned weights to forecasts, with the embeddings carried forward through the matches since the fit."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from kit.models import elo, engine
from kit.models._compute import pad, padded_size, precise_cpu
from kit.models._matches import Matches, Pairings
from kit.models._priors import Params
from kit.models._xla import quick_jit

from . import _template
from ._grounding import Grounder
from ._learning import Design
from ._template import EDGE, SHARED, History, Queries, Weights


class Forecast(NamedTuple):
    chances: Any  # home, draw and away
    ratings: Any  # (n, 2): the edge, in logits, over an established and average team at a neutral venue
    embeddings: Any  # (n, 2, size)


def learned_matches(params: Params, matches: Matches) -> int:
    """How many matches were played by the last day that the embeddings were fitted to."""
    return matches.before(int(params["last_day"]) + 1)


def forecast(design: Design, params: Params, matches: Matches, pairings: Pairings, learned: np.ndarray) -> Forecast:
    """Where `learned` (n, 2), a side starts from its fitted embedding; elsewhere from zero, at the first match."""
    grounder, size, fit = Grounder(params, matches), padded_size(len(pairings.day)), learned_matches(params, matches)
    weights = params | {"embeddings": pad(params["embeddings"], matches.team_slots)}
    history = grounder.history(pairings, size, design.span, slice(None), matches.size) if design.predicates else None
    slots, first_later_slot = matches.slots(pairings), matches.team_slots + 2 * fit
    after_fit = np.arange(matches.size)[:, None].repeat(2, axis=1) >= fit
    restarts = after_fit & (matches.schedule.latest < first_later_slot)
    played, result = grounder.queries(matches.pairings, matches.size), pad(1 - matches.outcome / 2, matches.size)
    with precise_cpu():
        tape = _drift(weights, matches.schedule, played, result, after_fit, restarts, matches.draws)
        drift = np.asarray(tape)[slots] * ~(learned & (slots < first_later_slot))
        queries = grounder.queries(pairings, size)
        said = _forecast(weights, queries, pad(learned, size), pad(drift, size), history, matches.draws)
    return jax.tree.map(lambda values: np.asarray(values)[: len(pairings.day)], said)


def _step(params: elo.Params, home: jax.Array, away: jax.Array, match: Any) -> tuple[jax.Array, jax.Array]:
    game, home_keeps, away_keeps = match
    return elo.update(params, home * home_keeps, away * away_keeps, game)


@quick_jit
def _drift(
    weights: Weights, schedule: engine.Schedule, played: Queries, result: Any, learned: Any, restarts: Any, draws: Any
) -> jax.Array:
    """The engine's tape of how far each result has moved dimension 1: Elo's step, on top of the pair rules' edge."""
    said = _template.heads(weights, _template.embed(weights, played.teams, played.novelty, learned), played.at_home)
    shared = weights["pair"][SHARED]
    slope, width = shared[EDGE, 1, 0] - shared[EDGE, 0, 1], _template.draw_width(2 * shared[:, 0, 0], draws)
    initial = jnp.zeros(len(weights["embeddings"]))
    params = elo.Params(initial, weights["step"] * slope, slope, width, home_advantage=1.0)
    matches = elo.Games(result, at_home=said[:, EDGE]), ~restarts[:, 0], ~restarts[:, 1]
    return engine.run(_step, params, initial, schedule, matches)


@quick_jit
def _forecast(
    weights: Weights, queries: Queries, learned: Any, drift: Any, history: History | None, draws: Any
) -> Forecast:
    vectors = _template.embed(weights, queries.teams, queries.novelty, learned).at[..., 0].add(drift)
    means = None if history is None else _template.aggregate(weights, history)

    def against_average(values: jax.Array, first: float) -> jax.Array:
        """Each side in a pairing of its own, with an opponent whose values are zero after the first."""
        sides = values.reshape(drift.size, -1)
        return jnp.stack([sides, jnp.zeros_like(sides).at[:, 0].set(first)], axis=1)

    # The first of the means is that of 1, which a long history brings to 1.
    average_means = None if means is None else against_average(means, 1)
    ratings = _template.heads(weights, against_average(vectors, 0), jnp.zeros(drift.size), average_means)
    said = _template.heads(weights, vectors, queries.at_home, means)
    return Forecast(_template.chances(said, draws), ratings[:, EDGE].reshape(-1, 2), vectors)
