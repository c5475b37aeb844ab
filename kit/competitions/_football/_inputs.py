"""Rows to what the network reads, and what it learns from."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ._layout import LAGS
from ._read import Rows

_RATING_FLOOR = 0.5
_FEWEST_ROWS = 20  # for a league to be learned
_FARTHEST = 5.0  # standard deviations
_DOUBT = 1000  # values
_DAYS = 30


class Inputs(NamedTuple):
    """For one match, or with a first axis over matches. Histories run from the oldest match to the latest."""

    steps: Any  # (LAGS, 2, features), standardised, and zero where unknown
    played: Any  # (LAGS, 2): the mask
    result: Any  # (LAGS, 2): 1, 0.5 or 0
    venue: Any  # (LAGS, 2): 1 at home, -1 away, 0 where unknown
    step_league: Any  # (LAGS, 2): 0 for a league that was not learned
    league: Any
    context: Any  # (features,)


class Labels(NamedTuple):
    outcome: Any  # (3,): a one for what happened
    ratings: Any  # (2,): the match's own, standardised; NaN where no later row shows them


class Encoder(NamedTuple):
    """The scales and the leagues of the training rows."""

    mean: np.ndarray
    spread: np.ndarray
    leagues: pd.Index

    @classmethod
    def fit(cls, rows: Rows, valid_start: int) -> Self:
        training = _features(rows.take(slice(valid_start)))
        mean, spread = np.array([_scale(values[np.isfinite(values)]) for values in training]).T
        seen = pd.Series(np.append(rows.league, rows.history["league_id"][..., 0])).value_counts()
        return cls(mean, spread, seen.index[seen >= _FEWEST_ROWS].sort_values())

    def inputs(self, rows: Rows) -> Inputs:
        past = rows.history
        played = np.isfinite(past["goal"] + past["opponent_goal"])
        steps = np.empty((len(rows.ids), LAGS, 2, len(self.mean)), np.float32)
        for at, values in enumerate(_features(rows)):
            steps[..., at] = _oldest_first(np.nan_to_num(self._standard(values, at)))
        result = np.nan_to_num(1 + np.sign(past["goal"] - past["opponent_goal"])) / 2
        venue = np.nan_to_num(2 * past["is_play_home"] - 1)
        context = [rows.is_cup == 1, *played.mean(axis=2).T, *np.isnan(rows.coaches).T]
        return Inputs(
            steps,
            _oldest_first(played).astype(np.float32),
            _oldest_first(result).astype(np.float32),
            _oldest_first(venue).astype(np.float32),
            _oldest_first(self._number(past["league_id"])),
            self._number(rows.league),
            np.column_stack(context).astype(np.float32),
        )

    def labels(self, rows: Rows) -> Labels:
        ratings = np.column_stack([self._standard(values, at) for at, values in enumerate(_shape(*_own_ratings(rows)))])
        return Labels(np.eye(3, dtype=np.float32)[rows.outcome], ratings.astype(np.float32))

    def _standard(self, values: np.ndarray, feature: int) -> np.ndarray:
        return ((values - self.mean[feature]) / self.spread[feature]).clip(-_FARTHEST, _FARTHEST)

    def _number(self, leagues: np.ndarray) -> np.ndarray:
        return 1 + self.leagues.get_indexer(leagues.ravel()).reshape(leagues.shape).astype(np.int32)


def _scale(values: np.ndarray) -> tuple[float, float]:
    """Few values understate the spread, so it starts at 1. What never varies is not read."""
    if not len(values) or not np.ptp(values):
        return 0, np.inf
    return values.mean(), np.sqrt((values.var() * len(values) + _DOUBT) / (len(values) + _DOUBT))


def _oldest_first(values: np.ndarray) -> np.ndarray:
    return values.swapaxes(1, 2)[:, ::-1]


def _shape(rating: np.ndarray, opponent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How one-sided and how open a match was expected to be."""
    own, other = np.log(rating + _RATING_FLOOR), np.log(opponent + _RATING_FLOOR)
    return own - other, own + other


def _features(rows: Rows) -> Iterator[np.ndarray]:
    """Each is (rows, 2, LAGS). They come one at a time to spare memory."""
    past = rows.history
    yield from _shape(past["rating"], past["opponent_rating"])
    margin = past["goal"] - past["opponent_goal"]
    yield from (margin, np.sign(margin), past["goal"] + past["opponent_goal"], past["is_play_home"], past["is_cup"])
    yield np.log1p((rows.time[:, None, None] - past["match_date"]) / _DAYS)
    yield np.exp((past["match_date"] - rows.time[:, None, None]) / 3)  # tiredness
    yield np.sign(np.abs(past["league_id"] - rows.league[:, None, None]))
    yield np.sign(np.abs(past["coach"] - rows.coaches[..., None]))
    yield np.where(np.isnan(margin), np.nan, np.isnan(past["rating"]))


def _own_ratings(rows: Rows) -> np.ndarray:
    """(2, rows). A match's ratings are no column of its own row, but a side's next row has them in its history."""
    past = {field: rows.history[field][..., 0].ravel() for field in ("match_date", "rating", "opponent_rating")}
    shown = pd.DataFrame({"team": rows.teams.ravel(), **past}).dropna().drop_duplicates()
    shown = shown.drop_duplicates(["team", "match_date"], keep=False).set_index(["team", "match_date"])
    home, away = (shown.reindex(pd.MultiIndex.from_arrays([teams, rows.time])).to_numpy() for teams in rows.teams.T)
    return np.where(np.isnan(home), away[:, ::-1], home).T
