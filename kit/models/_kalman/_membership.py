"""Each team's home league and group at any time, from the matches up to then."""

import numpy as np
import pandas as pd

from kit.models._matches import LATEST, OPENING_DAYS, Matches, Pairings
from kit.models._priors import Params

from ._groups import CUP, UNSEEN, divisions_of


class Membership:
    """A team's *home* is its latest league that is no cup, or else its first cup; without leagues, its group.

    Attributes:
        homes: (matches, 2): each side's after each match.
        group, division, is_outside, opening_end: by home. The last place is for a team without one.
    """

    def __init__(self, matches: Matches, facts: Params) -> None:
        known, systems = matches.pairings, facts["league_system"].astype(int)
        self.by_league = len(systems) > 0
        if self.by_league:
            systems = _with_later_leagues(systems, known, len(matches.leagues))
            self.is_cup = np.append(systems == CUP, True)
            self.group = np.append(np.where(systems >= 0, systems, np.arange(len(systems))), len(systems))
            self.division = np.append(divisions_of(systems), 0)
            league, team = known.league.repeat(2), known.sides.ravel()
            latest = pd.Series(league).where(~self.is_cup[league]).groupby(team).ffill()
            is_named = pd.Series(league >= 0)
            first = pd.Series(league).where(is_named & (is_named.groupby(team).cumsum() == 1))
            latest = latest.fillna(first.groupby(team).ffill())
            # A team whose matches name no league has that of its opponents.
            opponents = pd.Series(latest.to_numpy().reshape(-1, 2)[:, ::-1].ravel()).groupby(team).ffill()
            self.homes = latest.fillna(opponents).fillna(-1).to_numpy(int).reshape(-1, 2)
        else:
            self.of_team = _with_later_teams(facts["team_group"].astype(int), known, len(matches.teams))
            self.homes = self.of_team[known.sides]
            self.group = np.arange(self.homes.max() + 2)
            self.is_cup, self.division = np.zeros(len(self.group), bool), np.zeros(len(self.group), int)
        self.is_outside = np.append(self.is_cup[:-1], False)
        self.opening_end = np.full(len(self.group), matches.opening_end)
        if self.by_league:  # a league's own first teams are no latecomers
            self.opening_end[:-1] = LATEST - OPENING_DAYS
            np.minimum.at(self.opening_end, self.homes.ravel(), known.day.repeat(2) + OPENING_DAYS)

    def at(self, pairings: Pairings, last: np.ndarray, debut: np.ndarray) -> np.ndarray:
        """(pairings, 2) homes, from those after each side's `last` match. A new team may take its opponent's."""
        if self.by_league:
            league = pairings.league[:, None]
            homes = np.where(~self.is_cup[league] | debut, league, last)
        else:
            homes = self.of_team[pairings.sides]
        return np.where(debut & (homes < 0), homes[:, ::-1], homes)


def _with_later_leagues(systems: np.ndarray, known: Pairings, leagues: int) -> np.ndarray:
    """One that the fit did not see is a league of its own if it starts with two new teams, and else a cup."""
    systems = np.pad(systems, (0, leagues - len(systems)), constant_values=UNSEEN)
    is_debut = ~pd.Series(known.sides.ravel()).duplicated().to_numpy().reshape(-1, 2)
    league, first = np.unique(known.league, return_index=True)
    guess = np.full(leagues + 1, CUP)
    guess[league] = np.where(is_debut[first].all(axis=1), league, CUP)
    return np.where(systems == UNSEEN, guess[:-1], systems)


def _with_later_teams(groups: np.ndarray, known: Pairings, teams: int) -> np.ndarray:
    """One that the fit did not see joins the group of its first opponent."""
    groups = np.pad(groups, (0, teams + 1 - len(groups)), constant_values=-1)
    team, first = np.unique(known.sides.ravel(), return_index=True)
    groups[team] = np.where(groups[team] < 0, groups[known.sides.ravel()[first ^ 1]], groups[team])
    return groups
