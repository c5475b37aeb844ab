"""The three ways to a recipe: a saved one, a named method, or a fit to the truth. Each screens the members."""

from dataclasses import replace

import numpy as np

from kit._messages import KitError, quote, some, warn
from kit.submissions import Kind, Template
from kit.tables import Source, read_table

from . import _fitting, _screening
from ._choosing import Choice, find_board, leaderboard_choice, plain_recipe, predictor
from ._identities import identity_pool
from ._panel import Panel, Survey
from ._recipe import Recipe
from ._roster import Roster, per_member

METHODS = ("leaderboard", "exponential", "weights", "mean", "geometric", "rank")
_ROWS_TO_SCREEN, _ROWS_FOR_IDENTITY = 4_000, 100_000


def follow_recipe(panel: Panel, recipe: Recipe) -> Choice:
    if recipe.weights.keys() != set(panel.names):
        raise KitError(f"found the members {some(panel.names)}, expected the recipe's {some(list(recipe.weights))}")
    survey = panel.survey(
        panel.spaced_rows(_ROWS_TO_SCREEN), (recipe.pool, per_member(recipe.weights, panel.names, "weight"))
    )
    _screen(survey, np.zeros(len(panel.members)))
    return Choice(survey, recipe)


def _screen(survey: Survey, losses: np.ndarray) -> dict[int, int]:
    """Refuse odd members, and return the copies."""
    panel, copies = survey.panel, _screening.copies(survey.sketch, survey.sums, losses)
    for copy, original in copies.items():
        if losses[copy] != losses[original]:
            warn(f"{panel.names[copy]}: is identical to {panel.names[original]}, whose worse score is taken for both")
    if not panel.allow_odd and panel.judging.kind is not Kind.LABEL:
        some_rows = survey.sketch[..., :: -(-survey.sketch.shape[2] // _ROWS_TO_SCREEN)]
        _screening.refuse_odd(some_rows, panel.names, losses, panel.judging)
    return copies


def _remarks(panel: Panel, copies: dict[int, int]) -> dict[str, str]:
    return {panel.names[copy]: f"identical to {panel.names[original]}" for copy, original in copies.items()}


def choose_by_method(
    panel: Panel,
    roster: Roster,
    losses: np.ndarray,
    method: str,
    sharpness: float | None,
    public_rows: int | None,
    public_ids: "Source | None",
) -> Choice:
    if method not in METHODS:
        raise KitError(f"found the method {quote(method)}, expected {', '.join(METHODS)}; others need --truth")
    if method == "weights" and roster.weights is None:
        raise KitError("found no weights; expected a manifest with a column 'weight', or weights= beside the members")
    exact_pool = identity_pool(panel.judging, len(panel.template.columns))
    if method == "leaderboard" and exact_pool is None:
        raise KitError("--method leaderboard needs log-loss, brier, rps or mse, or one column under rmse or rmsle")
    if method == "rank" and not panel.judging.by_order:
        warn("mean ranks keep only the order of the predictions, which suits AUC and not this metric")

    def plain(counted: np.ndarray) -> Recipe:
        return plain_recipe(method, panel, losses, roster.weights, sharpness, counted)

    counted = np.ones(len(losses), bool)
    likely = None if method == "leaderboard" else plain(counted)
    predicts = likely is None or (likely.pool == exact_pool and np.isfinite(roster.scores).all())
    rows = panel.spaced_rows(_ROWS_FOR_IDENTITY if predicts else _ROWS_TO_SCREEN)
    survey = panel.survey(
        rows if public_ids is None else _rows_of(public_ids, panel.template),
        None if likely is None else (likely.pool, per_member(likely.weights, panel.names, "weight")),
    )
    copies = _screen(survey, losses)
    counted[list(copies)] = False
    board = find_board(panel.template, survey.sketch.shape[2], public_rows, public_ids is not None)
    if likely is None:
        choice = leaderboard_choice(survey, losses, sharpness, counted, board)
    else:
        predict = predictor(survey, roster.scores, board) if predicts and not isinstance(board, str) else None
        choice = Choice(survey, plain(counted), predict=predict)
    if choice.predict and not isinstance(board, str) and public_rows is None and public_ids is None:
        gain = "to gain more" if likely is None else "for a truer error bar"
        choice.notes.append(f"a cautious {board.rows:,} public rows are assumed; give --public-rows {gain}")
    choice.remarks |= _remarks(panel, copies)
    return choice


def _rows_of(ids: Source, template: Template) -> np.ndarray:
    table = read_table(ids, name="public ids", expected=[template.id_column])
    rows = Template(table, table.require(template.id_column), is_sample=False).locate(template.table, subset=True)
    return np.arange(len(template.ids)) if rows is None else np.sort(rows)


def choose_by_truth(
    panel: Panel, labelled: _fitting.Labelled, method: str | None, cross_validate: bool
) -> tuple[Choice, dict[str, float]]:
    survey = panel.survey(panel.spaced_rows(_ROWS_FOR_IDENTITY))
    copies = _screen(survey, np.zeros(len(panel.members)))
    counted = [at for at in range(len(panel.members)) if at not in copies]
    distinct = replace(labelled, values=labelled.values[counted], names=[panel.names[at] for at in counted])
    tested = _fitting.cross_validate(distinct) if cross_validate else {}
    if method is None:
        higher = panel.judging.metric is not None and panel.judging.metric.higher_is_better
        method = (max if higher else min)(tested, key=tested.__getitem__)
    recipe = _fitting.fit_recipe(distinct, method)
    recipe = replace(recipe, weights={name: recipe.weights.get(name, 0.0) for name in panel.names})
    return Choice(survey, recipe, _remarks(panel, copies)), tested
