"""One gender's tournament of one season: the model, then the markets, then the user's judgement."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from . import _overrides
from ._field import Field
from ._files import Files
from ._forecaster import Forecaster
from ._markets import Markets


@dataclass(frozen=True, eq=False)
class Edition:
    """Its methods take two arrays of team ids, and are about the first beating the second."""

    files: Files
    season: int
    forecaster: Forecaster
    markets: Markets
    market_weight: float
    overrides: list[_overrides.Override]

    @cached_property
    def field(self) -> Field:
        field = Field(self.files, self.season)
        self.files.require_teams(self.season, field.teams)
        return field

    def model(self, first: np.ndarray, second: np.ndarray, without: str | None = None) -> np.ndarray:
        """The model's log odds that the first team wins."""
        return self.forecaster.logits(self.season, first, second, without)

    def market(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The markets' log odds that the first team wins; NaN for a pair that no market prices."""
        if not self.markets.of(self.files.gender, self.season):
            return np.full(len(first), np.nan)
        one, other = self.field.places(first), self.field.places(second)
        return np.where((one >= 0) & (other >= 0), self._priced[one, other], np.nan)

    def combined(self, first: np.ndarray, second: np.ndarray, without: str | None = None) -> np.ndarray:
        """The weighted mean of the model's and the markets' log odds."""
        model = self.model(first, second, without)
        return model + self.market_weight * np.nan_to_num(self.market(first, second) - model)

    def judged(self, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, pd.DataFrame]:
        """The final chances, and which pairs each override touched."""
        return _overrides.apply(self.overrides, self.combined(first, second), first, second, lambda: self.field)

    def square(self, values: np.ndarray) -> np.ndarray:
        """A (teams, teams) matrix, from a value for each of `field.pairs`."""
        return values.reshape(len(self.field.teams), -1)

    @cached_property
    def _priced(self) -> np.ndarray:
        strengths = self.square(self.model(*self.field.pairs)).mean(axis=1)
        is_over = len(self.files.tournament_games(self.season, self.season)) > len(self.field.play_ins)
        return self.markets.logits(self.field, self.files.gender, self.season, strengths, is_over)


def ids_of(season: int, first: np.ndarray, second: np.ndarray) -> list[str]:
    """Each pair's submission id, with the lower team id first."""
    return [f"{season}_{low}_{high}" for low, high in np.sort(np.column_stack([first, second])).tolist()]
