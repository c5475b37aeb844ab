"""The Kalman model behind the common interface."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from kit._messages import KitError
from kit.models import kalman
from kit.models._compute import pad, padded_size, precise_cpu
from kit.models._fitting import Learned, Losses, Params, Training, minimise
from kit.models._matches import OUTCOMES, Matches, Pairings
from kit.models._model import Columns, Model
from kit.models._ratings import POINTS_PER_LOGIT, by_side, points
from kit.models._split import Split
from kit.models._step_sizes import step_sizes
from kit.models._xla import quick_jit

from . import _forecast
from ._constants import constants, priors, standard_scores
from ._form import Form, Scoring, choose_form, margin_unit
from ._inputs import Played, Reader, Setting
from ._scorelines import scoreline_table

# The constants are few, so the latest matches settle them, and the time to fit stops growing there.
_MOST_MATCHES = 30_000
_FEW_MATCHES = 7168
_WARM_UP = 0.15  # the share of such a window that only brings the ratings up to date
_HALF_LIFE_DAYS = 15 * 365  # sports change
_MOST_MOVES = 0.05  # of a team's matches; with more, the leagues are competitions and not divisions
_TOLERANCE = 2e-7


class Kalman(Model):
    """Ratings with uncertainty, for any sport, whose every constant is learned. See docs/kalman.md.

    Args:
        draws: whether to forecast draws; by default, if the results hold any.
        covariates: numeric columns of the results and the fixtures, known before each match, that tilt it
            toward one side, such as the difference in distance travelled.
        optimizer: any optax optimiser. The default, L-BFGS, needs no tuning.
        max_steps: the most steps that the optimiser takes.
        patience: stop after this many steps without a lower validation loss.

    >>> from kit.results import simulate_league
    >>> Kalman().fit(simulate_league(teams=10, seasons=8)).form_
    'attack and defence from goals'
    """

    name = "kalman"

    def __init__(
        self,
        *,
        draws: bool | None = None,
        covariates: Sequence[str] = (),
        optimizer: Any = None,
        max_steps: int = 150,
        patience: int = 30,
    ) -> None:
        super().__init__(draws=draws)
        self.covariates = [covariates] if isinstance(covariates, str) else list(covariates)
        self.training = Training(optimizer, max_steps, patience, _TOLERANCE)

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"covariates": self.covariates} | self.training.settings

    @property
    def form_(self) -> str:
        """The form that the kit picked from the training matches."""
        return self.describe(self.params_, self._fitted())

    def describe(self, params: Params, matches: Matches) -> str:
        return str(_form(params, matches)) + (", pooled across divisions" if params["divisions"] else "")

    def learn(self, matches: Matches, split: Split, *, progress: bool, start: Params | None = None) -> Learned:
        window, split = _window(matches, split)
        form = choose_form(window, split.train)
        fixed = {
            "scoring": int(form.scoring),
            "shots": form.shots,
            "divisions": _has_divisions(window, split.train),
            "margin_unit": margin_unit(window, split.train),
            "covariate_unit": np.sqrt((window.pairings.covariates[split.train] ** 2).sum(0) / max(split.train.stop, 1)),
        }
        fixed = {name: np.asarray(value, float) for name, value in fixed.items()}
        played = _reader(fixed, window).played(_fitting_size(len(window), len(matches)))
        shape = form, matches.league_slots, played.setting.covariates.shape[1]
        same_form = start is not None and _form(start, matches) == form
        free, path = standard_scores(start if same_form else None, priors(*shape)), pd.DataFrame()

        if split.valid.stop:  # with no match to learn from, the priors stand, and nothing is compiled
            size = len(played.outcome)
            with precise_cpu():
                played, weights = jax.device_put((played, _weights(window, split, size)))
                evaluate = partial(_evaluate, played=played, weights=weights, shape=shape)
                plain, days = np.asarray(weights), pad(window.pairings.day, size)
                scale = step_sizes(lambda signs: evaluate(free, weights=plain * signs)[1], free, plain[0], days)
                free, path = minimise(evaluate, free, scale, self.training, progress)
        learned = constants(free, priors(*shape), np)
        return Learned(fixed | {name: np.asarray(values) for name, values in learned.items()}, path)

    def forecast(self, params: Params, matches: Matches, pairings: Pairings) -> Columns:
        form, reader = _form(params, matches), _reader(params, matches)
        fitted, setting = _for_these_leagues(params, matches), reader.setting(pairings)
        with precise_cpu():
            said = _forecast_pairings(fitted, _tapes(fitted, reader.played(matches.size), form), setting, form)
        said, rows = jax.tree.map(np.asarray, said), slice(len(pairings.day))
        columns = dict(zip(OUTCOMES, said.chances, strict=True))
        if form.scoring is Scoring.GOALS:
            share = (1 + np.tanh(said.score_edge / 2)) / 2
            columns |= {"expected_home_score": said.total * share, "expected_away_score": said.total * (1 - share)}
            columns["expected_margin"] = said.total * (2 * share - 1)
        elif form.scoring is Scoring.MARGIN:
            columns["expected_margin"] = said.score_edge * params["margin_unit"]
        columns |= by_side(_ratings(params, form, said.strengths, said.variances, said.tempos, setting))
        return {name: values[rows] for name, values in columns.items()}

    def strengths(self, params: Params, matches: Matches) -> Columns:
        form, played = _form(params, matches), _reader(params, matches).played(matches.size)
        with precise_cpu():
            tapes = _tapes(_for_these_leagues(params, matches), played, form)
        states = np.stack([matches.after_each(np.asarray(tape)) for tape in tapes.strength])
        means, variances = kalman.strength(np.moveaxis(states, -1, 0))
        return _ratings(params, form, means, variances, matches.after_each(np.asarray(tapes.tempo)), played.setting)

    def scorelines(self, home: object, away: object, *, neutral: bool = False, allow_new: bool = False) -> pd.DataFrame:
        """The chance of each score, with the home side's goals down and the away side's across."""
        said = self.predict_match(home, away, neutral=neutral, allow_new=allow_new, details=True)
        if "expected_home_score" not in said:
            raise KitError(f"scorelines need a low-scoring sport, but this model rates {self.form_}")
        return scoreline_table(said)


def _form(params: Params, matches: Matches) -> Form:
    return Form(Scoring(int(params["scoring"])), bool(params["shots"]), matches.draws)


def _reader(params: Params, matches: Matches) -> Reader:
    units = float(params["margin_unit"]), params["covariate_unit"]
    return Reader(matches, _form(params, matches), bool(params["divisions"]), *units)


def _for_these_leagues(params: Params, matches: Matches) -> Params:
    """A league that first appears after the fit is an average one."""
    grown = matches.league_slots - len(params["division_level"])
    return params | {name: np.pad(params[name], (0, grown)) for name in ("division_level", "division_newcomers")}


def _window(matches: Matches, split: Split) -> tuple[Matches, Split]:
    """The matches that the constants are learned from, in whole days, and the split within them."""
    first = matches.before(matches.pairings.day[max(split.train.stop - _MOST_MATCHES, 0)])
    end = max(split.valid.stop, 1)
    train_end, valid_end = split.train.stop - first, split.valid.stop - first
    warm = matches.before(matches.pairings.day[first + int(_WARM_UP * train_end)]) - first if first else 0
    return matches.part(slice(first, end)), Split(slice(warm, train_end), slice(train_end, valid_end), slice(0, 0))


def _fitting_size(window: int, matches: int) -> int:
    """The refits of a backtest share one size, and so their compiled code. A long one has another for its first."""
    size = padded_size(max(window, min(matches, _MOST_MATCHES + _MOST_MATCHES // 20)))
    return _FEW_MATCHES if window <= _FEW_MATCHES <= size // 4 else size


def _has_divisions(matches: Matches, train: slice) -> bool:
    sides, league = matches.pairings.sides[train].ravel(), matches.pairings.league[train].repeat(2)
    by_team = np.argsort(sides, kind="stable")
    same_team, moved = np.diff(sides[by_team]) == 0, np.diff(league[by_team]) != 0
    return bool(len(np.unique(league)) > 1 and (same_team & moved).sum() <= _MOST_MOVES * same_team.sum())


def _weights(matches: Matches, split: Split, size: int) -> np.ndarray:
    """(3, size): each match's weight in the objective, and whether it is a scored training or validation match."""
    weights, days = np.zeros((3, size)), matches.pairings.day[split.train]
    weights[1, split.train], weights[2, split.valid] = matches.scored[split.train], matches.scored[split.valid]
    weights[0, split.train] = matches.scored[split.train] * 0.5 ** ((days.max(initial=0) - days) / _HALF_LIFE_DAYS)
    return weights


