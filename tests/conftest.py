import atexit
import gc
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

import kit

os.environ["MPLBACKEND"] = "agg"
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its idle threads would spin on the other workers' cores
os.environ["JAX_NUMPY_RANK_PROMOTION"] = "raise"
os.environ["XLA_FLAGS"] = "--xla_backend_optimization_level=1"  # the tests spend their time compiling
# Workers and commands compile the same few functions, so one run shares them. A size limit makes JAX lock its files.
if "PYTEST_XDIST_WORKER" not in os.environ:
    COMPILED = tempfile.TemporaryDirectory(prefix="kit-tests-")
    atexit.register(COMPILED.cleanup)
    os.environ["JAX_COMPILATION_CACHE_DIR"] = COMPILED.name
    os.environ["JAX_COMPILATION_CACHE_MAX_SIZE"] = str(2**32)
    os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0.2"
gc.set_threshold(100_000)  # or collecting walks JAX's many long-lived objects over and over
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real data."""
    if "KIT_DATA" not in os.environ:
        pytest.skip("KIT_DATA does not name the folder of real data")
    return Path(os.environ["KIT_DATA"]).resolve()


@pytest.fixture(scope="session")
def _league():
    return kit.simulate_league(teams=10, seasons=8, seed=1)


@pytest.fixture
def league(_league):
    """720 matches among ten teams, from 2012-08-11 to 2017-03-25."""
    return _league.copy()


@pytest.fixture
def write(tmp_path):
    """Writes text or bytes to a file of the test's own, and returns its path."""

    def write(content, name="file.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
