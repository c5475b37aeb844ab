"""The two adjustments that follow a blend, on (rows, columns) arrays."""

import numpy as np
from numpy.typing import ArrayLike


def shift_probability(probabilities: np.ndarray, source: int, target: int, amount: float) -> np.ndarray:
    """Move `amount` from one class to another. A row with less to give, or less room, moves less.

    >>> shift_probability(np.array([[0.5, 0.5], [0.05, 0.95]]), 0, 1, 0.1)
    array([[0.4, 0.6],
           [0. , 1. ]])
    """
    if amount < 0:
        source, target, amount = target, source, -amount
    shifted = probabilities.copy(order="K")
    moved = np.minimum(amount, np.minimum(shifted[:, source], 1 - shifted[:, target]))
    shifted[:, source] -= moved
    shifted[:, target] += moved
    return shifted


def clip_columns(values: np.ndarray, low: ArrayLike, high: ArrayLike, *, renormalise: bool) -> np.ndarray:
    """Clip each column to its bounds. Renormalising afterwards may take a value a little past them again."""
    clipped = np.clip(values, low, high)
    if renormalise:
        clipped /= clipped.sum(axis=1, keepdims=True)
    return clipped
