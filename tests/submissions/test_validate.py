import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import KitError, KitWarning, validate, write_submission

SAMPLE = "id,home,draw,away\n01,0.333,0.333,0.333\n02,0.333,0.333,0.333\n03,0.333,0.333,0.333\n"
GOOD = "id,home,draw,away\n01,0.5,0.3,0.2\n02,0.1,0.25,0.65\n03,0.4,0.35,0.25\n"


@pytest.fixture
def check(write):
    def check(content, sample=SAMPLE, **options):
        report = validate(write(content, "entry.csv"), write(sample, "sample.csv"), **options)
        return tuple(
            {problem.code: list(problem.rows) for problem in found} for found in (report.errors, report.warnings)
        )

    return check


@pytest.mark.parametrize(
    "content",
    [GOOD, GOOD.replace("\n", "\r\n"), GOOD.replace("id,home", '"id","home"'), "\ufeff" + GOOD, f"\n{GOOD}\n\n"],
)
def test_what_kaggle_reads_passes(check, content):
    assert check(content, metric="log-loss") == ({}, {})


@given(st.permutations(range(3)), st.permutations(range(4)))
def test_any_order_of_rows_and_columns_passes(rows, columns):
    entry = pd.DataFrame({"id": [1, 2, 3], "a": [0.5, 0.1, 0.4], "b": [0.3, 0.2, 0.3], "c": [0.2, 0.7, 0.3]})
    assert validate(entry.iloc[rows, columns], entry, metric="log-loss").problems == []


@pytest.mark.parametrize(
    ("content", "errors"),
    [
        (GOOD.replace("id,", "ID,"), {"header-case": []}),
        (GOOD.replace(",draw", ", draw"), {"header-case": []}),
        (GOOD.replace("draw", "tie"), {"missing-columns": [], "extra-columns": []}),
        (GOOD.replace("draw", "home"), {"missing-columns": [], "repeated-columns": []}),
        ("".join(f"{i or ''},{line}\n" for i, line in enumerate(GOOD.splitlines())), {"index-column": []}),
        (GOOD.replace("03,0.4,0.35,0.25\n", ""), {"row-count": [], "missing-ids": []}),
        (GOOD + "04,0.4,0.35,0.25\n", {"row-count": [], "extra-ids": [5]}),
        (GOOD.replace("03,", "01,"), {"missing-ids": [], "repeated-ids": [4]}),
        (GOOD.replace("\n0", "\n"), {"missing-ids": [], "extra-ids": [2, 3, 4]}),
        (GOOD.replace("0.65", ""), {"empty": [3]}),
        (GOOD.replace(",0.65", ""), {"empty": [3]}),
        (GOOD.replace("0.65", "NA").replace("0.5", "nan"), {"empty": [2, 3]}),
        (GOOD.replace("0.65", "high"), {"non-numeric": [3]}),
        (GOOD.replace("0.65", "-inf"), {"infinite": [3]}),
        (GOOD.replace("0.1,0.25,0.65", "-0.1,0.45,0.65"), {"range": [3]}),
        (GOOD.replace("0.65", "0.95"), {"row-sums": [3]}),
        (GOOD.replace(",", ";"), {"separator": []}),
        (GOOD.replace(",", "\t"), {"separator": []}),
        (GOOD.replace(",", ";").replace(".", ","), {"separator": [], "non-numeric": [2, 3, 4]}),
        (GOOD.replace("0.65", "0.65,"), {"long-rows": [3]}),
        (GOOD + ",,,\n", {"empty-rows": [5]}),
        ("My entry\n" + GOOD, {"title": [1]}),
        (GOOD.encode("utf-16"), {"encoding": []}),
        ("id,home,draw,away\n", {"row-count": [], "missing-ids": []}),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, dict) else "",
)
def test_each_fault_is_found_with_its_rows(check, content, errors):
    assert check(content, metric="log-loss")[0] == errors


def test_all_faults_come_at_once_with_remedies(write):
    content = "ID;home;draw;away\n1;0.5;0.3;0.2\n02;;0.25;0.65\n02;1.4;0.35;0.25\n"
    report = validate(write(content, "entry.csv"), write(SAMPLE), metric="log-loss")
    codes = {"separator", "header-case", "missing-ids", "extra-ids", "repeated-ids", "empty", "range", "row-sums"}
    assert {problem.code for problem in report.errors} == codes
    assert not report
    with pytest.raises(KitError, match=r"(?s)entry\.csv: rejected, 8 problems.*read ids as text"):
        report.require()


def test_suspicious_files_pass_with_a_warning(check):
    assert check(SAMPLE, metric="log-loss") == ({}, {"constant": []})
    certain = GOOD.replace("0.5,0.3,0.2", "1,0,0")
    assert check(certain, metric="log-loss") == ({}, {"certain": [2]})
    assert check(certain, metric="brier") == ({}, {})


