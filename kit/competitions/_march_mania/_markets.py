"""What betting markets say: a season's spreads, prices of single games, and prices of reaching each round."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from kit._messages import KitError, warn
from kit.odds import fair_chances

from ._field import Field
from ._files import Files
from ._round_prices import SURE, implied_logits, read_rounds
from ._rounds import EXAMPLES, teams_left
from ._sheet import PICK_EM, TEAM, Sheet, read_sheets

LOGITS_A_POINT = 0.15  # margins scatter by 11 points around a spread, and a logistic curve is 1.7 such widths a logit
_FIRST, _SECOND = (*TEAM, "team1", "home_team", "home"), ("opponent", "team2", "away_team", "away")
_ODDS = (("odds", "team_odds", "odds1", "home_odds"), ("opponent_odds", "odds2", "away_odds"))
_SPREAD = ("WExpectedMargin", "winner_expected_margin")
_MOST_POINTS = 70  # more is a moneyline, typed as a spread
_FAR_APART = 1.5  # the product of two log odds of opposite signs, as of 77% against 23%
_ENOUGH_GAMES = 6  # to tell which way round a table's spreads are


class Markets:
    """The user's tables of prices. Each table's columns show what kind of market it holds."""

    def __init__(self, sources: Any, files: Mapping[str, Files]) -> None:
        self._spreads: list[Sheet] = []
        self._games: list[Sheet] = []
        self._rounds: list[Sheet] = []
        self.sheets = read_sheets(sources, "the markets", files, [*_FIRST, *_SECOND, *_SPREAD])
        for sheet in self.sheets:
            table = sheet.table
            if table.find(*_SPREAD) is not None:
                self._spreads.append(sheet)
            elif table.find(*_SECOND) is not None:
                self._games.append(sheet)
            elif any(teams_left(table.header)):
                self._rounds.append(sheet)
            else:
                raise KitError(
                    f"{table.name}: found {table.listing()}; expected a team and rounds such as {EXAMPLES}, or a team, "
                    "its opponent and a price, or a season's games with WExpectedMargin"
                )

    @property
    def has_prices(self) -> bool:
        """Whether any table prices a tournament's games or rounds."""
        return bool(self._games or self._rounds)

    @cached_property
    def spreads(self) -> pd.DataFrame:
        """`season`, `day`, `winner`, `loser`, and the winner's expected `margin`."""
        parts = [pd.DataFrame({name: np.zeros(0, int) for name in ("season", "day", "winner", "loser", "margin")})]
        for sheet in self._spreads:
            winner, loser = sheet.teams(sheet.table.require("WTeamID"), sheet.table.require("LTeamID")).T
            day, margin = sheet.numbers(sheet.table.header[sheet.table.require("DayNum")]), sheet.numbers(*_SPREAD)
            if np.isfinite(margin).sum() > 5 * _ENOUGH_GAMES and np.nanmean(margin) < 0:
                raise KitError(f"{sheet.table.name}: its winners were mostly expected to lose; is the sign reversed?")
            parts.append(
                pd.DataFrame({"season": sheet.seasons, "day": day, "winner": winner, "loser": loser, "margin": margin})
            )
        return pd.concat(parts).dropna().drop_duplicates(["season", "day", "winner", "loser"], keep="last")

    def of(self, gender: str, season: int) -> list[str]:
        """The names of the tables that price this tournament."""
        prices = pd.concat([self._game_prices, self._round_prices])
        return prices.loc[(prices["gender"] == gender) & (prices["season"] == season), "file"].unique().tolist()

    def logits(self, field: Field, gender: str, season: int, strengths: np.ndarray, is_over: bool) -> np.ndarray:
        """(teams, teams): the markets' log odds that the row beats the column; NaN where they say nothing.

        Args:
            strengths: the model's, which settle what the markets leave open.
            is_over: whether the tournament has been played, so that lines of later rounds would know too much.
        """
        games, rounds = (
            own[(own["gender"] == gender) & (own["season"] == season)]
            for own in (self._game_prices, self._round_prices)
        )
        squares = [
            implied_logits(own, field, strengths, lambda rows: _places(rows, "team", field))
            for _, own in rounds.groupby("sheet")
        ]
        square = np.mean(squares, axis=0) if squares else np.full((len(strengths),) * 2, np.nan)
        first, second = (_places(games, side, field) for side in ("team", "opponent"))
        priced, gaps = games["logit"].to_numpy(float), strengths[first] - strengths[second]
        is_reversed = priced * gaps < -_FAR_APART
        if is_reversed.any() or (len(games) >= _ENOUGH_GAMES and priced @ gaps < 0):
            worst = games.iloc[int((priced * gaps).argmin())]
            raise KitError(
                f"{worst['file']}, row {worst['row']}: favours the much weaker team. A `spread` is negative for the "
                "favourite, as bookmakers print it, and an `expected_margin` is positive"
            )
        is_early = field.bracket.meets[: field.first_round + 1, first, second].any(axis=0) | (not is_over)
        if not is_early.all():
            warn(f"{field.name}: lines of later rounds are left out, since they were set after the deadline")
        sums, counts = np.zeros((2, *square.shape))
        for pair, sign in (((first, second), 1), ((second, first), -1)):
            np.add.at(sums, pair, sign * priced * is_early)
            np.add.at(counts, pair, is_early)
        return np.where(counts > 0, sums / np.maximum(counts, 1), square)

    @cached_property
    def _game_prices(self) -> pd.DataFrame:
        return _stacked([_read_games(sheet) for sheet in self._games], ["opponent", "logit"])

    @cached_property
    def _round_prices(self) -> pd.DataFrame:
        return _stacked([read_rounds(sheet) for sheet in self._rounds], ["slot"])


