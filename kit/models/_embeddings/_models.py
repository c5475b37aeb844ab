"""The two embedding models behind the common interface."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kit._messages import KitError, count, quote
from kit.models import _ratings
from kit.models._fitting import Learned, Training
from kit.models._matches import LATEST, OUTCOMES, Matches, Pairings
from kit.models._model import Columns, Model
from kit.models._priors import Params
from kit.models._split import Split

from . import _forecast, _learning, _predicates, _report
from ._grounding import window_start

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LARGEST_SIZE, _MOST_YEARS = 32, 1000
_TOLERANCE = 0.05  # nats
_TEAMS_IN_A_PLOT = 30


class TeamEmbeddings(Model):
    """What `Embeddings` and `Relational` share: they differ only in whether there are rules over history."""

    predicates: Sequence[str] = ()

    def __init__(
        self,
        *,
        draws: bool | None = None,
        size: int = 3,
        years: float = 5,
        optimizer: Any = None,
        max_steps: int = 150,
        patience: int = 30,
    ) -> None:
        super().__init__(draws=draws)
        if size not in range(1, _LARGEST_SIZE + 1):
            raise KitError(f"found the size {quote(size)}, expected a whole number from 1 to {_LARGEST_SIZE}")
        if not 0 < years <= _MOST_YEARS:
            raise KitError(f"found {quote(years)} years of history, expected more than 0 and at most {_MOST_YEARS:,}")
        self.size, self.years = int(size), float(years)
        self.optimizer, self.max_steps, self.patience = optimizer, max_steps, patience

    @property
    def embeddings_(self) -> pd.DataFrame:
        """Each team's vector as its next match would use it, strongest first: features for another model."""
        matches = self._fitted()
        vectors = self._ahead(self.params_, matches, matches.each_team(LATEST)).embeddings[:, 0]
        table = pd.DataFrame(_dimensions(vectors), pd.Index(matches.teams.names, name="team"))
        return table.sort_values("embedding_1", ascending=False, kind="stable")

    @property
    def rule_weights_(self) -> pd.DataFrame:
        """A row for each rule: its body, and what it adds to the home side's `edge` and to the `draw`."""
        draws = self._fitted().draws
        return _report.rule_weights(self.params_).drop(columns=[] if draws else "draw")

    def plot_embeddings(
        self,
        teams: Sequence[object] | str | None = None,
        *,
        dimensions: Sequence[int] | None = None,
        ax: "Axes | None" = None,
    ) -> "Axes":
        """A labelled map of teams' vectors.

        Args:
            teams: by default the best thirty that played in the last year.
            dimensions: the two to show, counted from 1; by default the first two.
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.

        Raises:
            KitError: for an unknown team or dimension.
        """
        table, known = self.embeddings_, self._fitted().teams
        chosen = list(dimensions or (1, min(2, self.size)))
        if len(chosen) != 2 or not set(chosen) <= set(range(1, self.size + 1)):
            raise KitError(f"found the dimensions {chosen}, expected two from 1 to {self.size}")
        if teams is None:
            shown = _ratings.leaders(self.ratings_, _TEAMS_IN_A_PLOT)
        else:
            shown = [known.names[number] for number in _ratings.number_teams(known, teams)]
        return _report.plot(table.loc[shown, [f"embedding_{at}" for at in chosen]], (chosen[0], chosen[1]), ax)

    def describe(self, params: Params, matches: Matches) -> str:
        rules = f", and rules over {', '.join(self.predicates)}" if self.predicates else ""
        return f"{count(self.size, 'number')} for each team from a {self.years:g}-year history{rules}"

    def remembered(self, matches: Matches, known: int) -> int:
        return known - int(window_start(matches, known, self._design.span))

    def learn(self, matches: Matches, split: Split, *, progress: bool, start: Params | None = None) -> Learned:
        training = Training(self.optimizer, self.max_steps, self.patience, _TOLERANCE)
        return _learning.Learner(self._design, training, matches, split, progress).learn(start or {})

    def forecast(self, params: Params, matches: Matches, pairings: Pairings) -> Columns:
        said = self._ahead(params, matches, pairings)
        return dict(zip(OUTCOMES, said.chances, strict=True)) | _ratings.by_side(_strengths(said))

    def strengths(self, params: Params, matches: Matches) -> Columns:
        # A team's fitted embedding shows from its last match before the fit, if the fit remembered that match.
        fit = _forecast.learned_matches(params, matches)
        next_match = matches.after_each(np.asarray(matches.schedule.read_by)) // 2
        remembered = np.arange(len(matches))[:, None] >= fit - self.remembered(matches, fit)
        evenings = matches.pairings._replace(day=matches.pairings.day + 1)
        return _strengths(_forecast.forecast(self._design, params, matches, evenings, remembered & (next_match >= fit)))

    @property
    def _design(self) -> _learning.Design:
        return _learning.Design(self.size, int(np.ceil(365.25 * self.years)), self.predicates)

    def _ahead(self, params: Params, matches: Matches, pairings: Pairings) -> _forecast.Forecast:
        after_fit = pairings.day[:, None].repeat(2, axis=1) > params["last_day"]
        return _forecast.forecast(self._design, params, matches, pairings, after_fit)


class Embeddings(TeamEmbeddings):
    """A learned vector for each team, and a weight on each pair of home and away dimensions. See docs/embeddings.md.

    After the paper "Lifted Relational Team Embeddings for Predictive Sport Analytics".

    Args:
        draws: whether to forecast draws; by default, if the results hold any.
        size: the number of dimensions.
        years: how far back a fit looks.
        optimizer: any optax optimiser. The default, L-BFGS, needs no tuning.
        max_steps: the most steps that the optimiser takes.
        patience: stop after this many steps without a lower validation loss.

    Raises:
        KitError: for a size outside 1 to 32, or years that are not above 0 and at most 1,000.

    Examples:
        >>> from kit.results import simulate_league
        >>> Embeddings().fit(simulate_league(teams=10, seasons=8)).embeddings_.shape
        (10, 3)
    """

    name = "embeddings"


class Relational(TeamEmbeddings):
    """Team embeddings, with learned rules over both sides' earlier matches. See docs/embeddings.md.

    After the paper "Lifted Relational Team Embeddings for Predictive Sport Analytics".

    Args:
        predicates: what the rules may know of an earlier match: `all`, `paper` (win, draw and loss), or any of win,
            draw, loss, scored, conceded, goal_difference and recency.
        **settings: those of `Embeddings`. Its `years` is also how far back the rules look.

    Raises:
        KitError: for an unknown predicate, or a setting that `Embeddings` refuses.

    Examples:
        >>> from kit.results import simulate_league
        >>> Relational(predicates="paper").fit(simulate_league(teams=10, seasons=8)).predicate_weights_.index.tolist()
        ['win', 'draw', 'loss']
    """

    name = "relational"

    def __init__(self, *, predicates: str | Sequence[str] = "all", **settings: Any) -> None:
        super().__init__(**settings)
        self.predicates = _predicates.choose(predicates)

    @property
    def predicate_weights_(self) -> pd.Series:
        """What each fact adds to a match's `outcome`, and the factor by which each step of recency discounts it."""
        self._fitted()
        return _report.predicate_weights(self.params_, self.predicates)


def _dimensions(vectors: np.ndarray) -> Columns:
    return {f"embedding_{at + 1}": vectors[..., at] for at in range(vectors.shape[-1])}


def _strengths(said: _forecast.Forecast) -> Columns:
    return {"rating": _ratings.points(said.ratings), **_dimensions(said.embeddings)}
