"""Grounds the template: finds, for both sides of any pairing, the earlier matches that its rules range over.

Appearances are sorted by team and then by time, so a history is one run of rows, and recency cuts it into shorter
runs. A pairing is thus grounded by a few row numbers, however long its histories are.
"""

import numpy as np

from kit.models._compute import pad
from kit.models._matches import Matches, Pairings
from kit.models._priors import Params

from . import _predicates
from ._template import History, Queries

_ROUND_DAYS = 7
# A team's novelty falls by a factor of e for every so many matches in a span that holds its last season.
_NOVELTY_MATCHES, _NOVELTY_DAYS = 20, 500


def scores(matches: Matches) -> np.ndarray:
    return matches.table[["home_score", "away_score"]].to_numpy(float)


def window_start(matches: Matches, stop: int | np.ndarray, days: int) -> np.ndarray:
    """The first of the matches that lie within so many days of the last one before `stop`."""
    known = matches.pairings.day
    return np.searchsorted(known, known[np.maximum(stop - 1, 0)] - days, "right")


class _Appearances:
    """Both sides of some matches, as rows by team and then by time."""

    def __init__(self, matches: Matches, rows: slice) -> None:
        self._stride = 2 * len(matches) + 1
        places = np.arange(2 * len(matches)).reshape(-1, 2)[rows]
        self._keys = np.sort(matches.pairings.sides[rows].astype(np.int64) * self._stride + places, axis=None)
        self.match, self.side = np.divmod(self._keys % self._stride, 2)

    def row(self, team: np.ndarray, match: np.ndarray) -> np.ndarray:
        """The row of a team's first appearance in that match or a later one."""
        return np.searchsorted(self._keys, team.astype(np.int64) * self._stride + 2 * match).astype(np.int32)


class Grounder:
    """Grounds pairings in the matches before their days. Arrays are padded to the sizes that are asked for."""

    def __init__(self, params: Params, matches: Matches) -> None:
        self.params, self.matches, self.days = params, matches, matches.pairings.day
        self._all = _Appearances(matches, slice(None))

    def queries(self, pairings: Pairings, size: int) -> Queries:
        novelty = self._novelty(pairings.sides, pairings.day[:, None])
        # Until some match has had a home side, as none has in tennis, the side that is listed first gains nothing.
        at_home = self.params["hosted"] * ~pairings.neutral
        return Queries(pad(pairings.sides.astype(np.int32), size), pad(novelty, size), pad(at_home, size))

    def history(self, pairings: Pairings, size: int, span: int, rows: slice, most_matches: int) -> History:
        """Histories of `span` days, which must lie in the matches `rows`."""
        appearances, known, goals = _Appearances(self.matches, rows), self.matches.pairings, scores(self.matches)
        match, side = appearances.match, appearances.side
        opponent = known.sides[match, 1 - side].astype(np.int32)
        venue = (1.0 - 2 * side) * ~known.neutral[match]
        facts = _predicates.facts(self.params, goals[match, side], goals[match, 1 - side])
        columns = opponent, self._novelty(opponent, known.day[match]), venue, facts
        cuts = appearances.row(pairings.sides[:, :, None], self._band_edges(pairings.day, span)[:, None, :])
        return History._make([*(pad(values, 2 * most_matches) for values in columns), pad(cuts, size)])

    def _novelty(self, team: np.ndarray, day: np.ndarray) -> np.ndarray:
        """1 for a team without a recent match, such as a promoted one, and fading as it plays."""
        stop = np.searchsorted(self.days, day)
        first = window_start(self.matches, stop, _NOVELTY_DAYS)
        return np.exp((self._all.row(team, first) - self._all.row(team, stop)) / _NOVELTY_MATCHES)

    def _band_edges(self, day: np.ndarray, span: int) -> np.ndarray:
        """(n, bands + 1) match numbers, from the first that is too late back to the oldest."""
        stop = np.searchsorted(self.days, day)
        oldest = window_start(self.matches, stop, span)
        # The clock stops in a break, so that the end of last season is still recent at the start of this one.
        clock = np.minimum(np.diff(self.days, prepend=self.days[0]), _ROUND_DAYS).cumsum()
        now = clock[np.maximum(stop - 1, 0)]
        edges = [np.searchsorted(clock, now - rounds * _ROUND_DAYS) for rounds in _predicates.RECENCY_ROUNDS]
        return np.maximum(np.column_stack([stop, *edges, oldest]), oldest[:, None])
