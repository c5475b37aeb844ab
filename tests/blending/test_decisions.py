"""Fits under every metric, and the labels that they write."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from sklearn import metrics
from sklearn.linear_model import LinearRegression

from kit import KitError, blend, score, validate
from kit.submissions import METRICS, find_metric

KNOWN = 1500
IDS = np.arange(KNOWN)


def classes(labels, bias=0.0):
    """Three members' chances of 3,000 rows, with the later classes rarer, and the truth."""
    random = np.random.default_rng(1)
    drive = random.normal(0, 1.2, (2 * KNOWN, len(labels))) - np.linspace(0, 2.5, len(labels))
    odds = np.exp([drive + random.normal(0, noise, drive.shape) for noise in (0.5, 0.6, 0.8)])
    odds[..., -1] *= np.exp(bias)
    chances = odds / odds.sum(axis=2, keepdims=True)
    truth = np.array(labels)[(drive + random.gumbel(size=drive.shape)).argmax(axis=1)]
    return chances[..., 1] if len(labels) == 2 else chances, truth


def amounts(grades=False):
    random = np.random.default_rng(2)
    drive = random.normal(0, 1, 2 * KNOWN)
    views = drive + random.normal(0, 1, (3, 2 * KNOWN)) * np.array([[0.3], [0.4], [0.6]])
    if grades:
        return 9.5 + 0.6 * views, (9.5 + drive + random.normal(0, 0.3, len(drive))).round().clip(8, 11).astype(int)
    return 20 + 3 * views, 20 + 3 * drive + random.exponential(1, len(drive))


def fit(task, metric, placeholder, **options):
    values, truth = task
    sample = pd.DataFrame({"id": IDS, "y": placeholder})
    blended = blend(
        values[:, KNOWN:], out_of_fold=values[:, :KNOWN], truth=truth[:KNOWN], metric=metric, sample=sample, **options
    )
    return blended, pd.DataFrame({"id": IDS, "y": truth[KNOWN:]})


ONE_METHOD = {"method": "mean", "cross_validate": False}


