"""The members of a blend, however the caller lists them."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from kit._messages import KitError, count, quote, some
from kit._paths import user_path
from kit.tables import Source, Table, is_path, name_key, read_table

from ._folder import find_pairs, split_wide
from ._manifest import Manifest, read_manifest
from ._screening import PARTIAL

Listing: TypeAlias = "Source | Sequence[Source] | Mapping[str, Source]"
PerMember: TypeAlias = Sequence[float] | Mapping[str, float]
NEEDS_RECIPE = "member (use the recipe)"  # names the index of weights that are not their whole blend, even in a file


class Member(NamedTuple):
    name: str  # the whole path as given, since a notebook's members are all called submission.csv
    source: Source


class Others(NamedTuple):
    """The files and columns that are known not to be members."""

    files: list[object]
    columns: list[str]


class Roster(NamedTuple):
    members: list[Member]
    out_of_fold: list[Member]  # under the same names, or empty
    scores: np.ndarray  # NaN where there is none
    weights: np.ndarray | None
    manifest: Manifest | None
    set_aside: list[Member]  # listed, but no part of the pool

    @property
    def files(self) -> list[object]:
        """All that members are read from. A part of a wide table has its file's name."""
        sources = [member.source for member in self.members + self.out_of_fold + self.set_aside]
        return [source.name if isinstance(source, Table) else source for source in sources]

    @property
    def from_kaggle(self) -> np.ndarray:
        return np.zeros(len(self.members), bool) if self.manifest is None else self.manifest.from_kaggle

    def require_scores(self, waiting: np.ndarray) -> np.ndarray:
        """The scores of those that are not `waiting` for one."""
        if (lacking := np.isnan(self.scores) & ~waiting).any():
            if self.manifest is not None and (at := self.manifest.table.find("score")) is not None:
                self.manifest.table.refuse(at, lacking, f"a number; {PARTIAL}")
            raise KitError("found no scores; give a column 'score' or scores=, or blend without by --method mean")
        return self.scores[~waiting]


def list_members(
    members: Listing,
    scores: PerMember | None,
    weights: PerMember | None,
    out_of_fold: "Listing | None",
    others: Others,
    set_aside: Callable[[list[Member], bool], Collection[str]],
) -> Roster:
    """The members of a manifest, a folder, a wide table, a list or a dict, with all that is given for them.

    `set_aside` takes them, and whether a manifest lists them, and names those that are not to be pooled.
    """
    if is_path(members) and user_path(members).is_dir():
        members, paired = _of_folder(user_path(members), others)
        out_of_fold = (paired or None) if out_of_fold is None else out_of_fold
    names, sources, manifest = _list(members, others)
    if not names:
        raise KitError("found no members, expected at least one")
    if len(set(names)) < len(names):
        raise KitError(f"found the members {some(names)}, expected each once")
    if getattr(getattr(weights, "index", None), "name", None) == NEEDS_RECIPE:
        raise KitError("these weights alone would make another blend; give the blend's recipe (recipe=blended.recipe)")
    listed = list(map(Member, names, sources))
    aside = set_aside(listed, manifest is not None)
    kept = np.flatnonzero([name not in aside for name in names])
    if not len(kept):
        raise KitError(f"found only the members {some(names)}, of which none can be blended; expected one with all ids")
    scores, weights = (_of_those_kept(given, kept, len(names)) for given in (scores, weights))
    names = [names[at] for at in kept]
    scored, weighted, past = np.full(len(names), np.nan), None, list[Source]()
    if manifest is not None:
        manifest = manifest.take(kept) if aside else manifest
        scored = manifest.numbers("score")
        if (at := manifest.table.find("weight")) is not None:
            weighted = manifest.numbers("weight")
            manifest.table.refuse(at, np.isnan(weighted), f"a number; {PARTIAL}")
        past = list(manifest.out_of_fold)
    if out_of_fold is not None:
        past_names, past, listing = _list(out_of_fold, others)
        is_listed = isinstance(out_of_fold, Sequence | np.ndarray) and not is_path(out_of_fold)
        by_name = dict(zip(map(name_key, past_names), past, strict=True)) | dict(zip(past_names, past, strict=True))
        if not is_listed and sorted(map(name_key, past_names)) == sorted(map(name_key, names)):
            past = [by_name[name if name in past_names else name_key(name)] for name in names]
        elif len(past) != len(names) or not (is_listed or listing):
            raise KitError(f"found out-of-fold forecasts of {some(past_names)}, expected those of {some(names)}")
    return Roster(
        [listed[at] for at in kept],
        list(map(Member, names, past)),
        scored if scores is None else per_member(scores, names, "score"),
        weighted if weights is None else per_member(weights, names, "weight"),
        manifest,
        [member for member in listed if member.name in aside],
    )


def _of_those_kept(given: Any, kept: np.ndarray, listed: int) -> Any:
    """A list of numbers may have a place for each member, or only for those that are kept."""
    has_places = isinstance(given, Sequence | np.ndarray) and np.ndim(given) == 1 and len(given) == listed
    return [given[at] for at in kept] if has_places and len(kept) < listed else given


def _list(members: Listing, others: Others) -> tuple[list[str], list[Source], Manifest | None]:
    if isinstance(members, np.ndarray) and (members.ndim == 3 or len(members) < members[:1].size):
        members = list(members)  # stacked, with a member in each row
    if isinstance(members, Mapping):
        return list(map(str, members)), list(members.values()), None
    if isinstance(members, Sequence) and not isinstance(members, str):
        names = [os.fspath(one) if is_path(one) else f"member {at + 1}" for at, one in enumerate(members)]
        return names, list(members), None
    table = read_table(members, name="members", expected=("file", "score", "id"))
    if table.find("file", "score", "weight") is None and (wide := split_wide(table, others.columns)):
        return _list(wide, others)
    manifest = read_manifest(members, table if is_path(members) else None)
    return manifest.labels, list(manifest.paths), manifest


def _of_folder(folder: Path, others: Others) -> tuple[Mapping[str, Source], Mapping[str, Source]]:
    """The members of a folder. If it has a single pair of files, each of their columns may be a model."""
    tests, past = find_pairs(folder, {user_path(path).resolve() for path in others.files if is_path(path)})
    if len(tests) == len(past) == 1:
        wide = [split_wide(read_table(*own.values(), expected=["id"]), others.columns) for own in (tests, past)]
        if len(wide[0]) > 1:
            return wide[0], wide[1]
    return tests, past


def per_member(given: Any, names: list[str], what: str) -> np.ndarray:
    # A Series goes by its labels where those are names, and by position where they are not.
    if hasattr(given, "keys") and any(isinstance(key, str) for key in given.keys()):  # noqa: SIM118
        if lacking := [name for name in names if name not in given]:
            raise KitError(f"found no {what} for the member {quote(lacking[0])}; {PARTIAL}")
        given = [given[name] for name in names]
    try:
        values = np.asarray(given, float)
    except (TypeError, ValueError):
        values = np.array(np.nan)
    if values.shape != (len(names),) or not np.isfinite(values).all():
        found = f"found {count(len(names), 'member')} and the {what}s {quote(given)}, expected a number for each"
        raise KitError(found + f"; {PARTIAL}" * bool(np.isfinite(values).sum() < len(names)))
    return values
