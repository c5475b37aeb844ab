"""Ratings as tables and as a plot."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kit._messages import KitError, did_you_mean, quote
from kit._plotting import label_lines, new_axes
from kit.results import Teams

from ._matches import Matches

if TYPE_CHECKING:
    from matplotlib.axes import Axes

POINTS_PER_LOGIT = 400 / np.log(10)
_TEAMS_IN_A_PLOT = 6
_ACTIVE = pd.Timedelta(days=365)


def points(logits: Any) -> Any:
    """Ratings on Elo's usual scale: around 1500, with 400 points for odds of ten to one."""
    return 1500 + POINTS_PER_LOGIT * logits


def by_side(strengths: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """(n, 2) values as columns such as `home_rating` and `away_rating`."""
    sides = list(enumerate(("home", "away")))
    return {f"{side}_{name}": values[:, at] for name, values in strengths.items() for at, side in sides}


def of_each_side(columns: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The inverse of `by_side`, for those columns that are of a side."""
    names = [name.removeprefix("home_") for name in columns if name.startswith("home_")]
    return {name: np.column_stack([columns[f"home_{name}"], columns[f"away_{name}"]]) for name in names}


def number_teams(teams: Teams, names: Sequence[object] | str) -> np.ndarray:
    names = [names] if isinstance(names, str) else list(names)
    numbers = teams.index(names)
    if (numbers < 0).any():
        name = str(names[int((numbers < 0).argmax())])
        raise KitError(f"the team {quote(name)} is not in the results{did_you_mean(name, teams.names)}")
    return numbers


def history(matches: Matches, strengths: dict[str, np.ndarray], teams: Sequence[object] | str | None) -> pd.DataFrame:
    sides = matches.pairings.sides.ravel()
    rows: np.ndarray | slice = slice(None)
    if teams is not None:
        rows = np.isin(sides, number_teams(matches.teams, teams))
    return pd.DataFrame(
        {
            "date": matches.table["date"].to_numpy().repeat(2)[rows],
            "team": pd.Index(matches.teams.names)[sides[rows]],
            **{name: values.ravel()[rows] for name, values in strengths.items()},
        }
    )


def current(matches: Matches, strengths: dict[str, np.ndarray]) -> pd.DataFrame:
    """From each team's strengths, in the order of their numbers. Active teams come first, and the best first."""
    sides, dates = matches.pairings.sides.ravel(), matches.table["date"].to_numpy().repeat(2)
    played = pd.Series(dates).groupby(sides).agg(["size", "max"])
    table = pd.DataFrame(strengths).join(played.set_axis(["matches", "last_played"], axis=1), how="inner")
    table["active"] = table["last_played"] >= dates[-1] - _ACTIVE
    table.index = pd.Index(matches.teams.names, name="team")[table.index]
    return table.sort_values(["active", "rating"], ascending=False, kind="stable")


def leaders(table: pd.DataFrame, most: int = _TEAMS_IN_A_PLOT) -> list[str]:
    return table.index[table["active"]][:most].tolist()


def plot(history: pd.DataFrame, ax: "Axes | None") -> "Axes":
    ax = new_axes(
        ax, title="Rating after each match" + (", ± one standard deviation" * ("rating_sd" in history)), ylabel="rating"
    )
    lines = []
    teams = history.drop_duplicates("team", keep="last").sort_values("rating", ascending=False)["team"]
    for team in teams:
        own = history[history["team"] == team]
        lines += ax.plot(own["date"], own["rating"], linewidth=1.3)
        if "rating_sd" in own:
            band = own["rating"] - own["rating_sd"], own["rating"] + own["rating_sd"]
            ax.fill_between(own["date"], *band, color=lines[-1].get_color(), alpha=0.12, linewidth=0)
    label_lines(ax, lines, teams)
    return ax
