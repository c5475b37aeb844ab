"""Blends of submission files: the manifest, the weights, and the shift and clip that follow."""

from ._align import add_to_manifest, read_manifest, recorded
from ._blend import blend
from ._methods import METHODS
from ._recipe import Recipe, clip_columns, shift_probability
from ._result import Blend
from ._weights import default_sharpness, effective_members, exponential_weights

__all__ = [
    "METHODS",
    "Blend",
    "Recipe",
    "add_to_manifest",
    "blend",
    "clip_columns",
    "default_sharpness",
    "effective_members",
    "exponential_weights",
    "read_manifest",
    "recorded",
    "shift_probability",
]
