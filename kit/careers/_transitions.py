"""Tables of moves between leagues or levels: in the next season, or ever."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kit._messages import KitError, quote
from kit._progress import progress_bar

from ._careers import EXIT, GAP
from ._cells import spelling_key
from ._chain import Chain, ChainSource, fit_chain
from ._conditions import Where, describe, select, split
from ._ladder import LadderSource
from ._reach import Rate, Reach
from ._shrinkage import interval
from ._transition_table import Transitions
from ._wording import as_list

Names = str | Collection[str] | None
Sets = dict[str, np.ndarray]
_USUAL_DESTINATIONS = 12
_NEXT = [column for column in Rate._fields if column != "running"]
_MOST_ROWS = 10_000_000


def transitions(
    careers: ChainSource,
    origins: Names = None,
    destinations: Names = None,
    *,
    ever: bool = False,
    levels: bool = False,
    age: int | range | None = None,
    where: Where | None = None,
    by: str | None = None,
    ladder: LadderSource = "auto",
) -> Transitions:
    """Counts, chances and intervals of the moves from each origin to each destination.

    Args:
        careers: as for `fit_chain`.
        origins: leagues, levels, or sets such as `"OHL+WHL"`; by default all. A level stands for each of its leagues.
        destinations: likewise; by default all, or with `ever` the twelve best or most played.
        ever: in any later season, counting players; otherwise in the next, counting seasons.
        levels: keep each level whole, and by default go between levels.
        age: at the origin.
        where: conditions on the season at the origin, as for `recommend`.
        by: `"age"` or a column, for a group of rows for each value. Numbers come in three bands.
        ladder: as for `fit_chain`.

    Returns:
        The table, with its plot.

    Raises:
        KitError: for an unknown league, `levels` without a ladder, no matching season, or over ten million rows.

    Examples:
        >>> from kit.careers import simulate_careers
        >>> transitions(simulate_careers(500), "junior", "professional", ever=True, levels=True).table.shape
        (1, 8)
    """
    chain = fit_chain(careers, ladder)
    if levels and chain.ladder is None:
        raise KitError(f"{chain.careers.source.name}: has no ladder to take levels from; give --ladder")
    starts = _sets(chain, as_list(origins), levels, [GAP])
    ends = _sets(chain, as_list(destinations), levels, [] if ever else [GAP, EXIT], exit_allowed=not ever)
    title = "Ever reaches" if ever else "Next season"
    if ever and not as_list(destinations) and len(ends) > _USUAL_DESTINATIONS:
        title += f" (the first {_USUAL_DESTINATIONS} of {len(ends):,} destinations)"
        ends = dict(list(ends.items())[:_USUAL_DESTINATIONS])
    ages = age if age is None or isinstance(age, range) else range(age, age + 1)
    groups = _groups(chain, ages, where, by)
    if (rows := len(groups) * len(starts) * len(ends)) > _MOST_ROWS:
        raise KitError(f"the table would have {rows:,} rows, past the limit of {_MOST_ROWS:,}; name fewer leagues")

    parts = list((_ever if ever else _next)(chain, starts, ends, groups))
    conditions = ", ".join(filter(None, [_describe_ages(ages), describe(where or {})]))
    if not (parts := [part for part in parts if len(part)]):
        raise KitError(
            f"{chain.careers.source.name}: has no evidence for {quote(', '.join(as_list(origins)) or 'any league')}"
            f"{f' with {conditions}' if conditions else ''}: no such player has a known next season"
        )
    table = pd.concat(parts)
    orders: dict[str, Collection[str]] = {"from": starts, "group": groups, "to": ends}
    table = table.iloc[np.lexsort([pd.Index(list(orders[key])).get_indexer(table[key]) for key in reversed(orders)])]
    keys = ["from", "group", "to"] if by else ["from", "to"]
    table = table[[*keys, *(Rate._fields if ever else _NEXT)]].reset_index(drop=True)
    return Transitions(table, ", ".join(filter(None, [title, conditions, by and f"by {by}"])), chain)


def _describe_ages(ages: range | None) -> str:
    if not ages:
        return ""
    return f"age {ages[0]}" if len(ages) == 1 else f"age {ages[0]} to {ages[-1]}"


def _sets(chain: Chain, names: list[str], levels: bool, others: list[str], exit_allowed: bool = False) -> Sets:
    """The states under each label. The exit is the one after the last."""
    states = chain.careers.states
    if not names:
        everything = list(chain.levels) or chain.careers.leagues
        names = [*everything, *others]
    sets: Sets = {}
    for name in names:
        if exit_allowed and spelling_key(name) in (EXIT, EXIT.strip("()")) and name not in states:
            sets[EXIT] = np.array([len(states)])
            continue
        ((label, members),) = chain.find(name).items()
        is_level = label in chain.levels and np.array_equal(members, chain.levels[label])
        sets |= {states[at]: np.array([at]) for at in members} if is_level and not levels else {label: members}
    return sets


@dataclass(frozen=True)
class _Group:
    """Ages only choose seasons, since the chain knows them. A condition also gets its own chain."""

    ages: Collection[int] | None
    condition: np.ndarray | None

    def narrow(self, chain: Chain) -> tuple[Chain, np.ndarray]:
        """The group's chain, and the positions of its seasons."""
        own = chain if self.condition is None else chain.given(self.condition)
        at_age = (
            True if self.ages is None else np.isin(chain.careers.age, [age for age in chain.ages if age in self.ages])
        )
        return own, np.flatnonzero(own.chosen & at_age)


