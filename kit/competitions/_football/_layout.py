"""The competition's columns."""

SIDES = ("home", "away")
OUTCOMES = ("home", "draw", "away")
LAGS = 10
FIELDS = (
    *("match_date", "is_play_home", "is_cup", "goal", "opponent_goal"),
    *("rating", "opponent_rating", "coach", "league_id"),
)


def history_columns(field: str) -> list[str]:
    """The home side's ten, the latest match first, and then the away side's.

    >>> history_columns("goal")[10]
    'away_team_history_goal_1'
    """
    return [f"{side}_team_history_{field}_{lag}" for side in SIDES for lag in range(1, LAGS + 1)]
