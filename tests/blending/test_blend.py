import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from kit import KitError, KitWarning, blend, validate

CLASSES = ["home", "draw", "away"]
SCORES = [0.99661, 0.99695, 1.00523]
RECIPE = {
    "metric": "log-loss",
    "sharpness": 490,
    "shift": [("home", "draw", 0.001), ("home", "away", 0.0015)],
    "clip": {"home": (0.1, 0.95), "away": (0.05, 0.9), "draw": (0.125, 0.325)},
}
MEMBERS = [
    pd.DataFrame(np.random.default_rng(seed).dirichlet([2, 1, 2], 8), columns=CLASSES).reset_index(names="id")
    for seed in range(3)
]


def column(*values):
    return pd.DataFrame({"id": range(len(values)), "y": values})


def notebook_row(row):
    weights = [math.exp(490 * (min(SCORES) - score)) for score in SCORES]
    home, away = (
        sum(w * m[side][row] for w, m in zip(weights, MEMBERS, strict=True)) / sum(weights) for side in ("home", "away")
    )
    draw = 1 - home - away
    home, draw, away = home - 0.001 - 0.0015, draw + 0.001, away + 0.0015
    clipped = [min(max(home, 0.1), 0.95), min(max(draw, 0.125), 0.325), min(max(away, 0.05), 0.9)]
    return [value / sum(clipped) for value in clipped]


@given(st.permutations(range(3)), st.randoms())
def test_the_notebooks_recipe_in_any_order_of_members_rows_and_columns(order, random):
    members = [MEMBERS[at].iloc[random.sample(range(8), 8), random.sample(range(4), 4)] for at in order]
    blended = blend(members, [SCORES[at] for at in order], **RECIPE).submission.set_index("id").sort_index()
    assert_allclose(blended[CLASSES], [notebook_row(row) for row in range(8)], atol=1e-12)


def test_a_manifest_of_files_all_named_submission(write, tmp_path):
    write("Key,Pred\n007,0.2\n9223372036854775809,0.4\n", "a/submission.csv")
    write(",pred,KEY\r\n0,0.8,9223372036854775809\r\n1,0.6,007\r\n", "b/submission.csv")
    manifest = write("My entries\nFile;Score;note\na/submission.csv;0,5;x\nb\\submission.csv;0,5;y\n", "manifest.csv")
    blended = blend(manifest, metric="brier")
    assert blended.weights["weight"].to_dict() == {"a/submission.csv": 0.5, "b\\submission.csv": 0.5}
    blended.save(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "Key,Pred\n007,0.4\n9223372036854775809,0.6000000000000001\n"
    for own_input in (manifest, tmp_path / "b/submission.csv"):
        with pytest.raises(KitError, match="is also an input"):
            blended.save(own_input)


def test_the_sample_sets_header_and_order_and_picks_the_columns():
    sample = pd.DataFrame({"Y": 0.5, "ID": [1, 0]})
    blended = blend({"mine": column(0.25, 0.75).assign(team="Hull")}, {"mine": 1}, metric="log-loss", sample=sample)
    assert blended.submission.to_dict("list") == {"Y": [0.75, 0.25], "ID": [1, 0]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,y\n0,0.5\n", "is missing 1 id of member 1: '1'"),
        ("id,y\n0,0.5\n1,0.5\n2,0.5\n", "row 4.*found '2', expected no extra id"),
        ("id,y\n0,0.5\n1,0.5\n0,0.5\n", "row 4.*not repeated"),
        ("id,y\n0,0.5\n1,\n", "row 3.*found an empty value"),
        ("id,z\n0,0.5\n1,0.5\n", "has no column 'y'"),
        ("id,y,z\n0,0.5,1\n1,0.5,1\n", "has the column 'z'"),
        ("id,y\n0,35\n1,60\n", "not percentages"),
    ],
)
def test_a_bad_member_is_named(write, content, message):
    with pytest.raises(KitError, match=f"bad.csv.*{message}"):
        blend([column(0.1, 0.2), write(content, "bad.csv")], [1, 2], metric="log-loss")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a.csv,", "row 2.*found an empty value"),
        ("b.csv,1", "row 2.*found 'b.csv', expected a file's path"),
        ("a.csv,1\n./a.csv,2", "row 3.*not listed already"),
        ("", "lists no files"),
    ],
)
def test_a_bad_manifest_is_named(write, rows, message):
    write("id,y\n0,0.5\n", "a.csv")
    with pytest.raises(KitError, match=f"manifest.csv.*{message}"):
        blend(write(f"file,score\n{rows}\n", "manifest.csv"), metric="log-loss")


