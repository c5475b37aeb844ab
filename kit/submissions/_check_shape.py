"""The validator's checks of everything but the values: the file's format, its header and its ids."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kit._messages import count, quote, some
from kit.tables import Table, name_key, parse_numbers, to_numpy

from ._ids import joined, listed, positions, repeats
from ._report import Problem
from ._template import Template

_SAVE_AGAIN = "Save it with to_csv(path, index=False)"


def check_format(table: Table) -> Iterator[Problem]:
    dialect = table.dialect
    if dialect.workbook or dialect.array:
        found = "an Excel workbook" if dialect.workbook else "a NumPy array"
        yield Problem("format", f"the file is {found}, expected CSV", _SAVE_AGAIN)
    if dialect.encoding != "utf_8":
        yield Problem("encoding", f"the file's encoding is {dialect.encoding}, expected UTF-8", _SAVE_AGAIN)
    if dialect.separator != ",":
        found = {";": "a semicolon (;)", "\t": "a tab"}.get(dialect.separator, quote(dialect.separator))
        yield Problem("separator", f"the separator is {found}, expected a comma", _SAVE_AGAIN)
    if dialect.spaced_quotes:
        yield Problem("separator", "spaces follow the separators, expected none", _SAVE_AGAIN)
    if dialect.title_rows:
        yield Problem("title", "there is text above the header", "Delete it", dialect.title_rows)
    if dialect.long_rows:
        remedy = "Use decimal points, and end no row with a separator"
        yield Problem("long-rows", "rows have more values than the header has names", remedy, dialect.long_rows)
    if dialect.separator_rows:
        yield Problem("empty-rows", "rows hold only separators", "Delete them", dialect.separator_rows)


def match_header(table: Table, sample: Template) -> dict[str, int]:
    """The file's column for each of the sample's, misspelt or not, so that its content is checked too."""
    keys = [name_key(name) for name in table.header]
    matched = {name: keys.index(name_key(name)) for name in sample.header if name_key(name) in keys}
    return matched | {name: table.header.index(name) for name in sample.header if name in table.header}


def check_header(table: Table, sample: Template, matched: dict[str, int]) -> Iterator[Problem]:
    remedy = f"Make the header {some(sample.header, most=12)}"
    misspelt = [
        f"{quote(table.header[at])} for {quote(name)}" for name, at in matched.items() if table.header[at] != name
    ]
    if misspelt:
        yield Problem("header-case", f"the header differs in case or spacing: {', '.join(misspelt[:5])}", remedy)
    if missing := [name for name in sample.header if name not in matched]:
        yield Problem("missing-columns", f"the header is missing {some(missing)}", remedy)
    if repeated := [name for name, times in Counter(table.header).items() if times > 1 and name in matched]:
        yield Problem("repeated-columns", f"the header repeats {some(repeated)}", remedy)
    extra = [at for at, name in enumerate(table.header) if at not in matched.values() and name not in repeated]
    if extra and extra[0] == 0 and (0 not in table.named or table.header[0] in ("index", "level_0")):
        yield Problem("index-column", "the first column is a stray index", _SAVE_AGAIN)
        del extra[0]
    if extra:
        yield Problem("extra-columns", f"there are extra columns: {some([table.header[at] for at in extra])}", remedy)


def check_ids(table: Table, sample: Template, matched: dict[str, int], test: Table | None) -> Iterator[Problem]:
    """Against the test set's ids if it is given, and else against the sample's."""
    source, whose = (sample.table, "sample") if test is None else (test, "test set")
    wanted = joined([source.verbatim(source.require(name)) for name in sample.id_columns])
    wanted = wanted if test is None else pa.chunked_array([wanted.unique()])  # it may have several rows for an id
    is_complete = all(name in matched for name in sample.id_columns)
    ids = joined([table.verbatim(matched[name]) for name in sample.id_columns]) if is_complete else None
    if ids is not None and ids.equals(wanted):
        return
    missing = np.ones(len(wanted), bool) if ids is None else positions(wanted, ids) < 0
    may_be_short = "; if the sample is shorter than the test set, check against that (--test)"
    doubt = may_be_short * (test is None and not missing.any())
    if len(table) != len(wanted) and sample.unique:
        found = f"found {count(len(table), 'row')}, expected {len(wanted):,} as in the {whose}"
        yield Problem("row-count", found, f"Give one row for each of its ids{doubt}")
    if ids is None or (len(ids) == len(wanted) and not missing.any() and sample.unique):
        return
    extra, repeated = positions(ids, wanted) < 0, repeats(ids) & sample.unique
    if missing.any():
        found = f"{count(int(missing.sum()), 'id')} of the {whose} missing: {listed(wanted, missing)}"
        yield Problem("missing-ids", found, "Add a prediction for each")
    if extra.any():
        found = f"{count(int(extra.sum()), 'extra id')}, not in the {whose}: {listed(ids, extra)}"
        remedy = _remedy_for_extra(ids.filter(pa.array(extra)), wanted.filter(pa.array(missing)), whose)
        yield Problem("extra-ids", found, remedy + doubt, table.rows[extra].tolist())
    if repeated.any():
        found = f"{count(int(repeated.sum()), 'repeated id')}: {listed(ids, repeated)}"
        yield Problem("repeated-ids", found, "Keep one row for each id", table.rows[repeated].tolist())


def check_copied(table: Table, sample: Template, matched: dict[str, int], fatal: bool) -> Iterator[Problem]:
    """Columns of text that are no predictions must be as the sample has them."""
    if not sample.copied or not all(name in matched for name in sample.id_columns):
        return
    places = sample.rows_of(joined([table.text(matched[name]) for name in sample.id_columns]))
    rows = np.flatnonzero(places >= 0)
    own, theirs = table.take(rows), sample.table.take(places[rows])
    for at in sample.copied:
        if (name := sample.table.header[at]) in matched:
            changed = to_numpy(pc.not_equal(own.verbatim(matched[name]), theirs.verbatim(at)))
            if changed.any():
                found = f"{quote(name)} differs from the sample's: {listed(own.verbatim(matched[name]), changed)}"
                yield Problem("changed-text", found, "Copy it from the sample", own.rows[changed].tolist(), fatal)


def _remedy_for_extra(extra: pa.ChunkedArray, missing: pa.ChunkedArray, whose: str) -> str:
    if (positions(pc.utf8_trim_whitespace(extra), missing) >= 0).any():
        return "Remove the spaces around them"
    if np.isin(parse_numbers(extra)[0], parse_numbers(missing)[0]).any():
        return f"They look like the {whose}'s ids after a trip through numbers: read ids as text (dtype=str)"
    return f"Remove them, or check that the {whose} is this competition's and this stage's"
