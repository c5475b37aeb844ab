"""Which files to blend, and how each scored."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from kit._messages import KitError, count, quote
from kit.tables import Source, is_path, read_numbers, read_table

Members: TypeAlias = "Source | Sequence[Source] | Mapping[str, Source]"


class Member(NamedTuple):
    name: str  # the whole path as given, since a notebook's members are all called submission.csv
    source: Source
    score: float


def list_members(members: Members, scores: Sequence[float] | Mapping[str, float] | None) -> list[Member]:
    """The members of a manifest, or those of a list or dict beside their scores."""
    if isinstance(members, Mapping):
        names, sources = list(members), list(members.values())
    elif isinstance(members, Sequence) and not isinstance(members, str):
        sources = list(members)
        names = [os.fspath(one) if is_path(one) else f"member {i + 1}" for i, one in enumerate(sources)]
    elif scores is None:
        return _read_manifest(members)
    else:
        raise KitError("a manifest has its own scores; pass scores= only with a list or dict of members")

    if isinstance(scores, Mapping):
        if unscored := [name for name in names if name not in scores]:
            raise KitError(f"found no score for the member {quote(unscored[0])}")
        scores = [scores[name] for name in names]
    values = np.asarray([] if scores is None else scores, float)
    if not names or values.shape != (len(names),) or not np.isfinite(values).all():
        raise KitError(f"found {count(len(names), 'member')} and the scores {scores}, expected a number for each")
    return [Member(*member) for member in zip(names, sources, values.tolist(), strict=True)]


def _read_manifest(source: Source) -> list[Member]:
    table = read_table(source, name="manifest", expected=("file", "score"))
    file_at = table.require("file")
    scores = read_numbers(table, table.require("score"))
    if not len(table):
        raise KitError(f"{table.name}: lists no files; expected a row for each member")
    folder = Path(source).expanduser().parent if is_path(source) else Path()
    names = table.text(file_at).to_pylist()
    paths = [folder / Path(name.replace("\\", "/")).expanduser() for name in names]
    table.refuse(file_at, np.array([not path.is_file() for path in paths]), f"a file's path from {folder.resolve()}")
    resolved = [path.resolve() for path in paths]
    listed_before = np.array([resolved.index(path) < row for row, path in enumerate(resolved)])
    table.refuse(file_at, listed_before, "a file that is not listed already")
    return [Member(*member) for member in zip(names, paths, scores.tolist(), strict=True)]
