"""From both sides' states to a forecast, and its loss. Pure JAX."""

from typing import Any

import jax
import jax.numpy as jnp

from kit.models import elo, kalman
from kit.models._matches import OUTCOMES
from kit.models._ratings import POINTS_PER_LOGIT, points
from kit.models._sport import Scoring

from ._filter import TEMPO_SHARE, Constants, bowl, drifts, home_leads
from ._form import MARKETS
from ._inputs import Result, Setting
from ._rates import USUAL_TOTAL

Said = dict[str, jax.Array]

# The weights of a match's losses. Its score says more about strength than its outcome does, and its odds are that
# outcome with nearly all the noise taken out.
_OUTCOME_WEIGHT, _SCORE_WEIGHT, _MARKET_WEIGHT = 0.5, 1.0, 5.0
_WIDEST_BLIND_EDGE = 1.2  # in log odds, between groups that have never met: about two wins in three
_WIDEST_DRAW = 5.0  # in log odds; equal sides then draw 99% of the time, so it only stops an overflow
_WIDEST_EDGE = 8.0  # in log odds: beyond it, a mismatch brings no more goals, and upsets get no rarer than logistic


def forecast(constants: Constants, home: list[jax.Array], away: list[jax.Array], setting: Setting) -> Said:
    form, states = setting.form, [state for pair in zip(home, away, strict=True) for state in pair]
    beliefs = [
        kalman.strength(kalman.age(jnp.moveaxis(state, 1, 0), drift))
        for state, drift in zip(states, drifts(constants, setting), strict=True)
    ]
    edge = _edge(constants, beliefs, setting)
    capped = bowl(edge) * jax.lax.rsqrt(1 + (edge / _WIDEST_EDGE) ** 2)
    draw_width, score_edge = constants["draw_width"], constants["score_slope"] * edge
    details: Said = {"_score_edge": score_edge}
    if form.scoring is Scoring.GOALS:
        tempo = (1 - TEMPO_SHARE) * (beliefs[0][0][:, -1] + beliefs[1][0][:, -1])
        log_total = (
            jnp.log(setting.rates.total) + constants["total_base"] + 2 * constants["total_by_mismatch"] * capped + tempo
        )
        # Fewer goals make more draws.
        widening = constants["draw_by_total"] * (log_total - jnp.log(USUAL_TOTAL))
        draw_width = jnp.minimum(draw_width * jnp.exp(widening + constants["draw_by_mismatch"] * capped), _WIDEST_DRAW)
        total, share = jnp.exp(log_total), jax.nn.sigmoid(score_edge)
        details |= {
            "_log_total": log_total,
            "expected_home_score": total * share,
            "expected_away_score": total * (1 - share),
        }
        details["expected_margin"] = total * (2 * share - 1)
    elif form.scoring is Scoring.MARGIN:
        details["expected_margin"] = score_edge / constants["signal_scale"][0]
    # Upsets in a mismatch are rarer than a logistic curve has them.
    chances = elo.ordered_chances(edge * (1 + constants["tail"] * capped), draw_width)
    details["_unaided"] = jnp.stack(chances, axis=1)
    if setting.own_odds is not None:
        chances = _with_odds(constants, chances, setting.own_odds)
    return dict(zip(OUTCOMES, chances, strict=True)) | details | _ratings(constants, beliefs, setting)


def _shares(reliance: jax.Array) -> jax.Array:
    """Each filter's weight in a side's strength. New teams use the first filter."""
    total = reliance.sum(axis=1, keepdims=True)
    return jnp.where(total > 0, reliance / jnp.maximum(total, 1), jnp.eye(1, reliance.shape[1]))


def _edge(constants: Constants, beliefs: list[Any], setting: Setting) -> jax.Array:
    """The home side's edge, in log odds."""
    count, reliance = setting.form.strengths, _shares(setting.teams.reliance.sum(axis=1))
    weights = reliance @ constants["filter_weights"]
    means = [(mean[:, :count] * weights).sum(axis=1) for mean, _ in beliefs]
    variances = [(variance[:, :count] * reliance).sum(axis=1) for _, variance in beliefs]
    # The best teams can be further ahead of the field than the worst are behind it.
    gap = means[0] - means[1] + jnp.tanh(constants["skew"]) * (bowl(means[0]) - bowl(means[1]))
    # What sets a team apart in its own group may count for less against another.
    across = setting.offsets["group"].counts if "group" in setting.offsets else setting.unlinked
    gap *= 1 + constants["abroad_gain"] * across
    variance = variances[0] + variances[1] + 2 * constants["group_noise"][1] * setting.unlinked
    for at, (name, offsets) in enumerate(setting.offsets.items(), start=1):
        gap += constants[f"{name}_weight"] * offsets.counts * (means[2 * at] - means[2 * at + 1])
        variance += offsets.counts * (variances[2 * at] + variances[2 * at + 1])

    by_signal = home_leads(constants, setting)
    venue = by_signal[:, 0]
    for at, name in enumerate(setting.form.signals, start=1):
        if name in MARKETS:  # odds show a change in home advantage before the scores do
            venue += constants["market_home_weight"] * (1 - setting.rates.unknown[:, at]) * (by_signal[:, at] - venue)
    gap += constants["home_weight"] * venue + setting.covariates @ constants["covariate_weights"]
    if setting.length is not None:  # a longer match favours the better side
        gap *= jnp.exp(constants["length_gain"] * setting.length)
    edge = constants["slope"] * gap * jax.lax.rsqrt(1 + constants["doubt"] * variance)
    # A team may dominate only because its league is weak, so the edge is bounded where leagues' levels are unknown.
    unknown = setting.unlinked
    if "group" in setting.offsets:
        unknown = setting.offsets["group"].counts * (variances[2] + variances[3]) / (2 * constants["group_noise"][1])
    return edge * jax.lax.rsqrt(1 + (unknown * edge / _WIDEST_BLIND_EDGE) ** 2)


