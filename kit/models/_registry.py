"""Models by name."""

import os
from typing import Any

from kit._messages import KitError, did_you_mean, quote

from . import _store
from ._elo_model import Elo
from ._embeddings import Embeddings, Relational
from ._kalman import Kalman
from ._model import Model
from ._prior import Prior

MODELS: dict[str, type[Model]] = {model.name: model for model in (Prior, Elo, Kalman, Embeddings, Relational)}
DEFAULT_MODEL = Kalman.name


def make_model(name: str, **settings: Any) -> Model:
    return _find(name)(**settings)


def load_model(path: str | os.PathLike[str]) -> Model:
    """The model that `save` wrote, whichever it is."""
    with _store.opened(path) as saved:
        return _find(saved.model).restore(saved)


def _find(name: str) -> type[Model]:
    if name.casefold() not in MODELS:
        raise KitError(f"found the model {quote(name)}{did_you_mean(name, MODELS)}, expected {', '.join(MODELS)}")
    return MODELS[name.casefold()]
