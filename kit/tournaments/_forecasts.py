"""Forecasts of the matches that a competition may bring, from a model, any other forecaster, or a table."""

import inspect
from typing import Any

import numpy as np
import pandas as pd

from kit._messages import KitError, did_you_mean, quote
from kit.markets import Markets
from kit.models import Model, is_model_file, load_model
from kit.results import Teams, read_text
from kit.tables import is_path, read_numbers, read_table

_SCORES_ALONE = Markets(totals=(), handicaps=(), scores=())
_SUM_TOLERANCE = 0.01  # for chances that were rounded


def open_forecaster(source: Any) -> Any:
    """A model from its file, a table of chances as `PairwiseChances`, and anything with `predict` as it is."""
    if is_path(source) and is_model_file(source):
        return load_model(source)
    return source if hasattr(source, "predict") else PairwiseChances(source)


def ask(forecaster: Any, fixtures: pd.DataFrame, allow_new: bool) -> pd.DataFrame:
    """The forecaster's chances for these fixtures, with expected scores if it can give them."""
    if isinstance(forecaster, Model):
        fixtures = fixtures.rename(columns={"surface": forecaster.context or "surface"})
        return forecaster.predict(fixtures, details=True, markets=_SCORES_ALONE, allow_new=allow_new)
    taken = inspect.signature(forecaster.predict).parameters
    options = {"details": True, "allow_new": allow_new}
    return forecaster.predict(fixtures, **{name: value for name, value in options.items() if name in taken})


def known_teams(forecaster: Any) -> Teams | None:
    """The teams that the forecaster knows, or None if it does not list them."""
    if isinstance(forecaster, Model):
        return forecaster.teams_
    return forecaster.teams if isinstance(forecaster, PairwiseChances) else None


def new_team_hint(name: str, forecaster: Any, known: Teams) -> str:
    remedy = "; if it is new, pass --allow-new (allow_new=True in Python)" * isinstance(forecaster, Model)
    return f"a known team{did_you_mean(name, known.names)}{remedy}"


class PairwiseChances:
    """A table as a forecaster. A pair that is listed one way round alone has the same chances the other way round.

    It has `home_team`, `away_team`, `home` and any `draw`, as `predict` writes them. Or it is square, with each
    row's chance of beating each column.
    """

    def __init__(self, source: Any) -> None:
        if isinstance(source, pd.DataFrame) and set(source.index) == set(source.columns):
            source = source.rename_axis(index="team", columns=None)
        table = read_table(source, name="the chances", expected=("home_team", "away_team", "home", "team"))
        self.name = table.name
        if table.find("home_team") is None:
            rows, columns = read_text(table, 0), np.array([name.strip() for name in table.header[1:]], object)
            if set(rows) != set(columns):
                raise KitError(
                    f"{table.name}: expected a model, the columns home_team, away_team and home, or a square with "
                    f"the same teams down and across; found {table.listing()}"
                )
            home, away = rows.repeat(len(columns)), np.tile(columns, len(rows))
            win = np.column_stack([read_numbers(table, at, missing="-") for at in range(1, len(table.header))]).ravel()
            draw = np.zeros_like(win)
        else:
            home, away = (read_text(table, table.require(name)) for name in ("home_team", "away_team"))
            win, drawn = read_numbers(table, table.require("home")), table.find("draw")
            draw = np.zeros_like(win) if drawn is None else read_numbers(table, drawn)
        if (is_bad := (win < 0) | (draw < 0) | (win + draw > 1 + _SUM_TOLERANCE)).any():
            at = is_bad.argmax()
            raise KitError(
                f"{table.name}: found {win[at] + draw[at]:g} for {quote(home[at])} against {quote(away[at])}, "
                "expected chances between 0 and 1"
            )
        self.teams = Teams([*home, *away])
        given = np.full((len(self.teams), len(self.teams), 3), np.nan)
        chances = np.column_stack([win, draw, np.maximum(1 - win - draw, 0)])
        given[self.teams.index(home), self.teams.index(away)] = chances / chances.sum(axis=1, keepdims=True)
        self._chances = np.where(np.isnan(given), given.transpose(1, 0, 2)[..., ::-1], given)

    def predict(self, fixtures: pd.DataFrame) -> pd.DataFrame:
        home, away = (self.teams.index(fixtures[side]) for side in ("home_team", "away_team"))
        chances = self._chances[home, away]
        # On neutral ground, whatever the table gives the side that is listed first cancels out.
        is_neutral = fixtures["neutral"].to_numpy(bool)[:, None]
        chances = np.where(is_neutral, (chances + self._chances[away, home, ::-1]) / 2, chances)
        if (is_lacking := np.isnan(chances[:, 0]) | (home < 0) | (away < 0)).any():
            pair = fixtures[["home_team", "away_team"]].iloc[is_lacking.argmax()]
            raise KitError(f"{self.name}: has no chance for {' against '.join(map(quote, pair))}, who may meet")
        return pd.DataFrame(chances, fixtures.index, ["home", "draw", "away"])
