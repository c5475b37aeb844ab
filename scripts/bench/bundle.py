"""The bundle

What importing the kit from its bundle adds to a notebook that has imported the libraries already.
"""

import statistics
import sys
import tempfile

from measure import heading, report, run

import kit

LIBRARIES = "import jax, numpy, pandas, pyarrow.compute, pyarrow.csv, sys, time"
EVERYTHING = "import kit; [getattr(kit, name) for name in kit.__all__]; assert '.whl' in kit.__file__"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        wheel = next(kit.kaggle.bundle(folder, owner="someone").folder.glob("*.whl"))
        code = f"{LIBRARIES}; sys.path.insert(0, {str(wheel)!r}); start = time.time(); {EVERYTHING}"
        runs = [run([sys.executable, "-c", f"{code}; print(time.time() - start)"]) for _ in range(5)]
    seconds = statistics.median(float(each.output) for each in runs)
    report("import of every public name from the bundle", f"{seconds:.2f} s", "", "", "< 0.3 s", seconds < 0.3)


if __name__ == "__main__":
    heading()
    main()
