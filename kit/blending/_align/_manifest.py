"""The manifest: which files there are to blend, and how each scored."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from kit._messages import KitError
from kit._paths import user_path
from kit._runtime import runtime
from kit.tables import Source, Table, content_hash, is_path, read_numbers, read_table, write_table

from ._screening import PARTIAL

_ATTACHED = "kaggle:"  # kaggle:OWNER/SLUG/FILE is a file in an attached notebook output or dataset


@dataclass(frozen=True, eq=False)
class Manifest:
    table: Table
    folder: Path
    names: list[str]  # the `file` column

    @property
    def labels(self) -> list[str]:
        """What the members are called: by their `member` column, or else by their files."""
        return [label or name for label, name in zip(_cells(self.table, "member"), self.names, strict=True)]

    @property
    def out_of_fold(self) -> list[Path]:
        """The files of the `oof` column, if there is one."""
        if (at := self.table.find("oof")) is None:
            return []
        names = _cells(self.table, "oof")
        self.table.refuse(at, np.array([not name for name in names]), f"a file, as for every member; {PARTIAL}")
        return [self._resolve(name) for name in names]

    @property
    def attached_sources(self) -> list[str]:
        return [_split_attached(name)[0] for name in self.names if name.startswith(_ATTACHED)]

    @property
    def local_paths(self) -> dict[int, Path]:
        """By row, the members that are not attached. Each exists, and has the content that its score was for."""
        paths = {row: self._resolve(name) for row, name in enumerate(self.names) if not name.startswith(_ATTACHED)}
        self._check(paths)
        return paths

    @property
    def paths(self) -> list[Path]:
        attached = {}
        for row, name in enumerate(self.names):
            if name.startswith(_ATTACHED):
                source, file = _split_attached(name)
                attached[row] = runtime("cpu").find(file, source)
        self._check(attached)
        return [path for _, path in sorted((self.local_paths | attached).items())]

    @property
    def from_kaggle(self) -> np.ndarray:
        """The rows that record a submission, and so hold Kaggle's own score or none."""
        return np.array([bool(ref) for ref in _cells(self.table, "ref")]) & (self.table.find("sha256") is not None)

    @property
    def blends(self) -> dict[str, tuple[float, float]]:
        """By label, the members that are submitted blends, with the predicted score and its error, or NaN."""
        if (at := self.table.find("recipe")) is None or not self.from_kaggle.any():
            return {}
        predicted = zip(*(self.numbers(name).tolist() for name in ("predicted", "predicted_error")), strict=True)
        rows = zip(self.labels, self.table.text(at).to_pylist(), predicted, strict=True)
        return {label: estimate for label, recipe, estimate in rows if recipe}

    def numbers(self, column: str) -> np.ndarray:
        """NaN where a cell is empty, or there is no such column."""
        at = self.table.find(column)
        return np.full(len(self.names), np.nan) if at is None else read_numbers(self.table, at, missing="")

    def take(self, rows: np.ndarray) -> Self:
        """The manifest of the members at these positions."""
        return replace(self, table=self.table.take(rows), names=[self.names[row] for row in rows])

    def renamed(self, names: Mapping[int, str]) -> Table:
        """The table with other files in these rows. The members keep their labels, which a recipe goes by."""
        return _with_column(
            _with_column(self.table, "member", self.labels),
            "file",
            [names.get(row, name) for row, name in enumerate(self.names)],
        )

    def _resolve(self, name: str) -> Path:
        return self.folder / user_path(name.replace("\\", "/"))

    def _check(self, paths: dict[int, Path]) -> None:
        def refuse(column: str, rows: list[int], wanted: str) -> None:
            self.table.refuse(self.table.require(column), np.isin(np.arange(len(self.names)), rows), wanted)

        missing = [row for row, path in paths.items() if not path.is_file()]
        refuse("file", missing, f"a file's path from {self.folder.resolve()}")
        first_row = {path.resolve(): row for row, path in reversed(paths.items())}
        repeated = [row for row, path in paths.items() if first_row[path.resolve()] != row]
        refuse("file", repeated, "a file that is not listed already")
        hashes = _cells(self.table, "sha256")
        changed = [row for row, path in paths.items() if hashes[row] and hashes[row].lower() != content_hash(path)]
        refuse("file", changed, "the content that its sha256 and its score were recorded for; it has changed")


