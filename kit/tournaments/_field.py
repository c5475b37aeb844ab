"""The teams of a tournament, and their chances against each other in each kind of tie."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from kit._messages import KitError, did_you_mean, quote
from kit.markets import Scores, scores_of
from kit.models import Model
from kit.results import Teams

from . import _ties
from ._draw import Draw, Format
from ._forecasts import ask


class Field:
    def __init__(
        self, forecaster: Any, teams: Teams, hosts: Sequence[str], allow_new: bool, known: dict[str, Any]
    ) -> None:
        self.forecaster, self.teams, self.allow_new, self.known = forecaster, teams, allow_new, known
        allowed = ["date", "league", "surface"]
        # In tennis or e-sports, a model's one match is a series already, and it knows what a longer one does.
        self._knows_lengths = isinstance(forecaster, Model) and "best_of" in forecaster.results_.matches
        if isinstance(forecaster, Model):
            allowed += [*["best_of"] * self._knows_lengths, *filter(None, [forecaster.context]), *forecaster.covariates]
        for name in known.keys() - set(allowed):
            hint = did_you_mean(name, [*allowed, "hosts", "group_legs"])
            raise KitError(f"found the option {quote(name)}{hint}; a fixture takes {', '.join(allowed)}")
        self.is_host = np.isin(np.arange(len(teams)), [self._number(name, "host") for name in hosts])

    def matches(self, pairs: np.ndarray, *, neutral: bool, **known: Any) -> tuple[np.ndarray, Scores]:
        """The (matches, 2) pairs, with any host first, and their forecasts."""
        host = self.is_host[pairs]
        is_hosted = host[:, 0] != host[:, 1]
        pairs = np.where((neutral & is_hosted & host[:, 1])[:, None], pairs[:, ::-1], pairs)
        fixtures = pd.DataFrame(np.array(self.teams.names, object)[pairs], columns=["home_team", "away_team"])
        fixtures = fixtures.assign(neutral=neutral & ~is_hosted, **self.known | known)
        return pairs, scores_of(ask(self.forecaster, fixtures, self.allow_new))

    def beats(self, draw: Draw, may_be: np.ndarray) -> dict[str, np.ndarray]:
        """For each match, (teams, teams): the chance that the row, as its first side, goes through against the column.

        Args:
            may_be: (entries, teams): who each entry may turn out to be.
        """
        size, under = len(self.teams), draw.bracket.under
        sides: dict[str, Any] = {name: [may_be[entries].any(axis=0) for entries in own] for name, own in under.items()}
        beats: dict[str, np.ndarray] = {}
        for form in dict.fromkeys(draw.formats[name] for name in under):
            names = [name for name in under if draw.formats[name] == form]
            can_meet = np.any([np.outer(*sides[name]) for name in names], axis=0) & ~np.eye(size, dtype=bool)
            square = np.full((size, size), 0.5)
            square[can_meet] = self._going_through(np.argwhere(can_meet), form)
            beats |= dict.fromkeys(names, square)

        # Who won a match also won those that led to it.
        winner_of: dict[str, int] = {}
        for name, winner in draw.winners.items():
            team, (first, second) = self._number(winner, "winner"), under[name]
            if not np.any(sides[name], axis=0)[team]:
                raise KitError(f"{draw.name}: found the winner {quote(winner)} of {quote(name)}, who cannot be in it")
            for earlier, (one, other) in under.items():
                if first.start <= one.start and other.stop <= second.stop and np.any(sides[earlier], axis=0)[team]:
                    is_first = sides[earlier][0][team]
                    chances = beats[earlier][team] if is_first else 1 - beats[earlier][:, team]
                    if draw.formats[earlier].standing and not chances[sides[earlier][int(is_first)]].any():
                        raise KitError(
                            f"{draw.name}: {quote(winner)} went through {quote(earlier)}, but its score says not"
                        )
                    beats[earlier] = beats[earlier].copy()
                    beats[earlier][:, team], beats[earlier][team] = 0, 1
                    is_certain = earlier == name or may_be[:, team].sum() == 1
                    if is_certain and winner_of.setdefault(earlier, team) != team:
                        raise KitError(
                            f"{draw.name}: found two winners of {quote(earlier)}, one of them {quote(winner)}"
                        )
        for name in (name for name in under if any(draw.formats[name].standing or ())):
            for side, teams in zip(draw.bracket.matches[name], sides[name], strict=True):
                if teams.sum() > 1 and side not in winner_of and not _is_over(draw, side):
                    raise KitError(
                        f"{draw.name}: {quote(name)} has a score, but who came from {quote(side)} is not known"
                    )
        return beats

    def _going_through(self, pairs: np.ndarray, form: Format) -> np.ndarray:
        won, lost = form.standing or (0, 0)
        if form.legs == 2:
            first, second = (self._as_listed(own, form.neutral) for own in (pairs, pairs[:, ::-1]))
            return _ties.two_legs(first, second, lead=None if form.standing is None else won - lost)
        if form.best_of > 1 and self._knows_lengths:
            whole = self._one_match(pairs, form.neutral, best_of=form.best_of)
            single = np.linspace(0, 1, 1001)
            at_home = away = np.interp(whole, _ties.series(single, single, form.best_of), single)
        else:
            at_home = self._one_match(pairs, form.neutral)
            is_single = form.neutral or form.best_of == 1
            away = at_home if is_single else 1 - self._one_match(pairs[:, ::-1], neutral=False)
        if form.best_of == 1:
            return at_home if won == lost else np.full(len(pairs), float(won > lost))
        return _ties.series(at_home, away, form.best_of, won, lost)

    def _one_match(self, pairs: np.ndarray, neutral: bool, **known: Any) -> np.ndarray:
        played, scores = self.matches(pairs, neutral=neutral, **known)
        chance = _ties.one_match(scores)
        return np.where(played[:, 0] == pairs[:, 0], chance, 1 - chance)

    def _as_listed(self, pairs: np.ndarray, neutral: bool) -> Scores:
        return Field(self.forecaster, self.teams, (), self.allow_new, self.known).matches(pairs, neutral=neutral)[1]

    def _number(self, name: str, role: str) -> int:
        if (number := self.teams.index([name])[0]) < 0:
            hint = did_you_mean(name, self.teams.names)
            raise KitError(f"found the {role} {quote(name)}{hint}, expected a team of the tournament")
        return int(number)


def _is_over(draw: Draw, match: str) -> bool:
    """By its score alone."""
    form = draw.formats.get(match, Format())
    won, lost = form.standing or (0, 0)
    return form.legs == 1 and won != lost and max(won, lost) > form.best_of // 2
