"""Played matches in date order, and an account of every other row."""

import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from kit._messages import KitError, count, quote, some, warn
from kit.tables import Source, is_path

from ._arrange import join_team_rows, put_home_first
from ._calendar import days_of, is_made_up, out_of_time
from ._choose import Named
from ._extras import columns_of_sides
from ._files import Options, Reading, expand, read_files
from ._names import spellings, teams_of, warn_of_new_teams, with_one_name_each
from ._repeats import find_overlap, find_repeats
from ._rows import COLUMNS, CORE
from ._teams import Teams, team_key

ResultsSource: TypeAlias = "Source | Iterable[Source] | Results"

_OUT_OF_TIME = ("in the future", "years from the rest")
_MOST_CORRECTIONS_SHOWN = 5  # in the warning, so that it stays short
_LONG_PAUSE = pd.Timedelta(days=700)  # no break between seasons is this long, so the dates may be misread


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """What `read_results` found.

    Attributes:
        matches: the played matches by date, and in the files' order within a date.
        set_aside: every other row, with its `file`, `row` and `reason`.
        files: the paths that were read.
        readings: for each table, its `file`, the name of its `layout`, and the `columns` that were used, by role.
    """

    matches: pd.DataFrame
    set_aside: pd.DataFrame
    files: tuple[str, ...] = ()
    readings: tuple[Reading, ...] = ()

    def __repr__(self) -> str:
        first, last = self.matches["date"].iloc[[0, -1]]
        teams = Teams(spellings(self.matches))
        return (
            f"{count(len(self.matches), 'match', 'matches')} among {count(len(teams), 'team')}, "
            f"{first:%Y-%m-%d} to {last:%Y-%m-%d}; {_account(self.set_aside)}"
        )

    def extended(self, new: "Results") -> "Results":
        """These matches and the new ones. A match that is in both counts once, with the new score.

        Args:
            new: the results to add.

        Returns:
            New `Results`, whose `set_aside` lists only rows of `new`.
        """
        known, added = self.matches, _as_text(with_one_name_each(new.matches, self.matches))
        overlap = find_overlap(
            known, added, has_scores=not new.readings or any("score" in "".join(own.columns) for own in new.readings)
        )
        reasons = np.full(len(added), "", object)
        reasons[out_of_time(days_of(added["date"]), days_of(known["date"]))[1]] = _OUT_OF_TIME[1]
        reasons[overlap.repeats] = "repeated"
        if added["date"].min() - known["date"].max() > _LONG_PAUSE:
            warn(f"the new results start on {added['date'].min():%Y-%m-%d}, years after the known ones end")
        if overlap.repeats:
            warn(f"{count(len(overlap.repeats), 'match', 'matches')} already known to the model set aside")
        if (stray := reasons == _OUT_OF_TIME[1]).any():
            warn(f"{_told(added[stray].iloc[0])} is dated {_OUT_OF_TIME[1]}, and is set aside")
        if overlap.corrections:
            shown = list(overlap.corrections.items())[:_MOST_CORRECTIONS_SHOWN]
            told = "; ".join(f"{_told(added.iloc[at])} replaces {_score(known.iloc[old])}" for at, old in shown)
            warn(f"{count(len(overlap.corrections), 'score')} corrected: {told}")
        warn_of_new_teams(known, added[reasons == ""])

        kept = added[reasons == ""]
        places = [overlap.corrections.get(at, len(known) + at) for at in np.flatnonzero(reasons == "").tolist()]
        matches = _replaced(known, kept.set_axis(places))
        left_out = added.loc[reasons != "", list(CORE)].assign(reason=reasons[reasons != ""])
        set_aside = pd.concat([new.set_aside, left_out], ignore_index=True)
        return Results(_in_order(matches, list(known)), set_aside, self.files + new.files, new.readings)


