"""Tables of moves between leagues or levels: in the next season, or ever."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kit._messages import KitError, count, quote
from kit._progress import progress_bar
from kit.tables import refuse_overwrite, write_table

from ._careers import EXIT, GAP
from ._cells import spelling_key
from ._chain import Chain, ChainSource, fit_chain
from ._conditions import Where, describe, select, split
from ._display import CAUTION, Displayed, Section, as_list, with_interval
from ._ladder import LadderSource
from ._plots import plot_heat_map
from ._reach import Rate, Reach
from ._shrinkage import interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Names = str | Collection[str] | None
Sets = dict[str, np.ndarray]
_USUAL_DESTINATIONS = 12
_NEXT = [column for column in Rate._fields if column != "running"]
_SHOWN = 30
_MOST_ROWS = 10_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Transitions(Displayed):
    """Chances of moves, with their evidence. Printing it shows the most common.

    Attributes:
        table: `from`, `to` and any `group`; `made` of `total` did so; the shrunk `probability`, from `low` to `high`.
            For `ever`, also how many careers are still `running` without having got there.
    """

    table: pd.DataFrame
    title: str
    chain: Chain

    def matrix(self, column: str = "probability") -> pd.DataFrame:
        """One column of the table, with a row for each origin and a column for each destination."""
        keys = [key for key in ("from", "group") if key in self.table]
        wide = self.table.pivot_table(column, keys, "to", aggfunc="first", sort=False)
        return wide[list(self.table["to"].unique())]

    def plot(self, most: int = 16, ax: "Axes | None" = None) -> "Axes":
        """A heat map of the `most` busiest rows and columns, with each cell's count."""
        return plot_heat_map(self.matrix(), self.matrix("made"), self.matrix("total"), most, self.title, ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table. A name that a spreadsheet would run as a formula gets a `'` in front."""
        refuse_overwrite(path, [self.chain.careers.source.name])
        names = {key: self.table[key] for key in ("from", "group", "to") if key in self.table}
        as_text = {key: name.str.replace(r"^([=+\-@])", r"'\1", regex=True) for key, name in names.items()}
        write_table(self.table.assign(**as_text), path)

    def _sections(self) -> list[Section]:
        shown = self.table
        if len(shown) > _SHOWN:
            shown = shown[shown["made"] > 0].nlargest(_SHOWN, "made").sort_index()
        columns = {
            "players": [f"{made:,} of {total:,}" for made, total in zip(shown["made"], shown["total"], strict=True)],
            "chance": list(map(with_interval, shown["probability"], shown["low"], shown["high"])),
        }
        more = f" (the most common {len(shown)} of {count(len(self.table), 'row')})" * (len(shown) < len(self.table))
        table = shown.drop(columns=list(Rate._fields), errors="ignore").assign(**columns)
        return [f"{self.title}{more}:", table, CAUTION, *self.chain.report()]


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
        origins, destinations: leagues, levels, or sets such as `"OHL+WHL"`. A level stands for each of its leagues.
            By default all, or with `ever` the twelve best or most played destinations.
        ever: in any later season, counting players; otherwise in the next, counting seasons.
        levels: keep each level whole, and by default go between levels.
        age: at the origin.
        where: conditions on the season at the origin, as for `recommend`.
        by: `"age"` or a column, for a group of rows for each value. Numbers come in three bands.
        ladder: as for `fit_chain`.

    >>> from kit.careers import simulate_careers
    >>> transitions(simulate_careers(500), "junior", "professional", ever=True, levels=True).table.shape
    (1, 8)
    """
    chain = fit_chain(careers, ladder)
    if levels and chain.ladder is None:
        raise KitError(f"{chain.careers.source.name}: has no ladder to take levels from; give --ladder")
    starts = _sets(chain, as_list(origins), levels, [GAP])
    ends = _sets(chain, as_list(destinations), levels, [] if ever else [GAP, EXIT], exit_allowed=not ever)
    if ever and not as_list(destinations):
        ends = dict(list(ends.items())[:_USUAL_DESTINATIONS])
    groups = _groups(chain, age, where, by)
    if (rows := len(groups) * len(starts) * len(ends)) > _MOST_ROWS:
        raise KitError(f"the table would have {rows:,} rows, past the limit of {_MOST_ROWS:,}; name fewer leagues")

    parts = list((_ever if ever else _next)(chain, starts, ends, groups))
    ages = "" if age is None else f"age {age[0]} to {age[-1]}" if isinstance(age, range) and age else f"age {age}"
    conditions = ", ".join(filter(None, [ages, describe(where or {})]))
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
    title = ", ".join(filter(None, ["Ever reaches" if ever else "Next season", conditions, by and f"by {by}"]))
    return Transitions(table, title, chain)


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
        at_age = True if self.ages is None else np.isin(chain.careers.age, list(self.ages))
        return own, np.flatnonzero(own.chosen & at_age)


def _groups(chain: Chain, age: int | range | None, where: Where | None, by: str | None) -> dict[str, _Group]:
    ages = (
        None
        if age is None
        else [each for each in chain.ages if each == age or (isinstance(age, range) and each in age)]
    )
    condition = select(chain.careers, where) if where else None
    if by is None:
        return {"": _Group(ages, condition)}
    if spelling_key(by) == "age":
        return {str(each): _Group([each], condition) for each in (chain.ages if ages is None else ages)}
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
                reach, state = Reach(own, goal), chain.careers.state[seasons]
                by_state = np.split(
                    seasons[np.argsort(state, kind="stable")], np.bincount(state, None, len(goal)).cumsum()
                )
                for start, origin in starts.items():
                    if len(there := np.sort(np.concatenate([by_state[at] for at in origin]))):
                        rows.append((start, name, end, *reach.among(there)))
            yield pd.DataFrame(rows, columns=["from", "group", "to", *Rate._fields])
            bar.update()
