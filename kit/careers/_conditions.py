"""Seasons chosen by age, or by any column of the careers' table."""

import re
from collections.abc import Mapping
from itertools import pairwise
from numbers import Real

import numpy as np
import pyarrow as pa

from kit._messages import KitError, did_you_mean, quote, some
from kit.tables import Table, read_numbers

from ._careers import Careers
from ._cells import BLANK, NO_NUMBER, read_names, spelling_key
from ._wording import as_list

Where = Mapping[str, object]
_BAND = re.compile(r"\s*([-+]?[\d.]+)?\s*:\s*([-+]?[\d.]+)?\s*")
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*([eE][-+]?\d+)?")
_MOST_PLAIN_NUMBERS = 6
_MOST_GROUPS = 100


def select(careers: Careers, where: Where) -> np.ndarray:
    """The seasons that meet every condition: a value, a list of values, or a band `(low, high)` or `"low:high"`."""
    chosen = np.ones(len(careers.state), bool)
    for name, wanted in where.items():
        table, column, rows = _column(careers, name)
        if (band := _as_band(name, wanted)) is not None:
            numbers = read_numbers(table, column, missing=NO_NUMBER)[rows]
            chosen &= (numbers >= band[0]) & (numbers < band[1])
            continue
        values, codes = read_names(table, column, _value_key)
        places = {_value_key(value): place for place, value in enumerate(values)}
        for value in as_list(wanted):
            if _value_key(value) not in places:
                hint = did_you_mean(value, values) or f"; found {some(values)}"
                raise KitError(f"{careers.source.name}: column {quote(name)} has no value {quote(value)}{hint}")
        chosen &= np.isin(codes[rows], [places[_value_key(value)] for value in as_list(wanted)])
    return chosen


def split(careers: Careers, name: str) -> dict[str, np.ndarray]:
    """The seasons of each value of a column. Numbers, unless they are few, come in three bands of like size."""
    column = careers.source.require(name)
    values, codes = read_names(careers.source, column, _value_key)
    # A few odd cells among numbers are then reported, and do not turn the column into hundreds of groups.
    if sum(_NUMBER.fullmatch(value) is not None for value in values) > max(_MOST_PLAIN_NUMBERS, len(values) / 2):
        numbers = read_numbers(careers.source, column, missing=NO_NUMBER)[careers.row]
        if len(known := numbers[~np.isnan(numbers)]):
            cuts = np.unique(np.quantile(known, [1 / 3, 2 / 3], method="higher")).tolist()
            bands = pairwise([-np.inf, *cuts, np.inf])
            return {_band_name(low, high): (numbers >= low) & (numbers < high) for low, high in bands}
    if len(values) > _MOST_GROUPS:
        raise KitError(
            f"{careers.source.name}: column {quote(name)} has {len(values):,} values, past the limit of "
            f"{_MOST_GROUPS}; choose some with --where (where= in Python)"
        )
    of_season = codes[careers.row]
    return {value: of_season == place for place, value in enumerate(values) if value.casefold() not in BLANK}


def describe(where: Where) -> str:
    """
    >>> describe({"born in": ["Ontario", "Quebec"], "SV%": (0.91, None)})
    'born in Ontario or Quebec, SV% 0.91 and up'
    """
    return ", ".join(
        f"{name} {_band_name(*band) if (band := _as_band(name, wanted)) else ' or '.join(as_list(wanted))}"
        for name, wanted in where.items()
    )


def _column(careers: Careers, name: str) -> tuple[Table, int, np.ndarray]:
    """A table and its column, and each season's row of it. `age` is that season's, where the file's may be today's."""
    if spelling_key(name) != "age":
        return careers.source, careers.source.require(name), careers.row
    rows = np.arange(len(careers.age))
    return Table(careers.source.name, [name], [pa.chunked_array([careers.age])], rows), 0, rows


def _value_key(value: str) -> str:
    """Like a name's, but 1 is 1.0, and not -1."""
    try:
        return repr(float(value))
    except ValueError:
        return spelling_key(value)


def _as_band(name: str, wanted: object) -> tuple[float, float] | None:
    if isinstance(wanted, str) and (match := _BAND.fullmatch(wanted)):
        ends: tuple[object, ...] = match.groups()
    elif isinstance(wanted, tuple) and all(end is None or isinstance(end, Real) for end in wanted):
        ends = wanted
    else:
        return None
    try:
        low, high = (far if end is None else float(str(end)) for end, far in zip(ends, (-np.inf, np.inf), strict=True))
    except ValueError:
        low = high = np.nan
    if not low < high:
        raise KitError(f"{quote(name)}: found the band {quote(wanted)}, expected a low end and a higher one")
    return low, high


def _band_name(low: float, high: float) -> str:
    if low == -np.inf:
        return f"below {high:g}"
    return f"{low:g} and up" if high == np.inf else f"{low:g} to below {high:g}"
