"""The model file: a zip of `model.json` and two Parquet tables. Reading one runs no code."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kit._paths import user_path
from kit.results import Results
from kit.tables import ArchiveFormat, fingerprint

from ._priors import Params

FORMAT = ArchiveFormat("matchday-kit model", version=2, written_by="kit fit")


class Origin(NamedTuple):
    """The file that a model was loaded from."""

    place: Path
    fingerprint: bytes | None


class Saved(NamedTuple):
    model: str
    settings: dict[str, Any]
    draws: bool
    teams: list[str]
    leagues: list[str]
    fitted_until: np.datetime64
    params: Params
    scores: pd.DataFrame
    loss_path: pd.DataFrame
    results: Results
    labels: Mapping[str, Any] | None
    origin: Origin | None = None
    version: int = FORMAT.version


def is_model_file(path: str | os.PathLike[str]) -> bool:
    """Whether it is meant as one, and not as a table. It may still be damaged."""
    return FORMAT.describes(path) or Path(path).suffix.casefold() == ".kit"


def write(saved: Saved, path: str | os.PathLike[str]) -> None:
    description = {
        "model": saved.model,
        "settings": saved.settings,
        "draws": saved.draws,
        "labels": saved.labels,
        "teams": saved.teams,
        "leagues": saved.leagues,
        "fitted_until": str(saved.fitted_until),
        "params": {name: values.tolist() for name, values in saved.params.items()},
        "scores": saved.scores.to_dict("index"),
        "loss_path": saved.loss_path.to_dict("list"),
    }
    # A model may be published, so it names its sources without their folders.
    set_aside = saved.results.set_aside.assign(file=lambda rows: rows["file"].map(os.path.basename, "ignore"))
    tables = {"matches.parquet": saved.results.matches, "set_aside.parquet": set_aside}
    FORMAT.write(path, description, {name: table.to_parquet(index=False) for name, table in tables.items()})


@contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[Saved]:
    """A failure to make a model of it in the block is reported as damage to the file."""
    origin = Origin(user_path(path).resolve(), fingerprint(path))
    with FORMAT.open(path) as (description, members):
        matches, set_aside = (pd.read_parquet(members[f"{name}.parquet"]) for name in ("matches", "set_aside"))
        yield Saved(
            description["model"],
            description["settings"],
            description["draws"],
            description["teams"],
            description["leagues"],
            np.datetime64(description["fitted_until"], "D"),
            {name: np.array(values, float) for name, values in description["params"].items()},
            pd.DataFrame.from_dict(description["scores"], orient="index"),
            pd.DataFrame(description["loss_path"]).rename_axis("step"),
            Results(matches.astype({"date": "datetime64[s]"}), set_aside),
            description.get("labels"),
            origin,
            description["version"],
        )
