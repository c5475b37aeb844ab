"""Commands from ratings and odds to answers: chances, league tables and tournaments."""

import argparse
from typing import Any

import kit

from ._command import Commands, Input, Output, Parser, add_command, given, write_frame, write_plot
from ._forecasting import add_layout, layout_options
from ._settings import add_imports

_PLAYING = ("points", "tie_breaks", "runs", "seed", "allow_new")


def odds(args: argparse.Namespace) -> None:
    """Show the chances that one market's odds imply, without the bookmaker's margin."""
    decimal = kit.decimal_odds(args.odds, args.style)
    chances = kit.fair_chances(decimal, args.method, style="decimal", winners=args.winners)
    for typed, price, chance in zip(args.odds, decimal, chances, strict=True):
        print(f"{typed:>8}  decimal {price:7.3f}  chance {chance:.4f}")
    print(f"margin {(1 / decimal).sum() / args.winners - 1:.2%}")


def simulate(args: argparse.Namespace) -> None:
    """Play the rest of a league's season many times: expected points, and the chance of each place."""
    options = given(args, *_PLAYING, "results", "league", "teams") | layout_options(args)
    season = kit.simulate_season(
        args.model, args.fixtures, season_from=args.season_from, deductions=dict(args.deduct), **options
    )
    _show(season, args)


def tournament(args: argparse.Namespace) -> None:
    """Give each team's chance of each round of a bracket, with or without groups before it."""
    options = given(args, *_PLAYING, "hosts", "group_legs", "date", "league", "surface")
    if args.results:
        options["results"] = args.results[0] if len(args.results) == 1 else args.results
    _show(kit.simulate_tournament(args.model, args.bracket, args.groups, **options), args)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "odds", odds, "odds 5/4 12/5 9/4")
    parser.add_argument("odds", nargs="+", metavar="PRICE", help="of each outcome: decimal, fractional or American")
    parser.add_argument("--method", metavar="NAME", help="shin (the default), power, normalised or goto")
    parser.add_argument("--style", metavar="NAME", help="decimal, fractional or american; by default the prices say")
    parser.add_argument("--winners", type=int, default=1, metavar="N", help="how many outcomes come true")

    example = "simulate model.kit fixtures.csv --season-from 2026-08-01 -o table.csv"
    parser = _add_playing(add_command(commands, "simulate", simulate, example), results="by default the model's")
    parser.add_argument(
        "fixtures", type=Input, nargs="?", metavar="FIXTURES", help="by default the rest of a double round robin"
    )
    parser.add_argument("--season-from", required=True, metavar="DATE", help="results from then count as played")
    parser.add_argument("--league", metavar="NAME", help="where there are several")
    parser.add_argument("--team", dest="teams", action="append", metavar="NAME", help="of the round robin; repeatable")
    parser.add_argument(
        "--deduct", type=_deduction, action="append", default=[], metavar="TEAM=POINTS", help="repeatable"
    )
    add_layout(parser)

    example = "tournament model.kit bracket.csv --groups groups.csv -o rounds.csv"
    parser = _add_playing(add_command(commands, "tournament", tournament, example), results="of the groups so far")
    parser.add_argument("bracket", type=Input, metavar="BRACKET", help="match, home and away; or a column of teams")
    parser.add_argument("--groups", type=Input, metavar="CSV", help="team and group")
    parser.add_argument("--group-legs", type=int, metavar="N", help="1 neutral match (the default), or 2")
    parser.add_argument("--host", dest="hosts", action="append", metavar="TEAM", help="plays at home; repeatable")
    for name in ("date", "league", "surface"):
        parser.add_argument(f"--{name}", metavar=name.upper(), help="of every match")


def _add_playing(parser: Parser, results: str) -> Parser:
    parser.add_argument("model", type=Input, metavar="MODEL", help="or a table of pairwise chances")
    add_imports(parser)
    parser.add_argument("--results", type=Input, nargs="+", metavar="FILE", help=results)
    parser.add_argument("--points", type=_points, metavar="WIN,DRAW,LOSS", help="default: 3,1,0")
    parser.add_argument(
        "--tie-breaks",
        type=lambda text: [name.strip() for name in text.split(",") if name.strip()],
        metavar="NAMES",
        help="in order, of goal_difference, goals_for, wins, away_goals and head_to_head (default: the first two)",
    )
    parser.add_argument("--runs", type=int, metavar="N", help="default: 100000")
    parser.add_argument("--seed", type=int, metavar="N")
    parser.add_argument("--allow-new", action="store_true", help="forecast unknown teams as newcomers")
    parser.add_argument("--plot", type=Output, metavar="PNG", help="draw the chances")
    parser.add_argument("-o", "--output", type=Output, metavar="CSV", help="write the whole table")
    return parser


def _show(found: Any, args: argparse.Namespace) -> None:
    print(found)
    write_frame(found.table, args.output)
    if args.plot:
        write_plot(found.plot(), args.plot)


def _points(text: str) -> list[float]:
    try:
        points = [float(own) for own in text.split(",")]
    except ValueError:
        points = []
    if len(points) != 3:
        raise argparse.ArgumentTypeError(f"found {text!r}, expected the points of a win, a draw and a loss, as 3,1,0")
    return points


def _deduction(text: str) -> tuple[str, float]:
    team, _, points = text.rpartition("=")
    try:
        return team, float(points)
    except ValueError:
        raise argparse.ArgumentTypeError(f"found {text!r}, expected TEAM=POINTS such as Everton=8") from None
