"""A Kaggle competition kit for sports forecasting.

    results -> model -> forecasts -> blend -> shift, clip -> validate -> submission.csv

Each name is imported on first use, so that blending and validating never wait for JAX.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

_PUBLIC = {
    "._demo": ["demo"],
    "._messages": ["KitError", "KitWarning"],
    "._runtime": ["Runtime", "runtime"],
    ".blending": ["Blend", "blend", "exponential_weights"],
    ".markets": ["Markets"],
    ".models": [
        "Backtest",
        "Elo",
        "Embeddings",
        "Glicko",
        "Kalman",
        "Model",
        "PiRatings",
        "Prior",
        "RatingModel",
        "Relational",
        "backtest",
        "load_model",
    ],
    ".odds": ["decimal_odds", "fair_chances"],
    ".results": ["Results", "read_results", "simulate_league"],
    ".submissions": ["Report", "score", "validate", "write_submission"],
    ".tournaments": ["Season", "Tournament", "simulate_season", "simulate_tournament"],
}
_PACKAGES = ("careers", "competitions", "kaggle", "markets", "models", "odds", "pitch", "tournaments")

if TYPE_CHECKING:
    from . import careers as careers
    from . import competitions as competitions
    from . import kaggle as kaggle
    from . import markets as markets
    from . import models as models
    from . import odds as odds
    from . import pitch as pitch
    from . import tournaments as tournaments
    from ._demo import demo as demo
    from ._messages import KitError as KitError
    from ._messages import KitWarning as KitWarning
    from ._runtime import Runtime as Runtime
    from ._runtime import runtime as runtime
    from .blending import Blend as Blend
    from .blending import blend as blend
    from .blending import exponential_weights as exponential_weights
    from .markets import Markets as Markets
    from .models import Backtest as Backtest
    from .models import Elo as Elo
    from .models import Embeddings as Embeddings
    from .models import Glicko as Glicko
    from .models import Kalman as Kalman
    from .models import Model as Model
    from .models import PiRatings as PiRatings
    from .models import Prior as Prior
    from .models import RatingModel as RatingModel
    from .models import Relational as Relational
    from .models import backtest as backtest
    from .models import load_model as load_model
    from .odds import decimal_odds as decimal_odds
    from .odds import fair_chances as fair_chances
    from .results import Results as Results
    from .results import read_results as read_results
    from .results import simulate_league as simulate_league
    from .submissions import Report as Report
    from .submissions import score as score
    from .submissions import validate as validate
    from .submissions import write_submission as write_submission
    from .tournaments import Season as Season
    from .tournaments import Tournament as Tournament
    from .tournaments import simulate_season as simulate_season
    from .tournaments import simulate_tournament as simulate_tournament
else:
    _MODULE_OF = {name: module for module, names in _PUBLIC.items() for name in names}
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name in _PACKAGES:
            return import_module(f".{name}", __name__)
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'kit' has no attribute {name!r}")
        return getattr(import_module(_MODULE_OF[name], __name__), name)

    def __dir__() -> list[str]:
        return [*__all__, *_PACKAGES, "__version__"]
