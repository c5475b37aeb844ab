"""The table of methods, and those that need no truth. A method sees arrays, and gives a recipe."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from kit._messages import KitError, some, warn
from kit.submissions import Kind

from .._labelled import Labelled
from .._members import Members
from .._recipe import Recipe
from .._weights import default_sharpness, exponential_weights, far_ahead
from . import _fitting
from ._checks import compare, made_of_others
from ._identities import has_identity
from ._leaderboard import Board, Estimate, Leaderboard, NotApplicableError, board_size

_RARE_ZEROS = 1e-4  # zeros in a smaller share of the values are treated as ordinary outliers
_TYPED_DECIMALS = 4  # weights with more decimals were probably computed, not typed


@dataclass(frozen=True, eq=False)
class Evidence:
    """What is known of the members where no truth is."""

    scores: np.ndarray  # NaN where there is none
    losses: np.ndarray  # the scores, turned so that lower is better
    weights: np.ndarray | None
    sharpness: float | None
    board: Board
    allow_odd: bool
    submitted: dict[str, Estimate]  # the members that are earlier blends, with what was predicted for each, or NaN


@dataclass(frozen=True)
class Choice:
    recipe: Recipe
    remarks: dict[str, str] = field(default_factory=dict)  # by member
    notes: list[str] = field(default_factory=list)
    predict: Callable[[dict[str, float]], Estimate] | None = None  # of any weights, in the recipe's pool
    tested: dict[str, float] = field(default_factory=dict)  # each method's cross-validated score


class Method(NamedTuple):
    without_truth: Callable[[Members, Evidence], Choice] | None = None
    with_truth: Callable[[Labelled], Recipe | None] | None = None  # None where it does not suit the metric
    needs_scores: bool = False
    fixed: Callable[[Evidence], np.ndarray] | None = None  # the weights of a plain mean, if no forecast changes them


def exponential(members: Members, evidence: Evidence) -> Choice:
    return _with_prediction(members, evidence, _exponential_recipe(members, evidence))


def _exponential_recipe(members: Members, evidence: Evidence) -> Recipe:
    sharpness = default_sharpness(evidence.losses) if evidence.sharpness is None else evidence.sharpness
    return Recipe.of(members, "exponential", members.usual_pool, _exponential_weights(evidence), sharpness)


def _exponential_weights(evidence: Evidence) -> np.ndarray:
    return exponential_weights(evidence.losses, evidence.sharpness)


def _given_weights(evidence: Evidence) -> np.ndarray:
    weights = np.ones(len(evidence.losses)) if evidence.weights is None else evidence.weights
    if not weights.sum() > 0:
        raise KitError(f"found the weights {some(weights)}, expected a positive sum")
    return weights / weights.sum()


def average(method: str, pool: str | None, members: Members, evidence: Evidence) -> Choice:
    """Equal or given weights, in this pool or else the usual one."""
    given = evidence.weights
    if given is None and pool is None:
        raise KitError("found no weights; expected a manifest with a column 'weight', or weights= beside the members")
    if members.usual_pool == "vote" and pool not in (None, "mean"):
        raise KitError(f"labels have no {method} mean; use --method mean for an equal vote")
    if pool == "rank" and not members.judging.by_order:
        warn("mean ranks keep only the order of the predictions, which suits AUC and not this metric")
    if given is not None and seem_fitted(given, pool, members):
        raise KitError(
            f"found the weights {some(given.round(4))}, which look like those of a fitted blend, and alone would "
            "make another blend. Give its saved recipe (--recipe), or ask for their plain average (--method mean)"
        )
    pool = members.usual_pool if pool is None or members.usual_pool == "vote" else pool
    return _with_prediction(members, evidence, Recipe.of(members, method, pool, _given_weights(evidence)))


def seem_fitted(weights: np.ndarray, pool: str | None, members: Members) -> bool:
    """Whether these may be the kit's own weights, which scaling them or pooling them so would change."""
    computed, off_one = not np.array_equal(weights, weights.round(_TYPED_DECIMALS)), abs(weights.sum() - 1)
    if pool != "mean" and computed and 1e-6 < off_one < 0.5:
        return True
    fitted_pool = members.judging.metric.pool if members.judging.metric else "mean"
    if pool is not None or fitted_pool in ("mean", "rank"):
        return False
    return weights.min() < 0 or (fitted_pool == "log1p" and computed and off_one < 0.5)


def leaderboard(members: Members, evidence: Evidence) -> Choice:
    """The best weights that the scores support; exponential ones where they support no more."""
    if not has_identity(members.judging, members.columns):
        raise KitError("--method leaderboard needs a log loss or a squared error, and under a root or R2 one column")
    try:
        return _from_leaderboard(members, evidence)
    except NotApplicableError as reason:
        return Choice(_exponential_recipe(members, evidence), notes=[f"exponential weights, since {reason}"])


