"""The layouts that read without help: for each role, the column names that fill it, best first."""

from collections.abc import Collection, Mapping

from kit._messages import KitError, did_you_mean, quote
from kit.tables import Table

Layout = dict[str, tuple[str, ...]]

_ANY_LAYOUT: Layout = {
    "date": ("date", "match_date", "game_date", "GAME_DATE_EST", "tourney_date", "datetime", "kickoff"),
    "neutral": ("neutral", "neutral_site", "neutral_venue", "is_neutral"),
    "league": ("league", "Div", "Lge", "league_name", "division", "competition", "tournament"),
    "match_id": ("match_id", "game_id", "fixture_id", "id"),
}
_LAYOUTS: list[Layout] = [
    {  # the kit's own, football-data.co.uk, international results, NBA games
        "home_team": ("home_team", "home_team_name", "HT", "Home", "HOME_TEAM_ID"),
        "away_team": ("away_team", "away_team_name", "AT", "Away", "VISITOR_TEAM_ID", "away_team_id"),
        "home_score": ("home_score", "FTHG", "HG", "home_goals", "home_team_goals", "PTS_home"),
        "away_score": ("away_score", "FTAG", "AG", "away_goals", "away_team_goals", "PTS_away"),
        "home_shots": ("home_shots", "HS"),
        "away_shots": ("away_shots", "AS"),
        "home_shots_on_target": ("home_shots_on_target", "HST"),
        "away_shots_on_target": ("away_shots_on_target", "AST"),
        "home_odds": ("home_odds", "B365H", "AvgH", "PSH", "AvgCH", "WHH"),
        "draw_odds": ("draw_odds", "B365D", "AvgD", "PSD", "AvgCD", "WHD"),
        "away_odds": ("away_odds", "B365A", "AvgA", "PSA", "AvgCA", "WHA"),
    },
    {  # the Soccer Prediction Challenge, where HS and AS are goals
        "home_team": ("HT",),
        "away_team": ("AT",),
        "home_score": ("HS",),
        "away_score": ("AS",),
    },
    {  # FiveThirtyEight, HLTV
        "home_team": ("team1",),
        "away_team": ("team2",),
        "home_score": ("score1", "result1"),
        "away_score": ("score2", "result2"),
    },
    {  # tennis, college basketball
        "winner": ("winner", "winner_id", "winner_name", "WTeamID", "Wteam"),
        "loser": ("loser", "loser_id", "loser_name", "LTeamID", "Lteam"),
        "winner_score": ("winner_score", "WScore"),
        "loser_score": ("loser_score", "LScore"),
        "winner_venue": ("winner_venue", "WLoc"),
    },
]
LAYOUTS = [_ANY_LAYOUT | layout for layout in _LAYOUTS]
ROLES = list(dict.fromkeys(role for layout in LAYOUTS for role in layout))
RESULT_ROLES = ("date", "home_team", "away_team", "home_score", "away_score", "winner", "loser")
FIXTURE_ROLES = ("home_team", "away_team")


def known_names(named: Mapping[str, str]) -> set[str]:
    return {name for layout in LAYOUTS for names in layout.values() for name in names} | set(named.values())


def find_roles(table: Table, required: Collection[str], named: Mapping[str, str]) -> dict[str, int]:
    """The column of each role, under the first layout that fills all of its required roles."""
    for role in named:
        if role not in ROLES:
            raise KitError(f"{quote(role)} is not a role{did_you_mean(role, ROLES)}; expected {', '.join(ROLES)}")
    given = {role: table.require(name) for role, name in named.items()}
    lacking: list[list[str]] = []
    for layout in LAYOUTS:
        if not given.keys() <= layout.keys() or not any(role in required for role in layout.keys() - _ANY_LAYOUT):
            continue
        found = {role: table.find(*names) for role, names in layout.items() if role not in given}
        roles = {role: at for role, at in found.items() if at is not None and at not in given.values()} | given
        lacking.append([role for role in required if role in layout and role not in roles])
        if not lacking[-1]:
            return roles
    if not lacking:
        raise KitError(f"the roles {', '.join(named)} do not go together; name home and away, or winner and loser")
    # Fewest gaps alone would favour the winner layout, which needs least, for a file that fits none.
    gaps = min(lacking, key=lambda roles: ("winner" in roles and "loser" in roles, len(roles)))
    raise KitError(
        f"{table.name}: has no column for {', '.join(gaps)}; found {table.listing()}. "
        f"Name each with --column {gaps[0]}=NAME (columns={{'{gaps[0]}': NAME}} in Python)"
    )
