"""What odds mean: any style to decimal odds, and decimal odds to chances without the bookmaker's margin."""

from ._margins import DEFAULT_METHOD, METHODS, without_margin
from ._styles import as_decimal, decimal_odds, fraction_to_decimal
from ._table import fair_chances

__all__ = [
    "DEFAULT_METHOD",
    "METHODS",
    "as_decimal",
    "decimal_odds",
    "fair_chances",
    "fraction_to_decimal",
    "without_margin",
]
