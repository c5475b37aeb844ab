"""Losses with gradients, to fit blends by. Each takes a blend and its truth as (columns, rows).

They give a positive loss and its gradient in the blend. Where a metric is flat between jumps, they are smooth
stand-ins for it.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

Slope: TypeAlias = Callable[[np.ndarray, np.ndarray], tuple[float, np.ndarray]]

_BINS = np.linspace(-0.5, 1.5, 201)  # of blended ranks, which negative weights can take past 0 and 1
_SOFTNESS = 0.02  # the gap in rank at which a pair's order is fairly sure
_MIDDLE = 0.1  # the share of the errors, on either side of their median, that stand in for it


def squares(blend: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    errors = blend - truth
    return np.mean(errors**2), 2 * errors / errors.size


def surprise(blend: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    """Log loss. Unless each row has one true class, each cell is a choice between two."""
    if len(truth) > 1 and truth.sum() == truth.shape[1] and truth.any(axis=0).all():
        right = (blend * truth).sum(axis=0).clip(1e-9)
        return -np.log(right).mean(), -truth / right / len(right)
    right = np.abs(1 - truth - blend).clip(1e-9)
    return -np.log(right).mean(), (1 - 2 * truth) / right / right.size


def pinball(share: float, blend: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    slopes = ((blend > truth) - share) / blend.size
    return np.vdot(slopes, blend - truth), slopes


def relative(blend: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    slopes = np.sign(blend - truth) / np.abs(truth).clip(np.finfo(float).eps) / blend.size
    return np.vdot(slopes, blend - truth), slopes


def symmetric(blend: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    """|error| / (|blend| + |truth|), which is 0 where both are."""
    sizes = (np.abs(blend) + np.abs(truth)).clip(1e-100)
    shares = np.abs(blend - truth) / sizes
    return shares.mean(), (np.sign(blend - truth) - shares * np.sign(blend)) / sizes / blend.size


def middle(blend: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    """A mean of the absolute errors near their median."""
    errors = blend - truth
    weights = np.exp(-0.5 * (np.linspace(-0.5, 0.5, errors.shape[1]) / _MIDDLE) ** 2)
    slopes = np.empty_like(errors)
    np.put_along_axis(slopes, np.abs(errors).argsort(axis=1), weights / weights.sum() / len(errors), axis=1)
    slopes *= np.sign(errors)
    return np.vdot(slopes, errors), slopes


def misordered(blend: np.ndarray, truth: np.ndarray) -> tuple[float, np.ndarray]:
    """1 - AUC, with a sigmoid for each pair's step. Each row is shared between two bins, so no pair is visited."""
    wrong = 1 / (1 + np.exp((_BINS[:, None] - _BINS) / _SOFTNESS))  # (a positive's bin, a negative's)
    width, size, loss, slopes = _BINS[1] - _BINS[0], len(_BINS), 0.0, np.empty_like(blend)
    for column, (values, happened) in enumerate(zip(blend, truth, strict=True)):
        place = ((values - _BINS[0]) / width).clip(0, size - 1.001)
        lower = place.astype(np.intp)
        cell = lower + size * happened.astype(np.intp)
        upper = np.bincount(cell, place - lower, 2 * size)
        negatives, positives = (np.bincount(cell, minlength=2 * size) - upper + np.roll(upper, 1)).reshape(2, size)
        costs = np.concatenate([positives @ wrong, wrong @ negatives]) / max(negatives.sum() * positives.sum(), 1)
        loss += costs[:size] @ negatives
        slopes[column] = (np.diff(costs) / width)[cell]
    return loss / len(blend), slopes / len(blend)
