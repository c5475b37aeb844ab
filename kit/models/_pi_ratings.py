"""Pi-ratings: a home and an away rating for each team, moved by goal differences."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ._priors import Normal, Params, Positive, Priors
from ._reading import Match
from ._rule import RatingModel
from .elo import Chances, ordered_chances

_C = 3 / np.log(10)  # the paper's c = 3, for natural logarithms
_FOOTBALL_MARGIN = 1.7  # goals


class PiRatings(RatingModel):
    """Constantinou and Fenton's ratings (Journal of Quantitative Analysis in Sports 9, 2013).

    A rating r expects a lead of 10^(|r| / 3) - 1 goals over an average side. An error e in the expected difference
    moves both ratings that were used by `learning_rate` x 3 log10(1 + |e|), and the other two by `carry_over` times
    that. At a neutral venue a team has the mean of its two. Other sports' margins are scaled to football's.

    Args:
        draws: whether to forecast draws; by default, if the results hold any.
    """

    name = "pi-ratings"
    state_shape = (2,)  # at home and away

    def priors(self, facts: Params) -> Priors:
        return {
            "learning_rate": Positive(0.035, 0.7),  # the paper's lambda
            "carry_over": Normal(0.7, 0.2),  # and its gamma
            "goal": Normal(facts["margin"] / _FOOTBALL_MARGIN, 0.0),
            "slope": Positive(1.0, 0.5),
            "draw_width": Positive(2 * np.arctanh(facts["draw_rate"])),
            "home_advantage": Normal(0.0, 0.5),
            "newcomer_handicap": Normal(0.0, 0.5),
        }

    def start(self, constants: Params, initial: jax.Array, is_late: jax.Array) -> jax.Array:
        return initial - constants["newcomer_handicap"] * is_late

    def update_rule(self, constants: Params, home: jax.Array, away: jax.Array, match: Match) -> Any:
        error = (match.home_score - match.away_score) / constants["goal"] - _expected(home, away, match)
        step = constants["learning_rate"] * _C * jnp.sign(error) * jnp.log1p(jnp.abs(error))
        used = _used(match)
        shares = used + constants["carry_over"] * (1 - used)
        return home + step * shares, away - step * shares[::-1]

    def chances(self, constants: Params, home: jax.Array, away: jax.Array, match: Match) -> Chances:
        edge = constants["slope"] * _expected(home, away, match) + constants["home_advantage"] * match.at_home
        return ordered_chances(edge, constants["draw_width"])

    def rating(self, constants: Params, state: jax.Array) -> Any:
        return constants["slope"] * _lead(state.mean())


def _used(match: Match) -> jax.Array:
    """How much of the first side's home and away ratings a match uses."""
    return jnp.stack([1 + match.at_home, 1 - match.at_home]) / 2


def _lead(rating: jax.Array) -> jax.Array:
    return jnp.sign(rating) * jnp.expm1(jnp.abs(rating) / _C)


def _expected(home: jax.Array, away: jax.Array, match: Match) -> jax.Array:
    return _lead((_used(match) * home).sum()) - _lead((_used(match)[::-1] * away).sum())
