"""What all commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kit._messages import count

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Commands = Any  # argparse gives its subparsers' type no public name


def add_command(
    commands: Commands, name: str, run: Callable[[argparse.Namespace], int | None], example: str
) -> argparse.ArgumentParser:
    """A command that calls `run`, whose docstring is its help."""
    parser = commands.add_parser(
        name,
        help=(run.__doc__ or "").partition("\n")[0],
        description=run.__doc__,
        epilog=f"example:\n  kit {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.set_defaults(run=run, usage_error=parser.error)
    return parser


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options that the user set, so that defaults are stated once, in the Python API."""
    return {name: getattr(args, name) for name in names if getattr(args, name) is not None}


def write_frame(frame: "pd.DataFrame", path: str | None, *inputs: str | Path | None) -> None:
    from kit.tables import refuse_overwrite, write_table

    if path is not None:
        refuse_overwrite(path, inputs)
        write_table(frame, path)
        print(f"wrote {count(len(frame), 'row')} to {path}")


def write_plot(ax: "Axes", path: str, *inputs: str | None) -> None:
    from kit._plotting import save_plot
    from kit.tables import refuse_overwrite

    refuse_overwrite(path, inputs)
    save_plot(ax, path)
    print(f"wrote {path}")
