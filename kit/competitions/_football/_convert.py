"""Any results, in the competition's layout."""

import numpy as np
import pandas as pd

from kit._messages import KitError
from kit.models import Date, Kalman
from kit.results import ResultsSource, Teams, read_results
from kit.tables import parse_date

from ._layout import FIELDS, LAGS, OUTCOMES, SIDES, history_columns

_POINTS_PER_GOAL = 5  # about the scale of the competition's ratings
_USUAL_GOALS = 2.7
_TEST_SHARE = 0.2


def convert(results: ResultsSource, test_from: Date | None = None, progress: bool = True) -> dict[str, pd.DataFrame]:
    """The competition's files by name, and `truth.csv` with the outcomes of the test rows."""
    results = read_results(results)
    matches = results.matches
    days = matches["date"].to_numpy().astype("datetime64[D]")
    start = days[int(len(days) * (1 - _TEST_SHARE))] if test_from is None else parse_date(test_from, "the test's start")
    tested = days >= start
    if tested.all() or not tested.any():
        raise KitError(f"a test from {start} leaves no {'training' if tested.any() else 'test'} match in {results}")

    rows = _rows(matches, _ratings(Kalman(odds="none").features(results, progress=progress)))
    test = rows[tested].assign(home_team_name="team home", away_team_name="team away")
    return {
        "train.csv": rows[~tested],
        "test.csv": test.drop(columns="target"),
        "sample_submission.csv": test[["id"]].assign(**dict.fromkeys(OUTCOMES, 0.333)),
        "truth.csv": test[["id", "target"]],
    }


def _ratings(forecasts: pd.DataFrame) -> np.ndarray:
    """(matches, 2), from expected goals. A sport without goals shares out a usual number by the chance to win."""
    share = (1 + forecasts["home"] - forecasts["away"]).to_numpy() / 2
    goals = forecasts.reindex(columns=["expected_home_score", "expected_away_score"]).to_numpy()
    shared_out = _USUAL_GOALS * np.column_stack([share, 1 - share])
    return (_POINTS_PER_GOAL * np.where(np.isnan(goals), shared_out, goals)).round(6)


def _rows(matches: pd.DataFrame, ratings: np.ndarray) -> pd.DataFrame:
    scores, neutral = matches[["home_score", "away_score"]].to_numpy(), matches["neutral"].to_numpy()
    league = matches.get("league", pd.Series("", matches.index)).fillna("")
    league_id = Teams(league.unique()).index(league) + 1
    # One entry for each side of each match, as that side saw it.
    seen = {
        "match_date": matches["date"].to_numpy().repeat(2),
        "is_play_home": np.where(neutral[:, None], np.nan, [[1.0, 0.0]]).ravel(),
        "is_cup": neutral.repeat(2).astype(float),
        "goal": scores.ravel(),
        "opponent_goal": scores[:, ::-1].ravel(),
        "rating": ratings.ravel(),
        "opponent_rating": ratings[:, ::-1].ravel(),
        "coach": np.full(scores.size, np.nan),
        "league_id": league_id.repeat(2).astype(float),
    }
    earlier = _earlier_entries(matches).reshape(len(matches), 2 * LAGS)
    history = {
        name: pd.api.extensions.take(seen[field], earlier[:, at], allow_fill=True)
        for field in FIELDS
        for at, name in enumerate(history_columns(field))
    }
    own = {
        "id": np.arange(len(matches)) + 1,
        "target": np.array(OUTCOMES)[1 + np.sign(scores[:, 1] - scores[:, 0]).astype(int)],
        **{f"{side}_team_name": matches[f"{side}_team"] for side in SIDES},
        "match_date": matches["date"],
        "league_name": league,
        "league_id": league_id,
        "is_cup": neutral,  # the layout has no neutral venue, and its cups come closest
        **{f"{side}_team_coach_id": np.nan for side in SIDES},
    }
    return pd.DataFrame(own | {name: history[name] for side in SIDES for name in history if name.startswith(side)})


def _earlier_entries(matches: pd.DataFrame) -> np.ndarray:
    """(matches * 2, LAGS): each side's latest entries from earlier days, or -1."""
    names = matches[["home_team", "away_team"]].to_numpy().ravel()
    team = Teams(pd.unique(names)).index(names).astype(np.int64)
    day = np.unique(matches["date"].to_numpy().astype("datetime64[D]"), return_inverse=True)[1].repeat(2)
    key = team * len(day) + day
    order = np.argsort(key, kind="stable")
    places = np.searchsorted(key[order], key)[:, None] - np.arange(1, LAGS + 1)[None]
    return np.where(places >= np.searchsorted(team[order], team)[:, None], order[places.clip(0)], -1)
