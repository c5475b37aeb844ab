"""What every forecaster shares with scikit-learn's classifiers. It all follows from the constructor's signature."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from kit._messages import KitError, did_you_mean, quote


class Forecaster(ABC):
    """Anything with `fit` and `predict`. A constructor keeps each of its arguments under the same name."""

    _labels: Mapping[str, Any] | None = None  # the label of each outcome, where `fit` was given some

    @abstractmethod
    def fit(self, *arguments: Any, **options: Any) -> Self:
        """Learn afresh, and return the forecaster."""

    @abstractmethod
    def predict(self, fixtures: Any, *arguments: Any, **options: Any) -> pd.DataFrame:
        """The fixtures' own columns, and then the chances of `home`, `draw` and `away`."""

    @abstractmethod
    def _outcomes(self) -> list[str]:
        """Those that a fitted forecaster gives chances of."""

    @classmethod
    def signature(cls) -> dict[str, inspect.Parameter]:
        """The settings: the constructor's arguments, with a parent's where it passes `**settings` on."""
        found: dict[str, inspect.Parameter] = {}
        for own in (each for each in cls.__mro__[:-1] if "__init__" in vars(each)):
            _, *arguments = inspect.signature(vars(own)["__init__"]).parameters.values()
            found = {each.name: each for each in arguments if each.kind != each.VAR_KEYWORD} | found
            if all(each.kind != each.VAR_KEYWORD for each in arguments):
                break
        return found

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings, by name.

        Args:
            deep: scikit-learn's; it has no effect.
        """
        try:
            return {name: getattr(self, name) for name in self.signature()}
        except AttributeError as error:
            raise KitError(f"{type(self).__name__} must keep its setting {error.name} as self.{error.name}") from error

    def set_params(self, **settings: Any) -> Self:
        """Change settings, and forget the fit.

        Args:
            **settings: any of the constructor's arguments.

        Returns:
            The same forecaster, unfitted.

        Raises:
            KitError: for an unknown setting.
        """
        known = self.get_params()
        for name in settings.keys() - known.keys():
            raise KitError(f"found the setting {quote(name)}{did_you_mean(name, known)}, expected {', '.join(known)}")
        self.__dict__ = type(self)(**known | settings).__dict__
        return self

    def clone(self) -> Self:
        """An unfitted forecaster with the same settings."""
        return type(self)(**self.get_params())

    @property
    def classes_(self) -> np.ndarray:
        """The columns of `predict_proba`, sorted: the labels that `fit` was given, or else the outcomes."""
        return np.unique(list((self._labels or {name: name for name in self._outcomes()}).values()))

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """The chances as scikit-learn takes them. Scores are never read, and unknown teams are newcomers.

        Args:
            X: the fixtures.

        Returns:
            A row for each fixture, and a column for each of `classes_`.
        """
        said, classes = self.predict(X, allow_new=True), self.classes_.tolist()
        chances = np.zeros((len(said), len(classes)))
        for outcome in self._outcomes():
            if (label := self._labels.get(outcome) if self._labels else outcome) is not None:
                chances[:, classes.index(label)] += said[outcome].to_numpy()
        return chances / chances.sum(axis=1, keepdims=True)

    def score(self, X: pd.DataFrame, y: Any) -> float:
        """The accuracy, as with any classifier. `scoring="neg_log_loss"` judges chances better.

        Args:
            X: the fixtures.
            y: the true label of each.
        """
        return float(np.mean(self.classes_[self.predict_proba(X).argmax(axis=1)] == np.asarray(y)))

    def __repr__(self) -> str:
        defaults = self.signature()
        changed = {name: own for name, own in self.get_params().items() if not _is_same(own, defaults[name].default)}
        return f"{type(self).__name__}({', '.join(f'{name}={own!r}' for name, own in changed.items())})"

    def __sklearn_clone__(self) -> Self:
        return self.clone()

    def __sklearn_is_fitted__(self) -> bool:
        try:
            return bool(self._outcomes())
        except KitError:
            return False

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            "classifier",
            TargetTags(required=False),
            classifier_tags=ClassifierTags(),
            input_tags=InputTags(string=True),
        )


def _is_same(value: Any, default: Any) -> bool:
    return value is default or (isinstance(value, int | float | str | tuple) and value == default)
