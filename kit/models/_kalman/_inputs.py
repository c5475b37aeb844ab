"""All that the model reads from matches and that does not depend on ratings. Each input has a row for each match."""

from typing import Any, NamedTuple

import numpy as np

from kit.models import engine
from kit.models._matches import Matches, Pairings
from kit.models._odds import implied_total, outcome_chances
from kit.models._priors import Params
from kit.models._reading import Reader
from kit.models._sport import Scoring

from ._form import MARKETS, Form, leads, market_chances
from ._membership import Membership
from ._rates import Rates, RunningRates

# What can have happened to a team since its last match, each between 0 and about 1.
EVENTS = ("year", "break", "absence", "move", "debut", "late_debut", "novice", "outsider", "transfer", "outside_year")
_BREAK_DAYS = (30, 70)  # an idle spell counts as a season break in part from the first, and in full from the second
_ABSENCE_DAYS = (240, 360)  # likewise for a missed season, which makes a gap of about a year
_NOVICE_MATCHES = 15  # a team's inexperience fades by a factor of e over this many matches
_RECENT_MATCHES = 8  # a team's last matches, whose signals decide which filter its forecast relies on


class Teams(NamedTuple):
    """Each is (n, 2): for the home and the away side."""

    idle: Any  # days
    events: Any  # (n, 2, EVENTS)
    division: Any  # None where there are no divisions
    last_division: Any
    reliance: Any  # (n, 2, strengths): how far each filter is the last that the side's recent matches have fed


class Offsets(NamedTuple):
    """A further state of each side, which adds to its strength: its group's level, or its own on one surface."""

    events: Any  # (n, 2, 3): the years since it was last used, its debut, and that of a cup's outsiders
    counts: Any  # (n,): 1 where it bears on the match


class Setting(NamedTuple):
    """What a forecast may know of its match. What no match has is None, and costs no time."""

    form: Form
    teams: Teams
    offsets: dict[str, Offsets]  # `group`, `surface` or both, in that order
    unlinked: Any  # 1 between groups where no two groups have met
    at_home: Any
    rates: Rates
    covariates: Any  # (n, k): those of rest, and the user's
    length: Any  # the log of best-of over the usual one
    own_odds: Any  # (n, 3): the market's chances, or zeros


class Result(NamedTuple):
    scores: Any  # (n, 2)
    leads: Any  # (n, signals); zero where missing
    has_lead: Any
    market: Any  # (n, 3): its chances; zeros where it has none, and None where no odds are read
    priced_total: Any  # the goals that it expected; likewise
    upsets: Any  # (n, 3): the home side's lead in red cards, whether there was one, and whether a side retired


