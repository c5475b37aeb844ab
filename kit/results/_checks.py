"""Signs that the columns do not hold what they were taken for, whoever chose them."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from kit._messages import KitError, quote, some
from kit.tables import Table

from ._choose import Choice, column_flag
from ._kinds import NAME, NEUTRAL, is_blank
from ._teams import Teams

# Even where home sides win seven in ten, twenty straight wins happen in under one such file in a thousand.
_IMPLAUSIBLE_RUN = 20
_ENOUGH_MATCHES = 10  # at even odds, for the same one in a thousand
_FEW_NAMES = 3  # a column of teams with no more names than this may hold results, such as home, draw and away
_RESULT_WORDS = {"red", "blue", "home", "away", "draw", "tie", "win", "loss", "won", "lost", "true", "false"}
# A Latin letter beside a Cyrillic or an East Asian one, or beside a sign such as a superscript.
_NOT_LATIN = "[\\xa3\\xa5\\xb3\\xb9\\xbf\\u0400-\\u04ff\\u2116\\uff61-\\uff9f]"
_GARBLED = re.compile(f"[a-z]{_NOT_LATIN}|{_NOT_LATIN}[a-z]")
_CODE_PAGES = ("cp1250", "cp1254", "cp1257", "cp1253", "cp1251", "cp1252", "mac_roman", "gbk", "cp949", "cp932")
_MOST_SELF_MATCHES = 0.1  # if a larger share of rows has a team against itself, the columns are wrong


def check_sides(table: Table, choice: Choice, first: pd.Categorical, second: pd.Categorical) -> None:
    columns = [choice.roles[role] for role in choice.layout.side_roles]
    names = [[name for name in side.categories if name] for side in (first, second)]
    for column, own, side in zip(columns, names, (first, second), strict=True):
        if own and not NAME.fits(own[:1000]):
            bad = np.array([not NAME.fits([name]) for name in side.categories])[side.codes]
            table.refuse(column, bad, "a team; the column seems to hold scores or numbers")
    both = " and ".join(quote(table.label(column)) for column in columns)
    teams = Teams([*names[0], *names[1]])
    home, away = teams.index(first), teams.index(second)
    named = (home >= 0) & (away >= 0)
    home, away = home[named], away[named]
    if len(home) >= _ENOUGH_MATCHES and (home == away).mean() > _MOST_SELF_MATCHES:
        raise KitError(
            f"{table.name}: {both} are the same in {(home == away).sum():,} of {len(home):,} rows, with values such "
            f"as {some(names[0], most=3)}; expected two columns of teams"
        )

    overlap = not set(teams.index(names[0])).isdisjoint(teams.index(names[1]))
    for column, own, others in zip(columns, names, names[::-1], strict=True):
        are_words = {name.casefold() for name in own} <= _RESULT_WORDS
        is_lopsided = not overlap and len(others) >= max(_ENOUGH_MATCHES, len(home) / 1000) and len(own) > 1
        if 0 < len(own) <= _FEW_NAMES and (is_lopsided or (are_words and (not overlap or len(home) > 100))):
            raise KitError(
                f"{table.name}: every row has one of {some(own)} under {quote(table.label(column))}; "
                "expected the names of teams or players"
            )
    # One round has each team on one side only. With more, some team changes sides.
    if not overlap and choice.layout.side_roles[1] != "opponent":
        further_matches = 2 * len(np.unique(home.astype(np.int64) * len(teams) + away)) - len(teams)
        if further_matches >= 2 * _ENOUGH_MATCHES:
            raise KitError(
                f"{table.name}: no name is under both {both}, which have {some(names[0], most=2)} against "
                f"{some(names[1], most=2)}; expected each team to be spelt the same in both"
            )


def check_winner_is_not_first(table: Table, choice: Choice, scores: np.ndarray, venue: np.ndarray) -> None:
    margin = (scores[:, 0] - scores[:, 1])[venue != NEUTRAL]
    wins = [int((sign * margin > 0).sum()) for sign in (1, -1)]
    if min(wins) == 0 and max(wins) >= _IMPLAUSIBLE_RUN:
        order = ("home", "away") if wins[0] else ("away", "home")
        roles = {new: f"{old}_team" for new, old in zip(("winner", "loser"), order, strict=True)}
        roles |= {f"{new}_score": f"{old}_score" for new, old in zip(("winner", "loser"), order, strict=True)}
        flags = [column_flag(new, table.label(choice.roles[old])) for new, old in roles.items() if old in choice.roles]
        raise KitError(
            f"{table.name}: the team under {quote(table.label(choice.roles[roles['winner']]))} wins all "
            f"{max(wins):,} decided matches, so that column seems to list the winner, not the {order[0]} side. "
            f"If so, name the sides with {' '.join(flags)} (columns= in Python)"
        )


def check_code_page(table: Table, own: Collection[str], others: Collection[str]) -> None:
    """Stop if the guessed code page garbles a name, or if another would make it a name from elsewhere."""
    elsewhere = set(others)
    for name in (name for name in own if not name.isascii() and name not in elsewhere and not is_blank(name)):
        for code_page in _CODE_PAGES:
            if (other := name.encode(table.dialect.encoding, "replace").decode(code_page, "replace")) in elsewhere:
                raise KitError(
                    f"{table.name}: was read in the encoding {table.dialect.encoding}, which gives {quote(name)} for "
                    f"{quote(other)}; give --encoding {code_page} (encoding= in Python), or save it as UTF-8"
                )
    if garbled := next(filter(_GARBLED.search, own), None):
        raise KitError(
            f"{table.name}: is not UTF-8, and the encoding {table.dialect.encoding} gives {quote(garbled)}; name the "
            "right one with --encoding (encoding= in Python), such as cp1250 for Central Europe, or save it as UTF-8"
        )
