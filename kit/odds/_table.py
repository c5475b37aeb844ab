"""Odds as users hold them, checked, to chances in the same shape."""

from typing import Any

import numpy as np
import pandas as pd

from kit._messages import KitError, did_you_mean, quote, some

from ._margins import DEFAULT_METHOD, METHODS, without_margin
from ._styles import decimal_odds


def fair_chances(odds: Any, method: str | None = None, *, style: str | None = None, winners: int = 1) -> Any:
    """The chances that odds imply, without the bookmaker's margin.

    With q = 1 / decimal odds, each method finds the z, k or c at which the chances p sum to `winners`:

        shin        (1 - z) p^2 + z p = q^2 / sum(q)    Shin, 1993
        power       p = q^k                             Clarke, Kovalchik and Ingram, 2017
        normalised  p = c q
        goto        p = q - c sqrt(1 - q)               the package goto_conversion

    Args:
        odds: the prices of all outcomes of one market, or a row of them for each market.
        method: `shin`, `power`, `normalised` or `goto`; by default Shin's, or the power method for several winners.
        style: as for `decimal_odds`.
        winners: how many of the outcomes come true, such as 2 for reaching a final.

    Returns:
        An array of the same shape, or a Series or DataFrame with the same labels. A market that lacks a price is NaN.

    Raises:
        KitError: for a value that is no price, or prices whose inverses sum to far from `winners`.

    Examples:
        >>> fair_chances(["1/4", "3/1"]).round(3).tolist()
        [0.775, 0.225]
    """
    method = method or (DEFAULT_METHOD if winners == 1 else "power")
    known = method.casefold().replace("normalized", "normalised")
    if known not in METHODS:
        raise KitError(f"found the method {quote(method)}{did_you_mean(method, METHODS)}, expected {some(METHODS)}")
    if known == "shin" and winners != 1:
        raise KitError(f"found {winners} winners, but Shin's method is for one; choose another method")
    decimal = decimal_odds(odds, style)
    if decimal.ndim == 0 or not 0 < winners < decimal.shape[-1]:
        raise KitError(f"found odds of shape {decimal.shape}, expected over {winners} outcomes for each market")
    markets = decimal.reshape(-1, decimal.shape[-1])
    chances = without_margin(markets, known, winners)
    if (is_unsound := np.isnan(chances[:, 0]) & ~np.isnan(markets).any(axis=1)).any():
        row = int(is_unsound.argmax())
        raise KitError(
            f"{f'row {row}: ' * (decimal.ndim > 1)}found the decimal odds {some(markets[row].round(3))}, whose "
            f"inverses sum to {(1 / markets[row]).sum():.2f}; expected all outcomes of a market, which sum to "
            f"a little over {winners}"
        )
    if isinstance(odds, pd.DataFrame):
        return pd.DataFrame(chances, odds.index, odds.columns)
    if isinstance(odds, pd.Series):
        return pd.Series(chances[0], odds.index, name=odds.name)
    return chances.reshape(decimal.shape)
