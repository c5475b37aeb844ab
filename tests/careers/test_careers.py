import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import KitError, KitWarning
from kit.careers import fit_chain, read_careers

HEADER = "player,season,league,age,games\n"
PROSPECTS = """\
id,BirthYear,Season,Team,League,GP,SV%
1,1980,199798,Oaks,OHL,40,.900
1,1980,199899,Oaks,OHL,20,.910
1,1980,,Elms,AHL,15,.880
1,1980,,Firs,AHL,12,.890
1,1980,,Canada U20,WJC-20,30,.950
1,1980,199900,Yews,NHL,10,.900
1,1980,199900,Yews,NHL,10,.900
1,1980,199900,Elms,AHL,15,.920
1,1980,200001,Did not play,,,
1,1980,200102,Yews,NHL,50,.930
2,1981,199899,Oaks,OHL,-,.870
3,1982,200001,Tapir,Liiga,9,.900
3,1982,200102,Finland,WC D1A,2,.900
"""
SEASONS = [
    ["1", 1997, 17, "OHL", "AHL"],
    ["1", 1998, 18, "AHL", "AHL"],
    ["1", 1999, 19, "AHL", "(gap year)"],
    ["1", 2000, 20, "(gap year)", "NHL"],
    ["1", 2001, 21, "NHL", ""],
    ["2", 1998, 17, "OHL", "(exit)"],
    ["3", 2000, 18, "Liiga", ""],
]


def seasons(source, **options):
    return sorted(read_careers(source, **options).seasons.fillna("").to_numpy().tolist())


def test_the_layout_of_eliteprospects(write):
    assert seasons(write(PROSPECTS)) == SEASONS
    assert read_careers(write(PROSPECTS)).tournaments == ["WJC-20", "WC D1A"]


@pytest.mark.parametrize("spell", ["{0}-{2:02}", "{0}-{1}", "{0}/{2:02}", "{0} \N{EN DASH} {1}", "{0}{1}", "{0}"])
def test_spellings_of_a_season(write, spell):
    text = PROSPECTS
    for year in range(1997, 2002):
        text = text.replace(f",{year}{(year + 1) % 100:02},", f",{spell.format(year, year + 1, (year + 1) % 100)},")
    assert seasons(write(text)) == SEASONS


def test_other_formats_and_letter_case(write, tmp_path):
    frame = pd.read_csv(write(PROSPECTS))  # blank seasons make the column one of floats
    frame.to_excel(tmp_path / "careers.xlsx", index=False, startrow=2)
    frame.to_parquet(tmp_path / "careers.parquet")
    typed = "My goalies\n\n" + PROSPECTS.replace(",", ";").replace("Firs;AHL", "Firs; ahl").replace("Season", "SEASON")
    for source in (frame, tmp_path / "careers.xlsx", tmp_path / "careers.parquet", write(typed.encode("utf-16"))):
        assert seasons(source) == SEASONS


@pytest.mark.parametrize(
    "born", ["1980", "1.98E+03", "1980-03-04", "03/04/1980", "4 March 1980", "19800304", "25/03/80"]
)
def test_a_year_or_a_date_of_birth(write, born):
    assert seasons(write(f"Name,Season,League,Born\nAnn,1999-00,A,{born}\n"))[0][2] == 19


def test_a_blank_season_never_continues_another_players(write):
    with pytest.warns(KitWarning, match=r"set aside 1 row with a blank season.*row 3\)"):
        assert seasons(write(HEADER + "a,2000,A,17,5\nb,,B,17,50\nb,2000,A,17,5\n")) == [
            ["a", 2000, 17, "A", ""],
            ["b", 2000, 17, "A", ""],
        ]


def test_namesakes_are_two_players_and_a_wavering_age_is_one(write):
    rows = "Jo Li,1990,A,17,1\nJo Li,2000,A,17,1\nAl,1998,A,20,1\nAl,1999,A,20,1\nAl,2000,A,22,1\n"
    with pytest.warns(KitWarning, match="took 'Jo Li' for several players"):
        found = seasons(write(HEADER + rows))
    assert [(row[0], row[2]) for row in found] == [
        *(("Al", age) for age in (20, 21, 22)),
        ("Jo Li (1973)", 17),
        ("Jo Li (1983)", 17),
    ]


def test_a_stray_late_row_makes_no_exits(write):
    rows = [f"{player},{year},A,{year - 1980},1\n" for player in range(30) for year in range(1999 + player % 3, 2002)]
    path = write(HEADER + "".join(rows) + "x,2010,A,17,1\n")
    with pytest.warns(KitWarning, match="1 row after the season of 2001"):
        assert "0 exits, 30 careers still running" in repr(read_careers(path))
    assert "30 exits" in repr(read_careers(path, last_season="2010-11"))


