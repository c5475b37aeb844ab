"""A flat table of events: the kit's own, or an export of StatsBomb's with as little as team, time, type and place."""

import numpy as np
import pandas as pd
import pyarrow as pa

from kit._messages import KitError, count, quote, some, warn
from kit.results import Teams, distinct_teams, read_flags
from kit.tables import MISSING, Source, Table, is_path, name_key, read_dates, read_numbers, read_table

from ._geometry import CENTRE_SPOT, LENGTH, WIDTH
from ._saved import read_saved

# The events that show who has the ball. Duels, saves and the like come in pairs, or from the side without it.
ON_THE_BALL = ("pass", "carry", "take on", "clearance", "shot")
ROWS_AT_ONCE = 2**17  # enough to keep NumPy busy, and few enough to take little memory
_NAMES = {
    "team": ("team", "team.name", "team_name"),
    "time": ("time", "timestamp"),
    "type": ("type", "type.name", "type_name"),
    "x": ("location.x", "location_x", "x"),
    "y": ("location.y", "location_y", "y"),
    "match_id": ("match_id", "game_id"),
    "period": ("period", "period_id"),
    "date": ("date", "match_date"),
    "home_team": ("home_team", "home_team.home_team_name"),
    "away_team": ("away_team", "away_team.away_team_name"),
    "home_score": ("home_score",),
    "away_score": ("away_score",),
    "restart": ("restart",),
    "goal": ("goal",),
    "outcome": ("shot.outcome.name", "shot_outcome", "shot_outcome_name"),
    "pass_type": ("pass.type.name", "pass_type", "pass_type_name"),
}
_REQUIRED = ("team", "time", "type", "x", "y")
_TYPES = {name_key(kind): kind for kind in (*ON_THE_BALL, "own goal")} | {
    "owngoalagainst": "own goal",
    "dribble": "take on",
}
_RESTARTS = ("corner", "freekick", "goalkick", "kickoff", "throwin")
_CLOCK = r"^(?:(\d+):)?(\d+):(\d\d(?:[.,]\d*)?)$"
_PERIOD_STARTS = 60 * np.array([0, 45, 90, 105, 120], np.int16)  # seconds, on a clock that runs through the match
_LONGEST_PERIOD, _LONGER_THAN_EXTRA_TIME = 80 * 60, 25 * 60
_TIME = "the time into the period, as 00:02:40.501 or in seconds"
_OVER_THE_LINE = 5  # yards that a location may lie outside the pitch
_NEW_PERIOD = 600  # seconds that the clock falls back by, at least
_NEAR_THE_SPOT = 2.5  # yards


def read_flat(source: Source, date_format: str | None) -> pd.DataFrame:
    """The events under the kit's columns. What the table leaves out is worked out from its order, or left empty."""
    table = _read_cells(source)
    for role in _REQUIRED:
        if table.find(*_NAMES[role]) is None:
            table.require(_NAMES[role][0])
    at = {role: column for role, names in _NAMES.items() if (column := table.find(*names)) is not None}
    if not len(table):
        raise KitError(f"{table.name}: has a header but no rows; expected events")
    if ("home_team" in at) != ("away_team" in at):
        table.require("away_team" if "home_team" in at else "home_team")
    _pack(table, at)

    restart = _read_either(table, at, "restart", "pass_type", _RESTARTS)
    scored = _read_either(table, at, "goal", "outcome", ("goal",))
    events = pd.DataFrame(_read_sides(table, at) | _read_place(table, at) | {"restart": restart}, copy=False)
    events["time"] = _read_seconds(table, at["time"])
    spellings, codes = table.distinct(at["type"])
    events["type"] = _spread([_TYPES.get(name_key(kind).rstrip("."), kind.casefold()) for kind in spellings], codes)
    events["match_id"], events["period"] = _read_matches_and_periods(table, at, events)
    events["time"] = _into_the_period(table, at["time"], events)
    events["date"] = read_dates(table, at["date"], date_format) if "date" in at else pd.NaT
    for role in ("home_score", "away_score"):
        events[role] = read_numbers(table, at[role], missing="-").astype(np.float32) if role in at else np.nan
    if not at.keys() & {"goal", "outcome"}:
        scored = _goals_by_kick_off(events)
        warn(
            f"{table.name}: has no column 'goal' or 'shot.outcome.name', so a shot counts as a goal where the other "
            f"side then kicks off: {count(len(events[scored].drop_duplicates()), 'goal')}"
        )
    table.refuse(
        at["type"], scored & ~events["type"].isin(["shot", "own goal"]).to_numpy(), "a shot, since it is a goal"
    )
    events["goal"] = scored | (events["type"] == "own goal")
    _check_matches(table, at, events)
    _check_direction(table, at, events)
    return events


