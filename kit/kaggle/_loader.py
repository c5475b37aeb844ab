"""The lines that find the kit and the user's code on Kaggle, and refuse a stale copy. They exist only here.

They use the standard library alone, so that nothing is imported before the user's wheels and settings are in place.
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from kit._messages import warn
from kit._runtime import ORGANIZATIONS

STAMP_FILE = "stamp.json"
PLUS = "__plus__"  # stands for a + in a wheel's name, which Kaggle would drop

Contents = Literal["kit", "data", "code", "wheels"]


class Attachment(NamedTuple):
    dataset: str
    stamp: str
    holds: Contents


_ATTACHED = f'''\
import os, pathlib, sys

def attached(dataset, stamp, root=pathlib.Path("/kaggle/input")):
    for place in (f"datasets/{{dataset}}", f"{ORGANIZATIONS}/{{dataset}}", dataset.split("/")[1]):
        if (root / place / "{STAMP_FILE}").exists() and stamp in (root / place / "{STAMP_FILE}").read_text():
            return root / place
    raise RuntimeError(f"{{dataset}} is not attached, or is stale: expected the stamp {{stamp}}")
'''
# Code is unpacked, so that it can open the files beside it.
_UNPACK = """\
def _unpack(dataset):
    import tempfile, zipfile
    sys.path.insert(0, tempfile.mkdtemp())
    with zipfile.ZipFile(next(dataset.glob("*.whl"))) as wheel:
        wheel.extractall(sys.path[0])
"""
# Given names and not files, pip takes the build that suits this Python.
_INSTALL = f'''\
def _install(dataset):
    import site, subprocess, tempfile
    links, target = pathlib.Path(tempfile.mkdtemp()), tempfile.mkdtemp()
    for wheel in dataset.glob("*.whl"):
        (links / wheel.name.replace("{PLUS}", "+")).symlink_to(wheel)
    names = sorted({{wheel.name.split("-")[0] for wheel in links.iterdir()}})
    pip = [sys.executable, "-m", "pip", "--isolated", "install", "--no-index", "--no-deps", "--no-compile", "--pre"]
    done = subprocess.run([*pip, "--find-links", links, "--target", target, *names], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"the kernel's wheels do not install on Python {{sys.version.split()[0]}}: {{done.stderr}}")
    sys.path.insert(0, target)
    site.addsitedir(target)
'''
# Jupyter imports many packages before the first cell, and Python never imports one twice.
_TOO_LATE = "was imported before the kernel's code and wheels, so their version of it is not used"
_NAME_LATE_MODULES = f"""\
    for _folder in _own:
        for _name in sorted(sys.modules.keys() & [name.split(".")[0] for name in os.listdir(_folder)]):
            print("warning:", _name, "{_TOO_LATE}")
"""
_HELPERS = {"code": _UNPACK, "wheels": _INSTALL}
_USES = {
    "kit": 'sys.path.insert(0, str(next({}.glob("*.whl"))))',
    "data": "{}",
    "code": "_unpack({})",
    "wheels": "_install({})",
}


def loader_lines(attachments: Sequence[Attachment], when: str = '"KAGGLE_KERNEL_RUN_TYPE" in os.environ') -> str:
    """What checks each dataset's stamp on Kaggle, and makes its code importable. Later ones go first on the path."""
    helpers = [_HELPERS[each.holds] for each in attachments if each.holds in _HELPERS]
    uses = (_USES[holds].format(f'attached("{dataset}", "{stamp}")') for dataset, stamp, holds in attachments)
    return "\n".join([_ATTACHED, *helpers, f"if {when}:", *(f"    {use}" for use in uses), ""])


def first_lines(attachments: Sequence[Attachment], accelerator: str, sample: str | None) -> str:
    """What a push puts before the user's own code. `sample` is the end of the sample's path."""
    settings = {"KIT_ACCELERATOR": accelerator} | ({"KIT_SAMPLE": sample} if sample else {})
    added = sum(each.holds in _HELPERS for each in attachments)
    # A worker of multiprocessing runs a script again under this name, and inherits the path.
    return loader_lines(attachments, '"KAGGLE_KERNEL_RUN_TYPE" in os.environ and __name__ != "__mp_main__"') + (
        f"    *_own, _kit = sys.path[:{added + 1}]\n"
        f"{_NAME_LATE_MODULES if added else ''}"
        '    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*_own, _kit, os.getenv("PYTHONPATH")]))\n'
        f"    os.environ.update({settings!r})\n"
        "    import kit\n"
        '    print("kit from", kit.__file__, "on", kit.runtime().platform)\n'
    )


def warn_of_late_modules(log: str) -> None:
    """Repeat a run's warning about modules that were imported before their bundled version could be loaded."""
    for name in dict.fromkeys(re.findall(rf"warning: (\w+) {_TOO_LATE}", log)):
        warn(f"{name} {_TOO_LATE}; a script kernel would use it")
