"""The pitch, in yards, as the side with the ball sees it: it attacks toward x = 120, and y = 0 is the middle."""

import numpy as np

LENGTH, WIDTH = 120.0, 80.0
CENTRE_SPOT = (LENGTH / 2, 0.0)
GOAL_WIDTH = 8.0
MINUTES = 90

# Rates and forces are tabulated on square cells. Numbered along y first, they mirror by running backward.
CELL = 2.0
SHAPE = (int(LENGTH / CELL), int(WIDTH / CELL))
CELLS = SHAPE[0] * SHAPE[1]
CELL_X = (np.arange(SHAPE[0]) + 0.5) * CELL
CELL_Y = (np.arange(SHAPE[1]) + 0.5) * CELL - WIDTH / 2
CELL_CENTRES = np.stack(np.meshgrid(CELL_X, CELL_Y, indexing="ij"), axis=-1).reshape(CELLS, 2)


def cell_of(points: np.ndarray) -> np.ndarray:
    """The cell of each of (n, 2) points.

    >>> cell_of(np.array([[0, -40], [0, -37], [120, 40]])).tolist()
    [0, 1, 2399]
    """
    column, row = np.floor([points[:, 0] / CELL, (points[:, 1] + WIDTH / 2) / CELL]).astype(int)
    return np.asarray(np.ravel_multi_index((column, row), SHAPE, mode="clip"))


def mirrored(points: np.ndarray, where: np.ndarray) -> np.ndarray:
    """(n, 2) points, with those that `where` marks as the other side sees them."""
    return np.where(where[:, None], [LENGTH, 0] - points, points)
