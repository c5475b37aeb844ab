"""What was learned, in the paper's terms: tables of weights, and a map of the teams."""

from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kit._plotting import new_axes
from kit.models._priors import Params

from . import _predicates
from ._template import CONTRAST, SHARED

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BODY = ["side", "type", "matches", "atom", "opponent_type"]
_MEANINGS = {1: "strength"}
_LABEL_PLACES = [(x, y) for y in (0, 8, -8, 16, -16) for x in (5, -5)]  # in points, nearest first


def rule_weights(params: Params) -> pd.DataFrame:
    types = range(len(params["newcomer"]) + 1)
    trust = np.array([1, *[params.get("trust", 1)] * (len(types) - 1)])
    home, away = _by_side(params, "pair")
    pair = (home + away.swapaxes(1, 2)) * np.outer(trust, trust)
    bodies: list[tuple[object, ...]] = list(product(["home"], types, ["this"], ["played"], types))
    weights = pair.reshape(2, -1)
    if "history" in params:
        anywhere, contrast = np.moveaxis(np.stack(_by_side(params, "history"), axis=1), 3, 0)
        history = np.stack([anywhere + contrast, anywhere - contrast], axis=3) * trust[:, None, None, None]
        bodies += product(["home", "away"], types, ["earlier home", "earlier away"], ["played", "outcome"], types)
        weights = np.hstack([weights, history.reshape(2, -1)])
    table = pd.DataFrame(bodies, columns=_BODY).assign(edge=weights[0], draw=weights[1])
    return table[weights.any(axis=0)].reset_index(drop=True)


def _by_side(params: Params, rules: str) -> tuple[np.ndarray, np.ndarray]:
    """What the host's rules and the visitor's add to the home side's edge and to the draw."""
    shared, contrast = params[rules][SHARED], params["hosted"] * params[rules][CONTRAST]
    edge, draw = shared - contrast
    return shared + contrast, np.stack([-edge, draw])


def predicate_weights(params: Params, predicates: Sequence[str]) -> pd.Series:
    weights = pd.Series(params["outcome"], _predicates.fact_names(params))[_predicates.in_use(params, predicates)]
    if "recency" in predicates:
        recency = pd.Series(np.exp(params["recency"]), [f"recency > {n}" for n in _predicates.RECENCY_ROUNDS])
        weights = pd.concat([weights, recency])
    return weights.rename("weight").rename_axis("predicate")


def plot(points: pd.DataFrame, dimensions: tuple[int, int], ax: "Axes | None") -> "Axes":
    """`points` has a row for each team, and a column for each of the two dimensions."""
    across, up = (f"dimension {at}" + (f" ({_MEANINGS[at]})" if at in _MEANINGS else "") for at in dimensions)
    ax = new_axes(ax, title="Team embeddings", xlabel=across, ylabel=up)
    ax.scatter(points.iloc[:, 0], points.iloc[:, 1], s=22)
    ax.margins(0.12)
    figure: Any = ax.get_figure(root=True)
    figure.draw_without_rendering()  # settles the layout, so that labels can be measured
    dots = ax.transData.transform(points.to_numpy())
    taken: list[Any] = []
    for team, point in zip(points.index, points.to_numpy(), strict=True):
        label = ax.annotate(team, point, (0, 0), textcoords="offset points", va="center", size=8, parse_math=False)
        for place in [*_LABEL_PLACES, _LABEL_PLACES[0]]:
            label.set(position=place, ha="left" if place[0] > 0 else "right")
            box = label.get_window_extent()
            if not box.count_overlaps(taken) and not box.padded(2).count_contains(dots):
                break
        taken.append(box)
    return ax
