"""Each team's chance of each round of a tournament: exactly for a bracket, and by simulation after groups."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kit._display import Displayed, Section
from kit._messages import KitError, count, did_you_mean, quote
from kit.results import ResultsSource, Teams
from kit.tables import Source, write_table

from ._draw import Draw, read_draw, read_group_results, read_groups
from ._field import Field
from ._forecasts import known_teams, new_team_hint, open_forecaster
from ._groups import fill_places, group_matches, parse_place
from ._plots import plot_chances
from ._standings import RUNS, Rules, Schedule, pack, play

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN = 16  # the favourites that are printed and plotted, so that they fit a screen


@dataclass(frozen=True, eq=False, repr=False)
class Tournament(Displayed):
    """What `simulate_tournament` found.

    Attributes:
        table: `team`, any `group` with the chance of `group_winner`, and the chance of reaching each round, to
            `final` and `champion`. Favourites come first.
        runs: how many tournaments were simulated; `None` where the chances are exact.
    """

    table: pd.DataFrame
    runs: int | None
    _digits = 3

    def plot(self, *, top: int = _SHOWN, ax: "Axes | None" = None) -> "Axes":
        """The favourites' rows, as a heat map.

        Args:
            top: how many teams to draw.
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.
        """
        chances = self.table.set_index("team").drop(columns="group", errors="ignore").head(top)
        return plot_chances(chances, "Chance of reaching each round, in percent", ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `table`.

        Args:
            path: the file to write.
        """
        write_table(self.table, path)

    def _sections(self) -> list[Section]:
        how = "exact chances" if self.runs is None else count(self.runs, "run")
        more = f", of which {_SHOWN} are shown" * (len(self.table) > _SHOWN)
        return [f"{count(len(self.table), 'team')}{more}; {how}", self.table.head(_SHOWN)]


def simulate_tournament(
    forecaster: Any,
    bracket: "Source | Sequence[str]",
    groups: "Source | None" = None,
    *,
    results: "ResultsSource | None" = None,
    hosts: Sequence[str] = (),
    group_legs: int = 1,
    points: Sequence[float] = (3, 1, 0),
    tie_breaks: Sequence[str] = ("goal_difference", "goals_for"),
    runs: int = RUNS,
    seed: int = 0,
    allow_new: bool = False,
    **known: Any,
) -> Tournament:
    """Each team's chance of each round. See docs/tournaments.md for the tables.

    Args:
        forecaster: a fitted model or its file, anything with `predict`, or a table of pairwise chances.
        bracket: a row for each `match`, with its `home` and `away` side; or the teams in the bracket's order.
        groups: each `team` and its `group`, whose places the bracket names as `1A` or `3ABCD`.
        results: the group matches that are over.
        hosts: teams that are at home in matches that are otherwise neutral.
        group_legs: 1 for one neutral match of each pair, or 2 for home and away.
        points: for a win, a draw and a loss in a group.
        tie_breaks: in a group, as for `simulate_season`.
        runs: how many tournaments are simulated, where there are groups. A bracket alone is exact.
        seed: of the random numbers.
        allow_new: forecast unknown teams as newcomers.
        **known: further columns of every fixture, such as `date`, `league` or `surface`.

    Returns:
        The table of chances, with its plot.

    Raises:
        KitError: for a table that is no bracket, an unknown team, or a winner that cannot be in its match.
    """
    forecaster, draw = open_forecaster(forecaster), read_draw(bracket)
    if groups is None and results is not None:
        raise KitError("found results but no groups; a bracket's known results go in its column `winner`")
    labels = pd.Series(dtype=object) if groups is None else read_groups(groups)
    places = {entry: parse_place(entry, labels) for entry in draw.bracket.entries}
    names = [*labels.index, *(entry for entry, place in places.items() if place is None)]
    if len(Teams(names)) < len(names):
        twice = names[int(pd.Series(Teams(names).index(names)).duplicated().argmax())]
        raise KitError(
            f"{draw.name}: found {quote(twice)} in two places; a team of a group is named by its place, as 1A"
        )
    if (listed := known_teams(forecaster)) is not None and not allow_new:
        for name in (name for name in names if listed.index([name])[0] < 0):
            source = labels.name if name in labels.index else draw.name
            wanted = f"the name of a match{did_you_mean(name, draw.formats)}, or " * (name not in labels.index)
            raise KitError(f"{source}: found {quote(name)}, expected {wanted}{new_team_hint(name, forecaster, listed)}")
    field = Field(forecaster, Teams(names), [hosts] if isinstance(hosts, str) else hosts, allow_new, known)

    table = pd.DataFrame({"team": names})
    if groups is None:
        table[draw.bracket.rounds] = _exactly(draw, field)
    else:
        if group_legs not in (1, 2):
            raise KitError(f"found {group_legs} legs in the groups, expected 1 or 2")
        schedule = _group_stage(field, labels, group_legs, results)
        table["group"] = labels.reindex(names).to_numpy()
        table = table.assign(**_by_simulation(draw, field, labels, schedule, Rules.of(points, tie_breaks), runs, seed))
    table = table.sort_values(list(table.select_dtypes(float))[::-1], ascending=False, kind="stable", ignore_index=True)
    return Tournament(table, None if groups is None else runs)


