"""Rows of any layout to one row a match, with the home side first."""

import numpy as np
import pandas as pd

from kit._messages import KitError, quote, some, warn

from ._calendar import days_of
from ._cells import coded
from ._kinds import AWAY, NEUTRAL
from ._rows import HOME_FIRST, TEAM_ALONE, TEAM_AND_OPPONENT
from ._teams import Teams, team_key


def join_team_rows(rows: pd.DataFrame) -> pd.DataFrame:
    """Where each team has its own row, the first of the two takes what the second adds, and the second goes."""
    if (rows["listed"] < TEAM_AND_OPPONENT).all():
        return rows
    rows = _with_opponents_spelt_as_teams(rows)
    first, second = (np.concatenate(own) for own in zip(_pairs_by_id(rows), _pairs_by_name(rows), strict=True))
    _refuse_disagreement(rows, first, second)
    rows = with_both_sides(rows)
    mirrored = swap_sides(rows.iloc[second], np.ones(len(second), bool))
    for name in (name for name in rows if name.startswith(("home_", "away_"))):
        # A row that is joined by its id has no opponent of its own.
        is_lacking = rows[name].iloc[first].isna().to_numpy() | (name == "away_team")
        rows.iloc[first[is_lacking], rows.columns.get_loc(name)] = mirrored[name].to_numpy()[is_lacking]
    venue = rows["venue"].to_numpy(copy=True)
    venue[first[venue[first] == venue[second]]] = NEUTRAL  # nba_api has both away in a game abroad
    return rows.assign(venue=venue).drop(index=rows.index[second]).reset_index(drop=True)


def put_home_first(rows: pd.DataFrame) -> pd.DataFrame:
    """Sides in an order that does not give the result away: by venue where there is one, or else by name."""
    venue, listed = rows["venue"].to_numpy(), rows["listed"].to_numpy()
    rows = rows.assign(neutral=venue == NEUTRAL)
    if (listed == HOME_FIRST).all() and (venue != AWAY).all():
        return rows
    keys = np.array([team_key(name) for name in rows["home_team"].cat.categories], object)
    rank = np.unique(keys, return_inverse=True)[1]
    later_by_name = rank[rows["home_team"].cat.codes] > rank[rows["away_team"].cat.codes]
    return swap_sides(rows, np.where(venue == NEUTRAL, (listed != HOME_FIRST) & later_by_name, venue == AWAY))


def swap_sides(rows: pd.DataFrame, swap: np.ndarray) -> pd.DataFrame:
    rows = with_both_sides(rows)
    swapped: dict[str, pd.Series] = {}
    for home, away in ((name, "away" + name.removeprefix("home")) for name in rows if name.startswith("home_")):
        swapped |= {home: rows[home].mask(swap, rows[away]), away: rows[away].mask(swap, rows[home])}
    for line in ("expected_margin", "handicap"):  # which are the home side's
        if line in rows:
            swapped[line] = rows[line].mask(swap, 0 - rows[line])
    return rows.assign(**swapped)


def with_both_sides(rows: pd.DataFrame) -> pd.DataFrame:
    """An `away_` column for each `home_` one, and the other way round."""
    lacking = {}
    for own, other in (("home_", "away_"), ("away_", "home_")):
        for name in (name for name in rows if name.startswith(own)):
            if (twin := other + name.removeprefix(own)) not in rows:
                lacking[twin] = rows[name].where(np.zeros(len(rows), bool))
    return rows.assign(**lacking)


