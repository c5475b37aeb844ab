import numpy as np
import pytest
from mdptoolbox.mdp import FiniteHorizon
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from kit import KitError
from kit.careers import HOCKEY, solve
from kit.careers._planner import Planner


def by_toolbox(chances, allowed, rewards, goal, discount):
    """The process spelt out in full, with a state for each age and league, and a last action that aims for nothing."""
    ages, states = allowed.shape[:2]
    over = ages * states
    moves, earned = np.zeros((states + 1, over + 1, over + 1)), np.zeros((over + 1, states + 1))
    moves[:, over, over] = 1
    for age, state, aim in np.ndindex(ages, states, states + 1):
        here, usual = age * states + state, chances[age, state]
        outcomes = usual if aim == states else usual[aim] * np.eye(states + 1)[aim] + (1 - usual[aim]) * usual
        is_open = not goal[state] and (aim == states or allowed[age, state, aim])
        if not is_open:
            moves[aim, here, over], earned[here, aim] = 1, 0 if goal[state] and aim == states else -1e6
            continue
        earned[here, aim] = outcomes @ rewards[state]
        moves[aim, here, min((age + 1) * states, over) : (age + 2) * states][:states] = (
            outcomes[:-1] if age + 1 < ages else 0
        )
        moves[aim, here, over] = max(0, 1 - moves[aim, here, :over].sum())
    solver = FiniteHorizon(moves / moves.sum(2, keepdims=True), earned, discount, ages)
    solver.run()
    aims = solver.policy[:-1, 0].reshape(ages, states)
    return solver.V[:-1, 0].reshape(ages, states), np.where(aims == states, -1, aims)


@pytest.mark.parametrize(("seed", "discount"), [(0, 1.0), (1, 0.9), (2, 0.5)])
def test_values_and_policy_equal_those_of_pymdptoolbox(seed, discount):
    random = np.random.default_rng(seed)
    chances, allowed = random.dirichlet(np.ones(8), (6, 7)), random.random((6, 7, 7)) < 0.3
    rewards, goal = random.normal(size=(7, 8)), np.arange(7) == seed
    plan = solve(chances.__getitem__, allowed.__getitem__, rewards, goal, 6, discount)
    values, aims = by_toolbox(chances, allowed, rewards, goal, discount)
    assert_allclose(plan.values[:-1], values, atol=1e-10)
    assert_array_equal(plan.aims, aims)
    assert 0 < (aims[:, ~goal] == -1).sum() < aims[:, ~goal].size - 10


@pytest.mark.parametrize("by_reward", [False, True])
def test_so_do_those_of_a_fitted_chain(hockey, by_reward):
    states = hockey.careers.states
    goal = np.array(states) == "NHL"
    planner = Planner(hockey.before(goal), goal, states.index("USHL"), 17, by_reward, None)
    chances, allowed = (np.stack(list(map(of, range(planner.steps)))) for of in (planner.chances, planner.allowed))
    rewards = HOCKEY.rewards(states) if by_reward else np.tile(np.append(goal, 0), (len(goal), 1))
    values, aims = by_toolbox(chances, allowed, rewards, goal, 0.9 if by_reward else 1)
    assert_allclose(planner.plan.values[:-1], values, atol=1e-10)
    assert_array_equal(planner.plan.aims, aims)


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csr_matrix, sparse.coo_array])
def test_sparse_matrices_give_the_same_plan(kind):
    random = np.random.default_rng(0)
    chances, allowed = random.multinomial(4, np.ones(8) / 8, (5, 7)) / 4, random.random((5, 7, 7)) < 0.4
    rewards, goal = random.normal(size=(7, 8)), np.arange(7) == 0
    dense = solve(chances.__getitem__, allowed.__getitem__, rewards, goal, 5)
    plan = solve(lambda age: kind(chances[age]), lambda age: kind(allowed[age]), kind(rewards), goal, 5)
    assert_array_equal(plan.values, dense.values)
    assert_array_equal(plan.aims, dense.aims)
    with pytest.raises(KitError, match=r"chances\(4\): found the shape \(7, 7\), expected \(7, 8\)"):
        solve(lambda age: kind(chances[age, :, :-1]), allowed.__getitem__, rewards, goal, 5)
