"""Played matches in date order, and an account of every other row."""

import glob
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from kit._messages import KitError, count, quote, some, warn
from kit.tables import TABLE_SUFFIXES, Source, is_path, read_table

from ._layouts import known_names
from ._rows import ODDS, SHOTS, Rows, read_rows
from ._teams import Teams

ResultsSource: TypeAlias = "Source | Iterable[Source] | Results"

_CORE = ["date", "home_team", "away_team", "home_score", "away_score"]
_COLUMNS = [*_CORE, "neutral", "league", *SHOTS, *ODDS, "match_id"]


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """What `read_results` found.

    Attributes:
        matches: the played matches by date, and in the files' order within a date.
        set_aside: every other row, with its `file`, `row` and `reason`.
        files: the paths that were read.
    """

    matches: pd.DataFrame
    set_aside: pd.DataFrame
    files: tuple[str, ...] = ()

    def __repr__(self) -> str:
        first, last = self.matches["date"].iloc[[0, -1]]
        teams = Teams(pd.concat([self.matches["home_team"], self.matches["away_team"]]).unique())
        return (
            f"{count(len(self.matches), 'match', 'matches')} among {count(len(teams), 'team')}, "
            f"{first:%Y-%m-%d} to {last:%Y-%m-%d}; {_account(self.set_aside)}"
        )

    def extended(self, new: "Results") -> "Results":
        """These matches and the new ones. A match that is in both counts once."""
        rows = pd.concat([self.matches, new.matches], ignore_index=True)
        repeated = _repeats(rows, *_sides(rows))
        repeated[: len(self.matches)] = False
        if repeated.any():
            warn(f"{count(int(repeated.sum()), 'match', 'matches')} already known to the model set aside")
        set_aside = pd.concat([new.set_aside, rows.loc[repeated, _CORE].assign(reason="repeated")])
        return Results(_in_order(rows[~repeated]), set_aside.reset_index(drop=True), self.files + new.files)


def read_results(
    source: ResultsSource,
    *,
    columns: Mapping[str, str] | None = None,
    date_format: str | None = None,
    covariates: Sequence[str] = (),
) -> Results:
    """Read match results from files, folders, glob patterns or DataFrames, each in its own layout.

    A warning says how many rows were set aside, and `set_aside` lists them.

    Args:
        columns: the column for each role that the kit does not find by itself: `{"home_team": "Host"}`.
        date_format: `day-first`, `month-first` or a `strptime` pattern, where a file cannot settle it.
        covariates: further numeric columns to keep.

    >>> row = {"Date": "31/01/24", "Home": "Leeds", "Away": "Hull", "HG": 2, "AG": 1}
    >>> read_results(pd.DataFrame([row]))
    1 match among 2 teams, 2024-01-31 to 2024-01-31; no rows set aside
    """
    covariates = list(dict.fromkeys(covariates))
    if isinstance(source, Results):
        if lacking := [name for name in covariates if name not in source.matches or name in _COLUMNS]:
            raise KitError(f"the results have no covariate {some(lacking)}; pass covariates= to read_results")
        return source
    named = dict(columns or {})
    sources = _expand(source)
    expected = known_names(named) | set(covariates)
    parts = []
    for number, one in enumerate(sources, start=1):
        name = "results" if len(sources) == 1 else f"results {number}"
        table = read_table(one, name=name, expected=expected, allow_surplus=True, skip_others=True)
        parts.append(read_rows(table, named, date_format, covariates))
    rows = _stack(parts)

    reason = _reasons(rows)
    set_aside = rows.loc[reason != "", ["file", "row", *_CORE]].reset_index(drop=True)
    set_aside.insert(2, "reason", reason[reason != ""])
    files = tuple(os.fspath(one) for one in sources if is_path(one))
    if len(set_aside) == len(rows):
        raise KitError(f"{', '.join(files[:3]) or 'results'}: found no played match; {_account(set_aside)}")
    if len(set_aside):
        warn(f"{_account(set_aside)}; `kit results` lists them, as does `read_results(...).set_aside`")
    played = rows[reason == ""]
    _warn_of_reused_ids(played)
    return Results(_in_order(played), set_aside, files)


