"""StatsBomb's and Wyscout's folders, read through kloppy."""

import gc
import glob
import io
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from kit._messages import KitError, count, some, warn
from kit._progress import progress_bar
from kit.tables import read_bytes

from ._download import as_match_file, events_by_match
from ._geometry import WIDTH

_FEWEST_FOR_WORKERS = 16  # starting them takes as long as reading that many matches
_WYSCOUT_GOAL, _WYSCOUT_OWN_GOAL = 101, 102
_NEARBY_EVENTS = 5
_WYSCOUT_GOAL_KICK = (6, 50)
# The pitch's markings in Wyscout's units and in yards. kloppy's conversion, event by event, would triple the time.
_MARKINGS = {
    "x": ([0, 6, 10, 16, 50, 84, 90, 94, 100], [0, 6, 12, 18, 60, 102, 108, 114, 120]),
    "y": ([0, 19, 37, 45, 55, 63, 81, 100], [-40, -22, -10, -4, 4, 10, 22, 40]),
}


class _Match(NamedTuple):
    match_id: str
    date: pd.Timestamp
    home_team: str
    away_team: str
    home_score: int
    away_score: int


class _Job(NamedTuple):
    match: _Match
    names: dict[str, str]  # by the provider's team id
    events: Path | None
    lineups: Path | None  # StatsBomb's only
    shared: bool = False  # `events` holds the whole competition


class _Event(NamedTuple):
    period: int
    time: float
    team: str
    type: str
    x: float
    y: float
    restart: bool
    goal: bool


def is_competition(path: Path) -> bool:
    """Whether this is named as Wyscout's file of one competition's events is."""
    return path.is_file() and path.match("events_*.json*")


def read_folder(source: Path, *, progress: bool) -> tuple[pd.DataFrame, list[Path]]:
    """The events of every listed match that has any, in a folder or one competition's file, and all the files read."""
    jobs, files = _list_matches(source)
    listed = {job.match.match_id: job for job in jobs}
    jobs = [job for job in listed.values() if job.events]
    if jobs and not (find_spec("kloppy") and find_spec("joblib")):
        raise KitError(f"{source}: reading it needs kloppy; install the kit's extra `pitch`, or read a saved table")
    tables = {}
    with progress_bar("reading events", "match", len(jobs), progress) as bar:
        for shared, group in groupby(jobs, lambda job: job.events if job.shared else None):
            for name, table in _read_matches(list(group), shared):
                tables[name] = table
                bar.update()
    if not tables:
        raise KitError(
            f"{source}: has no events of the matches that it lists; expected events/MATCH_ID.json, "
            "or Wyscout's events_NAME.json for each matches_NAME.json, unzipped"
        )
    if missing := [name for name in listed if name not in tables]:
        warn(f"{source}: left out {count(len(missing), 'match', 'matches')} without events: {some(missing)}")
    files += dict.fromkeys(file for job in jobs for file in (job.events, job.lineups) if file)
    return _joined([listed[name].match for name in tables], list(tables.values())), files


def _list_matches(source: Path) -> tuple[list[_Job], list[Path]]:
    """A job for each listed match, and the files that name the matches and teams."""
    folder, name = source, "*.json*"
    if source.is_file():
        folder = source.absolute().parent
        name = glob.escape(source.name.removeprefix("events").partition(".json")[0]) + ".json*"
        if folder.name == "events" and not _find(folder, "teams"):
            folder = folder.parent
    elif listings := sorted(folder.glob("matches/*/*.json*")):
        return [job for listing in listings for job in _statsbomb_jobs(folder, listing)], listings
    # Wyscout's matches.zip and events.zip may each have been unzipped into a folder of its name.
    listings = sorted([*folder.glob(f"matches{name}"), *folder.glob(f"matches/matches{name}")])
    if not listings:
        wanted = (
            f"{source.name.replace('events', 'matches', 1)} and teams.json beside it"
            if source.is_file()
            else "matches/COMPETITION/SEASON.json as in StatsBomb's open data, or Wyscout's matches_NAME.json, unzipped"
        )
        raise KitError(f"{source}: has no list of matches; expected {wanted}")
    teams = _find(folder, "teams") or folder / "teams.json"
    only = source if source.is_file() else None
    return [job for listing in listings for job in _wyscout_jobs(folder, listing, teams, only)], [*listings, teams]


