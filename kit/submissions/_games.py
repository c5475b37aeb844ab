"""March Mania's tournament results, as the truth of its submissions."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from kit._messages import KitError
from kit._paths import user_path
from kit._runtime import files_under
from kit.tables import Source, Table, from_numpy, is_path, is_table_file, read_numbers, read_table

_COLUMNS = (("Season",), ("DayNum",), ("WTeamID", "Wteam"), ("LTeamID", "Lteam"))
_PAIR = re.compile(r"\d{4}_\d{4}_\d{4}")
_SCORED_ROUNDS = 6  # from 64 teams to the champion; earlier games are play-ins, which Kaggle does not score
FIRST_WOMENS_ID = 3000  # Kaggle numbers men's teams from 1000 and women's from 3000
_LAST_PLAY_IN_DAY, _MOST_PLAY_INS_A_DAY = 136, 6  # in Kaggle's numbering of days, and in a field of 76


def read_truth(source: Source, forecasts: Table, expected: Sequence[str], *, skip_others: bool = False) -> Table:
    """Known outcomes. A tournament's results, or a folder with both genders', become the games that Kaggle scores.

    Those are the games of the forecasts' seasons and genders, but for the play-ins.
    """
    sources = [source]
    if is_path(source) and user_path(source).is_dir():
        found = filter(is_table_file, files_under(user_path(source)))
        if not (sources := [path for path in found if "tourneycompactresults" in path.name.casefold()]):
            raise KitError(f"{source}: is a folder without tournament results; expected a file of outcomes")
    id_at = forecasts.find("ID")
    has_pairs = id_at is not None and len(forecasts) > 0 and _PAIR.fullmatch(str(forecasts.columns[id_at][0]).strip())
    names = [*expected, *(name for own in _COLUMNS if has_pairs for name in own)]
    tables = [read_table(own, name="truth", expected=names, skip_others=skip_others) for own in sources]
    if (
        id_at is None
        or not has_pairs
        or any(table.find("ID") is not None or not _holds_games(table) for table in tables)
    ):
        return tables[0]

    games = np.vstack(
        [np.column_stack([read_numbers(own, own.require(*names)) for names in _COLUMNS]) for own in tables]
    )
    season, day, winner, loser = np.unique(games.astype(np.int64), axis=0).T
    asked = {(text[:4], text[5:9] >= str(FIRST_WOMENS_ID)) for text in forecasts.text(id_at).to_pylist()}
    is_scored = np.zeros(len(season), bool)
    for year, is_women in asked:
        own = (season.astype(str) == year) & ((winner >= FIRST_WOMENS_ID) == is_women)
        is_scored[own] = ~are_play_ins(day[own], winner[own], loser[own])
    if not is_scored.any():
        raise KitError(f"{tables[0].name}: has no tournament game of the seasons in {forecasts.name}")
    low, high = np.sort([winner[is_scored], loser[is_scored]], axis=0)
    ids = pa.chunked_array([list(map("{}_{}_{}".format, season[is_scored], low, high))])
    won = pa.chunked_array([from_numpy(1 * (low == winner[is_scored]))])
    return Table(tables[0].name, [forecasts.header[id_at], "target"], [ids, won], np.arange(len(low)))


def are_play_ins(day: np.ndarray, winner: np.ndarray, loser: np.ndarray) -> np.ndarray:
    """For one tournament's games, which may be under way, in a field of any size.

    A play-in is six games before the final, or on a quiet day before the first busy one.
    """
    if not len(day):
        return np.zeros(0, bool)
    to_final: dict[int, int] = {}  # for each team, from its earliest game so far
    rounds = np.zeros(len(day), int)
    for game in np.argsort(-day, kind="stable"):
        rounds[game] = to_final[winner[game]] = to_final[loser[game]] = to_final.get(winner[game], -1) + 1
    days, games = np.unique(day, return_counts=True)
    if days[-1] <= _LAST_PLAY_IN_DAY and games.max() <= _MOST_PLAY_INS_A_DAY:  # the first round has not begun
        return np.ones(len(day), bool)
    return (rounds >= _SCORED_ROUNDS) | (day < days[np.argmax(2 * games >= games.max())])


def _holds_games(table: Table) -> bool:
    return all(table.find(*names) is not None for names in _COLUMNS)