def _stacked(parts: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    if not parts:
        return pd.DataFrame(columns=["sheet", "file", "row", "gender", "season", "team", *columns])
    return pd.concat(parts, keys=range(len(parts)), names=["sheet"]).reset_index("sheet")


def _read_games(sheet: Sheet) -> pd.DataFrame:
    table, columns = sheet.table, (sheet.table.require(*_FIRST), sheet.table.require(*_SECOND))
    team, opponent = sheet.teams(*columns).T
    table.refuse(columns[1], team == opponent, "another team")
    chance = sheet.numbers("chance", "probability", "Pred")
    if (is_bad := (chance < 0) | (chance > 1)).any():
        table.refuse(sheet.table.require("chance", "probability", "Pred"), is_bad, "a chance between 0 and 1")
    if table.find(*_ODDS[0]) is not None:
        odds = np.column_stack([sheet.text(sheet.table.require(*names)) for names in _ODDS])
        try:
            chance = np.where(np.isnan(chance), fair_chances(odds)[:, 0], chance)
        except KitError as error:
            raise KitError(f"{table.name}: {error}") from error
    margin = pd.Series(sheet.numbers("expected_margin")).fillna(pd.Series(-sheet.numbers("spread", "handicap")))
    margin[np.isin(np.char.upper(sheet.text(table.find("spread", "handicap")).astype(str)), PICK_EM)] = 0
    table.refuse(columns[0], (margin.abs() > _MOST_POINTS).to_numpy(), f"a spread of at most {_MOST_POINTS} points")
    priced = np.where(np.isnan(chance), LOGITS_A_POINT * margin, logit(chance.clip(SURE, 1 - SURE)))
    wanted = "a game with a chance, odds and opponent_odds, a spread or an expected_margin"
    table.refuse(columns[0], np.isnan(priced), wanted)
    return sheet.rows_of(team).assign(opponent=opponent, logit=priced)


def _places(rows: pd.DataFrame, column: str, field: Field) -> np.ndarray:
    places = field.places(rows[column].to_numpy(int))
    if (places < 0).any():
        row = rows.iloc[int(places.argmin())]
        raise KitError(
            f"{row['file']}, row {row['row']}: its {column} {row[column]} is not in {field.name}; if the table is of "
            "another season or gender, add a column `season` or `gender`"
        )
    return places
