"""Many seasons at once, from the chances of each match's scores to final tables. JAX, on any accelerator.

A match is one standard normal number: its luck, plus how far both sides' strengths in that run are from the model's
guess, scaled back to a variance of 1. Its level picks the score. So each match keeps exactly its own chances, while a
team that is better than thought is so in all of its matches.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from kit._messages import KitError, did_you_mean, quote
from kit._runtime import Runtime
from kit.markets import KnownScores, Scores

RUNS = 100_000  # a chance is then within 0.003
_MOST_RUNS = 10_000_000  # every run's points are kept, so this bounds the memory
TIE_BREAKS = ("goal_difference", "goals_for", "wins", "away_goals", "head_to_head")
_STEPS, _REACH = 2048, 4.5  # the normal number is rounded to these many steps, over ± these many standard deviations
_SCORE_BITS = 15  # for each side's score, so that both fit one int32
_NUMBERS_AT_A_TIME = {"cpu": 2**18}  # what its cache holds; an accelerator wants many more
_LEAST_BATCH = 128  # runs
_RUNS_HANDED_ON = 20_000  # at a time, so that callers' own steps are few
_NUMBERS_ON_AN_ACCELERATOR = 2**24  # 64 MB of float32 in a batch


@dataclass(frozen=True)
class Rules:
    """How a table is made. Teams that are level on every tie-break draw lots."""

    points: tuple[float, ...]  # for a win, a draw and a loss
    tie_breaks: tuple[str, ...]

    @classmethod
    def of(cls, points: Sequence[float], tie_breaks: Sequence[str]) -> "Rules":
        if np.shape(points) != (3,) or not np.inf > points[0] >= points[1] >= points[2] or points[0] == points[2]:
            raise KitError(f"found the points {quote(points)}, expected those of a win, a draw and a loss, as 3, 1, 0")
        given = [tie_breaks] if isinstance(tie_breaks, str) else tie_breaks
        names = tuple(name.casefold().replace("-", "_").replace(" ", "_") for name in given)
        for name in set(names) - set(TIE_BREAKS):
            hint = did_you_mean(name, TIE_BREAKS)
            raise KitError(f"found the tie-break {quote(name)}{hint}, expected some of {', '.join(TIE_BREAKS)}")
        return cls(tuple(map(float, points)), names)


class Schedule(NamedTuple):
    """Every match of a season. One that is over has the same score at every level."""

    sides: Any  # (matches, 2)
    scores: Any  # (matches, steps): both scores in one number, since looking up is the slowest step
    doubt: Any  # (teams,): the standard deviation of each strength, in units of one match's luck
    bonus: Any  # (teams,): points added or deducted
    group: Any  # (teams,): places are within it


class Standings(NamedTuple):
    """Each is (teams, runs). Places count from 0."""

    points: Any
    place: Any
    overall: Any  # among all groups, where there are several


def pack(played: np.ndarray, remaining: Scores | None) -> np.ndarray:
    """`Schedule.scores`, from (matches, 2) known scores and then the forecasts of the others."""
    from scipy.special import ndtr

    levels = ndtr(_REACH * ((2 * np.arange(_STEPS) + 1) / _STEPS - 1))
    whole = np.where(played > played[:, ::-1], np.ceil(played), np.floor(played)).astype(int)
    parts = [KnownScores(whole), *([remaining] if remaining else [])]
    scores = np.concatenate([part.quantiles(levels) for part in parts]).clip(0, 2**_SCORE_BITS - 1).astype(np.int32)
    return scores[..., 0] << _SCORE_BITS | scores[..., 1]


def play(schedule: Schedule, rules: Rules, runs: int, seed: int) -> Iterator[Standings]:
    """The final tables, a batch of runs at a time, so that memory does not grow with their number."""
    from scipy.special import ndtri

    if not 0 < runs <= _MOST_RUNS or not 0 <= seed < 2**32:
        raise KitError(f"found {runs} runs and the seed {seed}, expected 1 to {_MOST_RUNS:,}, and 0 to 2**32 - 1")
    runs = int(runs)
    matches, teams, has_groups = len(schedule.sides), len(schedule.doubt), bool(schedule.group.any())
    with Runtime.place("batched"):
        numbers = _NUMBERS_AT_A_TIME.get(jax.default_backend(), _NUMBERS_ON_AN_ACCELERATOR)
        batch = max(numbers // max(matches, teams**2) // _LEAST_BATCH, 1) * _LEAST_BATCH
        schedule, normals = jax.device_put((schedule, ndtri((np.arange(2**16, dtype=np.float32) + 0.5) / 2**16)))

    def play_batch(start: int) -> Standings:
        # Compiled as one, these steps would be repeated for each figure that uses their result.
        strength, luck, lots = _draw(np.uint32(seed), start, teams, matches, batch)
        return _tables(schedule, _scores(schedule, strength, luck, normals), lots, rules, has_groups)

    step = max(_RUNS_HANDED_ON // batch, 1) * batch
    for first in range(0, runs, step):
        with Runtime.place("batched"):
            batches = [play_batch(start) for start in range(first, min(first + step, runs), batch)]
        yield jax.tree.map(lambda *parts, left=runs - first: np.hstack(parts)[:, :left], *batches)


@partial(jax.jit, static_argnums=(2, 3, 4))
def _draw(seed: Any, start: int, teams: int, matches: int, runs: int) -> tuple[jax.Array, jax.Array, jax.Array]:
    """Random strengths, match luck and lots. Bits take most of the time, so a match gets 16, enough for `_STEPS`."""
    of_teams, of_matches, of_lots = jax.random.split(jax.random.fold_in(jax.random.key(seed), start), 3)
    luck = jax.lax.bitcast_convert_type(jax.random.bits(of_matches, (matches, runs // 2), jnp.uint32), jnp.uint16)
    # Lots are made distinct, so that no two teams ever share a place.
    lots = jax.random.bits(of_lots, (teams, runs), jnp.uint16).astype(jnp.int32) * teams + jnp.arange(teams)[:, None]
    return jax.random.normal(of_teams, (teams, runs), jnp.float32), luck.reshape(matches, runs), lots


@jax.jit
def _scores(schedule: Schedule, strength: jax.Array, luck: jax.Array, normals: jax.Array) -> jax.Array:
    (home, away), doubt = schedule.sides.T, schedule.doubt[:, None]
    number = normals.at[luck].get(mode="promise_in_bounds") + (doubt * strength)[home] - (doubt * strength)[away]
    number *= jax.lax.rsqrt(1 + doubt[home] ** 2 + doubt[away] ** 2)
    step = jnp.clip((number / _REACH + 1) * (_STEPS / 2), 0, _STEPS - 1).astype(jnp.int32)
    return jnp.take_along_axis(schedule.scores, step, axis=1, mode="promise_in_bounds")


@partial(jax.jit, static_argnums=(3, 4))
def _tables(schedule: Schedule, packed: jax.Array, lots: jax.Array, rules: Rules, has_groups: bool) -> Standings:
    (home, away), (teams, runs) = schedule.sides.T, lots.shape
    home_goals, away_goals = (own.astype(jnp.float32) for own in (packed >> _SCORE_BITS, packed & (2**_SCORE_BITS - 1)))
    margin, (win, draw, loss) = home_goals - away_goals, rules.points
    home_points, away_points = (jnp.where(own > 0, win, jnp.where(own < 0, loss, draw)) for own in (margin, -margin))
    hosts, guests = (jax.nn.one_hot(side, teams, dtype=jnp.float32, axis=0) for side in (home, away))

    def by_opponent(of_home: jax.Array, of_away: jax.Array) -> jax.Array:
        return jnp.zeros((teams, teams, runs)).at[home, away].add(of_home).at[away, home].add(of_away)

    # What the rules do not ask for is never computed.
    points = hosts @ home_points + guests @ away_points + schedule.bonus[:, None]
    figures = {
        "goal_difference": (hosts - guests) @ margin,
        "goals_for": hosts @ home_goals + guests @ away_goals,
        "wins": hosts @ (margin > 0) + guests @ (margin < 0),
        "away_goals": guests @ away_goals,
        "head_to_head": (by_opponent(home_points, away_points), by_opponent(margin, -margin)),
    }
    order = [points, *(figures[name] for name in rules.tie_breaks), lots]
    place = _places(order, schedule.group[:, None] == schedule.group[None])
    across = [figure for figure in order if not isinstance(figure, tuple)]
    return Standings(points, place, _places(across, jnp.ones((teams, teams), bool)) if has_groups else None)


def _places(order: list[Any], are_rivals: jax.Array) -> jax.Array:
    """How many rivals are ahead of each team. A tuple holds figures by opponent, summed among the teams still level."""
    level, behind = are_rivals[..., None], jnp.zeros((), bool)
    for figure in order:
        for own in [(level * part).sum(axis=1) for part in figure] if isinstance(figure, tuple) else [figure]:
            behind |= level & (own[None] > own[:, None])
            level &= own[None] == own[:, None]
    return behind.sum(axis=1, dtype=jnp.int16)
