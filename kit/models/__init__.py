"""Forecasting models, which share one interface, and the engine that trains the ratings among them."""

from ._backtest import backtest
from ._comparison import Backtest
from ._elo_model import Elo
from ._embeddings import Embeddings, Relational, TeamEmbeddings
from ._kalman import Kalman
from ._model import Model
from ._prior import Prior
from ._registry import DEFAULT_MODEL, MODELS, load_model, make_model

__all__ = [
    "DEFAULT_MODEL",
    "MODELS",
    "Backtest",
    "Elo",
    "Embeddings",
    "Kalman",
    "Model",
    "Prior",
    "Relational",
    "TeamEmbeddings",
    "backtest",
    "load_model",
    "make_model",
]
