"""The lines that find the kit on Kaggle and refuse a stale copy. They exist only here."""

STAMP_FILE = "stamp.json"

_FIND = f'''\
import os, pathlib, sys

def attached(dataset, stamp, root=pathlib.Path("/kaggle/input")):
    for folder in (root / "datasets" / dataset, root / dataset.split("/")[1]):
        if (folder / "{STAMP_FILE}").exists() and stamp in (folder / "{STAMP_FILE}").read_text():
            return folder
    raise RuntimeError(f"{{dataset}} is not attached, or is stale: expected the stamp {{stamp}}")

if "KAGGLE_KERNEL_RUN_TYPE" in os.environ:
'''


def loader_lines(dataset: str, stamp: str) -> str:
    return _FIND + f'    sys.path.insert(0, str(next(attached("{dataset}", "{stamp}").glob("*.whl"))))\n'


def first_cell(stamps: dict[str, str], accelerator: str) -> str:
    """The cell that a push puts before the user's own. The kit's dataset is the first of `stamps`."""
    (kit_dataset, kit_stamp), *others = stamps.items()
    checks = "".join(f'    attached("{dataset}", "{stamp}")\n' for dataset, stamp in others)
    return (
        f'{loader_lines(kit_dataset, kit_stamp)}{checks}\nos.environ["KIT_ACCELERATOR"] = "{accelerator}"\n'
        'import kit\n\nprint("kit from", kit.__file__, "on", kit.runtime().platform)\n'
    )
