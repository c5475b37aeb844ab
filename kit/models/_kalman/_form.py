"""Which form of the model suits a sport, and which evidence it has, as its training matches show."""

from collections.abc import Sequence
from dataclasses import dataclass

import jax
import numpy as np
import pandas as pd

from kit.models._matches import OUTCOMES, Matches
from kit.models._odds import implied_edge, implied_total, outcome_chances
from kit.models._priors import Params
from kit.models._sport import MATCHES_TO_JUDGE, Scoring, scoring_of
from kit.results import columns_of_sides

_PRICED_MATCHES = 20  # odds have little noise, so a few of them are worth having
_USUAL_PERSISTENCE = 0.25  # that of shots
STATISTICS = ("shots", "shots_on_target", "xg", "corners", "half_time_goals", "games")
MARKETS = ("odds", "spread")
_PERSISTENCE_BOUNDS = (0.1, 0.7)  # the estimate is noisy, so no statistic is taken as useless or as exact


@jax.tree_util.register_static
@dataclass(frozen=True)
class Form:
    """All that changes which code runs."""

    scoring: Scoring
    signals: tuple[str, ...]  # beside the score
    surfaces: bool
    own_odds: bool
    priced_totals: bool  # whether earlier odds of over and under are read

    @property
    def filters(self) -> tuple[str, ...]:
        """The filters' names. The first sees the score alone, and each later one adds signals to those before it."""
        has_market = not set(self.signals).isdisjoint(MARKETS)
        has_play = not set(self.signals) <= set(MARKETS)
        return ("score", *["play"] * has_play, *["market"] * has_market, *["tempo"] * (self.scoring is Scoring.GOALS))

    @property
    def strengths(self) -> int:
        """How many of the filters rate strength. They come first."""
        return len(self.filters) - (self.scoring is Scoring.GOALS)

    def __str__(self) -> str:
        start = ("attack and defence from goals", "level and form from margins", "level and form from wins and losses")
        *parts, last = [start[self.scoring], *(name.replace("_", " ") for name in self.signals)]
        return f"{', '.join(parts)} and {last}" if parts else last


def leads(matches: Matches, signal: str) -> np.ndarray:
    """How far the home side led in a statistic or with the market; NaN where a match does not say."""
    if signal == "odds":
        return implied_edge(market_chances(matches))
    if signal == "spread":
        spread = matches.numbers("expected_margin")[:, 0]
        return np.where(np.isnan(leads(matches, "odds")), spread, np.nan) if np.isfinite(spread).any() else spread
    home, away = matches.numbers(*columns_of_sides(signal)).T
    return (home - away) / np.sqrt(np.maximum(np.abs(home) + np.abs(away), 1))  # the noise of a count grows as its root


def market_chances(matches: Matches) -> np.ndarray:
    """(matches, 3): from the closing odds, or else the earlier ones; NaN without either."""
    chances = np.full((len(matches), 3), np.nan)
    for name in ("closing_odds", "odds"):
        odds = matches.numbers(*(f"{outcome}_{name}" for outcome in OUTCOMES))
        rows = np.isnan(chances[:, 0]) & np.isfinite(odds[:, 0])
        chances[rows] = outcome_chances(odds[rows], matches.draws)
    return chances


def judge(matches: Matches, candidates: Sequence[str]) -> Params:
    """`signal_units` has each candidate's typical lead: negative if less is better, zero if too few matches have it."""
    scoring, units, persistence = scoring_of(matches.scores), [], []
    for signal in candidates:
        lead = leads(matches, signal)
        known = np.isfinite(lead)
        is_enough = known.sum() >= (_PRICED_MATCHES if signal in MARKETS else MATCHES_TO_JUDGE)
        is_bad = signal not in (*STATISTICS, *MARKETS) and lead[known] @ (1 - matches.outcome[known]) < 0
        units.append((-1 if is_bad else 1) * np.sqrt(np.mean(lead[known] ** 2)) if is_enough else 0.0)
        persistence.append(_persistence(matches, lead) if is_enough and signal not in MARKETS else _USUAL_PERSISTENCE)
    surfaces, best_of = matches.pairings.surface, matches.pairings.best_of
    return {
        "scoring": np.array(float(scoring)),
        "signal_units": np.array(units),
        "signal_persistence": np.array(persistence),
        "has_priced_totals": np.array(
            float(scoring is Scoring.GOALS and np.isfinite(implied_total(matches)).sum() >= _PRICED_MATCHES)
        ),
        "has_surfaces": np.array(float((np.bincount(surfaces[surfaces >= 0]) >= _PRICED_MATCHES).sum() > 1)),
        "usual_length": np.array(np.median(best_of[best_of > 0]) if (best_of > 0).any() else 0.0),
        "covariate_of_sides": np.array(
            [own for name in matches.covariates for own in ([0.0] if name in matches.table else [1.0, 1.0])]
        ),
        "covariate_units": np.sqrt((matches.pairings.covariates**2).sum(axis=0) / max(len(matches), 1)),
    }


def _persistence(matches: Matches, lead: np.ndarray) -> float:
    """The share of a lead's variance that is due to the teams, from the correlation of leads within a team's year."""
    known, pairings = np.isfinite(lead), matches.pairings
    hosted = ~pairings.neutral[known]
    lead = lead[known] - hosted * (lead[known] @ hosted) / max(hosted.sum(), 1)
    own = np.column_stack([lead, -lead]).ravel()
    year = pd.factorize((pairings.sides[known].astype(np.int64) * 2**16 + pairings.day[known, None] // 365).ravel())[0]
    sizes, products = np.bincount(year), np.bincount(year, own) ** 2 - np.bincount(year, own**2)
    share = 2 * products.sum() / max(sizes @ (sizes - 1), 1) / max(np.mean(own**2), 1e-12)
    return float(np.clip(share, *_PERSISTENCE_BOUNDS))
