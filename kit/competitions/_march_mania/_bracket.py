"""Each team's chance of reaching each round, computed exactly."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from kit._messages import KitError, quote, some
from kit._plotting import label_rows, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LAST_ROUNDS = ("champion", "final")
_DEEPEST = 10


def round_chances(slots: Mapping[str, tuple[str, str]], labels: Sequence[str], beats: np.ndarray) -> pd.DataFrame:
    """A row for each seed's label, and a column for each round.

    Args:
        beats: (labels, labels): the chance that the row's team beats the column's.

    >>> round_chances({"R1": ("W01", "W02")}, ["W01", "W02"], np.array([[0.5, 0.75], [0.25, 0.5]]))
         champion
    W01      0.75
    W02      0.25
    """
    entries = [entry for pair in slots.values() for entry in pair]
    finals = [slot for slot in slots if slot not in entries]
    if len(finals) != 1 or len(set(entries)) < len(entries):
        raise KitError(f"found slots that end in {some(finals) or 'no game'}, expected a bracket with one final")
    if stray := [label for label in labels if label not in entries or label in slots]:
        raise KitError(f"found the seed {some(stray)}, which no slot of that season has")
    reached = np.zeros((_DEEPEST + 1, len(labels)))  # by the number of games still to win

    def winner(slot: str, depth: int) -> np.ndarray:
        if slot in slots and depth < _DEEPEST:
            one, other = (winner(entry, depth + 1) for entry in slots[slot])
            chances = one * (beats @ other) + other * (beats @ one)
            reached[depth] += chances
            return chances
        if slot not in labels:
            raise KitError(f"found the slot or seed {quote(slot)} in the bracket, which no team of that season fills")
        chances = np.equal(labels, slot).astype(float)
        reached[depth:] += chances
        return chances

    winner(finals[0], 0)
    rounds = [depth for depth in range(_DEEPEST, -1, -1) if not np.allclose(reached[depth], 1)]
    names = [_LAST_ROUNDS[depth] if depth < len(_LAST_ROUNDS) else f"last {2**depth}" for depth in rounds]
    return pd.DataFrame(reached[rounds].T, labels, names)


def plot_rounds(chances: pd.DataFrame, title: str, ax: "Axes | None") -> "Axes":
    """For a table with `team`, `seed` and then the rounds."""
    rounds = chances.set_index(["team", "seed"])
    ax = new_axes(ax, title=title)
    ax.grid(visible=False)
    ax.imshow(rounds.to_numpy(), cmap="Blues", vmin=0, vmax=1, aspect="auto")
    ax.set_xticks(range(rounds.shape[1]), rounds.columns)
    label_rows(ax, [f"{team} ({seed})" for team, seed in rounds.index])
    for (row, column), chance in np.ndenumerate(rounds.to_numpy()):
        colour = "white" if chance > 0.6 else "black"
        ax.text(column, row, f"{chance:.0%}", ha="center", va="center", color=colour, fontsize="small")
    return ax
