"""Glicko: a rating with a variance that grows while a team is idle."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ._priors import Normal, Params, Positive, Priors
from ._reading import Match
from ._rule import RatingModel
from .elo import Chances, ordered_chances


class Glicko(RatingModel):
    """Glickman's ratings (Applied Statistics 48, 1999), in log odds, with each match as a rating period of its own.

    With g(v) = 1 / sqrt(1 + 3 v / pi^2), a side expects E = sigmoid(g(v') (r - r')) against a rating r' of variance v'.
    A result s gives it the variance 1 / (1 / v + g^2 E (1 - E)), and moves its rating by that times g (s - E).

    Args:
        draws: whether to forecast draws; by default, if the results hold any.
    """

    name = "glicko"
    state_shape = (2,)  # the rating and its variance

    def priors(self, facts: Params) -> Priors:
        return {
            "first_variance": Positive(0.5),
            "daily_variance": Positive(2e-4),
            "slope": Positive(1.0, 0.3),
            "draw_width": Positive(2 * np.arctanh(facts["draw_rate"])),
            "home_advantage": Normal(0.0, 0.5),
            "newcomer_handicap": Normal(0.0, 0.5),
        }

    def start(self, constants: Params, initial: jax.Array, is_late: jax.Array) -> Any:
        return -constants["newcomer_handicap"] * is_late, constants["first_variance"]

    def update_rule(self, constants: Params, home: jax.Array, away: jax.Array, match: Match) -> Any:
        variances = _variances(constants, home, away, match)
        edge = home[0] - away[0] + constants["home_advantage"] * match.at_home

        def moved(rating: jax.Array, variance: jax.Array, other: jax.Array, edge: jax.Array, result: jax.Array) -> Any:
            expected = jax.nn.sigmoid(_g(other) * edge)
            variance = 1 / (1 / variance + _g(other) ** 2 * expected * (1 - expected))
            return rating + variance * _g(other) * (result - expected), variance

        return moved(home[0], *variances, edge, match.result), moved(away[0], *variances[::-1], -edge, 1 - match.result)

    def chances(self, constants: Params, home: jax.Array, away: jax.Array, match: Match) -> Chances:
        edge = home[0] - away[0] + constants["home_advantage"] * match.at_home
        doubt = _g(sum(_variances(constants, home, away, match)))
        return ordered_chances(constants["slope"] * doubt * edge, constants["draw_width"])


def _g(variance: Any) -> jax.Array:
    return jax.lax.rsqrt(1 + 3 * variance / np.pi**2)


def _variances(constants: Params, home: jax.Array, away: jax.Array, match: Match) -> tuple[jax.Array, jax.Array]:
    """After the idle days. Nobody is less known than a newcomer."""
    grown = (
        home[1] + constants["daily_variance"] * match.home_idle,
        away[1] + constants["daily_variance"] * match.away_idle,
    )
    return jnp.minimum(grown[0], constants["first_variance"]), jnp.minimum(grown[1], constants["first_variance"])
