"""A notebook as it is sent to Kaggle: outputs removed, the loader first, and sealed so that later edits show."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from kit._messages import KitError
from kit.tables import read_json

Notebook = dict[str, Any]

_MAX_BYTES = 1_000_000
_SEAL = "# Added by `kit kaggle push`. Seal: {}\n"
_SEALED = re.compile(_SEAL.format(r"(\w+)"))
_KERNELSPEC = {"name": "python3", "display_name": "Python 3", "language": "python"}


def new_notebook(cells: list[dict[str, Any]]) -> Notebook:
    """Always with a kernelspec: Kaggle accepts a notebook without one, and then cannot run it."""
    return {"cells": cells, "metadata": {"kernelspec": _KERNELSPEC}, "nbformat": 4, "nbformat_minor": 4}


def cell(source: str, kind: str = "code") -> dict[str, Any]:
    unrun: dict[str, Any] = {"execution_count": None, "outputs": []} if kind == "code" else {}
    return {"cell_type": kind, "metadata": {}, "source": source, **unrun}


def read_cells(path: Path) -> list[dict[str, Any]]:
    """The cells' text and attachments. Cell tags go too, since some would let a failed cell pass."""
    try:
        return [
            cell("".join(one["source"]), one["cell_type"]) | {key: one[key] for key in one.keys() & {"attachments"}}
            for one in read_json(path)["cells"]
        ]
    except (KeyError, TypeError, AttributeError) as error:
        raise KitError(f"{path}: is not a Jupyter notebook of format 4") from error


def staged_notebook(path: Path, loader: str) -> Notebook:
    cells = [cell(loader), *read_cells(path)]
    cells[0] = cell(_SEAL.format(_fingerprint(cells)) + loader)
    notebook = new_notebook(cells)
    if (size := len(json.dumps(notebook))) >= _MAX_BYTES:
        raise KitError(f"{path}: has {size:,} bytes without its outputs; Kaggle takes under {_MAX_BYTES:,}")
    return notebook


def is_as_pushed(path: Path) -> bool:
    """Whether a notebook from Kaggle is one that a push sent, unedited. No record of that push is needed."""
    cells = read_cells(path) if path.suffix == ".ipynb" else []
    seal = _SEALED.match(cells[0]["source"]) if cells else None
    return seal is not None and seal[1] == _fingerprint([cell(cells[0]["source"][seal.end() :]), *cells[1:]])


def _fingerprint(cells: list[dict[str, Any]]) -> str:
    sources = [text for one in cells if (text := one["source"].strip())]
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:16]
