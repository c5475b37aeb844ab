"""The Markov chain of leagues and ages that a set of careers shows."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from kit._display import Displayed, Section
from kit._messages import KitError, count, did_you_mean, quote, some
from kit.tables import Source

from ._careers import EXIT, RUNNING, Careers, read_careers
from ._cells import spelling_key
from ._ladder import Ladder, LadderSource, default_ladder, named_ladder
from ._moves import Moves
from ._regression import Regression, fit_regression
from ._shrinkage import Layer, fit_layer
from ._wording import as_list

OFF_LADDER = "(off the ladder)"


@dataclass(frozen=True, eq=False, repr=False)
class Chain(Displayed):
    """The chance of each next season, by age and league. Fit it once to ask it several questions.

    Attributes:
        careers: what it was fitted to.
        ladder: the leagues' order, if there is one.
        chosen: the seasons that count as evidence: those whose next one is known, and which meet the condition.
        lasting: whether the condition holds for whole careers, as a birthplace does and a season's form does not.
    """

    careers: Careers
    ladder: Ladder | None
    chosen: np.ndarray
    lasting: bool
    _regression: Regression
    _everyone: Layer
    _group: Layer | None
    _pair: np.ndarray  # each season's place in the counts

    @cached_property
    def ages(self) -> range:
        """From the youngest age in the careers to the oldest."""
        return range(int(self.careers.age.min()), int(self.careers.age.max()) + 1)

    @cached_property
    def places(self) -> np.ndarray:
        """Each league's row on the ladder, or -1."""
        leagues = self.careers.leagues
        return self.ladder.places(leagues) if self.ladder else np.full(len(leagues), -1)

    @property
    def off_ladder(self) -> list[str]:
        """The leagues that the ladder lacks, the most played first."""
        return [self.careers.leagues[at] for at in np.flatnonzero(self.places < 0)] if self.ladder else []

    @cached_property
    def levels(self) -> dict[str, np.ndarray]:
        """The states of each level that has any, from the top down and the best first."""
        if self.ladder is None:
            return {}
        level_of = np.append(self.ladder.table["level"].to_numpy(object), OFF_LADDER)[self.places]
        ranked = np.argsort(np.where(self.places < 0, len(self.ladder.table), self.places), kind="stable")
        return {level: ranked[level_of[ranked] == level] for level in dict.fromkeys(level_of[ranked])}

    def chances(self, age: int, *, later: bool = False) -> np.ndarray:
        """The chances of each move in the season after an age.

        Args:
            age: at the origin. Outside the data's ages, the nearest is used.
            later: for a season after the one that met the condition, which then holds only if it lasts.

        Returns:
            An array of shape (states, states + 1), with the exit last.
        """
        at = self._nearest(age)
        chances = self._everyone.over(self._regression.matrix(at), at)
        return chances if self._group is None or (later and not self.lasting) else self._group.over(chances, at)

    def counts(self, age: int, *, everyone: bool = False) -> np.ndarray:
        """How many players of an age made each move.

        Args:
            age: at the origin.
            everyone: count all players, even in a chain that `given` has narrowed.

        Returns:
            An array of shape (states, states + 1), with the exit last.
        """
        layer = self._everyone if everyone or self._group is None else self._group
        return layer.moves.matrix(self._nearest(age)) * (age in self.ages)

    def strength(self, age: int) -> float:
        """How strongly chances are shrunk: the number of players that the prior counts for.

        Args:
            age: at the origin.
        """
        return float((self._group or self._everyone).strength[self._nearest(age)])

    def _nearest(self, age: int) -> int:
        return min(max(age - self.ages.start, 0), len(self.ages) - 1)

    def matrix(self, age: int) -> pd.DataFrame:
        """`chances` with its labels: a row for each league, and a column for each next season.

        Args:
            age: at the origin.
        """
        states = self.careers.states
        return pd.DataFrame(self.chances(age), pd.Index(states, name="from"), pd.Index([*states, EXIT], name="to"))

    def given(self, seasons: np.ndarray) -> Self:
        """The chain of the players in these seasons, shrunk toward that of all players.

        Args:
            seasons: true for each of the careers' seasons that meets the condition.
        """
        chosen, lasting = self.chosen & seasons, bool((seasons == seasons[self.careers.career_end]).all())
        group = fit_layer(self._recount(chosen), self._everyone.forecast)
        return replace(self, chosen=chosen, lasting=lasting, _group=group)

    def before(self, goal: np.ndarray) -> Self:
        """The chain of the players who have had no earlier season in the goal.

        Those who have been there return more easily than others arrive, and would inflate everyone's chance.

        Args:
            goal: true for each state of the goal, as `mask` gives it.
        """
        there = goal[self.careers.state]
        earlier = np.cumsum(there) - there
        player = self.careers.player
        chosen = self.chosen & (earlier == np.maximum.accumulate(np.where(np.diff(player, prepend=-1), earlier, 0)))
        moves = self._recount(chosen)
        regression, prior = fit_regression(moves, _level_numbers(self.careers, self.ladder))
        return replace(self, chosen=chosen, _regression=regression, _everyone=fit_layer(moves, prior), _group=None)

    def _recount(self, chosen: np.ndarray) -> Moves:
        moves = self._everyone.moves
        age = self.careers.age[chosen] - self.ages.start
        return moves._replace(counts=_count(age, self._pair[chosen], moves.counts.shape))

    def find(self, name: str) -> dict[str, np.ndarray]:
        """Look up the states that a name stands for.

        Args:
            name: a league, a level, or several that are joined by `+`, in any spelling.

        Returns:
            One item, from the name as the data spells it to the states' numbers.

        Raises:
            KitError: for a name that is no level and no player's main league.
        """
        known = self.levels | {league: np.array([at]) for at, league in enumerate(self.careers.states)}
        spelling = {spelling_key(each): each for each in known}
        parts = [name] if spelling_key(name) in spelling else name.split("+")
        for part in parts:
            if spelling_key(part) not in spelling:
                raise KitError(f"{self.careers.source.name}: {self._explain_absence(part.strip(), known)}")
        proper = [spelling[spelling_key(part)] for part in parts]
        return {"+".join(proper): pd.unique(np.concatenate([known[each] for each in proper]))}

    def mask(self, states: np.ndarray) -> np.ndarray:
        """For each state, whether it is one of these.

        Args:
            states: their numbers.
        """
        return np.isin(np.arange(len(self.careers.states)), states)

    def _explain_absence(self, name: str, known: Collection[str]) -> str:
        if spelling_key(name) in map(spelling_key, self.careers.tournaments):
            return f"{quote(name)} was taken for a tournament; --keep (leagues= of read_careers) makes it a league"
        hint = did_you_mean(name, known) or f"; the most played are {some(self.careers.leagues)}"
        return f"no player has {quote(name)} as the main league of a season{hint}"

    def report(self) -> list[str]:
        """Lines that name the leagues off the ladder, and the tournaments that were left out."""
        lines = []
        if missing := self.off_ladder:
            share = np.append(self.places < 0, False)[self.careers.state].mean()
            lines.append(
                f"Off the ladder, and kept in the chain: {count(len(missing), 'league')} with {share:.0%} of the "
                f"seasons ({some(missing, most=4)})."
            )
        return lines + [f"Tournaments, left out: {some(self.careers.tournaments, 4)}."] * bool(self.careers.tournaments)

    def _sections(self) -> list[Section]:
        moves, leagues = count(int(self.chosen.sum()), "move"), count(len(self.careers.leagues), "league")
        return [f"A chain of {moves} among {leagues}, at ages {self.ages[0]} to {self.ages[-1]}.", *self.report()]


