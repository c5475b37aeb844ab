"""A chain as a decision process: which aims are open, what they earn, and the routes that the best ones take."""

import numpy as np
import pandas as pd

from ._chain import Chain
from ._reach import Reach
from ._shrinkage import interval
from ._solve import NO_AIM, aim_values, solve

_EVIDENCE = ["made", "total", "chance", "low", "high"]
_USUAL_MIN_PLAYERS = 3


class Planner:
    """The decision process from one start, with its solution. Steps count seasons from the start."""

    def __init__(
        self, chain: Chain, goal: np.ndarray, start: int, age: int, by_reward: bool, least: int | None
    ) -> None:
        self.chain, self.goal, self.start, self.age = chain, goal, start, age
        self.steps = max(1, chain.ages[-1] - age)
        self.names = chain.careers.states
        support = self._support()
        self.min_players = least or int(np.clip(support[0, start], 1, _USUAL_MIN_PLAYERS))
        if by_reward and chain.ladder is not None:
            self.rewards, self.discount = chain.ladder.rewards(self.names), chain.ladder.discount
            self._worth_aiming_for = np.ones(support.shape, bool)
        else:
            self.rewards, self.discount = np.tile(np.append(goal, False) * 1.0, (len(goal), 1)), 1.0
            self._worth_aiming_for = support >= self.min_players  # borrowed chances alone make no route
        self.plan = solve(self.chances, self.allowed, self.rewards, goal, self.steps, self.discount)
        self._moves = [self._best_moves(step) for step in range(self.steps)]

    def chances(self, step: int) -> np.ndarray:
        return self.chain.chances(self.age + step, later=step > 0)

    def allowed(self, step: int) -> np.ndarray:
        return (self._made(step) >= self.min_players) & self._worth_aiming_for[step + 1]

    def _made(self, step: int) -> np.ndarray:
        """How many players made each move that can be an aim, which one to a gap year cannot."""
        made = self.chain.counts(self.age + step, everyone=True)[:, :-1]
        made[:, -1] = 0
        return made

    def _support(self) -> np.ndarray:
        """(steps + 1, states): how many players made the rarest move of the best-trodden route to the goal."""
        support = np.tile(np.where(self.goal, np.inf, 0), (self.steps + 1, 1))
        for step in reversed(range(self.steps)):
            support[step] = np.maximum(support[step], np.minimum(self._made(step), support[step + 1]).max(1))
        return support

    def _best_moves(self, step: int) -> np.ndarray:
        """Each state's aim or, where none beats the usual, the open move that gains most."""
        is_open = self.allowed(step)
        best = np.where(is_open, self._gains(step)[:, :-1], -np.inf).argmax(1)
        best = np.where(is_open.any(1) & ~self.goal, best, NO_AIM)
        return np.where(self.plan.aims[step] == NO_AIM, best, self.plan.aims[step])

    def _gains(self, step: int) -> np.ndarray:
        """For each move, its reward and the value of where it leads."""
        return self.rewards + self.discount * np.append(self.plan.values[step + 1], 0)

    def route(self, state: int, step: int) -> list[int]:
        """The states from this one on, if every aim succeeds."""
        states = [state]
        for moves in self._moves[step:]:
            if moves[states[-1]] == NO_AIM:
                break
            states.append(int(moves[states[-1]]))
        # Short of the goal, the last moves that earn nothing only put off the exit. The start's own aim stays.
        while len(states) > max(1, 2 - step) and not self.goal[states[-1]] and self.rewards[*states[-2:]] <= 0:
            states.pop()
        return states

    def path(self) -> pd.DataFrame:
        states = self.route(self.start, 0)
        moves = [self._evidence(step, state).iloc[[states[step + 1]]] for step, state in enumerate(states[:-1])]
        evidence = pd.concat(moves) if moves else pd.DataFrame(columns=_EVIDENCE, dtype=float)
        path = pd.DataFrame({"age": self.age + np.arange(len(states)), "league": [self.names[at] for at in states]})
        return path.join(evidence.set_axis(range(1, len(states)))).astype({"made": "Int64", "total": "Int64"})

    def alternatives(self, reach: Reach) -> pd.DataFrame:
        gains = self._gains(0)[self.start]
        values, is_open = np.maximum(*aim_values(self.chances(0)[self.start], gains)), self.allowed(0)[self.start]
        players = self._made(0)[self.start] * ~self.goal[self.start]
        made, best = np.flatnonzero(players), self._moves[0][self.start]  # first, however rounding orders equal values
        ranked = made[np.lexsort((-players[made], -values[made], made != best, ~is_open[made]))].tolist()
        after = [(1.0, 1.0, 1.0) if self.goal[state] else reach.at(self.age + 1, state).estimate for state in ranked]
        table = self._evidence(0, self.start).iloc[ranked].reset_index(drop=True)
        table.insert(0, "league", [self.names[state] for state in ranked])
        table[["target_chance", "target_low", "target_high"]] = np.reshape(after, (-1, 3))
        routes = [[self.names[at] for at in self.route(state, 1)] for state in ranked]
        return table.assign(value=values[ranked], open=is_open[ranked], route=pd.Series(routes, dtype=object))

    def _evidence(self, step: int, state: int) -> pd.DataFrame:
        """For each outcome from this state."""
        made = self.chain.counts(self.age + step, everyone=step > 0 and not self.chain.lasting)[state].astype(int)
        chances = self.chances(step)[state]
        columns = (made, made.sum(), chances, *interval(chances, made.sum()))
        return pd.DataFrame(dict(zip(_EVIDENCE, columns, strict=True)))
