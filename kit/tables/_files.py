"""Bytes in, within a size limit, and bytes out, atomically."""

import bz2
import gzip
import hashlib
import io
import lzma
import mmap
import os
import re
import shutil
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from kit._messages import KitError, some
from kit._paths import is_standard_output, user_path

MAX_BYTES = 2 * 2**30
# Real tables pack some tenfold. Far more, at this size, is refused before it fills the memory.
_MOST_EXPANSION, _SMALL_BYTES = 300, 2**25
ZIP = b"PK\x03\x04"
_BLOCK_BYTES = 2**24
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_DAMAGE = (OSError, EOFError, RuntimeError, lzma.LZMAError, zlib.error, zipfile.BadZipFile)


def read_bytes(path: str | os.PathLike[str], *, unpack: bool = True) -> pa.Buffer:
    """A file's content, unpacked if it is gzip, bzip2, xz or a zip of one file.

    With `unpack=False`, and for a workbook, a zip archive comes back whole, its expanded size checked.
    """
    try:
        data = _load(user_path(path), path)
    except OSError as error:
        raise KitError(f"{path}: cannot be read: {error.strerror}") from error
    try:
        if starts_with(data, ZIP):
            return _unzip(data, path, unpack)
        for magic, unpacker in _UNPACKERS.items():
            if unpack and starts_with(data, magic):
                return _drain(unpacker(io.BytesIO(data)), path, len(data))
    except _DAMAGE as error:
        raise KitError(f"{path}: is damaged or cut short ({error}); download or save it again") from error
    return data


def content_hash(path: str | os.PathLike[str]) -> str:
    """The SHA-256 of a file's content, which is the same whether it is packed or not."""
    return hashlib.sha256(read_bytes(path)).hexdigest()


def starts_with(data: pa.Buffer, magic: bytes) -> bool:
    return data[: len(magic)].to_pybytes() == magic


def _load(file: Path, path: object) -> pa.Buffer:
    size = file.stat().st_size
    check_size(size, path)
    with file.open("rb") as stream:
        if not size or not file.is_file():  # a pipe has no size
            return _drain(stream, path)
        # Mapped, since fresh memory to read it into would cost more than the reading.
        return pa.py_buffer(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ))


def _unzip(data: pa.Buffer, path: object, unpack: bool) -> pa.Buffer:
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_size(sum(member.file_size for member in archive.infolist()), path, len(data))
    names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
    if not unpack or "xl/workbook.xml" in names:
        return data
    if len(names) != 1:
        raise KitError(f"{path}: holds {some(names) or 'nothing'}; expected one table, so unzip it first")
    return pa.py_buffer(archive.read(names[0]))


def _drain(stream: IO[bytes], path: object, packed: int | None = None) -> pa.Buffer:
    blocks, size = [], 0
    while block := stream.read(_BLOCK_BYTES):
        size += len(block)
        check_size(size, path, packed)
        blocks.append(block)
    return pa.py_buffer(b"".join(blocks))


def check_size(size: int, path: object, packed: int | None = None) -> None:
    if size > MAX_BYTES:
        raise KitError(f"{path}: holds more than the limit of {MAX_BYTES / 2**30:g} GiB for one file; split it")
    if packed is not None and size > max(_SMALL_BYTES, _MOST_EXPANSION * packed):
        raise KitError(f"{path}: expands past the limit of {_MOST_EXPANSION} times its size; if it is sound, unpack it")


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """A stream whose content replaces `path` only once it is whole and on the disk."""
    given = user_path(path)
    try:
        # A device or a pipe must not be replaced, nor the file that a shell has opened behind one.
        is_open = re.match(r"/(dev|proc/\w+)/(fd/|stderr$)", str(given))
        if is_standard_output(given) or is_open or (given.exists() and not given.is_file()):
            with os.fdopen(os.dup(1), "wb") if is_standard_output(given) else given.open("ab") as stream:
                yield stream
            return
        target = given.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{os.urandom(6).hex()}.part")
        try:
            with draft.open("xb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise KitError(f"{path}: cannot be written: {error.strerror or error}") from error


class ChangedMeanwhile(KitError):
    """Another process saved a file between this one's reading it and saving it."""


def fingerprint(path: str | os.PathLike[str]) -> bytes | None:
    """What tells one content of a file from another; None for anything but a readable file."""
    with suppress(OSError):
        if user_path(path).is_file():
            with user_path(path).open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").digest()
    return None


@contextmanager
def unchanged(path: str | os.PathLike[str], since: bytes | None) -> Iterator[None]:
    """For a block that replaces a file which had this fingerprint. Other such blocks wait for their turn."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            # The folder is locked, since the file is replaced. Some network drives have no locks.
            with suppress(OSError):
                folder = os.open(user_path(path).resolve().parent, os.O_RDONLY)
                stack.callback(os.close, folder)
                fcntl.flock(folder, fcntl.LOCK_EX)
        if fingerprint(path) not in (since, None):
            raise ChangedMeanwhile(f"{path}: has changed since it was loaded; load it again, so that nothing is lost")
        yield


def refuse_overwrite(output: str | os.PathLike[str] | None, inputs: Iterable[object]) -> None:
    """Stop before an output replaces one of the files that it is made from."""
    if output is None or not (target := user_path(output)).is_file():
        return
    for source in inputs:
        if isinstance(source, str | os.PathLike):
            file = user_path(source)
            if file.is_file() and target.samefile(file):
                raise KitError(f"{output}: is also an input, which would be lost; choose another output path")
