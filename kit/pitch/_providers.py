"""StatsBomb's and Wyscout's folders, read through kloppy."""

import gc
import io
import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kit._messages import KitError, count, some, warn
from kit._progress import progress_bar
from kit.tables import read_bytes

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


class _Event(NamedTuple):
    period: int
    time: float
    team: str
    type: str
    x: float
    y: float
    restart: bool
    goal: bool


def read_folder(folder: Path, *, progress: bool) -> tuple[pd.DataFrame, list[Path]]:
    """The events of every listed match that has a file, and all the files that they came from."""
    if listings := sorted(folder.glob("matches/*/*.json*")):
        jobs = [job for listing in listings for job in _statsbomb_jobs(folder, listing)]
    elif listings := sorted(folder.glob("matches*.json*")):
        jobs = [job for listing in listings for job in _wyscout_jobs(folder, listing)]
    else:
        raise KitError(
            f"{folder}: has no list of matches; expected matches/COMPETITION/SEASON.json as in StatsBomb's open data, "
            "or Wyscout's matches_NAME.json, beside a folder events"
        )
    listed = {job.match.match_id: job for job in jobs}
    jobs = [job for job in listed.values() if job.events]
    if not jobs:
        raise KitError(f"{folder}: has no events of the matches that it lists; expected events/MATCH_ID.json")
    if missing := [name for name, job in listed.items() if not job.events]:
        warn(f"{folder}: left out {count(len(missing), 'match', 'matches')} without a file of events: {some(missing)}")
    if not find_spec("kloppy") or not find_spec("joblib"):
        raise KitError(f"{folder}: reading it needs kloppy; install the kit's extra `pitch`, or read a saved table")
    from joblib import Parallel, delayed

    workers = Parallel(-1 if len(jobs) >= _FEWEST_FOR_WORKERS else 1, return_as="generator")
    tables = []
    with progress_bar("reading events", "match", len(jobs), progress) as bar:
        for table in workers(delayed(_read_match)(job) for job in jobs):
            tables.append(table)
            bar.update()
    facts = pd.DataFrame([job.match for job in jobs])
    facts = facts.take(np.repeat(np.arange(len(jobs)), [len(table) for table in tables])).reset_index(drop=True)
    files = [*listings, _find(folder, "teams"), *(file for job in jobs for file in (job.events, job.lineups))]
    return facts.join(pd.concat(tables, ignore_index=True)), [file for file in files if file]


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


def _wyscout_jobs(folder: Path, listing: Path) -> Iterator[_Job]:
    teams = _find(folder, "teams") or folder / "teams.json"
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
            yield _Job(facts, names, _find(folder / "events", name), None)


def _read_match(job: _Job) -> pd.DataFrame:
    assert job.events
    with _blaming(job.events, "a match's events as kloppy reads them"), warnings.catch_warnings(), _no_collection():
        warnings.simplefilter("ignore")  # kloppy's, about players' positions
        if job.lineups:
            table = _read_statsbomb(job.events, job.lineups, job.names)
        else:
            table = _read_wyscout(job.events, job.names, job.match)
    if strangers := sorted(set(table["team"]) - {job.match.home_team, job.match.away_team}):
        raise KitError(f"{job.events}: found events of {some(strangers)}, expected {some(list(job.names.values()))}")
    return table


def _read_statsbomb(events: Path, lineups: Path, names: dict[str, str]) -> pd.DataFrame:
    from kloppy import statsbomb

    read = statsbomb.load(_open(events), _open(lineups), coordinates="statsbomb")
    table = pd.DataFrame([_plain(event, names) for event in read.events])
    return table.assign(y=table["y"] - WIDTH / 2)


def _read_wyscout(events: Path, names: dict[str, str], match: _Match) -> pd.DataFrame:
    from kloppy import wyscout

    read = wyscout.load(_open(events), coordinates="wyscout", data_version="V2")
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
def _blaming(file: Path, wanted: str) -> Iterator[None]:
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
