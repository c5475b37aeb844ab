import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import KitError, KitWarning, read_results, simulate_league

HEADER = "date,home_team,away_team,home_score,away_score\n"


def first_match(source, **options):
    return read_results(source, **options).matches.iloc[0].to_dict()


@pytest.mark.parametrize(
    "header",
    [
        HEADER.strip(),
        "Date,Home Team,Away Team,Home Score,Away Score",
        "Date,HomeTeam,AwayTeam,FTHG,FTAG",
        "Date,HT,AT,FTHG,FTAG",
        "Date,HT,AT,HS,AS",
        "Date,Home,Away,HG,AG",
        "date,team1,team2,score1,score2",
        "date,team_1,team_2,result_1,result_2",
        "GAME_DATE_EST,HOME_TEAM_ID,VISITOR_TEAM_ID,PTS_home,PTS_away",
    ],
)
def test_known_layouts_need_no_help(write, header):
    assert first_match(write(f"{header}\n2024-01-31,NA, Hull  City ,2,1\n")) == {
        "date": pd.Timestamp("2024-01-31"),
        "home_team": "NA",
        "away_team": "Hull City",
        "home_score": 2,
        "away_score": 1,
        "neutral": False,
    }


def test_shots_are_never_taken_for_goals(write):
    match = first_match(write("Date,HT,AT,HS,AS,FTHG,FTAG\n2024-01-31,A,B,14,9,0,1\n"))
    assert (match["home_score"], match["home_shots"]) == (0, 14)
    with pytest.raises(KitError, match="no column for home_score, away_score"):
        read_results(write("Date,HomeTeam,AwayTeam,HS,AS\n2024-01-31,A,B,14,9\n"))


def test_the_user_names_the_columns_of_another_layout(write):
    path = write("Spieltag\nTag;Heim;Gast;Tore H;Tore G\n31.01.2024;A;B;2;1\n")
    with pytest.raises(
        KitError, match=r"no column for date, home_team.*'Heim'.*--column date=Tag --column home_team=NAME"
    ):
        read_results(path)
    names = {"date": "tag", "home_team": "Heim", "away_team": "Gast", "home_score": "Tore H", "away_score": "Tore G"}
    assert first_match(path, columns=names)["home_score"] == 2
    with pytest.raises(KitError, match="did you mean 'home_team'"):
        read_results(path, columns={"hometeem": "Heim"})


def test_every_row_is_a_match_or_is_listed(write):
    rows = ["2024-01-02,A,B,1,0", "2024-01-02,A,B,0,2", "2024-01-02,A,B,1,0", "2024-01-03,A,C,,", ",A,C,1,1"]
    rows += ["2024-01-04,C,C,1,0", "2024-01-05,B,C,3,", "2024-01-06,B,C,P,P", "2024-01-01,C,A,0,0"]
    with pytest.warns(KitWarning, match=r"6 rows set aside \(2 unplayed"):
        results = read_results(write(HEADER + "\n".join(rows)))
    assert results.matches["away_score"].tolist() == [0, 0, 2]
    assert dict(results.set_aside[["row", "reason"]].to_numpy()) == {
        4: "repeated",
        5: "unplayed",
        6: "undated",
        7: "against itself",
        8: "half a score",
        9: "unplayed",
    }


@pytest.mark.filterwarnings("ignore::kit.KitWarning")
@pytest.mark.parametrize(
    ("ids", "kept"),
    [([1, 2], 2), ([1, 1], 1), ([1, None], 1), ([None, 1], 1), ([None, None, 1, 2], 2), ([1, 2, None, 2], 2)],
)
def test_match_ids_tell_a_rematch_from_a_repeat(ids, kept):
    match = {"date": "2024-01-02", "home_team": "A", "away_team": "B", "home_score": 2, "away_score": 0}
    assert len(read_results(pd.DataFrame([match | {"match_id": id} for id in ids])).matches) == kept


def test_one_id_with_two_scores_is_kept_and_reported(write):
    with pytest.warns(KitWarning, match="row 3: has an earlier row's match id, with another score"):
        results = read_results(write(f"match_id,{HEADER}7,2024-01-02,A,B,16,9\n7,2024-01-02,A,B,3,16\n"))
    assert len(results.matches) == 2


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2024-01-02,A,B,two,0", "row 2, column 'home_score': found 'two', expected a number"),
        ("2024-01-02,A,B,1,-1", "row 2, column 'away_score': found '-1', expected zero or more"),
        ("2024-01-02,,B,1,0", "row 2, column 'home_team': found an empty value, expected a team"),
        ("soon,A,B,1,0", "row 2, column 'date': found 'soon'"),
        ('2024-01-02,"A,B,1,0\n2024-01-03,A",C,1,0', "expected a name on one line"),
        ("2024-01-02,A,B,,", r"found no played match; 1 row set aside \(1 unplayed\)"),
        ("", "found no played match"),
    ],
)
def test_a_bad_row_is_named(write, row, message):
    with pytest.raises(KitError, match=f"file.csv.*{message}"):
        read_results(write(HEADER + row))


