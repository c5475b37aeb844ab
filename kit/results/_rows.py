"""One table's rows, in the kit's columns."""

from collections.abc import Mapping, Sequence

import numpy as np

from kit._messages import KitError, quote
from kit.tables import MISSING, Table, read_dates, read_numbers

from ._cells import read_choice, read_neutral, read_teams, read_text
from ._layouts import RESULT_ROLES, find_roles
from ._teams import team_key

Rows = dict[str, np.ndarray]

SHOTS = ("home_shots", "away_shots", "home_shots_on_target", "away_shots_on_target")
ODDS = ("home_odds", "draw_odds", "away_odds")
_NO_SCORE = r"-+|\?|p|pp|ppd|postponed|cancell?ed|abandoned|tb[acd]"
_HOME, _AWAY, _NEUTRAL = range(3)
_VENUES = {"h": _HOME, "home": _HOME, "a": _AWAY, "away": _AWAY, "n": _NEUTRAL, "neutral": _NEUTRAL}
# Even where home sides win seven in ten, twenty straight wins happen in under one such file in a thousand.
_IMPLAUSIBLE_RUN = 20


def read_rows(table: Table, named: Mapping[str, str], date_format: str | None, covariates: Sequence[str]) -> Rows:
    """Every row, played or not, with the file and the row that it came from."""
    roles = find_roles(table, RESULT_ROLES, named)
    rows = {
        "file": np.full(len(table), table.name, object),
        "row": table.rows,
        "date": read_dates(table, roles["date"], date_format),
        "neutral": read_neutral(table, roles.get("neutral")),
    }
    rows |= _winner_first(table, roles) if "winner" in roles else _home_first(table, roles, rows)
    rows |= {role: _read_counts(table, roles[role]) for role in SHOTS if role in roles}
    for role in (role for role in ODDS if role in roles):  # only a yardstick, so a bad price is just no price
        odds = read_numbers(table, roles[role], missing=".*")
        rows[role] = np.where(odds > 1, odds, np.nan)
    played = ~np.isnan(rows["home_score"] + rows["away_score"])
    for name in covariates:
        at = table.require(name)
        if at in roles.values() or name in rows or "winner" in roles:
            raise KitError(
                f"{table.name}: cannot take {quote(name)} as a covariate; expected a column that is known before "
                "the match, in results that list the home side first"
            )
        rows[name] = read_numbers(table, at, missing="")
        table.refuse(at, played & np.isnan(rows[name]), "a number")
    if "league" in roles:
        rows["league"] = read_text(table, roles["league"])
    if "match_id" in roles:
        ids = read_teams(table, roles["match_id"])
        rows["match_id"] = np.array([None if text.casefold() in MISSING else text for text in ids], object)
    return rows


def _read_counts(table: Table, column: int) -> np.ndarray:
    counts = read_numbers(table, column, missing=_NO_SCORE)
    table.refuse(column, counts < 0, "zero or more, or an empty value")
    return counts


def _home_first(table: Table, roles: dict[str, int], rows: Rows) -> Rows:
    sides = {role: read_teams(table, roles[role]) for role in ("home_team", "away_team")}
    scores = {role: _read_counts(table, roles[role]) for role in ("home_score", "away_score")}
    margin = scores["home_score"] - scores["away_score"]
    for role, names in sides.items():
        table.refuse(roles[role], (names == "") & ~np.isnan(margin) & ~np.isnat(rows["date"]), "a team")

    wins = [int((sign * margin[~rows["neutral"]] > 0).sum()) for sign in (1, -1)]
    if min(wins) == 0 and max(wins) >= _IMPLAUSIBLE_RUN:
        order = ("home", "away") if wins[0] else ("away", "home")
        winner, loser = (table.header[roles[f"{side}_team"]].strip() for side in order)
        raise KitError(
            f"{table.name}: the team under {quote(winner)} wins all {max(wins):,} decided matches, so that "
            f"column seems to list the winner, not the {order[0]} side. If so, pass --column winner={winner} "
            f"--column loser={loser} (columns= in Python), and winner_score and loser_score likewise"
        )
    return sides | scores


def _winner_first(table: Table, roles: dict[str, int]) -> Rows:
    """Sides in an order that does not give the result away: by venue where it is known, or else by name."""
    winner, loser = (read_teams(table, roles[role]) for role in ("winner", "loser"))
    table.refuse(roles["winner"], (winner == "") & (loser != ""), "a team")
    table.refuse(roles["loser"], (loser == "") & (winner != ""), "a team")
    won, lost = np.where(winner == "", np.nan, 1.0), np.where(winner == "", np.nan, 0.0)
    if "winner_score" in roles and "loser_score" in roles:
        won, lost = (_read_counts(table, roles[role]) for role in ("winner_score", "loser_score"))
        table.refuse(roles["winner_score"], won < lost, "at least the loser's score")
    venue = np.full(len(table), _NEUTRAL)
    if "winner_venue" in roles:
        venue = read_choice(table, roles["winner_venue"], _VENUES, "H, A or N")
    keys = {name: team_key(name) for name in {*winner, *loser}}
    later_by_name = np.array([keys[a] > keys[b] for a, b in zip(winner, loser, strict=True)], bool)
    swap = np.where(venue == _NEUTRAL, later_by_name, venue == _AWAY)
    return {
        "home_team": np.where(swap, loser, winner),
        "away_team": np.where(swap, winner, loser),
        "home_score": np.where(swap, lost, won),
        "away_score": np.where(swap, won, lost),
        "neutral": venue == _NEUTRAL,
    }
