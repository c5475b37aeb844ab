"""Wheels of packages that Kaggle's image lacks: found or downloaded here, and checked against that image."""

import re
import subprocess
import sys
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from email.parser import BytesHeaderParser
from pathlib import Path

from packaging import tags
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from kit._messages import KitError, quote, some, warn
from kit._paths import user_path

from ._client import redact

_PYTHONS = ("3.12", "3.13")  # Kaggle's default image has the later; its TPU image and pinned ones have the earlier
_GLIBC = 35  # 2.35, of Ubuntu 22.04, on which the oldest of those images is built
_PLATFORMS = [
    *(f"manylinux_2_{minor}_x86_64" for minor in range(_GLIBC, 4, -1)),
    *(f"{name}_x86_64" for name in ("manylinux2014", "manylinux2010", "manylinux1", "linux")),
]
_ON_EVERY_IMAGE = {"jax", "jaxlib", "optax", "numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "matplotlib"}
_ON_EVERY_IMAGE |= {"tqdm", "requests", "packaging", "joblib", "typing-extensions"}
_PINNED = re.compile(r"[A-Za-z0-9][\w.-]*==[\w.!+]+", re.ASCII)
_DOWNLOAD_SECONDS = 1800  # long enough for a large wheel, and still an end to a hung download


def find_wheels(entries: Sequence[str], folder: Path, downloads: Path, python: str | None = None) -> list[Path]:
    """The wheels that the entries name: files, patterns or folders from `folder`, or `name==version`.

    Args:
        downloads: keeps what was downloaded, so that a push ships the files that were rehearsed.
        python: the interpreter of a rehearsal, which may need other builds than Kaggle does.
    """
    wheels = []
    for entry in entries:
        if _PINNED.fullmatch(entry):
            wheels += _download(entry, downloads / entry.replace("==", "-"), python)
            continue
        path = folder / user_path(entry)
        if not (found := sorted(path.glob("*.whl") if path.is_dir() else path.parent.glob(path.name))):
            raise KitError(f"{path}: found no wheel; expected a .whl file, a folder of them, or name==version")
        wheels += found
    wheels = list({wheel.name: wheel for wheel in wheels}.values())
    _check(wheels)
    return wheels if python else [wheel for wheel in wheels if _kaggle_pythons(wheel)]


def _check(wheels: list[Path]) -> None:
    by_name = defaultdict(list)
    for wheel in wheels:
        try:
            by_name[parse_wheel_filename(wheel.name)[0]].append(wheel)
        except InvalidWheelFilename as error:
            raise KitError(f"{wheel}: is not named as a wheel; `pip wheel` builds one from a source archive") from error
    for name, builds in by_name.items():
        files = some([wheel.name for wheel in builds])
        if len({parse_wheel_filename(wheel.name)[1] for wheel in builds}) > 1:
            raise KitError(f"found several versions of {name} among the wheels, expected one: {files}")
        suited = {python for wheel in builds for python in _kaggle_pythons(wheel)}
        if not suited:
            raise KitError(
                f"{files}: will not install on Kaggle, which has Linux x86-64 and Python {' or '.join(_PYTHONS)}; "
                f"list {name}=={parse_wheel_filename(builds[0].name)[1]} to have the right builds downloaded"
            )
        if len(suited) < len(_PYTHONS):
            warn(
                f"{name}: has a wheel only for Python {suited.pop()}, and Kaggle's images have {' or '.join(_PYTHONS)}"
            )
        if needed := sorted(_requirements(builds[0]) - by_name.keys() - _ON_EVERY_IMAGE):
            print(f"{name}: needs {some(needed, most=12)}; list under `wheels` those that Kaggle's image lacks")


def _kaggle_pythons(wheel: Path) -> list[str]:
    """Those of Kaggle's Pythons that can install this wheel."""
    own, suited = parse_wheel_filename(wheel.name)[3], []
    for python in _PYTHONS:
        version, name = tuple(map(int, python.split("."))), f"cp{python.replace('.', '')}"
        accepted = [*tags.cpython_tags(version, [name], _PLATFORMS), *tags.compatible_tags(version, name, _PLATFORMS)]
        if not own.isdisjoint(accepted):
            suited.append(python)
    return suited


def _requirements(wheel: Path) -> set[str]:
    on_kaggle = {"sys_platform": "linux", "platform_system": "Linux", "python_version": _PYTHONS[0], "extra": ""}
    try:
        with zipfile.ZipFile(wheel) as archive:
            name = next(name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
            listed = map(Requirement, BytesHeaderParser().parsebytes(archive.read(name)).get_all("Requires-Dist", []))
        return {canonicalize_name(one.name) for one in listed if not one.marker or one.marker.evaluate(on_kaggle)}
    except (OSError, zipfile.BadZipFile, StopIteration, InvalidRequirement) as error:
        raise KitError(f"{wheel}: is damaged, or is no wheel; download or build it again") from error


def _download(requirement: str, folder: Path, python: str | None) -> list[Path]:
    if not folder.exists():
        print(f"downloading {requirement} for Kaggle")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:  # so that half a download is never kept
            draft, platforms = Path(scratch, "wheels"), [f"--platform={name}" for name in _PLATFORMS]
            errors = [
                _pip_download(sys.executable, requirement, draft, f"--python-version={version}", *platforms)
                for version in _PYTHONS
            ]
            if all(errors):
                raise KitError(f"found no wheel of {quote(requirement)} for Kaggle's image: {errors[0]}")
            draft.rename(folder)
    is_pure = all(wheel.name.endswith("-py3-none-any.whl") for wheel in folder.iterdir())
    needs_own = python and not is_pure and _pip_download(python, requirement, folder, "--no-index", f"-f{folder}")
    if python and needs_own and (error := _pip_download(python, requirement, folder)):
        raise KitError(f"found no wheel of {quote(requirement)} for {python}, which runs the rehearsal: {error}")
    return sorted(folder.glob("*.whl"))


def _pip_download(python: str, requirement: str, folder: Path, *options: str) -> str | None:
    """Download wheels, and return the reason if that fails. Source archives are refused, since they run code."""
    command = [python, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", "--disable-pip-version-check"]
    command += [*options, "--dest", str(folder), requirement]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_DOWNLOAD_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return redact(done.stderr.decode(errors="replace")).strip() or "pip failed" if done.returncode else None
