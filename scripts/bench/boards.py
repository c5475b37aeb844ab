"""Blends from public scores

The default blend of each task's first 12,000 test rows, from scores that are cut to five decimals. Tasks are the seven
of `members/` and seven more (`scripts/bench/tasks.py`), under each log loss or squared error that suits them. Boards
have 300, 1,000 or 3,000 rows: 20 drawn at random, and the first rows, which is a split by time in six tasks. By default
the kit is told nothing; it may be told the board's size, or its size and split. A cell is one task, metric, size, split
and telling. Gains are percent of the private loss of the publicly best member. The baseline is, for each task, the best
in hindsight of that member, a plain mean, a mean of the best three and exponential weights. Intervals are paired, 95%,
and cover the draw of the board alone, or for the first rows that of the tasks. "Behind both" is against the worse of
that member and exponential weights. The method was designed with both training and test rows in view; `--tune` varies
its constants on the training rows.
"""

import itertools
import sys
import warnings

import numpy as np
import pandas as pd
import tasks
from measure import heading, paired, report, report_gain, workers

import kit
from kit.blending._methods import _leaderboard
from kit.submissions import losses

ROWS, SIZES, SEEDS = 12_000, (300, 1000, 3000), 20
RIVALS = ["best member", "plain mean", "mean of three", "exponential"]
MAIN = [(name, "log-loss" if name in ("votes", "diamond-cuts") else "rmse") for name in tasks.MEMBERS]
MAIN += [("diamond-prices", "rmsle")]
CELLS = [
    *MAIN,
    *itertools.product(["football", "nba-wins", "rare-events", "uneven-classes"], ["log-loss"]),
    *itertools.product(["votes", "diamond-cuts", "football"], ["brier"]),
    *itertools.product(["diamond-cuts", "football"], ["rps"]),
    *itertools.product(["nba-points", "international-goals", "claims"], ["rmse"]),
    *itertools.product([name for name, metric in MAIN if metric == "rmse"], ["r2"]),
    ("diamond-grades", "mse"),
    ("international-goals", "rmsle"),
]


def score(forecasts: np.ndarray, truth: np.ndarray, metric: str) -> float:
    if metric in ("log-loss", "brier", "rps"):
        chances = np.column_stack([1 - forecasts, forecasts]) if forecasts.ndim == 1 else forecasts
        return getattr(losses, metric.replace("-", "_"))(chances, np.eye(chances.shape[1])[truth]).mean()
    squares = np.mean((np.log1p(forecasts) - np.log1p(truth) if metric == "rmsle" else forecasts - truth) ** 2)
    return {"mse": squares, "r2": 1 - squares / truth.var()}.get(metric, squares**0.5)


def runs(name: str, metric: str, part: str = "test", seeds: int = SEEDS) -> list[dict]:
    warnings.simplefilter("ignore", kit.KitWarning)
    task = tasks.load(name)
    values, truth = getattr(task, part)[:, :ROWS].astype(float), getattr(task, f"{part}_truth")[:ROWS]
    members = [pd.DataFrame(own).reset_index(names="id") for own in values]
    found = []
    for size, seed in itertools.product(SIZES, [None, *range(seeds)]):
        split = "time" if seed is None else "random"
        public = (np.arange(len(truth)) if seed is None else np.random.default_rng(seed).permutation(len(truth))) < size
        scores = np.array([np.trunc(1e5 * score(own[public], truth[public], metric)) / 1e5 for own in values])
        ranking = -scores if metric == "r2" else scores

        def private(forecasts: np.ndarray, rows: np.ndarray = ~public) -> float:
            own = score(forecasts[rows], truth[rows], metric)
            return 1 - own if metric == "r2" else own

        rivals = {
            "best member": private(values[ranking.argmin()]),
            "exponential": private(np.tensordot(kit.exponential_weights(ranking), values, 1)),
            "plain mean": private(values.mean(axis=0)),
            "mean of three": private(values[ranking.argsort()[:3]].mean(axis=0)),
        }
        tellings = {"both": {"public_rows": size, "public_split": split}, "size": {"public_rows": size}, "nothing": {}}
        for told, options in tellings.items():
            blended = kit.blend(members, scores, metric=metric, **options)
            forecasts = blended.submission.iloc[:, 1:].to_numpy().squeeze()
            predicted = blended.predicted_score or (np.nan, np.nan)
            missed_by = abs(predicted[0] - score(forecasts[public], truth[public], metric)) / predicted[1]
            doubted = blended.weights["remark"].str.contains("does not fit|swapped").any() or "not fit" in str(blended)
            cell = {"task": name, "metric": metric, "size": size, "split": split, "seed": seed or 0, "told": told}
            found.append(cell | rivals | {"kit": private(forecasts), "missed_by": missed_by, "doubted": doubted})
    return found


