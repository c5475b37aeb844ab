"""Recipes fitted to known outcomes, and cross-validated. Arrays of members are (members, columns, rows)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from kit._messages import KitError, quote
from kit.submissions import Judging, Kind, class_order

from ._choosing import usual_pool
from ._identities import LogPool, best_weights, identity, identity_pool
from ._pooling import pool
from ._recipe import Bounds, Recipe
from ._weights import default_sharpness, exponential_weights

FOLDS = 5
_PRIOR_PRECISION = 6.0  # of a weight, a temperature's inverse or an offset, as on a leaderboard
_SHARPNESS_FACTORS = (0, 0.25, 0.5, 1, 2, 4, 8, 32)
_CLIPPED_SHARES = (0.002, 0.01, 0.05)


@dataclass(frozen=True, eq=False)
class Labelled:
    """Members' predictions of rows whose truth is known."""

    values: np.ndarray
    truth: np.ndarray  # (columns, rows)
    names: list[str]
    columns: list[str]
    judging: Judging

    def take(self, rows: np.ndarray) -> "Labelled":
        return replace(self, values=self.values.compress(rows, axis=2), truth=self.truth.compress(rows, axis=1))

    def score(self, predictions: np.ndarray) -> float:
        """Of (rows, columns) predictions."""
        return self.judging.score(predictions, self.truth.T, self.columns)

    def loss(self, predictions: np.ndarray) -> float:
        return self.score(predictions) * (-1 if self.judging.metric and self.judging.metric.higher_is_better else 1)

    def pooled(self, how: str, weights: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(weights)
        return pool((self.values[at].T for at in used), weights[used], how, self.judging.kind)

    def apply(self, recipe: Recipe) -> np.ndarray:
        pooled = self.pooled(recipe.pool, np.array(list(recipe.weights.values())))
        return recipe.finish(pooled, self.columns, self.judging, 0 if self.values.min() >= 0 else -np.inf)

    def recipe(self, method: str, how: str, weights: np.ndarray) -> Recipe:
        return Recipe(method, how, dict(zip(self.names, weights.tolist(), strict=True)))


def cross_validate(data: Labelled) -> dict[str, float]:
    """Each method's score on rows that it was not fitted to. Folds are blocks, since rows may be in time order."""
    fold = np.arange(data.truth.shape[1]) * FOLDS // data.truth.shape[1]
    parts: dict[str, list[np.ndarray]] = {}
    for number in range(FOLDS):
        held_out = data.take(fold == number)
        for recipe in fit_recipes(data.take(fold != number)):
            parts.setdefault(recipe.method, []).append(held_out.apply(recipe))
    return {method: data.score(np.concatenate(own)) for method, own in parts.items() if len(own) == FOLDS}


def fit_recipe(data: Labelled, method: str) -> Recipe:
    if method == "free" and identity_pool(data.judging, len(data.columns)):  # it builds on none of the others
        return free_recipe(data)
    recipes = {recipe.method: recipe for recipe in fit_recipes(data)}
    if method not in recipes:
        raise KitError(f"found the method {quote(method)}, expected with this truth one of {', '.join(recipes)}")
    return recipes[method]


def fit_recipes(data: Labelled) -> Iterator[Recipe]:
    """One for each method that suits the metric and the kind of submission, simplest first."""
    how, kind = usual_pool(data.judging), data.judging.kind
    losses = np.array([data.loss(values.T) for values in data.values])
    yield data.recipe("best", how, np.eye(len(losses))[losses.argmin()])
    yield data.recipe("mean", how, np.full(len(losses), 1 / len(losses)))

    candidates = [factor * default_sharpness(losses) for factor in _SHARPNESS_FACTORS]
    sharpness = min(candidates, key=lambda b: data.loss(data.pooled(how, exponential_weights(losses, b))))
    exponential = replace(data.recipe("exponential", how, exponential_weights(losses, sharpness)), sharpness=sharpness)
    yield exponential
    if not data.judging.by_order:
        blended = data.apply(exponential)
        yield _adjusted(data, exponential, blended)
        if kind in (Kind.BINARY, Kind.MULTI_CLASS):
            yield _calibrated(data, replace(exponential, method="calibrated"), blended)
    if identity_pool(data.judging, len(data.columns)):
        yield free_recipe(data)


def free_recipe(data: Labelled) -> Recipe:
    """Any weights, also negative ones. With labels, the leaderboard's identity holds exactly."""
    of = identity(data.values, data.judging, class_order(data.columns))
    if isinstance(of, LogPool):
        truth = data.truth if data.judging.kind is Kind.MULTI_CLASS else _two_classes(data.truth)
        losses = -np.tensordot(of.logs, truth, 2) / truth.shape[1]
    else:
        losses = of.loss(np.array([data.score(values.T) for values in data.values]))
    weights = best_weights(of, losses, exponential_weights(losses), _PRIOR_PRECISION / data.truth.shape[1])
    return data.recipe("free", of.pool, weights)


def _two_classes(cells: np.ndarray) -> np.ndarray:
    return np.stack([cells.ravel(), 1 - cells.ravel()])


def _calibrated(data: Labelled, recipe: Recipe, blended: np.ndarray) -> Recipe:
    """A temperature and class offsets are the weights of a pool of the blend and one stand-in for each class."""
    truth = data.truth if data.judging.kind is Kind.MULTI_CLASS else _two_classes(data.truth)
    classes, rows = truth.shape
    stand_ins = np.broadcast_to(np.eye(classes)[: len(data.columns), :, None], (len(data.columns), classes, rows))
    logs = np.concatenate([LogPool.of(blended.T[None], data.judging.kind).logs, stand_ins])
    losses, unchanged = -np.tensordot(logs, truth, 2) / rows, np.eye(len(logs))[0]
    power, *offsets = best_weights(LogPool(logs), losses, unchanged, _PRIOR_PRECISION / rows).tolist()
    return replace(recipe, temperature=1 / max(power, 1e-3), offsets=dict(zip(data.columns, offsets, strict=True)))


def _adjusted(data: Labelled, recipe: Recipe, blended: np.ndarray) -> Recipe:
    """Shifts that give each class its observed share, then each clip that lowers the loss."""
    shift = []
    if data.judging.kind is Kind.MULTI_CLASS:
        lacking = (data.truth.mean(axis=1) - blended.mean(axis=0)).tolist()
        shift = [(data.columns[0], name, amount) for name, amount in zip(data.columns[1:], lacking[1:], strict=True)]
    recipe = replace(recipe, method="adjusted", shift=shift)

    def loss(candidate: Recipe) -> float:
        return data.loss(candidate.finish(blended, data.columns, data.judging))

    shares = np.array(_CLIPPED_SHARES)
    for name, values in zip(data.columns, blended.T, strict=True):
        for side, limits in enumerate(np.quantile(values, [shares, 1 - shares]).tolist()):
            low, high = recipe.clip.get(name, (None, None))
            options: list[Bounds] = [(limit, high) if side == 0 else (low, limit) for limit in limits]
            recipe = min([recipe, *(replace(recipe, clip=recipe.clip | {name: b}) for b in options)], key=loss)
    return recipe
