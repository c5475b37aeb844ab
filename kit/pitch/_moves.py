"""From events to the path of the ball: its moves, and what ends a spell of possession."""

import numpy as np
import pandas as pd

from ._events import Events
from ._flat import ON_THE_BALL
from ._geometry import MINUTES, mirrored

_LONGEST_MOVE = 20.0  # seconds; a longer silence is a stoppage
_USUAL_MOVE = 3.0  # seconds of play that a move into a stoppage counts for


def ball_moves(events: Events) -> pd.DataFrame:
    """A row for each move of the ball from one touch to the next within a half, as the side that had it saw it.

    `side` is twice the match's place in `events.matches`, plus one for the away team. `lost` says that the next touch
    is the other side's, and `shot` that it is a shot; `goal` that this scores. A move `after_miss` starts from a shot
    that did not score, and is no part of the drift. Moves that start from a goal are left out.

    Args:
        events: from `read_events`.

    Returns:
        `side`, `minute`, `seconds`, `x`, `y`, `to_x`, `to_y`, `lost`, `shot`, `goal` and `after_miss`.
    """
    return pd.concat([moves_among(rows, events.matches) for rows in events.batches()], ignore_index=True)


def moves_among(table: pd.DataFrame, matches: pd.DataFrame) -> pd.DataFrame:
    """`ball_moves` for the events of some of the matches."""
    located = table["x"].notna() & table["y"].notna()
    is_touch = (table["period"] <= 2) & (table["type"].isin(ON_THE_BALL) & located | table["goal"])
    touches = table.loc[is_touch, ["match_id", "team", "type", "period", "time", "x", "y", "restart", "goal"]]
    codes, ids = pd.factorize(touches["match_id"])
    match = matches.index.get_indexer(ids)[codes]
    team, names = pd.factorize(touches["team"])
    side = 2 * match + (team != names.get_indexer(matches["home_team"])[match])
    period, time, restart, goal = (touches[name].to_numpy() for name in ("period", "time", "restart", "goal"))
    place, shot = touches[["x", "y"]].to_numpy(), (touches["type"] == "shot").to_numpy()

    same_half = (match[1:] == match[:-1]) & (period[1:] == period[:-1])
    start = np.flatnonzero(same_half & ~goal[:-1] & np.isfinite(place[1:]).all(axis=1) & (shot | ~goal)[1:])
    end = start + 1
    lost = side[end] != side[start]
    gap = time[end] - time[start]
    arrival = mirrored(place[end], lost)
    half = MINUTES / 2
    return pd.DataFrame(
        {
            "side": side[start],
            "minute": half * (period[start] - 1.0) + np.minimum(time[start] / 60, half),
            "seconds": np.where(restart[end] | (gap > _LONGEST_MOVE), np.minimum(gap, _USUAL_MOVE), gap),
            "x": place[start, 0],
            "y": place[start, 1],
            "to_x": arrival[:, 0],
            "to_y": arrival[:, 1],
            "lost": lost,
            "shot": shot[end],
            "goal": goal[end],
            "after_miss": shot[start],
        }
    )
