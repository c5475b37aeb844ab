"""The web app's server: it runs the simulations and draws the plots."""

from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, Any

from kit._messages import count

from ._model import Model
from ._page import MOST_GAMES, page
from ._picture import as_picture
from ._simulation import STEPS, Simulation

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from shiny import App, Inputs, Outputs, Session

_POLL_SECONDS = 0.25  # between checks on a running simulation; short enough to feel prompt


def make_app(model: Model, *, simulated: bool) -> "App":
    from shiny import App

    best = model.ratings_.index[:2].tolist()
    return App(
        lambda request: page(model, best, request.query_params, simulated=simulated),
        lambda input, output, session: _fill(model, input, output, session),
    )


class _Run:
    """A simulation in a thread of its own, so that the server goes on answering this page and all others."""

    def __init__(self, model: Model, home: str, away: str, games: int, neutral: bool) -> None:
        self.games, self.played, self.wanted = games, 0, True
        threads = ThreadPoolExecutor(1)
        self.future = threads.submit(self._play, model, home, away, neutral)
        threads.shutdown(wait=False)

    def _play(self, model: Model, home: str, away: str, neutral: bool) -> Simulation:
        match = model._simulate(home, away, self.games, neutral=neutral, steps=STEPS, seed=0, on_played=self._count)
        _ = match._visits  # the slow part of the heat map
        return match

    def _count(self, games: int) -> None:
        if not self.wanted:
            raise CancelledError
        self.played += games


def _fill(model: Model, input: "Inputs", output: "Outputs", session: "Session") -> None:
    from shiny import reactive, render, req, ui

    started: list[_Run] = []

    @session.on_ended
    def stop() -> None:
        while started:
            started.pop().wanted = False

    @reactive.calc
    def refusal() -> str | None:
        if input.home() == input.away():
            return f"{input.home()} cannot play itself. Choose two different teams."
        return _out_of_range(input.games(), MOST_GAMES, "Choose a whole number of games")

    @reactive.calc
    def run() -> _Run:
        stop()
        req(not refusal())
        started.append(_Run(model, input.home(), input.away(), input.games(), input.neutral()))
        return started[-1]

    @reactive.calc
    def match() -> Simulation | None:
        """The simulation, or None while its games are still being played."""
        if run().future.done():
            return run().future.result()
        reactive.invalidate_later(_POLL_SECONDS)
        return None

    def alert(message: str) -> Any:
        return ui.div(message, class_="alert alert-danger", role="alert")

    @render.ui
    def problem() -> Any:
        return alert(message) if (message := refusal()) else None

    @render.text
    def summary() -> str:
        return str(match() or f"Playing {count(run().games, 'game')}: {run().played / run().games:.0%} done")

    def label(name: str, text: Callable[[], str]) -> None:
        @output(id=name)
        @render.text
        def _() -> str:
            return text()

    label("home_label", lambda: "First team" if input.neutral() else "Home")
    label("away_label", lambda: "Second team" if input.neutral() else "Away")
    label("home_name", input.home)
    label("away_name", input.away)

    def picture(name: str, draw: Callable[..., "Axes"]) -> Any:
        width: Any = req(session.clientdata.output_width(name))
        source, words = as_picture(draw, width, session.clientdata.pixelratio())
        return ui.img(src=source, alt=words)

    def show_field(name: str, plot: str) -> None:
        @output(id=name)
        @render.ui
        def _() -> Any:
            req(not refusal())
            is_home = input.side() == "home"
            teams = (input.home(), input.away()) if is_home else (input.away(), input.home())
            field = model.field(*teams, venue="neutral" if input.neutral() else input.side())
            return picture(name, partial(getattr(field, plot), input.minute(), toward="right" if is_home else "left"))

    def show_games(name: str, content: Callable[[Simulation], Any]) -> None:
        @output(id=name)
        @render.ui
        def _() -> Any:
            return content(played) if (played := match()) else ui.div("Playing the games…", class_="waiting")

    def one_game(played: Simulation) -> Any:
        if message := _out_of_range(input.number(), len(played.games), "There is no such game. Choose a whole number"):
            return alert(message)
        return picture("game", partial(played.plot_game, input.number(), counted_from=1))

    show_field("field", "plot")
    show_field("stationary", "plot_stationary")
    show_games("difference", lambda played: picture("difference", played.plot_goal_difference))
    show_games("scores", lambda played: picture("scores", played.plot_scores))
    show_games("heat_map", lambda played: picture("heat_map", played.plot_heat_map))
    show_games("game", one_game)


def _out_of_range(value: object, most: int, advice: str) -> str | None:
    return None if isinstance(value, int) and 1 <= value <= most else f"{advice} from 1 to {most:,}."
