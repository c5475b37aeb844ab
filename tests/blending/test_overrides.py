import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from kit import KitError, blend
from kit.blending import Recipe
from kit.cli import main

ALLOWED = {"metric": "brier", "allow_overrides": True}


@pytest.fixture
def manifest(write, tmp_path, monkeypatch):
    """The partial file comes first, where it would give the shape, and has no score."""
    monkeypatch.chdir(tmp_path)
    write("id,won\n007,0.2\n7,0.4\n8,0.6\n", "a.csv")
    write("id,won\n8,0.8\n7,0.6\n007,0.4\n", "b.csv")
    write("id,won\n8,0.5\n007,0.5\n7,0.5\n", "sample.csv")
    write("Won;ID\n0,95;007\n", "bets.csv")
    return write("file,score\nbets.csv,\na.csv,0.2\nb.csv,0.2\n", "manifest.csv")


@pytest.mark.parametrize("sample", [None, "sample.csv"])
def test_an_override_comes_last_and_is_listed(manifest, sample):
    blended = blend(manifest, sample=sample, clip={"won": (0.1, 0.65)}, **ALLOWED)
    assert dict(blended.submission.to_numpy()) == {"007": 0.95, "7": 0.5, "8": 0.65}
    assert blended.changes.to_numpy().tolist() == [["bets.csv", "007", "won", pytest.approx(0.3), 0.95]]
    assert "bets.csv overrides 1 id:\n  007  won  0.3 -> 0.95" in str(blended)
    assert blended.recipe.weights == {"a.csv": 0.5, "b.csv": 0.5}
    with pytest.raises(KitError, match="is also an input"):
        blended.save("bets.csv")


@pytest.mark.parametrize("sample", [None, "sample.csv"])
@pytest.mark.parametrize(
    ("members", "options"),
    [
        ("manifest.csv", {}),
        ("manifest.csv", {"method": "mean"}),
        (["a.csv", "bets.csv"], {"scores": [0.2, 0.3]}),
        (["bets.csv", "a.csv"], {"scores": [0.2, 0.3]}),
        (["a.csv", "bets.csv"], {"scores": [0.2]}),
        (["a.csv", "bets.csv"], {"scores": [0.2, None]}),
        (["a.csv", "bets.csv"], {"weights": {"a.csv": 1}}),
    ],
)
def test_it_is_an_error_that_names_the_flag_until_asked_for(manifest, sample, members, options):
    with pytest.raises(KitError, match="--allow-overrides"):
        blend(members, metric="brier", sample=sample, **options)
    assert blend(members, sample=sample, **options, **ALLOWED).changes["now"].tolist() == [0.95]


def test_the_recipe_makes_the_same_file_with_or_without_the_override(manifest, tmp_path, write):
    line = "blend manifest.csv --metric brier --allow-overrides --save-recipe recipe.json -o first.csv"
    assert main(line.split()) == 0
    write("id,won\n007,0.05\n", "bets.csv")
    for members in (manifest, ["a.csv", "b.csv"]):
        blend(members, recipe="recipe.json").save("again.csv")
        assert (tmp_path / "again.csv").read_bytes() == (tmp_path / "first.csv").read_bytes()
    assert blend(manifest, recipe="recipe.json", allow_overrides=True).changes["now"].tolist() == [0.05]

    other_ids = dict.fromkeys(["a.csv", "b.csv"], pd.DataFrame({"id": [1, 2], "won": [0.2, 0.4]}))
    with pytest.raises(KitError, match="has 1 id that this submission lacks: '007'"):
        blend(other_ids, recipe="recipe.json")
    saved = json.loads((tmp_path / "recipe.json").read_text())
    with pytest.raises(KitError, match="damaged"):
        Recipe.load(write(json.dumps(saved | {"overrides": {"bets.csv": {"007": {"won": None}}}}), "recipe.json"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,won\n9,0.5\n", "row 2, column 'id': found '9', expected an id of"),
        ("id,won\n7,0.5\n7,0.6\n", "not repeated"),
        ("id,won\n7,95\n", r"found '95', expected a value in \[0, 1\]"),
        ("id,won\n7,\n", "found an empty value"),
        ("id,lost\n7,0.5\n", "has no column 'won'"),
        ("id,won\n007,0.9\n", "both override the id '007', with 0.95 and 0.9"),
    ],
)
def test_a_doubtful_override_is_refused(manifest, write, text, message):
    write(text, "more.csv")
    with pytest.raises(KitError, match=message):
        blend(["a.csv", "bets.csv", "more.csv"], method="mean", **ALLOWED)


def test_the_other_rows_and_the_weights_stay_as_they_were(contest):
    game = contest("multi-class", rows=600)
    options = {"scores": game.scores("log-loss"), "metric": "log-loss", "public_rows": 300}
    bets = pd.DataFrame({"id": [5], "away": 0.33, "draw": 0.33, "home": 0.33})
    expected = blend(game.members, **options).submission
    expected.iloc[5, 1:] = 1 / 3
    assert_allclose(blend(game.members | {"bets": bets}, allow_overrides=True, **options).submission, expected)
    with pytest.raises(KitError, match="sum to 1"):
        blend(game.members | {"bets": bets.assign(home=0.9)}, allow_overrides=True, **options)


def test_labels_are_overridden_after_a_vote_or_a_decision(contest):
    voter = pd.DataFrame({"id": [1, 2], "y": ["cat", "dog"]})
    voted = blend([voter, voter[:1].assign(y="dog")], metric="accuracy", method="mean", allow_overrides=True)
    assert voted.submission["y"].tolist() == ["dog", "dog"]

    game = contest("binary", rows=300)
    options = {"metric": "f1", "truth": game.truth, "method": "mean", "cross_validate": False}
    expected = blend(game.members, **options).submission
    expected.loc[:1, "y"] = 1 - expected["y"][:2]
    decided = blend(game.members | {"bets": expected[:2]}, allow_overrides=True, **options)
    assert np.array_equal(decided.submission, expected)
    with pytest.raises(KitError, match="label"):
        blend(game.members | {"bets": expected[:2].assign(y=0.9)}, allow_overrides=True, **options)
