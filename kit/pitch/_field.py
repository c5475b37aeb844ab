"""One side's offence laid over the other's defence."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kit._messages import KitError, quote

from ._drawing import Attack, add_scale, as_image, draw_pitch, draw_shares
from ._dynamics import at_minutes
from ._geometry import CELL_X, CELL_Y, LENGTH, MINUTES
from ._occupancy import boltzmann

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EVERY_MINUTE = np.arange(MINUTES) + 0.5
_ARROWS = slice(2, None, 5)
_ARROW_SECONDS = 1.6
_LETTERS_A_COLUMN = 32  # of the title above several pitches


@dataclass(frozen=True, eq=False, repr=False)
class Field:
    """The potential that moves the ball while `attacker` has it, attacking toward x = 120.

    Tables have a row for each y and a column for each x. Without a `minute`, they give the mean over the match.

    Plots agree with those of a `Simulation`: the away side attacks to the left, and any other to the right. Their
    colours mean the same at every minute, and for both sides of the match.

    Attributes:
        attacker: the team with the ball.
        defender: the other team.
        noise: sigma, the size of the ball's random motion, in yards per root second.
    """

    attacker: str
    defender: str
    noise: float
    _potential: np.ndarray
    _force: np.ndarray
    _reply: np.ndarray  # the potential while the defender has the ball
    _is_away: bool

    def potential(self, minute: float | None = None) -> pd.DataFrame:
        """The potential V in each cell, in square yards a second, from zero at its lowest.

        Args:
            minute: from 0 to 90; by default, the mean over the match.

        Raises:
            KitError: for any other minute.
        """
        values = at_minutes(self._potential, _minutes(minute)).mean(axis=0)
        return _table(values - values.min())

    def force(self, minute: float | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The ball's mean velocity along x and along y, in yards a second: minus the potential's gradient.

        Args:
            minute: as for `potential`.
        """
        along, across = at_minutes(self._force, _minutes(minute)).mean(axis=0).T
        return _table(along), _table(across)

    def stationary(self, minute: float | None = None) -> pd.DataFrame:
        """The Boltzmann distribution: the share of time in each cell, if the attacker never lost the ball or shot.

        It is in proportion to exp(-2 V / sigma^2).

        Args:
            minute: as for `potential`.
        """
        return _table(boltzmann(at_minutes(self._potential, _minutes(minute)), self.noise).mean(axis=0))

    def plot(self, minute: float | None = None, *, toward: str | None = None, ax: "Axes | None" = None) -> "Axes":
        """The potential's contours, and the force as arrows.

        Args:
            minute: from 0 to 90; by default, the mean over the match.
            toward: `left` or `right`, the way that the attacker plays; by default left for the away side alone.
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.

        Raises:
            KitError: for any other minute or way.
        """
        attack = self._attack(toward)
        ax = draw_pitch(ax, f"Potential and force, {_when(minute)}\n{self}", [attack])
        add_scale(ax, self._draw(ax, minute, attack), "potential; the ball runs downhill")
        return ax

    def plot_over_time(
        self, minutes: Sequence[float] = (5, 20, 40, 50, 70, 85), *, toward: str | None = None
    ) -> "Axes":
        """A new figure with what `plot` draws at each of several minutes.

        Args:
            minutes: one or more, from 0 to 90.
            toward: as for `plot`.

        Returns:
            The figure's first axes.

        Raises:
            KitError: for no minutes, or as `plot` does.
        """
        import matplotlib.pyplot as plt

        if not len(minutes):
            raise KitError("found no minutes to plot, expected at least one")
        attack, rows, columns = self._attack(toward), -(-len(minutes) // 3), min(len(minutes), 3)
        figure = plt.figure(figsize=(4 * columns + 1, 3.2 * rows + 0.4), layout="constrained")
        figure.suptitle(textwrap.fill(str(self), _LETTERS_A_COLUMN * columns), parse_math=False, fontweight="bold")
        axes = [figure.add_subplot(rows, columns, at + 1) for at in range(len(minutes))]
        for ax, minute in zip(axes, minutes, strict=True):
            contours = self._draw(draw_pitch(ax, _when(minute), [attack]), minute, attack)
        figure.colorbar(contours, ax=axes, shrink=0.75, label="potential")
        return axes[0]

    def plot_stationary(
        self, minute: float | None = None, *, toward: str | None = None, ax: "Axes | None" = None
    ) -> "Axes":
        """A heat map of `stationary`.

        Args:
            minute: as for `plot`.
            toward: as for `plot`.
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.
        """
        attack, shares = self._attack(toward), self.stationary(minute).to_numpy().T.ravel()
        ax = draw_pitch(ax, f"Boltzmann distribution, {_when(minute)}\n{self}", [attack])
        highest = boltzmann(self._compared, self.noise).max() * shares.size
        return draw_shares(ax, shares[::-1] if attack.leftward else shares, np.ceil(2 * highest) / 2)

    def __repr__(self) -> str:
        return f"{self.attacker} attacking {self.defender}"

    @cached_property
    def _compared(self) -> np.ndarray:
        """(plots, cells): the potential of either side at every minute. One scale holds them all."""
        return np.vstack([at_minutes(side, np.arange(MINUTES + 1)) for side in (self._potential, self._reply)])

    def _attack(self, toward: str | None) -> Attack:
        if toward not in (None, "left", "right"):
            raise KitError(f"toward: found {quote(toward)}, expected left or right")
        return Attack(self.attacker, self._is_away if toward is None else toward == "left")

    def _draw(self, ax: "Axes", minute: float | None, attack: Attack) -> Any:
        from matplotlib.ticker import MaxNLocator

        levels = MaxNLocator(16).tick_values(0, max(np.ptp(self._compared, axis=1).max(), 1))
        # A side that attacks to the left sees the pitch turned by half a circle.
        x, y, sign = (LENGTH - CELL_X, -CELL_Y, -1) if attack.leftward else (CELL_X, CELL_Y, 1)
        contours = ax.contourf(x, y, self.potential(minute), levels, cmap="YlGnBu_r", alpha=0.75)
        along, across = (sign * part.to_numpy()[_ARROWS, _ARROWS] for part in self.force(minute))
        scale: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1 / _ARROW_SECONDS}
        ax.quiver(x[_ARROWS], y[_ARROWS], along, across, width=0.003, pivot="mid", zorder=4, **scale)
        return contours


def _minutes(minute: float | None) -> np.ndarray:
    if minute is not None and not 0 <= minute <= MINUTES:
        raise KitError(f"found the minute {minute}, expected 0 to {MINUTES}")
    return _EVERY_MINUTE if minute is None else np.array([float(minute)])


def _when(minute: float | None) -> str:
    return "whole match" if minute is None else f"minute {minute:g}"


def _table(cells: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(as_image(cells), pd.Index(CELL_Y, name="y"), pd.Index(CELL_X, name="x"))