def test_a_check_that_rests_on_a_guess_only_warns(check):
    wrong = GOOD.replace("0.65", "1.65")
    assert check(wrong) == ({}, {"range": [3], "row-sums": [3]})
    assert check(wrong, kind="multi-class") == ({"range": [3], "row-sums": [3]}, {})
    assert check(GOOD.replace("0.65", "high"))[0] == {"non-numeric": [3]}


@pytest.mark.parametrize(
    ("sample", "values", "options", "errors", "warnings"),
    [
        ("0", "-5 1e6", {"metric": "rmse"}, [], []),
        ("0", "-5.5 1e6", {}, [], []),
        ("0", "-5 1e6", {"metric": "rmsle"}, ["range"], []),
        ("0", "cat 1e6", {"metric": "mae"}, ["non-numeric"], []),
        ("0.5", "-5 7", {"metric": "auc"}, [], []),
        ("0.5", "0.2 1.01", {"metric": "brier"}, ["range"], []),
        ("cat", "dog none", {"metric": "accuracy"}, [], []),
        ("cat", "dog cat", {}, [], []),
        ("cat", "dog None", {"kind": "label"}, ["empty"], []),
        ("0", "0.3 0.8", {"metric": "accuracy"}, ["not-labels"], []),
        ("0", "1.0 0.0", {"metric": "accuracy"}, [], ["decimal-labels"]),
        ("0", "cat dog", {}, [], ["non-numeric"]),
        ("0", "cat 1", {"metric": "accuracy"}, ["non-numeric"], []),
    ],
)
def test_other_kinds_of_submission(check, sample, values, options, errors, warnings):
    found = check("key,y\na,{}\nb,{}\n".format(*values.split()), f"key,y\na,{sample}\nb,{sample}\n", **options)
    assert tuple(map(list, found)) == (errors, warnings)


def test_labels_that_need_not_sum_to_one(check):
    entry, sample = "id,a,b,c\n1,0.9,0.8,0.1\n2,0.1,0.1,0.1\n", "id,a,b,c\n1,0.5,0.5,0.5\n2,0.5,0.5,0.5\n"
    assert check(entry, sample, metric="log-loss") == ({}, {"row-sums": []})
    assert check(entry, sample, metric="log-loss", kind="multi-label") == ({}, {})


def test_users_text_stays_text_in_a_notebook():
    report = validate(pd.DataFrame({"id": ["<b>"], "p": 0.5}), pd.DataFrame({"id": ["a"], "p": 0.5}))
    assert "&lt;b&gt;" in report._repr_html_()


def test_a_submission_is_written_in_the_samples_shape_or_not_at_all(write):
    path, sample = write("old", "submission.csv"), write("Id,Pred\n02,0.5\n01,0.5\n")
    predictions = pd.DataFrame({"pred": [1.5, 1.0], "team": "Hull", "id": ["01", "02"]})
    with pytest.raises(KitError, match=r"(?s)nothing was written.*outside \[0, 1\]"):
        write_submission(predictions, path, sample=sample, metric="log-loss")
    assert path.read_text() == "old"
    with pytest.warns(KitWarning, match="exactly 0 or 1"):
        write_submission(predictions.replace(1.5, 0.25), path, sample=sample, metric="log-loss")
    assert path.read_text() == "Id,Pred\n02,1\n01,0.25\n"
    with pytest.raises(KitError, match="is also an input"):
        write_submission(predictions, sample, sample=sample)


@pytest.mark.parametrize(
    ("entry", "codes"),
    [
        ("entries-2017/entry-1.csv", {"header-case", "range"}),
        ("entries-2017/entry-5.csv", {"header-case"}),
        ("entries-odd/one-row-short.csv", {"header-case", "row-count", "missing-ids"}),
        ("entries-odd/repeated-ids.csv", {"header-case", "row-count", "missing-ids", "extra-ids", "repeated-ids"}),
    ],
)
def test_real_march_mania_entries(data, entry, codes):
    report = validate(data / "march-mania" / entry, data / "march-mania/2017/SampleSubmission.csv", metric="log-loss")
    assert {problem.code for problem in report.errors} == codes


@pytest.mark.parametrize("entry", ["entry.csv", "sample_submission.csv"])
def test_real_football_files_pass(data, entry):
    folder = data / "football-2022"
    assert validate(folder / entry, folder / "sample_submission.csv", metric="log-loss").ok


MASKS, WORDS = "image,mask\na,1 1\nb,1 1\n", "id,y\n1,Extrovert\n2,Extrovert\n"
SALES, DATED = "store,item,sales\n1,1,0\n1,2,0\n2,1,0\n", "id,date,sales\n1,2020-01-01,0\n2,2020-01-02,0\n"


