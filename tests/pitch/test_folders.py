"""Providers' folders: small ones written here, and real matches where they are at hand."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from kit import KitError, KitWarning
from kit.pitch import ball_moves, read_events

kloppy = pytest.importorskip("kloppy")

HOME, AWAY = 1, 2
KINDS = {
    "Simple pass": (8, 85),
    "Shot": (10, 100),
    "Reflexes": (9, 90),
    "Goal kick": (3, 34),
    "Corner": (3, 30),
    "Clearance": (7, 71),
    "Penalty": (3, 35),
}
PLAY = [
    ("1H", 0, HOME, "Simple pass", (50, 50), []),
    ("1H", 4, HOME, "Simple pass", (84, 19), []),
    ("1H", 6, HOME, "Shot", (90, 50), [101]),
    ("1H", 7, AWAY, "Reflexes", (100, 100), [101]),
    ("1H", 60, AWAY, "Simple pass", (50, 50), []),
    ("1H", 63, AWAY, "Shot", (84, 50), []),
    ("1H", 90, HOME, "Goal kick", (0, 0), []),
    ("1H", 95, AWAY, "Simple pass", (16, 81), [1401]),
    ("2H", 10, AWAY, "Corner", (100, 100), []),
    ("2H", 12, HOME, "Clearance", (6, 50), [102, 1401]),
    ("2H", 80, HOME, "Corner", (100, 0), [101]),
    ("P", 5, AWAY, "Penalty", (90, 50), [101]),
]


@pytest.fixture
def wyscout(write):
    def folder(play=PLAY, score=(2, 1)):
        teams = [{"wyId": AWAY, "name": r"Alav\u00e9s"}, {"wyId": HOME, "name": "Leeds"}]
        sides = {
            str(team): {"teamId": team, "side": side, "score": goals}
            for team, side, goals in ((AWAY, "away", score[1]), (HOME, "home", score[0]))
        }
        events = [
            {
                "id": number,
                "matchPeriod": period,
                "eventSec": second,
                "teamId": team,
                "playerId": 0,
                "eventId": KINDS[kind][0],
                "subEventId": KINDS[kind][1],
                "subEventName": kind,
                "positions": [{"x": x, "y": y}] * 2,
                "tags": [{"id": tag} for tag in tags],
            }
            for number, (period, second, team, kind, (x, y), tags) in enumerate(play)
        ]
        named = {team["wyId"]: {"team": {"officialName": f"{team['name']} FC"}} for team in teams}
        content = {"events": events, "teams": named, "players": {HOME: [], AWAY: []}}
        write(gzip.compress(json.dumps(content).encode()), "wyscout/events/7.json.gz")
        write(json.dumps(teams), "wyscout/teams.json")
        listing = [{"wyId": 7, "dateutc": "2018-05-13 14:00:00", "teamsData": sides}]
        return write(json.dumps(listing), "wyscout/matches_Here.json").parent

    return folder


def as_published(folder, change=lambda events: events):
    """One list of all matches' events, in place of a file for each."""
    events = []
    for file in sorted((folder / "events").iterdir()):
        match = int(file.name.partition(".")[0])
        events += [event | {"matchId": match} for event in json.loads(gzip.decompress(file.read_bytes()))["events"]]
    shutil.rmtree(folder / "events")
    (listing,) = folder.glob("matches_*.json")
    file = listing.with_name(listing.name.replace("matches", "events"))
    file.write_text(json.dumps(change(events)))
    return file


def test_wyscouts_own_download_reads_as_its_matches_do(wyscout):
    folder = wyscout()
    expected = read_events(folder).table
    file = as_published(folder, lambda events: [event | {"playerId": 99} for event in events])
    for source in (folder, file):
        pd.testing.assert_frame_equal(read_events(source).table, expected)
    with pytest.raises(KitError, match="is also an input"):
        read_events(folder).save(file)
    for name in ("events", "matches"):  # as unzipping each archive into its own folder leaves them
        (folder / name).mkdir()
        (folder / f"{name}_Here.json").rename(folder / name / f"{name}_Here.json")
    for source in (folder, folder / "events" / file.name):
        pd.testing.assert_frame_equal(read_events(source).table, expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda events: events + events, "left out 12 repeated events"),
        (lambda events: [*events, events[0] | {"matchId": 8}], "left out 1 unlisted match: '8'"),
    ],
)
def test_what_a_download_has_too_much_is_left_out(wyscout, change, message):
    with pytest.warns(KitWarning, match=message):
        events = read_events(as_published(wyscout(), change))
    assert events.matches[["home_goals", "away_goals"]].to_numpy().tolist() == [[2, 1]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda events: {"events": events}, "found no list"),
        (lambda events: [*events, {"id": 1}], "entry 13: found no 'matchId'"),
        (lambda events: [events[0] | {"teamId": 5}], r"events_Here.json, match 7: cannot be read \(KeyError: '5'"),
        (lambda events: [], "has no events of the matches"),
    ],
)
def test_a_broken_download_is_one_error(wyscout, change, message):
    with pytest.raises(KitError, match=message):
        read_events(as_published(wyscout(), change))


def test_a_competitions_file_names_the_list_that_it_needs(write):
    with pytest.raises(KitError, match=r"expected matches_England\.json and teams\.json beside it"):
        read_events(write("[]", "events_England.json"))


