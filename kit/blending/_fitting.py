"""Recipes fitted to known outcomes, and cross-validated."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kit.submissions import Kind

from ._identities import Identity, LogPool, as_classes, has_identity, identity_of, log_chances
from ._members import Members
from ._recipe import Bounds, Recipe
from ._weights import default_sharpness, exponential_weights

FOLDS = 5
_PRIOR_PRECISION = 6.0  # of a weight, a temperature's inverse or an offset
_SHARPNESS_FACTORS = (0, 0.25, 0.5, 1, 2, 4, 8, 32)
_CLIPPED_SHARES = (0.002, 0.01, 0.05)


@dataclass(frozen=True, eq=False)
class Labelled(Members):
    """Members' forecasts of rows whose truth is known."""

    truth: np.ndarray  # (columns, rows)

    def take(self, rows: np.ndarray) -> "Labelled":
        return replace(self, values=self.values.compress(rows, axis=2), truth=self.truth.compress(rows, axis=1))

    def score(self, blend: np.ndarray) -> float:
        return self.judging.score(blend.T, self.truth.T, self.columns)

    def loss(self, blend: np.ndarray) -> float:
        return self.score(blend) * (-1 if self.judging.metric and self.judging.metric.higher_is_better else 1)

    @cached_property
    def losses(self) -> np.ndarray:
        return np.array([self.loss(values) for values in self.values])

    @cached_property
    def sharpness(self) -> float:
        """The best for exponential weights, which several methods start from."""
        tried = [factor * default_sharpness(self.losses) for factor in _SHARPNESS_FACTORS]
        return min(tried, key=lambda b: self.loss(self.pooled(self.usual_pool, exponential_weights(self.losses, b))))


def cross_validate(data: Labelled, methods: Mapping[str, Callable[[Labelled], Recipe | None]]) -> dict[str, float]:
    """Each method's score on rows that it was not fitted to. Folds are blocks, since rows may be in time order."""
    fold = np.arange(data.rows) * FOLDS // data.rows
    parts: dict[str, list[np.ndarray]] = {}
    for number in range(FOLDS):
        training, held_out = data.take(fold != number), data.take(fold == number)
        for name, fit in methods.items():
            if (recipe := fit(training)) is not None:
                parts.setdefault(name, []).append(recipe.apply(held_out))
    return {name: data.score(np.concatenate(own, axis=1)) for name, own in parts.items()}


def best(data: Labelled) -> Recipe:
    return Recipe.of(data, "best", data.usual_pool, np.eye(len(data.names))[data.losses.argmin()])


def mean(data: Labelled) -> Recipe:
    return Recipe.of(data, "mean", data.usual_pool, np.full(len(data.names), 1 / len(data.names)))


def exponential(data: Labelled) -> Recipe:
    weights = exponential_weights(data.losses, data.sharpness)
    return Recipe.of(data, "exponential", data.usual_pool, weights, data.sharpness)


def adjusted(data: Labelled) -> Recipe | None:
    """Shifts that give each class its observed share, then each clip that lowers the loss."""
    if data.judging.by_order:
        return None
    recipe = replace(exponential(data), method="adjusted")
    blended = recipe.apply(data)
    if data.judging.kind is Kind.MULTI_CLASS:
        lacking = dict(zip(data.columns, (data.truth - blended).mean(axis=1).tolist(), strict=True))
        recipe = replace(recipe, shift=[(data.columns[0], name, lacking[name]) for name in data.columns[1:]])

    def loss(candidate: Recipe) -> float:
        return data.loss(candidate.finish(blended, data.columns, data.judging))

    shares = np.array(_CLIPPED_SHARES)
    for name, values in zip(data.columns, blended, strict=True):
        for side, limits in enumerate(np.quantile(values, [shares, 1 - shares]).tolist()):
            low, high = recipe.clip.get(name, (None, None))
            options: list[Bounds] = [(limit, high) if side == 0 else (low, limit) for limit in limits]
            recipe = min([recipe, *(replace(recipe, clip=recipe.clip | {name: b}) for b in options)], key=loss)
    return recipe


def calibrated(data: Labelled) -> Recipe | None:
    """A temperature and class offsets are the weights of a pool of the blend and one stand-in for each class."""
    if data.judging.by_order or data.judging.kind not in (Kind.BINARY, Kind.MULTI_CLASS):
        return None
    recipe = replace(exponential(data), method="calibrated")
    blended = log_chances(recipe.apply(data)[None], data.judging.kind)
    stand_ins = np.eye(blended.shape[1])[: len(data.columns), :, None].repeat(data.rows, axis=2)
    pool = LogPool(np.concatenate([blended, stand_ins]))
    power, *offsets = _best_weights(pool, _log_losses(pool, data), np.eye(len(pool.points))[0]).tolist()
    return replace(recipe, temperature=1 / max(power, 1e-3), offsets=dict(zip(data.columns, offsets, strict=True)))


def free(data: Labelled) -> Recipe | None:
    """Any weights, also negative ones. With labels, the leaderboard's identity holds exactly."""
    metric = data.judging.metric
    if metric is None or not has_identity(data.judging, data.columns):
        return None
    pool = identity_of(data)
    if isinstance(pool, LogPool):
        losses = _log_losses(pool, data)
    elif metric.form == "explained":
        losses = (1 + data.losses) * data.truth.var()
    else:
        losses = data.losses ** (2 if metric.form == "root" else 1)
    return Recipe.of(data, "free", metric.pool, _best_weights(pool, losses, exponential_weights(losses)))


def _log_losses(pool: LogPool, data: Labelled) -> np.ndarray:
    return -np.tensordot(pool.points, as_classes(data.truth, data.judging.kind), 2) / pool.points.shape[2]


def _best_weights(pool: Identity, losses: np.ndarray, toward: np.ndarray) -> np.ndarray:
    ridge = _PRIOR_PRECISION * pool.unit(losses) / pool.points.shape[2]
    return pool.best_weights(losses, toward, ridge * np.eye(len(toward)), toward)
