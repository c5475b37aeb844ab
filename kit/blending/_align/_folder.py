"""Members as a folder of pairs of files, or as the columns of one wide table."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from kit._messages import KitError, some, warn
from kit.submissions import TARGET_NAMES
from kit.tables import Table, is_table_file, name_key

from ._columns import OF_WIDE_TABLE, are_chances, candidates, with_numbers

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
    spellings: dict[str, str] = {}
    for path in sorted([*folder.glob("*"), *folder.glob("*/*")]):
        text = path.relative_to(folder).as_posix()
        while _holds_forecasts(Path(text)):
            text = text.rpartition(".")[0]
        words = [word.lower() for word in _WORDS.findall(text)]
        is_other = text.startswith(".") or path.name.startswith(".") or name_key(path.name).startswith("samplesub")
        if not words or not path.is_file() or not _holds_forecasts(path) or is_other or path.resolve() in skipped:
            continue
        name = spellings.setdefault(model_name(text).casefold(), model_name(text))
        is_past = any(word.startswith("oof") for word in words)
        rank = 0 if is_past else min(map(_TEST_WORDS.index, words))
        if text.lower() == "test" and path.suffix != ".npy":  # more likely the competition's own
            rank = len(_TEST_WORDS)
        (past if is_past else tests).setdefault(name, []).append((rank, path.suffix == ".npy", path))
    if "" not in past:
        tests.pop("", None)  # the competition's test.csv, or an earlier submission.csv
    if not tests:
        raise KitError(f"{folder}: found no forecasts, expected pairs of files such as oof_NAME.npy and test_NAME.npy")
    if lonely := [name for name in past if name not in tests]:
        raise KitError(f"{past[lonely[0]][0][2]}: has no forecasts of the test set beside it, such as test_{lonely[0]}")
    if past and (lonely := [min(tests.pop(name))[2].name for name in list(tests) if name not in past]):
        warn(f"{folder}: left out for want of an oof file: {some(lonely)}")
    return _preferred(tests), _preferred(past)


def _preferred(files: dict[str, list[tuple[int, bool, Path]]]) -> dict[str, Path]:
    """Of each model's files, the one whose word ranks first; and of those a table, which may have ids."""
    return {name or "model": min(own)[2] for name, own in files.items()}


def split_wide(table: Table, ignored: Collection[str]) -> dict[str, Table]:
    """A table for each model, with its column or its columns of classes, and all that are no forecasts."""
    columns = with_numbers(table, candidates(table, [*ignored, *TARGET_NAMES]))
    groups = next(
        (own for own in _groupings(table, columns) if all(are_chances(table, group) for group in own.values())),
        {table.header[at].strip(): [at] for at in columns},
    )
    forecasts = set(columns)
    shared = [at for at in table.named if at not in forecasts]

    def part(own: list[int]) -> Table:
        names = [table.header[at] for at in own] if len(own) > 1 else [table.header[own[0]].strip() + OF_WIDE_TABLE]
        header = [*(table.header[at] for at in shared), *names]
        return replace(table, header=header, columns=[table.columns[at] for at in shared + own])

    names = [model_name(name) or name for name in groups]
    return dict(zip(names if len(set(names)) == len(names) else groups, map(part, groups.values()), strict=True))


def _groupings(table: Table, columns: list[int]) -> Iterator[dict[str, list[int]]]:
    """Ways in which the columns may be models' classes: all one model's, alike but for their ends, or side by side."""
    yield {"model": columns}
    by_stem: dict[str, list[int]] = {}
    for at in columns:
        by_stem.setdefault(table.header[at].rpartition("_")[0], []).append(at)
    yield by_stem
    for size in (size for size in range(2, len(columns)) if len(columns) % size == 0):
        runs = [columns[start : start + size] for start in range(0, len(columns), size)]
        words = (zip(*(table.header[at].split("_") for at in run), strict=False) for run in runs)
        stems = ["_".join(own[0] for own in takewhile(lambda own: len(set(own)) == 1, run)) for run in words]
        if len(set(stems)) == len(runs):
            yield dict(zip(stems, runs, strict=True))


def _holds_forecasts(path: Path) -> bool:
    return is_table_file(path) or path.suffix.lower() == ".npy"
