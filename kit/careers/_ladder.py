"""A sport's leagues in order, and what a move between them is worth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd

from kit._display import Displayed, Section
from kit._messages import KitError, quote
from kit.tables import Source, Table, read_numbers, read_table

from . import _hockey
from ._cells import NO_NUMBER, read_names, spelling_key

_MONEY = {"costs": ("cost", "costs"), "scholarships": ("scholarship", "scholarships", "scholarship value")}
_RANGES = {
    "growth": (1, 100),
    "low_penalty": (0, 1),
    "down_penalty": (1, 100),
    "discount": (0.01, 1),
    "money_per_point": (1e-9, 1e15),
}
_MOST_LEVELS = 100


@dataclass(frozen=True, eq=False, repr=False)
class Ladder(Displayed):
    """Levels from the top down, each with its leagues from the best down.

    The best league of the lowest level is worth 1 point, and a move earns the difference in worth.

    Args:
        levels: each level's leagues, by the level's name.
        costs: what a season in a league costs, in money.
        scholarships: what a season in a league can be expected to bring, in the same money.
        growth: how many times a level is worth the one below it.
        low_penalty: how far the last league of a level falls toward the level below, from 0 to 1.
        down_penalty: how many times a move down costs what the same move up earns.
        discount: what a reward is worth a season earlier.
        money_per_point: how much money weighs as much as a point.

    Raises:
        KitError: for an empty level, a league that is listed twice, or a setting or an amount out of its range.

    Examples:
        >>> Ladder({"top": ["A", "B"], "youth": ["C"]}).table["worth"].tolist()
        [2.0, 1.5, 1.0]
    """

    levels: Mapping[str, Sequence[str]]
    costs: Mapping[str, float] = field(default_factory=dict)
    scholarships: Mapping[str, float] = field(default_factory=dict)
    growth: float = 2.0
    low_penalty: float = 0.5
    down_penalty: float = 1.0
    discount: float = 0.9
    money_per_point: float = 10_000.0

    def __post_init__(self) -> None:
        if not 0 < len(self.levels) <= _MOST_LEVELS:
            raise KitError(f"the ladder has {len(self.levels):,} levels; expected 1 to {_MOST_LEVELS}")
        listed = set()
        for level, leagues in self.levels.items():
            if isinstance(leagues, str) or not len(leagues):
                raise KitError(f"the ladder's level {quote(level)}: found {quote(leagues)}, expected a list of leagues")
            for league in leagues:
                if spelling_key(str(league)) in listed:
                    raise KitError(f"the ladder lists {quote(league)} twice; expected each league once")
                listed.add(spelling_key(str(league)))
        for kind in _MONEY:
            for league, amount in getattr(self, kind).items():
                if spelling_key(str(league)) not in listed or not 0 <= amount < np.inf:
                    raise KitError(
                        f"the ladder's {kind}: found {amount} for {quote(league)}, "
                        "expected 0 or more for a league on the ladder"
                    )
        for setting, (low, high) in _RANGES.items():
            if not low <= getattr(self, setting) <= high:
                raise KitError(f"the ladder's {setting}: found {getattr(self, setting)}, expected {low:g} to {high:g}")

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each league's `level`, `worth` in points, `cost` and `scholarship`, from the top down."""
        rows = [
            (str(league), str(level), self.growth**height * (1 - share * self.low_penalty * (1 - 1 / self.growth)))
            for height, (level, leagues) in zip(reversed(range(len(self.levels))), self.levels.items(), strict=True)
            for league, share in zip(leagues, np.linspace(0, 1, len(leagues)), strict=True)
        ]
        table = pd.DataFrame(rows, columns=["league", "level", "worth"])
        for kind, (column, *_) in _MONEY.items():
            amounts = {spelling_key(str(league)): amount for league, amount in getattr(self, kind).items()}
            table[column] = [float(amounts.get(spelling_key(league), 0)) for league in table["league"]]
        return table

    def places(self, leagues: Sequence[str]) -> np.ndarray:
        """Each league's row in `table`, or -1 for one that the ladder lacks.

        Args:
            leagues: their names, in any spelling.
        """
        rows = {spelling_key(league): row for row, league in enumerate(self.table["league"])}
        return np.array([rows.get(spelling_key(league), -1) for league in leagues], int)

    def rewards(self, leagues: Sequence[str]) -> np.ndarray:
        """The points for each move between these leagues.

        A move earns the difference in worth, times `down_penalty` if that is negative, plus (scholarship - cost) /
        `money_per_point` of the new league. The exit, and a league that the ladder lacks, are worth nothing and cost
        nothing.

        Args:
            leagues: their names.

        Returns:
            A row for each origin, and a column for each destination and then the exit.

        Examples:
            >>> Ladder({"top": ["A"], "youth": ["B"]}, costs={"B": 5000}).rewards(["A", "B"]).tolist()
            [[0.0, -1.5, -2.0], [1.0, -0.5, -1.0]]
        """
        places = np.append(self.places(leagues), -1)
        worth = np.append(self.table["worth"], 0)[places]
        money = np.append(self.table["scholarship"] - self.table["cost"], 0)[places]
        climb = worth - worth[:-1, None]
        return np.where(climb < 0, climb * self.down_penalty, climb) + money / self.money_per_point

    _digits = 2

    def _sections(self) -> list[Section]:
        return [self.table]


