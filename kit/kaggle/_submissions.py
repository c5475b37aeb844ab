"""A competition's submissions as they are kept here: a copy of each, and its row in the manifest."""

import math
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from kit._messages import KitError
from kit._paths import user_path
from kit.blending import BlendRecord, Estimate, Ledger
from kit.tables import atomic_write, content_hash

from ._names import check_name


@dataclass(frozen=True)
class Submitted:
    """A submission. Printed, it says how its score compares with the predicted one.

    Attributes:
        ref: Kaggle's number for the submission.
        score: the public score; None while Kaggle shows the placeholder 0.
        file: the kept copy of what was sent.
        manifest: the manifest that lists it.
        predicted: for a blend, the predicted score and its standard error.
        earlier_score: its score before Kaggle rescored it.
    """

    ref: int
    score: float | None
    file: Path
    manifest: Path
    predicted: Estimate | None = None
    earlier_score: float | None = None

    def __str__(self) -> str:
        if self.score is None:
            scored = "has no score yet: Kaggle shows 0 until it rescores, and `kit kaggle scores` then fetches it"
        else:
            scored = f"scored {self.score}"
        scored += "" if self.earlier_score is None else f" (it was {self.earlier_score})"
        text = f"submission {self.ref} {scored}; kept as {self.file} and listed in {self.manifest}"
        return text if self.predicted is None or self.score is None else f"{text}\n{self.predicted.beside(self.score)}"


@dataclass(frozen=True)
class Submissions:
    ledger: Ledger

    @classmethod
    def of(cls, competition: str, manifest: str | os.PathLike[str] | None) -> Self:
        check_name(competition, "the competition")
        return cls(Ledger(user_path(manifest or Path("submissions", competition, "manifest.csv"))))

    @property
    def path(self) -> Path:
        return self.ledger.path

    def refs(self) -> set[int]:
        return {ref for row in self.ledger.rows("ref") if (ref := _ref(row)) is not None}

    def with_content(self, digest: str) -> dict[str, str] | None:
        """The row of the file with this hash."""
        return next((row for row in self.ledger.rows("score", "sha256") if row["sha256"].lower() == digest), None)

    def keep(self, file: Path, digest: str) -> Path:
        """A copy named by its content, which nothing else will ever overwrite. A blend's record goes beside it."""
        suffix, folder = file.suffix.lower(), self.path.parent / "submitted"
        copy = folder / f"{digest[:16]}{'.csv' * (suffix in ('.gz', '.bz2', '.xz'))}{suffix}"
        with atomic_write(copy) as stream:
            stream.write(file.read_bytes())
        if content_hash(copy) != digest:
            raise KitError(f"{file}: changed while it was being read; try again")
        if record := BlendRecord.find(digest, [file.parent, Path(), self.path.parent]):
            record.save(folder, digest)
        return copy

    def add(self, ref: int, score: float, copy: Path, note: str) -> Submitted:
        """List a copy, unless its content has a score already."""
        digest = content_hash(copy)
        cells = {"score": _cell(score or None), "sha256": digest, "ref": str(ref), "note": note}
        record = BlendRecord.find(digest, [copy.parent])
        if record is not None:
            cells["recipe"] = self.ledger.name_of(record.save(copy.parent, digest))
        if record is not None and record.predicted is not None:
            cells |= {"predicted": _cell(record.predicted.score), "predicted_error": _cell(record.predicted.error)}
        earlier = self.with_content(digest)
        if earlier is None or not _number(earlier["score"]):
            self.ledger.put({earlier["file"] if earlier else self.ledger.name_of(copy): cells})
        return Submitted(ref, score or None, copy, self.path, record.predicted if record else None)

    def refresh(self, scores: Mapping[int, float]) -> list[Submitted]:
        """Write the scores that differ from Kaggle's. A real one that is replaced moves to `earlier_score`."""
        rows = self.ledger.rows("score", "ref", "predicted", "predicted_error")
        listed = [(ref, row) for row in rows if (ref := _ref(row)) is not None and ref in scores]
        stale = [(ref, row) for ref, row in listed if not _shows(row["score"], scores[ref])]
        changes: dict[str, dict[str, str]] = {row["file"]: {} for _, row in stale}
        # A prediction rests on the scores of its day, so once one of those is replaced, it is no test any more.
        if any(_number(row["score"]) for _, row in stale):
            changes |= {row["file"]: {"predicted_error": ""} for row in rows if row["predicted_error"]}
        refreshed = []
        for ref, row in stale:
            score, earlier, cells = scores[ref] or None, _number(row["score"]) or None, changes[row["file"]]
            predicted = [_number((row | cells)[name]) for name in ("predicted", "predicted_error")]
            estimate = Estimate(predicted[0], predicted[1]) if predicted[0] and predicted[1] else None
            cells |= {"score": _cell(score)} | ({"earlier_score": _cell(earlier)} if earlier else {})
            refreshed.append(Submitted(ref, score, self.path.parent / row["file"], self.path, estimate, earlier))
        if changes:
            self.ledger.put(changes)
        return refreshed


def _shows(cell: str, score: float) -> bool:
    """Kaggle's 0 is a placeholder, which the manifest shows as an empty cell."""
    return _number(cell) == score if score else not cell


def _ref(row: Mapping[str, str]) -> int | None:
    """pandas saves a column of numbers that has gaps with decimal points."""
    return None if (number := _number(row["ref"])) is None else int(number)


def _number(cell: str) -> float | None:
    with suppress(ValueError):
        return float(cell) if math.isfinite(float(cell)) else None
    return None


def _cell(number: float | None) -> str:
    return "" if number is None or math.isnan(number) else repr(number)
