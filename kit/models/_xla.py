"""What the engine's loops need to know of XLA's versions. Nothing here changes a result, only its speed."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.experimental import xla_metadata
from jaxlib import version

# There, a small slice written in a loop rewrites its whole array.
_SLICE_WRITES_ARE_QUADRATIC = version.__version__ == "0.11.1"
# How XLA marks the loops that it finds small enough to compile whole.
_ONE_KERNEL = {"xla_cpu_small_call": "true", "inlineable": "false"}


def write_pair(tape: jax.Array, pair: jax.Array, slot: jax.Array) -> jax.Array:
    if _SLICE_WRITES_ARE_QUADRATIC:
        slots = slot + jnp.arange(2)
        return tape.at[slots].set(pair, mode="promise_in_bounds", unique_indices=True, wrap_negative_indices=False)
    return lax.dynamic_update_slice_in_dim(tape, pair, slot, 0, allow_negative_indices=False)


def as_one_kernel(loop: Callable[..., Any]) -> Callable[..., Any]:
    """Have a loop compiled whole on the CPU, though its body is larger than XLA would choose that for."""
    if _SLICE_WRITES_ARE_QUADRATIC:  # such a kernel cannot hold the scatter
        return loop
    if hasattr(xla_metadata, "xla_metadata_call"):
        return xla_metadata.xla_metadata_call(loop, **_ONE_KERNEL)

    def marked(*arguments: Any) -> Any:
        with xla_metadata.set_xla_metadata(**_ONE_KERNEL):  # type: ignore[no-untyped-call]
            return jax.jit(loop)(*arguments)

    return marked
