import hashlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from stand_in import NO_MORE_TODAY

from kit import KitError, KitWarning, blend, score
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


def test_the_daily_limit_is_told_before_and_after(kaggle, send, capsys):
    kaggle.daily_limit, kaggle.submissions = 2, [{"ref": 1}]
    send(FIRST)
    assert "1 submission left today, 1 made\nsubmitted as 2; 0 submissions left" in capsys.readouterr().out
    with pytest.raises(KitError, match=f"(?s){NO_MORE_TODAY}.*0 submissions left today, 2 made.*midnight UTC"):
        send(SECOND)


def test_a_placeholder_is_no_score_and_a_rescore_is_followed(kaggle, send, client):
    kaggle.has_results = False
    kaggle.script("GetSubmissionLimits", 500, 500)
    assert send(FIRST).score is None
    with pytest.raises(KitError, match="submitted already"):
        send(FIRST)
    with pytest.raises(KitError, match="kit kaggle scores"):
        blend(MANIFEST, metric="brier")
    assert pull_scores("cup", client=client) == []

    kaggle.has_results = True
    assert [(one.score, one.earlier_score) for one in pull_scores("cup", client=client)] == [(0.61, None)]
    kaggle.submissions[0]["publicScore"] = "0.55"
    assert "scored 0.55 (it was 0.61)" in str(pull_scores("cup", client=client)[0])
    assert pd.read_csv(MANIFEST)[["score", "earlier_score"]].to_numpy().tolist() == [[0.55, 0.61]]


def test_a_file_that_was_sent_twice_takes_the_score_that_is_real(kaggle, client):
    sent = {"status": "COMPLETE", "content": FIRST.encode()}
    kaggle.submissions += [sent | {"ref": 1, "publicScore": "0.0"}, sent | {"ref": 2, "publicScore": "0.3"}]
    pull_scores("cup", client=client)
    assert pd.read_csv(MANIFEST)[["ref", "score"]].to_numpy().tolist() == [[2, 0.3]]


def test_a_zero_that_the_released_kit_recorded_is_mended(kaggle, client, write):
    write(f"file,score,sha256,ref,note\na.csv,0.0,{'a' * 64},1,mine\nb.csv,0.0,{'b' * 64},2,\n", MANIFEST)
    kaggle.submissions += [{"ref": ref, "status": "COMPLETE", "publicScore": to} for ref, to in ((1, "0.2"), (2, "0"))]
    pull_scores("cup", client=client)
    assert MANIFEST.read_text() == f"file,score,sha256,ref,note\na.csv,0.2,{'a' * 64},1,mine\nb.csv,,{'b' * 64},2,\n"


def test_a_submitted_blend_brings_its_recipe_and_its_prediction(kaggle, client, write):
    random = np.random.default_rng(0)
    causes = random.normal(size=(3, 2000))
    truth = pd.DataFrame({"id": range(2000), "y": causes.sum(axis=0)})
    for at in (0, 1):
        write(truth.assign(y=causes[at]).to_csv(index=False), f"submissions/cup/{at}.csv")

    def public(file):
        return f"{score(file, truth[::4], metric='rmse'):.5f}"

    write("file,score\n" + "".join(f"{at}.csv,{public(f'submissions/cup/{at}.csv')}\n" for at in (0, 1)), MANIFEST)
    blended = blend(MANIFEST, metric="rmse", public_rows=500)
    blended.save("out/submission.csv")
    renamed = Path("out/submission.csv").rename("out/final.csv")
    kaggle.score = lambda ref, content: public(renamed)
    done = submit(renamed, "cup", check=False, client=client)
    assert (done.predicted, "the scores and the split pass" in str(done)) == (blended.predicted_score, True)

    row = pd.read_csv(MANIFEST).iloc[-1]
    assert (row["predicted"], row["predicted_error"]) == pytest.approx(blended.predicted_score)
    assert blend(MANIFEST, recipe=MANIFEST.parent / row["recipe"]).submission.equals(blended.submission)
    assert blend(MANIFEST, metric="rmse", public_rows=500).predicted_score.score == pytest.approx(done.score, abs=2e-5)
