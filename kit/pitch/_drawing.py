"""A drawn pitch with its labels, and values of its cells on it."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._geometry import CELL, CENTRE_SPOT, GOAL_WIDTH, LENGTH, SHAPE, WIDTH

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text

SIDE_COLOURS = ("#1f66a8", "#c2570c")  # dark enough to read as text
_LINES: dict[str, Any] = {"color": "0.25", "linewidth": 0.9, "zorder": 3}
_CIRCLE, _PENALTY_SPOT = 10, 12
_BOXES = ((18, 44), (6, 20), (-2, GOAL_WIDTH))  # depth and width
_FIGURE_INCHES = (7, 6.2)  # a pitch with room for its title and its colour bar
_MARGIN = 3  # yards around the lines, which hold the goals
_BAR_YARDS, _TICK_POINTS = 7, 22  # that a colour bar and its numbers take below the pitch
_LINE_HEIGHT = 1.3  # in font sizes


class Attack(NamedTuple):
    """A team, and the way that it plays in a picture."""

    team: str
    leftward: bool

    def __str__(self) -> str:
        return f"← {self.team} attack to the left" if self.leftward else f"{self.team} attack to the right →"


def draw_pitch(ax: "Axes | None", title: str, attacks: Sequence[Attack]) -> "Axes":
    """Seen from above, with a side that attacks to the right having its left wing at the top.

    All text stands above or below the pitch, so that a narrow picture has its whole width for it.
    """
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=_FIGURE_INCHES, layout="constrained")[1]
    above = 0.0  # points
    for attack in reversed(attacks):
        label = _note(ax, str(attack), (0.5, 1), above, va="bottom", color=SIDE_COLOURS[attack.leftward])
        above += _height(label)
    fit_text(ax, ax.set_title(title, fontsize="medium", fontweight="bold", y=1, pad=above + 6))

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
    ax.set(xlim=(-_MARGIN, LENGTH + _MARGIN), ylim=(WIDTH / 2 + 2, -WIDTH / 2 - 2), aspect="equal", anchor="N")
    ax.set_axis_off()
    return ax


def write_below(ax: "Axes", lines: Sequence[tuple[str, str]]) -> None:
    """Lines of text under a pitch, each with its colour."""
    below = 2.0  # points
    for text, colour in lines:
        below += _height(_note(ax, text, (0.5, 0), -below, va="top", color=colour))
    _reserve_below(ax, below)


def fit_text(ax: "Axes", text: "Text") -> "Text":
    """Break a label into lines no longer than the axes' side. Names stay text: `$x$` would be set as a formula.

    Matplotlib's own wrapping goes by the figure's edge, and never breaks a long word.
    """
    text.set_parse_math(False)
    side, lines = int(text.get_rotation() != 0), text.get_text().split("\n")
    room, letters = _room(ax)[side], max(map(len, lines))
    while letters > 1 and (length := text.get_window_extent().size[side]) > room:
        letters = max(1, min(letters - 1, int(letters * room / length) + 2))
        text.set_text("\n".join(textwrap.fill(line, letters, break_on_hyphens=False) for line in lines))
    return text


def points_per_yard(ax: "Axes") -> float:
    """Of a pitch on these axes, before the figure is laid out."""
    return float(min(_room(ax) / [LENGTH + 2 * _MARGIN, WIDTH + 2 * _MARGIN]) * 72 / ax.figure.dpi)


def add_scale(ax: "Axes", colours: Any, label: str, **options: Any) -> None:
    """A colour bar that keeps to the foot of the pitch, in any layout."""
    bar = ax.figure.colorbar(colours, cax=ax.inset_axes((0.1, -0.06, 0.8, 0.04)), orientation="horizontal", **options)
    bar.ax.locator_params(axis="x", nbins=6)
    bar.set_label(label)
    _reserve_below(ax, _BAR_YARDS * points_per_yard(ax) + _TICK_POINTS + _height(fit_text(ax, bar.ax.xaxis.label)))


def as_image(cells: np.ndarray) -> np.ndarray:
    """A value for each cell, with y down the rows and x along them."""
    return cells.reshape(SHAPE).T


def draw_shares(ax: "Axes", shares: np.ndarray, highest: float) -> "Axes":
    """A heat map of the share of time in each cell, on a scale up to `highest` times an even spread."""
    x, y = np.arange(SHAPE[0] + 1) * CELL, np.arange(SHAPE[1] + 1) * CELL - WIDTH / 2
    times = as_image(shares) * shares.size
    mesh = ax.pcolormesh(x, y, times, cmap="YlOrRd", vmin=0, vmax=highest, rasterized=True)
    add_scale(ax, mesh, "time spent; 1 is an even spread", extend="max" if times.max() > highest else "neither")
    return ax


def _note(ax: "Axes", text: str, place: tuple[float, float], raised: float, **style: Any) -> "Text":
    note = ax.annotate(text, place, (0, raised), "axes fraction", "offset points", ha="center", **style)
    return fit_text(ax, note)


def _reserve_below(ax: "Axes", points: float) -> None:
    """Matplotlib's layouts measure labels from the axes' box, and leave too little where the pitch does not fill it."""

    def box(_: object) -> Any:
        return ax.get_position(original=True).transformed(ax.figure.transSubfigure)

    ax.annotate(" ", (0.5, 0), (0, -points), box, "offset points", va="bottom", annotation_clip=False)


def _height(text: "Text") -> float:
    """In points."""
    return (text.get_text().count("\n") + 1) * float(text.get_fontsize()) * _LINE_HEIGHT


def _room(ax: "Axes") -> np.ndarray:
    """The width and height that the axes were given, in pixels."""
    return np.multiply(ax.get_position(original=True).size, ax.figure.bbox.size)
