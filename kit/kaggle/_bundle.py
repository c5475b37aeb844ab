"""Dataset folders that survive Kaggle's upload: flat files, no archives, and a stamp of their content."""

import hashlib
import os
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from kit._messages import KitError, quote, some
from kit._paths import user_path
from kit.blending import read_manifest
from kit.tables import Table, atomic_write, read_bytes, read_json, write_json, write_table

from ._client import Client
from ._code import read_code
from ._loader import PLUS, STAMP_FILE, Attachment, Contents, loader_lines
from ._names import KIT_SLUG, check_name, check_slug
from ._packages import find_wheels
from ._secrets import refuse_secret_name
from ._wheel import build_wheel, kit_wheel

_METADATA_FILE = "dataset-metadata.json"
_MANIFEST_FILE = "manifest.csv"
_SLUGS = {"kit": KIT_SLUG, "data": "matchday-members", "code": "matchday-code", "wheels": "matchday-wheels"}
_PACKED = (".gz", ".bz2", ".xz", ".zip")
_UNPACKED_BY_KAGGLE = (".tar", ".tgz", ".7z")

Content = bytes | Path | Table  # of a file in a bundle


@dataclass(frozen=True)
class Bundle:
    """A folder that `kaggle datasets create` takes as it is.

    Attributes:
        dataset: its name, as `owner/slug`.
        stamp: a hash of its content, by which a kernel knows the right version.
        folder: where it was built.
        holds: `kit`, `data`, `code` or `wheels`.
    """

    dataset: str
    stamp: str
    folder: Path
    holds: Contents = "kit"

    @property
    def attachment(self) -> Attachment:
        """The dataset's name, stamp and kind of content, which a kernel checks."""
        return Attachment(self.dataset, self.stamp, self.holds)

    @property
    def loader(self) -> str:
        """The lines that a notebook runs to import the kit, the code or the wheels from this very bundle."""
        return loader_lines([self.attachment])

    def named(self, dataset: str) -> Self:
        """The same content for another dataset. The folder's metadata is rewritten.

        Args:
            dataset: the new name, as `owner/slug`.

        Raises:
            KitError: for a slug that Kaggle would refuse.
        """
        slug = check_slug(dataset.split("/")[1], "the dataset's slug", shortest=6)
        licenses = [{"name": "apache-2.0" if self.holds == "kit" else "other"}]
        write_json(
            {"id": dataset, "title": slug, "licenses": licenses, "isPrivate": True}, self.folder / _METADATA_FILE
        )
        return replace(self, dataset=dataset)


def bundle(
    folder: str | os.PathLike[str],
    *,
    owner: str | None = None,
    slug: str | None = None,
    manifest: str | os.PathLike[str] | None = None,
    files: Sequence[str | os.PathLike[str]] = (),
    code: Sequence[str | os.PathLike[str]] = (),
    wheels: Sequence[str | os.PathLike[str]] = (),
) -> Bundle:
    """Build the dataset folder of the kit, or else of a manifest and files, of your code, or of wheels.

    The dataset is private unless it is uploaded as public.

    Args:
        folder: new, empty, or an earlier bundle.
        owner: your Kaggle name; by default the client's.
        slug: the dataset's; by default one that says what it holds.
        manifest: a blend's manifest, which goes in with its members.
        files: further data files.
        code: your own modules and packages.
        wheels: wheel files, folders of them, or `name==version` to download one for Kaggle's image.

    Returns:
        The dataset's name and stamp, and the lines that load it in a notebook.

    Raises:
        KitError: for a secret, a name that Kaggle would refuse, or a folder that holds other files.
    """
    given: dict[Contents, object] = {"data": manifest is not None or files, "code": code, "wheels": wheels}
    holds, *others = [name for name, is_given in given.items() if is_given] or ["kit"]
    if others:
        raise KitError(f"found both {holds} and {others[0]}, expected one of them in a bundle")
    slug = check_slug(slug or _SLUGS[holds], "the dataset's slug", shortest=6)
    folder, dataset = user_path(folder), f"{check_name(owner or Client().owner(), 'the owner')}/{slug}"
    if holds == "data":
        return _bundle_data(folder, dataset, manifest, [user_path(file) for file in files])
    if holds == "code":
        return bundle_code(folder, dataset, read_code([user_path(path) for path in code]))
    if holds == "wheels":
        with tempfile.TemporaryDirectory(prefix="kit-") as scratch:
            return bundle_wheels(folder, dataset, find_wheels(list(map(str, wheels)), Path(), Path(scratch)))
    return _write(folder, dataset, "kit", dict([kit_wheel()]))


