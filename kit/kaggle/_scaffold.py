"""A new kernel."""

import os
from pathlib import Path

from kit._messages import KitError
from kit._paths import user_path
from kit.tables import atomic_write, write_json

from . import _metadata
from ._names import KIT_SLUG, OWNER, check_name, check_slug, slugify
from ._notebook import cell, new_notebook

_FIND_FILES = """\
import kit

run = kit.runtime()
sample = run.sample()"""
_FORECAST = """\
# Put your forecasts here: a DataFrame with the sample's id and prediction columns.
predictions = sample"""
_WRITE = 'kit.write_submission(predictions, run.working / "submission.csv", sample=sample)'


def new_kernel(folder: str | os.PathLike[str], *, competition: str | None = None, script: bool = False) -> Path:
    """Start a private kernel with the internet off, named after its folder. It submits the sample as it stands.

    Args:
        folder: new or empty.
        competition: the slug of a competition whose files it attaches.
        script: make a script, and not a notebook.

    Returns:
        The folder.

    Raises:
        KitError: if the folder holds anything.
    """
    folder = user_path(folder)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise KitError(f"{folder}: exists already; expected a new or empty folder")
    slug = check_slug(f"matchday-{slugify(folder.resolve().name)}".strip("-"), "the kernel's slug", shortest=5)
    metadata: dict[str, object] = {
        "id": f"{OWNER}/{slug}",
        "title": slug.replace("-", " ").title(),
        "code_file": "script.py" if script else "notebook.ipynb",
        "language": "python",
        "kernel_type": "script" if script else "notebook",
        "is_private": True,
        "enable_internet": False,
        "competition_sources": [check_name(competition, "the competition")] if competition else [],
        "dataset_sources": [f"{OWNER}/{KIT_SLUG}"],
        "kernel_sources": [],
        "kit": {"files": [], "code": []},
    }
    if script:
        with atomic_write(folder / "script.py") as stream:
            stream.write(f"{_FIND_FILES}\n\n{_FORECAST}\n\nprint({_WRITE})\n".encode())
    else:
        cells = [cell(f"# {metadata['title']}", "markdown"), *map(cell, (_FIND_FILES, _FORECAST, _WRITE))]
        write_json(new_notebook(cells), folder / "notebook.ipynb")
    write_json(metadata, folder / _metadata.FILE)
    return folder
