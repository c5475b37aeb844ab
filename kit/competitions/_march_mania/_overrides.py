"""The user's judgement: move a team, fix a game's chance, or send a team through to a round."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from kit._messages import KitError, did_you_mean, quote

from ._field import Field
from ._files import Files
from ._markets import LOGITS_A_POINT
from ._rounds import EXAMPLES, teams_left
from ._sheet import TEAM, gender_of, read_sheets

_COLUMNS = ("points", "opponent", "chance", "reaches")
_OTHERS = ("gender", "sex", "Season", "year", "note", "why")
_MOST_POINTS = 40  # a larger move of a team is more likely a typo


class Override(NamedTuple):
    place: str  # its file and row
    told: str
    gender: str
    season: int
    team: int
    points: float  # NaN where it does not move the team
    opponent: int  # or 0
    chance: float
    teams_left: int  # in the round that it reaches, or 0


def read_overrides(sources: Any, files: Mapping[str, Files]) -> list[Override]:
    found: list[Override] = []
    for sheet in read_sheets(sources, "the overrides", files, _COLUMNS):
        table, column = sheet.table, sheet.table.require(*TEAM)
        for at in set(table.named) - {table.find(name) for name in (*TEAM, *_COLUMNS, *_OTHERS)}:
            name = table.header[at]
            raise KitError(
                f"{table.name}: found the column {quote(name)}{did_you_mean(name, _COLUMNS)}, expected team, and some "
                f"of {', '.join(_COLUMNS)}, gender, season and note"
            )
        points, chance = sheet.numbers("points"), sheet.numbers("chance")
        rounds, has_opponent = sheet.text(table.find("reaches")), sheet.text(table.find("opponent")) != ""
        left = np.array([teams_left([name], numbered=False)[0] or 0 for name in rounds])
        kinds = 1 * np.isfinite(points) + has_opponent + (rounds != "")
        table.refuse(
            column, kinds != 1, "a row with one of points, an opponent and a chance, or a round that it reaches"
        )
        for name, is_bad, wanted in (
            ("points", np.abs(points) > _MOST_POINTS, f"at most {_MOST_POINTS} points a game"),
            ("chance", (chance < 0) | (chance > 1) | (has_opponent & np.isnan(chance)), "a chance from 0 to 1"),
            ("chance", np.isfinite(points) & np.isfinite(chance), "none beside points"),
            ("reaches", (rounds != "") & (left == 0), f"a round such as {EXAMPLES}"),
        ):
            if is_bad.any():
                table.refuse(table.require(name), is_bad, wanted)
        skip = np.column_stack([np.zeros(len(table), bool), ~has_opponent])
        teams = sheet.teams(column, table.find("opponent") or column, skip=skip)
        table.refuse(column, teams[:, 0] == teams[:, 1], "another team than its opponent")
        for at, (team, opponent) in enumerate(teams.tolist()):
            gender, sure = gender_of(team), np.nan_to_num(chance[at], nan=1.0)
            name, other = files[gender].names(teams[at])
            told = f"beats {other} with {sure:g}" if opponent else f"by {points[at]:+g} points"
            if left[at]:
                told = f"reaches {rounds[at]}" + f", with {sure:g} in each game" * bool(sure < 1)
            place, season = f"{table.name}, row {table.rows[at]}", int(sheet.seasons[at])
            if season > files[gender].last_season:
                raise KitError(
                    f"{place}: found the season {season}, expected {files[gender].last_season} at the latest"
                )
            if opponent + left[at] == 0 and any(
                own.team == team and own.season == season and np.isfinite(own.points) for own in found
            ):
                raise KitError(f"{place}: moves {name} a second time; give each team's points in one row")
            found.append(Override(place, f"{name} {told}", gender, season, team, points[at], opponent, sure, left[at]))
    return found


def apply(
    overrides: list[Override], logits: np.ndarray, first: np.ndarray, second: np.ndarray, field: Callable[[], Field]
) -> tuple[np.ndarray, pd.DataFrame]:
    """The chances of one tournament's pairs, and for each override, which of them it set or moved."""
    touched, fixed = {}, np.full(len(logits), np.nan)
    for own in overrides:
        side = 1 * (first == own.team) - (second == own.team)
        if np.isfinite(own.points):
            logits, touched[own.told] = logits + side * LOGITS_A_POINT * own.points, side != 0
            continue
        opponents = [own.opponent] if own.opponent else _on_the_way(own, field())
        is_set = (side != 0) & np.isin(first + second - own.team, opponents)
        chance = np.where(side > 0, own.chance, 1 - own.chance)
        if (clash := is_set & (np.abs(fixed - chance) > 1e-9)).any():
            other = next(told for told, pairs in reversed(touched.items()) if (pairs & clash).any())
            raise KitError(f"{own.place}: {own.told}, but also {other}; both cannot hold")
        fixed[is_set], touched[own.told] = chance[is_set], is_set
    return np.where(np.isnan(fixed), expit(logits), fixed), pd.DataFrame(touched, range(len(logits)), dtype=bool)


def _on_the_way(override: Override, field: Field) -> np.ndarray:
    """Every team that it may have to beat."""
    (place,), bracket = field.places(np.array([override.team])), field.bracket
    if place < 0 or override.teams_left not in bracket.teams_left:
        raise KitError(f"{override.place}: {override.told}, but that team or round is not in {field.name}")
    return field.teams[bracket.meets[: bracket.teams_left.index(override.teams_left) + 1, place].any(axis=0)]
