"""The Elo notebook's procedure: RESULTS VALID_FROM TEST_FROM. Prints the test log loss.

Plain autodiff through a scan in float32, SGD at 0.05 with parameters kept non-negative, up to 1,000 steps, a
patience of 100, and a second scan over all matches after each step for the validation loss and the history.
"""

import sys

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pandas as pd


@jax.jit
def chances_of(params, home_rating, away_rating):
    gap = params["slope"] * (home_rating - away_rating)
    win = jax.nn.sigmoid(gap - params["width"] + params["advantage"]).clip(1e-12, 1 - 1e-12)
    loss = jax.nn.sigmoid(-gap - params["width"]).clip(1e-12, 1 - 1e-12)
    chances = jnp.array([win, jax.nn.relu(1 - win - loss).clip(1e-12, 1 - 1e-12), loss])
    return chances / chances.sum()


def play(params, ratings, match):
    home, away, outcome = match
    chances = chances_of(params, ratings[home], ratings[away])
    win, _, loss = chances
    home_step = jnp.where(outcome == 1, loss - win, (outcome == 0) - win)
    away_step = jnp.where(outcome == 1, win - loss, (outcome == 2) - loss)
    updated = ratings.at[home].add(params["k"] * home_step).at[away].add(params["k"] * away_step)
    return updated, (-jnp.log(chances) @ (outcome == jnp.arange(3)), ratings, chances)


@jax.jit
def replay(params, matches):
    """Each match's loss, and the history of all ratings and forecasts."""
    return jax.lax.scan(lambda ratings, match: play(params, ratings, match), params["initial"], matches)[1]


def main(path, valid_from, test_from):
    table = pd.read_csv(path)
    sides, teams = pd.factorize(table[["home_team", "away_team"]].to_numpy().ravel())
    outcome = 1 + np.sign(table["away_score"] - table["home_score"]).to_numpy(int)
    matches = tuple(map(jnp.asarray, (sides[::2], sides[1::2], outcome)))
    valid_start, test_start = table["date"].searchsorted([valid_from, test_from])
    train = tuple(values[:valid_start] for values in matches)
    optimizer = optax.chain(optax.sgd(0.05), optax.keep_params_nonnegative())

    @jax.jit
    def step(params, state, train):
        updates, state = optimizer.update(jax.grad(lambda p: replay(p, train)[0].mean())(params), state, params)
        return optax.apply_updates(params, updates), state

    params = {"slope": 1.0, "width": 0.1, "k": 0.1, "advantage": 0.0, "initial": jnp.full(len(teams), 1000.0)}
    state = optimizer.init(params)
    best_valid, best_test, best_step = np.inf, np.inf, 0
    for number in range(1000):
        params, state = step(params, state, train)
        each = np.asarray(replay(params, matches)[0])
        if (valid := each[valid_start:test_start].mean()) < best_valid:
            best_valid, best_test, best_step = valid, each[test_start:].mean(), number
        if number - best_step > 100:
            break
    print(best_test)


main(*sys.argv[1:])
