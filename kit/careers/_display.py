"""Results as lines and tables, for a terminal and for a notebook."""

import html
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TypeAlias

import pandas as pd

Section: TypeAlias = "str | pd.DataFrame"
CAUTION = "These are observed rates among selected players, not the effects of a choice."


class Displayed(ABC):
    """A result that says once what it shows."""

    @abstractmethod
    def _sections(self) -> list[Section]: ...

    def __repr__(self) -> str:
        parts = [part if isinstance(part, str) else f"\n{part.to_string(index=False)}\n" for part in self._sections()]
        # Names come from users' files, and a terminal would obey their control characters.
        return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in "\n".join(parts).strip("\n"))

    def _repr_html_(self) -> str:
        return "".join(
            f"<p>{html.escape(part)}</p>" if isinstance(part, str) else part.to_html(index=False)
            for part in self._sections()
        )


def percent(chance: float) -> str:
    """A rounded chance never reads as impossible or certain.

    >>> [percent(chance) for chance in (0.0002, 0.034, 0.5, 0.999, 1)]
    ['<0.1%', '3.4%', '50%', '>99%', '100%']
    """
    if 0 < chance < 0.001:
        return "<0.1%"
    return ">99%" if 0.99 < chance < 1 else f"{chance:.1%}" if chance < 0.0995 else f"{chance:.0%}"


def with_interval(chance: float, low: float, high: float) -> str:
    return f"{percent(chance)} ({percent(low)} to {percent(high)})"


def as_list(names: object) -> list[str]:
    """One name, several or none."""
    if isinstance(names, Iterable) and not isinstance(names, str):
        return [str(name) for name in names]
    return [] if names is None else [str(names)]
