"""Events that a source gives twice, as when two exports overlap."""

import numpy as np
import pandas as pd

from kit._messages import count, some, warn

_IDENTITY = ["match_id", "period", "team", "type"]
# Two exports may round alike events differently: times to two decimals, and places to one.
_SAME_MOMENT, _SAME_PLACE = 0.006, 0.06  # seconds, yards
_NOWHERE = -1000.0  # stands for an unknown place
_FEWEST_IN_A_COPY = 50  # periods with fewer events could be alike by chance


def without_repeats(table: pd.DataFrame, name: str, telling: list[str]) -> pd.DataFrame:
    """Events in the order of play, each once.

    Args:
        name: the source's, for the warning.
        telling: the types whose repeats are worth a warning, as those of goals always are.
    """
    repeated = _repeated_rows(table)
    repeated |= _copied_periods(table, ~repeated)
    if not repeated.any():
        return table
    extra = table.loc[repeated, ["match_id", "type", "goal"]]
    if extra["goal"].any() or extra["type"].isin(telling).any():
        matches = extra["match_id"].unique().tolist()
        warn(
            f"{name}: left out {count(len(extra), 'repeated event')}, with {count(int(extra['goal'].sum()), 'goal')}, "
            f"in {count(len(matches), 'match', 'matches')}: {some(matches)}"
        )
    kept = table.take(np.flatnonzero(~repeated))
    kept.index = pd.RangeIndex(len(kept))
    return kept


def _repeated_rows(table: pd.DataFrame) -> np.ndarray:
    """The rows that tell of the same event as another. Only those that share their moment with a neighbour can."""
    tied = abs(np.diff(table["time"].to_numpy(), prepend=np.nan, append=np.nan)) <= _SAME_MOMENT
    suspect = tied[:-1] | tied[1:]
    rows = table.loc[suspect, [*_IDENTITY, "x", "y", "goal"]].assign(moment=np.cumsum(~tied[:-1][suspect]))
    rows = rows.fillna({"x": _NOWHERE, "y": _NOWHERE})
    rows["event"] = rows.groupby([*_IDENTITY, "moment"], observed=True, sort=False).ngroup()
    for axis in ("x", "y"):
        rows = rows.sort_values(["event", axis])
        rows["event"] = ((rows["event"].diff() != 0) | (rows[axis].diff() > _SAME_PLACE)).cumsum()
    # Where goals were told by the kick-off that follows, only one copy of the shot is marked. That one stays.
    rows = rows.sort_index().sort_values("goal", ascending=False, kind="stable")
    repeated = np.zeros(len(table), bool)
    repeated[rows.index] = rows["event"].duplicated()
    return repeated


def _copied_periods(table: pd.DataFrame, kept: np.ndarray) -> np.ndarray:
    """The rows of each period that repeats an earlier one of its date and teams, under another match id or number."""
    match, period = table["match_id"].cat.codes.to_numpy(), table["period"].to_numpy()
    starts = np.flatnonzero((np.diff(match, prepend=-1) != 0) | (np.diff(period, prepend=-1) != 0))
    periods = table.iloc[starts][["date", "home_team", "away_team"]].assign(events=np.add.reduceat(kept, starts))
    for column in ("time", "x", "y"):
        values = table[column].to_numpy()
        periods[column] = np.add.reduceat(np.where(kept & ~np.isnan(values), values, 0), starts).round(4)
    copied = periods.duplicated() & (periods["events"] >= _FEWEST_IN_A_COPY)
    return copied.to_numpy().repeat(np.diff(starts, append=len(table)))
