"""Blends of submission files: the manifest, the weights, and the shift and clip that follow."""

from ._align import Ledger, read_manifest
from ._blend import blend
from ._methods import METHODS, Estimate
from ._recipe import Recipe, clip_columns, shift_probability
from ._record import BlendRecord
from ._result import Blend
from ._weights import default_sharpness, effective_members, exponential_weights

__all__ = [
    "METHODS",
    "Blend",
    "BlendRecord",
    "Estimate",
    "Ledger",
    "Recipe",
    "blend",
    "clip_columns",
    "default_sharpness",
    "effective_members",
    "exponential_weights",
    "read_manifest",
    "shift_probability",
]
