"""Scores other values of the constants that were chosen on data, always on matches before the benchmarks' windows.

Run it with the names of some trials, or none for all. `boards.py` and `careers.py` take `--tune` for theirs, and
`kalman.py` for its peers'.
"""

import sys
import warnings
from collections.abc import Callable
from unittest.mock import patch

import pandas as pd
import seasons
from measure import data

import kit

MARCH = "kit.competitions._march_mania."


def show(name: str, values: list[object], score: Callable[[object], float]) -> None:
    """The kit's own value comes first."""
    print(f"{name}: " + ", ".join(f"{value} {score(value):.5f}" for value in values), flush=True)


def show_patched(target: str, values: list[object], score: Callable[[], float]) -> None:
    def with_value(value: object) -> float:
        with patch(target, value):
            return score()

    show(target.rpartition(".")[2], values, with_value)


def early_rps(model: kit.Model) -> float:
    past = kit.backtest(data("football", "premier-league"), model, start="1997-07-01", end="2006-06-30", progress=False)
    return past.losses().iloc[:, 0].mean()


def ratings() -> None:
    show("Elo's initial_spread, RPS", [0.2, 0.1, 0.4, 0.8], lambda value: early_rps(kit.Elo(initial_spread=value)))
    show("relational's size, RPS", [3, 2, 5], lambda value: early_rps(kit.Relational(size=value)))
    show("relational's years, RPS", [5, 3, 8], lambda value: early_rps(kit.Relational(years=value)))


def odds() -> None:
    def log_loss() -> float:
        results = [data("football", league) for league in seasons.ENGLAND]
        past = kit.backtest(results, start="2013-07-01", end="2019-06-30", refit=False, progress=False)
        return past.losses("log-loss")["kalman"].mean()

    show_patched("kit.models._odds._METHOD", ["power", "shin", "normalised"], log_loss)


def march() -> None:
    def brier() -> float:
        past = kit.competitions.MarchMania(data("march-mania", "2026"), progress=False).backtest(2003, 2010)
        return past.losses()["kit"].mean()

    show_patched(MARCH + "_strengths._ROUT", [22, 15, 30], brier)
    show_patched(MARCH + "_strengths._PRIOR_GAMES", [4, 2, 8], brier)
    show_patched(MARCH + "_forecaster._NARROW_WIN", [5, 0.1, 10], brier)
    show_patched(MARCH + "_forecaster._SEASONS_BACK", [24, 10], brier)


def tables() -> None:
    def coverage() -> float:
        matches = kit.read_results([data("football", league) for league in seasons.GERMANY]).matches
        rows = pd.DataFrame(seasons.covered(kit.Kalman(), matches, first=2002))
        return rows["kit"].sum() / rows["teams"].sum()

    show_patched("kit.tournaments._doubt._LASTING", [0.6, 0.0, 1.0], coverage)


def pitch() -> None:
    events = kit.pitch.read_events(data("wyscout"))

    def error(*settings: object, **named: object) -> float:
        model, window = kit.pitch.Model(*settings, **named), {"start": "2017-11-01", "end": "2017-12-31"}
        return kit.pitch.backtest(events, model, **window, games=2000, progress=False).losses().iloc[:, 0].mean()

    show("softening, squared error", [25, 12, 40], lambda value: error(kit.pitch.Poles(softening=value)))
    for name, usual in (("fields", 2), ("shots", 2), ("finishing", 60)):
        values = [usual, usual / 3, 3 * usual]
        show(name, values, lambda value, name=name: error(shrinkage=kit.pitch.Shrinkage(**{name: value})))


if __name__ == "__main__":
    warnings.simplefilter("ignore", kit.KitWarning)
    trials = {trial.__name__: trial for trial in (ratings, odds, march, tables, pitch)}
    for name in sys.argv[1:] or trials:
        trials[name]()
