"""Learns from the latest years of matches: the embeddings with the pair rules, and then the rules over history.

Learned together, the rules over history would use the opponents' embeddings to memorise results.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from kit.models import elo
from kit.models._compute import pad, padded_size, precise_cpu
from kit.models._fitting import Learned, Training
from kit.models._matches import DRAW, HOME, Matches
from kit.models._objective import Slope, Taught, learn_constants
from kit.models._priors import Normal, Params, Priors
from kit.models._split import Split
from kit.models._xla import quick_jit

from . import _predicates, _priors, _template
from ._grounding import Grounder, scores, window_start

_HALF_LIFE = 0.4  # of a match's weight, as a share of the history's span
# The rules over history are few, so the latest matches settle them.
_MOST_HISTORY_EXAMPLES = 12_000


class Design(NamedTuple):
    size: int
    span: int  # days of history
    predicates: Sequence[str]  # none for the pair rules alone


class _Examples(NamedTuple):
    queries: _template.Queries
    outcome: Any
    draws: Any


# From weights, examples, each one's weight in the objective, and what else is given, to forecasts and a penalty.
_Loss = Callable[[_template.Weights, _Examples, jax.Array, Any], tuple[elo.Chances, jax.Array | float]]


class Learner:
    """One fit. Arrays have room for the fullest window of all, so that a backtest's refits share compiled code."""

    def __init__(self, design: Design, training: Training, matches: Matches, split: Split, progress: bool) -> None:
        self.design, self.training, self.matches, self.progress = design, training, matches, progress
        self.train_end, self.valid_end = split.train.stop, split.valid.stop
        self.ends = np.arange(len(matches) + 1)
        self.starts = window_start(matches, self.ends, design.span)  # of the window before each end
        self.window = slice(int(self.starts[self.train_end]), self.train_end)
        last_day = matches.pairings.day[self.window].max(initial=matches.pairings.day[0] - 1)
        fixed = {"hosted": not matches.pairings.neutral[self.window].all(), "last_day": last_day}
        self.fixed = {name: np.array(value, float) for name, value in fixed.items()}
        if design.predicates:
            self.fixed |= _predicates.thresholds(scores(matches)[self.window])
        self.grounder = Grounder(self.fixed, matches)

    def learn(self, start: Params) -> Learned:
        """`start` holds the parameters of an earlier fit, or nothing."""
        params, path = self._learn_pairs(start)
        if self.design.predicates:
            of_history, later_path = self._learn_history(start, params)
            params, path = params | of_history, pd.concat([path, later_path], ignore_index=True).rename_axis("step")
        return Learned(self.fixed | params | {"embeddings": params["embeddings"][: len(self.matches.teams)]}, path)

    def _learn_pairs(self, start: Params) -> Learned:
        embeddings = np.zeros((self.matches.team_slots, self.design.size))
        if start:
            active = self.matches.pairings.sides[self.window]
            embeddings[active] = pad(start["embeddings"], len(embeddings))[active]
        priors = {**_priors.of_pairs(self.design.size), "embeddings": Normal(np.zeros_like(embeddings), 1.0)}
        return self._minimise(_pair_loss, start | {"embeddings": embeddings}, priors, self.starts, None)

    def _learn_history(self, start: Params, of_pairs: Params) -> Learned:
        days = self.matches.pairings.day
        starts = np.maximum(self.starts, np.searchsorted(days, days[np.maximum(self.ends - _MOST_HISTORY_EXAMPLES, 0)]))
        oldest = self.starts[starts]
        examples, earlier = (slice(int(first[self.train_end]), self.valid_end) for first in (starts, oldest))
        pairings = self.matches.pairings.take(examples)
        history = self.grounder.history(pairings, self._room(starts), self.design.span, earlier, self._room(oldest))
        priors = _priors.of_history(self.design.size, self.fixed, self.design.predicates)
        return self._minimise(_history_loss, start, priors, starts, (of_pairs, history))

    def _room(self, starts: np.ndarray) -> int:
        """The padded length for windows with these starts."""
        return padded_size(int(max(self.valid_end - starts[self.train_end], (self.ends - starts).max())))

    def _minimise(self, loss: _Loss, start: Params, priors: Priors, starts: np.ndarray, given: Any) -> Learned:
        rows, length = slice(int(starts[self.train_end]), self.valid_end), self._room(starts)
        own, trains = self.matches.part(rows), self.ends[rows] < self.train_end
        examples = _Examples(self.grounder.queries(own.pairings, length), pad(own.outcome, length), own.draws)
        age = np.maximum(self.fixed["last_day"] - own.pairings.day, 0) / (_HALF_LIFE * self.design.span)
        train = own.scored & trains
        taught = Taught(
            *(pad(each, length) for each in (train * 0.5**age, train, own.scored & ~trains, own.pairings.day * train))
        )
        with precise_cpu():
            examples, given = jax.device_put((examples, given))

            def slope(weights: Params, importance: np.ndarray) -> Slope:
                return Slope(*jax.tree.map(np.asarray, _slope(weights, loss, examples, given, importance)))

            return learn_constants(slope, priors, taught, self.training, start=start, progress=self.progress)


@partial(quick_jit, static_argnums=1)
def _slope(weights: Params, loss: _Loss, examples: _Examples, given: Any, importance: jax.Array) -> Any:
    def total(weights: Params) -> tuple[jax.Array, jax.Array]:
        forecast, penalty = loss(weights, examples, jnp.abs(importance), given)
        losses = elo.surprisal(forecast, examples.outcome == HOME, examples.outcome == DRAW)
        return importance @ losses + penalty, losses

    (value, losses), gradient = jax.value_and_grad(total, has_aux=True)(weights)
    return value, losses, gradient


def _pair_loss(weights: _template.Weights, examples: _Examples, counts: jax.Array, _: None) -> tuple[elo.Chances, Any]:
    """The penalty is what the embeddings' freedom costs in Laplace's approximation.

    Without it, weights would grow and embeddings shrink until their prior held nothing back. With it, the weights
    learn how far the teams of a sport really differ.
    """
    teams, novelty, at_home = examples.queries
    vectors = _template.embed(weights, teams, novelty)
    said, pull = jax.vjp(lambda vectors: _template.heads(weights, vectors, at_home), vectors)
    home, draw, away = forecast = _template.chances(said, examples.draws)
    by_head = {_template.EDGE: (1 - home**3 - draw**3 - away**3) / 3, _template.DRAW: draw * (1 - draw)}
    information = sum(  # Fisher's, about each number of both sides
        (counts * of_head)[:, None, None] * pull(jnp.zeros_like(said).at[:, head].set(1))[0] ** 2
        for head, of_head in by_head.items()
    )
    return forecast, jnp.log1p(jnp.zeros_like(weights["embeddings"]).at[teams].add(information)).sum() / 2


def _history_loss(weights: _template.Weights, examples: _Examples, _: jax.Array, given: Any) -> tuple[elo.Chances, Any]:
    (of_pairs, history), (teams, novelty, at_home) = given, examples.queries
    weights = of_pairs | weights
    vectors, means = _template.embed(weights, teams, novelty), _template.aggregate(weights, history)
    return _template.chances(_template.heads(weights, vectors, at_home, means), examples.draws), 0.0
