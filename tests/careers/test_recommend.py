import json
import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from kit import KitError, KitWarning
from kit.careers import Ladder, fit_chain, read_careers, recommend
from kit.cli import main


def leagues(advice):
    return " ".join(advice.path["league"])


def test_the_better_road_beats_the_common_one_and_the_long_shot(planted, roads):
    advice = recommend(roads, "academy", 16, "top")
    assert advice.path[["age", "league"]].to_numpy().tolist() == [[16, "Academy"], [17, "College"], [18, "Top"]]
    assert advice.observed_chance == pytest.approx(planted.reach("Academy", 16), abs=0.008)
    steps = advice.alternatives.set_index("league")
    assert list(steps.index) == ["College", "Academy", "Top", "Amateur"]
    assert steps["value"].iloc[0] == pytest.approx(advice.value)
    assert steps.loc["College", "target_chance"] == pytest.approx(planted.reach("College", 17), abs=0.02)
    assert steps.loc["Amateur", "chance"] == pytest.approx(0.5, abs=0.01)


def test_the_observed_chance_lies_within_its_interval(planted):
    rates = [recommend(planted.careers(250, seed), "Academy", 16, "Top").observed for seed in range(20)]
    assert sum(rate.low < planted.reach("Academy", 16) < rate.high for rate in rates) >= 18
    assert max(rate.high - rate.low for rate in rates) < 0.14


def test_careers_that_remember_more_than_a_chain(careers_of):
    careers = careers_of({"Good Mid Top": 300, "Poor Mid": 300})
    assert recommend(careers, "Poor", 17, "Top").observed_chance < 0.03
    assert recommend(careers, "Good", 17, "Top").observed_chance > 0.97


def test_no_one_arrives_after_the_oldest_age_in_the_data(careers_of):
    careers = careers_of({"A A A": 250, "A A Top": 250, "A Top Top": 500})
    assert recommend(careers[careers["season"] < 2030], "A", 17, "Top").observed_chance == pytest.approx(
        0.75, abs=0.005
    )


def test_those_who_return_do_not_count_as_arrivals(careers_of):
    advice = recommend(careers_of({"Top Farm Top": 200, "Farm Farm Top": 10, "Farm Farm": 190}), "Farm", 18, "Top")
    assert (advice.observed.made, advice.observed.total) == (10, 200)
    assert advice.path["chance"][1] == pytest.approx(0.05, abs=0.02)


def test_a_path_holds_only_moves_that_were_made_at_that_age(hockey):
    made = hockey.careers.seasons.groupby(["age", "league", "next_league"]).size()
    for start, age in (("USHS-Prep", 15), ("NAHL", 18), ("Liiga", 24)):
        for objective in ("reward", "chance"):
            advice = recommend(hockey, start, age, objective=objective)
            path = advice.path
            steps = zip(path["age"], path["league"], path["league"][1:], strict=False)
            assert min(made[step] for step in steps) >= advice.min_players == 3
        assert path["league"].iloc[-1] == advice.target == "NHL"


def test_a_lucky_player_makes_a_route_only_where_there_is_no_other(careers_of):
    careers = careers_of({"A B Top": 4, "A B": 96, "A Lucky Top": 1})
    assert leagues(recommend(careers, "A", 17, "Top")) == "A B Top"
    assert recommend(careers, "A", 17, "Top", min_players=1).alternatives["open"].all()
    lucky = recommend(careers, "Lucky", 18, "Top")
    assert (leagues(lucky), lucky.min_players) == ("Lucky Top", 1)
    assert lucky.observed_chance < 0.5


def test_where_no_aim_helps_the_path_takes_the_common_move_and_not_the_rarest(careers_of):
    stays, strays = {"A A Top": 18, "A A": 72}, {"A B Top": 3, "A B": 17}
    advice = recommend(careers_of(stays | strays | {"A C Top": 2, "A D Top": 2, "A Top": 2}), "A", 17, "Top")
    assert leagues(advice) == "A A Top"
    assert advice.alternatives["value"][:2].tolist() == pytest.approx([advice.value] * 2)


def test_no_route_and_no_need_of_one(careers_of):
    careers = careers_of({"A B": 50, "C Top": 50})
    stuck, there = recommend(careers, "A", 17, "Top"), recommend(careers, "Top", 18, "Top")
    assert (leagues(stuck), stuck.reaches_target, stuck.observed_chance < 0.01) == ("A", False, True)
    assert "No run of moves" in repr(stuck)
    assert (leagues(there), there.observed_chance) == ("Top", 1)
    for advice in (stuck, there):
        assert advice.to_dict()["path"] == advice.path[["age", "league"]].to_dict("records")
        assert [label.get_text() for label in advice.plot().get_yticklabels()] == [leagues(advice)]
    plt.close("all")


def test_costs_and_scholarships_turn_the_path(careers_of):
    careers = careers_of({"Youth Club Pro": 60, "Youth Club": 40, "Youth School Pro": 40, "Youth School": 60})
    levels = {"pro": ["Pro"], "middle": ["Club", "School"], "youth": ["Youth"]}
    for money, path in (
        ({}, "Club"),
        ({"costs": {"Club": 40_000}}, "School"),
        ({"scholarships": {"School": 4e4}}, "School"),
    ):
        ladder = Ladder(levels, **money)
        assert leagues(recommend(careers, "Youth", 17, ladder=ladder)) == f"Youth {path} Pro"
        assert leagues(recommend(careers, "Youth", 17, "Pro", ladder=ladder)) == f"Youth {path} Pro"
        assert leagues(recommend(careers, "Youth", 17, "Pro", ladder=ladder, objective="chance")) == "Youth Club Pro"


