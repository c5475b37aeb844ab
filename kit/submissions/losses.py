"""Scores of forecasts, row by row, so that callers can average, mask and compare them.

`forecast` and `truth` are both (rows, classes): probabilities, and a one for the class that happened.
"""

import numpy as np

KAGGLE_CLIP = 1e-15


def log_loss(forecast: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """As Kaggle scores it: each row is divided by its sum, then clipped to [1e-15, 1 - 1e-15].

    >>> log_loss(np.array([[1.0, 3.0]]), np.array([[1, 0]])).round(4)
    array([1.3863])
    """
    return -(truth * np.log(rescale(forecast).clip(KAGGLE_CLIP, 1 - KAGGLE_CLIP))).sum(axis=1)


def rescale(forecast: np.ndarray) -> np.ndarray:
    """Each row divided by its sum. A row of zeros becomes uniform."""
    positive = np.maximum(forecast, 1e-300)
    return positive / positive.sum(axis=1, keepdims=True)


def brier(forecast: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Squared error summed over the classes. Two classes count once, as a single probability would."""
    return ((forecast - truth) ** 2).sum(axis=1) / (2 if truth.shape[1] == 2 else 1)


def rps(forecast: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Ranked probability score, for classes in their natural order.

    >>> rps(np.array([[0.5, 0.25, 0.25]]), np.array([[1, 0, 0]]))
    array([0.15625])
    """
    return (np.cumsum(forecast - truth, axis=1)[:, :-1] ** 2).mean(axis=1)


def accuracy(forecast: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Whether the likeliest class happened. Classes that tie for likeliest share the credit."""
    likeliest = forecast == forecast.max(axis=1, keepdims=True)
    return (likeliest * truth).sum(axis=1) / likeliest.sum(axis=1)


def average_precision_at(top: int, predicted: np.ndarray, true: np.ndarray) -> np.ndarray:
    """Of (rows, labels) lists of numbered labels, filled up with -1. A label that is repeated counts once.

    >>> average_precision_at(3, np.array([[4, 7, 7], [1, 2, 3]]), np.array([[7], [5]]))
    array([0.5, 0. ])
    """
    predicted, true = predicted.reshape(len(predicted), -1)[:, :top], true.reshape(len(true), -1)
    found, total = np.zeros(len(true)), np.zeros(len(true))
    for place, label in enumerate(predicted.T[..., None]):
        hit = ((label == true) & (label >= 0)).any(axis=1) & (label != predicted[:, :place]).all(axis=1)
        found += hit
        total += hit * found / (place + 1)
    return total / (true >= 0).sum(axis=1).clip(1, top)


def ranks(values: np.ndarray) -> np.ndarray:
    """Ranks from 1, with ties averaged. Importing SciPy's would double the time of a blend.

    >>> ranks(np.array([0.3, 0.1, 0.3]))
    array([2.5, 1. , 2.5])
    """
    order = values.argsort()
    starts = np.flatnonzero(np.diff(values[order], prepend=-np.inf))
    sizes, result = np.diff(starts, append=len(values)), np.empty(len(values))
    result[order] = np.repeat(starts + (sizes + 1) / 2, sizes)
    return result
