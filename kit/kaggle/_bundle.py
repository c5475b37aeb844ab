"""Dataset folders that survive Kaggle's upload: flat files, no archives, and a stamp of their content."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from kit._messages import KitError, quote, some
from kit._paths import user_path
from kit.blending import read_manifest
from kit.tables import atomic_write, read_bytes, read_json, write_json, write_table

from ._client import Client
from ._loader import STAMP_FILE, loader_lines
from ._names import KIT_SLUG, check_name, check_slug
from ._wheel import build_wheel

_METADATA_FILE = "dataset-metadata.json"
_MANIFEST_FILE = "manifest.csv"
_SECRETS = re.compile(r"\..*|.*\.(env|pem|key|pyc)|kaggle\.json|credentials\.json|access_token", re.IGNORECASE)
_PACKED = (".gz", ".bz2", ".xz", ".zip")
_UNPACKED_BY_KAGGLE = (".tar", ".tgz", ".7z")


@dataclass(frozen=True)
class Bundle:
    """A folder that `kaggle datasets create` takes as it is."""

    dataset: str  # owner/slug
    stamp: str
    folder: Path

    @property
    def loader(self) -> str:
        """The lines that a notebook runs to import the kit from this very bundle."""
        return loader_lines(self.dataset, self.stamp)


def bundle(
    folder: str | os.PathLike[str],
    *,
    owner: str | None = None,
    slug: str | None = None,
    manifest: str | os.PathLike[str] | None = None,
    files: Sequence[str | os.PathLike[str]] = (),
) -> Bundle:
    """Build the dataset folder of the kit or, given a manifest or files, of those.

    The folder must be new, empty, or an earlier bundle. The dataset is private unless it is uploaded as public.
    """
    folder, is_kit = user_path(folder), manifest is None and not files
    slug = check_slug(slug or (KIT_SLUG if is_kit else "matchday-members"), "the dataset's slug", shortest=6)
    dataset = f"{check_name(owner or Client().owner(), 'the owner')}/{slug}"
    listing = None if manifest is None else read_manifest(manifest)
    own_files = _check_files([user_path(file) for file in files], has_manifest=listing is not None)
    members = {} if listing is None else _name_members(listing.local_paths)
    wheel = dict([build_wheel()]) if is_kit else {}
    names = sorted([*wheel, *own_files, *(name for name, _ in members.values()), *[_MANIFEST_FILE] * bool(listing)])
    _clear(folder, keep_out=[*own_files.values(), *(path for _, path in members.values())])

    # The list comes first, so that a build that is cut short is still known to be the kit's.
    write_json({"made_by": KIT_SLUG, "files": names}, folder / STAMP_FILE)
    for name, content in _contents(wheel, own_files | dict(members.values())):
        with atomic_write(folder / name) as stream:
            stream.write(content)
    if listing is not None:
        write_table(
            listing.renamed({row: name for row, (name, _) in members.items()}), folder / _MANIFEST_FILE, exact=True
        )
    stamp = _stamp(folder, names)
    write_json({"made_by": KIT_SLUG, "files": names, "stamp": stamp}, folder / STAMP_FILE)
    licenses = [{"name": "apache-2.0" if is_kit else "other"}]
    write_json({"id": dataset, "title": slug, "licenses": licenses, "isPrivate": True}, folder / _METADATA_FILE)
    return Bundle(dataset, stamp, folder)


def flat_name(path: Path) -> str:
    """A file's name in a dataset. Kaggle drops some characters, and unpacks archives to unknown places."""
    if _SECRETS.fullmatch(path.name) or _SECRETS.fullmatch(path.resolve().name):
        raise KitError(f"{path}: may hold a secret or a cache, and is never uploaded")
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


def _contents(wheel: dict[str, bytes], files: dict[str, Path]) -> Iterator[tuple[str, bytes | pa.Buffer]]:
    yield from wheel.items()
    for name, path in files.items():
        yield name, read_bytes(path, unpack=path.suffix.lower() in _PACKED)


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
