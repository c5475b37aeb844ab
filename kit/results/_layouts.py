"""The layouts that read without help. This file is data: `_choose` finds the one that fits a table.

A key names roles that are filled together, and its value lists the headers that may fill them, best first. Headers
match in any letter case and spacing, so they are written here without spaces. Where an entry repeats a header, as
`PTS PTS` does, its two columns go to the sides in the order of the sides' own columns.
"""

from dataclasses import dataclass, field

Groups = dict[str, str]

UNNAMED = "(unnamed)"  # stands for a column without a header

# Each side's, known after the match.
STATISTICS = ("shots", "shots_on_target", "xg", "corners", "half_time_goals", "red_cards", "games")
# How a figure that each side has may be spelt, for the side that is listed first and for the other.
OF_EACH_SIDE = (
    *("winner_{} loser_{}", "W{} L{}", "{}_home {}_away", "R_{} B_{}", "Red{} Blue{}", "{}1 {}2", "team1_{} team2_{}"),
    *("player1_{} player2_{}", "team_{} opponent_{}", "H{} A{}"),
)
# Headers of these layouts that fill no role, and are known only after a match.
AFTER_THE_MATCH = (
    "HTHG HTAG HTR FTR Res HF AF HY AY HO AO HHW AHW HBP ABP HFKC AFKC GD WDL Attendance totgoal goaldif result total "
    "overtime NumOT minutes Wsets Lsets HOME_TEAM_WINS PLUS_MINUS poss result1 result2 Half-timeHomeGoals "
    "Half-timeAwayGoals win_by_runs win_by_wickets result_margin finish_round "
    + " ".join(
        f"{side}_{name}"
        for side in "wl"
        for name in ["ace", "df", "svpt", "1stIn", "1stWon", "2ndWon", "SvGms", "bpSaved", "bpFaced"]
    )
    + " "
    + " ".join(f"{name}_{side}" for side in ("home", "away") for name in ["FG_PCT", "FT_PCT", "FG3_PCT", "AST", "REB"])
    + " "
    + " ".join(
        f"{side}{name}"
        for side in "WL"
        for name in ["FGM", "FGA", "FGM3", "FGA3", "FTM", "FTA", "OR", "DR", "Ast", "TO", "Stl", "Blk", "PF"]
    )
)
ODDS = ("odds", "closing_odds")
# Markets on the score, and the lines that bookmakers set.
TWO_WAY_ODDS = (
    ("over_odds", "under_odds"),
    ("over_closing_odds", "under_closing_odds"),
    ("both_score_odds", "not_both_score_odds"),
    ("home_handicap_odds", "away_handicap_odds"),
)
LINES = ("handicap", "expected_margin", "expected_total")


@dataclass(frozen=True)
class Layout:
    name: str
    sides: Groups  # who played: all that fixtures need
    result: Groups  # how it ended
    optional: Groups
    prefixes: tuple[str, str] = ("home", "away")  # of the roles that the two sides have each
    hosted: bool = True  # whether the first side is at home, where no column says
    unless: str = field(default="", repr=False)  # headers which show that the file means to be another layout

    @property
    def side_roles(self) -> list[str]:
        return next(iter(self.sides)).split()


# Any of these dates a match.
CALENDARS: tuple[Groups, ...] = (
    {
        "date": "date, match_date, game_date, GAME_DATE_EST, tourney_date, datetime, kickoff, gameday, schedule_date, "
        "event_date, start_date, utcDate, date_utc, date_GMT, datetime_utc, kickoff_time, commence_time, start_time"
    },
    {"season day_number": "season day_number, Season DayNum"},
    {"year month day": "year month day"},
)
_OF_THE_MATCH: Groups = {
    "time": "time, gametime, Start(ET), kickoff, kickoff_time, Kick-off(local), start_time, match_time",
    "league": "league, Div, Lge, league_name, division, competition, tournament, comp",
    "match_id": "match_id, game_id, fixture_id, id",
    "neutral": "neutral, neutral_site, neutral_venue, is_neutral, stadium_neutral, neutral_location, neutral_field, "
    "neutral_ground, neutral_court, is_neutral_site, NeutralVenue?",
    "surface": "surface, map",
    "best_of": "best_of",
    "round": "round, round_number, matchday, Wk, week",
    "status": "status, match_status, Comment",
}