def bundle_code(folder: Path, dataset: str, code: dict[str, bytes]) -> Bundle:
    return _write(folder, dataset, "code", dict([build_wheel("kernel-code", "0", code)]))


def bundle_wheels(folder: Path, dataset: str, wheels: list[Path]) -> Bundle:
    return _write(folder, dataset, "wheels", {wheel.name.replace("+", PLUS): wheel for wheel in wheels})


def _bundle_data(folder: Path, dataset: str, manifest: str | os.PathLike[str] | None, files: list[Path]) -> Bundle:
    contents: dict[str, Content] = dict(_check_files(files, has_manifest=manifest is not None))
    if manifest is not None:
        listing = read_manifest(manifest)
        members = _name_members(listing.local_paths)
        contents |= dict(members.values())
        contents[_MANIFEST_FILE] = listing.renamed({row: name for row, (name, _) in members.items()})
    return _write(folder, dataset, "data", contents)


def _write(folder: Path, dataset: str, holds: Contents, contents: dict[str, Content]) -> Bundle:
    names = sorted(contents)
    _clear(folder, keep_out=[path for path in contents.values() if isinstance(path, Path)])
    # The list comes first, so that a build that is cut short is still known to be the kit's.
    write_json({"made_by": KIT_SLUG, "files": names}, folder / STAMP_FILE)
    for name, content in contents.items():
        if isinstance(content, Table):
            write_table(content, folder / name, exact=True)
            continue
        with atomic_write(folder / name) as stream:
            stream.write(
                content if isinstance(content, bytes) else read_bytes(content, unpack=content.suffix.lower() in _PACKED)
            )
    stamp = _stamp(folder, names)
    write_json({"made_by": KIT_SLUG, "files": names, "stamp": stamp}, folder / STAMP_FILE)
    return Bundle(dataset, stamp, folder, holds).named(dataset)


def flat_name(path: Path) -> str:
    """A file's name in a dataset. Kaggle drops some characters, and unpacks archives to unknown places."""
    refuse_secret_name(path)
    name = Path(path.stem) if path.suffix.lower() in _PACKED else path
    if name.suffix.lower() in _UNPACKED_BY_KAGGLE:
        raise KitError(f"{path}: is an archive, which Kaggle unpacks unpredictably; list its files instead")
    return re.sub(r"[^\w.-]+", "-", name.name, flags=re.ASCII) + ("" if name.suffix else ".csv")


def _check_files(paths: list[Path], has_manifest: bool) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for path in paths:
        name = flat_name(path)
        if not path.is_file():
            raise KitError(f"{path}: is not a file; a dataset takes files, and no folders")
        if name in (*named, STAMP_FILE, _METADATA_FILE) or (has_manifest and name == _MANIFEST_FILE):
            raise KitError(f"{path}: the dataset has a file named {quote(name)} already; rename it")
        named[name] = path
    return named


def _name_members(paths: dict[int, Path]) -> dict[int, tuple[str, Path]]:
    """By manifest row. The number keeps files apart that are all called submission.csv."""
    return {row: (f"member-{row + 1:02}-{flat_name(path)}", path) for row, path in paths.items()}


def _clear(folder: Path, keep_out: list[Path]) -> None:
    """Remove an earlier bundle's files. Any other file would be lost or uploaded, so it stops the build."""
    if folder.exists() and not folder.is_dir():
        raise KitError(f"{folder}: is a file; expected a new or empty folder")
    present = {path.name for path in folder.iterdir()} if folder.exists() else set()
    try:
        earlier = read_json(folder / STAMP_FILE)
        ours = {*earlier["files"], STAMP_FILE, _METADATA_FILE} if earlier["made_by"] == KIT_SLUG else set()
    except (KitError, KeyError, TypeError):
        ours = set()
    if foreign := sorted(present - ours):
        raise KitError(f"{folder}: holds {some(foreign)}, which the kit did not put there; choose a new folder")
    if any(path.resolve().parent == folder.resolve() for path in keep_out):
        raise KitError(f"{folder}: holds the files to bundle, which would be lost; choose another folder")
    for name in present - {STAMP_FILE}:
        (folder / name).unlink()


def _stamp(folder: Path, names: list[str]) -> str:
    digest = hashlib.sha256()
    for name in names:
        with (folder / name).open("rb") as stream:
            digest.update(name.encode() + hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:16]
