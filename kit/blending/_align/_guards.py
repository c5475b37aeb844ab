"""Guards against out-of-fold forecasts that would mislead a fit: holes, leaks, and other scales or classes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kit._messages import KitError, count, quote, warn
from kit.submissions import AFFIRMATIVE, Kind, Template, are_numbers, has_fractions
from kit.submissions.losses import ranks

from .._labelled import FEWEST_ROWS, Labelled
from .._members import Members
from ._reader import missing_forecasts
from ._screening import OVERRIDE, correlations

_CHECKED_ROWS = 5_000  # evenly spaced; enough for these checks, and quick at any size
_MANY_ZEROS = 0.005  # a larger share of exact zeros may be rows that were never forecast
_SMALLEST_FOLD = 0.045  # as a share of the rows; just under one fold of twenty
_SCALE_RATIO = 3  # a member's test values may be this many times larger or smaller than its out-of-fold ones
_OWN_GROWTH = 1.5  # and that ratio may differ by this factor from the median member's
_AHEAD = 0.7  # a suspect member is left out if its squared error is under this share of the best other's
_FAR_AHEAD = 0.25  # under this share, any member gets a warning
_PERFECT = 1e-4  # a squared error under this share of the truth's variance is a copy of the truth
_UNLIKE = 2  # how much further from the rest a leaking member is out of fold than on the test set
_ALIKE, _UNRELATED = 0.6, 0.2  # a fall in correlation from above one to below the other means shuffled rows
_TINY = 1e-300  # keeps a divisor above zero
_MORE_ZEROS = 0.05  # a test file has unfilled rows if its share of zeros is this much over twice the usual one
_NEAR_LOGS = 0.1  # forecasts within this share of the truth's mean logarithm are of the logarithm
_LOWER_TRUTH = 0.4  # zeros are meant if the truth is lower in their rows by this share of the mean forecast


def without_holes(data: Labelled, rows: Template, allow_odd: bool, notes: list[str]) -> Labelled:
    """Rows that no member forecast, as the first of a split by time, are dropped. Any other hole stops the fit."""
    holes = np.isnan(data.values).any(axis=1)
    if not allow_odd:
        total = np.nan_to_num(data.values.sum(axis=(0, 1)))
        holes |= [_unforecast(values, data.truth, total) for values in data.values]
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


def _unforecast(values: np.ndarray, truth: np.ndarray, total: np.ndarray) -> np.ndarray:
    """The rows of zeros that a member never forecast, as opposed to clipped. `total` is the sum of all members."""
    zeros = np.count_nonzero(values, axis=0) == 0
    rows, others = np.flatnonzero(zeros), np.nan_to_num(values[:, ~zeros][:, :_CHECKED_ROWS])
    if len(rows) <= max(_MANY_ZEROS * len(zeros), 5) or not has_fractions(others):
        return np.zeros_like(zeros)
    truth_is_usual = others.min() < 0 or truth.mean() - truth[:, zeros].mean() < _LOWER_TRUTH * np.nanmean(values)
    place_among_rest = ranks(total - np.nan_to_num(values).sum(axis=0))[zeros].mean() / len(zeros)
    rest_are_usual = zeros.mean() > _SMALLEST_FOLD and abs(place_among_rest - 0.5) < 1 / np.sqrt(len(rows))
    are_a_block = np.mean(np.diff(rows) == 1) > 0.5
    stand_apart = np.mean(np.abs(others) < others.std() / 4) < zeros.mean() / 4
    return zeros & (truth_is_usual and (rest_are_usual or are_a_block or stand_apart))


def oriented(data: Labelled, classes: list[str], notes: list[str]) -> Labelled:
    """Check that the members follow the truth's rows and its sorted classes. Of two words, either may be 1."""
    mean = np.nan_to_num(data.values.mean(axis=0))
    agreement, by_chance = _standardised(mean) @ _standardised(data.truth).T / data.rows, 4 / np.sqrt(data.rows)
    claimed = min(mean.std() / (data.truth.std() + _TINY), 1)  # the correlation that a calibrated forecast would have
    if claimed > 2 * by_chance and np.abs(agreement).max() < min(claimed / 5, by_chance):
        raise KitError(
            f"the members' forecasts have nothing to do with the truth; expected its order of rows; {OVERRIDE}"
        )
    against = (np.diag(agreement) < -by_chance) & ((agreement.max(axis=1) > by_chance) | (len(agreement) == 1))
    if not classes or not against.any():
        return data
    if len(data.columns) > 1 or are_numbers(classes) or classes[1].casefold() in AFFIRMATIVE:
        raise KitError(
            f"the members' forecasts of {quote(data.columns[against.argmax()])} run against the truth; expected "
            f"classes in sorted order, or columns named after them; {OVERRIDE}"
        )
    notes.append(f"the members are taken as chances of {quote(classes[0])}, since those fit the truth")
    # Where the sample wants 0 and 1 for the words, the members' own class is 1.
    goal = data.goal and replace(data.goal, is_reversed=not are_numbers(data.goal.labels))
    return replace(data, truth=1 - data.truth, classes=1 - data.classes, goal=goal)


