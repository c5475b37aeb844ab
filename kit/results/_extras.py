"""Further columns that a model asks for: covariates, known before a match, and statistics, known after it."""

import re
from collections.abc import Sequence

import numpy as np

from kit._messages import KitError, did_you_mean, quote
from kit.tables import Table, name_key, read_numbers

from ._cells import refuse_thousands
from ._choose import Choice
from ._layouts import AFTER_THE_MATCH, OF_EACH_SIDE

_KNOWN_AFTER = set(map(name_key, AFTER_THE_MATCH.split()))


def name_of_sides(name: str) -> str:
    """What a figure that each side has is called. A winner's alone would give the result away, so it means both.

    >>> name_of_sides("winner_rank"), name_of_sides("HF, AF"), name_of_sides("travel")
    ('rank', 'HF,AF', 'travel')
    """
    return ",".join(map(str.strip, name.split(","))) if "," in name else re.sub(r"(?i)^(winner|loser)_", "", name)


def columns_of_sides(name: str) -> tuple[str, str]:
    """Where `Results.matches` keeps such a figure."""
    return f"home_{name.replace(',', '_')}", f"away_{name.replace(',', '_')}"


def headers_for(names: Sequence[str]) -> set[str]:
    return {header for name in names for pair in [*_spellings(name), [name]] for header in pair}


def columns_for(table: Table, names: Sequence[str]) -> list[int]:
    return [column for name in names for column in _find(table, name, alone=True)]


def read_covariates(table: Table, choice: Choice, names: Sequence[str], needed: np.ndarray) -> dict[str, np.ndarray]:
    """A single one must be a number in each `needed` row. One that each side has, such as a rank, may be missing."""
    rows: dict[str, np.ndarray] = {}
    for name in names:
        columns = _find(table, name, alone=True)
        for column in columns:
            if column in choice.roles.values() or name_key(table.header[column]) in _KNOWN_AFTER:
                raise KitError(
                    f"{table.name}: cannot take {quote(table.label(column))} as a covariate; expected a column that is "
                    "known before the match, and that the kit does not use already"
                )
        if len(columns) == 2:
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
    """Those that are not among the `known` columns already."""
    return {
        own: _numbers(table, column)
        for name in names
        if columns_of_sides(name)[0] not in known
        for own, column in zip(columns_of_sides(name), _find(table, name, alone=False), strict=True)
    }


def _spellings(name: str) -> list[list[str]]:
    """The first side's header and the second's."""
    named = [name.split(",")] if name.count(",") == 1 else []
    return [
        *named,
        list(columns_of_sides(name)),
        *([own.format(name) for own in pair.split()] for pair in OF_EACH_SIDE),
    ]


def _find(table: Table, name: str, alone: bool) -> list[int]:
    if alone and (column := table.find(name)) is not None:
        return [column]
    for headers in _spellings(name):
        first, second = map(table.find, headers)
        if first is not None and second is not None:
            return [first, second]
    wanted = f"no column {quote(name)}{did_you_mean(name, table.header)}, and " if alone else ""
    raise KitError(
        f"{table.name}: has {wanted}no two columns for {quote(name)} such as {' and '.join(columns_of_sides(name))}; "
        f"found {table.listing()}"
    )


def _numbers(table: Table, column: int) -> np.ndarray:
    refuse_thousands(table, column)
    return read_numbers(table, column, missing="nr|-")
