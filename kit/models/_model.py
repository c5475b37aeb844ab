"""The interface that all models share: tables in and out, around three methods on arrays."""

import os
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

from kit._display import Displayed, Section
from kit._messages import KitError
from kit._paths import user_path
from kit.markets import KEY_NUMBERS, Markets
from kit.results import Fixtures, Results, ResultsSource, Teams, read_fixtures
from kit.tables import Source, fingerprint, refuse_overwrite, unchanged

from . import _ratings, _store
from ._asking import one_pairing, read_for, with_context
from ._expected import SCORE_COLUMNS, forecast_with_scores
from ._fitting import Learned
from ._forecaster import Forecaster
from ._hindsight import warn_of_hindsight
from ._labels import read_labelled
from ._matches import OUTCOMES, Matches, Pairings, day_numbers
from ._objective import CURVATURE
from ._priors import Params
from ._scoring import mean_scores
from ._split import Date, Split, split_matches
from ._walk_forward import walk_forward

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Columns = dict[str, np.ndarray]

MODELS: dict[str, type["Model"]] = {}

_FEATURE_GROWTH = 1.5  # features start at the first match, so the usual growth would take many more fits


class Model(Forecaster, Displayed):
    """The interface of every model. Settings go to the constructor and data to `fit`.

    What was learned ends in an underscore. A subclass writes `learn` and `forecast`. If it sets `name`, `load_model`
    and the command line know it by that. A method that needs a fit raises `KitError` before there is one.

    Args:
        draws: whether to forecast draws; by default, if the results hold any.

    Attributes:
        results_: the matches that the model knows, and the rows that it last set aside.
        params_: the learned parameters, by name.
        scores_: log loss, RPS, Brier score and accuracy on each split.
        loss_path_: the training and validation log loss at each step.
        fitted_until_: the last date that had a say in the parameters.
    """

    name: ClassVar[str]
    forecasts_in_blocks: ClassVar[bool] = False  # so that any number of pairings takes the same compiled code
    knows_teams: ClassVar[bool] = True
    draws: bool | None = None
    # The further columns that it reads.
    covariates: Sequence[str] = ()
    statistics: Sequence[str] = ()
    context: str | None = None
    results_: Results
    params_: Params
    scores_: pd.DataFrame
    loss_path_: pd.DataFrame
    fitted_until_: np.datetime64
    _matches: Matches
    _origin: _store.Origin | None = None
    _updated = False

    def __init__(self, *, draws: bool | None = None) -> None:
        self.draws = draws

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        is_built_in = cls.__module__.startswith("kit.")
        if "name" not in vars(cls):
            if is_built_in:  # a base of others
                return
            cls.name = cls.__name__.casefold()
        earlier = MODELS.get(cls.name.casefold())
        if earlier is not None and earlier.__module__.startswith("kit.") and not is_built_in:
            cls.name = f"{cls.__module__.strip('_')}.{cls.name}"  # or files of the kit's own would open as this one
        MODELS[cls.name.casefold()] = cls

    @abstractmethod
    def learn(self, matches: Matches, split: Split, *, progress: bool, start: Params | None = None) -> Learned:
        """For a subclass to write: learn the parameters from the training matches, which may be none.

        Args:
            matches: all matches, as arrays in date order.
            split: the slices `train`, `valid` and `test` of them. The validation matches may stop the learning early.
            progress: show a progress bar.
            start: the parameters of a shorter history, to begin from.

        Returns:
            The parameters by name, and a table of the losses at each step.
        """

    @abstractmethod
    def forecast(self, params: Params, matches: Matches, pairings: Pairings) -> Columns:
        """For a subclass to write: forecast each pairing from the matches before its day.

        Args:
            params: what `learn` returned.
            matches: all known matches, as arrays in date order.
            pairings: who plays whom, where and on which day.

        Returns:
            An array by name for the chances of `home`, `draw` and `away`, and then for any details.
        """

    def remembered(self, matches: Matches, known: int) -> int:
        """How many matches a fit draws on. A backtest refits when a share of that many is new.

        Args:
            matches: all matches, in date order.
            known: how many of the first ones the fit is given.
        """
        return known

    def describe(self, params: Params, matches: Matches) -> str:
        """What was learned, in a line.

        Args:
            params: what `learn` returned.
            matches: those that the model knows.
        """
        return ", ".join(f"{name} {value:.4g}" for name, value in params.items() if value.ndim == 0)

    def strengths(self, params: Params, matches: Matches) -> Columns:
        """Both sides' ratings after each match, for tables and plots.

        Args:
            params: what `learn` returned.
            matches: those that the model knows.

        Returns:
            Arrays of shape (matches, 2) by name, starting with `rating`.

        Raises:
            KitError: if the model rates no teams.
        """
        raise KitError(f"the {self.name} model rates no teams; fit one that does, such as elo")

    def migrate(self, params: Params, matches: Matches) -> Params:
        """Today's parameters for those of a file of format 1.

        Args:
            params: those of the file.
            matches: its matches.
        """
        return params

    @property
    def settings(self) -> dict[str, Any]:
        """The constructor's arguments, as a model file stores them: all but an optimiser."""
        return {name: value for name, value in self.get_params().items() if name != "optimizer"}

    @property
    def teams_(self) -> Teams:
        """The teams that it knows: their `names`, and an `index` that finds any spelling or id."""
        return self._fitted().teams

    @property
    def constants_(self) -> dict[str, float]:
        """The learned parameters that are single numbers."""
        return {name: float(value) for name, value in self.params_.items() if value.ndim == 0}

    def fit(
        self,
        results: ResultsSource,
        y: Any = None,
        *,
        valid_from: Date | None = None,
        test_from: Date | None = None,
        valid_fraction: float | None = None,
        test_fraction: float | None = None,
        progress: bool = True,
    ) -> Self:
        """Learn the parameters afresh, by default from every match.

        Validation matches choose the step to keep, and test matches are only scored. Ratings take in them all.

        Args:
            results: anything that `read_results` reads.
            y: for scikit-learn, a label for each row of a DataFrame. They become the `classes_`.
            valid_from: the first date of the validation matches.
            test_from: the first date of the test matches.
            valid_fraction: in place of `valid_from`, their share of all matches, rounded to whole dates.
            test_fraction: likewise, in place of `test_from`.
            progress: show a progress bar.

        Returns:
            The model, fitted.

        Raises:
            KitError: if the results cannot be read, or a split is given twice or leaves no match.
        """
        if y is None:
            results, labels = read_for([self], results), None
        else:
            results, labels = read_labelled(results, y, partial(read_for, [self]))
        dates = results.matches["date"].to_numpy()
        split = split_matches(dates, valid_from, test_from, valid_fraction, test_fraction)
        matches = Matches.encode(results.matches, self.draws, learn_from=split.test.start).with_covariates(
            self.covariates
        )
        warn_of_hindsight(matches)
        self.params_, self.loss_path_ = self.learn(matches, split, progress=progress)
        self.params_.pop(CURVATURE, None)
        self.results_, self._matches, self._origin, self._labels = results, matches, None, labels
        self.fitted_until_ = dates[split.test.start - 1].astype("datetime64[D]")

        forecasts = self.forecast(self.params_, matches, matches.pairings)
        chances = np.column_stack([forecasts[name] for name in matches.outcomes])
        parts = {name: rows for name, rows in split._asdict().items() if rows.stop > rows.start}
        scores = {name: mean_scores(chances[rows], matches.part(rows)) for name, rows in parts.items()}
        self.scores_ = pd.DataFrame.from_dict(scores, orient="index")
        return self

    def update(self, results: ResultsSource) -> Self:
        """Move the ratings by new results, and leave the parameters. A known match counts once, with its new score.

        Args:
            results: anything that `read_results` reads.

        Returns:
            The same model.

        Raises:
            KitError: if the results cannot be read.
        """
        known = self._fitted()
        extended = self.results_.extended(read_for([self], results, known=self.results_))
        self._know(extended, known.draws, known.teams.names, known.leagues.names)
        self._updated = True
        return self

    def predict(
        self,
        fixtures: Source,
        *,
        details: bool = False,
        markets: bool | Markets = False,
        allow_new: bool = False,
        columns: Mapping[str, str | None] | None = None,
        date_format: str | None = None,
        encoding: str | None = None,
    ) -> pd.DataFrame:
        """Forecast fixtures.

        A fixture dated within the results is forecast as it could have been then, as in a backtest.

        Args:
            fixtures: a file or a DataFrame with both teams, and any date and venue.
            details: add what else the model says, such as expected goals and both sides' ratings.
            markets: add the expected scores, and the chances of the usual bets or of these `Markets`.
            allow_new: forecast unknown teams as newcomers, and in unknown leagues, where they would be an error.
            columns: the column for each role that is not found, as for `read_results`.
            date_format: `day-first`, `month-first` or a `strptime` pattern, where the dates cannot settle it.
            encoding: that of a file which is not UTF-8.

        Returns:
            The fixtures' own columns, and then the chances of `home`, any `draw`, and `away`.

        Raises:
            KitError: if the fixtures cannot be read, or name an unknown team or league.
        """
        read = self.read_fixtures(fixtures, columns=columns, date_format=date_format, encoding=encoding)
        forecasts = self._forecasts(self._matches.pairings_of(read, allow_new), details, scores=bool(markets))
        return read.with_columns(_with_markets(forecasts, markets, read.rows))

    def read_fixtures(
        self, fixtures: Source, *, columns: Mapping[str, str | None] | None = None, **options: Any
    ) -> Fixtures:
        """Fixtures as `predict` reads them: with this model's further columns, and by its names and dates.

        Args:
            fixtures: a file or a DataFrame.
            columns: as for `predict`.
            **options: `date_format` and `encoding`, as for `predict`.

        Raises:
            KitError: if they cannot be read.
        """
        columns, known = with_context([self], columns), self._fitted().table
        return read_fixtures(fixtures, columns=columns, covariates=self.covariates, known=known, **options)

    def predict_match(
        self,
        home: object,
        away: object,
        *,
        neutral: bool = False,
        details: bool = False,
        markets: bool | Markets = False,
        allow_new: bool = False,
        date: Date | None = None,
        **known: Any,
    ) -> pd.Series:
        """Forecast one match between two named teams.

        Args:
            home: the home team, or the first at a neutral venue.
            away: the other team.
            neutral: whether neither is at home.
            details: as for `predict`.
            markets: as for `predict`.
            allow_new: as for `predict`.
            date: when it is played; by default after all known results.
            **known: other columns of a fixture, such as `league`, `surface`, `best_of` and each covariate.

        Returns:
            The chances of `home`, any `draw`, and `away`, and then any details and markets.

        Raises:
            KitError: for an unknown team or league.
        """
        matches = self._fitted()
        known = {"surface" if name == self.context else name: value for name, value in known.items()}
        pairings = one_pairing(
            matches, {"home_team": home, "away_team": away, "neutral": neutral}, known, date, allow_new
        )
        forecast = _with_markets(self._forecasts(pairings, details, scores=bool(markets)), markets)
        return pd.Series(
            np.concatenate(list(forecast.values())), _index(tuple(forecast)).view(), name=f"{home} v {away}"
        )

    def features(self, results: "ResultsSource | None" = None, *, progress: bool = True) -> pd.DataFrame:
        """For each match, the numbers that the model had before its day: a table to train another model on.

        Even the parameters behind a row come from earlier days alone. The index is that of `Results.matches`,
        and `predict(fixtures, details=True)` gives the same columns for fixtures.

        Args:
            results: by default, those of the fit.
            progress: show a progress bar.

        Returns:
            A row for each match, with the chances and the model's details.
        """
        if results is None:
            matches = self._fitted()
        else:
            table = read_for([self], results).matches
            matches = Matches.encode(table, self.draws).with_covariates(self.covariates)
        forecasts, _ = walk_forward(self, matches, matches.pairings, growth=_FEATURE_GROWTH, progress=progress)
        return forecasts.drop(columns=[] if matches.draws else "draw").set_axis(matches.table.index)

    @property
    def ratings_(self) -> pd.DataFrame:
        """Each team's rating as of the latest date, its number of matches, the date of its last, and if it is `active`.

        Those that played in the last year are, and come first, best first.
        """
        matches = self._fitted()
        strengths = _ratings.of_each_side(
            self.forecast(self.params_, matches, matches.each_team(matches.pairings.day[-1] + 1))
        )
        if "rating" in strengths:
            return _ratings.current(matches, {name: values[:, 0] for name, values in strengths.items()})
        last = pd.Series(matches.pairings.sides.ravel()).drop_duplicates(keep="last").sort_values().index
        return _ratings.current(
            matches, {name: values.ravel()[last] for name, values in self.strengths(self.params_, matches).items()}
        )

    def history(self, teams: Sequence[object] | str | None = None) -> pd.DataFrame:
        """Teams' ratings over time.

        Args:
            teams: one or more; by default all.

        Returns:
            A row for each team after each of its matches, with `date`, `team` and `rating`.

        Raises:
            KitError: for an unknown team, or a model that rates none.
        """
        matches = self._fitted()
        return _ratings.history(matches, self.strengths(self.params_, matches), teams)

    def plot_ratings(self, teams: Sequence[object] | str | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """A line for each team's `history`.

        Args:
            teams: one or more; by default the best six that played in the last year.
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.
        """
        return _ratings.plot(self.history(_ratings.leaders(self.ratings_) if teams is None else teams), ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model and its matches to one file, which `kit.load_model` reads.

        Args:
            path: the file to write.

        Raises:
            KitError: if the results were read from that file, or another update was saved to it since this model was
                loaded.
        """
        matches = self._fitted()
        refuse_overwrite(path, self.results_.files)
        saved = _store.Saved(
            self.name,
            self.settings,
            matches.draws,
            matches.teams.names,
            matches.leagues.names,
            self.fitted_until_,
            self.params_,
            self.scores_,
            self.loss_path_,
            self.results_,
            self._labels,
        )
        place = user_path(path).resolve()
        # Another update may have been saved since this model was loaded, and would be lost.
        if self._updated and self._origin is not None and self._origin.place == place:
            with unchanged(path, self._origin.fingerprint):
                _store.write(saved, path)
                self._origin = _store.Origin(place, fingerprint(path))
        else:
            _store.write(saved, path)

    @classmethod
    def restore(cls, saved: _store.Saved) -> Self:
        """The fitted model of an opened file. `load_model` calls it.

        Args:
            saved: the file's contents.
        """
        model = cls(**saved.settings)
        model.params_, model.scores_, model.loss_path_ = saved.params, saved.scores, saved.loss_path
        model.fitted_until_, model._origin, model._labels = saved.fitted_until, saved.origin, saved.labels
        model._know(saved.results, saved.draws, saved.teams, saved.leagues)
        if saved.version == 1:
            model.params_ = model.migrate(saved.params, model._matches)
        return model

    def _sections(self) -> list[Section]:
        if not hasattr(self, "_matches"):
            return [f"{self.name}, not fitted"]
        draws = "with draws" if self._matches.draws else "without draws"
        return [f"{self.name}, {draws}: {self.describe(self.params_, self._matches)}", str(self.results_), self.scores_]

    def __str__(self) -> str:
        return Displayed.__repr__(self)

    def _outcomes(self) -> list[str]:
        return self._fitted().outcomes

    def _fitted(self) -> Matches:
        if not hasattr(self, "_matches"):
            raise KitError(f"this {self.name} model is not fitted; call fit(results) first")
        return self._matches

    def _know(self, results: Results, draws: bool, teams: list[str], leagues: list[str]) -> None:
        """Take these results as the history. Known teams and leagues keep the numbers that the parameters use."""
        matches = Matches.encode(results.matches, draws, known_teams=teams, known_leagues=leagues)
        self.results_, self._matches = results, matches.with_covariates(self.covariates)

    def _forecasts(self, pairings: Pairings, details: bool, scores: bool = False) -> Columns:
        matches = self._matches
        forecast = partial(forecast_with_scores, self) if scores else self.forecast
        forecasts = forecast(self.params_, matches, pairings)
        seen = pairings.day <= day_numbers(self.fitted_until_)
        if seen.any():  # the parameters know how these dates ended
            past = walk_forward(self, matches, pairings.take(seen), scores=scores)[0].reindex(columns=list(forecasts))
            forecasts = {name: np.array(values, float) for name, values in forecasts.items()}
            for name, values in forecasts.items():
                values[seen] = past[name]
        further = [
            name for name in forecasts if name not in OUTCOMES and (details or (scores and name in SCORE_COLUMNS))
        ]
        return {name: forecasts[name] for name in matches.outcomes + further}


def _with_markets(forecasts: Columns, markets: bool | Markets, lines: pd.DataFrame | None = None) -> Columns:
    if not markets:
        return forecasts
    priced = (Markets() if markets is True else markets).price(forecasts, lines)
    shown = {name: values for name, values in forecasts.items() if name not in KEY_NUMBERS}
    return shown | {name: values.to_numpy() for name, values in priced.items()}


@lru_cache
def _index(names: tuple[str, ...]) -> pd.Index:
    """Making one takes a good part of the time that a single forecast does."""
    return pd.Index(names)
