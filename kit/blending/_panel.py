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


@dataclass(eq=False)
class Panel:
    members: list[Member]
    template: Template
    judging: Judging
    allow_odd: bool
    sketch: np.ndarray = field(init=False)  # (members, columns, some rows); labels by their numbers
    sums: np.ndarray = field(init=False)  # of all rows, by member
    non_negative: bool = field(init=False)
    certain: np.ndarray = field(init=False)  # by member: whether it rules out an outcome
    vocabularies: list[list[str]] = field(init=False)  # of labels, by column
    _ready: tuple[Request, np.ndarray] | None = None

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.members]

    def spaced_rows(self, most: int) -> slice:
        return slice(None, None, -(-len(self.template.ids) // most))

    def survey(self, rows: slice | np.ndarray, likely: Request | None = None) -> None:
        """Read every member and keep these rows of each. The blend that is likely to be wanted is made on the way."""
        if self.judging.kind is Kind.LABEL:
            by_column = zip(*member_labels(self.members, self.template, self.judging), strict=True)
            vocabularies, codes = zip(*map(shared_codes, by_column), strict=True)
            self.vocabularies, self.sketch = list(vocabularies), np.array(codes).swapaxes(0, 1)
            self.sums = self.sketch.sum(axis=(1, 2))
            return
        kept = len(np.arange(len(self.template.ids))[rows])
        self.sketch = np.empty((len(self.members), len(self.template.columns), kept))
        self.sums, least, most = np.zeros((3, len(self.members)))
        needs_range = likely is None or likely[1].min() < 0  # only free or negative weights ask for it
        self._whole = isinstance(rows, slice) and kept == len(self.template.ids)

        def noting() -> Iterator[np.ndarray]:
            for at, values in enumerate(self._read(quiet=False)):
                self.sketch[at], self.sums[at] = values[rows].T, values.sum()
                if needs_range:
                    least[at], most[at] = values.min(), values.max()
                yield values

        if likely is None:
            deque(noting(), maxlen=0)
        else:
            self._ready = likely, pool(noting(), likely[1], likely[0], self.judging.kind)
        self.non_negative, self.certain = bool(least.min() >= 0), (least < 1e-9) | (most == 1)

    def pooled(self, how: str, weights: np.ndarray) -> np.ndarray:
        """(rows, columns)."""
        if self.judging.kind is Kind.LABEL:
            return np.column_stack([weighted_vote(list(column), weights) for column in self.sketch.swapaxes(0, 1)])
        if self._ready is not None and self._ready[0][0] == how and np.array_equal(self._ready[0][1], weights):
            return self._ready[1]
        members = (values.T for values in self.sketch) if self._whole else self._read(quiet=True)
        return pool(members, weights, how, self.judging.kind)

    def _read(self, quiet: bool) -> Iterator[np.ndarray]:
        return member_numbers(self.members, self.template, self.judging, quiet=quiet, allow_odd=self.allow_odd)
