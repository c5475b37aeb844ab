"""Which form of the model suits a sport, as its training matches show."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from kit.models._matches import MOST_GOALS, Matches

_POISSON_DISPERSION = (0.6, 1.9)  # variance over mean of the total; sets vary less, and runs more
_MIXED_UNITS = 6  # large totals over the median one
_MATCHES_TO_JUDGE = 100
_COUNTS = {"shots": ("home_shots", "away_shots"), "on_target": ("home_shots_on_target", "away_shots_on_target")}


class Scoring(IntEnum):
    GOALS = 0
    MARGIN = 1
    WINS = 2


class Form(NamedTuple):
    """All that changes which code runs."""

    scoring: Scoring
    shots: bool
    draws: bool

    @property
    def signals(self) -> list[str]:
        return ["score", *(_COUNTS if self.shots else ())]

    def __str__(self) -> str:
        if self.scoring is Scoring.GOALS:
            return "attack and defence from goals" + (", shots and shots on target" if self.shots else "")
        return "level and form from " + ("margins" if self.scoring is Scoring.MARGIN else "wins and losses")


def counts(matches: Matches, signal: str) -> np.ndarray:
    """(matches, 2): both sides' scores, shots or shots on target; NaN where either is missing."""
    columns = list(_COUNTS.get(signal, ("home_score", "away_score")))
    values = matches.table.reindex(columns=columns).to_numpy(float)
    return np.where(np.isnan(values).any(axis=1, keepdims=True), np.nan, values)


def choose_form(matches: Matches, train: slice) -> Form:
    scores = counts(matches, "score")[train]
    total = scores.sum(axis=1)
    if (total == 1).all() or _mixes_units(total):
        return Form(Scoring.WINS, False, matches.draws)
    if not _like_goals(scores):
        return Form(Scoring.MARGIN, False, matches.draws)
    with_shots = max(np.isfinite(counts(matches, signal)[train, 0]).sum() for signal in _COUNTS)
    return Form(Scoring.GOALS, bool(with_shots >= _MATCHES_TO_JUDGE), matches.draws)


def margin_unit(matches: Matches, train: slice) -> float:
    """The size of a typical margin, in which the filter measures strength."""
    margins = np.abs(np.diff(counts(matches, "score")[train]))
    return float(np.sqrt(np.pi / 2) * margins.mean()) if margins.any() else 1.0


def _mixes_units(total: np.ndarray) -> bool:
    """Whether some scores count maps and others rounds, say, so that margins cannot be compared."""
    return len(total) >= _MATCHES_TO_JUDGE and bool(np.quantile(total, 0.95) > _MIXED_UNITS * max(np.median(total), 2))


def _like_goals(scores: np.ndarray) -> bool:
    total = scores.sum(axis=1)
    if (scores % 1).any() or total.mean() > MOST_GOALS:
        return False
    usual = np.minimum(total, np.quantile(total, 0.99))  # one 31-0 says nothing about a sport
    low, high = _POISSON_DISPERSION
    return len(total) < _MATCHES_TO_JUDGE or bool(low * usual.mean() <= usual.var() <= high * usual.mean())
