"""The names that people give the rounds."""

import re

from kit.tables import name_key

_USUAL_ROUNDS = 6  # from 64 teams to the champion
_TEAMS_LEFT = {
    **dict.fromkeys(("champion", "title", "winner", "win", "outright", "champ", "nationalchampion"), 1),
    **dict.fromkeys(("final", "finalist", "titlegame"), 2),
    **dict.fromkeys(("finalfour", "final4", "f4"), 4),
    **dict.fromkeys(("eliteeight", "elite8", "e8"), 8),
    **dict.fromkeys(("sweetsixteen", "sweet16", "s16"), 16),
}
_WON = re.compile(r"(?:rd|round|r)([1-7])(?:win)?")
EXAMPLES = "last 32, sweet 16, elite 8, final four, final or champion"


def teams_left(names: list[str], *, numbered: bool = True) -> list[int | None]:
    """For each name, how many teams get that far. `rd1_win` is the first round's, or a play-in's beside `rd7_win`.

    Without `numbered`, such names are unknown, since to reach round 2 is not to win it.

    >>> teams_left(["Sweet 16", "last 8", "rd1_win", "seed"])
    [16, 8, 32, None]
    """
    keys = [name_key(name) for name in names]
    won = {key: int(found[1]) for key in keys if numbered and (found := _WON.fullmatch(key))}
    left = {key: 2 ** (max(_USUAL_ROUNDS, *won.values()) - number) for key, number in won.items()}
    left |= {key: int(found[1]) for key in keys if (found := re.fullmatch(r"(?:last|roundof|r)(64|32|16)", key))}
    left |= {"last8": 8, "last4": 4}
    return [(_TEAMS_LEFT | left).get(key) for key in keys]
