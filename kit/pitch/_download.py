"""Wyscout's own download has one file for a competition's events. kloppy reads one match at a time."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from kit._messages import KitError, count, warn
from kit.tables import read_bytes

_NO_PLAYER = 0  # the kit has no use for players, so players.json is not needed


def events_by_match(file: Path) -> dict[str, list[str]]:
    """The events of each match id, each as JSON text, which takes a quarter of the memory of its objects."""
    matches: dict[str, dict[int, str]] = defaultdict(dict)

    def put_aside(entry: dict[str, Any]) -> dict[str, Any] | None:
        if "matchId" not in entry:  # a tag or a position
            return entry
        # A few events have no end position, which kloppy requires of a goalkeeper's save.
        entry.update(playerId=_NO_PLAYER, positions=(2 * entry["positions"])[:2])
        matches[str(int(entry["matchId"]))].setdefault(entry["id"], json.dumps(entry, separators=(",", ":")))
        return None

    entries = json.loads(read_bytes(file).to_pybytes(), object_hook=put_aside)
    if not isinstance(entries, list):
        raise KitError(f"{file}: found no list, expected Wyscout's list of a competition's events")
    if strays := [number for number, entry in enumerate(entries, 1) if entry is not None]:
        raise KitError(f"{file}, entry {strays[0]:,}: found no 'matchId', expected one of Wyscout's events")
    if repeats := len(entries) - sum(map(len, matches.values())):
        warn(f"{file}: left out {count(repeats, 'repeated event')}")
    return {match: list(events.values()) for match, events in matches.items()}


def as_match_file(events: list[str], teams: dict[str, str]) -> bytes:
    """What kloppy reads, from a match's events and the names of its teams by their ids."""
    named = json.dumps({team: {"team": {"officialName": name}} for team, name in teams.items()})
    players = json.dumps({team: [] for team in teams})
    return f'{{"teams": {named}, "players": {players}, "events": [{",".join(events)}]}}'.encode()
