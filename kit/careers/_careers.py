"""Careers: one league for each season of each player, and what followed it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from kit._display import Displayed, Section
from kit._messages import KitError, count, did_you_mean, quote, some, warn
from kit.tables import Source, Table, read_table

from ._births import join_births
from ._cells import season_start, spelling_key
from ._columns import choose_columns, expected_headers, flag
from ._stints import Stints, find_tournaments, read_stints, season_key
from ._wording import as_list

GAP, EXIT = "(gap year)", "(exit)"
RUNNING = -1
MOST_LEAGUES = 3_000
_STRAY_SHARE = 0.05
_FEWEST_INTAKES = 3


@dataclass(frozen=True, eq=False, repr=False)
class Careers(Displayed):
    """Players' seasons, in the order of player and age, with gap years filled in.

    `read_careers` returns it. The arrays have an element for each season.

    Attributes:
        leagues: the main leagues, the most played first.
        players: the players' names or ids.
        tournaments: the competitions that were not taken for leagues.
        last_season: the year in which the data's last season starts.
        columns: the header of the column that each role was read from.
        files: the names of the tables that were read.
        notes: what was set aside or doubted.
        source: the table that was read.
        player: the player's position in `players`.
        season: the year in which the season starts.
        age: the player's age.
        state: the league's position in `states`.
        next_state: the next season's state; `len(states)` for the exit, and -1 where the data does not say.
        row: the position in `source` that the season's other columns come from.
    """

    leagues: list[str]
    players: list[str]
    tournaments: list[str]
    last_season: int
    columns: dict[str, str]
    files: list[str]
    notes: list[str]
    source: Table
    player: np.ndarray
    season: np.ndarray
    age: np.ndarray
    state: np.ndarray
    next_state: np.ndarray
    row: np.ndarray

    @property
    def states(self) -> list[str]:
        """The leagues, and then the gap year."""
        return [*self.leagues, GAP]

    @property
    def seasons(self) -> pd.DataFrame:
        """`player`, `season`, `age`, `league` and `next_league`, which is missing where the career still runs."""
        names = np.array([*self.states, EXIT, None], object)
        columns = {"player": np.array(self.players, object)[self.player], "season": self.season, "age": self.age}
        return pd.DataFrame(columns | {"league": names[self.state], "next_league": names[self.next_state]})

    @cached_property
    def career_end(self) -> np.ndarray:
        """For each season, the position of its player's last."""
        return (np.cumsum(np.bincount(self.player)) - 1)[self.player]

    def _sections(self) -> list[Section]:
        exits = int((self.next_state == len(self.states)).sum())
        running, gaps = int((self.next_state == RUNNING).sum()), int((self.state == len(self.leagues)).sum())
        lines: list[Section] = [
            f"{self.source.name}: {count(exits + running, 'player')} in {count(len(self.leagues), 'league')}, "
            f"{self.season.min()} to {self.last_season}, aged {self.age.min()} to {self.age.max()}",
            f"{count(len(self.state) - gaps, 'season')}, {count(gaps, 'gap year')}, {count(exits, 'exit')}, "
            f"{count(running, 'career')} still running",
            "columns: " + ", ".join(f"{role}={header}" for role, header in self.columns.items()),
        ]
        return lines + [f"not leagues: {some(self.tournaments, most=8)}"] * bool(self.tournaments) + [*self.notes]


