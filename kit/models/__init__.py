"""Forecasting models, which share one interface, and all that a model of your own needs."""

from ._asking import read_for
from ._backtest import backtest
from ._comparison import Backtest
from ._compute import precise_cpu
from ._elo_model import Elo
from ._embeddings import Embeddings, Relational, TeamEmbeddings
from ._fitting import Learned, Losses, Training, follow
from ._forecaster import Forecaster
from ._glicko import Glicko
from ._kalman import Kalman
from ._matches import Matches, Pairings
from ._model import MODELS, Columns, Model
from ._paired import Comparison
from ._pi_ratings import PiRatings
from ._prior import Prior
from ._priors import Normal, Params, Positive, Priors
from ._ratings import POINTS_PER_LOGIT
from ._reading import Match, Reader
from ._registry import DEFAULT_MODEL, find_model, load_model, make_model
from ._regression import LOGISTIC, POISSON, regress
from ._rule import RatingModel
from ._split import Date, Split
from ._store import is_model_file
from ._xla import quick_jit
from .elo import ordered_chances

__all__ = [
    "DEFAULT_MODEL",
    "LOGISTIC",
    "MODELS",
    "POINTS_PER_LOGIT",
    "POISSON",
    "Backtest",
    "Columns",
    "Comparison",
    "Date",
    "Elo",
    "Embeddings",
    "Forecaster",
    "Glicko",
    "Kalman",
    "Learned",
    "Losses",
    "Match",
    "Matches",
    "Model",
    "Normal",
    "Pairings",
    "Params",
    "PiRatings",
    "Positive",
    "Prior",
    "Priors",
    "RatingModel",
    "Reader",
    "Relational",
    "Split",
    "TeamEmbeddings",
    "Training",
    "backtest",
    "find_model",
    "follow",
    "is_model_file",
    "load_model",
    "make_model",
    "ordered_chances",
    "precise_cpu",
    "quick_jit",
    "read_for",
    "regress",
]