def _expand(source: Any) -> list[Source]:
    """One source for each table: lists, folders and patterns are opened up."""
    if isinstance(source, Iterable) and not isinstance(source, str | pd.DataFrame | Mapping):
        sources = [one for each in source for one in _expand(each)]
        if not sources:
            raise KitError("found an empty list of results; expected at least one file or DataFrame")
        return sources
    if not is_path(source):
        return [source]
    path = Path(source).expanduser()
    if path.is_dir():
        visible = (file for file in path.rglob("*") if not any(p[0] == "." for p in file.relative_to(path).parts))
        files = sorted(file for file in visible if file.suffix.lower() in TABLE_SUFFIXES and file.is_file())
        if not files:
            raise KitError(f"{source}: is a folder without tables; expected CSV, Parquet or xlsx files in it")
        return list(files)
    matching = [] if path.exists() else sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
    return list(matching) or [source]


def _stack(parts: list[Rows]) -> pd.DataFrame:
    """One frame from many tables. A frame for each would take longer than reading them does."""
    columns = {}
    for name in dict.fromkeys(["file", "row", *_COLUMNS, *parts[0]]):
        if any(name in part for part in parts):
            absent = np.nan if name in (*SHOTS, *ODDS) else None
            pieces = [part[name] if name in part else np.full(len(part["row"]), absent) for part in parts]
            columns[name] = np.concatenate(pieces)
    return pd.DataFrame(columns)


def _sides(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    spellings = pd.concat([rows["home_team"], rows["away_team"]]).unique().tolist()
    teams = Teams(spellings)
    if len(teams) < len(spellings):
        first = np.array(teams.names, object)[teams.index(spellings)]
        merged = [f"{name} = {other}" for name, other in zip(first, spellings, strict=True) if name != other]
        warn(f"names that differ only in letter case or a final period count as one team: {some(merged)}")
    return teams.index(rows["home_team"]), teams.index(rows["away_team"])


def _reasons(rows: pd.DataFrame) -> np.ndarray:
    """Why each row is set aside; empty for a match that counts."""
    home, away = _sides(rows)
    scores_missing = rows[["home_score", "away_score"]].isna().to_numpy().sum(axis=1)
    tests = {
        "unplayed": scores_missing == 2,
        "undated": rows["date"].isna().to_numpy(),
        "half a score": scores_missing == 1,
        "against itself": home == away,
        "repeated": _repeats(rows, home, away),
    }
    first_failed = np.select(list(tests.values()), range(1, len(tests) + 1))
    return np.array(["", *tests], object)[first_failed]


def _repeats(rows: pd.DataFrame, home: np.ndarray, away: np.ndarray) -> np.ndarray:
    """Rows with an earlier row's date, teams and scores, unless match ids tell the two apart."""
    facts = rows[["date", "home_score", "away_score"]].assign(home=home, away=away)
    if "match_id" not in rows:
        return facts.duplicated().to_numpy(copy=True)
    # A row with an id is new only if the rows before it, which may lack ids, hold fewer such matches.
    same_facts = facts.groupby(list(facts), dropna=False, sort=False).ngroup()
    has_id = rows["match_id"].notna()
    new_id = has_id & ~facts.assign(match_id=rows["match_id"]).duplicated()
    matches_so_far = new_id.groupby(same_facts).cumsum()
    return (same_facts.duplicated() & ~(new_id & (matches_so_far > 1))).to_numpy(copy=True)


def _warn_of_reused_ids(played: pd.DataFrame) -> None:
    """One id with two scores may be two maps of a match or a corrected result, so both stay."""
    if "match_id" not in played:
        return
    reused = played[played["match_id"].notna() & played.duplicated(["match_id", "date"])]
    if len(reused):
        file, row, match_id = reused.iloc[0][["file", "row", "match_id"]]
        warn(
            f"{file}, row {row}: the match id {quote(match_id)} is repeated with other teams or scores "
            f"({count(len(reused), 'such row')}); each counts as a match, so remove any that is not"
        )


def _in_order(rows: pd.DataFrame) -> pd.DataFrame:
    matches = rows.drop(columns=["file", "row"], errors="ignore")
    return matches.sort_values("date", kind="stable", ignore_index=True)


def _account(set_aside: pd.DataFrame) -> str:
    if set_aside.empty:
        return "no rows set aside"
    reasons = ", ".join(f"{number:,} {reason}" for reason, number in set_aside["reason"].value_counts().items())
    return f"{count(len(set_aside), 'row')} set aside ({reasons})"
