import matplotlib.pyplot as plt
import pytest

import kit


@pytest.fixture(scope="session")
def season():
    """Twelve matches among four teams, from 2012-08-11 to 2012-09-15."""
    return kit.pitch.simulate_season(teams=4)


@pytest.fixture
def table(season):
    return season.table.copy()


@pytest.fixture(scope="session")
def model(season):
    return kit.pitch.Model().fit(season)


@pytest.fixture(scope="session")
def match(model):
    return model.simulate("Team 01", "Team 02", 5000)


@pytest.fixture(autouse=True)
def _close_plots():
    yield
    plt.close("all")
