"""Entries that were chosen for the prize, beside the honest one."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kit._display import Displayed, Section
from kit._messages import KitError, count
from kit._paths import split_table_suffix

from ._edition import Edition, ids_of
from ._entries import read_entries, square_of
from ._prize import RIVALS, Opinions, play_for_prize

_MOST_ENTRIES = 10  # each takes a search of its own
_BETS_SHOWN = 5  # for each entry, when printed
_Z_95 = 1.96  # standard errors on each side of a 95% interval


@dataclass(frozen=True, eq=False, repr=False)
class Entries(Displayed):
    """What `MarchMania.entries` chose.

    Attributes:
        tables: each entry, as `ID` and `Pred`.
        chances: for the honest forecast, each entry, and any of them: the `chance` of the top share with its
            `error` (95%), the `expected_brier` score, and that score's `cost` over the honest one.
        bets: for each `entry` and `game` of the first round, the `honest` chance and the `chosen` one.
    """

    tables: list[pd.DataFrame]
    chances: pd.DataFrame
    bets: pd.DataFrame
    _about: str
    _write: Callable[[pd.DataFrame, Path], None]
    _digits = 4

    def save(self, path: str | os.PathLike[str] = "submission.csv") -> list[Path]:
        """Validate and write the entries, as `submission-1.csv`, `submission-2.csv` and so on.

        Args:
            path: the name to which each entry's number is added.

        Returns:
            The paths that were written.

        Raises:
            KitError: if an entry is invalid, or a path is one of the competition's inputs.
        """
        stem, suffix = split_table_suffix(path)
        paths = [Path(f"{stem}-{number + 1}{suffix}") for number in range(len(self.tables))]
        for table, own in zip(self.tables, paths, strict=True):
            self._write(table, own)
        return paths

    def _sections(self) -> list[Section]:
        largest = self.bets.groupby("entry").head(_BETS_SHOWN)
        return [self._about, self.chances, "the largest bets in the first round:", largest]


def choose(
    editions: list[Edition],
    honest: pd.DataFrame | None,
    write: Callable[[pd.DataFrame, Path], None],
    number: int,
    top: float,
    rivals: Any,
    seed: int,
) -> Entries:
    """Each entry is `honest` with the field's pairs replaced or, without it, those pairs alone."""
    if not 1 <= number <= _MOST_ENTRIES or not 1 / RIVALS <= top <= 0.5 or seed < 0:
        raise KitError(
            f"found {number} entries for the top {top} and the seed {seed}; expected 1 to {_MOST_ENTRIES}, "
            f"a share from {1 / RIVALS} to 0.5 such as 0.01, and 0 or more"
        )
    opinions = [_opinions(edition) for edition in editions]
    real, field = None, f"{RIVALS:,} made-up rivals"
    if rivals is not None:
        fields = [edition.field for edition in editions]
        real = np.array([np.concatenate(square_of(own, fields), axis=None) for own in read_entries(rivals)])
        field = count(len(real), "real rival") + f" and copies of them, {RIVALS:,} in all" * (len(real) < RIVALS)
    judged = play_for_prize(opinions, real, number, top, seed)

    names = ["honest", *(f"entry {at + 1}" for at in range(number))]
    chance = pd.Series(judged.is_top.mean(axis=0), names)
    if number > 1:
        chance["any entry"] = judged.is_top[:, 1:].any(axis=1).mean()
    runs, expected = len(judged.is_top), pd.Series(judged.expected_scores, names, float)
    columns = {"chance": chance, "error": _Z_95 * np.sqrt(chance * (1 - chance) / runs), "expected_brier": expected}
    chances = pd.DataFrame(columns | {"cost": expected - expected["honest"]}, chance.index)
    about = (
        f"the chance of the top {100 * top:g}% among {field}, on {runs:,} fresh tournaments; "
        "it holds as far as the honest forecast does"
    )
    pairs = pd.concat(map(_pairs, editions), ignore_index=True).assign(honest=judged.chances[0])
    tables = [_as_submission(pairs.assign(Pred=own), honest) for own in judged.chances[1:]]
    bets = pd.concat([_bets(pairs.assign(entry=at, chosen=own)) for at, own in enumerate(judged.chances[1:], 1)])
    return Entries(tables, chances, bets.reset_index(drop=True), about, write)


def _opinions(edition: Edition) -> Opinions:
    pairs = edition.field.pairs
    values = edition.judged(*pairs)[0], edition.model(*pairs), edition.market(*pairs)
    return Opinions(edition.field, *map(edition.square, values))


def _pairs(edition: Edition) -> pd.DataFrame:
    field, (first, second) = edition.field, edition.field.pairs
    games = map(
        "{}: {} over {}".format, [edition.files.gender] * len(first), *map(edition.files.names, (first, second))
    )
    columns = {"ID": ids_of(edition.season, first, second), "game": list(games), "is_listed": first < second}
    return pd.DataFrame(columns | {"is_first_round": field.bracket.meets[field.first_round].ravel()})


def _as_submission(pairs: pd.DataFrame, honest: pd.DataFrame | None) -> pd.DataFrame:
    chosen = pairs.loc[pairs["is_listed"], ["ID", "Pred"]].sort_values("ID", ignore_index=True)
    if honest is None:
        return chosen
    ids, column = honest.columns
    return honest.assign(**{column: honest[ids].map(chosen.set_index("ID")["Pred"]).fillna(honest[column])})


def _bets(pairs: pd.DataFrame) -> pd.DataFrame:
    raised = pairs[pairs["is_first_round"] & (pairs["chosen"] > pairs["honest"])]
    return raised.iloc[np.argsort((raised["honest"] - raised["chosen"]).to_numpy())][
        ["entry", "game", "honest", "chosen"]
    ]
