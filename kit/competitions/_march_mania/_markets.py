"""What betting markets say: a season's spreads, prices of single games, and prices of reaching each round."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from kit._messages import KitError, quote, warn
from kit.odds import decimal_odds, fair_chances
from kit.tournaments import Bracket, fit_strengths

from ._field import Field
from ._files import Files
from ._rounds import EXAMPLES, teams_left
from ._sheet import TEAM, Sheet, gender_of, read_sheets

LOGITS_A_POINT = 0.15  # margins scatter by 11 points around a spread, and a logistic curve is 1.7 such widths a logit
_FIRST, _SECOND = (*TEAM, "team1", "home_team", "home"), ("opponent", "team2", "away_team", "away")
_ODDS = (("odds", "team_odds", "odds1", "home_odds"), ("opponent_odds", "odds2", "away_odds"))
_SPREAD = ("WExpectedMargin", "winner_expected_margin")
_SLOT = re.compile(r"(?i)[W-Z]\d\d")
_SUM_TOLERANCE = 0.1  # a column is taken for chances if its sum is within this share of the round's places
_LEAST_CHANCE = 1e-4  # keeps the log odds of a price finite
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
            winner, loser = sheet.teams(sheet.column("WTeamID"), sheet.column("LTeamID")).T
            day, margin = sheet.numbers(sheet.table.header[sheet.column("DayNum")]), sheet.numbers(*_SPREAD)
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
        squares = [_from_rounds(own, field, strengths) for _, own in rounds.groupby("sheet")]
        square = np.mean(squares, axis=0) if squares else np.full((len(strengths),) * 2, np.nan)
        first, second = (_places(games, side, field) for side in ("team", "opponent"))
        priced, gaps = games["logit"].to_numpy(float), strengths[first] - strengths[second]
        if len(games) >= _ENOUGH_GAMES and priced @ gaps < 0:
            raise KitError(
                f"{games['file'].iloc[0]}: favours the weaker teams. A `spread` is negative for the favourite, as "
                "bookmakers print it, and an `expected_margin` is positive"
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
        return _stacked([_read_rounds(sheet) for sheet in self._rounds], ["slot"])


def _stacked(parts: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    if not parts:
        return pd.DataFrame(columns=["sheet", "file", "row", "gender", "season", "team", *columns])
    return pd.concat(parts, keys=range(len(parts)), names=["sheet"]).reset_index("sheet")


def _rows(sheet: Sheet, teams: np.ndarray) -> pd.DataFrame:
    table = sheet.table
    columns = {"file": table.name, "row": table.rows, "gender": gender_of(teams), "season": sheet.seasons}
    return pd.DataFrame(columns | {"team": teams})


def _read_games(sheet: Sheet) -> pd.DataFrame:
    table, columns = sheet.table, (sheet.column(*_FIRST), sheet.column(*_SECOND))
    team, opponent = sheet.teams(*columns).T
    table.refuse(columns[1], team == opponent, "another team")
    chance = sheet.numbers("chance", "probability", "Pred")
    if (is_bad := (chance < 0) | (chance > 1)).any():
        table.refuse(sheet.column("chance", "probability", "Pred"), is_bad, "a chance between 0 and 1")
    if table.find(*_ODDS[0]) is not None:
        odds = np.column_stack([sheet.text(sheet.column(*names)) for names in _ODDS])
        chance = np.where(np.isnan(chance), _in_file(sheet, fair_chances, odds)[:, 0], chance)
    margin = pd.Series(sheet.numbers("expected_margin")).fillna(pd.Series(-sheet.numbers("spread", "handicap")))
    priced = np.where(np.isnan(chance), LOGITS_A_POINT * margin, logit(chance.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE)))
    wanted = "a game with a chance, odds and opponent_odds, a spread or an expected_margin"
    table.refuse(columns[0], np.isnan(priced), wanted)
    return _rows(sheet, team).assign(opponent=opponent, logit=priced)


def _read_rounds(sheet: Sheet) -> pd.DataFrame:
    """A column of chances for each number of teams left. A slot such as W16 has the team 0."""
    table, column = sheet.table, sheet.column(*TEAM)
    names = sheet.text(column)
    is_slot = np.array([_SLOT.fullmatch(name) is not None for name in names])
    teams = sheet.teams(column, skip=is_slot[:, None])[:, 0]
    rows = _rows(sheet, teams).assign(slot=np.where(is_slot, np.char.upper(names.astype(str)), ""))
    rows["gender"] = rows["gender"].mask(is_slot).ffill().bfill()
    if table.find("gender", "sex") is not None:
        rows["gender"] = rows.groupby(sheet.text(table.find("gender", "sex")))["gender"].transform(
            lambda own: own[~is_slot[own.index]].iloc[0]
        )
    table.refuse(column, rows.duplicated(["gender", "season", "team", "slot"]).to_numpy(), "each team once")
    for at, left in enumerate(teams_left(table.header)):
        for _, own in rows.groupby(["gender", "season"]) if left else ():
            cells = sheet.text(at)[own.index]
            rows.loc[own.index, f"last {left}"] = _as_chances(sheet, table.header[at], cells, left or 1)
    return rows


def _as_chances(sheet: Sheet, header: str, cells: np.ndarray, places: int) -> np.ndarray:
    """Chances sum to the number of places, and percentages to a hundred times that. Anything else must be odds."""
    numbers = pd.to_numeric(pd.Series(cells).str.rstrip("% ").str.replace(",", "."), errors="coerce").to_numpy(float)
    is_given, chances = cells != "", np.full(len(cells), np.nan)
    if not is_given.any():
        return chances
    for whole in (1, 100):
        is_within = ((numbers >= 0) & (numbers <= whole))[is_given].all()
        if is_within and abs(np.nansum(numbers) / whole / places - 1) < _SUM_TOLERANCE:
            return numbers / whole
    if (numbers[is_given] <= 1).all() and (numbers[is_given] >= 0).all():
        raise KitError(
            f"{sheet.table.name}: the chances under {quote(header)} sum to {np.nansum(numbers):.2f}, expected {places}"
        )
    odds = _in_file(sheet, decimal_odds, cells[is_given], header=header)
    chances[is_given] = _in_file(sheet, fair_chances, odds, header=header, style="decimal", winners=places)
    return chances


def _in_file(sheet: Sheet, convert: Any, odds: np.ndarray, header: str = "", **options: Any) -> np.ndarray:
    try:
        return convert(odds, **options)
    except KitError as error:
        raise KitError(f"{sheet.table.name}{f', column {quote(header)}' * bool(header)}: {error}") from error


def _places(rows: pd.DataFrame, column: str, field: Field) -> np.ndarray:
    places = field.places(rows[column].to_numpy(int))
    if (places < 0).any():
        row = rows.iloc[int(places.argmin())]
        raise KitError(
            f"{row['file']}, row {row['row']}: its {column} {row[column]} is not in {field.name}; if the table is of "
            "another season or gender, add a column `season` or `gender`"
        )
    return places


def _from_rounds(rows: pd.DataFrame, field: Field, strengths: np.ndarray) -> np.ndarray:
    """The log odds of each pair, by the strengths whose bracket gives these chances."""
    labels, is_team = rows["slot"].to_numpy(object, copy=True), (rows["slot"] == "").to_numpy()
    labels[is_team] = np.array(field.bracket.entries, object)[_places(rows[is_team], "team", field)]
    # Unless both of its teams are priced, a play-in is one entry, which its slot or its one listed team stands for.
    merged = {name: sides for name, sides in field.play_ins.items() if not set(sides) <= set(labels)}
    entry_of = {side: name for name, sides in merged.items() for side in sides}
    bracket = Bracket({name: sides for name, sides in field.slots.items() if name not in merged})
    given = rows.set_axis([entry_of.get(label, label) for label in labels])
    if len(stray := given[~given.index.isin(bracket.entries) | given.index.duplicated()]):
        raise KitError(
            f"{stray['file'].iloc[0]}, row {stray['row'].iloc[0]}: found {quote(stray.index[0])}, expected a play-in "
            f"of {field.name} whose teams are not listed too"
        )
    chances = given.reindex(bracket.entries, columns=[f"last {left}" for left in bracket.teams_left]).to_numpy(float)
    entry = pd.Index(bracket.entries).get_indexer([entry_of.get(label, label) for label in field.bracket.entries])
    start = np.bincount(entry, strengths) / np.bincount(entry)
    fitted = strengths + (fit_strengths(bracket.meets, chances, start) - start)[entry]

    square = fitted[:, None] - fitted[None]
    if len(bracket.rounds) == len(field.bracket.rounds) - field.first_round:  # then the first round is priced directly
        direct = logit(chances[entry, 0].clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE))
        is_direct = field.bracket.meets[field.first_round] & np.isfinite(direct[:, None] + direct[None])
        square = np.where(is_direct, (direct[:, None] - direct[None]) / 2, square)
    return square
