"""The engine

Warm, against plain autodiff through a scan of the same Elo rule. The models fit in float64. Newer JAX can compile that
scan as one kernel where there are few teams, which narrows the gap.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from measure import heading, report, warm_seconds

from kit.models import elo, engine
from kit.models._compute import precise_cpu


def plain_loss(params: elo.Params, sides: jax.Array, games: elo.Games) -> jax.Array:
    def play(ratings, match):
        (home, away), game = match
        win, draw, loss = elo.chances(params, ratings[home], ratings[away], game.at_home)
        likelihood = jnp.where(game.result == 1, win, jnp.where(game.result == 0, loss, draw))
        new_home, new_away = elo.update(params, ratings[home], ratings[away], game)
        return ratings.at[home].set(new_home).at[away].set(new_away), -jnp.log(likelihood)

    return jax.lax.scan(play, params.initial, (sides, games))[1].mean()


def engine_loss(params: elo.Params, schedule: engine.Schedule, games: elo.Games) -> jax.Array:
    return elo.log_losses(params, schedule, games).mean()


def compare(matches: int, teams: int, precision: str) -> None:
    random = np.random.default_rng(0)
    home = random.integers(teams, size=matches)
    sides = np.column_stack([home, (home + random.integers(1, teams, matches)) % teams])
    schedule = engine.plan(sides, np.arange(matches), teams)
    games = elo.Games(jnp.asarray(random.integers(3, size=matches) / 2), jnp.ones(matches))
    params = jax.tree.map(jnp.asarray, elo.Params(np.zeros(teams), home_advantage=0.3))
    calls = [
        partial(jax.jit(jax.value_and_grad(loss)), params, jax.device_put(order), games)
        for loss, order in ((engine_loss, schedule), (plain_loss, sides))
    ]
    jax.tree.map(partial(np.testing.assert_allclose, rtol=1e-2, atol=1e-6), calls[0](), calls[1]())
    ours = warm_seconds(lambda: jax.block_until_ready(calls[0]()), rounds=51)
    theirs = warm_seconds(lambda: jax.block_until_ready(calls[1]()), rounds=7)
    times = f"{ours * 1e3:.2f} ms", f"{theirs * 1e3:.1f} ms"
    what = f"loss and gradient, {matches:,} matches, {precision}"
    report(what, *times, f"{theirs / ours:.0f}x", ">= 50x", theirs / ours >= 50)


def main() -> None:
    for matches, teams in ((10_000, 50), (200_000, 1000)):
        compare(matches, teams, "float32")
        with precise_cpu():
            compare(matches, teams, "float64")


if __name__ == "__main__":
    heading()
    main()
