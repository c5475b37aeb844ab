"""A league's season: its teams, the matches that it has played, and those that remain."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kit._messages import KitError, count, did_you_mean, quote, some, warn
from kit.results import Teams

SIDES = ["home_team", "away_team"]
_DAY = pd.Timedelta(days=1)
_NEXT_MATCH = 7 * _DAY  # a fixture without a date is taken to be a week after the last result
_LAST_WEEKS = 100 * _DAY  # of a season, in which all of its teams play
# Qualifiers can take two years, but not with this many matches each.
_LONGEST_SEASON, _MANY_MATCHES = 500 * _DAY, 25
_POSTPONED = 4  # matches that a team may be behind, beyond half of the others'
_GUEST_SHARE = 0.25  # of the usual number of matches
_MOSTLY = 0.8  # of a league's teams are linked to last season's; promoted ones may only have met each other
_MOST_TEAMS, _MOST_MATCHES = 500, 20_000  # more than one league's season has; they bound a run's time and memory


class Calendar(NamedTuple):
    teams: Teams
    played: pd.DataFrame
    remaining: pd.DataFrame  # in date order, each dated after the last result
    source: str  # of the fixtures, in words

    def sides(self, matches: pd.DataFrame) -> np.ndarray:
        return _numbered(matches, self.teams)


def plan_season(
    results: pd.DataFrame,
    fixtures: pd.DataFrame | None,
    start: pd.Timestamp,
    league: str | None,
    teams: Sequence[str] | None,
) -> Calendar:
    """From all results, and fixtures with the kit's columns and a `date` that may be missing."""
    last = results["date"].max().normalize() if len(results) else start - _DAY
    league = _choose_league(results, fixtures, league, teams)
    if league is not None:
        results = results[_is_of(results, league)] if "league" in results else results
        if fixtures is not None:
            fixtures = fixtures[_is_of(fixtures, league) | ~_names_a_league(fixtures)]
    played = results[results["date"] >= start]
    names = _spellings(fixtures) if fixtures is not None else teams
    members = _members(results[results["date"] < start], played, names)
    played = played[(_numbered(played, members) >= 0).all(axis=1)]
    if not 1 < len(members) <= _MOST_TEAMS or len(played) + (0 if fixtures is None else len(fixtures)) > _MOST_MATCHES:
        raise KitError(
            f"found {count(len(members), 'team')}, expected 2 to {_MOST_TEAMS} with at most {_MOST_MATCHES:,} matches"
        )
    if fixtures is None:
        remaining, source = _rest_of_round_robin(played, members), "of a double round robin"
    else:
        remaining = fixtures[~_is_played(fixtures, played, members, last)]
        source = "as listed" + f", less {len(fixtures) - len(remaining):,} played" * (len(remaining) < len(fixtures))
        if (early := remaining["date"] < start.normalize() - _DAY).any():
            raise KitError(
                f"found a fixture of {remaining['date'][early].min():%Y-%m-%d}, before the season's start on "
                f"{start:%Y-%m-%d}; expected the fixtures of one season"
            )
    dates = remaining["date"].fillna(max(start, last + _NEXT_MATCH)).clip(lower=last + _DAY)
    remaining = remaining.assign(date=dates, **({} if league is None else {"league": league}))
    calendar = Calendar(members, played, remaining.sort_values("date", kind="stable", ignore_index=True), source)
    _check(calendar, start)
    return calendar


