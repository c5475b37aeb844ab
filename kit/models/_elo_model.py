"""The Elo model: the pure functions of `elo`, with starting values, priors and constraints for fitting them."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from kit._messages import KitError, quote

from . import elo, engine
from ._compute import pad, padded_size, precise_cpu
from ._fitting import Learned, Losses, Params, Training, minimise
from ._matches import DRAW, OUTCOMES, Matches, Pairings
from ._model import Columns, Model
from ._ratings import points
from ._split import Split
from ._xla import quick_jit

RULES = {"zero-sum": elo.ZERO_SUM, "notebook": elo.NOTEBOOK}

# Standard deviations of the weak priors that keep a fit to a few matches finite.
_EDGE_SPREAD = {"home_advantage": 0.5, "newcomer_handicap": 0.5}
_LOG_SPREAD = {"k": 1.0, "slope": 0.1, "draw_width": 2.0}
_TYPICAL = {"k": 0.1, "slope": 1.0, "draw_width": 0.5}


class _Data(NamedTuple):
    schedule: engine.Schedule
    games: elo.Games
    newcomer: np.ndarray  # (teams,)


class Elo(Model):
    """Elo ratings whose K, slope, draw width, home advantage and initial ratings are learned by gradient.

    Args:
        draws: whether to forecast draws; by default, if the results hold any.
        rule: `zero-sum`, or `notebook` for the source notebook's exact forecast and update.
        initial_spread: the prior's standard deviation for initial ratings, in logits. They are fitted to the
            very matches that they then forecast, so a wide prior can make K too small for the future.
        optimizer: any optax optimiser. The default, L-BFGS, needs no tuning.
        max_steps: the most steps that the optimiser takes.
        patience: stop after this many steps without a lower validation loss.

    >>> from kit.results import simulate_league
    >>> model = Elo().fit(simulate_league())
    >>> model.predict_match("Team 01", "Team 02").index.tolist()
    ['home', 'draw', 'away']
    """

    name = "elo"

    def __init__(
        self,
        *,
        draws: bool | None = None,
        rule: str = "zero-sum",
        initial_spread: float = 0.2,
        optimizer: Any = None,
        max_steps: int = 1000,
        patience: int = 100,
    ) -> None:
        super().__init__(draws=draws)
        if rule not in RULES:
            raise KitError(f"found the rule {quote(rule)}, expected {' or '.join(RULES)}")
        if not 0 < initial_spread < np.inf:
            raise KitError(f"found the initial spread {initial_spread}, expected a positive number")
        self.rule = rule
        self.initial_spread = initial_spread
        self.training = Training(optimizer, max_steps, patience)

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"rule": self.rule, "initial_spread": self.initial_spread} | self.training.settings

    def learn(self, matches: Matches, split: Split, *, progress: bool, start: Params | None = None) -> Learned:
        start, scale = _starting_point(matches, split, self.initial_spread)
        masks = np.zeros((2, matches.size))
        for mask, rows in zip(masks, split, strict=False):
            mask[rows] = matches.scored[rows]
        rule = RULES[self.rule]
        with precise_cpu():
            data, masks = jax.device_put((_data(matches), tuple(masks)))
            evaluate = partial(
                _evaluate, data=data, masks=masks, spread=self.initial_spread, rule=rule, draws=matches.draws
            )
            free, loss_path = minimise(evaluate, start, scale, self.training, progress)
        params = _constrain(free, rule, matches.draws, np)
        params["initial"] = params["initial"][: len(matches.teams)]
        return Learned({name: np.asarray(values) for name, values in params.items()}, loss_path)

    def forecast(self, params: Params, matches: Matches, pairings: Pairings) -> Columns:
        size = padded_size(len(pairings.day))
        home, away = pad(self._tape(params, matches)[matches.slots(pairings)], size).T
        at_home = pad(~pairings.neutral, size).astype(float)
        constants = _elo_params(params | {"initial": np.zeros(0)}, np.zeros(0))
        with precise_cpu():
            columns = dict(zip(OUTCOMES, _chances(constants, home, away, at_home, RULES[self.rule]), strict=True))
        ratings = {"home_rating": points(params["slope"] * home), "away_rating": points(params["slope"] * away)}
        return {name: np.array(values)[: len(pairings.day)] for name, values in (columns | ratings).items()}

    def strengths(self, params: Params, matches: Matches) -> Columns:
        return {"rating": points(params["slope"] * matches.after_each(self._tape(params, matches)))}

    def _tape(self, params: Params, matches: Matches) -> np.ndarray:
        data = _data(matches)
        padded = _elo_params(params | {"initial": pad(params["initial"], matches.team_slots)}, data.newcomer)
        with precise_cpu():
            return np.asarray(_ratings(padded, data.schedule, data.games, RULES[self.rule]))


_ratings = quick_jit(elo.ratings, static_argnums=3)


@partial(quick_jit, static_argnums=4)
def _chances(params: elo.Params, home: jax.Array, away: jax.Array, at_home: jax.Array, rule: elo.Rule) -> elo.Chances:
    return rule.chances(params, home, away, at_home)


def _data(matches: Matches) -> _Data:
    sides, neutral = matches.pairings.sides, matches.pairings.neutral
    newcomer = np.ones(matches.team_slots)
    newcomer[sides[: matches.before(matches.opening_end())]] = 0
    games = elo.Games(result=pad(1 - matches.outcome / 2, matches.size), at_home=pad(1.0 - neutral, matches.size))
    return _Data(matches.schedule, games, newcomer)


def _starting_point(matches: Matches, split: Split, initial_spread: float) -> tuple[Params, dict[str, float]]:
    """Values to start from, and the scale on which each moves."""
    outcome = matches.outcome[split.train]
    draw_rate = ((outcome == DRAW).sum() + 1) / (len(outcome) + 4)
    draw_width = 2 * np.arctanh(draw_rate)  # gives that rate between equal teams
    start = _TYPICAL | {"draw_width": draw_width, "home_advantage": 0.0, "newcomer_handicap": 0.0}
    scale = {"k": 0.05, "slope": 0.05, "draw_width": 0.3 * draw_width**0.5, "home_advantage": 0.3}
    # A team's own matches are few among all, so its rating must move further to matter as much.
    scale |= {"newcomer_handicap": 1.0, "initial": 0.1 * initial_spread * (len(outcome) + 1) ** 0.5}
    arrays = {name: np.asarray(value, float) for name, value in start.items()}
    return arrays | {"initial": np.zeros(matches.team_slots)}, scale


def _constrain(free: Any, rule: elo.Rule, draws: bool, xp: Any = jnp) -> Any:
    """Positive values by a smooth `abs`. Unlike `exp`, it lets the notebook's optimisers work as they are."""
    params = free | {name: xp.sqrt(free[name] ** 2 + 1e-12) for name in _TYPICAL}
    if not draws:
        params["draw_width"] = xp.zeros(())
    elif rule is elo.NOTEBOOK:  # its draw has a chance only while twice the width exceeds the advantage
        params["draw_width"] += xp.maximum(free["home_advantage"], 0) / 2
    return params


