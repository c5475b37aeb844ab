"""A backtest's forecasts as members, and results as their truth. Each match gets an id."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from kit.tables import Source, Table, read_dates, read_table

_MATCH = ("date", "home_team", "away_team")


def with_match_ids(table: Table) -> Table:
    """A backtest's forecasts get an id in place of their date and teams. Any other table stays as it is."""
    if table.header[:4] != [*_MATCH, "home"]:
        return table
    return replace(table, header=["id", *table.header[3:]], columns=[_match_ids(table), *table.columns[3:]])


def _match_ids(table: Table) -> pa.ChunkedArray:
    """The day, both teams, and a count that tells a same-day rematch apart."""
    days = read_dates(table, table.require("date")).astype("datetime64[D]").astype(str).tolist()
    seen: Counter[tuple[str, ...]] = Counter()
    ids = []
    sides = (table.distinct(table.require(name)) for name in _MATCH[1:])
    for match in zip(days, *(np.array(names, object)[codes] for names, codes in sides), strict=True):
        seen[match] += 1
        ids.append("|".join([*match, str(seen[match])]))
    return pa.chunked_array([ids], pa.string())


def has_match_ids(table: Table) -> bool:
    return table.header[:2] == ["id", "home"] and table.verbatim(0)[0].as_py().count("|") >= len(_MATCH)


def outcomes(results: Source, classes: list[str]) -> Table:
    """A results table as a truth for backtest forecasts. Ties are left out where no draw is forecast."""
    from kit.results import read_results

    matches = read_results(results).matches
    outcome = np.array(["home", "draw", "away"])[1 + np.sign(matches["away_score"] - matches["home_score"]).astype(int)]
    columns = [_match_ids(read_table(matches)), pa.chunked_array([outcome.tolist()], pa.string())]
    return Table("truth", ["id", "target"], columns, np.arange(len(matches))).take(
        np.flatnonzero(np.isin(outcome, classes))
    )
