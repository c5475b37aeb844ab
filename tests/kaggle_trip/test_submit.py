import hashlib
from pathlib import Path

import pandas as pd
import pytest

from kit import KitError, KitWarning, blend
from kit.kaggle import pull_scores, submit

FIRST, SECOND = "id,won\n1,0.2\n2,0.4\n", "id,won\n1,0.6\n2,0.8\n"
MANIFEST = Path("submissions/cup/manifest.csv")


@pytest.fixture
def send(kaggle, client, write):
    sample = write("id,won\n1,0.5\n2,0.5\n", "sample.csv")
    return lambda text, **options: submit(write(text, "submission.csv"), "cup", sample=sample, client=client, **options)


def test_each_score_stays_with_its_own_content(kaggle, send, write):
    write("id,won\n1,0.5\n2,0.6\n", "submissions/cup/old.csv")
    write("File;Score;author\nold.csv;0,7;Zoë\n", MANIFEST)
    kaggle.script("GetSubmission", 404, {"ref": 1, "status": "PENDING"})
    first, _ = send(FIRST, message="-v; $(first), try"), send(SECOND)
    assert kaggle.requests("CreateSubmission")[0]["submissionDescription"] == "-v; $(first), try"
    assert kaggle.submissions[0]["content"].decode() == first.file.read_text() == FIRST
    manifest = pd.read_csv(MANIFEST)
    assert (manifest["Score"].tolist(), manifest["author"][0]) == ([0.7, 0.61, 0.62], "Zoë")
    assert manifest["sha256"][1] == hashlib.sha256(FIRST.encode()).hexdigest()
    assert len(blend(MANIFEST, metric="brier").weights) == 3

    with pytest.raises(KitError, match="scored already"):
        send(FIRST)
    first.file.write_text(SECOND)
    with pytest.raises(KitError, match=r"row 3.*it has changed"):
        blend(MANIFEST, metric="brier")


def test_an_invalid_file_costs_no_submission(kaggle, send):
    with pytest.raises(KitError, match="rejected"):
        send("id,won\n1,0.2\n")
    assert not kaggle.calls


def test_a_file_that_is_known_to_be_right_is_sent_unchecked(kaggle, send):
    with pytest.raises(KitError, match="--no-validate"):
        send(FIRST + "3,0.9\n")
    send(FIRST + "3,0.9\n", check=False)
    assert kaggle.submissions[0]["content"].decode() == FIRST + "3,0.9\n"


@pytest.mark.parametrize(
    ("method", "answer", "message"),
    [
        ("CreateSubmission", {"message": "Daily limit reached"}, "Daily limit reached"),
        ("GetSubmission", {"ref": 1, "status": "ERROR", "errorDescription": "Bad header"}, "Bad header"),
        ("GetSubmission", {"ref": 1, "status": "COMPLETE"}, "none was published"),
        ("GetSubmission", {"ref": 1, "status": "PENDING"}, "kit kaggle scores cup"),
    ],
)
def test_no_score_is_no_row(kaggle, send, method, answer, message):
    kaggle.script(method, answer)
    with pytest.raises(KitError, match=message):
        send(FIRST, time_limit=0)
    assert not MANIFEST.exists()


def test_a_submission_through_a_fresh_process(cold_kaggle, client, write):
    sample = write("id,won\n1,0.5\n2,0.5\n", "sample.csv")
    submit(write(FIRST, "submission.csv"), "cup", sample=sample, message="-Zoë; $(x)", client=client)
    assert cold_kaggle.requests("CreateSubmission")[0]["submissionDescription"] == "-Zoë; $(x)"
    assert pd.read_csv(MANIFEST)["score"].tolist() == [0.61]


def test_earlier_scores_are_pulled_in_once_and_never_as_zero(kaggle, client):
    assert pull_scores("cup", client=client) == []
    kaggle.submissions += [
        {"ref": 1, "status": "COMPLETE", "publicScore": "0.5", "content": FIRST.encode()},
        {"ref": 2, "status": "PENDING", "content": SECOND.encode()},
        {"ref": 3, "status": "ERROR", "publicScore": "0", "content": b"broken"},
    ]
    with pytest.warns(KitWarning, match="submission [23] has no score"):
        (first,) = pull_scores("cup", client=client)
        kaggle.submissions[1] |= {"status": "COMPLETE", "publicScore": "0.4"}
        (second,) = pull_scores("cup", client=client)
    assert (first.file.read_text(), second.file.read_text()) == (FIRST, SECOND)
    assert pd.read_csv(MANIFEST)[["ref", "score"]].to_numpy().tolist() == [[1, 0.5], [2, 0.4]]