def _read_matches(jobs: list[_Job], shared: Path | None) -> Iterator[tuple[str, pd.DataFrame]]:
    """Each match's id and events, from its own file or else from the one that these matches share."""
    from joblib import Parallel, delayed

    if shared:
        with _blaming(shared, "Wyscout's list of a competition's events"), _no_collection():
            found = events_by_match(shared)
        if unlisted := sorted(found.keys() - {job.match.match_id for job in jobs}):
            warn(f"{shared}: left out {count(len(unlisted), 'unlisted match', 'unlisted matches')}: {some(unlisted)}")
        jobs = [job for job in jobs if job.match.match_id in found]
    contents = (as_match_file(found.pop(job.match.match_id), job.names) if shared else None for job in jobs)
    workers = Parallel(-1 if len(jobs) >= _FEWEST_FOR_WORKERS else 1, return_as="generator")
    tables = workers(delayed(_read_match)(job, content) for job, content in zip(jobs, contents, strict=True))
    yield from zip((job.match.match_id for job in jobs), tables, strict=True)


def _joined(matches: list[_Match], tables: list[pd.DataFrame]) -> pd.DataFrame:
    """One table, with each match's facts beside its events, and text as categories."""
    facts = pd.DataFrame(matches).astype(dict.fromkeys(("match_id", "home_team", "away_team"), "category"))
    facts = facts.take(np.repeat(np.arange(len(matches)), [len(table) for table in tables])).reset_index(drop=True)
    for name in _Event._fields:
        parts = [table[name] for table in tables]
        facts[name] = union_categoricals(parts) if name in ("team", "type") else np.concatenate(parts)
    return facts


def _statsbomb_jobs(folder: Path, listing: Path) -> Iterator[_Job]:
    with _blaming(listing, "StatsBomb's list of matches"):
        for match in json.load(_open(listing)):
            name = str(int(match["match_id"]))
            teams = [match[f"{side}_team"][f"{side}_team_name"] for side in ("home", "away")]
            if events := _find(folder / "events", name):
                scores = int(match["home_score"]), int(match["away_score"])
            else:  # perhaps not played yet
                scores = 0, 0
            ids = [str(match[f"{side}_team"].get(f"{side}_team_id")) for side in ("home", "away")]
            lineups = _find(folder / "lineups", name) or folder / "lineups" / f"{name}.json"
            facts = _Match(name, _day(match["match_date"]), teams[0], teams[1], *scores)
            yield _Job(facts, dict(zip(ids, teams, strict=True)), events, lineups)


def _wyscout_jobs(folder: Path, listing: Path, teams: Path, only: Path | None) -> Iterator[_Job]:
    stem = listing.name.partition(".json")[0].replace("matches", "events", 1)
    shared = only or _find(folder, stem) or _find(folder / "events", stem)
    with _blaming(teams, "Wyscout's list of teams"):
        known = {str(team["wyId"]): _unescaped(team["name"]) for team in json.load(_open(teams))}
    with _blaming(listing, "Wyscout's list of matches, among the teams of teams.json"):
        for match in json.load(_open(listing)):
            name = str(int(match["wyId"]))
            home, away = sorted(match["teamsData"].values(), key=lambda side: side["side"] != "home")
            names = {str(side["teamId"]): known[str(side["teamId"])] for side in (home, away)}
            home_team, away_team = names.values()
            scores = [max(int(side["score"]), int(side.get("scoreET", 0))) for side in (home, away)]
            facts = _Match(name, _day(match["dateutc"]), home_team, away_team, *scores)
            yield _Job(facts, names, shared or _find(folder / "events", name), None, bool(shared))


def _read_match(job: _Job, content: bytes | None) -> pd.DataFrame:
    assert job.events
    place = f"{job.events}, match {job.match.match_id}" if content else job.events
    with _blaming(place, "a match's events as kloppy reads them"), warnings.catch_warnings(), _no_collection():
        warnings.simplefilter("ignore")  # kloppy's, about players' positions
        if job.lineups:
            table = _read_statsbomb(job.events, job.lineups, job.names)
        else:
            table = _read_wyscout(io.BytesIO(content) if content else _open(job.events), job.names, job.match)
    if strangers := sorted(set(table["team"]) - {job.match.home_team, job.match.away_team}):
        raise KitError(f"{place}: found events of {some(strangers)}, expected {some(list(job.names.values()))}")
    return table.astype({"team": "category", "type": "category"})


def _read_statsbomb(events: Path, lineups: Path, names: dict[str, str]) -> pd.DataFrame:
    from kloppy import statsbomb

    read = statsbomb.load(_open(events), _open(lineups), coordinates="statsbomb")
    table = pd.DataFrame([_plain(event, names) for event in read.events])
    return table.assign(y=table["y"] - WIDTH / 2)


