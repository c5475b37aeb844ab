"""From a kernel's folder to a validated output of a Kaggle run."""

import json
import os
import re
import shutil
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from kit._messages import KitError, some, warn
from kit._paths import user_path
from kit._runtime import MISSING_ACCELERATOR
from kit.submissions import Report
from kit.tables import content_hash, read_json

from . import _metadata, _notebook, _script
from ._client import CallError, Client, redact
from ._datasets import publish
from ._kernel import Kernel
from ._loader import warn_of_late_modules
from ._record import Pushed
from ._stage import Staged

_UNFINISHED = ("QUEUED", "RUNNING", "CANCEL_REQUESTED", "NEW_SCRIPT")
_LOG_LINES = 40


def push(
    kernel: str | os.PathLike[str],
    *,
    owner: str | None = None,
    accelerator: str | None = None,
    input: str | os.PathLike[str] | None = None,
    sample: str | os.PathLike[str] | None = None,
    dry_run: bool = False,
    force: bool = False,
    time_limit: float = 3600,
    client: Client | None = None,
) -> Report | Path | None:
    """Upload what changed, run the kernel on Kaggle, and fetch and validate its output.

    The kernel refuses any other stamp than those just uploaded, so a run that completes used this code.

    Args:
        kernel: its folder, with `kernel-metadata.json`.
        owner: your Kaggle name; by default the client's.
        accelerator: `cpu`, `gpu` or `tpu`, in place of the metadata's.
        input: holds local copies of the kernel's sources, where the sample is looked for.
        sample: the sample submission to validate against, where it is not found.
        dry_run: check and build everything, say what would be sent, and send nothing.
        force: replace a kernel that was edited on Kaggle. A copy of it is kept.
        time_limit: seconds to wait for each dataset, and for the run.
        client: a `Client` with other time limits.

    Returns:
        What `fetch` returns, or None for a dry run.

    Raises:
        KitError: if the kernel is badly set up or was edited on Kaggle, Kaggle drops one of its sources, or `fetch`
            fails.
    """
    client = client or Client()
    read = Kernel.read(kernel, owner or client.owner(), accelerator, input)
    found = read.find_sample(sample)
    sample_path = str(found.resolve()) if found else None
    read.read_sample(found)  # a bad sample should not wait for the run to show
    with tempfile.TemporaryDirectory(prefix="kit-") as scratch:
        staged = Staged.build(read, Path(scratch), found)
        if staged.forgotten:
            warn(f"{read.code_file}: {staged.advice}")
        if dry_run:
            for each in staged.bundles:
                print(f"would upload {each.dataset}, unless it serves stamp {each.stamp}")
            print(f"would push {read.ref} with {json.dumps(read_json(staged.folder / _metadata.FILE), indent=2)}")
            print(f"would validate {read.output_name} against {sample_path}" if found else "would validate nothing")
            return None

        pulled = _pull(client, read.ref, Path(scratch, "before"))
        _refuse_other_type(read, pulled)
        if not force:
            _refuse_edits(read, pulled)
        staged = staged.attaching([publish(client, each, force=force, limit=time_limit) for each in staged.bundles])
        stamps = {each.dataset: each.stamp for each in staged.bundles}
        # The uploads may have taken a while.
        pulled = _pull(client, read.ref, Path(scratch, "now"))
        (_keep_edits if force else _refuse_edits)(read, pulled)

        answer = client.call("kernels", "push", "-p", staged.folder, expect=r"version (\d+) successfully pushed")
        pushed = Pushed(read.ref, int(answer[1]), stamps, sample_path)
        _refuse_dropped_sources(client, read, pushed, answer.string, Path(scratch, "after"))
    pushed.write(read.folder)
    print(f"{read.ref}: version {pushed.version} pushed, on a {read.accelerator.upper()}")
    return fetch(kernel, time_limit=time_limit, client=client)


