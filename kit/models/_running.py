"""Sums over the latest earlier matches of a league or a team, for any days at once."""

import numpy as np


def keys_of(day: np.ndarray, group: np.ndarray) -> np.ndarray:
    """One number that sorts by group, and then by day."""
    return group.astype(np.int64) * 2**32 + day


class RunningSums:
    """Of (rows, columns) values in date order, each of which belongs to a group; by default all to one."""

    def __init__(self, values: np.ndarray, day: np.ndarray, group: np.ndarray | None = None) -> None:
        self.keys = day
        if group is not None:
            order = np.argsort(group, kind="stable")
            values, self.keys = values[order], keys_of(day, group)[order]
        self.sums = np.concatenate([np.zeros((1, values.shape[1])), values.cumsum(axis=0)])

    def before(self, day: np.ndarray, run: int, group: np.ndarray | None = None) -> np.ndarray:
        """For each day, the sum over about the group's last `run` earlier rows, in whole days."""
        keys = day if group is None else keys_of(day, group)
        first, end = self.keys.searchsorted(keys - 2**31), self.keys.searchsorted(keys)
        start = self.keys.searchsorted(self.keys.take(np.maximum(end - run, first), mode="clip"))
        return self.sums[end] - self.sums[np.clip(start, first, end)]
