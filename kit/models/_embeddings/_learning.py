"""Learns embeddings and rule weights together, from the latest years of matches."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from kit.models import elo
from kit.models._compute import pad, padded_size, precise_cpu
from kit.models._fitting import Learned, Losses, Params, Training, minimise
from kit.models._matches import DRAW, HOME, Matches
from kit.models._split import Split
from kit.models._step_sizes import step_sizes

from . import _predicates, _priors, _template
from ._grounding import Grounder, scores, window_start

_HALF_LIFE = 0.4  # of a match's weight, as a share of the history's span


class Design(NamedTuple):
    size: int
    span: int  # days of history
    predicates: Sequence[str]  # none for the pair rules alone


class Examples(NamedTuple):
    queries: _template.Queries
    history: _template.History | None
    outcome: Any
    draws: Any
    train: Any  # 1 for each scored training match
    valid: Any


def learn(
    design: Design, training: Training, matches: Matches, split: Split, start: Params | None, progress: bool
) -> Learned:
    train = slice(int(window_start(matches, split.train.stop, design.span)), split.train.stop)
    days = matches.pairings.day[train]
    last_day = days.max(initial=matches.pairings.day[0] - 1)
    fixed = {
        "hosted": np.array(not matches.pairings.neutral[train].all(), float),
        "last_day": np.array(last_day, float),
    }
    if design.predicates:
        fixed |= _predicates.thresholds(scores(matches)[train])
    priors = _priors.priors(design.size, fixed, design.predicates)
    examples = _examples(design, fixed, matches, train, split.valid.stop)
    length = len(examples.outcome)
    importance = matches.scored[train] * 0.5 ** ((last_day - days) / (_HALF_LIFE * design.span))

    embeddings = np.zeros((matches.team_slots, design.size))
    if start is not None:
        active = matches.pairings.sides[train]
        embeddings[active] = pad(start["embeddings"], len(embeddings))[active]
    free = _priors.standard_scores(start or {}, priors) | {"embeddings": embeddings}

    with precise_cpu():
        given = {"priors": priors, "examples": examples, "importance": pad(importance, length)}
        evaluate = partial(_evaluate, **jax.device_put(given))

        def probe(signs: np.ndarray) -> Params:
            return evaluate(free, importance=jax.device_put(pad(importance * signs, length)))[1]

        best, path = minimise(evaluate, free, step_sizes(probe, free, importance, days), training, progress)
    learned = _priors.weights(best, priors) | {"embeddings": best["embeddings"][: len(matches.teams)]}
    return Learned(fixed | {name: np.asarray(values) for name, values in learned.items()}, path)


def _examples(design: Design, fixed: Params, matches: Matches, train: slice, stop: int) -> Examples:
    """The training matches, and the validation matches that follow them up to `stop`."""
    taught, grounder = matches.part(slice(train.start, stop)), Grounder(fixed, matches)
    # Room for the fullest window of all gives every refit of a backtest the same shapes, and so the same compiled code.
    stops = np.arange(len(matches) + 1)
    starts = window_start(matches, stops, design.span)
    length = padded_size(max(len(taught), int((stops - starts).max())))
    history = None
    if design.predicates:
        oldest = int(starts[train.start])
        most_matches = padded_size(max(stop - oldest, int((stops - starts[starts]).max())))
        history = grounder.history(taught.pairings, length, design.span, slice(oldest, stop), most_matches)
    trains = np.arange(train.start, stop) < train.stop
    masks = (pad(1.0 * (taught.scored & mask), length) for mask in (trains, ~trains))
    queries = grounder.queries(taught.pairings, length)
    return Examples(queries, history, pad(taught.outcome, length), matches.draws, *masks)


@jax.jit
def _evaluate(free: Params, priors: Any, examples: Examples, importance: jax.Array) -> tuple[Losses, Params]:
    queries = examples.queries

    def surprisal(forecast: elo.Chances) -> jax.Array:
        return elo.surprisal(forecast, examples.outcome == HOME, examples.outcome == DRAW)

    def objective(free: Params) -> tuple[jax.Array, Losses]:
        weights = _priors.weights(free, priors)
        vectors = _template.embed(weights, queries.teams, queries.novelty)
        said, pull = jax.vjp(lambda vectors: _template.heads(weights, vectors, queries.at_home), vectors)
        forecast = _template.chances(said, examples.draws)
        (slopes,) = pull(jnp.zeros_like(said).at[:, _template.EDGE].set(1))
        occam = _occam_penalty(slopes, forecast, jnp.abs(importance), queries.teams, len(free["embeddings"]))
        loss = shown = surprisal(forecast)
        if examples.history is not None:
            # The pair rules must still forecast alone, or embeddings would hold only what history leaves over.
            said = _template.heads(weights, vectors, queries.at_home, _template.aggregate(weights, examples.history))
            shown = surprisal(_template.chances(said, examples.draws))
            loss += shown
        prior = jnp.sum(jnp.concatenate([values.ravel() for values in free.values()]) ** 2) / 2
        total = (importance @ loss + prior + occam) / jnp.maximum(jnp.abs(importance).sum(), 1)
        train = examples.train @ shown / jnp.maximum(examples.train.sum(), 1)
        return total, Losses(total, train, examples.valid @ shown / examples.valid.sum())

    gradient, losses = jax.grad(objective, has_aux=True)(free)
    return losses, gradient


def _occam_penalty(slopes: jax.Array, forecast: elo.Chances, counts: jax.Array, teams: Any, slots: int) -> jax.Array:
    """What the embeddings' freedom costs in Laplace's approximation, from the edge's (n, 2, size) slopes by them.

    Without it, weights would grow and embeddings shrink until their prior held nothing back. With it, the weights
    learn how far the teams of a sport really differ.
    """
    home, draw, away = forecast
    of_edge = counts * (1 - home**3 - draw**3 - away**3) / 3  # the Fisher information of an ordered logit
    information = jnp.zeros((slots, slopes.shape[-1])).at[teams].add(of_edge[:, None, None] * slopes**2)
    return jnp.log1p(information).sum() / 2
