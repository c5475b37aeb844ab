"""The user's modules, scripts and wheels, in a rehearsal and on Kaggle."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from kit import KitError, KitWarning
from kit.kaggle import bundle, new_kernel, push, rehearse
from kit.kaggle._wheel import build_wheel

NO_SUBMISSION = {"submission": False, "output": "seen.json"}
SCRIPT = '''\
# coding: latin-1
"""Zoë's script."""
from __future__ import annotations

import json, multiprocessing, os, subprocess, sys

import extra, helper
from tools.deep import settings

if __name__ == "__main__":
    seen = {"doc": __doc__, "rows": helper.rows(), "setting": settings.VALUE, "extra": extra.VALUE}
    seen["heavy imports"] = sorted({"jax", "numpy"} & {*sys.modules})
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        seen["in a worker"] = pool.apply(helper.rows)
    seen["in a program"] = subprocess.call([sys.executable, "-c", "import extra, helper, kit"])
    json.dump(seen, open("seen.json", "w"))
'''


@pytest.fixture
def wheel(write):
    def wheel(name="extra", version="1.0", tag="py3-none-any", folder="mine/wheels", needs=""):
        file, content = build_wheel(name, version, {f"{name}.py": b"VALUE = 7"}, needs)
        return write(content, f"{folder}/{file.replace('py3-none-any', tag)}")

    return wheel


@pytest.fixture
def make_script(make_kernel, write):
    def make_script(text, **settings):
        write(text.encode("latin-1"), "mine/main.py")
        return make_kernel(code_file="main.py", kernel_type=None, kit=NO_SUBMISSION | settings)

    return make_script


def test_a_script_has_its_modules_and_wheels(make_script, write, wheel):
    write("def rows(): return len(open('/kaggle/input/competitions/cup/test.csv').readlines())", "mine/helper.py")
    write("import pathlib; VALUE = pathlib.Path(__file__).with_name('value.txt').read_text()", "tools/deep/settings.py")
    write("listed", "tools/deep/value.txt")
    wheel(version="1.0+cpu")
    kernel = make_script(SCRIPT, code=["helper.py", "../tools", "../tools/deep/value.txt"], wheels=["wheels"])
    assert json.loads(rehearse(kernel).read_text()) == {
        "doc": "Zoë's script.",
        "rows": 3,
        "setting": "listed",
        "extra": 7,
        "heavy imports": [],
        "in a worker": 3,
        "in a program": 0,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1\nimport helper", r"(?s)main\.py\", line 2.*ModuleNotFoundError.*imports 'helper\.py'.*under `code`"),
        ("import socket; socket.getaddrinfo('kit.invalid', 80)", "internet is off"),
        ("import time; time.sleep(60)", r"timed out after 0\.3 s"),
        ("x = 1\nif x", r"main\.py, line 2: is not valid Python"),
    ],
    ids=["sibling", "internet", "slow", "syntax"],
)
def test_a_script_that_would_fail_on_kaggle_fails_here(make_script, write, text, message):
    write("", "mine/helper.py")
    with pytest.raises(KitError, match=message):
        rehearse(make_script(text), time_limit=0.3 if "sleep" in text else 60)


def test_a_new_script_takes_the_last_stage_or_the_one_that_is_named(write):
    write("id,won\n1,0.4\n2,0.5\n", "input/cup/SampleSubmissionStage1.csv")
    write("id,won\n3,0.4\n4,0.5\n5,0.6\n", "input/cup/SampleSubmissionStage2.csv")
    path = new_kernel("mine", competition="cup", script=True) / "kernel-metadata.json"
    assert rehearse("mine").rows == 3
    write("id,won\n1,0.5\n", "input/cup/sample_submission_old.csv")
    with pytest.raises(KitError, match=r'kernel-metadata\.json, such as "sample": "SampleSubmissionStage1\.csv"'):
        rehearse("mine")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"kit": {"sample": "SampleSubmissionStage1.csv"}}))
    assert rehearse("mine", layout="organization").rows == 2


def test_the_users_settings_for_jax_count_on_a_missing_accelerator_too(make_kernel, write):
    write("import kit, sys\nkit.runtime()\nopen('seen.json', 'w').write(str('jax' in sys.modules))", "mine/main.py")
    output = rehearse(make_kernel(code_file="main.py", kernel_type="script", enable_tpu=True, kit=NO_SUBMISSION))
    assert output.read_text() == "False"
    assert output.with_name("script.log").read_text().count("a TPU was asked for, but JAX sees only") == 1


def test_a_push_names_the_imports_that_it_would_leave_behind(make_kernel, write):
    write("from tools.deep import x", "mine/helper.py")
    write("", "mine/tools/deep.py")
    with pytest.warns(KitWarning, match="imports 'tools', which Kaggle will not have"):
        push(make_kernel("import os, helper as h", kit={"code": ["helper.py"]}), owner="tester", dry_run=True)


def test_only_modules_are_taken_and_the_stamp_follows_them(write):
    write("x = 1", "tools/__init__.py")
    first = bundle("out", owner="tester", code=["tools"])
    for name in (".env", "kaggle.json", "token.txt", ".venv/site.py", "__pycache__/x.pyc"):
        write("secret", f"tools/{name}")
    assert bundle("out", owner="tester", code=["tools"]).stamp == first.stamp
    names = zipfile.ZipFile(next(first.folder.glob("*.whl"))).namelist()
    assert [name for name in names if "dist-info" not in name] == ["tools/__init__.py"]

    write("x = 2", "tools/__init__.py")
    second = bundle("input/matchday-code", owner="tester", code=["tools"])

    def run(built):
        code = built.loader.replace("/kaggle/input", str(Path("input").resolve())) + "import tools; print(tools.x)"
        variables = os.environ | {"KAGGLE_KERNEL_RUN_TYPE": "Batch", "TMPDIR": os.environ["HOME"]}
        return subprocess.run([sys.executable, "-P", "-c", code], env=variables, capture_output=True, text=True)

    assert (run(second).stdout, "is stale" in run(first).stderr) == ("2\n", True)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ([".env"], "never uploaded"),
        (["tools", "tools/kaggle.json"], "never uploaded"),
        (["link.py"], "never uploaded"),
        (["signs_in.py"], "holds a Kaggle key or token"),
        (["notes.txt"], "list it under `files`"),
        (["my-helper.py"], "cannot be imported as 'my-helper'"),
        (["kit.py"], "would hide the kit"),
        (["random.py"], "would hide a module of Python"),
        (["helper.py", "tools/helper.py"], "as would another entry"),
        (["nothing.py"], "does not exist"),
        (["."], "is a kernel's folder"),
        ("helper.py", "a list of names"),
    ],
)
def test_code_that_must_not_or_cannot_go(make_kernel, write, code, message):
    for name in ".env tools/kaggle.json tools/helper.py helper.py notes.txt my-helper.py kit.py random.py".split():  # noqa: SIM905
        write("", f"mine/{name}")
    write(f"TOKEN = 'KGAT_{'0' * 32}'", "mine/signs_in.py")
    Path("mine/link.py").symlink_to(".env")
    with pytest.raises(KitError, match=message):
        push(make_kernel(kit={"code": code}), owner="tester", dry_run=True)


def test_wheels_are_checked_against_kaggles_image(wheel, write, capsys):
    def shipped(*wheels):
        return sorted(path.name for path in bundle("out", owner="tester", wheels=wheels).folder.glob("*.whl"))

    mac, old, new = (
        wheel(tag=tag)
        for tag in ("cp313-cp313-macosx_11_0_arm64", "cp312-cp312-manylinux2014_x86_64", "cp313-abi3-linux_x86_64")
    )
    assert shipped("mine/wheels") == [old.name, new.name]
    with pytest.warns(KitWarning, match="only for Python 3.12"):
        shipped(old)
    for wheels, message in [
        ([mac], r"will not install on Kaggle.*extra==1\.0"),
        (["mine/wheels/*.whl", wheel(version="2.0", folder="later")], "several versions"),
        ([write("", "extra-1.0.tar.gz")], "not named as a wheel"),
        ([write("cut short", "extra-1.0-py3-none-any.whl")], "is damaged"),
        (["extra"], "or name==version"),
    ]:
        with pytest.raises(KitError, match=message):
            shipped(*wheels)
    shipped(wheel(needs="Requires-Dist: numpy\nRequires-Dist: rare>1\nRequires-Dist: pytest; extra == 'test'\n"))
    assert "extra: needs 'rare';" in capsys.readouterr().out


def test_a_named_version_is_downloaded_once(make_kernel, wheel, monkeypatch):
    offered = wheel(folder="index")
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(offered.parent))
    kernel = make_kernel(kit={"wheels": ["extra==1.0"]})
    push(kernel, owner="tester", dry_run=True)
    offered.unlink()
    push(kernel, owner="tester", dry_run=True)
    assert [path.name for path in (kernel / "output/wheels").rglob("*.whl")] == [offered.name]