_HOME_AND_AWAY: Groups = {
    "home_team away_team": "home_team away_team, home_team_name away_team_name, team_home team_away, "
    "home_name away_name, home_club_name away_club_name, homeTeam.name awayTeam.name, h_team a_team, "
    "home_team visitor_team, home_team visiting_team, home_team road_team, Home/Neutral Visitor/Neutral, team1 team2, "
    "Home Away, Home Visitor, HT AT, HOME_TEAM_ID VISITOR_TEAM_ID, home_team_id away_team_id, "
    "home_team_api_id away_team_api_id, White Black"
}
_TWO_SCORES = (
    "home_score away_score, FTHG FTAG, HG AG, home_goals away_goals, home_team_goals away_team_goals, "
    "PTS_home PTS_away, score_home score_away, home_points away_points, home_pts away_pts, goals_home goals_away, "
    "home_goal away_goal, home_team_goal away_team_goal, home_team_score away_team_score, home_club_goals "
    "away_club_goals, home_team_goal_count away_team_goal_count, home_score visitor_score, home_pts visitor_pts, "
    "score.fullTime.home score.fullTime.away, hgoal vgoal, h_goals a_goals, score1 score2, team1_score team2_score"
)
_OF_HOME_AND_AWAY = _OF_THE_MATCH | {
    "venue": "venue, location, site, game_location",
    "home_id away_id": "home_id away_id",
    "home_shots away_shots": "home_shots away_shots, HS AS, home_team_shots away_team_shots",
    "home_shots_on_target away_shots_on_target": "home_shots_on_target away_shots_on_target, HST AST, "
    "home_team_shots_on_target away_team_shots_on_target",
    "home_xg away_xg": "home_xg away_xg, xg_home xg_away, xg1 xg2, h_xg a_xg, HxG AxG, xG xG",
    "home_corners away_corners": "home_corners away_corners, HC AC",
    "home_half_time_goals away_half_time_goals": "home_half_time_goals away_half_time_goals, HTHG HTAG",
    "home_red_cards away_red_cards": "home_red_cards away_red_cards, HR AR",
    "home_games away_games": "home_games away_games",
    "retired": "retired",
    "home_odds draw_odds away_odds": "home_odds draw_odds away_odds, B365H B365D B365A, AvgH AvgD AvgA, PSH PSD PSA, "
    "WHH WHD WHA, odds_home odds_draw odds_away",
    "home_odds away_odds": "home_odds away_odds, odds_home odds_away, R_odds B_odds, RedOdds BlueOdds",
    "home_closing_odds draw_closing_odds away_closing_odds": "home_closing_odds draw_closing_odds away_closing_odds, "
    "AvgCH AvgCD AvgCA, PSCH PSCD PSCA, B365CH B365CD B365CA",
    "home_closing_odds away_closing_odds": "home_closing_odds away_closing_odds, home_odds_close away_odds_close, "
    "home_moneyline away_moneyline",
    "over_odds under_odds": "over_odds under_odds, B365>2.5 B365<2.5, Avg>2.5 Avg<2.5, BbAv>2.5 BbAv<2.5",
    "over_closing_odds under_closing_odds": "over_closing_odds under_closing_odds, AvgC>2.5 AvgC<2.5, PC>2.5 PC<2.5, "
    "B365C>2.5 B365C<2.5",
    "both_score_odds not_both_score_odds": "both_score_odds not_both_score_odds, odds_btts_yes odds_btts_no",
    "handicap home_handicap_odds away_handicap_odds": "handicap home_handicap_odds away_handicap_odds, "
    "B365AH B365AHH B365AHA, AHh B365AHH B365AHA, AHh AvgAHH AvgAHA, BbAHh BbAvAHH BbAvAHA",
    "handicap": "handicap, home_handicap, home_spread",
    "expected_margin": "expected_margin, spread_line",
    "expected_total": "expected_total, total_line, over_under_line",
}
_WINNER: Groups = {"winner": "winner, winning_team, match_winner, winner_name, fight_outcome, FTR, result, outcome"}
# These also stand beside scores, whose headers the kit may not know.
MAY_HAVE_SCORES = ("ftr", "result", "outcome")
_OF_TEAM_ROWS = _OF_THE_MATCH | {
    "team_shots": "team_shots, sh, shots",
    "team_shots_on_target": "team_shots_on_target, sot, shots_on_target",
    "team_xg": "team_xg, xg",
    "opponent_xg": "opponent_xg, xga",
}
_TEAM_VENUE = "venue, home_away, location, game_location, site, h_a, is_home, MATCHUP"

