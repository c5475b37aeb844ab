"""Decimal, fractional and American odds."""

import re
from typing import Any

import numpy as np

from kit._messages import KitError, quote
from kit.tables import MISSING

STYLES = ("decimal", "fractional", "american")
_FRACTION = re.compile(r"(\d+(?:\.\d+)?) ?(?:/|-|to) ?(\d+(?:\.\d+)?) ?[cj]?f?", re.IGNORECASE)  # F marks a favourite
_THOUSANDS = re.compile(r"[-+]\d{1,3},\d{3}|\d{1,3},00[01]")  # as in +1,200 or 1,001; no book prices 1.001
_EVENS = ("evens", "even", "evs", "ev")


def decimal_odds(odds: Any, style: str | None = None) -> np.ndarray:
    """What each price returns for a stake of 1, the stake included.

    Args:
        odds: numbers or text, of any shape. A missing price stays NaN.
        style: `decimal`, `fractional` or `american`. By default `5/2` and `evens` are fractional, and numbers are
            American if one has a plus or is -100 or less, or if none is under 100.

    Returns:
        Decimal odds of the same shape.

    Raises:
        KitError: for a value that is no price in that style.

    Examples:
        >>> decimal_odds(["5/2", "evens"]).tolist(), decimal_odds([-200, 150]).tolist()
        ([3.5, 2.0], [1.5, 2.5])
    """
    if style is not None and (style := style.casefold()) not in STYLES:
        raise KitError(f"found the style {quote(style)}, expected {', '.join(STYLES)}")
    try:
        given = np.asarray(odds)
    except ValueError as error:
        raise KitError("found markets with different numbers of outcomes; convert each size by itself") from error
    if given.dtype.kind in "iuf":
        numbers, fractions, is_missing = given.astype(float), np.full(given.shape, np.nan), np.isnan(given)
    else:
        spellings, places = np.unique(np.char.strip(given.astype(str)), return_inverse=True)
        places = places.reshape(given.shape)
        numbers = np.array([_number(text) for text in spellings], float)[places]
        fractions = np.array([fraction_to_decimal(text) for text in spellings], float)[places]
        is_missing = np.isin(np.char.lower(spellings), MISSING)[places]
        if style is None and np.char.startswith(spellings, "+").any():
            style = "american"
    decimal = np.where(np.isnan(fractions), as_decimal(numbers, style), fractions)
    if (is_bad := np.isnan(decimal) & ~is_missing).any():
        place = np.argwhere(is_bad)[0]
        raise KitError(
            f"{f'row {place[0]}: ' if given.ndim > 1 else ''}found the odds {quote(given[tuple(place)])}, expected all "
            "in one style: decimal above 1, fractional such as 5/2, or American such as +250 and -120"
        )
    return decimal


def as_decimal(numbers: np.ndarray, style: str | None = None) -> np.ndarray:
    """`decimal_odds` for numbers alone, with NaN in place of an error.

    Args:
        numbers: the prices.
        style: as for `decimal_odds`, in lower case.
    """
    is_american = (numbers <= -100).any() or (np.isfinite(numbers).any() and not (numbers < 100).any())
    if style == "american" or (style is None and is_american):
        prices = np.where(np.abs(numbers) < 100, np.nan, numbers)
        numbers = 1 + np.where(prices < 0, -100 / prices, prices / 100)
    elif style == "fractional":
        numbers = 1 + numbers
    return np.where((numbers > 1) & np.isfinite(numbers), numbers, np.nan)


def fraction_to_decimal(text: str) -> float:
    """The decimal odds of one fractional price, or NaN for what is no fraction.

    Args:
        text: such as `5/2`, `5 to 2` or `evens`.
    """
    if text.casefold() in _EVENS:
        return 2.0
    found = _FRACTION.fullmatch(text)
    return 1 + float(found[1]) / float(found[2]) if found and float(found[1]) and float(found[2]) else np.nan


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "" if _THOUSANDS.fullmatch(text) else ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return np.nan
