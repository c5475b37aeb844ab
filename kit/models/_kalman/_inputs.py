"""All that the model reads from matches and that does not depend on ratings. Each value is from earlier days."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from kit.models import engine
from kit.models._compute import pad, padded_size
from kit.models._matches import LATEST, Matches, Pairings

from ._form import Form, Scoring, counts

# What can have happened to a team since its last match, each between 0 and about 1.
EVENTS = ("year", "break", "absence", "move", "debut", "late_debut", "novice")
_BREAK_DAYS = (30, 70)
_ABSENCE_DAYS = (280, 400)  # longer than any off-season, so a season was missed
_FOREVER = 1e9
_NOVICE_MATCHES = 15
# Running rates are means over a number of matches, since that, not the calendar, sets their noise.
_LONG_RUN, _SHORT_RUN, _LEAGUE_DOUBT = 1500, 400, 100


class Side(NamedTuple):
    """Each is (n, 2): for the home and the away side."""

    slot: Any
    idle: Any  # days
    events: Any  # (EVENTS, n, 2)
    division: Any
    last_division: Any


class Setting(NamedTuple):
    """What a forecast may know of its match."""

    sides: Side
    at_home: Any
    home_rates: Any  # (signals, n, 2): the league's long-run home edge, and all leagues' recent change
    covariates: Any  # (n, k): the user's, and those of rest
    total_rate: Any  # the league's running total score
    shots_known: Any  # the share of the league's recent matches that have shots


class Played(NamedTuple):
    """Matches, padded to the schedule's length."""

    schedule: engine.Schedule
    setting: Setting
    sides: Side  # as of each team's previous match, also one earlier that day
    counts: Any  # (signals, n, 2); zero where missing
    outcome: Any


