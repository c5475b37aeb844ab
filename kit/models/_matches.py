"""Results as the arrays that models compute on."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from kit._messages import KitError, did_you_mean, quote, some
from kit.results import Fixtures, Teams, columns_of_sides, names_by_id

from . import engine
from ._compute import pad, padded_size

OUTCOMES = ("home", "draw", "away")
HOME, DRAW, AWAY = range(3)
LATEST = np.iinfo(np.int64).max  # the day of a fixture without a date
# Without a draw in this many matches, a sport has none, or too few to forecast.
_MATCHES_TO_RULE_OUT_DRAWS = 100
_HANDFUL = 30
MOST_GOALS = 15  # of both sides together, on average, in a low-scoring sport
OPENING_DAYS = 90  # a team that first plays later than this after the first match is a newcomer, as promoted ones are


def day_numbers(dates: np.ndarray | np.datetime64) -> np.ndarray:
    days = np.asarray(dates).astype("datetime64[D]")
    return np.where(np.isnat(days), LATEST, days.astype(np.int64))


def _has_draws(table: pd.DataFrame) -> bool:
    """A handful of low scores without a draw proves nothing, and ruling draws out would cost dearly."""
    home, away = table["home_score"], table["away_score"]
    low_scoring = 1 < (home + away).mean() <= MOST_GOALS
    if low_scoring and (2 * home % 1 != 0).mean() > 0.5:
        raise KitError(
            f"found scores such as {home.iloc[0]:g}-{away.iloc[0]:g}, which look like expected goals and never tie. "
            "Give the real scores, with these as home_xg and away_xg, or --no-draws (draws=False) if these are real"
        )
    return bool((home == away).any() or (low_scoring and len(table) < _HANDFUL))


def wanted_instead(column: str, name: str, known: Teams) -> str:
    noun = column.rpartition("_")[2]
    hint = did_you_mean(name, known.names) or ("" if noun == "team" else f" ({some(known.names)})")
    return f"a known {noun}{hint}; if {quote(name)} is new, pass --allow-new (allow_new=True in Python)"


def _contrasts(home: np.ndarray, away: np.ndarray) -> list[np.ndarray]:
    """Of a covariate that each side has: the difference, which suits an age, and the log ratio, which suits a rank."""
    ratio = np.divide(home, away, out=np.ones_like(home), where=(home > 0) & (away > 0))
    return [np.nan_to_num(home - away), np.log(ratio)]


class Pairings(NamedTuple):
    """Who meets whom, where and when: all that a forecast may know of its own match."""

    sides: np.ndarray  # (pairings, 2) team numbers; len(teams) stands for any new team
    day: np.ndarray
    neutral: np.ndarray
    league: np.ndarray  # -1 where it is not known
    covariates: np.ndarray  # (pairings, k)
    surface: np.ndarray  # -1 likewise
    best_of: np.ndarray  # NaN likewise
    odds: np.ndarray  # (pairings, 3), from before the match, and never the closing ones

    def take(self, rows: np.ndarray | slice) -> "Pairings":
        return Pairings(*(values[rows] for values in self))


@dataclass(frozen=True, eq=False)
class Matches:
    """Played matches in date order."""

    table: pd.DataFrame
    teams: Teams
    leagues: Teams
    surfaces: Teams
    draws: bool  # whether a draw is forecast
    covariates: Sequence[str] = ()
    kept: dict[Any, Any] = field(default_factory=dict, init=False)  # what a model has worked out from these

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
        stacked, spellings = pd.factorize(pd.concat([table["home_team"], table["away_team"]], ignore_index=True))
        in_order = np.array(spellings.tolist(), object)[pd.unique(stacked.reshape(2, -1).T.ravel())]
        leagues, surfaces = (
            Teams([*known, *filter(None, table[name].dropna().unique() if name in table else [])])
            for name, known in (("league", known_leagues), ("surface", ()))
        )
        if draws is None:
            draws = _has_draws(table.iloc[: max(learn_from or len(table), _MATCHES_TO_RULE_OUT_DRAWS)])
        return cls(table, Teams([*known_teams, *in_order], names_by_id(table)), leagues, surfaces, draws)

    @cached_property
    def pairings(self) -> Pairings:
        return self.pairings_from(self.table, day_numbers(self.table["date"].to_numpy()))

    @cached_property
    def scores(self) -> np.ndarray:
        """The home and away scores, as (matches, 2)."""
        return self.table[["home_score", "away_score"]].to_numpy(float)

    @cached_property
    def outcome(self) -> np.ndarray:
        """HOME, DRAW or AWAY."""
        return DRAW + np.sign(self.scores[:, 1] - self.scores[:, 0]).astype(np.int8)

    def numbers(self, *columns: str) -> np.ndarray:
        """(matches, columns); all NaN where the results lack one of them."""
        if not set(columns) <= set(self.table):
            return np.full((len(self), len(columns)), np.nan)
        return np.column_stack([self.table[name].to_numpy(float) for name in columns])

    def pairings_from(self, columns: "pd.DataFrame | Mapping[str, Any]", day: np.ndarray) -> Pairings:
        """Pairings from a table with the kit's columns. Unknown teams are newcomers."""

        def numbers(name: str) -> np.ndarray:
            return np.asarray(columns[name], float) if name in columns else np.full(len(day), np.nan)

        def places(name: str, known: Teams) -> np.ndarray:
            return known.index(columns[name]) if name in columns and len(known) else np.full(len(day), -1, np.int32)

        sides = np.column_stack([self.teams.index(columns[side]) for side in ("home_team", "away_team")])
        tilts = [
            tilt
            for name in self.covariates
            for tilt in ([numbers(name)] if name in self.table else _contrasts(*map(numbers, columns_of_sides(name))))
        ]
        return Pairings(
            np.where(sides < 0, len(self.teams), sides),
            day,
            np.asarray(columns["neutral"], bool),
            places("league", self.leagues),
            np.array(tilts).reshape(len(tilts), len(day)).T,
            places("surface", self.surfaces),
            numbers("best_of"),
            np.column_stack([numbers(f"{outcome}_odds") for outcome in OUTCOMES]),
        )

    def pairings_of(self, fixtures: Fixtures, allow_new: bool) -> Pairings:
        """Unknown teams, leagues and surfaces are errors, unless they are allowed."""
        for name, known in self.names.items():
            if name in fixtures.rows and len(known) and not allow_new:
                values = fixtures.rows[name]
                if (unknown := (known.index(values) < 0) & (values.notna() & (values != "")).to_numpy()).any():
                    fixtures.refuse(name, unknown, wanted_instead(name, values.iloc[unknown.argmax()], known))
        return self.pairings_from(fixtures.rows, day_numbers(fixtures.day))

    def each_team(self, day: int) -> Pairings:
        """Every team against itself on neutral ground, to ask a model how it rates them."""
        columns = {"home_team": self.teams.names, "away_team": self.teams.names, "neutral": [True] * len(self.teams)}
        pairings = self.pairings_from(columns, np.full(len(self.teams), day))
        return pairings._replace(covariates=np.zeros_like(pairings.covariates))

    @property
    def names(self) -> dict[str, Teams]:
        """What each column of names may hold."""
        return {"home_team": self.teams, "away_team": self.teams, "league": self.leagues, "surface": self.surfaces}

    def with_covariates(self, names: Sequence[str]) -> Self:
        return replace(self, covariates=names)

    def part(self, rows: slice) -> Self:
        part = replace(self, table=self.table.iloc[rows])
        vars(part).update(pairings=self.pairings.take(rows), scores=self.scores[rows])
        return part

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"kept": {}}

    def __len__(self) -> int:
        return len(self.table)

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
        return int(self.pairings.day.searchsorted(day))

    @property
    def size(self) -> int:
        """The length that arrays of matches are padded to."""
        return padded_size(len(self))

    @property
    def team_slots(self) -> int:
        """The length that arrays of teams are padded to, with room for a new team and two that play the padding."""
        return padded_size(len(self.teams) + 3)

    @property
    def opening_end(self) -> int:
        """The day from which a team's debut is that of a newcomer to an established field."""
        return int(self.pairings.day[0]) + OPENING_DAYS

    @cached_property
    def schedule(self) -> engine.Schedule:
        sides, days = self.pairings.sides, self.pairings.day
        fillers = [self.team_slots - 2, self.team_slots - 1]
        return engine.plan(pad(sides, self.size, fillers), pad(days, self.size, days[-1]), self.team_slots)

    def slots(self, pairings: Pairings) -> np.ndarray:
        """Where the tape holds both sides' states at the start of each pairing's day."""
        known = self.pairings
        return engine.slots_on(pairings.day[:, None], pairings.sides, known.sides, known.day, self.team_slots)

    def after_each(self, tape: np.ndarray) -> np.ndarray:
        """(matches, 2, ...): both sides' states after each match."""
        return tape[self.team_slots :][: 2 * len(self)].reshape(len(self), 2, *tape.shape[1:])