def _exactly(draw: Draw, field: Field) -> np.ndarray:
    """Two entries can meet in one match alone, so one square holds the chances under all formats."""
    bracket, size = draw.bracket, len(field.teams)
    by_match, beats = field.beats(draw, np.eye(size, dtype=bool)), np.zeros((size, size))
    for name, (first, second) in bracket.under.items():
        beats[first, second] = by_match[name][first, second]
        beats[second, first] = 1 - beats[first, second].T
    return bracket.chances(beats)


def _group_stage(field: Field, groups: pd.Series, legs: int, results: "ResultsSource | None") -> Schedule:
    sides, scores, members = np.zeros((0, 2), int), np.zeros((0, 2)), Teams(groups.index)
    number = pd.factorize(groups)[0]
    if results is not None:
        names, scores = read_group_results(results)
        sides = members.index(names.ravel()).reshape(-1, 2)
        if (is_foreign := (sides < 0).any(axis=1) | (number[sides[:, 0]] != number[sides[:, 1]])).any():
            raise KitError(
                f"found a result of {' against '.join(map(quote, names[is_foreign.argmax()]))}, expected two teams of "
                "one group; a bracket's known results go in its column `winner`"
            )
    remaining = group_matches(groups, legs, sides)
    forecasts = None
    if len(remaining):
        remaining, forecasts = field.matches(remaining, neutral=legs == 1)
    none = np.zeros(len(groups))
    return Schedule(np.vstack([sides, remaining]), pack(scores, forecasts), none, none, number)


def _by_simulation(
    draw: Draw, field: Field, groups: pd.Series, schedule: Schedule, rules: Rules, runs: int, seed: int
) -> dict[str, np.ndarray]:
    bracket, size = draw.bracket, len(field.teams)
    places = [parse_place(entry, groups) for entry in bracket.entries]
    is_place, direct = np.array([place is not None for place in places]), field.teams.index(bracket.entries)
    may_be = np.arange(size)[None] == direct[:, None]
    for row, place in enumerate(places):
        if place is not None:
            may_be[row, : len(groups)] = groups.isin(place[1])
    beats, random = field.beats(draw, may_be), np.random.default_rng(abs(seed))

    won_group, entered, lost = np.zeros(size), np.zeros(size), np.zeros((len(bracket.rounds), size))
    for tables in play(schedule, rules, runs, seed):
        teams = direct[:, None].repeat(tables.place.shape[1], axis=1)
        teams[is_place] = fill_places([place for place in places if place], groups, field.teams, tables)
        won_group[: len(groups)] += (tables.place == 0).sum(axis=1)
        entered += np.bincount(teams.ravel(), minlength=size)
        for name, (winners, losers) in zip(bracket.under, bracket.play(beats, teams, random), strict=True):
            lost[bracket.round_of[name]] += np.bincount(losers, minlength=size)
            if name in draw.winners and (winners != field.teams.index([draw.winners[name]])[0]).any():
                raise KitError(
                    f"{draw.name}: {quote(draw.winners[name])} won {quote(name)}, but the groups' results do not put "
                    "them there for certain; give all of those, or name the teams in place of the groups"
                )
    through = dict(zip(bracket.rounds, (entered - lost.cumsum(axis=0)) / runs, strict=True))
    return {
        "group_winner": won_group / runs,
        f"last {len(places)}" if len(places) > 2 else "final": entered / runs,
        **through,
    }
