import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize

from kit import KitError, KitWarning, blend, score
from kit.blending._members import Members
from kit.blending._methods._identities import identity_of
from kit.submissions import METRICS, Judging, Kind

CASES = [
    *(("multi-class", metric) for metric in ("log-loss", "brier", "rps")),
    *((kind, metric) for kind in ("binary", "multi-label") for metric in ("log-loss", "brier")),
    *(("regression", metric) for metric in ("mse", "rmse", "rmsle")),
]


@pytest.mark.parametrize(("kind", "metric"), CASES)
def test_the_identity_is_exact_on_known_public_rows(contest, kind, metric):
    game = contest(kind, rows=400)
    weights = [0.5, -0.05, 0.2, 0.15, 0.1, 0.1]
    method = "geometric" if metric == "log-loss" else "leaderboard" if metric == "rmsle" else "mean"
    blended = blend(
        game.members,
        game.scores(metric, digits=12),
        metric=metric,
        kind=kind,
        method=method,
        weights=weights,
        public_ids=game.public,
    )
    actual = score(blended.submission, game.public, metric=metric, kind=kind)
    assert blended.predicted_score.score == pytest.approx(actual, abs=1e-9)
    assert blended.predict_score([0, 0, 1, 0, 0, 0]).score == pytest.approx(game.scores(metric, digits=12)["c"])


@pytest.mark.parametrize(("kind", "metric"), CASES)
def test_it_is_the_default_and_beats_exponential_weights_in_private(contest, kind, metric):
    game = contest(kind)
    options = {"scores": game.scores(metric), "metric": metric, "kind": kind}
    ours, theirs = (
        blend(game.members, public_rows=3000, **options),
        blend(game.members, method="exponential", **options),
    )
    private = [score(each.submission, game.private, metric=metric, kind=kind) for each in (ours, theirs)]
    assert (ours.recipe.method, private[0] < private[1]) == ("leaderboard", True)
    predicted, actual = ours.predicted_score, score(ours.submission, game.public, metric=metric, kind=kind)
    assert abs(predicted.score - actual) < 4 * predicted.error < 0.05 * actual
    assert f"predicted public score {predicted.score:.6g}" in str(ours)
    assert ours.submission.min(axis=None) >= 0


@pytest.mark.parametrize("metric", ["log-loss", "brier"])
def test_newton_finds_the_minimum_that_a_general_optimiser_does(contest, metric):
    game = contest("multi-class", rows=300)
    values = np.array([member.iloc[:, 1:].to_numpy().T for member in game.members.values()])
    columns, judging = ["home", "draw", "away"], Judging(Kind.MULTI_CLASS, METRICS[metric], "given")
    of = identity_of(Members(values, list(game.members), columns, judging))
    losses, toward = np.array(list(game.scores(metric, game.truth).values())), np.full(6, 1 / 6)

    def objective(w):
        return w @ losses + of.term(w)[0].mean() + 0.01 / 2 * np.sum((w - toward) ** 2)

    constraints = [{"type": "eq", "fun": lambda w: w.sum() - 1}] * of.sums_to_one
    expected = minimize(objective, toward, method="SLSQP", constraints=constraints, tol=1e-14).x
    assert_allclose(of.best_weights(losses, toward, 0.01 * np.eye(6), toward), expected, atol=1e-4)


def test_weights_near_the_exponential_ones_as_the_board_shrinks_or_scores_coarsen(contest):
    game = contest("multi-class")
    options = {"scores": game.scores("log-loss"), "metric": "log-loss"}
    exponential = blend(game.members, method="exponential", **options)

    def distance(rows):
        return np.abs(
            blend(game.members, public_rows=rows, **options).weights["weight"] - exponential.weights["weight"]
        ).sum()

    assert distance(3000) > distance(None) > distance(200) > distance(60) == 0
    small = blend(game.members, public_rows=60, **options)
    assert (small.submission.equals(exponential.submission), small.predicted_score) == (True, None)
    coarse = blend(game.members, game.scores("log-loss", digits=2), metric="log-loss", public_rows=3000)
    assert coarse.predicted_score.error > 0.001


def test_the_order_of_members_changes_nothing(contest):
    game = contest("multi-class")
    forward, backward = (
        blend(dict(order), game.scores("rps"), metric="rps")
        for order in (game.members.items(), reversed(game.members.items()))
    )
    assert_allclose(forward.submission, backward.submission, atol=1e-9)


def test_pairings_are_no_random_sample_unless_the_scored_ones_are_given(contest):
    game = contest("binary")
    for frame in (*game.members.values(), game.public):
        frame["id"] = [f"2017_1101_{number}" for number in frame["id"]]
    options = {"scores": game.scores("log-loss"), "metric": "log-loss"}
    unknown = blend(game.members, public_rows=3000, **options)
    assert (unknown.recipe.method, unknown.predicted_score) == ("exponential", None)
    assert "no random sample" in str(unknown)
    assert blend(game.members, public_ids=game.public[["id"]], **options).recipe.method == "leaderboard"


