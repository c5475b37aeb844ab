"""The file of anything fitted: a zip of `model.json` and data such as Parquet tables. Reading one runs no code."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from kit._messages import KitError, quote
from kit._paths import user_path

from ._files import atomic_write, read_bytes

_DESCRIPTION = "model.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, pa.ArrowException, LookupError, TypeError, ValueError, AttributeError)


@dataclass(frozen=True)
class ArchiveFormat:
    name: str
    version: int  # the one that is written, and the latest that is read
    written_by: str  # the command to name in an error

    def write(self, path: str | os.PathLike[str], description: dict[str, Any], members: Mapping[str, bytes]) -> None:
        text = json.dumps({"format": self.name, "version": self.version, **description}, default=_plain)
        with atomic_write(path) as stream, zipfile.ZipFile(stream, "w") as archive:
            # A ZipInfo carries no time of writing, so the same content gives the same bytes.
            archive.writestr(zipfile.ZipInfo(_DESCRIPTION), text, zipfile.ZIP_DEFLATED)
            for name, content in members.items():
                archive.writestr(zipfile.ZipInfo(name), content)

    def describes(self, path: str | os.PathLike[str]) -> bool:
        """Whether the file is a zip with a description in it."""
        if not zipfile.is_zipfile(user_path(path)):
            return False
        with zipfile.ZipFile(user_path(path)) as archive:
            return _DESCRIPTION in archive.namelist()

    @contextmanager
    def open(self, path: str | os.PathLike[str]) -> Iterator[tuple[dict[str, Any], dict[str, io.BytesIO]]]:
        """The description and the other members. A failure to make sense of them in the block is reported as damage."""
        try:
            archive = zipfile.ZipFile(io.BytesIO(read_bytes(path, unpack=False)))
            description = json.loads(archive.read(_DESCRIPTION))
            if description["format"] != self.name:
                raise ValueError(f"its format is {quote(description['format'])}")
            if description["version"] > self.version:
                raise KitError(
                    f"{path}: has format version {description['version']}, expected at most {self.version}; "
                    "upgrade the kit"
                )
            yield description, {name: io.BytesIO(archive.read(name)) for name in archive.namelist()}
        except KitError:
            raise
        except _DAMAGE as error:
            raise KitError(
                f"{path}: is not a whole model file ({error}); expected one that `{self.written_by}` wrote"
            ) from error


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays as Python's."""
    if not hasattr(value, "tolist"):
        raise KitError(f"cannot save a setting of the type {type(value).__name__}; expected numbers, text or lists")
    return value.tolist()
