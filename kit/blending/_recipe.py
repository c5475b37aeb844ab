"""Everything that turns members into a submission, in a form that can be saved and used again."""

import os
from dataclasses import asdict, dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from kit._messages import KitError, did_you_mean, quote, some
from kit.submissions import Judging, Kind
from kit.tables import name_key, read_json, write_json

from ._decision import Decision
from ._members import POOLS, Members, from_scale, to_scale
from ._stack import Stack

_FORMAT = "matchday-kit recipe"
_VERSION = 2  # version 1 lacks the fields from `stack` on, whose defaults leave it as it was

Shift = tuple[str, str, float]
Bounds = tuple[float | None, float | None]
Overrides = dict[str, dict[str, dict[str, float | str]]]  # by member, id and column


@dataclass(frozen=True)
class Recipe:
    """Pool or stack the members, calibrate, shift, clip, renormalise, decide and override, in that order."""

    method: str
    pool: str
    weights: dict[str, float]  # by member
    sharpness: float | None = None  # behind exponential weights
    temperature: float = 1.0
    offsets: dict[str, float] = field(default_factory=dict)  # by column, in log odds
    shift: list[Shift] = field(default_factory=list)
    clip: dict[str, Bounds] = field(default_factory=dict)
    metric: str | None = None
    kind: str | None = None  # of the members' values
    stack: Stack | None = None  # in place of the weights, which then only sum it up
    decision: Decision | None = None
    columns: list[str] = field(default_factory=list)  # of the members that it was fitted to
    classes: list[str] = field(default_factory=list)  # the truth's label for each of them, or both for a single one
    target: str | None = None  # the column that a decision is written to, where no sample names it
    overrides: Overrides = field(default_factory=dict)  # the values themselves, so that their files are not needed

    def save(self, path: str | os.PathLike[str]) -> None:
        write_json(self.as_saved(), path)

    def as_saved(self) -> dict[str, object]:
        """The content of its JSON file."""
        return {"format": _FORMAT, "version": _VERSION, **asdict(self)}

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        content = read_json(path)
        if content.pop("format", None) != _FORMAT or content.pop("version", None) not in (1, _VERSION):
            raise KitError(f"{path}: is not a recipe of format version 1 or {_VERSION}")
        content.pop("predicted", None)  # a submitted blend's recipe has this beside it
        try:
            recipe = cls(**content)
            stack, decision = content.get("stack"), content.get("decision")
            recipe = replace(recipe, stack=stack and Stack(**stack), decision=decision and Decision(**decision))
            if recipe._is_whole():
                return recipe
        except (TypeError, ValueError, AttributeError):
            pass
        raise KitError(f"{path}: is a damaged recipe; fit and save it again")

    def _is_whole(self) -> bool:
        numbers = [*self.weights.values(), *self.offsets.values(), self.temperature]
        numbers += [amount for _, _, amount in self.shift] + [b or 0 for lh in self.clip.values() for b in lh]
        cells = [cell for by_id in self.overrides.values() for row in by_id.values() for cell in row.values()]
        numbers += [cell for cell in cells if not isinstance(cell, str)]
        size = len(self.columns)
        if size and self.kind not in list(Kind):
            return False
        if self.stack is not None:
            numbers += [*np.reshape(self.stack.bounds, 2), *np.reshape(self.stack.intercepts, size)]
            numbers += [
                value
                for own in self.stack.coefficients.values()
                for value in np.reshape(own, size * size * (1 + (self.pool == "geometric")))
            ]
        if self.decision is not None:
            numbers += [*np.reshape(self.decision.numbers, len(self.decision.labels) - (self.decision.rule == "cuts"))]
        return self.pool in POOLS and bool(np.isfinite(numbers).all()) and any(self.weights.values())

    @classmethod
    def of(cls, members: Members, method: str, pool: str, weights: np.ndarray, sharpness: float | None = None) -> Self:
        return cls(method, pool, dict(zip(members.names, weights.tolist(), strict=True)), sharpness)

    def apply(self, members: Members, pooled: np.ndarray | None = None) -> np.ndarray:
        """The blend, as (columns, rows), up to its decision. `pooled` spares the first step, if it is done."""
        weights = np.array([self.weights[name] for name in members.names])
        if pooled is None:
            pooled = self.stack.pooled(members, self.pool) if self.stack else members.pooled(self.pool, weights)
        if members.judging.kind is Kind.LABEL:
            if self.shift or self.clip:
                raise KitError(f"shifts and clips need numbers, but this submission is {members.judging}")
            return pooled
        # The scale of a stack does not count where only the order does.
        if (self.stack and not members.judging.by_order) or (not self.stack and weights.min() < 0):
            pooled = pooled.clip(*_possible(members))
        return self.finish(pooled, members.columns, members.judging)

    def changes_its_pool(self, members: Members) -> bool:
        """Whether the file differs from the pool of its weights, whose score is the one that is predicted."""
        if self.shift or self.clip or self.overrides:
            return True
        weights = np.array([self.weights[name] for name in members.names])
        if weights.min() >= 0 or self.pool == "geometric":
            return False
        pooled = members.pooled(self.pool, weights)
        return not np.array_equal(pooled, pooled.clip(*_possible(members)))

    def finish(self, pooled: np.ndarray, columns: list[str], judging: Judging) -> np.ndarray:
        """All that follows the pooling."""
        multi_class = judging.kind is Kind.MULTI_CLASS and not judging.by_order
        if self.temperature != 1 or self.offsets:
            logs = to_scale(pooled, "geometric", judging.kind) / self.temperature
            for name, offset in self.offsets.items():
                logs[_place(name, columns, "recipe")] += offset
            pooled = from_scale(logs, "geometric", judging.kind)
        values = pooled.T
        for source, target, amount in self.shift:
            if not multi_class:
                raise KitError(f"a shift moves probability between classes, but this submission is {judging}")
            ends = _place(source, columns, "shift"), _place(target, columns, "shift")
            if ends[0] == ends[1] or not abs(amount) <= 1:
                raise KitError(f"found the shift {source}:{target}={amount}, expected two classes and at most 1")
            values = shift_probability(values, *ends, amount)
        low, high = self._bounds(columns, judging)
        if multi_class and not low.sum() - 1e-9 <= 1 <= high.sum() + 1e-9:
            raise KitError(
                f"the clips let a row sum to between {low.sum():g} and {high.sum():g}, expected a range that holds 1"
            )
        with np.errstate(invalid="ignore"):  # a row clipped to zeros fails validation
            return clip_columns(values, low, high, renormalise=multi_class).T

    def _bounds(self, columns: list[str], judging: Judging) -> tuple[np.ndarray, np.ndarray]:
        floor, ceiling = judging.bounds
        low, high = np.full(len(columns), floor), np.full(len(columns), ceiling)
        for name, (least, most) in self.clip.items():
            at = _place(name, columns, "clip")
            low[at], high[at] = floor if least is None else least, ceiling if most is None else most
            if not floor <= low[at] <= high[at] <= ceiling:
                raise KitError(
                    f"found the clip {name}={low[at]:g}:{high[at]:g}, "
                    f"expected LOW <= HIGH within [{floor:g}, {ceiling:g}]"
                )
        return low, high


def shift_probability(probabilities: np.ndarray, source: int, target: int, amount: float) -> np.ndarray:
    """Move `amount` from one class to another in (rows, classes). A row with less to give, or less room, moves less.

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


def _possible(members: Members) -> tuple[float, float]:
    """The range of a blend's values. None goes below zero if no member does."""
    floor, ceiling = members.judging.bounds
    return max(floor, 0) if members.values.min() >= 0 else floor, ceiling


def _place(name: str, columns: list[str], use: str) -> int:
    if name in columns:
        return columns.index(name)
    keys = [name_key(column) for column in columns]
    if name_key(str(name)) not in keys:
        hint = did_you_mean(str(name), columns)
        raise KitError(f"the {use} names the column {quote(name)}{hint}, expected one of {some(columns, most=12)}")
    return keys.index(name_key(str(name)))
