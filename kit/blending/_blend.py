"""A blend in four steps: align the members, let a method choose a recipe, apply it, and write."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from kit._messages import KitError, did_you_mean, quote, some, warn
from kit.submissions import METRICS, Metric, Template, find_metric
from kit.tables import Source, from_numpy

from . import _fitting
from ._align import Aligned, Reader, align_with_truth, public_places
from ._identities import has_identity
from ._leaderboard import Board
from ._methods import METHODS, Choice, Evidence, Method
from ._recipe import Bounds, Recipe, Shift
from ._result import Blend
from ._roster import Listing, PerMember, Roster, list_members
from ._screening import check_scores, far_ahead, screen


def blend(
    members: Listing,
    scores: PerMember | None = None,
    *,
    metric: str | None = None,
    higher_is_better: bool | None = None,
    method: str | None = None,
    sharpness: float | None = None,
    weights: PerMember | None = None,
    public_rows: int | None = None,
    public_ids: "Source | None" = None,
    public_split: str | None = None,
    truth: "Source | None" = None,
    out_of_fold: "Listing | None" = None,
    cross_validate: bool = True,
    recipe: Recipe | str | os.PathLike[str] | None = None,
    shift: Iterable[Shift] = (),
    clip: Mapping[str, Bounds] | None = None,
    sample: "Source | None" = None,
    kind: str | None = None,
    id_column: str | None = None,
    allow_odd_members: bool = False,
) -> Blend:
    """Blend submissions, then shift, clip and renormalise. docs/blending.md describes the methods.

    Args:
        members: a manifest with the columns `file` and `score`; or a list or dict of paths and DataFrames.
        scores: the members' public scores, where they come without a manifest.
        metric: what the scores measure. One that the kit does not know needs `higher_is_better`.
        method: by default `leaderboard` where the metric allows it, and else `exponential`. With `truth`, the
            one that cross-validates best.
        sharpness: b in exp(b x (best - score)). Given alone, it selects exponential weights.
        weights: your own, in place of scores. To make an earlier blend again, give its recipe.
        public_rows: how many rows the public leaderboard scores.
        public_ids: a table of their ids, where they are known.
        public_split: `random` or `time`, how they were chosen. By default the order of the rows is tested.
        truth: known outcomes, to fit to. They are of the members' own rows, or of `out_of_fold`.
        out_of_fold: each member's forecasts of the truth's rows; a manifest lists them in a column `oof`.
        cross_validate: without it, a given method is fitted several times as fast, and not tested.
        recipe: an earlier blend's, or its file, to use as it is.
        shift: `(from_class, to_class, amount)` for each shift, in order.
        clip: `{column: (low, high)}`; None leaves a side open.
        sample: the competition's sample, which sets the header and the order of the rows.
        kind: `binary`, `multi-class`, `multi-label`, `regression` or `label`, where the metric leaves it open.
        allow_odd_members: blend a member that seems inverted, swapped or on another scale, or scores far ahead.

    >>> import pandas as pd
    >>> first = pd.DataFrame({"id": ["a", "b"], "won": [0.8, 0.4]})
    >>> second = pd.DataFrame({"id": ["b", "a"], "won": [0.8, 0.4]})
    >>> blend([first, second], [0.61, 0.62], metric="log-loss", method="exponential").submission
      id  won
    0  a  0.7
    1  b  0.5
    """
    roster = list_members(members, scores, weights, out_of_fold)
    inputs = [members, sample, truth, public_ids, recipe, *(one.source for one in roster.members + roster.out_of_fold)]
    _check_options(method, sharpness, truth is not None, recipe is not None)
    if recipe is not None:
        recipe = recipe if isinstance(recipe, Recipe) else Recipe.load(recipe)
        metric, kind = metric or recipe.metric, kind or recipe.kind
    if metric is None:
        raise KitError("found no metric, which says what the scores mean and what kind of submission this is")
    known, names = find_metric(metric), [member.name for member in roster.members]
    if method is None and roster.weights is not None and all(one is None for one in (recipe, truth, sharpness)):
        method = "weights"
    by_scores = recipe is None and truth is None and (method is None or METHODS[method].needs_scores)
    losses = _losses(roster, metric, known, higher_is_better) if by_scores else np.zeros(len(names))

    reader = Reader.open(roster.members, int(losses.argmin()), known, kind, sample, id_column, allow_odd_members)
    labelled, tested = None, dict[str, float]()
    if recipe is not None:
        aligned, choice = _follow(reader, recipe)
    elif truth is not None:
        aligned = reader.align()
        left_out = screen(aligned.members, losses, allow_odd_members)
        labelled = align_with_truth(roster.out_of_fold, truth, aligned, allow_odd_members).without(left_out)
        choice, tested = _fit(labelled, method, cross_validate)
        choice.remarks.update(left_out)
    else:
        method = method or (
            "leaderboard"
            if has_identity(reader.judging, reader.template.columns) and sharpness is None
            else "exponential"
        )
        board = _board(reader.template, public_rows, public_ids, public_split)
        evidence = Evidence(
            roster.scores, losses, None if by_scores else roster.weights, sharpness, board, allow_odd_members
        )
        aligned, choice = _weigh(reader, METHODS[method], evidence)

    own = choice.recipe
    recipe = replace(
        own,
        weights={name: own.weights.get(name, 0.0) for name in names},
        shift=[*own.shift, *shift],
        clip=own.clip | dict(clip or {}),
        metric=metric,
        kind=str(aligned.members.judging.kind),
    )
    columns = list(recipe.apply(aligned.members, aligned.mean))
    for at, labels in enumerate(aligned.vocabularies):
        columns[at] = pa.chunked_array([labels]).take(from_numpy(columns[at]))
    choice = replace(choice, recipe=recipe)
    return Blend(tested, choice, aligned, roster.scores, aligned.template.filled(columns, "blend"), labelled, inputs)


def _check_options(method: str | None, sharpness: float | None, has_truth: bool, has_recipe: bool) -> None:
    if has_recipe and (method is not None or sharpness is not None or has_truth):
        raise KitError("a recipe is used as it is, without a method, a sharpness or a truth")
    if has_truth and sharpness is not None:
        raise KitError("found both a sharpness and a truth, which would fit it; expected one of them")
    possible = [name for name, one in METHODS.items() if (one.with_truth if has_truth else one.without_truth)]
    if method not in (None, *possible):
        others = "with a truth" if has_truth else "without a truth (--truth)"
        raise KitError(f"found the method {quote(method)}, expected {others} one of {', '.join(possible)}")


def _losses(roster: Roster, name: str, metric: Metric | None, higher_is_better: bool | None) -> np.ndarray:
    """The scores, checked, and turned so that lower is better."""
    if metric is None and higher_is_better is None:
        raise KitError(
            f"the metric {quote(name)} is unknown{did_you_mean(name, METRICS)}, so give its direction: "
            "--higher-is-better or --lower-is-better (higher_is_better= in Python)"
        )
    if metric is not None and higher_is_better not in (None, metric.higher_is_better):
        better = "higher" if metric.higher_is_better else "lower"
        raise KitError(f"under {metric.name} {better} is better, but the opposite direction was given")
    scores, names = roster.require_scores(), [member.name for member in roster.members]
    check_scores(scores, names, metric)
    losses = -scores if higher_is_better or (metric and metric.higher_is_better) else scores
    if (ahead := far_ahead(losses)) is not None:
        warn(f"{names[ahead]}: its score is implausibly far ahead of the rest; check for a typo or a leak")
    return losses


def _board(template: Template, rows: int | None, ids: "Source | None", split: str | None) -> Board:
    if rows is not None and not 0 < rows <= len(template.ids):
        raise KitError(f"found {rows:,} public rows, expected between 1 and the {len(template.ids):,} of a submission")
    if split not in (None, "random", "time"):
        raise KitError(f"found the public split {quote(split)}, expected random or time")
    is_grid = all(one.count("_") > 1 for one in template.ids[:20].to_pylist())
    return Board(rows, split, None if ids is None else public_places(ids, template), template.id_order, is_grid)


def _follow(reader: Reader, recipe: Recipe) -> tuple[Aligned, Choice]:
    names = [member.name for member in reader.listed]
    if recipe.weights.keys() != set(names):
        raise KitError(f"found the members {some(names)}, expected the recipe's {some(list(recipe.weights))}")
    weights = np.array([recipe.weights[name] for name in names])
    aligned = reader.align(weights if recipe.pool == "mean" else None)
    unused = {name for name in names if not recipe.weights[name]}
    screen(aligned.members.without(unused), np.zeros(len(names) - len(unused)), reader.allow_odd)
    return aligned, Choice(recipe)


def _weigh(reader: Reader, method: Method, evidence: Evidence) -> tuple[Aligned, Choice]:
    judging = reader.judging
    # A predicted score needs all rows, and there is one where a mean is the metric's own pool.
    predicts = has_identity(judging, reader.template.columns) and judging.metric and judging.metric.pool == "mean"
    aligned = reader.align(method.fixed(evidence) if method.fixed and not (predicts or judging.by_order) else None)
    left_out = screen(aligned.members, evidence.losses, evidence.allow_odd)
    left_out = left_out if evidence.weights is None else {}  # given weights stand as they are
    if left_out and aligned.mean is not None:
        return _weigh(reader, method._replace(fixed=None), evidence)
    assert method.without_truth is not None
    kept = [name not in left_out for name in aligned.members.names]
    evidence = replace(evidence, scores=evidence.scores[kept], losses=evidence.losses[kept])
    choice = method.without_truth(aligned.members.without(left_out), evidence)
    choice.remarks.update(left_out)
    return aligned, choice


def _fit(data: _fitting.Labelled, method: str | None, cross_validate: bool) -> tuple[Choice, dict[str, float]]:
    fits = {name: one.with_truth for name, one in METHODS.items() if one.with_truth}
    tested = _fitting.cross_validate(data, fits) if cross_validate or method is None else {}
    if method is None:
        method = (max if data.judging.metric and data.judging.metric.higher_is_better else min)(
            tested, key=tested.__getitem__
        )
    if (recipe := fits[method](data)) is None:
        raise KitError(f"found the method {quote(method)}, which does not suit this metric and kind of submission")
    return Choice(recipe), tested
