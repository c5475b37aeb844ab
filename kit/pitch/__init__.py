"""The ball as a particle in each team's potential field: fit the fields to events, simulate matches, and see them."""

from ._backtest import Backtest, backtest
from ._basis import Basis, Gaussians, Poles
from ._events import Events, read_events
from ._field import Field
from ._fitting import Shrinkage
from ._model import Model, load_model
from ._moves import ball_moves
from ._season import simulate_season
from ._serve import serve
from ._simulation import Simulation

__all__ = [
    "Backtest",
    "Basis",
    "Events",
    "Field",
    "Gaussians",
    "Model",
    "Poles",
    "Shrinkage",
    "Simulation",
    "backtest",
    "ball_moves",
    "load_model",
    "read_events",
    "serve",
    "simulate_season",
]
