"""Commands from results to forecasts."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import kit
from kit._messages import KitError, count

from ._command import Commands, add_command, given
from ._submitting import add_judging_options

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_SHOWN_ROWS = 20
_MODELS = "kalman (the default), elo, embeddings, relational or prior"
# Each setting's flag, and the models that take it.
_SETTINGS = {
    "rule": ("--rule", ["elo"]),
    "covariates": ("--covariate", ["kalman"]),
    "size": ("--size", ["embeddings", "relational"]),
    "years": ("--years", ["embeddings", "relational"]),
    "predicates": ("--predicates", ["relational"]),
}


def demo(args: argparse.Namespace) -> None:
    """Run the whole job on a simulated league."""
    kit.demo(args.output, seed=args.seed)


def results(args: argparse.Namespace) -> None:
    """Show what is read from results files, and list the rows that are set aside."""
    read = _read_results(args)
    print(read)
    if len(read.set_aside):
        print(read.set_aside.to_string(index=False, max_rows=_SHOWN_ROWS if args.set_aside else None))
    _write(read.matches, args.output, *read.files)
    _write(read.set_aside, args.set_aside, *read.files, args.output)


def fit(args: argparse.Namespace) -> None:
    """Fit a model, report its losses, and save it."""
    splits = given(args, "valid_from", "test_from", "valid_fraction", "test_fraction")
    (model,) = _make_models(args, [args.model])
    model.fit(_read_results(args, model.covariates, args.output), **splits).save(args.output)
    print(model, f"wrote {args.output}", sep="\n")


def update(args: argparse.Namespace) -> None:
    """Add new results to a saved model, without a refit."""
    model = kit.load_model(args.model)
    model.update(_read_results(args, model.covariates))
    model.save(args.output)
    print(model.results_, f"wrote {args.output}", sep="\n")


def ratings(args: argparse.Namespace) -> None:
    """Show a model's ratings, and plot their history."""
    model = kit.load_model(args.model)
    table = model.ratings_
    print(_of_teams(table, model, args).reset_index().to_string(index=False, float_format=_rounded))
    _write(table, args.output, args.model)
    if args.plot:
        _plot(model.plot_ratings(args.team), args.plot, args.model)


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
    _write(table, args.output, args.model)
    _write(model.rule_weights_, args.rules, args.model, args.output)
    if args.plot:
        ax = model.plot_embeddings(args.team, dimensions=args.dimensions)
        _plot(ax, args.plot, args.model, args.output, args.rules)


def predict(args: argparse.Namespace) -> None:
    """Add probabilities to a table of fixtures or, with --sample, write them as a submission."""
    from kit.tables import refuse_overwrite

    forecasts = kit.load_model(args.model).predict(
        args.fixtures,
        details=args.details,
        allow_new=args.allow_new,
        columns=dict(args.column),
        date_format=args.date_format,
    )
    if args.output is None:
        print(forecasts.to_string(index=False, float_format="{:.4f}".format))
    elif args.sample is None:
        _write(forecasts, args.output, args.model, args.fixtures)
    else:
        refuse_overwrite(args.output, [args.model, args.fixtures])
        print(
            kit.write_submission(
                forecasts, args.output, sample=args.sample, **given(args, "metric", "kind", "id_column")
            )
        )


def backtest(args: argparse.Namespace) -> None:
    """Forecast past matches from earlier dates only, and compare models, the prior and any odds."""
    models = _make_models(args, args.model or [None])
    read = _read_results(args, args.covariates or (), args.output, args.plot, args.plot_seasons)
    run = kit.backtest(read, models, start=args.start, end=args.end, refit=args.refit)
    print(read, run, sep="\n")
    if args.by_season:
        print(run.by_season().to_string(float_format="{:.4f}".format, na_rep=""))
    _write(run.forecasts, args.output, *read.files)
    if args.plot:
        _plot(run.plot_calibration(), args.plot, *read.files, args.output)
    if args.plot_seasons:
        _plot(run.plot_seasons(), args.plot_seasons, *read.files, args.output, args.plot)