def read_results(
    source: ResultsSource,
    *,
    columns: Named | None = None,
    date_format: str | None = None,
    encoding: str | None = None,
    covariates: Sequence[str] = (),
    statistics: Sequence[str] = (),
    known: Results | None = None,
) -> Results:
    """Read match results from files, folders, glob patterns or DataFrames, each in its own layout.

    A warning says how many rows were set aside, and `set_aside` lists them.

    Args:
        source: one of those, or a list of them. `Results` come back as they are.
        columns: the column for each role that the kit does not find by itself: `{"home_team": "Host"}`.
        date_format: `day-first`, `month-first` or a `strptime` pattern, where the dates cannot settle it.
        encoding: that of any file which is not UTF-8, such as `cp1250`.
        covariates: further numeric columns to keep, which are known before a match. One that each side has, such as
            `rank` for `winner_rank` and `loser_rank`, or `WRank,LRank`, is kept as `home_rank` and `away_rank`.
        statistics: further figures of each side to keep, likewise, which are known after it.
        known: earlier results, such as a model's, by which unclear dates and names are settled.

    Returns:
        The played matches in date order, and the rows that were set aside.

    Raises:
        KitError: for a file that cannot be read, a missing or ambiguous column, a bad value, or no played match.

    Examples:
        >>> row = {"Date": "31/01/24", "Home": "Leeds", "Away": "Hull", "HG": 2, "AG": 1}
        >>> read_results(pd.DataFrame([row]))
        1 match among 2 teams, 2024-01-31 to 2024-01-31; no rows set aside
    """
    covariates, statistics = (list(dict.fromkeys(names)) for names in (covariates, statistics))
    if isinstance(source, Results):
        _require_columns(source.matches, covariates, statistics if known is None else [], columns or {})
        return source
    further = [
        own
        for name in (*covariates, *statistics)
        for own in (name, *columns_of_sides(name))
        if own in covariates or own != name
    ]
    sources, earlier = expand(source), pd.DataFrame({"date": []}) if known is None else known.matches
    rows, headings, readings = read_files(
        sources, Options(columns or {}, date_format, encoding, covariates, statistics), earlier
    )
    for name in statistics:
        if (pair := columns_of_sides(name))[0] not in (*rows, *earlier):
            raise KitError(f"found no two columns for the statistic {quote(name)}, such as {' and '.join(pair)}")
    rows = put_home_first(with_one_name_each(join_team_rows(rows), earlier))

    reasons = _reasons(rows, days_of(earlier["date"]))
    counts = reasons.isna()
    set_aside = _as_text(rows.loc[~counts, ["file", "row", *CORE]]).reset_index(drop=True)
    set_aside.insert(2, "reason", reasons[~counts].astype(str))
    if len(headings):
        set_aside = pd.concat([headings.assign(reason="heading"), set_aside], ignore_index=True)
    files = tuple(os.fspath(one) for one in sources if is_path(one))
    if not counts.any():
        raise KitError(f"{', '.join(files[:3]) or 'results'}: found no played match; {_account(set_aside)}")
    if len(set_aside):
        warn(f"{_account(set_aside)}; `kit results` lists them, as does `read_results(...).set_aside`")
    return Results(_in_order(rows if counts.all() else rows[counts], further), set_aside, files, tuple(readings))


