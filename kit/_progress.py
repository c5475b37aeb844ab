"""The one progress bar."""

import warnings
from typing import Any


def progress_bar(doing: str, unit: str, total: int | None, shown: bool = True) -> Any:
    """A bar for a terminal or a notebook. It stays out of logs and pipes, and is cleared when done."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "IProgress not found")  # the plain bar then serves
        from tqdm.auto import tqdm

    return tqdm(desc=doing, unit=unit, total=total, leave=False, disable=None if shown else True)