def all_runs(cells: list[tuple[str, str]], part: str = "test", seeds: int = SEEDS) -> pd.DataFrame:
    for name, _ in cells:
        tasks.load(name)
    with workers() as pool:
        parts = pool.map(runs, *zip(*cells, strict=True), itertools.repeat(part), itertools.repeat(seeds))
        table = pd.DataFrame(itertools.chain(*parts))
    table["behind"] = 100 * (table["kit"] / table[["best member", "exponential"]].max(axis=1) - 1)
    table[["kit", *RIVALS]] = 100 * (1 - table[["kit", *RIVALS]].div(table["best member"], axis=0))
    return table


def tune() -> None:
    """Each constant at half, once and twice its value, on training rows."""
    for constant in ("_CAUTION", "_PRIOR_PRECISION", "_DOUBLED_PRIOR_AT", "_WILD_ROWS"):
        chosen = getattr(_leaderboard, constant)
        for value in (chosen / 2, chosen, 2 * chosen):
            setattr(_leaderboard, constant, value)  # the workers are forked, and so see it
            table = all_runs(CELLS[:12], "oof", 10)
            print(f"{constant} = {value}: mean gain {table['kit'].mean():.2f}%, worst run {table['behind'].max():.2f}%")
        setattr(_leaderboard, constant, chosen)


def gains(what: str, table: pd.DataFrame, target: float | None = None) -> None:
    """The mean gain beside that of each task's strongest rival. One task can carry a mean, so the median is shown."""
    by_task = table.groupby(["task", "metric"])
    means = by_task[["kit", *RIVALS]].mean()
    strongest = by_task[RIVALS].transform("mean").to_numpy().argmax(axis=1)
    lead = table["kit"] - table[RIVALS].to_numpy()[np.arange(len(table)), strongest]
    draws = table["seed"] if table["seed"].nunique() > 1 else table["task"]
    ours, theirs = means["kit"], means[RIVALS].max(axis=1)
    if len(means) > 1:
        figures = [f"{own.mean():.2f}%, median {own.median():.2f}%" for own in (ours, theirs)]
    else:
        figures = [f"{ours.item():.2f}%", f"{means[RIVALS].idxmax(axis=1).item()} {theirs.item():.2f}%"]
    verdict = () if target is None else (f">= {target}%", ours.mean() >= target)
    report_gain(what, *figures, paired(lead, draws), *verdict, digits=2)


def main() -> None:
    table = all_runs(CELLS)
    cells = table.groupby(["task", "metric", "size", "split", "told"])
    for what, worst, most in (
        ("on average in a cell", cells["behind"].mean(), 1),
        ("in a run", cells["behind"].max(), 3),
    ):
        where = ", ".join(map(str, worst.idxmax()))
        report(f"most behind both, {what}", f"{worst.max():.2f}%", "", where, f"<= {most}%", worst.max() <= most)

    random = table[table["split"] == "random"]
    is_main = pd.MultiIndex.from_frame(random[["task", "metric"]]).isin(MAIN)
    for (size, told), own in random[is_main].query("size != 1000 and told != 'size'").groupby(["size", "told"]):
        telling = "told size and split" if told == "both" else "told nothing"
        gains(f"`members/`, random boards of {size:,}, {telling}", own, 6 if (size, told) == (3000, "both") else None)
    for (name, metric), own in random.query("size == 3000 and told == 'both'").groupby(["task", "metric"], sort=False):
        if (name, metric) in CELLS[:12]:
            gains(f"boards of 3,000, told size and split: {name}, {metric}", own)
    by_time = table.query("size == 3000 and split == 'time' and told == 'nothing'")
    gains("all tasks, the first 3,000 rows public, told nothing", by_time)

    printed = table.dropna(subset="missed_by")
    covered = (printed["missed_by"] <= 2).groupby([printed["size"], printed["told"]]).mean()
    share = (printed["missed_by"] <= 2).mean()
    what = f"the true public score within two standard errors, of {len(printed):,} printed"
    report(what, f"{share:.1%}", "", f"{covered.min():.1%} at the worst size and telling", ">= 90%", share >= 0.9)
    report(f"a correct score doubted, of {len(table):,} runs", f"{table['doubted'].sum()}", "", "")


if __name__ == "__main__":
    if sys.argv[1:] == ["--tune"]:
        tune()
    else:
        heading()
        main()