@pytest.mark.parametrize(
    ("labels", "shown", "written"),
    [
        (["No", "Yes"], "No", ["No", "Yes"]),
        ([False, True], "False", ["False", "True"]),
        ([0, 1], "FALSE", ["FALSE", "TRUE"]),
        ([0.0, 1.0], 0, ["0", "1"]),
        (["no", "yes"], 0, ["0", "1"]),
        ([2, 9, 10], 2, ["2", "9", "10"]),
        (["Low", "Very high", "a,b"], "Low", ["Low", "Very high", "a,b"]),
    ],
)
def test_labels_are_spelt_as_the_sample_and_the_truth_spell_them(tmp_path, labels, shown, written):
    values, truth = classes(labels)
    blended, _ = fit((values, truth), "accuracy", shown, method="mean")
    blended.save(tmp_path / "out.csv")
    mean = values[:, KNOWN:].mean(axis=0)
    numbers = blended.recipe.decision.numbers
    expected = np.array(written)[(mean * numbers).argmax(axis=1) if mean.ndim == 2 else 1 * (mean > numbers[0])]
    assert pd.read_csv(tmp_path / "out.csv", dtype=str)["y"].tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("task", "metric"),
    [
        (classes([0, 1], bias=-1), "f1"),
        (classes([0, 1], bias=-2), "mcc"),
        (classes([0, 1], bias=2), "accuracy"),
        (classes([0, 1, 2]), "balanced-accuracy"),
        (classes([0, 1, 2], bias=-2), "macro-f1"),
        (amounts(grades=True), "qwk"),
        (amounts(grades=True), "mae"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_tuned_decision_beats_the_plain_one_and_is_in_the_recipe(tmp_path, task, metric):
    blended, truth = fit(task, metric, task[1][0], **ONE_METHOD)
    mean = task[0][:, KNOWN:].mean(axis=0)
    plain = truth.assign(y=mean.argmax(axis=1) if mean.ndim == 2 else mean.round().astype(int))
    gain = score(blended.submission, truth, metric=metric) - score(plain, truth, metric=metric)
    assert gain * (1 if METRICS[metric].higher_is_better else -1) > 0.02
    blended.save_recipe(tmp_path / "recipe.json")
    again = blend(task[0][:, KNOWN:], recipe=tmp_path / "recipe.json", sample=truth)
    assert again.submission.equals(blended.submission)
    assert again.save(tmp_path / "out.csv").problems == []


def test_the_cross_validated_score_is_of_the_labels():
    blended, truth = fit(classes(["No", "Yes"]), "f1", "No")
    expected = metrics.f1_score(truth["y"], blended.submission["y"], pos_label="Yes")
    assert blended.cross_validation[blended.recipe.method] == pytest.approx(expected, abs=0.06)
    assert "Yes above the threshold" in str(blended)


def test_the_top_few_are_written_as_a_list():
    values, truth = classes(["10-26", "DAP", "Urea", "x"])
    blended, answers = fit((values, truth), "map@3", "DAP Urea x", **ONE_METHOD)
    order = np.array(["10-26", "DAP", "Urea", "x"])[(-values[:, KNOWN:].mean(axis=0)).argsort(axis=1)[:, :3]]
    assert blended.submission["y"].tolist() == list(map(" ".join, order))
    expected = ((order == truth[KNOWN:, None]) / [1, 2, 3]).sum(axis=1).mean()
    assert score(blended.submission, answers, metric="map@3") == pytest.approx(expected)
    assert validate(blended.submission, answers, metric="map@3").problems == []


def test_words_have_no_order_for_kappa():
    with pytest.raises(KitError, match="expected numbers, whose order qwk needs"):
        fit(classes(["high", "low", "middle"]), "qwk", "low")


@pytest.mark.parametrize("method", ["hill-climbing", "free", "stack"])
@pytest.mark.parametrize("metric", [name for name, metric in METRICS.items() if metric.slope] + ["pinball@0.2"])
def test_each_fitted_method_beats_the_best_member_under_each_metric(metric, method):
    known = find_metric(metric)
    task = amounts() if known.reads == "numbers" else classes([0, 1])
    blended, truth = fit(task, metric, 0.5, method=method, cross_validate=False)
    members = [score(truth.assign(y=own[KNOWN:]), truth, metric=metric) for own in task[0]]
    own = score(blended.submission, truth, metric=metric)
    assert own > max(members) if known.higher_is_better else own < min(members)
    assert method != "hill-climbing" or min(blended.recipe.weights.values()) >= 0


def test_free_weights_under_mae_are_those_of_a_linear_programme():
    values, truth = (own[..., :300] for own in amounts())
    weights = list(
        blend(values, truth=truth, metric="mae", method="free", cross_validate=False).recipe.weights.values()
    )
    equations = np.block([[values.T, np.eye(300), -np.eye(300)], [np.ones(3), np.zeros(600)]])
    least = linprog(
        np.r_[np.zeros(3), np.ones(600) / 300],
        A_eq=equations,
        b_eq=np.r_[truth, 1],
        bounds=[(None, None)] * 3 + [(0, None)] * 600,
    )
    assert np.abs(weights @ values - truth).mean() == pytest.approx(least.fun, rel=2e-3)


def test_a_ridge_stack_on_many_rows_is_a_linear_regression():
    values, truth = amounts()
    blended = blend(values, truth=truth, metric="rmse", method="stack", cross_validate=False)
    expected = LinearRegression().fit(values.T, truth).predict(values.T)
    assert np.abs(blended.submission.iloc[:, 1] - expected).mean() < 0.02


def test_a_stack_learns_what_no_weights_can():
    values, truth = classes([0, 1, 2])
    values[0] = values[0] * [4, 1, 0.25] / (values[0] @ [4, 1, 0.25])[:, None]
    blended = blend(values, truth=truth, metric="log-loss")
    assert blended.recipe.method == "stack"
    assert np.allclose(blended.submission.iloc[:, 1:].sum(axis=1), 1)


def test_the_simpler_method_is_taken_within_noise():
    chosen, leaders = [], []
    for random in map(np.random.default_rng, range(12)):
        signal = random.normal(0, 1, 1000)
        members, truth = signal + random.normal(0, 0.2, (5, 1000)), signal + random.normal(0, 1, 1000)
        blended = blend(members, truth=truth, metric="rmse")
        chosen.append(blended.recipe.method)
        leaders.append(min(blended.cross_validation, key=blended.cross_validation.get))
        assert (chosen[-1] != leaders[-1]) == ("only within noise" in str(blended))
    assert chosen.count("mean") >= 7
    assert chosen.count("mean") > leaders.count("mean")


@pytest.mark.parametrize(
    ("function", "name", "task", "placeholder"),
    [
        (metrics.mean_absolute_error, "mae", amounts(), 0.5),
        (metrics.roc_auc_score, "auc", classes([0, 1]), 0),
        (metrics.f1_score, "f1", classes(["No", "Yes"]), "No"),
        (lambda truth, labels: np.mean(truth == labels), "accuracy", classes([0, 1, 2]), 0),
    ],
    ids=["amounts", "chances", "labels", "classes"],
)
def test_a_function_serves_as_the_metric(tmp_path, function, name, task, placeholder):
    options = {"method": "hill-climbing", "cross_validate": False}
    own, truth = fit(task, function, placeholder, higher_is_better=METRICS[name].higher_is_better, **options)
    found = score(own.submission, truth, metric=function)
    assert found == pytest.approx(score(own.submission, truth, metric=name))
    assert found == pytest.approx(
        score(fit(task, name, placeholder, **options)[0].submission, truth, metric=name), rel=0.03
    )
    own.save_recipe(tmp_path / "recipe.json")
    assert blend(task[0][:, KNOWN:], recipe=tmp_path / "recipe.json", sample=truth).submission.equals(own.submission)
    assert own.save(tmp_path / "out.csv").ok
    with pytest.raises(KitError, match="give its direction"):
        fit(task, function, placeholder)


def test_a_function_is_cross_validated_under_every_method():
    values, truth = (own[:, :400] if own.ndim > 1 else own[:400] for own in classes([0, 1, 2]))
    own = blend(
        values,
        truth=truth,
        metric=lambda y, p: -np.log(p[np.arange(len(y)), y].clip(1e-15)).mean(),
        higher_is_better=False,
    )
    assert own.cross_validation == pytest.approx(
        blend(values, truth=truth, metric="log-loss").cross_validation, rel=0.03
    )


@pytest.mark.parametrize("part", ["stack", "decision"])
def test_a_damaged_recipe_is_refused(tmp_path, part):
    blended, _ = fit(classes([0, 1]), "f1", 0, method="stack", cross_validate=False)
    blended.save_recipe(tmp_path / "recipe.json")
    content = json.loads((tmp_path / "recipe.json").read_text())
    content[part]["intercepts" if part == "stack" else "numbers"] = []
    (tmp_path / "recipe.json").write_text(json.dumps(content))
    with pytest.raises(KitError, match="damaged recipe"):
        blend([np.zeros(3)] * 3, recipe=tmp_path / "recipe.json")


def test_a_recipe_of_format_2_opens(write):
    content = {"format": "matchday-kit recipe", "version": 2, "method": "stack", "pool": "geometric", "metric": "f1"}
    content |= {"kind": "binary", "weights": {"a": 2.0}, "columns": ["y"], "classes": ["No", "Yes"], "target": "y"}
    content["stack"] = {"bounds": [0.0001, 0.9999], "coefficients": {"a": [[2.0, 0.5]]}, "intercepts": [-1.0]}
    content["decision"] = {"rule": "cuts", "labels": ["No", "Yes"], "numbers": [0.5], "top": 1}
    # 2 x logit(p) + 0.5 x 4 x (sqrt(p) - sqrt(1 - p)) passes 1 between these two chances.
    member = pd.DataFrame({"id": [1, 2], "pred": [0.59, 0.595]})
    assert blend({"a": member}, recipe=write(json.dumps(content))).submission["y"].tolist() == ["No", "Yes"]
