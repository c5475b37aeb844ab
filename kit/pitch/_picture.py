"""A plot as a picture for a web page."""

import base64
import io
from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imsave
from matplotlib.text import Annotation

_PIXELS_AN_INCH = 96  # as CSS counts them
_NARROWEST, _WIDEST = 240, 1200  # CSS pixels; the browser scales a picture to any other width
_SHARPEST = 3  # a screen's pixels in each of those
_CHART_SHAPE = 0.72  # height over width
_ROOM_FOR_LABELS = 8  # inches of spare height; what the labels do not use is cropped
_BORDER = 8  # pixels that the crop leaves around the drawing


def as_picture(draw: Callable[..., Axes], width: float, pixel_ratio: float) -> tuple[str, str]:
    """What `draw(ax=...)` draws, as a PNG in a data URL, and its labels as text for those who cannot see it.

    It has this width, and the height that its labels need: long names add lines, and never shrink the plot.
    """
    inches = np.clip(width, _NARROWEST, _WIDEST) / _PIXELS_AN_INCH
    figure = Figure((inches, inches * _CHART_SHAPE), _PIXELS_AN_INCH * np.clip(pixel_ratio, 1, _SHARPEST))
    canvas = FigureCanvasAgg(figure)
    ax = draw(ax=figure.subplots())
    if ax.get_aspect() == "auto":
        ax.set_box_aspect(_CHART_SHAPE)
    figure.set_figheight(inches + _ROOM_FOR_LABELS)
    figure.set_layout_engine("constrained")
    canvas.draw()  # type: ignore[no-untyped-call]
    pixels, png = np.asarray(canvas.buffer_rgba()), io.BytesIO()  # type: ignore[no-untyped-call]
    inked = np.flatnonzero((pixels != pixels[0, 0]).any(axis=(1, 2)))
    imsave(png, pixels[max(inked[0] - _BORDER, 0) : inked[-1] + _BORDER], format="png")
    labels = [ax.get_title(), *(text.get_text() for text in ax.texts if isinstance(text, Annotation))]
    words = "; ".join(label.replace("\n", " ") for label in labels if label.strip())
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}", words
