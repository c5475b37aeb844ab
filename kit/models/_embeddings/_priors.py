"""A normal prior for each rule weight.

Most weights start at zero and are held close, since five years of a league can settle only a few. The others give
the dimensions a meaning to start from, so that a fit needs no random start and successive fits are comparable.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kit.models._priors import Normal, Params, Priors

from . import _predicates
from ._template import CONTRAST, DRAW, EDGE, OUTCOME, PLAYED, SHARED

_WORTH = {"win": 0.2, "draw": 0.0, "loss": 0.2, "scored": 0.12, "conceded": 0.12, "goal_difference": 0.12}
_STEP = 0.4
# Embeddings are fitted to the very outcomes that the rules learn from, so a learned trust in them would be too high.
_TRUST_WITH_RECENCY, _TRUST_WITHOUT = 0.15, 0.45


def _each(shape: tuple[int, ...], centre: float, spread: float) -> Normal:
    return Normal(np.full(shape, centre, float), np.full(shape, spread, float))


def _put(prior: Normal, where: Any, centre: float, spread: float) -> None:
    prior.centre[where], prior.spread[where] = centre, spread


def of_pairs(size: int) -> Priors:
    pair = _each((2, 2, size + 1, size + 1), 0, 0.03)
    _put(pair, (CONTRAST, EDGE, 0, 0), 0.1, 0.25)  # half the home advantage
    _put(pair, (SHARED, DRAW, 0, 0), -0.2, 0.5)
    _put(pair, (SHARED, EDGE, 1, 0), 0.6, 0.15)  # dimension 1 is strength,
    pair.centre[SHARED, DRAW, 2:3, 0] = 0.1  # 2 a liking for draws,
    pair.centre[CONTRAST, EDGE, 3:4, 0] = 0.1  # and 3 an advantage at home
    later = np.arange(2, size + 1)
    pair.centre[SHARED, EDGE, later, later - 1] = 0.1  # without some rule, a dimension would stay at zero
    newcomer = _each((size,), 0, 0.2)
    _put(newcomer, 0, -0.7, 0.5)
    return {"pair": pair, "newcomer": newcomer, "step": _each((), _STEP, 0)}


def of_history(size: int, fixed: Params, predicates: Sequence[str]) -> Priors:
    recency = "recency" in predicates
    trust = _TRUST_WITH_RECENCY if recency else _TRUST_WITHOUT
    history = _each((2, 2, size + 1, 2, 2, size + 1), 0, 0.02)
    history.spread[..., OUTCOME, :] = 0.05
    history.spread[:, :, 1:] /= 3 * trust
    history.spread[:, :, 1:, :, PLAYED] = 0  # these would only repeat the pair rules, and so undo the trust
    _put(history, (SHARED, EDGE, 0, 0, OUTCOME, 0), 4.7 * (1 - trust), 1.0)  # good results,
    _put(history, (SHARED, EDGE, 0, 0, PLAYED, 1), 0.5, 0.2)  # against strong opponents,
    _put(history, (SHARED, EDGE, 0, 0, PLAYED, 0), 0.4, 0.5)  # and many of them

    used = _predicates.in_use(fixed, predicates)
    worth = np.array([sign * _WORTH[name] for name, sign in _predicates.FACTS])
    # Fewer predicates must each say more.
    scale = (np.abs(worth).sum() / max(np.abs(worth) @ used, _WORTH["win"])) ** 0.5
    return {
        "history": history,
        "outcome": Normal(used * scale * worth, used * scale * 0.05),
        "recency": _each((len(_predicates.RECENCY_ROUNDS),), -0.6 * recency, 0.25 * recency),
        "log_doubt": _each((), 2.3, 0.5),
        "trust": _each((), trust, 0),
    }
