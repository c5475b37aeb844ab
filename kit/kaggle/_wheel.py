"""The running kit as a pure-Python wheel. It is built from the package itself, so no checkout is needed."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Iterator
from importlib import resources
from importlib.resources.abc import Traversable

import kit


def build_wheel() -> tuple[str, bytes]:
    """The file's name and content. The same sources give the same bytes on any machine."""
    stem = f"matchday_kit-{kit.__version__}"
    files = dict(sorted(_sources(resources.files(kit), "kit")))
    metadata = f"Metadata-Version: 2.1\nName: matchday-kit\nVersion: {kit.__version__}\nLicense: Apache-2.0\n"
    files[f"{stem}.dist-info/METADATA"] = metadata.encode()
    files[f"{stem}.dist-info/WHEEL"] = b"Wheel-Version: 1.0\nGenerator: kit\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    record = [f"{name},sha256={_digest(content)},{len(content)}" for name, content in files.items()]
    files[f"{stem}.dist-info/RECORD"] = "\n".join([*record, f"{stem}.dist-info/RECORD,,\n"]).encode()

    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:  # stored, since compressors differ between machines
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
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
