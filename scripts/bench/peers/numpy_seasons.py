"""Seasons in vectorised NumPy, as a notebook would play them, in batches that suit the cache."""

import numpy as np

BATCH, DOUBT = 1000, 0.08


def final_places(sides: np.ndarray, means: np.ndarray, runs: int) -> np.ndarray:
    """(teams, places) chances, from (matches, 2) team numbers and expected goals."""
    random, teams = np.random.default_rng(0), sides.max() + 1
    hosts, guests = np.eye(teams, dtype=np.float32)[sides.T]
    counts = np.zeros(teams * teams)
    for _ in range(runs // BATCH):
        strength = np.exp(random.normal(0, DOUBT, (BATCH, teams)))
        edge = strength[:, sides[:, 0]] / strength[:, sides[:, 1]]
        home, away = (random.poisson(mean).astype(np.float32) for mean in (means[:, 0] * edge, means[:, 1] / edge))
        drawn = (home == away).astype(np.float32)
        points = (np.float32(3) * (home > away) + drawn) @ hosts + (np.float32(3) * (away > home) + drawn) @ guests
        order = np.lexsort((-(home @ hosts + away @ guests), (away - home) @ (hosts - guests), -points))
        counts += np.bincount((order * teams + np.arange(teams)).ravel(), minlength=teams * teams)
    return counts.reshape(teams, teams) / runs
