"""League tables and brackets

Coverage is the share of teams whose final points fell within `points_low` and `points_high`, over the complete seasons
that start in odd years from 2001; the method was settled on even ones, after one look at these. A model is fitted once
on earlier matches, and then updated to each cut. Independent matches are the same forecasts without the draw of
strengths. The rival in speed draws strengths and Poisson goals in NumPy, and sorts by points, difference and goals.
"""

import sys
import tempfile
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from measure import PEERS, data, heading, kit_command, report, run, warm_seconds

import kit
from kit.tournaments import Bracket

sys.path.append(str(PEERS))
from numpy_seasons import final_places

SIDES = ["home_team", "away_team"]
FIRST_SEASON, RUNS = 2001, 100_000
ENGLAND, GERMANY = ["premier-league", "championship", "league-one"], ["bundesliga", "bundesliga-2"]


def seasons(matches: pd.DataFrame, year: int) -> Iterator[pd.DataFrame]:
    """Those leagues' seasons that were one whole double round robin."""
    own = matches[matches["date"].between(f"{year}-07-01", f"{year + 1}-06-30")]
    for _, season in own.groupby("league", observed=True):
        teams = season["home_team"].nunique()
        if len(season) == teams * (teams - 1) and not season.duplicated(SIDES).any():
            yield season


def final_points(season: pd.DataFrame) -> pd.Series:
    lead = np.sign(season["home_score"] - season["away_score"])
    points = pd.concat([(sign * lead).map({1: 3, 0: 1, -1: 0}) for sign in (1, -1)])
    return points.groupby(np.concatenate([season[side].str.casefold().to_numpy(object) for side in SIDES])).sum()


def covered(model: kit.Model, matches: pd.DataFrame, first: int = FIRST_SEASON) -> Iterator[dict[str, object]]:
    since = pd.Timestamp(f"{first}-07-01")
    model.fit(matches[matches["date"] < since], progress=False)
    for year, cut in product(range(first, 2025, 2), ("before the season", "New Year")):
        until = pd.Timestamp(f"{year + 1}-01-01" if cut == "New Year" else f"{year}-07-01")
        if len(new := matches[(matches["date"] >= since) & (matches["date"] < until)]):
            model.update(new)
        since = until
        for season in seasons(matches, year):
            fixtures = season.loc[season["date"] >= until, ["date", *SIDES, "league"]]
            inside = {}
            for name, factor in (("kit", 1), ("independent", 0)):
                with patch("kit.tournaments._doubt._LOGITS_PER_SD", 1.7 if factor else np.inf):
                    found = kit.simulate_season(model, fixtures, season_from=f"{year}-07-01", runs=2000, allow_new=True)
                table = found.table.set_index(found.table["team"].str.casefold())
                inside[name] = final_points(season)[table.index].between(table["points_low"], table["points_high"])
            yield {"cut": cut, "teams": len(table)} | {name: own.sum() for name, own in inside.items()}


def coverage() -> None:
    england, germany = (kit.read_results([data("football", own) for own in names]) for names in (ENGLAND, GERMANY))
    europe = kit.read_results(data("europe"))
    for what, model, sources in (
        ("`europe`, goals alone", kit.Kalman(), [europe]),
        ("England and Germany, with odds", kit.Kalman(), [england, germany]),
        ("Germany, Elo", kit.Elo(), [germany]),
    ):
        rows = pd.DataFrame([row for results in sources for row in covered(model, results.matches)])
        for cut, own in rows.groupby("cut"):
            ours, independent = own[["kit", "independent"]].sum() / own["teams"].sum()
            title = f"80% interval, {what}, from {cut}, {len(own)} seasons"
            report(
                title, f"{ours:.1%}", f"independent matches {independent:.1%}", "", "77% to 88%", 0.77 <= ours <= 0.88
            )


def speed(folder: Path) -> None:
    results = kit.simulate_league(teams=20, seasons=6)
    model, fixtures = kit.Kalman().fit(results[:-380], progress=False), results[-380:][["date", *SIDES]]
    start = f"{fixtures['date'].min():%Y-%m-%d}"
    means = model.predict(fixtures, details=True)[["expected_home_score", "expected_away_score"]].to_numpy()
    sides = model.teams_.index(fixtures[SIDES].to_numpy().ravel()).reshape(-1, 2)
    ours = warm_seconds(lambda: kit.simulate_season(model, fixtures, season_from=start, runs=RUNS), 3)
    theirs = warm_seconds(lambda: final_places(sides, means, RUNS), 1)
    what = f"{RUNS:,} seasons of 20 teams on a {kit.runtime().accelerator.upper()}, warm"
    report(what, f"{ours:.2f} s", f"NumPy {theirs:.2f} s", f"{theirs / ours:.1f}x", ">= 3x", theirs >= 3 * ours)
    model.save(folder / "model.kit")
    fixtures.to_csv(folder / "fixtures.csv", index=False)
    for runs in (RUNS, 10 * RUNS):
        arguments = folder / "model.kit", folder / "fixtures.csv", "--season-from", start, "--runs", runs
        whole = run(kit_command("simulate", *arguments, cached=False))
        report(f"`kit simulate`, {runs:,} seasons, first time", whole.cost, "", "", "< 1 GB", whole.gigabytes < 1)


def brackets() -> None:
    slots = pd.read_csv(data("march-mania", "2026", "MNCAATourneySlots.csv")).query("Season == 2026")
    bracket = Bracket({slot: (one, other) for _, slot, one, other in slots.itertuples(index=False)})
    random, size = np.random.default_rng(0), len(bracket.entries)
    strengths = random.normal(size=size)
    beats, teams = 1 / (1 + np.exp(strengths - strengths[:, None])), np.arange(size)[:, None].repeat(RUNS, axis=1)
    champions = np.bincount(bracket.play(beats, teams, random)[-1, 0], minlength=size) / RUNS
    exact = bracket.chances(beats)[:, -1]
    worst = np.max(np.abs(champions - exact) / np.sqrt(exact * (1 - exact) / RUNS + RUNS**-2.0))
    ours, theirs = (
        warm_seconds(own, 3) for own in (lambda: bracket.chances(beats), lambda: bracket.play(beats, teams, random))
    )
    what, result = f"exact bracket of {size} teams", f"at most {worst:.1f} standard errors apart"
    report(what, f"{1e3 * ours:.2f} ms", f"{RUNS:,} runs {1e3 * theirs:.0f} ms", result, "equal", worst < 4)


if __name__ == "__main__":
    warnings.simplefilter("ignore", kit.KitWarning)
    heading()
    coverage()
    with tempfile.TemporaryDirectory() as folder:
        speed(Path(folder))
    brackets()
