"""The interface that all models share: tables in and out, around three methods on arrays."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from kit._messages import KitError, did_you_mean, quote
from kit.results import Fixtures, Results, ResultsSource, read_fixtures, read_results
from kit.tables import Source, refuse_overwrite

from . import _ratings, _store
from ._fitting import Learned, Params
from ._matches import Matches, Pairings, day_numbers
from ._scoring import by_outcome, mean_scores
from ._split import Date, Split, split_matches
from ._walk_forward import walk_forward

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Model(ABC):
    """Settings go to the constructor and data to `fit`. What was learned ends in an underscore.

    Attributes:
        results_: the matches that the model knows, and the rows that it last set aside.
        params_: the learned parameters, by name.
        scores_: log loss, RPS, Brier score and accuracy on each split.
        loss_path_: the training and validation log loss at each step.
        fitted_until_: the last date that had a say in the parameters.
    """

    name: ClassVar[str]
    results_: Results
    params_: Params
    scores_: pd.DataFrame
    loss_path_: pd.DataFrame
    fitted_until_: np.datetime64
    _matches: Matches

    def __init__(self, *, draws: bool | None = None) -> None:
        self.draws = draws

    @abstractmethod
    def learn(self, matches: Matches, split: Split, *, progress: bool) -> Learned:
        """Parameters from the training matches, which may be none, stopped early on the validation matches."""

    @abstractmethod
    def probabilities(self, params: Params, matches: Matches, pairings: Pairings) -> np.ndarray:
        """(pairings, 3) chances of home, draw and away, each from the matches before its day."""

    def strengths(self, params: Params, matches: Matches) -> dict[str, np.ndarray]:
        """(matches, 2) values of both sides after each match, by name, starting with `rating`."""
        raise KitError(f"the {self.name} model rates no teams; fit one that does, such as elo")

    @property
    def settings(self) -> dict[str, Any]:
        """The constructor's arguments, as a model file stores them."""
        return {"draws": self.draws}

    @property
    def constants_(self) -> dict[str, float]:
        """The learned parameters that are single numbers."""
        return {name: float(value) for name, value in self.params_.items() if value.ndim == 0}

    def fit(
        self,
        results: ResultsSource,
        *,
        valid_from: Date | None = None,
        test_from: Date | None = None,
        valid_fraction: float | None = None,
        test_fraction: float | None = None,
        progress: bool = True,
    ) -> Self:
        """Learn the parameters afresh, by default from every match.

        Validation matches choose the step to keep, and test matches are only scored. Ratings take in them all.
        """
        results = read_results(results)
        dates = results.matches["date"].to_numpy()
        split = split_matches(dates, valid_from, test_from, valid_fraction, test_fraction)
        matches = Matches.encode(results.matches, self.draws, learn_from=split.test.start)
        self.params_, self.loss_path_ = self.learn(matches, split, progress=progress)
        self.results_, self._matches = results, matches
        self.fitted_until_ = dates[split.test.start - 1].astype("datetime64[D]")

        forecasts = self.probabilities(self.params_, matches, matches.pairings)
        parts = {name: rows for name, rows in split._asdict().items() if rows.stop > rows.start}
        scores = {name: mean_scores(forecasts[rows], matches, rows) for name, rows in parts.items()}
        self.scores_ = pd.DataFrame.from_dict(scores, orient="index")
        return self

    def update(self, results: ResultsSource) -> Self:
        """Move the ratings by new results, and leave the parameters. Matches already known count once."""
        known = self._fitted()
        self.results_ = self.results_.extended(read_results(results))
        self._matches = Matches.encode(self.results_.matches, known.draws, known_teams=known.teams.names)
        return self

    def predict(
        self,
        fixtures: Source,
        *,
        allow_new: bool = False,
        columns: Mapping[str, str] | None = None,
        date_format: str | None = None,
    ) -> pd.DataFrame:
        """The fixtures' own columns, and then the chances of `home`, `draw` and `away`.

        A fixture dated within the results is forecast as it could have been then, as in a backtest.

        Args:
            allow_new: forecast unknown teams as newcomers, where they would be an error.
        """
        matches = self._fitted()
        read = read_fixtures(fixtures, columns=columns, date_format=date_format)
        sides = [self._number_side(read, role, allow_new) for role in ("home_team", "away_team")]
        pairings = Pairings(np.column_stack(sides), day_numbers(read.date), read.neutral)
        return read.with_columns(by_outcome(self._forecast(pairings), matches))

    def predict_match(self, home: object, away: object, *, neutral: bool = False, allow_new: bool = False) -> pd.Series:
        """The chances of one match between two named teams."""
        matches = self._fitted()
        if not allow_new:
            _ratings.number_teams(matches.teams, [home, away])
        fixture = pd.DataFrame({"home_team": [home], "away_team": [away], "neutral": neutral})
        return self.predict(fixture, allow_new=True)[matches.outcomes].iloc[0].rename(f"{home} v {away}")

    @property
    def ratings_(self) -> pd.DataFrame:
        """Each team's latest rating, best first, with its number of matches and the date of its last."""
        return _ratings.latest(self.history())

    def history(self, teams: Sequence[object] | str | None = None) -> pd.DataFrame:
        """A row for each team after each of its matches: `date`, `team`, `rating`."""
        matches = self._fitted()
        return _ratings.history(matches, self.strengths(self.params_, matches), teams)

    def plot_ratings(self, teams: Sequence[object] | str | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """The rating history of these teams, or of the best six that played in the last year."""
        return _ratings.plot(self.history(teams), every_team=teams is not None, ax=ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model and its matches to one file, which `kit.load_model` reads."""
        matches = self._fitted()
        refuse_overwrite(path, self.results_.files)
        saved = _store.Saved(
            self.name,
            self.settings,
            matches.draws,
            matches.teams.names,
            self.fitted_until_,
            self.params_,
            self.scores_,
            self.loss_path_,
            self.results_,
        )
        _store.write(saved, path)

    @classmethod
    def restore(cls, saved: _store.Saved) -> Self:
        model = cls(**saved.settings)
        model.params_, model.scores_, model.loss_path_ = saved.params, saved.scores, saved.loss_path
        model.results_, model.fitted_until_ = saved.results, saved.fitted_until
        model._matches = Matches.encode(saved.results.matches, saved.draws, known_teams=saved.teams)
        return model

    def __repr__(self) -> str:
        if not hasattr(self, "_matches"):
            return f"{self.name}, not fitted"
        constants = ", ".join(f"{name} {value:.4g}" for name, value in self.constants_.items())
        scores = self.scores_.to_string(float_format="{:.5f}".format)
        draws = "with draws" if self._matches.draws else "without draws"
        return "\n".join([f"{self.name}, {draws}: {constants}", str(self.results_), scores])

    def _fitted(self) -> Matches:
        if not hasattr(self, "_matches"):
            raise KitError(f"this {self.name} model is not fitted; call fit(results) first")
        return self._matches

    def _number_side(self, fixtures: Fixtures, role: str, allow_new: bool) -> np.ndarray:
        teams, names = self._matches.teams, getattr(fixtures, role)
        numbers = teams.index(names)
        unknown = numbers < 0
        if unknown.any() and not allow_new:
            name = names[unknown.argmax()]
            wanted = f"a known team{did_you_mean(name, teams.names)}; if {quote(name)} is new, {_ratings.ALLOW_NEW}"
            fixtures.table.refuse(fixtures.roles[role], unknown, wanted)
        return np.where(unknown, len(teams), numbers)

    def _forecast(self, pairings: Pairings) -> np.ndarray:
        probabilities = self.probabilities(self.params_, self._matches, pairings)
        seen = pairings.day <= day_numbers(self.fitted_until_)
        if seen.any():  # the parameters know how these dates ended
            probabilities[seen] = walk_forward(self, self._matches, pairings.take(seen), refit=True, progress=True)
        return probabilities
