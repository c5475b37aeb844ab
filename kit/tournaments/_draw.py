"""The tables that describe a tournament: its bracket and its groups."""

from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kit._messages import KitError, count, quote
from kit._paths import user_path
from kit.results import ResultsSource, Teams, read_flags, read_names, read_results
from kit.tables import MISSING, Source, Table, is_path, parse_numbers, read_numbers, read_table

from ._bracket import Bracket

_HEADERS = {
    "match": ("match", "slot", "tie", "game"),
    "home": ("home", "home_team", "team1", "StrongSeed"),
    "away": ("away", "away_team", "team2", "WeakSeed"),
}
_OPTIONAL = ("legs", "best_of", "neutral", "home_score", "away_score", "winner")
_NO_SCORES = ("season", "year", "round", "seed")  # further columns of numbers that are known to be harmless
_BYES = ("bye", "-")
_LONGEST_SERIES = 99  # a larger best-of is more likely a typo


class Format(NamedTuple):
    """How one match of a bracket is settled."""

    legs: int = 1
    best_of: int = 1
    neutral: bool = True
    standing: tuple[int, int] | None = None  # the first leg's score, or the matches won so far


@dataclass(frozen=True)
class Draw:
    name: str
    bracket: Bracket
    formats: dict[str, Format]
    winners: dict[str, str]


def read_draw(source: Any) -> Draw:
    """From a row for each match, or from teams in the order of the bracket, as a list or one column."""
    if isinstance(source, list | tuple | np.ndarray | pd.Series):
        source = pd.DataFrame({"team": pd.Series(list(source), dtype=object)})
    expected = ["team", *_OPTIONAL, *(name for names in _HEADERS.values() for name in names)]
    table = read_table(source, name="the bracket", expected=expected)
    if len(table.header) == 1 and "team" in (
        cells := [cell.casefold() for cell in read_names(table, 0)]
    ):  # under a title
        table = replace(table.take(np.arange(cells.index("team") + 1, len(table))), header=["team"])
    if table.find(*_HEADERS["home"]) is None and (column := table.find("team")) is not None:
        return _in_order(table, _sides(table, column))
    columns = [table.require(*names) for names in _HEADERS.values()]
    for at in set(table.named) - {*columns, *map(table.find, _OPTIONAL)}:  # a misspelt column must not pass for a note
        if near := get_close_matches(table.header[at].casefold(), _OPTIONAL, n=1, cutoff=0.8):
            raise KitError(f"{table.name}: found the column {quote(table.header[at])}; did you mean {near[0]}?")
        if at not in map(table.find, _NO_SCORES) and np.isfinite(parse_numbers(table.verbatim(at))[0]).any():
            raise KitError(
                f"{table.name}: found numbers under {quote(table.header[at])}, expected them only under "
                f"{', '.join(_OPTIONAL[:-1])}; rename or drop that column"
            )
    names, home, away = read_names(table, columns[0]), _sides(table, columns[1]), _sides(table, columns[2])
    table.refuse(columns[0], (names == "") | pd.Series(names).str.casefold().duplicated().to_numpy(), "a new name")
    spelt = {name.casefold(): name for name in names}
    pairs = [
        (spelt.get(one.casefold(), one), spelt.get(other.casefold(), other))
        for one, other in zip(home, away, strict=True)
    ]
    winners = [""] * len(names) if (won := table.find("winner")) is None else read_names(table, won)
    return _without_byes(
        table,
        dict(zip(names, pairs, strict=True)),
        dict(zip(names, _formats(table), strict=True)),
        {name: winner for name, winner in zip(names, winners, strict=True) if winner},
    )


def read_groups(source: Source) -> pd.Series:
    """Each team's group, indexed by team."""
    table = read_table(source, name="the groups", expected=("team", "group"))
    teams, groups = (read_names(table, table.require(name)) for name in ("team", "group"))
    is_repeated = pd.Series(Teams(teams).index(teams)).duplicated().to_numpy()
    table.refuse(table.require("team"), (teams == "") | is_repeated, "a team that is in no other row")
    labels = pd.Series(groups, teams).str.upper().str.removeprefix("GROUP").str.strip()
    table.refuse(
        table.require("group"),
        (labels == "").to_numpy() | ~labels.duplicated(keep=False).to_numpy(),
        "a group of two or more",
    )
    return labels.rename(table.name)


