"""Results as scikit-learn gives them: a table `X` of matches, and their labels `y`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from kit._messages import KitError, some
from kit.results import NoLayout, Results, read_fixtures

from ._matches import OUTCOMES

_LABEL = "label of the match"
# What labels mean where no scores show it. Whether 0, 1 and 2 start from the home side or the away side, nobody knows.
_MEANINGS: tuple[dict[Any, float], ...] = (
    {"home": 1, "draw": 0.5, "away": 0},
    {"h": 1, "d": 0.5, "a": 0},
    {"w": 1, "d": 0.5, "l": 0},
    {"1": 1, "x": 0.5, "2": 0},
    {1: 1, 0.5: 0.5, 0: 0},
    {1: 1, 0: 0.5, -1: 0},
)


def read_labelled(X: Any, y: Any, read: Callable[..., Results]) -> tuple[Results, dict[str, Any]]:
    """The results, and the label of each outcome. Scores in `X` are used, and without them `y` says who won."""
    if not isinstance(X, pd.DataFrame) or np.ndim(y) != 1 or len(X) != len(y):
        raise KitError("expected a DataFrame of matches as X, and one label for each of its rows as y")
    codes, labels = pd.factorize(np.asarray(y), use_na_sentinel=False)
    X = X.assign(**{_LABEL: codes})
    try:
        results = read(X, also=[_LABEL])
    except NoLayout:
        read_fixtures(X)  # if the teams are what is missing, that is the error
        keys = [label.casefold() if isinstance(label, str) else label for label in labels.tolist()]
        meaning = next((own for own in _MEANINGS if own.keys() >= set(keys)), None)
        if meaning is None:
            raise KitError(
                f"found the labels {some(labels.tolist())}, expected home, draw and away, or scores in X"
            ) from None
        points = np.array([meaning[key] for key in keys], float)[codes]
        results = read(X.assign(home_score=points, away_score=1 - points), also=[_LABEL])
    matches = results.matches
    outcome = np.array(OUTCOMES)[1 + np.sign(matches["away_score"] - matches["home_score"]).astype(int)]
    seen = pd.DataFrame({"outcome": outcome, "label": labels[matches.pop(_LABEL).astype(int)]}).drop_duplicates()
    if (mixed := seen["outcome"].duplicated(keep=False)).any():
        raise KitError(
            f"found the labels {some(seen['label'][mixed].unique().tolist())} for one outcome of the scores in X; "
            "expected labels that say who won"
        )
    return results, dict(zip(seen["outcome"], seen["label"].tolist(), strict=True))
