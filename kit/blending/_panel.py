"""The members of one blend, read as few times and held as briefly as its method allows."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from kit.submissions import Judging, Kind, Template, shared_codes

from ._members import member_labels, member_numbers
from ._pooling import pool, weighted_vote
from ._roster import Member

Request = tuple[str, np.ndarray]  # a pool and its weights


@dataclass(frozen=True, eq=False)
class Panel:
    members: list[Member]
    template: Template
    judging: Judging
    allow_odd: bool

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.members]

    def spaced_rows(self, most: int) -> slice:
        return slice(None, None, -(-len(self.template.ids) // most))

    def survey(self, rows: slice | np.ndarray, likely: Request | None = None, *, quiet: bool = False) -> "Survey":
        """Read every member and keep these rows of each. The blend that is likely to be wanted is made on the way."""
        if self.judging.kind is Kind.LABEL:
            by_column = zip(*member_labels(self.members, self.template, self.judging), strict=True)
            vocabularies, codes = zip(*map(shared_codes, by_column), strict=True)
            sketch = np.array(codes).swapaxes(0, 1)
            return Survey(self, sketch, sketch.sum(axis=(1, 2)), vocabularies=list(vocabularies))
        kept = len(np.arange(len(self.template.ids))[rows])
        sketch = np.empty((len(self.members), len(self.template.columns), kept))
        sums, ranges = np.zeros(len(self.members)), np.zeros((len(self.members), 2))
        needs_ranges = likely is None or likely[1].min() < 0

        def noting() -> Iterator[np.ndarray]:
            for at, values in enumerate(self.read(quiet=quiet)):
                sketch[at], sums[at] = values[rows].T, values.sum()
                if needs_ranges:
                    ranges[at] = values.min(), values.max()
                yield values

        ready = None
        if likely is None:
            deque(noting(), maxlen=0)
        else:
            ready = likely, pool(noting(), likely[1], likely[0], self.judging.kind)
        whole = isinstance(rows, slice) and kept == len(self.template.ids)
        return Survey(self, sketch, sums, whole, ranges if needs_ranges else None, ready)

    def read(self, *, quiet: bool) -> Iterator[np.ndarray]:
        return member_numbers(self.members, self.template, self.judging, quiet=quiet, allow_odd=self.allow_odd)


@dataclass(frozen=True, eq=False)
class Survey:
    """What one pass over the members found."""

    panel: Panel
    sketch: np.ndarray  # (members, columns, some rows); labels by their numbers
    sums: np.ndarray  # of all rows, by member
    whole: bool = True  # whether the sketch has every row
    ranges: np.ndarray | None = None  # each member's least and most; only free or negative weights ask for them
    ready: tuple[Request, np.ndarray] | None = None
    vocabularies: list[list[str]] = field(default_factory=list)  # of labels, by column

    @property
    def floor(self) -> float:
        """The least value that a blend may have: negative weights must not take it below zero, if no member is."""
        return 0 if self.ranges is not None and self.ranges.min() >= 0 else -np.inf

    @property
    def certain(self) -> np.ndarray:
        """By member: whether it rules out an outcome."""
        assert self.ranges is not None
        return (self.ranges[:, 0] < 1e-9) | (self.ranges[:, 1] == 1)

    def pooled(self, how: str, weights: np.ndarray) -> np.ndarray:
        """(rows, columns)."""
        kind = self.panel.judging.kind
        if kind is Kind.LABEL:
            return np.column_stack([weighted_vote(list(column), weights) for column in self.sketch.swapaxes(0, 1)])
        if self.ready is not None and self.ready[0][0] == how and np.array_equal(self.ready[0][1], weights):
            return self.ready[1]
        members = (values.T for values in self.sketch) if self.whole else self.panel.read(quiet=True)
        return pool(members, weights, how, kind)
