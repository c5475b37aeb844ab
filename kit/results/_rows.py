"""One table's rows in the kit's columns, with the side that is listed first under `home_`."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from kit.tables import Table

from . import _cells
from ._checks import check_sides, check_winner_is_not_first
from ._choose import Choice
from ._extras import read_covariates, read_statistics, refuse_hindsight
from ._kinds import DRAWN, FIRST, NO_WINNER, RETIRED, SECOND, UNFINISHED, WALKOVER, WINNERS, is_blank
from ._layouts import LINES, ODDS, STATISTICS, TWO_WAY_ODDS
from ._sides import read_sides, read_venue
from ._teams import Teams

Rows = dict[str, Any]  # arrays and categoricals

# How a layout lists the sides. All but the first are put in order once every file is read.
HOME_FIRST, WINNER_FIRST, TEAM_AND_OPPONENT, TEAM_ALONE = range(4)
CORE = ("date", "home_team", "away_team", "home_score", "away_score")
COLUMNS = (
    *CORE,
    *("neutral", "league"),
    *(f"{side}_{name}" for name in STATISTICS for side in ("home", "away")),
    *(f"{side}_{name}" for name in ODDS for side in ("home", "draw", "away")),
    *(name for market in TWO_WAY_ODDS for name in market),
    *LINES,
    *("match_id", "time", "local_date", "round", "surface", "best_of", "retired"),
    *("home_id", "away_id"),
)
_STATUS = re.compile(r"(?i)^(status_|match )")
_LEVEL = re.compile(r"(\d+)-\1")
_POINTS = np.array([{FIRST: (1, 0), DRAWN: (0.5, 0.5), SECOND: (0, 1)}[result] for result in range(3)])


def read_rows(table: Table, choice: Choice, covariates: Sequence[str], statistics: Sequence[str]) -> Rows:
    """Every row, played or not, with the row that it came from. `_calendar` adds the dates."""
    first, second = read_sides(table, choice)
    listed, venue = listing_of(choice), read_venue(table, choice)
    if listed != TEAM_ALONE:
        check_sides(table, choice, first, second)
    rows = {"row": table.rows, "home_team": first, "away_team": second, "venue": venue}
    rows |= {"listed": np.full(len(table), listed, np.int8), "walkover": _says(table, choice, WALKOVER)}

    scores = _read_scores(table, choice, first, second)
    scores[rows["walkover"] | _says(table, choice, UNFINISHED)] = np.nan
    rows["home_score"], rows["away_score"] = scores.T
    played = ~np.isnan(scores[:, 0])
    for role, names in zip(choice.layout.side_roles, (first, second), strict=True):
        table.refuse(choice.roles[role], (names == "") & played, "a team")
    if listed == HOME_FIRST:
        check_winner_is_not_first(table, choice, scores, venue)
    rows |= _read_each_sides(table, choice) | read_context(table, choice)
    return rows | read_covariates(table, choice, covariates, played) | read_statistics(table, statistics, list(rows))


def listing_of(choice: Choice) -> int:
    by_second_role = {"away_team": HOME_FIRST, "loser": WINNER_FIRST, "opponent": TEAM_AND_OPPONENT}
    return by_second_role.get(choice.layout.side_roles[1], TEAM_ALONE)


def read_context(table: Table, choice: Choice) -> Rows:
    """All that is known of a match before it starts, but for its date and its sides."""
    roles, rows = choice.roles, Rows()
    if "surface" in roles:
        refuse_hindsight(table, roles["surface"])
    sides = dict(zip(choice.layout.prefixes, ("home", "away"), strict=True))
    markets = [{f"{own}_{name}": f"{side}_{name}" for own, side in (sides | {"draw": "draw"}).items()} for name in ODDS]
    for market in (*markets, *({role: role for role in own} for own in TWO_WAY_ODDS)):
        columns = {name: roles[role] for role, name in market.items() if role in roles}
        rows |= zip(columns, _cells.read_odds(table, list(columns.values())), strict=True)
    rows |= {
        f"{side}_id": _cells.read_labels(table, roles[f"{own}_id"])
        for own, side in sides.items()
        if f"{own}_id" in roles
    }
    rows |= {role: _cells.read_labels(table, roles[role]) for role in ("round", "surface") if role in roles}
    if "match_id" in roles:
        rows["match_id"] = _cells.read_ids(table, roles["match_id"])
    for role in ("best_of", *LINES, "winner_expected_margin"):
        if role in roles:
            rows[role.removeprefix("winner_")] = _cells.read_optional(table, roles[role])
    if "league" in roles:
        rows["league"] = _cells.coded(*table.distinct(roles["league"]))
    return rows


def _says(table: Table, choice: Choice, words: Any) -> np.ndarray:
    """The rows whose status or score has one of these words."""
    found = np.zeros(len(table), bool)
    for role in choice.roles.keys() & {"sets", "score"}:
        found |= _cells.by_value(table, choice.roles[role], lambda cell: words.search(cell) is not None, bool)
    if "status" in choice.roles:  # the whole cell, since a comment may say that a match was once postponed
        found |= _cells.by_value(
            table, choice.roles["status"], lambda cell: bool(words.fullmatch(_STATUS.sub("", cell))), bool
        )
    return found


def _read_scores(table: Table, choice: Choice, first: pd.Categorical, second: pd.Categorical) -> np.ndarray:
    """(rows, 2), NaN where there is none. Without scores, a win is 1-0 and a draw a half each."""
    roles, listed = choice.roles, listing_of(choice)
    own = [roles.get(f"{prefix}_score") for prefix in choice.layout.prefixes]
    if listed == TEAM_ALONE:
        return np.column_stack([_cells.read_counts(table, roles["team_score"]), np.full(len(table), np.nan)])
    if own[0] is not None and own[1] is not None:
        scores = np.column_stack([_cells.read_counts(table, column) for column in (own[0], own[1])])
        if listed == WINNER_FIRST:
            table.refuse(own[0], scores[:, 0] < scores[:, 1], "at least the loser's score")
        return scores
    if "score" in roles:
        return _cells.read_score(table, roles["score"])
    if listed == WINNER_FIRST:
        result = np.full(len(table), FIRST)
        if "sets" in roles:
            result[_cells.by_value(table, roles["sets"], lambda cell: bool(_LEVEL.fullmatch(cell)), bool)] = DRAWN
        return np.where(((first == "") & (second == ""))[:, None], np.nan, _POINTS[result])
    return _read_winner(table, roles["winner"], first, second)


def _read_winner(table: Table, column: int, first: pd.Categorical, second: pd.Categorical) -> np.ndarray:
    """From a side's name, or from a word for its corner."""
    values, codes = _cells.distinct_teams(table, column)
    teams = Teams([*first.categories, *second.categories])
    winner = teams.index(values)[codes]
    by_word = np.array([WINNERS.get(value.casefold(), -1) for value in values], int)[codes]
    is_first, is_second = ((winner == teams.index(side)) & (side != "") for side in (first, second))
    # If any cell is a code such as H and no team's name, all are codes, even if a team is called A.
    in_words = (by_word >= 0).all() and (~is_first & ~is_second & (by_word != DRAWN)).any()
    result = by_word if in_words else np.select([is_first, is_second], [FIRST, SECOND], by_word)
    undecided = np.array([is_blank(value) or bool(NO_WINNER.fullmatch(value)) for value in values], bool)[codes]
    table.refuse(column, (result < 0) & ~undecided, "one of the row's two sides, draw, or an empty value")
    return np.where(result[:, None] < 0, np.nan, _POINTS[result])


def _read_each_sides(table: Table, choice: Choice) -> Rows:
    """What is known only after the match."""
    roles, rows = choice.roles, Rows()
    if "sets" in roles:
        rows["home_games"], rows["away_games"] = _cells.read_games(table, roles["sets"]).T
    for own, side in zip(choice.layout.prefixes, ("home", "away"), strict=True):
        if sets := [_cells.read_optional(table, at) for role, at in roles.items() if role.startswith(f"{own}_set_")]:
            rows[f"{side}_games"] = np.where(np.isnan(sets[0]), np.nan, np.nansum(sets, axis=0))
        for name in (name for name in STATISTICS if f"{own}_{name}" in roles):
            read = _cells.read_counts if name.startswith("shots") else _cells.read_optional
            counts = read(table, roles[f"{own}_{name}"])
            rows[f"{side}_{name}"] = np.where(counts >= 0, counts, np.nan)
    if "retired" in roles:
        rows["retired"] = _cells.read_flags(table, roles["retired"])
    elif (retired := _says(table, choice, RETIRED)).any() or "home_games" in rows:
        rows["retired"] = retired.astype(float)
    return rows
