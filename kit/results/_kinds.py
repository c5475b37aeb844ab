"""What the cells of each role look like. A header alone proves nothing: `HT` is a team or a half-time score."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kit.odds import fraction_to_decimal
from kit.tables import MISSING, are_dates, read_clock

DASHES = "-:\N{HYPHEN}\N{NON-BREAKING HYPHEN}\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}"
# Penalties stand in brackets before or after it, and notes such as a.e.t. after it. With a further score outside
# brackets, or "pen" after it, the first is not the result.
SCORE = re.compile(
    rf"(?:\(\d+\) ?)?(\d+) ?[{DASHES}] ?(\d+)(?: ?(?!pen|pso)[a-z.*/]++| ?[(\[][^)\]]*+[)\]])*+", re.IGNORECASE
)
NO_SCORE = r"-+|\?|p|pp|p-p|ppd|vs?\.?|\?-\?|-:-|postponed|cancell?ed|abandoned|tb[acd]"
WALKOVER = re.compile(r"(?i)\b(w/o|w\.?o|walk ?over|bye)\b")
RETIRED = re.compile(r"(?i)\b(ret|retired|def|default|disqualified|awarded)\b")
UNFINISHED = re.compile(
    r"(?i)\b(abandoned|abn|abd|unfinished|cancell?ed|postponed|"
    r"suspended|incomplete|sched|scheduled|timed|not started|ns|pst|canc)\b"
)
NO_WINNER = re.compile(rf"(?i){NO_SCORE}|no result|no[ _]contest|nr|nc|n/r|\*")

FIRST, DRAWN, SECOND = range(3)
WINNERS = (
    dict.fromkeys(("red", "red_win", "r", "home", "h", "home_team", "1", "1.0", "team1", "white", "player1"), FIRST)
    | dict.fromkeys(("draw", "drawn", "d", "x", "tie", "tied", "1/2-1/2", "½-½"), DRAWN)
    | dict.fromkeys(
        ("blue", "blue_win", "b", "away", "a", "away_team", "2", "2.0", "team2", "black", "player2"), SECOND
    )
)
HOME, AWAY, NEUTRAL = range(3)
_VENUES = {
    NEUTRAL: re.compile(r"(?i)n|.*\bneutral\b.*"),
    HOME: re.compile(r"(?i)h|home|true|1|1\.0|(.* )?vs\.?( .*)?"),
    AWAY: re.compile(r"(?i)a|away|road|false|0|0\.0|(.* )?@( .*)?"),
}
YES = ("true", "t", "yes", "y", "1", "1.0", "1,0")
NO = ("false", "f", "no", "n", "0", "0.0", "0,0")
_NUMBER = re.compile(r"[-+\N{MINUS SIGN}]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_WHOLE = re.compile(r"\d+(\.0+)?")


class Kind(NamedTuple):
    wanted: str
    fits: Callable[[list[str]], bool]  # given some filled cells


def venue_of(cell: str) -> int | None:
    """
    >>> venue_of("BOS @ NYK") == AWAY, venue_of("Wembley (Neutral Site)") == NEUTRAL, venue_of("Wembley")
    (True, True, None)
    """
    return next((venue for venue, pattern in _VENUES.items() if pattern.fullmatch(cell)), None)


def is_blank(cell: str) -> bool:
    return cell.casefold() in MISSING or re.fullmatch(NO_SCORE, cell, re.IGNORECASE) is not None


def _mostly(test: Callable[[str], object]) -> Callable[[list[str]], bool]:
    """A test that most cells pass. A few bad cells are errors in the right column, not a sign of the wrong one."""
    return lambda cells: 2 * sum(bool(test(cell)) for cell in cells) >= len(cells)


def _is_name(cell: str) -> bool:
    """Whether a cell could name a team. A whole number may be an id."""
    return bool(_WHOLE.fullmatch(cell)) or not (_NUMBER.fullmatch(cell) or SCORE.fullmatch(cell))


def _is_count(cell: str) -> object:
    return _NUMBER.fullmatch(cell.partition("(")[0].strip())


ANYTHING = Kind("text", lambda cells: True)
NAME = Kind("names of teams", _mostly(_is_name))
NUMBER = Kind("numbers", _mostly(_is_count))
DATE = Kind("dates", lambda cells: bool(2 * np.sum(are_dates(cells)) >= len(cells)))
_ODDS = Kind("odds", _mostly(lambda cell: _is_count(cell) or fraction_to_decimal(cell) > 1))
_VENUE = Kind("venues such as H, A and N", _mostly(lambda cell: venue_of(cell) is not None))
_KINDS = {
    **dict.fromkeys(("home_team", "away_team", "winner", "loser", "team", "opponent"), NAME),
    **dict.fromkeys(("league", "surface", "round", "status", "neutral", "venue"), ANYTHING),
    **dict.fromkeys(("winner_venue", "team_venue"), _VENUE),
    "retired": Kind("true or false", lambda cells: all(cell.casefold() in YES + NO for cell in cells)),
    "date": DATE,
    "time": Kind("times of day", _mostly(lambda cell: not np.isnan(read_clock(cell)[0]))),
    "score": Kind("scores such as 2-1", _mostly(lambda cell: SCORE.fullmatch(cell) or WINNERS.get(cell) == DRAWN)),
    "sets": Kind("scores such as 6-4 7-5", _mostly(lambda cell: SCORE.match(cell) or WALKOVER.search(cell))),
}


def kind_of(role: str) -> Kind:
    return _KINDS.get(role, ANYTHING if role.endswith("_id") else _ODDS if role.endswith("odds") else NUMBER)
