"""Running rates of a league and of all leagues: the home side's lead in each signal, and the total score."""

from typing import NamedTuple

import numpy as np

from kit.models._matches import Pairings
from kit.models._running import RunningSums, keys_of

# Rates are means over a number of matches, since that, not the calendar, sets their noise.
_LONG_RUN = 1500  # about four seasons of one league
_SHORT_RUN = 400  # about one, to follow a change such as empty stadiums
_DOUBT = 100  # the wider mean counts as this many of a league's own matches
USUAL_TOTAL = 2.7  # goals in a football match, assumed before any is seen
_LEAST_TOTAL = 0.3  # keeps the total positive after a goalless start


class Rates(NamedTuple):
    home_leads: np.ndarray  # (n, signals, 2): the league's in the long run, and how all leagues' has changed of late
    unknown: np.ndarray  # (n, signals): the share of the first that is not yet backed by matches
    total: np.ndarray


class RunningRates:
    """The rates before any day, in time and memory that do not grow with the number of leagues."""

    def __init__(self, known: Pairings, leads: np.ndarray, counts: np.ndarray, totals: np.ndarray) -> None:
        """`leads` and `counts` are (matches, signals): each match's lead, and its weight in a mean."""
        hosted = counts * ~known.neutral[:, None]
        values = np.column_stack([leads * hosted, hosted, hosted > 0, totals, np.ones(len(totals))])
        self._signals = leads.shape[1]
        self._overall = RunningSums(values, known.day)
        is_one = known.league.min() == known.league.max()
        self._by_league = None if is_one else RunningSums(values, known.day, known.league)

    def before(self, day: np.ndarray, league: np.ndarray) -> Rates:
        # Rates depend on the day and the league alone, so each such pair is worked out once.
        _, first, pair = (
            np.unique(keys_of(day, league), return_index=True, return_inverse=True) if len(day) > 1 else (0, [0], [0])
        )
        day, league = day[first], league[first]
        overall, recent = (self._overall.before(day, run) for run in (_LONG_RUN, _SHORT_RUN))
        own = overall
        if self._by_league is not None:
            own = np.where(league[:, None] >= 0, self._by_league.before(day, _LONG_RUN, league), overall)

        usual, doubt = self._lead(overall, 0.0)
        (long_run, own_doubt), (lately, _) = self._lead(own, usual), self._lead(recent, usual)
        usual_total = (overall[:, -2] + USUAL_TOTAL) / (overall[:, -1] + 1)
        total = np.maximum((own[:, -2] + usual_total * _DOUBT) / (own[:, -1] + _DOUBT), _LEAST_TOTAL)
        return Rates(np.stack([long_run, lately - usual], axis=-1)[pair], (doubt * own_doubt)[pair], total[pair])

    def _lead(self, sums: np.ndarray, toward: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        lead, weight, matches = sums[:, :-2].reshape(len(sums), 3, self._signals).swapaxes(0, 1)
        doubt = _DOUBT / (matches + _DOUBT)
        return (1 - doubt) * lead / np.maximum(weight, 1e-9) + doubt * toward, doubt
