import numpy as np
import pytest

from kit.models._fitting import Losses, Training, minimise


def test_a_step_into_overflow_is_shortened_and_not_taken_for_convergence():
    def evaluate(params):
        x = params["x"]
        return Losses((x - 1) ** 2, 0.0, np.nan), {"x": np.where(x > 2, np.nan, 2 * (x - 1))}

    learned = minimise(evaluate, {"x": np.zeros(())}, {"x": 50.0}, Training(), progress=False)
    assert learned.params["x"] == pytest.approx(1, abs=1e-4)
