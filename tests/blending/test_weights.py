import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from kit import KitError, exponential_weights
from kit.blending import effective_members, shift_probability

LOSSES = st.lists(st.integers(0, 1000), min_size=1, max_size=12).map(lambda values: 1 + np.array(values) / 1e4)


@given(LOSSES, st.sampled_from([1e-3, 7, 1e6]), st.sampled_from([-3, 0, 100]))
def test_rescaling_the_scores_changes_no_weight(losses, factor, offset):
    assert_allclose(exponential_weights((losses + offset) * factor), exponential_weights(losses), atol=1e-8)


@given(LOSSES.filter(lambda losses: np.ptp(losses) > 0))
def test_one_very_bad_member_does_not_flatten_the_rest(losses):
    weights = exponential_weights([*losses, 1e6])
    assert weights[-1] == 0
    assert weights.max() >= 2.99 * weights[losses.argmax()]


def test_equal_scores_give_equal_weights():
    assert effective_members(exponential_weights([0.5] * 4)) == 4


def test_a_huge_sharpness_picks_the_best_and_a_negative_one_is_refused():
    assert exponential_weights([9000, 8000], 490).tolist() == [0, 1]
    with pytest.raises(KitError, match="zero or more"):
        exponential_weights([1, 2], -1)


@given(st.integers(0, 1000), st.floats(-1, 1))
def test_a_shift_keeps_rows_whole_and_within_bounds(seed, amount):
    rows = np.random.default_rng(seed).dirichlet([0.2] * 3, 20)
    shifted = shift_probability(rows, 0, 2, amount)
    assert 0 <= shifted.min() <= shifted.max() <= 1
    assert_allclose(shifted.sum(axis=1), 1)
    assert_allclose(shifted[:, 2] - rows[:, 2], np.clip(amount, -rows[:, 2], rows[:, 0]), atol=1e-12)
