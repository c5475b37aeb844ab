"""From constants and inputs to filtered states, forecasts and losses. Pure JAX."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from kit.models import elo, engine, kalman
from kit.models._matches import DRAW, HOME

from ._form import Form, Scoring
from ._inputs import EVENTS, Played, Setting, Side

Constants = dict[str, Any]

_BY_SIGNAL = (
    *("level_pull", "level_noise", "level_shift", "form_spread", "form_days", "form_break"),
    *("precision", "saturation", "home_rate_weights", "home_base", "division_scale", "move_shift"),
)
_BREAK, _MOVE, _DEBUT, _LATE_DEBUT = map(EVENTS.index, ("break", "move", "debut", "late_debut"))
_USUAL_TOTAL = 2.7
_MOST_TEMPO_SURPRISE = 3.0
# Scores say more about strength than outcomes do, so learning from both steadies the constants.
_SCORE_WEIGHT = 0.5


class Tapes(NamedTuple):
    strength: jax.Array  # (signals, slots, 5)
    tempo: jax.Array  # (slots,): the log of how many more goals a team's matches have; zero without goals


class Forecast(NamedTuple):
    chances: elo.Chances
    edge: jax.Array  # in log odds
    strengths: jax.Array  # (signals, n, 2)
    variances: jax.Array  # (signals, n, 2)
    tempos: jax.Array  # (n, 2)
    score_edge: jax.Array  # the log ratio of expected goals, or the expected margin
    total: jax.Array  # expected goals of both sides


def _bowl(values: jax.Array) -> jax.Array:
    """Half the square near zero, and the absolute value far from it."""
    return jnp.sqrt(1 + values**2) - 1


def _drift(own: Constants, side: Side) -> kalman.Drift:
    """For one signal, (n, 2). Levels are pulled toward their division's, and a debut starts there."""
    events = side.events
    pull, shift, noise = jnp.tensordot(
        jnp.stack([own[f"level_{part}"] for part in ("pull", "shift", "noise")]), events, 1
    )
    levels = own["division_scale"] * own["division_level"]
    anchor, last_anchor = levels[side.division], levels[side.last_division]
    stays = 1 - events[_DEBUT]
    keep = stays * jnp.exp(-pull)
    shift += (1 - keep) * anchor + events[_MOVE] * own["move_shift"] * (anchor - last_anchor)
    shift += events[_LATE_DEBUT] * own["division_newcomers"][side.division]
    form_keep = stays * jnp.exp(-side.idle / own["form_days"] - own["form_break"] * events[_BREAK])
    return kalman.Drift(keep, shift, noise, form_keep, own["form_spread"] ** 2 * (1 - form_keep**2))


def _home_edge(own: Constants, setting: Setting, home_rates: jax.Array) -> jax.Array:
    return setting.at_home * (own["home_base"] + home_rates @ own["home_rate_weights"])


def _for_each_signal(compute: Any, constants: Constants, *by_signal: Any) -> Any:
    """A loop, so that the filter is compiled once however many signals there are."""
    stacked = ({name: constants[name] for name in _BY_SIGNAL}, *by_signal)
    if len(by_signal[0]) == 1:
        own, *rest = jax.tree.map(lambda values: values[0], stacked)
        return jax.tree.map(lambda values: values[None], compute(constants | own, *rest))
    return jax.lax.map(engine.keep_only_tapes(lambda parts: compute(constants | parts[0], *parts[1:])), stacked)


def _strength_tapes(constants: Constants, played: Played, form: Form) -> jax.Array:
    def filtered(own: Constants, counts: jax.Array, home_rates: jax.Array) -> jax.Array:
        home, away = counts[:, 0], counts[:, 1]
        if form.scoring is Scoring.MARGIN:
            evidence, bend = kalman.margin_evidence, jnp.sqrt(own["saturation"])
            value = jnp.tanh(bend * (home - away)) / bend + own["win_bonus"] * jnp.sign(home - away)
            precision = jnp.full_like(value, own["precision"])
        else:  # the later goals of a rout say less than the first
            evidence, total = kalman.share_evidence, home + away
            value = home / jnp.maximum(total, 1)
            precision = own["precision"] * total / (1 + own["saturation"] * total)
        drift = _drift(own, played.sides)
        at_home, visiting = (kalman.Drift(*(values[:, at] for values in drift)) for at in (0, 1))
        offset = _home_edge(own, played.setting, home_rates) + played.setting.covariates @ own["covariate_weights"]
        return kalman.states(evidence, played.schedule, kalman.Observation(at_home, visiting, offset, value, precision))

    return _for_each_signal(filtered, constants, played.counts, played.setting.home_rates)


def signal_weights(constants: Constants, setting: Setting) -> Any:
    """(signals, n). A league without shots goes by its scores alone."""
    scores_alone = np.eye(len(constants["signal_weights"]), 1)
    return scores_alone + setting.shots_known[None] * (constants["signal_weights"][:, None] - scores_alone)


