from pathlib import Path

import numpy as np
import pytest
import scipy.linalg  # noqa: F401 (loads its BLAS)
from threadpoolctl import threadpool_info, threadpool_limits

from kit.models._fitting import Losses, Training, minimise


def test_a_step_into_overflow_is_shortened_and_not_taken_for_convergence():
    def evaluate(params):
        (x,) = params
        return Losses((x - 1) ** 2, 0.0, np.nan), np.where(params > 2, np.nan, 2 * (x - 1))

    best, *_ = minimise(evaluate, np.zeros(1), np.full(1, 50.0), 1, Training(tolerance=1e-9), progress=False)
    assert best[0] == pytest.approx(1, abs=1e-4)


def test_blas_has_one_thread_during_a_fit_and_its_own_number_after():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if "scipy" in Path(pool["filepath"]).parent.name}

    def evaluate(params):
        seen.append(threads())
        return Losses((params[0] - 1) ** 2, 0.0, np.nan), 2 * (params - 1)

    seen = []
    if not threads():
        pytest.skip("SciPy's BLAS here has no thread pool")
    with threadpool_limits(2, "blas"):
        minimise(evaluate, np.zeros(1), np.full(1, 0.5), 1, Training(), progress=False)
        assert (seen[-1], threads()) == ({1}, {2})
