"""Routes and heat maps."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kit._plotting import label_lines, label_rows, new_axes

from ._chain import Chain
from ._wording import CAUTION, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_APART = 0.06  # rows between routes, so that those that share a league stay visible


def plot_routes(path: pd.DataFrame, alternatives: pd.DataFrame, chain: Chain, title: str, ax: "Axes | None") -> "Axes":
    """Leagues down the side and ages along the bottom. The best path carries the evidence for each of its moves."""
    ax = new_axes(ax, xlabel="age")
    start, age = path["league"][0], path["age"][0]
    routes = [[start, *route] for route in alternatives["route"]]
    rows = _rows([list(path["league"]), *routes], chain)
    lines = []
    for rank, route in enumerate(routes):
        is_best = rank == 0 and len(path) > 1
        heights = [rows.index(league) + _APART * rank * (step > 0) for step, league in enumerate(route)]
        style = {"linewidth": 3, "markersize": 7, "zorder": 3} if is_best else {"linewidth": 1.3, "markersize": 4}
        lines += ax.plot(age + np.arange(len(route)), heights, marker="o", **style)
    for before, step in zip(path[:-1].itertuples(), path[1:].itertuples(), strict=True):
        middle = (step.age - 0.5, (rows.index(before.league) + rows.index(step.league)) / 2)
        box = {"facecolor": "white", "edgecolor": "C0", "boxstyle": "round"}
        evidence = f"{percent(step.chance)}\n{step.made:,} of {step.total:,}"
        ax.annotate(evidence, middle, ha="center", va="center", fontsize=8, bbox=box, zorder=4)
    label_rows(ax, rows)
    names = [f"{row.league}: {percent(row.target_chance)} from there" for row in alternatives.itertuples()]
    if lines:
        label_lines(ax, lines, names)
    ax.set_xticks(range(age, age + max(map(len, routes), default=1)))
    _add_titles(ax, title)
    return ax


def plot_heat_map(
    chances: pd.DataFrame, made: pd.DataFrame, total: pd.DataFrame, most: int, title: str, ax: "Axes | None"
) -> "Axes":
    rows = np.sort(np.argsort(-total.max(axis=1).to_numpy(), kind="stable")[:most])
    columns = np.sort(np.argsort(-made.iloc[rows].sum().to_numpy(), kind="stable")[:most])
    if (len(rows), len(columns)) != chances.shape:
        title += f" ({len(rows)} of {chances.shape[0]} rows, {len(columns)} of {chances.shape[1]} columns)"
    chances, made, total = (table.iloc[rows, columns] for table in (chances, made, total))
    is_new, ax = ax is None, new_axes(ax, xlabel="to", ylabel="from")
    if is_new:
        ax.figure.set(size_inches=(max(8, 2.5 + 0.75 * len(columns)), max(3.5, 2.2 + 0.42 * len(rows))))
    highest = np.nanmax(chances.to_numpy(float))
    ax.imshow(chances.to_numpy(float), cmap="Blues", vmin=0, vmax=highest, aspect="auto")
    for (row, column), chance in np.ndenumerate(chances.to_numpy(float)):
        if not np.isnan(chance):
            text = f"{percent(chance)}\n{made.iat[row, column]:,.0f}/{total.iat[row, column]:,.0f}"
            is_faint = chance < 0.1 * highest and not made.iat[row, column]
            colour = "white" if chance > 0.6 * highest else "0.6" if is_faint else "black"
            ax.text(column, row, text, ha="center", va="center", fontsize=7.5, color=colour)
    label_rows(ax, [", ".join(name) if isinstance(name, tuple) else name for name in chances.index])
    ax.set_xticks(range(len(columns)), chances.columns, rotation=35, ha="right", parse_math=False)
    ax.grid(False)
    _add_titles(ax, title)
    return ax


def _rows(routes: list[list[str]], chain: Chain) -> list[str]:
    """The leagues from the top down: as the ladder ranks them, and else by how late in a route they come."""
    lateness: dict[str, float] = {}
    for route in routes:
        for step, league in enumerate(route):
            lateness[league] = max(lateness.get(league, 0), step / max(len(route) - 1, 1))
    rows = sorted(lateness, key=lambda league: -lateness[league])
    if chain.ladder is not None:
        places = chain.ladder.places(rows)
        ranked = iter([rows[at] for at in np.argsort(places) if places[at] >= 0])
        rows = [league if place < 0 else next(ranked) for league, place in zip(rows, places, strict=True)]
    return rows


def _add_titles(ax: "Axes", title: str) -> None:
    ax.set_title(title, parse_math=False, pad=20)
    ax.annotate(CAUTION, (0.5, 1.015), xycoords="axes fraction", ha="center", fontsize=8, color="0.4")
