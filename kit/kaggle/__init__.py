"""The Kaggle round trip: bundle the kit and your code, rehearse a kernel, push it, and submit its output."""

from ._bundle import Bundle, bundle
from ._client import Client
from ._push import fetch, push
from ._rehearse import rehearse
from ._scaffold import new_kernel
from ._submissions import Submitted
from ._submit import pull_scores, submit

__all__ = [
    "Bundle",
    "Client",
    "Submitted",
    "bundle",
    "fetch",
    "new_kernel",
    "pull_scores",
    "push",
    "rehearse",
    "submit",
]
