"""Many simulated games of one match: their scores, and where the ball went."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kit._display import Displayed, Section
from kit._messages import KitError, count, quote
from kit._plotting import label_lines, new_axes
from kit._progress import progress_bar

from ._drawing import SIDE_COLOURS, draw_pitch, draw_shares
from ._dynamics import Matchup
from ._geometry import CELLS, MINUTES, SHAPE, cell_of, mirrored
from ._rules import Rules, make_rules

if TYPE_CHECKING:
    from matplotlib.axes import Axes

GAMES, STEPS = 10_000, 1_800
MOST_GAMES = 10_000_000
_FEWEST_STEPS, _MOST_STEPS = 900, 90_000
_EVENTS = ("", "turnover", "miss", "goal")
_HEAT_MAP_GAMES = 256
_BUILD_UP = 3  # steps drawn before a shot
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


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Displayed):
    """The games of one match. Plots show the home side attacking to the right, in both halves.

    Attributes:
        games: a row for each: `home_goals`, `away_goals`, `home_shots` and `away_shots`.
    """

    home_team: str
    away_team: str
    games: pd.DataFrame
    steps: int
    seed: int
    _rules: Rules

    @classmethod
    def run(
        cls, home: str, away: str, matchup: Matchup, games: int, steps: int, seed: int, progress: bool
    ) -> "Simulation":
        from ._engine import play_games  # reading and fitting do without JAX

        check_run(games, steps, seed)
        rules, batches = make_rules(matchup, steps), []
        with progress_bar("simulating", "game", games, progress) as bar:
            for batch in play_games(rules, games, steps=steps, seed=seed):
                batches.append(batch)
                bar.update(len(batch))
        table = pd.DataFrame(np.vstack(batches), columns=["home_goals", "away_goals", "home_shots", "away_shots"])
        return cls(home, away, table, steps, seed, rules)

    @property
    def chances(self) -> pd.Series:
        """Of `home`, `draw` and `away`. Each gets half a game more than it won, so that none is zero."""
        outcomes = np.bincount(1 - np.sign(self._difference), minlength=3) + 0.5
        return pd.Series(outcomes / outcomes.sum(), ["home", "draw", "away"])

    @property
    def summary(self) -> pd.Series:
        """The chances, the mean goal difference, and each side's mean goals and shots."""
        return pd.concat([self.chances, pd.Series({"goal_difference": self._difference.mean()}), self.games.mean()])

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
        """One of the games, step by step: `minute`, the `team` with the ball, `x`, `y` and any `event` there."""
        from ._engine import record_games

        if not isinstance(game, Integral) or not 0 <= game < len(self.games):
            raise KitError(f"game: found {quote(game)}, expected a whole number from 0 to {len(self.games) - 1:,}")
        path = record_games(self._rules, range(game, game + 1), steps=self.steps, seed=self.seed)
        x, y = mirrored(np.column_stack([path.x[0], path.y[0]]), path.side[0] == 1).T
        minute = (np.arange(self.steps) + 1) * MINUTES / self.steps
        team, event = np.array([self.home_team, self.away_team])[path.side[0]], np.array(_EVENTS)[path.event[0]]
        return pd.DataFrame({"minute": minute, "team": team, "x": x, "y": y, "event": event})

    def plot_scores(self, *, ax: "Axes | None" = None) -> "Axes":
        """The chance of each score."""
        goals = range(_MOST_GOALS_DRAWN + 1)
        pooled = self.scores.groupby(lambda n: min(n, goals[-1])).sum().T.groupby(lambda n: min(n, goals[-1])).sum().T
        shares = pooled.reindex(index=goals, columns=goals, fill_value=0).to_numpy()
        ax = new_axes(ax, title="Scores, in % of games")
        ax.grid(False)
        ax.imshow(shares, cmap="Blues", origin="lower", aspect="auto")
        for (home, away), share in np.ndenumerate(shares):
            if share >= 5e-4:
                colour = "white" if share > shares.max() * 0.6 else "black"
                ax.text(away, home, f"{100 * share:.1f}", ha="center", va="center", color=colour)
        labels = [*map(str, goals[:-1]), f"{goals[-1]}+"]
        ax.set(xticks=goals, xticklabels=labels, yticks=goals, yticklabels=labels)
        ax.set_xlabel(self.away_team, parse_math=False)
        ax.set_ylabel(self.home_team, parse_math=False)
        return ax

    def plot_goal_difference(self, *, ax: "Axes | None" = None) -> "Axes":
        """The chance of each goal difference, coloured by who wins."""
        shares = self.goal_difference
        ax = new_axes(ax, title="Goal difference", ylabel="% of games")
        ax.bar(
            shares.index,
            100 * shares,
            color=np.array([SIDE_COLOURS[0], "0.6", SIDE_COLOURS[1]])[1 - np.sign(shares.index)],
        )
        ax.locator_params(axis="x", integer=True)
        ax.set_xlabel(f"{self.home_team} minus {self.away_team}", parse_math=False)
        return ax

    def plot_heat_map(self, *, ax: "Axes | None" = None) -> "Axes":
        """Where the ball spent the first few hundred games."""
        from scipy.ndimage import gaussian_filter

        from ._engine import record_games

        games = range(max(1, min(len(self.games), _HEAT_MAP_GAMES * STEPS // self.steps)))
        path = record_games(self._rules, games, steps=self.steps, seed=self.seed)
        places = mirrored(np.column_stack([path.x.ravel(), path.y.ravel()]), path.side.ravel() == 1)
        visits = np.bincount(cell_of(places), minlength=CELLS).reshape(SHAPE) / len(places)
        title = f"The ball in {count(len(games), 'game')}\n{self.home_team} attack to the right"
        return draw_shares(ax, gaussian_filter(visits, 1).ravel(), title)

    def plot_game(self, game: int = 0, *, ax: "Axes | None" = None) -> "Axes":
        """One game's trajectory, with its shots and the steps that led to them. A star is a goal."""
        path, result = self.trajectory(game), self.games.iloc[game]
        ax = draw_pitch(ax, f"{self.home_team} {result['home_goals']} - {result['away_goals']} {self.away_team}")
        ax.plot(path["x"], path["y"], color="0.5", linewidth=0.3, alpha=0.3)
        spell = path["event"].ne("").shift(fill_value=False).cumsum()
        marks, names = [], []
        for team, colour in zip((self.home_team, self.away_team), SIDE_COLOURS, strict=True):
            misses, goals = (path[(path["team"] == team) & (path["event"] == event)] for event in ("miss", "goal"))
            for shot in (*misses.index, *goals.index):
                build_up = path[spell == spell[shot]].tail(_BUILD_UP + 1)
                ax.plot(build_up["x"], build_up["y"], color=colour, linewidth=0.9, alpha=0.7)
            marks.append(ax.scatter(misses["x"], misses["y"], 28, colour, edgecolors="white", zorder=4))
            marks.append(ax.scatter(goals["x"], goals["y"], 220, colour, marker="*", edgecolors="black", zorder=5))
            names += [f"{team}: miss", "goal"]
        label_lines(ax, marks, names)
        return ax

    def _sections(self) -> list[Section]:
        mean, scores = self.summary, self.scores.stack().nlargest(3)
        totals = (f"{what} {mean[f'home_{what}']:.2f} to {mean[f'away_{what}']:.2f}" for what in ("goals", "shots"))
        return [
            f"{self.home_team} v {self.away_team}, {count(len(self.games), 'game')}",
            ", ".join(f"{outcome} {chance:.1%}" for outcome, chance in self.chances.items()),
            "; ".join(totals),
            "likeliest scores: " + ", ".join(f"{h}-{a} {share:.1%}" for (h, a), share in scores.items() if share),
        ]

    @cached_property
    def _difference(self) -> pd.Series:
        return self.games["home_goals"] - self.games["away_goals"]
