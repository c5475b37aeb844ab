"""A finished table of transitions."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from kit._display import Displayed, Section
from kit._messages import count
from kit.tables import refuse_overwrite, write_table

from ._chain import Chain
from ._plots import plot_heat_map
from ._reach import Rate
from ._wording import CAUTION, with_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN = 30


@dataclass(frozen=True, eq=False, repr=False)
class Transitions(Displayed):
    """Chances of moves, with their evidence. Printing it shows the most common.

    Attributes:
        table: `from`, `to` and any `group`; `made` of `total` did so; the shrunk `probability`, from `low` to `high`.
            For `ever`, also how many careers are still `running` without having got there.
        title: what the table shows, in words.
        chain: the chain that it was made from.
    """

    table: pd.DataFrame
    title: str
    chain: Chain

    def matrix(self, column: str = "probability") -> pd.DataFrame:
        """One column of the table, with a row for each origin and a column for each destination.

        Args:
            column: such as `probability`, `made` or `total`.
        """
        keys = [key for key in ("from", "group") if key in self.table]
        wide = self.table.pivot_table(column, keys, "to", aggfunc="first", sort=False)
        return wide[list(self.table["to"].unique())]

    def plot(self, most: int = 16, ax: "Axes | None" = None) -> "Axes":
        """A heat map of the chances, with each cell's count.

        Args:
            most: how many of the busiest rows and columns to draw.
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.
        """
        return plot_heat_map(self.matrix(), self.matrix("made"), self.matrix("total"), most, self.title, ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `table`.

        Args:
            path: the file to write.

        Raises:
            KitError: if the careers were read from that file.
        """
        refuse_overwrite(path, self.chain.careers.files)
        write_table(self.table, path)

    def _sections(self) -> list[Section]:
        shown = self.table
        if len(shown) > _SHOWN:
            shown = shown[shown["made"] > 0].nlargest(_SHOWN, "made").sort_index()
        columns = {
            "players": [f"{made:,} of {total:,}" for made, total in zip(shown["made"], shown["total"], strict=True)],
            "chance": list(map(with_interval, shown["probability"], shown["low"], shown["high"])),
        }
        more = f" (the most common {len(shown)} of {count(len(self.table), 'row')})" * (len(shown) < len(self.table))
        table = shown.drop(columns=list(Rate._fields), errors="ignore").assign(**columns)
        return [f"{self.title}{more}:", table, CAUTION, *self.chain.report()]
