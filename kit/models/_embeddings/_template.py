"""The template's rules, as pure JAX functions of weights and grounded arrays.

A team's *types* are a constant 1 and its embedding. A rule's body is the product of its atoms, so the constant gives
every crossed rule its simpler forms too. Each side scores two heads, the edge and the draw, by weights that both
sides share, plus a contrast that the host adds and the visitor subtracts. A neutral venue is thus symmetric.

    pair:     (SHARED | CONTRAST, EDGE | DRAW, own type, opponent's type)
    history:  (SHARED | CONTRAST, EDGE | DRAW, own type, anywhere | home minus away, PLAYED | OUTCOME, opponent's type)
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from kit.models import elo, engine

Weights = dict[str, Any]

SHARED, CONTRAST = range(2)
EDGE, DRAW = range(2)
PLAYED, OUTCOME = range(2)


class Queries(NamedTuple):
    teams: Any  # (n, 2)
    novelty: Any  # (n, 2)
    at_home: Any  # (n,)


class History(NamedTuple):
    """Earlier matches as each side saw them, in rows by team and then by time, and the rows that each query reads."""

    opponent: Any
    novelty: Any  # the opponent's, on that day
    venue: Any  # 1 at home, -1 away, 0 neutral
    facts: Any  # (rows, FACTS)
    cuts: Any  # (n, 2, bands + 1): where each band of recency ends, latest first, and then where the last starts


def embed(weights: Weights, teams: jax.Array, novelty: jax.Array, learned: jax.Array | None = None) -> jax.Array:
    """(..., size): each team's own vector where `learned`, plus the newcomers' for one with few recent matches."""
    own = engine.read(weights["embeddings"], teams)
    return (own if learned is None else own * learned[..., None]) + jnp.tensordot(novelty, weights["newcomer"], 0)


def aggregate(weights: Weights, history: History) -> jax.Array:
    """(n, 2, venue x atom x opponent's type): means over each side's history, weighted by recency."""
    opponent = _with_one(embed(weights, history.opponent, history.novelty))
    outcome = history.facts @ weights["outcome"]
    bodies = _cross(_cross(_with_one(history.venue[:, None]), _with_one(outcome[:, None])), opponent)
    running = jnp.cumsum(jnp.pad(bodies, ((1, 0), (0, 0))), axis=0)
    # A band's sum is a difference of two running sums, so each cut counts by the change of weight across it.
    by_band = jnp.exp(jnp.cumsum(jnp.pad(weights["recency"], (1, 0))))
    by_cut = jnp.diff(jnp.pad(by_band, 1))
    total = sum(by_cut[cut] * engine.read(running, history.cuts[..., cut]) for cut in range(len(by_cut)))
    matches = -jnp.diff(history.cuts) @ by_band
    return total / (matches + jnp.exp(weights["log_doubt"]))[..., None]


def heads(weights: Weights, vectors: jax.Array, at_home: jax.Array, means: jax.Array | None = None) -> jax.Array:
    """(n, EDGE | DRAW), from both sides' (n, 2, size) embeddings: by the pair rules alone, or with history's too."""
    own = _with_one(vectors if means is None else weights["trust"] * vectors)
    rules, context = weights["pair"], own[:, ::-1]
    if means is not None:
        rules = jnp.concatenate([rules, weights["history"].reshape(*rules.shape[:3], -1)], axis=-1)
        context = jnp.concatenate([context, means], axis=-1)
    shared, contrast = jnp.einsum("nsj,rhij,nsi->rsnh", context, rules, own)
    home, away = shared + jnp.stack([at_home, -at_home])[..., None] * contrast
    return home + jnp.array([[-1.0, 1.0]]) * away


def draw_width(said: jax.Array, draws: Any) -> jax.Array:
    return draws * jax.nn.softplus(said[..., DRAW])


def chances(said: jax.Array, draws: Any) -> elo.Chances:
    return elo.ordered_chances(said[..., EDGE], draw_width(said, draws))


def _with_one(values: jax.Array) -> jax.Array:
    return jnp.concatenate([jnp.ones_like(values[..., :1]), values], axis=-1)


def _cross(left: jax.Array, right: jax.Array) -> jax.Array:
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)
