"""Commands from results to forecasts."""

import argparse
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import kit
from kit._display import printable
from kit._messages import KitError, count

from ._command import Commands, Input, Output, Parser, add_command, given, protect_inputs, write_frame, write_plot
from ._settings import add_imports, add_settings, make_models
from ._submitting import add_judging_options

if TYPE_CHECKING:
    import pandas as pd

_SHOWN_ROWS = 5  # of a listing, so that it fits a screen
_FACTS = ["date", "home_team", "away_team", "home_score", "away_score", "neutral"]
_MODELS = "kalman by default; the settings below list the others"


def demo(args: argparse.Namespace) -> None:
    """Run the whole job on a simulated league."""
    kit.demo(args.output, seed=args.seed)


def results(args: argparse.Namespace) -> None:
    """Show how results files are read, their first matches, and some of the rows that are set aside."""
    read = _read_results(args)
    files_by_reading: dict[tuple[str, str], list[str]] = {}
    for file, layout, columns in read.readings:
        used = ", ".join(role if role == header else f"{role}={header}" for role, header in columns.items())
        files_by_reading.setdefault((layout, used), []).append(file)
    lines = [str(read)]
    for (layout, used), files in sorted(files_by_reading.items(), key=lambda item: -len(item[1]))[:_SHOWN_ROWS]:
        lines += [
            "",
            f"{files[0]}{f' and {len(files) - 1:,} more' * (len(files) > 1)}: {layout}",
            textwrap.fill(used, 110, initial_indent="  ", subsequent_indent="  "),
        ]
    if len(files_by_reading) > _SHOWN_ROWS:
        lines.append(f"and {count(len(files_by_reading) - _SHOWN_ROWS, 'further set')} of columns")
    lines += ["", _shown(read.matches[_FACTS].head(_SHOWN_ROWS))]
    if len(read.set_aside):
        few = read.set_aside.groupby("reason").head(_SHOWN_ROWS)
        lines += ["", f"set aside ({len(few):,} of {len(read.set_aside):,}; --set-aside writes all):", _shown(few)]
    print(printable("\n".join(lines)))
    write_frame(read.matches, args.output)
    write_frame(read.set_aside, args.set_aside)


def fit(args: argparse.Namespace) -> None:
    """Fit a model, report its losses, and save it."""
    splits = given(args, "valid_from", "test_from", "valid_fraction", "test_fraction")
    (model,) = make_models(args, [args.model])
    model.fit(_read_results(args, [model]), **splits).save(args.output)
    print(model, f"wrote {args.output}", sep="\n")


def update(args: argparse.Namespace) -> None:
    """Add new results to a saved model, without a refit."""
    from kit.tables import ChangedMeanwhile

    model = kit.load_model(args.model)
    new = _read_results(args, [model], known=model.results_)
    while True:
        try:
            model.update(new).save(args.output)
            break
        except ChangedMeanwhile:  # another update got there first, so this one builds on it
            model = kit.load_model(args.model)
    print(model.results_, f"wrote {args.output}", sep="\n")


def ratings(args: argparse.Namespace) -> None:
    """Show a model's ratings, and plot their history."""
    model = kit.load_model(args.model)
    table = model.ratings_
    shown = _of_teams(table, model, args)
    for heading, rows in (("", shown[shown["active"]]), ("\nno match in the last year:\n", shown[~shown["active"]])):
        if len(rows):
            print(heading + rows.drop(columns="active").reset_index().to_string(index=False, float_format=_rounded))
    write_frame(table, args.output)
    if args.plot:
        write_plot(model.plot_ratings(args.team), args.plot)


def embeddings(args: argparse.Namespace) -> None:
    """Show the teams' vectors of an embeddings or relational model, map them, and write its rule weights."""
    from kit.models import Relational, TeamEmbeddings

    model = kit.load_model(args.model)
    if not isinstance(model, TeamEmbeddings):
        raise KitError(f"{args.model}: found the model {model.name}, expected embeddings or relational")
    table = model.embeddings_
    print(_of_teams(table, model, args).reset_index().to_string(index=False, float_format=_rounded))
    if isinstance(model, Relational):
        print("", model.predicate_weights_.reset_index().to_string(index=False, float_format=_rounded), sep="\n")
    write_frame(table, args.output)
    write_frame(model.rule_weights_, args.rules)
    if args.plot:
        ax = model.plot_embeddings(args.team, dimensions=args.dimensions)
        write_plot(ax, args.plot)


