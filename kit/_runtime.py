"""Where the code runs, on which device, and where its input files are."""

import fnmatch
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from ._messages import KitError, count, quote, warn
from ._paths import user_path

ACCELERATORS = ("cpu", "gpu", "tpu")
MISSING_ACCELERATOR = "was asked for, but JAX sees"


@dataclass(frozen=True, repr=False)
class Runtime:
    """What `kit.runtime()` found. JAX is imported only when a device is asked about."""

    platform: Literal["kaggle", "colab", "local"]
    mode: Literal["interactive", "batch", "rerun"] | None  # on Kaggle; a rerun is the scoring run
    input: Path
    working: Path

    @cached_property
    def _devices(self) -> list[Any]:
        import jax

        try:
            return jax.devices()
        except RuntimeError as error:
            raise KitError(f"JAX cannot start: {error}") from error

    @property
    def accelerator(self) -> str:
        """`cpu`, `gpu` or `tpu`: what JAX computes on, whatever the machine is said to have."""
        return self._devices[0].platform

    @property
    def devices(self) -> int:
        return len(self._devices)

    def folder(self, source: str) -> Path:
        """The folder of a competition (`slug`), or of a dataset or notebook output (`owner/slug`)."""
        owner, _, slug = source.rpartition("/")
        nested = [*self.input.glob(f"*/{owner or '*'}/{slug}")]
        nested = [path for path in nested if path.relative_to(self.input).parts[0] in ("datasets", "notebooks")]
        if not owner and (self.input / "competitions" / slug).is_dir():
            nested = [self.input / "competitions" / slug]
        found = [path for path in nested or [self.input / slug] if path.is_dir()]
        if not found:
            remedy = "attach it to the notebook" if self.platform == "kaggle" else f"put it in {self.input / slug}"
            raise KitError(f"found no input {quote(source)} under {self.input}; {remedy}")
        return only(found, source)

    def find(self, pattern: str, source: str | None = None) -> Path:
        """The one input file whose path ends in `pattern`, such as `test.csv` or `*/train*.csv`, in any case."""
        root = self.input if source is None else self.folder(source)
        found = [path for path in files_under(root) if matches_end(path.relative_to(root), pattern)]
        if not found:
            raise KitError(f"found no file {quote(pattern)} under {root}")
        return only(found, pattern)

    @staticmethod
    @contextmanager
    def place(job: Literal["sequential", "batched"]) -> Iterator[None]:
        """Run JAX code on the device that suits it: a loop of small steps on the CPU, the rest on the accelerator.

        Matrix products keep full float32 precision, where a TPU would round them to bfloat16.
        """
        import jax

        try:
            device = jax.devices("cpu" if job == "sequential" else None)[0]
        except RuntimeError as error:
            raise KitError(f"JAX has no device for this job ({error}); JAX_PLATFORMS must include cpu") from error
        with jax.default_device(device), jax.default_matmul_precision("highest"):
            yield

    def __repr__(self) -> str:
        facts = {
            "platform": self.platform + (f" ({self.mode})" if self.mode else ""),
            "accelerator": f"{self.accelerator}, {count(self.devices, 'device')} ({self._devices[0].device_kind})",
            "input": self.input,
            "working": self.working,
        }
        return "\n".join(f"{name:<12} {value}" for name, value in facts.items())


def runtime(require: str | None = None) -> Runtime:
    """Where this code runs.

    Args:
        require: `cpu`, `gpu` or `tpu`; an error if JAX has another. One that a push asked for gives a warning
            instead, since an error in a scoring run would cost a submission.
    """
    found = _detect()
    asked = (require or os.environ.get("KIT_ACCELERATOR", "cpu")).lower()
    if asked not in ACCELERATORS:
        raise KitError(f"found the accelerator {quote(asked)}, expected one of {', '.join(ACCELERATORS)}")
    if asked != "cpu" and asked != found.accelerator:
        message = f"a {asked.upper()} {MISSING_ACCELERATOR} only {count(found.devices, found.accelerator.upper())}"
        if require:
            raise KitError(message)
        warn(message)
    return found


def _detect() -> Runtime:
    environment = os.environ
    platform: Any = "local"
    mode: Any = None
    folders = Path("input").resolve(), Path.cwd()
    # Kaggle's image is built on Colab's, and /kaggle/input exists on Colab too, so this variable comes first.
    if run_type := environment.get("KAGGLE_KERNEL_RUN_TYPE"):
        platform, folders = "kaggle", (Path("/kaggle/input"), Path("/kaggle/working"))
        mode = "rerun" if environment.get("KAGGLE_IS_COMPETITION_RERUN") else run_type.lower()
    elif "COLAB_RELEASE_TAG" in environment or "google.colab" in sys.modules:
        platform = "colab"
    input_folder, working = (
        user_path(environment.get(name) or default).absolute()
        for name, default in zip(("KIT_INPUT", "KIT_WORKING"), folders, strict=True)
    )
    return Runtime(platform, mode, input_folder, working)


def files_under(root: Path) -> list[Path]:
    """Every file that is not hidden, through links too."""
    found = []
    for folder, inner, names in os.walk(root, followlinks=True):
        inner[:] = [name for name in inner if not name.startswith(".")]
        found += [Path(folder, name) for name in names if not name.startswith(".")]
    return sorted(found)


def matches_end(path: Path, pattern: str) -> bool:
    name, wanted = f"/{path.as_posix()}".lower(), pattern.lower()
    tail = "/".join(name.split("/")[-len(wanted.split("/")) :])
    return tail == wanted or fnmatch.fnmatchcase(tail, wanted)


def only(paths: list[Path], what: str) -> Path:
    if len(paths) > 1:
        listing = ", ".join(map(str, paths[:5]))
        raise KitError(f"{quote(what)} matches {len(paths)} inputs, expected one; name its source. Found {listing}")
    return paths[0]
