"""Small JSON files: settings, records and notebooks."""

import json
import os
from typing import Any

from kit._messages import KitError

from ._files import atomic_write, read_bytes


def read_json(path: str | os.PathLike[str]) -> dict[str, Any]:
    data = read_bytes(path, unpack=False).to_pybytes()
    try:
        content = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise KitError(f"{path}: is not valid JSON ({error})") from error
    if not isinstance(content, dict):
        raise KitError(f"{path}: found a JSON {type(content).__name__}, expected an object")
    return content


def write_json(content: dict[str, Any], path: str | os.PathLike[str]) -> None:
    with atomic_write(path) as stream:
        stream.write(json.dumps(content, indent=1).encode() + b"\n")
