"""The default blend on boards, scores and files that could mislead it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from kit import KitError, KitWarning, blend, exponential_weights, score
from kit.blending import METHODS
from kit.blending._methods._leaderboard import Leaderboard
from kit.cli import main


def frames(values):
    return {f"m{at}": pd.DataFrame({"y": own}).reset_index(names="id") for at, own in enumerate(values)}


def rmse(values, truth, rows):
    return np.sqrt(np.mean((values - truth)[..., rows] ** 2, axis=-1))


def cut(scores, digits=5):
    return np.trunc(np.array(scores) * 10**digits) / 10**digits


def regression(seed=0, rows=6000):
    random = np.random.default_rng(seed)
    signal = random.normal(0, 3, rows)
    noise = random.normal(0, 1, (6, rows)) * np.array([0.5, 0.55, 0.6, 0.7, 0.9, 1.2])[:, None]
    return signal + noise, signal + random.normal(0, 1, rows), random


@pytest.mark.parametrize("shuffled", [False, True])
def test_drifting_members_get_exponential_weights_unless_the_split_is_random(shuffled):
    values, truth, _ = regression()
    values[1] += np.linspace(0, 2, len(truth))
    members, scores = frames(values), cut(rmse(values, truth, slice(1500)))
    members = {name: one.sample(frac=1, random_state=0) if shuffled else one for name, one in members.items()}
    unknown = blend(members, scores, metric="rmse", public_rows=1500)
    assert_allclose(unknown.weights["weight"], exponential_weights(scores))
    assert (unknown.predicted_score, "--public-split random gains more" in str(unknown)) == (None, True)
    scores = cut(rmse(values, truth, slice(None, None, 4)))
    assert blend(members, scores, metric="rmse", public_rows=1500, public_split="random").recipe.method == "leaderboard"


def test_a_split_by_time_gets_exponential_weights(contest):
    game = contest("binary")
    blended = blend(game.members, game.scores("brier"), metric="brier", public_rows=3000, public_split="time")
    assert (blended.recipe.method, blended.predicted_score) == ("exponential", None)
    with pytest.raises(KitError, match="expected random or time"):
        blend(game.members, game.scores("brier"), metric="brier", public_split="date")


@pytest.mark.parametrize("told", [300, None])
@pytest.mark.parametrize("seed", range(6))
def test_a_wild_public_row_neither_ruins_the_weights_nor_discredits_a_score(seed, told):
    values, truth, random = regression(seed)
    public = random.permutation(len(truth)) < 300
    wild = np.flatnonzero(public)[0]
    values[1:3, wild] += [60, -15]
    truth[wild] += 8
    scores = cut(rmse(values, truth, public))
    blended = blend(frames(values), scores, metric="rmse", public_rows=told)
    exponential = rmse(exponential_weights(scores) @ values, truth, ~public)
    assert rmse(blended.submission["y"].to_numpy(), truth, ~public) < 1.02 * exponential
    assert not blended.weights["remark"].str.contains("left out").any()


def test_the_error_bar_covers_the_public_score_and_is_not_idle():
    values, truth, random = regression()
    members, misses = frames(values), []
    for _ in range(30):
        public = random.permutation(len(truth)) < 1000
        blended = blend(members, cut(rmse(values, truth, public)), metric="rmse", public_rows=1000)
        predicted = blended.predicted_score
        misses.append(abs(predicted.score - rmse(blended.submission["y"].to_numpy(), truth, public)) / predicted.error)
    assert np.mean(np.array(misses) < 2) >= 0.9
    assert np.mean(misses) > 0.3


def test_scores_are_taken_as_cut_off_and_not_rounded():
    errors = []
    for seed in range(12):
        values, truth, _ = regression(seed, 600)
        members, scores = frames(values), cut(rmse(values, truth, slice(None)), 3)
        blended = blend(members, scores, metric="rmse", method="mean", public_ids=members["m0"][["id"]])
        errors.append(blended.predicted_score.score - rmse(values.mean(axis=0), truth, slice(None)))
    assert abs(np.mean(errors)) < 1e-4  # half a digit is 5e-4


def test_r2_gets_about_the_weights_that_rmse_does():
    values, truth, _ = regression()
    errors, options = rmse(values, truth, slice(3000)), {"public_rows": 3000}
    explained = blend(frames(values), cut(1 - errors**2 / truth[:3000].var()), metric="r2", **options)
    rooted = blend(frames(values), cut(errors), metric="rmse", **options)
    assert_allclose(explained.weights["weight"], rooted.weights["weight"], atol=0.05)
    actual = 1 - rmse(explained.submission["y"].to_numpy(), truth, slice(3000)) ** 2 / truth[:3000].var()
    assert abs(explained.predicted_score.score - actual) < 2 * explained.predicted_score.error < 0.01
    assert "R2 this low" in str(blend(frames(values), np.linspace(-0.1, -0.2, 6), metric="r2", **options))


@pytest.mark.parametrize(
    ("metric", "wrong"), [("log-loss", -0.6), ("rmse", -1), ("auc", 81.2), ("r2", 1.2), ("brier", 3), ("rps", 1.1)]
)
def test_a_score_outside_the_metrics_range_stops(contest, metric, wrong):
    with pytest.raises(KitError, match=f"f: found the score {wrong}.* cannot"):
        blend(contest("binary", rows=50).members, [0.6] * 5 + [wrong], metric=metric)


@pytest.mark.parametrize("method", [None, "mean"])
def test_an_impossible_predicted_score_is_never_printed(method, monkeypatch):
    monkeypatch.setattr(Leaderboard, "contradicted", lambda board: np.zeros(6, bool))
    values, *_ = regression()
    blended = blend(frames(values), np.linspace(0.1, 0.11, 6), metric="rmse", public_rows=3000, method=method)
    assert (blended.recipe.method, blended.predicted_score) == (method or "exponential", None)
    assert "predicted public" not in str(blended)


def test_a_lead_that_may_be_a_typo_is_named_and_not_chased():
    values, truth, _ = regression()
    values[:5] = values[0] + 0.05 * (values[:5] - values[0])
    scores = cut(rmse(values, truth, slice(1500)))
    scores[5] = scores[0] - 0.05
    with pytest.warns(KitWarning, match="m5: its score"):
        blended = blend(frames(values), scores, metric="rmse", public_rows=1500)
    exponential = rmse(exponential_weights(scores) @ values, truth, slice(None))
    assert rmse(blended.submission["y"].to_numpy(), truth, slice(None)) <= exponential + 1e-12


def test_a_member_with_swapped_classes_is_left_out_or_refused(contest):
    game = contest("multi-class")
    scores, members = game.scores("log-loss"), game.members
    members["b"] = members["b"].rename(columns={"draw": "away", "away": "draw"})
    with pytest.warns(KitWarning, match="b: seems to have 'draw' and 'away' swapped"):
        blended = blend(members, scores, metric="log-loss", public_rows=3000)
    without = blend({name: members[name] for name in "acdef"}, scores, metric="log-loss", public_rows=3000)
    assert_allclose(blended.submission, without.submission)
    with pytest.raises(KitError, match=r"b: seems to have .* swapped.*--allow-odd-members"):
        blend(members, metric="log-loss", method="mean")


def test_a_row_of_zeros_is_a_missing_forecast(contest):
    game = contest("multi-class", rows=200)
    holed = game.members | {"c": game.members["c"].copy()}
    holed["c"].iloc[7, 1:] = 0
    with pytest.raises(KitError, match="c: found 1 row of zeros or empty values, the first for the id 7"):
        blend(holed, metric="log-loss", method="mean")
    with pytest.raises(KitError, match="c, out of fold: found 1 row of zeros"):
        blend(game.members, out_of_fold=holed, truth=game.truth, metric="log-loss")


@pytest.mark.parametrize("method", ["leaderboard", "exponential", "free"])
@pytest.mark.parametrize(
    ("kind", "metric"),
    [
        ("multi-class", "log-loss"),
        ("binary", "log-loss"),
        ("binary", "brier"),
        ("regression", "rmse"),
        ("regression", "rmsle"),
    ],
)
def test_saved_weights_make_the_same_blend_or_are_refused_and_the_recipe_always_does(
    contest, tmp_path, kind, metric, method
):
    game = contest(kind, rows=2000)
    evidence = {"truth": game.public, "cross_validate": False} if method == "free" else {"public_rows": 1000}
    blended = blend(game.members, game.scores(metric), metric=metric, method=method, **evidence)
    blended.weights.to_csv(tmp_path / "weights.csv")
    saved = pd.read_csv(tmp_path / "weights.csv", index_col="member")["weight"]
    for weights in (blended.weights["weight"], saved, saved.tolist()):
        if metric == "rmsle" or blended.recipe.pool == "geometric":
            with pytest.raises(KitError, match="recipe"):
                blend(game.members, weights=weights, metric=metric)
        else:
            assert_allclose(
                blend(game.members, weights=weights, metric=metric).submission, blended.submission, atol=1e-9
            )
    blended.save_recipe(tmp_path / "recipe.json")
    assert blend(game.members, recipe=tmp_path / "recipe.json").submission.equals(blended.submission)


@pytest.mark.parametrize("options", [{"method": "exponential"}, {"method": "mean"}, {"weights": [3, 1, 0, 2, 1, 1, 1]}])
@pytest.mark.parametrize("copied", [False, True])
def test_large_files_are_added_up_as_they_are_read_to_the_same_blend(contest, monkeypatch, options, copied):
    game = contest("multi-class", rows=1000)
    game.members["g"] = game.members["a"].copy()
    if not copied:  # it differs only in a row that is not kept
        game.members["g"].iloc[1, 1:] = [0.2, 0.3, 0.5]
    scores = game.scores("log-loss", digits=2)
    held = blend(game.members, scores, metric="log-loss", **options).submission
    monkeypatch.setattr("kit.blending._align._reader._HELD_ROWS", 200)
    monkeypatch.setattr("kit.blending._align._reader._KEPT_ROWS", 50)
    assert_allclose(blend(game.members, scores, metric="log-loss", **options).submission, held, atol=1e-12)
    del game.members["g"]
    weights = exponential_weights(list(game.scores("log-loss").values()))
    expected = sum(weight * member for weight, member in zip(weights, game.members.values(), strict=True))
    streamed = blend(game.members, game.scores("log-loss"), metric="log-loss", method="exponential")
    assert_allclose(streamed.submission, expected, atol=1e-9)


def test_the_command_line_offers_the_table_of_methods(capsys):
    with pytest.raises(SystemExit):
        main(["blend", "--help"])
    printed = "".join(capsys.readouterr().out.split())
    assert ",".join(METHODS) in printed


def test_real_hotel_rates_split_by_time_are_not_ruined(data):
    with np.load(data / "members/hotel-rates.npz") as task:
        members, truth = frames(task["test"]), frames([task["test_truth"]])["m0"]
    scores = cut([score(member, truth[:2000], metric="rmse") for member in members.values()])
    blended = blend(members, scores, metric="rmse", public_rows=2000)
    best = score(members[f"m{scores.argmin()}"], truth[2000:], metric="rmse")
    assert score(blended.submission, truth[2000:], metric="rmse") < 0.96 * best