def test_the_notebooks_typo_is_found_and_the_right_score_is_not(contest):
    game = contest("multi-class")
    members = game.members | {"uniform": game.truth.assign(home=0.333, draw=0.333, away=0.333)}
    right = blend(members, game.scores("log-loss") | {"uniform": 1.09861}, metric="log-loss", public_rows=3000)
    assert right.weights.loc["uniform", "remark"] == "adds nothing"
    with pytest.warns(KitWarning, match="uniform: its score 1.09681 cannot belong"):
        typo = blend(members, game.scores("log-loss") | {"uniform": 1.09681}, metric="log-loss", public_rows=3000)
    assert typo.weights.loc["uniform", "weight"] == 0


@pytest.mark.parametrize("metric", ["log-loss", "brier"])
def test_a_flattering_typo_is_not_chased(contest, metric):
    game = contest("multi-class")
    scores = game.scores(metric)
    with pytest.warns(KitWarning, match="b: its score .* cannot belong"):
        blended = blend(game.members, scores | {"b": scores["b"] - 0.09}, metric=metric, public_rows=3000)
    assert blended.weights.loc["b", "weight"] == 0


def test_exact_zeros_stay_out_of_a_product(contest):
    game = contest("binary")
    game.members["e"].loc[5000, "y"] = 0.0
    blended = blend(game.members, game.scores("log-loss"), metric="log-loss", public_rows=3000)
    assert (blended.weights.loc["e", "weight"], blended.submission["y"].min() > 1e-3) == (0, True)


@pytest.mark.parametrize("method", ["leaderboard", "exponential", "mean"])
def test_identical_files_count_once(contest, method):
    game = contest("multi-class")
    scores = game.scores("log-loss")
    once = blend(game.members, scores, metric="log-loss", method=method)
    twice = blend(
        game.members | {"copy": game.members["a"][::-1]},
        scores | {"copy": scores["a"]},
        metric="log-loss",
        method=method,
    )
    assert_allclose(twice.submission, once.submission, atol=1e-12)
    assert "copy  (identical to a)" in str(twice)


@pytest.mark.parametrize(
    ("kind", "metric", "spoil", "message"),
    [
        ("binary", "auc", lambda y: 1 - y, "d: seems inverted"),
        ("regression", "mae", lambda y: 100 * y, "d: seems to be on another scale"),
        ("regression", "mae", lambda y: y / 100, "d: seems to be on another scale"),
    ],
)
def test_an_odd_member_is_refused_unless_allowed(contest, kind, metric, spoil, message):
    members = contest(kind).members
    members["d"]["y"] = spoil(members["d"]["y"])
    with pytest.raises(KitError, match=f"{message}.*--allow-odd-members"):
        blend(members, metric=metric, method="mean")
    assert blend(members, metric=metric, method="mean", allow_odd_members=True).effective_members == pytest.approx(6)


def test_suspect_scores(contest):
    members = contest("binary").members
    with pytest.warns(KitWarning, match="c: its score is implausibly far ahead"):
        blend(members, [0.701, 0.702, 0.98, 0.703, 0.7, 0.69], metric="auc")
    with pytest.raises(KitError, match="only scores of 0"):
        blend(members, [0] * 6, metric="brier")


def test_some_methods_need_no_scores(write):
    write("id,y\n1,0.2\n2,0.9\n", "a.csv")
    write("id,y\n1,0.5\n2,0.5\n", "b.csv")
    plain, weighted = (
        write("file\na.csv\nb.csv\n", "plain.csv"),
        write("file,weight\na.csv,3\nb.csv,1\n", "weighted.csv"),
    )
    assert_allclose(blend(plain, metric="brier", method="mean").submission["y"], [0.35, 0.7])
    assert_allclose(blend(plain, metric="brier", method="geometric").submission["y"], [1 / 3, 0.75])
    assert_allclose(blend(plain, metric="auc", method="rank").submission["y"], [0.375, 0.625])
    assert_allclose(blend(weighted, metric="brier").submission["y"], [0.275, 0.8])
    with pytest.raises(KitError, match="found no scores"):
        blend(plain, metric="brier")


def test_negative_weights_keep_values_possible():
    members = [pd.DataFrame({"id": [1, 2], "y": values}) for values in ([0.1, 0.9], [0.5, 0.5])]
    assert blend(members, weights=[2, -1], metric="brier").submission["y"].tolist() == [0, 1]
    assert blend(members, weights=[2, -1], metric="rmse").submission["y"].tolist() == pytest.approx([0, 1.3])


def test_a_large_file_is_weighed_on_some_rows_and_blended_on_all(contest, monkeypatch):
    game = contest("multi-class")
    monkeypatch.setattr("kit.blending._methods._leaderboard._MOST_ROWS", 2000)
    blended = blend(game.members, game.scores("log-loss"), metric="log-loss", public_rows=3000)
    product = np.prod([game.members[name].iloc[:, 1:] ** w for name, w in blended.recipe.weights.items()], axis=0)
    assert_allclose(blended.submission.iloc[:, 1:], product / product.sum(axis=1, keepdims=True))
