"""Commands of the ball simulator."""

import argparse

import kit

from ._command import Commands, Input, Output, add_command, given, protect_inputs, write_frame, write_plot

_FIELD_PLOTS = {"field": "plot", "over-time": "plot_over_time", "stationary": "plot_stationary"}
_GAME_PLOTS = {
    "scores": "plot_scores",
    "goal-difference": "plot_goal_difference",
    "heat-map": "plot_heat_map",
    "game": "plot_game",
}
_EVENTS = "a StatsBomb or Wyscout folder, Wyscout's events_NAME.json, or a flat table"


def events(args: argparse.Namespace) -> None:
    """Read events, check their goals against the scores, and save them as one flat table."""
    read = _read_events(args)
    print(read)
    if len(read.mismatches):
        print(
            read.mismatches.drop(columns=["neutral", "home_shots", "away_shots"]).to_string(float_format="{:g}".format)
        )
    if args.output:
        read.save(args.output)
        print(f"wrote {args.output}")


def season(args: argparse.Namespace) -> None:
    """Write the events of a simulated season, to try the other commands on."""
    made_up = kit.pitch.simulate_season(**given(args, "teams", "seed"))
    made_up.save(args.output)
    print(made_up, f"wrote {args.output}", sep="\n")


def fit(args: argparse.Namespace) -> None:
    """Fit each team's fields and the sub-models, and save them."""
    model = _make_model(args)
    read = _read_events(args)
    model.fit(read.before(args.before) if args.before else read).save(args.output)
    print(model, model.ratings_.to_string(float_format="{:.2f}".format), f"wrote {args.output}", sep="\n")


def simulate(args: argparse.Namespace) -> None:
    """Play one match many times, and show the chances and the likeliest scores."""
    played = _simulate(args)
    print(played)
    write_frame(played.games, args.output)


def predict(args: argparse.Namespace) -> None:
    """Add the chances of home, draw and away to a table of fixtures."""
    options = given(args, "games", "steps", "seed", "details", "allow_new", "date_format")
    forecasts = kit.pitch.load_model(args.model).predict(args.fixtures, **options)
    if args.output is None:
        print(forecasts.to_string(index=False, float_format="{:.4f}".format))
    write_frame(forecasts, args.output)


def plot(args: argparse.Namespace) -> None:
    """Draw one side's field against the other's defence, or their simulated games."""
    for flag, kinds in {"minute": ("field", "stationary"), "side": tuple(_FIELD_PLOTS), "game": ("game",)}.items():
        if getattr(args, flag) is not None and args.show not in kinds:
            args.usage_error(f"--{flag} goes with --show {' or '.join(kinds)}")
    options = given(args, "minute", "game")
    if args.show in _FIELD_PLOTS:
        side = args.side or "home"
        teams = (args.home, args.away) if side == "home" else (args.away, args.home)
        field = kit.pitch.load_model(args.model).field(*teams, venue="neutral" if args.neutral else side)
        ax = getattr(field, _FIELD_PLOTS[args.show])(toward="right" if side == "home" else "left", **options)
    else:
        ax = getattr(_simulate(args), _GAME_PLOTS[args.show])(**options)
    write_plot(ax, args.output)


def backtest(args: argparse.Namespace) -> None:
    """Forecast past matches from earlier dates only, against team averages and a Poisson regression."""
    model = _make_model(args)
    run = kit.pitch.backtest(_read_events(args), model, **given(args, "start", "end", "games", "steps", "seed"))
    print(run)
    write_frame(run.forecasts, args.output)


def serve(args: argparse.Namespace) -> None:
    """Open the web app, to this computer alone."""
    kit.pitch.serve(kit.pitch.load_model(args.model) if args.model else None, **given(args, "port"))