def _from_leaderboard(members: Members, evidence: Evidence) -> Choice:
    size = board_size(members, evidence.board)
    scores = dict(zip(members.names, evidence.scores.tolist(), strict=True))
    remarks = dict.fromkeys(_ruling_out(members), "left out: it has exact zeros or ones")
    if members.names[evidence.losses.argmin()] in remarks:
        raise NotApplicableError("the best member has exact zeros or ones")
    pooled = made_of_others(members.without(remarks), evidence.submitted)
    remarks |= dict.fromkeys(pooled, "a blend of the others: its score tests theirs")

    def of_those_kept() -> tuple[Members, Leaderboard]:
        kept = members.without(remarks)
        return kept, Leaderboard(kept, np.array([scores[name] for name in kept.names]), evidence.board, size)

    kept, board = of_those_kept()
    wrong = [kept.names[at] for at in np.flatnonzero(board.contradicted())]
    ahead = None if evidence.allow_odd else suspiciously_ahead(members.names, evidence.losses, evidence.submitted)
    if ahead is not None and ahead not in wrong:
        raise NotApplicableError(
            f"the score of {ahead} is far ahead of the rest, and a typo would be chased; "
            "if it is right, --allow-odd-members gains more"
        )
    if 3 * len(wrong) > len(kept.names):
        warn("the scores cannot belong to these files under this metric, so exponential weights are used")
        raise NotApplicableError("the scores do not fit the files")
    for name in wrong:
        warn(f"{name}: its score {scores[name]} cannot belong to this file, given the others, so it is left out")
        remarks[name] = "left out: its score does not fit its file"
    if wrong:
        kept, board = of_those_kept()

    recorded = {name: evidence.submitted[name] for name in _testable(evidence) if name in kept.names}
    notes = compare(recorded, scores, "; then empty its predicted_error in the manifest")
    # These are predicted afresh, so that a score or a split that has been corrected passes the test.
    checks = {
        name: np.array([own.get(member, 0) for member in kept.names])
        for name, own in pooled.items()
        if own.keys().isdisjoint(wrong)
    }
    notes += compare({name: board.estimate(own) for name, own in checks.items()}, scores)
    board.checks = [(own, scores[name]) for name, own in checks.items()]

    weights = board.best_weights(board.starting_weights(evidence.sharpness))
    board.estimate(weights)  # raises where the score would be impossible
    idle = {kept.names[at]: "adds nothing" for at in np.flatnonzero(board.idle(weights))}
    recipe = Recipe.of(kept, "leaderboard", board.metric.pool, weights)
    notes += _assumed(evidence.board, size, "to gain more")
    return Choice(recipe, remarks | idle, notes, _predictor(board, kept.names))


def suspiciously_ahead(names: list[str], losses: np.ndarray, submitted: Collection[str]) -> str | None:
    """The member whose lead may be a typo. A submitted blend's score is Kaggle's own, and is expected to lead."""
    others = [at for at, name in enumerate(names) if name not in submitted]
    ahead = far_ahead(losses[others])
    return None if ahead is None else names[others[ahead]]


def _testable(evidence: Evidence) -> list[str]:
    return [name for name, predicted in evidence.submitted.items() if np.isfinite(predicted).all()]


def _ruling_out(members: Members) -> list[str]:
    """The members with chances of zero, which force a product to zero or, under a negative weight, to certainty."""
    if members.judging.metric is None or members.judging.metric.pool != "geometric":
        return []
    ones = members.judging.kind is not Kind.MULTI_CLASS
    shares = [np.mean((values == 0) | (ones and values == 1)) for values in members.values]
    return [name for name, share in zip(members.names, shares, strict=True) if share > _RARE_ZEROS]


def _with_prediction(members: Members, evidence: Evidence, recipe: Recipe) -> Choice:
    """Any weights have a predicted score, if their pool is the one that the identity holds for."""
    metric = members.judging.metric if has_identity(members.judging, members.columns) else None
    if metric is None or recipe.pool != metric.pool or np.isnan(evidence.scores).any():
        return Choice(recipe)
    scores = dict(zip(members.names, evidence.scores.tolist(), strict=True))
    if any(evidence.submitted[name].is_refuted_by(scores[name]) for name in _testable(evidence) if name in scores):
        return Choice(recipe)
    try:
        size = board_size(members, evidence.board)
        predict = _predictor(Leaderboard(members, evidence.scores, evidence.board, size), members.names)
        predict(recipe.weights)
    except NotApplicableError:
        return Choice(recipe)
    return Choice(recipe, notes=_assumed(evidence.board, size, "for a truer error bar"), predict=predict)


def _predictor(board: Leaderboard, names: list[str]) -> Callable[[dict[str, float]], Estimate]:
    def predict(weights: dict[str, float]) -> Estimate:
        used = np.array([weights[name] for name in names])
        skips = not any(weight for name, weight in weights.items() if name not in names)
        if not skips or (board.identity.sums_to_one and abs(used.sum() - 1) > 1e-6):
            raise KitError("a score can be predicted only for weights that sum to 1 and skip the members left out")
        return board.estimate(used)

    return predict


def _assumed(board: Board, size: int, gain: str) -> list[str]:
    is_known = board.rows or board.places is not None
    return [] if is_known else [f"a cautious {size:,} public rows are assumed; give --public-rows {gain}"]


# Those that fit to a truth stand simplest first. An average is a safer bet than the best member alone.
METHODS = {
    "leaderboard": Method(leaderboard, needs_scores=True),
    "weights": Method(partial(average, "weights", None), fixed=_given_weights),
    "geometric": Method(partial(average, "geometric", "geometric")),
    "rank": Method(partial(average, "rank", "rank")),
    "mean": Method(partial(average, "mean", "mean"), _fitting.mean, fixed=_given_weights),
    "exponential": Method(exponential, _fitting.exponential, needs_scores=True, fixed=_exponential_weights),
    "best": Method(with_truth=_fitting.best),
    "adjusted": Method(with_truth=_fitting.adjusted),
    "calibrated": Method(with_truth=_fitting.calibrated),
    "hill-climbing": Method(with_truth=_fitting.hill_climbing),
    "free": Method(with_truth=_fitting.free),
    "stack": Method(with_truth=_fitting.stack),
}
