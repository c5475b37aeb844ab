"""A kernel's folder, and all that is built from it before a rehearsal or a push."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from kit._messages import KitError, quote
from kit._paths import user_path
from kit._runtime import Runtime, files_under, matches_end, only, runtime
from kit.blending import read_manifest
from kit.submissions import Report, Template, find_metric, validate
from kit.tables import write_json

from . import _metadata
from ._bundle import Bundle, bundle
from ._loader import first_cell
from ._names import KIT_SLUG, OWNER, check_name
from ._notebook import Notebook, staged_notebook

_DOWNLOADS = {
    "competition_sources": "kaggle competitions download {} --unzip -p {}",
    "dataset_sources": "kaggle datasets download {} --unzip -p {}",
    "kernel_sources": "kaggle kernels output {} -p {}",
    "model_sources": "kaggle models instances versions download {} --untar -p {}",
}


@dataclass(frozen=True)
class Staged:
    bundles: list[Bundle]  # the kit's first
    notebook: Notebook
    folder: Path  # what `kaggle kernels push` takes


@dataclass(frozen=True)
class Kernel:
    folder: Path
    owner: str
    metadata: dict[str, Any]
    settings: dict[str, Any]  # the metadata's `kit` section
    local: Runtime  # finds the local copies of the kernel's sources

    @classmethod
    def read(
        cls,
        folder: str | os.PathLike[str],
        owner: str,
        accelerator: str | None = None,
        input_folder: str | os.PathLike[str] | None = None,
    ) -> Self:
        folder = user_path(folder)
        metadata = _metadata.read_metadata(folder / _metadata.FILE, accelerator)
        check_name(owner, "the owner")

        def owned(name: str) -> str:
            return owner + name.removeprefix(OWNER) if name.startswith(f"{OWNER}/") else name

        metadata |= {"id": owned(metadata["id"])} | {key: list(map(owned, metadata[key])) for key in _metadata.SOURCES}
        local = runtime("cpu")
        if input_folder is not None:
            local = replace(local, input=user_path(input_folder).absolute())
        elif (folder / "input").is_dir() and "KIT_INPUT" not in os.environ:
            local = replace(local, input=(folder / "input").absolute())
        return cls(folder, owner, metadata, metadata.pop("kit"), local)

    @property
    def ref(self) -> str:
        return self.metadata["id"]

    @property
    def slug(self) -> str:
        return self.ref.split("/")[1]

    @property
    def accelerator(self) -> str:
        return _metadata.accelerator_of(self.metadata)

    @property
    def output_name(self) -> str:
        return self.settings.get("output", "submission.csv")

    @property
    def writes_submission(self) -> bool:
        return self.settings.get("submission", True)

    @property
    def outputs(self) -> Path:
        return self.folder / "output"

    @property
    def files(self) -> list[Path]:
        return [self.folder / str(name) for name in self.settings.get("files", [])]

    @property
    def sources(self) -> dict[str, str]:
        """What the user attaches, beside the kit's own datasets: each name, and the key that lists it."""
        own = (f"{self.owner}/{KIT_SLUG}", f"{self.owner}/{self.slug}-data")
        return {name: key for key in _metadata.SOURCES for name in self.metadata[key] if name not in own}

    def local_copy(self, source: str) -> Path:
        key = self.sources[source]
        name = "/".join(source.split("/")[:2])
        try:
            return self.local.folder(name)
        except KitError as error:
            download = _DOWNLOADS[key].format(source, self.local.input / name.split("/")[-1])
            raise KitError(f"{error}: `{download}`") from error

    def find_sample(self, given: str | os.PathLike[str] | None = None) -> Path | None:
        """Among the kernel's own files, or else in its competitions, or else in its datasets."""
        if given is not None:
            return user_path(given)
        if not self.writes_submission:
            return None
        pattern = self.settings.get("sample", "sample*submission*")
        found = [path for path in self.files if matches_end(path, pattern)]
        for key in ("competition_sources", "dataset_sources"):
            copies = (self.local_copy(name) for name, listed in self.sources.items() if listed == key)
            found = found or [path for copy in copies for path in files_under(copy) if matches_end(path, pattern)]
        if not found:
            raise KitError(
                f"{self.folder}: found no sample submission ({quote(pattern)}) to validate its output against; "
                f"give --sample, or name it under kit.sample in {_metadata.FILE}"
            )
        return only(found, pattern)

    def read_sample(self, sample: Path | None) -> Template | None:
        metric = find_metric(self.settings.get("metric"))
        return Template.read(sample, self.settings.get("id_column"), metric=metric) if sample else None

    def validate(self, output: Path, sample: str | Template | None) -> Report | Path:
        """The validator's report or, for an output that is no submission, its path."""
        if sample is None:
            if not output.stat().st_size:
                raise KitError(f"{output}: is empty; expected what the notebook made")
            return output
        options = {key: self.settings.get(key) for key in ("metric", "kind", "id_column")}
        return validate(output, sample, **options).require()

    def stage(self, scratch: Path) -> Staged:
        """Build the datasets, and the notebook that accepts only those."""
        bundles = [bundle(scratch / "kit", owner=self.owner)]
        manifest = self.folder / self.settings["manifest"] if "manifest" in self.settings else None
        if manifest is not None:
            attached = [name for name in read_manifest(manifest).attached_sources if name not in self.sources]
            if attached:
                raise KitError(f"{manifest}: has a member in {quote(attached[0])}; add that to kernel_sources")
        if manifest or self.files:
            slug = f"{self.slug}-data"
            bundles.append(bundle(scratch / "data", owner=self.owner, slug=slug, manifest=manifest, files=self.files))

        stamps = {each.dataset: each.stamp for each in bundles}
        notebook = staged_notebook(self.folder / self.metadata["code_file"], first_cell(stamps, self.accelerator))
        datasets = list(dict.fromkeys([*stamps, *self.metadata["dataset_sources"]]))
        write_json(notebook, scratch / "kernel" / "notebook.ipynb")
        sent = self.metadata | {"code_file": "notebook.ipynb", "dataset_sources": datasets}
        write_json(sent, scratch / "kernel" / _metadata.FILE)
        return Staged(bundles, notebook, scratch / "kernel")
