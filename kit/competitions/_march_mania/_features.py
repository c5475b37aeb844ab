"""Further figures of each team and season: from box scores, from others' rankings, and the user's own."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from kit._messages import KitError, quote

from . import _strengths
from ._files import TOURNAMENT_DAY, Files
from ._sheet import TEAM, read_sheets

BUILT_IN = ("rating", "margin", "seed", "offence", "defence", "massey")
_KEYS = ["season", "team"]
_STALE_DAYS = 14  # a system is left out if its last ranking is this much older than the season's last
_LEAST_COVERAGE = 0.5  # of the teams; a poll of the best 25 says nothing of the others
_ENOUGH_TEAMS = 20  # in a season, to tell what a feature shares with the ratings
_FURTHEST = 4.0  # standard deviations at which a feature is clipped, so that one bad value cannot decide a game


def of_the_folder(files: Files) -> list[pd.DataFrame]:
    """The features that the folder's files allow, by season and team."""
    box, ranks = files.box_scores(), files.rankings()
    found = [None if box is None else _strengths.efficiencies(box), None if ranks is None else consensus(ranks)]
    return [own for own in found if own is not None and len(own)]


def consensus(ranks: pd.DataFrame) -> pd.DataFrame:
    """`massey`: the mean normal score of each system's last ranking before the tournament."""
    ranks = ranks[ranks["day"] < TOURNAMENT_DAY]
    ranks = ranks[ranks["day"] >= ranks.groupby("season")["day"].transform("max") - _STALE_DAYS]
    ranks = ranks[ranks["day"] == ranks.groupby(["season", "system"])["day"].transform("max")]
    teams = ranks.groupby("season")["team"].transform("nunique")
    is_whole = ranks.groupby(["season", "system"])["team"].transform("size") >= _LEAST_COVERAGE * teams
    scores = -ndtri(ranks["rank"].clip(1, teams) / (teams + 1))
    return ranks.assign(massey=scores)[is_whole].groupby(_KEYS)[["massey"]].mean()


def of_the_user(sources: Any, files: Mapping[str, Files]) -> pd.DataFrame:
    """Every column beside the season, the team and the gender, by season and team."""
    parts = []
    for sheet in read_sheets(sources, "the features", files):
        table, column = sheet.table, sheet.table.require(*TEAM)
        index = pd.MultiIndex.from_arrays([sheet.seasons, sheet.teams(column)[:, 0]], names=_KEYS)
        table.refuse(column, index.duplicated(), "each team once in a season")
        keys = {table.find(name) for name in (*TEAM, "Season", "year", "gender", "sex")}
        names = [table.label(at) for at in table.named if at not in keys]
        if not names:
            raise KitError(f"{table.name}: found {table.listing()}, expected a season, a team and columns of numbers")
        for name in (name for name in names if name.casefold() in BUILT_IN):
            raise KitError(f"{table.name}: the kit has a feature {quote(name)} of its own; rename or drop that column")
        parts.append(pd.DataFrame({name: sheet.numbers(name) for name in names}, index))
    return pd.concat(parts).groupby(_KEYS).last() if parts else pd.DataFrame()


def news_in(feature: pd.Series, known: pd.DataFrame) -> pd.Series:
    """A feature's residual on the known ones, in standard deviations within each season; 0 where it is missing.

    So its weight is what it adds, and seasons or teams without it need no weights of their own.
    """
    parts = [pd.Series(dtype=float, index=known.index[:0])]
    for _, own in known.assign(feature=feature, constant=1.0).dropna().groupby("season"):
        values = own.pop("feature")
        design = own.to_numpy() if len(own) >= _ENOUGH_TEAMS else np.ones((len(own), 1))
        news = values - design @ np.linalg.lstsq(design, values)[0]
        if news.std() > 1e-6 * values.abs().max():
            parts.append((news / news.std()).clip(-_FURTHEST, _FURTHEST))
    return pd.concat(parts).reindex(known.index, fill_value=0.0)
