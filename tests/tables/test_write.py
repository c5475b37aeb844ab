import errno
import os
import subprocess
import sys

import pandas as pd
import pytest

from kit import KitError
from kit.tables import atomic_write, read_table, refuse_overwrite, write_table


def test_plain_csv_has_no_needless_quotes_or_midnights(tmp_path):
    frame = pd.DataFrame({"date": pd.to_datetime(["2024-01-31"]), "team": "Hull City", "p": 0.1})
    write_table(frame, tmp_path / "new" / "out.csv")
    assert (tmp_path / "new" / "out.csv").read_text() == "date,team,p\n2024-01-31,Hull City,0.1\n"


def test_a_full_disk_leaves_the_old_file_whole(write):
    path = write("old")
    with pytest.raises(KitError, match="cannot be written: No space"), atomic_write(path) as stream:
        stream.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_a_link_and_permissions_survive(write):
    path = write("old")
    path.chmod(0o600)
    link = path.with_name("link.csv")
    link.symlink_to(path)
    write_table(pd.DataFrame({"a": [1]}), link)
    assert link.is_symlink()
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("a\n1\n", 0o600)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_table(pd.DataFrame({"a": [1]}), pipe)
    assert os.read(reader, 100) == b"a\n1\n"
    os.close(reader)


def test_an_input_is_known_under_another_spelling(write):
    path = write("old")
    with pytest.raises(KitError, match="is also an input"):
        refuse_overwrite(path.parent / ".." / path.parent.name / path.name, [None, pd.DataFrame(), path])


def test_a_kill_in_mid_write_leaves_the_old_file_whole(write):
    path = write("old")
    writer = "with kit.tables.atomic_write(sys.argv[1]) as f: f.write(b'half'); f.flush(); os.kill(os.getpid(), 9)"
    assert subprocess.run([sys.executable, "-c", f"import os, sys, kit.tables\n{writer}", path]).returncode == -9
    assert path.read_text() == "old"


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_stays_text_in_a_spreadsheet_and_reads_back_as_it_was(tmp_path, dtype):
    formulas, harmless = ["=1+1", "@SUM(A1)", "+1+1", "-2+cmd|x!A0"], ["-1.5", "-1e-05", "-x7_Q", "'s-Hertogenbosch"]
    write_table(pd.DataFrame({"=team": pd.Series(formulas + harmless, dtype=dtype), "n": 1}), tmp_path / "out.csv")
    written = pd.read_csv(tmp_path / "out.csv", header=None)[0].tolist()
    assert written == [f"'{text}" for text in ["=team", *formulas]] + harmless
    assert read_table(tmp_path / "out.csv").distinct(0)[0] == formulas + harmless
