"""Blends that were submitted. Each one's real score is a test of the members' scores and of the split."""

from collections.abc import Iterable

import numpy as np

from kit._messages import some, warn
from kit.submissions import Kind

from .._members import Members, to_scale
from ._leaderboard import Estimate, NotApplicableError

_FITTED_ROWS = 5_000  # on which a blend's weights are solved for
_SAME = 1e-6  # the relative difference within which weights give a file back


def made_of_others(members: Members, blends: Iterable[str]) -> dict[str, dict[str, float]]:
    """For each of these blends that is just a pool of the other members, their weights.

    The weights are solved for, since the members may have other labels than in its recipe. One that was also shifted or
    clipped has something of its own, and stays a member.
    """
    assert members.judging.metric is not None
    pool, kind, found = members.judging.metric.pool, members.judging.kind, {}
    waiting = [name for name in blends if name in members.names]
    if not waiting or len(waiting) == len(members.names):
        return {}
    points = to_scale(members.some_rows(_FITTED_ROWS), pool, kind)
    if pool == "geometric" and kind is Kind.MULTI_CLASS:  # a product is renormalised, which adds a number to each row
        points = points - points.mean(axis=1, keepdims=True)
    points = points.reshape(len(points), -1)
    others = [at for at, name in enumerate(members.names) if name not in waiting]
    for name in waiting:
        own, weights = members.names.index(name), np.zeros(len(points))
        weights[others] = np.linalg.lstsq(points[others].T, points[own])[0]
        is_pool = weights.any() and (pool == "geometric" or abs(weights.sum() - 1) < _SAME)
        if is_pool and np.allclose(members.pooled(pool, weights), members.values[own], rtol=_SAME, atol=1e-12):
            found[name] = {members.names[at]: weights[at] for at in others if abs(weights[at]) > _SAME / 1000}
        else:
            others.append(own)
    return found


def compare(predicted: dict[str, Estimate], scores: dict[str, float], remedy: str = "") -> list[str]:
    """A line for each submitted blend that scored as predicted. Raises `NotApplicableError` if one did not."""
    if missed := [name for name, estimate in predicted.items() if estimate.is_refuted_by(scores[name])]:
        warn(f"{missed[-1]}: scored {scores[missed[-1]]}; {predicted[missed[-1]].beside(scores[missed[-1]])}{remedy}")
        raise NotApplicableError(f"the real score of {some(missed, most=2)} refutes its prediction")
    return [f"{name} scored {scores[name]}; {estimate.beside(scores[name])}" for name, estimate in predicted.items()]
