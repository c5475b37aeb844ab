"""Team names to numbers and back."""

import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

_FEW = 100  # names, below which a plain loop is quicker than pandas


@lru_cache(maxsize=2**16, typed=True)
def team_key(name: object) -> str:
    """What a team's name has in common with its other spellings: case, spacing and a final period do not count."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split()).removesuffix(".")


class Teams:
    """The teams in the order that they first appear, so that their names never change a number.

    >>> Teams(["Leeds", "Hull", "LEEDS"]).index(["hull", "York"]).tolist()
    [1, -1]
    """

    def __init__(self, names: Iterable[str], ids: Mapping[str, str] | None = None) -> None:
        """`ids` gives the name of each id that should find a team too."""
        first: dict[str, str] = {}
        for name in names:
            first.setdefault(team_key(name), name)
        self.names = list(first.values())
        self._numbers = {key: number for number, key in enumerate(first)}
        for own, name in (ids or {}).items():
            self._numbers.setdefault(team_key(own), self._numbers[team_key(name)])

    def __len__(self) -> int:
        return len(self.names)

    def index(self, names: Iterable[object]) -> np.ndarray:
        """Each name's number, or -1 for an unknown team."""
        if isinstance(names, list) and len(names) < _FEW:  # for which a Series would take longer than all else
            return np.array([self._numbers.get(team_key(name), -1) for name in names], np.int32)
        values = pd.Series(names, copy=False)
        is_coded = isinstance(values.dtype, pd.CategoricalDtype)
        codes, distinct = (values.array.codes, values.array.categories) if is_coded else pd.factorize(values)
        numbers = [self._numbers.get(team_key(name), -1) for name in distinct.tolist()]
        return np.array([*numbers, -1], np.int32).take(codes)
