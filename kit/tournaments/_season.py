"""The final table of a league, by playing the rest of its season many times."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from kit._display import Displayed, Section
from kit._messages import KitError, count, did_you_mean, quote
from kit.markets import scores_of
from kit.models import Date, Model
from kit.results import ResultsSource, Teams, read_fixtures, read_results
from kit.tables import Source, parse_date, read_table, write_table

from ._doubt import doubt_of
from ._forecasts import ask, known_teams, new_team_hint, open_forecaster
from ._plots import plot_chances
from ._schedule import SIDES, plan_season
from ._standings import RUNS, Rules, Schedule, pack, play

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LOW, _HIGH = 0.1, 0.9  # the quantiles of `points_low` and `points_high`, an 80% interval
_NOT_FOR_A_FORECAST = ["row", "swapped", "time", "match_id", "home_id", "away_id"]
NO_RESULTS = pd.DataFrame(columns=["date", *SIDES, "home_score", "away_score"]).astype({"date": "datetime64[s]"})


@dataclass(frozen=True, eq=False, repr=False)
class Season(Displayed):
    """What `simulate_season` found.

    Attributes:
        table: `team`, its expected `points`, `points_low` and `points_high` (10% and 90%), and the chance of each of
            `place_1`, `place_2` and so on. The team that is expected to finish highest comes first.
        played: the results that count.
        fixtures: the matches that were simulated, with their chances.
    """

    table: pd.DataFrame
    played: pd.DataFrame
    fixtures: pd.DataFrame
    _summary: str
    _digits = 1

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Each team's chance of each place, as a heat map.

        Args:
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.
        """
        places = self._places.rename(columns=lambda name: name.removeprefix("place_"))
        labels = [f"{team} ({points:.0f})" for team, points in self.table[["team", "points"]].to_numpy()]
        return plot_chances(places.set_axis(labels), "Chance of each place, in percent (expected points)", ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `table`.

        Args:
            path: the file to write.
        """
        write_table(self.table, path)

    @property
    def _places(self) -> pd.DataFrame:
        return self.table.filter(like="place_")

    def _sections(self) -> list[Section]:
        places, table = self._places.to_numpy(), self.table
        spans = {"first": slice(1), "top 4": slice(4), "last 3": slice(-3, None), "last": slice(-1, None)}
        shown = ["first", "top 4", "last 3"] if len(places) > 7 else ["first", "last"]
        ranges = [f"{low:g} to {high:g}" for low, high in table[["points_low", "points_high"]].to_numpy()]
        chances = {name: [f"{own:.1%}" for own in places[:, spans[name]].sum(axis=1)] for name in shown}
        return [self._summary, table[["team", "points"]].assign(**{"80% within": ranges}, **chances)]


def simulate_season(
    forecaster: Any,
    fixtures: "Source | None" = None,
    *,
    season_from: Date,
    league: str | None = None,
    teams: Sequence[str] | None = None,
    results: "ResultsSource | None" = None,
    points: Sequence[float] = (3, 1, 0),
    tie_breaks: Sequence[str] = ("goal_difference", "goals_for"),
    deductions: Mapping[str, float] | None = None,
    runs: int = RUNS,
    seed: int = 0,
    allow_new: bool = False,
    **reading: Any,
) -> Season:
    """Play the rest of a league's season many times. Each run draws every team's strength once.

    Args:
        forecaster: a fitted model or its file, anything with `predict`, or a table of pairwise chances.
        fixtures: the remaining ones, or the whole season's; by default the rest of a double round robin.
        season_from: results from this date on count as played.
        league: which one, where the results or the fixtures hold several.
        teams: those of the round robin; by default those that have played.
        results: by default the model's.
        points: for a win, a draw and a loss.
        tie_breaks: in order, some of `goal_difference`, `goals_for`, `wins`, `away_goals` and `head_to_head`.
        deductions: points to take from teams.
        runs: how many times, up to ten million.
        seed: of the random numbers.
        allow_new: forecast unknown teams as newcomers.
        **reading: `columns`, `date_format` and `encoding`, for the fixtures.

    Returns:
        Each team's expected points and chance of each place.

    Raises:
        KitError: for an unknown team or league, or matches that cannot be one season's.
    """
    forecaster, rules = open_forecaster(forecaster), Rules.of(points, tie_breaks)
    if results is not None:
        known = read_results(results).matches
    else:
        known = forecaster.results_.matches if isinstance(forecaster, Model) else NO_RESULTS
    teams = None if teams is None else [teams] if isinstance(teams, str) else list(teams)
    listed = None if fixtures is None else _read_fixtures(forecaster, fixtures, allow_new, reading)
    if listed is None and teams is None and known.empty:
        raise KitError("found no fixtures, teams or results, expected one of them to say who is in the league")
    calendar = plan_season(known, listed, pd.Timestamp(parse_date(season_from, "the season's start")), league, teams)
    members, played, remaining, source = calendar
    if results is not None and isinstance(forecaster, Model):
        own = forecaster.results_.matches
        later = own[(own["date"] > known["date"].max()) & (calendar.sides(own) >= 0).all(axis=1)]
        if len(later):
            raise KitError(
                f"the model knows {count(len(later), 'match', 'matches')} of these teams after the results' last, "
                "so it would forecast what it has seen; fit it on those results"
            )

    sides, scores, doubt = calendar.sides(remaining), None, np.zeros(len(members))
    if len(remaining):
        forecasts = ask(forecaster, remaining, allow_new)
        scores, doubt = scores_of(forecasts), doubt_of(forecaster, members, sides, forecasts)
        chances = forecasts.filter(["home", "draw", "away"]).set_axis(remaining.index)
        remaining = remaining[["date", *SIDES]].join(chances)
    schedule = Schedule(
        np.vstack([calendar.sides(played), sides]),
        pack(played[["home_score", "away_score"]].to_numpy(float), scores),
        doubt,
        -_by_team(deductions or {}, members),
        np.zeros(len(members), int),
    )
    summary = (
        f"{count(len(members), 'team')}; {count(len(played), 'match', 'matches')} played, and "
        f"{len(remaining):,} to come ({source}); {count(runs, 'run')}"
    )
    return Season(_final_table(schedule, rules, runs, seed, members), played, remaining, summary)


def _read_fixtures(forecaster: Any, source: Source, allow_new: bool, options: dict[str, Any]) -> pd.DataFrame | None:
    if not len(read_table(source, name="fixtures", allow_surplus=True, encoding=options.get("encoding"))):
        return None
    read = (forecaster.read_fixtures if isinstance(forecaster, Model) else read_fixtures)(source, **options)
    if (known := known_teams(forecaster)) is not None:
        for side in SIDES:
            names = read.rows[side].to_numpy(object)
            numbers = known.index(names)
            if not allow_new:
                read.refuse(side, numbers < 0, new_team_hint(names[numbers.argmin()], forecaster, known))
            read.rows[side] = np.where(numbers < 0, names, np.array(known.names, object)[numbers])
    return read.rows.drop(columns=_NOT_FOR_A_FORECAST, errors="ignore").assign(date=read.day.astype("datetime64[s]"))


def _by_team(values: Mapping[str, float], teams: Teams) -> np.ndarray:
    each = np.zeros(len(teams))
    for name, value in values.items():
        if (number := teams.index([name])[0]) < 0:
            raise KitError(f"found {quote(name)}{did_you_mean(name, teams.names)}, expected a team of this league")
        if not 0 <= value < np.inf:
            raise KitError(f"found the deduction {value} for {quote(name)}, expected the points to take, as 8")
        each[number] += value
    return each


def _final_table(schedule: Schedule, rules: Rules, runs: int, seed: int, teams: Teams) -> pd.DataFrame:
    size, points = len(teams), []
    places, first_cell = np.zeros(size * size), size * np.arange(size)[:, None]
    for tables in play(schedule, rules, runs, seed):
        places += np.bincount((first_cell + tables.place).ravel(), minlength=size * size)
        points.append(tables.points)
    chances, final = places.reshape(size, size) / runs, np.hstack(points)
    low, high = np.quantile(final, [_LOW, _HIGH], axis=1, method="inverted_cdf").astype(float)
    columns = {"team": teams.names, "points": final.mean(axis=1, dtype=float), "points_low": low, "points_high": high}
    table = pd.DataFrame(columns | {f"place_{at + 1}": own for at, own in enumerate(chances.T)})
    return table.iloc[np.argsort(chances @ np.arange(size), kind="stable")].reset_index(drop=True)
