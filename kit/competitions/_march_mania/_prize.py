"""Entries with the best chance of a top place, by simulated tournaments and a field of rivals.

All tournaments' squares lie end to end, so an entry is one vector: for each ordered pair, the chance that the first
beats the second. A simulated March is a sparse row that counts its games, and a score is that row times the losses.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import block_diag, csr_array, hstack
from scipy.special import expit, logit

from ._field import Field

RIVALS = 1000  # about the size of the real leaderboard
_CHOOSING_RUNS = 20_000  # simulated tournaments that entries are chosen on
_JUDGING_RUNS = 20_000  # fresh ones that judge them, to within 0.007
_RUNS_AT_A_TIME = 5_000  # bounds the memory of scoring the rivals
_LEAST_CHANCE = 1e-5  # keeps log odds finite
# A made-up rival rates each team a little differently, and is bolder or more timid. The public entries of 2017 lie
# about this far from the kit; scripts/bench/march.py prints that.
_TEAM_NOISE, _NOISE_VARIETY, _BOLDNESS = 0.4, 0.4, 0.15
_COPY_NOISE = 0.2  # around a real entry, where there are too few
_GAMBLERS, _ALL_IN = 0.2, 5.0  # the share that sends one team all the way, by these log odds
# The search replaces winning or losing by a sigmoid of these widths in summed squared error, from wide to narrow.
_BLURS = (0.3, 0.12, 0.05)
_STARTS = 4  # random starts of the search, since it has local optima
_STEPS = 20  # of L-BFGS at each width
_RESTRAINT = 2e-3  # a penalty on each move, against overfitting the simulated tournaments
_START_SPREAD = 0.3  # of the random starts' moves, in log odds; about as far as rivals differ


class Opinions(NamedTuple):
    """The honest, model and market forecasts of one tournament, each as (teams, teams)."""

    field: Field
    honest: np.ndarray  # chances
    model: np.ndarray  # log odds
    market: np.ndarray  # log odds, or NaN


class Judged(NamedTuple):
    """The entries' results on fresh tournaments against fresh rivals. The honest entry comes first."""

    chances: np.ndarray  # (1 + entries, pairs)
    is_top: np.ndarray  # (runs, 1 + entries)
    expected_scores: np.ndarray


def play_for_prize(
    opinions: Sequence[Opinions], real: np.ndarray | None, number: int, share: float, seed: int
) -> Judged:
    """Choose each entry for the runs that those before it do not win.

    Args:
        real: (rivals, pairs) chances of real submissions.
    """
    random, honest = np.random.default_rng(seed), np.concatenate([own.honest.ravel() for own in opinions])
    games = _play(opinions, _CHOOSING_RUNS, random)
    to_beat = _score_to_beat(games, _field(opinions, real, random), share)
    entries, moves = [honest], _moves(opinions)
    for _ in range(number):
        entries.append(_best_entry(games, to_beat, honest, moves, random))
        is_open = games @ (1 - entries[-1]) ** 2 >= to_beat
        games, to_beat = games[is_open], to_beat[is_open]

    games = _play(opinions, _JUDGING_RUNS, random)
    scores = games @ (1 - np.array(entries).T) ** 2
    to_beat = _score_to_beat(games, _field(opinions, real, random), share)
    return Judged(np.array(entries), scores < to_beat[:, None], scores.mean(axis=0) / games[[0]].sum())


def _play(opinions: Sequence[Opinions], runs: int, random: np.random.Generator) -> Any:
    """(runs, pairs): 1 for each winner and loser of a game that Kaggle scores."""
    parts, start = [], 0
    for field, honest, *_ in opinions:
        bracket, size = field.bracket, len(honest)
        ended = bracket.play(honest, np.arange(size)[:, None].repeat(runs, axis=1), random)
        is_scored = [name not in field.play_ins for name in bracket.under]
        parts.append(start + size * ended[is_scored, 0] + ended[is_scored, 1])
        start += size * size
    pairs = np.vstack(parts).T.astype(np.int32)
    ends = pairs.shape[1] * np.arange(runs + 1, dtype=np.int32)
    return csr_array((np.ones(pairs.size, np.float32), pairs.ravel(), ends), (runs, start))


