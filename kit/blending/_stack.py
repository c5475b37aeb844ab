"""Stacks: a penalised regression of the truth on every column of every member."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kit.submissions import Kind

from ._members import Members, from_scale, to_scale

CHANCES = (1e-4, 1 - 1e-4)  # members are held within these, so that a zero is only a small chance
_UNPENALISED = 10.0  # the start's scale among the features, at which the penalty hardly touches it
_PRECISION = 10.0  # 1 / variance of the prior on a logistic stack's coefficients, around those of its start
_ROOTS = 4.0  # puts the roots of chances on about the scale of their logs
_NEWTON_COEFFICIENTS = 800  # for more, a step of Newton's method costs more than it saves


@dataclass(frozen=True)
class Stack:
    """Each member is held within `bounds` and its features are multiplied by its matrix."""

    bounds: tuple[float, float]
    coefficients: dict[str, list[list[float]]]  # by member: (columns, features)
    intercepts: list[float]

    def pooled(self, members: Members, pool: str) -> np.ndarray:
        total = np.repeat(np.array(self.intercepts)[:, None], members.rows, axis=1)
        for name, values in zip(members.names, members.values, strict=True):
            if name in self.coefficients:
                total += np.array(self.coefficients[name]) @ features(values, self.bounds, pool, members.judging.kind)
        return from_scale(total, pool, members.judging.kind)


def features(values: np.ndarray, bounds: tuple[float, float], pool: str, kind: Kind) -> np.ndarray:
    """Of a member's (columns, rows). Chances give their logs and then their roots, which can bend a calibration."""
    values = values.clip(*bounds)
    scaled = to_scale(values, pool, kind)
    if pool != "geometric":
        return scaled
    if kind is Kind.MULTI_CLASS:  # only differences between the classes count
        return np.vstack([own - own.mean(axis=0) for own in (scaled, _ROOTS * np.sqrt(values))])
    return np.vstack([scaled, _ROOTS * (np.sqrt(values) - np.sqrt(1 - values))])


def summed_up(coefficients: np.ndarray, kind: Kind) -> np.ndarray:
    """One weight for each member: the stack's sensitivity to it near even chances."""
    members, columns, _ = coefficients.shape
    by_scale = coefficients.reshape(members, columns, -1, columns)
    root_slope = _ROOTS / 2 / np.sqrt(columns if kind is Kind.MULTI_CLASS else 2)
    matrices = np.einsum("mosi,s->moi", by_scale, np.array([1, root_slope])[: by_scale.shape[2]])
    if kind is Kind.MULTI_CLASS:
        return (matrices - matrices.mean(axis=2, keepdims=True)).trace(axis1=1, axis2=2) / (columns - 1)
    return matrices.trace(axis1=1, axis2=2) / columns


def regress(
    inputs: Iterable[np.ndarray], start: np.ndarray, truth: np.ndarray, classify: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients (members, columns, features) and intercepts, from each member's (features, rows).

    scikit-learn shrinks toward zero. So it is given the blend under the `start` weights, on a scale that escapes the
    penalty, and each member's gap to that blend: it then shrinks toward the blend.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression, RidgeCV

    (columns, rows), table, blend = truth.shape, np.empty(0), np.zeros(1)
    for at, own in enumerate(inputs):  # laid out as scikit-learn wants it, which then makes no copy
        table = table if at else np.empty((rows, len(start) + 1, len(own)))
        table[:, at + 1], blend = own.T, blend + start[at] * own
    table[:, 0] = (_UNPENALISED + 1) * blend.T
    table -= blend.T[:, None]
    if classify:
        solver = "newton-cholesky" if table[0].size * columns <= _NEWTON_COEFFICIENTS else "lbfgs"
        # Lighter rows make a stronger penalty. Its own argument has another name from scikit-learn 1.10.
        model, weight = LogisticRegression(solver=solver, max_iter=200), np.full(rows, 1 / _PRECISION)
    else:
        model, weight = RidgeCV(np.mean((blend - truth) ** 2) * np.logspace(0, 4, 9) + 1e-12), None
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # cross-validation judges the result
        model.fit(table.reshape(rows, -1), truth[0] if columns == 1 else truth.argmax(axis=0), sample_weight=weight)
    fitted, intercepts = model.coef_.reshape(-1, *table.shape[1:]).swapaxes(0, 1), np.atleast_1d(model.intercept_)
    if len(intercepts) < columns:  # of two classes, scikit-learn fits the second against the first
        fitted, intercepts = np.concatenate([-fitted, fitted], axis=1) / 2, np.append(-intercepts, intercepts) / 2
    return fitted[1:] + start[:, None, None] * (_UNPENALISED * fitted[0] - fitted[1:].sum(axis=0)), intercepts
