"""A backtest's bets on the score: how each model, and the bookmaker, did on them."""

import numpy as np
import pandas as pd

from kit.markets import KnownScores, Markets, scores_of

from ._matches import Matches

# For each bookmaker's row and bet, the columns of the odds of its two sides.
_ODDS = {
    "odds": {
        "over_2.5": ("over_odds", "under_odds"),
        "both_score": ("both_score_odds", "not_both_score_odds"),
        "home_covers": ("home_handicap_odds", "away_handicap_odds"),
    },
    "closing odds": {"over_2.5": ("over_closing_odds", "under_closing_odds")},
}
_SET_TO_BE_EVEN = ("home_covers", "over_line")  # bets whose line is set for even chances, so 0.5 stands in for odds
_LEAST_CHANCE = 1e-15  # keeps a log loss finite


def market_losses(markets: Markets, forecasts: dict[str, pd.DataFrame], matches: Matches) -> dict[str, pd.DataFrame]:
    """For each two-way bet, each match's log loss by forecaster; NaN where the stake was returned."""
    scores = {label: scores_of(own) for label, own in forecasts.items()}
    ended = markets.bets(KnownScores(matches.scores), matches.table, like=next(iter(scores.values())))
    bets = {label: markets.bets(own, matches.table) for label, own in scores.items()}
    tables = {}
    for sides, bet in ended.items():
        said = {label: own[sides].chance for label, own in bets.items() if sides in own} | _priced(sides[0], matches)
        won = bet.chance[:, None]
        chances = pd.DataFrame(said, matches.table.index).clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)
        tables[sides[0]] = (-won * np.log(chances) - (1 - won) * np.log1p(-chances)).dropna(axis="columns", how="all")
    return {name: table for name, table in tables.items() if table.shape[1]}


def _priced(bet: str, matches: Matches) -> dict[str, np.ndarray]:
    """Inverse odds, scaled to sum to 1."""
    chances = {}
    for label, columns in _ODDS.items():
        inverse = 1 / matches.numbers(*columns[bet]) if bet in columns else np.full((len(matches), 2), np.nan)
        chances[label] = inverse[:, 0] / inverse.sum(axis=1)
    if bet in _SET_TO_BE_EVEN:
        chances["odds"] = np.nan_to_num(chances["odds"], nan=0.5)
    return chances
