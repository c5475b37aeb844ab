"""Every constant that is learned, with its prior. The optimiser moves each in standard deviations of that prior."""

from typing import Any, NamedTuple

import numpy as np

from kit.models._fitting import Params

from ._form import Form, Scoring


class Prior(NamedTuple):
    centre: Any
    spread: Any
    positive: bool = False  # then the spread is of its logarithm


def _positive(centre: Any, spread: Any = 1.0) -> Prior:
    return Prior(centre, spread, positive=True)


def priors(form: Form, divisions: int, covariates: int) -> dict[str, Prior]:
    """Strength is in units of the log ratio of scoring rates, of a typical margin, or of the log odds of a win."""
    signals = len(form.signals)
    unit = 2.0 if form.scoring is Scoring.WINS else 1.0

    def each(*values: float) -> np.ndarray:
        return np.tile(values, (signals, 1)) if len(values) > 1 else np.full(signals, values[0])

    return {
        # By signal and event: year, break, absence, move, debut, late debut, novice.
        "level_pull": _positive(each(0.03, 0.03, 0.8, 0.2, 0.01, 0.01, 0.01), 0.8),
        "level_noise": _positive(unit**2 * each(0.008, 0.006, 0.02, 0.01, 0.1, 0.01, 0.01)),
        "level_shift": Prior(
            unit * each(0, 0, -0.2, 0, 0, -0.25, 0), unit * each(0.01, 0.005, 0.3, 0.05, 0.05, 0.5, 0.2)
        ),
        # By signal.
        "form_spread": _positive(each(0.12 * unit), 0.5),
        "form_days": _positive(each(120), 0.6),
        "form_break": _positive(each(0.5)),
        "precision": _positive(np.array([1.0, 0.45, 0.7])[:signals], 0.3),
        "saturation": _positive(np.array([0.1 if form.scoring is Scoring.MARGIN else 0.03, 0.005, 0.005])[:signals]),
        "home_rate_weights": Prior(each(0.7, 0.3), 0.2),
        "home_base": Prior(each(0.05), 0.1),
        "signal_weights": Prior(np.array([0.5, 0.3, 0.3]) if form.shots else np.ones(1), 0.4),
        # By division, of which 0 is the unknown one.
        "division_level": Prior(np.zeros(divisions), 0.5),
        "division_scale": _positive(each(1.0), 0.5),
        "move_shift": Prior(each(0.0), 0.3),
        "division_newcomers": Prior(np.zeros(divisions), 0.15),
        "covariate_weights": Prior(np.zeros(covariates), 0.12),
        "win_bonus": Prior(0.0, 0.2),
        # From the edge to the forecast.
        "slope": _positive(1.8 / unit, 0.4),
        "skew": Prior(0.4 if form.scoring is Scoring.GOALS else 0.0, 0.2),
        "home_weight": _positive(1.0, 0.3),
        "doubt": _positive(1.0 / unit**2, 0.6),
        "tail": _positive(0.1),
        "draw_width": _positive(
            0.6 if form.scoring is Scoring.GOALS else 0.15, 0.5 if form.scoring is Scoring.GOALS else 2
        ),
        "draw_by_total": Prior(-0.5, 0.2),
        "score_slope": _positive(0.55, 0.3),
        "total_base": Prior(0.0, 0.2),
        "total_by_mismatch": Prior(0.08, 0.1),
        "tempo_gain": _positive(0.008),
        "tempo_days": _positive(1000),
    }


def constants(free: Any, priors: dict[str, Prior], xp: Any) -> Params:
    """The constants that these standard scores stand for."""
    moves = {name: prior.spread * free[name] for name, prior in priors.items()}
    return {
        name: prior.centre * xp.exp(moves[name]) if prior.positive else prior.centre + moves[name]
        for name, prior in priors.items()
    }


def standard_scores(values: Params | None, priors: dict[str, Prior]) -> Params:
    """The inverse of `constants`; without values, each prior's centre."""
    scores = {}
    for name, prior in priors.items():
        value = prior.centre if values is None else values[name]
        move = np.log(value / prior.centre) if prior.positive else value - prior.centre
        scores[name] = np.asarray(move / prior.spread)
    return scores
