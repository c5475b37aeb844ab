"""What a code competition's scoring run does to its inputs: other ids, and more rows."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from kit._runtime import files_under
from kit.submissions import Template
from kit.tables import read_table, write_table

_COPIES = 2


def swap_in_hidden_test(sample_path: Path, id_column: str | None, keep: Collection[Path]) -> None:
    """Rewrite the sample, and each table beside it that has only the sample's ids, but for those to `keep`."""
    sample = Template.read(sample_path, id_column)
    old_ids = sample.table.text(sample.id_at[0]).unique().to_pylist()
    place = {old: number for number, old in enumerate(old_ids)}
    new_ids = _other_ids(old_ids)
    for path in files_under(sample_path.parent):
        is_table = any(suffix.lower() in (".csv", ".parquet") for suffix in path.suffixes)
        if not is_table or path in keep or "train" in path.name.lower():
            continue
        table = read_table(path, allow_surplus=True)
        id_at = table.find(sample.id_columns[0])
        places = [] if id_at is None else [place.get(one) for one in table.text(id_at).to_pylist()]
        if id_at is None or None in places:
            continue
        grown = table.take(np.tile(np.arange(len(table)), _COPIES))
        ids = pa.chunked_array(
            [[copy[number] for copy in new_ids for number in places if number is not None]], pa.string()
        )
        columns = [ids.cast(column.type) if at == id_at else column for at, column in enumerate(grown.columns)]
        write_table(replace(grown, columns=columns), path, exact=True)


def _other_ids(ids: list[str]) -> list[list[str]]:
    """For each copy, a new id for each old one. Numbers stay numbers."""
    if not all(one.isascii() and one.isdigit() for one in ids):
        return [[f"{one}{'x' * (copy + 1)}" for one in ids] for copy in range(_COPIES)]
    first = max(map(int, ids)) + 1
    return [[str(first + copy * len(ids) + n).zfill(len(one)) for n, one in enumerate(ids)] for copy in range(_COPIES)]
