"""Many simulated games of one match: their scores, and where the ball went."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kit._display import Displayed, Section
from kit._messages import KitError, count, quote
from kit._plotting import new_axes

from ._drawing import SIDE_COLOURS, Attack, draw_pitch, draw_shares, fit_text
from ._dynamics import Matchup
from ._game_plot import draw_game
from ._geometry import CELLS, MINUTES, SHAPE, cell_of, mirrored
from ._rules import Rules, make_rules

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GAMES, STEPS = 10_000, 1_800
MOST_GAMES = 10_000_000
_FEWEST_STEPS, _MOST_STEPS = 900, 90_000
_EVENTS = ("", "turnover", "miss", "goal")
_HEAT_MAP_GAMES = 256
_HEAT_MAP_TOP = 4  # times an even spread; the same for all matches, so that they compare
_FEW_GAMES = 100  # their shares can miss the chances by 10 points
_COUNTS = ["home_goals", "away_goals", "home_shots", "away_shots"]
_MOST_GOALS_DRAWN = 6


def check_run(games: int, steps: int, seed: int) -> None:
    limits = {
        "games": (games, 1, MOST_GAMES),
        "steps": (steps, _FEWEST_STEPS, _MOST_STEPS),
        "seed": (seed, 0, 2**32 - 1),
    }
    for name, (value, least, most) in limits.items():
        if not isinstance(value, Integral) or not least <= value <= most:
            raise KitError(f"{name}: found {quote(value)}, expected a whole number from {least:,} to {most:,}")
    if steps % MINUTES:
        raise KitError(f"steps: found {steps}, expected a multiple of {MINUTES}, so that each minute has as many")


def summarise(
    matchups: Iterable[Matchup], games: int, steps: int, seed: int, on_played: Callable[[int], object]
) -> pd.DataFrame:
    """For each matchup, what its `Simulation.summary` would be. Playing them together is several times as fast."""
    from ._engine import play_games

    rules = (make_rules(matchup, steps) for matchup in matchups)
    played = play_games(rules, games, steps=steps, seed=seed, on_played=on_played)
    return pd.DataFrame([_summary(counts) for counts in played])


def _summary(counts: np.ndarray) -> dict[str, float]:
    difference = counts[:, 0].astype(int) - counts[:, 1]
    outcomes = np.bincount(1 - np.sign(difference), minlength=3) + 0.5
    values = [*outcomes / outcomes.sum(), difference.mean(), *counts.mean(axis=0)]
    return dict(zip(["home", "draw", "away", "goal_difference", *_COUNTS], values, strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Displayed):
    """The games of one match. Plots show the home (or first) side attacking to the right, in both halves.

    Attributes:
        home_team: the home team, or the first at a neutral venue.
        away_team: the other team.
        neutral: whether neither is at home.
        games: a row for each: `home_goals`, `away_goals`, `home_shots` and `away_shots`.
        steps: of the ball in a game.
        seed: of the random numbers.
    """

    home_team: str
    away_team: str
    neutral: bool
    games: pd.DataFrame
    steps: int
    seed: int
    _rules: Rules

    @property
    def chances(self) -> pd.Series:
        """Of `home`, `draw` and `away`, as a forecast: each gets half a game more than it won, so that none is zero."""
        return self.summary[:3]

    @property
    def summary(self) -> pd.Series:
        """The chances, the mean goal difference, and each side's mean goals and shots."""
        return pd.Series(_summary(self.games.to_numpy()))

    @property
    def scores(self) -> pd.DataFrame:
        """The share of games with each score: home goals down the side, and away goals across."""
        home, away = (self.games[f"{side}_goals"].to_numpy() for side in ("home", "away"))
        size = max(home.max(), away.max()) + 1
        shares = np.bincount(home * size + away, minlength=size**2).reshape(size, size) / len(home)
        return pd.DataFrame(shares).rename_axis(index="home_goals", columns="away_goals")

    @property
    def goal_difference(self) -> pd.Series:
        """The share of games with each difference, home minus away."""
        return self._difference.value_counts(normalize=True).sort_index().rename_axis("goal_difference").rename("share")

    def trajectory(self, game: int = 0) -> pd.DataFrame:
        """One of the games, step by step.

        Args:
            game: its number, from 0.

        Returns:
            A row for each step, with the `minute`, the `team` with the ball, `x`, `y` and any `event` there.

        Raises:
            KitError: if there is no such game.
        """
        from ._engine import record_games

        self._check_game(game, 0)
        path = record_games(self._rules, range(game, game + 1), steps=self.steps, seed=self.seed)
        x, y = mirrored(np.column_stack([path.x[0], path.y[0]]), path.side[0] == 1).T
        minute = (np.arange(self.steps) + 1) * MINUTES / self.steps
        team, event = np.array([self.home_team, self.away_team])[path.side[0]], np.array(_EVENTS)[path.event[0]]
        return pd.DataFrame({"minute": minute, "team": team, "x": x, "y": y, "event": event})

    def goals(self, game: int = 0) -> pd.DataFrame:
        """The goals of one of the games.

        Args:
            game: its number, from 0.

        Returns:
            A row for each goal, with the `minute` from 1 to 90, the `team`, `x` and `y`.

        Raises:
            KitError: there is no such game.
        """
        return _goals(self.trajectory(game))

    def plot_scores(self, *, ax: "Axes | None" = None) -> "Axes":
        """The chance of each score.

        Args:
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.
        """
        goals = range(_MOST_GOALS_DRAWN + 1)
        pooled = self.scores.groupby(lambda n: min(n, goals[-1])).sum().T.groupby(lambda n: min(n, goals[-1])).sum().T
        shares = pooled.reindex(index=goals, columns=goals, fill_value=0).to_numpy()
        ax = new_axes(ax, xlabel=f"{self.away_team} goals", ylabel=f"{self.home_team} goals")
        ax.grid(False)
        ax.imshow(shares, cmap="Blues", origin="lower", aspect="auto")
        for (home, away), share in np.ndenumerate(shares):
            if share >= 5e-4:
                colour = "white" if share > shares.max() * 0.6 else "black"
                ax.text(away, home, f"{100 * share:.1f}", ha="center", va="center", color=colour, fontsize="small")
        labels = [*map(str, goals[:-1]), f"{goals[-1]}+"]
        ax.set(xticks=goals, xticklabels=labels, yticks=goals, yticklabels=labels)
        return _titled(ax, f"Scores, in % of {count(len(self.games), 'game')}")

    def plot_goal_difference(self, *, ax: "Axes | None" = None) -> "Axes":
        """The chance of each goal difference, coloured by who wins.

        Args:
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.
        """
        shares = self.goal_difference
        ax = new_axes(ax, xlabel=f"{self.home_team} minus {self.away_team}", ylabel="% of games")
        ax.bar(
            shares.index,
            100 * shares,
            color=np.array([SIDE_COLOURS[0], "0.6", SIDE_COLOURS[1]])[1 - np.sign(shares.index)],
        )
        ax.set_xlim(min(shares.index[0], -1) - 0.7, max(shares.index[-1], 1) + 0.7)
        ax.locator_params(axis="x", integer=True)
        ax.set_axisbelow(True)
        return _titled(ax, f"Goal difference in {count(len(self.games), 'game')}")

    def plot_heat_map(self, *, ax: "Axes | None" = None) -> "Axes":
        """Where the ball spent the first few hundred games, on a scale that all matches share.

        Args:
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.
        """
        games, shares = self._visits
        return draw_shares(draw_pitch(ax, f"The ball in {count(games, 'game')}", self._attacks), shares, _HEAT_MAP_TOP)

    def plot_game(self, game: int = 0, *, counted_from: int = 0, ax: "Axes | None" = None) -> "Axes":
        """One game's trajectory, its shots with the steps that led to them, and its goals by minute.

        A star is a goal. One that another would hide stands aside, with a line to the place of the shot.

        Args:
            game: its number, which the title gives.
            counted_from: the number of the first game.
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.

        Raises:
            KitError: there is no such game.
        """
        self._check_game(game, counted_from)
        path, (home, away, *_) = self.trajectory(game - counted_from), self.games.iloc[game - counted_from]
        ax = draw_pitch(ax, f"Game {game:,}: {self.home_team} {home}-{away} {self.away_team}", self._attacks)
        return draw_game(ax, path, _goals(path), (self.home_team, self.away_team))

    def _check_game(self, game: object, first: int) -> None:
        last = first + len(self.games) - 1
        if not isinstance(game, Integral) or not first <= int(game) <= last:
            raise KitError(f"game: found {quote(game)}, expected a whole number from {first} to {last:,}")

    @property
    def _attacks(self) -> list[Attack]:
        return [Attack(self.home_team, leftward=False), Attack(self.away_team, leftward=True)]

    @cached_property
    def _visits(self) -> tuple[int, np.ndarray]:
        """The number of games in the heat map, and each cell's smoothed share of their steps."""
        from scipy.ndimage import gaussian_filter

        from ._engine import record_games

        games = range(max(1, min(len(self.games), _HEAT_MAP_GAMES * STEPS // self.steps)))
        path = record_games(self._rules, games, steps=self.steps, seed=self.seed)
        places = mirrored(np.column_stack([path.x.ravel(), path.y.ravel()]), path.side.ravel() == 1)
        visits = np.bincount(cell_of(places), minlength=CELLS).reshape(SHAPE) / len(places)
        return len(games), gaussian_filter(visits, 1).ravel()

    def _sections(self) -> list[Section]:
        mean, scores = self.summary, self.scores.stack().nlargest(3)
        totals = (f"{what} {mean[f'home_{what}']:.2f} to {mean[f'away_{what}']:.2f}" for what in ("goals", "shots"))
        # The plain shares, which agree with the scores below however few the games.
        first, draw, second = np.bincount(1 - np.sign(self._difference), minlength=3) / len(self.games)
        ground = " on neutral ground" if self.neutral else ""
        doubt = " (too few to tell the chances)" if len(self.games) < _FEW_GAMES else ""
        return [
            f"{self.home_team} v {self.away_team}{ground}, {count(len(self.games), 'game')}{doubt}",
            f"{self.home_team} won {first:.1%}, drawn {draw:.1%}, {self.away_team} won {second:.1%}",
            "; ".join(totals),
            "likeliest scores: " + ", ".join(f"{h}-{a} {share:.1%}" for (h, a), share in scores.items() if share),
        ]

    @cached_property
    def _difference(self) -> pd.Series:
        return self.games["home_goals"] - self.games["away_goals"]


def simulate_match(
    teams: tuple[str, str],
    matchup: Matchup,
    games: int,
    *,
    neutral: bool,
    steps: int,
    seed: int,
    on_played: Callable[[int], object],
) -> Simulation:
    from ._engine import play_games  # reading and fitting do without JAX

    rules = make_rules(matchup, steps)
    (counts,) = play_games([rules], games, steps=steps, seed=seed, on_played=on_played)
    return Simulation(*teams, neutral, pd.DataFrame(counts, columns=_COUNTS), steps, seed, rules)


def _goals(path: pd.DataFrame) -> pd.DataFrame:
    goals = path[path["event"] == "goal"].drop(columns="event").reset_index(drop=True)
    return goals.assign(minute=np.ceil(goals["minute"]).astype(int))


def _titled(ax: "Axes", title: str) -> "Axes":
    for label in (ax.set_title(title, fontsize="medium", fontweight="bold"), ax.xaxis.label, ax.yaxis.label):
        fit_text(ax, label)
    return ax
