import numpy as np
import pandas as pd
import pytest

from kit import score

CLASSES = ["home", "draw", "away"]


class Contest:
    """Six members, each of which sees a part of what decides 6,000 rows. The first half of the rows is public."""

    def __init__(self, kind, rows=6000):
        random = np.random.default_rng(0)
        causes = random.normal(0, 0.45, (4, rows, 3))
        views = [
            causes[seen].sum(axis=0) + random.normal(0, 0.15, (rows, 3))
            for seen in ([0, 1], [0, 1], [0, 2], [1, 3], [2], [0])
        ]
        drive = causes.sum(axis=0)
        if kind == "multi-class":
            predictions = [np.exp(view) / np.exp(view).sum(axis=1, keepdims=True) for view in views]
            truth, columns = np.eye(3)[(drive + random.gumbel(size=drive.shape)).argmax(axis=1)], CLASSES
        elif kind == "regression":
            predictions, truth, columns = np.exp(views)[..., :1], random.poisson(np.exp(drive[:, :1])), ["y"]
        else:
            columns = ["y"] if kind == "binary" else CLASSES
            predictions = (1 / (1 + np.exp(-np.array(views))))[..., : len(columns)]
            truth = 1 * (drive + random.logistic(size=drive.shape) > 0)[:, : len(columns)]
        frames = [pd.DataFrame(values, columns=columns).reset_index(names="id") for values in (*predictions, truth)]
        self.kind, self.truth, self.members = kind, frames.pop(), dict(zip("abcdef", frames, strict=True))
        self.public, self.private = self.truth[: rows // 2].copy(), self.truth[rows // 2 :]

    def scores(self, metric, truth=None, digits=5):
        truth = self.public if truth is None else truth
        return {
            name: round(score(one, truth, metric=metric, kind=self.kind), digits) for name, one in self.members.items()
        }


@pytest.fixture
def contest():
    return Contest
