"""The functions that a potential is a linear combination of."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from kit._messages import KitError, did_you_mean, quote

from ._geometry import CELL_CENTRES, MINUTES, cell_of

Points = tuple[tuple[float, float], ...]

_TALK_POLES: Points = (
    *((x, y) for y in (-40, 40) for x in (15, 45, 75, 105)),
    *((x, 0) for x in (-5, 30, 60, 90, 125)),
)
_GRID: Points = tuple((x, y) for y in (-36, -12, 12, 36) for x in (0, 24, 48, 72, 96, 120))
TIME_TERMS = 3


@runtime_checkable
class Basis(Protocol):
    """The functions that a potential is a weighted sum of. Any object with these two methods will do."""

    def values(self, points: np.ndarray) -> np.ndarray:
        """Each function's value at each point, of shape (n, functions).

        Args:
            points: x and y in yards, of shape (n, 2).
        """

    def gradients(self, points: np.ndarray) -> np.ndarray:
        """Each function's gradient at each point, of shape (n, 2, functions).

        Args:
            points: x and y in yards, of shape (n, 2).
        """


@dataclass(frozen=True)
class Poles:
    """1 / sqrt(r^2 + softening^2) about each centre: the talk's 1 / r, without its singularity.

    Args:
        centres: x and y of each pole, in yards; by default the talk's thirteen.
        softening: in yards; a larger one gives smoother fields.

    Raises:
        KitError: for centres that are no pairs of numbers, or a softening that is not positive.

    Examples:
        >>> Poles(centres=((0, 0),), softening=4).values(np.array([[3, 0]]))
        array([[0.2]])
    """

    centres: Points = _TALK_POLES
    softening: float = 25.0

    def __post_init__(self) -> None:
        _settle(self, "softening")

    def values(self, points: np.ndarray) -> np.ndarray:
        """Each function's value at each point, of shape (n, functions).

        Args:
            points: x and y in yards, of shape (n, 2).
        """
        return ((_offsets(points, self.centres) ** 2).sum(axis=1) + self.softening**2) ** -0.5

    def gradients(self, points: np.ndarray) -> np.ndarray:
        """Each function's gradient at each point, of shape (n, 2, functions).

        Args:
            points: x and y in yards, of shape (n, 2).
        """
        return -_offsets(points, self.centres) * self.values(points)[:, None] ** 3


@dataclass(frozen=True)
class Gaussians:
    """Smooth bumps exp(-r^2 / (2 width^2)), by default on a grid of 6 by 4.

    Args:
        centres: x and y of each bump, in yards.
        width: in yards.

    Raises:
        KitError: for centres that are no pairs of numbers, or a width that is not positive.
    """

    centres: Points = _GRID
    width: float = 20.0

    def __post_init__(self) -> None:
        _settle(self, "width")

    def values(self, points: np.ndarray) -> np.ndarray:
        """Each function's value at each point, of shape (n, functions).

        Args:
            points: x and y in yards, of shape (n, 2).
        """
        return np.exp(-(_offsets(points, self.centres) ** 2).sum(axis=1) / (2 * self.width**2))

    def gradients(self, points: np.ndarray) -> np.ndarray:
        """Each function's gradient at each point, of shape (n, 2, functions).

        Args:
            points: x and y in yards, of shape (n, 2).
        """
        return -_offsets(points, self.centres) * self.values(points)[:, None] / self.width**2


@dataclass(frozen=True, eq=False)
class Tabulated:
    """A basis's values and gradients on the cells, where the kit reads them. A model file holds a user's so."""

    cell_values: np.ndarray
    cell_gradients: np.ndarray

    def values(self, points: np.ndarray) -> np.ndarray:
        return self.cell_values[cell_of(points)]

    def gradients(self, points: np.ndarray) -> np.ndarray:
        return self.cell_gradients[cell_of(points)]


def tabulate(basis: Basis) -> Tabulated:
    return Tabulated(basis.values(CELL_CENTRES), basis.gradients(CELL_CENTRES))


BASES: dict[str, type[Poles | Gaussians]] = {"poles": Poles, "gaussians": Gaussians}


def make_basis(basis: Basis | str) -> Basis:
    if isinstance(basis, Basis):
        return basis
    name = str(basis).casefold()
    if name not in BASES:
        raise KitError(
            f"found the basis {quote(basis)}{did_you_mean(name, BASES)}, "
            f"expected {', '.join(BASES)}, or an object with `values` and `gradients`"
        )
    return BASES[name]()


def time_terms(minutes: np.ndarray) -> np.ndarray:
    """(n, 3) Legendre polynomials of the minute, with a mean square of 1: a level, a trend and a bend."""
    scale = np.sqrt(2 * np.arange(TIME_TERMS) + 1)[None]
    return np.polynomial.legendre.legvander(2 * minutes / MINUTES - 1, TIME_TERMS - 1) * scale


def _offsets(points: np.ndarray, centres: Points) -> np.ndarray:
    return points[:, :, None] - np.transpose(centres)[None]


def _settle(basis: Poles | Gaussians, size: str) -> None:
    """Check the settings, and hold them as plain numbers, which compare and save."""
    centres, yards = np.asarray(basis.centres, float), float(getattr(basis, size))
    if centres.ndim != 2 or centres.shape[1] != 2 or not np.isfinite(centres).all():
        raise KitError(f"found the centres {quote(basis.centres)}, expected pairs of x and y")
    if not 0 < yards < np.inf:
        raise KitError(f"found a {size} of {yards:g}, expected a positive number of yards")
    object.__setattr__(basis, "centres", tuple(map(tuple, centres.tolist())))
    object.__setattr__(basis, size, yards)
