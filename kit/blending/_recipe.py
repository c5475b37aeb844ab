"""A user's shifts and clips, checked against the submission that they are for."""

from collections.abc import Iterable, Mapping

import numpy as np

from kit._messages import KitError, did_you_mean, quote, some
from kit.submissions import Judging, Kind
from kit.tables import name_key

from ._adjust import clip_columns, shift_probability

Shifts = Iterable[tuple[str, str, float]]
Clips = Mapping[str, tuple[float | None, float | None]]


def adjust(values: np.ndarray, columns: list[str], judging: Judging, shifts: Shifts, clips: Clips) -> np.ndarray:
    """Each shift in turn, then the clips, and then, for multi-class rows alone, renormalisation."""
    multi_class = judging.kind is Kind.MULTI_CLASS and not judging.by_order
    for source, target, amount in shifts:
        if not multi_class:
            raise KitError(f"a shift moves probability between classes, but this submission is {judging}")
        ends = _place(source, columns, "shift"), _place(target, columns, "shift")
        if ends[0] == ends[1] or not abs(amount) <= 1:
            raise KitError(f"found the shift {source}:{target}={amount}, expected two classes and at most 1")
        values = shift_probability(values, *ends, amount)

    floor, ceiling = judging.bounds
    low, high = np.full(len(columns), floor), np.full(len(columns), ceiling)
    for name, (least, most) in clips.items():
        at = _place(name, columns, "clip")
        low[at], high[at] = floor if least is None else least, ceiling if most is None else most
        if not floor <= low[at] <= high[at] <= ceiling:
            raise KitError(
                f"found the clip {name}={low[at]:g}:{high[at]:g}, expected LOW <= HIGH within [{floor:g}, {ceiling:g}]"
            )
    if multi_class and not low.sum() - 1e-9 <= 1 <= high.sum() + 1e-9:
        raise KitError(
            f"the clips let a row sum to between {low.sum():g} and {high.sum():g}, expected a range that holds 1"
        )
    with np.errstate(invalid="ignore"):  # a row clipped to zeros fails validation
        return clip_columns(values, low, high, renormalise=multi_class)


def _place(name: str, columns: list[str], use: str) -> int:
    if name in columns:
        return columns.index(name)
    keys = [name_key(column) for column in columns]
    if name_key(str(name)) not in keys:
        hint = did_you_mean(str(name), columns)
        raise KitError(f"the {use} names the column {quote(name)}{hint}, expected one of {some(columns, most=12)}")
    return keys.index(name_key(str(name)))
