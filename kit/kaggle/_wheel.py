"""Modules as a pure-Python wheel. The kit's is built from the running package, so no checkout is needed."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Iterator, Mapping
from importlib import resources
from importlib.resources.abc import Traversable

import kit


def kit_wheel() -> tuple[str, bytes]:
    sources = dict(_sources(resources.files(kit), "kit"))
    return build_wheel("matchday-kit", kit.__version__, sources, "License: Apache-2.0\n")


def build_wheel(name: str, version: str, sources: Mapping[str, bytes], more_metadata: str = "") -> tuple[str, bytes]:
    """The file's name and content. The same sources give the same bytes on any machine."""
    stem = f"{name.replace('-', '_')}-{version}"
    files = dict(sorted(sources.items()))
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{more_metadata}"
    files[f"{stem}.dist-info/METADATA"] = metadata.encode()
    files[f"{stem}.dist-info/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: kit\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = [f"{path},sha256={_digest(content)},{len(content)}" for path, content in files.items()]
    files[f"{stem}.dist-info/RECORD"] = "\n".join([*record, f"{stem}.dist-info/RECORD,,\n"]).encode()

    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:  # stored, since compressors differ between machines
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.create_system, entry.external_attr = 3, 0o644 << 16
            archive.writestr(entry, content)
    return f"{stem}-py3-none-any.whl", wheel.getvalue()


def _sources(folder: Traversable, path: str) -> Iterator[tuple[str, bytes]]:
    """Only Python modules are taken, so that no secret or cache that lies among them can be."""
    for entry in folder.iterdir():
        if entry.is_dir() and entry.joinpath("__init__.py").is_file() and entry.name.isidentifier():
            yield from _sources(entry, f"{path}/{entry.name}")
        elif entry.name.endswith(".py") and entry.name.removesuffix(".py").isidentifier():
            yield f"{path}/{entry.name}", entry.read_bytes()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
