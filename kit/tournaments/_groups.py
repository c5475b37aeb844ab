"""A group stage, simulated, and who then fills each place of the bracket."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from kit._messages import KitError, quote, some
from kit.results import Teams

from ._standings import Standings

_PLACE = re.compile(r"(\d+) ?([A-Z/]+)|([A-Z]) ?(\d+)")


def group_matches(groups: pd.Series, legs: int, played: np.ndarray) -> np.ndarray:
    """(matches, 2): those that remain of each group's round robin, after the (matches, 2) that are played."""
    labels, done = groups.to_numpy(), [tuple(pair) for pair in played.tolist()]
    pairs = [(one, other) for one, other in combinations(range(len(labels)), 2) if labels[one] == labels[other]]
    remaining = pairs + [pair[::-1] for pair in pairs] * (legs == 2)
    for pair in done:
        if pair not in remaining and pair[::-1] not in remaining:
            raise KitError(
                f"found more than {legs} result of {' against '.join(quote(groups.index[own]) for own in pair)}; "
                "expected the group stage's results alone"
            )
        remaining.remove(pair if pair in remaining else pair[::-1])
    return np.array(remaining, int).reshape(-1, 2)


def parse_place(entry: str, groups: pd.Series) -> tuple[int, list[str]] | None:
    """The place, from 0, and the groups that an entry such as `1A`, `A1` or `3ABCD` may come from."""
    found, labels = _PLACE.fullmatch(entry.upper()), set(groups)
    if found is None:
        return None
    place, letters = int(found[1] or found[4]), found[2] or found[3]
    sources = [letters] if letters in labels else letters.split("/") if "/" in letters else list(letters)
    fits = all(0 < place <= (groups == label).sum() for label in sources)
    return (place - 1, sources) if fits else None


def fill_places(
    places: Sequence[tuple[int, list[str]]], groups: pd.Series, teams: Teams, tables: Standings
) -> np.ndarray:
    """(places, runs): the team that takes each."""
    labels, runs = list(dict.fromkeys(groups)), np.arange(tables.place.shape[1])
    number, filled = np.array([labels.index(label) for label in groups]), np.empty((len(places), len(runs)), int)
    finished = np.zeros((len(labels), tables.place.max() + 1, len(runs)), int)  # the team in each group and place
    finished[number[:, None], tables.place, runs] = teams.index(list(groups.index))[:, None]
    for place in {place for place, _ in places}:
        slots = [at for at, (own, _) in enumerate(places) if own == place]
        allowed = np.array([[label in places[at][1] for label in labels] for at in slots])
        candidates = np.flatnonzero(allowed.any(axis=0))
        cases, case = candidates[None], np.zeros(len(runs), int)
        if len(candidates) > len(slots):  # only the best of those in this place go through
            rank = tables.overall[finished[candidates, place], runs]
            best = np.sort(candidates[np.argsort(rank, axis=0)[: len(slots)]], axis=0).T
            # As one value each, the runs' sets of groups are told apart many times as fast.
            keys = np.ascontiguousarray(best, np.int16).view(f"S{2 * len(slots)}")[:, 0]
            _, first, case = np.unique(keys, return_index=True, return_inverse=True)
            cases = best[first]
        sources = np.array([_assign(allowed, own, labels) for own in cases])
        filled[slots] = finished[sources[case].T, place, runs]
    return filled


def _assign(allowed: np.ndarray, through: np.ndarray, labels: list[str]) -> np.ndarray:
    """For each slot, one of the groups whose team is through."""
    from scipy.optimize import linear_sum_assignment

    slots, chosen = linear_sum_assignment(allowed[:, through], maximize=True)
    if len(slots) < len(allowed) or not allowed[slots, through[chosen]].all():
        raise KitError(
            f"the bracket cannot hold the teams of the groups {some([labels[own] for own in through])} that finish in "
            "one place; check the groups that its entries name"
        )
    return through[chosen]
