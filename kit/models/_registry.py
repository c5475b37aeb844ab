"""Models by name."""

import os
from typing import Any

from kit._messages import KitError, did_you_mean, quote
from kit.tables import name_key

from . import _store
from ._model import MODELS, Model

DEFAULT_MODEL = "kalman"


def make_model(name: str, **settings: Any) -> Model:
    return find_model(name)(**settings)


def load_model(path: str | os.PathLike[str]) -> Model:
    """The model that `save` wrote, whichever it is. The class of a model of your own must be defined or imported.

    Args:
        path: the model's file.

    Returns:
        The fitted model.

    Raises:
        KitError: if the file is damaged or no model's, or its model's class is not loaded.
    """
    with _store.opened(path) as saved:
        if saved.model.casefold() not in MODELS:
            raise KitError(
                f"{path}: holds the model {quote(saved.model)}, whose code is not loaded. A model file never runs "
                "code: import its class first, or give --import with the file that defines it"
            )
        return find_model(saved.model).restore(saved)


def find_model(name: str) -> type[Model]:
    known = {name_key(own): model for own, model in MODELS.items()}
    if name_key(name) not in known:
        raise KitError(f"found the model {quote(name)}{did_you_mean(name, MODELS)}, expected {', '.join(MODELS)}")
    return known[name_key(name)]
