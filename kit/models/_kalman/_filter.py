"""From constants and inputs to what a match does to both sides' states. Pure JAX.

A state is (5, filters): the five numbers of `kalman`, for each of the form's filters.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from kit.models import kalman
from kit.models._sport import Scoring

from ._form import Form
from ._inputs import EVENTS, Offsets, Result, Setting, Teams

Constants = dict[str, Any]

_BREAK, _MOVE, _DEBUT, _LATE_DEBUT = map(EVENTS.index, ("break", "move", "debut", "late_debut"))
_USUAL_HOME_LEAD = 0.2  # assumed until a league's own matches show its home advantage
# A total is filtered as the share that it takes of ten times the usual one, which is all but Poisson.
TEMPO_SHARE = 0.1
_MOST_GOALS = 4  # a total is capped at this many times the usual one, so that one rout moves tempo little


class Seen(NamedTuple):
    """One match, as the inputs of the filters' update."""

    form: Form
    drifts: list[kalman.Drift]  # for each state, from the home team's to the away side's last offset; each (filters,)
    counts: list[Any]  # for each offset, whether it bears on the match
    offset: Any  # (filters,): the part of the edge that is not strength
    value: Any
    precision: Any


def drifts(constants: Constants, setting: Setting) -> list[kalman.Drift]:
    """What the time since its last match does to each state, (n, filters)."""
    both = [_of_teams(constants, setting.teams)]
    both += [_of_offsets(constants, name, own, setting.form) for name, own in setting.offsets.items()]
    return [kalman.Drift(*(values[:, side] for values in own)) for own in both for side in (0, 1)]


def _of_teams(constants: Constants, teams: Teams) -> kalman.Drift:
    """The drift of teams' states. Levels are pulled toward their division's, and a debut starts there."""
    pull, shift, noise = (teams.events @ constants[f"level_{part}"].T for part in ("pull", "shift", "noise"))
    event = {at: teams.events[..., at, None] for at in (_BREAK, _MOVE, _DEBUT, _LATE_DEBUT)}
    keep = (1 - event[_DEBUT]) * jnp.exp(-pull)
    if teams.division is not None:
        level, last = (constants["division_level"][own][..., None] for own in (teams.division, teams.last_division))
        anchor = (1 - keep) * level + event[_MOVE] * constants["move_shift"][None, None] * (level - last)
        anchor += event[_LATE_DEBUT] * constants["division_newcomers"][teams.division][..., None]
        shift += constants["division_scale"][None, None] * anchor
    fading = (
        teams.idle[..., None] / constants["form_days"][None, None] + constants["form_break"][None, None] * event[_BREAK]
    )
    form_keep = (1 - event[_DEBUT]) * jnp.exp(-fading)
    return kalman.Drift(keep, shift, noise, form_keep, constants["form_spread"][None, None] ** 2 * (1 - form_keep**2))


def _of_offsets(constants: Constants, name: str, offsets: Offsets, form: Form) -> kalman.Drift:
    """The drift of group and surface offsets, which have a level but no form and no tempo."""
    of_strength = (np.arange(len(form.filters)) < form.strengths)[None, None]
    keep = jnp.exp(-constants[f"{name}_pull"] * offsets.events[..., :1]) * of_strength
    shift, noise = (
        (offsets.events @ constants[f"{name}_{part}"])[..., None] * of_strength for part in ("shift", "noise")
    )
    return kalman.Drift(keep, shift, noise, jnp.zeros_like(keep), jnp.zeros_like(keep))


def home_leads(constants: Constants, setting: Setting) -> jax.Array:
    """(n, signals): the lead that the venue alone gives, for the score and each other signal."""
    rates, weights = setting.rates, constants["home_rate_weights"][None]
    running = (rates.home_leads * weights).sum(axis=-1) * constants["signal_scale"][None]
    guessed = constants["home_base"][None] + _USUAL_HOME_LEAD * weights[..., 0] * rates.unknown
    return setting.at_home[:, None] * (running + guessed)