def test_listing_the_winner_first_gives_nothing_away(write):
    matches = read_results(write("date,winner,loser\n2024-01-01,A,B\n2024-01-02,B,A\n")).matches
    assert matches.iloc[:, 1:].to_numpy().tolist() == [["A", "B", 1, 0, True], ["A", "B", 0, 1, True]]


def test_the_winners_venue_says_who_was_at_home(write):
    text = "date,WTeamID,LTeamID,WScore,LScore,WLoc\n2024-01-01,2,1,70,60,H\n2024-01-02,1,2,71,61,A\n"
    matches = read_results(write(text)).matches
    assert matches.iloc[:, 1:].to_numpy().tolist() == [["2", "1", 70, 60, False], ["2", "1", 61, 71, False]]


def test_winners_under_a_home_column_are_refused(league):
    with pytest.raises(KitError, match=r"seems to list the winner.*--column winner=home_team"):
        read_results(league[league["home_score"] >= league["away_score"]])


def test_a_name_in_two_letter_cases_is_one_team(write):
    with pytest.warns(KitWarning, match="Leeds = LEEDS"):
        results = read_results(write(HEADER + "2024-01-01,Leeds,B,1,0\n2024-01-02,B,LEEDS,1,0\n"))
    assert "among 2 teams" in str(results)


def test_files_folders_patterns_and_frames_agree(league, tmp_path):
    league[:300].to_csv(tmp_path / "a.csv.gz", index=False)
    league[300:].to_parquet(tmp_path / "b.parquet")
    expected = read_results(league).matches
    for source in (tmp_path, tmp_path / "*.*", [tmp_path / "b.parquet", league[:300]]):
        pd.testing.assert_frame_equal(read_results(source).matches, expected)


@given(st.permutations(range(24)), st.permutations(range(5)))
def test_the_order_of_rows_and_columns_does_not_matter(rows, columns):
    league = simulate_league(teams=4, seasons=2)
    matches = read_results(league.iloc[rows, columns]).matches
    assert matches["date"].is_monotonic_increasing
    assert set(matches.itertuples(index=False)) == set(read_results(league).matches.itertuples(index=False))


@pytest.mark.filterwarnings("ignore::kit.KitWarning")
@pytest.mark.parametrize(
    ("source", "matches", "set_aside", "first"),
    [
        ("football", 72_866, {}, "1993-07-28"),
        ("football/greece/G1.csv", 240, {}, "2003-08-23"),
        ("international/results.csv", 49_520, {}, "1872-11-30"),
        ("nfl/nfl_games.csv", 16_810, {}, "1920-09-26"),
        ("nba/games.csv", 24_881, {"unplayed": 99, "repeated": 44}, "2003-10-05"),
        ("csgo/results.csv", 5_043, {"repeated": 6}, "2020-03-15"),
        ("tennis-atp", 59_380, {"walkover": 207, "unplayed": 9}, "1990-12-31"),
        ("march-mania/2026/WNCAATourneyCompactResults.csv", 1_717, {}, "1998-03-20"),
        ("tennis/atp.csv", 146_111, {"repeated": 103, "against itself": 3}, "1967-12-28"),
    ],
)
def test_real_files_read_as_published(data, source, matches, set_aside, first):
    results = read_results(data / source)
    assert len(results.matches) == matches
    assert results.set_aside["reason"].value_counts().to_dict() == set_aside
    assert results.matches["date"].min() == pd.Timestamp(first)


def test_every_real_season_reads_alone_and_stays_within_its_year(data):
    for path in data.glob("football/*/season-*.csv"):
        dates = read_results(path).matches["date"]
        assert f"{dates.min():%y}" == path.stem[-4:-2]
        assert dates.max() - dates.min() < pd.Timedelta(days=366)


def test_the_real_web_page_is_refused(data):
    with pytest.raises(KitError, match=r"web-page\.csv: is a web page"):
        read_results(data / "not-results")
