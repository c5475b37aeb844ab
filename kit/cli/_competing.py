"""Commands for whole competitions."""

import argparse
import re
from typing import Any

import kit
from kit._messages import did_you_mean, quote
from kit._paths import split_table_suffix

from ._command import Commands, Input, Output, add_command, given, protect_inputs, write_frame, write_plot

_INPUTS = ("markets", "market_weight", "features", "overrides")
_REPORTS = ("rounds", "plot", "teams", "changes")
_PRIZE = ("entries", "top", "rivals", "seed")
_OWN_OPTIONS = {
    "football": ("seeds", "validation", "convert", "test_from"),
    "march-mania": (*_INPUTS, "stage", "backtest", "gender", "season", *_REPORTS, "submission", *_PRIZE),
}


def compete(args: argparse.Namespace) -> None:
    """Turn a competition's folder into a validated submission."""
    known, name = kit.competitions.COMPETITIONS, args.name.casefold()
    if name not in known:
        args.usage_error(f"found {quote(args.name)}{did_you_mean(name, known)}, expected {' or '.join(known)}")
    for owner, options in _OWN_OPTIONS.items():
        if owner != name and (foreign := given(args, *options)):
            args.usage_error(f"--{next(iter(foreign)).replace('_', '-')} is an option of {owner}, not of {name}")
    if args.test_from and not args.convert:
        args.usage_error("--test-from goes with --convert")
    if args.simulate and args.convert:
        args.usage_error("found both --simulate and --convert, expected one of them")
    _refuse_idle_options(args)

    if args.simulate:
        print(f"wrote made-up files to {known[name].simulate(args.folder)}")
    elif args.convert:
        print(f"wrote {kit.competitions.Football.convert(args.convert, args.folder, test_from=args.test_from)}")
    # Making files or looking at the past needs no submission, unless one is asked for.
    looking = given(args, "backtest", "rounds", "plot", "teams", "validation")
    if not args.output and (args.entries is not None or args.changes or not looking):
        if args.simulate or args.convert:
            return
        args.output = Output("submission.csv")
    if args.output and name == "football":
        args.validation = args.validation or _validation_beside(args.output)

    competition: Any = known[name](args.folder, **given(args, "sample", "seeds", "stage", *_INPUTS))
    protect_inputs(args)
    for path in filter(None, (args.output, args.validation, args.rounds, args.teams, args.changes)):
        competition.refuse_overwrite(path)
    if args.backtest is not None:
        print(past := competition.backtest(*args.backtest or (None, None), args.gender))
        write_frame(past.games[["ID", "Pred"]], args.output)
    elif args.output and not (args.entries is not None and args.season):
        print(competition, flush=True)
        print(competition.write_submission(args.output))
    if args.validation:
        print(f"validation log loss: {competition.loss_path['valid'].min():.5f}")
        write_frame(competition.validation, args.validation)
    if name == "march-mania":
        _report(competition, args)


def _refuse_idle_options(args: argparse.Namespace) -> None:
    needs = {
        "gender": ("rounds", "plot", "backtest", "entries"),
        "season": ("rounds", "plot", "teams", "entries"),
        "submission": ("rounds", "plot"),
        "market_weight": ("markets",),
        "changes": ("overrides",),
        **dict.fromkeys(_PRIZE[1:], ("entries",)),
    }
    for option, others in needs.items():
        if given(args, option) and not given(args, *others):
            args.usage_error(f"--{option.replace('_', '-')} goes with {' or '.join(f'--{own}' for own in others)}")
    if args.backtest is not None and given(args, "entries", "overrides"):
        args.usage_error("a backtest takes neither --entries nor --overrides")


