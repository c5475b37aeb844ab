"""Made-up files in today's format, with both genders."""

import numpy as np
import pandas as pd

from ._files import GAMES, SELECTION_DAY, TOURNAMENT_DAY

_FIRST_IDS = {"M": 1101, "W": 3101}
_REGIONS = "WXYZ"
_SEEDS = 4  # in each region, and one more team plays its way in
_SPREAD, _MEMORY, _HOME_COURT, _LUCK = 9.0, 0.85, 3.5, 11.0  # in points
_GAME_DAYS = 30


def simulate(seasons: range, teams: int, seed: int) -> dict[str, pd.DataFrame]:
    """The files by name. The last season's bracket is drawn, but not yet played."""
    random = np.random.default_rng(seed)
    files: dict[str, pd.DataFrame] = {}
    pairs = {}
    for prefix, first_id in _FIRST_IDS.items():
        ids = first_id + np.arange(teams)
        files |= {f"{prefix}{name}.csv": table for name, table in _one_gender(seasons, ids, random).items()}
        pairs[prefix] = [f"{ids[low]}_{ids[high]}" for low, high in zip(*np.triu_indices(teams, 1), strict=True)]
    for stage, asked in (("Stage1", seasons[-3:-1]), ("Stage2", seasons[-1:])):
        rows = [f"{season}_{pair}" for own in pairs.values() for season in asked for pair in own]
        files[f"SampleSubmission{stage}.csv"] = pd.DataFrame({"ID": rows, "Pred": 0.5})
    return files


def _one_gender(seasons: range, ids: np.ndarray, random: np.random.Generator) -> dict[str, pd.DataFrame]:
    strength = random.normal(0, _SPREAD, len(ids))

    def play(season: int, day: int, one: np.ndarray, other: np.ndarray, *, hosted: bool) -> dict[str, np.ndarray]:
        edge = strength[one] - strength[other] + _HOME_COURT * hosted + random.normal(0, _LUCK, len(one))
        won, low = edge > 0, random.integers(50, 75, len(one))
        return {
            "Season": np.full(len(one), season),
            "DayNum": np.full(len(one), day),
            "WTeamID": ids[np.where(won, one, other)],
            "WScore": low + np.ceil(np.abs(edge)).astype(int),
            "LTeamID": ids[np.where(won, other, one)],
            "LScore": low,
            "WLoc": np.where(hosted, np.where(won, "H", "A"), "N"),
            "NumOT": np.zeros(len(one), int),
        }

    regular, tournament, seeds, slots = [], [], [], []
    for season in seasons:
        strength = _MEMORY * strength + random.normal(0, _SPREAD * np.sqrt(1 - _MEMORY**2), len(ids))
        for day in np.linspace(10, SELECTION_DAY, _GAME_DAYS).astype(int):
            home, away = random.permutation(len(ids))[: len(ids) // 2 * 2].reshape(2, -1)
            regular.append(play(season, day, home, away, hosted=True))
        ranked = np.argsort(random.normal(-strength, _SPREAD / 3))  # the committee errs too
        filled = dict(zip(_labels(), ranked[:, None], strict=False))
        seeds += [(season, label, ids[team[0]]) for label, team in filled.items()]
        slots += [(season, *slot) for _, *slot in _bracket()]
        for stage, slot, strong, weak in _bracket() if season != seasons[-1] else ():
            tournament.append(play(season, TOURNAMENT_DAY + 3 * stage, filled[strong], filled[weak], hosted=False))
            filled[slot] = tournament[-1]["WTeamID"] - ids[0]

    def table(games: list[dict[str, np.ndarray]]) -> pd.DataFrame:
        return pd.DataFrame({name: np.concatenate([each[name] for each in games]) for name in games[0]})

    return {
        "Teams": pd.DataFrame({"TeamID": ids, "TeamName": [f"College {number}" for number in ids]}),
        GAMES: table(regular),
        "NCAATourneyCompactResults": table(tournament),
        "NCAATourneySeeds": pd.DataFrame(seeds, columns=["Season", "Seed", "TeamID"]),
        "NCAATourneySlots": pd.DataFrame(slots, columns=["Season", "Slot", "StrongSeed", "WeakSeed"]),
    }


def _labels() -> list[str]:
    *direct, last = (f"{region}{seed:02}" for seed in range(1, _SEEDS + 1) for region in _REGIONS)
    return [*direct, f"{last}a", f"{last}b"]


def _bracket() -> list[tuple[int, str, str, str]]:
    """Each game's round, its slot, and what fills it."""
    return [
        (0, "Z04", "Z04a", "Z04b"),
        *((1, f"R1{at}{seed}", f"{at}{seed:02}", f"{at}{5 - seed:02}") for at in _REGIONS for seed in (1, 2)),
        *((2, f"R2{at}1", f"R1{at}1", f"R1{at}2") for at in _REGIONS),
        (3, "R3WX", "R2W1", "R2X1"),
        (3, "R3YZ", "R2Y1", "R2Z1"),
        (4, "R4CH", "R3WX", "R3YZ"),
    ]
