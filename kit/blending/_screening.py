"""Guards against members that would spoil any blend. Arrays of members are (members, columns, rows)."""

from statistics import median

import numpy as np

from kit._messages import KitError, warn
from kit.submissions import Judging, Kind

OVERRIDE = "if it is meant to be, pass --allow-odd-members (allow_odd_members=True in Python)"
_INVERTED = (0.1, 0.9)  # bounds on the size of a negative correlation that is taken for more than chance
_FEWEST_ROWS = 10
_SCALE_RATIO, _SPREAD_RATIO = 3, 10
_FAR_AHEAD = 10  # median gaps among the rest


def check_scores(losses: np.ndarray, names: list[str]) -> None:
    if not losses.any():
        raise KitError("found only scores of 0, as Kaggle shows before any match is played; use --method mean")
    if len(losses) < 2:
        return
    best, second, *rest = np.sort(losses)
    lead = second - best
    crowded = len(rest) > 1 and lead > max(0.05 * abs(second), _FAR_AHEAD * median(np.array(rest) - second))
    if crowded or 0 <= best < second / 2:
        warn(f"{names[losses.argmin()]}: its score is implausibly far ahead of the rest; check for a typo or a leak")


def copies(sketch: np.ndarray, sums: np.ndarray, losses: np.ndarray) -> dict[int, int]:
    """For each member that repeats another, which one. Of identical files, the worst score is the one believed."""
    originals: list[int] = []
    copied = {}
    for member in np.argsort(-losses, kind="stable").tolist():
        same = (at for at in originals if sums[at] == sums[member] and np.array_equal(sketch[at], sketch[member]))
        if (original := next(same, None)) is None:
            originals.append(member)
        else:
            copied[member] = original
    return copied


def correlations(sketch: np.ndarray) -> np.ndarray:
    """Between members, over rows and columns; zero for a constant member."""
    centred = (sketch - sketch.mean(axis=2, keepdims=True)).reshape(len(sketch), -1)
    sizes = np.linalg.norm(centred, axis=1)
    varies = np.ptp(sketch, axis=2).any(axis=1)
    unit = centred * (varies / np.where(varies, sizes, 1))[:, None]
    return unit @ unit.T


def refuse_odd(sketch: np.ndarray, names: list[str], losses: np.ndarray, judging: Judging) -> None:
    """Stop at a member that is inverted or on another scale. Of two that disagree, the worse scored is blamed."""
    if len(sketch) < 2 or sketch.shape[2] < _FEWEST_ROWS:
        return
    between = correlations(sketch)
    varies = np.diag(between) > 0
    # Each member's correlation with the sum of the others, all standardised.
    shared = between.sum(axis=1) - np.diag(between)
    with_rest = shared / np.sqrt(np.maximum(between.sum() - 2 * shared - np.diag(between), 1e-12))
    worst = int(np.lexsort((-losses, shared.round(9)))[0])
    if with_rest[worst] < -np.clip(4 / np.sqrt(sketch.shape[2]), *_INVERTED):
        raise KitError(
            f"{names[worst]}: seems inverted, with a correlation of {with_rest[worst]:.2f} to the rest; {OVERRIDE}"
        )
    if judging.kind is not Kind.REGRESSION or not varies.any():
        return
    means, spreads = sketch.mean(axis=(1, 2)), sketch.std(axis=(1, 2))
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
