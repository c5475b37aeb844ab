"""A drawn pitch, and values of its cells on it."""

from typing import TYPE_CHECKING, Any

import numpy as np

from kit._plotting import new_axes

from ._geometry import CELL, CENTRE_SPOT, GOAL_WIDTH, LENGTH, SHAPE, WIDTH

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIDE_COLOURS = ("C0", "C1")
_LINES: dict[str, Any] = {"color": "0.25", "linewidth": 0.9, "zorder": 3}
_CIRCLE, _PENALTY_SPOT = 10, 12
_BOXES = ((18, 44), (6, 20), (-2, GOAL_WIDTH))  # depth and width


def draw_pitch(ax: "Axes | None", title: str) -> "Axes":
    """Seen from above, with a side that attacks to the right having its left wing at the top."""
    ax = new_axes(ax)
    ax.set_title(title, parse_math=False, fontsize="medium")
    turn = np.linspace(-1, 1, 61)
    arc = turn * np.arccos((_BOXES[0][0] - _PENALTY_SPOT) / _CIRCLE)
    half = [
        ([0, depth, depth, 0], np.array([-1, -1, 1, 1]) * width / 2) for depth, width in ((LENGTH / 2, WIDTH), *_BOXES)
    ]
    half += [([0, 0], np.array([-1, 1]) * WIDTH / 2)]
    half += [(_PENALTY_SPOT + _CIRCLE * np.cos(arc), _CIRCLE * np.sin(arc))]
    half += [(CENTRE_SPOT[0] - _CIRCLE * np.cos(turn * np.pi / 2), _CIRCLE * np.sin(turn * np.pi / 2))]
    for x, y in half:
        ax.plot(x, y, LENGTH - np.array(x), y, **_LINES)
    ax.plot([_PENALTY_SPOT, CENTRE_SPOT[0], LENGTH - _PENALTY_SPOT], [0, 0, 0], ".", markersize=3, **_LINES)
    ax.set(xlim=(-3, LENGTH + 3), ylim=(WIDTH / 2 + 2, -WIDTH / 2 - 2), aspect="equal")
    ax.set_axis_off()
    return ax


def as_image(cells: np.ndarray) -> np.ndarray:
    """A value for each cell, with y down the rows and x along them."""
    return cells.reshape(SHAPE).T


def draw_shares(ax: "Axes | None", shares: np.ndarray, title: str) -> "Axes":
    """A heat map of the share of time in each cell."""
    ax = draw_pitch(ax, title)
    x, y = np.arange(SHAPE[0] + 1) * CELL, np.arange(SHAPE[1] + 1) * CELL - WIDTH / 2
    mesh = ax.pcolormesh(x, y, as_image(shares) * shares.size, cmap="YlOrRd", vmin=0, rasterized=True)
    ax.figure.colorbar(mesh, ax=ax, shrink=0.75, label="time spent; 1 is an even spread")
    return ax
