"""Each row's year of birth: from its age, from a column of births, or from a table of players."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from kit._messages import KitError, quote, some
from kit.tables import Table, name_key, read_numbers

from ._cells import NO_NUMBER, player_key, read_birth_years, read_names
from ._columns import HEADERS, NAME_HEADERS, flag, no_column

_TELLING_PLAYERS = 2_000  # enough to see whether ages advance
_LONGEST_STEP = 3  # seasons; one age much further apart is a namesake's


class Births(NamedTuple):
    years: np.ndarray  # NaN where unknown
    slack: int  # by how much one player's rows may differ
    role: str  # of the column that gave them


class _Link(NamedTuple):
    """How rows of the careers and of the births name the same players. -1 is none of them."""

    column: int  # of the births
    players: int
    player: np.ndarray  # of each row of the careers
    owner: np.ndarray  # of each row of the births


def read_births(table: Table, roles: dict[str, int], player: np.ndarray, season: np.ndarray) -> Births:
    """Each row's year of birth, from the ages unless those are the players' current ages."""
    if "age" in roles:
        age = np.floor(read_numbers(table, roles["age"], missing=NO_NUMBER))
        unchanged, steps = _unchanged_ages(player, season, age)
        # An age taken on another day of each season can be a year out, so one repeat proves nothing.
        if 2 * unchanged <= steps or (unchanged < 2 and "birth" not in roles):
            return Births(season - age, 1, "age")
        if "birth" not in roles:
            raise KitError(
                f"{table.name}, column {quote(table.header[roles['age']])}: found ages that stay the same from season "
                f"to season, expected the age in each season; give births with --births FILE or {flag('birth')}"
            )
    if "birth" not in roles:
        raise no_column(table, "birth", "'age', 'birth_year' or 'birth_date', and no --births FILE")
    return Births(read_birth_years(table, roles["birth"]), 0, "birth")


def _unchanged_ages(player: np.ndarray, season: np.ndarray, age: np.ndarray) -> tuple[int, int]:
    """Of the steps from a player's season to the next, how many leave the age as it was, and how many there are."""
    few = player < _TELLING_PLAYERS
    rows = pd.DataFrame({"player": player[few], "season": season[few], "age": age[few]}).dropna()
    change = rows.drop_duplicates(["player", "season"]).sort_values(["player", "season"]).diff()
    steps = change["age"][(change["player"] == 0) & (change["season"] <= _LONGEST_STEP)]
    return int((steps == 0).sum()), len(steps)


def join_births(table: Table, player_column: int, births: Table, birth_name: str | None) -> tuple[Table, int]:
    """The careers with their players' columns from `births`, and the place of the year of birth among them."""
    column = births.require(birth_name) if birth_name else births.find(*HEADERS["birth"])
    if column is None:
        raise no_column(births, "birth", "'birth_year' or 'birth_date'")
    if not len(births):
        raise KitError(f"{births.name}: has no rows; expected one for each player")
    years = read_birth_years(births, column)
    key_column, players, player, owner = _link(table, player_column, births)

    usable = (owner >= 0) & ~np.isnan(years)
    first = _first_rows(np.where(usable, owner, -1), players)
    births.refuse(key_column, usable & (years != years[first[owner]]), "one year of birth for each name or id")

    rows = pa.array(first[player], mask=first[player] < 0)
    present = {name_key(name) for name in table.header}
    added = [at for at in births.named if at == column or name_key(births.header[at]) not in present]
    cells = [(pa.chunked_array([years]) if at == column else births.columns[at]).take(rows) for at in added]
    header = [*table.header, *(births.header[at] for at in added)]
    return replace(table, header=header, columns=[*table.columns, *cells]), len(table.header) + added.index(column)


def _link(table: Table, player_column: int, births: Table) -> _Link:
    """By the players' own header, or by ids under another, or else by their names.

    Those ids must agree with the names, since an `id` that numbers the rows matches by accident.
    """
    header = table.header[player_column]
    names, their_names = table.find(*NAME_HEADERS), births.find(*NAME_HEADERS)
    by_name = None if names is None or their_names is None else _link_columns(table, names, births, their_names)
    for name in (header, *HEADERS["player"]):
        if (column := births.find(name)) is None:
            continue
        link = _link_columns(table, player_column, births, column)
        if not link.players:  # careers without names get an error of their own
            return link
        if (link.owner >= 0).any() and (name == header or by_name is None or _agree(link, by_name)):
            return link
    if by_name is not None and (by_name.owner >= 0).any():
        return by_name
    examples = some(read_names(table, player_column, player_key)[0], most=2)
    raise KitError(
        f"{births.name}: names no player of {table.name}, such as {examples}; "
        f"expected them in a column {quote(header)}, and found {births.listing()}"
    )


def _link_columns(table: Table, own: int, births: Table, theirs: int) -> _Link:
    players, player = read_names(table, own, player_key)
    places = {player_key(name): place for place, name in enumerate(players)}
    names, codes = read_names(births, theirs, player_key)
    owner = np.array([*(places.get(player_key(name), -1) for name in names), -1])[codes]
    return _Link(theirs, len(players), player, owner)


def _agree(link: _Link, by_name: _Link) -> bool:
    """Whether the link leads most seasons to a row of their player's name, of those whose name is listed at all."""
    rows = _first_rows(link.owner, link.players)[link.player]
    telling = (rows >= 0) & (_first_rows(by_name.owner, by_name.players)[by_name.player] >= 0)
    return bool(2 * (by_name.owner[rows] == by_name.player)[telling].sum() >= telling.sum())


def _first_rows(owner: np.ndarray, players: int) -> np.ndarray:
    """Each player's first row of the births, or -1. One more entry stands for an empty name."""
    first = np.full(players + 1, -1)
    found, at = np.unique(owner, return_index=True)
    first[found[found >= 0]] = at[found >= 0]
    return first
