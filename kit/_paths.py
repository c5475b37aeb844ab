"""Paths as users type them."""

import os
import re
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


def split_table_suffix(path: str | os.PathLike[str]) -> tuple[str, str]:
    """A table's path without its suffixes, and those, to name other outputs after it.

    >>> split_table_suffix("out/v1.2.csv.gz")
    ('out/v1.2', '.csv.gz')
    """
    text = os.fspath(path)
    stem = re.sub(r"(?i)(\.csv)?(\.(gz|bz2|xz|zip|parquet))?$", "", text, count=1)
    return stem, text[len(stem) :]
