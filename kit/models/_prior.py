"""The baseline that every model must beat."""

import numpy as np
import pandas as pd

from ._fitting import Learned
from ._matches import OUTCOMES, Matches, Pairings
from ._model import Columns, Model
from ._priors import Params
from ._split import Split


class Prior(Model):
    """How often each outcome happened, whoever played. At a neutral venue both sides get the same chance.

    Args:
        draws: whether to forecast draws; by default, if the results hold any.
    """

    name = "prior"
    forecasts_in_blocks = True
    knows_teams = False

    def learn(self, matches: Matches, split: Split, *, progress: bool, start: Params | None = None) -> Learned:
        outcome, neutral = matches.outcome[split.train], matches.pairings.neutral[split.train]
        possible = np.array([1, matches.draws, 1])
        # One of each is added, so that no outcome is ruled out by a short history.
        hosted, overall = ((np.bincount(seen, minlength=3) + 1) * possible for seen in (outcome[~neutral], outcome))
        params = dict(zip(OUTCOMES, hosted / hosted.sum(), strict=True)) | {"neutral_draw": overall[1] / overall.sum()}
        no_steps = pd.DataFrame({"train": []}, pd.RangeIndex(0, name="step"))
        return Learned({name: np.asarray(value) for name, value in params.items()}, no_steps)

    def forecast(self, params: Params, matches: Matches, pairings: Pairings) -> Columns:
        draw = params["neutral_draw"]
        level = {"home": (1 - draw) / 2, "draw": draw, "away": (1 - draw) / 2}
        return {name: np.where(pairings.neutral, level[name], params[name]) for name in OUTCOMES}