@pytest.mark.parametrize(
    ("content", "sample", "metric", "errors"),
    [
        ("image,mask\na,\nb,7 2 9 1\n", MASKS, "dice", []),
        ("image,mask\na,1 2\na,9 2\nb,5 2\n", MASKS, "dice", []),
        ("image,mask\na,1 2\nb,5 2\n", MASKS + "a,1 1\n", "dice", []),
        (f"image,mask\na,{' '.join(f'{9 * run + 1} 3' for run in range(150_000))}\nb,\n", MASKS, "dice", []),
        ("id,class,mask\na,y,4 2\na,x,\n", "id,class,mask\na,x,1 1\na,y,1 1\n", "dice", []),
        (
            "id,class,mask\na,y,4 2\na,y,\n",
            "id,class,mask\na,x,1 1\na,y,1 1\n",
            "dice",
            ["missing-ids", "repeated-ids"],
        ),
        ("image,mask\na,1 2\na,9 2\n", MASKS, "dice", ["missing-ids"]),
        ("image,mask\na,1 3 10\nb,7.0 2\n", MASKS, "dice", ["mask-format"]),
        ("image,mask\na,1 5 3 2\nb,7 2\n", MASKS, "dice", ["mask-order"]),
        ("store,item,sales\n2,1,3\n1,1,4.5\n1,2,1\n", SALES, "rmse", []),
        ("store,item,sales\n2,2,3\n1,1,4.5\n1,2,1\n", SALES, "rmse", ["missing-ids", "extra-ids"]),
        ("id,date,sales\n2,2020-01-02,3\n1,2020-01-01,4\n", DATED, "rmse", []),
        ("id,date,sales\n2,2020-01-01,3\n1,2020-01-02,4\n", DATED, "rmse", ["changed-text"]),
        ("id,y\n1,Introvert\n2,Extrovert\n", WORDS, "accuracy", []),
        ("id,y\n1,0\n2,1\n", WORDS, "accuracy", ["label-type"]),
        ("id,y\n1,0.2\n2,0.9\n", WORDS, "f1", ["label-type"]),
        ("id,y\n1,introvert\n2,extrovert\n", WORDS, "accuracy", ["label-case"]),
        ("id,y\n1,1\n2,0\n", "id,y\n1,False\n2,False\n", "accuracy", ["label-type"]),
        ("id,y\n1,True\n2,False\n", "id,y\n1,No\n2,No\n", "accuracy", ["label-type"]),
        ("id,y\n1,Yes\n2,No\n", "id,y\n1,0\n2,0\n", "accuracy", ["non-numeric"]),
        ("id,y\n1,1 5\n2,3\n", "id,y\n1,0\n2,0\n", "macro-f1", []),
        ("id,y\n1,0 1\n2,2 1\n", "id,y\n1,a b\n2,a b\n", "map@2", ["label-type"]),
        ("id,height,mask\na,9,-1\nb,8,1 2\n", "id,height,mask\na,9,1 1\nb,8,1 1\n", "dice", []),
        ("id,y\n1,b a\n2,28-28 c d\n", "id,y\n1,a b c\n2,a b c\n", "map@3", []),
        ("id,y\n1,5 2 1\n2,7\n", "id,y\n1,0 1 2\n2,0 1 2\n", "map@3", []),
        ("id,y\n1,\"['a', 'b']\"\n2,[1 2]\n", "id,y\n1,a b c\n2,a b c\n", "map@3", ["list-format"]),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "+".join(value),
)
def test_masks_lists_words_and_ids_of_several_columns(check, content, sample, metric, errors):
    assert list(check(content, sample, metric=metric)[0]) == errors


def test_a_short_sample_gives_way_to_the_test_set(write):
    entry, sample = write("id,p\n1,0.2\n2,0.4\n3,0.6\n", "entry.csv"), write("id,p\n1,0.5\n2,0.5\n")
    assert "if the sample is shorter than the test set" in str(validate(entry, sample, metric="auc"))
    assert validate(entry, sample, metric="auc", test=write("town,id\nx,3\ny,1\nz,2\n", "test.csv")).problems == []
    assert "1 id of the test set missing: '4'" in str(
        validate(entry, sample, test=write("id\n1\n2\n3\n4\n", "test.csv"))
    )


def test_rows_further_from_one_than_the_samples_are_doubted_and_never_written(check, write, tmp_path):
    assert check(GOOD.replace("0.65", "0.649"), metric="log-loss") == ({}, {})
    assert check(GOOD.replace("0.65", "0.64"), metric="log-loss") == ({}, {"row-sums": [3]})
    write_submission(write(GOOD.replace("0.65", "0.64"), "own.csv"), tmp_path / "out.csv", sample=write(SAMPLE))
    assert pd.read_csv(tmp_path / "out.csv", index_col="id").sum(axis=1).tolist() == pytest.approx([1] * 3, abs=1e-12)


def test_ids_and_text_are_written_from_the_sample(write, tmp_path):
    write_submission(
        pd.DataFrame({"id": [2, 1], "sales": [3.5, 4]}), tmp_path / "out.csv", sample=write(DATED), metric="mae"
    )
    assert (tmp_path / "out.csv").read_text() == "id,date,sales\n1,2020-01-01,4\n2,2020-01-02,3.5\n"
