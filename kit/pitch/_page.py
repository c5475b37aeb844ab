"""The web app's page: each control stands just above the plots that it changes."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ._geometry import MINUTES
from ._model import Model
from ._simulation import GAMES

MOST_GAMES = 200_000  # the page waits for them
_TITLE = "Ball dynamics as potential fields"
_SIMULATED = (
    "<b>This season is simulated</b>: its teams and events are made up. For real ones, run "
    "<code>kit pitch fit EVENTS -o pitch.kit</code> and then <code>kit pitch serve pitch.kit</code>."
)
_STOPPED = "<b>The server has stopped</b>, or lost this page. With <code>kit pitch serve</code> running, reload it."

# A scroll bar that came with the results would resize every plot, which is then drawn again.
_STYLE = """
html { scrollbar-gutter: stable }
main { max-width: 76rem; margin: 1rem auto 3rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem }
h2 { font-size: 1.2rem; margin-top: 1.5rem; padding-top: 1rem; border-top: 1px solid #ddd }
.row-of { display: grid; gap: 0 2rem; grid-template-columns: repeat(auto-fit, minmax(min(var(--least), 100%), 1fr)) }
.controls { --least: 13rem; align-items: end }
.plots, .controls.two { --least: 22rem }
main .shiny-input-container:not(.shiny-input-container-inline) { width: 100% }
main .picture.shiny-html-output { display: block; margin-bottom: 1rem }
.picture img { width: 100% }
.waiting { display: grid; place-items: center; aspect-ratio: 4 / 3; background: #f4f5f6; color: #555 }
#summary { white-space: pre-wrap; margin-bottom: 1rem }
#stopped, #working { display: none; position: fixed; top: 0; z-index: 100000 }
#stopped { left: 0; right: 0 }
#working { right: 0; margin: 0.5rem }
.stopped #stopped, :is(.asked, .shiny-busy):not(.stopped) #working { display: block }
"""
# The address holds the choices, for a reload or a link. The browser itself says that it is waiting, since a busy
# server could not.
_SCRIPT = """
const state = document.documentElement.classList;
const choices = {neutral: String($("#neutral").prop("checked")), side: $("[name=side]:checked").val()};
for (const name of ["home", "away", "games", "number"]) choices[name] = $("#" + name).val();
choices.minute = $("#minute").attr("data-from");
state.add("asked");
$(document).on("shiny:inputchanged", ({name, value}) => {
  const text = String(value ?? "");
  if (!(name in choices) || choices[name] === text) return;
  choices[name] = text;
  history.replaceState(null, "", "?" + new URLSearchParams(choices));
  state.add("asked");
});
$(document).on("shiny:value shiny:error", () => state.remove("asked"));
$(document).on("shiny:disconnected", () => state.add("stopped"));
"""


def page(model: Model, teams: list[str], chosen: Mapping[str, str], *, simulated: bool) -> Any:
    """With the choices of the page's address, where they fit this model, and otherwise these two teams."""
    from shiny import ui

    def team(side: str, default: str) -> Any:
        selected = chosen[side] if chosen.get(side) in model.teams_ else default
        return ui.input_select(side, ui.output_text(f"{side}_label", inline=True), model.teams_, selected=selected)

    def number(name: str, default: int) -> int:
        with suppress(KeyError, ValueError):
            return int(chosen[name][:9])
        return default

    def plots(*parts: Any) -> Any:
        return ui.div(*parts, class_="row-of plots")

    def picture(name: str) -> Any:
        return ui.output_ui(name, class_="picture shiny-report-size")

    sides = {side: ui.output_text(f"{side}_name", inline=True) for side in ("home", "away")}
    side = "away" if chosen.get("side") == "away" else "home"
    minute = min(max(number("minute", MINUTES // 2), 0), MINUTES)
    content = ui.tags.main(
        ui.h1(_TITLE),
        ui.div(ui.HTML(_SIMULATED), id="simulated", class_="alert alert-info") if simulated else None,
        ui.p(str(model), class_="text-muted small"),
        ui.div(
            team("home", teams[0]),
            team("away", teams[1]),
            ui.input_numeric("games", "Games", number("games", GAMES), min=1, max=MOST_GAMES, update_on="blur"),
            ui.input_checkbox("neutral", "Neutral ground", chosen.get("neutral") == "true"),
            class_="row-of controls",
        ),
        ui.output_ui("problem"),
        ui.output_text("summary", container=lambda *parts, **named: ui.div(*parts, role="status", **named)),
        plots(picture("difference"), picture("scores")),
        ui.h2("The field"),
        ui.div(
            ui.input_radio_buttons("side", "Side with the ball", sides, selected=side),
            ui.input_slider("minute", "Minute", 0, MINUTES, minute, step=5, animate=ui.AnimationOptions(interval=1500)),
            class_="row-of controls two",
        ),
        plots(picture("field"), picture("stationary")),
        plots(
            ui.div(
                ui.h2("One game"),
                ui.input_numeric("number", "Game to draw", number("number", 1), min=1),
                picture("game"),
            ),
            ui.div(ui.h2("Where the ball went"), picture("heat_map")),
        ),
    )
    return ui.page_fluid(
        ui.head_content(ui.tags.style(_STYLE), ui.tags.link(rel="icon", href="data:,")),
        ui.div(ui.HTML(_STOPPED), id="stopped", class_="alert alert-danger", role="alert"),
        ui.div("Working…", id="working", class_="badge text-bg-dark fs-6"),
        ui.busy_indicators.use(spinners=False),
        content,
        ui.tags.script(ui.HTML(_SCRIPT)),
        title=_TITLE,
        lang="en",
    )
