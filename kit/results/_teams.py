"""Team names to numbers and back."""

import unicodedata
from collections.abc import Iterable

import numpy as np
import pandas as pd


def team_key(name: object) -> str:
    """What a team's name has in common with its other spellings: case, spacing and a final period do not count."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split()).removesuffix(".")


class Teams:
    """The teams in the order that they first appear, so that their names never change a number.

    >>> Teams(["Leeds", "Hull", "LEEDS"]).index(["hull", "York"]).tolist()
    [1, -1]
    """

    def __init__(self, names: Iterable[str]) -> None:
        first: dict[str, str] = {}
        for name in names:
            first.setdefault(team_key(name), name)
        self.names = list(first.values())
        self._numbers = {key: number for number, key in enumerate(first)}

    def __len__(self) -> int:
        return len(self.names)

    def index(self, names: Iterable[object]) -> np.ndarray:
        """Each name's number, or -1 for an unknown team."""
        codes, distinct = pd.factorize(pd.Series(names))
        return np.array([self._numbers.get(team_key(name), -1) for name in distinct.tolist()], np.int32)[codes]
