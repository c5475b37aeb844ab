"""Every constant that is learned, with its prior.

Strength is in units of the log ratio of scoring rates, of a typical margin, or of the log odds of a win.
"""

from typing import Any

import numpy as np

from kit.models._priors import Normal, Params, Positive, Priors
from kit.models._sport import Scoring

from ._form import MARKETS, Form
from ._groups import divisions_of

# What each event does to a team's level, as the centres of priors: the pull toward its division's level, the variance
# that is added, and a shift, with that prior's spread.
# By event: year, break, absence, move, debut, late debut, novice, outsider, transfer, outside year.
_PULL = np.array([0.03, 0.03, 0.8, 0.2, 0, 0.01, 0.01, 0, 1.0, 0.05])
_NOISE = np.array([0.008, 0.006, 0.02, 0.01, 0.1, 0.01, 0.01, 0.25, 0.05, 0.015])
_SHIFT = np.array([0, 0, -0.2, 0, 0, -0.25, 0, 0, 0, 0])
_SHIFT_SPREAD = np.array([0.01, 0.005, 0.3, 0.05, 0.05, 0.5, 0.2, 0.2, 0.2, 0.03])
_TEMPO_PULL, _TEMPO_NOISE = (
    np.array([year, 0, 0, 0, debut, 0, 0, 0, 0, year]) for year, debut in ((0.4, 0), (0.004, 0.008))
)
# How many goals' worth of evidence a statistic is if a quarter of its variance persists;
# one that the user names is taken to be worth one.
_WORTH = {
    "shots": 3.0,
    "shots_on_target": 2.0,
    "xg": 5.0,
    "corners": 0.7,
    "half_time_goals": 0.7,
    "games": 4.0,
    "odds": 120.0,
    "spread": 60.0,
}
_DIVISIONS_AT_A_TIME = 8  # their number is padded to a multiple of this, so that a new one seldom recompiles


def priors(facts: Params, form: Form) -> Priors:
    unit = 2.0 if form.scoring is Scoring.WINS else 1.0
    return {
        **_of_teams(form, unit),
        **_of_divisions(facts["league_system"].astype(int), form),
        **_of_offsets(form, unit),
        **_of_evidence(facts, form, unit),
        **_of_forecasts(facts, form, unit),
    }


def _by_filter(form: Form, strength: Any, tempo: Any = 0.0) -> np.ndarray:
    return np.array(
        [np.broadcast_to(tempo if name == "tempo" else strength, np.shape(strength)) for name in form.filters], float
    )


def _of_teams(form: Form, unit: float) -> Priors:
    # Odds follow the news, so in a sport of goals the market's filter must move faster than the others.
    restless = np.array([[3.0 if name == "market" and form.scoring is Scoring.GOALS else 1.0] for name in form.filters])
    return {
        "level_pull": Positive(_by_filter(form, _PULL, _TEMPO_PULL), 0.8),
        "level_noise": Positive(_by_filter(form, unit**2 * _NOISE, _TEMPO_NOISE) * restless),
        "level_shift": Normal(_by_filter(form, unit * _SHIFT), _by_filter(form, unit * _SHIFT_SPREAD)),
        # Goals alone cannot show a passing tempo, but odds can.
        "form_spread": Positive(_by_filter(form, 0.12 * unit, 0.04 * form.priced_totals), 0.5),
        "form_days": Positive(_by_filter(form, 120, 120), _by_filter(form, 0.6, 0.6 * form.priced_totals)),
        "form_break": Positive(_by_filter(form, 0.5)),
    }


