"""The methods that fit a recipe to known outcomes. Each gives None where it does not suit the submission."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kit.submissions import Kind

from .._labelled import Labelled
from .._members import from_scale, to_scale
from .._recipe import Bounds, Recipe
from .._stack import CHANCES, Stack, features, regress, summed_up
from .._weights import exponential_weights
from ._identities import Identity, LogPool, as_classes, has_identity, identity_of, log_chances

_PRIOR_PRECISION = 6.0  # 1 / variance of the prior on a weight, an inverse temperature or an offset
_CLIPPED_SHARES = (0.002, 0.01, 0.05)  # the shares of rows in a tail that a clip is tried on
_MOST_COLUMNS_TO_CLIP = 12  # each column's clip is searched alone, so more would be slow
_STEPS = 100  # the most steps of hill climbing, which bounds its time
_SMALLEST_STEP = 0.005  # in weight; climbing stops when even this does not help
_SHORTLIST = 3  # moves, the best by the gradient, that each step scores in full
_MOST_COEFFICIENTS = 50_000  # a larger stack is skipped, for time and memory


def best(data: Labelled) -> Recipe:
    return Recipe.of(data, "best", data.usual_pool, np.eye(len(data.names))[data.losses.argmin()])


def mean(data: Labelled) -> Recipe:
    return Recipe.of(data, "mean", data.usual_pool, np.full(len(data.names), 1 / len(data.names)))


def exponential(data: Labelled) -> Recipe:
    weights = exponential_weights(data.losses, data.sharpness)
    return Recipe.of(data, "exponential", data.usual_pool, weights, data.sharpness)


def adjusted(data: Labelled) -> Recipe | None:
    """Shifts that give each class its observed share, then each clip that lowers the loss."""
    if data.judging.by_order or len(data.columns) > _MOST_COLUMNS_TO_CLIP:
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
    """Fit a temperature and class offsets, as the weights of a log pool of the blend and a constant for each class."""
    if data.judging.by_order or data.judging.kind not in (Kind.BINARY, Kind.MULTI_CLASS):
        return None
    recipe = replace(exponential(data), method="calibrated")
    blended = log_chances(recipe.apply(data)[None], data.judging.kind)
    stand_ins = np.eye(blended.shape[1])[: len(data.columns), :, None].repeat(data.rows, axis=2)
    pool = LogPool(np.concatenate([blended, stand_ins]))
    power, *offsets = _best_weights(pool, _log_losses(pool, data), np.eye(len(pool.points))[0]).tolist()
    return replace(recipe, temperature=1 / max(power, 1e-3), offsets=dict(zip(data.columns, offsets, strict=True)))


def hill_climbing(data: Labelled) -> Recipe:
    """From the best member, the step toward or away from one that helps most, until even small steps fail.

    No weight goes below zero. Where the metric has a slope, only the steps that it favours are tried.
    """
    pool, slope = _additive_pool(data), data.metric.slope
    points, truth = data.on_scale(pool), _truth_on_scale(data, pool)
    centre = points.mean(axis=0)
    distances = np.array([np.linalg.norm(own - centre) for own in points]) + 1e-300

    def loss(total: np.ndarray) -> float:
        return slope(total, truth)[0] if slope else data.loss(from_scale(total, pool, data.judging.kind))

    weights, size = np.eye(len(points))[data.losses.argmin()], 0.5
    total = data.total(pool, weights)
    current = loss(total)
    for _ in range(_STEPS):
        away = -np.minimum(size, weights / (1 - weights).clip(1e-9))
        moves = [(at, step) for at in range(len(points)) for step in (size, away[at]) if abs(step) > 1e-9]
        if slope is not None:
            gradient = slope(total, truth)[1]
            slopes = (np.tensordot(points, gradient, 2) - np.vdot(total, gradient)) / distances
            moves = sorted(moves, key=lambda move: slopes[move[0]] * np.sign(move[1]))[:_SHORTLIST]
        lowest, at, step = min((loss(total + step * (points[at] - total)), at, step) for at, step in moves)
        if lowest < current:
            weights = ((1 - step) * weights + step * np.eye(len(points))[at]).clip(0)
            total, current = total + step * (points[at] - total), lowest
        elif (size := size / 2) < _SMALLEST_STEP:
            break
    return Recipe.of(data, "hill-climbing", pool, weights.round(12) / weights.round(12).sum())


def free(data: Labelled) -> Recipe:
    """Any weights, also negative ones, under a light ridge toward exponential ones."""
    metric = data.metric
    if not has_identity(data.judging, data.columns):
        pool, start = _additive_pool(data), exponential_weights(data.losses, data.sharpness)
        points = data.on_scale(pool)
        total = np.tensordot(start, points, 1)
        step = _descend(data, pool, total, points - total)
        return Recipe.of(data, "free", pool, start * (1 - step.sum()) + step)
    # With labels, the leaderboard's identity holds exactly.
    identity = identity_of(data)
    if isinstance(identity, LogPool):
        losses = _log_losses(identity, data)
    elif metric.form == "explained":
        losses = (1 + data.losses) * data.truth.var()
    else:
        losses = data.losses ** (2 if metric.form == "root" else 1)
    return Recipe.of(data, "free", metric.pool, _best_weights(identity, losses, exponential_weights(losses)))


def stack(data: Labelled) -> Recipe | None:
    """A logistic regression for classes, a ridge regression for squared errors, and else one under the metric."""
    kind, (members, columns, _) = data.judging.kind, data.values.shape
    classify, start = kind is not Kind.REGRESSION, exponential_weights(data.losses)
    if members * columns**2 > _MOST_COEFFICIENTS or (classify and not np.ptp(data.truth, axis=1).all()):
        return None
    bounds = float(data.values.min()), float(data.values.max())
    if not classify:  # members are clipped to the range of the truth
        pool, margin = _additive_pool(data), np.ptp(data.truth) / 10
        bounds = max(float(data.truth.min() - margin), data.metric.least), float(data.truth.max() + margin)
    elif bounds[0] >= 0 and bounds[1] <= 1:
        pool, bounds = "geometric", CHANCES
    else:  # scores of which only the order counts
        pool, bounds = "mean", (2 * bounds[0] - bounds[1], 2 * bounds[1] - bounds[0])
    truth = data.truth if classify else _truth_on_scale(data, pool)

    def inputs(own: slice = slice(None)) -> Iterator[np.ndarray]:
        return (features(values[own], bounds, pool, kind) for values in data.values)

    if kind is Kind.MULTI_CLASS:
        coefficients, intercepts = regress(inputs(), start, truth, classify)
    elif classify or data.metric.form is not None or data.metric.slope is None:  # each column on its own
        fits = [regress(inputs(slice(at, at + 1)), start, truth[[at]], classify) for at in range(columns)]
        by_column = np.concatenate([own for own, _ in fits], axis=1)
        coefficients = (by_column[..., None] * np.eye(columns)[:, None]).reshape(members, columns, -1)
        intercepts = np.concatenate([own for _, own in fits])
    else:
        points = np.array(list(inputs()))
        total, spread = np.tensordot(start, points, 1), truth.std()
        *step, scale, level = _descend(data, pool, total, np.array([*(points - total), total, spread + 0 * total]))
        coefficients = (start * (1 + scale - sum(step)) + step)[:, None, None] * np.eye(columns)
        intercepts = np.full(columns, level * spread)
    fitted = Stack(bounds, dict(zip(data.names, coefficients.tolist(), strict=True)), intercepts.tolist())
    return replace(Recipe.of(data, "stack", pool, summed_up(coefficients, kind)), stack=fitted)


def _descend(data: Labelled, pool: str, total: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """How much of each direction to add to `total`: by the metric's slope, or without one by its scores alone."""
    from scipy.optimize import minimize

    flat, truth, slope = directions.reshape(len(directions), -1), _truth_on_scale(data, pool), data.metric.slope
    # Members are much alike, so the search runs along uncorrelated mixtures of them.
    sizes, axes = np.linalg.eigh(flat @ flat.T / flat.shape[1])
    ridge, noise = _PRIOR_PRECISION / data.rows, np.mean((total - truth) ** 2) + 1e-300
    axes = axes / np.sqrt(sizes.clip(0) / noise + ridge)

    def with_slope(mixture: np.ndarray) -> tuple[float, np.ndarray]:
        assert slope is not None
        step = axes @ mixture
        loss, gradient = slope(total + np.tensordot(step, directions, 1), truth)
        loss += 1e-100  # its logarithm is a log-likelihood, whatever the metric's units
        return np.log(loss) + ridge * step @ step / 2, axes.T @ (flat @ gradient.ravel() / loss + ridge * step)

    def without_slope(mixture: np.ndarray) -> float:
        blend = from_scale(total + np.tensordot(axes @ mixture, directions, 1), pool, data.judging.kind)
        return data.loss(blend.clip(*data.judging.bounds))

    if slope is not None:
        found = minimize(with_slope, np.zeros(len(flat)), jac=True, method="L-BFGS-B", options={"maxfun": 60})
    else:
        options = {"maxiter": 1, "xtol": 0.01}
        found = minimize(
            without_slope, np.zeros(len(flat)), method="Powell", bounds=[(-0.5, 0.5)] * len(flat), options=options
        )
    return axes @ found.x


def _additive_pool(data: Labelled) -> str:
    """One whose weights sum to 1."""
    return data.usual_pool if data.metric.pool == "geometric" else data.metric.pool


def _truth_on_scale(data: Labelled, pool: str) -> np.ndarray:
    return data.truth if pool == "rank" else to_scale(data.truth, pool, data.judging.kind)


def _log_losses(pool: LogPool, data: Labelled) -> np.ndarray:
    return -np.tensordot(pool.points, as_classes(data.truth, data.judging.kind), 2) / pool.points.shape[2]


def _best_weights(pool: Identity, losses: np.ndarray, toward: np.ndarray) -> np.ndarray:
    ridge = _PRIOR_PRECISION * pool.unit(losses) / pool.points.shape[2]
    return pool.best_weights(losses, toward, ridge * np.eye(len(toward)), toward)
