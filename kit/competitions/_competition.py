"""What every competition shares: a folder in, a validated submission out."""

import os
from abc import abstractmethod
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import pandas as pd

from kit._display import Displayed, Section
from kit._messages import KitError, count
from kit._paths import user_path
from kit.submissions import Report, Template, write_submission
from kit.tables import read_table, refuse_overwrite, write_table

from ._folder import Folder


class Competition(Displayed):
    """One Kaggle competition. A subclass names it and writes `forecast`.

    Args:
        folder: holds the competition's files.
        sample: the sample submission, where it is not the folder's own.
        progress: show a progress bar.

    Attributes:
        name: what `kit compete` calls it.
        slug: its name in its address on Kaggle.
        metric: the leaderboard's.
        sample_names: patterns for the sample's file name, the preferred one first.
    """

    name: ClassVar[str]
    slug: ClassVar[str]
    metric: ClassVar[str]
    sample_names: tuple[str, ...] = ("sample_submission",)

    def __init__(
        self, folder: str | os.PathLike[str], *, sample: str | os.PathLike[str] | None = None, progress: bool = True
    ) -> None:
        self.folder, self.progress = Folder(folder, self.slug), progress
        self._sample_path = sample

    @classmethod
    def simulate(cls, folder: str | os.PathLike[str]) -> Path:
        """Write made-up files in the competition's format, to try things out before a download.

        Args:
            folder: where to write them.

        Returns:
            The folder.

        Raises:
            KitError: if the competition has no simulated files.
        """
        raise KitError(f"{cls.name} has no simulated files")

    @cached_property
    def sample(self) -> Template:
        """The sample submission, as it was read."""
        return Template.read(self._sample_path or self.folder.require(*self.sample_names))

    @abstractmethod
    def forecast(self) -> pd.DataFrame:
        """The sample's columns for each of its ids, in any order."""

    def describe(self) -> str:
        """What was read, for the user to check."""
        return f"{count(len(self.sample.ids), 'row')} in {self.sample.table.name}"

    def write_submission(self, path: str | os.PathLike[str] = "submission.csv") -> Report:
        """Forecast, validate against the sample, and only then write.

        Args:
            path: the file to write.

        Returns:
            The validator's report.

        Raises:
            KitError: if the forecasts are invalid, or the path is one of the competition's inputs.
        """
        self.refuse_overwrite(path)
        return write_submission(self.forecast(), path, sample=self.sample, metric=self.metric)

    def refuse_overwrite(self, path: str | os.PathLike[str]) -> None:
        """Stop before an output replaces an input. An earlier submission may be replaced.

        Args:
            path: the output.

        Raises:
            KitError: if it is the sample, or another of the folder's tables that is no submission.
        """
        refuse_overwrite(path, [self._sample_path, *self.folder.files_like("*sample*")])
        if user_path(path).resolve() in map(Path.resolve, self.folder.tables):
            is_submission = read_table(path).header == self.sample.header
            refuse_overwrite(path, [] if is_submission else [path])

    def _sections(self) -> list[Section]:
        return [self.describe()]


def new_folder(folder: str | os.PathLike[str]) -> Path:
    """A place for made-up or converted files, which must never replace or mix with those of a real download."""
    path = user_path(folder)
    if taken := Folder(path, "").tables:
        raise KitError(f"{path}: holds {taken[0].name} already; choose a new folder")
    return path


def write_tables(folder: Path, tables: dict[str, pd.DataFrame]) -> Path:
    for name, table in tables.items():
        write_table(table, folder / name)
    return folder
