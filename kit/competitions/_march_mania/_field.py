"""One tournament's teams and bracket, of any size, as the seeds and slots have them."""

from functools import cached_property

import numpy as np
import pandas as pd

from kit._messages import KitError, some
from kit.tournaments import Bracket

from ._files import Files


class Field:
    """`teams` and `seeds` are in the order of the bracket's entries."""

    def __init__(self, files: Files, season: int) -> None:
        seeds = files.seeds[files.seeds["season"] == season].set_index("label")
        if seeds.empty:
            raise files.folder.lacks(f"{files.gender}'s seeds for {season} in {files.file_name('NCAATourneySeeds')}")
        self.name, self.slots = f"the {files.gender}'s field of {season}", files.slots(season)
        self.season, self.bracket = season, Bracket(self.slots)
        if unmatched := sorted(set(seeds.index) ^ set(self.bracket.entries)):
            raise KitError(f"{self.name}: found {some(unmatched)} among the seeds or among the slots, expected in both")
        self.teams, self.seeds = (seeds.loc[self.bracket.entries, name].to_numpy() for name in ("team", "seed"))

    @cached_property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Each team against each, as the rows of a square."""
        return self.teams.repeat(len(self.teams)), np.tile(self.teams, len(self.teams))

    @cached_property
    def first_round(self) -> int:
        """The number of the first round that Kaggle scores: 1 where there are play-ins, and else 0."""
        return int(not self.bracket.meets[0].any(axis=1).all())

    @cached_property
    def play_ins(self) -> dict[str, tuple[str, str]]:
        return {name: sides for name, sides in self.slots.items() if self.bracket.round_of[name] < self.first_round}

    def places(self, teams: np.ndarray) -> np.ndarray:
        """Each team's place among the entries, or -1."""
        return pd.Index(self.teams).get_indexer(teams)
