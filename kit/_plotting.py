"""The one plot style. Matplotlib is imported only when something is drawn."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ._messages import KitError
from .tables import atomic_write

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BINS = 10
_FEWEST_IN_A_BIN = 10


def new_axes(ax: "Axes | None", **labels: str) -> "Axes":
    """The caller's axes or new ones, styled, with a `title`, `xlabel` and `ylabel`."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=(9, 4.8), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(alpha=0.25)
    ax.set(**labels)
    return ax


def label_lines(ax: "Axes", lines: Sequence[Any], names: Iterable[str]) -> None:
    """A legend beside the plot. Names stay text: Matplotlib would set `$x$` as a formula."""
    legend = ax.legend(lines, [""] * len(lines), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)


def label_rows(ax: "Axes", names: Sequence[str]) -> None:
    """Names down the side, the first at the top."""
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set_ylim(len(names) - 0.5, -0.5)


def plot_calibration(forecasts: Mapping[str, np.ndarray], truth: np.ndarray, ax: "Axes | None") -> "Axes":
    """For (rows, classes) forecasts by name: how often a class happened, in bins of its forecast chance."""
    ax = new_axes(ax, title="Calibration, with 95% intervals", xlabel="forecast chance", ylabel="observed frequency")
    ax.axline((0, 0), slope=1, color="0.6", linewidth=1)
    lines = []
    for chances in forecasts.values():
        known = np.isfinite(chances)
        bins = np.minimum(chances[known] * _BINS, _BINS - 1).astype(int)
        sizes = np.bincount(bins)
        shown = sizes >= min(_FEWEST_IN_A_BIN, sizes.max())
        said, seen = (np.bincount(bins, values[known])[shown] / sizes[shown] for values in (chances, truth))
        error = 1.96 * np.sqrt(said * (1 - said) / sizes[shown])
        lines.append(ax.errorbar(said, seen, error, marker="o", markersize=4, linewidth=1.3, elinewidth=0.7))
    label_lines(ax, lines, forecasts)
    ax.set(xlim=(0, 1), ylim=(0, 1))
    return ax


def save_plot(ax: "Axes", path: str | os.PathLike[str]) -> None:
    """Write the figure atomically, in the format of the path's suffix, and close it."""
    import matplotlib.pyplot as plt

    figure: Any = ax.get_figure(root=True)
    picture = io.BytesIO()
    try:
        figure.savefig(picture, format=Path(path).suffix[1:].lower() or "png", dpi=130)
    except ValueError as error:
        raise KitError(f"{path}: {error}") from error
    finally:
        plt.close(figure)
    with atomic_write(path) as stream:
        stream.write(picture.getvalue())
