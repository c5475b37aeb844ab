"""A script as it is sent to Kaggle: the loader before its first statement, and sealed so that later edits show."""

import ast
from importlib.util import decode_source
from pathlib import Path

from kit._messages import KitError
from kit.tables import read_bytes

from ._seal import is_sealed, seal

# With the seal, this fills the two lines in which Python would obey a script's own, now outdated, `coding` comment.
_ENCODING = "# coding: utf-8\n"


def read_script(path: Path) -> str:
    content = read_bytes(path, unpack=False).to_pybytes()
    try:
        source = decode_source(content)
        compile(source, path, "exec", ast.PyCF_ONLY_AST)
    except SyntaxError as error:
        raise KitError(f"{path}, line {error.lineno or 1}: is not valid Python: {error.msg}") from error
    except ValueError as error:
        raise KitError(f"{path}: is not a Python script in UTF-8 ({error})") from error
    return source


def staged_script(source: str, loader: str) -> str:
    lines, start = source.split("\n"), _end_of_preamble(source)
    text = "\n".join([*lines[:start], loader, *lines[start:]])
    return seal([_ENCODING + text]) + _ENCODING + text


def own_line(number: int, source: str, staged: str) -> int:
    """Which line of the user's script a line of the staged one is, if it comes after the loader."""
    return max(1, number - staged.count("\n") + source.count("\n"))


def is_as_pushed(path: Path) -> bool:
    """Whether a script from Kaggle is one that a push sent, unedited."""
    return is_sealed([path.read_text("utf-8", "replace")])


def _end_of_preamble(source: str) -> int:
    """The last line of the docstring and of the imports from `__future__`, which must stay first."""
    module, end = ast.parse(source), 0
    for place, statement in enumerate(module.body):
        is_docstring = place == 0 and ast.get_docstring(module) is not None
        if not is_docstring and not (isinstance(statement, ast.ImportFrom) and statement.module == "__future__"):
            break
        end = statement.end_lineno or end
    return end
