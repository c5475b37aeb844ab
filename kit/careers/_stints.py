"""A table's rows as numbers: who played in which competition, when, and how much."""

import re
from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pandas as pd

from kit._messages import KitError, count, some
from kit.tables import Table, read_numbers

from . import _hockey
from ._births import read_births
from ._cells import BLANK, NO_NUMBER, player_key, read_names, read_seasons, spelling_key

YOUNGEST, OLDEST = 3, 80
_NO_LEAGUE = {spelling_key(text) for text in (*BLANK, "did not play", "dnp")}
_TOURNAMENT = re.compile("|".join(_hockey.TOURNAMENTS), re.IGNORECASE)
_MAYBE_TOURNAMENT = re.compile(
    r"\b(cup|copa|coppa|coupe|pokal|trophy|tournament|play-?offs?|olympic|world|champions league|friendlies)\b"
    r"|^international$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Stints:
    """One entry for each row of the table that is still in use."""

    row: np.ndarray  # its position in the table
    player: np.ndarray
    season: np.ndarray
    age: np.ndarray
    league: np.ndarray
    games: np.ndarray
    team: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> Self:
        return type(self)(*(getattr(self, column.name)[chosen] for column in fields(self)))

    def __len__(self) -> int:
        return len(self.row)


def read_stints(table: Table, roles: dict[str, int], notes: list[str]) -> tuple[Stints, list[str], list[str]]:
    """The rows with a competition, a season and an age; the players' names; the competitions' names.

    Of `age` and `birth`, only the one that was used stays in `roles`.
    """
    player_column, season_column, league_column = roles["player"], roles["season"], roles["league"]
    if not len(table):
        raise KitError(f"{table.name}: has no rows; expected one for each season of each player")
    leagues, league = read_names(table, league_column)
    played = np.array([*(spelling_key(name) not in _NO_LEAGUE for name in leagues), False])[league]
    players, player = read_names(table, player_column, player_key)
    table.refuse(player_column, (player < 0) & played, "a player's name or id")

    season = read_seasons(table, season_column, played)
    if np.isnan(season).any():  # only the same player's row is continued
        season = pd.Series(season).groupby(np.cumsum(np.diff(player, prepend=-2) != 0)).ffill().to_numpy()
    dated = played & ~np.isnan(season)
    _note(notes, table, played & ~dated, "with a blank season and no row of that player above to continue")

    birth, slack, birth_role = read_births(table, roles, player, season)
    roles.pop("age" if birth_role == "birth" else "birth", None)
    if np.isnan(birth).any():
        birth = np.where(np.isnan(birth), pd.Series(birth).groupby(player).transform("first"), birth)
    _note(notes, table, dated & np.isnan(birth), "of players with no age")
    usable = dated & ~np.isnan(birth)
    odd = usable & ((season - birth < YOUNGEST) | (season - birth > OLDEST))
    table.refuse(roles[birth_role], odd, f"what gives an age of {YOUNGEST} to {OLDEST} in that row's season")
    if not len(row := np.flatnonzero(usable)):
        raise KitError(f"{table.name}: has no row with a league, a season and an age; expected all three")

    person, births, names = _tell_namesakes_apart(player[row], birth[row].astype(np.int32), slack, players, notes)
    start = season[row].astype(np.int32)
    team = read_names(table, roles["team"])[1] if "team" in roles else np.zeros(len(table), np.int32)
    games = _read_games(table, roles.get("games"))
    stints = Stints(row, person, start, start - births[person], league[row], games[row], team[row])
    return stints, names, leagues


def find_tournaments(stints: Stints, names: list[str], named: Collection[str], kept: Collection[str]) -> np.ndarray:
    """Which competitions are no leagues. A name such as `Cup` counts only if it is mostly played beside another."""
    keys = [spelling_key(name) for name in names]
    found = np.array([_TOURNAMENT.fullmatch(name) is not None for name in names])
    suspect = np.array([_MAYBE_TOURNAMENT.search(name) is not None for name in names]) & ~found
    if len(doubtful := stints[suspect[stints.league]]):
        sure = stints[~(suspect | found)[stints.league]]
        beside = np.isin(season_key(doubtful), season_key(sure))
        found |= 2 * np.bincount(doubtful.league, beside, len(names)) > np.bincount(doubtful.league, None, len(names))
    found &= ~np.isin(keys, [spelling_key(name) for name in kept])
    return found | np.isin(keys, [spelling_key(name) for name in named])


def season_key(stints: Stints) -> np.ndarray:
    """A number for each season of each player, which sorts by player and then by age."""
    return stints.player.astype(np.int64) * (OLDEST + 2) + stints.age


def _note(notes: list[str], table: Table, aside: np.ndarray, what: str) -> None:
    if aside.any():
        notes.append(f"set aside {count(int(aside.sum()), 'row')} {what} (the first is row {table.rows[aside][0]})")


def _read_games(table: Table, column: int | None) -> np.ndarray:
    if column is None:
        return np.full(len(table), np.nan, np.float32)
    games = read_numbers(table, column, missing=NO_NUMBER)
    table.refuse(column, games < 0, "a number of games")
    return games.astype(np.float32)


def _tell_namesakes_apart(
    player: np.ndarray, birth: np.ndarray, slack: int, names: list[str], notes: list[str]
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Each row's person, and each person's year of birth and name. One name with two births is two people."""
    span = 10_000  # above any year
    pairs, pair_of_row = np.unique(player.astype(np.int64) * span + birth + OLDEST, return_inverse=True)
    is_new = np.diff(pairs, prepend=-span) > slack
    person = (np.cumsum(is_new, dtype=np.int32) - 1)[pair_of_row]
    births = np.floor(np.bincount(person, birth) / np.bincount(person) + 0.5).astype(np.int32)
    owners = pairs[is_new] // span
    people = [names[owner] for owner in owners.tolist()]
    if len(shared := np.flatnonzero(np.bincount(owners) > 1)):
        example = some([names[owner] for owner in shared], most=3)
        notes.append(f"took {example} for several players each, as their rows imply different years of birth")
        for at in np.flatnonzero(np.isin(owners, shared)):
            people[at] += f" ({births[at]})"
    return person, births, people
