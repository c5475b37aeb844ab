"""Weights, and the blend's public score, from the members' public scores alone. docs/blending.md has the reasoning.

`scripts/bench/boards.py --tune` shows on training rows how little the gain depends on the main constants.
"""

from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from kit._messages import KitError, count
from kit.submissions.losses import ranks

from .._members import Members
from .._weights import default_sharpness, exponential_weights
from ._identities import MeanPool, gram, identity_of

_SMALLEST_BOARD = 150  # public rows, below which scores support nothing finer than exponential weights
_SMALL_BOARD = 300  # rows that the error bar allows for, where their number is not given
_MOST_ROWS = 100_000  # that the label-free term is computed on
_DRIFT_ROWS = 12_000  # the rows that the test for a split by time looks at
_DRIFT_BLOCKS = 6  # the consecutive blocks that it compares
_DRIFT = 5.0  # its threshold for a ratio of variances, which shuffled rows pass once in 7,000 tries

_CAUTION = 1.5  # a change of weights must gain this many of its standard errors
_PRIOR_PRECISION = 10.0  # 1 / variance of the prior on a weight, around its exponential one
_DOUBLED_PRIOR_AT = 600  # small boards get a stronger prior: twice as strong at this many public rows
_WILD_ROWS = 3000  # an outlying row adds this / public rows times its leverage to the noise
_CALIBRATION = (0.3, 0.05)  # how far a blend's variance may be from the variance that it explains, at R2 0 and 1
_LEANING = 0.4  # the share of a step's own sampling error that widens the error bar

_MISFIT = 1e-4  # how far the truth may lie outside all blends, as a variance on the scale of log-likelihood
_WEIGHT_SPREAD = 0.25  # how far an honest weight may lie from its exponential one, as a standard deviation
_DIVERSITY = 5.0  # widens that spread for members that differ much, whose weights can rightly move further
_FLATTERY = 1.06  # of two near copies whose scores conflict, suspect the better, since it would draw the weight
_IMPOSSIBLE = 4.0  # standard deviations, beyond which a score contradicts the files and the other scores
_REFUTING = 4.0  # standard errors between a prediction and the real score; more than 3, to allow for heavy tails
_NEGLIGIBLE_GAIN = 1e-5  # a member that adds less log-likelihood than this for each row is idle
_GUESSED_BOARD = (400, 1500)  # public rows where none are given: a fiftieth of all, within these bounds


class Estimate(NamedTuple):
    """A predicted public score."""

    score: float
    error: float  # one standard error

    def is_refuted_by(self, score: float) -> bool:
        """Whether this real score lies too far from the prediction for chance. Never where the error is NaN."""
        return abs(score - self.score) > _REFUTING * self.error

    def beside(self, score: float) -> str:
        """What this real score says of the prediction, in words."""
        if np.isnan(self.error):
            return f"predicted {self.score:.6g} before a shift, clip or override, so the two need not agree"
        distance = abs(score - self.score) / max(self.error, np.finfo(float).eps)
        found = f"predicted {self.score:.6g} ± {self.error:.2g}, which is {distance:.1f} standard errors away"
        if not self.is_refuted_by(score):
            return f"{found}, so the scores and the split pass the test"
        return (
            f"{found}. So a member's score is wrong, or the public rows are no random sample, or are fewer than "
            "--public-rows says; until that is put right, blends use exponential weights"
        )


class Board(NamedTuple):
    """What is known of the public rows."""

    rows: int | None = None
    split: str | None = None  # "random" or "time"
    places: np.ndarray | None = None  # which rows they are
    id_order: np.ndarray | None = None  # the rows by id, which may be the order of time where the file's is not
    is_grid: bool = False  # whether the ids name combinations of things


class NotApplicableError(KitError):
    """The scores cannot support more than exponential weights. The message says why."""


