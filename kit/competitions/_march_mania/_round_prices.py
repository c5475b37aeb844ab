"""A market's prices of reaching each round, and the strengths that they imply."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from kit._messages import KitError, did_you_mean, quote
from kit.odds import decimal_odds, without_margin
from kit.tables import MISSING, parse_numbers
from kit.tournaments import Bracket, fit_strengths

from ._field import Field
from ._rounds import EXAMPLES, teams_left
from ._sheet import TEAM, Sheet

SURE = 1e-4  # no price is taken for closer than this to certain
_SLOT = re.compile(r"(?i)[W-Z]\d\d")
_NO_PRICES = (*TEAM, "Season", "year", "seed", "rank", "rating", "region")
_SUM_TOLERANCE = 0.1
_LONG_SHOT = 0.01  # bookmakers seldom go beyond 1000/1, so from 100/1 a price only says "no likelier than this"
_PULL = 0.003  # toward the model: it holds the teams whose prices say little, such as long shots for the title
_ENOUGH_TEAMS, _BACKWARDS = 4, -0.3  # the rank correlation with the model, under which a column cannot be what it seems


def read_rounds(sheet: Sheet) -> pd.DataFrame:
    """For each number N of teams left, a column `chance N` or `odds N`. A slot such as W16 has the team 0."""
    table, column = sheet.table, sheet.table.require(*TEAM)
    names = sheet.text(column)
    is_slot = np.array([_SLOT.fullmatch(name) is not None for name in names])
    rows = sheet.rows_of(sheet.teams(column, skip=is_slot[:, None])[:, 0])
    rows["slot"] = np.where(is_slot, np.char.upper(names.astype(str)), "")
    stated = sheet.text(table.find("gender", "sex"))
    rows["gender"] = rows["gender"].mask(is_slot).groupby(stated).transform(lambda own: own.ffill().bfill())
    table.refuse(column, rows.duplicated(["gender", "season", "team", "slot"]).to_numpy(), "each team once")
    for at, left in enumerate(teams_left(table.header)):
        if left is not None:
            for _, own in rows.groupby(["gender", "season"]):
                kind, values = _read_prices(sheet, at, own.index.to_numpy(), left)
                rows.loc[own.index, f"{kind} {left}"] = values
        elif at in table.named and at not in map(table.find, _NO_PRICES) and _holds_numbers(sheet, at):
            name = table.header[at]
            raise KitError(
                f"{table.name}: found the column {quote(name)}{did_you_mean(name, EXAMPLES.split(', '))}, expected a "
                f"round such as {EXAMPLES}; rename or drop it"
            )
    return rows


def _holds_numbers(sheet: Sheet, column: int) -> bool:
    is_price = pd.Series(sheet.text(column)).str.fullmatch(r"[-+]?[\d.,/ ]+%?").any()
    return bool(is_price or np.isfinite(parse_numbers(sheet.table.verbatim(column))[0]).any())


def _read_prices(sheet: Sheet, column: int, rows: np.ndarray, places: int) -> tuple[str, np.ndarray]:
    """Chances sum to the number of places, and percentages to a hundred times that. Anything else must be odds."""
    place = f"{sheet.table.name}, column {quote(sheet.table.header[column])}"
    cells = pd.Series(sheet.text(column)[rows])
    cells = cells.mask(cells.str.casefold().isin([*MISSING, "-"]), "")
    numbers = pd.to_numeric(cells.str.rstrip("% ").str.replace(",", "."), errors="coerce").to_numpy(float)
    given, is_percent = numbers[(cells != "").to_numpy()], cells.str.endswith("%").any()
    for whole in (100,) if is_percent else (1, 100):
        if ((given >= 0) & (given <= whole)).all() and abs(given.sum() / whole / places - 1) < _SUM_TOLERANCE:
            return "chance", numbers / whole
    if len(given) and (is_percent or ((given >= 0) & (given <= 1)).all()):
        total = np.nansum(given) / (100 if is_percent else 1)
        raise KitError(f"{place}: its chances sum to {total:.2f}, expected {places} over the whole field")
    try:
        return "odds", decimal_odds(cells.to_numpy(object))
    except KitError as error:
        raise KitError(f"{place}: {error}") from error


def implied_logits(
    rows: pd.DataFrame, field: Field, strengths: np.ndarray, places_of: Callable[[pd.DataFrame], np.ndarray]
) -> np.ndarray:
    """The log odds of each pair, by the strengths whose bracket gives one table's chances."""
    labels, is_team = rows["slot"].to_numpy(object, copy=True), (rows["slot"] == "").to_numpy()
    labels[is_team] = np.array(field.bracket.entries, object)[places_of(rows[is_team])]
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
    entry = pd.Index(bracket.entries).get_indexer([entry_of.get(label, label) for label in field.bracket.entries])
    start = np.bincount(entry, strengths) / np.bincount(entry)
    expected, prices = bracket.chances(expit(start[:, None] - start[None])), given.reindex(bracket.entries)
    by_round = zip(bracket.teams_left, bracket.rounds, expected.T, strict=True)
    chances = np.column_stack([_chances(prices, left, name, model) for left, name, model in by_round])
    fitted = strengths + (fit_strengths(bracket.meets, chances, start, pull=_PULL) - start)[entry]

    square = fitted[:, None] - fitted[None]
    if len(bracket.rounds) == len(field.bracket.rounds) - field.first_round:  # then the first round is priced directly
        direct = logit(chances[entry, 0].clip(SURE, 1 - SURE))
        is_direct = field.bracket.meets[field.first_round] & np.isfinite(direct[:, None] + direct[None])
        square = np.where(is_direct, (direct[:, None] - direct[None]) / 2, square)
    return square


def _chances(prices: pd.DataFrame, places: int, name: str, model: np.ndarray) -> np.ndarray:
    """Of one round. Odds share what the model leaves after the teams that have no telling price."""
    chances, odds = prices.reindex(columns=[f"chance {places}", f"odds {places}"]).to_numpy(float, copy=True).T
    place = f"{prices['file'].dropna().iloc[0]}, round {quote(name)}"
    both = pd.DataFrame({"market": np.fmax(chances, 1 / odds), "model": model}).dropna()
    if _ENOUGH_TEAMS <= len(both) < len(model) and both.corr("spearman").iloc[0, 1] < _BACKWARDS:
        raise KitError(
            f"{place}: favours the weaker teams. Chances and percentages must cover the whole field, and odds of "
            "part of it are clearest as fractions or with a sign"
        )
    is_priced = (1 / odds > _LONG_SHOT) | (1 / odds < model)
    if is_priced.any():
        share = places - model[~is_priced].sum()
        (chances[is_priced],) = without_margin(odds[None, is_priced], "power", share)
        if np.isnan(chances[is_priced]).any():
            raise KitError(
                f"{place}: the inverses of its odds sum to {(1 / odds[is_priced]).sum():.2f}, expected a little over "
                f"the {share:.2f} that those teams have with the model"
            )
    return chances
