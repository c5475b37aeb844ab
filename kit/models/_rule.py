"""The base of every rating model. A subclass gives its rule, and gets all that a `Model` does."""

from abc import abstractmethod
from collections.abc import Hashable
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np

from . import elo
from ._blocks import Rule
from ._compute import precise_cpu
from ._fitting import Learned, Training
from ._history import BLOCK, INITIAL, History
from ._matches import DRAW, OUTCOMES, Matches, Pairings
from ._model import Columns, Model
from ._objective import Taught, learn_constants
from ._priors import Normal, Params, Priors, Scores
from ._ratings import of_each_side, points
from ._reading import Match, Reader
from ._split import Split

_WARM_UP = 0.15  # the share of a limited window that only brings the ratings up to date
_LEAST_GAIN = 0.01  # the smallest tolerance, in nats over all matches, so that a small fit stops too
_MANY_BLOCKS = 6  # a first fit on at least this many blocks starts from a fit to the latest matches
_REHEARSED = 4  # that fit takes one block in this many


class RatingModel(Model):
    """A model in which each team has a state, such as a rating, that its matches move.

    A subclass sets `name` and writes `priors`, `update_rule` and `chances`, in `jax.numpy` and for one match. Its
    constants are then learned by gradient through the whole history. See docs/own-model.md.

    Args:
        draws: whether to forecast draws; by default, if the results hold any.

    Attributes:
        state_shape: of one team's state; by default a single number.
        most_matches: how many of the latest matches the constants are learned from; by default all.
        half_life: the days after which a match counts half in learning them.
        tolerance: the optimiser stops once three steps lower the loss per match by less than this.
    """

    state_shape: ClassVar[tuple[int, ...]] = ()
    most_matches: ClassVar[float] = np.inf
    half_life: ClassVar[float] = np.inf
    tolerance: ClassVar[float] = 1e-6
    forecasts_in_blocks = True
    optimizer: Any = None
    max_steps = 150
    patience = 30

    # The rule.

    @abstractmethod
    def priors(self, facts: Params) -> Priors:
        """The prior of each constant.

        One called `draw_width` is zero where no draw is forecast. One called `initial` has a row for each team.

        Args:
            facts: what `facts` found in the training matches.

        Returns:
            A `Normal` or a `Positive` for each constant, by name.
        """

    def start(self, constants: Params, initial: jax.Array, is_late: jax.Array) -> Any:
        """A team's first state.

        Args:
            constants: the value of each constant of `priors`, by name.
            initial: its row of the constant `initial`, or zeros.
            is_late: 1 for a team that joins after the first 90 days, and else 0.
        """
        return initial

    @abstractmethod
    def update_rule(self, constants: Params, home: Any, away: Any, match: Any) -> tuple[Any, Any]:
        """Both sides' states after one match.

        Args:
            constants: the value of each constant of `priors`, by name.
            home: the home side's state before it.
            away: the away side's.
            match: a `Match` with its result, or whatever `prepare` gives.

        Returns:
            The home side's new state, and the away side's.
        """

    def chances(self, constants: Params, home: Any, away: Any, match: Any) -> elo.Chances:
        """The forecast of one match. `ordered_chances` makes one from an edge.

        Args:
            constants: the value of each constant of `priors`, by name.
            home: the home side's state at the start of the day.
            away: the away side's.
            match: a `Match` without its result.

        Returns:
            The chances of a home win, a draw and an away win.

        Raises:
            NotImplementedError: unless a subclass writes this, or replaces `say`.
        """
        raise NotImplementedError(f"{type(self).__name__} needs a method `chances`")

    def rating(self, constants: Params, state: jax.Array) -> jax.Array:
        """A team's strength in log odds, for tables and plots; by default the first number of its state.

        Args:
            constants: the value of each constant of `priors`, by name.
            state: the team's.
        """
        return state.ravel()[0]

    # What a larger rule may replace too.

    def facts(self, matches: Matches) -> Params:
        """Statistics of the training matches, for the priors.

        Args:
            matches: the training matches, which may be none.

        Returns:
            The number of `teams`, the `draw_rate` and a typical `margin`.
        """
        margins = np.abs(np.diff(matches.scores))
        return {
            "teams": np.array(len(matches.teams), float),
            "draw_rate": np.array(((matches.outcome == DRAW).sum() + 1) / (len(matches) + 4)),
            "margin": np.array(np.sqrt(np.pi / 2) * margins.mean() if margins.any() else 1.0),  # a typical one
        }

    def shape_of_state(self, facts: Params) -> tuple[int, ...]:
        """The shape of a team's state; by default `state_shape`.

        Args:
            facts: what `facts` returned, for a state that depends on them.
        """
        return self.state_shape

    def reader(self, facts: Params, matches: Matches) -> Reader:
        """The object that turns matches into the rule's inputs. Replace it to read more than a `Match`.

        Args:
            facts: what `facts` returned.
            matches: all that the model knows.
        """
        return Reader(matches)

    def reader_key(self, facts: Params) -> Hashable:
        """The facts that the reader depends on. Its inputs are cached while these stay the same.

        Args:
            facts: what `facts` returned.
        """
        return ()

    def prepare(self, constants: Params, before: Any, after: Any) -> Any:
        """Make the `match` of `update_rule`, for many at once. Work that needs no state is quicker here.

        Args:
            constants: the value of each constant of `priors`, by name.
            before: what the reader knows before each match.
            after: what it knows of how each ended.
        """
        return before._replace(**after)

    def say(self, constants: Params, home: Any, away: Any, before: Match) -> dict[str, jax.Array]:
        """Forecast many matches at once; by default from `chances` and `rating`.

        Args:
            constants: the value of each constant of `priors`, by name.
            home: the home sides' states.
            away: the away sides'.
            before: what the reader knows before each match.

        Returns:
            The chances and then any details, by name. A name that starts with `_` is for `loss` alone.
        """
        chances = jax.vmap(self.chances, (None, 0, 0, 0))(constants, home, away, before)
        ratings = (points(jax.vmap(self.rating, (None, 0))(constants, states)) for states in (home, away))
        return dict(zip((*OUTCOMES, "home_rating", "away_rating"), map(jnp.asarray, (*chances, *ratings)), strict=True))

    def loss(self, constants: Params, said: dict[str, jax.Array], after: Any, log_loss: jax.Array) -> jax.Array:
        """Each match's term of the loss that fitting minimises; by default its log loss.

        Args:
            constants: the value of each constant of `priors`, by name.
            said: what `say` returned.
            after: what the reader knows of how each match ended.
            log_loss: that of each match's outcome.
        """
        return log_loss

    # `Model`'s interface, built from the methods above.

    def learn(self, matches: Matches, split: Split, *, progress: bool, start: Params | None = None) -> Learned:
        oldest = matches.before(matches.pairings.day[int(max(split.train.stop - self.most_matches, 0))])
        facts = self.facts(matches.part(slice(oldest, split.train.stop)))
        priors, taught, first = self._priors(facts, matches), self._taught(matches, split, oldest), oldest // BLOCK
        training = Training(
            self.optimizer, self.max_steps, self.patience, max(self.tolerance * taught.weight.sum(), _LEAST_GAIN)
        )
        history, scores, is_small = self._history(facts, matches), Scores(priors), INITIAL not in priors

        def fit(skipped: int, taught: Taught, start: Params | None, progress: bool) -> Learned:
            slope = history.slope(first + skipped, scores.constants(scores.of(start or {})))
            own = Taught(*(values[skipped * BLOCK :] for values in taught))
            return learn_constants(
                slope, priors, own, training, start=start, progress=progress, keep_curvature=is_small
            )

        with precise_cpu():
            # Most steps only learn the objective's curvature, which a fit to the latest matches learns more cheaply.
            blocks, is_plain = split.train.stop // BLOCK - first, self.optimizer is None and not taught.valid.any()
            if start is None and is_small and is_plain and blocks >= _MANY_BLOCKS:
                start = fit(blocks - blocks // _REHEARSED, taught, None, progress=False).params
            constants, path = fit(0, taught, start, progress)
        return Learned(facts | constants, path)

    def forecast(self, params: Params, matches: Matches, pairings: Pairings) -> Columns:
        with precise_cpu():
            return self._history(params, matches).forecast(params, pairings)

    def strengths(self, params: Params, matches: Matches) -> Columns:
        history = self._history(params, matches)
        slots = history.reader.slots(matches.pairings._replace(day=matches.pairings.day + 1))
        slots[:, :2] = history.reader.holders + history.width * np.arange(len(matches))[:, None] + [[0, 1]]
        with precise_cpu():
            return of_each_side(history.forecast(params, matches.pairings, slots))

    def describe(self, params: Params, matches: Matches) -> str:
        return ", ".join(f"{name} {value:.4g}" for name, value in self._single_constants(params, matches).items())

    @property
    def constants_(self) -> dict[str, float]:
        """The learned parameters that are single numbers."""
        return self._single_constants(self.params_, self._fitted())

    def _taught(self, matches: Matches, split: Split, oldest: int) -> Taught:
        """For the whole blocks from that of the oldest match to learn from."""
        end, days = split.train.stop, matches.pairings.day
        rows = np.arange(oldest // BLOCK * BLOCK, -(-split.valid.stop // BLOCK) * BLOCK)
        scored, day = matches.scored.take(rows, mode="clip"), days.take(rows, mode="clip")
        train = scored & (rows < end) & (rows >= (oldest + _WARM_UP * (end - oldest) if oldest else 0))
        weight = train * 0.5 ** (np.maximum(days[end - 1] - day, 0) / self.half_life)
        return Taught(weight, train, scored & (rows >= end) & (rows < split.valid.stop), day * train)

    def _single_constants(self, params: Params, matches: Matches) -> dict[str, float]:
        return {name: float(params[name]) for name in self._priors(params, matches) if params[name].ndim == 0}

    def _priors(self, facts: Params, matches: Matches) -> Priors:
        priors = dict(self.priors(facts))
        return priors if matches.draws or "draw_width" not in priors else priors | {"draw_width": Normal(0.0, 0.0)}

    def _history(self, facts: Params, matches: Matches) -> History:
        """The matches keep their last one, so that refits and forecasts neither read nor filter them again."""
        asked, history = matches.kept.get(self, (None, None))
        if asked is not facts:
            shapes = Scores(self._priors(facts, matches)).shapes
            shapes.pop(INITIAL, None)
            settings = {name: own for name, own in self.settings.items() if name not in ("max_steps", "patience")}
            rule = Rule((type(self), repr(settings)), tuple(shapes.items()), matches.draws, self.clone())
            key = rule, self.reader_key(facts)
            if history is None or matches.kept.get("key") != key:
                history = History(rule, self.reader(facts, matches), self.shape_of_state(facts))
            matches.kept.clear()
            matches.kept.update({self: (facts, history), "key": key})
        return history
