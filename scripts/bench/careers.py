"""Career paths

Players whose id is a multiple of three are held out. The kit's constants were chosen by cross-validation on the other
goalies, with tennis and simulated careers in view (`--tune` varies them). Each rival is the best of a grid, by
cross-validation on the other players (`peers/next_league.py`). In tennis a "league" is a band of the ATP ranking. Log
loss covers held-out moves between leagues that the others played in. Intervals are 95%, paired, with a player's seasons
as one draw. The chance of reaching the NHL is checked on each third of the goalies in turn: their seasons at 17 to 23,
before any in the NHL, if they were 29 or more when the data ends. The kit also learns from younger goalies, who cannot
be checked, so one row leaves them out. Its rival is the share of such players of that age and league who got there,
shrunk toward that of the age. pymdptoolbox solves one age at a time, its fastest way; building its matrices is not
timed. The large files are drawn from a planted chain of 300 leagues, in EliteProspects' layout.
"""

import contextlib
import io
import json
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from mdptoolbox.mdp import FiniteHorizon
from measure import data, heading, kit_command, paired, race, report, report_gain, warm_seconds
from peers.next_league import CANDIDATES

import kit
from kit import careers
from kit.careers import _regression
from kit.tables import write_table

LEAGUES, AGES, YOUNGEST, LAST_SEASON = 300, 30, 14, 2024
SETTLED_AGE = 29  # hardly a goalie first reaches the NHL later


class Split(NamedTuple):
    """A chain, and the seasons of players whom it has not seen."""

    chain: careers.Chain
    held_out: pd.DataFrame

    def by_age(self, of: str) -> np.ndarray:
        return np.stack([getattr(self.chain, of)(age) for age in self.chain.ages])

    def losses(self, chances: np.ndarray) -> pd.Series:
        """Of each held-out move, by player."""
        ages, outcomes = self.chain.ages, pd.Index([*self.chain.careers.states, "(exit)"])
        moves = self.held_out[self.held_out["league"].isin(outcomes) & self.held_out["next_league"].isin(outcomes)]
        age = moves["age"].clip(ages[0], ages[-1]).to_numpy() - ages[0]
        cells = age, outcomes.get_indexer(moves["league"]), outcomes.get_indexer(moves["next_league"])
        return pd.Series(-np.log(chances[cells]), moves["player"])


def splits(table: pd.DataFrame, folds: pd.Series) -> Iterator[Split]:
    for fold in sorted(set(folds)):
        chain = careers.fit_chain(table[folds != fold])
        yield Split(chain, careers.read_careers(table[folds == fold], last_season=chain.careers.last_season).seasons)


