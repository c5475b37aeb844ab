"""A Kalman filter for team strength, as pure JAX functions on the engine. `kit.Kalman` builds its model from them.

A team's strength is a long-run level plus a form that fades. Its state is five numbers: the two means, and the
three entries of their covariance. Covariances between teams are dropped, so a match touches only its two sides.
"""

from collections.abc import Callable, Sequence
from functools import partial
from operator import mul
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from . import engine

STATE_SIZE = 5
_ROBUST_FROM = 2.0  # standard deviations of the noise, beyond which a margin's pull levels off


class Drift(NamedTuple):
    """What the time since its last match does to a team."""

    level_keep: jax.Array
    level_shift: jax.Array
    level_noise: jax.Array  # added variance
    form_keep: jax.Array
    form_noise: jax.Array


class Observation(NamedTuple):
    home: Drift
    away: Drift
    offset: jax.Array  # the part of the edge that is not strength, such as home advantage
    value: jax.Array
    precision: jax.Array  # zero where nothing was observed


# From an edge and an observation: the log-likelihood's slope, and its information.
Evidence = Callable[[jax.Array, Observation], tuple[jax.Array, jax.Array]]


def share_evidence(edge: jax.Array, seen: Observation) -> tuple[jax.Array, jax.Array]:
    """The home side's share of goals, shots or the one win; `precision` is their effective number.

    Given their total, two Poisson counts split binomially, with the edge as the log of their rates' ratio.
    """
    share = jax.nn.sigmoid(edge)
    return seen.precision * (seen.value - share), seen.precision * share * (1 - share)


def margin_evidence(edge: jax.Array, seen: Observation) -> tuple[jax.Array, jax.Array]:
    """A margin with heavy-tailed noise."""
    surprise = seen.value - edge
    information = seen.precision * jax.lax.rsqrt(1 + seen.precision * (surprise / _ROBUST_FROM) ** 2)
    return information * surprise, information


def age(state: Any, drift: Drift) -> tuple[jax.Array, ...]:
    """The five numbers of a state, carried forward to its team's next match."""
    level, form, level_variance, covariance, form_variance = state
    return (
        drift.level_keep * level + drift.level_shift,
        drift.form_keep * form,
        drift.level_keep**2 * level_variance + drift.level_noise,
        drift.level_keep * drift.form_keep * covariance,
        drift.form_keep**2 * form_variance + drift.form_noise,
    )


def strength(state: Any) -> tuple[jax.Array, jax.Array]:
    """The mean and the variance of level plus form."""
    level, form, level_variance, covariance, form_variance = state
    return level + form, level_variance + 2 * covariance + form_variance


def update(evidence: Evidence, home: jax.Array, away: jax.Array, seen: Observation) -> tuple[jax.Array, jax.Array]:
    """Age both teams, then take one extended Kalman step."""
    home, away = update_all(evidence, [age(home, seen.home), age(away, seen.away)], [1, -1], seen)
    return home, away


def update_all(evidence: Evidence, states: Sequence[Any], signs: Sequence[Any], seen: Any) -> list[jax.Array]:
    """One extended Kalman step for aged states whose strengths, each times its sign, add up to the edge."""
    means, variances = zip(*map(strength, states), strict=True)
    slope, information = evidence(sum(map(mul, signs, means), seen.offset), seen)
    damping = 1 / (1 + information * sum(sign**2 * variance for sign, variance in zip(signs, variances, strict=True)))

    def moved(state: tuple[jax.Array, ...], sign: Any) -> jax.Array:
        level, form, level_variance, covariance, form_variance = state
        step, learned = sign * (slope * damping), sign**2 * (information * damping)
        of_level, of_form = level_variance + covariance, covariance + form_variance
        return jnp.stack(
            [
                level + of_level * step,
                form + of_form * step,
                level_variance - learned * of_level**2,
                covariance - learned * of_level * of_form,
                form_variance - learned * of_form**2,
            ]
        )

    return list(map(moved, states, signs))


def states(evidence: Evidence, schedule: engine.Schedule, observations: Observation) -> jax.Array:
    """The engine's tape, (slots, 5). A team starts from zero, so its first drift is its prior."""
    teams = len(schedule.read_by) - schedule.latest.size
    return engine.run(partial(_rule, evidence), (), jnp.zeros((teams, STATE_SIZE)), schedule, observations)


def _rule(evidence: Evidence, _: Any, home: jax.Array, away: jax.Array, seen: Observation) -> Any:
    return update(evidence, home, away, seen)