def predict(args: argparse.Namespace) -> None:
    """Add probabilities to a table of fixtures or, with --sample, write them as a submission."""
    forecasts = kit.load_model(args.model).predict(
        args.fixtures,
        details=args.details,
        allow_new=args.allow_new,
        markets=_markets(args),
        **layout_options(args),
    )
    if args.output is None:
        print(forecasts.to_string(index=False, float_format="{:.4f}".format))
    elif args.sample is None:
        write_frame(forecasts, args.output)
    else:
        print(
            kit.write_submission(
                forecasts, args.output, sample=args.sample, **given(args, "metric", "kind", "id_column")
            )
        )


def backtest(args: argparse.Namespace) -> None:
    """Forecast past matches from earlier dates only, and compare models, the prior and any odds."""
    models = make_models(args, args.model or [None])
    read = _read_results(args, models)
    run = kit.backtest(read, models, start=args.start, end=args.end, refit=args.refit, markets=_markets(args))
    print(read, run, sep="\n")
    if args.by_season:
        print(run.by_season().to_string(float_format="{:.4f}".format, na_rep=""))
    write_frame(run.forecasts, args.output)
    if args.plot:
        write_plot(run.plot_calibration(), args.plot)
    if args.plot_seasons:
        write_plot(run.plot_seasons(), args.plot_seasons)


def features(args: argparse.Namespace) -> None:
    """Write each match beside what a model knew before it, to train another model on."""
    (model,) = make_models(args, [args.model])
    read = _read_results(args, [model])
    # Shots and odds stay behind: a model that trained on a match's own shots would be reading its result.
    write_frame(read.matches[_FACTS].join(model.features(read)), args.output)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "demo", demo, "demo -o kit-demo")
    parser.add_argument("-o", "--output", default="kit-demo", metavar="DIR", help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="of the simulated league")

    parser = add_command(commands, "results", results, "results seasons/*.csv --set-aside dropped.csv")
    _add_results(parser)
    parser.add_argument("-o", "--output", type=Output, metavar="CSV", help="write the matches in the kit's layout")
    parser.add_argument("--set-aside", type=Output, metavar="CSV", help="write the rows that are set aside")

    parser = add_command(commands, "fit", fit, "fit results.csv --test-from 2024-07-01 -o model.kit")
    _add_results(parser)
    _add_model(parser, help=_MODELS)
    for flag, name in (("valid", "validation"), ("test", "test")):
        either = parser.add_mutually_exclusive_group()
        either.add_argument(f"--{flag}-from", metavar="DATE", help=f"first date of the {name} matches")
        either.add_argument(f"--{flag}-fraction", type=float, metavar="F", help=f"share of {name} matches")
    parser.add_argument("-o", "--output", type=Output, required=True, metavar="MODEL")

    parser = add_command(commands, "update", update, "update model.kit this-week.csv -o model.kit")
    parser.add_argument("model", metavar="MODEL")
    add_imports(parser)
    _add_results(parser)
    parser.add_argument(
        "-o", "--output", type=Output, required=True, metavar="MODEL", help="may be the model that is read"
    )

    parser = add_command(commands, "ratings", ratings, "ratings model.kit --top 10 --plot ratings.png")
    _add_team_table(parser, plot="draw the rating history")

    parser = add_command(commands, "embeddings", embeddings, "embeddings model.kit --plot teams.png -o teams.csv")
    _add_team_table(parser, plot="draw a labelled map of the teams")
    parser.add_argument("--dimensions", type=int, nargs=2, metavar="N", help="those of the map (default: 1 2)")
    parser.add_argument("--rules", type=Output, metavar="CSV", help="write the rule weights")

    parser = add_command(commands, "predict", predict, "predict model.kit fixtures.csv -o forecasts.csv")
    parser.add_argument("model", type=Input, metavar="MODEL")
    add_imports(parser)
    parser.add_argument(
        "fixtures", type=Input, metavar="FIXTURES", help="home and away teams; optionally date and neutral"
    )
    add_layout(parser)
    parser.add_argument("--details", action="store_true", help="add expected scores and both sides' ratings")
    _add_markets(parser)
    parser.add_argument(
        "--allow-new", action="store_true", help="forecast unknown teams as newcomers, and allow unknown leagues"
    )
    parser.add_argument(
        "--sample", type=Input, metavar="CSV", help="write a validated submission in this sample's shape"
    )
    add_judging_options(parser, metric_required=False)
    parser.add_argument("-o", "--output", type=Output, metavar="CSV", help="without it, the forecasts are shown")

    parser = add_command(commands, "backtest", backtest, "backtest results.csv --from 2020-07-01 -o past.csv")
    _add_results(parser)
    _add_model(parser, action="append", default=[], help=f"{_MODELS}; repeatable")
    parser.add_argument("--from", dest="start", required=True, metavar="DATE", help="first date to forecast")
    parser.add_argument("--to", dest="end", metavar="DATE", help="last date to forecast")
    parser.add_argument("--no-refit", dest="refit", action="store_false", help="keep the parameters of --from")
    parser.add_argument("-o", "--output", type=Output, metavar="CSV", help="write the first model's forecasts")
    _add_markets(parser)
    parser.add_argument("--by-season", action="store_true", help="show each season's scores")
    parser.add_argument("--plot", type=Output, metavar="PNG", help="draw the calibration")
    parser.add_argument("--plot-seasons", type=Output, metavar="PNG", help="draw each season's scores")

    parser = add_command(commands, "features", features, "features results.csv -o features.csv")
    _add_results(parser)
    _add_model(parser, help=_MODELS)
    parser.add_argument("-o", "--output", type=Output, required=True, metavar="CSV")


