"""From any forecaster's table to the chances of scores, and of every bet on them."""

from ._bets import Bet, settle
from ._markets import Markets
from ._scores import KEY_NUMBERS, GoalScores, KnownScores, MarginScores, Outcomes, Scores, score_grid, scores_of

__all__ = [
    "KEY_NUMBERS",
    "Bet",
    "GoalScores",
    "KnownScores",
    "MarginScores",
    "Markets",
    "Outcomes",
    "Scores",
    "score_grid",
    "scores_of",
    "settle",
]
