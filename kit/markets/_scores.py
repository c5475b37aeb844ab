"""The chances of a match's scores, which always agree with its chances of home, draw and away. Pure NumPy."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kit._messages import KitError

KEY_NUMBERS = tuple(f"weight_of_{margin}" for margin in range(1, 15))
"""The columns of a forecast that hold `MarginScores.key_numbers`, for margins of 1 to 14."""
_LEAST_MEAN = 1e-3  # expected goals; with none at all, a side's wins could not be scaled to their chance
_MOST_MEAN_GOALS = 25  # of both sides; higher scores come several points at a time, and vary more than counts do
_FEWEST_GOALS, _MOST_GOALS = 10, 100  # that a grid goes up to
_LEFT_OUT = 1e-8  # the chance of more goals than a grid holds
_ROWS_AT_A_TIME = 512  # whose grids fit the processor's cache
_TINY = 1e-300  # keeps a divisor above zero


class Scores(ABC):
    """The chances of each match's scores. A margin is the home side's score minus the away side's."""

    @abstractmethod
    def margin_above(self, k: Any) -> np.ndarray:
        """For each match, the chance that the margin exceeds k.

        Args:
            k: a whole number, or one for each match.
        """

    @abstractmethod
    def total_above(self, k: Any) -> np.ndarray:
        """For each match, the chance that both sides' total exceeds k.

        Args:
            k: a whole number, or one for each match.
        """

    @abstractmethod
    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """The scores at given quantiles, from the home side's worst margin to its best.

        Args:
            levels: the quantiles, between 0 and 1.

        Returns:
            Both sides' scores, of shape (matches, levels, 2).
        """


@dataclass(frozen=True, eq=False)
class Outcomes(Scores):
    """Where only the winner is known, a match ends 1-0, 0-0 or 0-1.

    Args:
        chances: of home, draw and away, of shape (matches, 3).
    """

    chances: np.ndarray

    def margin_above(self, k: Any) -> np.ndarray:
        home, draw, away = self.chances.T
        return home * (k < 1) + draw * (k < 0) + away * (k < -1)

    def total_above(self, k: Any) -> np.ndarray:
        return 1.0 * (k < 0) + (1 - self.chances[:, 1]) * (k == 0)

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        return np.stack([levels[None] > 1 - self.chances[:, :1], levels[None] < self.chances[:, 2:]], -1).astype(int)


@dataclass(frozen=True, eq=False)
class GoalScores(Scores):
    """The scores of a low-scoring sport, as `score_grid` gives them.

    Args:
        chances: of home, draw and away, of shape (matches, 3).
        means: both sides' expected goals, of shape (matches, 2).
    """

    chances: np.ndarray
    means: np.ndarray

    def margin_above(self, k: Any) -> np.ndarray:
        return _look_up(self._above[0], k + self._size)

    def total_above(self, k: Any) -> np.ndarray:
        return _look_up(self._above[1], k + 1)

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        order = np.lexsort((self.cells.sum(axis=1), self.cells @ [1, -1]))
        grids = score_grid(self.chances, self.means, self._size).reshape(len(self.means), -1)
        places = np.array([running.searchsorted(levels) for running in grids[:, order].cumsum(axis=1)])
        return self.cells[order].take(places, axis=0, mode="clip")

    def chances_of(self, events: np.ndarray) -> np.ndarray:
        """The chances of any events that the score decides.

        Args:
            events: of shape (cells, events); true where a score of `cells` makes the event happen.

        Returns:
            An array of shape (matches, events).
        """
        parts = [slice(start, start + _ROWS_AT_A_TIME) for start in range(0, len(self.means), _ROWS_AT_A_TIME)]
        grids = (score_grid(self.chances[rows], self.means[rows], self._size) for rows in parts)
        return np.vstack([grid.reshape(len(grid), -1) @ events.astype(float) for grid in grids])

    @cached_property
    def cells(self) -> np.ndarray:
        """(cells, 2): every score that has a chance worth counting."""
        return np.indices((self._size, self._size)).reshape(2, -1).T

    @cached_property
    def _size(self) -> int:
        return _size_for(self.means, _LEFT_OUT)

    @cached_property
    def _above(self) -> list[np.ndarray]:
        """The chances that the margin exceeds each number from -size, and that the total exceeds each from -1."""
        steps, (home, away) = np.arange(2 * self._size), self.cells.T[..., None]
        return np.hsplit(self.chances_of(np.hstack([home - away > steps - self._size, home + away > steps - 1])), 2)