def _read_cells(source: Source) -> Table:
    if is_path(source) and (saved := read_saved(source)) is not None:
        return saved
    expected, numeric = [name for names in _NAMES.values() for name in names], ["time", *_NAMES["x"], *_NAMES["y"]]
    return read_table(source, name="events", expected=expected, numeric=numeric, repetitive=True, skip_others=True)


def _pack(table: Table, at: dict[str, int]) -> None:
    """Hold each column in one piece, which NumPy can share, and each value that repeats once."""
    for role, column in at.items():
        cells = table.columns[column]
        if pa.types.is_nested(cells.type) or pa.types.is_null(cells.type) or pa.types.is_boolean(cells.type):
            continue
        cells = cells if role in ("time", "x", "y") else cells.dictionary_encode()
        table.columns[column] = pa.chunked_array([cells.combine_chunks()])
    del cells
    pa.default_memory_pool().release_unused()


def _read_sides(table: Table, at: dict[str, int]) -> dict[str, pd.Series]:
    """Team names, each in the first of its spellings."""
    sides = {role: distinct_teams(table, at[role]) for role in ("home_team", "away_team", "team") if role in at}
    teams = Teams(name for names, _ in sides.values() for name in names)
    names = [*teams.names, ""]  # the same in each column, so that they compare
    spelt = {role: _spread(names, teams.index(own)[codes]) for role, (own, codes) in sides.items()}
    table.refuse(at["team"], (spelt["team"] == "").to_numpy(), "a team")
    return dict.fromkeys(("home_team", "away_team"), _spread(names, np.full(len(table), len(teams), np.int32))) | spelt


def _spread(values: list[str], codes: np.ndarray) -> pd.Series:
    """Each row's value, as a category."""
    distinct = pd.Categorical(values)
    return pd.Series(pd.Categorical.from_codes(distinct.codes[codes], dtype=distinct.dtype))


def _read_place(table: Table, at: dict[str, int]) -> dict[str, np.ndarray]:
    x, y = (read_numbers(table, at[axis], missing="-") for axis in "xy")
    centred = (y < -_OVER_THE_LINE).any()
    y = y if centred else y - WIDTH / 2
    table.refuse(at["x"], abs(x - LENGTH / 2) > LENGTH / 2 + _OVER_THE_LINE, "0 to 120, as on StatsBomb's pitch")
    wanted = "-40 to 40, since some are negative" if centred else "0 to 80, as on StatsBomb's pitch"
    table.refuse(at["y"], abs(y) > WIDTH / 2 + _OVER_THE_LINE, wanted)
    if (x >= 0).sum() > 1000 and np.nanmax(x) < 110:
        raise KitError(f"{table.name}: found x only up to {np.nanmax(x):g}, expected a pitch of 120 by 80 yards")
    return {"x": x, "y": y}


def _read_seconds(table: Table, column: int) -> np.ndarray:
    cells = table.columns[column].to_pandas()
    if cells.dtype.kind == "m":
        seconds = cells.dt.total_seconds().to_numpy()
    elif cells.dtype.kind in "iuf" or not (text := table.text(column).to_pandas()).str.contains(":").any():
        seconds = read_numbers(table, column)
    else:
        hours, minutes, rest = (part for _, part in text.str.extract(_CLOCK).items())
        hours = hours.fillna("0").replace("", "0").astype(float)
        seconds = (3600 * hours + 60 * minutes.astype(float) + rest.str.replace(",", ".").astype(float)).to_numpy()
    table.refuse(column, ~(seconds >= 0), _TIME)
    return seconds


