"""Telling when two rows are one match."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from kit._messages import KitError, count, quote, warn
from kit.tables import from_numpy, to_numpy

from ._calendar import DAY, days_of, kickoffs
from ._names import spellings
from ._teams import Teams

_HOUR = np.timedelta64(3600, "s")
_WIDEST_OFFSET = 14 * _HOUR  # no time zone is further from UTC
_LATEST_EVENING = 10 * _HOUR  # in UTC: until then, it is still yesterday in the Americas
_EARLIEST_MORNING = 21 * _HOUR  # and from then, play has begun on the next day in the Pacific
_SHORTEST_TURNAROUND = 2 * _HOUR  # two starts that are closer than this are one match
_MOST_ROWS = 0.9  # if this share of the rows come in identical pairs, the file lists each match twice
_ENOUGH_ROWS = 6  # with fewer such rows, they may be real rematches


def meetings(rows: pd.DataFrame, teams: Teams) -> pd.DataFrame:
    """Each row's pair, day and result, the same whichever side is listed first, and all that tells rematches apart."""
    home, away = teams.index(rows["home_team"]), teams.index(rows["away_team"])
    scores = rows.reindex(columns=["home_score", "away_score", "home_games", "away_games"]).to_numpy(float)
    kickoff = kickoffs(rows)
    local = days_of(rows.reindex(columns=["local_date"])["local_date"].astype("datetime64[s]"))
    columns = {
        "pair": _pairs(home, away, teams),
        "day": days_of(kickoff),
        "low": np.where(home < away, scores[:, 0], scores[:, 1]),
        "high": np.where(home < away, scores[:, 1], scores[:, 0]),
        "local_day": np.where(np.isnat(local), days_of(kickoff), local),
        "is_utc": ~np.isnat(local),
        "host": home,
        "time": np.where((kickoff == days_of(kickoff)) & np.isnat(local), np.datetime64("NaT", "s"), kickoff),
        "games": scores[:, 2] * scores[:, 3],
    }
    labels = rows.reindex(columns=["match_id", "round", "file"]).astype(object)
    # Publishers spell rounds each in their own way, so a round counts only where no score could tell two matches apart.
    labels["round"] = labels["round"].where((scores[:, 0] + scores[:, 1] == 1) & rows["neutral"])
    return labels.assign(**columns)


def find_repeats(rows: pd.DataFrame, teams: Teams, played: np.ndarray) -> np.ndarray:
    """Rows with an earlier row's day, teams and score, unless an id, a round, a time or its games tell them apart."""
    repeated = _repeats_by_date(rows, teams, played)
    if "local_date" in rows and rows["local_date"].isna().any():  # the files without offsets may have local dates
        as_written = rows.assign(
            date=rows["local_date"].fillna(rows["date"]),
            time=rows["date"].dt.strftime("%H:%M").where(rows["local_date"].notna(), rows.get("time")),
        )
        repeated |= _repeats_by_date(as_written, teams, played & ~repeated)
    return repeated


def _repeats_by_date(rows: pd.DataFrame, teams: Teams, played: np.ndarray) -> np.ndarray:
    home, away = teams.index(rows["home_team"]), teams.index(rows["away_team"])
    key = days_of(rows["date"]).view(np.int64) * len(teams) ** 2 + _pairs(home, away, teams)
    in_order = np.sort(key[played])
    again = in_order[1:][in_order[1:] == in_order[:-1]]
    repeated = np.zeros(len(rows), bool)
    if not len(again):
        return repeated
    suspects = np.flatnonzero(played & to_numpy(pc.is_in(from_numpy(key), from_numpy(again))))
    facts = meetings(rows.iloc[suspects], teams)
    facts["same"] = facts.groupby(["pair", "day", "low", "high", "host"], sort=False).ngroup()
    is_new = ~facts["same"].duplicated()
    # Two files may give one match in two time zones, so only the times within a file count.
    for mark, within in (("match_id", []), ("round", []), ("time", ["file"]), ("games", ["file"])):
        is_unseen = facts[mark].notna() & ~facts.duplicated(["same", *within, mark])
        seen_so_far = is_unseen.groupby([facts[name] for name in ("same", *within)], dropna=False).cumsum()
        is_new |= is_unseen & (seen_so_far > 1) & ~facts.duplicated(["same", "match_id", "round", "time", "games"])
    repeated[suspects] = ~is_new
    _doubt_rematches(rows.iloc[suspects][is_new], facts[is_new], int((played & ~repeated).sum()))
    return repeated