def leaks(data: Labelled, test: Members) -> dict[str, str]:
    """Name the members that are too good to be honest, and say which to leave out.

    A strong model differs from weak ones as much on the test set as out of fold. One that saw the truth does not.
    """
    past, future, truth = (
        data.some_rows(_CHECKED_ROWS),
        test.some_rows(_CHECKED_ROWS),
        data.truth[:, :: -(-data.rows // _CHECKED_ROWS)],
    )
    misses = past - truth
    if data.judging.by_order:  # any scale will do, so each member is put on the truth's
        past, future = _standardised(past), _standardised(future)
        misses = past * (past * truth).mean(axis=2, keepdims=True) + truth.mean(axis=1, keepdims=True) - truth
    errors = (misses**2).mean(axis=(1, 2)) + _TINY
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
        has_honest_rivals = len(rivals) and rivals.min() > 10 * _PERFECT * truth.var()
        if suspect[at] and has_honest_rivals and errors[at] < _AHEAD * rivals.min():
            warn(f"{found}, as if it had seen the truth, so it is left out; {OVERRIDE}")
            remarks[name] = "left out: too good to be honest"
        elif errors[at] < (_FAR_AHEAD * rivals.min() if len(rivals) else _PERFECT * truth.var()):
            warn(f"{found}, unless it is a very strong model; check it for a leak")
    return remarks


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=-1, keepdims=True)) / (values.std(axis=-1, keepdims=True) + _TINY)


def _distances(values: np.ndarray) -> np.ndarray:
    """The squared mean absolute gap between each two members. Absolute gaps limit the effect of outliers."""
    return np.array([np.abs(values - own).mean(axis=(1, 2)) for own in values]) ** 2 + _TINY


def refuse_mismatches(data: Labelled, test: Members) -> None:
    """Raise if a member's test and out-of-fold files hold different kinds of forecast, or not the truth's kind."""
    are_amounts = data.judging.kind is Kind.REGRESSION
    if test.rows >= FEWEST_ROWS:
        for at, found in _changes(data.some_rows(_CHECKED_ROWS), test.some_rows(_CHECKED_ROWS), are_amounts):
            raise KitError(f"{data.names[at]}: {found}; expected the same kind of forecast in both; {OVERRIDE}")
    if are_amounts and data.truth.min() >= 0:
        typical, logs = np.median(data.values.mean(axis=(1, 2))), np.log1p(data.truth).mean()
        if np.median(data.truth) > _SCALE_RATIO * logs and abs(typical - logs) < _NEAR_LOGS * logs:
            raise KitError(f"the members seem to forecast the truth's logarithm; undo that with np.expm1; {OVERRIDE}")


def _changes(past: np.ndarray, future: np.ndarray, are_amounts: bool) -> Iterator[tuple[int, str]]:
    """How members differ between their files. The test set itself may differ, so each is held against the rest."""
    sizes = np.array([np.abs(values).mean(axis=(1, 2)) + _TINY for values in (past, future)])
    growth = np.log(sizes[1] / sizes[0])
    zeros = np.array([(values == 0).all(axis=1).mean(axis=1) for values in (past, future)])
    likeness = np.array([np.sort(correlations(values), axis=1)[:, -2:].min(axis=1) for values in (past, future)])
    has_level = np.abs(past.mean(axis=(1, 2))) > sizes[0] / 2  # values around zero have no scale to compare
    by_chance = 4 * (future.std(axis=(1, 2)) / sizes[1] + 1) / np.sqrt(future.shape[2])
    for at in np.argsort(likeness[1] - likeness[0]).tolist():
        if not are_amounts and has_fractions(past[at]) and not has_fractions(future[at]):
            yield at, "has chances out of fold, but only labels for the test set"
        if zeros[1, at] > 2 * zeros[0, at] + _MORE_ZEROS and np.sort(zeros[1])[-2:].min() < zeros[1, at] / 2:
            yield at, f"has {zeros[0, at]:.0%} zeros out of fold, but {zeros[1, at]:.0%} for the test set"
        own_growth = abs(growth[at] - np.median(growth)) > np.log(_OWN_GROWTH) + by_chance[at] / 4 and has_level[at]
        if own_growth or (are_amounts and abs(growth[at]) > np.log(_SCALE_RATIO) + by_chance[at]):
            yield at, f"has values of about {sizes[0, at]:.4g} out of fold but {sizes[1, at]:.4g} for the test set"
        if likeness[0, at] > _ALIKE and likeness[1, at] < _UNRELATED and np.ptp(future[at]):
            yield at, "follows other members out of fold but none on the test set, as if its rows were in another order"