def training_splits(table: pd.DataFrame) -> list[Split]:
    training = table[table["id"] % 3 != 0]
    return list(splits(training, training["id"] // 3 % 3))


def tennis() -> pd.DataFrame:
    """Each player's seasons on the ATP tour, in the band of his median rank."""
    files = sorted(data("tennis-atp").glob("*.gz"))
    matches = pd.concat(pd.read_csv(path).assign(season=int(path.name.partition(".")[0][-4:])) for path in files)
    sides = [
        matches[["season", f"{side}_id", f"{side}_age", f"{side}_rank"]].set_axis(
            ["season", "id", "age", "rank"], axis=1
        )
        for side in ("winner", "loser")
    ]
    seasons = pd.concat(sides).dropna().groupby(["id", "season"], as_index=False).median()
    born = (seasons["season"] - seasons["age"]).groupby(seasons["id"]).transform("median").round()
    band = pd.cut(seasons["rank"], [0, 20, 50, 100, 150, 200, 300, 500, 1000, np.inf]).astype(str)
    return seasons[["id", "season"]].assign(born=born, league=band)


def next_season(sport: str, table: pd.DataFrame) -> None:
    test, tuning = next(splits(table, table["id"] % 3)), training_splits(table)
    ours = test.losses(test.by_age("chances"))
    what = f"{sport}: next-season log loss, {len(ours):,} of {len(test.held_out.dropna()):,} held-out moves"
    for name, candidates in CANDIDATES.items():
        best = min(candidates, key=lambda rival: sum(own.losses(rival(own.by_age("counts"))).sum() for own in tuning))
        theirs = test.losses(best(test.by_age("counts")))
        gap = paired(ours.to_numpy() - theirs.to_numpy(), ours.index)
        report_gain(what, f"{ours.mean():.3f}", f"{name} {theirs.mean():.3f}", gap, "lower", gap.mean < 0, digits=3)


def starts(seasons: pd.DataFrame, last_season: int) -> pd.DataFrame:
    """The young seasons, before any in the NHL, of players for whom it is settled whether they `reached` it."""
    there = (seasons["league"] == "NHL").groupby(seasons["player"])
    is_settled = last_season - (seasons["season"] - seasons["age"]) >= SETTLED_AGE
    return seasons.assign(reached=1.0 * there.transform("any"))[
        ~there.cummax() & is_settled & seasons["age"].between(17, 23)
    ]


def reach_forecasts(split: Split) -> pd.DataFrame:
    """The held-out starts, with the kit's `probability` and the rival's `share`."""
    own = split.chain.careers
    rates = careers.transitions(split.chain, None, "NHL", ever=True, by="age", age=range(17, 24)).table
    rates = rates.rename(columns={"from": "league"}).assign(age=rates["group"].astype(int))
    past = starts(own.seasons, own.last_season)
    cell, of_age = past.groupby(["league", "age"])["reached"], past.groupby("age")["reached"].mean()
    others, all_others = cell.transform("sum") - past["reached"], cell.transform("size") - 1
    strength = min(  # by leave-one-out
        2 ** np.arange(9),
        key=lambda k: (((others + k * past["age"].map(of_age)) / (all_others + k) - past["reached"]) ** 2).sum(),
    )
    table = starts(split.held_out, own.last_season).merge(rates, on=["league", "age"])
    seen = table.join(cell.agg(["sum", "size"]), on=["league", "age"]).fillna({"sum": 0, "size": 0})
    return table.assign(share=(seen["sum"] + strength * table["age"].map(of_age)) / (seen["size"] + strength))


def calibration(goalies: pd.DataFrame) -> None:
    alike = goalies[goalies["BirthYear"] <= careers.read_careers(goalies).last_season - SETTLED_AGE]
    table, of_alike = (
        pd.concat(map(reach_forecasts, splits(own, own["id"] % 3)), ignore_index=True) for own in (goalies, alike)
    )
    thirds = pd.qcut(table["probability"], 3, ["the lowest third", "the middle third", "the highest third"])
    parts = [("all forecasts", table), *table.groupby(thirds, observed=True)]
    for name, part in [*parts, ("fitted without the younger goalies", of_alike)]:
        said, seen = part[["probability", "reached"]].mean()
        lean = paired(100 * (part["probability"] - part["reached"]), part["player"])
        what = f"chance of reaching the NHL, {name}: {len(part):,} seasons of {part['player'].nunique()} players"
        report(what, f"{said:.1%}", f"observed {seen:.1%}", f"in points, {lean.text(1)}")
    ours, theirs = ((table[column] - table["reached"]) ** 2 for column in ("probability", "share"))
    gap = paired(ours - theirs, table["player"])
    report_gain("their Brier score", f"{ours.mean():.4f}", f"shrunk shares {theirs.mean():.4f}", gap)


def tune(tables: dict[str, pd.DataFrame]) -> None:
    """Each constant of the regression at half, once and twice its value, by cross-validation on training players."""
    constants = [name for name in vars(_regression) if name.endswith(("_WEIGHT", "_SHARE", "_SPREAD", "_YEARS"))]
    for constant in constants:
        chosen = getattr(_regression, constant)
        for value in (chosen / 2, chosen, (1 + chosen) / 2 if constant.endswith("_SHARE") else 2 * chosen):
            setattr(_regression, constant, value)
            losses = {
                sport: pd.concat([own.losses(own.by_age("chances")) for own in training_splits(table)]).mean()
                for sport, table in tables.items()
            }
            print(f"{constant} = {value}:", ", ".join(f"{sport} {loss:.4f}" for sport, loss in losses.items()))
        setattr(_regression, constant, chosen)


def solver() -> None:
    random = np.random.default_rng(0)
    chances = random.dirichlet(np.full(LEAGUES + 1, 0.3), (AGES, LEAGUES))
    allowed, goal = random.random((AGES, LEAGUES, LEAGUES)) < 0.5, np.zeros(LEAGUES, bool)
    rewards = random.normal(size=(LEAGUES, LEAGUES + 1))

    def solve() -> careers.Plan:
        return careers.solve(chances.__getitem__, allowed.__getitem__, rewards, goal, AGES, 0.9)

    ours, plan = warm_seconds(solve, rounds=9), solve()
    theirs, values, equal = 0.0, np.zeros(LEAGUES + 1), True
    moves, earned = np.zeros((LEAGUES + 1,) * 3), np.zeros((LEAGUES + 1,) * 2)
    moves[:, -1, -1] = 1  # the exit
    for age in reversed(range(AGES)):
        moves[-1, :-1], earned[:-1, -1] = chances[age], (chances[age] * rewards).sum(1)  # aiming for nothing
        for aim in range(LEAGUES):
            moves[aim, :-1] = (1 - chances[age, :, aim, None]) * chances[age]
            moves[aim, :-1, aim] += chances[age, :, aim]
            earned[:-1, aim] = np.where(allowed[age, :, aim], (moves[aim, :-1] * rewards).sum(1), -1e9)
        with contextlib.redirect_stdout(io.StringIO()):
            toolbox = FiniteHorizon(moves, earned, 0.9, 1, values)
        start = time.perf_counter()
        toolbox.run()
        theirs += time.perf_counter() - start
        values = toolbox.V[:, 0]
        equal &= (
            np.allclose(values[:-1], plan.values[age], 0, 1e-10)
            and (toolbox.policy[:-1, 0] == plan.aims[age] % (LEAGUES + 1)).all()
        )
    result = f"{theirs / ours:.0f}x; values and policy {'equal' if equal else 'differ'}"
    what = f"solve, {LEAGUES} leagues x {AGES} ages"
    met = equal and theirs >= 10 * ours
    report(what, f"{1000 * ours:.0f} ms", f"pymdptoolbox {1000 * theirs:.0f} ms", result, ">= 10x, equal", met)


def planted_chain() -> np.ndarray:
    """Players move to leagues of about their own rank. League 0 is the best, and the last column the exit."""
    ranks = np.arange(LEAGUES)
    weights = np.exp(-np.abs(ranks - 0.7 * ranks[:, None]) / 12) * np.random.default_rng(1).gamma(
        0.5, size=(LEAGUES, LEAGUES)
    )
    moving = 0.45 * weights / weights.sum(1, keepdims=True) + 0.45 * np.eye(LEAGUES)
    return np.column_stack([moving, np.full(LEAGUES, 0.1)])


def draw_careers(chances: np.ndarray, rows: int) -> pd.DataFrame:
    random = np.random.default_rng(2)
    player = np.arange(rows // 6)
    birth, state = (
        random.integers(1970, LAST_SEASON - YOUNGEST, len(player)),
        random.integers(50, LEAGUES, size=len(player)),
    )
    state[::10] = 100  # a busy start, whose chance can be checked
    steps, seasons = (chances.cumsum(1) + np.arange(LEAGUES)[:, None]).ravel(), []
    for age in range(YOUNGEST, YOUNGEST + AGES):
        seasons.append(
            pd.DataFrame({"id": player, "BirthYear": birth[player], "year": birth[player] + age, "state": state})
        )
        state = np.searchsorted(steps, state + random.random(len(state))) - state * (LEAGUES + 1)
        goes_on = (state < LEAGUES) & (birth[player] + age < LAST_SEASON)
        player, state = player[goes_on], state[goes_on]
    main = pd.concat(seasons).assign(GP=lambda table: random.integers(20, 70, len(table)))
    extra = main.sample(frac=0.4, random_state=0).assign(
        GP=5, state=lambda table: random.integers(LEAGUES + 100, size=len(table))
    )
    table = pd.concat([main, extra]).sort_values(["id", "year"], kind="stable").head(rows)
    names = pd.Index([f"League {rank}" for rank in range(LEAGUES)] + ["WJC-20"] * 100)
    season = (table["year"] * 100 + (table["year"] + 1) % 100).astype("Int64").mask(table["GP"] == 5)
    columns = {"Season": season, "Team": names[table["state"]] + " Club", "League": names[table["state"]]}
    return table[["id", "BirthYear"]].assign(**columns, GP=table["GP"], GAA=random.integers(150, 400, len(table)) / 100)


def scale(folder: Path, rows: int, seconds: float, gigabytes: float | None, rounds: int) -> None:
    chances, path = planted_chain(), folder / "careers.csv"
    table = draw_careers(chances, rows)
    write_table(table, path)
    command = kit_command("careers", "recommend", path, "--league", "League 100", "--age", YOUNGEST)
    (ours,) = race([*command, "--target", "League 1", "--json"], rounds=rounds)
    target = f"< {seconds} s" + (f", < {gigabytes} GB" if gigabytes else "")
    met = ours.seconds < seconds and ours.gigabytes < (gigabytes or np.inf)
    what = f"`kit careers recommend`, {len(table):,} rows, whole process"
    report(what, f"{ours.seconds:.1f} s, {ours.gigabytes:.2f} GB", "", "", target, met)

    truth = np.zeros(LEAGUES)
    for _ in range(AGES - 1):
        truth = chances[:, :-1] @ np.where(np.arange(LEAGUES) == 1, 1, truth)
    answer = json.loads(ours.output)
    said, (low, high) = answer["observed_chance"], answer["observed_interval"]
    found, planted = f"{said:.1%} ({low:.1%} to {high:.1%})", f"planted {truth[100]:.1%}"
    off = f"{100 * (said - truth[100]):+.1f} points"
    report("its `observed_chance`", found, planted, off, "within the interval", low <= truth[100] <= high)


def main() -> None:
    warnings.simplefilter("ignore", kit.KitWarning)
    tables = {"goalies": pd.read_csv(data("hockey", "goalies.csv")), "tennis": tennis()}
    if sys.argv[1:] == ["--tune"]:
        tune(tables | {"simulated": careers.simulate_careers(1000).rename(columns={"player": "id"})})
        return
    heading()
    for sport, table in tables.items():
        next_season(sport, table)
    calibration(tables["goalies"])
    solver()
    with tempfile.TemporaryDirectory() as folder:
        scale(Path(folder), 250_000, seconds=3, gigabytes=None, rounds=5)
        scale(Path(folder), 2_500_000, seconds=20, gigabytes=2, rounds=3)


if __name__ == "__main__":
    main()