def _choose_league(
    results: pd.DataFrame, fixtures: pd.DataFrame | None, league: str | None, teams: Sequence[str] | None
) -> str | None:
    """The one that is named, or that the fixtures name, or else the one in which their teams have lately met."""
    leagues = Teams(_leagues(results))
    listed = Teams([] if fixtures is None else _leagues(fixtures))
    if league is not None:
        known = listed if len(listed) else leagues
        if known.index([league])[0] < 0:
            hint = did_you_mean(league, known.names)
            raise KitError(f"found the league {quote(league)}{hint}, expected {some(known.names) or 'none'}")
        return league
    if len(listed) > 1 or (len(leagues) > 1 and fixtures is None and teams is None):
        found = some(listed.names or leagues.names)
        raise KitError(f"found the leagues {found}, expected one; choose it with --league (league= in Python)")
    if len(listed) or len(leagues) < 2:
        return next(iter(listed.names), None)
    members = Teams(teams or [] if fixtures is None else _spellings(fixtures))
    own = results[(_numbered(results, members) >= 0).all(axis=1)].tail(len(members) ** 2 // 2)
    return own["league"].mode().iloc[0] if len(_leagues(own)) else None


def _members(earlier: pd.DataFrame, played: pd.DataFrame, names: Sequence[str] | None) -> Teams:
    """The named teams and all that results link them to; without names, those of this season or else of the last."""
    played = _without_guests(played, names or [])
    if names is not None:
        return _linked(Teams(names), played)
    last_season = _without_guests(earlier[earlier["date"] >= earlier["date"].max() - _LAST_WEEKS], [])
    if played.empty:
        warn("no match of this season is known, so it has last season's teams; give fixtures or teams to change them")
    members, before = Teams(_spellings(played if len(played) else last_season)), Teams(_spellings(last_season))
    both = pd.concat([last_season, played])
    linked = _linked(Teams(_spellings(last_season if len(last_season) else played)[:1]), both)
    if np.mean(linked.index(members.names) >= 0) < _MOSTLY and len(both) >= 2 * len(members):
        raise KitError("found teams that never meet, as those of several leagues; give the fixtures or the teams")
    if len(members) < len(before) and 0 < len(played) < 2 * len(before):
        raise KitError(
            f"only {len(members)} teams have played this season, and the last had {len(before)}; give the fixtures or "
            "the teams"
        )
    return members


def _linked(teams: Teams, matches: pd.DataFrame) -> Teams:
    while True:
        more = Teams([*teams.names, *_spellings(matches[(_numbered(matches, teams) >= 0).any(axis=1)])])
        if len(more) == len(teams):
            return teams
        teams = more


def _without_guests(matches: pd.DataFrame, named: Sequence[str]) -> pd.DataFrame:
    """A team with a small share of the others' matches came from another division, for a play-off."""
    teams = Teams([*named, *_spellings(matches)])
    sides = _numbered(matches, teams)
    played = np.bincount(sides.ravel(), minlength=len(teams))
    is_guest = (played < _GUEST_SHARE * np.median(played)) if len(matches) else np.zeros(len(teams), bool)
    is_guest[: len(Teams(named))] = False
    return matches[~is_guest[sides].any(axis=1)]


def _rest_of_round_robin(played: pd.DataFrame, teams: Teams) -> pd.DataFrame:
    times = _meetings(played, teams)
    if (times > 1).any():
        home, away = (quote(teams.names[own]) for own in np.argwhere(times > 1)[0])
        raise KitError(
            f"{home} have hosted {away} {times[times > 1][0]} times since the season's start, which a double round "
            "robin does not allow; check that date, or give the remaining fixtures"
        )
    each = times.sum(axis=0) + times.sum(axis=1)
    if 2 * each.min() < np.median(each) - _POSTPONED:
        name = teams.names[each.argmin()]
        raise KitError(
            f"{quote(name)} have played {each.min()} matches, and most teams {np.median(each):.0f}; are they spelt in "
            f"two ways{did_you_mean(name, set(teams.names) - {name})}? If not, give the remaining fixtures"
        )
    names = np.array(teams.names, object)[np.argwhere((times == 0) & ~np.eye(len(teams), dtype=bool))]
    return pd.DataFrame(names, columns=SIDES).assign(neutral=False, date=pd.Series(dtype="datetime64[s]"))


def _is_played(fixtures: pd.DataFrame, played: pd.DataFrame, teams: Teams, last: pd.Timestamp) -> np.ndarray:
    """A list of the whole season holds matches that are over, and postponed ones keep their first date in it."""
    listed, done = _meetings(fixtures, teams), _meetings(played, teams)
    sides = _numbered(fixtures, teams)
    pair = pd.Series(sides @ [len(teams), 1], fixtures.index)
    if _is_balanced(listed + done) and not _is_balanced(listed):  # just what remains
        return np.zeros(len(fixtures), bool)
    # After a whole round robin, only the dates can say whether another is listed, or that one again.
    is_plain = (_is_balanced(listed) and not _is_balanced(done)) or fixtures["date"].isna().all()
    is_whole_list = bool(is_plain and (listed >= done).all())
    may_be_over = is_whole_list | (fixtures["date"] <= last + _DAY)
    if not is_whole_list:  # then a fixture must lie near its result, or it is a later meeting of the same two
        results = pd.DataFrame({"pair": _numbered(played, teams) @ [len(teams), 1], "day": played["date"].to_numpy()})
        both = fixtures[["date"]].assign(pair=pair).reset_index().merge(results)
        may_be_over &= fixtures.index.isin(both["index"][both["day"].dt.normalize() >= both["date"] - _DAY])
    turn = may_be_over[fixtures["date"].sort_values(kind="stable").index].groupby(pair).cumsum()[fixtures.index]
    return may_be_over.to_numpy() & (turn.to_numpy() <= done[sides[:, 0], sides[:, 1]])


def _check(calendar: Calendar, start: pd.Timestamp) -> None:
    teams, played, remaining, _ = calendar
    matches = np.bincount(np.vstack([calendar.sides(played), calendar.sides(remaining)]).ravel(), minlength=len(teams))
    dates = pd.concat([played["date"], remaining["date"]])
    if dates.max() - dates.min() > _LONGEST_SEASON and np.median(matches) > _MANY_MATCHES:
        raise KitError(
            f"a season from {start:%Y-%m-%d} would run to {dates.max():%Y-%m-%d}, with {np.median(matches):.0f} "
            "matches a team; expected the start of this season"
        )
    usual = int(np.bincount(matches).argmax())
    if odd := [f"{name} has {own}" for name, own in zip(teams.names, matches, strict=True) if own != usual]:
        warn(f"most teams have {count(usual, 'match', 'matches')} in all, but {some(odd)}; are fixtures missing?")


def _is_balanced(meetings: np.ndarray) -> bool:
    """Whether each team hosts each other one equally often."""
    return len(np.unique(meetings[~np.eye(len(meetings), dtype=bool)])) == 1


def _meetings(matches: pd.DataFrame, teams: Teams) -> np.ndarray:
    pairs = _numbered(matches, teams) @ [len(teams), 1]
    return np.bincount(pairs, minlength=len(teams) ** 2).reshape(len(teams), -1)


def _numbered(matches: pd.DataFrame, teams: Teams) -> np.ndarray:
    return np.column_stack([teams.index(matches[side]) for side in SIDES])


def _spellings(matches: pd.DataFrame) -> list[Any]:
    return pd.unique(matches[SIDES].to_numpy(object).ravel()).tolist()


def _names_a_league(matches: pd.DataFrame) -> pd.Series:
    league = matches.reindex(columns=["league"])["league"]
    return league.notna() & (league != "")


def _leagues(matches: pd.DataFrame) -> list[str]:
    return matches["league"][_names_a_league(matches)].unique().tolist() if "league" in matches else []


def _is_of(matches: pd.DataFrame, league: str) -> np.ndarray:
    return Teams([league]).index(matches.reindex(columns=["league"])["league"]) == 0