def test_wyscouts_sides_goals_and_places(wyscout):
    events = read_events(wyscout())
    match = events.matches.loc["7"]
    assert match[["date", "home_team", "away_team"]].tolist() == [pd.Timestamp("2018-05-13"), "Leeds", "Alavés"]
    assert match[["home_goals", "away_goals", "home_shots", "away_shots"]].tolist() == [2, 1, 2, 1]
    table = events.table
    assert table["type"][table["goal"]].tolist() == ["shot", "own goal", "shot"]
    assert table["time"][table["restart"]].tolist() == [90, 10, 80]
    places = [[60, 0], [102, -22], [108, 0], [np.nan, np.nan], [60, 0], [102, 0], [6, 0], [18, 22], [120, 40]]
    np.testing.assert_array_equal(table[["x", "y"]][:9], places)


def test_moves_follow_the_ball_through_turnovers_and_stoppages(wyscout):
    moves = ball_moves(read_events(wyscout()))
    assert moves[["side", "seconds", "to_x", "to_y", "lost", "shot", "goal", "after_miss"]].to_numpy().tolist() == [
        [0, 4, 102, -22, False, False, False, False],
        [0, 2, 108, 0, False, True, True, False],
        [1, 3, 102, 0, False, True, False, False],
        [1, 3, 114, 0, True, False, False, True],
        [0, 5, 102, -22, True, False, False, False],
    ]


@pytest.mark.parametrize("home_score", [0, 1])
def test_a_goal_that_only_the_keeper_shows_counts_where_the_score_agrees(wyscout, home_score):
    events = read_events(wyscout([*PLAY[:2], *PLAY[3:6]], score=(home_score, 0)))
    assert events.matches["home_goals"].tolist() == [home_score]


def test_a_score_that_the_goals_do_not_give_is_reported(wyscout):
    with pytest.warns(KitWarning, match="stated score of 1 match: '7'"):
        assert read_events(wyscout(score=(2, 2))).mismatches.index.tolist() == ["7"]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("events/7.json.gz", b"{}", r"7.json.gz: cannot be read \(KeyError.*as kloppy reads"),
        ("events/7.json.gz", gzip.compress(b"{}", mtime=0)[:-4], "cut short"),
        ("events/7.json.gz", None, "has no events of the matches"),
        ("teams.json", None, "teams.json: cannot be read"),
        ("matches_Here.json", b"<html>", "expected Wyscout's list of matches"),
        ("matches_Here.json", None, "has no list of matches"),
    ],
)
def test_a_broken_folder_is_one_error(wyscout, file, content, message):
    folder = wyscout()
    (folder / file).unlink() if content is None else (folder / file).write_bytes(content)
    with pytest.raises(KitError, match=message):
        read_events(folder)


def test_the_table_never_replaces_a_file_of_its_folder(wyscout):
    folder = wyscout()
    with pytest.raises(KitError, match="is also an input"):
        read_events(folder).save(folder / "teams.json")


def test_real_wyscout_matches_give_their_scores_on_all_cores(data, tmp_path, monkeypatch):
    monkeypatch.setattr("kit.pitch._providers._FEWEST_FOR_WORKERS", 2)
    (tmp_path / "events").mkdir()
    # One goal here has no shot, and one keeper's event claims a goal that never was.
    for name in ("teams.json", "matches_England.json", "events/2499781.json.gz", "events/2499988.json.gz"):
        shutil.copyfile(data / "wyscout" / name, tmp_path / name)
    with pytest.warns(KitWarning, match="left out 378 matches"):
        events = read_events(tmp_path)
    assert events.matches[["home_goals", "away_goals"]].to_numpy().tolist() == [[0, 1], [2, 0]]
    with pytest.warns(KitWarning, match="left out 378 matches"):
        pd.testing.assert_frame_equal(read_events(as_published(tmp_path)).table, events.table)


def test_a_statsbomb_match_reads_alike_from_its_folder_and_from_the_talks_five_columns(write):
    samples = Path(kloppy.__file__).parent / "tests" / "files"
    if not (samples / "statsbomb_3788741_event.json").exists():
        pytest.skip("this kloppy holds no sample matches")
    raw = (samples / "statsbomb_3788741_event.json").read_bytes()
    listed = {"match_id": 1, "match_date": "2021-06-11", "home_score": 0, "away_score": 3}
    listed |= {"home_team": {"home_team_name": "Turkey"}, "away_team": {"away_team_name": "Italy"}}
    write(json.dumps([listed]), "open/matches/55/43.json")
    write((samples / "statsbomb_3788741_lineup.json").read_bytes(), "open/lineups/1.json")
    whole = read_events(write(raw, "open/events/1.json").parents[1])

    rows = [
        (e["team"]["name"], e["timestamp"], e["type"]["name"], *e.get("location", [None] * 2)[:2])
        for e in json.loads(raw)
    ]
    with pytest.warns(KitWarning, match="kicks off: 2 goals"):  # the third is an own goal
        flat = read_events(pd.DataFrame(rows, columns=["team", "time", "type", "location.x", "location.y"]))
    for events in (whole, flat):
        counts = events.matches[["home_goals", "away_goals", "home_shots", "away_shots"]]
        assert counts.to_numpy().tolist() == [[0, 3, 3, 24]]
    columns = ["side", "minute", "x", "y", "to_x", "to_y", "lost"]
    to_shots = (ball_moves(events).query("shot")[columns].reset_index(drop=True) for events in (whole, flat))
    pd.testing.assert_frame_equal(*to_shots, atol=0.11)
