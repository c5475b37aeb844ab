"""A knockout bracket, and each entry's exact chance of each round."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kit._messages import KitError, some

_LAST_ROUNDS = ("champion", "final")
_DEEPEST = 32  # rounds; with `_MOST_ENTRIES`, it bounds `meets` at 8 MB
_MOST_ENTRIES = 512  # more than any real knockout has


def advance(meets: Any, beats: Any) -> Any:
    """Each entry's chance of getting through each round. For NumPy and JAX, and differentiable.

        through[r, i] = through[r - 1, i] * sum over j of meets[r, i, j] * beats[i, j] * through[r - 1, j]

    An entry that can meet nobody in a round has a bye.

    Args:
        meets: (rounds, entries, entries): whether two entries would meet in that round.
        beats: (entries, entries): the chance that the row beats the column.

    Returns:
        An array of shape (rounds, entries).
    """
    through, rounds = 1.0 + 0.0 * beats[0], []
    for pairs in meets:
        through = through * ((pairs * beats) @ through + ~pairs.any(axis=1))
        rounds.append(through)
    return beats.__array_namespace__().stack(rounds)


class Bracket:
    """Who can meet whom, and when. Rounds are counted back from the final, so play-ins and byes need no marking.

    Args:
        matches: the two sides of each match, by its name. A side is an entry, or the name of the match that it wins.

    Attributes:
        entries: the sides that are no match, from the top of the bracket to the bottom.
        rounds: what getting through each round is called: `last 8`, `last 4`, `final`, `champion`.
        teams_left: after each round.
        round_of: each match's round, from 0.
        meets: for `advance`.
        match_of: (entries, entries): the number of the match in which two entries would meet; -1 for one itself.
        under: for each match, earlier ones first, the entries that can reach it as its first side and as its second.

    Raises:
        KitError: unless the matches lead to one final, and each side is in one of them.

    Examples:
        >>> bracket = Bracket({"semi": ("B", "C"), "final": ("A", "semi")})
        >>> bracket.entries, bracket.rounds, bracket.chances(np.full((3, 3), 0.5)).tolist()
        (['A', 'B', 'C'], ['final', 'champion'], [[1.0, 0.5], [0.5, 0.25], [0.5, 0.25]])
    """

    def __init__(self, matches: Mapping[str, tuple[str, str]]) -> None:
        sides = [side for pair in matches.values() for side in pair]
        if repeated := [side for side in dict.fromkeys(sides) if sides.count(side) > 1]:
            raise KitError(f"found {some(repeated)} in two places of the bracket, expected each in one")
        finals = [name for name in matches if name not in sides]
        if len(finals) != 1:
            raise KitError(f"found matches that end in {some(finals) or 'no match'}, expected a bracket with one final")
        self.matches = dict(matches)
        self.entries: list[str] = []
        self.under: dict[str, tuple[slice, slice]] = {}
        depths: dict[str, int] = {}

        def walk(side: str, depth: int) -> slice:
            if depth > _DEEPEST or len(self.entries) >= _MOST_ENTRIES:
                raise KitError(f"found a bracket of over {_DEEPEST} rounds or {_MOST_ENTRIES} entries, the most")
            start = len(self.entries)
            if side in matches:
                first, second = (walk(own, depth + 1) for own in matches[side])
                self.under[side], depths[side] = (first, second), depth
            else:
                self.entries.append(side)
            return slice(start, len(self.entries))

        walk(finals[0], 0)
        if stray := [name for name in matches if name not in depths]:
            raise KitError(f"found the matches {some(stray)}, which never lead to the final")
        count, size = max(depths.values()) + 1, len(self.entries)
        self.round_of = {name: count - 1 - depths[name] for name in self.under}
        self.meets, self.match_of = np.zeros((count, size, size), bool), np.full((size, size), -1)
        for number, (name, (first, second)) in enumerate(self.under.items()):
            for pairs in ((first, second), (second, first)):
                self.meets[self.round_of[name]][pairs], self.match_of[pairs] = True, number
        self.teams_left: list[int] = (size - np.bincount(list(self.round_of.values())).cumsum()).tolist()
        self.rounds = [_LAST_ROUNDS[own - 1] if own <= len(_LAST_ROUNDS) else f"last {own}" for own in self.teams_left]

    def chances(self, beats: Any) -> Any:
        """Each entry's exact chance of getting through each round, by `advance`.

        Args:
            beats: of shape (entries, entries); the chance that the row beats the column.

        Returns:
            An array of shape (entries, rounds).
        """
        return advance(self.meets, beats).T

    def play(self, beats: Any, teams: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Play the bracket many times.

        Args:
            beats: (teams, teams): the chance that the row, as a match's first side, beats the column; or one for each
                match, by name.
            teams: (entries, runs): the team that each entry is in each run.
            random: the source of random numbers.

        Returns:
            The winner and the loser of each match, in the order of `under`, of shape (matches, 2, runs).
        """
        alive, ended = teams.copy(), []  # a match's winner is kept in the row of its first entry
        for name, (first, second) in self.under.items():
            pair = alive[[first.start, second.start]]
            chance = (beats[name] if isinstance(beats, Mapping) else beats)[pair[0], pair[1]]
            ended.append(np.where(random.random(len(chance)) < chance, pair, pair[::-1]))
            alive[first.start] = ended[-1][0]
        return np.stack(ended)
