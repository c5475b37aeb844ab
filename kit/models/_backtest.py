"""Walk-forward forecasts of several models on the same matches."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from kit._messages import KitError
from kit.markets import Markets
from kit.results import ResultsSource
from kit.tables import parse_date

from ._asking import read_for
from ._comparison import Backtest
from ._expected import SCORE_COLUMNS
from ._hindsight import warn_of_hindsight
from ._matches import Matches, day_numbers
from ._model import Model
from ._prior import Prior
from ._registry import DEFAULT_MODEL, make_model
from ._split import Date
from ._walk_forward import USUAL_GROWTH, walk_forward

Models: TypeAlias = Model | str | Sequence[Model | str] | Mapping[str, Model | str]


_MARKETS = {"odds": "odds", "closing odds": "closing_odds"}  # each label, and how its columns end


def backtest(
    results: ResultsSource,
    models: Models = DEFAULT_MODEL,
    *,
    start: Date,
    end: Date | None = None,
    refit: bool = True,
    markets: bool | Markets = False,
    progress: bool = True,
) -> Backtest:
    """Forecast each match from `start` to `end`, both included, from earlier dates only.

    Args:
        results: anything that `read_results` reads.
        models: one or more, by name or as unfitted or fitted objects, which are left as they are; a dict labels them.
            The prior is always added, and so are the bookmaker's odds where the results have them.
        start: the first date to forecast.
        end: the last; by default that of the results.
        refit: learn the parameters again whenever the history has grown by a tenth. Without it they stay as they were
            at `start`, and only the ratings move.
        markets: also forecast and score the usual bets on the score, or these `Markets`.
        progress: show a progress bar.

    Returns:
        The forecasts, with their scores and comparisons.

    Raises:
        KitError: if there is no match to forecast or to learn from, two models have one label, or they differ on draws.
    """
    labelled = _label(models)
    choices = {model.draws for model in labelled.values()} - {None}
    if len(choices) > 1:
        raise KitError("found models with and without draws, whose scores cannot be compared")
    source, results = results, read_for(list(labelled.values()), results)
    table = results.matches
    days = day_numbers(table["date"].to_numpy())
    first, stop = int(np.searchsorted(days, day_numbers(parse_date(start, "the backtest's start")))), len(days)
    if end is not None:
        stop = int(np.searchsorted(days, day_numbers(parse_date(end, "the backtest's end")), "right"))
    if not 0 < first < stop:
        raise KitError(
            f"a backtest from {start}{f' to {end}' if end else ''} has no match to "
            f"{'forecast' if first else 'learn from'}; the results are {results}"
        )

    window, growth = slice(first, stop), USUAL_GROWTH if refit else np.inf
    matches = Matches.encode(table.iloc[:stop], next(iter(choices), None), learn_from=first)
    said, learned = {}, {}
    for label, model in labelled.items():
        own = matches.with_covariates(model.covariates)
        if model.context is None and "context" in model.signature() and any(each.context for each in labelled.values()):
            table = read_for([model], source).matches.iloc[:stop]  # without the others' context
            own = Matches.encode(table, matches.draws).with_covariates(model.covariates)
        warn_of_hindsight(own)
        forecasts, params = walk_forward(
            model, own, own.pairings.take(window), growth=growth, scores=bool(markets), progress=progress
        )
        said[label] = forecasts.filter([*matches.outcomes, *(SCORE_COLUMNS if markets else ())])
        learned[label] = model.describe(params, own)
    odds, asked = _odds(matches.table.iloc[window], matches), Markets() if markets is True else markets or None
    return Backtest(results, matches.part(window), said, learned, odds, asked)


def _label(models: Models) -> dict[str, Model]:
    given = [models] if isinstance(models, Model | str) else models
    labelled: dict[str, Model] = {}
    for label, each in given.items() if isinstance(given, Mapping) else ((None, each) for each in given):
        model = make_model(each) if isinstance(each, str) else each
        if (label or model.name) in (*labelled, *_MARKETS):
            raise KitError(f"found a second model called {label or model.name!r}; pass a dict that labels each")
        labelled[label or model.name] = model
    if not labelled:
        raise KitError("found no model to backtest, expected at least one")
    labelled.setdefault("prior", Prior())
    return labelled


def _odds(table: pd.DataFrame, matches: Matches) -> dict[str, np.ndarray]:
    """Inverse odds, scaled to sum to 1; NaN for a match without them."""
    markets = {}
    for label, ending in _MARKETS.items():
        inverse = 1 / table.reindex(columns=[f"{outcome}_{ending}" for outcome in matches.outcomes]).to_numpy(float)
        markets[label] = inverse / inverse.sum(axis=1, keepdims=True)
    return {label: chances for label, chances in markets.items() if np.isfinite(chances).any()}
