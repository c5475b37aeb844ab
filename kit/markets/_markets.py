"""Which markets to price, and their table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from kit._messages import KitError, quote

from ._bets import Bet, settle
from ._scores import GoalScores, KnownScores, MarginScores, Outcomes, Scores, scores_of

# The default bets for a sport of goals are those that bookmakers commonly offer.
_GOAL_TOTALS = (0.5, 1.5, 2.5, 3.5, 4.5)
_GOAL_HANDICAPS = (-1.5, -1, 1, 1.5)
_GOAL_SCORES = tuple(f"{home}-{away}" for home in range(3) for away in range(3))
_SUM_TOLERANCE = 0.01  # for chances that were rounded


@dataclass(frozen=True)
class Markets:
    """The bets to give chances for. See docs/markets.md.

    Args:
        totals: lines to be over or under; for goals, by default 0.5 to 4.5.
        handicaps: Asian handicaps or spreads, each added to the home side's score; for goals, by default ±1 and ±1.5.
        scores: exact scores such as `2-1`; for goals, by default those up to 2-2.

    Raises:
        KitError: for a line that is no multiple of 0.25, or a score that is not written as `2-1`.

    Examples:
        >>> forecast = dict(home=[0.5], draw=[0.27], away=[0.23], expected_home_score=[1.6], expected_away_score=[1.0])
        >>> Markets(totals=[2.25]).price(forecast).filter(like="2.25").round(3)
           over_2.25  over_2.25_push  under_2.25
        0      0.479           0.128       0.393
    """

    totals: Sequence[float] | None = None
    handicaps: Sequence[float] | None = None
    scores: Sequence[str] | None = None

    def __post_init__(self) -> None:
        for name in ("totals", "handicaps", "scores"):
            if (given := getattr(self, name)) is not None:
                object.__setattr__(self, name, (given,) if isinstance(given, Real | str) else tuple(given))
        for line in (*(self.totals or ()), *(self.handicaps or ())):
            if not isinstance(line, Real) or not np.isfinite(line) or line % 0.25:
                raise KitError(f"found the line {quote(line)}, expected a multiple of 0.25, such as 2.5 or -0.75")
        for score in self.scores or ():
            if not re.fullmatch(r"\d{1,2}-\d{1,2}", str(score)):
                raise KitError(f"found the score {quote(score)}, expected one such as 2-1")

    def price(self, forecasts: Any, lines: Any = None) -> pd.DataFrame:
        """A row of chances for each forecast. They agree with its own home, draw and away.

        Args:
            forecasts: a table with `home`, `away` and any `draw`. Markets on the score also need `expected_home_score`
                and `expected_away_score`, and a sport of margins `margin_sd` and `total_sd`.
            lines: a table with each match's own `handicap` (or `expected_margin`) and `expected_total`, if any.

        Returns:
            A row for each forecast, and a column for each side of each bet, any push, and each exact score.

        Raises:
            KitError: if chances do not sum to 1, or a market that was asked for needs scores that the table lacks.
        """
        scores = _checked(forecasts)
        home, away = scores.chances[:, 0], scores.chances[:, 2]
        draw = 1 - home - away
        columns: dict[str, np.ndarray] = {}
        if isinstance(scores, GoalScores | MarginScores):
            columns |= {"expected_margin": scores.means @ [1, -1], "expected_total": scores.means.sum(axis=1)}
        for (winning, losing), bet in self.bets(scores, lines).items():
            pushes = {f"{winning}_push": bet.push} if _can_push(winning) else {}
            columns |= {winning: bet.win, **pushes, losing: bet.lose}
        columns |= self._exact_scores(scores)
        if "draw" in forecasts:
            columns |= {"home_or_draw": 1 - away, "home_or_away": 1 - draw, "draw_or_away": 1 - home}
            no_bet = Bet(home, draw, away).chance
            columns |= {"home_no_bet": no_bet, "away_no_bet": 1 - no_bet}
            columns |= {"home_points": 3 * home + draw, "away_points": 3 * away + draw}
        index = forecasts.index if isinstance(forecasts, pd.DataFrame) else pd.RangeIndex(len(home))
        return pd.DataFrame(columns, index)

    def bets(self, scores: Scores, lines: Any = None, *, like: Scores | None = None) -> dict[tuple[str, str], Bet]:
        """The two-way bets: totals, both sides to score, handicaps and the matches' own lines.

        Args:
            scores: the chances of the matches' scores.
            lines: as for `price`.
            like: scores whose kind decides which bets there are; by default `scores`.

        Returns:
            Each bet under the names of its two sides, such as `("over_2.5", "under_2.5")`.

        Raises:
            KitError: if lines or scores were asked for, and only the winner is forecast.
        """
        kind = like or scores
        if isinstance(kind, Outcomes):
            if self.totals or self.handicaps or self.scores:
                raise KitError("found forecasts of the winner alone; totals, handicaps and exact scores need scores")
            return {}
        is_goals, bets = isinstance(kind, GoalScores), {}
        for line in _GOAL_TOTALS * is_goals if self.totals is None else self.totals:
            bets[f"over_{line:g}", f"under_{line:g}"] = settle(scores.total_above, line)
        if is_goals:
            both = _both_score(scores)
            bets["both_score", "not_both_score"] = Bet(both, 0 * both, 1 - both)
        for line in _GOAL_HANDICAPS * is_goals if self.handicaps is None else self.handicaps:
            bets[f"home_{line + 0:+g}", f"away_{0 - line:+g}"] = settle(scores.margin_above, -line)
        own = pd.DataFrame(lines).reindex(columns=["handicap", "expected_margin", "expected_total"]).astype(float)
        if (to_beat := (-own["handicap"]).fillna(own["expected_margin"])).notna().any():
            bets["home_covers", "away_covers"] = settle(scores.margin_above, to_beat.to_numpy())
        if own["expected_total"].notna().any():
            bets["over_line", "under_line"] = settle(scores.total_above, own["expected_total"].to_numpy())
        return bets

    def _exact_scores(self, scores: Scores) -> dict[str, np.ndarray]:
        if not isinstance(scores, GoalScores):
            if self.scores:
                raise KitError("found a sport of margins; exact scores need a low-scoring one")
            return {}
        asked = _GOAL_SCORES if self.scores is None else self.scores
        goals = np.array([score.split("-") for score in asked], int).reshape(-1, 2)
        chances = scores.chances_of((scores.cells[:, None] == goals[None]).all(axis=2))
        return {f"score_{score}": own for score, own in zip(asked, chances.T, strict=True)}


def _both_score(scores: Any) -> np.ndarray:
    if isinstance(scores, KnownScores):
        return 1.0 * (scores.scores.min(axis=1) > 0)
    return scores.chances_of((scores.cells > 0).all(axis=1, keepdims=True))[:, 0]


def _can_push(bet: str) -> bool:
    return bet != "both_score" and not bet.endswith(".5")


def _checked(forecasts: Any) -> Any:
    for name in ("home", "away"):
        if name not in forecasts:
            raise KitError(f"the forecasts have no column {quote(name)}; expected home, away and any draw")
    if not len(forecasts["home"]):
        raise KitError("the forecasts have no rows")
    scores: Any = scores_of(forecasts)
    chances = scores.chances
    is_bad = (chances < 0).any(axis=1) | (np.abs(chances.sum(axis=1) - 1) > _SUM_TOLERANCE)
    if is_bad.any():
        raise KitError(
            f"the forecasts, row {is_bad.argmax()}: found the chances {chances[is_bad.argmax()].tolist()}, "
            "expected ones that sum to 1"
        )
    chances /= chances.sum(axis=1, keepdims=True)
    return scores