def _with_odds(constants: Constants, chances: elo.Chances, market: jax.Array) -> elo.Chances:
    """A weighted geometric mean with the market, where a fixture has odds. It teaches the model's constants nothing."""
    own = jax.lax.stop_gradient(jnp.stack(chances, axis=1))
    draw = own[:, 1:2]
    completed = jnp.where(market[:, 1:2] > 0, market, market * (1 - draw) + draw * jnp.eye(3)[1:2])  # two-way odds
    logs = constants["odds_weight"] * jnp.log(completed + 1e-30) + constants["model_weight"] * jnp.log(own + 1e-30)
    pooled = jax.nn.softmax(logs.at[:, 1].add(constants["odds_draw"]), where=own > 0)
    home, draw, away = jnp.where(market[:, :1] > 0, pooled, own).T
    return home, draw, away


def _ratings(constants: Constants, beliefs: list[Any], setting: Setting) -> Said:
    """On Elo's scale: a team's own strength and its group's, with the filters weighed as a forecast weighs them."""
    form = setting.form
    of_sides: list[Said] = []
    for side in (0, 1):
        weights = constants["slope"] * _shares(setting.teams.reliance[:, side]) @ constants["filter_weights"]
        own = dict(zip(("team", *setting.offsets), beliefs[side::2], strict=True))
        surface = own.get("surface")
        mean, variance = own["team"]
        mean += own["group"][0] if "group" in own else 0
        rating = (mean[:, : form.strengths] * weights).sum(axis=1)
        columns = {
            "rating": points(rating),
            "rating_sd": POINTS_PER_LOGIT * (jnp.sqrt(variance[:, : form.strengths]) * jnp.abs(weights)).sum(axis=1),
        }
        if form.scoring is Scoring.GOALS:
            half, tempo = constants["score_slope"] * rating / 2, (1 - TEMPO_SHARE) * mean[:, -1]
            columns |= {"attack": half + tempo, "defence": half - tempo}
        if form.strengths > 1:
            columns |= {f"{name}_strength": mean[:, at] for at, name in enumerate(form.filters[: form.strengths])}
        if surface is not None:
            columns["surface_points"] = (
                POINTS_PER_LOGIT
                * setting.offsets["surface"].counts
                * (surface[0][:, : form.strengths] * weights).sum(axis=1)
            )
        of_sides.append(columns)
    return {
        f"{side}_{name}": own[name]
        for name in of_sides[0]
        for side, own in zip(("home", "away"), of_sides, strict=True)
    }


def loss(constants: Constants, said: Said, result: Result, log_loss: jax.Array) -> jax.Array:
    (home, away), edge = result.scores.T, said["_score_edge"]
    total = 0.0 * log_loss
    if "odds_weight" in constants:  # the model is judged without the fixture's odds, and the two weights with them
        total, log_loss = log_loss, elo.surprisal(tuple(said["_unaided"].T), home > away, home == away)
    if result.market is not None:
        # Odds without a draw are those of a match that is decided.
        priced = jnp.where(result.market > 0, said["_unaided"], 0) + 1e-30
        total -= _MARKET_WEIGHT * (result.market * jnp.log(priced / priced.sum(axis=1, keepdims=True))).sum(axis=1)
    if result.priced_total is not None:  # the Poisson deviance of the total from the market's
        priced = jnp.where(result.priced_total > 0, result.priced_total, 1.0)
        gap = said["_log_total"] - jnp.log(priced) - constants["total_odds_bias"]
        total += _MARKET_WEIGHT * result.priced_total * (jnp.expm1(gap) - gap)
    if "_log_total" in said:  # Poisson for the total, and binomial for its split
        of_score = (
            jnp.exp(said["_log_total"]) + (home + away) * (jax.nn.softplus(edge) - said["_log_total"]) - home * edge
        )
    elif "expected_margin" in said:
        of_score = 4 * jnp.sqrt(1 + (constants["signal_scale"][0] * (home - away) - edge) ** 2 / 4)
    else:
        return total + log_loss
    return total + _OUTCOME_WEIGHT * log_loss + _SCORE_WEIGHT * of_score