def _pairs(home: np.ndarray, away: np.ndarray, teams: Teams) -> np.ndarray:
    return np.minimum(home, away).astype(np.int64) * len(teams) + np.maximum(home, away)


def _doubt_rematches(rows: pd.DataFrame, facts: pd.DataFrame, matches: int) -> None:
    """Raise or warn where two kept rows of one day and pair may be the same match."""
    has_scores = facts["low"] + facts["high"] != 1
    twins = facts.groupby(["pair", "day", "low", "high"])
    is_twin = (twins["pair"].transform("size") == 2) & (has_scores | (twins["host"].transform("nunique") == 2))
    if is_twin.sum() >= max(_ENOUGH_ROWS, _MOST_ROWS * matches):
        second = rows[is_twin & (twins.cumcount() == 1)].iloc[0]
        raise KitError(
            f"{second['file']}, row {second['row']}: {quote(second['home_team'])} and {quote(second['away_team'])} "
            "have met on that day with that score already, and so it is with nearly every match; expected each once, "
            "or the roles team and opponent where each side has a row"
        )
    listed = facts.assign(low=facts[["low", "high"]].min(axis=1), high=facts[["low", "high"]].max(axis=1))
    same = ["pair", "day", "low", "high", "time", "match_id"]
    is_mirrored = has_scores & (listed.duplicated([*same, "host"]) | facts.duplicated(same))
    is_reused = facts["match_id"].notna() & facts.duplicated(["pair", "day", "match_id"])
    for doubted, what in (
        (is_reused, "has an earlier row's match id, with another score"),
        (is_mirrored & ~is_reused, "has an earlier row's day, teams and score, the other way round"),
    ):
        if doubted.any():
            file, row = rows.loc[doubted, ["file", "row"]].iloc[0]
            warn(
                f"{file}, row {row}: {what} ({count(int(doubted.sum()), 'such row')}). The two may be one match; "
                "each counts, so remove any that should not"
            )


class Overlap(NamedTuple):
    """Which new rows repeat or correct known ones, by position."""

    repeats: list[int]
    corrections: dict[int, int]


def find_overlap(known: pd.DataFrame, new: pd.DataFrame, has_scores: bool) -> Overlap:
    """Which new rows are known matches, with the same result or with another. They may say only who won."""
    both = _candidates(known, new)
    is_same_id = both["match_id"].notna() & both["match_id_old"].notna()
    is_same_result = (both["low"] == both["low_old"]) & (both["high"] == both["high_old"])
    if not has_scores:
        is_same_result = np.sign(both["low"] - both["high"]) == np.sign(both["low_old"] - both["high_old"])
    apart, days_apart = (both["time"] - both["time_old"]).abs(), (both["day"] - both["day_old"]) / DAY
    is_same_day = (days_apart == 0) | (both["local_day"] == both["local_day_old"])
    is_same_start = is_same_day & ~(apart > _SHORTEST_TURNAROUND)
    # One of the two may be in UTC and the other not, and so be on the day before or after.
    may_differ_in_zone = ~(both["is_utc"] & both["is_utc_old"]) & ~(apart > _WIDEST_OFFSET)
    later, earlier = (both["time"].where(days_apart * sign > 0, both["time_old"]) for sign in (1, -1))
    is_overnight = (later - later.dt.normalize() <= _LATEST_EVENING) | (
        earlier - earlier.dt.normalize() >= _EARLIEST_MORNING
    )
    is_overnight &= (days_apart.abs() == 1) & may_differ_in_zone

    taken: dict[int, int] = {}
    for same in (is_same_start, (is_same_day & may_differ_in_zone) | is_overnight | is_same_id):
        _match_up(both[is_same_result & same], taken)
    repeats = list(taken)
    is_free = ~both["at"].isin(taken) & ~both["at_old"].isin(taken.values())
    is_sure = is_same_start | (is_same_id & (days_apart.abs() <= 1)) | (is_overnight & apart.notna())
    left = both[is_free & is_sure]
    _match_up(left[~left.duplicated("at", keep=False)], taken)
    return Overlap(repeats, {at: taken[at] for at in list(taken)[len(repeats) :]})


