"""The pitch model's file: `model.json`, and arrays in NumPy's own format."""

import io
import os
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kit.tables import ArchiveFormat

from ._basis import BASES, Basis, Tabulated
from ._dynamics import Dynamics
from ._fitting import Shrinkage
from ._geometry import CELL_CENTRES

FORMAT = ArchiveFormat("matchday-kit pitch model", version=1, written_by="kit pitch fit")


class Fit(NamedTuple):
    dynamics: Dynamics
    matches: dict[str, int]  # of each team, in the order of the dynamics' rows
    until: pd.Timestamp  # NaT where the events have no dates


def write(path: str | os.PathLike[str], settings: dict[str, Any], fit: Fit) -> None:
    basis: Basis = settings["basis"]
    arrays = fit.dynamics._asdict()
    name = next((name for name, kind in BASES.items() if type(basis) is kind), None)
    if name is None:
        arrays |= {"basis_values": basis.values(CELL_CENTRES), "basis_gradients": basis.gradients(CELL_CENTRES)}
    description = {
        "basis": name,
        "basis_settings": asdict(basis) if name else {},  # type: ignore[call-overload]
        "shrinkage": {
            part: str(matches) for part, matches in settings["shrinkage"]._asdict().items()
        },  # JSON lacks inf
        "half_life": str(settings["half_life"]),
        "matches": fit.matches,
        "until": str(fit.until),
    }
    FORMAT.write(path, description, {f"{name}.npy": _as_bytes(values) for name, values in arrays.items()})


def read(path: str | os.PathLike[str]) -> tuple[dict[str, Any], Fit]:
    with FORMAT.open(path) as (description, members):

        def array(name: str) -> Any:
            return np.lib.format.read_array(members[f"{name}.npy"], allow_pickle=False)[()]

        name = description["basis"]
        basis = (
            BASES[name](**description["basis_settings"])
            if name
            else Tabulated(array("basis_values"), array("basis_gradients"))
        )
        settings = {
            "basis": basis,
            "shrinkage": Shrinkage(**{part: float(matches) for part, matches in description["shrinkage"].items()}),
            "half_life": float(description["half_life"]),
        }
        dynamics = Dynamics(*map(array, Dynamics._fields))
        return settings, Fit(dynamics, dict(description["matches"]), pd.Timestamp(description["until"]))


def _as_bytes(values: np.ndarray) -> bytes:
    stream = io.BytesIO()
    np.save(stream, values, allow_pickle=False)
    return stream.getvalue()