def features(args: argparse.Namespace) -> None:
    """Write each match beside what a model knew before it, to train another model on."""
    (model,) = _make_models(args, [args.model])
    read = _read_results(args, model.covariates, args.output)
    # Shots and odds stay behind: a model that trained on a match's own shots would be reading its result.
    facts = read.matches[["date", "home_team", "away_team", "home_score", "away_score", "neutral"]]
    _write(facts.join(model.features(read)), args.output, *read.files)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "demo", demo, "demo -o kit-demo")
    parser.add_argument("-o", "--output", default="kit-demo", metavar="DIR", help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="of the simulated league")

    parser = add_command(commands, "results", results, "results seasons/*.csv --set-aside dropped.csv")
    _add_results(parser)
    parser.add_argument("-o", "--output", metavar="CSV", help="write the matches in the kit's layout")
    parser.add_argument("--set-aside", metavar="CSV", help="write the rows that are set aside")

    parser = add_command(commands, "fit", fit, "fit results.csv --test-from 2024-07-01 -o model.kit")
    _add_results(parser)
    _add_model(parser, help=_MODELS)
    for flag, name in (("valid", "validation"), ("test", "test")):
        either = parser.add_mutually_exclusive_group()
        either.add_argument(f"--{flag}-from", metavar="DATE", help=f"first date of the {name} matches")
        either.add_argument(f"--{flag}-fraction", type=float, metavar="F", help=f"share of {name} matches")
    parser.add_argument("-o", "--output", required=True, metavar="MODEL")

    parser = add_command(commands, "update", update, "update model.kit this-week.csv -o model.kit")
    parser.add_argument("model", metavar="MODEL")
    _add_results(parser)
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="may be the model that is read")

    parser = add_command(commands, "ratings", ratings, "ratings model.kit --top 10 --plot ratings.png")
    _add_team_table(parser, plot="draw the rating history")

    parser = add_command(commands, "embeddings", embeddings, "embeddings model.kit --plot teams.png -o teams.csv")
    _add_team_table(parser, plot="draw a labelled map of the teams")
    parser.add_argument("--dimensions", type=int, nargs=2, metavar="N", help="those of the map (default: 1 2)")
    parser.add_argument("--rules", metavar="CSV", help="write the rule weights")

    parser = add_command(commands, "predict", predict, "predict model.kit fixtures.csv -o forecasts.csv")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("fixtures", metavar="FIXTURES", help="home and away teams; optionally date and neutral")
    _add_layout(parser)
    parser.add_argument("--details", action="store_true", help="add expected scores and both sides' ratings")
    parser.add_argument("--allow-new", action="store_true", help="forecast unknown teams as newcomers")
    parser.add_argument("--sample", metavar="CSV", help="write a validated submission in this sample's shape")
    add_judging_options(parser, metric_required=False)
    parser.add_argument("-o", "--output", metavar="CSV", help="without it, the forecasts are shown")

    parser = add_command(commands, "backtest", backtest, "backtest results.csv --from 2020-07-01 -o past.csv")
    _add_results(parser)
    _add_model(parser, action="append", default=[], help=f"{_MODELS}; repeatable")
    parser.add_argument("--from", dest="start", required=True, metavar="DATE", help="first date to forecast")
    parser.add_argument("--to", dest="end", metavar="DATE", help="last date to forecast")
    parser.add_argument("--no-refit", dest="refit", action="store_false", help="keep the parameters of --from")
    parser.add_argument("-o", "--output", metavar="CSV", help="write the first model's forecasts")
    parser.add_argument("--by-season", action="store_true", help="show each season's scores")
    parser.add_argument("--plot", metavar="PNG", help="draw the calibration")
    parser.add_argument("--plot-seasons", metavar="PNG", help="draw each season's scores")

    parser = add_command(commands, "features", features, "features results.csv -o features.csv")
    _add_results(parser)
    _add_model(parser, help=_MODELS)
    parser.add_argument("-o", "--output", required=True, metavar="CSV")


