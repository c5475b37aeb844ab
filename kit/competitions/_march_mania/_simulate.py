"""Made-up files in today's format, with both genders."""

import numpy as np
import pandas as pd

from ._files import GAMES, SELECTION_DAY, TOURNAMENT_DAY

_FIRST_IDS = {"M": 1101, "W": 3101}
_REGIONS = "WXYZ"
_SPREAD, _MEMORY, _HOME_COURT, _LUCK = 9.0, 0.85, 3.5, 11.0  # in points
_GAME_DAYS = 30
_SYSTEMS = 60  # that rank the teams, each week


def simulate(seasons: range, teams: int, field: int, details: bool, seed: int) -> dict[str, pd.DataFrame]:
    """The files by name. The last season's bracket is drawn, but not yet played."""
    random = np.random.default_rng(seed)
    files: dict[str, pd.DataFrame] = {}
    pairs = {}
    for prefix, first_id in _FIRST_IDS.items():
        ids = first_id + np.arange(teams)
        files |= {
            f"{prefix}{name}.csv": table for name, table in _one_gender(seasons, ids, field, details, random).items()
        }
        pairs[prefix] = [f"{ids[low]}_{ids[high]}" for low, high in zip(*np.triu_indices(teams, 1), strict=True)]
    for stage, asked in (("Stage1", seasons[-3:-1]), ("Stage2", seasons[-1:])):
        rows = [f"{season}_{pair}" for own in pairs.values() for season in asked for pair in own]
        files[f"SampleSubmission{stage}.csv"] = pd.DataFrame({"ID": rows, "Pred": 0.5})
    return files


def _one_gender(
    seasons: range, ids: np.ndarray, field: int, details: bool, random: np.random.Generator
) -> dict[str, pd.DataFrame]:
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

    regular, tournament, seeds, slots, rankings = [], [], [], [], []
    labels, bracket = _bracket(field)
    for season in seasons:
        strength = _MEMORY * strength + random.normal(0, _SPREAD * np.sqrt(1 - _MEMORY**2), len(ids))
        for day in np.linspace(10, SELECTION_DAY, _GAME_DAYS).astype(int):
            home, away = random.permutation(len(ids))[: len(ids) // 2 * 2].reshape(2, -1)
            regular.append(play(season, day, home, away, hosted=True))
        rankings += _rankings(season, ids, strength, random) if details else []
        ranked = np.argsort(random.normal(-strength, _SPREAD / 3))  # the committee errs too
        filled = dict(zip(labels, ranked[:, None], strict=False))
        seeds += [(season, label, ids[team[0]]) for label, team in filled.items()]
        slots += [(season, *slot) for _, *slot in bracket]
        for stage, slot, strong, weak in bracket if season != seasons[-1] else ():
            tournament.append(play(season, TOURNAMENT_DAY + 3 * stage, filled[strong], filled[weak], hosted=False))
            filled[slot] = tournament[-1]["WTeamID"] - ids[0]

    def table(games: list[dict[str, np.ndarray]]) -> pd.DataFrame:
        return pd.DataFrame({name: np.concatenate([each[name] for each in games]) for name in games[0]})

    more = (
        {"RegularSeasonDetailedResults": _box_scores(table(regular), random), "MasseyOrdinals": table(rankings)}
        if details
        else {}
    )
    return more | {
        "Teams": pd.DataFrame({"TeamID": ids, "TeamName": [f"College {number}" for number in ids]}),
        GAMES: table(regular),
        "NCAATourneyCompactResults": table(tournament),
        "NCAATourneySeeds": pd.DataFrame(seeds, columns=["Season", "Seed", "TeamID"]),
        "NCAATourneySlots": pd.DataFrame(slots, columns=["Season", "Slot", "StrongSeed", "WeakSeed"]),
    }


def _rankings(
    season: int, ids: np.ndarray, strength: np.ndarray, random: np.random.Generator
) -> list[dict[str, np.ndarray]]:
    """Each system sees the teams' true strengths through noise of its own."""
    seen = strength[None] + random.normal(0, _SPREAD / 3, (_SYSTEMS, len(ids)))
    columns = {
        "SystemName": np.array([f"S{number:02}" for number in range(_SYSTEMS)], object).repeat(len(ids)),
        "TeamID": np.tile(ids, _SYSTEMS),
        "OrdinalRank": 1 + np.argsort(np.argsort(-seen)).ravel(),
    }
    days = range(TOURNAMENT_DAY - 1, 60, -7)
    return [{"Season": np.full(seen.size, season), "RankingDayNum": np.full(seen.size, day), **columns} for day in days]


def _box_scores(games: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """They add up to the scores, and both sides have about the same possessions."""
    pace, size = random.normal(68, 4, len(games)), len(games)
    for side in "WL":
        threes, rebounds, turnovers = (random.poisson(mean, size) for mean in (6, 10, 12))
        free = 2 * random.poisson(5, size) + (games[f"{side}Score"] - 3 * threes) % 2
        made, tried = (games[f"{side}Score"] - free - threes) // 2, free + random.poisson(5, size)
        shots = np.maximum(pace + rebounds - turnovers - tried / 2, made).astype(int)
        counts = {
            "FGM": made,
            "FGA": shots,
            "FGM3": threes,
            "FGA3": 3 * threes,
            "FTM": free,
            "FTA": tried,
            "OR": rebounds,
        }
        others = {"DR": 24, "Ast": 13, "TO": 0, "Stl": 6, "Blk": 3, "PF": 17}
        counts |= {name: random.poisson(mean, size) if mean else turnovers for name, mean in others.items()}
        games = games.assign(**{side + name: values for name, values in counts.items()})
    return games


def _bracket(field: int) -> tuple[list[str], list[tuple[int, str, str, str]]]:
    """The seeds from best to worst; and each game's round, its slot, and what fills it. The last seeds play in."""
    size = 2 ** (field.bit_length() - 1)
    labels = [f"{region}{seed:02}" for seed in range(1, size // 4 + 1) for region in _REGIONS]
    direct, shared = labels[: 2 * size - field], labels[2 * size - field :]
    games = [(0, label, f"{label}a", f"{label}b") for label in shared]
    left, stage = {region: [label for label in labels if label[0] == region] for region in _REGIONS}, 1
    while len(left["W"]) > 1:
        for region, sides in left.items():
            left[region] = [f"R{stage}{region}{at + 1}" for at in range(len(sides) // 2)]
            games += [(stage, slot, sides[at], sides[-1 - at]) for at, slot in enumerate(left[region])]
        stage += 1
    games += [(stage, f"R{stage}{one}{other}", left[one][0], left[other][0]) for one, other in ("WX", "YZ")]
    games.append((stage + 1, f"R{stage + 1}CH", f"R{stage}WX", f"R{stage}YZ"))
    return [*direct, *(label + side for label in shared for side in "ab")], games