class KalmanReader(Reader):
    def __init__(self, matches: Matches, facts: Params, form: Form) -> None:
        super().__init__(matches)
        self.form, self.usual_length, known = form, float(facts["usual_length"]), matches.pairings
        self.membership = Membership(matches, facts)
        self.scores = matches.scores
        if form.scoring is Scoring.WINS:
            self.scores = np.column_stack([1 - matches.outcome / 2, matches.outcome / 2])
        own = np.array([leads(matches, signal) for signal in form.signals]).reshape(-1, len(matches)).T
        self.leads, self.has_lead = np.nan_to_num(own), np.isfinite(own)
        self.upsets = _upsets(matches)
        is_priced = np.isin(form.signals, MARKETS)
        feeds = {"play": self.has_lead[:, ~is_priced].any(axis=1), "market": self.has_lead[:, is_priced].any(axis=1)}
        fed = np.column_stack([np.ones(len(matches)), *(feeds[name] for name in form.filters[1 : form.strengths])])
        self.played, self.reliance = _experience(known.sides, fed)
        self.market = np.nan_to_num(market_chances(matches)) if "odds" in form.signals else None
        self.priced_total = np.nan_to_num(implied_total(matches)) if form.priced_totals else None

        margin, total = -np.diff(self.scores)[:, 0], self.scores.sum(axis=1)
        lead, count = (
            (margin, np.ones(len(total)))
            if form.scoring is Scoring.MARGIN
            else (2 * margin / np.maximum(total, 1), total)
        )
        self.rates = RunningRates(
            known, np.column_stack([lead, self.leads]), np.column_stack([count, self.has_lead]), total
        )

        # Where an offset does not bear on a match, the match moves two spare states instead.
        self.first_holder: dict[str, int] = {}
        groups = self.membership.group[self.membership.homes]
        if (across := groups[:, :1] != groups[:, 1:]).any():
            self._add_states("group", np.where(across, groups, -1), len(self.membership.group))
        if form.surfaces:
            keys = self._surface_keys(known)
            self.surface_keys = np.unique(keys[keys >= 0])
            self._add_states(
                "surface", np.where(keys >= 0, self.surface_keys.searchsorted(keys), -1), len(self.surface_keys) + 1
            )

    def holders_of(self, pairings: Pairings) -> np.ndarray:
        holders = [pairings.sides]
        if "group" in self.first_holder:
            homes = self._homes(pairings, self.slots_of(pairings.sides, pairings.day))[0]
            holders.append(self.first_holder["group"] + self.membership.group[homes])
        if self.form.surfaces:
            keys = self._surface_keys(pairings)
            place = self.surface_keys.searchsorted(keys)
            is_known = self.surface_keys.take(place, mode="clip") == keys
            holders.append(self.first_holder["surface"] + np.where(is_known, place, len(self.surface_keys)))
        return np.hstack(holders)

    def before(self, pairings: Pairings, slots: np.ndarray) -> Setting:
        member, all_idle, debut = self.membership, self.idle(pairings, slots), slots[:, :2] < self.holders
        homes, last_homes = self._homes(pairings, slots[:, :2])
        teams = self._teams(pairings, slots[:, :2], np.where(debut, _BREAK_DAYS[1], all_idle[:, :2]), homes, last_homes)
        across = member.group[homes[:, 0]] != member.group[homes[:, 1]]
        offsets = {}
        for at, name in enumerate(self.first_holder, start=1):
            is_new = slots[:, 2 * at : 2 * at + 2] < self.holders
            events = (
                all_idle[:, 2 * at : 2 * at + 2] / 365,
                is_new,
                is_new & member.is_outside[homes] & (name == "group"),
            )
            offsets[name] = Offsets(
                np.stack(events, axis=-1), 1.0 * (across if name == "group" else pairings.surface >= 0)
            )

        rest = np.stack([np.exp(-teams.idle / 2), np.log1p(np.minimum(teams.idle, 365) / 30) / 2], axis=-1)
        last_league = np.where(debut[:, 0], -1, self.matches.pairings.league[self.match_of(slots[:, 0])])
        league = np.where(pairings.league >= 0, pairings.league, homes[:, 0] if member.by_league else last_league)
        return Setting(
            self.form,
            teams,
            offsets,
            1.0 * (across & ("group" not in offsets)),
            self.at_home(pairings),
            self.rates.before(pairings.day, league),
            np.hstack([rest[:, 0] - rest[:, 1], pairings.covariates]),
            np.log(np.where(pairings.best_of > 0, pairings.best_of / self.usual_length, 1))
            if self.usual_length
            else None,
            np.nan_to_num(outcome_chances(pairings.odds, self.matches.draws)) if self.form.own_odds else None,
        )

    def after(self, rows: np.ndarray) -> Result:
        optional = (None if own is None else own[rows] for own in (self.market, self.priced_total, self.upsets))
        return Result(self.scores[rows], self.leads[rows], 1.0 * self.has_lead[rows], *optional)

    def _add_states(self, name: str, holders: np.ndarray, count: int) -> None:
        self.first_holder[name] = self.holders
        self.sides = np.hstack([self.sides, self.holders + np.where(holders >= 0, holders, [[count, count + 1]])])
        self.holders += count + 2

    def _surface_keys(self, pairings: Pairings) -> np.ndarray:
        surface = pairings.surface[:, None].astype(np.int64)
        return np.where(surface >= 0, surface * 2**32 + pairings.sides, -1)

    def _last(self, values: np.ndarray, slots: np.ndarray) -> np.ndarray:
        """What (matches, 2) values were at the match that wrote each of the teams' slots."""
        return values[self.match_of(slots), (slots - self.holders) % 2]

    def _homes(self, pairings: Pairings, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At each match, and at each side's last."""
        debut, last = slots < self.holders, self._last(self.membership.homes, slots)
        homes = self.membership.at(pairings, last, debut)
        return homes, np.where(debut, homes, last)

    def _teams(
        self, pairings: Pairings, slots: np.ndarray, idle: np.ndarray, homes: np.ndarray, last: np.ndarray
    ) -> Teams:
        member, debut = self.membership, slots < self.holders
        same_group = member.group[homes] == member.group[last]
        # A team that is seen in a cup alone is not idle in between: it plays in a league that the results lack.
        is_outside, years = member.is_outside[homes], np.minimum(idle / 365, 3) * ~debut
        # A team is absent only for as long as others played on, so a fixture far ahead does not make it so.
        days = self.matches.pairings.day
        quiet = pairings.day - days[np.maximum(days.searchsorted(pairings.day) - 1, 0)]
        events = {
            "year": years * ~is_outside,
            "outside_year": years * is_outside,
            "break": np.interp(idle, _BREAK_DAYS, (0, 1)) * ~debut * ~is_outside,
            "absence": np.interp(idle - quiet[:, None], _ABSENCE_DAYS, (0, 1)) * ~debut * ~is_outside,
            "move": same_group & (homes != last),
            "debut": debut,
            "late_debut": debut & (pairings.day[:, None] >= member.opening_end[homes]) & ~is_outside,
            "novice": ~debut * np.exp(-self._last(self.played, slots) / _NOVICE_MATCHES) / _NOVICE_MATCHES,
            "outsider": debut & is_outside,
            "transfer": ~same_group,
        }
        reliance = self._last(self.reliance, slots) * ~debut[..., None]
        division, last_division = (member.division[own] if member.division.any() else None for own in (homes, last))
        return Teams(idle, np.stack([events[name] for name in EVENTS], axis=-1), division, last_division, reliance)


def _experience(sides: np.ndarray, fed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """After each match, how many each side has played, and its `reliance`, from the filters that each match `fed`."""
    team, place = np.divmod(engine.appearances(sides), sides.size)
    end = np.arange(1, sides.size + 1)
    first = team.searchsorted(team)
    start = np.maximum(first, end - _RECENT_MATCHES)
    is_last_fed = fed * (np.cumsum(fed[:, ::-1], axis=1)[:, ::-1] == 1)
    sums = np.vstack([np.zeros(fed.shape[1]), is_last_fed[place // 2].cumsum(axis=0)])
    played, reliance = np.empty(sides.size), np.empty((sides.size, fed.shape[1]))
    played[place], reliance[place] = end - first, (sums[end] - sums[start]) / (end - start)[:, None]
    return played.reshape(sides.shape), reliance.reshape(*sides.shape, -1)


def _upsets(matches: Matches) -> np.ndarray | None:
    columns = ["home_red_cards", "away_red_cards", "retired"]
    home, away, retired = np.nan_to_num(matches.table.reindex(columns=columns).to_numpy(float)).T
    upsets = np.column_stack([np.clip(home - away, -2, 2), home + away > 0, retired])
    return upsets if upsets.any() else None
