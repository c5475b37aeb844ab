"""Where the code runs, on which device, and where its input files are."""

import fnmatch
import os
import re
import subprocess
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
SAMPLE_PATTERN = "sample*submission*"
ORGANIZATIONS = "datasets/organizations"  # an organisation's datasets mount under this, one folder deeper than a user's
_SHOW_DEVICES = "import jax; print(jax.default_backend(), jax.device_count())"
_START_SECONDS = 300  # for JAX to find its devices, so that a hung driver cannot hold up the run


@dataclass(frozen=True, repr=False)
class Runtime:
    """What `kit.runtime()` found. JAX is imported only when a device is asked about.

    Attributes:
        platform: `kaggle`, `colab` or `local`.
        mode: on Kaggle, `interactive`, `batch` or `rerun`, which is the scoring run; elsewhere None.
        input: the folder that holds the inputs.
        working: the folder to write to.
    """

    platform: Literal["kaggle", "colab", "local"]
    mode: Literal["interactive", "batch", "rerun"] | None
    input: Path
    working: Path

    @cached_property
    def _devices(self) -> list[Any]:
        return _jax_devices()

    @property
    def accelerator(self) -> str:
        """`cpu`, `gpu` or `tpu`: what JAX computes on, whatever the machine is said to have."""
        return self._devices[0].platform

    @property
    def devices(self) -> int:
        """How many devices JAX computes on."""
        return len(self._devices)

    def folder(self, source: str) -> Path:
        """The folder of one input, however Kaggle has mounted it.

        Args:
            source: `slug` for a competition, or `owner/slug` for a dataset or a notebook's output.

        Raises:
            KitError: if there is no such input, or several.
        """
        owner, _, slug = source.rpartition("/")
        parents = (self.input / name for name in ("datasets", ORGANIZATIONS, "notebooks"))
        nested = [path for parent in parents for path in parent.glob(f"{owner or '*'}/{slug}")]
        nested = [path for path in nested if path.parent != self.input / ORGANIZATIONS]
        if not owner and (self.input / "competitions" / slug).is_dir():
            nested = [self.input / "competitions" / slug]
        found = [path for path in nested or [self.input / slug] if path.is_dir()]
        if not found:
            remedy = "attach it to the notebook" if self.platform == "kaggle" else f"put it in {self.input / slug}"
            raise KitError(f"found no input {quote(source)} under {self.input}; {remedy}")
        return only(found, source, "name it as owner/slug")

    def find(self, pattern: str, source: str | None = None) -> Path:
        """The path of one input file.

        Args:
            pattern: the end of its path, such as `test.csv` or `*/train*.csv`, in any letter case.
            source: the input to look in, as for `folder`; by default all.

        Raises:
            KitError: if no file matches, or several do.
        """
        root = self.input if source is None else self.folder(source)
        found = [path for path in files_under(root) if matches_end(path.relative_to(root), pattern)]
        if not found:
            raise KitError(f"found no file {quote(pattern)} under {root}")
        ending = shortest_ending(found[-1], found)
        return only(found, pattern, f"give more of its path, such as {ending!r}")

    def sample(self) -> Path:
        """The sample submission: the one that a push or a rehearsal validates against, or else the inputs' only one.

        Of files that differ only in their stage, as March Mania's do, it is that of the last stage.

        Raises:
            KitError: if there is none, or several.
        """
        files = files_under(self.input)
        for pattern in filter(None, (os.environ.get("KIT_SAMPLE"), SAMPLE_PATTERN)):
            if found := last_stage([path for path in files if matches_end(path, pattern)]):
                return only(found, pattern, f"choose with find({shortest_ending(found[-1], found)!r})")
        raise KitError(f"found no file {quote(SAMPLE_PATTERN)} under {self.input}")

    @staticmethod
    @contextmanager
    def place(job: Literal["sequential", "batched"]) -> Iterator[None]:
        """A context that runs JAX code on the device that suits it.

        Matrix products keep full float32 precision, where a TPU would round them to bfloat16.

        Args:
            job: `sequential`, a loop of small steps, runs on the CPU; `batched` runs on the accelerator.

        Raises:
            KitError: if JAX cannot start.
        """
        import jax

        device = _jax_devices("cpu" if job == "sequential" else None)[0]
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
    """Where this code runs. Without `require`, JAX is not started, so its settings can still be made afterwards.

    Args:
        require: `gpu` or `tpu`, to stop unless JAX computes on one; `cpu` checks nothing. A missing accelerator that
            only a push asked for gives a warning, since an error in a scoring run would cost a submission.

    Returns:
        The platform, the folders and the accelerator.

    Raises:
        KitError: if `require` is unknown, or is a GPU or TPU that JAX does not see.
    """
    found = _detect()
    # A push's request is checked once. Later, this process may hold the accelerator, and no other would see it.
    asked = (require or os.environ.pop("KIT_ACCELERATOR", "cpu")).lower()
    if asked not in ACCELERATORS:
        raise KitError(f"found the accelerator {quote(asked)}, expected one of {', '.join(ACCELERATORS)}")
    if asked == "cpu":
        return found
    seen, devices = (found.accelerator, found.devices) if require else _devices_of_another_process()
    if seen != asked:
        instead = f"only {count(devices, seen.upper())}" if devices else "no device, since it cannot start"
        message = f"a {asked.upper()} {MISSING_ACCELERATOR} {instead}"
        if require:
            raise KitError(message)
        warn(message)
    return found


def _jax_devices(platform: str | None = None) -> list[Any]:
    import jax

    try:
        return jax.devices(platform)
    except (RuntimeError, AssertionError) as error:  # JAX only asserts where it skipped every platform that was named
        reason = str(error) or "this machine has no such device, or this JAX was built without it"
        if named := os.environ.get("JAX_PLATFORMS"):
            raise KitError(
                f"JAX cannot start as JAX_PLATFORMS={named} asks: {reason}. Unset it, or make it include cpu"
            ) from error
        raise KitError(f"JAX cannot start: {reason}") from error


def _devices_of_another_process() -> tuple[str, int]:
    """JAX reads JAX_ENABLE_X64 and XLA_FLAGS once, so starting it here would void those that the user sets later."""
    environment = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    try:
        command = [sys.executable, "-c", _SHOW_DEVICES]
        done = subprocess.run(command, env=environment, capture_output=True, check=True, timeout=_START_SECONDS)
        platform, devices = done.stdout.decode().split()[-2:]
        return platform, int(devices)
    except (subprocess.SubprocessError, OSError, ValueError):
        return "", 0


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


def last_stage(paths: list[Path]) -> list[Path]:
    """Of paths that differ only in the number after `stage`, the one with the highest."""
    stage = re.compile(r"(?<=stage)[ _-]?(\d+)", re.IGNORECASE)
    in_order = sorted(paths, key=lambda path: [int(number) for number in stage.findall(str(path))])
    return sorted({stage.sub("#", str(path)): path for path in in_order}.values())


def shortest_ending(path: Path, among: list[Path]) -> str:
    """As little of a path's end as tells it from the others."""
    endings = ("/".join(path.parts[-size:]) for size in range(1, len(path.parts)))
    return next((end for end in endings if sum(matches_end(one, end) for one in among) == 1), str(path))


def only(paths: list[Path], what: str, remedy: str) -> Path:
    if len(paths) > 1:
        listing = ", ".join(map(str, paths[:5]))
        raise KitError(f"{quote(what)} matches {len(paths)} inputs, expected one; {remedy}. Found {listing}")
    return paths[0]