HOCKEY = Ladder(_hockey.LEVELS)
"""Ice hockey's ladder, which is the default for careers that have one of its professional leagues."""
LadderSource: TypeAlias = "Ladder | Source | Literal['auto', 'hockey', 'none'] | None"


def read_ladder(source: Source, **settings: Any) -> Ladder:
    """A ladder from a table with a row for each `league`, the best first.

    Optional columns: `level`, which a blank cell continues (without it, each league is a level of its own),
    `rank` (1 is the best; it replaces the order of the rows), `cost` and `scholarship`.

    Args:
        source: a file or a DataFrame.
        **settings: those of `Ladder`, such as `growth`.

    Returns:
        The ladder.

    Raises:
        KitError: for a missing column, a league or rank that is given twice, a bad amount, or levels out of order.
    """
    expected = ["league", "level", "rank", *(name for names in _MONEY.values() for name in names)]
    table = read_table(source, name="the ladder", expected=expected)
    league_column = table.require("league")
    if not len(table):
        raise KitError(f"{table.name}: has no rows; expected one for each league")
    leagues = _texts(table, league_column)
    is_name = [any(map(str.isalnum, league)) and spelling_key(league) != "total" for league in leagues]
    table.refuse(league_column, ~np.array(is_name), "a league")
    table.refuse(league_column, pd.Series(map(spelling_key, leagues)).duplicated().to_numpy(), "each league once")

    levels = leagues
    if (level_column := table.find("level", "tier")) is not None:
        levels = _texts(table, level_column)
        table.refuse(level_column, levels[:1] == "", "a level")
        levels = levels[np.maximum.accumulate(np.where(levels == "", 0, np.arange(len(levels))))]
    order = np.arange(len(table))
    if (rank_column := table.find("rank")) is not None:
        ranks = read_numbers(table, rank_column)
        table.refuse(rank_column, pd.Series(ranks).duplicated().to_numpy(), "each rank once, over the whole ladder")
        order = np.argsort(ranks)
    if level_column is not None:
        _check_numbered_levels(table, level_column, levels, order)
    grouped: dict[str, list[str]] = {}
    for row in order:
        if level_column is not None and levels[row] in grouped and levels[row] != next(reversed(grouped)):
            table.refuse(level_column, np.arange(len(table)) == row, "the leagues of a level next to each other")
        grouped.setdefault(levels[row], []).append(leagues[row])

    money: dict[str, Any] = {kind: _amounts(table, leagues, names) for kind, names in _MONEY.items()}
    return Ladder(grouped, **money, **settings)


def _check_numbered_levels(table: Table, column: int, levels: np.ndarray, order: np.ndarray) -> None:
    """Some count levels up and some down, so the rows' order decides. Numbers in neither order show that it cannot."""
    steps = np.sign(np.diff(pd.to_numeric(levels[order], errors="coerce").astype(float)))
    if not np.isnan(steps).any() and steps.any():
        turns = order[1:][steps == -steps[steps != 0][0]]
        wanted = "levels that only rise or only fall, with the best league first"
        table.refuse(column, np.isin(np.arange(len(table)), turns), wanted)


def _texts(table: Table, column: int) -> np.ndarray:
    names, codes = read_names(table, column)
    return np.array([*names, ""], object)[codes]


def _amounts(table: Table, leagues: np.ndarray, names: Sequence[str]) -> dict[str, float]:
    if (column := table.find(*names)) is None:
        return {}
    # No one gives a fee to three decimals, so 12.500 may well mean thousands.
    grouped = pd.Series(table.text(column).to_pylist()).str.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}").to_numpy(bool)
    table.refuse(column, grouped, "an amount without a mark for thousands")
    amounts = np.nan_to_num(read_numbers(table, column, missing=NO_NUMBER))
    table.refuse(column, amounts < 0, "an amount of 0 or more")
    return dict(zip(leagues, amounts.tolist(), strict=True))


def named_ladder(source: LadderSource) -> Ladder | None:
    """The ladder that the user gave, if any."""
    if source is None or isinstance(source, Ladder):
        return source
    if isinstance(source, str) and source.lower() in ("auto", "hockey", "none"):
        return HOCKEY if source.lower() == "hockey" else None
    return read_ladder(source)


def default_ladder(leagues: Sequence[str]) -> Ladder | None:
    """Hockey's, for careers that have one of its professional leagues: other sports have an NCAA too."""
    places = HOCKEY.places(leagues)
    return HOCKEY if ((places >= 0) & (places < len(_hockey.LEVELS["professional"]))).any() else None
