"""The model file: a zip of `model.json` and two Parquet tables. Reading one runs no code."""

import io
import json
import os
import zipfile
import zlib
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from kit._messages import KitError
from kit.results import Results
from kit.tables import atomic_write, read_bytes

from ._fitting import Params

FORMAT = "matchday-kit model"
VERSION = 1
DAMAGE = (zipfile.BadZipFile, zlib.error, pa.ArrowException, KeyError, TypeError, ValueError, AttributeError)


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


def write(saved: Saved, path: str | os.PathLike[str]) -> None:
    description = {
        "format": FORMAT,
        "version": VERSION,
        "model": saved.model,
        "settings": saved.settings,
        "draws": saved.draws,
        "teams": saved.teams,
        "leagues": saved.leagues,
        "fitted_until": str(saved.fitted_until),
        "params": {name: values.tolist() for name, values in saved.params.items()},
        "scores": saved.scores.to_dict("index"),
        "loss_path": saved.loss_path.to_dict("list"),
    }
    # A model may be published, so it names its sources without their folders.
    set_aside = saved.results.set_aside.assign(file=lambda rows: rows["file"].map(os.path.basename, "ignore"))
    with atomic_write(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        # A ZipInfo carries no time of writing, so the same model gives the same bytes.
        archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(description), zipfile.ZIP_DEFLATED)
        archive.writestr(zipfile.ZipInfo("matches.parquet"), saved.results.matches.to_parquet(index=False))
        archive.writestr(zipfile.ZipInfo("set_aside.parquet"), set_aside.to_parquet(index=False))


def read(path: str | os.PathLike[str]) -> Saved:
    """Raises one of DAMAGE for a file that is not a whole model."""
    archive = zipfile.ZipFile(io.BytesIO(read_bytes(path, unpack=False)))
    description = json.loads(archive.read("model.json"))
    if description["format"] != FORMAT:
        raise ValueError(f"its format is {description['format']!r}")
    if description["version"] > VERSION:
        raise KitError(
            f"{path}: has format version {description['version']}, expected at most {VERSION}; upgrade the kit"
        )
    matches, set_aside = (
        pd.read_parquet(io.BytesIO(archive.read(f"{name}.parquet"))) for name in ("matches", "set_aside")
    )
    return Saved(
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
    )
