"""Warns of covariates that seem to leak the result."""

import numpy as np
import pandas as pd

from kit._messages import quote, warn

from ._matches import Matches

_ENOUGH_MATCHES = 200  # with fewer, an honest covariate can explain that share by chance
# A bookmaker's odds explain some 0.03 of the variance beyond both teams' year, and half-time goals over 0.15.
_IMPLAUSIBLE_SHARE = 0.1


def warn_of_hindsight(matches: Matches) -> None:
    """Name each covariate that explains far more of the results than anything known before a match does."""
    if not matches.covariates or len(matches) < _ENOUGH_MATCHES:
        return
    result, pairings = 1.0 - matches.outcome, matches.pairings
    by_side = pd.Series(np.column_stack([result, -result]).ravel())
    year_means = by_side.groupby([pairings.sides.ravel(), pairings.day.repeat(2) // 365]).transform("mean")
    usual = np.column_stack([year_means.to_numpy().reshape(-1, 2), ~pairings.neutral, np.ones(len(result))])
    for name in matches.covariates:
        both = np.column_stack([usual, matches.with_covariates([name]).pairings.covariates])
        left = [np.var(result - design @ np.linalg.lstsq(design, result)[0]) for design in (usual, both)]
        if (share := (left[0] - left[1]) / max(np.var(result), 1e-12)) > _IMPLAUSIBLE_SHARE:
            warn(
                f"the covariate {quote(name)} predicts implausibly well: it explains {share:.0%} of the results beyond "
                "what the teams do. If it is known only after a match, every score here is too good"
            )
