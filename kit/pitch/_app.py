"""The web app's page, and what fills it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from kit._messages import KitError

from ._field import Field
from ._geometry import MINUTES
from ._model import Model
from ._simulation import GAMES, Simulation

if TYPE_CHECKING:
    from shiny import App

_MOST_GAMES = 200_000  # the page waits for them
_PLOTS = {
    "difference": "The chance of each goal difference",
    "scores": "The chance of each score",
    "field": "Contours of the potential, and its force",
    "stationary": "The Boltzmann distribution",
    "heat_map": "Where the ball spent the games",
    "game": "One game's trajectory and shots",
}


def make_app(model: Model) -> "App":
    from shiny import App

    return App(_page(model), lambda input, output, session: _fill(model, input, output))


def _page(model: Model) -> Any:
    from shiny import ui

    best, second = model.ratings_.index[:2]
    controls = ui.sidebar(
        ui.input_select("home", "Home", model.teams_, selected=best),
        ui.input_select("away", "Away", model.teams_, selected=second),
        ui.input_checkbox("neutral", "Neutral ground"),
        ui.input_numeric("games", "Games", GAMES, min=1, max=_MOST_GAMES, update_on="blur"),
        ui.hr(),
        ui.input_radio_buttons("side", "Field of the side with the ball", ["home", "away"], inline=True),
        ui.input_slider(
            "minute", "Minute", 0, MINUTES, MINUTES // 2, step=5, animate=ui.AnimationOptions(interval=1500)
        ),
        ui.input_numeric("number", "Game to draw", 1, min=1),
        ui.help_text(repr(model)),
    )
    plots = ui.layout_column_wrap(*(ui.card(ui.output_plot(name, height="340px")) for name in _PLOTS), width="480px")
    # A scroll bar that came with the results would resize every plot, which is then drawn again.
    style = ui.tags.style(
        "html, .main { scrollbar-gutter: stable } #summary { min-height: 6.5rem; margin-bottom: 1rem }"
    )
    return ui.page_sidebar(controls, style, ui.output_code("summary"), plots, title="Ball dynamics as potential fields")


def _fill(model: Model, input: Any, output: Any) -> None:
    from matplotlib.figure import Figure
    from shiny import reactive, render, req

    @reactive.calc
    def simulation() -> Simulation | KitError:
        try:
            if not isinstance(input.games(), int) or not 1 <= input.games() <= _MOST_GAMES:
                raise KitError(f"choose a whole number of games from 1 to {_MOST_GAMES:,}")
            return model.simulate(input.home(), input.away(), input.games(), neutral=input.neutral(), progress=False)
        except KitError as error:
            return error

    def games() -> Simulation:
        """The summary alone shows an error, and the plots stay empty."""
        played = simulation()
        req(isinstance(played, Simulation))
        assert isinstance(played, Simulation)
        return played

    def field() -> Field:
        teams = (input.home(), input.away())[:: 1 if input.side() == "home" else -1]
        return model.field(*teams, venue="neutral" if input.neutral() else input.side())

    def show(name: str, draw: Callable[[Any], object]) -> None:
        def plot() -> Figure:
            figure = Figure(layout="tight")  # Shiny refuses a constrained one
            draw(figure.subplots())
            return figure

        output(id=name)(render.plot(plot, alt=_PLOTS[name]))

    @render.code
    def summary() -> str:
        return str(simulation())

    show("difference", lambda ax: games().plot_goal_difference(ax=ax))
    show("scores", lambda ax: games().plot_scores(ax=ax))
    show("field", lambda ax: field().plot(input.minute(), ax=ax))
    show("stationary", lambda ax: field().plot_stationary(input.minute(), ax=ax))
    show("heat_map", lambda ax: games().plot_heat_map(ax=ax))
    show("game", lambda ax: games().plot_game(int((input.number() or 1) - 1) % len(games().games), ax=ax))