def _candidates(known: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Each new row beside each known one of its pair that has its id or about its day, and no other id or round."""
    teams = Teams([*spellings(new), *spellings(known)])
    near = known["date"].between(new["date"].min() - 2 * DAY, new["date"].max() + 2 * DAY)
    if "match_id" in known and "match_id" in new:
        near |= known["match_id"].isin(new["match_id"].dropna())
    old = meetings(known[near], teams).assign(at=np.flatnonzero(near))
    fresh = meetings(new, teams).assign(at=range(len(new)))
    by_id = fresh.dropna(subset="match_id").merge(
        old.assign(match_id_old=old["match_id"]), on="match_id", suffixes=("", "_old")
    )
    if (by_id["pair"] != by_id["pair_old"]).any():  # they only number the rows of each file
        fresh, by_id = fresh.assign(match_id=None), by_id[:0]
    shifted = pd.concat(old.assign(day_old=old["day"], day=old["day"] + shift * DAY) for shift in (0, 1, -1))
    both = pd.concat([fresh.merge(shifted, on=["pair", "day"], suffixes=("", "_old")), by_id], ignore_index=True)
    for mark in ("match_id", "round"):
        both = both[both[mark].isna() | both[f"{mark}_old"].isna() | (both[mark] == both[f"{mark}_old"])]
    return both.drop_duplicates(["at", "at_old"])


def _match_up(candidates: pd.DataFrame, taken: dict[int, int]) -> None:
    """Each new row takes the first known one that is still free."""
    used = set(taken.values())
    for new, old in zip(candidates["at"].tolist(), candidates["at_old"].tolist(), strict=True):
        if new not in taken and old not in used:
            taken[new] = old
            used.add(old)


def own_days(fixtures: pd.DataFrame, timed: bool, known: pd.DataFrame) -> np.ndarray:
    """For each fixture, the earliest day on which the known matches may hold it; NaT where they cannot.

    Either table may be in UTC, so a match of the same two teams within a time zone's width may be the fixture.
    """
    found = np.full(len(fixtures), "NaT", "datetime64[D]")
    starts = fixtures["date"].to_numpy("datetime64[s]")
    if np.isnat(starts).all():
        return found
    dates = known["date"].to_numpy()
    near = known.iloc[slice(*np.searchsorted(dates, [np.nanmin(starts) - 2 * DAY, np.nanmax(starts) + 2 * DAY]))]
    teams = Teams([*spellings(fixtures), *spellings(near)])

    def by_pair(rows: pd.DataFrame, start: np.ndarray) -> pd.DataFrame:
        pair = _pairs(teams.index(rows["home_team"]), teams.index(rows["away_team"]), teams)
        return pd.DataFrame({"pair": pair, "day": days_of(start), "start": start, "at": range(len(rows))})

    own, played = by_pair(fixtures, starts), by_pair(near, kickoffs(near))
    is_listed = own.merge(played[played["start"] != played["day"]], on=["pair", "start"])["at_x"]
    before = own.assign(day=own["day"] - DAY).drop(index=is_listed).merge(played, on=["pair", "day"])
    has_time = before["start_y"] != before["day"]
    gap = before["start_x"] - before["start_y"].where(has_time, before["day"] + DAY)
    before = before[(has_time | timed) & (gap <= _WIDEST_OFFSET)]
    found[before["at_x"]] = days_of(before["day"])
    return found