class Reader:
    """Reads matches, and settings for any pairings, in one form of the model."""

    def __init__(
        self, matches: Matches, form: Form, divisions: bool, margin_unit: float, covariate_unit: np.ndarray
    ) -> None:
        self.matches, self.form, self.divisions = matches, form, divisions
        self.covariate_unit = np.where(covariate_unit > 0, covariate_unit, 1)
        self.counts = np.stack([counts(matches, signal) for signal in form.signals])
        if form.scoring is Scoring.MARGIN:
            self.counts = self.counts / margin_unit
        elif form.scoring is Scoring.WINS:
            self.counts = np.column_stack([1 - matches.outcome / 2, matches.outcome / 2])[None]

        # Until some match has had a home side, as none has in tennis, the side that is listed first gains nothing.
        self.first_hosted = matches.pairings.day[~matches.pairings.neutral].min(initial=LATEST)

        # Who each slot of the tape belongs to, and when it was written.
        sides, day, league = matches.pairings.sides.ravel(), matches.pairings.day, matches.pairings.league
        by_team = np.argsort(sides, kind="stable")
        played = np.empty(len(sides), int)
        played[by_team] = np.arange(len(sides)) - np.searchsorted(sides[by_team], sides[by_team]) + 1
        unplayed = np.zeros(matches.team_slots, int)
        self.slot_played = np.concatenate([unplayed, played])
        self.slot_day = np.concatenate([unplayed, day.repeat(2)])
        self.slot_league = np.concatenate([unplayed - 1, league.repeat(2)])

    def played(self, size: int) -> Played:
        matches = self.matches
        schedule = matches.schedule if size == matches.size else matches.schedule_of(size)
        latest, morning = (np.asarray(slots[: len(matches)]) for slots in (schedule.latest, schedule.morning))
        return Played(
            schedule,
            self.setting(matches.pairings, size, morning),
            _pad_side(self._side(matches.pairings, latest), size),
            _pad_each(np.nan_to_num(self.counts), size),
            pad(matches.outcome, size),
        )

    def setting(self, pairings: Pairings, size: int | None = None, slots: np.ndarray | None = None) -> Setting:
        size = size or padded_size(len(pairings.day))
        slots = self.matches.slots(pairings) if slots is None else slots
        day = np.where(pairings.day == LATEST, self.matches.pairings.day[-1] + 7, pairings.day)
        pairings = pairings._replace(day=day)
        side = self._side(pairings, slots)
        league = np.where(pairings.league >= 0, pairings.league, self.slot_league[slots[:, 0]])
        home_rates, total_rate, shots_known = self._rates(day, league)
        rest = np.stack([np.exp(-side.idle / 2), np.log1p(np.minimum(side.idle, 365) / 30) / 2], axis=-1)
        covariates = np.column_stack([rest[:, 0] - rest[:, 1], pairings.covariates / self.covariate_unit])
        return Setting(
            _pad_side(side, size),
            pad(1.0 * (~pairings.neutral & (day > self.first_hosted)), size),
            _pad_each(home_rates, size),
            pad(covariates, size),
            pad(total_rate, size, 1),
            pad(shots_known, size),
        )

    def _side(self, pairings: Pairings, slots: np.ndarray) -> Side:
        played, day = self.slot_played[slots], pairings.day[:, None]
        debut = played == 0
        idle = np.where(debut, _BREAK_DAYS[1], day - self.slot_day[slots]).astype(float)
        last = self.slot_league[slots]
        league = np.where(pairings.league[:, None] >= 0, pairings.league[:, None], last)
        # Without a league, a newcomer is taken to play in its opponent's.
        league = np.where(league >= 0, league, league[:, ::-1])
        events = {
            "year": np.minimum(idle / 365, 3) * ~debut,
            "break": np.interp(idle, _BREAK_DAYS, (0, 1)) * ~debut,
            "absence": np.interp(idle, _ABSENCE_DAYS, (0, 1)),
            "move": self.divisions & (last >= 0) & (league != last),
            "debut": debut,
            "late_debut": debut & (day >= self.matches.opening_end(league if self.divisions else None)),
            "novice": ~debut * np.exp(-played / _NOVICE_MATCHES) / _NOVICE_MATCHES,
        }
        division, last_division = ((values + 1) * self.divisions for values in (league, last))
        return Side(slots, idle, np.stack([events[name] for name in EVENTS]), division, last_division)

    @cached_property
    def _running(self) -> dict[int, "_RunningSums"]:
        """For each league, and under -1 for all together."""
        known = self.matches.pairings
        seen = np.isfinite(self.counts[..., 0]).T  # (matches, signals)
        home, away = np.nan_to_num(self.counts).T
        hosted = seen & ~known.neutral[:, None]
        values = np.stack([(home - away) * hosted, (home + away) * hosted, hosted, home + away, seen], axis=1)
        if self.form.scoring is Scoring.MARGIN:
            values[:, 1] = 2 * hosted
        members = {number: known.league == number for number in range(len(self.matches.leagues))}
        by_league = {number: _RunningSums(values[rows], known.day[rows]) for number, rows in members.items()}
        return by_league | {-1: _RunningSums(values, known.day)}

    def _rates(self, day: np.ndarray, league: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Rates depend on the day and the league alone, so each such pair is worked out once."""
        stride = len(self.matches.leagues) + 1
        pairs, pair_of = np.unique(day * stride + league + 1, return_inverse=True)
        day, league = pairs // stride, pairs % stride - 1
        overall, recent = (self._running[-1].before(day, run) for run in (_LONG_RUN, _SHORT_RUN))
        own, own_recent = overall.copy(), recent.copy()
        for number in np.unique(league[league >= 0]):
            asked = league == number
            for sums, run in ((own, _LONG_RUN), (own_recent, _LEAGUE_DOUBT)):
                sums[asked] = self._running[number].before(day[asked], run)

        def home_edge(sums: np.ndarray, toward: np.ndarray | float) -> np.ndarray:
            """About the log of the home rate over the away rate, or the mean margin."""
            edge = 2 * sums[:, 0] / np.maximum(sums[:, 1], 1e-9)
            return (edge * sums[:, 2] + toward * _LEAGUE_DOUBT) / (sums[:, 2] + _LEAGUE_DOUBT)

        usual = home_edge(overall, 0.2)
        home_rates = np.stack([home_edge(own, usual), home_edge(recent, usual) - usual], axis=-1).swapaxes(0, 1)
        usual_total = (overall[:, 3, 0] + 2.7) / (overall[:, 4, 0] + 1)
        total_rate = (own[:, 3, 0] + usual_total * _LEAGUE_DOUBT) / (own[:, 4, 0] + _LEAGUE_DOUBT)
        shots_known = own_recent[:, 4, 1:].max(axis=1, initial=0) / np.maximum(own_recent[:, 4, 0], _LEAGUE_DOUBT)
        return home_rates[:, pair_of], total_rate[pair_of], shots_known[pair_of]


class _RunningSums:
    def __init__(self, values: np.ndarray, days: np.ndarray) -> None:
        self.sums, self.days = np.concatenate([np.zeros((1, *values.shape[1:])), values.cumsum(axis=0)]), days

    def before(self, day: np.ndarray, run: int) -> np.ndarray:
        """For each day, the sum over about the last `run` earlier matches, in whole days."""
        end = np.searchsorted(self.days, day)
        start = np.searchsorted(self.days, self.days[np.maximum(end - run, 0)]) if len(self.days) else end
        return self.sums[end] - self.sums[start]


def _pad_side(side: Side, size: int) -> Side:
    """The teams that play the padding forget each match, or thousands of 0-0s would drive their tempo to infinity."""
    slot, division, last_division = (pad(values, size) for values in (side.slot, side.division, side.last_division))
    return Side(slot, pad(side.idle, size, _FOREVER), _pad_each(side.events, size), division, last_division)


def _pad_each(values: np.ndarray, size: int) -> np.ndarray:
    return np.stack([pad(one, size) for one in values])
