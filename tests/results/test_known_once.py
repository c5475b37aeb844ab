"""A match is known once, on its right day, and no fixture sees it."""

import subprocess
import sys
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kit
from kit import KitError, KitWarning, read_results
from kit.results import read_fixtures

pytestmark = pytest.mark.filterwarnings("ignore::kit.KitWarning")


def matches(*rows, more=()):
    return pd.DataFrame(rows, columns=["date", "home_team", "away_team", "home_score", "away_score", *more])


@pytest.fixture
def known(league):
    """It ends on 2017-03-26, when A beat B 9-0."""
    return pd.concat([league, matches((pd.Timestamp("2017-03-26"), "A", "B", 9, 0))], ignore_index=True)


def extended(known, new):
    known = read_results(known)
    return known.extended(read_results(new, known=known)).matches


@pytest.mark.parametrize("offset", [-10, -5, -1, 0, 1, 11, 13])  # each hour lands on, before and after midnight
@pytest.mark.parametrize("hour", [0, 11, 19, 23])
def test_a_fixture_never_sees_its_match_whichever_file_is_in_utc(hour, offset):
    local = pd.Timestamp(f"2024-02-25 {hour}:00{offset:+03}:00")
    utc = local.tz_convert("UTC")
    spellings = [
        local.isoformat(),
        utc.isoformat(),
        f"{local:%Y-%m-%d}",
        f"{local:%Y-%m-%d %H:%M}",
        f"{utc:%d %b %Y %H:%M} GMT",
    ]
    fixtures = [pd.DataFrame({"date": [cell], "home_team": "A", "away_team": "B"}) for cell in spellings]
    # A kick-off at midnight, without an offset, looks like a bare date.
    for result in spellings[: 2 if utc.hour else 1] + spellings[2:3] * (hour > 0):
        known = read_results(matches((result, "A", "B", 9, 0))).matches
        for fixture in fixtures if utc.hour else fixtures[:2]:
            assert read_fixtures(fixture, known=known).day[0] <= known["date"].dt.normalize()[0]


def test_forecasts_agree_however_the_date_is_given_and_the_next_day_knows_more(known):
    model = kit.Elo().fit(known[:-1]).update(known[-1:])

    def chance(**when):
        return model.predict(pd.DataFrame([when | {"home_team": "A", "away_team": "B"}]))["home"][0]

    before = chance(date="2017-03-26")
    assert chance(date="2017-03-26T19:30-05:00") == chance(utcDate="2017-03-27T00:30Z") == before
    assert chance(utcDate="2017-03-27") == before < chance(date="2017-03-27") == chance()


def test_dates_under_an_unknown_header_are_asked_about():
    fixtures = pd.DataFrame({"id": [45000], "played on": "26 Mar 2017", "home_team": "A", "away_team": "B"})
    with pytest.raises(KitError, match="give --column 'date=played on'"):
        read_fixtures(fixtures)
    assert read_fixtures(fixtures, columns={"date": "played on"}).day[0] == np.datetime64("2017-03-26")
    assert np.isnat(read_fixtures(fixtures, columns={"date": None}).day[0])


def test_an_unknown_league_is_an_error_like_an_unknown_team(league):
    model = kit.Prior().fit(league.assign(league="Forest League"))
    fixture = pd.DataFrame({"home_team": ["Team 01"], "away_team": "Team 02", "league": "Forrest League"})
    with pytest.raises(KitError, match=r"expected a known league \(did you mean 'Forest League'"):
        model.predict(fixture)
    assert len(model.predict(fixture, allow_new=True)) == 1


@pytest.mark.parametrize(
    ("typo", "reason"),
    [("2071-03-26", "in the future"), ("2021-03-26", "years from the rest"), ("2007-03-26", "years from the rest")],
)
def test_a_mistyped_year_is_named_and_set_aside(known, write, typo, reason):
    path = write(known.to_csv(index=False).replace("2017-03-26", typo))
    with pytest.warns(KitWarning, match=f"1 {reason}.*row 722, which is dated {typo}"):
        assert len(read_results(path).matches) == 720


def test_tournaments_years_apart_and_simulated_futures_stay(league):
    every_four_years = league[:5].assign(date=pd.date_range("1990-06-01", periods=5, freq="1461D"))
    assert len(read_results(every_four_years).matches) == 5
    assert len(read_results(kit.simulate_league(teams=10, seasons=2 * (date.today().year - 2010))).set_aside) == 0