def fetch(kernel: str | os.PathLike[str], *, time_limit: float = 3600, client: Client | None = None) -> Report | Path:
    """Follow the last pushed run to its end, then download and validate its output.

    Args:
        kernel: the folder that was pushed.
        time_limit: seconds to wait for the run.
        client: a `Client` with other time limits.

    Returns:
        The validator's report, or the output's path for a kernel that writes no submission.

    Raises:
        KitError: if nothing was pushed, the run fails or outlasts the limit, or its output is missing or invalid.
    """
    client, folder = client or Client(), user_path(kernel)
    pushed = Pushed.read(folder)
    read = Kernel.read(folder, pushed.owner)
    seen = set()

    def ended() -> re.Match[str] | None:
        status = client.call("kernels", "status", pushed.run, expect=r'has status "(?:\w+\.)?(\w+)"((?s:.*))')
        if status[1] not in seen:
            seen.add(status[1])
            print(f"{pushed.run}: {status[1].lower()}")
        return None if status[1] in _UNFINISHED else status

    remedy = f"the run may go on, and `kit kaggle fetch {kernel}` follows it again"
    status = client.wait(f"waiting for {pushed.run}", ended, time_limit, remedy)
    outputs = pushed.outputs(folder)
    with tempfile.TemporaryDirectory(prefix="kit-") as scratch:  # the client keeps a local file that looks newer
        try:
            client.call("kernels", "output", pushed.run, "-p", scratch, "--force", "-q", transfer=True)
        except CallError:
            if status[1] == "COMPLETE":  # a failed run is worth reporting without its log too
                raise
        has_output = Path(scratch, read.output_name).is_file()
        log = _read_log(Path(scratch, f"{read.slug}.log"))
        shutil.copytree(scratch, outputs, dirs_exist_ok=True)

    tail = "\nIts log ends:\n" + "\n".join(log[-_LOG_LINES:]) if log else ""
    if status[1] != "COMPLETE":
        raise KitError(f"{pushed.run} ended as {status[1]}. {status[2].strip()}{tail}")
    if not has_output:
        raise KitError(f"{pushed.run} completed, but its output has no {read.output_name}{tail}")
    if missing := re.search(f"a .PU {MISSING_ACCELERATOR}.*", "\n".join(log)):
        warn(f"{pushed.run}: {missing[0]}")
    warn_of_late_modules("\n".join(log))
    report = read.validate(outputs / read.output_name, pushed.sample)
    replace(pushed, valid_output=content_hash(outputs / read.output_name)).write(folder)
    return report


def _pull(client: Client, kernel: str, folder: Path, *options: str) -> Path | None:
    """The kernel's source as Kaggle has it; None if there is no such kernel."""
    try:
        client.call("kernels", "pull", kernel, "-p", folder, *options, expect="downloaded to")
    except CallError as error:
        if error.absent:
            return None
        raise
    return next(path for path in folder.iterdir() if path.name != _metadata.FILE)


def _refuse_other_type(kernel: Kernel, pulled: Path | None) -> None:
    if pulled is not None and pulled.suffix != (".py" if kernel.is_script else ".ipynb"):
        raise KitError(
            f"{kernel.ref} is no Python {kernel.metadata['kernel_type']} on Kaggle, where a kernel's type is fixed; "
            "give this one another id and title"
        )


def _is_as_pushed(pulled: Path) -> bool:
    return _notebook.is_as_pushed(pulled) if pulled.suffix == ".ipynb" else _script.is_as_pushed(pulled)


def _refuse_edits(kernel: Kernel, pulled: Path | None) -> None:
    if pulled is not None and not _is_as_pushed(pulled):
        raise KitError(
            f"{kernel.ref} was edited on Kaggle since the last push, or not made by one. "
            f"`kaggle kernels pull {kernel.ref}` gets it; --force replaces it and keeps a copy"
        )


def _keep_edits(kernel: Kernel, pulled: Path | None) -> None:
    if pulled is not None and not _is_as_pushed(pulled):
        copy = kernel.outputs / f"replaced-{time.strftime('%Y%m%d-%H%M%S')}{pulled.suffix}"
        copy.parent.mkdir(exist_ok=True)
        shutil.copyfile(pulled, copy)
        print(f"{kernel.ref}: the version on Kaggle is kept as {copy}")


def _refuse_dropped_sources(client: Client, kernel: Kernel, pushed: Pushed, answer: str, scratch: Path) -> None:
    """Kaggle runs a kernel without the sources that it rejects, and the client says nothing of rejected models."""
    dropped = re.findall(r"not valid \w+ sources.*: \[(.*)\]", answer)
    if (models := kernel.metadata["model_sources"]) and _pull(client, pushed.run, scratch, "--metadata"):
        attached = {name.lower() for name in read_json(scratch / _metadata.FILE)["model_sources"] or []}
        dropped += [some([name]) for name in models if name.lower() not in attached]
    if dropped:
        raise KitError(
            f"Kaggle started {pushed.run} without the sources {', '.join(dropped)}; "
            "check their names, and that you have accepted the competition's rules"
        )


def _read_log(path: Path) -> list[str]:
    """Kaggle's log is a JSON list of the pieces that were printed."""
    text = path.read_text("utf-8", "replace") if path.exists() else ""
    with suppress(ValueError, KeyError, TypeError):  # any other log is shown as it is
        text = "".join(piece["data"] for piece in json.loads(text))
    return redact(text).splitlines()
