"""Results as the arrays that models compute on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from kit._messages import did_you_mean, quote, some
from kit.results import Fixtures, Teams, names_by_id

from . import engine
from ._compute import pad, padded_size

OUTCOMES = ("home", "draw", "away")
HOME, DRAW, AWAY = range(3)
LATEST = np.iinfo(np.int64).max  # the day of a fixture without a date
# Without a draw in this many matches, a sport has none, or too few to forecast.
_MATCHES_TO_RULE_OUT_DRAWS = 100
_HANDFUL = 30
MOST_GOALS = 15  # of both sides together, on average, in a low-scoring sport
_OPENING_DAYS = 90


def day_numbers(dates: np.ndarray | np.datetime64) -> np.ndarray:
    days = np.asarray(dates).astype("datetime64[D]")
    return np.where(np.isnat(days), LATEST, days.astype(np.int64))


def _has_draws(table: pd.DataFrame) -> bool:
    """A handful of low scores without a draw proves nothing, and ruling draws out would cost dearly."""
    home, away = table["home_score"], table["away_score"]
    low_scoring = 1 < (home + away).mean() <= MOST_GOALS
    return bool((home == away).any() or (low_scoring and len(table) < _HANDFUL))


def _known(noun: str, name: str, known: Teams) -> str:
    hint = did_you_mean(name, known.names) or (f" ({some(known.names)})" if noun == "league" else "")
    return f"a known {noun}{hint}; if {quote(name)} is new, pass --allow-new (allow_new=True in Python)"


class Pairings(NamedTuple):
    """Who meets whom, where and when: all that a forecast may know of its own match."""

    sides: np.ndarray  # (pairings, 2) team numbers; len(teams) stands for any new team
    day: np.ndarray
    neutral: np.ndarray
    league: np.ndarray  # -1 where it is not known
    covariates: np.ndarray  # (pairings, k)

    def take(self, rows: np.ndarray | slice) -> "Pairings":
        return Pairings(*(values[rows] for values in self))


@dataclass(frozen=True, eq=False)
class Matches:
    """Played matches in date order."""

    table: pd.DataFrame
    teams: Teams
    pairings: Pairings
    outcome: np.ndarray  # HOME, DRAW or AWAY
    draws: bool  # whether a draw is forecast
    leagues: Teams

    @classmethod
    def encode(
        cls,
        table: pd.DataFrame,
        draws: bool | None,
        *,
        known_teams: Iterable[str] = (),
        known_leagues: Iterable[str] = (),
        learn_from: int | None = None,
    ) -> Self:
        """Number teams and leagues after the known ones. The first `learn_from` matches settle `draws=None`."""
        names = pd.concat([table["home_team"], table["away_team"]], ignore_index=True)
        stacked, spellings = pd.factorize(names)
        codes = stacked.reshape(2, -1).T
        in_order = np.array(spellings.tolist(), object)[pd.unique(codes.ravel())]
        teams = Teams([*known_teams, *in_order], names_by_id(table))
        league = table.get("league", pd.Series("", table.index)).fillna("")
        leagues = Teams([*known_leagues, *filter(None, league.unique())])
        pairings = Pairings(
            teams.index(spellings)[codes],
            day_numbers(table["date"].to_numpy()),
            table["neutral"].to_numpy(bool),
            leagues.index(league),
            np.empty((len(table), 0)),
        )
        outcome = DRAW + np.sign(table["away_score"].to_numpy() - table["home_score"].to_numpy()).astype(np.int8)
        if draws is None:
            draws = _has_draws(table.iloc[: max(learn_from or len(table), _MATCHES_TO_RULE_OUT_DRAWS)])
        return cls(table, teams, pairings, outcome, draws, leagues)

    def pairings_of(self, fixtures: Fixtures, allow_new: bool) -> Pairings:
        """Unknown teams and leagues are errors, unless they are allowed."""
        rows, sides = fixtures.rows, []
        for side in ("home_team", "away_team"):
            numbers = self.teams.index(rows[side])
            if (numbers < 0).any() and not allow_new:
                fixtures.refuse_team(side, numbers < 0, _known("team", rows[side].iloc[numbers.argmin()], self.teams))
            sides.append(np.where(numbers < 0, len(self.teams), numbers))
        league = np.full(len(rows), -1)
        if "league" in rows and len(self.leagues):
            league = self.leagues.index(rows["league"])
            if (unknown := (league < 0) & (rows["league"] != "").to_numpy()).any() and not allow_new:
                wanted = _known("league", rows["league"].iloc[unknown.argmax()], self.leagues)
                fixtures.table.refuse(fixtures.choice.roles["league"], unknown, wanted)
        neutral = rows["neutral"].to_numpy()
        return Pairings(np.column_stack(sides), day_numbers(fixtures.day), neutral, league, fixtures.covariates)

    def with_covariates(self, names: Sequence[str]) -> Self:
        return replace(self, pairings=self.pairings._replace(covariates=self.table[list(names)].to_numpy(float)))

    def part(self, rows: slice) -> Self:
        return replace(self, table=self.table.iloc[rows], pairings=self.pairings.take(rows), outcome=self.outcome[rows])

    def __len__(self) -> int:
        return len(self.outcome)

    @property
    def outcomes(self) -> list[str]:
        """The names of the outcomes that are forecast."""
        return [name for name in OUTCOMES if self.draws or name != "draw"]

    @cached_property
    def scored(self) -> np.ndarray:
        """The matches that count in a loss: all but the ties of a sport without draws."""
        return self.draws | (self.outcome != DRAW)

    def before(self, day: int | np.ndarray) -> int:
        """How many matches were played before this day."""
        return int(np.searchsorted(self.pairings.day, day))

    @property
    def size(self) -> int:
        """The length that arrays of matches are padded to."""
        return padded_size(len(self))

    @property
    def team_slots(self) -> int:
        """The length that arrays of teams are padded to, with room for a new team and two that play the padding."""
        return padded_size(len(self.teams) + 3)

    @property
    def league_slots(self) -> int:
        """The length that arrays of leagues are padded to, after a first place for an unknown one."""
        return (len(self.leagues) // 16 + 1) * 16

    def opening_end(self, league: np.ndarray | None = None) -> np.ndarray:
        """The day from which a team's debut is that of a newcomer to an established field, or to its league."""
        days = self.pairings.day
        if league is None:
            return days[0] + _OPENING_DAYS
        first = np.full(len(self.leagues) + 1, LATEST - _OPENING_DAYS)
        np.minimum.at(first, self.pairings.league, days)
        first[-1] = days[0]
        return first[league] + _OPENING_DAYS

    @cached_property
    def schedule(self) -> engine.Schedule:
        return self.schedule_of(self.size)

    def schedule_of(self, size: int) -> engine.Schedule:
        sides, days = self.pairings.sides, self.pairings.day
        fillers = [self.team_slots - 2, self.team_slots - 1]
        return engine.plan(pad(sides, size, fillers), pad(days, size, days[-1]), self.team_slots)

    def slots(self, pairings: Pairings) -> np.ndarray:
        """Where the tape holds both sides' states at the start of each pairing's day."""
        known = self.pairings
        return engine.slots_on(pairings.day[:, None], pairings.sides, known.sides, known.day, self.team_slots)

    def after_each(self, tape: np.ndarray) -> np.ndarray:
        """(matches, 2, ...): both sides' states after each match."""
        return tape[self.team_slots :][: 2 * len(self)].reshape(len(self), 2, *tape.shape[1:])