def read_careers(
    source: Source,
    *,
    births: "Source | None" = None,
    columns: Mapping[str, str | None] | None = None,
    tournaments: str | Collection[str] = (),
    leagues: str | Collection[str] = (),
    last_season: int | str | None = None,
) -> Careers:
    """Read player seasons: `player`, `season`, `league`, and `age` or a year or date of birth; optionally `games`.

    Args:
        source: a file or a DataFrame, with a row for each player, season and competition.
        births: a table with a row for each player and a year or date of birth, which then gives the ages. Its other
            columns can serve as conditions.
        columns: the header for a role whose column is not found, such as `{"games": "Spiele"}`, or `None` where a role
            has no column. The roles are `player`, `season`, `league`, `age`, `birth`, `games` and `team`.
        tournaments: competitions that are no leagues, beside those that are known by name.
        leagues: competitions that are leagues, whatever their names suggest.
        last_season: the last season that the data covers in full. Later rows are left out.

    Returns:
        One league for each season of each player.

    Raises:
        KitError: for a missing or ambiguous column, a bad value, or ages that do not advance with the seasons.

    Examples:
        >>> rows = {"player": "Ann", "season": [199900, 200102, 200102], "league": ["A", "A", "B"], "games": [9, 2, 30]}
        >>> read_careers(pd.DataFrame(rows).assign(birth_year=1980)).seasons[["age", "league"]].to_numpy().tolist()
        [[19, 'A'], [20, '(gap year)'], [21, 'B']]
    """
    named = dict(columns or {})
    expected = expected_headers(named)
    table = read_table(source, expected=expected)
    files = [table.name]
    if births is None:
        roles = choose_columns(table, named)
    else:
        roles = choose_columns(table, named | {"age": None, "birth": None})
        people = read_table(births, name="the births", expected=expected)
        table, roles["birth"] = join_births(table, roles["player"], people, named.get("birth"))
        files.append(people.name)
    notes: list[str] = []
    stints, players, names = read_stints(table, roles, notes)
    keys = {spelling_key(name) for name in names}
    for name in as_list(tournaments):
        if spelling_key(name) not in keys:
            raise KitError(f"{table.name}: has no competition {quote(name)}{did_you_mean(name, names)}")

    end = _last_season(stints, last_season, notes)
    stints = stints[stints.season <= end]
    active = np.zeros(len(players), bool)  # a tournament shows that a career runs, too
    active[stints.player[stints.season == end]] = True
    is_tournament = find_tournaments(stints, names, as_list(tournaments), as_list(leagues))
    stints = stints[~is_tournament[stints.league]]
    if not len(stints):
        raise KitError(f"{table.name}: has no season in a league up to {end}; expected at least one")

    main, is_guess = _main_stints(stints, names)
    if is_guess and named.get("games", True):
        notes.append(
            "has no games played, so of several leagues in a season the most common one is taken as the main; "
            f"name a column of games or minutes with {flag('games')}"
        )
    order = _by_frequency(main.league, names)[: len(np.unique(main.league))]
    if len(order) > MOST_LEAGUES:
        raise KitError(f"{table.name}: has {len(order):,} leagues, past the limit of {MOST_LEAGUES:,}; are they teams?")
    state_of = np.zeros(len(names), np.int32)
    state_of[order] = np.arange(len(order))
    seasons, is_gap = _with_gap_years(main)
    state = np.where(is_gap, len(order), state_of[seasons.league])
    is_last = np.diff(seasons.player, append=-1) != 0
    next_state = np.where(is_last, np.where(active[seasons.player], RUNNING, len(order) + 1), np.roll(state, -1))

    for note in notes:
        warn(f"{table.name}: {note}")
    return Careers(
        leagues=[names[league] for league in order],
        players=players,
        tournaments=[name for name, aside in zip(names, is_tournament, strict=True) if aside],
        last_season=end,
        columns={role: table.header[column].strip() for role, column in roles.items()},
        files=files,
        notes=notes,
        source=table,
        player=seasons.player,
        season=seasons.season,
        age=seasons.age,
        state=state,
        next_state=next_state,
        row=seasons.row,
    )


def _last_season(stints: Stints, given: int | str | None, notes: list[str]) -> int:
    """Where the data ends. A few rows after that would make exits of all the careers that still run."""
    if given is not None:
        if (year := season_start(str(given).strip())) is None:
            raise KitError(f"last season: found {quote(given)}, expected one such as 2018 or 2018-19")
        return year
    rows = np.bincount(stints.season)
    full = int(np.flatnonzero(2 * rows >= rows.max())[-1])
    if not 0 < (later := int(rows[full + 1 :].sum())) < _STRAY_SHARE * rows[full]:
        return len(rows) - 1
    if np.unique(pd.Series(stints.season).groupby(stints.player).min().clip(upper=full)).size < _FEWEST_INTAKES:
        return len(rows) - 1  # a single intake may well dwindle so fast
    notes.append(
        f"set aside {count(later, 'row')} after the season of {full}, too few for a whole season; "
        f"--last-season {len(rows) - 1} (last_season= in Python) keeps them"
    )
    return full


def _by_frequency(league: np.ndarray, names: list[str]) -> np.ndarray:
    """The leagues, the most common first. Names break ties, so that the order of the rows never does."""
    return np.lexsort((np.array([spelling_key(name) for name in names]), -np.bincount(league, minlength=len(names))))


def _main_stints(stints: Stints, names: list[str]) -> tuple[Stints, bool]:
    """For each season of each player, the longest stint in the league of most games; and whether games were missed."""
    stints = stints[np.argsort(season_key(stints), kind="stable")]
    key = season_key(stints)
    is_main = (np.diff(key, prepend=-1) != 0) & (np.diff(key, append=-1) != 0)  # the only row of its season
    several = np.flatnonzero(~is_main)
    columns = {name: getattr(stints, name)[several] for name in ("league", "games", "team")}
    shared = pd.DataFrame(columns | {"key": key[several]}, several).drop_duplicates()
    season, league, games = shared["key"].to_numpy(), shared["league"].to_numpy(), shared["games"].fillna(0).to_numpy()

    unrepeated = np.concatenate([stints.league[is_main], league])
    rarity = np.argsort(_by_frequency(unrepeated, names))[league]
    pair = pd.factorize(season * len(names) + league)[0]
    ranked = np.lexsort((-games, rarity, -np.bincount(pair, games)[pair], season))
    winners = ranked[np.diff(season[ranked], prepend=-1) != 0]
    is_main[shared.index[winners]] = True
    return stints[is_main], bool(np.isnan(stints.games).all() and len(winners) < pair.max(initial=-1) + 1)


def _with_gap_years(main: Stints) -> tuple[Stints, np.ndarray]:
    """Each season, repeated for the missing ones before its player's next, and which of them are those."""
    lengths = np.where(np.diff(main.player, append=-1) == 0, np.diff(main.age, append=0), 1)
    source = np.repeat(np.arange(len(main)), lengths)
    later = (np.arange(len(source)) - (np.cumsum(lengths) - lengths)[source]).astype(np.int32)
    filled = main[source]
    return replace(filled, season=filled.season + later, age=filled.age + later), later > 0