def _pairs_by_id(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    own = rows[rows["listed"] == TEAM_ALONE].reindex(columns=["file", "row", "match_id", "home_team"])
    place = own.assign(turn=own.groupby(["match_id", "home_team"], observed=True).cumcount())
    within = place.groupby(["match_id", "turn"], observed=True).cumcount()
    is_again = own.duplicated(["file", "match_id", "home_team"])
    crowded = (within > 1) | (is_again & (is_again.mean() > 0.5))  # as in a log of players
    if crowded.any():
        file, row, match_id = own[crowded].iloc[0][["file", "row", "match_id"]]
        raise KitError(
            f"{file}, row {row}: the match {quote(match_id)} has more than two rows; expected one for each team"
        )
    joined = place[within == 0].reset_index().merge(place[within == 1].reset_index(), on=["match_id", "turn"])
    if len(own) and joined.empty:
        raise KitError(
            f"{own['file'].iloc[0]}: has one team's row of each match; expected the opponent's too, with the same id"
        )
    return joined["index_x"].to_numpy(), joined["index_y"].to_numpy()


def _pairs_by_name(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    logs = _logs(rows).sort_values(["low", "high"], kind="stable")  # so that a double-header's rows meet their own
    logs["turn"] = logs.groupby(["day", "team", "opponent"]).cumcount()
    joined = logs.merge(logs, left_on=["day", "turn", "team", "opponent"], right_on=["day", "turn", "opponent", "team"])
    joined = joined[joined["index_x"] < joined["index_y"]]
    return joined["index_x"].to_numpy(), joined["index_y"].to_numpy()


def _logs(rows: pd.DataFrame) -> pd.DataFrame:
    """The dated rows that name a team and its opponent, with both as numbers."""
    own = rows[(rows["listed"] == TEAM_AND_OPPONENT) & rows["date"].notna()]
    teams = Teams(rows["home_team"].cat.categories)
    team, opponent = teams.index(own["home_team"]), teams.index(own["away_team"])
    scores = own[["home_score", "away_score"]].to_numpy()
    low, high = np.where((team < opponent)[:, None], scores, scores[:, ::-1]).T
    columns = {"team": team, "opponent": opponent, "scored": scores[:, 0], "conceded": scores[:, 1]}
    return pd.DataFrame({"index": own.index, "day": days_of(own["date"]), "low": low, "high": high, **columns})


def _with_opponents_spelt_as_teams(rows: pd.DataFrame) -> pd.DataFrame:
    """FBref has Wolverhampton Wanderers as a team and Wolves as an opponent. The other row shows they are one."""
    logs = _logs(rows).dropna()
    unlogged, unmet = logs[~logs["opponent"].isin(logs["team"])], logs[~logs["team"].isin(logs["opponent"])]
    seen_twice = unlogged.merge(
        unmet, left_on=["day", "team", "scored", "conceded"], right_on=["day", "opponent", "conceded", "scored"]
    )
    votes = seen_twice.value_counts(["opponent_x", "team_y"]).reset_index().drop_duplicates("opponent_x")
    if votes.empty:
        return rows
    spellings = rows["home_team"].cat.categories
    teams, same = Teams(spellings), dict(zip(votes["opponent_x"], votes["team_y"], strict=True))
    merged = [f"{teams.names[short]} = {teams.names[full]}" for short, full in same.items()]
    warn(f"opponents that are spelt otherwise than in their own rows count as one team: {some(merged)}")
    names = [
        teams.names[same[own]] if own in same else name
        for name, own in zip(spellings, teams.index(spellings), strict=True)
    ]
    return rows.assign(**{side: coded(names, rows[side].cat.codes) for side in ("home_team", "away_team")})


def _refuse_disagreement(rows: pd.DataFrame, first: np.ndarray, second: np.ndarray) -> None:
    scores = rows[["home_score", "away_score"]].to_numpy()
    differ = (np.abs(scores[first] - scores[second, ::-1]) > 0).any(axis=1)
    if differ.any():
        own, other = rows.iloc[first[differ][0]], rows.iloc[second[differ][0]]
        raise KitError(
            f"{other['file']}, row {other['row']}: found {other['home_score']:g}-{other['away_score']:g} for "
            f"{quote(other['home_team'])}, expected {own['away_score']:g}-{own['home_score']:g} as in "
            f"{own['file']}, row {own['row']}"
        )
