"""The object that users hold: names and tables outside, fields and sub-models inside."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from kit._display import as_html
from kit._messages import KitError, count, did_you_mean, quote, some
from kit._progress import progress_bar
from kit.models import Forecaster
from kit.results import Teams, read_fixtures
from kit.tables import Source, refuse_overwrite

from . import _store
from ._basis import Basis, make_basis, tabulate
from ._dynamics import Dynamics, Matchup, overlay
from ._events import EventsSource, read_events
from ._field import Field
from ._fitting import Shrinkage, learn
from ._occupancy import occupancy
from ._simulation import GAMES, STEPS, Simulation, check_run, simulate_match, summarise
from ._tallies import Tallies, tally

AVERAGE = -1  # the number of the league's average team
FORECAST = ["home", "draw", "away", "goal_difference"]
_FEWEST_MOVES = 100  # about a fifth of a match
_VENUES = ("home", "away", "neutral")


class Model(Forecaster):
    """Each team's offensive and defensive potential field, with sub-models of turnovers, shots and goals.

    The ball drifts down the potential V with noise, dx = -grad V dt + sigma dW. After the talk "An Interpretable Method
    of Learning Stochastic Game Dynamics" by Ho, Tao and Vijay. See docs/pitch.md.

    Args:
        basis: `poles`, `gaussians`, or any `Basis`.
        shrinkage: how strongly each part of a team is drawn to the league's.
        half_life: the days after which a match counts half.

    Raises:
        KitError: for an unknown basis, or a shrinkage or half-life that is not positive.
    """

    def __init__(
        self, basis: Basis | str = "poles", *, shrinkage: Shrinkage | None = None, half_life: float = 365
    ) -> None:
        self.basis, self.shrinkage, self.half_life = make_basis(basis), shrinkage or Shrinkage(), half_life
        for name, value in {**self.shrinkage._asdict(), "half_life": half_life}.items():
            if not value > 0:
                raise KitError(f"{name}: found {value}, expected a positive number")
        self._fit: _store.Fit | None = None
        self._files: Sequence[object] = ()

    @property
    def settings(self) -> dict[str, Any]:
        """The constructor's arguments."""
        return self.get_params()

    def fit(self, events: EventsSource, y: None = None, *, progress: bool = True) -> Self:
        """Learn afresh from every match among the events.

        Args:
            events: anything that `read_events` reads.
            y: scikit-learn's; not used, since the events hold the goals.
            progress: show a progress bar.

        Returns:
            The model, fitted.

        Raises:
            KitError: if a team has under 100 moves of the ball, or the events lack turnovers, shots, goals or misses.
        """
        events = read_events(events, progress=progress)
        self.fit_tallies(enough_moves(tally(events, self.basis)))
        self._files = events.files
        return self

    def fit_tallies(self, tallies: Tallies) -> Self:
        """Learn from sums over the events, which a backtest makes once for all its fits.

        Args:
            tallies: the sums for each side of each match.

        Returns:
            The model, fitted.
        """
        played = pd.Series(tallies.matches[["home_team", "away_team"]].to_numpy().ravel())
        teams = Teams(played)
        self._on_cells = tabulate(self.basis)
        dynamics = learn(tallies, teams, self._on_cells, self.shrinkage, self.half_life)
        matches = dict(zip(teams.names, np.bincount(teams.index(played)).tolist(), strict=True))
        self._fit = _store.Fit(dynamics, matches, tallies.matches["date"].max())
        return self

    @property
    def dynamics_(self) -> Dynamics:
        """Every learned number, as arrays."""
        return self._fitted().dynamics

    @property
    def teams_(self) -> list[str]:
        """The names of the teams that it knows, sorted."""
        return sorted(self._fitted().matches)

    @property
    def ratings_(self) -> pd.DataFrame:
        """What each team can expect of a match against the league's average on neutral ground, best first."""
        rows = {}
        for number, (team, matches) in enumerate(self._fitted().matches.items()):
            matchup = self._overlay(number, AVERAGE, neutral=True)
            seconds = occupancy(matchup)
            shots, goals = ((seconds * matchup.shot * worth).sum(axis=1) for worth in (1, matchup.goal))
            rows[team] = (goals[0] - goals[1], *goals, *shots, seconds[0].sum() / seconds.sum(), matches)
        columns = ["goal_difference", "goals", "conceded", "shots", "shots_faced", "possession", "matches"]
        table = pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("team")
        return table.sort_values("goal_difference", ascending=False)

    def field(self, attacker: str | None = None, defender: str | None = None, *, venue: str = "neutral") -> Field:
        """One team's offensive field over another's defensive field.

        Args:
            attacker: the team with the ball; by default the league's average.
            defender: the other team; by default the league's average.
            venue: where the attacker plays: `home`, `away` or `neutral`. Plots show an away side attacking to the left.

        Returns:
            The field, with its tables and plots.

        Raises:
            KitError: for an unknown team or venue.
        """
        if venue not in _VENUES:
            raise KitError(f"found the venue {quote(venue)}, expected {', '.join(_VENUES)}")
        teams = [AVERAGE if name is None else self._number(name) for name in (attacker, defender)]
        side = int(venue == "away")
        matchup = self._overlay(teams[side], teams[1 - side], neutral=venue == "neutral")
        names = [[*self._fitted().matches, "an average side"][team] for team in teams]
        potential, reply = matchup.potential[[side, 1 - side]]
        return Field(names[0], names[1], matchup.noise, potential, matchup.force[side], reply, venue == "away")

    def simulate(
        self,
        home: str,
        away: str,
        games: int = GAMES,
        *,
        neutral: bool = False,
        steps: int = STEPS,
        seed: int = 0,
        progress: bool = True,
    ) -> Simulation:
        """Play one match many times.

        Args:
            home: the home team, or the first at a neutral venue.
            away: the other team.
            games: how many times, up to ten million.
            neutral: whether neither is at home.
            steps: of the ball in a game; a multiple of 90.
            seed: of the random numbers.
            progress: show a progress bar.

        Returns:
            The games, with their chances and plots.

        Raises:
            KitError: for an unknown team, one team on both sides, or a number out of range.
        """
        check_run(games, steps, seed)
        with progress_bar("simulating", "game", games, progress) as bar:
            return self._simulate(home, away, games, neutral=neutral, steps=steps, seed=seed, on_played=bar.update)

    def predict(
        self,
        fixtures: Source,
        games: int = GAMES,
        *,
        details: bool = False,
        allow_new: bool = False,
        steps: int = STEPS,
        seed: int = 0,
        columns: Mapping[str, str] | None = None,
        date_format: str | None = None,
        progress: bool = True,
    ) -> pd.DataFrame:
        """Forecast fixtures by simulating each.

        Args:
            fixtures: a file or a DataFrame with both teams, and any date and venue.
            games: how many times each is played.
            details: add the mean goal difference, goals and shots.
            allow_new: play unknown teams as the league's average, where they would be an error.
            steps: of the ball in a game; a multiple of 90, from 900 to 90,000.
            seed: of the random numbers.
            columns: the column for each role that is not found, as for `kit.read_results`.
            date_format: `day-first`, `month-first` or a `strptime` pattern, where the dates cannot settle it.
            progress: show a progress bar.

        Returns:
            The fixtures' own columns, and then the chances of `home`, `draw` and `away`.

        Raises:
            KitError: for an unknown team, a date that is not after the model's last, or a number out of range.
        """
        check_run(games, steps, seed)
        fit, read = self._fitted(), read_fixtures(fixtures, columns=columns, date_format=date_format)
        if (seen := np.asarray(pd.DatetimeIndex(read.day) <= fit.until)).any():
            wanted = f"a date after {fit.until:%Y-%m-%d}, the model's last; a backtest forecasts earlier ones"
            read.table.refuse(read.choice.roles.get("date", 0), seen, wanted)
        teams, sides = Teams(fit.matches), []
        for role in ("home_team", "away_team"):
            sides.append(teams.index(names := read.rows[role].to_numpy(object)))
            if not allow_new and (unknown := sides[-1] == AVERAGE).any():
                hint = did_you_mean(names[unknown.argmax()], teams.names)
                wanted = f"a known team{hint}; for a new one, give --allow-new (allow_new=True in Python)"
                read.refuse(role, unknown, wanted)
        distinct, place = np.unique(np.column_stack([*sides, read.rows["neutral"]]), axis=0, return_inverse=True)
        matchups = (self._overlay(home, away, neutral=bool(neutral)) for home, away, neutral in distinct)
        with progress_bar("simulating", "game", len(distinct) * games, progress) as bar:
            table = summarise(matchups, games, steps, seed, bar.update).take(place.ravel())
        return read.with_columns({name: table[name].to_numpy() for name in (table if details else FORECAST[:3])})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, without its events, to one file that `kit.pitch.load_model` reads.

        Args:
            path: the file to write.

        Raises:
            KitError: if the model is not fitted, or its events were read from that file.
        """
        refuse_overwrite(path, self._files)
        _store.write(path, self.settings, self._fitted())

    def __str__(self) -> str:
        if self._fit is None:
            return "pitch model, not fitted"
        dynamics, matches, until = self._fit
        return (
            f"pitch model of {len(matches)} teams from {count(sum(matches.values()) // 2, 'match', 'matches')}"
            f"{'' if pd.isna(until) else f' to {until:%Y-%m-%d}'}: {dynamics.fields.shape[-1]} functions a field, "
            f"noise {dynamics.noise:.1f} yards per root second, ball in play {dynamics.playing_time / 60:.0f} minutes"
        )

    def _repr_html_(self) -> str:
        return as_html([repr(self), "" if self._fit is None else self.ratings_], digits=2)

    def _outcomes(self) -> list[str]:
        self._fitted()
        return FORECAST[:3]

    def _fitted(self) -> _store.Fit:
        if self._fit is None:
            raise KitError("this pitch model is not fitted; call fit(events) first")
        return self._fit

    def _number(self, name: str) -> int:
        teams = Teams(self._fitted().matches)
        number = int(teams.index([name])[0])
        if number == AVERAGE:
            hint = did_you_mean(str(name), teams.names)
            raise KitError(f"found the team {quote(name)}{hint}, expected one of {some(self.teams_, most=24)}")
        return number

    def _pair(self, home: str, away: str) -> tuple[int, int]:
        first, second = self._number(home), self._number(away)
        if first == second:
            raise KitError(f"found {quote(list(self._fitted().matches)[first])} on both sides, expected two teams")
        return first, second

    def _simulate(
        self,
        home: str,
        away: str,
        games: int,
        *,
        neutral: bool,
        steps: int,
        seed: int,
        on_played: Callable[[int], object],
    ) -> Simulation:
        (first, second), names = self._pair(home, away), list(self._fitted().matches)
        teams, matchup = (names[first], names[second]), self._overlay(first, second, neutral=neutral)
        return simulate_match(teams, matchup, games, neutral=neutral, steps=steps, seed=seed, on_played=on_played)

    def _matchups(self, fixtures: pd.DataFrame) -> list[Matchup]:
        """An unknown team is the league's average."""
        teams = Teams(self._fitted().matches)
        rows = zip(
            teams.index(fixtures["home_team"]), teams.index(fixtures["away_team"]), fixtures["neutral"], strict=True
        )
        return [self._overlay(home, away, neutral=neutral) for home, away, neutral in rows]

    def _overlay(self, home: int, away: int, *, neutral: bool) -> Matchup:
        return overlay(self.dynamics_, self._on_cells, home, away, neutral=neutral)


def load_model(path: str | os.PathLike[str]) -> Model:
    """The pitch model that `save` wrote.

    Args:
        path: the model's file.

    Raises:
        KitError: if the file is damaged, or is no pitch model's.
    """
    settings, fit = _store.read(path)
    model = Model(**settings)
    model._fit, model._on_cells = fit, tabulate(model.basis)
    return model


def enough_moves(tallies: Tallies) -> Tallies:
    """The same tallies, if every team has enough of the ball to be fitted."""
    if not len(tallies.matches):
        raise KitError("found no events to fit, expected at least one match")
    moves = pd.Series(tallies.moves).groupby(tallies.matches[["home_team", "away_team"]].to_numpy().ravel()).sum()
    if len(few := moves[moves < _FEWEST_MOVES]):
        others = f" (and {count(len(few) - 1, 'more team')})" if len(few) > 1 else ""
        raise KitError(
            f"{quote(few.idxmin())} has too few events: found {count(int(few.min()), 'move')} of the ball between "
            f"passes, carries and shots, expected at least {_FEWEST_MOVES}{others}; add matches, or drop the team's"
        )
    return tallies