def _report(march: "kit.competitions.MarchMania", args: argparse.Namespace) -> None:
    if args.changes:
        write_frame(march.changes, args.changes)
    if args.teams:
        print(march.weights(args.season).to_string(float_format="{:.3f}".format, na_rep=""))
        write_frame(march.features(args.season), args.teams)
    if args.rounds:
        write_frame(march.rounds(args.gender, args.season, submission=args.submission), args.rounds)
    if args.plot:
        write_plot(march.plot_rounds(args.gender, args.season, submission=args.submission), args.plot)
    if args.entries is not None:
        print(entries := march.entries(args.entries, **given(args, *_PRIZE[1:], "gender", "season")))
        print(f"wrote {' and '.join(map(str, entries.save(args.output)))}")


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "compete", compete, "compete march-mania input/march-mania -o submission.csv")
    parser.add_argument("name", metavar="NAME", help="football or march-mania")
    parser.add_argument("folder", metavar="DATA_DIR", help="the competition's files, as downloaded")
    parser.add_argument("-o", "--output", type=Output, metavar="CSV", help="default: submission.csv")
    parser.add_argument("--sample", type=Input, metavar="CSV", help="default: the folder's")
    parser.add_argument("--simulate", action="store_true", help="write made-up files to DATA_DIR")

    group = parser.add_argument_group("football")
    group.add_argument("--seeds", type=int, metavar="N", help="how many networks to average (default: 5)")
    group.add_argument(
        "--validation", type=Output, metavar="CSV", help="for the blender (default: OUTPUT-validation.csv)"
    )
    group.add_argument(
        "--convert", type=Input, nargs="+", metavar="RESULTS", help="write your results to DATA_DIR in its layout"
    )
    group.add_argument("--test-from", metavar="DATE", help="with --convert (default: the last fifth of the matches)")

    group = parser.add_argument_group("march-mania")
    group.add_argument("--stage", type=int, choices=[1, 2], help="which sample (default: the later)")
    group.add_argument(
        "--backtest",
        nargs="?",
        const=(),
        type=_seasons,
        metavar="FIRST-LAST",
        help="score past tournaments (default: the last ten); -o then writes their games",
    )
    group.add_argument(
        "--markets", type=Input, nargs="+", metavar="FILE", help="prices of rounds or games, or a season's spreads"
    )
    group.add_argument("--market-weight", type=float, metavar="W", help="from 0 to 1 (default: 0.5)")
    group.add_argument("--features", type=Input, nargs="+", metavar="FILE", help="season, team and your own columns")
    group.add_argument("--teams", type=Output, metavar="CSV", help="write each team's features, and show their weights")
    group.add_argument(
        "--overrides", type=Input, metavar="CSV", help="team, and points, opponent and chance, or reaches"
    )
    group.add_argument("--changes", type=Output, metavar="CSV", help="write each pair that an override changed")
    group.add_argument("--rounds", type=Output, metavar="CSV", help="write each team's chance of reaching each round")
    group.add_argument("--plot", type=Output, metavar="PNG", help="draw those chances")
    group.add_argument("--submission", type=Input, metavar="CSV", help="take those chances from any entry")
    group.add_argument("--gender", choices=["men", "women"], help="default: the men's bracket, and else both")
    group.add_argument("--season", type=int, metavar="YEAR", help="default: the last")
    group.add_argument("--entries", type=int, metavar="N", help="also write N entries that play for a top place")
    group.add_argument("--top", type=float, metavar="SHARE", help="that they aim for (default: 0.01)")
    group.add_argument(
        "--rivals", type=Input, nargs="+", metavar="FILE", help="real submissions (default: made-up ones)"
    )
    group.add_argument("--seed", type=int, metavar="N", help="of the simulated tournaments")


def _seasons(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{4})(?:-(\d{4}))?", text)
    if not found or (found[2] or found[1]) < found[1]:
        raise argparse.ArgumentTypeError(f"found {text!r}, expected a season such as 2024, or 2015-2024")
    return int(found[1]), int(found[2] or found[1])


def _validation_beside(output: str) -> Output:
    return Output(split_table_suffix(output)[0] + "-validation.csv")
