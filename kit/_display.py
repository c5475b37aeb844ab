"""Results as lines and tables, for a terminal and for a notebook."""

import html
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import pandas as pd

Section: TypeAlias = "str | pd.DataFrame"


class Displayed(ABC):
    """A result that says once what it shows. A table's index is left out where it only counts the rows."""

    _digits = 5

    @abstractmethod
    def _sections(self) -> list[Section]: ...

    def __repr__(self) -> str:
        parts = [
            part if isinstance(part, str) else f"\n{part.to_string(**_style(part, self._digits))}\n"
            for part in self._sections()
        ]
        return printable("\n".join(parts).strip("\n"))

    def _repr_html_(self) -> str:
        return as_html(self._sections(), self._digits)


def printable(text: str) -> str:
    r"""Names come from users' files, and a terminal would obey their control characters.

    >>> print(printable("Hull\x1b[2J"))
    Hull\x1b[2J
    """
    return "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in text)


def as_html(sections: Iterable[Section], digits: int) -> str:
    return "".join(
        f"<p style='white-space: pre-wrap'>{html.escape(part)}</p>"
        if isinstance(part, str)
        else part.to_html(**_style(part, digits))
        for part in sections
        if len(part)
    )


def _style(table: "pd.DataFrame", digits: int) -> dict[str, Any]:
    counts_rows = table.index.name is None and table.index.dtype.kind == "i"
    return {"index": not counts_rows, "float_format": f"{{:.{digits}f}}".format, "na_rep": ""}