def _read_wyscout(events: io.BytesIO, names: dict[str, str], match: _Match) -> pd.DataFrame:
    from kloppy import wyscout

    read = wyscout.load(events, coordinates="wyscout", data_version="V2")
    # kloppy gives some events twice, such as a pass that also intercepts.
    last = {event.raw_event["id"]: event for event in read.events if event.event_type.name != "CARD"}
    rows = [_mend_wyscout(_plain(event, names), event.raw_event) for event in last.values()]
    tagged = [at for at, event in enumerate(last.values()) if {"id": _WYSCOUT_GOAL} in event.raw_event["tags"]]
    rows += _unrecorded_goals(rows, tagged, match)
    table = pd.DataFrame(rows)
    return table.assign(**{axis: np.interp(table[axis], *marks) for axis, marks in _MARKINGS.items()})


def _plain(event: Any, names: dict[str, str]) -> _Event:
    result = getattr(event.result, "name", "")
    kind = event.event_name if event.event_type.name == "GENERIC" else event.event_type.name
    x, y = (event.coordinates.x, event.coordinates.y) if event.coordinates else (np.nan, np.nan)
    return _Event(
        event.period.id,
        event.timestamp.total_seconds(),
        names.get(event.team.team_id, event.team.name),
        "own goal" if result == "OWN_GOAL" else kind.lower().replace("_", " "),
        x,
        y,
        restart=any(type(qualifier).__name__ == "SetPieceQualifier" for qualifier in event.qualifiers or ()),
        goal=result in ("GOAL", "OWN_GOAL"),
    )


def _mend_wyscout(event: _Event, raw: dict[str, Any]) -> _Event:
    """What kloppy leaves in Wyscout's tags, and the corners that stand for no location."""
    tags = {tag["id"] for tag in raw["tags"]}
    if raw["subEventName"] == "Goal kick":
        event = event._replace(x=_WYSCOUT_GOAL_KICK[0], y=_WYSCOUT_GOAL_KICK[1])
    elif raw["subEventName"] != "Corner" and (raw["positions"][0]["x"], raw["positions"][0]["y"]) in (
        (0, 0),
        (100, 100),
    ):
        event = event._replace(x=np.nan, y=np.nan)
    if _WYSCOUT_OWN_GOAL in tags:
        return event._replace(type="own goal", goal=True)
    if _WYSCOUT_GOAL in tags and event.type == "pass":  # straight from a corner; the beaten keeper has the tag too
        return event._replace(type="shot", goal=True)
    return event


def _unrecorded_goals(rows: list[_Event], tagged: list[int], match: _Match) -> list[_Event]:
    """Goals that only the beaten keeper's event shows. That tag is sometimes false, so the score must agree."""
    found = []
    for team, score in ((match.home_team, match.home_score), (match.away_team, match.away_score)):
        goals = sum(row.goal and (row.team == team) != (row.type == "own goal") for row in rows)
        lone = [
            rows[at]._replace(team=team, type="shot", x=np.nan, y=np.nan, goal=True)
            for at in tagged
            if rows[at].team != team and not any(row.goal for row in rows[max(at - _NEARBY_EVENTS, 0) : at + 1])
        ]
        found += lone if goals + len(lone) == score else []
    return found


@contextmanager
def _blaming(file: Path | str, wanted: str) -> Iterator[None]:
    try:
        yield
    except KitError:
        raise
    except Exception as error:  # kloppy checks nothing, so a bad file can raise anything
        raise KitError(f"{file}: cannot be read ({type(error).__name__}: {error}); expected {wanted}") from error


@contextmanager
def _no_collection() -> Iterator[None]:
    """A match makes many objects and no garbage until it is read, so collecting would take a third of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _find(folder: Path, stem: str) -> Path | None:
    return next((file for suffix in (".json", ".json.gz") if (file := folder / (stem + suffix)).is_file()), None)


def _open(file: Path) -> io.BytesIO:
    return io.BytesIO(read_bytes(file))


def _day(text: str) -> pd.Timestamp:
    return pd.Timestamp.fromisoformat(text).normalize()


def _unescaped(name: str) -> str:
    r"""Wyscout's names are escaped twice.

    >>> _unescaped(r"Alav\u00e9s")
    'Alavés'
    """
    return re.sub(r"\\u([0-9a-f]{4})", lambda code: chr(int(code[1], 16)), name)
