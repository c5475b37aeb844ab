import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from stand_in import KEY, Refusal

from kit import KitError, KitWarning, blend
from kit.cli import main
from kit.kaggle import Client, bundle, fetch, push, submit
from kit.kaggle._script import is_as_pushed

KIT = "tester/matchday-kit"
PREDICT = """\
import helper, pandas as pd
test = pd.read_csv(kit.runtime().find("test.csv")).rename(columns={"edge": helper.COLUMN})
kit.write_submission(test, sample=kit.runtime().find("sample_submission.csv"))
print(kit.__file__)"""


@pytest.fixture
def published(kaggle, tmp_path):
    """The stand-in, already serving the current kit."""
    kaggle.datasets[KIT] = {path.name: path.read_bytes() for path in bundle(tmp_path / "published").folder.iterdir()}
    return kaggle


def really_run(kaggle, root):
    """Runs a pushed notebook against what the stand-in serves at that moment."""

    def run(request):
        files = {
            f"datasets/{name}/{file}": data
            for name in request["datasetDataSources"]
            for file, data in kaggle.datasets[name].items()
        }
        files |= {f"competitions/cup/{path.name}": path.read_bytes() for path in Path("input/cup").iterdir()}
        for name, content in files.items():
            (root / "input" / name).parent.mkdir(parents=True, exist_ok=True)
            (root / "input" / name).write_bytes(content)
        code = "\n".join(cell["source"] for cell in json.loads(request["text"])["cells"] if cell["cell_type"] == "code")
        variables = {"KAGGLE_KERNEL_RUN_TYPE": "Batch", "KIT_INPUT": str(root / "input")}
        command = [sys.executable, "-c", code.replace("/kaggle/", f"{root}/")]
        done = subprocess.run(command, cwd=root, env=os.environ | variables, capture_output=True, text=True)
        outputs = {path.name: path.read_bytes() for path in root.glob("*.csv")}
        return {
            "statuses": ["RUNNING", "ERROR" if done.returncode else "COMPLETE"],
            "log": done.stdout + done.stderr,
            "files": outputs,
        }

    return run


def test_the_whole_trip(kaggle, make_kernel, write, tmp_path, capsys):
    def kit(line):
        assert main(["kaggle", *line.split(), "--poll-interval", "0.01"]) == 0

    kaggle.run, kaggle.lag = really_run(kaggle, tmp_path / "kaggle"), 2
    write("first", "mine/notes.txt")
    write("COLUMN = 'won'", "mine/helper.py")
    make_kernel(PREDICT, kit={"files": ["notes.txt"], "code": ["helper.py"], "metric": "brier"})
    kit("push mine")
    assert Path("mine/output/matchday-mine-v1/submission.csv").read_text() == "id,won\n1,0.25\n2,0.75\n"
    assert f"datasets/{KIT}/matchday_kit-" in Path("mine/output/matchday-mine-v1/matchday-mine.log").read_text()
    assert [request["isPrivate"] for request in kaggle.requests("CreateDataset")] == [True] * 3
    (sent,) = kaggle.requests("SaveKernel")
    assert (sent["slug"], sent["enableInternet"], sent["isPrivate"]) == ("tester/matchday-mine", False, True)

    # Only the data changes. Its old version is served for a while, and the notebook would refuse that one.
    write("second", "mine/notes.txt")
    kit("push mine")
    assert [request["datasetSlug"] for request in kaggle.requests("CreateDatasetVersion")] == ["matchday-mine-data"]
    assert not kaggle.submissions

    kit("submit mine -c cup")
    (request,) = kaggle.requests("CreateCodeSubmission")
    assert (request["kernelSlug"], request["kernelVersion"], request["fileName"]) == (
        "matchday-mine",
        2,
        "submission.csv",
    )
    assert blend("submissions/cup/manifest.csv", metric="brier").weights["score"].tolist() == [0.61]

    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert KEY not in "".join(capsys.readouterr()) + written.decode(errors="ignore")


@pytest.mark.parametrize(
    ("method", "answer", "message"),
    [
        ("CreateDataset", {"status": "error", "error": "The slug is taken"}, "The slug is taken"),
        ("CreateDataset", {"status": "error", "error": f"bad key {KEY}"}, r"bad key \*\*\*$"),
        ("CreateDatasetVersion", {"status": "error", "error": "Over quota"}, "Over quota"),
        ("CreateDatasetVersion", {"status": "error", "error": "hidden", "invalidTags": ["x"]}, "not valid tags"),
        ("CreateDatasetVersion", 500, "500 Server Error"),
        ("CreateDataset", Refusal(400, f"Too large for {KEY}"), r"failed: Too large for \*\*\*\n400 Client Error"),
        ("GetKernel", 500, "500 Server Error"),
        ("GetKernel", 401, "kaggle auth login"),
    ],
)
def test_no_kernel_is_pushed_after_a_refusal(kaggle, make_kernel, client, method, answer, message):
    if method == "CreateDatasetVersion":
        kaggle.datasets[KIT] = {"stamp.json": b'{"stamp": "old"}'}
    kaggle.script(method, answer)
    with pytest.raises(KitError, match=message):
        push(make_kernel(), client=client)
    assert not kaggle.requests("SaveKernel")


