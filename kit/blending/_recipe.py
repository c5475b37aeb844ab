"""Everything that turns members into a submission, in a form that can be saved and used again."""

import os
from dataclasses import asdict, dataclass, field
from typing import Self

import numpy as np

from kit._messages import KitError, did_you_mean, quote, some
from kit.submissions import Judging, Kind
from kit.tables import name_key, read_json, write_json

from ._adjust import clip_columns, shift_probability
from ._pooling import POOLS, from_logs, to_logs

_FORMAT = "matchday-kit recipe"
_VERSION = 1

Shift = tuple[str, str, float]
Bounds = tuple[float | None, float | None]


@dataclass(frozen=True)
class Recipe:
    """Pool the members, calibrate, shift, clip and renormalise, in that order."""

    method: str
    pool: str
    weights: dict[str, float]  # by member
    sharpness: float | None = None  # behind exponential weights
    temperature: float = 1.0
    offsets: dict[str, float] = field(default_factory=dict)  # by column, in log odds
    shift: list[Shift] = field(default_factory=list)
    clip: dict[str, Bounds] = field(default_factory=dict)
    metric: str | None = None
    kind: str | None = None

    def save(self, path: str | os.PathLike[str]) -> None:
        write_json({"format": _FORMAT, "version": _VERSION, **asdict(self)}, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        content = read_json(path)
        if (content.pop("format", None), content.pop("version", None)) != (_FORMAT, _VERSION):
            raise KitError(f"{path}: is not a recipe of format version {_VERSION}")
        try:
            recipe = cls(**content)
            numbers = [*recipe.weights.values(), *recipe.offsets.values(), recipe.temperature]
            numbers += [amount for _, _, amount in recipe.shift] + [b or 0 for lh in recipe.clip.values() for b in lh]
            if recipe.pool in POOLS and np.isfinite(numbers).all():
                return recipe
        except (TypeError, ValueError, AttributeError):
            pass
        raise KitError(f"{path}: is a damaged recipe; fit and save it again")

    def finish(self, values: np.ndarray, columns: list[str], judging: Judging, floor: float = -np.inf) -> np.ndarray:
        """All that follows the pooling. `floor` is a bound that negative weights must not take a value past."""
        multi_class = judging.kind is Kind.MULTI_CLASS and not judging.by_order
        floor, ceiling = max(floor, judging.bounds[0]), judging.bounds[1]
        if min(self.weights.values()) < 0:
            values = values.clip(floor, ceiling)
        if self.temperature != 1 or self.offsets:
            offsets = np.zeros(len(columns))
            offsets[[_place(name, columns, "recipe") for name in self.offsets]] = list(self.offsets.values())
            values = from_logs(to_logs(values, judging.kind) / self.temperature + offsets, judging.kind)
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
            return clip_columns(values, low, high, renormalise=multi_class)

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


def _place(name: str, columns: list[str], use: str) -> int:
    if name in columns:
        return columns.index(name)
    keys = [name_key(column) for column in columns]
    if name_key(str(name)) not in keys:
        hint = did_you_mean(str(name), columns)
        raise KitError(f"the {use} names the column {quote(name)}{hint}, expected one of {some(columns, most=12)}")
    return keys.index(name_key(str(name)))
