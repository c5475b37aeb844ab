"""One simulated game on a pitch: the ball's path, the shots, and each goal with its minute."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ._drawing import SIDE_COLOURS, points_per_yard, write_below
from ._geometry import CELL_CENTRES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BUILD_UP = 3  # steps drawn before a shot
_STAR, _STAR_GAP = 6.5, 8.0  # yards across a star, and between the centres of two


def draw_game(ax: "Axes", path: pd.DataFrame, goals: pd.DataFrame, teams: Sequence[str]) -> "Axes":
    """From a game's `trajectory` and `goals`."""
    ax.plot(path["x"], path["y"], color="0.5", linewidth=0.3, alpha=0.3)
    spell = path["event"].ne("").shift(fill_value=False).cumsum()
    places, yard = goals[["x", "y"]].to_numpy(), points_per_yard(ax)
    stars, lines = _kept_apart(places), []
    for team, colour in zip(teams, SIDE_COLOURS, strict=True):
        shots, own = path[(path["team"] == team) & path["event"].isin(["miss", "goal"])], goals["team"] == team
        for shot in shots.index:
            build_up = path[spell == spell[shot]].tail(_BUILD_UP + 1)
            ax.plot(build_up["x"], build_up["y"], color=colour, linewidth=0.9, alpha=0.5)
        misses = shots[shots["event"] == "miss"]
        ax.scatter(misses["x"], misses["y"], (2 * yard) ** 2, colour, edgecolors="white", linewidths=0.5, zorder=4)
        for place, star in zip(places[own], stars[own], strict=True):
            ax.plot(*np.transpose([place, star]), ".-", color="black", linewidth=0.8, markersize=3, zorder=5)
        x, y = stars[own].T
        ax.scatter(x, y, (_STAR * yard) ** 2, colour, marker="*", edgecolors="black", linewidths=0.7, zorder=6)
        if own.any():
            lines.append((f"★ {team}: " + ", ".join(f"{minute}'" for minute in goals["minute"][own]), colour))
    write_below(ax, [*(lines or [("No goals", "black")]), ("★ a goal   ● a miss", "0.35")])
    return ax


def _kept_apart(places: np.ndarray) -> np.ndarray:
    """The same places, with any that an earlier star would hide moved to the nearest free spot."""
    stars = np.empty((0, 2))
    for place in places:
        spots = np.vstack([place, CELL_CENTRES])
        crowded = (np.linalg.norm(spots[:, None] - stars[None], axis=2) < _STAR_GAP).any(axis=1)
        stars = np.vstack([stars, spots[np.lexsort((np.linalg.norm(spots - place, axis=1), crowded))[0]]])
    return stars