def _edge(constants: Constants, strength_tapes: jax.Array, setting: Setting) -> tuple[jax.Array, jax.Array, jax.Array]:
    """The home side's edge in log odds, and each signal's strengths and variances."""

    def before(own: Constants, tape: jax.Array) -> tuple[jax.Array, jax.Array]:
        state = jnp.moveaxis(engine.read(tape, setting.sides.slot), -1, 0)
        return kalman.strength(kalman.age(state, _drift(own, setting.sides)))

    strengths, variances = _for_each_signal(before, constants, strength_tapes)
    # The best teams can be further ahead of the field than the worst are behind it.
    skewed = strengths + jnp.tanh(constants["skew"]) * _bowl(strengths)
    gap = (signal_weights(constants, setting) * (skewed[..., 0] - skewed[..., 1])).sum(axis=0)
    of_score = {name: constants[name][0] for name in _BY_SIGNAL}
    gap += constants["home_weight"] * _home_edge(of_score, setting, setting.home_rates[0])
    gap += setting.covariates @ constants["covariate_weights"]
    return (
        constants["slope"] * gap * jax.lax.rsqrt(1 + constants["doubt"] * variances[0].sum(axis=1)),
        strengths,
        variances,
    )


def _even_total(constants: Constants, setting: Setting, edge: jax.Array) -> jax.Array:
    """The log of the goals expected between two teams of usual tempo. A mismatch brings more."""
    return jnp.log(setting.total_rate) + constants["total_base"] + constants["total_by_mismatch"] * 2 * _bowl(edge)


def _tempo_rule(gain: jax.Array, home: jax.Array, away: jax.Array, match: Any) -> tuple[jax.Array, jax.Array]:
    home_keep, away_keep, even_total, total = match
    home, away = home * home_keep, away * away_keep
    surprise = jnp.minimum(total * jnp.exp(-even_total - home - away) - 1, _MOST_TEMPO_SURPRISE)
    return home + gain * surprise, away + gain * surprise


def run(constants: Constants, played: Played, form: Form) -> tuple[Tapes, Forecast]:
    """Filter the matches, and forecast each from the start of its day."""
    strength = _strength_tapes(constants, played, form)
    edge = _edge(constants, strength, played.setting)
    tempo = jnp.zeros(len(played.schedule.read_by))
    if form.scoring is Scoring.GOALS:
        keep = jnp.exp(-played.sides.idle / constants["tempo_days"])
        even_total = _even_total(constants, played.setting, edge[0])
        matches = keep[:, 0], keep[:, 1], even_total, played.counts[0].sum(axis=1)
        teams = len(tempo) - played.schedule.latest.size
        tempo = engine.run(_tempo_rule, _USUAL_TOTAL * constants["tempo_gain"], tempo[:teams], played.schedule, matches)
    return Tapes(strength, tempo), _finish(constants, tempo, played.setting, form, *edge)


def forecast(constants: Constants, tapes: Tapes, setting: Setting, form: Form) -> Forecast:
    return _finish(constants, tapes.tempo, setting, form, *_edge(constants, tapes.strength, setting))


def _finish(
    constants: Constants, tempo: jax.Array, setting: Setting, form: Form, edge: jax.Array, *beliefs: jax.Array
) -> Forecast:
    tempos = engine.read(tempo, setting.sides.slot) * jnp.exp(-setting.sides.idle / constants["tempo_days"])
    log_total = _even_total(constants, setting, edge) + tempos.sum(axis=1)
    draw_width = constants["draw_width"] * form.draws
    if form.scoring is Scoring.GOALS:  # fewer goals make more draws
        draw_width *= jnp.exp(constants["draw_by_total"] * (log_total - jnp.log(_USUAL_TOTAL)))
    # Upsets in a mismatch are rarer than a logistic curve has them.
    stretched = edge * (1 + constants["tail"] * _bowl(edge) / jnp.sqrt(1 + (edge / 8) ** 2))
    chances = elo.ordered_chances(stretched, draw_width)
    return Forecast(chances, edge, beliefs[0], beliefs[1], tempos, constants["score_slope"] * edge, jnp.exp(log_total))


def losses(said: Forecast, played: Played, form: Form) -> tuple[jax.Array, jax.Array]:
    """For each match, the log loss of its outcome, and the loss that is minimised."""
    outcome_loss = elo.surprisal(said.chances, played.outcome == HOME, played.outcome == DRAW)
    home, away = played.counts[0, :, 0], played.counts[0, :, 1]
    if form.scoring is Scoring.WINS:
        return outcome_loss, outcome_loss
    if form.scoring is Scoring.MARGIN:
        score_loss = 4 * jnp.sqrt(1 + (home - away - said.score_edge) ** 2 / 4)
    else:  # Poisson for the total, and binomial for its split
        split = (home + away) * jax.nn.softplus(said.score_edge) - home * said.score_edge
        score_loss = said.total - (home + away) * jnp.log(said.total) + split
    return outcome_loss, outcome_loss + _SCORE_WEIGHT * score_loss
