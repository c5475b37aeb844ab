"""Forecasting models, which share one interface, and the engine that trains the ratings among them."""

from ._backtest import Backtest, backtest
from ._elo_model import Elo
from ._model import Model
from ._prior import Prior
from ._registry import MODELS, load_model, make_model

__all__ = ["MODELS", "Backtest", "Elo", "Model", "Prior", "backtest", "load_model", "make_model"]
