"""One name for each team, where files have ids beside the names."""

import numpy as np
import pandas as pd

from kit._messages import did_you_mean, quote, some, warn

from ._cells import coded
from ._teams import Teams, team_key

SIDES = ("home_team", "away_team")
_MOST_COMPARED = 200  # new names that are checked for a near spelling, which is slow
_MOST_NAMED = 8  # new names that the warning lists


def spellings(rows: pd.DataFrame) -> list[str]:
    return [name for side in SIDES for name in rows[side].unique().tolist()] if len(rows) else []


def names_by_id(rows: pd.DataFrame) -> dict[str, str]:
    """The last name that each id has, the away side's after the home side's."""
    names: dict[str, str] = {}
    for side in ("home", "away"):
        if f"{side}_id" in rows:
            pairs = rows[[f"{side}_id", f"{side}_team"]].dropna().drop_duplicates(keep="last")
            names |= dict(zip(pairs[f"{side}_id"].tolist(), pairs[f"{side}_team"].tolist(), strict=True))
    return names


def with_one_name_each(rows: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """An id keeps the name that is known for it, and namesakes get their ids in brackets."""
    settled, own = names_by_id(known), names_by_id(rows)
    if not settled and not own:
        return rows
    if _are_local(rows, settled):
        return rows.drop(columns=["home_id", "away_id"], errors="ignore")
    # Known matches without ids may have had them for names.
    settled = {name: name for name in spellings(known) if name in own} | settled
    fresh = {number: name for number, name in own.items() if number not in settled}
    keys = pd.Series([team_key(name) for name in [*settled.values(), *fresh.values()]])
    is_shared = keys.duplicated(keep=False).tolist()[len(settled) :]
    fresh = {
        number: f"{name} [{number}]" if shared else name
        for (number, name), shared in zip(fresh.items(), is_shared, strict=True)
    }
    by_id = settled | fresh
    names = []
    for side in ("home", "away"):
        listed = rows[f"{side}_team"].astype(object)
        ids = rows[f"{side}_id"].astype(object).fillna(listed) if f"{side}_id" in rows else listed
        names.append(ids.map(by_id).fillna(listed).to_numpy(object))
    codes, distinct = pd.factorize(np.concatenate(names))
    return rows.assign(**{side: coded(distinct, own) for side, own in zip(SIDES, codes.reshape(2, -1), strict=True)})


def _are_local(rows: pd.DataFrame, settled: dict[str, str]) -> bool:
    """Whether each file numbers the teams in its own way, so that most ids in two files have two names."""
    files = [own for _, own in rows.groupby("file", observed=True)] if "file" in rows else [rows]
    names = pd.concat([pd.Series(own, dtype=object) for own in (settled, *map(names_by_id, files))]).map(team_key)
    shared = names[names.index.duplicated(keep=False)].groupby(level=0).nunique()
    return len(shared) > 1 and (shared > 1).mean() > 0.5


def teams_of(rows: pd.DataFrame) -> Teams:
    """The teams of these rows, with a warning where spellings are merged."""
    names = list(dict.fromkeys(spellings(rows)))
    teams = Teams(names)
    if len(teams) < len(names):
        first = np.array(teams.names, object)[teams.index(names)]
        merged = [f"{name} = {other}" for name, other in zip(first, names, strict=True) if name != other]
        warn(f"names that differ only in letter case or a final period count as one team: {some(merged)}")
    return teams


def warn_of_new_teams(known: pd.DataFrame, new: pd.DataFrame) -> None:
    teams, names = Teams(spellings(known)), Teams(spellings(new)).names
    unknown = [name for name, number in zip(names, teams.index(names), strict=True) if number < 0]
    hints = {name: did_you_mean(name, teams.names) for name in unknown[:_MOST_COMPARED]}
    if hints:
        shown = sorted(hints, key=lambda name: not hints[name])[:_MOST_NAMED]
        more = f" and {len(unknown) - len(shown):,} more" if len(unknown) > len(shown) else ""
        warn(f"new to the model: {', '.join(quote(name) + hints[name] for name in shown)}{more}")
