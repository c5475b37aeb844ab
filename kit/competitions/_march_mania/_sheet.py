"""A user's table about teams, which may go by id or by any of Kaggle's spellings."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kit._messages import KitError, did_you_mean
from kit._paths import user_path
from kit.results import read_choice, read_names
from kit.submissions import FIRST_WOMENS_ID
from kit.tables import Table, is_path, is_table_file, read_numbers, read_table

from ._files import GENDERS, Files, seasons_of, spelling_key

TEAM = ("team", "TeamID", "team_id", "TeamName", "player", "school", "name")
PICK_EM = ("PK", "PICK")  # a spread of zero
_GENDERS = dict.fromkeys(("m", "men", "mens", "men's", "male"), 0) | dict.fromkeys(
    ("w", "f", "women", "womens", "women's", "female"), 1
)
_IN_A_NAME = (r"(?i:(?<![a-z])mens?(?![a-z]))|^M[A-Z][a-z]", r"(?i:women)|^W[A-Z][a-z]")


def read_sheets(sources: Any, name: str, files: Mapping[str, Files], expected: Sequence[str] = ()) -> list["Sheet"]:
    """From a table, a folder of them, rows as dicts, or a list of any of those."""
    if sources is None or (isinstance(sources, list | tuple) and not sources):
        return []
    if isinstance(sources, Mapping):
        sources = [sources]
    if isinstance(sources, list | tuple) and all(isinstance(source, Mapping) for source in sources):
        sources = pd.DataFrame(sources)
    if isinstance(sources, list | tuple):
        return [sheet for source in sources for sheet in read_sheets(source, name, files, expected)]
    if is_path(sources) and user_path(sources).is_dir():
        if not (paths := sorted(filter(is_table_file, user_path(sources).iterdir()))):
            raise KitError(f"{sources}: is a folder without tables, expected {name}")
        return read_sheets(paths, name, files, expected)
    table = read_table(sources, name=name, expected=[*TEAM, "Season", *expected])
    if not len(table):
        raise KitError(f"{table.name}: has a header but no rows")
    return [Sheet(table, files)]


class Sheet:
    """Its season and gender come from columns of those names, or else from its file's name.

    Failing those, it is of the latest season, and of the gender whose field holds all of its teams.
    """

    def __init__(self, table: Table, files: Mapping[str, Files]) -> None:
        self.table, self.files, self._stem = table, files, Path(table.name).name

    @cached_property
    def seasons(self) -> np.ndarray:
        if self.table.find("Season", "year") is not None:
            return seasons_of(self.table, "Season", "year")
        named = re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", self._stem)
        latest = max(own.last_season for own in self.files.values() if own.present)
        return np.full(len(self.table), int(named[0]) if len(named) == 1 else latest)

    def text(self, column: int | None) -> np.ndarray:
        if column is None:
            return np.full(len(self.table), "", object)
        return read_names(self.table, column)

    def numbers(self, *names: str) -> np.ndarray:
        """NaN where a cell is empty, or there is no such column."""
        found = self.table.find(*names)
        return (
            np.full(len(self.table), np.nan)
            if found is None
            else read_numbers(self.table, found, missing="|".join(("-", *PICK_EM)))
        )

    def teams(self, *columns: int, skip: Any = False) -> np.ndarray:
        """(rows, columns) ids. Cells that `skip` marks get 0, and any other unknown name is an error."""
        names = np.column_stack([self.text(column) for column in columns])
        codes, spellings = pd.factorize(names.ravel())
        keys, skip = pd.Index([spelling_key(name) for name in spellings]), np.broadcast_to(skip, names.shape)
        ids = np.array(
            [
                keys.map(own.spellings if own.present else {}).fillna(0).to_numpy(int)[codes].reshape(names.shape)
                for own in self.files.values()
            ]
        )
        for at, column in enumerate(columns):
            self._refuse_unknown(column, names[:, at], (ids[:, :, at] == 0).all(axis=0) & ~skip[:, at])
        ids = ids[self._genders(np.where(skip, -1, ids)), np.arange(len(names))] * ~skip
        for at, column in enumerate(columns):
            self.table.refuse(column, (ids[:, at] == 0) & ~skip[:, at], "a team of this row's gender")
        return ids

    def rows_of(self, teams: np.ndarray) -> pd.DataFrame:
        """Each row's `file`, `row`, `gender`, `season` and `team`."""
        columns = {"file": self.table.name, "row": self.table.rows, "gender": gender_of(teams), "season": self.seasons}
        return pd.DataFrame(columns | {"team": teams})

    def _refuse_unknown(self, column: int, names: np.ndarray, is_unknown: np.ndarray) -> None:
        if is_unknown.any():
            known = [name for own in self.files.values() if own.present for name in own.all_names]
            hint = did_you_mean(names[is_unknown.argmax()], known)
            self.table.refuse(column, is_unknown, f"a team's id, or one of Kaggle's spellings{hint}")

    def _genders(self, ids: np.ndarray) -> np.ndarray:
        """For each row 0 or 1, from its (genders, rows, columns) ids."""
        if (column := self.table.find("gender", "sex")) is not None:
            return read_choice(self.table, column, _GENDERS, "men or women")
        is_known = (ids != 0).all(axis=2)
        if not is_known.all(axis=0).any():  # as with ids, each of which has one gender
            return is_known.argmax(axis=0)
        fitting = [at for at, pattern in enumerate(_IN_A_NAME) if re.search(pattern, self._stem)]
        if len(fitting) != 1:
            fitting = [at for at, gender in enumerate(GENDERS) if self._holds(gender, ids[at])]
        if len(fitting) != 1:
            raise KitError(
                f"{self.table.name}: cannot tell whether its teams are the men's or the women's; add a column "
                "`gender`, or give their ids"
            )
        return np.full(len(self.table), fitting[0])

    def _holds(self, gender: str, ids: np.ndarray) -> bool:
        seeds = self.files[gender].seeds
        asked = (self.seasons[:, None] * 10_000 + ids)[ids >= 0]
        return bool(np.isin(asked, seeds["season"] * 10_000 + seeds["team"]).all())


def gender_of(teams: Any) -> Any:
    return np.array(GENDERS, object)[1 * (np.asarray(teams) >= FIRST_WOMENS_ID)]
