import numpy as np
import pandas as pd
import pytest

from kit import KitError
from kit.careers import HOCKEY, Ladder, fit_chain, read_ladder

TABLE = "League,Level,Cost,Scholarship\nNBA,pro,,\nG League,,,\nNCAA,college,30000,45000\nJUCO,college,8000,-\n"


def test_the_sources_ladder():
    assert [len(leagues) for leagues in HOCKEY.levels.values()] == [4, 8, 15, 6, 6]
    worth = HOCKEY.table.set_index("league")["worth"]
    assert worth[["NHL", "NCAA", "USHL", "T1EHL 18U", "USHS-Prep", "SPHL"]].tolist() == [16, 8, 4, 2, 1, 12]
    assert (np.diff(worth) < 0).all()


def test_rewards():
    ladder = Ladder({"pro": ["A", "B"], "youth": ["C"]}, {"c": 300}, {"C": 100}, down_penalty=2, money_per_point=100)
    assert ladder.rewards(["A", "b", "C", "Abroad"]).tolist() == [
        [0, -1, -4, -4, -4],
        [0.5, 0, -3, -3, -3],
        [1, 0.5, -2, -2, -2],
        [2, 1.5, -1, 0, 0],
    ]


def test_a_ladder_from_a_file_a_workbook_or_ranks(write, tmp_path):
    frame = pd.read_csv(write(TABLE))
    frame.to_excel(tmp_path / "ladder.xlsx", index=False)
    for source in (
        write(TABLE),
        tmp_path / "ladder.xlsx",
        frame.ffill(axis=0)[["League", "Level"]].join(frame[["Cost", "Scholarship"]]).assign(rank=range(4))[::-1],
    ):
        ladder = read_ladder(source, growth=3)
        assert ladder.levels == {"pro": ["NBA", "G League"], "college": ["NCAA", "JUCO"]}
        assert ladder.table[["worth", "cost", "scholarship"]].iloc[2].tolist() == [1, 30000, 45000]
        assert ladder.table["worth"][0] == 3
    assert read_ladder(write("league\nA\nB\nC\n")).table["worth"].tolist() == [4, 2, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("level,name\npro,A\n", "no column 'league'"),
        ("league,level\n", "has no rows"),
        ("league,level\nA,\n", "row 2, column 'level': found an empty value"),
        ("league,level\nA,pro\na,pro\n", "row 3, column 'league': found 'a', expected each league once"),
        ("league,level\nA,pro\nB,youth\nC,pro\n", "row 4.*next to each other"),
        ("league,level\nA,2\nB,1\nC,3\n", "row 4.*levels that only rise or only fall"),
        ("league,cost\nA,5\nTotal,5\n", "found 'Total', expected a league"),
        ("league,rank\nA,1\nB,1\n", "each rank once"),
        ("league,cost\nA,-5\n", "an amount of 0 or more"),
        ("league;cost\nA;12.500\n", "without a mark for thousands"),
    ],
)
def test_bad_tables(write, text, message):
    with pytest.raises(KitError, match=message):
        read_ladder(write(text))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"levels": {}}, "has 0 levels"),
        ({"levels": {"pro": "NBA"}}, "expected a list of leagues"),
        ({"levels": {"pro": ["A"], "youth": ["a"]}}, "lists 'a' twice"),
        ({"costs": {"B": 1}}, "for a league on the ladder"),
        ({"down_penalty": 0.5}, "down_penalty: found 0.5, expected 1 to 100"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(KitError, match=message):
        Ladder(**{"levels": {"pro": ["A"]}} | settings)


def test_hockeys_ladder_is_only_for_hockey(careers_of, hockey):
    basketball = careers_of({"NCAA NBA": 3})
    assert (hockey.ladder, hockey.off_ladder, fit_chain(basketball).ladder) == (HOCKEY, ["Liiga"], None)
    assert fit_chain(basketball, "hockey").off_ladder == ["NBA"]
    assert fit_chain(hockey, None).ladder is None
    with pytest.raises(KitError, match="has none of the ladder's leagues"):
        fit_chain(basketball, Ladder({"top": ["Serie A"]}))
