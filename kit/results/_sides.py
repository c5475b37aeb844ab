"""Who played, and where, in one table of any layout."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kit.tables import Table, each_value, name_key, to_numpy

from ._cells import by_value, coded, distinct_teams, read_neutral, read_venues
from ._choose import Choice
from ._kinds import AWAY, HOME, NEUTRAL, venue_of

# What publishers write around the names, for the first side and for the second. It goes only if most names have it.
_ORNAMENTS = (
    (r" [a-z]{2,3}$", r"^[a-z]{2,3} "),  # FBref's country codes
    (r" \(\d+\)$", r" \(\d+\)$"),  # footballcsv's count of each team's matches
)
_RANK = re.compile(r"^\(\d\d?\) ")  # in a poll, which changes from week to week


def without_headings(table: Table, choice: Choice, *, played: bool = True) -> tuple[Table, np.ndarray]:
    """The table without repeated headers and rows such as `October` or `Playoffs`, and the numbers of the latter."""
    roles = choice.roles
    dated_by = roles.get("date", roles.get("day_number", roles.get("day")))
    first, second = (roles[role] for role in choice.layout.side_roles)
    # Only a row without a digit in its date can be a heading, so the others cost next to nothing.
    if dated_by is None:
        is_suspect = to_numpy(pc.equal(table.text(first), table.header[first].strip()))
    else:
        is_suspect = each_value(table.columns[dated_by], _lack_digits)
    if not is_suspect.any():
        return table, np.zeros(0, int)

    suspects = np.flatnonzero(is_suspect)
    few = table.take(suspects)
    cells = {at: by_value(few, at, lambda cell: name_key(cell.lstrip("\ufeff")), object) for at in roles.values()}
    repeats = {
        at: np.isin(own, [name_key(table.header[at].removesuffix(end)) for end in ("", ".1")])
        for at, own in cells.items()
    }
    is_header = repeats[first] & repeats[second]
    for at in set(cells) & set(table.named):  # files that were pasted together may differ in their columns
        few.refuse(at, is_header & ~repeats[at], "the same header as at the top; give each table as a file of its own")
    is_heading = np.array([len(set(own) - {""}) <= 1 for own in zip(*cells.values(), strict=True)], bool)
    if not played:  # a fixture with one team and no date is a slip, not a heading
        is_heading &= cells[first] == cells[second]
    return table.take(np.delete(np.arange(len(table)), suspects[is_header | is_heading])), few.rows[is_heading]


def _lack_digits(cells: pa.ChunkedArray) -> np.ndarray:
    if cells.type not in (pa.string(), pa.large_string()):
        return np.zeros(len(cells), bool)
    cells = cells.fill_null("")
    lacking = ~to_numpy(pc.and_(pc.greater_equal(cells, "0"), pc.less(cells, ":")))  # by the first character, for speed
    lacking[lacking] = ~to_numpy(pc.match_substring_regex(cells.filter(lacking), r"\d"))
    return lacking


def read_sides(table: Table, choice: Choice) -> tuple[pd.Categorical, pd.Categorical]:
    """Both sides' names, as they are listed. Where a match's id joins two rows, the second is that id."""
    (first, first_codes), (second, second_codes) = (
        distinct_teams(table, choice.roles[role]) for role in choice.layout.side_roles
    )
    for patterns in _ORNAMENTS:
        sides = list(zip(patterns, (first, second), strict=True))
        # A few names are placeholders, such as TBD.
        if (
            np.mean([bool(re.search(pattern, name)) for pattern, names in sides for name in names if name] or [False])
            > 2 / 3
        ):
            first, second = ([re.sub(pattern, "", name) for name in names] for pattern, names in sides)
    if choice.layout.side_roles[1] == "opponent":  # a log has codes for foreign opponents alone
        second = [re.sub(r"^[a-z]{2,3} (?=[A-Z0-9])", "", name) for name in second]
    first, second = ([_RANK.sub("", name) for name in names] for names in (first, second))
    return coded(first, first_codes), coded(second, second_codes)


def read_venue(table: Table, choice: Choice) -> np.ndarray:
    """Where the side that is listed first played: HOME, AWAY or NEUTRAL."""
    roles = choice.roles
    own = roles.get(f"{choice.layout.prefixes[0]}_venue")
    venue = np.full(len(table), HOME if choice.layout.hosted else NEUTRAL, np.int8)
    if own is not None:
        venue = read_venues(table, own)
    if "neutral" in roles and (own is not None or choice.layout.prefixes[0] == "home"):
        return np.where(read_neutral(table, roles["neutral"]), NEUTRAL, venue if own is not None else HOME).astype(
            np.int8
        )
    if "venue" in roles:
        venue[by_value(table, roles["venue"], lambda cell: venue_of(cell) == NEUTRAL, bool)] = NEUTRAL
        # Beside a column called home, a venue of Away refers to the team whose list this is.
        if "home" not in table.header[roles["home_team"]].casefold():
            venue[by_value(table, roles["venue"], lambda cell: cell.casefold() in ("away", "@"), bool)] = AWAY
    return venue
