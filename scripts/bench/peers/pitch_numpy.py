"""The kit's game in NumPy, on the kit's own tables: game by game, and vectorised over games.

Both return (games, 4): the home and away goals, then the home and away shots.
"""

import numpy as np

LENGTH, HALF_WIDTH, CELL, COLUMNS, ROWS = 120, 40, 2, 60, 40


def game_by_game(rules, games, steps, seed=0):
    random = np.random.default_rng(seed)
    drifts = np.tensordot(rules.clock, rules.drift.swapaxes(1, 2), 1)
    low, high, centre = np.array([0, -HALF_WIDTH]), np.array([LENGTH, HALF_WIDTH]), np.array([LENGTH / 2, 0])

    def state(ball, side):
        column, row = (ball - low) // CELL
        return (side * COLUMNS + min(int(column), COLUMNS - 1)) * ROWS + min(int(row), ROWS - 1)

    counts = np.zeros((games, 4), int)
    for game in range(games):
        toss = random.integers(2)
        for minute, drift in enumerate(drifts):
            if minute % 45 == 0:
                ball, side = centre, toss ^ (minute // 45)
            for _ in range(steps // 90):
                ball = ball + drift[state(ball, side)] + rules.spread * random.standard_normal(2)
                ball = np.minimum(np.maximum(ball, 2 * low - ball), 2 * high - ball).clip(low, high)
                goal, shot, anything = random.random() < rules.chances[:, state(ball, side)]
                if shot:
                    counts[game, 2 + side] += 1
                if goal:
                    counts[game, side] += 1
                    ball, side = centre, 1 - side
                elif shot:
                    rebound = rules.rebounds[random.integers(len(rules.rebounds))]
                    ball, side = rebound[:2], side ^ int(rebound[2])
                elif anything:
                    ball, side = 2 * centre - ball, 1 - side
    return counts


def vectorised(rules, games, steps, seed=0):
    """In float32, and with the work of an event done only for the games that have one."""
    random = np.random.default_rng(seed)

    def state():
        column = np.minimum((x / CELL).astype(np.int32), COLUMNS - 1)
        row = np.minimum(((y + HALF_WIDTH) / CELL).astype(np.int32), ROWS - 1)
        return (side * COLUMNS + column) * ROWS + row

    def reflect(position, low, high):
        return np.minimum(np.maximum(position, 2 * low - position), 2 * high - position).clip(low, high)

    chances, rebounds = rules.chances, rules.rebounds.T
    counts, toss = np.zeros((games, 4), int), random.integers(2, size=games, dtype=np.int32)
    for minute, drift in enumerate(np.tensordot(rules.clock, rules.drift, 1)):
        if minute % 45 == 0:
            x, y, side = np.full(games, LENGTH / 2, np.float32), np.zeros(games, np.float32), toss ^ (minute // 45)
        for _ in range(steps // 90):
            move = drift.take(state(), axis=1) + rules.spread * random.standard_normal((2, games), np.float32)
            x, y = reflect(x + move[0], 0, LENGTH), reflect(y + move[1], -HALF_WIDTH, HALF_WIDTH)
            at, luck = state(), random.random(games, np.float32)
            busy = np.flatnonzero(luck < chances[2].take(at))
            goal, shot = luck[busy] < chances[:2, at[busy]]
            scored, missed, lost = busy[goal], busy[shot & ~goal], busy[~shot]
            counts[scored, side[scored]] += 1
            counts[busy[shot], 2 + side[busy[shot]]] += 1
            x[scored], y[scored] = LENGTH / 2, 0
            x[lost], y[lost] = LENGTH - x[lost], -y[lost]
            x[missed], y[missed], cleared = rebounds[:, random.integers(len(rules.rebounds), size=len(missed))]
            side[np.concatenate([scored, lost, missed[cleared > 0]])] ^= 1
    return counts