def add_commands(commands: Commands) -> None:
    group = commands.add_parser(
        "pitch", help="Fit potential fields to events, and simulate matches.", epilog="example: kit pitch serve"
    )
    commands = group.add_subparsers(title="commands", metavar="COMMAND", required=True)

    parser = add_command(commands, "events", events, "pitch events wyscout/ -o events.parquet")
    _add_events(parser)
    parser.add_argument("-o", "--output", type=Output, metavar="TABLE", help="Parquet or CSV, by its suffix")

    parser = add_command(commands, "season", season, "pitch season --teams 6 -o events.parquet")
    parser.add_argument("--teams", type=int, metavar="N", help="an even number (default: 8)")
    parser.add_argument("--seed", type=int)
    parser.add_argument("-o", "--output", type=Output, required=True, metavar="TABLE")

    parser = add_command(commands, "fit", fit, "pitch fit events.parquet -o pitch.kit")
    _add_events(parser)
    _add_settings(parser)
    parser.add_argument("--before", metavar="DATE", help="learn only from earlier dates")
    parser.add_argument("-o", "--output", type=Output, required=True, metavar="MODEL")

    parser = add_command(commands, "simulate", simulate, "pitch simulate pitch.kit Arsenal Chelsea")
    _add_match(parser)
    parser.add_argument("-o", "--output", type=Output, metavar="CSV", help="write each game's goals and shots")

    parser = add_command(commands, "predict", predict, "pitch predict pitch.kit fixtures.csv -o forecasts.csv")
    parser.add_argument("model", type=Input, metavar="MODEL")
    parser.add_argument(
        "fixtures", type=Input, metavar="FIXTURES", help="home and away teams; optionally date and neutral"
    )
    _add_date_format(parser)
    _add_run(parser)
    parser.add_argument("--details", action="store_true", help="add the mean goal difference, goals and shots")
    parser.add_argument("--allow-new", action="store_true", help="play unknown teams as the league's average")
    parser.add_argument("-o", "--output", type=Output, metavar="CSV", help="without it, the forecasts are shown")

    parser = add_command(commands, "plot", plot, "pitch plot pitch.kit Arsenal Chelsea --show over-time -o field.png")
    _add_match(parser)
    parser.add_argument("--show", choices=[*_FIELD_PLOTS, *_GAME_PLOTS], default="field", help="default: %(default)s")
    parser.add_argument("--minute", type=float, help="of the field (default: the mean over the match)")
    parser.add_argument("--side", choices=["home", "away"], help="whose field to draw (default: home)")
    parser.add_argument("--game", type=int, metavar="N", help="the game to draw, from 0")
    parser.add_argument("-o", "--output", type=Output, required=True, metavar="PNG")

    parser = add_command(commands, "backtest", backtest, "pitch backtest wyscout/ --from 2018-01-01 -o past.csv")
    _add_events(parser)
    _add_settings(parser)
    _add_run(parser, games="5,000")
    parser.add_argument("--from", dest="start", required=True, metavar="DATE", help="first date to forecast")
    parser.add_argument("--to", dest="end", metavar="DATE", help="last date to forecast")
    parser.add_argument("-o", "--output", type=Output, metavar="CSV", help="write the forecasts")

    parser = add_command(commands, "serve", serve, "pitch serve pitch.kit")
    parser.add_argument("model", type=Input, nargs="?", metavar="MODEL", help="default: one of a simulated season")
    parser.add_argument("--port", type=int, help="0 takes any free one (default: 8050)")


def _add_events(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("events", type=Input, metavar="EVENTS", help=_EVENTS)
    _add_date_format(parser)


def _add_date_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--date-format", metavar="FORMAT", help="day-first, month-first or a strptime pattern")


def _add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--basis", metavar="NAME", help="poles (the default) or gaussians")
    parser.add_argument(
        "--half-life", type=float, metavar="DAYS", help="after which a match counts half (default: 365)"
    )
    parser.add_argument("--league-fields", action="store_true", help="give every team the league's average field")


def _add_match(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Input, metavar="MODEL")
    for name in ("home", "away"):
        parser.add_argument(name, metavar=name.upper())
    parser.add_argument("--neutral", action="store_true", help="give neither side home advantage")
    _add_run(parser)


def _add_run(parser: argparse.ArgumentParser, games: str = "10,000") -> None:
    parser.add_argument("--games", type=int, metavar="N", help=f"to simulate of a match (default: {games})")
    parser.add_argument("--steps", type=int, metavar="N", help="of the ball in a game (default: 1,800)")
    parser.add_argument("--seed", type=int)


def _read_events(args: argparse.Namespace) -> "kit.pitch.Events":
    read = kit.pitch.read_events(args.events, date_format=args.date_format)
    protect_inputs(args, read.files)
    return read


def _make_model(args: argparse.Namespace) -> "kit.pitch.Model":
    shrinkage = kit.pitch.Shrinkage(fields=float("inf")) if args.league_fields else None
    return kit.pitch.Model(shrinkage=shrinkage, **given(args, "basis", "half_life"))


def _simulate(args: argparse.Namespace) -> "kit.pitch.Simulation":
    options = given(args, "games", "steps", "seed", "neutral")
    return kit.pitch.load_model(args.model).simulate(args.home, args.away, **options)
