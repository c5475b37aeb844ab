"""Which teams belong together: leagues told from cups, leagues joined by promotion, or else who plays whom."""

import numpy as np
import pandas as pd

from kit.models._matches import Matches
from kit.models._priors import Params

UNSEEN, CUP = -1, -2
_SPELL = 90  # days in which a team has one main competition
_MOST_GUESTS = 0.25  # of a league's appearances, by teams whose main competition is another; with more it is a cup
_MOST_MOVES = 0.05  # of a team's league matches; with more, as in tennis, teams do not belong to leagues
_LEAST_MOVERS = 2  # for two leagues to be divisions of one system; one may be two clubs of one name
# How far from chance to certainty the share of matches within groups must be. The NFL's conferences reach 0.5.
_LEAST_COHESION = 0.55
_ROUNDS = 12  # of moving nodes before groups are merged; a fixed number bounds the time


def find_groups(matches: Matches) -> Params:
    """`league_system` has each league's system, as the number of one of its leagues. Without any, `team_group` may."""
    systems = _league_systems(matches)
    has_leagues = (systems >= 0).sum() > 1 or (systems == CUP).any()
    groups = np.zeros(0) if has_leagues else _team_groups(matches)
    # A single league counts too, so that others can join it in an update.
    by_league = not len(groups) and (systems >= 0).any()
    return {"league_system": systems.astype(float) if by_league else np.zeros(0), "team_group": groups.astype(float)}


def divisions_of(systems: np.ndarray) -> np.ndarray:
    """For each league, its number from 1 among those that share a system with another, or else 0."""
    is_division = (systems >= 0) & pd.Series(systems).duplicated(keep=False).to_numpy()
    return np.cumsum(is_division) * is_division


def _league_systems(matches: Matches) -> np.ndarray:
    systems, known = np.full(len(matches.leagues), UNSEEN), matches.pairings
    if len(named := np.unique(known.league[known.league >= 0])) < 2:
        systems[named] = named
        return systems
    rows = pd.DataFrame(
        {"team": known.sides.ravel(), "league": known.league.repeat(2), "spell": known.day.repeat(2) // _SPELL}
    )
    rows = rows[rows["league"] >= 0]
    in_league = rows.groupby(["team", "spell", "league"])["team"].transform("size")
    is_guest = in_league < in_league.groupby([rows["team"], rows["spell"]]).transform("max")
    is_cup = is_guest.groupby(rows["league"]).mean() > _MOST_GUESTS
    at_home = rows[~rows["league"].map(is_cup)]
    before = at_home.groupby("team")["league"].shift()
    moves = at_home.assign(before=before)[before.notna() & (before != at_home["league"])]
    if len(moves) > _MOST_MOVES * before.notna().sum() or len(at_home) < len(rows) / 2:
        return systems

    systems[is_cup.index] = np.where(is_cup, CUP, is_cup.index)
    ends = np.sort(moves[["league", "before"]].to_numpy(int), axis=1)
    for (first, second), movers in moves.groupby(list(ends.T))["team"].nunique().items():
        if movers >= _LEAST_MOVERS:
            systems[systems == max(systems[first], systems[second])] = min(systems[first], systems[second])
    return systems


def _team_groups(matches: Matches) -> np.ndarray:
    """Each team's group, or -1; nothing unless groups of the first two thirds of the matches hold in the last third."""
    sides, day, teams = matches.pairings.sides, matches.pairings.day, len(matches.teams)
    cut = matches.before(day[2 * len(day) // 3]) if len(day) else 0
    later = _communities(sides[:cut], teams)[sides[cut:]]
    later = later[(later >= 0).all(axis=1)]
    if not len(later):
        return np.zeros(0)
    by_chance = np.sum((np.bincount(later.ravel()) / later.size) ** 2)
    if np.mean(later[:, 0] == later[:, 1]) - by_chance <= _LEAST_COHESION * (1 - by_chance):
        return np.zeros(0)
    return _communities(sides, teams)


def _communities(sides: np.ndarray, teams: int) -> np.ndarray:
    """By modularity, as in the Louvain method (Blondel et al., 2008): move nodes, merge groups, and repeat."""
    groups = np.full(teams, -1)
    playing, ends = np.unique(sides, return_inverse=True)
    groups[playing], random = np.arange(len(playing)), np.random.default_rng(0)
    ends, nodes = np.concatenate([ends.reshape(-1, 2), ends.reshape(-1, 2)[:, ::-1]]), len(playing)
    while nodes:
        degree = np.bincount(ends[:, 0], minlength=nodes)
        links, weights = np.unique(ends[ends[:, 0] != ends[:, 1]] @ [nodes, 1], return_counts=True)
        (node, other), label = np.divmod(links, nodes), np.arange(nodes)
        for _ in range(_ROUNDS):
            options, option = np.unique(
                np.concatenate([node * nodes + label[other], np.arange(nodes) * nodes + label]), return_inverse=True
            )
            mover, target = np.divmod(options, nodes)
            others = np.bincount(label, degree, nodes)[target] - degree[mover] * (label[mover] == target)
            gain = np.bincount(option[: len(node)], weights, len(options)) - degree[mover] * others / len(ends)
            best = np.lexsort((-gain, mover))[mover.searchsorted(np.arange(nodes))]
            # If all moved at once, neighbours would swap their groups for ever.
            label = np.where(random.random(nodes) < 0.5, target[best], label)
        kept, label = np.unique(label, return_inverse=True)
        groups[playing], ends, nodes = label[groups[playing]], label[ends], len(kept) * (len(kept) < nodes)
    return groups
