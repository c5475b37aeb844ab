import bz2
import csv
import gzip
import io
import lzma
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kit import KitError, KitWarning
from kit.tables import _files, read_numbers, read_table, write_table

CLEAN = "id,team,share\n007,Bodø/Glimt,0.5\n008,NA,0.25\n009,São Paulo,1\n"


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook(text):
    buffer = io.BytesIO()
    pd.read_csv(io.StringIO(text), dtype=str, na_filter=False).to_excel(buffer, index=False, startrow=2)
    return buffer.getvalue()


SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces": CLEAN.replace(",", " , "),
    "quotes": "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()),
    "spaced quotes": "\n".join('"' + line.replace(",", '", "') + '"' for line in CLEAN.splitlines()),
    "title": "Shares, 2024\n\n" + CLEAN,
    "padded title": "Shares,,\n,,\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n008", "\n\n  \n,,\n008") + "\n,,\n",
    "long rows": CLEAN.replace("0.25", "0.25,,,"),
    "capitals": CLEAN.replace("id,team,share", "ID,Team,SHARE"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(inner=CLEAN),
    "parquet": pd.read_csv(io.StringIO(CLEAN), dtype={"id": str}, na_filter=False).to_parquet(),
    "xlsx": workbook(CLEAN),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(write, form):
    table = read_table(write(SAVED_AS[form]), expected=["id"])
    assert table.text(table.require("id")).to_pylist() == ["007", "008", "009"]
    assert table.text(table.require("team")).to_pylist() == ["Bodø/Glimt", "NA", "São Paulo"]
    assert read_numbers(table, table.require("share")).tolist() == [0.5, 0.25, 1]


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1252", "Curaçao"), ("cp1252", "Köln"), ("cp1251", "Спартак Москва")]
)
def test_a_legacy_encoding_is_named_beside_what_it_gave(write, encoding, name):
    table = read_table(write(f"team,goals\n{name},1\nHull,2\n".encode(encoding)))
    with pytest.warns(KitWarning, match=f"read as {encoding}.*{name}"):
        assert table.distinct(0)[0] == [name, "Hull"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("<!DOCTYPE html><html>a,b</html>", "is a web page"),
        ('{"matches": [{"date": "2024-01-31"}]}', "is JSON"),
        (bytes(range(256)) * 4, "is not text"),
        (gzip.compress(CLEAN.encode())[:-9], "damaged or cut short"),
        (SAVED_AS["parquet"][:-20], "damaged or cut short"),
        (zipped(one=CLEAN, two=CLEAN), "'one', 'two'; expected one table"),
        ("id,p\n1,0,5\n2,0.5\n", "row 2: found 3 values"),
        ('id,note\n1,"open\n2,b\n3,c\n', "row 2: found a quote"),
    ],
    ids=lambda value: value if isinstance(value, str) and value[:1].isalpha() else "",
)
def test_what_is_no_table_is_refused_by_name(write, content, message):
    with pytest.raises(KitError, match=f"file.csv.*{message}"):
        read_table(write(content))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(KitError, match=r"nothing\.csv: cannot be read"):
        read_table(tmp_path / "nothing.csv")


@pytest.mark.parametrize("pack", [bytes, gzip.compress, lambda data: zipped(inner=data)])
def test_a_file_past_the_size_limit_is_refused(write, monkeypatch, pack):
    monkeypatch.setattr(_files, "MAX_BYTES", 1000)
    with pytest.raises(KitError, match="more than the limit"):
        read_table(write(pack(b"a,b\n" * 1000)))


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, lambda data: zipped(inner=data)])
def test_a_file_that_expands_hundredfold_is_refused_long_before_that_limit(write, monkeypatch, pack):
    monkeypatch.setattr(_files, "_SMALL_BYTES", 1000)
    with pytest.raises(KitError, match="expands past the limit of 300 times"):
        read_table(write(pack(b"a,b\n" * 100_000)))


def test_parquet_counts_by_its_cells(tmp_path, monkeypatch):
    write_table(pd.DataFrame({"a": [1] * 100_000}), tmp_path / "small.parquet")
    monkeypatch.setattr(_files, "MAX_BYTES", 100_000)
    with pytest.raises(KitError, match="more than the limit"):
        read_table(tmp_path / "small.parquet")


