"""Where, and in what shapes, the rating loops run."""

from collections.abc import Iterator
from contextlib import contextmanager

import jax
import jax.experimental
import numpy as np

from kit._runtime import Runtime

_SMALLEST_SIZE = 1024


@contextmanager
def precise_cpu() -> Iterator[None]:
    """A sequential loop suits the CPU even beside a GPU, and float64 lets an optimiser converge reproducibly."""
    enable_x64 = (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64  # moved in JAX 0.8
    with enable_x64(True), Runtime.place("sequential"):
        yield


def padded_size(size: int) -> int:
    """A size at most an eighth larger, of which there are few: JAX compiles once for each.

    >>> padded_size(10), padded_size(11_400), padded_size(11_410)
    (1024, 12288, 12288)
    """
    step = max(_SMALLEST_SIZE, 2 ** (size.bit_length() - 4))
    return -(-max(size, 1) // step) * step


def pad(values: np.ndarray, size: int, fill: object = 0) -> np.ndarray:
    return np.concatenate([values, np.full((size - len(values), *values.shape[1:]), fill, values.dtype)])
