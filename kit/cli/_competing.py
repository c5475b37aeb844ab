"""Commands for whole competitions."""

import argparse
import re
from typing import Any

import kit
from kit._messages import did_you_mean, quote

from ._command import Commands, Input, Output, add_command, given, protect_inputs, write_frame, write_plot

_OWN_OPTIONS = {
    "football": ("seeds", "validation", "convert", "test_from"),
    "march-mania": ("stage", "backtest", "rounds", "plot", "gender", "season"),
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
    if given(args, "gender", "season") and not (args.rounds or args.plot):
        args.usage_error("--gender and --season go with --rounds or --plot")

    if args.simulate:
        print(f"wrote made-up files to {known[name].simulate(args.folder)}")
    elif args.convert:
        print(f"wrote {kit.competitions.Football.convert(args.convert, args.folder, test_from=args.test_from)}")
    # Making files or looking at the past needs no submission, unless one is asked for.
    looking = args.backtest is not None or args.rounds or args.plot or args.validation
    if not args.output and not looking:
        if args.simulate or args.convert:
            return
        args.output = Output("submission.csv")
    if args.output and name == "football":
        args.validation = args.validation or _validation_beside(args.output)

    competition: Any = known[name](args.folder, **given(args, "sample", "seeds", "stage"))
    protect_inputs(args)
    for path in filter(None, (args.output, args.validation, args.rounds)):
        competition.refuse_overwrite(path)
    if args.output:
        print(competition, flush=True)
        print(competition.write_submission(args.output))
    if args.validation:
        print(f"validation log loss: {competition.loss_path['valid'].min():.5f}")
        write_frame(competition.validation, args.validation)
    if args.backtest is not None:
        print(competition.backtest(*args.backtest))
    if args.rounds:
        write_frame(competition.rounds(args.gender, args.season), args.rounds)
    if args.plot:
        write_plot(competition.plot_rounds(args.gender, args.season), args.plot)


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
        help="score past tournaments (default: the last ten)",
    )
    group.add_argument("--rounds", type=Output, metavar="CSV", help="write each team's chance of reaching each round")
    group.add_argument("--plot", type=Output, metavar="PNG", help="draw those chances")
    group.add_argument("--gender", choices=["men", "women"], help="of that bracket (default: men)")
    group.add_argument("--season", type=int, metavar="YEAR", help="of that bracket (default: the last)")


def _seasons(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{4})(?:-(\d{4}))?", text)
    if not found or (found[2] or found[1]) < found[1]:
        raise argparse.ArgumentTypeError(f"found {text!r}, expected a season such as 2024, or 2015-2024")
    return int(found[1]), int(found[2] or found[1])


def _validation_beside(output: str) -> Output:
    return Output(re.sub(r"(?i)(\.csv)?(\.(gz|bz2|xz|zip|parquet))?$", "", output, count=1) + "-validation.csv")
