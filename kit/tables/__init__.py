"""The one reader and the one writer that every file goes through.

Tables are held in Arrow, not pandas: importing pandas takes longer than validating a submission does.
"""

from ._archive import ArchiveFormat
from ._arrays import from_numpy, to_numpy
from ._dates import parse_date, read_dates
from ._files import atomic_write, content_hash, read_bytes, refuse_overwrite
from ._json import read_json, write_json
from ._numbers import MISSING, first_numbers, parse_numbers, read_numbers
from ._read import TABLE_SUFFIXES, Source, is_path, read_table
from ._table import Dialect, Table, name_key
from ._write import refuse_unwritable, write_table

__all__ = [
    "MISSING",
    "TABLE_SUFFIXES",
    "ArchiveFormat",
    "Dialect",
    "Source",
    "Table",
    "atomic_write",
    "content_hash",
    "first_numbers",
    "from_numpy",
    "is_path",
    "name_key",
    "parse_date",
    "parse_numbers",
    "read_bytes",
    "read_dates",
    "read_json",
    "read_numbers",
    "read_table",
    "refuse_overwrite",
    "refuse_unwritable",
    "to_numpy",
    "write_json",
    "write_table",
]
