"""One side's offence laid over the other's defence."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kit._messages import KitError

from ._drawing import as_image, draw_pitch, draw_shares
from ._dynamics import at_minutes
from ._geometry import CELL_X, CELL_Y, MINUTES
from ._occupancy import boltzmann

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EVERY_MINUTE = np.arange(MINUTES) + 0.5
_ARROWS = slice(2, None, 5)
_ARROW_SECONDS = 1.6


@dataclass(frozen=True, eq=False, repr=False)
class Field:
    """The potential that moves the ball while `attacker` has it, attacking toward x = 120.

    Tables have a row for each y and a column for each x. Without a `minute`, they give the mean over the match.
    """

    attacker: str
    defender: str
    noise: float  # sigma, in yards per root second
    _potential: np.ndarray
    _force: np.ndarray

    def potential(self, minute: float | None = None) -> pd.DataFrame:
        """V, in square yards a second, from zero at its lowest."""
        values = at_minutes(self._potential, _minutes(minute)).mean(axis=0)
        return _table(values - values.min())

    def force(self, minute: float | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The ball's mean velocity along x and along y, in yards a second: minus the potential's gradient."""
        along, across = at_minutes(self._force, _minutes(minute)).mean(axis=0).T
        return _table(along), _table(across)

    def stationary(self, minute: float | None = None) -> pd.DataFrame:
        """The Boltzmann distribution: the share of time in each cell, if the attacker never lost the ball or shot."""
        return _table(boltzmann(at_minutes(self._potential, _minutes(minute)), self.noise).mean(axis=0))

    def plot(self, minute: float | None = None, *, ax: "Axes | None" = None) -> "Axes":
        """The potential's contours, and the force as arrows."""
        ax = draw_pitch(ax, f"{self}, {_when(minute)}")
        ax.figure.colorbar(self._draw(ax, minute), ax=ax, shrink=0.75, label="potential; the ball runs downhill")
        return ax

    def plot_over_time(self, minutes: Sequence[float] = (5, 20, 40, 50, 70, 85)) -> "Axes":
        """A new figure with the field at each of these minutes, on one scale. Returns its first axes."""
        import matplotlib.pyplot as plt

        if not len(minutes):
            raise KitError("found no minutes to plot, expected at least one")
        rows, columns = -(-len(minutes) // 3), min(len(minutes), 3)
        figure = plt.figure(figsize=(4 * columns + 1, 2.9 * rows + 0.4), layout="constrained")
        figure.suptitle(str(self), parse_math=False)
        axes = [draw_pitch(figure.add_subplot(rows, columns, at + 1), _when(when)) for at, when in enumerate(minutes)]
        contours = [self._draw(ax, minute) for ax, minute in zip(axes, minutes, strict=True)]
        figure.colorbar(contours[0], ax=axes, shrink=0.75, label="potential")
        return axes[0]

    def plot_stationary(self, minute: float | None = None, *, ax: "Axes | None" = None) -> "Axes":
        shares = self.stationary(minute).to_numpy().T.ravel()
        return draw_shares(ax, shares, f"Boltzmann distribution\n{self}, {_when(minute)}")

    def __repr__(self) -> str:
        return f"{self.attacker} attacking {self.defender}"

    def _draw(self, ax: "Axes", minute: float | None) -> Any:
        from matplotlib.ticker import MaxNLocator

        # Every minute has the same levels and the same scale of arrows, so that plots can be compared.
        highest = np.ptp(at_minutes(self._potential, np.arange(MINUTES + 1)), axis=1).max()
        levels = MaxNLocator(16).tick_values(0, max(highest, 1))
        contours = ax.contourf(CELL_X, CELL_Y, self.potential(minute), levels, cmap="YlGnBu_r", alpha=0.75)
        along, across = (part.to_numpy()[_ARROWS, _ARROWS] for part in self.force(minute))
        scale: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1 / _ARROW_SECONDS}
        ax.quiver(CELL_X[_ARROWS], CELL_Y[_ARROWS], along, across, width=0.003, pivot="mid", zorder=4, **scale)
        return contours


def _minutes(minute: float | None) -> np.ndarray:
    if minute is not None and not 0 <= minute <= MINUTES:
        raise KitError(f"found the minute {minute}, expected 0 to {MINUTES}")
    return _EVERY_MINUTE if minute is None else np.array([float(minute)])


def _when(minute: float | None) -> str:
    return "whole match" if minute is None else f"minute {minute:g}"


def _table(cells: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(as_image(cells), pd.Index(CELL_Y, name="y"), pd.Index(CELL_X, name="x"))
