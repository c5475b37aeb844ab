"""What the benchmarks share: real data, timers, and the table that they print."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

PEERS = Path(__file__).parent / "peers"


class Run(NamedTuple):
    seconds: float
    gigabytes: float
    output: str

    @property
    def cost(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


class Gap(NamedTuple):
    """A mean of paired differences, and the half-width of its 95% interval."""

    mean: float
    margin: float

    @property
    def is_noise(self) -> bool:
        return not abs(self.mean) > self.margin

    def text(self, digits: int = 4) -> str:
        return f"{self.mean:+.{digits}f} ± {self.margin:.{digits}f}" + ", within noise" * self.is_noise


def paired(differences: Sequence[float], groups: Sequence[object] | None = None) -> Gap:
    """Differences within one of the `groups`, such as a player's seasons, may depend on each other."""
    values = np.asarray(differences, float)
    group = np.arange(len(values)) if groups is None else np.unique(groups, return_inverse=True)[1]
    sums = np.bincount(group, values - values.mean())
    return Gap(float(values.mean()), float(1.96 * sums.std(ddof=1) * len(sums) ** 0.5 / len(values)))


def data(*parts: str) -> Path:
    if "KIT_DATA" not in os.environ:
        sys.exit("set KIT_DATA to the folder of real data; docs/development.md says where each set is published")
    return Path(os.environ["KIT_DATA"], *parts)


def kit_command(*arguments: object, cached: bool = True) -> list[object]:
    """Without `cached`, it compiles as it does the first time."""
    return [*([] if cached else ["env", "JAX_ENABLE_COMPILATION_CACHE=false"]), sys.executable, "-m", "kit", *arguments]


def peer_command(script: str, *arguments: object) -> list[object]:
    return [sys.executable, PEERS / script, *arguments]


def run(command: Sequence[object]) -> Run:
    """One whole process: its wall time and peak memory."""
    # A child's peak starts from its parent's size, so a small process stands between this one and the command.
    watcher = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); "
        "status = subprocess.call(sys.argv[2:]); seconds = time.perf_counter() - start; "
        "print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=open(sys.argv[1], 'w')); "
        "sys.exit(status)"
    )
    with tempfile.NamedTemporaryFile("r") as figures:
        done = subprocess.run(
            [sys.executable, "-c", watcher, figures.name, *map(str, command)], capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
        seconds, kibibytes = map(float, figures.read().split())
    return Run(seconds, kibibytes * 1024 / 1e9, done.stdout)


def race(*commands: Sequence[object], rounds: int) -> list[Run]:
    """Each command's median run. They take turns, so that a busy moment hits them alike."""
    runs = [[run(command) for command in commands] for _ in range(rounds)]
    return [sorted(own)[len(own) // 2] for own in zip(*runs, strict=True)]


def warm_seconds(call: Callable[[], object], rounds: int) -> float:
    call()
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def workers() -> ProcessPoolExecutor:
    """A process for each core, each with one BLAS thread, since idle ones spin on the others' cores."""
    return ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,))


def heading() -> None:
    print("| what | kit | baseline | result | target | met |\n|---|---|---|---|---|---|")


def report(what: str, ours: str, baseline: str, result: str, target: str = "", met: bool | None = None) -> None:
    verdict = "" if met is None else "yes" if met else "**no**"
    print(f"| {what} | {ours} | {baseline} | {result} | {target} | {verdict} |", flush=True)


def report_gain(
    what: str, ours: str, baseline: str, gap: Gap, target: str = "", met: bool | None = None, digits: int = 4
) -> None:
    """Like `report`, for a gap to a rival: a target does not count as met while the interval includes no gain."""
    if met and gap.is_noise:
        print(f"| {what} | {ours} | {baseline} | {gap.text(digits)} | {target} | within noise |", flush=True)
    else:
        report(what, ours, baseline, gap.text(digits), target, met)
