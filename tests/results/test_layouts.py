"""Each published layout, written from one simulated league, must give that league back."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

from kit import KitError, KitWarning, read_results, simulate_league
from kit.results import read_fixtures

pytestmark = pytest.mark.filterwarnings("ignore:.*set aside:kit.KitWarning")

LEAGUE = simulate_league(teams=6, seasons=3, seed=2)
DATE, HOME, AWAY, SCORED, CONCEDED = (LEAGUE[name] for name in LEAGUE)
SCORE = SCORED.astype(str) + "\N{EN DASH}" + CONCEDED.astype(str)
HOME_WON = SCORED > CONCEDED


def table(*columns):
    return pd.DataFrame(dict(enumerate(values for _, values in columns))).set_axis(
        [name for name, _ in columns], axis=1
    )


def both_rows(home, away):
    return pd.concat([table(*home), table(*away)]).sample(frac=1, random_state=0)


def team_logs(spell=lambda names: names):
    def log(team, opponent, scored, conceded, venue):
        return (
            ("date", DATE),
            ("venue", venue),
            ("gf", scored),
            ("ga", conceded),
            ("opponent", spell(opponent)),
            ("sh", scored + 7),
            ("team", team),
        )

    return both_rows(log(HOME, AWAY, SCORED, CONCEDED, "Home"), log(AWAY, HOME, CONCEDED, SCORED, "Away"))


def game_logs():
    def log(team, word, opponent, points):
        return (
            ("TEAM_NAME", team),
            ("GAME_ID", LEAGUE.index),
            ("GAME_DATE", DATE),
            ("MATCHUP", team + word + opponent),
            ("PTS", points),
        )

    return both_rows(log(HOME, " vs. ", AWAY, SCORED), log(AWAY, " @ ", HOME, CONCEDED))


PUBLISHED = {
    "footballcsv": table(
        ("Date", DATE.dt.strftime("%a %b %d %Y")), ("Team 1", HOME), ("FT", SCORE), ("HT", "0-0"), ("Team 2", AWAY)
    ),
    "counted names": table(("Date", DATE), ("Team 1", HOME + " (3)"), ("FT", SCORE), ("Team 2", AWAY + " (14)")),
    "fbref cups": table(
        ("Date", DATE),
        ("Home", HOME + " eng"),
        ("xG", 1.5),
        ("Score", "(4) " + SCORE + " (3)"),
        ("xG", 0.5),
        ("Away", "es " + AWAY),
    ),
    "sports reference": table(
        ("Date", DATE),
        ("Start (ET)", "7:30p"),
        ("Visitor/Neutral", AWAY),
        ("PTS", CONCEDED),
        ("Home/Neutral", HOME),
        ("PTS", SCORED),
        ("", "Box Score"),
    ),
    "the same, saved by pandas": table(
        ("Date", DATE), ("Visitor", AWAY), ("G", CONCEDED), ("Home", HOME), ("G.1", SCORED)
    ),
    "odds named home": table(
        ("date", DATE),
        ("home", 1.85),
        ("away", 4.2),
        ("team_home", HOME),
        ("team_away", AWAY),
        ("HG", SCORED),
        ("AG", CONCEDED),
    ),
    "half-time scores": table(
        ("Date", DATE),
        ("HT", "1-0"),
        ("AT", "x"),
        ("home", HOME),
        ("visitor", AWAY),
        ("hgoal", SCORED),
        ("vgoal", CONCEDED),
    ),
    "winner first, with an unnamed venue": table(
        ("Date", DATE),
        ("Winner/tie", HOME.where(HOME_WON, AWAY)),
        ("", np.where(HOME_WON, "", "@")),
        ("Loser/tie", AWAY.where(HOME_WON, HOME)),
        ("Pts", np.maximum(SCORED, CONCEDED)),
        ("Pts", np.minimum(SCORED, CONCEDED)),
    ),
    "team logs": team_logs(),
    "game logs": game_logs(),
}


def facts(matches):
    return sorted(matches[list(LEAGUE)].itertuples(index=False))


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_layout_gives_the_league_back(write, name):
    header, *rows = PUBLISHED[name].to_csv(index=False).splitlines()
    for lines in ([header, *rows], [header, *rows[:7], "", header, "Playoffs", *rows[7:]]):
        results = read_results(write("\n".join(lines)))
        assert facts(results.matches) == facts(LEAGUE)
        assert not results.matches["neutral"].any()
    assert results.set_aside["reason"].tolist() == ["heading"]


@pytest.mark.parametrize("name", [name for name in PUBLISHED if "logs" not in name])
def test_a_layout_serves_as_fixtures(write, name):
    fixtures = read_fixtures(write(PUBLISHED[name].to_csv(index=False)))
    assert fixtures.rows[["home_team", "away_team"]].to_numpy().tolist() == LEAGUE.iloc[:, 1:3].to_numpy().tolist()
    assert (fixtures.day == DATE).all()


def test_team_rows_join_across_files_and_spellings(write):
    logs = team_logs(lambda names: names.replace({"Team 01": "T1", "Team 02": "T2"}))
    files = [write(own.to_csv(index=False), f"{team}.csv") for team, own in logs.groupby("team")]
    with pytest.warns(KitWarning, match="T1 = Team 01"):
        matches = read_results(files).matches
    assert facts(matches) == facts(LEAGUE)
    assert (matches["away_shots"] == matches["away_score"] + 7).all()


def test_team_rows_must_agree(write):
    text = "date,team,opponent,gf,ga\n2024-01-31,A,B,2,1\n2024-01-31,B,A,1,3\n"
    with pytest.raises(KitError, match="row 3: found 1-3 for 'B', expected 1-2 as in"):
        read_results(write(text))


@pytest.mark.parametrize(
    ("header", "winners", "neutral"),
    [("team1,team2,winner", "Ana,Bea,Draw,", False), ("R_fighter,B_fighter,Winner", "Red,Blue,Draw,NC", True)],
)
def test_a_winner_column_names_a_side_or_a_corner(write, header, winners, neutral):
    rows = [f"2024-01-2{day},Ana,Bea,{winner}" for day, winner in enumerate(winners.split(","))]
    matches = read_results(write("\n".join([f"date,{header}", *rows]))).matches
    assert matches.iloc[:, 1:].to_numpy().tolist() == [["Ana", "Bea", won, 1 - won, neutral] for won in (1, 0, 0.5)]


def test_a_misspelt_score_header_does_not_fall_back_on_the_winner(write):
    with pytest.raises(KitError, match="no column for home_score, away_score"):
        read_results(write("Date,Home,Away,FTHG,FTAGG,FTR\n2024-01-31,A,B,2,1,H\n"))


@pytest.mark.parametrize(
    ("header", "cells"),
    [("location", "Home,Neutral"), ("stadium_neutral", "FALSE,TRUE"), ("Venue", "Mill Lane,Quay Park (Neutral Site)")],
)
def test_neutral_venues_go_by_any_usual_column(write, header, cells):
    rows = [f"2024-01-2{day},A,B,1,0,{cell}" for day, cell in enumerate(cells.split(","))]
    assert read_results(write("\n".join([f"Date,Home,Away,HG,AG,{header}", *rows]))).matches["neutral"].tolist() == [
        0,
        1,
    ]


def test_seasons_and_day_numbers_are_kaggles_dates(write):
    text = "Season,DayNum,WTeamID,WScore,LTeamID,LScore,WLoc\n2024,154,1,75,2,60,N\n2025,0,2,70,1,69,A\n"
    assert read_results(write(text)).matches["date"].astype(str).tolist() == ["2024-04-08", "2024-11-04"]


def test_what_belongs_to_the_winner_moves_with_the_winner(write):
    text = (
        "Date,Surface,Round,Best of,Winner,Loser,W1,L1,W2,L2,Comment,B365W,B365L\n"
        "2024-01-30,Clay,Final,3,Voss,Quill,6,4,7,5,Completed,1.4,2.9\n"
        "2024-01-31,Clay,Final,3,Marsh,Voss,1,4,,,Retired,2.2,1.6\n"
        "2024-02-01,Clay,Final,3,Marsh,Quill,,,,,Walkover,2,2\n"
    )
    results = read_results(write(text))
    names = ["home_team", "home_score", "home_games", "away_games", "home_odds", "retired", "surface", "best_of"]
    expected = [["Quill", 0, 9, 13, 2.9, 0, "Clay", 3], ["Marsh", 1, 1, 4, 2.2, 1, "Clay", 3]]
    assert results.matches[names].to_numpy().tolist() == expected
    assert results.set_aside["reason"].tolist() == ["walkover"]


def test_closing_and_american_odds_and_statistics_are_kept(write):
    text = "Date,Home,Away,HG,AG,HC,AC,HR,AR,B365H,B365D,B365A,PSCH,PSCD,PSCA\n"
    text += "2024-01-31,A,B,1,0,7,3,0,1,2,3,4,1.9,3.1,4.4\n"
    match = read_results(write(text)).matches.iloc[0]
    assert match[["home_corners", "away_red_cards", "home_odds", "home_closing_odds"]].tolist() == [7, 1, 2, 1.9]
    text = "gameday,home_team,away_team,home_score,away_score,home_moneyline,away_moneyline,spread_line\n"
    text += "2024-01-31,A,B,1,0,-200,170,4.5\n"
    assert read_results(write(text)).matches.iloc[0, -3:].tolist() == [1.5, 2.7, 4.5]


def test_ids_tell_namesakes_apart_and_join_spellings(write):
    rows = ["20240101,1,Ana Voss,2,Bea Quill,7-6(4) 3-6 [10-8]", "20240108,3,Ana Voss,2,Beatrix Quill,6-0 RET"]
    path = write("\n".join(["tourney_date,winner_id,winner_name,loser_id,loser_name,score", *rows]))
    names = read_results(path).matches[["home_team", "away_team", "home_games"]].to_numpy().tolist()
    assert names == [["Ana Voss [1]", "Beatrix Quill", 10], ["Ana Voss [3]", "Beatrix Quill", 6]]


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_kits_own_layout_reads_back_the_same(write, name):
    matches = read_results(write(PUBLISHED[name].to_csv(index=False))).matches
    pd.testing.assert_frame_equal(read_results(write(matches.to_csv(index=False))).matches, matches)


FIGHTS = table(("date", DATE), ("R_fighter", HOME), ("B_fighter", AWAY), ("Winner", np.where(HOME_WON, "Red", "Blue")))


@pytest.mark.parametrize(
    ("rows", "columns", "message"),
    [
        (FIGHTS, {"winner": "Winner", "loser": "B_fighter"}, "every row has one of .*'Red'"),
        (FIGHTS[:4], {"winner": "Winner", "loser": "B_fighter"}, "every row has one of .*'Red'"),
        (PUBLISHED["half-time scores"], {"home_team": "HT"}, "seems to hold scores or numbers"),
        (PUBLISHED["odds named home"], {"home_team": "home"}, "seems to hold scores or numbers"),
        (LEAGUE.assign(a=SCORED, b=CONCEDED), {"home_team": "a", "away_team": "b"}, "are the same in"),
        (LEAGUE.assign(home_team=HOME + " FC"), {}, "no name is under both"),
        (
            team_logs().drop(columns="venue"),
            {"home_team": "team", "away_team": "opponent", "home_score": "gf", "away_score": "ga"},
            "nearly every match",
        ),
    ],
)
def test_columns_that_hold_something_else_are_refused_whatever_the_flags(rows, columns, message):
    with pytest.raises(KitError, match=message):
        read_results(rows, columns=columns)


@pytest.mark.parametrize(
    ("rows", "columns"),
    [
        (LEAGUE.rename(columns={"date": "Anstoß um"}), {}),
        (
            table(("date", DATE), ("Home", HOME), ("Tore", SCORED), ("Away", AWAY), ("Tore", CONCEDED)),
            {"home_score": "Tore", "away_score": "Tore#2"},
        ),
        (LEAGUE[HOME_WON], {}),
    ],
)
def test_a_flag_that_an_error_suggests_works(write, rows, columns):
    path = write(rows.to_csv(index=False))
    with pytest.raises(KitError) as refusal:
        read_results(path, columns=columns)
    flags = re.findall(r"--column ('[^']*'|\S+)", str(refusal.value).partition(" or --")[0])
    suggested = dict(shlex.split(flag)[0].split("=") for flag in flags)
    assert len(read_results(path, columns=columns | suggested).matches) == len(rows)


def test_no_flag_is_suggested_where_no_column_would_do():
    with pytest.raises(KitError, match=r"no column for date.*none of the others holds dates$"):
        read_results(LEAGUE.assign(date="spring").rename(columns={"date": "term"}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,Home,Away,HG,AG\n2024-01-31,A,B,14,5,13,5\n", "row 2: found 7 values"),
        ("date,Home,Away,Score\n2024-01-30,A,B,2-1\n2024-01-31,A,B,7-6(4) 3-6 2-6\n", "expected a score such as 2-1"),
        ("date,Home,Away,Score\n2024-01-30,A,B,2-1\n2024-01-31,A,B,5-4 pens (1-1)\n", "expected a score such as 2-1"),
        ("date,Home,Away,HomeG,AwayG,Result\n2024-01-31,A,B,3,1,H\n", "--column home_score=NAME"),
        ("date,Home,Away,Res,Crowd,Week\n2024-01-31,A,B,2-1,300,1\n", "--column score=Res "),
        ("Date,Venue,GF,GA,Opponent\n2024-01-31,Home,2,1,B\n", "not the team itself"),
        ("TEAM_NAME,GAME_ID,GAME_DATE,PTS\nA,1,2024-01-31,99\n", "expected the opponent's too"),
        ("date;Home;Away;HG;AG\n31.01.2024;A;B;1.020;990\n", "may mark thousands"),
        ("date,Home,Away,FT\n2024-01-30,A,B,2-1\n2024-01-31,A,B,02-Jan\n", "row 3.*expected a score such as 2-1"),
        ("date,Home,Away,HG,AG\n2024-01-30,A,B,2,1\ndate,Home,Away,AG,HG\n2024-01-31,A,B,2,1\n", "the same header"),
    ],
)
def test_cells_out_of_place_are_refused(write, text, message):
    with pytest.raises(KitError, match=message):
        read_results(write(text))


@pytest.mark.filterwarnings("ignore:.*is not Unicode:kit.KitWarning")
def test_one_team_in_two_encodings_is_never_two(write):
    text = "date,Home,Away,HG,AG\n2024-01-{},Plzeň,Zlín,2,1\n"
    files = [write(text.format(30).encode("cp1250"), "a.csv"), write(text.format(31), "b.csv")]
    with pytest.raises(KitError, match="give --encoding cp1250"):
        read_results(files)
    assert "2 matches among 2 teams" in str(read_results(files, encoding="cp1250"))


def test_excels_lock_files_are_passed_over(write, tmp_path):
    LEAGUE.to_excel(tmp_path / "league.xlsx", index=False)
    lock = write(b"\x05owner\0\0", "~$league.xlsx")
    for source in (tmp_path, tmp_path / "*.xlsx", [lock, tmp_path / "league.xlsx"]):
        assert facts(read_results(source).matches) == facts(LEAGUE)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("date,Home,Away,HG,AG,Comment,retired\n2024-01-31,A,B,2,1,postponed from 3 Jan,shirt 7", ["A", "B", 2, 1]),
        ("date,Home,Away,HG,AG,status\n2024-01-30,C,D,0,0,STATUS_POSTPONED\n2024-01-31,A,B,2,1,FT", ["A", "B", 2, 1]),
        ("date,team1,team2,score1,score2,location\n2024-01-31,B,A,1,2,Away", ["A", "B", 2, 1]),
        ("Date,Winner/tie,,Loser/tie,Date,Pts,Pts\n2024-01-31,B,@,A,boxscore,9,7", ["A", "B", 7, 9]),
        ("Date,Winner,Loser,Score\n2024-01-31,A,B,3-3", ["A", "B", 0.5, 0.5]),
        ("Date,Home,Score,Away\n2024-01-30,A it,0-0,eng B\n2024-01-31,B eng,,Winner 1", ["A", "B", 0, 0]),
        ("date,venue,gf,ga,opponent,team\n2024-01-31,Home,3,2,es B,A\n2024-01-31,Away,2,3,eng A,B", ["A", "B", 3, 2]),
        ("red_fighter_name;blue_fighter_name;event_date;fight_outcome\nA;B;31/01/2024;blue_win", ["A", "B", 0, 1]),
    ],
)
def test_publishers_quirks(write, text, first):
    assert read_results(write(text)).matches.iloc[:, 1:5].to_numpy().tolist() == [first]
