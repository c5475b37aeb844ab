"""The one reader and the one writer that every file goes through.

Tables are held in Arrow, not pandas: importing pandas takes longer than validating a submission does.
"""

from ._archive import ArchiveFormat
from ._arrays import each_value, from_numpy, to_numpy
from ._dates import Dates, are_dates, date_readings, only_reading, parse_date, read_clock, read_dates
from ._files import ChangedMeanwhile, atomic_write, content_hash, fingerprint, read_bytes, refuse_overwrite, unchanged
from ._json import read_json, write_json
from ._numbers import MISSING, first_numbers, parse_numbers, read_numbers
from ._read import Source, is_lock_file, is_path, is_table_file, read_table
from ._table import Dialect, Table, name_key
from ._write import refuse_unwritable, write_table

__all__ = [
    "MISSING",
    "ArchiveFormat",
    "ChangedMeanwhile",
    "Dates",
    "Dialect",
    "Source",
    "Table",
    "are_dates",
    "atomic_write",
    "content_hash",
    "date_readings",
    "each_value",
    "fingerprint",
    "first_numbers",
    "from_numpy",
    "is_lock_file",
    "is_path",
    "is_table_file",
    "name_key",
    "only_reading",
    "parse_date",
    "parse_numbers",
    "read_bytes",
    "read_clock",
    "read_dates",
    "read_json",
    "read_numbers",
    "read_table",
    "refuse_overwrite",
    "refuse_unwritable",
    "to_numpy",
    "unchanged",
    "write_json",
    "write_table",
]