def _of_divisions(systems: np.ndarray, form: Form) -> Priors:
    """Priors for the divisions' levels. Division 0 means none. Groups' levels compare different league systems."""
    division = divisions_of(systems)
    if not division.any():
        return {}
    is_learned = np.zeros((division.max() // _DIVISIONS_AT_A_TIME + 1) * _DIVISIONS_AT_A_TIME)
    is_learned[1 : division.max() + 1] = 1
    is_relative = is_learned.copy()
    if len(np.unique(systems[systems >= 0])) > 1:
        is_relative[division[systems[systems >= 0]]] = 0
    return {
        "division_level": Normal(0.0, 0.5 * is_relative),
        "division_newcomers": Normal(0.0, 0.15 * is_learned),
        "division_scale": Positive(_by_filter(form, 1.0), 0.5),
        "move_shift": Normal(0.0, _by_filter(form, 0.3)),
    }


def _of_offsets(form: Form, unit: float) -> Priors:
    """Priors for group and surface offsets, by event: year, debut, and the debut of a cup's outsiders."""
    of_groups: dict[str, Normal | Positive] = {
        "abroad_gain": Normal(-0.1, 0.2),
        "group_weight": Positive(1.0, 0.2),
        "group_pull": Positive(0.02),
        "group_noise": Positive(unit**2 * np.array([0.004, 0.2, 0])),
        "group_shift": Normal(unit * np.array([0, 0, -0.3]), unit * np.array([0, 0, 0.3])),
    }
    of_surfaces: dict[str, Normal | Positive] = {
        "surface_weight": Positive(1.0, 0.2),
        "surface_pull": Positive(0.05),
        "surface_noise": Positive(unit**2 * np.array([0.002, 0.02, 0])),
        "surface_shift": Normal(0.0, unit * np.array([0, 0.05, 0])),
    }
    return of_groups | (of_surfaces if form.surfaces else {})


def _of_evidence(facts: Params, form: Form, unit: float) -> Priors:
    used = facts["signal_units"] != 0
    persistence = facts["signal_persistence"][used]
    # Of a statistic, only the part that persists measures strength, and the rest is its noise.
    units, clarity = facts["signal_units"][used] * 2 * np.sqrt(persistence), 3 * persistence / (1 - persistence)
    is_margin = form.scoring is Scoring.MARGIN
    # A margin says as much as four goals do.
    worth = np.array([1.0, *(_WORTH.get(name, 1.0) / (4 if is_margin else unit) for name in form.signals)])
    worth[1:] *= clarity
    sees = {
        "score": np.arange(len(worth)) == 0,
        "play": [name not in MARKETS for name in ("score", *form.signals)],
        "market": True,
    }
    slope = 1.8 / unit
    spread = 1 / facts["margin"] if is_margin else 0.75 if form.scoring is Scoring.GOALS else 0.15 * unit
    scales = [
        {"odds": 1 / slope, "spread": spread}.get(name, 0.9 * unit / own)
        for name, own in zip(form.signals, units, strict=True)
    ]
    signals = len(worth)
    return {
        "precision": Positive(
            np.array([worth * sees[name] for name in form.filters[: form.strengths]]), [0.3, *[0.7] * (signals - 1)]
        ),
        "signal_scale": Positive(
            np.array([1 / facts["margin"] if is_margin else 1.0, *scales]), [0, *[0.3] * (signals - 1)]
        ),
        "saturation": Positive(0.1 if is_margin else 0.03),
        "win_bonus": Normal(0.0, 0.2 * is_margin),
        "upset_doubt": Normal(np.array([0, 0.2, 0.7]), np.array([0, 0.3, 0.5])),
        "red_card": Normal(0.5 * unit, 0.3),
        "home_rate_weights": Normal(np.tile([0.7, 0.3], (signals, 1)), 0.2),
        "home_base": Normal(np.full(signals, 0.05), 0.1),
    }


def _of_forecasts(facts: Params, form: Form, unit: float) -> Priors:
    is_goals, names = form.scoring is Scoring.GOALS, form.filters[: form.strengths]
    # A row for each last filter that a team's matches have fed, which has no use for any after it.
    trust = np.tril([[{"score": 1.0, "play": 3.0, "market": 100.0}[name] for name in names]] * len(names))
    doubt = 0.3 * (trust > 0) * (np.arange(len(names))[:, None] > 0)
    covariate_units = np.concatenate([[1, 1], np.where(facts["covariate_units"] > 0, facts["covariate_units"], np.inf)])
    of_own_odds = {"odds_weight": Normal(1.0, 0.1), "model_weight": Normal(0.0, 0.1), "odds_draw": Normal(0.0, 0.03)}
    of_priced_totals: dict[str, Normal | Positive] = {
        "total_odds_worth": Positive(100.0),  # in matches' goals
        "total_odds_base": Normal(0.0, 0.03),
        "total_odds_mismatch": Normal(0.16, 0.1),
        "total_odds_bias": Normal(0.0, 0.02),  # the log of the goals that are scored over those that odds imply
    }
    return {
        "filter_weights": Normal(trust / trust.sum(axis=1, keepdims=True), doubt),
        "covariate_weights": Normal(0.0, 0.12 / covariate_units),
        "covariate_of_match": Normal(np.concatenate([[1, 1], 1 - facts["covariate_of_sides"]]), 0.0),
        "slope": Positive(1.8 / unit, 0.4),
        "skew": Normal(0.4 * is_goals, 0.2),
        "home_weight": Positive(1.0, 0.3),
        "market_home_weight": Normal(0.7, 0.3),
        "doubt": Positive(1.0 / unit**2, 0.6),
        "length_gain": Normal(0.4, 0.2),
        "tail": Positive(0.1),
        "draw_width": Positive(0.6, 0.5) if is_goals else Positive(0.15, 2.0),
        "draw_by_total": Normal(-0.5, 0.2),
        "draw_by_mismatch": Normal(0.1, 0.1),
        "score_slope": Positive(0.55, 0.3),
        "total_base": Normal(0.0, 0.2),
        "total_by_mismatch": Normal(0.08, 0.1),
        **(of_own_odds if form.own_odds else {}),
        **(of_priced_totals if form.priced_totals else {}),
    }
