"""Simple forecasts of a player's next league. Each takes counts (ages, leagues, outcomes), and gives chances."""

import itertools
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import SplineTransformer

Forecaster = Callable[[np.ndarray], np.ndarray]


def _shares(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum(-1, keepdims=True)


def smoothed(counts: np.ndarray, added: float, strength: float) -> np.ndarray:
    """A league's counts plus a constant, and each age's counts shrunk toward that by so many players."""
    return _shares(counts + strength * _shares(counts.sum(0) + added))


def backed_off(counts: np.ndarray, wide: float, strength: float) -> np.ndarray:
    """Likewise, but a league's counts are shrunk toward all leagues', in which staying is one outcome."""
    pooled, same = counts.sum(0), np.eye(*counts.shape[1:])
    staying = (pooled * same).sum() / pooled.sum()
    usual = staying * same + (1 - staying) * _shares((pooled * (1 - same)).sum(0) + 0.5)
    return _shares(counts + strength * _shares(pooled + wide * usual))


def multinomial(counts: np.ndarray, knots: int, inverse_penalty: float, slopes: float) -> np.ndarray:
    """On the league, a spline of age, and a slope in age for each league, which `slopes` scales."""
    ages, leagues, outcomes = counts.shape
    age, league = np.indices((ages, leagues)).reshape(2, -1)
    is_league = sparse.identity(leagues, format="csr")[league]
    years = (age - np.average(age, weights=counts.sum(2).ravel())) / 10
    spline = SplineTransformer(knots, degree=2).fit_transform(age[:, None])
    features = sparse.hstack([is_league, spline, is_league.multiply(slopes * years[:, None])], format="csr")
    flat = counts.reshape(-1, outcomes)
    cell, outcome = np.nonzero(flat)
    model = LogisticRegression(C=inverse_penalty, max_iter=500, tol=3e-4)
    model.fit(features[cell], outcome, flat[cell, outcome])
    chances = np.full(flat.shape, 0.5 / counts.sum())  # for an outcome that no one had
    chances[:, model.classes_] = model.predict_proba(features)
    return _shares(chances).reshape(counts.shape)


def _grid(forecaster: Callable[..., np.ndarray], **values: tuple[float, ...]) -> list[partial]:
    return [partial(forecaster, **dict(zip(values, each, strict=True))) for each in itertools.product(*values.values())]


_STRENGTHS = (5, 15, 50, 150, 1e6)
CANDIDATES = {
    "smoothed counts": _grid(smoothed, added=(0.01, 0.03, 0.1, 0.3, 1), strength=_STRENGTHS)
    + _grid(backed_off, wide=(3, 10, 30, 100), strength=_STRENGTHS),
    "multinomial regression": _grid(multinomial, knots=(5, 9, 14), inverse_penalty=(0.3, 1, 4, 12), slopes=(0, 1)),
}
