"""The forecasts that main.py blends."""

from pathlib import Path

import pandas as pd

import kit

RECENT_MATCHES = 400  # about a season


def long_and_short_memory(results: pd.DataFrame, fixtures: Path) -> dict[str, pd.DataFrame]:
    histories = {"all seasons": results, "recent": results.tail(RECENT_MATCHES)}
    return {name: kit.Elo().fit(history).predict(fixtures) for name, history in histories.items()}
