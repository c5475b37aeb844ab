"""Run a kernel on this machine as Kaggle would, at no cost in quota."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from kit._messages import KitError, quote, some
from kit._runtime import ORGANIZATIONS, files_under
from kit.submissions import Report
from kit.tables import atomic_write

from ._bundle import flat_name
from ._execute import Machine, run_notebook, run_script
from ._hidden_test import swap_in_hidden_test
from ._kernel import Kernel
from ._loader import warn_of_late_modules
from ._stage import Staged

LAYOUTS = ("nested", "flat", "organization")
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
    """Run the kernel against a read-only input tree, with the kit and its code from bundles, and validate its output.

    The output and the executed notebook or log go to `output/rehearsal` in the kernel's folder, or `output/rerun`.

    Args:
        kernel: its folder, with `kernel-metadata.json`.
        input: holds a folder for each attached source, named by its slug.
        sample: the sample submission to validate against, where it is not found.
        rerun: imitate a code competition's scoring run, whose test set has other ids and more rows.
        layout: `nested` or `flat`, as Kaggle mounts inputs in either way; or `organization`, which mounts datasets as
            those of an organisation.
        python: the interpreter that runs the kernel; for a notebook it needs ipykernel.
        owner: your Kaggle name, for the paths of its datasets.
        time_limit: seconds for any one cell, or for a script.

    Returns:
        The validator's report, or the output's path for a kernel that writes no submission.

    Raises:
        KitError: if the kernel fails or writes to its inputs, or its output is missing or invalid.
    """
    if layout not in LAYOUTS:
        raise KitError(f"found the layout {quote(layout)}, expected one of {', '.join(LAYOUTS)}")
    read = Kernel.read(kernel, owner or os.environ.get("KAGGLE_USERNAME") or "owner", input_folder=input)
    local_sample = read.find_sample(sample)
    kept = read.outputs / ("rerun" if rerun else "rehearsal")
    with tempfile.TemporaryDirectory(prefix="kit-") as scratch:
        root = Path(scratch, "kaggle")
        interpreter = str(Path(shutil.which(python) or python).absolute()) if python else sys.executable
        machine = Machine(root, interpreter, rerun, read.metadata["enable_internet"], time_limit)
        staged = Staged.build(read, Path(scratch), local_sample, machine)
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
        _run(staged, machine, kept)
        # Permissions do not bind the root user.
        if changed := sorted({str(path.relative_to(root)) for path, *_ in before ^ _lock(root / "input")}):
            raise KitError(f"the kernel wrote to {some(changed)}, but inputs are read-only on Kaggle")

        output = root / "working" / read.output_name
        if not output.is_file():
            raise KitError(f"the kernel ran, but wrote no {read.output_name} to its working folder")
        with atomic_write(kept / read.output_name) as stream:
            stream.write(output.read_bytes())
        return read.validate(kept / read.output_name, template)


def _run(staged: Staged, machine: Machine, kept: Path) -> None:
    try:
        if isinstance(staged.source, str):
            run_script(staged.text, staged.source, staged.kernel.code_file, machine, kept / "script.log")
        else:
            run_notebook(json.loads(staged.text), machine, kept / "notebook.ipynb")
            warn_of_late_modules((kept / "notebook.ipynb").read_text("utf-8"))
    except KitError as error:
        if staged.forgotten and "ModuleNotFoundError" in str(error):
            raise KitError(f"{error}\nThe kernel {staged.advice}") from error
        raise


def _mount(kernel: Kernel, staged: Staged, tree: Path, layout: str) -> dict[Path, Path]:
    """Copy every input into the tree, and return where each local file went."""
    folders = [(name, key, kernel.local_copy(name)) for name, key in kernel.sources.items()]
    folders += [(each.dataset, "dataset_sources", each.folder) for each in staged.bundles]
    mounted: dict[Path, Path] = {}
    for name, key, folder in folders:
        is_organizations = layout == "organization" or folder.match(f"{ORGANIZATIONS}/*/*")
        under = ORGANIZATIONS if key == "dataset_sources" and is_organizations else _NESTED_UNDER[key]
        target = tree / name.split("/", 1)[-1] if layout == "flat" else tree / under / name
        if name == kernel.dataset("data"):
            mounted |= {file.resolve(): target / flat_name(file) for file in kernel.files}
        target.mkdir(parents=True, exist_ok=True)
        for file in files_under(folder):
            mounted[file.resolve()] = copy = target / file.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    return mounted


def _lock(tree: Path) -> set[tuple[Path, int, int]]:
    """Make the tree read-only, and return what would show a change to it."""
    paths = [tree, *tree.rglob("*")]
    for path in paths:
        path.chmod(0o555 if path.is_dir() else 0o444)
    return {(path, path.stat().st_size, path.stat().st_mtime_ns) for path in paths if path.is_file()}
