"""Chances and names, as the results word them."""

from collections.abc import Iterable

CAUTION = "These are observed rates among selected players, not the effects of a choice."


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