def _ratings(params: Params, form: Form, means: Any, variances: Any, tempos: np.ndarray, setting: Setting) -> Columns:
    """From (signals, n, 2) beliefs. The rating weighs the signals as a forecast does, on Elo's scale."""
    weights = params["slope"] * _forecast.signal_weights(params, setting)[:, : len(tempos), None]
    rating, spread = (weights * means).sum(axis=0), (np.abs(weights) * np.sqrt(variances)).sum(axis=0)
    columns = {"rating": points(rating), "rating_sd": POINTS_PER_LOGIT * spread}
    if form.scoring is Scoring.GOALS:
        half = params["score_slope"] * rating / 2
        columns |= {"attack": half + tempos, "defence": half - tempos}
    if form.shots:
        columns |= {f"{name}_strength": values for name, values in zip(form.signals, means, strict=True)}
    return columns


_forecast_pairings = quick_jit(_forecast.forecast, static_argnums=3)


@partial(quick_jit, static_argnums=2)
def _tapes(params: Params, played: Played, form: Form) -> _forecast.Tapes:
    return _forecast.run(params, played, form)[0]


@partial(quick_jit, static_argnums=3)
def _evaluate(free: Params, played: Played, weights: jax.Array, shape: tuple[Form, int, int]) -> tuple[Losses, Params]:
    def objective(free: Params) -> tuple[jax.Array, Losses]:
        _, said = _forecast.run(constants(free, priors(*shape), jnp), played, shape[0])
        outcome_loss, loss = _forecast.losses(said, played, shape[0])
        prior = jnp.sum(jnp.concatenate([values.ravel() for values in free.values()]) ** 2) / 2
        total = (jnp.sum(weights[0] * loss) + prior) / jnp.maximum(jnp.abs(weights[0]).sum(), 1)
        train = jnp.sum(weights[1] * outcome_loss) / jnp.maximum(weights[1].sum(), 1)
        return total, Losses(total, train, jnp.sum(weights[2] * outcome_loss) / weights[2].sum())

    gradient, losses = jax.grad(objective, has_aux=True)(free)
    return losses, gradient