def _elo_params(params: Any, newcomer: Any) -> elo.Params:
    initial = params["initial"] - params["newcomer_handicap"] * newcomer
    return elo.Params(initial, *(params[name] for name in elo.Params._fields[1:]))


def _negative_log_prior(free: Any, initial_spread: float) -> jax.Array:
    # The prior is on logits: on bare ratings, a steeper slope would escape it.
    scores = [free["slope"] * free["initial"] / initial_spread]
    scores += [free[name] / spread for name, spread in _EDGE_SPREAD.items()]
    for name, spread in _LOG_SPREAD.items():
        scores.append(jnp.log((free[name] ** 2 + 1e-12) / _TYPICAL[name] ** 2) / (2 * spread))
    return jnp.sum(jnp.stack([jnp.sum(score**2) for score in scores])) / 2


@partial(quick_jit, static_argnames=("rule", "draws"))
def _evaluate(
    free: Params, data: _Data, masks: Any, spread: float, rule: elo.Rule, draws: bool
) -> tuple[Losses, Params]:
    def objective(free: Params) -> tuple[jax.Array, Losses]:
        params = _elo_params(_constrain(free, rule, draws), data.newcomer)
        losses = elo.log_losses(params, data.schedule, data.games, rule)
        train, valid = (jnp.sum(losses * mask) for mask in masks)
        size = jnp.maximum(masks[0].sum(), 1)
        total = (train + _negative_log_prior(free, spread)) / size
        return total, Losses(total, train / size, valid / masks[1].sum())

    gradient, losses = jax.grad(objective, has_aux=True)(free)
    return losses, gradient
