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
