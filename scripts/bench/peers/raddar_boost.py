"""March Mania in the manner of raddar's public notebook, from compact results.

Boosted trees forecast the margin from seeds, season averages, Elo and a least-squares quality, and a curve turns
margins into chances. Box scores are not among the files. A season learns from earlier tournaments of both genders.
"""

from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression, Ridge

SETTINGS = [(depth, trees) for depth in (2, 3, 4) for trees in (150, 400)]


def teams_of(games: pd.DataFrame) -> pd.DataFrame:
    """Of one season."""
    teams, sides = np.unique(games[["WTeamID", "LTeamID"]].to_numpy(), return_inverse=True)
    sides, per_game = sides.reshape(-1, 2), 40 / (40 + 5 * games["NumOT"].to_numpy())
    scores = games[["WScore", "LScore"]].to_numpy() * per_game[:, None]
    design = csr_array((np.tile([1.0, -1.0], len(games)), (np.arange(len(games)).repeat(2), sides.ravel())))
    elo = np.zeros(len(teams))
    for winner, loser in sides.tolist():
        step = 100 / (1 + 10 ** ((elo[winner] - elo[loser]) / 400))
        elo[winner] += step
        elo[loser] -= step
    rows = pd.DataFrame(
        {"scored": scores.ravel(), "conceded": scores[:, ::-1].ravel(), "won": np.resize([1, 0], sides.size)}
    )
    quality = Ridge(1, fit_intercept=False).fit(design, scores @ [1, -1]).coef_
    return rows.groupby(teams[sides.ravel()]).mean().assign(elo=elo, quality=quality)


def examples(folder: Path) -> pd.DataFrame:
    """Each tournament game, both ways round."""

    def both(name: str) -> pd.DataFrame:
        return pd.concat([pd.read_csv(folder / f"{prefix}{name}.csv") for prefix in "MW"], ignore_index=True)

    regular, games, seeds = map(both, ("RegularSeasonCompactResults", "NCAATourneyCompactResults", "NCAATourneySeeds"))
    parts = regular.groupby([regular["WTeamID"] >= 3000, "Season"])
    teams = pd.concat({key: teams_of(own) for key, own in parts}).droplevel(0)
    teams["seed"] = seeds.set_index(["Season", "TeamID"])["Seed"].str[1:3].astype(int).rename_axis([None, None])
    tables = []
    for one, other, sign in (("W", "L", 1), ("L", "W", -1)):
        first, second = (
            teams.loc[list(zip(games["Season"], games[f"{s}TeamID"], strict=True))].reset_index(drop=True)
            for s in (one, other)
        )
        ids = (
            games["Season"].astype(str)
            + "_"
            + games[f"{one}TeamID"].astype(str)
            + "_"
            + games[f"{other}TeamID"].astype(str)
        )
        facts = {
            "season": games["Season"],
            "women": games["WTeamID"] >= 3000,
            "margin": sign * (games["WScore"] - games["LScore"]),
        }
        table = first.join(second, rsuffix="_other").join(first - second, rsuffix="_gap").assign(**facts)
        tables.append(table.set_axis(ids))
    return pd.concat(tables)


def walk(rows: pd.DataFrame, seasons: range, depth: int, trees: int) -> pd.Series:
    inputs, parts = rows.drop(columns=["season", "margin"]), []
    for season in sorted(set(seasons) & set(rows["season"])):
        past, now = rows["season"] < season, rows["season"] == season
        options = {"subsample": 0.6, "subsample_freq": 1, "colsample_bynode": 0.8, "max_bin": 38, "verbose": -1}
        model = lightgbm.LGBMRegressor(max_depth=depth, n_estimators=trees, learning_rate=0.02, n_jobs=1, **options)
        said = model.fit(inputs[past], rows["margin"][past]).predict(inputs)[:, None]
        curve = LogisticRegression(fit_intercept=False).fit(said[past], rows["margin"][past] > 0)
        parts.append(pd.Series(curve.predict_proba(said[now])[:, 1], rows.index[now]))
    return pd.concat(parts)


def forecast(folder: Path, seasons: range) -> pd.Series:
    """The chance of each game's id, with the depth and the trees that were best in the eight seasons before."""
    rows = examples(folder)

    def brier(setting: tuple[int, int]) -> float:
        said = walk(rows, range(seasons[0] - 8, seasons[0]), *setting)
        return ((said - (rows["margin"][said.index] > 0)) ** 2).mean()

    return walk(rows, seasons, *min(SETTINGS, key=brier))
