"""The members of a blend, however the caller lists them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from kit._messages import KitError, count, quote
from kit.tables import Source, is_path, read_numbers

from ._manifest import read_manifest

Members: TypeAlias = "Source | Sequence[Source] | Mapping[str, Source]"
PerMember: TypeAlias = Sequence[float] | Mapping[str, float]


class Member(NamedTuple):
    name: str  # the whole path as given, since a notebook's members are all called submission.csv
    source: Source


class Roster(NamedTuple):
    members: list[Member]
    scores: np.ndarray | None
    weights: np.ndarray | None  # as given


def list_members(members: Members, scores: PerMember | None, weights: PerMember | None) -> Roster:
    """The members of a manifest, or those of a list or dict, with the numbers that are given for them."""
    columns = {}
    if isinstance(members, Mapping):
        names, sources = list(members), list(members.values())
    elif isinstance(members, Sequence) and not isinstance(members, str):
        sources = list(members)
        names = [os.fspath(one) if is_path(one) else f"member {i + 1}" for i, one in enumerate(sources)]
    else:
        manifest = read_manifest(members)
        table = manifest.table
        columns = {name: read_numbers(table, at) for name in ("score",) if (at := table.find(name)) is not None}
        names, sources = manifest.names, list(manifest.paths)
    if not names:
        raise KitError("found no members, expected at least one")
    return Roster(
        [Member(*member) for member in zip(names, sources, strict=True)],
        columns.get("score") if scores is None else _per_member(scores, names, "score"),
        columns.get("weight") if weights is None else _per_member(weights, names, "weight"),
    )


def _per_member(given: Any, names: list[str], what: str) -> np.ndarray:
    # A Series goes by its labels where those are names, and by position where they are not.
    if hasattr(given, "keys") and any(isinstance(key, str) for key in given.keys()):  # noqa: SIM118
        if lacking := [name for name in names if name not in given]:
            raise KitError(f"found no {what} for the member {quote(lacking[0])}")
        given = [given[name] for name in names]
    try:
        values = np.asarray(given, float)
    except (TypeError, ValueError):
        values = np.array(np.nan)
    if values.shape != (len(names),) or not np.isfinite(values).all():
        raise KitError(
            f"found {count(len(names), 'member')} and the {what}s {quote(given)}, expected a number for each"
        )
    return values
