"""Run a kernel on this machine as Kaggle would, at no cost in quota."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from kit._messages import KitError, quote, some
from kit._runtime import files_under
from kit.submissions import Report
from kit.tables import atomic_write

from ._bundle import flat_name
from ._execute import execute
from ._hidden_test import swap_in_hidden_test
from ._kernel import Kernel, Staged

LAYOUTS = ("nested", "flat")
_NESTED_UNDER = {
    "competition_sources": "competitions",
    "dataset_sources": "datasets",
    "kernel_sources": "notebooks",
    "model_sources": "models",
}


def rehearse(
    kernel: str | os.PathLike[str],
    *,
    input: str | os.PathLike[str] | None = None,
    sample: str | os.PathLike[str] | None = None,
    rerun: bool = False,
    layout: str = "nested",
    python: str | None = None,
    owner: str | None = None,
    time_limit: float = 3600,
) -> Report | Path:
    """Run the notebook against a read-only input tree, with the kit from its bundle, and validate its output.

    The output and the executed notebook go to `output/rehearsal` in the kernel's folder, or `output/rerun`.
    A kernel that writes no submission gives its output's path in place of a report.

    Args:
        input: holds a folder for each attached source, named by its slug.
        rerun: imitate a code competition's scoring run, whose test set has other ids and more rows.
        layout: `nested` or `flat`; Kaggle mounts inputs in either way.
        python: the interpreter that runs the notebook; it needs ipykernel.
        time_limit: seconds for any one cell.
    """
    if layout not in LAYOUTS:
        raise KitError(f"found the layout {quote(layout)}, expected {' or '.join(LAYOUTS)}")
    read = Kernel.read(kernel, owner or os.environ.get("KAGGLE_USERNAME") or "owner", input_folder=input)
    local_sample = read.find_sample(sample)
    kept = read.outputs / ("rerun" if rerun else "rehearsal")
    with tempfile.TemporaryDirectory(prefix="kit-") as scratch:
        root = Path(scratch, "kaggle")
        staged = read.stage(Path(scratch))
        mounted = _mount(read, staged, root / "input", layout)
        sample_path = local_sample and mounted.get(local_sample.resolve(), local_sample)
        if rerun:
            if sample_path is None:
                raise KitError(f"{kernel}: writes no submission, so it has no scoring run to imitate")
            if sample_path not in mounted.values():
                raise KitError(f"{local_sample}: is not among the kernel's inputs, so a rerun cannot replace it")
            members = sample_path.parent.glob("member-*")
            swap_in_hidden_test(sample_path, read.settings.get("id_column"), keep=list(members))
        template = read.read_sample(sample_path)
        for name in ("working", "temp"):
            (root / name).mkdir()

        before = _lock(root / "input")
        (kept / read.output_name).unlink(missing_ok=True)  # an earlier rehearsal's must not pass for this one's
        interpreter = str(Path(shutil.which(python) or python).absolute()) if python else sys.executable
        options = {"rerun": rerun, "internet": read.metadata["enable_internet"]}
        execute(staged.notebook, root, kept / "notebook.ipynb", python=interpreter, limit=time_limit, **options)
        # Permissions do not bind the root user.
        if changed := sorted({str(path.relative_to(root)) for path, *_ in before ^ _lock(root / "input")}):
            raise KitError(f"the notebook wrote to {some(changed)}, but inputs are read-only on Kaggle")

        output = root / "working" / read.output_name
        if not output.is_file():
            raise KitError(f"the notebook ran, but wrote no {read.output_name} to its working folder")
        with atomic_write(kept / read.output_name) as stream:
            stream.write(output.read_bytes())
        return read.validate(kept / read.output_name, template)


def _mount(kernel: Kernel, staged: Staged, tree: Path, layout: str) -> dict[Path, Path]:
    """Copy every input into the tree, and return where each local file went."""
    folders = [(name, key, kernel.local_copy(name)) for name, key in kernel.sources.items()]
    folders += [(each.dataset, "dataset_sources", each.folder) for each in staged.bundles]
    mounted = {}
    for name, key, folder in folders:
        short = name.split("/", 1)[-1]
        target = tree / _NESTED_UNDER[key] / name if layout == "nested" else tree / short
        target.mkdir(parents=True, exist_ok=True)
        for file in files_under(folder):
            mounted[file.resolve()] = copy = target / file.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    return mounted | {file.resolve(): target / flat_name(file) for file in kernel.files}


def _lock(tree: Path) -> set[tuple[Path, int, int]]:
    """Make the tree read-only, and return what would show a change to it."""
    paths = [tree, *tree.rglob("*")]
    for path in paths:
        path.chmod(0o555 if path.is_dir() else 0o444)
    return {(path, path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.is_file()}
