"""What models ask of results and fixtures beyond the usual columns."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from kit._messages import KitError, did_you_mean, quote
from kit.results import Results, ResultsSource, columns_of_sides, read_results
from kit.tables import parse_date

from ._matches import LATEST, OUTCOMES, Matches, Pairings, day_numbers, wanted_instead
from ._split import Date

if TYPE_CHECKING:
    from ._model import Model


def read_for(models: Sequence["Model"], source: ResultsSource, *, also: Sequence[str] = (), **options: Any) -> Results:
    """`read_results`, with the further columns that these models read."""
    covariates = [*(name for model in models for name in model.covariates), *also]
    statistics = [name for model in models for name in model.statistics]
    columns = with_context(models, options.pop("columns", None))
    return read_results(source, columns=columns, covariates=covariates, statistics=statistics, **options)


def with_context(models: Sequence["Model"], columns: Mapping[str, str | None] | None) -> dict[str, str | None]:
    contexts = {model.context for model in models} - {None}
    if len(contexts) > 1:
        raise KitError(f"found the contexts {', '.join(map(quote, contexts))}, expected one for all models")
    return ({"surface": contexts.pop()} if contexts else {}) | dict(columns or {})


def one_pairing(
    matches: Matches, sides: dict[str, Any], known: dict[str, Any], date: Date | None, allow_new: bool
) -> Pairings:
    """A single fixture, checked as one of a table is, but without the time that a table takes."""
    known = {name: value for name, value in known.items() if value is not None}
    _check_numbers(matches, known)
    fixture = sides | known
    for column, names in matches.names.items():
        if column in fixture and len(names) and not allow_new and names.index([fixture[column]])[0] < 0:
            name = str(fixture[column])
            raise KitError(f"found {quote(name)}, expected {wanted_instead(column, name, names)}")
    day = np.array([LATEST if date is None else day_numbers(parse_date(date, "the date"))])
    pairings = matches.pairings_from({name: [value] for name, value in fixture.items()}, day)
    if pairings.sides[0, 0] == pairings.sides[0, 1] < len(matches.teams):
        raise KitError(f"found {quote(sides['home_team'])} on both sides, expected two teams")
    return pairings


def _check_numbers(matches: Matches, known: dict[str, Any]) -> None:
    needed = [
        own for name in matches.covariates for own in ([name] if name in matches.table else columns_of_sides(name))
    ]
    above = {"best_of": 0.0} | {f"{outcome}_odds": 1.0 for outcome in OUTCOMES} | dict.fromkeys(needed, -np.inf)
    allowed = [*above, "league", "surface"]
    for name in known.keys() - set(allowed):
        raise KitError(f"found {quote(name)}{did_you_mean(name, allowed)}, expected some of {', '.join(allowed)}")
    for name in needed:
        if name not in known:
            raise KitError(f"found no value for the covariate {name}; give it as {name}=...")
    for name in known.keys() & above.keys():
        if not isinstance(known[name], Real) or not above[name] < known[name] < np.inf:
            raise KitError(
                f"found {name}={known[name]!r}, expected a number{f' above {above[name]:g}' * (above[name] >= 0)}"
            )