def read_manifest(source: Source, content: Table | None = None) -> Manifest:
    """`content` is the source's table, where the caller has read it already."""
    table = _read(source if content is None else content)
    if not len(table):
        raise KitError(f"{table.name}: lists no files; expected a row for each member")
    return Manifest(table, user_path(source).parent if is_path(source) else Path(), _cells(table, "file"))


@dataclass(frozen=True)
class Ledger:
    """A manifest as the record of submissions. It may not exist yet, and its own columns and rows stay."""

    path: Path

    def rows(self, *columns: str) -> list[dict[str, str]]:
        """Each row's `file` and these cells, which are empty where it lacks the column.

        Raises:
            KitError: if the manifest cannot be read, or could not be rewritten without a loss.
        """
        table, names = _read_to_extend(self.path), ("file", *columns)
        return [dict(zip(names, row, strict=True)) for row in zip(*(_cells(table, n) for n in names), strict=True)]

    def name_of(self, file: Path) -> str:
        """A file's path as the manifest lists it."""
        return Path(os.path.relpath(file, self.path.parent)).as_posix()

    def put(self, changes: Mapping[str, Mapping[str, str]]) -> None:
        """For each name in the column `file`, set these cells of its row, or add such a row."""
        table = _read_to_extend(self.path)
        listed = _cells(table, "file")
        files = listed + [name for name in changes if name not in listed]
        for column in dict.fromkeys(column for cells in changes.values() for column in cells):
            table = _with_column(table, column, _cells(table, column))
        added = [""] * (len(files) - len(listed))
        columns = [table.verbatim(at).to_pylist() + added for at in range(len(table.header))]
        for name, cells in changes.items():
            for column, value in {"file": name, **cells}.items():
                columns[table.require(column)][files.index(name)] = value
        arrays = [pa.chunked_array([column], pa.string()) for column in columns]
        write_table(replace(table, columns=arrays, rows=np.arange(len(files))), self.path, exact=True)


def _read(source: Source) -> Table:
    """With decimal points in its numbers, so that they still read once the table is written as plain CSV."""
    table = read_table(source, name="manifest", expected=("file", "score"))
    table.require("file")
    for name in ("score", "weight", "predicted", "predicted_error"):
        if (at := table.find(name)) is not None and any("," in cell for cell in _cells(table, name)):
            table = _with_column(
                table,
                name,
                ["" if np.isnan(value) else repr(value) for value in read_numbers(table, at, missing="").tolist()],
            )
    return table


def _read_to_extend(path: Path) -> Table:
    if not path.exists():
        return Table(str(path), ["file", "score"], [pa.chunked_array([[]], pa.string())] * 2, np.arange(0))
    table = _read(path)
    if table.dialect.workbook or table.dialect.title_rows:
        raise KitError(f"{path}: would lose its title or formatting in a rewrite; save it as a plain CSV file")
    return table


def _cells(table: Table, name: str) -> list[str]:
    at = table.find(name)
    return [""] * len(table) if at is None else table.text(at).to_pylist()


def _with_column(table: Table, name: str, cells: list[str]) -> Table:
    column, at = pa.chunked_array([cells], pa.string()), table.find(name)
    if at is None:
        return replace(table, header=[*table.header, name], columns=[*table.columns, column])
    return replace(table, columns=[*table.columns[:at], column, *table.columns[at + 1 :]])


def _split_attached(name: str) -> tuple[str, str]:
    """The source and the file in it, which is submission.csv unless it is named."""
    parts = name.removeprefix(_ATTACHED).split("/", 2)
    return "/".join(parts[:2]), parts[2] if len(parts) > 2 else "submission.csv"
