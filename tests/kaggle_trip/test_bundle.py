import gzip
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import kit
from kit import KitError, blend
from kit.kaggle import bundle


def python(code, *path, **environment):
    command = [sys.executable, "-c", f"import sys; sys.path[:0] = {list(map(str, path))}\n{code}"]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_the_kit_is_flat_private_and_installable(tmp_path):
    built = bundle(tmp_path / "out", owner="tester")
    metadata, wheel, stamp = sorted(built.folder.iterdir())
    assert (wheel.name, stamp.name) == (f"matchday_kit-{kit.__version__}-py3-none-any.whl", "stamp.json")
    assert json.loads(metadata.read_text()) == {
        "id": "tester/matchday-kit",
        "title": "matchday-kit",
        "licenses": [{"name": "apache-2.0"}],
        "isPrivate": True,
    }
    source = Path(kit.__file__).parent
    modules = {f"kit/{path.relative_to(source).as_posix()}" for path in source.rglob("*.py")}
    assert {name for name in zipfile.ZipFile(wheel).namelist() if "dist-info" not in name} == modules


def test_the_stamp_follows_the_code_alone_from_a_checkout_or_a_wheel(tmp_path):
    built, copy = bundle(tmp_path / "out", owner="tester"), tmp_path / "copy"
    shutil.copytree(Path(kit.__file__).parent, copy / "kit")
    for secret in (".env", "kaggle.json", ".hidden.py", "models/__pycache__/left.py"):
        (copy / "kit" / secret).parent.mkdir(exist_ok=True)
        (copy / "kit" / secret).write_text("secret")
    code = "import kit; print(kit.kaggle.bundle('again', owner='other').stamp, kit.__file__)"
    for place in (next(built.folder.glob("*.whl")), copy):
        assert python(code, place).stdout.split() == [built.stamp, str(place / "kit/__init__.py")]
    with (copy / "kit/_demo.py").open("a") as module:
        module.write("# edited\n")
    assert python(code, copy).stdout.split()[0] != built.stamp


@pytest.mark.parametrize(
    "mount", [f"{under}matchday-kit" for under in ("", "datasets/tester/", "datasets/organizations/tester/")]
)
def test_the_loader_finds_any_layout_and_refuses_a_stale_stamp(tmp_path, mount):
    built = bundle(tmp_path / "input" / mount, owner="tester")
    loader = built.loader.replace("/kaggle/input", str(tmp_path / "input")) + "import kit; print(kit.__file__)"
    assert f"{mount}/matchday_kit-" in python(loader, KAGGLE_KERNEL_RUN_TYPE="Batch").stdout
    assert "is stale" in python(loader.replace(built.stamp, "0" * 16), KAGGLE_KERNEL_RUN_TYPE="Batch").stderr
    assert python(loader).stdout.strip() == kit.__file__


def test_the_manual_gives_the_real_loader(tmp_path):
    built = bundle(tmp_path / "out", owner="USER")
    assert built.loader.replace(built.stamp, "STAMP") in (Path(__file__).parents[2] / "docs/kaggle.md").read_text()


def test_members_are_flattened_unpacked_and_blend_the_same(write, tmp_path):
    write("id,won\n1,0.2\n2,0.9\n", "a/submission.csv")
    write(gzip.compress(b"id,won\n1,0.4\n2,0.7\n"), "b/sub+mission.csv.gz")
    manifest = write("file;score;note\na/submission.csv;0,61;x\nb/sub+mission.csv.gz;0,62;y\n", "manifest.csv")
    built = bundle(tmp_path / "out", owner="tester", manifest=manifest)
    assert (built.folder / "manifest.csv").read_text() == (
        "file,score,note,member\nmember-01-submission.csv,0.61,x,a/submission.csv\n"
        "member-02-sub-mission.csv,0.62,y,b/sub+mission.csv.gz\n"
    )
    assert (built.folder / "member-02-sub-mission.csv").read_text().startswith("id,won")
    there, here = (blend(path, metric="brier").submission for path in (built.folder / "manifest.csv", manifest))
    assert there.equals(here)


@pytest.mark.parametrize("name", [".env", "kaggle.json", "prod.env", "access_token"])
def test_a_secret_is_never_bundled(write, name):
    secret = write("secret", name)
    for options in ({"files": [secret]}, {"manifest": write(f"file,score\n{name},1\n")}):
        with pytest.raises(KitError, match="never uploaded"):
            bundle("out", owner="tester", **options)
    assert not Path("out").exists()


def test_only_an_earlier_bundle_is_replaced(write):
    bundle("out", owner="tester", files=[write("old", "old.csv")])
    bundle("out", owner="tester")
    assert not Path("out/old.csv").exists()
    for folder, name in (("out", ".env"), ("theirs", "stamp.json")):
        mine = write("mine", f"{folder}/{name}")
        with pytest.raises(KitError, match=f"holds '{name}', which the kit did not put there"):
            bundle(folder, owner="tester")
        assert mine.read_text() == "mine"


@pytest.mark.parametrize("options", [{"slug": "kit"}, {"slug": "my_kit_v2"}, {"owner": "a b"}])
def test_a_name_that_kaggle_would_refuse_after_the_upload(options):
    with pytest.raises(KitError, match="expected"):
        bundle("out", **{"owner": "tester"} | options)


def test_the_owner_comes_from_the_clients_settings(write, quick_client):
    with pytest.raises(KitError, match=r"give --owner.*kaggle auth login"):
        bundle("out")
    write('{"username": "settled", "key": "made-up"}', "home/.kaggle/kaggle.json").chmod(0o600)
    assert bundle("out").dataset == "settled/matchday-kit"