def _field(opinions: Sequence[Opinions], real: np.ndarray | None, random: np.random.Generator) -> np.ndarray:
    """The rivals' chances, as (rivals, pairs): real entries and noisy copies of them, or else made-up ones."""
    made_up = max(RIVALS - (0 if real is None else len(real)), 0)
    noise = (_TEAM_NOISE if real is None else _COPY_NOISE) * random.lognormal(0, _NOISE_VARIETY, (made_up, 1))
    trust, boldness = random.random((made_up, 1)), random.lognormal(0, _BOLDNESS, (made_up, 1))
    centres, leanings = [], []
    for field, honest, model, market in opinions:
        centres.append(boldness * (model.ravel()[None] + trust * np.nan_to_num(market - model).ravel()[None]))
        lean, title = noise * random.normal(size=(made_up, len(honest))), field.bracket.chances(expit(model))[:, -1]
        picks = random.choice(len(honest), made_up, p=title / title.sum())
        lean[np.arange(made_up), picks] += _ALL_IN * (random.random(made_up) < _GAMBLERS) * (real is None)
        leanings.append((lean[:, :, None] - lean[:, None]).reshape(made_up, honest.size))
    if real is None:
        return expit(np.hstack(centres) + np.hstack(leanings))
    return np.vstack([real, expit(_logits(real)[np.arange(made_up) % len(real)] + np.hstack(leanings))])


def _score_to_beat(games: Any, rivals: np.ndarray, share: float) -> np.ndarray:
    """In each run, the sum of squared errors of the last rival who is in the top share."""
    losses, place = np.ascontiguousarray((1 - rivals.T) ** 2, np.float32), max(round(share * len(rivals)), 1) - 1
    parts = (games[start : start + _RUNS_AT_A_TIME] for start in range(0, games.shape[0], _RUNS_AT_A_TIME))
    return np.concatenate([np.partition(part @ losses, place, axis=1)[:, place] for part in parts])


def _moves(opinions: Sequence[Opinions]) -> Any:
    """(pairs, moves): what an entry may change in log odds. Those are each team, and each game of the first round."""
    blocks = []
    for field, honest, *_ in opinions:
        each = np.eye(len(honest))
        of_teams = (each[:, None] - each[None]).reshape(honest.size, -1)
        match = np.where(field.bracket.meets[field.first_round], field.bracket.match_of, -1).ravel()
        is_upper = np.sign(np.arange(len(honest))[None] - np.arange(len(honest))[:, None]).ravel()
        of_games = (match[:, None] == np.unique(match[match >= 0])[None]) * is_upper[:, None]
        blocks.append(hstack([csr_array(of_teams), csr_array(of_games)]))
    return block_diag(blocks, format="csr")


def _best_entry(
    games: Any, to_beat: np.ndarray, honest: np.ndarray, moves: Any, random: np.random.Generator
) -> np.ndarray:
    """Maximise the log of the smoothed share of runs that the entry wins, by L-BFGS from several starts at once."""
    if not len(to_beat):
        return honest
    base, counted = _logits(honest)[:, None], games.T.tocsr()
    is_fixed = np.isin(honest, (0, 1))[:, None]  # by an override

    def chances_of(steps: np.ndarray) -> np.ndarray:
        return np.where(is_fixed, honest[:, None], expit(base + moves @ steps.reshape(-1, _STARTS)))

    def objective(steps: np.ndarray, blur: float) -> tuple[float, np.ndarray]:
        miss = 1 - chances_of(steps)
        wins = expit((to_beat[:, None] - games @ np.square(miss, dtype=np.float32)) / blur)
        total = wins.sum(axis=0) + 1e-9
        by_loss = counted @ (wins * (1 - wins) / (blur * total)).astype(np.float32)
        slope = moves.T @ (-2 * miss**2 * (1 - miss) * by_loss)
        return -np.log(total).sum() + _RESTRAINT * steps @ steps / 2, slope.ravel() + _RESTRAINT * steps

    steps = random.normal(0, _START_SPREAD, moves.shape[1] * _STARTS)
    for blur in _BLURS:
        steps = minimize(objective, steps, (blur,), "L-BFGS-B", jac=True, options={"maxiter": _STEPS}).x
    tried = np.column_stack([chances_of(steps), honest])
    return tried[:, (games @ (1 - tried) ** 2 < to_beat[:, None]).sum(axis=0).argmax()]


def _logits(chances: np.ndarray) -> np.ndarray:
    return logit(chances.clip(_LEAST_CHANCE, 1 - _LEAST_CHANCE))
