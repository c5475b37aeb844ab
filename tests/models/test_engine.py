import re
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit.models import elo, engine
from kit.models._compute import precise_cpu

TEAMS = 5


def random_matches(seed, count=40):
    random = np.random.default_rng(seed)
    home = random.integers(TEAMS - 1, size=count)  # the last team never plays
    sides = np.column_stack([home, (home + random.integers(1, TEAMS - 1, count)) % (TEAMS - 1)])
    return sides, np.sort(random.integers(12, size=count))


def lopsided_rule(params, home, away, match):
    """Mixes every number of both states, and treats the two sides differently."""
    pull = jnp.tanh(params["gain"] * (home - jnp.flip(away)) + match["surprise"])
    return home + pull * match["weight"], params["keep"] * away - pull.sum() * home / 9


def tape_by_loop(rule, params, initial, sides, matches):
    states, tape = list(initial), list(initial)
    for number, (home, away) in enumerate(sides):
        match = {name: values[number] for name, values in matches.items()}
        states[home], states[away] = rule(params, states[home], states[away], match)
        tape += [states[home], states[away]]
    return jnp.stack(tape)


@pytest.mark.parametrize("shape", [(), (3,)])
def test_states_and_all_gradients_equal_plain_autodiff(shape):
    sides, days = random_matches(0, count=15)
    random = np.random.default_rng(1)
    schedule = engine.plan(sides, days, TEAMS)
    weights = random.normal(size=(TEAMS + sides.size, *shape))
    whole_numbers = {"weight": random.integers(1, 3, len(sides))}

    def loss(run, params, initial, surprise):
        return jnp.sum(weights * jnp.sin(run(params, initial, matches=whole_numbers | {"surprise": surprise})))

    fast = partial(engine.run, lopsided_rule, schedule=schedule)
    slow = partial(tape_by_loop, lopsided_rule, sides=sides)
    inputs = {"gain": 0.3, "keep": 0.9}, random.normal(size=(TEAMS, *shape)), random.normal(size=len(sides))
    with precise_cpu():
        ours, theirs = (jax.jit(jax.value_and_grad(partial(loss, run), (0, 1, 2)))(*inputs) for run in (fast, slow))
    jax.tree.map(partial(np.testing.assert_allclose, rtol=1e-9), ours, theirs)


@given(st.integers(0, 10_000))
def test_slots_are_those_that_a_search_finds(seed):
    sides, days = random_matches(seed)

    def last_slot(team, earlier):
        appearances = np.flatnonzero((sides == team) & earlier[:, None])
        return TEAMS + appearances[-1] if len(appearances) else team

    schedule = engine.plan(sides, days, TEAMS)
    for (match, side), team in np.ndenumerate(sides):
        assert schedule.latest[match, side] == last_slot(team, np.arange(len(days)) < match)
        assert schedule.morning[match, side] == last_slot(team, days < days[match])
    day, team = np.mgrid[-1:14, :TEAMS].reshape(2, -1)
    expected = [last_slot(one, days < when) for when, one in zip(day, team, strict=True)]
    assert engine.slots_on(day, team, sides, days, TEAMS).tolist() == expected


@pytest.mark.parametrize(("sides", "days"), [([[0, 1], [0, 1]], [2, 1]), ([[1, 1]], [1]), ([[0, TEAMS]], [1])])
def test_matches_that_would_corrupt_the_tape_are_refused(sides, days):
    with pytest.raises(ValueError, match="expected"):
        engine.plan(np.array(sides), np.array(days), TEAMS)


@pytest.mark.parametrize("rule", [elo.ZERO_SUM, elo.NOTEBOOK], ids=["zero-sum", "notebook"])
def test_no_loop_copies_the_tape(rule):
    """One such copy would make the time quadratic, and no result would show it."""
    sides, days = random_matches(0, count=1000)
    games = elo.Games(np.ones(1000), np.ones(1000))
    gradient = jax.grad(lambda *arguments: elo.log_losses(*arguments, rule).sum())
    with precise_cpu():
        lowered = jax.jit(gradient).lower(elo.Params(jnp.zeros(TEAMS)), engine.plan(sides, days, TEAMS), games)
        program = lowered.compile().as_text()
    loops = [
        part for part in program.split("\n\n") if any(part.startswith(b) for b in re.findall(r"body=(\S+?),", program))
    ]
    assert len(loops) == 2
    assert not re.search(r"\[200\d\]\S* copy\(", "".join(loops))
