"""The user's own modules and packages, as the `code` key lists them."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from kit._messages import KitError, quote, some
from kit._runtime import files_under
from kit.tables import read_bytes

from ._metadata import FILE as METADATA_FILE
from ._secrets import refuse_credentials, refuse_secret_name

_IMPORT = re.compile(r"^\s*(?:from\s+(\w+)[\w.]*\s+import\b|import\s+([\w., ]+))", re.MULTILINE)


def read_code(listed: Sequence[Path]) -> dict[str, bytes]:
    """Each file by its path from the folder that goes on `sys.path`.

    Of a package, only the modules are taken, so that no secret or cache that lies among them can be. Another file of it
    goes along where it is listed too.
    """
    paths = [Path(os.path.normpath(path.absolute())) for path in listed]
    for path in paths:
        refuse_secret_name(path)
        if not path.exists():
            raise KitError(f"{path}: does not exist; expected a module or a package's folder")
    tops = [path for path in dict.fromkeys(paths) if not any(other in path.parents for other in paths)]
    _check_names(tops)
    code = {}
    for top in tops:
        present = files_under(top) if top.is_dir() else [top]
        modules = [file for file in present if _is_module(file.relative_to(top.parent))]
        if not modules:
            raise KitError(f"{top}: holds no Python module; a kernel's other files go under `files`")
        inner = [path for path in paths if top in path.parents]
        wanted = [file for path in inner for file in (files_under(path) if path.is_dir() else [path])]
        for file in dict.fromkeys(modules + wanted):
            refuse_secret_name(file)
            content = read_bytes(file, unpack=False).to_pybytes()
            refuse_credentials(file, content)
            code[file.relative_to(top.parent).as_posix()] = content
        others = [file.relative_to(top.parent).as_posix() for file in present if "__pycache__" not in file.parts]
        if left := [name for name in others if name not in code]:
            print(f"{top.name}: only its modules are bundled; to add {some(left, most=3)}, list them under `code` too")
    return code


def forgotten_imports(sources: Iterable[str], folder: Path, code: Iterable[str]) -> list[str]:
    """The modules and packages in `folder` that the sources import, and that are not among the files of `code`."""
    statements = (found for source in sources for found in _IMPORT.findall(source))
    names = {name for one, several in statements for name in re.findall(r"(?:^|,)\s*(\w+)", one or several)}
    bundled = {name.split("/")[0] for name in code}
    beside = [f"{name}.py" for name in names if (folder / f"{name}.py").is_file()]
    beside += [name for name in names - {"kit"} if any((folder / name).glob("*.py"))]
    return sorted(set(beside) - bundled)


def _is_module(path: Path) -> bool:
    return path.suffix == ".py" and all(part.isidentifier() for part in path.with_suffix("").parts)


def _check_names(tops: list[Path]) -> None:
    names = [top.name.removesuffix(".py") for top in tops]
    for top, name in zip(tops, names, strict=True):
        if (top / METADATA_FILE).exists():
            raise KitError(f"{top}: is a kernel's folder; list the modules and packages in it")
        if not top.is_dir() and top.suffix != ".py":
            raise KitError(f"{top}: is no Python module, and lies in no listed package; list it under `files`")
        if not name.isidentifier():
            raise KitError(f"{top}: cannot be imported as {quote(name)}; expected letters, digits and underscores")
        if name == "kit" or name in sys.stdlib_module_names:
            raise KitError(
                f"{top}: would hide {'the kit' if name == 'kit' else 'a module of Python itself'}; rename it"
            )
        if names.count(name) > 1:
            raise KitError(f"{top}: would be imported as {quote(name)}, as would another entry; rename one")
