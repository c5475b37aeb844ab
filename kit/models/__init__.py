"""Forecasting models, which share one interface, and the engine that trains the ratings among them."""

from ._backtest import backtest
from ._comparison import Backtest
from ._elo_model import Elo
from ._embeddings import Embeddings, Relational, TeamEmbeddings
from ._fitting import Losses, Training, follow
from ._kalman import Kalman
from ._model import Model
from ._prior import Prior
from ._ratings import POINTS_PER_LOGIT
from ._registry import DEFAULT_MODEL, MODELS, load_model, make_model
from ._split import Date
from ._xla import quick_jit

__all__ = [
    "DEFAULT_MODEL",
    "MODELS",
    "POINTS_PER_LOGIT",
    "Backtest",
    "Date",
    "Elo",
    "Embeddings",
    "Kalman",
    "Losses",
    "Model",
    "Prior",
    "Relational",
    "TeamEmbeddings",
    "Training",
    "backtest",
    "follow",
    "load_model",
    "make_model",
    "quick_jit",
]
