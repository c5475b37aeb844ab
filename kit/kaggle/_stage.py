"""All that is built from a kernel's folder before a rehearsal or a push."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from kit._messages import KitError, quote, some
from kit.blending import read_manifest
from kit.tables import atomic_write, write_json

from . import _metadata
from ._bundle import Bundle, bundle, bundle_code, bundle_wheels
from ._code import forgotten_imports, read_code
from ._execute import Machine
from ._kernel import Kernel
from ._loader import first_lines
from ._notebook import read_cells, staged_notebook
from ._packages import find_wheels
from ._script import read_script, staged_script
from ._secrets import refuse_credentials

_MAX_BYTES = 1_000_000  # Kaggle's limit for a kernel's text
_KEEP_BYTES = "surrogateescape"  # a module may declare another encoding than UTF-8


@dataclass(frozen=True)
class Staged:
    kernel: Kernel
    source: str | list[dict[str, Any]]  # the user's script, or the cells of the user's notebook
    bundles: list[Bundle]  # the kit's first
    sample: str | None  # a pattern for the end of its path on Kaggle
    forgotten: list[str]  # modules beside the kernel that it imports, and that are not bundled
    folder: Path  # what `kaggle kernels push` takes

    @classmethod
    def build(cls, kernel: Kernel, scratch: Path, sample: Path | None, machine: Machine | None = None) -> Self:
        """Build the datasets, and the kernel that accepts only those. A rehearsal gives the `machine` that runs it."""
        source = read_script(kernel.code_file) if kernel.is_script else read_cells(kernel.code_file)
        refuse_credentials(kernel.code_file, json.dumps(source).encode())
        code = read_code(kernel.code)
        modules = {name: text.decode(errors=_KEEP_BYTES) for name, text in code.items() if name.endswith(".py")}
        own = [source] if isinstance(source, str) else [one["source"] for one in source if one["cell_type"] == "code"]
        forgotten = forgotten_imports([*own, *modules.values()], kernel.code_file.parent, code)

        bundles = [bundle(scratch / "kit", owner=kernel.owner), *_data_bundle(kernel, scratch / "data")]
        if entries := kernel.settings.get("wheels"):
            python = None if machine is None else machine.python
            wheels = find_wheels(entries, kernel.folder, kernel.outputs / "wheels", python)
            bundles.append(bundle_wheels(scratch / "wheels", kernel.dataset("wheels"), wheels))
        if machine is not None:
            code |= {name: machine.relocated(text).encode(errors=_KEEP_BYTES) for name, text in modules.items()}
        if code:
            bundles.append(bundle_code(scratch / "code", kernel.dataset("code"), code))
        ending = None if sample is None else kernel.sample_ending(sample)
        return cls(kernel, source, bundles, ending, forgotten, scratch / "kernel").attaching(bundles)

    @property
    def text(self) -> str:
        """The script, or the notebook's JSON, as it is sent."""
        loader = first_lines([each.attachment for each in self.bundles], self.kernel.accelerator, self.sample)
        if isinstance(self.source, str):
            return staged_script(self.source, loader)
        return json.dumps(staged_notebook(self.source, loader))

    @property
    def advice(self) -> str:
        entries = f"{some(self.forgotten)}, which Kaggle will not have"
        return f"imports {entries}; list that under `code` in the section kit of {_metadata.FILE}"

    def attaching(self, bundles: list[Bundle]) -> Self:
        """Write the folder for these bundles, which may have been published under other names than were planned."""
        staged, kernel = replace(self, bundles=bundles), self.kernel
        text, name = staged.text.encode(), "script.py" if kernel.is_script else "notebook.ipynb"
        if len(text) >= _MAX_BYTES:
            raise KitError(
                f"{kernel.code_file}: has {len(text):,} bytes as it is sent; Kaggle takes under {_MAX_BYTES:,}"
            )
        with atomic_write(self.folder / name) as stream:
            stream.write(text)
        planned = [each.dataset for each in self.bundles]
        others = [dataset for dataset in kernel.metadata["dataset_sources"] if dataset not in planned]
        datasets = list(dict.fromkeys([*(each.dataset for each in bundles), *others]))
        write_json(kernel.metadata | {"code_file": name, "dataset_sources": datasets}, self.folder / _metadata.FILE)
        return staged


def _data_bundle(kernel: Kernel, folder: Path) -> list[Bundle]:
    manifest = kernel.folder / kernel.settings["manifest"] if "manifest" in kernel.settings else None
    if manifest is not None:
        attached = [name for name in read_manifest(manifest).attached_sources if name not in kernel.sources]
        if attached:
            raise KitError(f"{manifest}: has a member in {quote(attached[0])}; add that to kernel_sources")
    if manifest is None and not kernel.files:
        return []
    return [bundle(folder, owner=kernel.owner, slug=f"{kernel.slug}-data", manifest=manifest, files=kernel.files)]