def _add_team_table(parser: argparse.ArgumentParser, plot: str) -> None:
    parser.add_argument("model", type=Input, metavar="MODEL")
    add_imports(parser)
    parser.add_argument("--top", type=int, metavar="N", help="show only the best N")
    parser.add_argument("--team", action="append", metavar="NAME", help="show and plot this team; repeatable")
    parser.add_argument("--plot", type=Output, metavar="PNG", help=plot)
    parser.add_argument("-o", "--output", type=Output, metavar="CSV", help="write the whole table")


def _add_results(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Input, nargs="+", metavar="RESULTS", help="files, folders or patterns")
    add_layout(parser)


def add_layout(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--column",
        type=_role_and_name,
        action="append",
        default=[],
        metavar="ROLE=NAME",
        help="name a column that the kit does not find, such as home_team=Host, or PTS#2 for a second PTS; repeatable",
    )
    parser.add_argument("--date-format", metavar="FORMAT", help="day-first, month-first or a strptime pattern")
    parser.add_argument("--encoding", metavar="NAME", help="of files that are not UTF-8, such as cp1250")


def layout_options(args: argparse.Namespace) -> dict[str, Any]:
    return {"columns": dict(args.column), "date_format": args.date_format, "encoding": args.encoding}


def _add_markets(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("markets", "Lines and scores are repeatable, and replace the usual ones.")
    group.add_argument("--markets", action="store_true", help="add over_2.5, both_score and the other usual bets")
    group.add_argument("--total", dest="totals", type=float, action="append", metavar="LINE", help="such as 2.75")
    group.add_argument(
        "--handicap", dest="handicaps", type=float, action="append", metavar="LINE", help="the home side's, as -0.25"
    )
    group.add_argument("--score", dest="scores", action="append", metavar="H-A", help="an exact score, such as 3-1")


def _markets(args: argparse.Namespace) -> "bool | kit.Markets":
    lines = given(args, "totals", "handicaps", "scores")
    return kit.Markets(**lines) if lines else args.markets


def _add_model(parser: Parser, **model_option: Any) -> None:
    parser.add_argument("--model", metavar="NAME", **model_option)
    add_imports(parser)
    parser.prepare = add_settings


def _role_and_name(text: str) -> tuple[str, str]:
    role, equals, name = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"found {text!r}, expected ROLE=NAME such as home_team=Host")
    return role.strip(), name


def _read_results(args: argparse.Namespace, models: Sequence["kit.Model"] = (), **options: Any) -> "kit.Results":
    options |= layout_options(args)
    read = kit.models.read_for(models, args.results, **options) if models else kit.read_results(args.results, **options)
    protect_inputs(args, read.files)
    return read


def _of_teams(table: "pd.DataFrame", model: "kit.Model", args: argparse.Namespace) -> "pd.DataFrame":
    """The rows that --team and --top ask for."""
    shown = table.loc[table.index.isin(model.history(args.team)["team"])] if args.team else table
    return shown.iloc[: args.top]


def _shown(rows: "pd.DataFrame") -> str:
    return rows.to_string(index=False, float_format="{:g}".format, na_rep="")


def _rounded(value: float) -> str:
    return f"{value:.{0 if abs(value) >= 20 else 2}f}"
