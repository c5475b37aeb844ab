"""The second step of a blend: the array of members, with their scores or the truth, becomes a recipe."""

from ._identities import has_identity
from ._leaderboard import Board, Estimate
from ._selection import fit_to_truth
from ._table import METHODS, Choice, Evidence, Method, seem_fitted, suspiciously_ahead

__all__ = [
    "METHODS",
    "Board",
    "Choice",
    "Estimate",
    "Evidence",
    "Method",
    "fit_to_truth",
    "has_identity",
    "seem_fitted",
    "suspiciously_ahead",
]
