"""Run a notebook or a script under a folder that stands in for /kaggle."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from kit._messages import KitError
from kit.tables import atomic_write, write_json

from ._client import redact
from ._notebook import Notebook, cell
from ._script import own_line

_NO_INTERNET = """\
def _no_internet(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in (None, "localhost", "127.0.0.1", "::1"):
        raise OSError(f"the kernel's internet is off, so it cannot reach {arguments[0]}")

__import__("sys").addaudithook(_no_internet)
"""
_PRIVATE_VARIABLES = ("KAGGLE_", "KIT_", "PYTHONPATH", "MPLBACKEND")
_SHOWN_LINES = 20  # of a failed script's output


class Machine(NamedTuple):
    """The local stand-in for a Kaggle machine."""

    root: Path  # for /kaggle
    python: str
    rerun: bool
    internet: bool
    limit: float  # seconds for one cell, or for a script

    def relocated(self, source: str) -> str:
        return re.sub(r"(?<![\w./])/kaggle/(?=input|working|temp)", f"{self.root.as_posix()}/", source)

    @property
    def environment(self) -> dict[str, str]:
        variables = {name: value for name, value in os.environ.items() if not name.startswith(_PRIVATE_VARIABLES)}
        folders = {"KIT_INPUT": "input", "KIT_WORKING": "working", "TMPDIR": "temp"}
        variables |= {name: str(self.root / folder) for name, folder in folders.items()}
        variables |= {"KAGGLE_KERNEL_RUN_TYPE": "Batch"} | ({"KAGGLE_IS_COMPETITION_RERUN": "1"} if self.rerun else {})
        return variables | ({} if self.internet else {"PIP_NO_INDEX": "1"})


def run_script(staged: str, source: str, name: Path, machine: Machine, log: Path) -> None:
    """Run a script alone in its folder, as Kaggle does, and save its output as `log`. `source` is `name`'s text."""
    script = machine.root / "src" / "script.py"
    with atomic_write(script) as stream:
        stream.write(machine.relocated(staged).encode())
    variables = machine.environment | {"PYTHONUNBUFFERED": "1", "PYTHONUTF8": "1", "MPLBACKEND": "agg"}
    if not machine.internet:  # Python imports this module as it starts
        with atomic_write(machine.root / "startup" / "sitecustomize.py") as stream:
            stream.write(_NO_INTERNET.encode())
        variables["PYTHONPATH"] = str(machine.root / "startup")

    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("wb") as output:
        try:
            status = subprocess.call(
                [machine.python, script],
                cwd=machine.root / "working",
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                timeout=machine.limit,
            )
            failure = f"failed with exit status {status}" if status else None
        except subprocess.TimeoutExpired:
            failure = f"timed out after {machine.limit:g} s"
        except OSError as error:
            raise KitError(f"{machine.python} could not start a script: {error.strerror}") from error
    if failure:
        printed = re.sub(
            rf'"{re.escape(str(script))}", line (\d+)',
            lambda found: f'"{name}", line {own_line(int(found[1]), source, staged)}',
            redact(log.read_text("utf-8", "replace")),
        )
        tail = "".join(f"\n    {line}" for line in printed.splitlines()[-_SHOWN_LINES:])
        raise KitError(f"{name} {failure}:{tail}\nThe whole run is in {log}")


def run_notebook(notebook: Notebook, machine: Machine, executed: Path) -> None:
    """Run it through nbconvert, and save it with its outputs as `executed`, also if it fails."""
    try:
        import nbformat
        from jupyter_client.kernelspec import KernelSpecManager
        from jupyter_client.manager import AsyncKernelManager
        from nbconvert.preprocessors import ExecutePreprocessor
    except ImportError as error:
        raise KitError("a rehearsal needs nbconvert; install the kit's extra `kaggle`") from error

    root, python = machine.root, machine.python
    cells = [one | {"source": machine.relocated(one["source"])} for one in notebook["cells"]]
    if not machine.internet:
        cells[0] = cell(_NO_INTERNET + cells[0]["source"])
    running = nbformat.from_dict(notebook | {"cells": cells})

    launch = [python, "-m", "ipykernel_launcher", "-f", "{connection_file}", "--log-level=ERROR"]
    write_json({"argv": launch, "display_name": "kit", "language": "python"}, root / "kernels/kit/kernel.json")
    specs = KernelSpecManager(kernel_dirs=[str(root / "kernels")])

    class Manager(AsyncKernelManager):  # type: ignore[misc]
        async def start_kernel(self, **options: object) -> None:
            self.kernel_spec_manager = specs
            await super().start_kernel(**options, env=machine.environment)

    runner = ExecutePreprocessor(kernel_name="kit", kernel_manager_class=Manager, timeout=max(1, round(machine.limit)))
    started: list[int] = []
    runner.on_cell_start = lambda cell, cell_index: started.append(cell_index)
    runner.log.disabled = True  # a failure is reported once, below
    try:
        runner.preprocess(running, {"metadata": {"path": str(root / "working")}})
    except Exception as error:  # a failed cell, a time-out and a dead kernel share no error type
        if not started:
            raise KitError(f"{python} could not start a notebook ({error}); is ipykernel installed there?") from error
        raise KitError(_describe(started[-1], notebook, error) + f"\nThe whole run is in {executed}") from error
    finally:
        write_json(json.loads(json.dumps(running)), executed)


def _describe(number: int, notebook: Notebook, error: Exception) -> str:
    """The loader is cell 0, so the user's own count from 1."""
    name, value = getattr(error, "ename", type(error).__name__), getattr(error, "evalue", str(error).partition("\n")[0])
    source = "".join(f"\n    {line}" for line in notebook["cells"][number]["source"].splitlines())
    return redact(f"cell {number} failed:{source}\n{name}: {value}")
