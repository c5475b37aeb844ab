"""From files, folders, patterns and DataFrames to one frame of rows."""

import glob
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from kit._messages import KitError
from kit._paths import user_path
from kit.tables import Dates, Source, Table, is_lock_file, is_path, is_table_file, only_reading, read_table

from ._calendar import days_of, read_calendar, read_times, settle
from ._cells import coded
from ._checks import check_code_page
from ._choose import Choice, Named, NoLayout, choose_layout, known_headers
from ._extras import columns_for, headers_for
from ._names import SIDES, spellings
from ._rows import Rows, read_rows
from ._sides import without_headings


class Reading(NamedTuple):
    """How one file was read."""

    file: str
    layout: str
    columns: dict[str, str]  # by role


@dataclass(frozen=True)
class Options:
    named: Named
    date_format: str | None
    encoding: str | None
    covariates: Sequence[str]
    statistics: Sequence[str]


class _Part(NamedTuple):
    table: Table
    choice: Choice
    rows: Rows
    dates: list[Dates]
    headings: np.ndarray


def expand(source: Any) -> list[Source]:
    """One source for each table: lists, folders and patterns are opened up."""
    if isinstance(source, Iterable) and not isinstance(source, str | pd.DataFrame | Mapping):
        sources = [one for each in source for one in expand(each)]
        if not sources:
            raise KitError("found an empty list of results; expected at least one file or DataFrame")
        return [one for one in sources if not is_lock_file(one)] or sources
    if not is_path(source):
        return [source]
    path = user_path(source)
    if path.is_dir():
        visible = (file for file in path.rglob("*") if not any(p[0] == "." for p in file.relative_to(path).parts))
        files = sorted(file for file in visible if is_table_file(file) and file.is_file())
        if not files:
            raise KitError(f"{source}: is a folder without tables; expected CSV, Parquet or xlsx files in it")
        return list(files)
    matching = [] if path.exists() else sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
    return [one for one in matching if not is_lock_file(one)] or [source]


def read_files(
    sources: list[Source], options: Options, known: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, list[Reading]]:
    """Every row with its date and its file; the `file` and `row` of each heading; and how each file was read."""
    names = ["results"] if len(sources) == 1 else [f"results {number + 1}" for number in range(len(sources))]
    parts = [_read_part(source, name, options) for source, name in zip(sources, names, strict=True)]
    for part, dates in zip(parts, _settle_dates(parts, known), strict=True):
        part.rows["date"] = dates.moment
        if dates.zoned:
            part.rows["local_date"] = days_of(dates.written).astype("datetime64[s]")
    if any(part.table.dialect.guessed_encoding for part in parts):
        certain = [name for part in parts if not part.table.dialect.guessed_encoding for name in _names_in(part)]
        for part in (part for part in parts if part.table.dialect.guessed_encoding):
            check_code_page(part.table, _names_in(part), [*certain, *spellings(known)])
    headings = pd.DataFrame(
        [(part.table.name, row) for part in parts for row in part.headings], columns=["file", "row"]
    )
    readings = [Reading(part.table.name, part.choice.layout.name, part.choice.columns(part.table)) for part in parts]
    return stack([part.rows for part in parts]), headings, readings


def _read_part(source: Source, name: str, options: Options) -> _Part:
    expected = known_headers(options.named) | headers_for([*options.covariates, *options.statistics])
    # Unknown columns are skipped for speed, and read after all if the error should say what they hold.
    for skip_others in (True, False) if is_path(source) and user_path(source).is_file() else (False,):
        table = read_table(
            source, name=name, expected=expected, skip_others=skip_others, repetitive=True, encoding=options.encoding
        )
        try:
            choice = choose_layout(table, options.named, reserved=columns_for(table, options.covariates))
            break
        except NoLayout:
            if not skip_others:
                raise
    table, headings = without_headings(table, choice)
    dates = read_calendar(table, choice, options.date_format)
    rows = read_rows(table, choice, options.covariates, options.statistics) | {
        "file": coded([table.name], np.zeros(len(table), np.int8))
    }
    if "time" in choice.roles:
        rows["time"] = read_times(table, choice.roles["time"])
    return _Part(table, choice, rows, dates, headings)


def _names_in(part: _Part) -> list[str]:
    return [name for side in SIDES for name in part.rows[side].categories]


def _settle_dates(parts: list[_Part], known: pd.DataFrame) -> list[Dates]:
    """A file that cannot prove whether day or month comes first goes by the others, and by the known matches."""
    clear = [part for part in parts if len(part.dates) == 1]
    if clear and len(clear) < len(parts):
        played = stack([part.rows | {"date": part.dates[0].moment} for part in clear]).dropna(
            subset=["date", "home_score"]
        )
        known = pd.concat([rows[["date", *SIDES]] for rows in (known, played) if len(rows)] or [known])
    settled = []
    for part in parts:
        readings = part.dates
        if len(readings) > 1:
            orders = {order for own in clear if own.table.header == part.table.header and (order := own.dates[0].order)}
            sides = pd.DataFrame({side: part.rows[side] for side in SIDES})
            readings = settle(readings, sides, known, orders, played=not np.isnan(part.rows["home_score"]).any())
        settled.append(only_reading(part.table, part.choice.roles.get("date", 0), readings))
    return settled


def stack(parts: list[Rows]) -> pd.DataFrame:
    """One frame from many tables, in which both sides' names, and their ids, share their categories."""
    columns: dict[str, Any] = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        pieces = [part.get(name) for part in parts]
        if name == "match_id":
            filled = [
                pa.nulls(len(part["row"]), pa.string()) if piece is None else piece
                for part, piece in zip(parts, pieces, strict=True)
            ]
            columns[name] = pa.chunked_array(filled).to_pandas()
        elif not any(isinstance(piece, pd.Categorical) for piece in pieces):
            filled = [
                np.full(len(part["row"]), np.datetime64("NaT", "s") if name == "local_date" else np.nan)
                if piece is None
                else piece
                for part, piece in zip(parts, pieces, strict=True)
            ]
            columns[name] = filled[0] if len(filled) == 1 else np.concatenate(filled)
        elif name not in columns:
            together = next((pair for pair in (SIDES, ("home_id", "away_id")) if name in pair), (name,))
            columns |= _joined(parts, together)
    return pd.DataFrame(columns, copy=False)


def _joined(parts: list[Rows], names: tuple[str, ...]) -> dict[str, pd.Categorical]:
    values = dict.fromkeys(value for name in names for part in parts if name in part for value in part[name].categories)
    place = {value: at for at, value in enumerate(values)}

    def codes(part: Rows, name: str) -> np.ndarray:
        if name not in part:
            return np.full(len(part["row"]), -1, np.int32)
        return np.array([*(place[value] for value in part[name].categories), -1], np.int32).take(part[name].codes)

    shared = pd.CategoricalDtype(pd.Index(list(values), dtype=object))
    return {
        name: pd.Categorical.from_codes(
            np.concatenate([codes(part, name) for part in parts]), dtype=shared, validate=False
        )
        for name in names
    }
