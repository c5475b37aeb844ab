"""The history model for one match and one seed: an Elo cell beside a small gated net that both sides share."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from kit.models import elo

from ._inputs import Inputs, Labels

Weights = dict[str, Any]

_MEMORY, _HIDDEN = 8, 16
_OUTPUTS = 5  # three outcomes, and how one-sided and how open the match's own ratings make it
_USUAL_ELO = (0.15, 1.0, 0.55, 0.3)  # K, slope, draw width, home advantage
_LEVEL_GAIN = 4  # league levels are few and matter much, so they learn faster
# A match's ratings hold far less luck than its outcome, so guessing them teaches the net more for each row.
_RATING_WEIGHTS = (2.0, 0.6)
_PRIOR_SPREADS = {
    "outputs": 0.05,
    "output_bias": 0.2,
    "hidden": 0.2,
    "league_outputs": 0.1,
    "league_level": 0.5,
    "elo": 0.3,
}


def initial(random: np.random.Generator, example: Inputs, leagues: int) -> Weights:
    """Weights under which the forecast is Elo's alone."""
    features = example.steps.shape[-1] + 1
    summary = 2 * (_MEMORY + features + 2) + example.context.shape[-1]

    def dense(inputs: int, outputs: int) -> np.ndarray:
        return random.normal(0, 0.5 / np.sqrt(inputs), (inputs, outputs))

    weights = {
        "league_level": np.zeros(leagues),
        "league_outputs": np.zeros((leagues, _OUTPUTS)),
        "elo": np.zeros(len(_USUAL_ELO)),
        "opponent": np.zeros(2),
        "read": dense(features, 2 * _MEMORY),
        "recall": dense(_MEMORY, 2 * _MEMORY),
        "cell_bias": np.append(np.linspace(-2.5, 0, _MEMORY), np.zeros(_MEMORY)),  # from slow gates to fast ones
        "hidden": dense(summary, _HIDDEN),
        "hidden_bias": np.zeros(_HIDDEN),
        "outputs": np.zeros((summary + _HIDDEN, _OUTPUTS)),
        "output_bias": np.zeros(_OUTPUTS),
        "from_ratings": np.array([[0.5, 0, -0.5], [0, 0, 0]]),
    }
    return {name: values.astype(np.float32) for name, values in weights.items()}


def forecast(weights: Weights, match: Inputs) -> tuple[jax.Array, jax.Array]:
    """The log chances of home, draw and away, and a guess at the match's own ratings."""
    level = weights["league_level"][match.step_league] - weights["league_level"][match.league]
    steps = jnp.concatenate([match.steps, _LEVEL_GAIN * level[..., None]], axis=-1) * match.played[..., None]
    rule = elo.Params(jnp.zeros(2), *(jnp.array(_USUAL_ELO) * jnp.exp(weights["elo"])))
    # The history does not name opponents, so their strength is read from each match's ratings and league.
    opponents = match.steps[..., :2] @ weights["opponent"] + level

    def remember(state: tuple[jax.Array, jax.Array], step: Any) -> tuple[tuple[jax.Array, jax.Array], None]:
        (rating, memory), (read, opponent, game, played) = state, step
        moved, _ = elo.update(rule, rating, opponent, game)
        gate, news = jnp.split(read + memory @ weights["recall"], 2, axis=-1)
        memory += played[:, None] * jax.nn.sigmoid(gate) * (jnp.tanh(news) - memory)
        return (rating + played * (moved - rating), memory), None

    read = steps @ weights["read"] + weights["cell_bias"][None, None]
    past = read, opponents, elo.Games(match.result, match.venue), match.played
    (rating, memory), _ = jax.lax.scan(remember, (rule.initial, jnp.zeros((2, _MEMORY))), past)

    mean = steps.sum(axis=0) / (match.played.sum(axis=0)[:, None] + 1)
    home, away = jnp.concatenate([rating[:, None], memory, mean, steps[-1, :, :1]], axis=-1)
    summary = jnp.concatenate([home - away, home + away, match.context])
    hidden = jax.nn.silu(summary @ weights["hidden"] + weights["hidden_bias"])
    outputs = jnp.concatenate([summary, hidden]) @ weights["outputs"]
    logits, ratings = jnp.split(outputs + weights["output_bias"] + weights["league_outputs"][match.league], [3])
    by_elo = jnp.log(jnp.stack(elo.chances(rule, rating[0], rating[1])) + 1e-9)
    return jax.nn.log_softmax(by_elo + logits + ratings @ weights["from_ratings"]), ratings


def losses(weights: Weights, match: Inputs, labels: Labels) -> tuple[jax.Array, jax.Array]:
    """The loss that is minimised, and the log loss within it."""
    log_chances, ratings = forecast(weights, match)
    misses = jnp.isfinite(labels.ratings) * (ratings - jnp.nan_to_num(labels.ratings))
    log_loss = -log_chances @ labels.outcome
    return log_loss + misses**2 @ jnp.array(_RATING_WEIGHTS), log_loss


def penalty(weights: Weights) -> jax.Array:
    """A prior, to set against the loss summed over all rows: with few rows, or in a small league, Elo prevails."""
    return sum(
        (jnp.sum(weights[name] ** 2) / (2 * spread**2) for name, spread in _PRIOR_SPREADS.items()), jnp.zeros(())
    )
