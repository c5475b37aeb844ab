"""Commands for the career planner."""

import argparse
import json
import re
import sys
from contextlib import AbstractContextManager, redirect_stdout

import kit

from ._command import Commands, Input, Output, add_command, given, write_frame, write_plot


def recommend(args: argparse.Namespace) -> None:
    """Find the best path for a player of this age in this league."""
    careers = _read(args)
    options = given(args, "target", "objective", "min_players")
    advice = kit.careers.recommend(careers, args.league, args.age, where=_where(args), **options)
    print(json.dumps(advice.to_dict(), indent=1) if args.json else advice)
    with _notes_aside(args):
        if args.plot:
            write_plot(advice.plot(), args.plot)


def transitions(args: argparse.Namespace) -> None:
    """Show the chances of moves between leagues or levels, in the next season or ever."""
    careers = _read(args)
    options = given(args, "origins", "destinations", "ever", "levels", "age", "by")
    moves = kit.careers.transitions(careers, where=_where(args), **options)
    print(moves.table.to_json(orient="records", double_precision=15, indent=1) if args.json else moves)
    with _notes_aside(args):
        write_frame(moves.table, args.output)
        if args.plot:
            write_plot(moves.plot(), args.plot)


def add_commands(commands: Commands) -> None:
    example = "careers recommend careers.csv --league USHL --age 17 --target NHL"
    group = commands.add_parser(
        "careers", help="Plan a player's path through leagues.", epilog=f"example: kit {example}"
    )
    commands = group.add_subparsers(title="commands", metavar="COMMAND", required=True)

    parser = add_command(commands, "recommend", recommend, example)
    parser.add_argument("--league", required=True, metavar="L", help="where the player is now")
    parser.add_argument("--age", required=True, type=int, metavar="N", help="the player's age in this season")
    parser.add_argument(
        "--target", action="append", metavar="L", help="a league or level; repeatable (default: the ladder's best)"
    )
    parser.add_argument(
        "--objective", choices=["chance", "reward"], help="default: chance, unless --ladder has money or no --target"
    )
    parser.add_argument(
        "--min-players", type=int, metavar="N", help="aim only for moves that so many made (default: up to 3)"
    )
    _add_shared_options(parser, "the routes")

    example = "careers transitions careers.csv --from college --to professional --ever --plot moves.png"
    parser = add_command(commands, "transitions", transitions, example)
    for flag, name in (("--from", "origins"), ("--to", "destinations")):
        parser.add_argument(
            flag, dest=name, action="append", metavar="L", help="a league, a level, or a set as A+B; repeatable"
        )
    parser.add_argument("--ever", action="store_true", help="in any later season, not only the next")
    parser.add_argument("--levels", action="store_true", help="between whole levels, not their leagues")
    parser.add_argument("--age", type=_ages, metavar="N|FIRST-LAST", help="at the origin")
    parser.add_argument("--by", metavar="COLUMN", help="age, or any column: a group for each value or third")
    parser.add_argument("-o", "--output", type=Output, metavar="CSV", help="write the whole table")
    _add_shared_options(parser, "a heat map")


def _add_shared_options(parser: argparse.ArgumentParser, plot: str) -> None:
    parser.add_argument("careers", type=Input, metavar="CAREERS", help="player, season, league, and age or birth year")
    parser.add_argument("--births", type=Input, metavar="FILE", help="a row for each player, with a year or date")
    parser.add_argument(
        "--column",
        type=_role_and_header,
        action="append",
        default=[],
        metavar="ROLE=NAME",
        help="name the column of player, season, league, age, birth, games or team, such as games=Spiele; repeatable",
    )
    parser.add_argument(
        "--where",
        type=_condition,
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="only such players; LOW:HIGH is a band, and either end may be left out; repeatable",
    )
    parser.add_argument(
        "--ladder", type=Input, metavar="FILE", help="or hockey, or none (default: hockey's for hockey careers)"
    )
    parser.add_argument("--tournament", action="append", default=[], metavar="NAME", help="is no league; repeatable")
    parser.add_argument("--keep", action="append", default=[], metavar="NAME", help="is no tournament; repeatable")
    parser.add_argument("--last-season", metavar="SEASON", help="the last that the data covers in full")
    parser.add_argument("--plot", type=Output, metavar="PNG", help=f"draw {plot}")
    parser.add_argument("--json", action="store_true", help="print JSON")


def _read(args: argparse.Namespace) -> "kit.careers.Chain":
    reading = {"tournaments": args.tournament, "leagues": args.keep, "columns": dict(args.column)}
    return kit.careers.fit_chain(args.careers, **reading, **given(args, "births", "ladder", "last_season"))


def _notes_aside(args: argparse.Namespace) -> AbstractContextManager[object]:
    """JSON has the standard output to itself."""
    return redirect_stdout(sys.stderr if args.json else sys.stdout)


def _where(args: argparse.Namespace) -> dict[str, object]:
    """A column that is named several times may have any of those values."""
    values: dict[str, list[str]] = {}
    for column, value in args.where:
        values.setdefault(column, []).append(value)
    return {column: each[0] if len(each) == 1 else each for column, each in values.items()}


def _role_and_header(text: str) -> tuple[str, str]:
    role, equals, header = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"found {text!r}, expected ROLE=NAME such as games=Spiele")
    return role.strip(), header


def _condition(text: str) -> tuple[str, str]:
    column, equals, value = text.partition("=")
    if not (column.strip() and equals and value.strip()) or column.rstrip().endswith(("<", ">", "!")):
        raise argparse.ArgumentTypeError(f"found {text!r}, expected COLUMN=VALUE or COLUMN=LOW:HIGH")
    return column.strip(), value.strip()


def _ages(text: str) -> int | range:
    if not (ages := re.fullmatch(r"(\d+)(?:-(\d+))?", text)) or int(ages[2] or ages[1]) < int(ages[1]):
        raise argparse.ArgumentTypeError(f"found {text!r}, expected an age such as 18, or ages such as 18-20")
    return range(int(ages[1]), int(ages[2]) + 1) if ages[2] else int(text)
