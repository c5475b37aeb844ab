"""A notebook as it is sent to Kaggle: outputs removed, the loader first, and sealed so that later edits show."""

from pathlib import Path
from typing import Any

from kit._messages import KitError
from kit.tables import read_json

from ._seal import is_sealed, seal

Notebook = dict[str, Any]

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


def staged_notebook(cells: list[dict[str, Any]], loader: str) -> Notebook:
    return new_notebook([cell(seal([loader, *(one["source"] for one in cells)]) + loader), *cells])


def is_as_pushed(path: Path) -> bool:
    """Whether a notebook from Kaggle is one that a push sent, unedited."""
    return is_sealed([one["source"] for one in read_cells(path)])
