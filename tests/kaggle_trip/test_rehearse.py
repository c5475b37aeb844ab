import json
import re
import shutil
from pathlib import Path

import pytest

from kit import KitError, KitWarning
from kit.blending import Recipe
from kit.kaggle import new_kernel, rehearse

ROOT = Path(__file__).parents[2]
COPY_SAMPLE = (
    "import shutil; shutil.copyfile('/kaggle/input/cup/sample_submission.csv', '/kaggle/working/submission.csv')"
)


@pytest.mark.parametrize(("name", "options"), [("elo", {"rerun": True}), ("ensemble", {"layout": "flat"})])
def test_the_projects_kernels_run_from_the_bundle(tmp_path, name, options):
    for folder in (f"kernels/{name}", "submissions"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("output"))
    assert not any(
        cell.get("outputs") for cell in json.loads((ROOT / f"kernels/{name}/{name}.ipynb").read_text())["cells"]
    )
    report = rehearse(f"kernels/{name}", **options)
    assert (report.problems, report.rows) == ([], 20 if name == "elo" else 10)
    assert "py3-none-any.whl/kit/__init__.py on kaggle" in Path(report.name).with_name("notebook.ipynb").read_text()


def test_a_new_kernel_runs_as_it_is_and_is_never_overwritten(make_kernel, write):
    write("", "mine/traitlets.py")
    with pytest.warns(KitWarning, match="traitlets was imported before the kernel's code"):
        assert [problem.code for problem in rehearse(make_kernel(kit={"code": ["traitlets.py"]})).problems] == [
            "constant"
        ]
    with pytest.raises(KitError, match="exists already"):
        new_kernel("mine")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("import sibling", r"(?s)cell 2 failed:\n    import sibling\nModuleNotFoundError.*notebook\.ipynb"),
        ("import socket; socket.getaddrinfo('kit.invalid', 80)", "internet is off"),
        ("import time; time.sleep(60)", r"(?s)cell 2 failed.*timed out"),
    ],
    ids=["sibling", "internet", "slow"],
)
def test_what_would_fail_on_kaggle_fails_here(make_kernel, write, code, message):
    kernel = make_kernel(COPY_SAMPLE, code)
    write("", "mine/sibling.py")
    with pytest.raises(KitError, match=message):
        rehearse(kernel, layout="flat", time_limit=3 if "sleep" in code else 60)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("open('../input/cup/test.csv', 'a').write('3')", "read-only|PermissionError"),
        ("import os; os.remove('submission.csv')", "wrote no submission.csv"),
        ("open('submission.csv', 'a').write('3,0.5')", "1 extra id"),
    ],
    ids=["read-only", "no output", "invalid"],
)
def test_what_a_run_leaves_behind_is_checked(make_kernel, code, message):
    with pytest.raises(KitError, match=message):
        rehearse(make_kernel(COPY_SAMPLE, code, script=True), layout="flat")
    assert Path("input/cup/test.csv").read_text().endswith("0.75\n")


def test_a_rerun_fails_an_output_that_does_not_follow_the_test_set(make_kernel):
    kernel = make_kernel(
        "assert kit.runtime().mode == 'rerun'\nopen('submission.csv', 'w').write('id,won\\n1,0.2\\n2,0.4')", script=True
    )
    with pytest.raises(KitError, match="found 2 rows, expected 4"):
        rehearse(kernel, rerun=True)


def test_an_attached_notebooks_output_is_a_member(make_kernel, write):
    write("id,won\n1,0.2\n2,0.4\n", "input/first/submission.csv")
    write("id,won\n2,0.8\n1,0.6\n", "input/second/submission.csv")
    write("file,score\nkaggle:ann/first,0.6\nkaggle:bob/second/submission.csv,0.6\n", "mine/manifest.csv")
    code = "kit.blend(kit.runtime().find('manifest.csv'), metric='brier').save()"
    with pytest.raises(KitError, match="'bob/second'; add that to kernel_sources"):
        rehearse(make_kernel(code, kernel_sources=["ann/first"], kit={"manifest": "manifest.csv"}))
    report = rehearse(
        make_kernel(code, script=True, kernel_sources=["ann/first", "bob/second"], kit={"manifest": "manifest.csv"})
    )
    assert Path(report.name).read_text().startswith("id,won\n1,0.4\n2,0.6")


def test_a_source_without_a_local_copy_says_how_to_get_it(make_kernel):
    with pytest.raises(KitError, match="kaggle competitions download other-cup"):
        rehearse(make_kernel(competition_sources=["other-cup"]))


def test_the_manuals_code_competition_survives_a_rerun(make_kernel, write, league):
    league.to_csv("input/cup/results.csv", index=False)
    write("id,home_team,away_team\n1,Team 01,Team 02\n2,Team 03,Team 04\n", "input/cup/test.csv")
    write("id,home,draw,away\n1,0.33,0.33,0.33\n2,0.33,0.33,0.33\n", "input/cup/sample_submission.csv")
    Recipe("leaderboard", "geometric", {"all seasons": 1.2, "recent": -0.1}, metric="log-loss").save("mine/recipe.json")
    _, *blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/kaggle.md").read_text(), re.DOTALL)
    kernel = make_kernel(
        *(block.replace("my-competition", "cup") for block in blocks), script=True, kit={"files": ["recipe.json"]}
    )
    assert rehearse(kernel, rerun=True).rows == 4


def test_a_kernel_that_writes_no_submission_needs_only_its_output(make_kernel):
    settings = {"competition_sources": [], "kit": {"submission": False, "output": "notes.txt"}}
    kernel = make_kernel("open('notes.txt', 'w').write('done')", script=True, **settings)
    assert rehearse(kernel).read_text() == "done"
    with pytest.raises(KitError, match="no scoring run"):
        rehearse(kernel, rerun=True)
    with pytest.raises(KitError, match="output: found nothing, expected under kit, the name of the file"):
        rehearse(make_kernel(kit={"submission": False}))
