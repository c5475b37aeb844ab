"""The scores that go with a model's chances, where it gives none itself. Only earlier days have a say."""

from typing import TYPE_CHECKING

import numpy as np

from kit.markets import KEY_NUMBERS, MarginScores

from ._matches import OUTCOMES, Matches, Pairings
from ._priors import Params
from ._running import RunningSums
from ._sport import Scoring, scoring_of

if TYPE_CHECKING:
    from ._model import Columns, Model

SCORE_COLUMNS = ("expected_home_score", "expected_away_score", "margin_sd", "total_sd", *KEY_NUMBERS)
# Running means cover these many matches. A league's scoring moves by the season, and its spread more slowly.
_LEAGUE_RUN = 500  # for a league's mean total
_TEAM_RUN = 30  # for a team's difference from it
_SPREAD_RUN = 2000  # for spreads and key numbers
_LEAGUE_DOUBT = 20  # the mean of all leagues counts as this many of a league's matches
_TEAM_DOUBT = 10  # an average team counts as this many of a team's matches
_USUAL_SLOPE, _SLOPE_DOUBT = 0.7, 100  # how far teams' past totals carry over, and the matches that this guess is worth
_TRUST_IN_LINES = 0.9  # the weight of a bookmaker's total beside the real one, which is mostly luck
_FIRST_MATCHES = 50  # left out of the key numbers, since their spread is still a guess
_KEY_NUMBER_DOUBT = 15  # added to each margin's seen and expected counts, so that rare ones keep a weight near 1
_MOST_LOPSIDED = 0.9  # the largest margin as a share of the total, so that both expected scores stay positive


def forecast_with_scores(model: "Model", params: Params, matches: Matches, pairings: Pairings) -> "Columns":
    """`model.forecast`, with both expected scores and, in a sport of margins, how they spread."""
    said = model.forecast(params, matches, pairings)
    pairings = pairings._replace(day=np.minimum(pairings.day, matches.pairings.day[-1] + 1))
    known = matches.before(pairings.day.min())
    scoring = Scoring.MARGIN if "expected_margin" in said else scoring_of(matches.scores[:known])
    if "expected_home_score" in said or scoring is Scoring.WINS:
        return said
    total, total_sd = _totals(model, matches, pairings)
    if scoring is Scoring.GOALS:  # the difference of two Poisson counts has their total for its variance
        bound, spreads = _MOST_LOPSIDED * total, {}
        margin = np.clip(_lead(said) * np.sqrt(total), -bound, bound)
    else:
        spreads = {"total_sd": total_sd} | _spread_of_margins(model, params, matches, pairings.day)
        margin = said.get("expected_margin", _lead(said) * spreads["margin_sd"])
    return said | {"expected_home_score": (total + margin) / 2, "expected_away_score": (total - margin) / 2} | spreads


def _lead(said: "Columns") -> np.ndarray:
    """The expected margin in standard deviations, if margins are normal."""
    from scipy.special import ndtri

    return ndtri(np.clip(said["home"] + said["draw"] / 2, 1e-6, 1 - 1e-6))


def _spread_of_margins(model: "Model", params: Params, matches: Matches, day: np.ndarray) -> "Columns":
    """`margin_sd`, and the weights of small margins: how often they came, over how often a normal expected them."""
    known = matches.pairings
    oldest = matches.before(day.min())
    for _ in range(2):  # one window for the weights, and another for the spread of their oldest match
        oldest = matches.before(known.day[max(oldest - _SPREAD_RUN, 0)])
    rows = slice(oldest, max(matches.before(day.max()), oldest + 2))
    said, days = model.forecast(params, matches, known.take(rows)), known.day[rows]
    margin, lead = matches.scores[rows] @ [1, -1], _lead(said)
    # A margin is sd x (lead + standard noise), so its mean square is sd^2 (lead^2 + 1).
    squares = RunningSums(np.column_stack([margin**2, lead**2 + 1]), days)
    sd, past_sd = (np.sqrt(np.divide(*(squares.before(own, _SPREAD_RUN).T + 1))) for own in (day, days))

    means = said.get("expected_margin", lead * past_sd)[:, None] * [[1, 0]]
    plain = MarginScores(np.column_stack([said[name] for name in OUTCOMES]), means, past_sd, past_sd)
    sizes = np.arange(len(KEY_NUMBERS) + 1)
    by_more = np.column_stack([plain.margin_above(size) + 1 - plain.margin_above(-size - 1) for size in sizes])
    counts = np.hstack([-np.diff(own, append=0) for own in (1.0 * (np.abs(margin)[:, None] > sizes), by_more)])
    counts *= (days > known.day[min(_FIRST_MATCHES, len(matches) - 1)])[:, None]
    came, expected = np.hsplit(RunningSums(counts, days).before(day, _SPREAD_RUN) + _KEY_NUMBER_DOUBT, 2)
    weights = came / expected  # the last is that of all larger margins
    return {"margin_sd": sd} | dict(zip(KEY_NUMBERS, (weights[:, :-1] / weights[:, -1:]).T, strict=True))


def _totals(model: "Model", matches: Matches, pairings: Pairings) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation: the league's recent total, moved by how both teams' have differed from it."""
    known, total, ones = matches.pairings, matches.scores.sum(axis=1), np.ones(len(matches))
    line = matches.numbers("expected_total")[:, 0]
    is_priced = np.isfinite(line) & (getattr(model, "odds", "none") != "none")
    shown = np.where(is_priced, total + _TRUST_IN_LINES * (line - total), total)
    overall = RunningSums(np.column_stack([shown, ones]), known.day)
    by_league = RunningSums(np.column_stack([shown, ones]), known.day, known.league + 1)

    def usual(asked: Pairings) -> np.ndarray:
        sums, own = overall.before(asked.day, _LEAGUE_RUN), by_league.before(asked.day, _LEAGUE_RUN, asked.league + 1)
        return (own[:, 0] + _LEAGUE_DOUBT * sums[:, 0] / np.maximum(sums[:, 1], 1)) / (own[:, 1] + _LEAGUE_DOUBT)

    counts, level = ones * (known.day > known.day[0]), usual(known)  # the first day has nothing to differ from
    excess = np.column_stack([counts * (shown - level), counts]).repeat(2, axis=0)
    by_team = RunningSums(excess, known.day.repeat(2), known.sides.ravel())

    def tempo(asked: Pairings) -> np.ndarray:
        sums = by_team.before(asked.day.repeat(2), _TEAM_RUN, asked.sides.ravel())
        return model.knows_teams * (sums[:, 0] / (sums[:, 1] + _TEAM_DOUBT)).reshape(-1, 2).sum(axis=1)

    x, y = counts * tempo(known), counts * (total - level)
    sums = RunningSums(np.column_stack([x * x, x * y, y * y, counts]), known.day).before(pairings.day, _SPREAD_RUN)
    xx, xy, yy, size = sums.T
    slope = (np.divide(xy, xx, out=np.zeros_like(xx), where=xx > 0) * size + _USUAL_SLOPE * _SLOPE_DOUBT) / (
        size + _SLOPE_DOUBT
    )
    variance = (yy - 2 * slope * xy + slope**2 * xx + 1) / np.maximum(size, 1)
    return np.maximum(usual(pairings) + slope * tempo(pairings), 0.1), np.sqrt(variance)
