"""Reading results

A million simulated matches among 2,000 teams, in one process that has imported both libraries, as the median of five
reads. The baseline is `pandas.read_csv` and `to_datetime`, told the separator and the date format; it checks nothing.
"""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measure import heading, report, warm_seconds

import kit

ROWS, TEAMS = 1_000_000, 2_000
TARGET = 1.5


def matches() -> pd.DataFrame:
    random = np.random.default_rng(0)
    names, home = np.array([f"Club {number} United" for number in range(TEAMS)]), random.integers(TEAMS, size=ROWS)
    minutes = np.sort(random.integers(30 * 365 * 24 * 12, size=ROWS)) * 5
    return pd.DataFrame(
        {
            "date": np.datetime64("1995-01-01") + minutes.astype("timedelta64[m]"),
            "home_team": names[home],
            "away_team": names[(home + random.integers(1, TEAMS, size=ROWS)) % TEAMS],
            "home_score": random.poisson(1.5, ROWS),
            "away_score": random.poisson(1.1, ROWS),
        }
    )


def by_pandas(path: Path, date_format: str) -> pd.Series:
    return pd.to_datetime(pd.read_csv(path)["date"], format=date_format)


def main() -> None:
    heading()
    warnings.simplefilter("ignore", kit.KitWarning)
    table = matches()
    one_cell = table.iloc[:, :3].assign(FT=table["home_score"].astype(str) + "-" + table["away_score"].astype(str))
    winner_first = table.iloc[:, :3].set_axis(["date", "winner", "loser"], axis=1)
    for what, rows, date_format in (
        ("ISO dates", table, "%Y-%m-%d"),
        ("ISO dates, rows shuffled", table.sample(frac=1, random_state=0), "%Y-%m-%d"),
        ("day first", table, "%d/%m/%Y"),
        ("day first, with times", table, "%d/%m/%Y %H:%M"),
        ("times with an offset", table, "%Y-%m-%dT%H:%M:%S-05:00"),
        ("the score in one cell", one_cell, "%Y-%m-%d"),
        ("winner first", winner_first, "%Y-%m-%d"),
    ):
        with tempfile.TemporaryDirectory() as folder:
            rows.to_csv(path := Path(folder, "results.csv"), index=False, date_format=date_format)
            told = "ISO8601" if "T" in date_format else date_format
            ours, theirs = (
                warm_seconds(read, 5) for read in (partial(kit.read_results, path), partial(by_pandas, path, told))
            )
        share = ours / theirs
        report(what, f"{ours:.2f} s", f"{theirs:.2f} s", f"{share:.2f} of the time", f"<= {TARGET}", share <= TARGET)


if __name__ == "__main__":
    main()