def test_a_typeset_minus_is_a_minus(write):
    assert read_numbers(read_table(write("id;y\n1;\N{MINUS SIGN}26,9\n")), 1).tolist() == [-26.9]


def test_numeric_columns_may_have_empty_cells_and_rows(write):
    table = read_table(write("id,p\n1,0.5\n,\n2,\n"), numeric=["p"])
    assert (table.rows.tolist(), table.columns[1].to_pylist()) == ([2, 4], [0.5, None])


def test_an_error_gives_the_row_that_a_spreadsheet_shows(write):
    table = read_table(write("Title\n\nid,p\n1,0.5\n\n2,oops\n3,#DIV/0!\n"))
    with pytest.raises(KitError, match=r"row 6, column 'p': found 'oops', expected a number \(and 1 more row\)"):
        read_numbers(table, 1)


@pytest.mark.parametrize(
    ("cells", "message"),
    [('"1,234"\n2,"5,678"', "thousands or decimals"), ('"12,5"\n2,1.234', "a decimal comma"), ("inf", "a number")],
)
def test_an_unclear_number_is_not_guessed(write, cells, message):
    with pytest.raises(KitError, match=message):
        read_numbers(read_table(write(f"id,p\n1,{cells}\n")), 1)


def test_a_named_index_is_a_column_and_mixed_types_are_text():
    table = read_table(pd.DataFrame({"team": ["Hull", 7]}, pd.Index([10**19, 2], name="id")))
    assert [table.text(column).to_pylist() for column in (0, 1)] == [["10000000000000000000", "2"], ["Hull", "7"]]


@given(
    st.lists(
        st.tuples(
            st.text(st.characters(codec="utf-8", exclude_categories=["Cc", "Cn", "Co"]) | st.sampled_from(',;"\n')),
            st.floats(allow_nan=False, allow_infinity=False),
        ),
        min_size=1,
    ),
    st.sampled_from([".csv", ".csv.gz", ".zip", ".parquet"]),
)
def test_what_is_written_reads_back_exactly(tmp_path_factory, rows, suffix):
    path = tmp_path_factory.mktemp("round-trip") / f"table{suffix}"
    write_table(pd.DataFrame(rows, columns=["id", "value"]), path, exact=True)
    table = read_table(path, expected=["id", "value"])
    assert list(zip(table.verbatim(0).to_pylist(), read_numbers(table, 1), strict=True)) == rows


def test_a_named_encoding_is_used_for_all_but_utf8(write):
    for encoding in ("cp1250", "utf-8"):
        assert read_table(write("team\nŁęczna\n".encode(encoding)), encoding="cp1250").distinct(0)[0] == ["Łęczna"]
    with pytest.raises(KitError, match="found the encoding 'klingon'"):
        read_table(write(b"team\n\xa3\n"), encoding="klingon")


@given(st.lists(st.lists(st.sampled_from(["", "a", "b,c", 'd"e', "f\ng"]), min_size=2, max_size=6), min_size=1))
def test_rows_of_any_length_read_as_pythons_parser_has_them(tmp_path_factory, records):
    path = tmp_path_factory.mktemp("ragged") / "table.csv"
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows([["w", "x", "y", "z"], *records])
    table = read_table(path, expected="wxyz", allow_surplus=True, repetitive=True)
    expected = {row: [*cells, "", ""][:4] for row, cells in enumerate(records, start=2) if any(cells[:4])}
    cells = zip(*(table.verbatim(at).to_pylist() for at in range(4)), strict=True)
    assert dict(zip(table.rows.tolist(), map(list, cells), strict=True)) == expected


def test_a_small_file_of_nearly_nothing_is_refused_before_it_fills_the_memory(write, tmp_path):
    with pytest.raises(KitError, match="past the limit of 16,777,216 empty cells"):
        read_table(write(gzip.compress(b"a,b,c,d,e\n" + b"\n" * 10_000_000)))
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD900"] = "date", "stray"
    book.save(tmp_path / "sparse.xlsx")
    with pytest.raises(KitError, match="reach row 900 and column 16,384"):
        read_table(tmp_path / "sparse.xlsx")


def test_a_name_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(pd.DataFrame({"a": [1]}), "~draft.csv")
    assert read_table("~draft.csv").header == ["a"]