def test_one_intake_may_dwindle_to_one_player(write):
    rows = "".join(f"{player},2000,A,17,1\n" for player in range(30))
    assert "29 exits" in repr(read_careers(write(HEADER + rows + "0,2001,B,18,1\n")))


def test_an_id_that_numbers_the_rows_is_not_the_player(write):
    assert seasons(write("id,name,season,league,age\n1,Al,2000,A,17\n2,Al,2001,A.,18\n"))[0] == [
        "Al",
        2000,
        17,
        "A",
        "A",
    ]
    with pytest.raises(KitError, match="no player has two seasons"):
        fit_chain(write("id,who,season,league,age\n1,Al,2000,A,17\n2,Al,2001,A,18\n"))


def test_a_cup_is_a_tournament_only_beside_a_league(write):
    rows = "a,2000,Serie A,20,3\na,2000,Coppa Italia,20,5\nb,2000,Currie Cup,20,9\nb,2000,Sevens,20,12\n"
    path = write(HEADER + rows + "c,2000,Currie Cup,20,9\nd,2000,Currie Cup,20,9\n")
    assert [row[3] for row in seasons(path)[:2]] == ["Serie A", "Sevens"]
    assert [row[3] for row in seasons(path, tournaments="sevens")[:2]] == ["Serie A", "Currie Cup"]
    assert seasons(path, leagues=["coppa italia"])[0][3] == "Coppa Italia"
    with pytest.raises(KitError, match=r"no competition 'Seven' \(did you mean 'Sevens'"):
        read_careers(path, tournaments="Seven")


def test_several_leagues_without_games(write):
    with pytest.warns(KitWarning, match="no games played"):
        assert seasons(write("player,season,league,age\na,2000,B,17\na,2000,Z,17\nb,2000,Z,17\n"))[0][3] == "Z"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "has no rows"),
        ("player,season,age\na,2000,17\n", "no column 'league'"),
        ("player,season,league\na,2000,A\n", "no column 'age', 'birth_year' or 'birth_date'"),
        (HEADER + "a,2000-03,A,17,1\n", "row 2, column 'season': found '2000-03', expected a season such as"),
        (HEADER + "a,2000,A,1983,1\n", "row 2, column 'age': found '1983', expected what gives an age of 3 to 80"),
        (HEADER + "a,2000,A,1e300,1\n", "expected what gives an age"),
        (HEADER + "a,2000,A,old,1\n", "found 'old', expected a number"),
        (HEADER + "a,2000,A,17,-4\n", "found '-4', expected a number of games"),
        (HEADER + ",2000,A,17,1\n", "found an empty value, expected a player's name or id"),
        (HEADER + "a,2000,A,,1\n", "no row with a league, a season and an age"),
        (HEADER + "a,2000,WJC-20,17,1\n", "no season in a league"),
        ("player,season,league,born\na,2000,A,83\n", "found '83', expected a year such as 1993, or a date"),
        pytest.param(HEADER + "".join(f"{n},2000,L{n},17,1\n" for n in range(3001)), "limit of 3,000", id="teams"),
    ],
)
def test_bad_careers(write, text, message):
    with pytest.raises(KitError, match=message):
        read_careers(write(text))


def slow_seasons(rows):
    games = {}
    for player, season, league, played in set(rows):
        totals = games.setdefault(player, {}).setdefault(season, {})
        totals[league] = totals.get(league, 0) + played
    end, found = max(row[1] for row in rows), []
    for player, career in games.items():
        years = range(min(career), max(career) + 1)
        leagues = [max(career[year], key=career[year].get) if year in career else "(gap year)" for year in years]
        after = [*leagues[1:], "" if years[-1] == end else "(exit)"]
        found += [[player, year, year - 1980, *move] for year, *move in zip(years, leagues, after, strict=True)]
    return sorted(found)


@given(
    st.lists(
        st.tuples(st.sampled_from("pqr"), st.integers(2000, 2004), st.sampled_from("ABC")), min_size=1, max_size=20
    ),
    st.randoms(),
)
def test_any_rows_in_any_order_agree_with_a_loop(stints, random):
    rows = [(*stint, 2**at) for at, stint in enumerate(stints)]  # no two leagues tie
    rows += random.sample(rows, len(rows) // 2)
    random.shuffle(rows)
    frame = pd.DataFrame(rows, columns=["player", "season", "league", "games"]).assign(birth_year=1980)
    assert seasons(frame, last_season=frame["season"].max()) == slow_seasons(rows)