LAYOUTS = (
    Layout(  # the kit's own, football-data.co.uk, nflverse, Sports Reference and most others
        "home and away, with two scores",
        _HOME_AND_AWAY,
        {"home_score away_score": f"{_TWO_SCORES}, result1 result2, PTS PTS, G G, Score Score"},
        _OF_HOME_AND_AWAY,
    ),
    Layout(  # footballcsv, FBref's schedules, fixturedownload
        "home and away, with the score in one cell",
        _HOME_AND_AWAY,
        {"score": "score, FT, full_time, final_score, ft_score, result"},
        _OF_HOME_AND_AWAY,
    ),
    Layout(  # where HS and AS are goals, not shots
        "Soccer Prediction Challenge",
        {"home_team away_team": "HT AT"},
        {"home_score away_score": "HS AS"},
        _OF_THE_MATCH,
    ),
    Layout("two sides and a winner", _HOME_AND_AWAY, _WINNER, _OF_HOME_AND_AWAY, unless=_TWO_SCORES),  # cricket
    Layout(
        "two corners and a winner",
        {
            "home_team away_team": "R_fighter B_fighter, RedFighter BlueFighter, red_fighter_name blue_fighter_name, "
            "red_corner blue_corner, fighter1 fighter2, player1 player2, player_a player_b"
        },
        _WINNER,
        _OF_HOME_AND_AWAY,
        hosted=False,
    ),
    Layout(  # tennis, March Mania, Sports Reference's football
        "winner first",
        {
            "winner loser": "winner loser, winner_name loser_name, winner_id loser_id, WTeamID LTeamID, Wteam Lteam, "
            "Winner/tie Loser/tie"
        },
        {},
        _OF_THE_MATCH
        | {
            "winner_score loser_score": "winner_score loser_score, WScore LScore, PtsW PtsL, Pts Pts",
            "winner_venue": f"winner_venue, WLoc, {UNNAMED}",
            "winner_id loser_id": "winner_id loser_id",
            "sets": "sets, score",
            "winner_games loser_games": "winner_games loser_games",
            **{f"winner_set_{n} loser_set_{n}": f"W{n} L{n}" for n in range(1, 6)},
            "winner_odds loser_odds": "winner_odds loser_odds, B365W B365L, AvgW AvgL, PSW PSL, CBW CBL",
            "winner_closing_odds loser_closing_odds": "winner_closing_odds loser_closing_odds",
            "winner_expected_margin": "winner_expected_margin, WExpectedMargin",
        },
        prefixes=("winner", "loser"),
        hosted=False,
    ),
    Layout(  # FBref's team logs
        "a row for each team",
        {"team opponent": "team opponent, team opp, team_name opponent_name, squad opponent, team_id opp_id"},
        {
            "team_score opponent_score": "team_score opponent_score, GF GA, goals_for goals_against, pts opp_pts, "
            "points_for points_against, team_score opp_score, score opponent_score, points opponent_points, PF PA"
        },
        _OF_TEAM_ROWS | {"team_venue": f"team_venue, {_TEAM_VENUE}"},
        prefixes=("team", "opponent"),
        hosted=False,
    ),
    Layout(  # nba_api's game logs
        "a row for each team, joined by the match's id",
        {"team match_id": "team_name game_id, team game_id, team match_id, team_abbreviation game_id, team_id game_id"},
        {"team_score": "team_score, PTS, points, goals, score"},
        _OF_TEAM_ROWS | {"team_venue": f"team_venue, {_TEAM_VENUE}", "team_id": "team_id"},
        prefixes=("team", "opponent"),
        hosted=False,
    ),
)


def alternatives(headers: str) -> list[list[str]]:
    """
    >>> alternatives("HG AG, PTS PTS")
    [['HG', 'AG'], ['PTS', 'PTS']]
    """
    return [entry.split() for entry in headers.split(",") if entry]


def roles_of(*groups: Groups) -> list[str]:
    return list(dict.fromkeys(role for each in groups for roles in each for role in roles.split()))


def all_groups(layout: Layout) -> tuple[Groups, ...]:
    return *CALENDARS, layout.sides, layout.result, layout.optional


ROLES = roles_of(*(groups for layout in LAYOUTS for groups in all_groups(layout)))
HEADERS = {
    header
    for layout in LAYOUTS
    for groups in all_groups(layout)
    for headers in groups.values()
    for entry in alternatives(headers)
    for header in entry
}