@pytest.mark.parametrize(
    ("statuses", "message"),
    [([], "not a stale one after the time limit"), ([None, {"status": "FAILED"}], "failed to process")],
)
def test_no_kernel_is_pushed_while_the_dataset_is_stale(kaggle, make_kernel, client, statuses, message):
    kaggle.datasets[KIT], kaggle.lag = {"stamp.json": b'{"stamp": "old"}'}, 1000
    kaggle.script("GetDatasetStatus", *statuses)
    with pytest.raises(KitError, match=message):
        push(make_kernel(), client=client, time_limit=0.1)
    assert not kaggle.requests("SaveKernel")


def test_a_dataset_that_the_kit_did_not_make_is_left_alone(kaggle, make_kernel, client):
    kaggle.datasets[KIT] = {"mine.csv": b"a,b"}
    kaggle.script("GetDatasetStatus", {"status": "BLOBS_RECEIVED"})
    with pytest.raises(KitError, match="the kit did not make it"):
        push(make_kernel(), client=client)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"error": "Maximum batch GPU session count of 2 reached"}, "session count of 2"),
        ({"versionNumber": 1, "url": "u", "invalidDatasetSources": [KIT]}, f"without the sources '{KIT}'"),
        ({"versionNumber": 1, "url": "u", "invalidCompetitionSources": ["cup"]}, "without the sources 'cup'"),
        (None, "without the sources 'ann/net/jax/small/1'"),
    ],
)
def test_a_push_that_the_client_calls_a_success(published, make_kernel, client, answer, message):
    published.script("SaveKernel", answer)
    with pytest.raises(KitError, match=message):
        push(make_kernel(model_sources=[] if answer else ["ann/net/jax/small/1"]), client=client)


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ({"statuses": ["ERROR"], "log": "\x1b[31mKeyError: 'team'\n"}, "(?s)ended as ERROR.*\nKeyError: 'team'"),
        ({"statuses": ["CANCEL_ACKNOWLEDGED"]}, "ended as CANCEL_ACKNOWLEDGED"),
        ({"files": {}}, "has no submission.csv"),
        ({"files": {"submission.csv": b"id,won\n1,0.5\n"}}, "found 1 row, expected 2"),
    ],
)
def test_a_run_without_a_valid_output_fails_and_cannot_be_submitted(
    published, make_kernel, client, write, run, message
):
    write("id,won\n1,0.1\n2,0.2\n", "mine/output/matchday-mine-v1/submission.csv")  # left by an earlier kernel
    published.run = lambda request: {"statuses": ["COMPLETE"]} | run
    with pytest.raises(KitError, match=message):
        push(make_kernel(), client=client)
    with pytest.raises(KitError, match="no validated output"):
        submit("mine", "cup", client=client)


def test_rate_limits_and_a_slow_run_are_ridden_out(published, make_kernel, client):
    published.script("SaveKernel", 429, 429)
    published.script("GetKernelSessionStatus", {}, 500)
    with pytest.raises(KitError, match=r"time limit.*kit kaggle fetch"):
        push(make_kernel(), client=client, time_limit=0)
    published.kernels["tester/matchday-mine"].append({"statuses": ["ERROR"]})  # someone starts a later run
    assert fetch("mine", client=client).ok

    published.datasets[KIT]["stamp.json"] = b'{"stamp": "newer"}'
    with pytest.raises(KitError, match="whose scoring run would refuse it"):
        submit("mine", "cup", client=client)


def test_a_server_that_never_answers(cold_kaggle, make_kernel):
    cold_kaggle.script("GetKernel", "hang")
    with pytest.raises(KitError, match="gave no answer in 2 s"):
        push(make_kernel(), client=Client(call_limit=2))


def test_a_rate_limit_that_never_lifts(kaggle, make_kernel, client):
    kaggle.script("GetKernel", *[429] * 4)
    with pytest.raises(KitError, match="429"):
        push(make_kernel(), client=client)


def test_an_edit_on_kaggle_is_replaced_only_by_force_and_is_kept(published, make_kernel, client):
    log = "KitWarning: a GPU was asked for, but JAX sees only 1 CPU"
    published.run = lambda request, usual=published.run: usual(request) | {"log": log}
    with pytest.warns(KitWarning, match="a GPU was asked for"):
        push(make_kernel("x = 1"), accelerator="gpu", client=client)
    assert published.requests("SaveKernel")[0]["machineShape"] == "NvidiaTeslaT4"
    (version,) = published.kernels["tester/matchday-mine"]
    version["text"], log = version["text"].replace("x = 1", "x = 2"), ""
    with pytest.raises(KitError, match="was edited on Kaggle"):
        push("mine", client=client)
    assert push("mine", force=True, client=client).ok
    assert "x = 2" in next(Path("mine/output").glob("replaced-*")).read_text()


