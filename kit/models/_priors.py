"""What is believed of a model's constants before any match, and the free numbers that an optimiser moves instead."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

Params = dict[str, np.ndarray]


@dataclass(frozen=True)
class Normal:
    """A normal prior for a constant that is learned.

    Either argument may be an array, for an array of constants.

    Args:
        centre: the mean.
        spread: the standard deviation; 0 fixes the constant.
    """

    centre: Any
    spread: Any


@dataclass(frozen=True)
class Positive:
    """A log-normal prior for a positive constant that is learned.

    Args:
        centre: the median.
        spread: the standard deviation of the logarithm; 0 fixes the constant.
    """

    centre: Any
    spread: Any = 1.0


Priors: TypeAlias = Mapping[str, Normal | Positive]


class Scores:
    """All learned constants as one vector of standard scores, whose prior is the standard normal.

    >>> scores = Scores({"k": Positive(0.1), "edge": Normal(0, 0.5), "slope": Normal(1, 0)})
    >>> {name: float(value) for name, value in scores.constants(np.array([0.0, 2.0])).items()}
    {'k': 0.1, 'edge': 1.0, 'slope': 1.0}
    """

    def __init__(self, priors: Priors) -> None:
        self.shapes = {name: np.broadcast(prior.centre, prior.spread).shape for name, prior in priors.items()}
        self._centre = self._flat({name: prior.centre for name, prior in priors.items()})
        self._spread = self._flat({name: prior.spread for name, prior in priors.items()})
        self._positive = self._flat({name: isinstance(prior, Positive) for name, prior in priors.items()}) > 0
        self._free = (self._spread > 0) & ~(self._positive & (self._centre == 0))

    def constants(self, scores: np.ndarray) -> Params:
        move = np.zeros_like(self._centre)
        move[self._free] = self._spread[self._free] * scores
        with np.errstate(over="ignore"):  # a wild step, which the optimiser then takes back
            values = np.where(self._positive, self._centre * np.exp(move * self._positive), self._centre + move)
        return unflatten(values, self.shapes)

    def of(self, constants: Params) -> np.ndarray:
        """The inverse of `constants`. One that is missing, or has another shape, is at its centre."""
        centres = self.constants(np.zeros(self._free.sum()))
        known = {name: own for name, own in constants.items() if np.shape(own) == self.shapes.get(name)}
        values = self._flat(centres | known)
        ratio = np.divide(
            values, self._centre, out=np.ones_like(values), where=self._positive & self._free & (values > 0)
        )
        return np.where(self._positive, np.log(ratio), values - self._centre)[self._free] / self._spread[self._free]

    def slope(self, constants: Params, gradient: Params) -> np.ndarray:
        """A gradient by the constants as one by their scores."""
        return (self._flat(gradient) * self._spread * np.where(self._positive, self._flat(constants), 1))[self._free]

    def _flat(self, values: Mapping[str, Any]) -> np.ndarray:
        return np.concatenate(
            [np.zeros(0), *(np.broadcast_to(values[name], shape).ravel() for name, shape in self.shapes.items())]
        )


def unflatten(values: Any, shapes: Mapping[str, tuple[int, ...]]) -> Params:
    named, start = {}, 0
    for name, shape in shapes.items():
        end = start + int(np.prod(shape))
        named[name], start = values[start:end].reshape(shape), end
    return named
