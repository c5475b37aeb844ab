"""From a manifest to one submission."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from kit._messages import KitError, count, did_you_mean, quote
from kit.submissions import (
    METRICS,
    Judging,
    Kind,
    Metric,
    Report,
    Template,
    find_metric,
    first_numbers,
    judge_by,
    shared_codes,
    write_submission,
)
from kit.tables import Source, Table, refuse_overwrite

from ._members import member_labels, member_numbers, read_member
from ._pooling import mean_rank, weighted_mean, weighted_vote
from ._recipe import Clips, Shifts, adjust
from ._roster import Member, Members, PerMember, list_members
from ._weights import default_sharpness, effective_members, exponential_weights

if TYPE_CHECKING:
    import pandas as pd

METHODS = ("exponential",)
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class Blend:
    """A blended submission and how it was made. Printing it shows each member's weight."""

    sharpness: float | None
    _members: list[Member]
    _scores: np.ndarray
    _weights: np.ndarray
    _judging: Judging
    _table: Table
    _template: Template
    _inputs: Sequence[object]

    @property
    def submission(self) -> "pd.DataFrame":
        return self._table.to_frame()

    @property
    def weights(self) -> "pd.DataFrame":
        """Each member's `score` and `weight`."""
        import pandas as pd

        names = [member.name for member in self._members]
        return pd.DataFrame({"score": self._scores, "weight": self._weights}, pd.Index(names, name="member"))

    @property
    def kind(self) -> Kind:
        return self._judging.kind

    @property
    def effective_members(self) -> float:
        return effective_members(self._weights)

    def save(self, path: str | os.PathLike[str] = "submission.csv") -> Report:
        """Validate the blend, then write it."""
        refuse_overwrite(path, self._inputs)
        metric = self._judging.metric
        return write_submission(
            self._table, path, sample=self._template, metric=metric.name if metric else None, kind=self.kind
        )

    def __repr__(self) -> str:
        pooled = "weighted vote" if self.kind is Kind.LABEL else "ranks" if self._judging.by_order else "values"
        how = "weights as given" if self.sharpness is None else f"sharpness b = {self.sharpness:.6g}"
        lines = [
            f"{count(len(self._members), 'member')}, {self._judging}, blended by {pooled}",
            f"{how}, effective members = {self.effective_members:.2f}",
            f"{'weight':>8}  {'score':>10}  member",
        ]
        for at in np.argsort(-self._weights, kind="stable"):
            name, score = self._members[at].name, self._scores[at]
            lines.append(f"{self._weights[at]:8.6f}  {score:>10.8g}  {name if name.isprintable() else ascii(name)}")
        return "\n".join(lines)


def blend(
    members: Members,
    scores: PerMember | None = None,
    *,
    metric: str,
    higher_is_better: bool | None = None,
    method: str = "exponential",
    sharpness: float | None = None,
    weights: PerMember | None = None,
    shift: Shifts = (),
    clip: Clips | None = None,
    sample: "Source | None" = None,
    kind: str | None = None,
    id_column: str | None = None,
) -> Blend:
    """Blend submissions with weights exp(b x (best - score)), then shift, clip and renormalise.

    Args:
        members: a manifest with the columns `file` and `score`; or a list or dict of paths and DataFrames.
        scores: the members' scores, where they come without a manifest.
        metric: what the scores measure. One that the kit does not know needs `higher_is_better`.
        sharpness: b. By default it follows from the gaps between the scores.
        weights: use these, such as those of an earlier blend, in place of scores.
        shift: `(from_class, to_class, amount)` for each shift, in order.
        clip: `{column: (low, high)}`; None leaves a side open.
        sample: the competition's sample, which sets the header and the order of the rows.
        kind: `binary`, `multi-class`, `multi-label`, `regression` or `label`, where the metric leaves it open.

    >>> import pandas as pd
    >>> first = pd.DataFrame({"id": ["a", "b"], "won": [0.8, 0.4]})
    >>> second = pd.DataFrame({"id": ["b", "a"], "won": [0.8, 0.4]})
    >>> blend([first, second], [0.61, 0.62], metric="log-loss").submission
      id  won
    0  a  0.7
    1  b  0.5
    """
    if method not in METHODS:
        raise KitError(f"found the method {quote(method)}, expected {' or '.join(METHODS)}")
    known_metric = find_metric(metric)
    listed, scored, given = list_members(members, scores, weights)
    if given is not None:
        if given.min() < 0 or given.sum() == 0:
            raise KitError(f"found the weights {given}, expected none negative and some positive")
        shares, sharpness = given / given.sum(), None
    elif scored is None:
        raise KitError("found no scores; expected a manifest with a column 'score', or scores= beside the members")
    else:
        losses = -scored if _higher_is_better(metric, known_metric, higher_is_better) else scored
        sharpness = default_sharpness(losses) if sharpness is None else sharpness
        shares = exponential_weights(losses, sharpness)

    # The first member gives the shape and the best one shows the kind, so both are read ahead.
    best = int(shares.argmax())
    tables = {at: read_member(listed[at], id_column or "id") for at in sorted({0, best})}
    template = Template.read(tables[0] if sample is None else sample, id_column, is_sample=sample is not None)
    evidence = first_numbers(tables[best], template.find_columns(tables[best]))
    judging = judge_by(known_metric, kind, evidence, template.numbers if template.is_sample else None)
    to_read = [member._replace(source=tables.get(at, member.source)) for at, member in enumerate(listed)]
    judging, columns = _combine(to_read, shares, template, judging, list(shift), clip or {})
    inputs = [members, sample, *(member.source for member in listed)]
    return Blend(
        sharpness,
        listed,
        np.full(len(listed), np.nan) if scored is None else scored,
        shares,
        judging,
        template.filled(columns, "blend"),
        template,
        inputs,
    )


def _higher_is_better(name: str, metric: Metric | None, stated: bool | None) -> bool:
    if metric is None:
        if stated is None:
            raise KitError(
                f"the metric {quote(name)} is unknown{did_you_mean(name, METRICS)}, so give its direction: "
                "--higher-is-better or --lower-is-better (higher_is_better= in Python)"
            )
        return stated
    if stated not in (None, metric.higher_is_better):
        better = "higher" if metric.higher_is_better else "lower"
        raise KitError(f"under {metric.name} {better} is better, but the opposite direction was given")
    return metric.higher_is_better


def _combine(
    members: list[Member], weights: np.ndarray, template: Template, judging: Judging, shifts: Shifts, clips: Clips
) -> tuple[Judging, list[np.ndarray] | list[pa.ChunkedArray]]:
    """The kind of submission, corrected if the blend disproves a guess, and its prediction columns."""
    if judging.kind is Kind.LABEL:
        if shifts or clips:
            raise KitError(f"shifts and clips need numbers, but this submission is {judging}")
        labels = member_labels(members, template, judging)
        return judging, [_vote(column, weights) for column in zip(*labels, strict=True)]
    pooled = (mean_rank if judging.by_order else weighted_mean)(member_numbers(members, template, judging), weights)
    if judging.bounds_guessed and (pooled.min() < -_ROUNDING or pooled.max() > 1 + _ROUNDING):
        judging = replace(judging, kind=Kind.REGRESSION)
    return judging, list(adjust(pooled, template.columns, judging, shifts, clips).T)


def _vote(columns: Sequence[tuple[list[str], np.ndarray]], weights: np.ndarray) -> pa.ChunkedArray:
    vocabulary, codes = shared_codes(columns)
    return pa.chunked_array([vocabulary]).take(weighted_vote(codes, weights))
