"""The bundle

What importing the kit from its bundle adds to a notebook that has imported the libraries already, and what a
package of 50 modules and a small wheel add to the start of a kernel.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from measure import heading, report, run

import kit
from kit.kaggle._wheel import build_wheel

LIBRARIES = "import jax, numpy, pandas, pyarrow.compute, pyarrow.csv, sys, time"
EVERYTHING = "import kit; [getattr(kit, name) for name in kit.__all__]; assert '.whl' in kit.__file__"


def seconds_for(code: str, before: str = "import time") -> float:
    timed = f"{before}\nstart = time.time()\n{code}\nprint(time.time() - start)"
    return statistics.median(float(run([sys.executable, "-c", timed]).output) for _ in range(5))


def own_code(folder: Path) -> None:
    (folder / "helpers").mkdir()
    for number in range(50):
        (folder / "helpers" / f"module_{number}.py").write_text("x = 1\n" * 200)
    name, content = build_wheel("extra", "1.0", {"extra.py": b"x = 1"})
    (folder / name).write_bytes(content)
    on_kaggle = f"import os, time; os.environ.update(KAGGLE_KERNEL_RUN_TYPE='Batch', TMPDIR={str(folder)!r})"
    for what, part, path in (("unpacking a package", "code", "helpers"), ("installing a wheel", "wheels", name)):
        built = kit.kaggle.bundle(folder / f"matchday-{part}", owner="someone", **{part: [folder / path]})
        seconds = seconds_for(built.loader.replace("/kaggle/input", str(folder)), on_kaggle)
        report(f"{what} at a kernel's start", f"{seconds:.2f} s", "", "")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        wheel = next(kit.kaggle.bundle(folder, owner="someone").folder.glob("*.whl"))
        seconds = seconds_for(EVERYTHING, f"{LIBRARIES}; sys.path.insert(0, {str(wheel)!r})")
        report("import of every public name from the bundle", f"{seconds:.2f} s", "", "", "< 0.3 s", seconds < 0.3)
        own_code(Path(folder))


if __name__ == "__main__":
    heading()
    main()
