"""Events from any source, as one flat table."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd

from kit._display import as_html
from kit._messages import count, some, warn
from kit._paths import user_path
from kit.tables import Source, is_path, parse_date, refuse_overwrite, write_table

from ._flat import read_flat
from ._providers import read_folder

_FACTS = ["date", "home_team", "away_team", "home_score", "away_score"]
_COLUMNS = ["match_id", *_FACTS, "period", "time", "team", "type", "x", "y", "restart", "goal"]
_SHOOT_OUT = 5


@dataclass(frozen=True, eq=False, repr=False)
class Events:
    """What happened to the ball, in the order of play.

    Attributes:
        table: a row for each event. `x` and `y` are as its `team` sees them, and `time` is seconds into the `period`.
        files: what it was read from.
    """

    table: pd.DataFrame
    files: Sequence[str | os.PathLike[str]] = ()

    @classmethod
    def ordered(cls, table: pd.DataFrame, files: Sequence[str | os.PathLike[str]] = ()) -> "Events":
        """From rows in any order. Shoot-outs are no part of a match."""
        table = table.loc[table["period"] != _SHOOT_OUT, _COLUMNS]
        table = table.assign(date=table["date"].astype("datetime64[s]").dt.normalize())
        table = table.astype({"home_score": float, "away_score": float})
        return cls(table.sort_values(["date", "match_id", "period", "time"], kind="stable", ignore_index=True), files)

    @cached_property
    def matches(self) -> pd.DataFrame:
        """A row for each match: its stated score, and the goals and shots among its events.

        Goals and shots are those of the two halves. Where no home side is named, `neutral` is true, and the teams
        stand in the order that they appear.
        """
        table = self.table
        by_match = table.groupby("match_id", sort=False)
        matches = by_match[_FACTS].first()
        matches["neutral"] = matches["home_team"] == ""
        if matches["neutral"].any():
            teams = by_match["team"].unique()
            for at, column in enumerate(("home_team", "away_team")):
                matches[column] = matches[column].mask(matches["neutral"], [pair[at] for pair in teams])
        attempts = table[table["goal"] | (table["type"] == "shot")]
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
        """The matches of earlier dates."""
        return Events(self.table[self.table["date"] < parse_date(date, "the date")], self.files)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table, as Parquet or CSV by the path's suffix."""
        refuse_overwrite(path, self.files)
        write_table(self.table, path)

    def __repr__(self) -> str:
        matches = self.matches
        teams = len({*matches["home_team"], *matches["away_team"]})
        parts = [f"{count(len(self.table), 'event')} of {count(len(matches), 'match', 'matches')} among {teams} teams"]
        if matches["date"].notna().any():
            parts.append(f"{matches['date'].min():%Y-%m-%d} to {matches['date'].max():%Y-%m-%d}")
        parts.append(count(int(self.table["goal"].sum()), "goal"))
        if stated := int(matches["home_score"].count()):
            parts[-1] += f", which give {stated - len(self.mismatches):,} of the {count(stated, 'stated score')}"
        return ", ".join(parts)

    def _repr_html_(self) -> str:
        return as_html([repr(self), self.table.head()], digits=1)


EventsSource: TypeAlias = "Source | Events"


def read_events(source: EventsSource, *, date_format: str | None = None, progress: bool = True) -> Events:
    """Read a StatsBomb or Wyscout folder, or a flat table from a file or a DataFrame.

    Args:
        date_format: `day-first`, `month-first` or a `strptime` pattern, for a table whose dates cannot settle it.
    """
    if isinstance(source, Events):
        return source
    if is_path(source) and (folder := user_path(source)).is_dir():
        events = Events.ordered(*read_folder(folder, progress=progress))
    else:
        events = Events.ordered(read_flat(source, date_format), [source] if is_path(source) else [])
    if len(wrong := events.mismatches):
        warn(
            f"the goals among the events do not give the stated score of {count(len(wrong), 'match', 'matches')}: "
            f"{some(wrong.index.tolist())}; `mismatches` lists them, and so does `kit pitch events`"
        )
    return events
