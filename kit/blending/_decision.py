"""From a blend to the labels that are submitted: a threshold, class weights, cut points, or the top few."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pyarrow as pa

from kit.submissions import Kind, Metric, are_numbers, label_key

_GRID = np.linspace(-1, 1, 13)  # the steps that a search tries, as shares of its reach
_SWEEPS = (1.0, 0.4)  # how far each reaches, in log weight or in the log odds of the share of rows below a cut
_SMOOTHING = np.exp(-0.5 * ((_GRID[:, None] - _GRID) / 0.25) ** 2)  # averages nearby steps, since the score is noisy


@dataclass(frozen=True)
class Decision:
    """`cuts` divide one column, or else the expected class. `top` ranks the classes by chance x weight."""

    rule: Literal["cuts", "top"]
    labels: list[str]  # sorted, and spelt as they are written
    numbers: list[float]  # the cuts, or the classes' weights
    top: int = 1

    def apply(self, blend: np.ndarray) -> np.ndarray:
        """Each row's label by its place, or (rows, top) of them."""
        if self.rule == "cuts":
            return np.searchsorted(self.numbers, _position(blend))
        weighted = blend * np.array(self.numbers)[:, None]
        return weighted.argmax(axis=0) if self.top == 1 else (-weighted).argsort(axis=0, kind="stable")[: self.top].T

    def written(self, blend: np.ndarray) -> pa.ChunkedArray:
        chosen = np.array(self.labels, object)[self.apply(blend)]
        column = pa.chunked_array([chosen if self.top == 1 else list(map(" ".join, chosen))], pa.string())
        are_whole = self.top == 1 and all(re.fullmatch(r"0|-?[1-9]\d{0,17}", label) for label in self.labels)
        return column.cast(pa.int64()) if are_whole else column

    def __str__(self) -> str:
        if self.rule == "cuts" and len(self.labels) == 2:
            return f"{self.labels[1]} above the threshold {self.numbers[0]:.4g}, and else {self.labels[0]}"
        if self.rule == "cuts":
            return f"{self.labels[0]} to {self.labels[-1]}, cut at {', '.join(f'{cut:.4g}' for cut in self.numbers)}"
        chosen = "the likeliest class" if self.top == 1 else f"the {self.top} likeliest classes"
        weights = ", ".join(f"{label} {weight:.3g}" for label, weight in zip(self.labels, self.numbers, strict=True))
        return chosen if len(set(self.numbers)) == 1 else f"{chosen}, under the weights {weights}"


@dataclass(frozen=True)
class Goal:
    """A metric of labels, or one of numbers whose truth takes few values, so that rounding may pay."""

    metric: Metric
    labels: list[str]
    is_reversed: bool = False  # whether the members give the chance of the first of two labels

    @property
    def is_optional(self) -> bool:
        return self.metric.reads == "numbers"

    @property
    def levels(self) -> np.ndarray:
        """The labels as the metric takes them."""
        return np.array(self.labels, float) if self.is_optional else np.arange(len(self.labels))

    def loss(self, submitted: np.ndarray, classes: np.ndarray) -> float:
        if self.is_reversed:  # the metric's positive class stays the last
            submitted, classes = 1 - submitted, 1 - classes
        return self.metric.of_column(submitted, self.levels[classes]) * (-1 if self.metric.higher_is_better else 1)

    def plain(self, kind: Kind) -> Decision:
        """The decision that needs no tuning: the likeliest class, or the nearest."""
        size = len(self.labels)
        if kind is Kind.MULTI_CLASS and self.metric.decision != "cuts":
            return Decision("top", self.labels, [1.0] * size, min(self.metric.top, size))
        is_amount = kind is Kind.REGRESSION and are_numbers(self.labels)
        levels = np.array([label_key(label) for label in self.labels], float) if is_amount else np.arange(size)
        labels = self.labels[::-1] if self.is_reversed else self.labels
        return Decision("cuts", labels, ((levels[1:] + levels[:-1]) / 2).tolist())

    def tuned(self, kind: Kind, blend: np.ndarray, classes: np.ndarray) -> Decision:
        plain = self.plain(kind)
        if self.metric.decision == "top":  # nothing beats the order of calibrated chances
            return plain
        shares = (np.bincount(classes, minlength=len(self.labels)) + 0.5) / (len(classes) + len(self.labels) / 2)
        if plain.rule == "top":
            starts = [-power * np.log(shares) for power in (0, 0.5, 1)]

            def decision(free: np.ndarray) -> Decision:
                return replace(plain, numbers=np.exp(free - free.min()).tolist())
        else:
            blend = _position(blend)[None]
            ordered = np.sort(blend[0])
            below = [(np.searchsorted(ordered, plain.numbers) + 0.5) / (len(ordered) + 1), shares.cumsum()[:-1]]
            starts = [np.log(share / (1 - share)) for share in below]

            def decision(free: np.ndarray) -> Decision:
                places = (len(ordered) - 1) / (1 + np.exp(-np.sort(free)))
                return replace(plain, numbers=ordered[places.astype(int)].tolist())

        return decision(_search(lambda free: self.loss(self.levels[decision(free).apply(blend)], classes), starts))


def _position(blend: np.ndarray) -> np.ndarray:
    return blend[0] if len(blend) == 1 else np.arange(len(blend)) @ blend


def _search(loss: Callable[[np.ndarray], float], starts: list[np.ndarray]) -> np.ndarray:
    """Coordinate search on the smoothed loss. A loss of labels is a step function, so it has no gradient."""
    free = min(starts, key=loss)
    for reach in _SWEEPS:
        for direction in np.eye(len(free)):
            curve = np.array([loss(free + reach * step * direction) for step in _GRID])
            smoothed = _SMOOTHING @ curve / _SMOOTHING.sum(axis=1)
            free = free + reach * _GRID[np.lexsort((np.abs(_GRID), smoothed.round(12)))[0]] * direction
    return free
