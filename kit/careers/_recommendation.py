"""A finished recommendation."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from kit._display import Displayed, Section
from kit._messages import count

from ._chain import Chain
from ._plots import plot_routes
from ._reach import Rate
from ._wording import CAUTION, percent, with_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN = 8


@dataclass(frozen=True, eq=False, repr=False)
class Recommendation(Displayed):
    """The best path from one start, and the evidence for it. Printing it shows both.

    In the tables, `made` of `total` players made the move; its `chance` is shrunk, and lies from `low` to `high`.

    Attributes:
        target: the leagues or levels where the path should end.
        objective: `chance` or `reward`.
        min_players: how many players had to have made a move for it to be an aim.
        condition: `where`, in words.
        observed: how often such players reach the target when they move as in the data.
        value: the objective under the best aims. It ranks plans, and is no forecast.
        path: an `age` and a `league` for the start, and for each season after it if every aim succeeds.
        alternatives: each next league that such players went to, the best first, with the `target_chance` of the
            players there, the `value` of aiming for it, whether it is `open` as an aim, and the best `route` on.
        reaches_target: whether the path ends in the target.
        chain: the chain of all the careers.
    """

    target: str
    objective: str
    min_players: int
    condition: str
    observed: Rate
    value: float
    path: pd.DataFrame
    alternatives: pd.DataFrame
    reaches_target: bool
    chain: Chain

    @property
    def observed_chance(self) -> float:
        """The probability in `observed`."""
        return self.observed.probability

    @property
    def start(self) -> str:
        """The league, the age and any condition, in words."""
        return f"{self.path['league'][0]} at {self.path['age'][0]}" + f" ({self.condition})" * bool(self.condition)

    def to_dict(self) -> dict[str, Any]:
        """The whole recommendation as plain values, which is what `--json` prints."""
        path, alternatives = (
            json.loads(table.to_json(orient="records", double_precision=15)) for table in (self.path, self.alternatives)
        )
        return {
            "path": [{key: value for key, value in step.items() if value is not None} for step in path],
            "observed_chance": self.observed_chance,
            "observed_interval": [self.observed.low, self.observed.high],
            "players": self.observed.total,
            "reached": self.observed.made,
            "still_playing": self.observed.running,
            "target": self.target,
            "reaches_target": self.reaches_target,
            "objective": self.objective,
            "min_players": self.min_players,
            "condition": self.condition,
            "value": self.value,
            "alternatives": alternatives,
            "off_ladder": self.chain.off_ladder,
            "tournaments": self.chain.careers.tournaments,
            "notes": self.chain.careers.notes,
            "caution": CAUTION,
        }

    def plot(self, routes: int = 4, ax: "Axes | None" = None) -> "Axes":
        """The best path, and the routes through the next best steps.

        Args:
            routes: how many of the open next steps to draw.
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.
        """
        title = f"From {self.start} to {self.target}: observed chance {percent(self.observed_chance)}"
        return plot_routes(self.path, self.alternatives[self.alternatives["open"]].head(routes), self.chain, title, ax)

    def _sections(self) -> list[Section]:
        if self.reaches_target and len(self.path) == 1:
            return [f"A player in {self.start} has reached {self.target} already.", CAUTION]
        rate = self.observed
        sections: list[Section] = [
            f"From {self.start}, the observed chance of reaching {self.target} is {with_interval(*rate.estimate)}.",
            f"Of {count(rate.total, 'such player')}, {rate.made:,} got there"
            + (f", and {rate.running:,} more were still playing when the data ends." if rate.running else "."),
            CAUTION,
        ]
        enough = f"at least {count(self.min_players, 'player')}"
        if len(self.path) > 1:
            aim = f"the chance of reaching {self.target}" if self.objective == "chance" else "the ladder's rewards"
            sections += [f"The best path for {aim}, by moves that {enough} made:", self._show_path()]
        if self.objective == "reward" and not self.reaches_target:
            sections.append(
                f"The best rewards do not lead to {self.target}; the objective `chance` looks for a path that does."
            )
        elif not self.reaches_target:
            sections.append(f"No run of moves that {enough} made leads from here to {self.target}.")
        if len(self.alternatives):
            more = f" (the best {_SHOWN} of {len(self.alternatives)})" * (len(self.alternatives) > _SHOWN)
            sections += [f"Next steps{more}:", self._show_alternatives()]
            if not self.alternatives["open"].head(_SHOWN).all():
                sections.append("A step is not open if too few players made it, or went on from it to the target.")
        return [*sections, *self.chain.report()]

    def _show_path(self) -> pd.DataFrame:
        return self.path[["age", "league"]].join(_show_evidence(self.path[1:])).fillna("")

    def _show_alternatives(self) -> pd.DataFrame:
        shown = self.alternatives.head(_SHOWN)
        columns = {
            f"{self.target} from there": list(
                map(with_interval, shown["target_chance"], shown["target_low"], shown["target_high"])
            ),
            "value": [f"{row.value:.4f}" if row.open else "not open" for row in shown.itertuples()],
        }
        return shown[["league"]].join(_show_evidence(shown)).assign(**columns)


def _show_evidence(moves: pd.DataFrame) -> pd.DataFrame:
    rows = [
        (f"{row.made:,} of {row.total:,}", with_interval(row.chance, row.low, row.high)) for row in moves.itertuples()
    ]
    return pd.DataFrame(rows, moves.index, ["players", "chance of the move"])
