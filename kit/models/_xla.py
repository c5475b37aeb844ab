"""What the models need to know of XLA's versions. Nothing here changes a result, only its speed."""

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
# Before 0.11, XLA's older code generator compiles the models in two thirds of the time, and they run as fast.
_QUICK_COMPILE = {"xla_cpu_use_fusion_emitters": False} if version.__version_info__ < (0, 11) else None


def quick_jit(function: Callable[..., Any], **options: Any) -> Any:
    """`jax.jit`, for a function that takes longer to compile than to run."""
    return jax.jit(function, compiler_options=_QUICK_COMPILE, **options)


def write_rows(tape: jax.Array, rows: jax.Array, slot: jax.Array) -> jax.Array:
    if _SLICE_WRITES_ARE_QUADRATIC:
        slots = slot + jnp.arange(len(rows))
        return tape.at[slots].set(rows, mode="promise_in_bounds", unique_indices=True, wrap_negative_indices=False)
    return lax.dynamic_update_slice_in_dim(tape, rows, slot, 0, allow_negative_indices=False)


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
