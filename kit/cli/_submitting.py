"""Commands on submission files."""

import argparse
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import kit

from ._command import Commands, Input, Output, add_command, given, write_plot

_TARGET = "the truth's column, where the submission does not name it"
_JUDGING = ("metric", "kind", "id_column")


class _Names:
    """The names in one of the library's tables. They are read when needed, so that `kit --help` imports no NumPy."""

    def __init__(self, module: str, table: str) -> None:
        self.module, self.table = module, table

    def __iter__(self) -> Iterator[str]:
        return iter(getattr(import_module(self.module), self.table))

    def __str__(self) -> str:
        return ", ".join(self)


def blend(args: argparse.Namespace) -> None:
    """Blend the files of a manifest or a folder, then shift, clip, validate and write."""
    if args.metric is None and args.recipe is None:
        args.usage_error("the following arguments are required: --metric")
    names = "higher_is_better method sharpness public_rows public_ids public_split truth target folds out_of_fold"
    names += " recipe sample allow_odd_members allow_overrides"
    blended = kit.blend(args.manifest, shift=args.shift, clip=dict(args.clip), **given(args, *_JUDGING, *names.split()))
    print(blended)
    if args.output:
        report = blended.save(args.output)
        print(f"wrote {report.name}: valid, {report.rows:,} rows")
    else:
        print("no submission was written; -o writes one")
    if args.save_recipe:
        blended.save_recipe(args.save_recipe)
        print(f"wrote {args.save_recipe}")
    if args.plots:
        for name in blended.plots:
            write_plot(getattr(blended, f"plot_{name}")(), Path(args.plots, f"blend-{name}.png"))


def validate(args: argparse.Namespace) -> int:
    """Judge a submission against the sample as Kaggle would, and report every problem."""
    report = kit.validate(args.submission, args.sample, **given(args, "test", *_JUDGING))
    print(report)
    return 0 if report.ok else 1


def score(args: argparse.Namespace) -> None:
    """Score a submission against known outcomes."""
    print(f"{args.metric} {kit.score(args.submission, args.truth, **given(args, 'target', *_JUDGING))!r}")


def add_commands(commands: Commands) -> None:
    example = "blend manifest.csv --metric log-loss --shift home:draw=0.001 --clip draw=0.125:0.325 -o submission.csv"
    parser = add_command(commands, "blend", blend, example)
    parser.add_argument(
        "manifest",
        type=Input,
        metavar="MANIFEST|FOLDER",
        help="files with their scores, pairs such as oof_X.npy and test_X.npy, or a column for each model",
    )
    add_judging_options(parser, metric_required=False)
    direction = parser.add_mutually_exclusive_group()
    for better in ("higher", "lower"):
        direction.add_argument(
            f"--{better}-is-better",
            dest="higher_is_better",
            action="store_const",
            const=better == "higher",
            help="the direction of a metric that the kit does not know",
        )
    parser.add_argument(
        "--method",
        choices=_Names("kit.blending", "METHODS"),
        metavar="NAME",
        help="%(choices)s (default: leaderboard where the metric allows; with --truth, by cross-validation)",
    )
    parser.add_argument("--public-split", choices=["random", "time"], help="how the public rows were chosen")
    parser.add_argument("--public-rows", type=int, metavar="N", help="how many rows the public leaderboard scores")
    parser.add_argument("--public-ids", type=Input, metavar="CSV", help="which rows it scores, where that is known")
    parser.add_argument(
        "--truth", type=Input, metavar="CSV", help="fit to these outcomes of the members or of their oof files"
    )
    parser.add_argument("--target", metavar="COLUMN", help=_TARGET)
    parser.add_argument("--folds", "--groups", metavar="COLUMN", help="rows that stay together (default: fold, if any)")
    parser.add_argument("--oof", dest="out_of_fold", type=Input, metavar="CSV", help="a column for each model")
    parser.add_argument("--recipe", type=Input, metavar="JSON", help="use a saved recipe")
    parser.add_argument("--save-recipe", type=Output, metavar="JSON")
    parser.add_argument("--plots", metavar="DIR", help="draw weights, correlation and, with --truth, calibration")
    parser.add_argument(
        "--allow-odd-members", action="store_true", help="though inverted, on another scale, or far ahead"
    )
    parser.add_argument(
        "--allow-overrides", action="store_true", help="a member with only some ids replaces the blend's values there"
    )
    parser.add_argument("--sharpness", type=float, metavar="B", help="default: from the gaps between the scores")
    for flag, parse, form in (("--shift", _shift, "FROM:TO=AMOUNT"), ("--clip", _clip, "COLUMN=LOW:HIGH")):
        parser.add_argument(flag, type=parse, action="append", default=[], metavar=form, help="repeatable")
    parser.add_argument("--sample", type=Input, metavar="CSV", help="sets the output's header and order")
    parser.add_argument("-o", "--output", type=Output, metavar="CSV", help="without it, the blend is only described")

    example = "validate submission.csv --sample sample_submission.csv --metric log-loss"
    parser = add_command(commands, "validate", validate, example)
    parser.add_argument("submission", type=Input, metavar="CSV")
    parser.add_argument(
        "--sample", type=Input, required=True, metavar="CSV", help="the competition's sample submission"
    )
    parser.add_argument(
        "--test", type=Input, metavar="CSV", help="the test set, whose ids count in place of the sample's"
    )
    add_judging_options(parser, metric_required=False)

    parser = add_command(commands, "score", score, "score submission.csv --truth outcomes.csv --metric log-loss")
    parser.add_argument("submission", type=Input, metavar="CSV")
    parser.add_argument("--truth", type=Input, required=True, metavar="CSV", help="ids, and true classes or values")
    parser.add_argument("--target", metavar="COLUMN", help=_TARGET)
    add_judging_options(parser, metric_required=True)


def add_judging_options(parser: argparse.ArgumentParser, *, metric_required: bool) -> None:
    metric = parser.add_argument("--metric", required=metric_required, metavar="M", help="%(known)s")
    vars(metric)["known"] = _Names("kit.submissions", "METRIC_NAMES")
    parser.add_argument("--kind", help="binary, multi-class, multi-label, regression or label")
    parser.add_argument(
        "--id-column", metavar="NAME", help="or several, with commas (default: id, or the first columns)"
    )


def _shift(text: str) -> tuple[str, str, float]:
    classes, _, amount = text.rpartition("=")
    try:
        source, target = classes.split(":")
        return source, target, float(amount)
    except ValueError:
        raise argparse.ArgumentTypeError(f"found {text!r}, expected such as home:draw=0.001") from None


def _clip(text: str) -> tuple[str, tuple[float | None, float | None]]:
    column, _, bounds = text.rpartition("=")
    try:
        low, high = (float(bound) if bound else None for bound in bounds.split(":"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"found {text!r}, expected such as draw=0.125:0.325") from None
    return column, (low, high)