def test_a_script_is_sealed_like_a_notebook_and_stays_a_script(published, make_kernel, write, client):
    write("x = 1\r\n", "mine/main.py")
    published.script("GetKernel", Refusal(403, nested=False))  # for which the client prints no status
    assert push(make_kernel(code_file="main.py", kernel_type="script"), client=client).ok
    (version,) = published.kernels["tester/matchday-mine"]
    assert (version["type"], version["text"].endswith("\nx = 1\n")) == ("script", True)
    assert is_as_pushed(write(version["text"].replace("\n", "\r\n"), "pulled.py"))
    version["text"] += "x = 2"
    with pytest.raises(KitError, match="was edited on Kaggle"):
        push("mine", client=client)
    with pytest.raises(KitError, match="type is fixed"):
        push(make_kernel(), force=True, client=client)


def test_a_deleted_dataset_gives_way_to_the_next_name(kaggle, make_kernel, client):
    kaggle.deleted.add(KIT)
    assert push(make_kernel(), client=client).ok
    (sent,) = kaggle.requests("SaveKernel")
    assert (list(kaggle.datasets), sent["datasetDataSources"]) == ([f"{KIT}-2"], [f"{KIT}-2"])
    assert f'attached("{KIT}-2"' in json.loads(sent["text"])["cells"][0]["source"]


def test_missing_credentials_say_how_to_get_them(cold_kaggle, make_kernel, monkeypatch):
    monkeypatch.delenv("KAGGLE_KEY")
    with pytest.raises(KitError, match="kaggle auth login"):
        push(make_kernel())
    assert not cold_kaggle.calls


def test_an_interrupted_client_is_no_success(monkeypatch):
    monkeypatch.setattr(Client, "_run", lambda *_: (0, "User cancelled operation\n"))
    with pytest.raises(KeyboardInterrupt):
        Client().call("kernels", "output")


def test_a_dry_run_sends_nothing_and_spells_out_the_defaults(kaggle, make_kernel, capsys):
    path = make_kernel(enable_internet=None, enable_gpu="true") / "kernel-metadata.json"
    path.write_text(path.read_text(), encoding="utf-8-sig")
    assert push("mine", dry_run=True, accelerator="tpu") is None
    printed = capsys.readouterr().out
    assert all(fact in printed for fact in ('"enable_internet": false', '"enable_gpu": false', "TpuV5E8", KIT))
    assert not kaggle.calls


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({"id": "OWNER/elo", "title": "elo"}, "5 to 50 letters"),
        ({"id": "OWNER/my_kernel"}, "letters, digits and hyphens"),
        ({"id": "OWNER/matchday-mine/2"}, "without a version"),
        ({"id": "OWNER/matchday-kit", "title": "Matchday Kit"}, "the kit's dataset needs"),
        ({"id_no": 7}, "id_no"),
        ({"title": "Matchday Mine" + "!" * 40}, "53 characters"),
        ({"title": "Something Else"}, "under 'something-else'"),
        ({"title": None}, "title: found"),
        ({"code_file": "nothing.ipynb"}, "cannot be read"),
        ({"code_file": "kernel-metadata.json"}, "not a Jupyter notebook"),
        ({"kernel_type": "script"}, "expected notebook"),
        ({"code": ["helper.py"]}, "inside the section kit"),
        ({"dataset_source": []}, "did you mean 'dataset_sources'"),
        ({"dataset_sources": ["ann/data/3"]}, "mounts the latest version"),
        ({"competition_sources": ["ann/cup"]}, "a list of slug"),
        ({"is_private": "no"}, "true or false"),
        ({"enable_gpu": True, "enable_tpu": True}, "both a GPU and a TPU"),
        ({"machine_shape": "TpuV232"}, "unknown or retired"),
        ({"machine_shape": "TpuV5E8", "docker_image": "digest"}, "overrides the request for a TPU"),
        ({"kit": {"metrik": "rps"}}, "metrik"),
        ({"kit": {"files": ["."]}}, "no folders"),
        ({"competition_sources": []}, "found no sample submission"),
    ],
)
def test_bad_metadata_is_found_before_anything_is_sent(make_kernel, metadata, message):
    with pytest.raises(KitError, match=message):
        push(make_kernel(**metadata), owner="tester", dry_run=True)


def test_a_notebook_over_the_size_limit(make_kernel):
    with pytest.raises(KitError, match="under 1,000,000"):
        push(make_kernel("#" * 10**6), owner="tester", dry_run=True)


def test_an_output_that_is_no_submission_is_fetched_and_never_submitted(published, make_kernel, client):
    published.run = lambda request: {"statuses": ["COMPLETE"], "files": {"notes.txt": b"done"}}
    kernel = make_kernel(competition_sources=[], kit={"submission": False, "output": "notes.txt"})
    assert push(kernel, client=client).read_text() == "done"
    with pytest.raises(KitError, match="writes no submission"):
        submit("mine", "cup", client=client)
