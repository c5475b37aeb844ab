"""One gender's chances, for any pair in any season, from what was known when its tournament began."""

import numpy as np
import pandas as pd
from scipy.special import expit

from kit.models import LOGISTIC, POINTS_PER_LOGIT, Kalman, regress

from ._files import Files

_RESULT = ["date", "home_team", "away_team", "home_score", "away_score", "neutral"]
# The season's margins, by least squares.
_ROUT = 30  # points; a larger margin says little more
_PRIOR_GAMES = 4  # last season's strength counts as this many games
_CARRIED_OVER = 0.9
_LOGITS_PER_SD = 1.7
# The calibration, with one weight for each signal.
_SIGNALS = ["rating", "margin", "seed"]
_SEEDS_PER_UNIT = 8
_USUAL_WEIGHTS = np.array([0.5, 0.5, 0.0])
_WEIGHT_SPREAD = 0.25
_SEED_ALONE = 1.3  # about a sixth of a logit for each seed


class Forecaster:
    """Ready for the seasons from `first` to `last`. The Kalman constants predate the first one's tournament."""

    def __init__(self, files: Files, first: int, last: int, progress: bool) -> None:
        games = files.games
        games = games[_known_in(games, last)]
        margins = _margin_strengths(games[games["early"]])
        rating = _ratings(games, _known_in(games, first), progress)
        # A team that sat a season out keeps its last strength.
        signals = pd.DataFrame({"rating": rating, "margin": margins}).unstack().ffill().stack(future_stack=True)
        seeds = files.seeds.set_index(["season", "team"])["seed"]
        self.signals = signals.assign(seed=-seeds / _SEEDS_PER_UNIT)[_SIGNALS]
        self.tournaments = files.tournament_games(None, last - 1)

    def chances(self, season: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """That the first team beats the second on a neutral court."""
        gaps = self._gaps(np.full(len(first), season), first, second)
        unseeded = gaps[:, :-1] @ self.weights(season, seeded=False)
        return expit(np.where(np.isnan(gaps[:, -1]), unseeded, gaps @ self.weights(season, seeded=True)))

    def weights(self, season: int, *, seeded: bool) -> np.ndarray:
        """A logistic regression on earlier tournaments, under a prior that serves where there are none."""
        gaps = self._winners_gaps(season)[:, : None if seeded else -1]
        gaps = gaps[np.isfinite(gaps).all(axis=1)]
        return _shrunk(gaps, _USUAL_WEIGHTS[: gaps.shape[1]])

    def by_seeds(self, season: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The rival: the same regression on the seeds alone. NaN without them."""
        gaps = self._winners_gaps(season)[:, -1:]
        weight = _shrunk(gaps[np.isfinite(gaps[:, 0])], np.array([_SEED_ALONE]))
        return expit(self._gaps(np.full(len(first), season), first, second)[:, -1:] @ weight)

    def _winners_gaps(self, season: int) -> np.ndarray:
        past = self.tournaments[self.tournaments["season"] < season]
        gaps = self._gaps(*past[["season", "home_team", "away_team"]].to_numpy().T)
        return gaps * np.sign(past["home_score"] - past["away_score"]).to_numpy()[:, None]

    def _gaps(self, seasons: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        one, other = (self.signals.reindex(pd.MultiIndex.from_arrays([seasons, teams])) for teams in (first, second))
        return one.to_numpy() - other.to_numpy()


def _shrunk(winners_gaps: np.ndarray, usual: np.ndarray) -> np.ndarray:
    penalty, won = np.full(len(usual), _WEIGHT_SPREAD**-2), np.ones(len(winners_gaps))
    return usual + regress(LOGISTIC, winners_gaps, won, penalty, offset=winners_gaps @ usual)


def _known_in(games: pd.DataFrame, season: int) -> pd.Series:
    return (games["season"] < season) | ((games["season"] == season) & games["early"])


def _ratings(games: pd.DataFrame, learned_from: pd.Series, progress: bool) -> pd.Series:
    """The Kalman model's, in log odds, by season and team, after the last game before the tournament."""
    model = Kalman(draws=False).fit(games.loc[learned_from, _RESULT], progress=progress)
    if not learned_from.all():
        model.update(games.loc[~learned_from, _RESULT])
    history = model.history().astype({"team": int}).assign(season=games["season"].to_numpy().repeat(2))
    before_tournament = history[games["early"].to_numpy().repeat(2)]
    return before_tournament.groupby(["season", "team"])["rating"].last() / POINTS_PER_LOGIT


def _margin_strengths(games: pd.DataFrame) -> pd.Series:
    """In log odds, by season and team. Unlike a filter, one regression sees how whole conferences compare."""
    seasons = {}
    last = pd.Series(dtype=float)
    for season, played in games.groupby("season"):
        teams, sides = np.unique(played[["home_team", "away_team"]].to_numpy(), return_inverse=True)
        design = np.zeros((len(played), len(teams) + 1))  # the last column is the home court
        np.put_along_axis(design, sides.reshape(-1, 2), np.array([[1, -1]]), axis=1)
        design[:, -1] = ~played["neutral"]
        margin = _ROUT * np.tanh((played["home_score"] - played["away_score"]).to_numpy() / _ROUT)
        newcomer = last.quantile(0.1) if len(last) else 0
        usual = np.append(_CARRIED_OVER * last.reindex(teams, fill_value=newcomer), 0)
        normal = design.T @ design + _PRIOR_GAMES * np.eye(len(usual))
        strengths = usual + np.linalg.solve(normal, design.T @ (margin - design @ usual))
        last = pd.Series(strengths[:-1], teams)
        seasons[season] = _LOGITS_PER_SD * last / np.sqrt(np.mean((margin - design @ strengths) ** 2) + 1)
    return pd.concat(seasons, names=["season", "team"])
