"""Events from any source, as one flat table."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from kit._display import as_html
from kit._messages import count, some, warn
from kit._paths import user_path
from kit.tables import Source, is_path, parse_date, refuse_overwrite, write_table

from ._flat import ON_THE_BALL, ROWS_AT_ONCE, read_flat
from ._providers import is_competition, read_folder
from ._repeats import without_repeats
from ._saved import COLUMNS, FACTS, TEXT

_SMALL = {"home_score": np.float32, "away_score": np.float32, "period": np.int8}
_SHOOT_OUT = 5


class Events:
    """What happened to the ball, in the order of play. `read_events` makes one.

    Args:
        table: a row for each event, already in that order.
        files: what it was read from.
    """

    def __init__(self, table: pd.DataFrame, files: Sequence[str | os.PathLike[str]] = ()) -> None:
        self._rows, self.files = table, files

    @classmethod
    def ordered(cls, table: pd.DataFrame, files: Sequence[str | os.PathLike[str]] = ()) -> "Events":
        """Put rows in the order of play, and leave out shoot-outs.

        Args:
            table: a row for each event, with the columns of `Events.table`.
            files: what it was read from.
        """
        kinds = dict.fromkeys(TEXT, "category") | _SMALL
        columns = {name: table[name].astype(kinds.get(name, table[name].dtype)) for name in COLUMNS}
        columns["date"] = table["date"].astype("datetime64[s]").dt.normalize()
        table = pd.DataFrame(columns, copy=False)
        order = _order_of_play(table)
        order = order[table["period"].to_numpy()[order] != _SHOOT_OUT]
        if not np.array_equal(order, np.arange(len(table))):
            table = table.take(order)
        table.index = pd.RangeIndex(len(table))
        return cls(table, files)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each event. `x` and `y` are as its `team` sees them, and `time` is seconds into the `period`."""
        # Until a user asks for them, names are held as categories, in less than half the memory.
        self._rows = _spelt_out(self._rows)
        return self._rows

    def batches(self) -> Iterator[pd.DataFrame]:
        """The table in parts of whole matches, at least one, for work in little memory. Text may be categorical."""
        starts = np.flatnonzero(np.diff(pd.factorize(self._rows["match_id"])[0])) + 1
        cuts = starts[np.diff(starts // ROWS_AT_ONCE, prepend=0) > 0]
        return (self._rows.iloc[first:end] for first, end in pairwise([0, *cuts, len(self._rows)]))

    @cached_property
    def matches(self) -> pd.DataFrame:
        """A row for each match: its stated score, and the goals and shots among its events.

        Goals and shots are those of the two halves. Where no home side is named, `neutral` is true, and the teams
        stand in the order that they appear.
        """
        table = self._rows
        by_match = table.groupby("match_id", observed=True, sort=False)
        matches = _spelt_out(by_match[FACTS].first().reset_index()).set_index("match_id")
        matches["neutral"] = matches["home_team"] == ""
        if matches["neutral"].any():
            sides = _spelt_out(table[["match_id", "team"]].drop_duplicates())
            teams = sides.groupby("match_id", sort=False)["team"].unique()
            for at, column in enumerate(("home_team", "away_team")):
                matches[column] = matches[column].mask(matches["neutral"], [pair[at] for pair in teams])
        attempts = _spelt_out(table[table["goal"] | (table["type"] == "shot")])
        match = matches.index.get_indexer(attempts["match_id"])
        own_goal, goal = (attempts["type"] == "own goal").to_numpy(), attempts["goal"].to_numpy()
        for_home = (attempts["team"].to_numpy() == matches["home_team"].to_numpy()[match]) != own_goal
        in_time = attempts["period"].to_numpy() <= 2
        for name, counted in {"goals": goal & in_time, "shots": ~own_goal & in_time, "extra": goal & ~in_time}.items():
            for side, own in (("home", for_home), ("away", ~for_home)):
                matches[f"{side}_{name}"] = np.bincount(match[counted & own], minlength=len(matches))
        return matches

    @property
    def mismatches(self) -> pd.DataFrame:
        """The matches whose goals, with those of extra time, do not add up to their stated score."""
        matches = self.matches
        home, away = (
            matches[f"{side}_score"] - matches[f"{side}_goals"] - matches[f"{side}_extra"] for side in ("home", "away")
        )
        return matches[(home.abs() > 0) | (away.abs() > 0)]

    def before(self, date: str | np.datetime64) -> "Events":
        """The events of the matches before a date.

        Args:
            date: the first date to leave out.

        Raises:
            KitError: if it is no date.
        """
        return Events(self._rows[self._rows["date"] < parse_date(date, "the date")], self.files)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table, as Parquet or CSV by the path's suffix.

        Args:
            path: the file to write.

        Raises:
            KitError: if the events were read from that file.
        """
        refuse_overwrite(path, self.files)
        write_table(_spelt_out(self._rows), path)

    def __repr__(self) -> str:
        matches = self.matches
        teams = len({*matches["home_team"], *matches["away_team"]})
        parts = [f"{count(len(self._rows), 'event')} of {count(len(matches), 'match', 'matches')} among {teams} teams"]
        if matches["date"].notna().any():
            parts.append(f"{matches['date'].min():%Y-%m-%d} to {matches['date'].max():%Y-%m-%d}")
        parts.append(count(int(self._rows["goal"].sum()), "goal"))
        if stated := int(matches["home_score"].count()):
            parts[-1] += f", which give {stated - len(self.mismatches):,} of the {count(stated, 'stated score')}"
        return ", ".join(parts)

    def _repr_html_(self) -> str:
        return as_html([repr(self), self._rows.head()], digits=1)


EventsSource: TypeAlias = "Source | Events"


def read_events(source: EventsSource, *, date_format: str | None = None, progress: bool = True) -> Events:
    """Read events, leave out those that are given twice, and check the goals against the stated scores.

    Args:
        source: a StatsBomb or Wyscout folder, Wyscout's `events_NAME.json` of one competition, or a flat table as a
            file or a DataFrame. `Events` come back as they are.
        date_format: `day-first`, `month-first` or a `strptime` pattern, for a table whose dates cannot settle it.
        progress: show a bar while a provider's files are read.

    Returns:
        The events, in the order of play.

    Raises:
        KitError: a file is missing or damaged, or a row holds what no match could.
    """
    if isinstance(source, Events):
        return source
    if is_path(source) and ((path := user_path(source)).is_dir() or is_competition(path)):
        # Providers' own feeds log a few passes twice, which their users can do nothing about.
        events, telling = Events.ordered(*read_folder(path, progress=progress)), ["shot"]
    else:
        events = Events.ordered(read_flat(source, date_format), [source] if is_path(source) else [])
        telling = list(ON_THE_BALL)
    pa.default_memory_pool().release_unused()
    name = os.fspath(source) if is_path(source) else "events"
    events = Events(without_repeats(events._rows, name, telling), events.files)
    if len(wrong := events.mismatches):
        warn(
            f"the goals among the events do not give the stated score of {count(len(wrong), 'match', 'matches')}: "
            f"{some(wrong.index.tolist())}; `mismatches` lists them, and so does `kit pitch events`"
        )
    return events


def _order_of_play(table: pd.DataFrame) -> np.ndarray:
    """The rows' positions by date, match, period and time. A match has one date."""
    ids = table["match_id"].cat
    dates = table.groupby("match_id", observed=False)["date"].first()
    by_date = pd.DataFrame({"date": dates.to_numpy(), "id": ids.categories}).sort_values(["date", "id"]).index
    half = by_date.argsort().astype(np.int32)[ids.codes] * (_SHOOT_OUT + 1) + table["period"].to_numpy(np.int32)
    time = table["time"].to_numpy()
    # A saved table is in order already, and sorting it would take as long as reading it.
    in_order = (half[1:] > half[:-1]) | (half[1:] == half[:-1]) & (time[1:] >= time[:-1])
    return np.arange(len(table)) if in_order.all() else np.lexsort((time, half))


def _spelt_out(table: pd.DataFrame) -> pd.DataFrame:
    """With plain text in place of categories, and numbers of the usual size."""
    coded = {name: column.cat for name, column in table.items() if isinstance(column.dtype, pd.CategoricalDtype)}
    plain = {name: own.categories.array.take(own.codes.to_numpy(), allow_fill=True) for name, own in coded.items()}
    for name in _SMALL.keys() & table.columns:
        if table[name].dtype == _SMALL[name]:
            plain[name] = table[name].astype(int if name == "period" else float)
    return table.assign(**plain) if plain else table