def board_size(members: Members, board: Board) -> int:
    """The number of public rows, or a cautious guess at it, if those rows can represent all."""
    size = board.rows or min(members.rows // 10, int(np.clip(members.rows // 50, *_GUESSED_BOARD)))
    if board.split == "time":
        raise NotApplicableError("a board that is split by time says little of how later rows blend")
    if board.places is not None:
        return len(board.places)
    if board.is_grid and board.split is None:
        raise NotApplicableError(
            "the ids name combinations, such as pairings, of which the scored ones are usually no random sample; "
            "--public-ids or --public-split random gains more"
        )
    if size < _SMALLEST_BOARD:
        unsure = "" if board.rows else "; give --public-rows if it is larger"
        rows = "perhaps " * bool(unsure) + count(size, "row")
        raise NotApplicableError(f"a board of {rows} is too small to say more{unsure}")
    if board.split is None and drift(members, board.id_order) > _DRIFT:
        raise NotApplicableError(
            "the members' differences drift along the rows, so the board may be split by time; "
            "if its rows were drawn at random, --public-split random gains more"
        )
    return size


def drift(members: Members, id_order: np.ndarray | None) -> float:
    """The variance between blocks of rows over that by chance, for the member whose gap to the rest drifts most."""
    spaced = np.arange(0, members.rows, -(-members.rows // _DRIFT_ROWS))
    ratios = []
    for rows in [spaced] if id_order is None else [spaced, id_order[spaced]]:
        values = members.values[:, 0].take(rows, axis=1)
        gaps = values - values.mean(axis=0)
        ranked = np.apply_along_axis(ranks, 1, np.concatenate([gaps, np.abs(gaps)]))
        means = np.array([block.mean(axis=1) for block in np.array_split(ranked, _DRIFT_BLOCKS, axis=1)])
        by_chance = np.maximum(ranked.var(axis=1), 1) * _DRIFT_BLOCKS / len(rows)
        ratios.append((means.var(axis=0, ddof=1) / by_chance).max())
    return max(ratios)


class Leaderboard:
    """The members' public scores beside their forecasts, under a metric that has an identity."""

    def __init__(self, members: Members, scores: np.ndarray, board: Board, rows: int) -> None:
        assert members.judging.metric is not None
        self.metric, self.rows = members.judging.metric, rows
        seen = members.some_rows(_MOST_ROWS) if board.places is None else members.values.take(board.places, axis=2)
        self.identity = identity_of(replace(members, values=seen))

        # The mean over the rows that are seen stands in for that over the public ones. This, times a row's
        # variance, is the variance of their difference.
        self.sampling = 0.0
        if board.places is None:
            public = rows if board.rows else min(rows, _SMALL_BOARD)
            self.sampling = max(1 / public + 1 / seen.shape[2] - 2 / members.rows, 0)
        self.digit = 10.0 ** min(int(Decimal(repr(s)).normalize().as_tuple().exponent) for s in [*scores.tolist(), 0.1])
        self.scores = self._uncut(scores)
        self.ranking = -scores if self.metric.higher_is_better else scores
        self.checks: list[tuple[np.ndarray, float]] = []  # the weights and real scores of submitted blends

    def starting_weights(self, sharpness: float | None = None, among: np.ndarray | None = None) -> np.ndarray:
        """Exponential ones, up to twice as sharp as by default where a large board ranks the members surely."""
        among = np.ones(len(self.scores), bool) if among is None else among
        if sharpness is None:
            sharpness = (1 + self.rows / (self.rows + 1000)) * default_sharpness(self.ranking[among])
        weights = np.zeros(len(among))
        weights[among] = exponential_weights(self.ranking[among], sharpness)
        return weights

    def best_weights(self, toward: np.ndarray) -> np.ndarray:
        """Minimise the estimated loss plus some standard errors of its difference from that of `toward`."""
        if self.rows < _SMALLEST_BOARD:
            return toward
        slope, curvature = self.identity.term(toward)[1], self.identity.curvature(toward)
        weights, penalty = toward, np.zeros_like(curvature)
        for _ in range(2):  # the noise depends on where the truth lies, which the first round shows
            losses, noise = self._losses(weights), self._noise(weights)
            ridge, least = self._ridge(losses) * np.eye(len(toward)), 1e-3 * self.identity.unit(losses) / self.rows
            # At its minimum, a penalty c x sqrt(d' noise d) pulls as the quadratic one with this factor does.
            factor = 0.0
            for _ in range(30):
                step = self.identity.solve(curvature + ridge + factor * noise, losses + slope)
                factor = _CAUTION / max(np.sqrt(abs(step @ noise @ step)), least)
            weights, penalty = toward - step, ridge + factor * noise
        return self.identity.best_weights(losses, toward, penalty, weights)

    def estimate(self, weights: np.ndarray) -> Estimate:
        (by_row, _), (to_loss, _) = self.identity.term(weights), self._conversion(weights)
        loss, errors = self._loss_and_errors(weights)
        # Fitted weights overfit the public rows, so the error grows with their distance from the start.
        by_step = by_row - self.identity.term(self.starting_weights())[0]
        leaning, variance = _LEANING * by_step.std() * np.sqrt(self.sampling), 0.0
        if self.checks:
            correction, remaining, variance = self._learn_from_checks(errors, self._digit_variance(weights))
            leaning *= np.linalg.norm(remaining) / np.linalg.norm(errors)
            loss, errors = loss + correction, remaining
        of_rows, of_scores = np.split(errors, [len(by_row)])
        variance += (np.linalg.norm(of_rows) + leaning) ** 2 + of_scores @ of_scores
        if self.metric.form == "explained":
            found = Estimate(1 - loss / to_loss, np.sqrt(variance) / to_loss)
        elif self.metric.form == "root" and loss > 0:
            found = Estimate(np.sqrt(loss), np.sqrt(loss) - np.sqrt(max(loss - np.sqrt(variance), 0)))
        else:
            found = Estimate(loss, np.sqrt(variance))
        if not self.metric.range[0] < found.score < self.metric.range[1]:
            raise NotApplicableError(
                f"the scores predict an impossible {self.metric.name}, so they do not fit the files"
            )
        return Estimate(float(found.score), float(found.error))

    def _loss_and_errors(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The estimated loss, and how far one standard deviation of each independent source of error moves it.

        The sources are whether each row is public, the doubt in an R2's conversion, and each score's last digit.
        """
        by_row, doubt = self.identity.term(weights)[0], self._conversion(weights)[1]
        of_rows = (by_row - by_row.mean()) * np.sqrt(self.sampling / len(by_row))
        errors = np.concatenate([of_rows, [doubt * by_row.mean()], np.sqrt(self._digit_variance(weights)) * weights])
        return weights @ self._losses(weights) + by_row.mean(), errors

    def _learn_from_checks(self, errors: np.ndarray, digit_variance: float) -> tuple[float, np.ndarray, float]:
        """Regress an estimate's error on those of the submitted blends, which are known and have the same sources.

        Returns the correction to the loss, the errors that remain, and the variance that the checks' last digits add.
        """
        estimates, known = zip(*(self._loss_and_errors(weights) for weights, _ in self.checks), strict=True)
        real = [self._as_losses(self._uncut(np.array(score)), weights) for weights, score in self.checks]
        shared = np.array(known)
        slopes = np.linalg.lstsq(shared @ shared.T + digit_variance * np.eye(len(shared)), shared @ errors)[0]
        return slopes @ np.subtract(real, estimates), errors - slopes @ shared, digit_variance * slopes @ slopes

    def idle(self, weights: np.ndarray) -> np.ndarray:
        """The members without which the rest could score as well."""
        losses = self._losses(weights)
        curvature = (self.identity.curvature(weights) + self._ridge(losses) * np.eye(len(losses))) / self.identity.unit(
            losses
        )
        return weights**2 / (2 * np.diag(np.linalg.inv(curvature + 1e3 * self.identity.sums_to_one))) < _NEGLIGIBLE_GAIN

    def contradicted(self) -> np.ndarray:
        """The members whose scores contradict their files and the other scores.

        If a blend is near the truth, the slope of its loss toward each member is small, and the files say how small.
        A slope that the others' cannot explain marks a wrong score.
        """
        trusted = np.ones(len(self.scores), bool)
        while trusted.sum() > 1:
            weights = self.starting_weights(among=trusted)
            losses = self._losses(weights)
            unit = self.identity.unit(losses[trusted])
            slope, curvature = (losses + self.identity.term(weights)[1]) / unit, self.identity.curvature(weights) / unit
            honest_moves = _WEIGHT_SPREAD**2 * np.eye(len(slope)) + _DIVERSITY * curvature
            covariance = self._noise(weights) / unit**2 + _MISFIT * curvature + curvature @ honest_moves @ curvature
            covariance += (3 * self._digit_variance(weights) / unit**2 + 1e-12) * np.eye(len(slope))
            if self.identity.sums_to_one:  # the truth's own variance adds the same to every squared error
                slope, covariance = slope - np.median(slope), covariance + 1.0
            precision = np.linalg.inv(covariance[np.ix_(trusted, trusted)])
            surprise = precision @ slope[trusted] / np.sqrt(np.diag(precision))
            if np.abs(surprise).max() < _IMPOSSIBLE:
                break
            suspicion = np.abs(surprise) * np.where(surprise < 0, _FLATTERY, 1)
            trusted[np.flatnonzero(trusted)[suspicion.argmax()]] = False
        return ~trusted

    def _noise(self, weights: np.ndarray) -> np.ndarray:
        """The covariance of the members' public losses around what they would lose on all rows."""
        losses, shares = self._losses(weights), self.identity.shares
        scored, labelled = self.identity.luck(weights, self.identity.unit(losses))
        scored = (scored - (scored @ shares)[:, None]) * (self.sampling > 0)  # known rows have no sampling error
        luck = np.tensordot(self.identity.free, np.concatenate([labelled, scored[:, None]], axis=1), 1)
        # A wild row is seldom public, so it adds little variance, and yet it ruins the weights when it is.
        # Its leverage, the share that it has of the variance in its own direction, says how wild it is.
        precision = np.linalg.pinv(gram(luck, shares), rtol=1e-10, hermitian=True)
        leverage = (luck * np.tensordot(precision, luck, 1)).sum(axis=0) * shares
        noise = gram(luck, shares + _WILD_ROWS / self.rows * leverage / self.rows) / self.rows
        doubted = self._conversion(weights)[1] * self.identity.free @ losses
        return noise + np.outer(doubted, doubted) + self._digit_variance(weights) * np.eye(len(losses))

    def _ridge(self, losses: np.ndarray) -> float:
        return self.identity.unit(losses) * _PRIOR_PRECISION / self.rows * (1 + _DOUBLED_PRIOR_AT / self.rows)

    def _uncut(self, scores: np.ndarray) -> np.ndarray:
        """The scores with half a last digit added, away from zero, since Kaggle truncates and does not round."""
        return scores + np.copysign(self.digit / 2, scores)

    def _losses(self, weights: np.ndarray, shift: float = 0) -> np.ndarray:
        return self._as_losses(self.scores + shift, weights)

    def _as_losses(self, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Scores on the scale on which the identity holds."""
        if self.metric.form == "explained":
            return (1 - scores) * self._conversion(weights)[0]
        return scores**2 if self.metric.form == "root" else scores

    def _digit_variance(self, weights: np.ndarray) -> float:
        return float(np.mean((self._losses(weights, self.digit) - self._losses(weights)) ** 2) / 12)

    def _conversion(self, weights: np.ndarray) -> tuple[float, float]:
        """For R2: the variance V of the public truth, which turns it into a squared error, and V's relative error.

        No score gives V. But a calibrated blend's own variance is V x its R2, and that R2 is
        weights . scores + spread / V.
        """
        if self.metric.form != "explained" or not isinstance(self.identity, MeanPool):
            return 1.0, 0.0
        blend = (self.identity.centre + np.tensordot(weights, self.identity.points, 1))[0]
        squares, explained = (blend - blend.mean()) ** 2, weights @ self.scores
        kept = squares.mean() + self.identity.term(weights)[0].mean()
        if kept > 0 and explained > 0:
            by_luck = (squares.var() / squares.mean() ** 2 + 4 * (1 - explained) / explained) / self.rows
            if (doubt := np.sqrt(np.interp(explained, (0, 1), _CALIBRATION) ** 2 + by_luck)) < 0.5:
                return kept / explained, doubt
        raise NotApplicableError("an R2 this low leaves the size of the errors unknown")
