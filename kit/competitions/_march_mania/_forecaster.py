"""One gender's model: the log odds of any pair in any season, from what was known when its tournament began."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from kit._messages import quote, warn
from kit.models import LOGISTIC, regress

from . import _features, _strengths
from ._files import Files

_SEASONS_BACK = 24  # older ones take time, and change no score
_SEEDS_PER_UNIT = 8  # puts a difference in seeds on about the scale of one in ratings
# The prior of each weight. Every further feature is shrunk toward no effect.
_USUAL_WEIGHTS = {"rating": 0.5, "margin": 0.5, "seed": 0.0}
_WEIGHT_SPREAD = 0.25  # the prior's standard deviation for those weights
_FEATURE_SPREAD = 0.05  # and for a further feature's; small, since there are few tournament games to learn from
_NARROW_WIN = 5  # a game counts as sigmoid(margin / this) of a win, so a narrow one is little more than a tie
_SEED_ALONE = 1.3  # about a sixth of a logit for each seed
_TOO_GOOD = 0.2  # a feature worth more log odds per standard deviation beats the betting market, so it may leak


class Forecaster:
    """Ready for the seasons from `first` to `last`. The Kalman constants predate the first one's tournament.

    Attributes:
        features: by season and team, in their own units.
        signals: those that the regression weighs.
    """

    def __init__(self, files: Files, games: pd.DataFrame, first: int, last: int, users: pd.DataFrame) -> None:
        games = games[_known_in(games, last) & (games["season"] >= first - _SEASONS_BACK)]
        with ThreadPoolExecutor(1) as pool:  # these take the core that compiling the ratings leaves idle
            margin, of_folder = (
                pool.submit(_strengths.margins, games[games["early"]]),
                pool.submit(_features.of_the_folder, files),
            )
            rating = _strengths.ratings(games, int(_known_in(games, first).sum()))
        known = pd.DataFrame({"rating": rating, "margin": margin.result()})
        known = known.unstack().ffill().stack(future_stack=True)  # a team that sat a season out keeps its strength
        further = pd.concat(
            [own.reindex(known.index) for own in (known[[]], *of_folder.result(), users) if len(own)],
            axis=1,
        )
        further = further.dropna(axis="columns", how="all")
        seed = files.seeds.set_index(["season", "team"])["seed"]
        self.features = known.assign(seed=seed).join(further)
        news = {name: _features.news_in(values, known) for name, values in further.items()}
        self.signals = known.assign(seed=-seed / _SEEDS_PER_UNIT).assign(**news)
        self.tournaments = files.tournament_games(first - _SEASONS_BACK, last - 1)
        if len(users):
            self._doubt(files.gender, last, users.columns.intersection(further.columns))

    def logits(self, season: int, first: np.ndarray, second: np.ndarray, without: str | None = None) -> np.ndarray:
        """The log odds that the first team beats the second on a neutral court. Unseeded pairs have other weights."""
        gaps = self._gaps(np.full(len(first), season), first, second)
        seeded, unseeded = (self.weights(season, without=[without, *own]) for own in ([], ["seed"]))
        return np.where(gaps["seed"].isna(), gaps[unseeded.index] @ unseeded, gaps[seeded.index] @ seeded)

    def weights(self, season: int, without: list[str | None]) -> pd.Series:
        """Logistic regressions on earlier tournaments, under a prior that serves where there are none.

        The first sets the proportions, and takes a narrow win for little more than half of one, which spares it much
        luck. The second scales them all to who really won.
        """
        gaps = self._winners_gaps(season).drop(columns=without, errors="ignore").dropna()
        usual = pd.Series(_USUAL_WEIGHTS).reindex(gaps.columns)
        usual /= usual.sum()
        margin = (self.tournaments["home_score"] - self.tournaments["away_score"]).abs().to_numpy()[gaps.index]
        spread = np.where(usual.isna(), _FEATURE_SPREAD, _WEIGHT_SPREAD)
        weights = _shrunk(gaps, usual.fillna(0), spread, expit(margin / _NARROW_WIN))
        return weights * _shrunk((gaps @ weights).to_frame(), pd.Series([1.0]), np.array([_WEIGHT_SPREAD])).iloc[0]

    def by_seeds(self, season: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The rival: the same regression on the seeds alone. NaN without them."""
        usual = pd.Series({"seed": _SEED_ALONE})
        weight = _shrunk(self._winners_gaps(season)[["seed"]].dropna(), usual, np.array([_WEIGHT_SPREAD]))
        return weight["seed"] * self._gaps(np.full(len(first), season), first, second)["seed"].to_numpy()

    def _doubt(self, gender: str, season: int, names: pd.Index) -> None:
        for name, weight in self.weights(season, without=["seed"])[names].items():
            if not self._winners_gaps(season)[name].any():
                warn(f"{gender}: the feature {quote(name)} has no values for earlier tournaments, so it gets no weight")
            elif abs(weight) > _TOO_GOOD:
                warn(
                    f"{gender}: the feature {quote(name)} foretells past tournaments implausibly well; "
                    "was it computed after them?"
                )

    def _winners_gaps(self, season: int) -> pd.DataFrame:
        past = self.tournaments[self.tournaments["season"] < season]
        return self._gaps(*past[["season", "winner", "loser"]].to_numpy().T)

    def _gaps(self, seasons: np.ndarray, first: np.ndarray, second: np.ndarray) -> pd.DataFrame:
        one, other = (self.signals.reindex(pd.MultiIndex.from_arrays([seasons, teams])) for teams in (first, second))
        return pd.DataFrame(one.to_numpy() - other.to_numpy(), columns=self.signals.columns)


def _shrunk(winners_gaps: pd.DataFrame, usual: pd.Series, spread: np.ndarray, won: Any = 1.0) -> pd.Series:
    gaps = winners_gaps.to_numpy()
    return usual + regress(LOGISTIC, gaps, won * np.ones(len(gaps)), spread**-2.0, offset=gaps @ usual.to_numpy())


def _known_in(games: pd.DataFrame, season: int) -> pd.Series:
    return (games["season"] < season) | ((games["season"] == season) & games["early"])
