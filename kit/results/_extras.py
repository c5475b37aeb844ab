"""Further columns that a model asks for: covariates, known before a match, and statistics, known after it."""

import re
from collections.abc import Sequence

import numpy as np

from kit._messages import KitError, did_you_mean, quote
from kit.tables import Table, name_key, read_numbers

from ._cells import refuse_thousands
from ._choose import Choice
from ._layouts import AFTER_THE_MATCH, OF_EACH_SIDE

_OF_ONE_SIDE = re.compile(r"(?i)^(winner|loser)_")
_SIDE = re.compile(r"home|away|visitor|winner|loser|opponent|opp|team|red|blue")
_KNOWN_AFTER = set(map(name_key, AFTER_THE_MATCH.split()))


def columns_of_sides(name: str) -> tuple[str, str]:
    """Where `Results.matches` keeps a figure that each side has.

    >>> columns_of_sides("winner_rank"), columns_of_sides("HF, AF")
    (('home_rank', 'away_rank'), ('home_HF_AF', 'away_HF_AF'))
    """
    stem = "_".join(map(str.strip, name.split(","))) if "," in name else _OF_ONE_SIDE.sub("", name)
    return f"home_{stem}", f"away_{stem}"


def headers_for(names: Sequence[str]) -> set[str]:
    return {header for name in names for pair in [*_spellings(name), [name]] for header in pair}


def columns_for(table: Table, names: Sequence[str]) -> list[int]:
    return [column for name in names for column in _find(table, name, alone=True)]


def read_covariates(table: Table, choice: Choice, names: Sequence[str], needed: np.ndarray) -> dict[str, np.ndarray]:
    """A single one must be a number in each `needed` row. One that each side has, such as a rank, may be missing."""
    rows: dict[str, np.ndarray] = {}
    for name in names:
        # The winner's figure alone would give the result away, so it stands for both sides'.
        columns = _find(table, name, alone=choice.layout.prefixes[0] != "winner" or not _OF_ONE_SIDE.match(name))
        for column in columns:
            if column in choice.roles.values() or name_key(table.header[column]) in _KNOWN_AFTER:
                raise KitError(
                    f"{table.name}: cannot take {quote(table.label(column))} as a covariate; expected a column that is "
                    "known before the match, and that the kit does not use already"
                )
        if len(columns) == 2:
            _refuse_unlike(table, *columns)
            rows |= zip(columns_of_sides(name), (_numbers(table, column) for column in columns), strict=True)
            continue
        if choice.layout.prefixes[0] != "home":
            raise KitError(
                f"{table.name}: cannot tell which side {quote(name)} favours, since the home side is not listed first; "
                "expected a covariate that each side has, as `rank` names winner_rank and loser_rank"
            )
        rows[name] = _numbers(table, columns[0])
        table.refuse(columns[0], needed & np.isnan(rows[name]), "a number")
    return rows


def read_statistics(table: Table, names: Sequence[str], known: Sequence[str]) -> dict[str, np.ndarray]:
    """Those that the table has, as older seasons may not, and that are not among the `known` columns already."""
    return {
        own: _numbers(table, column)
        for name in names
        if columns_of_sides(name)[0] not in known and (columns := _pair(table, name))
        for own, column in zip(columns_of_sides(name), columns, strict=True)
    }


def refuse_hindsight(table: Table, column: int) -> None:
    if name_key(table.header[column]) in _KNOWN_AFTER:
        raise KitError(
            f"{table.name}: {quote(table.label(column))} is known only after the match, and cannot be its context"
        )


def _refuse_unlike(table: Table, *columns: int) -> None:
    """Two different figures, such as the winner's rank and age, would tell the sides apart by the result."""
    first, second = (_SIDE.sub("", name_key(table.header[column])) for column in columns)
    if len(first) != len(second) or sum(map(str.__ne__, first, second)) > 1:
        raise KitError(
            f"{table.name}: {' and '.join(quote(table.label(column)) for column in columns)} do not seem to be one "
            "figure for each side; name each covariate by itself"
        )


def _spellings(name: str) -> list[list[str]]:
    """The first side's header and the second's."""
    named = [[own.strip() for own in name.split(",")]] if name.count(",") == 1 else []
    return [
        *named,
        list(columns_of_sides(name)),
        *([own.format(_OF_ONE_SIDE.sub("", name)) for own in pair.split()] for pair in OF_EACH_SIDE),
    ]


def _pair(table: Table, name: str) -> list[int]:
    for headers in _spellings(name):
        first, second = map(table.find, headers)
        if first is not None and second is not None:
            return [first, second]
    return []


def _find(table: Table, name: str, alone: bool) -> list[int]:
    column = table.find(name) if alone else None
    columns = _pair(table, name) if column is None else [column]
    if not columns:
        hint = did_you_mean(name, table.header) if alone else " for each side"
        raise KitError(
            f"{table.name}: has no column {quote(name)}{hint}, "
            f"nor two such as {' and '.join(columns_of_sides(name))}; found {table.listing()}"
        )
    return columns


def _numbers(table: Table, column: int) -> np.ndarray:
    refuse_thousands(table, column)
    return read_numbers(table, column, missing="nr|-")
