"""From scores, or from nothing, to a recipe."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from kit._messages import KitError, some, warn
from kit.submissions import Judging, Kind, Template, class_order

from ._identities import identity, identity_pool
from ._leaderboard import (
    SMALLEST_BOARD,
    Board,
    Estimate,
    estimate,
    idle_members,
    impossible_scores,
    leaderboard_weights,
    starting_weights,
)
from ._panel import Panel, Survey
from ._recipe import Recipe
from ._weights import default_sharpness, exponential_weights

_EVERY_PAIRING = re.compile(r"\d{4}_\d+_\d+")  # March Mania's ids, of which only the games played are scored
_UNKNOWN_BOARD_SHARE, _UNKNOWN_BOARD_ROWS = 0.1, 1500


@dataclass
class Choice:
    survey: Survey
    recipe: Recipe
    remarks: dict[str, str] = field(default_factory=dict)  # by member
    notes: list[str] = field(default_factory=list)
    predict: Callable[[np.ndarray], Estimate] | None = None  # of any weights, in the recipe's pool


def usual_pool(judging: Judging) -> str:
    return "vote" if judging.kind is Kind.LABEL else "rank" if judging.by_order else "mean"


def plain_recipe(
    method: str,
    panel: Panel,
    losses: np.ndarray,
    given: np.ndarray | None,
    sharpness: float | None,
    counted: np.ndarray,
) -> Recipe:
    """Exponential, equal or given weights, over the members that `counted` marks."""
    weights = np.zeros(len(counted))
    if method == "exponential":
        sharpness = default_sharpness(losses[counted]) if sharpness is None else sharpness
        weights[counted] = exponential_weights(losses[counted], sharpness)
    else:
        weights[counted], sharpness = 1 if given is None else given[counted], None
        if not weights.sum() > 0:
            raise KitError(f"found the weights {some(weights)}, expected a positive sum")
        weights /= weights.sum()
    how = method if method in ("mean", "geometric", "rank") else usual_pool(panel.judging)
    if panel.judging.kind is Kind.LABEL and how != "vote":
        if method != "mean":
            raise KitError(f"labels have no {method} mean; use --method mean for an equal vote")
        how = "vote"
    return Recipe(method, how, dict(zip(panel.names, weights.tolist(), strict=True)), sharpness)


def find_board(template: Template, seen_rows: int, public_rows: int | None, ids_given: bool) -> Board | str:
    """The public leaderboard, or why its scores cannot be used."""
    rows = len(template.ids)
    if ids_given:
        return Board(seen_rows, 1.0)
    if public_rows is not None and not 0 < public_rows <= rows:
        raise KitError(f"found {public_rows:,} public rows, expected between 1 and the {rows:,} of a submission")
    if all(_EVERY_PAIRING.fullmatch(one) for one in template.ids[:20].to_pylist()):
        return "the scored pairings are no random sample of the rows, and --public-ids does not give them"
    size = public_rows or min(round(_UNKNOWN_BOARD_SHARE * rows), _UNKNOWN_BOARD_ROWS)
    if size < SMALLEST_BOARD:
        return f"a leaderboard of {'' if public_rows else 'perhaps '}{size} rows is too small to say more"
    return Board(size, size / rows if seen_rows == rows else 0.0)


def leaderboard_choice(
    survey: Survey, scores: np.ndarray, sharpness: float | None, counted: np.ndarray, board: Board | str
) -> Choice:
    """The best weights that the scores support; exponential ones where they support no more."""
    panel = survey.panel

    def fall_back(reason: str) -> Choice:
        recipe = plain_recipe("exponential", panel, scores, None, sharpness, counted)
        return Choice(survey, recipe, notes=[f"exponential weights, since {reason}"])

    if isinstance(board, str):
        return fall_back(board)
    names, usable, remarks = np.array(panel.names, object), counted.copy(), {}
    if identity_pool(panel.judging, len(panel.template.columns)) == "geometric":
        # A zero would veto its outcome in a product, or under a negative weight make it certain.
        if survey.certain[np.flatnonzero(counted)[scores[counted].argmin()]]:
            return fall_back("the best member has exact zeros or ones")
        usable &= ~survey.certain
        remarks = dict.fromkeys(names[counted & survey.certain], "left out: it has exact zeros or ones")

    order = class_order(panel.template.columns)
    of = identity(survey.sketch if usable.all() else survey.sketch[usable], panel.judging, order)

    def toward(trusted: np.ndarray) -> np.ndarray:
        weights = np.zeros(len(trusted))
        weights[trusted] = starting_weights(scores[usable][trusted], sharpness)
        return weights

    wrong = impossible_scores(of, scores[usable], toward, board)
    if 3 * wrong.sum() > len(wrong):
        warn("the scores cannot belong to these files under this metric, so exponential weights are used")
        return fall_back("the scores do not fit the files")
    if wrong.any():
        for name, score in zip(names[usable][wrong], scores[usable][wrong], strict=True):
            warn(f"{name}: its score {score} cannot belong to this file, given the others, so it is left out")
            remarks[name] = "left out: its score does not fit its file"
        usable[np.flatnonzero(usable)[wrong]] = False
        of = identity(survey.sketch[usable], panel.judging, order)

    def predict(weights: np.ndarray) -> Estimate:
        if weights[~usable].any() or (of.sums_to_one and abs(weights.sum() - 1) > 1e-6):
            raise KitError("a score can be predicted only for weights that sum to 1 and skip the members left out")
        return estimate(of, scores[usable], weights[usable], board)

    weights = np.zeros(len(usable))
    weights[usable] = starting_weights(scores[usable], sharpness)
    if board.rows >= SMALLEST_BOARD:
        weights[usable] = leaderboard_weights(of, scores[usable], weights[usable], board)
    remarks |= dict.fromkeys(names[usable][idle_members(of, scores[usable], weights[usable], board)], "adds nothing")
    recipe = Recipe("leaderboard", of.pool, dict(zip(panel.names, weights.tolist(), strict=True)))
    return Choice(survey, recipe, remarks, predict=predict)


def predictor(survey: Survey, scores: np.ndarray, board: Board) -> Callable[[np.ndarray], Estimate]:
    of = identity(survey.sketch, survey.panel.judging, class_order(survey.panel.template.columns))
    return lambda weights: estimate(of, scores, weights, board)