def _groups(chain: Chain, ages: Sequence[int] | None, where: Where | None, by: str | None) -> dict[str, _Group]:
    condition = select(chain.careers, where) if where else None
    if by is None:
        return {"": _Group(ages, condition)}
    if spelling_key(by) == "age":
        return {str(each): _Group([each], condition) for each in chain.ages if ages is None or each in ages}
    values = split(chain.careers, by)
    return {value: _Group(ages, rows if condition is None else rows & condition) for value, rows in values.items()}


def _next(chain: Chain, starts: Sets, ends: Sets, groups: dict[str, _Group]) -> Iterator[pd.DataFrame]:
    """A row borrows as much as one cell of the chain does, however many ages and leagues it pools."""
    states = len(chain.careers.states)

    def by_origin(cells: np.ndarray) -> np.ndarray:
        return np.stack([cells[members].sum(0) for members in starts.values()])

    def by_destination(cells: np.ndarray) -> np.ndarray:
        return np.stack([cells[:, members].sum(1) for members in ends.values()], 1)

    for name, group in groups.items():
        own, seasons = group.narrow(chain)
        made, priors = np.zeros((2, states, states + 1))
        looseness = np.zeros((states, 1))  # the row's strength is the harmonic mean of its seasons'
        for age in np.unique(chain.careers.age[seasons]).tolist():
            counts, strength = own.counts(age), own.strength(age)
            players = counts.sum(1, keepdims=True)
            made += counts
            priors += players * (own.chances(age) * (players + strength) - counts) / strength
            looseness += players / strength
        seen = by_origin(made).any(1)
        made, priors, looseness = (by_origin(cells)[seen] for cells in (made, priors, looseness))
        total = made.sum(1, keepdims=True)
        chance = by_destination(made + priors / looseness) / (total + total / looseness)
        columns = [by_destination(made).astype(int), total.astype(int), chance, *interval(chance, total)]
        cells = {key: np.broadcast_to(column, chance.shape).ravel() for key, column in zip(_NEXT, columns, strict=True)}
        pairs = pd.MultiIndex.from_product([pd.Index(list(starts))[seen], list(ends)], names=["from", "to"])
        yield pd.DataFrame(cells, pairs).reset_index().assign(group=name)


def _ever(chain: Chain, starts: Sets, ends: Sets, groups: dict[str, _Group]) -> Iterator[pd.DataFrame]:
    with progress_bar("following careers", "destination", len(ends)) as bar:
        for end, members in ends.items():
            goal, rows = chain.mask(members), []
            before = chain.before(goal)
            for name, group in groups.items():
                own, seasons = group.narrow(before)
                reach, by_state = Reach(own, goal), pd.Series(seasons).groupby(chain.careers.state[seasons]).indices
                for start, origin in starts.items():
                    if there := [by_state[at] for at in origin if at in by_state]:
                        rows.append((start, name, end, *reach.among(seasons[np.sort(np.concatenate(there))])))
            yield pd.DataFrame(rows, columns=["from", "group", "to", *Rate._fields])
            bar.update()