def test_a_corrected_score_replaces_the_old_one_and_keeps_its_odds(known):
    with pytest.warns(KitWarning, match="1 score corrected: 2017-03-26 'A' 2-1 'B' replaces 9-0"):
        after = extended(known.assign(home_odds=2.0, away_odds=2.0), matches(("2017-03-26", "A", "B", 2, 1)))
    assert (len(after), *after.iloc[-1][["home_score", "home_odds"]]) == (721, 2, 2.0)


@pytest.mark.parametrize(
    "when", ["2017-03-26", "2017-03-26 15:00", "2017-03-26T19:00-05:00", "2017-03-26T21:30-05:00", "2017-03-27T00:30Z"]
)
def test_a_known_match_is_not_new_for_its_time(known, when):
    pd.testing.assert_frame_equal(extended(known, matches((when, "A", "B", 9, 0))), read_results(known).matches)


@pytest.mark.parametrize(
    ("mark", "first", "second", "score"),
    [
        ("time", "13:00", "19:00", (2, 3)),
        ("match_id", 1, 2, (1, 0)),
        ("round", "RR", "F", (1, 0)),
        ("round", "RR", "F", (0, 1)),
    ],
)
def test_two_real_matches_of_one_pair_both_stay(mark, first, second, score):
    both = matches(("2024-01-31", "A", "B", 1, 0, first), ("2024-01-31", "A", "B", *score, second), more=[mark]).assign(
        neutral=True
    )
    assert len(read_results(both).matches) == len(extended(both[:1], both[1:])) == len(extended(both, both)) == 2


def test_a_double_header_in_the_new_file_corrects_nothing(known):
    assert len(extended(known, matches(("2017-03-26", "A", "B", 1, 3), ("2017-03-26", "A", "B", 9, 0)))) == 722
    assert len(extended(known, matches(("2017-03-27", "A", "B", 9, 0)))) == 722


def test_new_teams_are_named_beside_their_nearest(known):
    with pytest.warns(KitWarning, match=r"new to the model: 'A FC' \(did you mean 'A'\?\), 'Zebra'$"):
        extended(known, matches(("2017-04-01", "Zebra", "A FC", 1, 1)))


def test_players_are_found_by_name_or_id_and_keep_their_names():
    def played(day, name):
        return pd.DataFrame({"date": [day], "winner_id": 1, "winner_name": name, "loser_id": 2, "loser_name": "Bea"})

    model = kit.Elo().fit(played("2024-01-01", "Ana")).update(played("2024-01-08", "Anna"))
    assert model.ratings_["matches"].to_dict() == {"Ana": 2, "Bea": 2}
    assert model.predict_match(1, 2).tolist() == model.predict_match("Ana", "Bea").tolist()
    by_ids = kit.Elo().fit(played("2024-01-01", "Ana")[["date", "winner_id", "loser_id"]])
    assert by_ids.update(played("2024-01-08", "Ana")).ratings_["matches"].to_dict() == {"1": 2, "2": 2}


@pytest.mark.parametrize(
    ("cells", "days"),
    [
        (["01/04/2017", "02/04/2017"], ["2017-04-01", "2017-04-02"]),
        (["04/01/2017", "04/02/2017"], ["2017-04-01", "2017-04-02"]),
        (["01/04/2017"], ["2017-04-01"]),
        (["05/08/2017", "06/08/2017"], ["2017-08-05", "2017-08-06"]),
        (["04/05/2017"], None),
        (["01/02/2017"], None),
        (["04/03/2017"], ["2017-04-03"]),
    ],
)
def test_known_matches_settle_day_and_month_where_one_reading_fits(known, cells, days):
    week = matches(*((cell, "Team 01", "Team 02", 1, 0) for cell in cells))
    if days is None:
        with pytest.raises(KitError, match="day or month comes first"):
            extended(known, week)
        return
    assert extended(known, week)["date"][721:].astype(str).tolist() == days
    assert read_results([known, week]).matches["date"][721:].astype(str).tolist() == days
    assert read_fixtures(week, known=read_results(known).matches).day.astype(str).tolist() == days


def test_real_weeks_are_read_rightly_or_asked_about(data):
    whole = read_results([data / f"football/premier-league/season-{years}.csv" for years in ("1819", "1920", "2021")])
    rows, refused = whole.matches.iloc[:, :5], 0
    weeks = list(rows[380:].groupby(pd.Grouper(key="date", freq="W-THU")))
    for _, week in filter(lambda own: len(own[1]), weeks):
        known = read_results(rows[: week.index[0]])
        for spelling in ("%d/%m/%Y", "%m/%d/%Y"):
            try:
                read = read_results(week.assign(date=week["date"].dt.strftime(spelling)), known=known)
                assert read.matches["date"].tolist() == week["date"].tolist()
            except KitError:
                refused += 1
    assert refused <= 2


