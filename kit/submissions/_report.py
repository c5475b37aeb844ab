"""What the validator found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from kit._display import Displayed, Section
from kit._messages import KitError, count, some


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong (`fatal`) or suspicious. Rows count as in a spreadsheet, where the header is 1."""

    code: str
    found: str
    remedy: str
    rows: Sequence[int] = ()
    fatal: bool = True

    @property
    def text(self) -> str:
        where = f" ({'row' if len(self.rows) == 1 else 'rows'} {some(self.rows)})" if self.rows else ""
        return f"{self.found}{where}. {self.remedy}."

    def __str__(self) -> str:
        return f"{'error' if self.fatal else 'warning'}: {self.text}"


@dataclass(frozen=True, repr=False)
class Report(Displayed):
    """Every problem of one submission. It is true where Kaggle should accept the file.

    Attributes:
        name: the submission's file.
        rows: how many it has.
        kind: the kind that it was checked as, and how that was known.
        problems: each with a `code`, what was `found`, a `remedy`, its `rows`, and whether it is `fatal`.
    """

    name: str
    rows: int
    kind: str
    problems: list[Problem]

    @property
    def errors(self) -> list[Problem]:
        """The problems for which Kaggle would reject the file."""
        return [problem for problem in self.problems if problem.fatal]

    @property
    def warnings(self) -> list[Problem]:
        """The problems that only look like mistakes."""
        return [problem for problem in self.problems if not problem.fatal]

    @property
    def ok(self) -> bool:
        """Whether there is no error."""
        return not self.errors

    def require(self) -> Self:
        """Stop unless the file is valid, before a notebook costs a submission.

        Returns:
            The same report.

        Raises:
            KitError: with the report's text, if there is an error.
        """
        if not self.ok:
            raise KitError(str(self))
        return self

    def __bool__(self) -> bool:
        return self.ok

    def _sections(self) -> list[Section]:
        verdict = "valid" if self.ok else f"rejected, {count(len(self.errors), 'problem')}"
        facts = ", ".join(filter(None, [count(self.rows, "row"), self.kind]))
        return [f"{self.name}: {verdict}; {facts}", *(f"  {problem}" for problem in self.errors + self.warnings)]