def test_the_direction_is_never_guessed():
    members = [column(0.0, 0.5), column(4.0, 4.5)]
    assert blend(members, [1, 2], metric="rmse").submission["y"].tolist() == pytest.approx([1, 1.5])
    assert blend(members, [0.1, 0.2], metric="r2").submission["y"].tolist() == pytest.approx([3, 3.5])
    assert blend(members, [1, 2], metric="huber", higher_is_better=False).submission["y"][0] == pytest.approx(1)
    with pytest.raises(KitError, match="give its direction"):
        blend(members, [1, 2], metric="huber")
    with pytest.raises(KitError, match="lower is better"):
        blend(members, [1, 2], metric="rmse", higher_is_better=True)


@pytest.mark.parametrize(("metric", "kind"), [("log-loss", "multi-label"), ("rmse", "regression")])
def test_only_multi_class_rows_are_renormalised(metric, kind):
    member = pd.DataFrame({"id": [1, 2], "a": [0.9, 0.1], "b": [0.8, 0.2]})
    blended = blend([member, member], [1, 1], metric=metric, clip={"A": (None, 0.5)})
    assert blended.kind == kind
    assert kind in str(blended)
    assert blended.submission[["a", "b"]].to_numpy().tolist() == [[0.5, 0.8], [0.1, 0.2]]


def test_auc_blends_ranks_so_that_scale_does_not_count():
    blended = blend([column(0.51, 0.52, 0.53, 0.54), column(900, -50, 3, 3)], [0.9, 0.8], metric="auc")
    ranks = 0.75 * np.array([1, 2, 3, 4]) + 0.25 * np.array([4, 1, 2.5, 2.5])
    assert_allclose(blended.submission["y"], (ranks - 0.5) / 4)


@pytest.mark.parametrize("options", [{"metric": "accuracy"}, {"metric": "f1", "higher_is_better": True}])
def test_labels_go_by_weighted_vote(options):
    members = [column("cat", "cat"), column("dog", "eel"), column("dog", "fox")]
    assert blend(members, [0.81, 0.8, 0.8], sharpness=10, **options).submission["y"].tolist() == ["dog", "cat"]
    numbers = [column(3, 3), column("1.0", "2.0"), column(1, 0)]
    assert blend(numbers, [0.81, 0.8, 0.8], sharpness=10, **options).submission["y"].tolist() == ["1", "3"]


def test_probabilities_are_not_voted_on():
    with pytest.raises(KitError, match=r"member 1, row 0.*expected a label.*--kind"):
        blend([column(0.3, 0.9)], [0.8], metric="accuracy")


def test_a_member_is_repaired_as_the_scorer_would_and_named():
    with pytest.warns(KitWarning, match=r"wild: 2 values outside \[0, 1\]"):
        blended = blend({"tame": column(0.5, 0.5, 0.5), "wild": column(-0.2, 1.1, 0.3)}, [1, 1], metric="brier")
    assert blended.submission["y"].tolist() == [0.25, 0.75, 0.4]
    doubled = MEMBERS[1].assign(**{name: 2 * MEMBERS[1][name] for name in CLASSES})
    with pytest.warns(KitWarning, match="member 2: 8 rows not summing to 1"):
        blended = blend([MEMBERS[0], doubled], [1, 1], metric="log-loss")
    assert_allclose(blended.submission, (MEMBERS[0] + MEMBERS[1]) / 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shift": [("home", "drw", 0.1)]}, "did you mean 'draw'"),
        ({"shift": [("home", "draw", 5)]}, "at most 1"),
        ({"shift": [("home", "draw", 0.1)], "kind": "multi-label"}, "this submission is multi-label"),
        ({"clip": {"home": (0.9, 0.1)}}, "LOW <= HIGH"),
        ({"clip": {"home": (10, 95)}}, r"within \[0, 1\]"),
        ({"clip": dict.fromkeys(CLASSES, (0.5, 1))}, "a range that holds 1"),
        ({"kind": "binary"}, "3 prediction columns"),
    ],
)
def test_an_impossible_recipe_is_refused(options, message):
    with pytest.raises(KitError, match=message):
        blend(MEMBERS, SCORES, metric="log-loss", **options)


def test_the_real_march_mania_entries_blend_to_a_valid_file(data, tmp_path):
    entries, sample = (
        sorted(data.glob("march-mania/entries-2017/*.csv")),
        data / "march-mania/2017/SampleSubmission.csv",
    )
    with pytest.warns(KitWarning) as caught:
        blend(entries, np.linspace(0.5, 0.6, 7), metric="log-loss", sample=sample).save(tmp_path / "out.csv")
    assert [str(warning.message).split(".csv")[0][-7:] for warning in caught] == ["entry-1", "entry-3"]
    assert validate(tmp_path / "out.csv", sample, metric="log-loss").problems == []
