"""The Elo model: the pure functions of `elo`, with their priors."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from kit._messages import KitError, quote

from . import elo
from ._matches import Matches
from ._priors import Normal, Params, Positive, Priors
from ._reading import Match
from ._rule import RatingModel

RULES = {"zero-sum": elo.ZERO_SUM, "notebook": elo.NOTEBOOK}


class Elo(RatingModel):
    """Elo ratings whose K, slope, draw width, home advantage and initial ratings are learned by gradient.

    After the notebook "Rating and Predicting (e)Sports Competition With Jax", with a zero-sum update. For ratings h and
    a, and a result of 1, 1/2 or 0:

        edge   = slope x (h - a) + home_advantage
        p_home = sigmoid(edge - draw_width)
        p_away = sigmoid(-edge - draw_width)
        step   = k x (result - p_home - p_draw / 2), which h gains and a loses

    Args:
        draws: whether to forecast draws; by default, if the results hold any.
        rule: `zero-sum`, or `notebook` for the source notebook's exact forecast and update.
        initial_spread: the prior's standard deviation for initial ratings, in logits. They are fitted to the very
            matches that they then forecast, so a wide prior can make K too small for the future.
        optimizer: any optax optimiser. The default, L-BFGS, needs no tuning.
        max_steps: the most steps that the optimiser takes.
        patience: stop after this many steps without a lower validation loss.

    Raises:
        KitError: for an unknown rule, or a spread that is not positive.

    Examples:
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
        if rule not in RULES:
            raise KitError(f"found the rule {quote(rule)}, expected {' or '.join(RULES)}")
        if not 0 < initial_spread < np.inf:
            raise KitError(f"found the initial spread {initial_spread}, expected a positive number")
        self.draws, self.rule, self.initial_spread = draws, rule, initial_spread
        self.optimizer, self.max_steps, self.patience = optimizer, max_steps, patience

    def priors(self, facts: Params) -> Priors:
        return {
            "k": Positive(0.1),
            "slope": Positive(1.0, 0.1),
            "draw_width": Positive(2 * np.arctanh(facts["draw_rate"])),  # gives that rate between equal teams
            "home_advantage": Normal(0.0, 0.5),
            "newcomer_handicap": Normal(0.0, 0.5),
            "initial": Normal(np.zeros(int(facts["teams"])), self.initial_spread),
        }

    def start(self, constants: Params, initial: jax.Array, is_late: jax.Array) -> jax.Array:
        # `initial` is in logits: as a bare rating, it could escape its prior by a steeper slope.
        return initial / constants["slope"] - constants["newcomer_handicap"] * is_late

    def update_rule(self, constants: Params, home: jax.Array, away: jax.Array, match: Match) -> Any:
        return RULES[self.rule].update(self._params(constants), home, away, elo.Games(match.result, match.at_home))

    def chances(self, constants: Params, home: jax.Array, away: jax.Array, match: Match) -> elo.Chances:
        return RULES[self.rule].chances(self._params(constants), home, away, match.at_home)

    def rating(self, constants: Params, state: jax.Array) -> Any:
        return constants["slope"] * state

    def migrate(self, params: Params, matches: Matches) -> Params:
        """Convert format 1, whose initial ratings are not scaled by the slope and whose draw width holds `_floor`.

        Args:
            params: those of the file.
            matches: its matches.
        """
        floor = self._floor(params, np) * (params["draw_width"] > 0)
        changed = {"initial": params["initial"] * params["slope"], "draw_width": params["draw_width"] - floor}
        return self.facts(matches) | params | changed

    def _params(self, constants: Any) -> elo.Params:
        width = constants["draw_width"] + self._floor(constants, jnp) * (constants["draw_width"] > 0)
        return elo.Params(jnp.zeros(0), constants["k"], constants["slope"], width, constants["home_advantage"])

    def _floor(self, constants: Params, xp: Any) -> Any:
        """The notebook's draw has a chance only while twice the width exceeds the advantage."""
        return xp.maximum(constants["home_advantage"], 0) / 2 if self.rule == "notebook" else 0.0