def _replaced(known: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """A new row with a known one's index takes its place, and keeps the columns that it lacks, such as odds."""
    old = known.loc[known.index.intersection(new.index)]
    same_way = old["home_team"].map(team_key) == new.loc[old.index, "home_team"].map(team_key)
    new = new.join(old.loc[same_way.astype(bool), known.columns.difference(new.columns)])
    return pd.concat([known.drop(index=old.index), new]).sort_index() if len(new) else known


def _require_columns(matches: pd.DataFrame, covariates: list[str], statistics: list[str], columns: Named) -> None:
    """Results that have been read cannot be read again for what they lack."""
    own = set(matches) - (set(COLUMNS) - {"expected_margin", "expected_total", "handicap", "best_of", "round"})
    lacking = {
        "covariates": [name for name in covariates if name not in own and columns_of_sides(name)[0] not in own],
        "statistics": [name for name in statistics if columns_of_sides(name)[0] not in matches],
        "columns": [columns["surface"]] if columns.get("surface") and "surface" not in matches else [],
    }
    for argument, names in lacking.items():
        if names:
            raise KitError(f"the results were read without {some(names)}; pass {argument}= to read_results")


def _reasons(rows: pd.DataFrame, known_days: np.ndarray) -> pd.Categorical:
    """Why each row is set aside; no value for a match that counts."""
    teams, days = teams_of(rows), days_of(rows["date"])
    no_home, no_away = (np.isnan(rows[name].to_numpy()) for name in ("home_score", "away_score"))
    tests = {
        "walkover": rows["walkover"].to_numpy(),
        "unplayed": no_home & no_away,
        "undated": np.isnat(days),
        "half a score": no_home | no_away,
        "against itself": teams.index(rows["home_team"]) == teams.index(rows["away_team"]),
    }
    played = ~np.any(list(tests.values()), axis=0)
    future, stray = np.zeros((2, len(rows)), bool)
    future[played], stray[played] = out_of_time(days[played], known_days)
    if (ahead := future & ~stray).any():
        is_placeholder = not rows.loc[ahead, ["home_score", "away_score"]].to_numpy().any()
        if not is_placeholder and is_made_up(np.concatenate([known_days, days[played & ~stray]])):
            if days[ahead].max() - days[ahead].min() < np.timedelta64(365, "D"):  # any longer, and there is no doubt
                warn(f"the results run on to {days[ahead].max()}, in the future; they are taken to be simulated")
            future = future & stray
    tests |= dict(zip(_OUT_OF_TIME, (future, stray), strict=True))
    tests["repeated"] = find_repeats(rows, teams, played & ~future & ~stray)
    return pd.Categorical.from_codes(np.select(list(tests.values()), range(len(tests)), -1), list(tests))


def _in_order(rows: pd.DataFrame, others: Sequence[str]) -> pd.DataFrame:
    matches = rows[[name for name in dict.fromkeys([*COLUMNS, *others]) if name in rows]]
    if not matches["date"].is_monotonic_increasing:
        # Sorting one number that holds the date and the place is stable, and several times quicker than a stable sort.
        seconds = matches["date"].to_numpy("datetime64[s]").view(np.int64)
        matches = matches.take(
            np.sort((seconds - seconds.min()) * len(matches) + np.arange(len(matches))) % len(matches)
        )
    return _as_text(matches.reset_index(drop=True))


def _as_text(rows: pd.DataFrame) -> pd.DataFrame:
    """Categories as pandas' usual text, which users can change and join freely."""

    def decoded(values: pd.Categorical) -> pa.Array:
        places = pa.array(values.codes, mask=values.codes < 0) if values.codes.min(initial=0) < 0 else values.codes
        return pa.array(values.categories, pa.large_string()).take(places)

    names = rows.select_dtypes("category").columns
    with ThreadPoolExecutor(2) as pool:  # one for each side's names
        texts = pool.map(decoded, [rows[name].array for name in names])
    return rows.assign(**{name: text.to_pandas().set_axis(rows.index) for name, text in zip(names, texts, strict=True)})


def _account(set_aside: pd.DataFrame) -> str:
    if set_aside.empty:
        return "no rows set aside"
    reasons = ", ".join(f"{number:,} {reason}" for reason, number in set_aside["reason"].value_counts().items())
    account = f"{count(len(set_aside), 'row')} set aside ({reasons})"
    misdated = set_aside[set_aside["reason"].isin(_OUT_OF_TIME)].dropna(subset="row")
    if misdated.empty:
        return account
    first = misdated.iloc[0]
    return f"{account}; check {first['file']}, row {first['row']:.0f}, which is dated {first['date']:%Y-%m-%d}"


def _told(match: pd.Series) -> str:
    return f"{match['date']:%Y-%m-%d} {match['home_team']!r} {_score(match)} {match['away_team']!r}"


def _score(match: pd.Series) -> str:
    return f"{match['home_score']:g}-{match['away_score']:g}"
