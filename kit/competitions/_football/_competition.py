"""From the competition's folder to forecasts."""

import os
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from kit._messages import KitError, count, warn
from kit.competitions._competition import Competition, new_folder, write_tables
from kit.models import Date
from kit.results import ResultsSource, simulate_league

from . import _training
from ._convert import convert
from ._inputs import Encoder
from ._layout import OUTCOMES
from ._read import Rows, read_rows

_VALID_SHARE = 0.1
_MOST_SEEDS = 64


class Football(Competition):
    """Football Match Probability Prediction, forecast from both sides' last ten matches. See docs/competitions.md.

    Args:
        folder: holds `train.csv`, `test.csv` and the sample.
        sample: the sample submission, where it is not the folder's own.
        seeds: how many networks are trained and averaged, from 1 to 64.
        progress: show a progress bar.

    Raises:
        KitError: for a missing file, or a number of seeds out of range.
    """

    name = "football"
    slug = "football-match-probability-prediction"
    metric = "log-loss"

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        sample: str | os.PathLike[str] | None = None,
        seeds: int = 5,
        progress: bool = True,
    ) -> None:
        super().__init__(folder, sample=sample, progress=progress)
        if not 1 <= seeds <= _MOST_SEEDS:
            raise KitError(f"found {seeds} seeds, expected from 1 to {_MOST_SEEDS}")
        self.seeds = seeds
        self._train_path, self._test_path = self.folder.require("train"), self.folder.require("test")

    @classmethod
    def convert(
        cls,
        results: ResultsSource,
        folder: str | os.PathLike[str],
        *,
        test_from: Date | None = None,
        progress: bool = True,
    ) -> Path:
        """Write any results as this competition's files, and `truth.csv` with the outcomes of the test rows.

        Args:
            results: anything that `kit.read_results` reads.
            folder: where to write the files.
            test_from: the first date of the test rows; by default the last fifth of the matches.
            progress: show a progress bar.

        Returns:
            The folder.

        Raises:
            KitError: if the results cannot be read, or the folder holds a table already.
        """
        return write_tables(new_folder(folder), convert(results, test_from, progress))

    @classmethod
    def simulate(cls, folder: str | os.PathLike[str], *, seasons: int = 4, teams: int = 14, seed: int = 0) -> Path:
        """Write a simulated league as this competition's files.

        Args:
            folder: where to write them.
            seasons: how many the league plays.
            teams: an even number.
            seed: of the random numbers.

        Returns:
            The folder.

        Raises:
            KitError: for an odd number of teams, or a folder that holds a table already.
        """
        return cls.convert(simulate_league(teams, seasons, seed=seed), folder)

    def forecast(self) -> pd.DataFrame:
        """The chances of `home`, `draw` and `away` for each test row."""
        return self._table(self._test, _training.predict(self._trained.weights, self._encoder.inputs(self._test)))

    @property
    def validation(self) -> pd.DataFrame:
        """Forecasts of the latest training rows from earlier ones: out-of-fold forecasts for `kit.blend`."""
        return self._table(self._train.take(slice(self._valid_start, None)), self._trained.validation)

    @property
    def loss_path(self) -> pd.DataFrame:
        """The training and validation log loss after each pass."""
        return self._trained.loss_path

    def describe(self) -> str:
        """The training, validation and test rows, with their dates."""
        parts = {
            "training": self._train.time[: self._valid_start],
            "validation": self._train.time[self._valid_start :],
            "test": self._test.time,
        }
        return "; ".join(
            f"{count(len(days), f'{name} row')}, {_date(days.min())} to {_date(days.max())}"
            for name, days in parts.items()
        )

    @cached_property
    def _test(self) -> Rows:
        return read_rows(self._test_path, self.sample)

    @cached_property
    def _train(self) -> Rows:
        """In time order, without any row that a test row could not have known."""
        rows, test_start = read_rows(self._train_path), self._test.time.min()
        order = np.lexsort((rows.ids.astype(str), rows.time))
        earlier = order[rows.time[order] < test_start]
        if len(np.unique(rows.time[earlier] // 1)) < 2:
            raise KitError(
                f"{self._train_path}: found fewer than two dates before the first test row ({_date(test_start)}), "
                "expected at least one to train on and one to validate on"
            )
        if late := len(order) - len(earlier):
            warn(f"{self._train_path}: {count(late, 'row')} left out, as not earlier than the first test row")
        return rows.take(earlier)

    @cached_property
    def _valid_start(self) -> int:
        """No date is divided, and the first is always for training."""
        days = self._train.time // 1
        return int(np.searchsorted(days, max(days[int(len(days) * (1 - _VALID_SHARE))], days[0] + 1)))

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder.fit(self._train, self._valid_start)

    @cached_property
    def _trained(self) -> _training.Trained:
        inputs, labels = self._encoder.inputs(self._train), self._encoder.labels(self._train)
        leagues = len(self._encoder.leagues) + 1
        return _training.train(inputs, labels, self._valid_start, leagues, self.seeds, self.progress)

    def _table(self, rows: Rows, chances: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame({"id": rows.ids, **dict(zip(OUTCOMES, chances.T, strict=True))})


def _date(days: float) -> np.datetime64:
    return np.datetime64(int(days // 1), "D")
