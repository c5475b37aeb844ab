"""Career paths

The goalies whose id is a multiple of three are held out; the settings were chosen on the others, to whom the chain is
fitted. Log loss covers the held-out moves between leagues that the others played in, and the baseline is the better of
add-one counts by league, and by league and age. Calibration covers each season at 17 to 23, before any in the NHL, of
held-out goalies who were at least 29 when the data ends, in thirds by forecast. pymdptoolbox solves one age at a time,
which is its fastest way; building its matrices is not timed. The large files are drawn from a planted chain of 300
leagues, in EliteProspects' layout, with second leagues, tournaments and blank seasons.
"""

import contextlib
import io
import json
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from mdptoolbox.mdp import FiniteHorizon
from measure import data, heading, kit_command, race, report, warm_seconds

import kit
from kit import careers
from kit.tables import write_table

LEAGUES, AGES, YOUNGEST, LAST_SEASON = 300, 30, 14, 2024


def next_season(chain: careers.Chain, held_out: pd.DataFrame) -> None:
    outcomes = chain.matrix(18).columns
    moves = held_out.dropna()
    origin, outcome = outcomes.get_indexer(moves["league"]), outcomes.get_indexer(moves["next_league"])
    known = (origin >= 0) & (outcome >= 0)
    cells = (
        moves["age"].clip(chain.ages[0], chain.ages[-1]).to_numpy()[known] - chain.ages[0],
        origin[known],
        outcome[known],
    )

    def loss(weights: np.ndarray) -> float:
        return -np.log((weights / weights.sum(-1, keepdims=True))[cells]).mean()

    counts = np.stack([chain.counts(age) for age in chain.ages])
    ours = loss(np.stack([chain.chances(age) for age in chain.ages]))
    theirs = min(loss(counts + 1), loss(np.broadcast_to(counts.sum(0) + 1, counts.shape)))
    what = f"next-season log loss, {known.sum():,} of {len(moves):,} held-out moves"
    gain = 1 - ours / theirs
    report(what, f"{ours:.3f}", f"add-one {theirs:.3f}", f"{gain:.0%} lower", ">= 10%", gain >= 0.1)


def calibration(chain: careers.Chain, held_out: pd.DataFrame) -> None:
    there = (held_out["league"] == "NHL").groupby(held_out["player"])
    seasons = held_out.assign(reached=there.transform("any"))[~there.cummax()]
    is_settled = chain.careers.last_season - (seasons["season"] - seasons["age"]) >= 29
    rates = careers.transitions(chain, None, "NHL", ever=True, by="age", age=range(17, 24)).table
    rates = rates.rename(columns={"from": "league"}).assign(age=rates["group"].astype(int))
    starts = seasons[is_settled].merge(rates, on=["league", "age"])
    for third, part in starts.groupby(
        pd.qcut(starts["probability"], 3, ["lowest", "middle", "highest"]), observed=True
    ):
        said, low, high, seen = part[["probability", "low", "high", "reached"]].mean()
        # One player's seasons share their outcome.
        error = np.sqrt(((part["reached"] - seen).groupby(part["player"]).sum() ** 2).sum()) / len(part)
        what = f"chance of reaching the NHL, {third} third: {len(part)} seasons of {part['player'].nunique()} players"
        ours, theirs = f"{said:.1%} ({low:.0%} to {high:.0%})", f"observed {seen:.1%}, standard error {error:.1%}"
        report(what, ours, theirs, f"{100 * (said - seen):+.1f} points", "within the interval", low <= seen <= high)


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
    goalies = pd.read_csv(data("hockey", "goalies.csv"))
    is_held_out = goalies["id"] % 3 == 0
    chain, held_out = careers.fit_chain(goalies[~is_held_out]), careers.read_careers(goalies[is_held_out]).seasons
    next_season(chain, held_out)
    calibration(chain, held_out)
    solver()
    with tempfile.TemporaryDirectory() as folder:
        scale(Path(folder), 250_000, seconds=3, gigabytes=None, rounds=5)
        scale(Path(folder), 2_500_000, seconds=20, gigabytes=2, rounds=3)


if __name__ == "__main__":
    heading()
    main()
