"""Teams' chances as a heat map."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kit._plotting import label_rows, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INCHES_A_ROW = 0.26  # room for one line of text
_MOST_LABELLED = 40  # columns, beyond which numbers would run into each other


def plot_chances(chances: pd.DataFrame, title: str, ax: "Axes | None" = None) -> "Axes":
    """A heat map of chances, each written in percent where it rounds to 1 or more.

    Args:
        chances: a row for each team, labelled by the index, and a column for each place or round.
        title: of the plot.
        ax: the axes to draw on; by default those of a new figure.

    Returns:
        The axes.
    """
    is_new, values = ax is None, chances.to_numpy(float)
    ax = new_axes(ax, title=title)
    if is_new:
        ax.get_figure(root=True).set_figheight(max(3, 1 + _INCHES_A_ROW * len(chances)))  # type: ignore[union-attr]
    ax.grid(visible=False)
    ax.imshow(values, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    step = -(-values.shape[1] // _MOST_LABELLED)
    ax.set_xticks(range(0, values.shape[1], step), chances.columns[::step], parse_math=False)
    label_rows(ax, [str(label) for label in chances.index])
    for row, column in np.argwhere(values >= 0.005) if step == 1 else ():
        chance = values[row, column]
        text = ">99" if 0.995 <= chance < 1 - 1e-9 else f"{100 * chance:.0f}"
        ax.text(column, row, text, ha="center", va="center", color="white" if chance > 0.6 else "black", size="small")
    return ax