def observe(constants: Constants, setting: Setting, result: Result) -> Seen:
    """Each filter sees a mean of its signals' leads, weighted by their precisions."""
    form, (home, away) = setting.form, result.scores.T
    others = result.leads * constants["signal_scale"][None, 1:]
    if form.scoring is Scoring.MARGIN:
        bend = jnp.sqrt(constants["saturation"])
        lead = jnp.tanh(bend * constants["signal_scale"][0] * (home - away)) / bend + constants["win_bonus"] * jnp.sign(
            home - away
        )
        count = jnp.ones_like(lead)
    else:  # four times a share's distance from a half. The later goals of a rout say less than the first.
        lead, others = 2 * (home - away) / jnp.maximum(home + away, 1), others * jax.lax.rsqrt(1 + others**2 / 5)
        count = (home + away) / (1 + constants["saturation"] * (home + away))
    leads, counts = jnp.column_stack([lead, others]), jnp.column_stack([count, result.has_lead])
    usual = home_leads(constants, setting)
    if result.upsets is not None:
        of_play = np.array([[name not in ("odds", "spread") for name in ("score", *form.signals)]])
        counts *= jnp.where(of_play, jnp.exp(-result.upsets @ constants["upset_doubt"])[:, None], 1)
        usual -= of_play * constants["red_card"] * result.upsets[:, :1]

    precision, value, offset = (own @ constants["precision"].T for own in (counts, counts * leads, counts * usual))
    value, offset = (own / jnp.maximum(precision, 1e-9) for own in (value, offset))
    # What each side has, such as a rank, is part of its strength. Taken off here, it would leave ratings of the rest.
    offset += (setting.covariates @ (constants["covariate_weights"] * constants["covariate_of_match"]))[:, None]
    if form.scoring is not Scoring.MARGIN:
        value = 0.5 + value / 4
    if form.scoring is Scoring.GOALS:
        share, trials = _tempo_seen(constants, setting, result)
        even = jnp.full_like(share, np.log(TEMPO_SHARE / (1 - TEMPO_SHARE)))
        offset, value, precision = map(jnp.column_stack, ((offset, even), (value, share), (precision, trials)))
    return Seen(
        form, drifts(constants, setting), [own.counts for own in setting.offsets.values()], offset, value, precision
    )


def _tempo_seen(constants: Constants, setting: Setting, result: Result) -> tuple[jax.Array, jax.Array]:
    """The share of the trials that were goals, and their number. Odds count as many more matches' goals."""
    trials = setting.rates.total / TEMPO_SHARE
    share = jnp.minimum(result.scores.sum(axis=1) / trials, _MOST_GOALS * TEMPO_SHARE)
    if result.priced_total is None:
        return share, trials
    worth, lead = constants["total_odds_worth"] * (result.priced_total > 0), 0.0
    if "odds" in setting.form.signals:
        lead = result.leads[:, setting.form.signals.index("odds")]
    # A mismatch brings goals of its own, which are not the teams' tempo.
    of_tempo = result.priced_total * jnp.exp(
        constants["total_odds_base"] - constants["total_odds_mismatch"] * bowl(lead)
    )
    return (share + worth * of_tempo / trials) / (1 + worth), trials * (1 + worth)


def bowl(values: Any) -> jax.Array:
    """Half the square near zero, and the absolute value far from it."""
    return jnp.sqrt(1 + values**2) - 1


def step(home: list[jax.Array], away: list[jax.Array], seen: Seen) -> tuple[list[jax.Array], list[jax.Array]]:
    """One match, for each side's own state and its offsets. Strengths count against each other, and tempos together."""
    of_away = np.where(np.array(seen.form.filters) == "tempo", 1.0, -1.0)
    states = [state for pair in zip(home, away, strict=True) for state in pair]
    signs = [sign * count for count in (1.0, *seen.counts) for sign in (1.0, of_away)]
    evidence = kalman.margin_evidence if seen.form.scoring is Scoring.MARGIN else kalman.share_evidence
    moved = kalman.update_all(evidence, list(map(kalman.age, states, seen.drifts)), signs, seen)
    return moved[::2], moved[1::2]