ChainSource: TypeAlias = "Chain | Careers | Source"


def fit_chain(careers: ChainSource, ladder: LadderSource = "auto", **reading: Any) -> Chain:
    """Count the moves, and shrink thin cells toward nearby ages and toward a regression on age and league.

    Args:
        careers: `Careers`, a table for `read_careers`, or a `Chain`.
        ladder: a `Ladder`, its table, `"hockey"` or `None`. `"auto"` is hockey's for hockey careers, and else none.
        **reading: the options of `read_careers`, for careers that are still to be read.

    Returns:
        The chain, which `recommend` and `transitions` take in place of the careers.

    Raises:
        KitError: for careers that cannot be read or show no move, and for a ladder with none of their leagues.
    """
    if reading and isinstance(careers, Chain | Careers):
        raise KitError(f"found {some(list(reading))} for careers that are read already; give that to read_careers")
    automatic = isinstance(ladder, str) and ladder.lower() == "auto"
    if isinstance(careers, Chain) and automatic:
        return careers
    used = named_ladder(ladder)
    if isinstance(careers, Chain):
        careers = careers.careers
    elif not isinstance(careers, Careers):
        leagues = [*as_list(reading.pop("leagues", ())), *(used.table["league"] if used else ())]
        careers = read_careers(careers, leagues=leagues, **reading)
    if automatic:
        used = default_ladder(careers.leagues)
    elif used and (used.places(careers.leagues) < 0).all():
        raise KitError(
            f"{careers.source.name}: has none of the ladder's leagues ({some(used.table['league'].tolist())}); "
            f"found {some(careers.leagues)}"
        )

    known = careers.next_state != RUNNING
    if np.bincount(careers.player).max() < 2:
        raise KitError(
            f"{careers.source.name}: no player has two seasons; expected a player's rows to share a name or id"
        )
    states, age = len(careers.states), careers.age - careers.age.min()
    pair = np.zeros(len(known), np.int32)
    pair[known], pairs = pd.factorize((careers.state * (states + 1) + careers.next_state)[known], sort=True)
    counts = _count(age[known], pair[known], (age.max() + 1, len(pairs)))
    moves = Moves(counts, pairs // (states + 1), pairs % (states + 1), states)
    regression, prior = fit_regression(moves, _level_numbers(careers, used))
    return Chain(careers, used, known, True, regression, fit_layer(moves, prior), None, pair)


def _count(age: np.ndarray, pair: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.bincount(age.astype(np.int64) * shape[1] + pair, minlength=shape[0] * shape[1]).reshape(shape) * 1.0


def _level_numbers(careers: Careers, ladder: Ladder | None) -> np.ndarray:
    """A number for each state's level: 0 for the gap year, and 1 for all the leagues that no ladder ranks."""
    if ladder is None:
        return np.append(np.ones(len(careers.leagues), int), 0)
    return np.append(np.append(pd.factorize(ladder.table["level"])[0] + 2, 1)[ladder.places(careers.leagues)], 0)
