"""Kaggle competitions, each from its folder to a validated submission."""

from ._competition import Competition
from ._football import Football
from ._march_mania import MarchMania
from ._march_mania._backtest import PastTournaments
from ._march_mania._chosen import Entries

COMPETITIONS: dict[str, type[Competition]] = {each.name: each for each in (Football, MarchMania)}
"""The competitions that `kit compete` offers, by name."""

__all__ = ["COMPETITIONS", "Competition", "Entries", "Football", "MarchMania", "PastTournaments"]
