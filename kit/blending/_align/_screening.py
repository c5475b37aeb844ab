"""Guards against scores and members that would spoil any blend."""

from itertools import combinations

import numpy as np

from kit._messages import KitError, quote, warn
from kit.submissions import Judging, Kind, Metric

from .._members import Members

OVERRIDE = "if it is meant to be, pass --allow-odd-members (allow_odd_members=True in Python)"
PARTIAL = "if a file with only some ids is to replace their values, pass --allow-overrides (allow_overrides=True)"
SCREENED_ROWS = 4_000  # enough to measure a correlation to about 0.02
_INVERTED = (0.1, 0.9)  # bounds on the size of a negative correlation that is taken for more than chance
_SWAPPED = 0.25  # how much better two columns must agree with the other members' once they are exchanged
_FEWEST_ROWS = 10  # with fewer, members can disagree by chance
_SCALE_RATIO = 3  # a member with values this many times larger or smaller than usual is on another scale
_SPREAD_RATIO = 10  # and so is one that varies this many times as much


def placeholders(scores: np.ndarray, from_kaggle: np.ndarray, metric: Metric | None, allow_odd: bool) -> np.ndarray:
    """The members that Kaggle has yet to score. Until a competition has results, it shows 0 for every submission."""
    would_be_perfect = metric is not None and not metric.higher_is_better and metric.range[0] == 0
    return (np.isnan(scores) & from_kaggle) | ((scores == 0) & (from_kaggle | would_be_perfect) & (not allow_odd))


def check_scores(scores: np.ndarray, names: list[str], metric: Metric | None) -> None:
    if not scores.any():
        raise KitError(
            "found only scores of 0 or none, as Kaggle shows before any match is played; "
            "`kit kaggle scores` fetches them once it has rescored, and --method mean needs none"
        )
    low, high = metric.range if metric else (-np.inf, np.inf)
    for name, score in zip(names, scores.tolist(), strict=True):
        if metric and not low <= score <= high:
            fault = "be negative" if score < 0 == low else f"lie outside [{low:g}, {high:g}]"
            raise KitError(f"{name}: found the score {score}, but a score under {metric.name} cannot {fault}")


def screen(members: Members, losses: np.ndarray, allow_odd: bool) -> dict[str, str]:
    """Refuse odd members, and say which others should not count, and why."""
    names, remarks = members.names, {}
    for copy, original in _copies(members.values, losses).items():
        remarks[names[copy]] = f"identical to {names[original]}"
        if losses[copy] != losses[original]:
            warn(f"{names[copy]}: is identical to {names[original]}, whose worse score is taken for both")
    if allow_odd or members.judging.kind is Kind.LABEL or len(names) < 2 or members.rows < _FEWEST_ROWS:
        return remarks
    values = members.some_rows(SCREENED_ROWS)
    swaps = _swaps(values, losses) if members.judging.kind is Kind.MULTI_CLASS else {}
    for at, pair in swaps.items():
        found = f"{names[at]}: seems to have {' and '.join(quote(members.columns[column]) for column in pair)} swapped"
        if not losses.any() or len(names) < 3:  # leaving one out takes scores, and a majority
            raise KitError(f"{found}, given the other members; {OVERRIDE}")
        warn(f"{found}, so it is left out; {OVERRIDE}")
        remarks[names[at]] = "left out: its columns seem swapped"
    kept = [at for at in range(len(names)) if at not in swaps]
    _refuse_odd(values[kept], [names[at] for at in kept], losses[kept], members.judging)
    return remarks


def _copies(values: np.ndarray, losses: np.ndarray) -> dict[int, int]:
    """For each member that repeats another, which one. Of identical files, the worst score counts."""
    originals: list[int] = []
    copied = {}
    for member in np.argsort(-losses, kind="stable").tolist():
        # The first rows tell most files apart.
        alike = (at for at in originals if np.array_equal(values[at, :, :100], values[member, :, :100]))
        if (original := next((at for at in alike if np.array_equal(values[at], values[member])), None)) is None:
            originals.append(member)
        else:
            copied[member] = original
    return copied


def _swaps(values: np.ndarray, losses: np.ndarray) -> dict[int, tuple[int, int]]:
    """The members with two classes that each follow the other's column in the rest, and those columns."""
    if values.shape[1] < 3:  # of two classes, a swap is an inversion
        return {}
    centred = values - values.mean(axis=2, keepdims=True)
    unit = centred / np.maximum(np.linalg.norm(centred, axis=2, keepdims=True), 1e-9)
    pairs = np.array(list(combinations(range(values.shape[1]), 2)))
    trusted, swaps = list(np.argsort(-losses, kind="stable")), {}
    while len(trusted) > 1:
        own = unit[trusted]
        agreement = own @ (own.sum(axis=0) - own).swapaxes(1, 2) / (len(own) - 1)  # (members, own column, theirs)
        first, second = pairs.T
        gains = np.minimum(
            agreement[:, first, second] - agreement[:, first, first],
            agreement[:, second, first] - agreement[:, second, second],
        ).round(9)
        member, pair = np.unravel_index(gains.argmax(), gains.shape)
        if gains.max() < _SWAPPED + 4 / np.sqrt(values.shape[2]):
            break
        swaps[int(trusted.pop(member))] = tuple(pairs[pair].tolist())
    return swaps


def correlations(values: np.ndarray) -> np.ndarray:
    """Between members, over rows and columns; zero for a constant member."""
    centred = (values - values.mean(axis=2, keepdims=True)).reshape(len(values), -1)
    sizes = np.linalg.norm(centred, axis=1)
    varies = np.ptp(values, axis=2).any(axis=1)
    unit = centred * (varies / np.where(varies, sizes, 1))[:, None]
    return unit @ unit.T


def _refuse_odd(values: np.ndarray, names: list[str], losses: np.ndarray, judging: Judging) -> None:
    """Stop at a member that is inverted or on another scale. Of two that disagree, the worse scored is blamed."""
    between = correlations(values)
    varies = np.diag(between) > 0
    # Each member's correlation with the sum of the others, all standardised.
    shared = between.sum(axis=1) - np.diag(between)
    with_rest = shared / np.sqrt(np.maximum(between.sum() - 2 * shared - np.diag(between), 1e-12))
    worst = int(np.lexsort((-losses, shared.round(9)))[0])
    if with_rest[worst] < -np.clip(4 / np.sqrt(values.shape[2]), *_INVERTED):
        raise KitError(
            f"{names[worst]}: seems inverted, with a correlation of {with_rest[worst]:.2f} to the rest; {OVERRIDE}"
        )
    if judging.kind is not Kind.REGRESSION or not varies.any():
        return
    means, spreads = values.mean(axis=(1, 2)), values.std(axis=(1, 2))
    sizes = np.hypot(means, spreads)
    by_size = np.flatnonzero(varies)[np.argsort(sizes[varies])]
    usual = by_size[len(by_size) // 2] if len(by_size) > 2 else by_size[losses[by_size].argmin()]
    unlike = (sizes > _SCALE_RATIO * sizes[usual]) | (sizes < sizes[usual] / _SCALE_RATIO)
    odd = (unlike & (np.abs(means - means[usual]) > spreads[usual] / 2)) | (spreads > _SPREAD_RATIO * spreads[usual])
    if odd.any():
        at = int(odd.argmax())
        raise KitError(
            f"{names[at]}: seems to be on another scale, with values of {means[at]:.4g} ± {spreads[at]:.4g} where "
            f"{names[usual]} has {means[usual]:.4g} ± {spreads[usual]:.4g}; {OVERRIDE}"
        )