def test_the_best_rewards_may_stop_short_of_the_target(careers_of):
    careers = careers_of({"ACHA AHL AHL AHL": 100, "ACHA Liiga NHL": 3, "ACHA Liiga": 97})
    by_reward = recommend(careers, "ACHA", 17, objective="reward")
    assert (leagues(by_reward), by_reward.reaches_target) == ("ACHA AHL", False)
    assert "The best rewards do not lead to NHL" in repr(by_reward)
    assert leagues(recommend(careers, "ACHA", 17)) == "ACHA Liiga NHL"


def test_a_birthplace_lasts_and_form_does_not(careers_of):
    north = careers_of({"A B Top": 80, "A B": 20, "A C": 100}).assign(home="north")
    south = careers_of({"A C Top": 80, "A C": 20, "A B": 100}).assign(home="south")
    careers = pd.concat([north, south.assign(player="south " + south["player"].astype(str))])
    chain = fit_chain(careers.assign(form=np.where(careers["age"] == 17, careers["home"], "fair")))
    assert leagues(recommend(chain, "A", 17, "Top", where={"home": "north"})) == "A B Top"
    assert leagues(recommend(chain, "A", 17, "Top", where={"home": "south"})) == "A C Top"
    assert recommend(chain, "A", 17, "Top", where={"form": "south"}).path["total"].tolist()[1:] == [200, 200]


def test_a_level_or_several_leagues_as_the_target(hockey):
    chances = [
        recommend(hockey, "USHL", 17, target).observed_chance for target in ("NHL", ["NHL", "AHL"], "professional")
    ]
    assert chances == sorted(set(chances))


@pytest.mark.parametrize(
    ("question", "options", "message"),
    [
        (("OHL", 30), {}, "no evidence for 'OHL' at age 30.*nearest ages with evidence are 16, 17, 18, 19, 20"),
        (("OHL", 200), {}, "no evidence"),
        (("OHL", 17), {"where": {"games": (99, None)}}, "no player with games 99 and up was there"),
        (("OHL", 17.5), {}, "age: found '17.5', expected a whole number"),
        (("OHL", 17, "KHL"), {}, "no player has 'KHL' as the main league"),
        (("college", 19), {}, "expected one league"),
        (("OHL", 17), {"ladder": None}, "no ladder to take a target from"),
        (("OHL", 17), {"objective": "fame"}, "expected chance or reward"),
    ],
)
def test_bad_questions(hockey, question, options, message):
    with pytest.raises(KitError, match=message):
        recommend(hockey, *question, **options)


def test_the_report_and_the_plot(hockey):
    advice = recommend(hockey, "NAHL", 17)
    for shown in (repr(advice), advice._repr_html_()):
        assert "observed rates among selected players, not the effects of a choice" in shown
        assert "Liiga" in shown.partition("Off the ladder")[2]
    ax = advice.plot(routes=2)
    rows = [label.get_text() for label in ax.get_yticklabels()]
    assert (len(ax.lines), rows[0]) == (2, "NHL")
    assert [rows[round(height)] for height in ax.lines[0].get_ydata()] == advice.path["league"].tolist()
    plt.close("all")


def test_the_command_prints_only_json_and_never_imports_jax(planted, tmp_path):
    planted.careers(2000).to_csv(tmp_path / "careers.csv", index=False)
    code = "import sys, kit.cli; sys.exit(kit.cli.main() or any(name in sys.modules for name in ('jax', 'matplotlib')))"
    line = "careers recommend careers.csv --league Academy --age 16 --target Top --json"
    done = subprocess.run([sys.executable, "-c", code, *line.split()], cwd=tmp_path, capture_output=True, check=True)
    answer = json.loads(done.stdout)
    assert [(step["age"], step["league"]) for step in answer["path"]] == [(16, "Academy"), (17, "College"), (18, "Top")]
    assert answer["observed_chance"] == pytest.approx(planted.reach("Academy", 16), abs=0.03)


def test_the_commands_refusals(careers_of, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    careers_of({"A WC": 3, "A B": 3}).to_csv("careers.csv", index=False)
    for line, message in {
        "transitions careers.csv -o careers.csv": "is also an input",
        "recommend careers.csv --league A --age 17": "give --ladder, or only --target",
        "recommend careers.csv --league A --age 17 --target WC": "taken for a tournament; --keep",
    }.items():
        assert main(["careers", *line.split()]) == 1
        assert message in capsys.readouterr().err
    assert (
        main(["careers", "transitions", "careers.csv", "--keep", "WC", "--to", "WC", "--age", "16-17", "--json"]) == 0
    )
    assert [(row["from"], row["made"]) for row in json.loads(capsys.readouterr().out)] == [("A", 3)]


def test_real_goalies(data):
    with pytest.warns(KitWarning, match="232 rows with a blank season"):
        careers = read_careers(data / "hockey" / "goalies.csv")
    assert (careers.last_season, careers.leagues[:2]) == (2018, ["AHL", "NHL"])
    assert {"WC", "WJC-20", "International", "OG", "WCup"} <= set(careers.tournaments)
    advice = recommend(careers, "OHL", 17)
    assert leagues(advice) == "OHL OHL OHL AHL NHL"
    assert (advice.observed.made, advice.observed.total) == (17, 77)
    assert "KHL" in advice.chain.off_ladder
