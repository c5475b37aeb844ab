"""The Kalman model, as a rule of `RatingModel`."""

from collections.abc import Hashable, Sequence
from typing import Any

import jax
import numpy as np
import pandas as pd

from kit._messages import KitError, count, quote, some, warn
from kit.markets import score_grid
from kit.models import kalman
from kit.models._matches import OUTCOMES, Matches, Pairings, day_numbers
from kit.models._model import Columns
from kit.models._objective import CURVATURE
from kit.models._odds import outcome_chances
from kit.models._priors import Params, Priors
from kit.models._rule import RatingModel
from kit.models._split import Split
from kit.models._sport import Scoring

from . import _filter, _forecast
from ._constants import priors
from ._form import MARKETS, STATISTICS, Form, judge
from ._groups import divisions_of, find_groups
from ._inputs import KalmanReader, Result, Setting

_ODDS = ("none", "earlier", "own")


class Kalman(RatingModel):
    """Ratings with uncertainty, for any sport, whose every constant is learned. See docs/kalman.md.

    A team has a long-run level and a form that fades toward it, with their covariance. Each match is one step of an
    extended Kalman filter on its score, statistics and odds.

    Args:
        draws: whether to forecast draws; by default, if the results hold any.
        odds: `earlier` learns from the odds of earlier matches, `own` also uses each fixture's pre-match odds, and
            `none` uses no odds.
        covariates: numeric columns that are known before each match and tilt it toward one side; or ones that each side
            has, such as `rank` for `winner_rank` and `loser_rank`.
        statistics: further figures that each side has after a match, such as `fouls` or `HF,AF`.
        context: a column of categories, such as maps, for each of which a team has a strength; by default any surface.
        optimizer: any optax optimiser. The default, L-BFGS, needs no tuning.
        max_steps: the most steps that the optimiser takes.
        patience: stop after this many steps without a lower validation loss.

    Raises:
        KitError: for an unknown choice of `odds`.

    Examples:
        >>> from kit.results import simulate_league
        >>> Kalman().fit(simulate_league(teams=10, seasons=8)).form_
        'attack and defence from goals'
    """

    name = "kalman"
    most_matches = 30_000  # the constants are few, so the latest matches settle them, and a fit's time stops growing
    half_life = 15 * 365  # sports change
    tolerance = 1.5e-4  # far below what the constants' own noise costs

    def __init__(
        self,
        *,
        draws: bool | None = None,
        odds: str = "earlier",
        covariates: Sequence[str] = (),
        statistics: Sequence[str] = (),
        context: str | None = None,
        optimizer: Any = None,
        max_steps: int = 150,
        patience: int = 30,
    ) -> None:
        if odds not in _ODDS:
            raise KitError(f"found the odds {quote(odds)}, expected {', '.join(_ODDS)}")
        self.draws, self.odds, self.context = draws, odds, context
        self.covariates, self.statistics = (
            tuple(dict.fromkeys([names] if isinstance(names, str) else names)) for names in (covariates, statistics)
        )
        self.optimizer, self.max_steps, self.patience = optimizer, max_steps, patience

    @property
    def form_(self) -> str:
        """What the model rates and from which signals, as it chose from the training matches."""
        return self.describe(self.params_, self._fitted())

    def scorelines(self, home: object, away: object, **known: Any) -> pd.DataFrame:
        """The chance of each score of one match.

        Args:
            home: the home team.
            away: the away team.
            **known: all that `predict_match` takes.

        Returns:
            A table with the home side's goals down and the away side's across.

        Raises:
            KitError: unless the sport is a low-scoring one, or as `predict_match` does.
        """
        said = self.predict_match(home, away, details=True, **known)
        if "expected_home_score" not in said:
            raise KitError(f"scorelines need a low-scoring sport, but this model rates {self.form_}")
        values = dict(zip(said.index, said.to_numpy(), strict=True))
        chances = np.array([[values.get(outcome, 0.0) for outcome in OUTCOMES]])
        (grid,) = score_grid(chances, np.array([[values["expected_home_score"], values["expected_away_score"]]]))
        return pd.DataFrame(grid, *(pd.RangeIndex(len(grid), name=f"{side}_score") for side in ("home", "away")))

    def describe(self, params: Params, matches: Matches) -> str:
        systems, form = params["league_system"], self._form(params)
        groups = len(np.unique(systems[systems >= 0])) or len(
            np.unique(params["team_group"][params["team_group"] >= 0])
        )
        remarks = {
            "pooled across divisions": divisions_of(systems).any(),
            f"with a level for each of {count(groups, 'league' if len(systems) else 'group')}": groups > 1,
            f"by {self.context or 'surface'}": form.surfaces,
            "totals from the odds of over and under": form.priced_totals,
            "and each fixture's own odds": form.own_odds,
        }
        return ", ".join([str(form), *(remark for remark, holds in remarks.items() if holds)])

    def facts(self, matches: Matches) -> Params:
        return super().facts(matches) | judge(matches, self._candidates) | find_groups(matches)

    def priors(self, facts: Params) -> Priors:
        return priors(facts, self._form(facts))

    def reader(self, facts: Params, matches: Matches) -> KalmanReader:
        return KalmanReader(matches, facts, self._form(facts))

    def reader_key(self, facts: Params) -> Hashable:
        return self._form(facts), *(facts[name].tobytes() for name in ("league_system", "team_group", "usual_length"))

    def shape_of_state(self, facts: Params) -> tuple[int, ...]:
        return kalman.STATE_SIZE, len(self._form(facts).filters)

    def prepare(self, constants: Params, before: Setting, after: Result) -> _filter.Seen:
        return _filter.observe(constants, before, after)

    def update_rule(self, constants: Params, home: Any, away: Any, match: _filter.Seen) -> tuple[Any, Any]:
        if match.counts:
            return _filter.step(home, away, match)
        (home,), (away,) = _filter.step([home], [away], match)
        return home, away

    def say(self, constants: Params, home: Any, away: Any, before: Any) -> dict[str, jax.Array]:
        home, away = (home, away) if before.offsets else ([home], [away])
        return _forecast.forecast(constants, home, away, before)

    def loss(self, constants: Params, said: dict[str, jax.Array], after: Result, log_loss: jax.Array) -> jax.Array:
        return _forecast.loss(constants, said, after, log_loss)

    def migrate(self, params: Params, matches: Matches) -> Params:
        """Format 1 has other constants, so they are learned again from the same matches, and without odds as then.

        Args:
            params: those of the file, which are not used.
            matches: its matches.
        """
        warn("this model file has format 1, so its constants are learned again; save it to spare that next time")
        self.odds, end = "none", matches.before(int(day_numbers(self.fitted_until_)) + 1)
        learned = self.learn(matches, Split.at(end, end, len(matches)), progress=False).params
        return {name: values for name, values in learned.items() if name != CURVATURE}

    def _forecasts(self, pairings: Pairings, details: bool, scores: bool = False) -> Columns:
        if self.odds == "own":
            is_unsound = np.isfinite(pairings.odds).any(axis=1) & np.isnan(outcome_chances(pairings.odds, True)[:, 0])
            if is_unsound.any():
                raise KitError(
                    f"fixture {is_unsound.argmax() + 1}: found the odds {some(pairings.odds[is_unsound.argmax()])}, "
                    "expected none, or those of all outcomes, whose inverses sum to about 1"
                )
        return super()._forecasts(pairings, details, scores)

    @property
    def _candidates(self) -> list[str]:
        return list(dict.fromkeys([*STATISTICS, *self.statistics, *(() if self.odds == "none" else MARKETS)]))

    def _form(self, facts: Params) -> Form:
        signals = tuple(name for name, unit in zip(self._candidates, facts["signal_units"], strict=True) if unit)
        priced_totals = bool(facts["has_priced_totals"]) and self.odds != "none"
        scoring, surfaces = Scoring(int(facts["scoring"])), bool(facts["has_surfaces"])
        return Form(scoring, signals, surfaces, self.odds == "own", priced_totals)
