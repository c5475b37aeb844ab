"""Members as a folder of pairs of files, or as the columns of one wide table."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from kit._messages import KitError, some, warn
from kit.submissions import TARGET_NAMES
from kit.tables import TABLE_SUFFIXES, Table, first_numbers, name_key

from ._columns import are_chances, candidates

_SUFFIXES = {".npy", *TABLE_SUFFIXES}
# A model may have several files for the test set. The first of these words marks the one that is taken.
_TEST_WORDS = ("test", "pred", "preds", "prediction", "predictions", "sub", "submission")
_WORDS = re.compile(rf"(?<![^\W_])(oofs?|{'|'.join(_TEST_WORDS)})(?![^\W_])", re.IGNORECASE)


def model_name(text: str) -> str:
    """
    >>> model_name("oof_preds_lgb_v2"), model_name("cat-1.5.test"), model_name("xgb/oof")
    ('lgb_v2', 'cat-1.5', 'xgb')
    """
    return re.sub(r"([-_./ ])[-_./ ]+", r"\1", _WORDS.sub("", text)).strip("-_./ ")


def find_pairs(folder: Path, skipped: Collection[Path]) -> tuple[dict[str, Path], dict[str, Path]]:
    """Each model's test and out-of-fold file, in the folder or one below it."""
    tests: dict[str, list[tuple[int, bool, Path]]] = {}
    past: dict[str, list[tuple[int, bool, Path]]] = {}
    for path in sorted([*folder.glob("*"), *folder.glob("*/*")]):
        text = path.relative_to(folder).as_posix()
        while Path(text).suffix.lower() in _SUFFIXES:
            text = text.rpartition(".")[0]
        words = [word.lower() for word in _WORDS.findall(text)]
        is_other = text.startswith(".") or path.name.startswith(".") or name_key(path.name).startswith("samplesub")
        if (
            not words
            or not path.is_file()
            or path.suffix.lower() not in _SUFFIXES
            or is_other
            or path.resolve() in skipped
        ):
            continue
        is_past = any(word.startswith("oof") for word in words)
        rank = 0 if is_past else min(map(_TEST_WORDS.index, words))
        if text.lower() == "test" and path.suffix != ".npy":  # more likely the competition's own
            rank = len(_TEST_WORDS)
        (past if is_past else tests).setdefault(model_name(text), []).append((rank, path.suffix == ".npy", path))
    if "" not in past:
        tests.pop("", None)  # the competition's test.csv, or an earlier submission.csv
    if not tests:
        raise KitError(f"{folder}: found no forecasts, expected pairs of files such as oof_NAME.npy and test_NAME.npy")
    if lonely := [name for name in past if name not in tests]:
        raise KitError(f"{past[lonely[0]][0][2]}: has no forecasts of the test set beside it, such as test_{lonely[0]}")
    if past and (lonely := [min(tests.pop(name))[2].name for name in list(tests) if name not in past]):
        warn(f"{folder}: left out for want of an oof file: {some(lonely)}")
    return {name or "model": min(own)[2] for name, own in tests.items()}, {
        name or "model": min(own)[2] for name, own in past.items()
    }


def split_wide(table: Table, ignored: Collection[str]) -> dict[str, Table]:
    """A table for each model, with its column or its columns of classes, and all that are no forecasts."""
    columns = [
        at for at in candidates(table, [*ignored, *TARGET_NAMES]) if not np.isnan(first_numbers(table, [at])).all()
    ]
    groups: dict[str, list[int]] = {}
    for at in columns:
        groups.setdefault(table.header[at].rpartition("_")[0], []).append(at)
    if are_chances(table, columns):
        groups = {"model": columns}
    elif not all(are_chances(table, group) for group in groups.values()):
        groups = {table.header[at].strip(): [at] for at in columns}
    forecasts = set(columns)
    shared = [at for at in table.named if at not in forecasts]

    def part(own: list[int]) -> Table:
        names = [table.header[at] for at in own] if len(own) > 1 else [f"{table.header[own[0]].strip()} (forecast)"]
        header = [*(table.header[at] for at in shared), *names]
        return replace(table, header=header, columns=[table.columns[at] for at in shared + own])

    names = [model_name(name) or name for name in groups]
    return dict(zip(names if len(set(names)) == len(names) else groups, map(part, groups.values()), strict=True))
