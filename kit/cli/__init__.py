"""The `kit` command. Exit status: 0 done, 1 bad input or a failed check, 2 wrong usage."""

import argparse
import ctypes
import errno
import gc
import io
import os
import platform
import re
import sys
import warnings
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from pathlib import Path

import kit
from kit._messages import KitError, KitWarning
from kit._paths import is_standard_output, user_path

from . import _answers, _careers, _competing, _forecasting, _kaggle, _pitch, _submitting
from ._command import Parser, outputs_of, protect_inputs


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="kit", description="From match results to a validated submission.csv.", epilog="example: kit demo"
    )
    parser.add_argument("--version", action="version", version=f"kit {kit.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for group in (_forecasting, _answers, _submitting, _kaggle, _competing, _pitch, _careers):
        group.add_commands(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    with warnings.catch_warnings():
        warnings.simplefilter("default", KitWarning)
        warnings.showwarning = _show_warning
        try:
            args = build_parser().parse_args(arguments)
            protect_inputs(args)
            # If an output file is standard output, messages must go elsewhere.
            with redirect_stdout(sys.stderr if any(map(is_standard_output, outputs_of(args))) else sys.stdout):
                status = args.run(args) or 0
                sys.stdout.flush()
            return status
        except KitError as error:
            print(f"error: {error}", file=sys.stderr)
            return 1
        except KeyboardInterrupt:
            return 130
        except BrokenPipeError:  # the reader, such as `head`, has all it wants
            _drop_unprinted()
            return 141
        except OSError as error:  # such as a full device
            print(f"error: {error.filename or 'the output'}: {error.strerror or error}", file=sys.stderr)
            if error.errno == errno.ENOSPC:
                _drop_unprinted()
            return 1


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    damaged = re.match(r"Error reading persistent compilation cache entry for '(\w+)'", str(message))
    if damaged is None:
        print(f"warning: {message}", file=sys.stderr)
    elif folder := os.environ.get("JAX_COMPILATION_CACHE_DIR"):
        # JAX now compiles that function, but stores it only where there is no entry yet.
        for entry in Path(folder).glob(f"{damaged[1]}-*"):
            with suppress(OSError):
                entry.unlink()


def _drop_unprinted() -> None:
    """Discard output that could not be written, or Python would retry at exit and print a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def run() -> int:
    """`main`, with the settings that suit a short process of the kit's own."""
    os.environ.setdefault("MPLBACKEND", "agg")  # plots go to files
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin on the cores that Arrow and XLA need
    _keep_compiled_code()
    _keep_freed_memory()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a team's name must not crash a terminal that lacks its letters
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports make many objects and no garbage, so collecting then and at exit only takes time.
    gc.set_threshold(1_000_000)
    status = main()
    gc.freeze()
    return status


def _keep_compiled_code() -> None:
    """Compiling takes longer than fitting. The cache holds code for array shapes, and nothing of the user's."""
    home = os.environ.get("XDG_CACHE_HOME") or user_path("~/.cache")
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(Path(home, "matchday-kit")))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    warnings.filterwarnings("ignore", "Error writing persistent compilation cache")  # JAX just compiles
    warnings.filterwarnings("always", "Error reading persistent compilation cache")


def _keep_freed_memory() -> None:
    """Each step of a fit frees its scratch memory. Handed back to the system, it must be paged in again."""
    if platform.libc_ver()[0] == "glibc":
        os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # so that Arrow and NumPy use the same memory
        trim_threshold, most_mappings, most_arenas = -1, -4, -8  # as malloc.h numbers them
        for setting, value in ((trim_threshold, 2**29), (most_mappings, 0), (most_arenas, 1)):
            ctypes.CDLL(None).mallopt(setting, value)
