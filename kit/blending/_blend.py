"""From a manifest to one submission."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from kit._messages import KitError, did_you_mean, quote
from kit.submissions import METRICS, Judging, Kind, Metric, Template, find_metric, first_numbers, judge_by
from kit.tables import Source, Table

from . import _screening
from ._identities import identity_pool
from ._labelled import read_labelled
from ._members import read_member
from ._methods import choose_by_method, choose_by_truth, follow_recipe
from ._panel import Panel, Survey
from ._recipe import Bounds, Recipe, Shift
from ._result import Blend
from ._roster import Members, PerMember, Roster, list_members, per_member

_ROUNDING = 1e-9


def blend(
    members: Members,
    scores: PerMember | None = None,
    *,
    metric: str | None = None,
    higher_is_better: bool | None = None,
    method: str | None = None,
    sharpness: float | None = None,
    weights: PerMember | None = None,
    public_rows: int | None = None,
    public_ids: "Source | None" = None,
    truth: "Source | None" = None,
    out_of_fold: "Members | None" = None,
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
        weights: your own, in place of scores.
        public_rows: how many rows the public leaderboard scores.
        public_ids: a table of their ids, where they are known.
        truth: known outcomes, to fit to. They are of the members' own rows, or of `out_of_fold`.
        out_of_fold: each member's forecasts of the truth's rows; a manifest lists them in a column `oof`.
        cross_validate: without it, a given method is fitted several times as fast, and not tested.
        recipe: an earlier blend's, or its file, to use as it is.
        shift: `(from_class, to_class, amount)` for each shift, in order.
        clip: `{column: (low, high)}`; None leaves a side open.
        sample: the competition's sample, which sets the header and the order of the rows.
        kind: `binary`, `multi-class`, `multi-label`, `regression` or `label`, where the metric leaves it open.
        allow_odd_members: blend a member that seems inverted or on another scale.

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
    if recipe is not None:
        if any(option is not None for option in (method, sharpness, truth)):
            raise KitError("a recipe is used as it is, without a method, a sharpness or a truth")
        recipe = recipe if isinstance(recipe, Recipe) else Recipe.load(recipe)
        metric, kind = metric or recipe.metric, kind or recipe.kind
    if truth is not None and sharpness is not None:
        raise KitError("found both a sharpness and a truth, which would fit it; expected one of them")
    if metric is None:
        raise KitError("found no metric, which says what the scores mean and what kind of submission this is")
    known = find_metric(metric)
    by_scores = (
        recipe is None
        and truth is None
        and (method in ("leaderboard", "exponential") if method else roster.weights is None or sharpness is not None)
    )
    losses = _losses(roster, metric, known, higher_is_better) if by_scores else np.zeros(len(roster.members))
    panel = _open(roster, int(losses.argmin()), known, kind, sample, id_column, allow_odd_members)

    labelled, tested = None, dict[str, float]()
    if recipe is not None:
        choice = follow_recipe(panel, recipe)
    elif truth is not None:
        labelled = read_labelled(roster, truth, panel.template, panel.judging, allow_odd_members)
        choice, tested = choose_by_truth(panel, labelled, method, cross_validate or method is None)
    else:
        method = method or _default_method(panel, by_scores, sharpness)
        choice = choose_by_method(panel, roster, losses, method, sharpness, public_rows, public_ids)

    own = choice.recipe
    choice.recipe = replace(own, shift=[*own.shift, *shift], clip=own.clip | dict(clip or {}), metric=metric)
    judging, table = _finish(choice.survey, choice.recipe)
    choice.recipe = replace(choice.recipe, kind=str(judging.kind))
    return Blend(tested, choice, judging, roster.scores, table, labelled, inputs)


def _losses(roster: Roster, name: str, metric: Metric | None, higher_is_better: bool | None) -> np.ndarray:
    """The scores, turned so that lower is better."""
    if metric is None and higher_is_better is None:
        raise KitError(
            f"the metric {quote(name)} is unknown{did_you_mean(name, METRICS)}, so give its direction: "
            "--higher-is-better or --lower-is-better (higher_is_better= in Python)"
        )
    if metric is not None and higher_is_better not in (None, metric.higher_is_better):
        better = "higher" if metric.higher_is_better else "lower"
        raise KitError(f"under {metric.name} {better} is better, but the opposite direction was given")
    losses = roster.require_scores() * (-1 if higher_is_better or (metric and metric.higher_is_better) else 1)
    _screening.check_scores(losses, [member.name for member in roster.members])
    return losses


def _open(
    roster: Roster,
    best: int,
    metric: Metric | None,
    kind: str | None,
    sample: "Source | None",
    id_column: str | None,
    allow_odd: bool,
) -> Panel:
    """The first member gives the shape and the best one shows the kind, so both are read ahead."""
    tables = {at: read_member(roster.members[at], id_column or "id") for at in sorted({0, best})}
    template = Template.read(tables[0] if sample is None else sample, id_column, is_sample=sample is not None)
    evidence = first_numbers(tables[best], template.find_columns(tables[best]))
    judging = judge_by(metric, kind, evidence, template.numbers if template.is_sample else None)
    members = [member._replace(source=tables.get(at, member.source)) for at, member in enumerate(roster.members)]
    return Panel(members, template, judging, allow_odd)


def _default_method(panel: Panel, by_scores: bool, sharpness: float | None) -> str:
    if not by_scores:
        return "weights"
    has_identity = identity_pool(panel.judging, len(panel.template.columns)) is not None
    return "leaderboard" if has_identity and sharpness is None else "exponential"


def _finish(survey: Survey, recipe: Recipe) -> tuple[Judging, Table]:
    """The kind of submission, corrected if the blend disproves a guess, and the submission."""
    judging, template = survey.panel.judging, survey.panel.template
    pooled = survey.pooled(recipe.pool, per_member(recipe.weights, survey.panel.names, "weight"))
    if judging.kind is Kind.LABEL:
        if recipe.shift or recipe.clip:
            raise KitError(f"shifts and clips need numbers, but this submission is {judging}")
        labels = [
            pa.chunked_array([words]).take(codes) for words, codes in zip(survey.vocabularies, pooled.T, strict=True)
        ]
        return judging, template.filled(labels, "blend")
    if judging.bounds_guessed and (pooled.min() < -_ROUNDING or pooled.max() > 1 + _ROUNDING):
        judging = replace(judging, kind=Kind.REGRESSION)
    values = recipe.finish(pooled, template.columns, judging, survey.floor)
    return judging, template.filled(list(values.T), "blend")