@dataclass(frozen=True, eq=False)
class MarginScores(Scores):
    """For high scores: a normal total, and a normal margin whose wins and losses are scaled to their chances.

    Args:
        chances: of home, draw and away, of shape (matches, 3).
        means: both sides' expected scores, of shape (matches, 2).
        margin_sd: the standard deviation of each match's margin.
        total_sd: that of its total.
        key_numbers: for each match, how many times likelier wins by 1, 2, ... are than the normal has them, as those by
            3 and 7 are in the NFL.
    """

    chances: np.ndarray
    means: np.ndarray
    margin_sd: np.ndarray
    total_sd: np.ndarray
    # (matches, small margins): how much likelier wins by 1, 2, ... are than a normal has them. 3 and 7 are, in the NFL.
    key_numbers: np.ndarray | None = None

    def margin_above(self, k: Any) -> np.ndarray:
        home, _, away = self.chances.T
        return np.where(k >= 0, home * self._by_more(k, 1), 1 - away * self._by_more(-k - 1, -1))

    def small_wins(self, count: int, direction: int) -> np.ndarray:
        """The chances of margins of 1, 2, ... under the normal, before any scaling.

        Args:
            count: the largest margin.
            direction: 1 for the home side's wins, and -1 for its losses.

        Returns:
            An array of shape (matches, count).
        """
        return -np.diff([self._beyond(direction * (by + 0.5), direction) for by in range(count + 1)], axis=0).T

    def _by_more(self, k: Any, direction: int) -> np.ndarray:
        """The share of the wins, or of the losses, that are by more than k."""
        k = np.maximum(k, 0) * np.ones(len(self.means))
        beyond, whole = self._beyond(direction * (k + 0.5), direction), self._beyond(direction * 0.5, direction)
        if self.key_numbers is None:
            return beyond / whole
        extra = self._extra[direction]
        is_beyond = np.arange(1, extra.shape[1] + 1)[None] > k[:, None]
        return (beyond + (extra * is_beyond).sum(axis=1)) / (whole + extra.sum(axis=1))

    @cached_property
    def _extra(self) -> dict[int, np.ndarray]:
        weights: Any = self.key_numbers
        return {direction: (weights - 1) * self.small_wins(weights.shape[1], direction) for direction in (1, -1)}

    def total_above(self, k: Any) -> np.ndarray:
        from scipy.special import ndtr

        return ndtr((self.means.sum(axis=1) - k - 0.5) / self.total_sd)

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        from scipy.special import ndtri

        (home, _, away), levels = np.maximum(self.chances.T, _TINY), levels[:, None]
        mean = self.means @ [1, -1]
        win = mean - self.margin_sd * ndtri(np.minimum((1 - levels) / home, 1) * self._beyond(0.5, 1))
        loss = mean + self.margin_sd * ndtri(np.minimum(levels / away, 1) * self._beyond(-0.5, -1))
        margin = np.select([levels > 1 - home, levels < away], [np.maximum(win, 1), np.minimum(loss, -1)]).round()
        lower = np.maximum((self.means.sum(axis=1) - np.abs(margin)) // 2, 0)
        return np.stack([lower + np.maximum(margin, 0), lower - np.minimum(margin, 0)], -1).swapaxes(0, 1).astype(int)

    def _beyond(self, line: Any, direction: int) -> np.ndarray:
        """The plain normal's chance of a margin above the line or, in the direction -1, below it."""
        from scipy.special import ndtr

        return np.maximum(ndtr(direction * (self.means @ [1, -1] - line) / self.margin_sd), _TINY)


@dataclass(frozen=True, eq=False)
class KnownScores(Scores):
    """Matches that are over. A bet's chances on them say how it ended.

    Args:
        scores: both sides', of shape (matches, 2).
    """

    scores: np.ndarray

    def margin_above(self, k: Any) -> np.ndarray:
        return 1.0 * (self.scores @ [1, -1] > k)

    def total_above(self, k: Any) -> np.ndarray:
        return 1.0 * (self.scores.sum(axis=1) > k)

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        return self.scores[:, None].repeat(len(levels), axis=1)


def scores_of(forecasts: Any) -> Scores:
    """The most detailed `Scores` that a table of forecasts allows.

    Args:
        forecasts: as for `Markets.price`.

    Returns:
        `MarginScores` if it has expected scores and `margin_sd`, `GoalScores` with expected scores alone, or else
            `Outcomes`.
    """

    def columns(*names: str) -> np.ndarray:
        return np.column_stack([np.asarray(forecasts[name], float) for name in names])

    chances = columns("home", "draw", "away") if "draw" in forecasts else np.insert(columns("home", "away"), 1, 0, 1)
    for names in (("expected_home_score", "expected_away_score"), ("home_goals", "away_goals")):
        if all(name in forecasts for name in names):
            if "margin_sd" in forecasts and "total_sd" in forecasts and np.isfinite(columns("margin_sd")[-1, 0]):
                keys = columns(*KEY_NUMBERS) if KEY_NUMBERS[0] in forecasts else None
                margin_sd, total_sd = columns("margin_sd", "total_sd").T
                return MarginScores(chances, columns(*names), margin_sd, total_sd, keys)
            if np.median(np.nan_to_num(columns(*names)).sum(axis=1)) > _MOST_MEAN_GOALS:
                raise KitError(
                    f"found expected scores such as {columns(*names)[0].round(1).tolist()}, too many for goals; a "
                    "sport of margins needs the columns margin_sd and total_sd"
                )
            return GoalScores(chances, columns(*names))
    return Outcomes(chances)


def score_grid(chances: np.ndarray, means: np.ndarray, size: int | None = None) -> np.ndarray:
    """The chance of each score: independent Poisson counts, scaled to the chances of home, draw and away.

    Draws have fewer goals than wins, so that scaling moves the expected total. One step on both means moves it back.

    Args:
        chances: of home, draw and away, of shape (matches, 3).
        means: both sides' expected goals, of shape (matches, 2).
        size: the grid holds 0 to `size - 1` goals; by default enough to leave out about one match in a million.

    Returns:
        An array of shape (matches, home goals, away goals).

    Examples:
        >>> grid = score_grid(np.array([[0.5, 0.3, 0.2]]), np.array([[1.5, 1.0]]))[0]
        >>> round(float(np.trace(grid)), 6), round(float((grid * np.indices(grid.shape).sum(axis=0)).sum()), 2)
        (0.3, 2.5)
    """
    means = np.maximum(means, _LEAST_MEAN)
    size = size or _size_for(means, 100 * _LEFT_OUT)
    home, away = np.indices((size, size)).reshape(2, -1)
    outcomes = 1.0 * (1 - np.sign(home - away)[:, None] == np.arange(3))

    def independent(means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The grids as rows, and the factor by which each outcome's cells must be scaled."""
        counts = _poisson(means, size)
        grid = np.einsum("nh,na->nha", counts[:, 0], counts[:, 1]).reshape(len(means), -1)
        return grid, chances / np.maximum(grid @ outcomes, _TINY)

    grid, factors = independent(means)
    total = (factors * (grid @ (outcomes * (home + away)[:, None]))).sum(axis=1, keepdims=True)
    grid, factors = independent(means * means.sum(axis=1, keepdims=True) / np.maximum(total, _LEAST_MEAN))
    return (grid * (factors @ outcomes.T)).reshape(-1, size, size)


def _poisson(means: np.ndarray, size: int) -> np.ndarray:
    means = means[..., None]
    return np.cumprod(np.concatenate([np.exp(-means), means / np.arange(1, size)], axis=-1), axis=-1)


def _size_for(means: np.ndarray, left_out: float) -> int:
    largest = np.array(np.nan_to_num(means).max())
    return max(_FEWEST_GOALS, int((_poisson(largest, _MOST_GOALS).cumsum() < 1 - left_out).sum())) + 1


def _look_up(table: np.ndarray, column: Any) -> np.ndarray:
    return table[np.arange(len(table)), np.clip(column, 0, table.shape[1] - 1).astype(int)].clip(0, 1)