def _read_matches_and_periods(table: Table, at: dict[str, int], events: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Without their own columns, a period starts where the clock falls back, and a match after two periods."""
    period = pd.Series(read_numbers(table, at["period"])) if "period" in at else None
    if period is not None:
        table.refuse(at["period"], ~period.isin(range(1, 6)).to_numpy(), "a period from 1 to 5")
    if period is not None and "match_id" in at:
        return _read_match_ids(table, at["match_id"]), period.astype(np.int8)
    # StatsBomb has stray events with a time of zero, which the median passes over.
    falls = events["time"].rolling(5, min_periods=1, center=True).median().diff() < -_NEW_PERIOD
    if "match_id" in at:
        match = _read_match_ids(table, at["match_id"])
    elif "date" in at and "home_team" in at:
        dates, home = _spread(*table.distinct(at["date"])), events["home_team"]
        codes = dates.groupby([dates, home], observed=True, sort=False).ngroup()
        firsts = codes.drop_duplicates().index
        match = _spread([f"{day} {team}" for day, team in zip(dates[firsts], home[firsts], strict=True)], codes)
    elif period is not None:
        match = 1 + (period.diff() < 0).cumsum()
    else:
        is_half = events["time"].groupby(falls.cumsum()).max() > _LONGER_THAN_EXTRA_TIME
        match = falls.cumsum().map((is_half.cumsum() + 1) // 2).clip(lower=1)
    if period is None:
        period = 1 + (falls & match.duplicated()).groupby(match, observed=True).cumsum()
        table.refuse(at["time"], (period > 5).to_numpy(), "at most five periods in a match; add a column period")
    if "period" not in at or not at.keys() & {"match_id", "date"}:
        backward = (events["time"].diff() < -1) & (match == match.shift())
        if backward.mean() > 0.05:
            table.refuse(at["time"], backward.to_numpy(), "events in the order of play, or columns match_id and period")
    return match.astype("category").cat.rename_categories(str), period.astype(np.int8)


def _read_match_ids(table: Table, column: int) -> pd.Series:
    ids, codes = distinct_teams(table, column)
    table.refuse(column, np.isin(ids, MISSING)[codes], "the match's id")
    return _spread(ids, codes)


def _into_the_period(table: Table, column: int, events: pd.DataFrame) -> pd.Series:
    """A clock may also run on through the match, so that the second half starts at 45:00."""
    start = _PERIOD_STARTS[events["period"] - 1]
    seconds = events["time"] - start if (events["time"] >= start).all() else events["time"]
    table.refuse(column, (seconds > _LONGEST_PERIOD).to_numpy(), _TIME)
    return seconds


def _read_either(table: Table, at: dict[str, int], flag: str, label: str, meaning: tuple[str, ...]) -> np.ndarray:
    """A column of true and false, or else where StatsBomb's label is one of `meaning`."""
    if flag in at:
        return read_flags(table, at[flag]) == 1
    if label not in at:
        return np.zeros(len(table), bool)
    labels, codes = table.distinct(at[label])
    return np.array([name_key(text) in meaning for text in labels])[codes]


def _goals_by_kick_off(events: pd.DataFrame) -> np.ndarray:
    half = ["match_id", "period"]
    played = events[events["type"].isin(["pass", "shot", "own goal"])].sort_values([*half, "time"], kind="stable")
    then = played.groupby(half, observed=True)[["team", "type", "x", "y"]].shift(-1)
    from_the_spot = np.hypot(then["x"] - CENTRE_SPOT[0], then["y"]) < _NEAR_THE_SPOT
    kick_off = (then["type"] == "pass") & (then["team"] != played["team"]) & from_the_spot
    return (kick_off & (played["type"] == "shot")).reindex(events.index, fill_value=False).to_numpy(bool)


def _check_matches(table: Table, at: dict[str, int], events: pd.DataFrame) -> None:
    if "date" in at:
        table.refuse(at["date"], (events["date"].isna() & events["date"].notna().any()).to_numpy(), "a date")
    # Each combination once, at its first row: a sound table has two for each match.
    roles = ["match_id", "date", "home_team", "away_team", "team"]
    parts = (events.iloc[first : first + ROWS_AT_ONCE] for first in range(0, len(events), ROWS_AT_ONCE))
    facts = pd.concat(part[roles].drop_duplicates() for part in parts).drop_duplicates()
    by_match = facts.groupby("match_id", observed=True, sort=False)

    def refuse(role: str, bad: pd.Series, wanted: str) -> None:
        if bad.any():
            table.refuse(at[role], events.index.isin(facts.index[bad]), wanted)

    for role in [role for role in ("date", "home_team", "away_team") if role in at]:
        differs = facts[role].notna() & (facts[role] != by_match[role].transform("first"))
        refuse(role, differs, "the same value as in the match's first row")
    plays = (facts["team"] == facts["home_team"]) | (facts["team"] == facts["away_team"])
    refuse("team", ~plays & (facts["home_team"] != ""), "the match's home or away team")
    sides = by_match["team"].nunique()
    if (sides != 2).any():
        match = (sides != 2).idxmax()
        found = some(by_match.get_group(match)["team"].unique().tolist())
        hint = "" if "match_id" in at else "; add a column match_id"
        raise KitError(f"{table.name}: match {quote(match)} has events of {found}, expected two teams{hint}")


def _check_direction(table: Table, at: dict[str, int], events: pd.DataFrame) -> None:
    shots = (events["type"] == "shot").to_numpy()
    backward = shots & (events["x"] < LENGTH / 2).to_numpy()
    if backward.sum() > max(2, shots.sum() / 5):
        table.refuse(at["x"], backward, "a shot near x = 120, with each event seen from its own team, attacking there")
