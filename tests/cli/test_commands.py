import argparse
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from kit import Elo, blend, score
from kit.cli import build_parser, main

EXAMPLE = Path(__file__).parents[2] / "submissions"


@pytest.fixture
def kit(capsys, tmp_path, monkeypatch, league):
    """Runs a command beside results.csv and fixtures.csv, checks its status, and returns what it printed."""
    monkeypatch.chdir(tmp_path)
    league.to_csv("results.csv", index=False)
    Path("fixtures.csv").write_text("id,home_team,away_team\n007,Team 01,Team 02\n008,Team 04,Team 03\n")

    def kit(line, status=0):
        try:
            returned = main(shlex.split(line))
        except SystemExit as stop:
            returned = stop.code
        printed = "".join(capsys.readouterr())
        assert returned == status, printed
        return printed

    return kit


def test_the_demo_writes_a_submission_that_beats_the_prior(kit):
    printed = kit("demo -o out")
    assert "warning" not in printed
    assert "valid" in kit("validate out/submission.csv --sample out/simulated/sample_submission.csv --metric log-loss")
    blended, prior = (
        score(f"out/{name}.csv", "out/simulated/truth.csv", metric="rps") for name in ("submission", "simulated/prior")
    )
    assert blended < prior - 0.01
    assert Path("out/simulated/ratings.png").read_bytes().startswith(b"\x89PNG")


def test_fit_update_ratings_and_predict_equal_the_python_calls(kit, league):
    league[:600].to_csv("old.csv", index=False)
    assert "valid" in kit("fit old.csv --model elo --valid-from 2015-01-01 --test-fraction 0.1 -o elo.kit")
    assert "600 matches already known" in kit("update elo.kit results.csv -o elo.kit")
    model = Elo().fit(league[:600], valid_from="2015-01-01", test_fraction=0.1).update(league[600:])

    assert kit("ratings elo.kit --top 1 --plot r.svg -o r.csv").splitlines()[1].startswith(model.ratings_.index[0])
    assert pd.read_csv("r.csv")["rating"].tolist() == pytest.approx(model.ratings_["rating"].tolist())
    kit("predict elo.kit fixtures.csv -o out.csv")
    pd.testing.assert_frame_equal(pd.read_csv("out.csv", dtype={"id": str}), model.predict("fixtures.csv"))

    Path("sample.csv").write_text("id,away,draw,home\n008,0.33,0.33,0.33\n007,0.33,0.33,0.33\n")
    kit("predict elo.kit fixtures.csv --sample sample.csv --metric log-loss -o submission.csv")
    assert Path("submission.csv").read_text().startswith("id,away,draw,home\n008,")


@pytest.mark.parametrize(("flag", "outcomes"), [("", "home,draw,away"), ("--no-draws", "home,away")])
def test_backtest_writes_a_row_for_each_match(kit, league, flag, outcomes):
    assert "prior" in kit(f"backtest results.csv --model elo --from 2016-01-02 {flag} -o past.csv")
    header, *rows = Path("past.csv").read_text().splitlines()
    assert header == f"date,home_team,away_team,{outcomes}"
    assert len(rows) == (league["date"] >= "2016-01-02").sum()


def test_the_default_model_is_compared_and_gives_details_and_features(kit):
    printed = kit("backtest results.csv --model kalman --model elo --from 2016-01-02 --by-season --plot c.png")
    assert "kalman minus elo" in printed
    assert "kalman, with draws: attack and defence" in kit("fit results.csv -o model.kit")
    assert "expected_home_score" in kit("predict model.kit fixtures.csv --details")
    kit("features results.csv -o features.csv")
    assert pd.read_csv("features.csv")["home_attack"][200:].notna().all()


def test_results_lists_what_is_set_aside(kit, league):
    pd.concat([league, league[:1]]).rename(columns={"date": "Tag"}).to_csv("odd.csv", index=False)
    assert "odd.csv  722 repeated" in kit("results odd.csv --column date=Tag --set-aside aside.csv")
    assert pd.read_csv("aside.csv")["row"].tolist() == [722]


def test_blend_prints_its_weights_and_equals_the_python_call(kit):
    manifest = EXAMPLE / "manifest.csv"
    printed = kit(f"blend '{manifest}' --metric log-loss --shift home:draw=0.01 --clip draw=:0.3 -o out.csv")
    expected = blend(manifest, metric="log-loss", shift=[("home", "draw", 0.01)], clip={"draw": (None, 0.3)})
    assert str(expected) in printed
    pd.testing.assert_frame_equal(pd.read_csv("out.csv", dtype={"id": str}), expected.submission)


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("fit nothing.csv -o m.kit", 1, "error: nothing.csv: cannot be read"),
        ("fit results.csv --model ello -o m.kit", 1, "did you mean 'elo'"),
        ("fit results.csv -o results.csv", 1, "is also an input"),
        ("backtest results.csv --from 2016-01-01 -o results.csv", 1, "is also an input"),
        ("results result*.csv --set-aside results.csv", 1, "is also an input"),
        ("blend m.csv --metric rmse -o out --save-recipe ./out", 1, "is named for two outputs"),
        ("compete footbal .", 2, "did you mean 'football'"),
        ("compete football . --stage 1", 2, "--stage is an option of march-mania"),
        ("compete march-mania . --backtest 2024-2022", 2, "expected a season such as"),
        ("compete march-mania . --gender women", 2, "goes with --rounds"),
        ("features results.csv -o .", 1, "is a folder"),
        ("features results.csv -o out.xlsx", 1, "cannot write .xlsx"),
        ("ratings results.csv", 1, "not a whole model file"),
        ("validate fixtures.csv --sample results.csv --id-column date", 1, "not repeated"),
        ("blend m.csv --metric rmse --shift home=1 -o out.csv", 2, "such as home:draw=0.001"),
        ("blend m.csv -o out.csv", 2, "--metric"),
        ("", 2, "usage"),
    ],
)
def test_a_failure_is_one_message_and_a_status(kit, line, status, message):
    assert message in kit(line, status)


def test_every_path_argument_is_marked_as_read_or_written():
    """Only then is an output that would replace an input refused before the work."""
    unmarked = {
        (command.prog, action.dest)
        for command in commands(build_parser())
        for action in command._actions
        if action.metavar in ("CSV", "PNG", "JSON", "TABLE", "MODEL", "RESULTS", "FIXTURES") and action.type is None
    }
    assert {entry for entry in unmarked if not entry[0].startswith("kit kaggle")} == {("kit update", "model")}


def commands(parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from commands(command)
    if parser.get_default("run"):
        yield parser


@pytest.mark.parametrize("command", list(commands(build_parser())), ids=lambda command: command.prog)
def test_each_help_has_an_example_that_parses(command):
    example = shlex.split(command.format_help().partition("example:")[2])
    assert build_parser().parse_args(example[1:]).run is command.get_default("run")


@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"],
        ["validate", EXAMPLE / "members/elo.csv", "--sample", EXAMPLE / "sample_submission.csv"],
        ["blend", EXAMPLE / "manifest.csv", "--metric", "log-loss", "-o", "out.csv"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_quick_commands_import_neither_jax_nor_pandas(arguments, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "kit", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True, cwd=tmp_path).stderr.split()
    assert "kit.cli" in imports
    assert not {"jax", "pandas", "scipy", "matplotlib"} & set(imports)
