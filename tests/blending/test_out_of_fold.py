"""Out-of-fold forecasts as people keep them, and the guards against those that would mislead a fit."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from kit import KitError, KitWarning, blend, score
from kit.blending._labelled import deal_folds
from kit.cli import main

KNOWN, ROWS = 600, 900
OPTIONS = {"truth": "train.csv", "sample": "sample_submission.csv", "method": "free", "cross_validate": False}


class Competition:
    """Three models' forecasts of 600 training and 300 test rows, beside the host's files."""

    def __init__(self, labels, sample):
        random = np.random.default_rng(0)
        drive = random.normal(0, 1.3, (ROWS, len(labels)))
        odds = np.exp([drive + random.normal(0, noise, drive.shape) for noise in (0.4, 0.5, 0.7)])
        chances = odds / odds.sum(axis=2, keepdims=True)
        values = chances[..., 1] if len(labels) == 2 else chances
        self.labels = np.array(labels)[(drive + random.gumbel(size=drive.shape)).argmax(axis=1)]
        self.oof, self.test = (
            dict(zip(["cat", "lgb_v2", "xgb"], own, strict=True)) for own in np.split(values, [KNOWN], 1)
        )
        self.ids = random.permutation(ROWS) + 1000
        self.train = pd.DataFrame({"id": self.ids[:KNOWN], "town": "Hull", "Won": self.labels[:KNOWN], "age": 30.5})
        self.train.to_csv("train.csv", index=False)
        pd.DataFrame({"id": self.ids[KNOWN:], **sample}).to_csv("sample_submission.csv", index=False)
        Path("models").mkdir()

    def blend(self, metric="log-loss", **options):
        return blend(self.test, out_of_fold=self.oof, metric=metric, **OPTIONS | options)

    def save(self, write):
        for name in self.oof:
            write(f"oof_{name}", self.oof[name], slice(KNOWN))
            write(f"test_{name}", self.test[name], slice(KNOWN, None))


@pytest.fixture
def competition(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Competition


@pytest.fixture
def binary(competition):
    return competition(["No", "Yes"], {"Won": 0.5})


def as_npy(name, values, rows):
    np.save(f"models/{name}.npy", values)


def as_csv(name, columns, shuffled=False, **options):
    frame = pd.DataFrame(columns)
    (frame.sample(frac=1, random_state=0) if shuffled else frame).to_csv(
        f"models/{name}.csv", **{"index": False} | options
    )


def in_subfolder(name, values):
    role, model = name.split("_", 1)
    Path("models", model).mkdir(exist_ok=True)
    np.save(f"models/{model}/{role}.npy", values)


LAYOUTS = {
    "npy": lambda game, name, values, rows: as_npy(name, values, rows),
    "predict_proba": lambda game, name, values, rows: as_npy(name, np.column_stack([1 - values, values]), rows),
    "a column": lambda game, name, values, rows: as_npy(name, values[:, None], rows),
    "suffix": lambda game, name, values, rows: as_npy("_".join(name.split("_", 1)[::-1]), values, rows),
    "sub_": lambda game, name, values, rows: as_npy(name.replace("test", "sub"), values, rows),
    "pred_": lambda game, name, values, rows: as_npy(name.replace("test", "pred"), values, rows),
    "oof_preds_": lambda game, name, values, rows: as_npy(name.replace("_", "_preds_", 1), values, rows),
    "subfolders": lambda game, name, values, rows: in_subfolder(name, values),
    "no ids": lambda game, name, values, rows: as_csv(name, {"pred": values}),
    "an index": lambda game, name, values, rows: as_csv(name, {0: values}, index=True),
    "no header": lambda game, name, values, rows: np.savetxt(f"models/{name}.csv", values),
    "own name": lambda game, name, values, rows: as_csv(name, {"ID": game.ids[rows], name: values}, shuffled=True),
    "target's name": lambda game, name, values, rows: as_csv(
        name, {"id": game.ids[rows], "Won": values}, shuffled=True
    ),
    "semicolons": lambda game, name, values, rows: as_csv(
        name, {"id": game.ids[rows], "p": values}, sep=";", decimal=","
    ),
    "text truth": lambda game, name, values, rows: as_csv(name, {"Won": game.labels[rows], "p": values}),
    "truth first": lambda game, name, values, rows: as_csv(
        name,
        {"id": game.ids[rows]} | ({"Won": 1 * (game.labels[rows] == "Yes")} if "oof" in name else {}) | {"m": values},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_of_a_folder_gives_the_same_blend(binary, layout):
    binary.save(lambda *file: LAYOUTS[layout](binary, *file))
    blended = blend("models", metric="log-loss", **OPTIONS)
    assert list(blended.recipe.weights) == ["cat", "lgb_v2", "xgb"]
    assert_allclose(blended.submission.astype(float), binary.blend().submission.astype(float), atol=1e-9)
    has_ids = layout in ("own name", "target's name", "semicolons", "truth first")
    assert ("matched by position" in str(blended)) != has_ids


def test_one_command_makes_a_valid_file_and_its_recipe_makes_it_again(binary, capsys):
    binary.save(as_npy)
    common = "blend models --sample sample_submission.csv"
    assert main(shlex.split(f"{common} --truth train.csv --target Won --metric auc --save-recipe r.json -o a.csv")) == 0
    assert "wrote a.csv: valid, 300 rows" in capsys.readouterr().out
    truth = pd.DataFrame({"id": binary.ids, "Won": binary.labels})[KNOWN:]
    assert score("a.csv", truth, metric="auc") > 0.8
    for path in Path("models").glob("oof*"):
        path.unlink()
    assert main(shlex.split(f"{common} --recipe r.json -o b.csv")) == 0
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    with pytest.raises(KitError, match="is also an input"):
        blend("models", recipe="r.json", sample="sample_submission.csv").save("models/test_cat.npy")


@pytest.mark.parametrize("how", ["frames", "arrays", "folder", "flags"])
def test_a_wide_table_has_a_member_in_each_column(binary, how):
    past = pd.DataFrame({f"oof_{name}": binary.oof[name] for name in ("xgb", "cat", "lgb_v2")})
    past = pd.concat([binary.train[["id", "Won"]], past], axis=1)[::-1]
    test = pd.DataFrame(binary.test)
    past.to_csv("models/oof_preds.csv", index=False)
    test.to_csv("models/test_preds.csv", index=False)
    members, out_of_fold = {
        "frames": (test, past),
        "arrays": (test.to_numpy(), pd.DataFrame(binary.oof).to_numpy()),
        "folder": ("models", None),
        "flags": ("models/test_preds.csv", "models/oof_preds.csv"),
    }[how]
    blended = blend(members, out_of_fold=out_of_fold, metric="log-loss", **OPTIONS)
    assert_allclose(blended.submission["Won"], binary.blend().submission["Won"], atol=1e-9)


@pytest.mark.parametrize(
    "header", [None, ["C", "CL", "D"], ["prob_0", "prob_1", "prob_2"], ["pred_C", "pred_CL", "pred_D"]]
)
def test_classes_are_sorted_or_named_whatever_the_samples_order(competition, header):
    game = competition(["C", "CL", "D"], {"Won_D": 0.3, "Won_C": 0.3, "Won_CL": 0.4})
    game.save(
        as_npy if header is None else lambda name, values, _: as_csv(name, dict(zip(header, values.T, strict=True)))
    )
    blended = blend("models", metric="log-loss", **OPTIONS | {"method": "mean"})
    assert_allclose(blended.submission[["Won_C", "Won_CL", "Won_D"]], np.mean(list(game.test.values()), axis=0))
    assert blend("models", recipe=blended.recipe, sample=OPTIONS["sample"]).submission.equals(blended.submission)


def test_the_truth_in_a_members_file_is_no_forecast_and_can_serve_as_the_truth(binary):
    truth = 1 * (binary.labels[:KNOWN] == "Yes")
    members = {
        name: pd.DataFrame({"id": binary.ids[:KNOWN], "target": truth, "pred": own}) for name, own in binary.oof.items()
    }
    plain = {name: member.drop(columns="pred").assign(target=member["pred"]) for name, member in members.items()}
    expected = blend(plain, truth=members["cat"][["id", "target"]], metric="auc")
    for options in ({"truth": members["cat"][["id", "target"]]}, {"truth": members["cat"]}, {"target": "target"}):
        blended = blend(members, metric="auc", **options)
        assert blended.cross_validation == expected.cross_validation
        assert_allclose(blended.submission, expected.submission)
    assert max(expected.cross_validation.values()) < 0.95
    assert (
        score(members["cat"], members["cat"], metric="auc") == score(plain["cat"], members["cat"], metric="auc") < 0.95
    )
    with pytest.raises(KitError, match="no column but the truth"):
        blend(plain | {"xgb": members["xgb"].drop(columns="pred")}, truth=members["cat"], metric="auc")


def test_a_member_that_saw_the_truth_is_named_and_left_out(binary):
    binary.oof["xgb"] = 0.3 * binary.oof["xgb"] + 0.7 * (binary.labels[:KNOWN] == "Yes")
    with pytest.warns(KitWarning, match="xgb: .*too good to be honest"):
        assert binary.blend().recipe.weights["xgb"] == 0
    assert binary.blend(allow_odd_members=True).recipe.weights["xgb"] > 1


@pytest.mark.parametrize("hole", [0, np.nan])
def test_rows_that_were_never_forecast_stop_the_fit_unless_no_member_has_them(binary, hole):
    binary.oof["xgb"][:120] = hole
    with pytest.raises(
        KitError,
        match=f"xgb, out of fold: found 120 rows of zeros or empty values, the first for the id {binary.ids[0]}",
    ):
        binary.blend()
    for values in binary.oof.values():
        values[:120] = hole
    blended = binary.blend()
    assert "120 rows of zeros or empty values in every member left out" in str(blended)
    binary.oof = {name: values[120:] for name, values in binary.oof.items()}
    assert blended.recipe == binary.blend(truth=binary.train[120:]).recipe


def test_zeros_that_are_meant_pass(binary):
    binary.oof["xgb"][binary.oof["xgb"] < 0.1] = 0
    assert binary.blend("brier").recipe.weights["xgb"] != 0


def test_chances_of_the_first_of_two_words_are_recognised(competition):
    binary = competition(["Churn", "Stay"], {"Won": 0.5})
    expected = 1 - binary.blend().submission["Won"]
    binary.oof, binary.test = ({name: 1 - own for name, own in part.items()} for part in (binary.oof, binary.test))
    assert_allclose(binary.blend().submission["Won"], expected, atol=1e-6)
    assert "taken as chances of 'Churn'" in str(binary.blend())
    labels = binary.blend("f1", sample=pd.DataFrame({"id": binary.ids[KNOWN:], "Won": "Stay"})).submission["Won"]
    assert np.mean(labels == binary.labels[KNOWN:]) > 0.7
    numbers = binary.blend("f1", sample=pd.DataFrame({"id": binary.ids[KNOWN:], "Won": 0})).submission["Won"]
    assert np.mean(numbers == (binary.labels[KNOWN:] == "Churn")) > 0.7
    for negative, positive in ((0, 1), ("No", "Yes")):
        with pytest.raises(KitError, match="run against the truth"):
            binary.blend(truth=np.where(binary.labels[:KNOWN] == "Stay", positive, negative))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda game: np.save("models/oof_xgb.npy", game.oof["xgb"][1:]),
            r"oof_xgb.npy: has no column 'id', and 599 rows; .* 600",
        ),
        (lambda game: np.save("models/test_xgb.npy", game.oof["xgb"]), r"test_xgb.npy: .*600 rows; .* 300"),
        (lambda game: np.save("models/oof_xgb.npy", np.array([{}] * 600)), "oof_xgb.npy: .*never unpickled"),
        (lambda game: np.save("models/oof_xgb.npy", np.zeros((600, 2, 2))), r"shape \(600, 2, 2\)"),
        (lambda game: np.save("models/test_xgb.npy", game.test["xgb"].round()), "xgb: .* only labels for the test set"),
        (lambda game: Path("models/test_xgb.npy").unlink(), "oof_xgb.npy: has no forecasts of the test set"),
    ],
)
def test_a_bad_pair_is_named(binary, spoil, message):
    binary.save(as_npy)
    spoil(binary)
    with pytest.raises(KitError, match=message):
        blend("models", metric="log-loss", **OPTIONS)


def test_row_numbers_saved_as_ids_are_not_matched_to_other_ids(binary):
    past = {name: pd.DataFrame({"id": np.arange(KNOWN), "pred": own}) for name, own in binary.oof.items()}
    with pytest.raises(KitError, match="as many rows as truth, but only 599 of its ids"):
        blend(
            binary.test,
            out_of_fold=past,
            metric="auc",
            **OPTIONS | {"truth": binary.train.assign(id=np.arange(KNOWN) + 1)},
        )


def test_amounts_on_a_log_scale_are_refused():
    random = np.random.default_rng(0)
    logs = random.normal(8, 1, 200)
    members = logs + random.normal(0, 0.2, (3, 200))
    with pytest.raises(KitError, match=r"out of fold but .* for the test set"):
        blend(np.expm1(members), out_of_fold=members, truth=logs, metric="rmse")
    with pytest.raises(KitError, match="truth's logarithm"):
        blend(members, out_of_fold=members, truth=np.expm1(logs), metric="rmsle")


def test_without_any_ids_a_blend_is_shown_but_not_saved(binary):
    blended = binary.blend(truth=binary.labels[:KNOWN], sample=None)
    assert_allclose(blended.submission.iloc[:, 1], binary.blend().submission["Won"])
    with pytest.raises(KitError, match="needs the sample"):
        blended.save("out.csv")


@pytest.mark.parametrize("column", ["fold", "player"])
def test_the_users_folds_or_groups_are_kept(binary, column):
    groups = np.arange(KNOWN) % (3 if column == "fold" else 40)
    truth, options = binary.train.assign(**{column: groups}), {} if column == "fold" else {"folds": column}
    blended = binary.blend(truth=truth, cross_validate=True, **options)
    folds, won, held_out = deal_folds(groups, groups), binary.labels[:KNOWN] == "Yes", np.empty(KNOWN)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    for fold in set(folds):
        parts = [{name: own[(folds == fold) == held] for name, own in binary.oof.items()} for held in (True, False)]
        fitted = blend(parts[0], out_of_fold=parts[1], truth=won[folds != fold], metric="log-loss", method="free")
        held_out[folds == fold] = fitted.submission.iloc[:, 1]
    assert blended.cross_validation["free"] == pytest.approx(-np.log(np.where(won, held_out, 1 - held_out)).mean())


@pytest.mark.parametrize("aside", ["pred_label", "pred_std", "oof_fold", "pred"])
def test_a_column_beside_the_forecast_is_not_taken_for_it(binary, aside):
    expected = binary.blend().recipe.weights
    binary.oof = {name: pd.DataFrame({aside: 1 * (own > 0.5), "Won": own}) for name, own in binary.oof.items()}
    assert binary.blend().recipe.weights == pytest.approx(expected)


def test_the_truth_is_known_on_another_scale(binary):
    expected, signs = binary.blend().recipe.weights, np.where(binary.labels[:KNOWN] == "Yes", 1, -1)
    binary.oof = {name: pd.DataFrame({"Won": signs, name: own}) for name, own in binary.oof.items()}
    assert binary.blend().recipe.weights == pytest.approx(expected)


@pytest.mark.parametrize("header", ["row_id", None])
def test_ids_are_known_by_their_values(binary, header):
    expected = binary.blend().submission
    for name, own in binary.test.items():
        pd.DataFrame({"pred": own}, pd.Index(binary.ids[KNOWN:], name=header))[::-1].to_csv(f"{name}.csv")
    binary.test = {name: f"{name}.csv" for name in binary.test}
    assert_allclose(binary.blend().submission.astype(float), expected.astype(float))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda own: own[::-1], "as if its rows were in another order"),
        (lambda own: own / 3, "has values of about"),
        (lambda own: own * (np.arange(len(own)) % 5 > 0), "but 20% for the test set"),
    ],
)
def test_test_forecasts_unlike_their_own_out_of_fold_are_refused(binary, spoil, message):
    binary.test["xgb"] = spoil(binary.test["xgb"])
    with pytest.raises(KitError, match=f"xgb: .*{message}"):
        binary.blend()


def test_forecasts_in_another_order_than_the_truths_are_refused(binary):
    binary.oof = {name: own[::-1] for name, own in binary.oof.items()}
    with pytest.raises(KitError, match="nothing to do with the truth"):
        binary.blend()


def test_a_fold_of_zeros_is_found_among_the_other_rows(binary):
    binary.oof["xgb"][::5] = 0
    with pytest.raises(KitError, match="xgb, out of fold: found 120 rows of zeros"):
        binary.blend()


def test_several_targets_go_by_name():
    random = np.random.default_rng(0)
    truth = pd.DataFrame({"id": range(200), "a": random.normal(100, 9, 200), "b": random.normal(0, 1, 200)})
    members = [truth + random.normal(0, 1, (200, 3)) * [0, 3, 0.3] for _ in range(2)]
    members = [member.astype({"id": int}) for member in members]
    blended = blend(members, truth=truth, target=["b", "a"], metric="rmse", method="stack")
    assert (np.abs(blended.submission - truth).mean() < [1e-9, 2.5, 0.25]).all()


@pytest.mark.parametrize("method", ["adjusted", "calibrated", "stack"])
def test_weights_that_are_not_the_whole_blend_are_refused_even_from_a_file(binary, method):
    binary.blend("brier", method=method).weights.to_csv("weights.csv")
    with pytest.raises(KitError, match="recipe"):
        blend(
            binary.test,
            weights=pd.read_csv("weights.csv", index_col=0)["weight"],
            metric="brier",
            sample=OPTIONS["sample"],
        )


@pytest.mark.parametrize("task", ["medical-spending", "flight-delays", "hotel-rates", "diamond-grades", "votes"])
def test_no_guard_stops_real_members_even_when_they_are_clipped(data, task):
    with np.load(data / f"members/{task}.npz") as arrays:
        past, test, truth = arrays["oof"].clip(0), arrays["test"].clip(0), arrays["oof_truth"]
    assert (
        min(
            blend(
                test, out_of_fold=past, truth=truth, metric="rmse", method="mean", cross_validate=False
            ).recipe.weights.values()
        )
        > 0
    )


@pytest.mark.parametrize("form", [list, pd.Series, pd.array, lambda labels: labels.astype(object)])
def test_the_truth_may_be_any_column_of_labels(binary, form):
    assert binary.blend(truth=form(binary.labels[:KNOWN])).submission.equals(binary.blend().submission)
