"""The one plot style. Matplotlib is imported only when something is drawn."""

import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._messages import KitError
from .tables import atomic_write

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
