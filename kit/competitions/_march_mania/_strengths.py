"""Each team's strength on the eve of each tournament, by season and team, from the games before it."""

from typing import Any

import numpy as np
import pandas as pd

from kit.models import POINTS_PER_LOGIT, Kalman, Matches, Split

from ._files import TOURNAMENT_DAY

_RESULT = ["date", "home_team", "away_team", "home_score", "away_score", "neutral", "expected_margin"]
_ROUT = 22  # points; a larger margin says little more
_PRIOR_GAMES = 4  # last season's strength counts as this many games
_CARRIED_OVER = 0.9  # the share of last season's strength that a team is expected to keep
_TRUST_IN_SPREADS = 0.8  # a spread's weight beside the real margin, which is noisier but holds a little news
_LOGITS_PER_SD = 1.7  # sigmoid(1.7 x) is close to the normal distribution function
_POSSESSIONS_A_FREE_THROW = 0.475  # as Pomeroy counts them
_NEWCOMER_QUANTILE = 0.1  # a team that is new to the division starts among last season's weakest


class _QuickKalman(Kalman):
    """A Kalman model that stops fitting early. A regression rescales its ratings, so the last steps add nothing."""

    tolerance = 6e-4


def ratings(games: pd.DataFrame, learned_from: int) -> pd.Series:
    """The Kalman model's, in log odds. Its constants come from the first `learned_from` games."""
    table = games.filter(_RESULT).astype({"home_team": "category", "away_team": "category"})
    for side in ("home_team", "away_team"):
        table[side] = table[side].cat.rename_categories(str)
    model, matches = _QuickKalman(draws=False), Matches.encode(table, draws=False)
    params = model.learn(matches, Split.at(learned_from, learned_from, len(matches)), progress=False).params

    early = games[games["early"]]
    eve = early.groupby("season")["date"].max().to_numpy().astype("datetime64[D]").astype(int) + 1
    asked = early.melt("season", ["home_team", "away_team"], value_name="team")[["season", "team"]].drop_duplicates()
    names = asked["team"].astype(str)
    day = eve[np.unique(asked["season"], return_inverse=True)[1]]
    pairings = matches.pairings_from({"home_team": names, "away_team": names, "neutral": np.ones(len(day))}, day)
    rating = model.forecast(params, matches, pairings)["home_rating"]
    return pd.Series((rating - 1500) / POINTS_PER_LOGIT, pd.MultiIndex.from_frame(asked))


def margins(games: pd.DataFrame) -> pd.Series:
    """In log odds, by least squares. Unlike a filter, one regression sees how whole conferences compare."""
    seasons, last = {}, pd.Series(dtype=float)
    for season, played in games.groupby("season"):
        teams, sides = np.unique(played[["home_team", "away_team"]].to_numpy(), return_inverse=True)
        design = _design(sides.reshape(-1, 2), [1, -1], ~played["neutral"], len(teams))
        margin = (played["home_score"] - played["away_score"]).to_numpy()
        spread = played.reindex(columns=["expected_margin"]).to_numpy(float)[:, 0]
        margin, spread = (_ROUT * np.tanh(own / _ROUT) for own in (margin, spread))
        newcomer = last.quantile(_NEWCOMER_QUANTILE) if len(last) else 0
        usual = np.append(_CARRIED_OVER * last.reindex(teams, fill_value=newcomer), 0)
        strengths = _ridge(design, margin + _TRUST_IN_SPREADS * np.nan_to_num(spread - margin), usual)
        last = pd.Series(strengths[:-1], teams)
        seasons[season] = _LOGITS_PER_SD * last / np.sqrt(np.mean((margin - design @ strengths) ** 2) + 1)
    return pd.concat(seasons, names=["season", "team"])


def efficiencies(box: pd.DataFrame) -> pd.DataFrame:
    """Points per 100 possessions that a team adds on `offence` and prevents on `defence`, whoever its opponents were.

    possessions = field goals tried - offensive rebounds + turnovers + 0.475 free throws tried, as both sides' mean
    """
    sides = [box[f"{s}FGA"] - box[f"{s}OR"] + box[f"{s}TO"] + _POSSESSIONS_A_FREE_THROW * box[f"{s}FTA"] for s in "WL"]
    box = box.assign(possessions=(sides[0] + sides[1]) / 2)
    seasons = {}
    for season, played in box[(box["DayNum"] < TOURNAMENT_DAY) & (box["possessions"] > 0)].groupby("Season"):
        teams, pairs = np.unique(played[["WTeamID", "LTeamID"]].to_numpy(), return_inverse=True)
        pairs = pairs.reshape(-1, 2)
        scorer_and_defender = np.vstack([pairs, pairs[:, ::-1]]) + np.array([0, len(teams)])
        design = _design(scorer_and_defender, [1, -1], np.r_[played["venue"], -played["venue"]], 2 * len(teams))
        rate = 100 * np.r_[played["WScore"], played["LScore"]] / np.tile(played["possessions"], 2)
        found = _ridge(design, rate - rate.mean(), np.zeros(design.shape[1]))
        seasons[season] = pd.DataFrame(found[:-1].reshape(2, -1).T, teams, ["offence", "defence"])
    return pd.concat(seasons, names=["season", "team"]) if seasons else pd.DataFrame()


def _design(columns: np.ndarray, signs: list[int], home_court: Any, teams: int) -> Any:
    """A sparse row for each game, with a sign in each of its two columns. The last column is the home court."""
    from scipy.sparse import csr_array

    values = np.column_stack([np.tile(signs, (len(columns), 1)), home_court]).astype(float)
    places = np.column_stack([columns, np.full(len(columns), teams)])
    return csr_array((values.ravel(), places.ravel(), 3 * np.arange(len(columns) + 1)), (len(columns), teams + 1))


def _ridge(design: Any, seen: np.ndarray, usual: np.ndarray) -> np.ndarray:
    normal = (design.T @ design).toarray() + _PRIOR_GAMES * np.eye(len(usual))
    return usual + np.linalg.solve(normal, design.T @ (seen - design @ usual))
