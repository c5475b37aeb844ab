"""Guards against out-of-fold forecasts that would mislead a fit: holes, leaks, and other scales or classes."""

from dataclasses import replace

import numpy as np

from kit._messages import KitError, count, quote, warn
from kit.submissions import Kind, Template, are_numbers, has_fractions

from .._labelled import FEWEST_ROWS, Labelled
from .._members import Members
from ._reader import missing_forecasts
from ._screening import OVERRIDE

_ROWS = 5_000  # that a guard looks at
_MANY_ZEROS = 0.005  # of the rows
_SCALE_RATIO = 3
_AHEAD, _FAR_AHEAD = 0.7, 0.25  # a member's squared error over that of the best ordinary member
_PERFECT = 1e-4  # and over the truth's variance
_UNLIKE = 2  # how much further from the rest a leaking member is out of fold than on the test set


def without_holes(data: Labelled, rows: Template, allow_odd: bool, notes: list[str]) -> Labelled:
    """Rows that no member forecast, as the first of a split by time, are dropped. Any other hole stops the fit."""
    holes = np.array(
        [np.isnan(values).any(axis=0) | _unforecast(values, data.truth, allow_odd) for values in data.values]
    )
    shared = holes.sum(axis=0) == max(len(holes), 2)
    for name, own in zip(data.names, holes & ~shared, strict=True):
        if own.any():
            raise missing_forecasts(f"{name}, out of fold", own, rows)
    if not shared.any():
        return data
    if (~shared).sum() < FEWEST_ROWS:
        raise missing_forecasts(data.names[0], shared, rows)
    notes.append(f"{count(int(shared.sum()), 'row')} of zeros or empty values in every member left out of the fit")
    return data.take(np.flatnonzero(~shared))


def _unforecast(values: np.ndarray, truth: np.ndarray, allow_odd: bool) -> np.ndarray:
    """Zeros may be meant. They are not where the truth is as usual, and the member otherwise seldom comes near zero."""
    zeros = np.count_nonzero(values, axis=0) == 0
    if (
        allow_odd
        or not max(_MANY_ZEROS * len(zeros), 5) < zeros.sum() < len(zeros)
        or not has_fractions(values[:, ~zeros][:, :1000])
    ):
        return np.zeros_like(zeros)
    has_both_signs = np.nanmin(values) < 0 < np.nanmax(values)
    return zeros & (has_both_signs or np.abs(truth[:, zeros]).mean() > 0.6 * np.abs(truth).mean())


def oriented(data: Labelled, classes: list[str], notes: list[str]) -> Labelled:
    """Check that the members number the classes as the truth's sorted labels do. Of two words, either may be 1."""
    agreement = _standardised(data.values.mean(axis=0)) @ _standardised(data.truth).T / data.rows
    by_chance = 4 / np.sqrt(data.rows)
    against = (np.diag(agreement) < -by_chance) & ((agreement.max(axis=1) > by_chance) | (len(agreement) == 1))
    if not classes or not against.any():
        return data
    if len(data.columns) > 1 or are_numbers(classes):
        raise KitError(
            f"the members' forecasts of {quote(data.columns[against.argmax()])} run against the truth; expected "
            f"classes in sorted order, or columns named after them; {OVERRIDE}"
        )
    notes.append(f"the members are taken as chances of {quote(classes[0])}, since those fit the truth")
    goal = data.goal and replace(data.goal, is_reversed=True)
    return replace(data, truth=1 - data.truth, classes=1 - data.classes, goal=goal)


def leaks(data: Labelled, test: Members) -> dict[str, str]:
    """Name the members that are too good to be honest, and say which to leave out.

    A strong model differs from weak ones as much on the test set as out of fold. One that saw the truth does not.
    """
    past, future, truth = data.some_rows(_ROWS), test.some_rows(_ROWS), data.truth[:, :: -(-data.rows // _ROWS)]
    misses = past - truth
    if data.judging.by_order:  # any scale will do, so each member is put on the truth's
        past, future = _standardised(past), _standardised(future)
        misses = past * (past * truth).mean(axis=2, keepdims=True) + truth.mean(axis=1, keepdims=True) - truth
    errors = (misses**2).mean(axis=(1, 2)) + 1e-300
    apart = _distances(past) / _distances(future)

    def stands_apart(at: int) -> bool:
        behind = np.flatnonzero(errors[at] < _AHEAD * errors)
        usual = np.median(apart[np.ix_(behind, behind)]) if len(behind) else np.inf
        return bool(len(behind)) and np.median(apart[at, behind]) > _UNLIKE * max(usual, 1)

    suspect = np.array([stands_apart(at) for at in range(len(errors))]) | (errors < _PERFECT * truth.var())
    remarks = {}
    for at, name in enumerate(data.names):
        rivals = errors[~suspect & (np.arange(len(errors)) != at)]
        found = f"{name}: its out-of-fold forecasts are too good to be honest"
        if (
            suspect[at]
            and len(rivals)
            and errors[at] < _AHEAD * rivals.min()
            and rivals.min() > 10 * _PERFECT * truth.var()
        ):
            warn(f"{found}, as if it had seen the truth, so it is left out; {OVERRIDE}")
            remarks[name] = "left out: too good to be honest"
        elif errors[at] < (_FAR_AHEAD * rivals.min() if len(rivals) else _PERFECT * truth.var()):
            warn(f"{found}, unless it is a very strong model; check it for a leak")
    return remarks


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=-1, keepdims=True)) / (values.std(axis=-1, keepdims=True) + 1e-300)


def _distances(values: np.ndarray) -> np.ndarray:
    """Between each two members: their typical gap, squared. Absolute gaps keep wild rows from deciding."""
    return np.array([np.abs(values - own).mean(axis=(1, 2)) for own in values]) ** 2 + 1e-300


def refuse_mismatches(data: Labelled, test: Members) -> None:
    """Weights carry over only if a member forecasts the same thing in both of its files, and that is the truth."""
    are_amounts = data.judging.kind is Kind.REGRESSION
    for name, past, own in zip(data.names, data.some_rows(_ROWS), test.some_rows(_ROWS), strict=True):
        if own.size < FEWEST_ROWS:
            break
        if not are_amounts and has_fractions(past) and not has_fractions(own):
            raise KitError(f"{name}: has chances out of fold, but only labels for the test set; expected chances")
        sizes = np.abs(past).mean(), np.abs(own).mean()
        if are_amounts and max(sizes) > _SCALE_RATIO * min(sizes):
            raise KitError(
                f"{name}: has values of about {sizes[0]:.4g} out of fold but {sizes[1]:.4g} for the test set, "
                f"expected one scale; {OVERRIDE}"
            )
    if are_amounts and data.truth.min() >= 0:
        typical, logs = np.median(data.values.mean(axis=(1, 2))), np.log1p(data.truth).mean()
        if np.median(data.truth) > _SCALE_RATIO * logs and abs(typical - logs) < 0.1 * logs:
            raise KitError(f"the members seem to forecast the truth's logarithm; undo that with np.expm1; {OVERRIDE}")
