"""Which column of a table holds what."""

import re
from collections.abc import Mapping

from kit._messages import KitError, did_you_mean, quote, some
from kit.tables import Table

Named = Mapping[str, str | None]
NAME_HEADERS = ("player", "player name", "name", "athlete")
HEADERS = {
    "player": ("player id", "player", "id", "player name", "name", "athlete"),
    "season": ("season", "season slug", "year"),
    "league": ("league", "league name", "competition", "division"),
    "birth": (
        *("birth year", "year of birth", "birth date", "date of birth"),
        *("born", "dob", "birthday", "birth", "yob"),
    ),
    "age": ("age", "age in season"),
    # FBref's `Matches` is a link, beside the count in `MP`.
    "games": ("games played", "games", "gp", "appearances", "apps", "matches played", "mp", "matches"),
    "team": ("team", "team name", "club"),
}
_GAMES_WORDS = {"gp", "games", "appearances", "apps", "matches", "mp"}
# Any other word, as in `games_missed` or `gp_playoffs`, may make it another count.
_SEASON_WORDS = {"regular", "reg", "rs", "season", "played", "league", "stats", "n", "num", "no", "number", "of"}


def expected_headers(named: Named) -> list[str]:
    """What tells the header from titles above it. Raises `KitError` for a role that careers do not have."""
    for role in named:
        if role not in HEADERS:
            raise KitError(f"{quote(role)} is not a role{did_you_mean(role, HEADERS)}; expected {', '.join(HEADERS)}")
    return [*(name for names in HEADERS.values() for name in names), *filter(None, named.values())]


def choose_columns(table: Table, named: Named) -> dict[str, int]:
    """The column of each role that has one. The user's names come first, and an empty one means that there is none."""
    roles = {role: table.require(name) for role, name in named.items() if name}
    for role, column in roles.items():
        if len(sharing := [other for other in roles if roles[other] == column]) > 1:
            raise KitError(f"{table.name}: found {quote(named[role])} as {' and '.join(sharing)}, expected one role")
    for role in (role for role in HEADERS if role not in named):
        found = _find_player(table) if role == "player" else table.find(*HEADERS[role])
        found = _find_games(table) if role == "games" and found is None else found
        if found is not None and found not in roles.values():
            roles[role] = found
    if "birth" in roles and named.get("birth") and not named.get("age"):
        roles.pop("age", None)
    for role in ("player", "season", "league"):
        if role not in roles:
            raise no_column(table, role)
    return roles


def no_column(table: Table, role: str, wanted: str | None = None) -> KitError:
    return KitError(
        f"{table.name}: has no column {wanted or quote(role)}{did_you_mean(role, table.header)}; "
        f"found {table.listing()}. Name it with {flag(role)}"
    )


def flag(role: str) -> str:
    return f"--column {role}=NAME (columns= in Python)"


def _find_player(table: Table) -> int | None:
    """Beside a name, an `id` that never repeats numbers the rows, not the players."""
    found = [column for name in HEADERS["player"] if (column := table.find(name)) is not None]
    repeating = (column for column in found if len(found) > 1 and len(table.verbatim(column).unique()) < len(table))
    return next(repeating, found[0] if found else None)


def _find_games(table: Table) -> int | None:
    """By the words of a header such as `gp_regular` or `regularStats.GP`."""
    words = {at: set(re.findall("[a-z]+", _spaced(table.header[at]).casefold())) for at in table.named}
    counts = [at for at, own in words.items() if own & _GAMES_WORDS and own <= _GAMES_WORDS | _SEASON_WORDS]
    if len(counts) > 1:
        raise KitError(
            f"{table.name}: found {some([table.header[at] for at in counts])}, expected one column of games played; "
            f"say which with {flag('games')}"
        )
    return counts[0] if counts else None


def _spaced(header: str) -> str:
    return re.sub("(?<=[a-z])(?=[A-Z])", " ", header)