def read_group_results(source: ResultsSource) -> tuple[np.ndarray, np.ndarray]:
    """(matches, 2) names and scores. In the kit's own columns they need no dates, and may all be still to play."""
    names = "home_team", "away_team", "home_score", "away_score"
    if (is_path(source) and user_path(source).is_file()) or isinstance(source, pd.DataFrame):
        table = read_table(source, name="the results", expected=names)
        if all(table.find(name) is not None for name in names):
            sides = np.column_stack([read_names(table, table.require(name)) for name in names[:2]])
            scores = np.column_stack([read_numbers(table, table.require(name), missing="-") for name in names[2:]])
            is_played = np.isfinite(scores).any(axis=1)
            table.refuse(table.require(names[2]), is_played & ~(scores >= 0).all(axis=1), "both scores, or neither")
            return sides[is_played], scores[is_played]
    played = read_results(source).matches
    return played[list(names[:2])].to_numpy(object), played[list(names[2:])].to_numpy(float)


def _in_order(table: Table, teams: np.ndarray) -> Draw:
    if len(teams) < 2 or len(teams) & (len(teams) - 1):
        raise KitError(
            f"{table.name}: found {count(len(teams), 'team')}, expected 2, 4, 8 or another power of two, with `bye` "
            "in the empty places"
        )
    matches: dict[str, tuple[str, str]] = {}
    sides = list(teams)
    while len(sides) > 1:
        names = [f"last {len(sides)}, match {at + 1}" for at in range(len(sides) // 2)]
        matches |= dict(zip(names, zip(sides[::2], sides[1::2], strict=True), strict=True))
        sides = names
    return _without_byes(table, matches, dict.fromkeys(matches, Format()), {})


def _without_byes(
    table: Table, matches: dict[str, tuple[str, str]], formats: dict[str, Format], winners: dict[str, str]
) -> Draw:
    """A match with a bye is its other side."""
    while bye := next((name for name, pair in matches.items() if min(map(_is_a_side, pair)) == 0), None):
        through = max(matches.pop(bye), key=_is_a_side)
        matches = {
            name: (through if one == bye else one, through if other == bye else other)
            for name, (one, other) in matches.items()
        }
    try:
        return Draw(
            table.name, Bracket(matches), formats, {name: own for name, own in winners.items() if name in matches}
        )
    except KitError as error:
        raise KitError(f"{table.name}: {error}") from error


def _is_a_side(name: str) -> bool:
    return name.casefold() not in _BYES


def _formats(table: Table) -> list[Format]:
    def numbers(name: str, usual: float) -> np.ndarray:
        values = (
            np.full(len(table), np.nan) if (at := table.find(name)) is None else read_numbers(table, at, missing="-")
        )
        return np.nan_to_num(values, nan=usual)

    def refuse(name: str, bad: np.ndarray, wanted: str) -> None:
        if bad.any():
            table.refuse(table.require(name), bad, wanted)

    legs, best_of = numbers("legs", 1), numbers("best_of", 1)
    refuse("legs", ~np.isin(legs, (1, 2)), "1 or 2")
    refuse(
        "best_of",
        ~np.isin(best_of, range(1, _LONGEST_SERIES + 1, 2)) | ((legs > 1) & (best_of > 1)),
        "an odd number, and 1 beside two legs",
    )
    home, away = numbers("home_score", np.nan), numbers("away_score", np.nan)
    is_known = np.isfinite(home) | np.isfinite(away)
    for name, score in (("home_score", home), ("away_score", away)):
        refuse(name, is_known & ~((score >= 0) & (score % 1 == 0)), "a whole number beside the other side's")
    refuse(
        "home_score",
        (best_of > 1) & ((home + away > best_of) | (np.fmax(home, away) > best_of // 2 + 1)),
        "matches won, which fit the series",
    )
    flags = np.full(len(table), np.nan) if (at := table.find("neutral")) is None else read_flags(table, at)
    neutral = np.where(np.isnan(flags), legs == 1, flags == 1)
    standings = [
        (int(one), int(other)) if known else None for one, other, known in zip(home, away, is_known, strict=True)
    ]
    return list(map(Format, legs.astype(int).tolist(), best_of.astype(int).tolist(), neutral.tolist(), standings))


def _sides(table: Table, column: int) -> np.ndarray:
    names = read_names(table, column)
    table.refuse(column, np.array([name.casefold() in MISSING for name in names]), "a team, a match or `bye`")
    return names
