"""Training, validation and test matches, in that order in time. Every match falls in exactly one."""

from datetime import date
from typing import NamedTuple, TypeAlias

import numpy as np

from kit._messages import KitError
from kit.tables import parse_date

from ._matches import day_numbers

Date: TypeAlias = str | date | np.datetime64


class Split(NamedTuple):
    train: slice
    valid: slice
    test: slice

    @classmethod
    def at(cls, valid_start: int, test_start: int, end: int) -> "Split":
        return cls(slice(0, valid_start), slice(valid_start, test_start), slice(test_start, end))


def split_matches(
    dates: np.ndarray,
    valid_from: Date | None = None,
    test_from: Date | None = None,
    valid_fraction: float | None = None,
    test_fraction: float | None = None,
) -> Split:
    """A split's first date belongs to it. A fraction is of all matches, and rounds so that no date is divided."""
    days = day_numbers(dates)
    first, last = dates[[0, -1]].astype("datetime64[D]")

    def start(name: str, since: Date | None, fraction: float | None, end: int) -> int:
        if since is not None and fraction is not None:
            raise KitError(f"found both a date and a fraction for the {name} matches, expected one of them")
        if since is not None:
            day = day_numbers(parse_date(since, f"the start of the {name} matches"))
        elif not fraction:
            return end
        elif 0 < fraction < 1:
            day = days[max(0, end - max(1, round(fraction * len(days))))]
        else:
            raise KitError(f"found the {name} fraction {fraction}, expected a number between 0 and 1")
        begin = int(np.searchsorted(days, day))
        if not 0 < begin < end:
            raise KitError(
                f"starting the {name} matches at {since or f'the fraction {fraction}'} leaves no "
                f"{name if begin else 'training'} match; the results run from {first} to {last}, "
                "and the order is training, validation, test"
            )
        return begin

    test_start = start("test", test_from, test_fraction, len(days))
    return Split.at(start("validation", valid_from, valid_fraction, test_start), test_start, len(days))
