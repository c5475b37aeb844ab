"""The kit's one error and one warning, and the phrases that their messages share."""

import difflib
import warnings
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

_LONGEST_QUOTE = 60


class KitError(ValueError):
    """Bad input or a failed check. The message gives the place, the value found and the value wanted."""


class KitWarning(UserWarning):
    """Something that the kit did to the input, or doubts about it, which the user should know."""


def warn(message: str) -> None:
    warnings.warn(message, KitWarning, stacklevel=2)


def quote(value: object) -> str:
    """A user's value, short and with control characters escaped, so that it stays text in a terminal."""
    text = str(value)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def count(number: int, noun: str, plural: str | None = None) -> str:
    """
    >>> count(1, "row"), count(1200, "match", "matches")
    ('1 row', '1,200 matches')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(values: Sequence[Any] | Any, most: int = 5) -> str:
    """The first few values, with text quoted.

    >>> some(["a", "b", "c"], most=2)
    "'a', 'b' and 1 more"
    """
    shown = ", ".join(quote(value) if isinstance(value, str) else str(value) for value in islice(values, most))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A suggestion to append to a message, or nothing where no name is near.

    >>> did_you_mean("Arsnal", ["Arsenal", "Everton"])
    " (did you mean 'Arsenal'?)"
    """
    spellings = {other.casefold(): other for other in known}
    wanted = name.casefold()
    near = difflib.get_close_matches(wanted, spellings, n=3)
    words = set(wanted.split())
    near += [other for other in spellings if wanted and other and (wanted in other or set(other.split()) < words)]
    near = list(dict.fromkeys(near))
    return f" (did you mean {' or '.join(quote(spellings[other]) for other in near[:3])}?)" if near else ""
