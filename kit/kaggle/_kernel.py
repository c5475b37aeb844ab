"""A kernel's folder: its metadata, its sources and its sample."""

import glob
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from kit._messages import KitError, quote
from kit._paths import user_path
from kit._runtime import SAMPLE_PATTERN, Runtime, files_under, last_stage, matches_end, only, runtime, shortest_ending
from kit.submissions import Report, Template, find_metric, validate

from . import _metadata
from ._bundle import flat_name
from ._names import KIT_SLUG, OWNER, check_name

_DOWNLOADS = {
    "competition_sources": "kaggle competitions download {} --unzip -p {}",
    "dataset_sources": "kaggle datasets download {} --unzip -p {}",
    "kernel_sources": "kaggle kernels output {} -p {}",
    "model_sources": "kaggle models instances versions download {} --untar -p {}",
}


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
        return [self.folder / user_path(name) for name in self.settings.get("files", [])]

    @property
    def code(self) -> list[Path]:
        return [self.folder / user_path(name) for name in self.settings.get("code", [])]

    @property
    def code_file(self) -> Path:
        return self.folder / self.metadata["code_file"]

    @property
    def is_script(self) -> bool:
        return self.metadata["kernel_type"] == "script"

    @property
    def sources(self) -> dict[str, str]:
        """What the user attaches, beside the kit's own datasets: each name, and the key that lists it."""
        parts = ["data", *(key for key in ("code", "wheels") if self.settings.get(key))]
        own = (f"{self.owner}/{KIT_SLUG}", *(self.dataset(part) for part in parts))
        return {name: key for key in _metadata.SOURCES for name in self.metadata[key] if name not in own}

    def dataset(self, part: str) -> str:
        """The name of the kernel's own dataset of `data`, `code` or `wheels`."""
        return f"{self.owner}/{self.slug}-{part}"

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
        pattern = self.settings.get("sample", SAMPLE_PATTERN)
        found = [path for path in self.files if matches_end(path, pattern)]
        for key in ("competition_sources", "dataset_sources"):
            copies = (self.local_copy(name) for name, listed in self.sources.items() if listed == key)
            found = found or [path for copy in copies for path in files_under(copy) if matches_end(path, pattern)]
        if not found:
            raise KitError(
                f"{self.folder}: found no sample submission ({quote(pattern)}) to validate its output against; "
                f"give --sample, or name it under kit.sample in {_metadata.FILE}"
            )
        latest = last_stage(found)
        key = f'"sample": "{shortest_ending(found[0], found)}"'
        sample = only(latest, pattern, f"name it in the section kit of {_metadata.FILE}, such as {key}")
        if len(found) > 1:
            print(f"the sample is the last stage's, {sample.name}; for another, put {key} in the section kit")
        return sample

    def sample_ending(self, sample: Path) -> str:
        """A pattern for the end of the sample's path on Kaggle, under any layout."""
        if sample.resolve() in [file.resolve() for file in self.files]:
            return f"{self.slug}-data*/{flat_name(sample)}"
        for source in self.sources:
            with suppress(KitError, ValueError):  # a push needs no local copy of the other sources
                inner = sample.absolute().relative_to(self.local_copy(source))
                return glob.escape(f"{source.split('/')[-1]}/{inner.as_posix()}")
        return glob.escape(sample.name)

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
