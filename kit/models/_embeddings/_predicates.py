"""The vocabulary of the paper's Table 1: what can be true of an earlier match, as one of its sides saw it."""

from collections.abc import Sequence

import numpy as np

from kit._messages import KitError, did_you_mean, quote
from kit.models._priors import Params
from kit.tables import name_key

VOCABULARY = ("win", "draw", "loss", "scored", "conceded", "goal_difference", "recency")
SUBSETS = {"all": VOCABULARY, "paper": VOCABULARY[:3]}
RECENCY_ROUNDS = (10, 24, 44, 84)

# Thresholds are quantiles, so they suit any sport. In football they come to 0, 1, 2, 3 and to 1, 2, 3.
_SCORE_QUANTILES = (0.15, 0.45, 0.75, 0.92)
_MARGIN_QUANTILES = (0.4, 0.75, 0.91)
# The predicate behind each column of facts, and whether it is good news for the side.
FACTS = (
    *(("win", 1), ("draw", 0), ("loss", -1)),
    *[("scored", 1)] * len(_SCORE_QUANTILES),
    *[("conceded", -1)] * len(_SCORE_QUANTILES),
    *[("goal_difference", 1)] * len(_MARGIN_QUANTILES),
    *[("goal_difference", -1)] * len(_MARGIN_QUANTILES),
)


def choose(predicates: str | Sequence[str]) -> list[str]:
    """Predicates and subsets, in a list or between commas, as predicates in the vocabulary's order.

    >>> choose("Goal difference, paper")
    ['win', 'draw', 'loss', 'goal_difference']
    """
    meanings = {**SUBSETS, **{name: (name,) for name in VOCABULARY}}
    by_key = {name_key(name): meant for name, meant in meanings.items()} | {"goaldiff": ("goal_difference",)}
    chosen: set[str] = set()
    for name in ",".join([predicates] if isinstance(predicates, str) else map(str, predicates)).split(","):
        if name_key(name) not in by_key:
            raise KitError(
                f"found the predicate {quote(name)}{did_you_mean(name, meanings)}, expected {', '.join(meanings)}"
            )
        chosen.update(by_key[name_key(name)])
    if chosen == {"recency"}:
        raise KitError("found only the predicate 'recency', expected also one that says how a match ended")
    return [name for name in VOCABULARY if name in chosen]


def thresholds(scores: np.ndarray) -> Params:
    """The n of `scored > n` and of `goal_difference > n`, from the (matches, 2) scores that train."""
    scores = scores if len(scores) else np.zeros((1, 2))
    return {
        "score_thresholds": np.quantile(scores, _SCORE_QUANTILES, method="lower"),
        "margin_thresholds": np.quantile(np.abs(np.diff(scores)), _MARGIN_QUANTILES, method="lower"),
    }


def facts(params: Params, scored: np.ndarray, conceded: np.ndarray) -> np.ndarray:
    """(n, FACTS): what is true of these scores."""
    scores, margins = params["score_thresholds"], params["margin_thresholds"]
    scored, conceded = scored[:, None], conceded[:, None]
    lead = scored - conceded
    return np.hstack(
        [lead > 0, lead == 0, lead < 0, scored > scores, conceded > scores, lead > margins, -lead > margins]
    )


def fact_names(params: Params) -> list[str]:
    scores, margins = params["score_thresholds"], params["margin_thresholds"]
    return [
        *VOCABULARY[:3],
        *(f"{name} > {n:g}" for name in ("scored", "conceded") for n in scores),
        *(f"goal_difference {beyond}{n:g}" for beyond in ("> ", "< -") for n in margins),
    ]


def in_use(params: Params, predicates: Sequence[str]) -> np.ndarray:
    """(FACTS,): those of chosen predicates, without repeats of a threshold or of `win` and `loss`."""
    scores, margins = params["score_thresholds"], params["margin_thresholds"]
    new_score, new_margin = np.diff(scores, prepend=-np.inf) > 0, np.diff(margins, prepend=-np.inf) > 0
    distinct = np.concatenate([np.ones(3, bool), new_score, new_score, new_margin, new_margin])
    return distinct & [name in predicates for name, _ in FACTS]
