"""A blend in four steps: align the members, let a method choose a recipe, apply it, and write."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from itertools import compress

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from kit._messages import KitError, did_you_mean, quote, some, warn
from kit.submissions import METRIC_NAMES, Metric, MetricLike, Template, find_metric, metric_name, require_metric
from kit.tables import Source, Table, from_numpy

from ._align import (
    Aligned,
    Listing,
    Member,
    Others,
    OwnMetric,
    PerMember,
    Reader,
    Roster,
    Setting,
    align_with_truth,
    check_scores,
    list_members,
    partial_members,
    placeholders,
    public_places,
    screen,
)
from ._labelled import Labelled
from ._methods import METHODS, Board, Choice, Estimate, Evidence, Method, fit_to_truth, has_identity, suspiciously_ahead
from ._overrides import Change, Column, override, read_override
from ._recipe import Bounds, Recipe, Shift
from ._result import Blend


def blend(
    members: Listing,
    scores: PerMember | None = None,
    *,
    metric: MetricLike | None = None,
    higher_is_better: bool | None = None,
    method: str | None = None,
    sharpness: float | None = None,
    weights: PerMember | None = None,
    public_rows: int | None = None,
    public_ids: "Source | None" = None,
    public_split: str | None = None,
    truth: "Source | None" = None,
    target: str | list[str] | None = None,
    folds: "str | ArrayLike | None" = None,
    out_of_fold: "Listing | None" = None,
    cross_validate: bool = True,
    recipe: Recipe | str | os.PathLike[str] | None = None,
    shift: Iterable[Shift] = (),
    clip: Mapping[str, Bounds] | None = None,
    sample: "Source | None" = None,
    kind: str | None = None,
    id_column: str | None = None,
    allow_odd_members: bool = False,
    allow_overrides: bool = False,
    progress: bool = True,
) -> Blend:
    """Blend submissions, then shift, clip and renormalise. docs/blending.md describes the methods.

    Args:
        members: a manifest with the columns `file` and `score`; a folder of pairs such as `oof_NAME.npy` and
            `test_NAME.npy`; a table with a column for each; or a list or dict of paths, DataFrames and arrays.
        scores: the members' public scores, where they come without a manifest.
        metric: what the scores measure. A name that the kit does not know needs `higher_is_better`, as does a function
            of the truth and the predictions.
        higher_is_better: the direction of a metric that the kit does not know.
        method: by default `leaderboard` where the metric allows it, and else `exponential`. With `truth`, the simplest
            that cross-validates within noise of the best.
        sharpness: b in exp(b x (best - score)). Given alone, it selects exponential weights.
        weights: your own, in place of scores. To make an earlier blend again, give its recipe.
        public_rows: how many rows the public leaderboard scores.
        public_ids: a table of their ids, where they are known.
        public_split: `random` or `time`, how they were chosen. By default the order of the rows is tested.
        truth: known outcomes, to fit to. They are of the members' own rows, or of `out_of_fold`.
        target: the truth's column, where the sample does not name it. Out-of-fold files that hold it need no `truth`.
        folds: a column of folds or groups, or one for each row of the truth. By default the column `fold`, if any.
        out_of_fold: each member's forecasts of the truth's rows; a manifest lists them in a column `oof`.
        cross_validate: without it, a given method is fitted several times as fast, and not tested.
        recipe: an earlier blend's, or its file, to use as it is.
        shift: `(from_class, to_class, amount)` for each shift, in order.
        clip: `{column: (low, high)}`; None leaves a side open.
        sample: the competition's sample, which sets the header and the order of the rows.
        kind: `binary`, `multi-class`, `multi-label`, `regression` or `label`, where the metric leaves it open.
        id_column: the column of ids, where it is not found.
        allow_odd_members: blend a member that seems inverted, swapped or on another scale, or seems too good.
        allow_overrides: a member with only some of the ids replaces the finished blend's values for those. It needs no
            score, and `Blend.changes` lists what it did.
        progress: show a bar while methods are cross-validated.

    Returns:
        The blend, with its weights and recipe. `save` writes it.

    Raises:
        KitError: for a missing metric, options that conflict, or a member that is invalid, lacks ids or seems to be a
            mistake.

    Examples:
        >>> import pandas as pd
        >>> first = pd.DataFrame({"id": ["a", "b"], "won": [0.8, 0.4]})
        >>> second = pd.DataFrame({"id": ["b", "a"], "won": [0.8, 0.4]})
        >>> blend([first, second], [0.61, 0.62], metric="log-loss", method="exponential").submission
          id  won
        0  a  0.7
        1  b  0.5
    """
    inputs: list[object] = [members, out_of_fold, sample, truth, public_ids, recipe]
    recipe = recipe if recipe is None or isinstance(recipe, Recipe) else Recipe.load(recipe)
    if recipe is not None:
        metric, kind = metric or recipe.metric, kind or recipe.kind
    if metric is None:
        raise KitError("found no metric, which says what the scores mean and what kind of submission this is")
    known = find_metric(metric)
    template = None if sample is None else Template.read(sample, id_column, metric=known)
    setting = Setting(known, kind, template, id_column, allow_odd_members)

    target = ",".join(target) if isinstance(target, list) else target
    named = [
        name for name in (*(template.header if template else ()), id_column, target, folds) if isinstance(name, str)
    ]
    partial: dict[str, Table] = {}  # the overrides, by name

    def set_aside(listed: list[Member], in_manifest: bool, recipe: Recipe | None = recipe) -> list[str]:
        partial.update(partial_members(listed, setting) if allow_overrides else {})
        return [*partial, *_beyond(recipe, listed, in_manifest)]

    roster = list_members(members, scores, weights, out_of_fold, Others([truth, sample], named), set_aside)
    waiting = placeholders(roster.scores, roster.from_kaggle, known, allow_odd_members)
    roster = roster._replace(scores=np.where(waiting, np.nan, roster.scores))
    has_only_past = bool(roster.out_of_fold) and np.isnan(roster.scores).all() and roster.weights is None and not method
    fits = truth is not None or (recipe is None and (target is not None or has_only_past))
    _check_options(method, sharpness, fits, recipe is not None)

    labelled: Labelled | None = None
    if recipe is not None:
        aligned, choice = _follow(recipe, roster, setting, partial)
    elif fits:
        measure = _measure(metric, known, higher_is_better)
        aligned, labelled, aim, remarks, notes = align_with_truth(roster, setting, measure, truth, target, folds)
        choice = fit_to_truth(labelled, method, cross_validate, progress)
        own = replace(choice.recipe, columns=aim.columns, classes=aim.classes, target=aim.name)
        choice = replace(choice, recipe=own, remarks=remarks, notes=notes + choice.notes)
    else:
        method = method or ("weights" if roster.weights is not None and sharpness is None else None)
        losses, given = np.zeros(len(roster.members)), roster.weights
        blends = roster.manifest.blends if roster.manifest else {}
        submitted = {name: Estimate(*predicted) for name, predicted in blends.items()}
        if method is None or METHODS[method].needs_scores:
            is_higher = _direction(metric, known, higher_is_better)
            losses, given = _losses(roster, waiting, submitted, known, is_higher), None
        reader = Reader.open(roster.members, setting, best=int(np.nanargmin(losses)))
        usual = "leaderboard" if has_identity(reader.judging, reader.columns) and sharpness is None else "exponential"
        board = _board(reader.template, public_rows, public_ids, public_split)
        evidence = Evidence(roster.scores, losses, given, sharpness, board, allow_odd_members, submitted)
        aligned, choice = _weigh(reader, METHODS[method or usual], evidence)

    own = choice.recipe
    recipe = replace(
        own,
        weights={name: own.weights.get(name, 0.0) for name in aligned.members.names},
        shift=[*own.shift, *shift],
        clip=own.clip | dict(clip or {}),
        metric=metric_name(metric),
        kind=str(aligned.members.judging.kind),
    )
    has_labels = bool(aligned.vocabularies or recipe.decision)
    for name, table in partial.items():
        values = read_override(table, aligned.template, aligned.members.judging, has_labels)
        recipe = replace(recipe, overrides=recipe.overrides | {name: values})
    (submission, changes), inputs = _submission(recipe, aligned), [*inputs, *roster.files]
    return Blend(replace(choice, recipe=recipe), aligned, roster.scores, submission, labelled, inputs, changes)


def _submission(recipe: Recipe, aligned: Aligned) -> tuple[Table, list[Change]]:
    blended = recipe.apply(aligned.members, aligned.mean)
    columns: list[Column] = list(blended) if recipe.decision is None else [recipe.decision.written(blended)]
    if len(columns) > 1:  # a recipe's may stand in another order than the sample's
        columns = [columns[aligned.members.columns.index(name)] for name in aligned.template.columns]
    for at, labels in enumerate(aligned.vocabularies):
        columns[at] = pa.chunked_array([labels]).take(from_numpy(columns[at]))
    columns, changes = override(columns, aligned.template, recipe.overrides)
    return aligned.template.filled(columns, "blend"), changes


def _check_options(method: str | None, sharpness: float | None, has_truth: bool, has_recipe: bool) -> None:
    if has_recipe and (method is not None or sharpness is not None or has_truth):
        raise KitError("a recipe is used as it is, without a method, a sharpness or a truth")
    if has_truth and sharpness is not None:
        raise KitError("found both a sharpness and a truth, which would fit it; expected one of them")
    possible = [name for name, one in METHODS.items() if (one.with_truth if has_truth else one.without_truth)]
    if method not in (None, *possible):
        others = "with a truth" if has_truth else "without a truth (--truth)"
        raise KitError(f"found the method {quote(method)}, expected {others} one of {', '.join(possible)}")


def _measure(metric: MetricLike, known: Metric | None, higher_is_better: bool | None) -> Metric | OwnMetric:
    """A metric that can be computed, as a fit needs."""
    measure = require_metric(metric) if isinstance(metric, str) else metric
    is_higher = _direction(metric, known, higher_is_better)
    return measure if isinstance(measure, Metric) else OwnMetric(measure, is_higher)


def _direction(metric: MetricLike, known: Metric | None, higher_is_better: bool | None) -> bool:
    """Whether higher is better. It is never guessed."""
    if known is not None:
        if higher_is_better not in (None, known.higher_is_better):
            better = "higher" if known.higher_is_better else "lower"
            raise KitError(f"under {known.name} {better} is better, but the opposite direction was given")
        return known.higher_is_better
    if higher_is_better is None:
        name = metric_name(metric)
        raise KitError(
            f"the metric {quote(name)} is unknown{did_you_mean(name, METRIC_NAMES)}, so give its direction: "
            "--higher-is-better or --lower-is-better (higher_is_better= in Python)"
        )
    return higher_is_better


def _losses(
    roster: Roster, waiting: np.ndarray, submitted: Collection[str], metric: Metric | None, higher_is_better: bool
) -> np.ndarray:
    """The scores, checked, and turned so that lower is better; NaN for those that are `waiting` for one."""
    names = [member.name for member in roster.members]
    scored = list(compress(names, ~waiting))
    check_scores(roster.require_scores(waiting), scored, metric)
    if waiting.any():
        warn(
            f"left out, since 0 or nothing stands in for a score until Kaggle rescores: "
            f"{some(list(compress(names, waiting)))}; `kit kaggle scores` refreshes the manifest"
        )
    losses = -roster.scores if higher_is_better else roster.scores
    if (ahead := suspiciously_ahead(scored, losses[~waiting], submitted)) is not None:
        warn(f"{ahead}: its score is implausibly far ahead of the rest; check for a typo or a leak")
    return losses


def _board(template: Template, rows: int | None, ids: "Source | None", split: str | None) -> Board:
    if rows is not None and not 0 < rows <= len(template.ids):
        raise KitError(f"found {rows:,} public rows, expected between 1 and the {len(template.ids):,} of a submission")
    if split not in (None, "random", "time"):
        raise KitError(f"found the public split {quote(split)}, expected random or time")
    is_grid = all(one.count("_") > 1 for one in template.ids[:20].to_pylist())
    return Board(rows, split, None if ids is None else public_places(ids, template), template.id_order, is_grid)


def _beyond(recipe: Recipe | None, listed: list[Member], in_manifest: bool) -> list[str]:
    """The members that a recipe does without: its overrides, and the rows that its manifest has gained since."""
    names = [member.name for member in listed]
    if recipe is None or not recipe.weights.keys() <= set(names):
        return []
    return [name for name in names if name in recipe.overrides or (in_manifest and name not in recipe.weights)]


def _follow(recipe: Recipe, roster: Roster, setting: Setting, partial: Collection[str]) -> tuple[Aligned, Choice]:
    names = [member.name for member in roster.members]
    if recipe.weights.keys() != set(names):
        raise KitError(f"found the members {some(names)}, expected the recipe's {some(list(recipe.weights))}")
    reader = Reader.for_recipe(roster.members, setting, recipe)
    weights = np.array([recipe.weights[name] for name in names])
    aligned = reader.align(weights if recipe.pool == "mean" and not recipe.stack else None)
    unused = {name for name in names if not recipe.weights[name]}
    screen(aligned.members.without(unused), np.zeros(len(names) - len(unused)), setting.allow_odd)
    notes = sorted(set(reader.notes))
    if later := [member.name for member in roster.set_aside if member.name not in (*recipe.overrides, *partial)]:
        notes.append(f"not in the recipe, and so not used: {some(later)}")
    return aligned, Choice(recipe, notes=notes)


def _weigh(reader: Reader, method: Method, evidence: Evidence) -> tuple[Aligned, Choice]:
    judging = reader.judging
    # A predicted score needs all rows, and there is one where a mean is the metric's own pool.
    predicts = has_identity(judging, reader.columns) and judging.metric and judging.metric.pool == "mean"
    scored = ~np.isnan(evidence.losses)
    fixed = method.fixed if scored.all() and not (predicts or judging.by_order) else None
    aligned = reader.align(fixed(evidence) if fixed else None)
    left_out = dict.fromkeys(compress(aligned.members.names, ~scored), "left out: Kaggle has yet to score it")
    left_out |= screen(aligned.members.without(left_out), evidence.losses[scored], evidence.allow_odd)
    left_out = left_out if evidence.weights is None else {}  # given weights stand as they are
    if left_out and aligned.mean is not None:
        return _weigh(reader, method._replace(fixed=None), evidence)
    assert method.without_truth is not None
    kept = [name not in left_out for name in aligned.members.names]
    evidence = replace(evidence, scores=evidence.scores[kept], losses=evidence.losses[kept])
    choice = method.without_truth(aligned.members.without(left_out), evidence)
    return aligned, replace(choice, remarks=choice.remarks | left_out, notes=sorted(set(reader.notes)) + choice.notes)
