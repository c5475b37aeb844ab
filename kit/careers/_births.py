"""Each row's year of birth: from its age, from a column of births, or from a table of players."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from kit._messages import KitError, quote, some
from kit.tables import Table, name_key, read_numbers

from ._cells import NO_NUMBER, player_key, read_birth_years, read_names
from ._columns import HEADERS, flag, no_column

_TELLING_PLAYERS = 2_000  # enough to see whether ages advance


class Births(NamedTuple):
    years: np.ndarray  # NaN where unknown
    slack: int  # by how much one player's rows may differ
    role: str  # of the column that gave them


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
    steps = change["age"][(change["player"] == 0) & (change["season"] == 1)]
    return int((steps == 0).sum()), len(steps)


def join_births(table: Table, player_column: int, births: Table, birth_name: str | None) -> tuple[Table, int]:
    """The careers with their players' columns from `births`, and the place of the year of birth among them."""
    column = births.require(birth_name) if birth_name else births.find(*HEADERS["birth"])
    if column is None:
        raise no_column(births, "birth", "'birth_year' or 'birth_date'")
    if not len(births):
        raise KitError(f"{births.name}: has no rows; expected one for each player")
    years = read_birth_years(births, column)
    players, player = read_names(table, player_column, player_key)
    key_column, owner = _match_players(births, table.header[player_column], players, table.name)

    usable = (owner >= 0) & ~np.isnan(years)
    first = np.full(len(players) + 1, -1)  # each player's row; the last stands for an empty name
    found, at = np.unique(owner[usable], return_index=True)
    first[found] = np.flatnonzero(usable)[at]
    births.refuse(key_column, usable & (years != years[first[owner]]), "one year of birth for each name or id")

    rows = pa.array(first[player], mask=first[player] < 0)
    present = {name_key(name) for name in table.header}
    added = [at for at in births.named if at == column or name_key(births.header[at]) not in present]
    cells = [(pa.chunked_array([years]) if at == column else births.columns[at]).take(rows) for at in added]
    header = [*table.header, *(births.header[at] for at in added)]
    return replace(table, header=header, columns=[*table.columns, *cells]), len(table.header) + added.index(column)


def _match_players(births: Table, header: str, players: list[str], careers: str) -> tuple[int, np.ndarray]:
    """The column that names the players, and each row's place among `players`, or -1."""
    places = {player_key(name): place for place, name in enumerate(players)}
    owners = {}
    for name in (header, *HEADERS["player"]):
        if (column := births.find(name)) is not None and column not in owners:
            names, codes = read_names(births, column, player_key)
            owners[column] = np.array([*(places.get(player_key(each), -1) for each in names), -1])[codes]
    # The careers' own header comes first, since an `id` that numbers the rows may match by accident.
    for column, owner in owners.items():
        if (owner >= 0).any() or not players:  # careers without names get an error of their own
            return column, owner
    raise KitError(
        f"{births.name}: names no player of {careers}, such as {some(players, most=2)}; "
        f"expected them in a column {quote(header)}, and found {births.listing()}"
    )
