"""Commands for the Kaggle round trip."""

import argparse
from typing import Any

import kit

from ._command import Commands, add_command, given
from ._submitting import add_judging_options

_ACCELERATORS = ("cpu", "gpu", "tpu")


def runtime(args: argparse.Namespace) -> None:
    """Show where this runs, on which accelerator, and where its files are."""
    print(kit.runtime(args.require))


def bundle(args: argparse.Namespace) -> None:
    """Build the dataset folder of the kit, or of a manifest's members, your code or wheels."""
    options = given(args, "owner", "slug", "manifest", "code", "wheels")
    built = kit.kaggle.bundle(args.output, files=args.file, **options)
    print(f"{built.folder}: the dataset {built.dataset}, stamp {built.stamp}")
    if built.holds != "data":
        print(f"\nA notebook imports the {built.holds} from it after these lines:\n\n{built.loader}")


def new(args: argparse.Namespace) -> None:
    """Start a kernel in a new folder."""
    print(f"made {kit.kaggle.new_kernel(args.kernel, competition=args.competition, script=args.script)}")


def rehearse(args: argparse.Namespace) -> None:
    """Run a kernel here as Kaggle would, and validate its output."""
    options = given(args, "input", "sample", "rerun", "layout", "python", "owner", "time_limit")
    print(kit.kaggle.rehearse(args.kernel, **options))


def push(args: argparse.Namespace) -> None:
    """Upload the kit and your code, run a kernel on Kaggle, and fetch and validate its output."""
    options = given(args, "owner", "accelerator", "input", "sample", "dry_run", "force", "time_limit")
    if (report := kit.kaggle.push(args.kernel, client=_client(args), **options)) is not None:
        print(report)


def fetch(args: argparse.Namespace) -> None:
    """Follow a kernel's last pushed run again, and fetch and validate its output."""
    print(kit.kaggle.fetch(args.kernel, client=_client(args), **given(args, "time_limit")))


def submit(args: argparse.Namespace) -> None:
    """Validate and submit a file or a pushed kernel, and add it to the manifest with its score."""
    options = given(args, "message", "sample", "metric", "kind", "id_column", "manifest", "force", "time_limit")
    options |= given(args, "test", "check")
    print(kit.kaggle.submit(args.entry, args.competition, client=_client(args), **options))


def scores(args: argparse.Namespace) -> None:
    """Add earlier submissions to the manifest, and refresh the scores that have changed."""
    added = kit.kaggle.pull_scores(args.competition, manifest=args.manifest, client=_client(args))
    print("\n".join(map(str, added)) or "found no new submission, and no score that has changed")


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "runtime", runtime, "runtime --require gpu")
    parser.add_argument("--require", choices=_ACCELERATORS, help="fail unless JAX sees this accelerator")

    group = commands.add_parser(
        "kaggle", help="Bundle, rehearse, push and submit.", epilog="example: kit kaggle new mine"
    )
    commands = group.add_subparsers(title="commands", metavar="COMMAND", required=True)

    parser = add_command(commands, "bundle", bundle, "kaggle bundle --owner USER -o bundle")
    _add(parser, "--owner")
    parser.add_argument("--manifest", metavar="CSV", help="bundle this manifest and its members, not the kit")
    parser.add_argument("--file", action="append", default=[], help="bundle this file, not the kit; repeatable")
    parser.add_argument("--code", action="append", metavar="PATH", help="bundle this module or package; repeatable")
    parser.add_argument(
        "--wheel", dest="wheels", action="append", metavar="FILE|NAME==VERSION", help="bundle this wheel; repeatable"
    )
    parser.add_argument("--slug", help="default: matchday-kit, or matchday-members, -code or -wheels")
    parser.add_argument("-o", "--output", required=True, metavar="DIR", help="new, empty, or an earlier bundle")

    parser = add_command(commands, "new", new, "kaggle new kernels/mine --competition SLUG")
    _add(parser, "kernel")
    parser.add_argument("-c", "--competition", metavar="SLUG", help="attach this competition's files")
    parser.add_argument("--script", action="store_true", help="make a script, and not a notebook")

    parser = add_command(commands, "rehearse", rehearse, "kaggle rehearse kernels/elo --rerun")
    _add(parser, "kernel", "--input", "--sample", "--owner", "--time-limit")
    parser.add_argument("--rerun", action="store_true", help="imitate the scoring run: other ids, and more rows")
    layouts = ["nested", "flat", "organization"]
    parser.add_argument("--layout", choices=layouts, help="how inputs are mounted (default: nested)")
    parser.add_argument("--python", metavar="PATH", help="the interpreter that runs the kernel")

    parser = add_command(commands, "push", push, "kaggle push kernels/elo --accelerator gpu")
    _add(parser, "kernel", "--input", "--sample", "--owner", "--time-limit", *_PATIENCE)
    parser.add_argument("--accelerator", type=str.lower, choices=_ACCELERATORS, help="in place of the metadata's")
    parser.add_argument("--dry-run", action="store_true", help="check and build everything, and send nothing")
    parser.add_argument("--force", action="store_true", help="replace a kernel that was edited on Kaggle")

    parser = add_command(commands, "fetch", fetch, "kaggle fetch kernels/elo")
    _add(parser, "kernel", "--time-limit", *_PATIENCE)

    example = "kaggle submit submission.csv -c SLUG --sample sample_submission.csv -m 'first blend'"
    parser = add_command(commands, "submit", submit, example)
    parser.add_argument("entry", metavar="FILE|KERNEL", help="a kernel's folder submits its last pushed version")
    parser.add_argument("-c", "--competition", required=True, metavar="SLUG")
    parser.add_argument("-m", "--message", help="the submission's description, and its note in the manifest")
    _add(parser, "--sample", "--manifest", "--time-limit", *_PATIENCE)
    add_judging_options(parser, metric_required=False)
    parser.add_argument("--test", metavar="CSV", help="the test set, whose ids count in place of the sample's")
    parser.add_argument("--no-validate", dest="check", action="store_false", help="send a file that you know is right")
    parser.add_argument("--force", action="store_true", help="submit a file that has been scored already")

    parser = add_command(commands, "scores", scores, "kaggle scores SLUG")
    parser.add_argument("competition", metavar="SLUG")
    _add(parser, "--manifest", *_PATIENCE)


_PATIENCE = ("--poll-interval", "--call-limit")
_SHARED: dict[str, dict[str, Any]] = {
    "kernel": {"metavar": "KERNEL", "help": "a folder with a notebook or a script, and kernel-metadata.json"},
    "--owner": {"metavar": "USER", "help": "default: the Kaggle client's user"},
    "--input": {"metavar": "DIR", "help": "local copies of the kernel's sources, a folder for each (default: input)"},
    "--sample": {"metavar": "CSV", "help": "the sample to validate against; a kernel finds its own"},
    "--manifest": {"metavar": "CSV", "help": "default: submissions/SLUG/manifest.csv"},
    "--time-limit": {"type": float, "metavar": "SECONDS", "help": "for each wait (default: 3600)"},
    "--poll-interval": {"type": float, "metavar": "SECONDS", "help": "between two looks at Kaggle (default: 10)"},
    "--call-limit": {"type": float, "metavar": "SECONDS", "help": "for one answer from Kaggle (default: 120)"},
}


def _add(parser: argparse.ArgumentParser, *names: str) -> None:
    for name in names:
        parser.add_argument(name, **_SHARED[name])


def _client(args: argparse.Namespace) -> "kit.kaggle.Client":
    return kit.kaggle.Client(**given(args, "poll_interval", "call_limit"))
