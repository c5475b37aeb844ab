"""Who wins a league or a tournament, from any forecaster or a table of chances."""

from ._bracket import Bracket, advance
from ._plots import plot_chances
from ._season import Season, simulate_season
from ._strengths import fit_strengths
from ._tournament import Tournament, simulate_tournament

__all__ = [
    "Bracket",
    "Season",
    "Tournament",
    "advance",
    "fit_strengths",
    "plot_chances",
    "simulate_season",
    "simulate_tournament",
]
