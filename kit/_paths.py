"""Paths as users type them."""

import os
from pathlib import Path


def user_path(path: str | os.PathLike[str]) -> Path:
    """The path with `~` expanded. A name such as `~results.csv`, which is nobody's home, stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's version raises for such a name)


def is_standard_output(path: str | os.PathLike[str]) -> bool:
    """Whether this is where the process prints, as `/dev/stdout` is."""
    try:
        return os.path.samestat(user_path(path).stat(), os.fstat(1))
    except OSError:
        return False
