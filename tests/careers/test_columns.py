import json

import pandas as pd
import pytest

from kit import KitError, KitWarning
from kit.careers import read_careers, transitions
from kit.cli import main

ROWS = "Ivo,16-17,AHL,70,0,1996\nIvo,,NHL,2,9,1996\nIvo,17-18,NHL,60,0,1996\nOlle,17-18,NHL,80,0,1996\n"
SEASONS = "player,season,league\nAnn Roe,2015,A\nAnn Roe,2016,B\nBo Li,2016,A\n"


def main_league(write, games, other="goals", **options):
    return read_careers(write(f"name,season,league,{games},{other},dob\n{ROWS}"), **options).seasons["league"][0]


def ages(*arguments, **options):
    return read_careers(*arguments, **options).seasons["age"].tolist()


@pytest.mark.parametrize("games", ["gp_regular", "regularStats.GP", "Regular Season Games", "n_games", "MP"])
@pytest.mark.parametrize("other", ["gp_playoffs", "games_missed"])
def test_games_are_found_by_the_words_of_their_header(write, games, other):
    assert main_league(write, games, other) == "AHL"


def test_fbrefs_link_to_the_matches_is_no_count(write):
    assert main_league(write, "MP", "Matches") == "AHL"


def test_games_under_any_other_header_can_be_named(write):
    with pytest.warns(KitWarning, match="no games played.*--column games=NAME"):
        assert main_league(write, "Spiele") == "NHL"
    assert main_league(write, "Spiele", columns={"games": "spiele"}) == "AHL"
    assert main_league(write, "GP", columns={"games": None}) == "NHL"


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({}, "found 'gp_reg', 'league_games', expected one column of games played"),
        ({"game": "gp_reg"}, "'game' is not a role .did you mean 'games'"),
        ({"games": "gp_rag"}, "has no column 'gp_rag' .did you mean 'gp_reg'"),
        ({"games": "gp_reg", "age": "gp_reg"}, "as games and age, expected one role"),
        ({"games": "gp_reg", "league": None}, "has no column 'league'"),
    ],
)
def test_bad_columns(write, columns, message):
    with pytest.raises(KitError, match=message):
        main_league(write, "gp_reg", "league_games", columns=columns)


def test_todays_age_gives_way_to_the_birth_or_stops():
    rows = pd.DataFrame({"player": "A", "season": range(2015, 2019), "league": "USHL", "age": 25})
    assert ages(rows.assign(dob="1998-01-02")) == [17, 18, 19, 20]
    assert ages(rows.assign(dob="1998-01-02", age=range(18, 22))) == [18, 19, 20, 21]
    assert ages(rows.assign(dob="1998-01-02", age=range(18, 22)), columns={"birth": "dob"}) == [17, 18, 19, 20]
    assert ages(rows[::2].assign(dob="1998-01-02")) == [17, 18, 19]  # no two seasons in a row
    for own in (rows, rows.assign(season=range(2010, 2018, 2))):
        with pytest.raises(KitError, match="ages that stay the same from season to season"):
            read_careers(own)


@pytest.mark.parametrize("wanted", ["17:19", ["17", "18"]])
def test_a_condition_on_age_means_the_age_in_that_season(wanted):
    rows = pd.DataFrame({"player": "A", "season": range(2015, 2019), "league": "USHL", "dob": 1998})
    for own in (rows, rows.assign(age=18)):
        assert transitions(own, "USHL", "USHL", where={"age": wanted}).table["total"].tolist() == [2]


def test_a_short_date_of_birth_needs_no_order_of_day_and_month(write):
    births = pd.DataFrame({"player": ["Ann Roe", "Bo Li"], "dob": ["03/05/98", "04/06/99"]})
    assert ages(write(SEASONS), births=births) == [17, 18, 17]


@pytest.mark.parametrize(
    "births",
    [
        {"name": ["Bo Li", "Ann O\u2019Roe"], "dob": [1999, 1998]},
        {"id": [1, 2], "name": ["Bo Li", "Ann O'Roe"], "dob": [1999, 1998]},
        {"id": [1, 2, 3], "name": ["Ann O'Roe", "Bo Li", "Bo Li"], "dob": [1998, 1999, 1970]},
        {"id": [1, 2], "name": ["O'Roe, Ann", "Li, Bo"], "dob": [1998, 1999]},
    ],
    ids=["names alone", "numbered rows", "namesakes", "other spellings"],
)
def test_births_go_to_the_right_players_of_careers_with_ids_and_names(write, births):
    careers = pd.read_csv(write(SEASONS.replace("Roe", "O'Roe"))).assign(player_id=[1, 1, 2])
    assert ages(careers, births=pd.DataFrame(births)) == [17, 18, 17]


def test_births_from_a_second_table(write, tmp_path):
    careers = pd.read_csv(write(SEASONS)).assign(age=40)
    births = tmp_path / "births.csv"
    births.write_text("id;Name;Born;Home\n1;BO LI;3 May 1999;south\n2;Cy;;\n3;Ann Roe;1998;north\n4;Ann Roe;1998;north")
    assert ages(careers, births=births) == [17, 18, 17]
    moves = transitions(read_careers(careers, births=births), "A", "B", where={"home": "north"})
    assert moves.table["made"].tolist() == [1]
    with pytest.raises(KitError, match="is also an input"):
        moves.save(births)
    with pytest.warns(KitWarning, match="set aside 1 row of players with no age"):
        assert ages(careers, births=pd.DataFrame({"player": ["Ann Roe"], "dob": [1998]})) == [17, 18]


@pytest.mark.parametrize(
    ("births", "message"),
    [
        ({"player": ["Bo Li"] * 2, "dob": [1998, 1970]}, "row 1.*'Bo Li', expected one year of birth for each"),
        ({"player": ["Bo Li"], "dob": ["98"]}, "the births, row 0, column 'dob': found '98'"),
        ({"player": ["Cy"], "dob": [1998]}, "names no player of"),
        ({"player": ["Bo Li"], "height": [180]}, "the births: has no column 'birth_year' or 'birth_date'"),
        ({"player": [], "dob": []}, "has no rows"),
    ],
)
def test_bad_births(write, births, message):
    with pytest.raises(KitError, match=message):
        read_careers(write(SEASONS), births=pd.DataFrame(births))


def test_the_command_names_any_column(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "c.csv").write_text("Liste\nWer,Saison,Liga,Spiele\na,2015,X,3\na,2015,Y,30\na,2016,X,9\n")
    (tmp_path / "b.csv").write_text("Wer,Geboren\na,1998\n")
    flags = [f"--column={each}" for each in ("player=Wer", "season=Saison", "league=Liga", "games=Spiele")]
    line = ["careers", "transitions", "c.csv", "--births", "b.csv", *flags, "--column", "birth=Geboren"]
    assert main([*line, "--to", "X", "--age", "17", "--json"]) == 0
    assert [(row["from"], row["made"]) for row in json.loads(capsys.readouterr().out)] == [("Y", 1)]
    assert main([*line, "-o", "b.csv"]) == 1
