"""What all commands share."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kit._messages import KitError, count
from kit._paths import user_path

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Commands = Any  # argparse gives its subparsers' type no public name


class Input(str):
    """As an argument's `type`: a path that the command reads."""


class Output(str):
    """As an argument's `type`: a file that the command writes."""


class Parser(argparse.ArgumentParser):
    """A command can put off adding flags until it is run, with a `prepare` that takes it and its arguments."""

    prepare: Callable[[argparse.ArgumentParser, Sequence[str]], None] | None = None

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        prepare, self.prepare = self.prepare, None
        if prepare is not None:
            prepare(self, args)
        return super().parse_known_args(args, namespace)


def add_command(commands: Commands, name: str, run: Callable[[argparse.Namespace], int | None], example: str) -> Parser:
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


def protect_inputs(args: argparse.Namespace, found: Iterable[object] = ()) -> None:
    """Stop before any work if an output would replace an input or another output.

    Args:
        found: further inputs, such as the files of a folder.
    """
    values, outputs = _values(args), outputs_of(args)
    places = [user_path(output).resolve() for output in outputs]
    for output, place in zip(outputs, places, strict=True):
        from kit.tables import refuse_overwrite, refuse_unwritable

        refuse_unwritable(output)
        if places.count(place) > 1:
            raise KitError(f"{output}: is named for two outputs, one of which would be lost")
        refuse_overwrite(output, [*found, *(value for value in values if isinstance(value, Input))])


def outputs_of(args: argparse.Namespace) -> list[Output]:
    return [value for value in _values(args) if isinstance(value, Output)]


def _values(args: argparse.Namespace) -> list[object]:
    return [value for each in vars(args).values() for value in (each if isinstance(each, list) else [each])]


def write_frame(frame: "pd.DataFrame", path: str | None) -> None:
    from kit.tables import write_table

    if path is not None:
        write_table(frame, path)
        print(f"wrote {count(len(frame), 'row')} to {path}")


def write_plot(ax: "Axes", path: str | Path) -> None:
    from kit._plotting import save_plot

    save_plot(ax, path)
    print(f"wrote {path}")
