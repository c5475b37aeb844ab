"""What a rating rule reads from matches, and where the states that it moves are kept."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from . import engine
from ._matches import LATEST, Matches, Pairings

_DAYS_TO_NEXT = 7  # a fixture without a date is taken to be this long after the last result


class Match(NamedTuple):
    """What a rule knows of a match. The result and the scores are `None` where it is asked for its chances.

    Attributes:
        at_home: 1, or 0 at a neutral venue.
        home_idle: the days since the home side's last match; 0 at its first.
        away_idle: the same for the away side.
        covariates: the values of those that the model names.
        result: 1 for a home win, 0.5 for a draw, and 0 for an away win.
        home_score: the home side's score.
        away_score: the away side's.
    """

    at_home: Any
    home_idle: Any
    away_idle: Any
    covariates: Any
    result: Any = None
    home_score: Any = None
    away_score: Any = None


class Reader:
    """Reads a `Match`. A rule that needs other inputs subclasses it; each is a pytree with a row for each match.

    Attributes:
        sides: (matches, 2): whose states each match moves. Further pairs of columns add states, such as leagues'.
        holders: the number of states: the teams', one for any new team, and any others.
    """

    def __init__(self, matches: Matches) -> None:
        self.matches, self.sides, self.holders = matches, matches.pairings.sides, len(matches.teams) + 1

    def holders_of(self, pairings: Pairings) -> np.ndarray:
        """As `sides`, for any pairings."""
        return pairings.sides

    def before(self, pairings: Pairings, slots: np.ndarray) -> Any:
        """What is known before each match, whose sides' states are in these slots. It is all that a forecast sees."""
        idle = self.idle(pairings, slots)
        return Match(self.at_home(pairings), idle[:, 0], idle[:, 1], pairings.covariates)

    def after(self, rows: np.ndarray) -> Any:
        """How these matches ended."""
        scores = self.matches.scores[rows]
        return {"result": 1 - self.matches.outcome[rows] / 2, "home_score": scores[:, 0], "away_score": scores[:, 1]}

    def slots(self, pairings: Pairings) -> np.ndarray:
        """Where the tape holds each state at the start of each pairing's day."""
        return self.slots_of(self.holders_of(pairings), pairings.day)

    def slots_of(self, holders: np.ndarray, day: np.ndarray) -> np.ndarray:
        return engine.slots_on(day[:, None], holders, self.sides, self.matches.pairings.day, self.holders, self._index)

    def dated(self, pairings: Pairings) -> Pairings:
        next_day = self.matches.pairings.day[-1] + _DAYS_TO_NEXT
        return pairings._replace(day=np.where(pairings.day == LATEST, next_day, pairings.day))

    def match_of(self, slots: np.ndarray) -> np.ndarray:
        """The match that wrote each slot; 0 for a first state."""
        return np.maximum(slots - self.holders, 0) // self.sides.shape[1]

    def idle(self, pairings: Pairings, slots: np.ndarray) -> np.ndarray:
        since = self.matches.pairings.day[self.match_of(slots)]
        return np.where(slots < self.holders, 0.0, pairings.day[:, None] - since)

    def at_home(self, pairings: Pairings) -> np.ndarray:
        """Until some match has had a home side, as none has in tennis, the side that is listed first gains nothing."""
        return 1.0 * (~pairings.neutral & (pairings.day >= self._first_hosted))

    @cached_property
    def is_late(self) -> np.ndarray:
        """For each holder of a state, whether it joins a field that is established."""
        late = np.ones(self.holders)
        late[self.sides[: self.matches.before(self.matches.opening_end)]] = 0
        return late

    @cached_property
    def _first_hosted(self) -> int:
        return int(self.matches.pairings.day[~self.matches.pairings.neutral].min(initial=LATEST))

    @cached_property
    def _index(self) -> np.ndarray:
        return engine.appearances(self.sides)