def _add_team_table(parser: argparse.ArgumentParser, plot: str) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("--top", type=int, metavar="N", help="show only the best N")
    parser.add_argument("--team", action="append", metavar="NAME", help="show and plot this team; repeatable")
    parser.add_argument("--plot", metavar="PNG", help=plot)
    parser.add_argument("-o", "--output", metavar="CSV", help="write the whole table")


def _add_results(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", nargs="+", metavar="RESULTS", help="files, folders or patterns")
    _add_layout(parser)


def _add_layout(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--column",
        type=_role_and_name,
        action="append",
        default=[],
        metavar="ROLE=NAME",
        help="name a column that the kit does not find, such as home_team=Host; repeatable",
    )
    parser.add_argument("--date-format", metavar="FORMAT", help="day-first, month-first or a strptime pattern")


def _add_model(parser: argparse.ArgumentParser, **model_option: Any) -> None:
    parser.add_argument("--model", metavar="NAME", **model_option)
    parser.add_argument(
        "--covariate", dest="covariates", action="append", metavar="COLUMN", help="for kalman; repeatable"
    )
    parser.add_argument(
        "--draws",
        action=argparse.BooleanOptionalAction,
        help="whether to forecast draws (default: if the results hold any); without, a tie is half a win",
    )
    parser.add_argument("--rule", choices=["zero-sum", "notebook"], help="Elo's update (default: zero-sum)")
    parser.add_argument("--size", type=int, metavar="N", help="dimensions of an embedding (default: 3)")
    parser.add_argument("--years", type=float, metavar="N", help="history for embeddings and relational (default: 5)")
    parser.add_argument(
        "--predicates",
        action="append",
        metavar="NAME,...",
        help="for relational: all (the default), paper, or some of win, draw, loss, scored, conceded, "
        "goal_difference and recency",
    )


def _role_and_name(text: str) -> tuple[str, str]:
    role, _, name = text.partition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"found {text!r}, expected ROLE=NAME such as home_team=Host")
    return role.strip(), name


def _read_results(args: argparse.Namespace, covariates: Sequence[str] = (), *outputs: str | None) -> "kit.Results":
    """An output that would replace one of the files is refused now, before the long work."""
    from kit.tables import refuse_overwrite

    read = kit.read_results(
        args.results, columns=dict(args.column), date_format=args.date_format, covariates=covariates
    )
    for path in filter(None, outputs):
        refuse_overwrite(path, read.files)
    return read


def _make_models(args: argparse.Namespace, chosen: Sequence[str | None]) -> list["kit.Model"]:
    """Each setting goes to the models that take it, of which there must be one."""
    from kit.models import DEFAULT_MODEL, make_model

    names = [(name or DEFAULT_MODEL).casefold() for name in chosen]
    models = [
        make_model(name, **given(args, "draws", *(key for key, (_, owners) in _SETTINGS.items() if name in owners)))
        for name in names
    ]
    for flag, owners in map(_SETTINGS.__getitem__, given(args, *_SETTINGS)):
        if not set(names) & set(owners):
            raise KitError(f"{flag} is a setting of {' and '.join(owners)}, not of {' or '.join(names)}")
    return models


def _of_teams(table: "pd.DataFrame", model: "kit.Model", args: argparse.Namespace) -> "pd.DataFrame":
    """The rows that --team and --top ask for."""
    shown = table.loc[table.index.isin(model.history(args.team)["team"])] if args.team else table
    return shown.iloc[: args.top]


def _rounded(value: float) -> str:
    return f"{value:.{0 if abs(value) >= 20 else 2}f}"


def _plot(ax: "Axes", path: str, *inputs: str | None) -> None:
    from kit._plotting import save_plot
    from kit.tables import refuse_overwrite

    refuse_overwrite(path, inputs)
    save_plot(ax, path)
    print(f"wrote {path}")


def _write(frame: "pd.DataFrame", path: str | None, *inputs: str | Path | None) -> None:
    from kit.tables import refuse_overwrite, write_table

    if path is not None:
        refuse_overwrite(path, inputs)
        write_table(frame, path)
        print(f"wrote {count(len(frame), 'row')} to {path}")
