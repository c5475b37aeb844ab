"""Run a notebook through nbconvert, under a folder that stands in for /kaggle."""

import json
import os
import re
from pathlib import Path

from kit._messages import KitError
from kit.tables import write_json

from ._client import redact
from ._notebook import Notebook, cell

_NO_INTERNET = """\
def _no_internet(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] not in (None, "localhost", "127.0.0.1", "::1"):
        raise OSError(f"the kernel's internet is off, so it cannot reach {arguments[0]}")

__import__("sys").addaudithook(_no_internet)
"""
_PRIVATE_VARIABLES = ("KAGGLE_", "KIT_", "PYTHONPATH", "MPLBACKEND")


def execute(
    notebook: Notebook, root: Path, executed: Path, *, python: str, rerun: bool, internet: bool, limit: float
) -> None:
    """Run it in `root`/working, and save it with its outputs as `executed`, also if it fails."""
    try:
        import nbformat
        from jupyter_client.kernelspec import KernelSpecManager
        from jupyter_client.manager import AsyncKernelManager
        from nbconvert.preprocessors import ExecutePreprocessor
    except ImportError as error:
        raise KitError("a rehearsal needs nbconvert; install the kit's extra `kaggle`") from error

    def relocated(source: str) -> str:
        return re.sub(r"(?<![\w./])/kaggle/(?=input|working|temp)", f"{root.as_posix()}/", source)

    cells = [one | {"source": relocated(one["source"])} for one in notebook["cells"]]
    if not internet:
        cells[0] = cell(_NO_INTERNET + cells[0]["source"])
    running = nbformat.from_dict(notebook | {"cells": cells})

    launch = [python, "-m", "ipykernel_launcher", "-f", "{connection_file}", "--log-level=ERROR"]
    write_json({"argv": launch, "display_name": "kit", "language": "python"}, root / "kernels/kit/kernel.json")
    specs = KernelSpecManager(kernel_dirs=[str(root / "kernels")])

    class Manager(AsyncKernelManager):  # type: ignore[misc]
        async def start_kernel(self, **options: object) -> None:
            self.kernel_spec_manager = specs
            await super().start_kernel(**options, env=_environment(root, rerun, internet))

    runner = ExecutePreprocessor(kernel_name="kit", kernel_manager_class=Manager, timeout=max(1, round(limit)))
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


def _environment(root: Path, rerun: bool, internet: bool) -> dict[str, str]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(_PRIVATE_VARIABLES)}
    environment |= {
        "KAGGLE_KERNEL_RUN_TYPE": "Batch",
        "KIT_INPUT": str(root / "input"),
        "KIT_WORKING": str(root / "working"),
    }
    return (
        environment
        | ({"KAGGLE_IS_COMPETITION_RERUN": "1"} if rerun else {})
        | ({} if internet else {"PIP_NO_INDEX": "1"})
    )


def _describe(number: int, notebook: Notebook, error: Exception) -> str:
    """The loader is cell 0, so the user's own count from 1."""
    name, value = getattr(error, "ename", type(error).__name__), getattr(error, "evalue", str(error).partition("\n")[0])
    source = "".join(f"\n    {line}" for line in notebook["cells"][number]["source"].splitlines())
    return redact(f"cell {number} failed:{source}\n{name}: {value}")