def test_a_save_never_loses_another_update(known, tmp_path):
    kit.Prior().fit(known).save(path := tmp_path / "model.kit")
    first, second = kit.load_model(path), kit.load_model(path)
    first.update(matches(("2017-04-01", "A", "B", 1, 0))).save(path)
    first.update(matches(("2017-04-02", "A", "B", 1, 0))).save(path)
    with pytest.raises(KitError, match="has changed since it was loaded"):
        second.update(matches(("2017-04-08", "B", "A", 1, 0))).save(path)


def test_updates_at_once_are_all_kept(known, tmp_path):
    kit.Prior().fit(known).save(path := tmp_path / "model.kit")
    for day in (1, 2, 3):
        matches((f"2017-04-0{day}", "A", "B", day, 0)).to_csv(tmp_path / f"{day}.csv", index=False)
    runs = [
        subprocess.Popen([sys.executable, "-m", "kit", "update", path, tmp_path / f"{day}.csv", "-o", path])
        for day in (1, 2, 3)
    ]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert len(kit.load_model(path).results_.matches) == 724


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/stdout and /dev/full")
def test_devices_as_outputs(league, write):
    command = [sys.executable, "-m", "kit", "results", write(league.to_csv(index=False))]
    with (log := write("earlier\n", "log.txt")).open("a") as stream:
        subprocess.run([*command, "-o", "/dev/stdout"], stdout=stream, check=True)
    assert log.read_text().splitlines()[:2] == ["earlier", ",".join([*league, "neutral"])]
    assert len(log.read_text().splitlines()) == 722
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "error: the output: No space left on device\n")


def test_a_late_result_is_not_moved_to_the_next_month():
    known = matches(("2024-01-27", "A", "C", 1, 1), ("2024-02-10", "A", "B", 1, 1))
    with pytest.raises(KitError, match="day or month comes first"):
        extended(known, matches(("03/02/2024", "A", "D", 2, 2)))


@pytest.mark.parametrize(
    ("old", "new", "scores"),
    [
        ({}, {"date": "2024-01-05T20:10-05:00", "away_score": 3}, [3]),
        ({"time": "20:00"}, {"date": "2024-01-06T01:00Z", "away_score": 3}, [3]),
        ({"date": "2024-01-05T02:10Z"}, {"date": "2024-01-05T20:10Z"}, [0, 0]),
        ({"round": "20"}, {"round": "Matchweek 20"}, [0]),
        ({"match_id": 7}, {"match_id": 7, "date": "2024-01-08"}, [0]),
        ({"home_score": 4}, {"home_score": None, "away_score": None, "winner": "A"}, [0]),
    ],
)
def test_how_an_update_meets_a_known_match(old, new, scores):
    match = matches(("2024-01-05", "A", "B", 1, 0))
    after = extended(match.assign(**old), match.assign(**new).dropna(axis="columns"))
    assert after["away_score"].tolist() == scores
    assert after["home_score"][0] == old.get("home_score", 1)


def test_numbers_that_are_each_files_own_join_nothing():
    known = matches(("2024-01-01", "C", "D", 0, 0, 1), ("2024-01-05", "A", "B", 3, 2, 2), more=["id"])
    assert len(extended(known, known[1:].assign(id=1))) == 2
    assert "among 4 teams" in str(read_results([known[at : at + 1].assign(home_id=1, away_id=2) for at in (0, 1)]))
    assert len(read_results([known, known.assign(date=known["date"] + "T20:10-05:00").drop(columns="id")]).matches) == 2


@pytest.mark.parametrize(
    "when",
    [
        {"Datum": 20240105},
        {"Fecha": 45296},
        {"start": 1704484800},
        {"When": "Fri 5 Jan"},
        {"Tag": "Fr., 25.01.2024"},
        {"date": None, "utcDate": "2024-01-05"},
    ],
)
def test_no_column_of_dates_is_ignored(when):
    fixture = pd.DataFrame({"home_team": ["A"], "away_team": "B", "round": "Round 5", "score": "2-1", "time": "15:00"})
    assert np.isnat(read_fixtures(fixture).day[0])
    assert read_fixtures(fixture.assign(year=2024, month=1, day=5)).day[0] == np.datetime64("2024-01-05")
    with pytest.raises(KitError, match="has dates under"):
        read_fixtures(fixture.assign(**when))
