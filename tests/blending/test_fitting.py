import json
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from kit import KitError, backtest, blend, score
from kit.cli import main
from kit.kaggle import bundle


@pytest.mark.parametrize(
    ("kind", "metric", "winner"),
    [
        ("multi-class", "log-loss", "free"),
        ("binary", "brier", "calibrated"),
        ("regression", "rmse", "free"),
        ("binary", "auc", None),
    ],
)
def test_the_best_cross_validated_method_is_used_and_holds_up(contest, kind, metric, winner):
    game = contest(kind, rows=3000)
    blended = blend(game.members, truth=game.public, metric=metric)
    pick = max if metric == "auc" else min
    tested = blended.cross_validation
    assert tested[blended.recipe.method] == pytest.approx(pick(tested.values()), rel=2e-3)
    assert pick(tested[blended.recipe.method], tested["best"]) != tested["best"]
    assert winner is None or winner in tested
    best_member = pick(game.scores(metric, game.private).values())
    assert pick(score(blended.submission, game.private, metric=metric), best_member) != best_member
    assert "best member alone" in str(blended)


def test_overfitting_shows(contest):
    game = contest("binary", rows=120)
    noise = np.random.default_rng(0).uniform(0.05, 0.95, (30, 120))
    members = [game.truth.assign(y=values) for values in noise]
    blended = blend(members, truth=game.truth, metric="log-loss", method="free")
    assert score(blended.submission, game.truth, metric="log-loss") < np.log(2) < blended.cross_validation["free"]


def test_calibration_finds_what_a_logistic_regression_does(contest):
    game = contest("binary")
    odds = np.log(game.members["a"]["y"] / (1 - game.members["a"]["y"])) * 2 + 0.5
    recipe = blend(
        [game.truth.assign(y=1 / (1 + np.exp(-odds)))], truth=game.truth, metric="log-loss", method="calibrated"
    ).recipe
    regression = LogisticRegression().fit(odds.to_frame(), game.truth["y"])
    assert (1 / recipe.temperature, recipe.offsets["y"]) == pytest.approx(
        (regression.coef_[0, 0], regression.intercept_[0]), abs=0.01
    )


def test_a_planted_bias_is_shifted_back_and_overconfidence_clipped(contest):
    game = contest("multi-class")
    member = game.members["a"].copy()
    member[["home", "draw", "away"]] = 0.9 * member[["home", "draw", "away"]] + [0.1, 0, 0]
    member.loc[::200, ["home", "draw", "away"]] = [0.9998, 0.0001, 0.0001]
    recipe = blend([member], truth=game.truth, metric="log-loss", method="adjusted").recipe
    assert [(source, target) for source, target, _ in recipe.shift] == [("home", "draw"), ("home", "away")]
    assert [amount for *_, amount in recipe.shift] == pytest.approx([0.035, 0.035], abs=0.015)
    assert recipe.clip["draw"][0] > 0.03


@pytest.mark.parametrize("method", ["adjusted", "calibrated", "hill-climbing", "free", "stack"])
def test_a_saved_recipe_makes_the_same_file_from_a_bundle(contest, tmp_path, monkeypatch, method):
    monkeypatch.chdir(tmp_path)
    game = contest("multi-class", rows=600)
    for name, member in game.members.items():
        member[:300].to_csv(f"{name}-oof.csv", index=False)
        member[300:].to_csv(f"{name}.csv", index=False)
    game.public.to_csv("truth.csv", index=False)
    Path("manifest.csv").write_text("file,oof\n" + "".join(f"{name}.csv,{name}-oof.csv\n" for name in game.members))
    fit = f"blend manifest.csv --metric log-loss --truth truth.csv --method {method} --clip draw=0.1:"
    assert main(shlex.split(f"{fit} --save-recipe r.json --plots plots -o first.csv")) == 0
    assert len(list(Path("plots").iterdir())) == 3
    bundle("data", owner="tester", manifest="manifest.csv", files=["r.json"])
    assert main(shlex.split("blend data/manifest.csv --recipe data/r.json -o second.csv")) == 0
    assert Path("first.csv").read_bytes() == Path("second.csv").read_bytes()


def test_a_recipe_of_format_1_opens_and_refuses_other_members(contest, write):
    members = {name: member for name, member in contest("binary", rows=20).members.items() if name in "ab"}
    content = {"format": "matchday-kit recipe", "version": 1, "method": "free", "pool": "mean", "metric": "brier"}
    recipe = write(json.dumps(content | {"weights": {"b": 0.25, "a": 0.75}}))
    expected = 0.75 * members["a"]["y"] + 0.25 * members["b"]["y"]
    assert blend(members, recipe=recipe).submission["y"].tolist() == pytest.approx(expected.tolist())
    with pytest.raises(KitError, match="expected the recipe's"):
        blend(list(members.values()), recipe=recipe)
    with pytest.raises(KitError, match="damaged recipe"):
        blend(members, recipe=write(json.dumps(content | {"weights": {"a": "much"}})))


def test_backtests_are_out_of_fold_forecasts_and_results_their_truth(league, tmp_path):
    past = backtest(league, "elo", start="2013-01-01")
    past.save(tmp_path / "elo.csv")
    forecasts = {"elo": tmp_path / "elo.csv", "prior": past.forecasts_of("prior")[::-1]}
    blended = blend(forecasts, truth=league, metric="log-loss", method="best")
    assert blended.cross_validation["best"] == pytest.approx(past.scores.loc["elo", "log_loss"])


def test_plots_show_the_weights_and_keep_names_as_text(contest):
    game = contest("multi-class", rows=600)
    blended = blend({f"${name}^{{$": member for name, member in game.members.items()}, truth=game.truth, metric="rps")
    ax = blended.plot_weights()
    shown = {label.get_text(): bar.get_width() for label, bar in zip(ax.get_yticklabels(), ax.patches, strict=True)}
    assert shown == blended.recipe.weights
    for drawn in (ax, blended.plot_correlation(), blended.plot_calibration()):
        drawn.figure.canvas.draw()
    plt.close("all")


def test_too_little_truth_is_refused(contest):
    game = contest("binary", rows=60)
    with pytest.raises(KitError, match="covers 30 rows"):
        blend(game.members, truth=game.public, metric="brier")
