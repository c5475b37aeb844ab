from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from kit import KitError, score
from kit.submissions import METRICS

RANDOM = np.random.default_rng(0)
CHANCES, HAPPENED = RANDOM.uniform(0.01, 0.99, (50, 2)).round(2), RANDOM.integers(2, size=(50, 2))
AMOUNTS = RANDOM.uniform(0, 9, (2, 50, 2))


def frame(values, columns=None):
    return pd.DataFrame(values, columns=columns).reset_index(names="id")


@pytest.mark.parametrize("columns", [1, 2])
@pytest.mark.parametrize(
    ("metric", "reference", "predicted", "true"),
    [
        ("log-loss", metrics.log_loss, CHANCES, HAPPENED),
        ("brier", metrics.brier_score_loss, CHANCES, HAPPENED),
        ("auc", metrics.roc_auc_score, CHANCES, HAPPENED),
        ("accuracy", metrics.accuracy_score, HAPPENED[::-1], HAPPENED),
        ("rmse", metrics.root_mean_squared_error, *AMOUNTS),
        ("mse", metrics.mean_squared_error, *AMOUNTS),
        ("rmsle", metrics.root_mean_squared_log_error, *AMOUNTS),
        ("r2", metrics.r2_score, *AMOUNTS),
        ("mae", metrics.mean_absolute_error, *AMOUNTS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_metrics_equal_scikit_learns(metric, reference, predicted, true, columns):
    expected = np.mean([reference(true[:, at], predicted[:, at]) for at in range(columns)])
    truth = frame(true[:, :columns]).sample(frac=1, random_state=0)
    assert score(frame(predicted[:, :columns]), truth, metric=metric) == pytest.approx(expected, rel=1e-12)


def test_log_loss_gives_kaggles_check_value():
    right = np.array([0.5, 0.1, 0.01, 0.1, 0.25, 0.999])
    entry = frame(3 * np.column_stack([right, 1 - right]), ["a", "b"])
    assert score(entry, frame(["a"] * 6, ["target"]), metric="log-loss") == pytest.approx(1.881797068998267, rel=1e-12)


def test_log_loss_clips_a_certain_miss():
    assert score(frame([0.0]), frame([1]), metric="LogLoss") == pytest.approx(-np.log(1e-15))


@pytest.mark.parametrize(("metric", "expected"), [("rps", 0.445), ("brier", 0.98), ("accuracy", 0)])
@pytest.mark.parametrize("truth", [frame(["Away"], ["winner"]), frame([[0, 1, 0]], ["draw", "away", "home"])])
def test_classes_match_by_name_and_the_draw_is_in_the_middle(metric, expected, truth):
    entry = frame([[0.5, 0.2, 0.3], [0.1, 0.8, 0.1]], ["home", "away", "draw"])
    assert score(entry, truth, metric=metric) == pytest.approx(expected)


def test_labels_match_as_people_mean_them(write):
    assert (
        score(
            write("id,y\n1,1.0\n2,False\n3,cat\n4,Cat\n"), frame(["-", "1", "0", "cat", "cat"])[1:], metric="accuracy"
        )
        == 0.75
    )


@pytest.mark.parametrize(
    ("entry", "truth", "metric", "message"),
    [
        (frame([0.5]), frame([0, 1]), "brier", "submission: is missing 1 id of truth: '1'"),
        (frame([0.5]), frame([2]), "brier", "truth, row 0.*expected 0 or 1"),
        (frame([0.5, 0.2]), frame([1, 1]), "auc", "some of each"),
        (frame([-2.0]), frame([1]), "rmsle", "expected 0 or more"),
        (frame([0.7]), frame([1]), "accuracy", "expected a label"),
        (frame([[0.5, 0.5]], ["a", "b"]), frame(["c"]), "log-loss", "found 'c', expected one of"),
        (frame([0.5]), frame([1]), "rsme", "did you mean 'rmse'"),
    ],
)
def test_what_cannot_be_scored_is_refused(entry, truth, metric, message):
    with pytest.raises(KitError, match=message):
        score(entry, truth, metric=metric)


def test_the_real_training_targets_are_a_truth(data):
    truth = data / "football-2022/train_target_and_scores.csv"
    targets = pd.read_csv(truth)
    constant = targets[["id"]].assign(**targets["target"].value_counts(normalize=True))
    assert score(constant, truth, metric="log-loss") == pytest.approx(1.072, abs=0.002)


GRADES = RANDOM.integers(8, 12, size=(2, 50))


@pytest.mark.parametrize(
    ("metric", "reference", "predicted", "true"),
    [
        ("f1", metrics.f1_score, HAPPENED[:, 0], HAPPENED[:, 1]),
        ("F1", partial(metrics.f1_score, pos_label="Yes"), *np.array(["No", "Yes"])[HAPPENED.T]),
        ("macro-f1", partial(metrics.f1_score, average="macro"), *GRADES),
        ("mcc", metrics.matthews_corrcoef, *GRADES),
        ("balanced-accuracy", metrics.balanced_accuracy_score, *GRADES),
        ("qwk", partial(metrics.cohen_kappa_score, weights="quadratic"), *GRADES),
        ("average-precision", metrics.average_precision_score, CHANCES[:, 0], HAPPENED[:, 0]),
        ("auc", metrics.roc_auc_score, CHANCES[:, 0].round(1), np.array(["No", "Yes"])[HAPPENED[:, 0]]),
        ("mape", metrics.mean_absolute_percentage_error, *AMOUNTS[..., 0]),
        ("median-ae", metrics.median_absolute_error, *AMOUNTS[..., 0]),
        ("pinball@0.9", partial(metrics.mean_pinball_loss, alpha=0.9), *AMOUNTS[..., 0]),
        ("smape", lambda y, p: 100 * np.mean(2 * abs(y - p) / (abs(y) + abs(p))), *AMOUNTS[..., 0]),
        (metrics.max_error, metrics.max_error, *AMOUNTS[..., 0]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_metrics_of_one_column_equal_their_references(metric, reference, predicted, true):
    assert score(frame(predicted), frame(true)[::-1], metric=metric) == pytest.approx(reference(true, predicted))


def test_mean_average_precision_counts_each_right_label_once():
    entry, truth = frame(["a b c d", "b b a", "d", "a x b"]), frame(["d", "a", "d", "a b"])
    assert score(entry, truth, metric="map@3") == pytest.approx((0 + 1 / 3 + 1 + (1 + 2 / 3) / 2) / 4)


@pytest.mark.parametrize("metric", ["map@0", "map@K", "pinball@90", "dice"])
def test_a_metric_that_cannot_score_is_refused(metric):
    with pytest.raises(KitError, match=r"expected \w+@[KQ] with|validation alone"):
        score(frame([1]), frame([1]), metric=metric)


@pytest.mark.parametrize("name", [name for name, metric in METRICS.items() if metric.slope])
def test_a_slope_is_the_derivative_of_its_loss(name):
    slope, blend = METRICS[name].slope, RANDOM.uniform(0.05, 0.95, (2, 50))
    truth = AMOUNTS[0].T / 9 if METRICS[name].reads == "numbers" else 1.0 * HAPPENED.T
    step = 1e-8 * RANDOM.normal(size=blend.shape)
    change = (slope(blend + step, truth)[0] - slope(blend - step, truth)[0]) / 2
    assert np.vdot(slope(blend, truth)[1], step) == pytest.approx(change, rel=1e-4)


def test_ids_of_several_columns_are_matched():
    truth = pd.DataFrame({"store": [1, 1, 2, 2], "item": [1, 2, 1, 2], "sales": [1.0, 2, 3, 4]})
    assert score(truth.assign(sales=truth["sales"] + 0.5)[::-1], truth, metric="mae") == 0.5


def test_macro_f1_of_several_labels_is_scikit_learns():
    expected = metrics.f1_score(HAPPENED, HAPPENED[::-1], average="macro")
    assert score(frame(HAPPENED[::-1]), frame(HAPPENED), metric="macro-f1") == pytest.approx(expected)


def test_labels_with_none_in_common_are_refused():
    with pytest.raises(KitError, match="found the labels '0', '1', expected such as 'No', 'Yes'"):
        score(frame([0, 1]), frame(["No", "Yes"]), metric="accuracy")


def test_an_out_of_fold_file_is_scored_by_its_forecast():
    own = frame({"Won": HAPPENED[:, 0], "fold": 1, "lgb": CHANCES[:, 0]})
    truth = frame({"age": 30, "Won": np.array(["No", "Yes"])[HAPPENED[:, 0]]})
    assert score(own, truth, metric="auc") == pytest.approx(metrics.roc_auc_score(HAPPENED[:, 0], CHANCES[:, 0]))
