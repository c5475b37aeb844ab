"""A made-up season of events, for trying things out."""

import numpy as np
import pandas as pd

from kit.results import Teams, simulate_league

from ._basis import TIME_TERMS, Poles
from ._dynamics import FIRST_TEAM, HOME, LEAGUE, Dynamics, overlay
from ._events import Events
from ._geometry import CELL_CENTRES, CENTRE_SPOT, LENGTH, MINUTES, mirrored
from ._rules import GOAL, MISS, TURNOVER, Rules, make_rules
from ._simulation import STEPS, check_run

_HALF_SECONDS = MINUTES * 60 / 2


def simulate_season(teams: int = 8, *, seed: int = 0) -> Events:
    """The events of a double round robin among teams with made-up fields, from August 2012, a round a week.

    Args:
        teams: an even number.
        seed: of the random numbers.

    Raises:
        KitError: for an odd number of teams, or a seed out of range.
    """
    check_run(1, STEPS, seed)
    schedule = simulate_league(teams, 1)[["date", "home_team", "away_team"]]
    names, basis = Teams(sorted(set(schedule["home_team"]))), Poles()
    dynamics = _made_up(basis, teams, np.random.default_rng(seed))
    tables = []
    for number, (date, home, away) in enumerate(schedule.itertuples(index=False)):
        matchup = overlay(dynamics, basis, *names.index([home, away]), neutral=False)
        table = _as_events(make_rules(matchup, STEPS), number, seed)
        side = table.pop("side")
        home_score, away_score = np.bincount(side[table["goal"]], minlength=2)
        facts = {"date": date, "home_team": home, "away_team": away, "home_score": home_score, "away_score": away_score}
        tables.append(table.assign(match_id=f"{number + 1:03}", team=np.array([home, away])[side], **facts))
    return Events.ordered(pd.concat(tables, ignore_index=True))


def _made_up(basis: Poles, teams: int, random: np.random.Generator) -> Dynamics:
    x, y = CELL_CENTRES.T
    # The fields nearest to a bowl in the attacking half, and to a push up the pitch and toward a wing.
    shapes = np.column_stack([(x - 80) ** 2 / 70 + y**2 / 90, -x, y])
    bowl, forward, wing = np.linalg.lstsq(np.column_stack([basis.values(CELL_CENTRES), np.ones(len(x))]), shapes)[0][
        :-1
    ].T
    strength = random.normal(size=teams)
    # A strong defence holds the other side back.
    edge = np.outer(strength, [1, -1]).ravel() + random.normal(0, 0.5, 2 * teams)
    fields = np.zeros((FIRST_TEAM + 2 * teams, TIME_TERMS, len(bowl)))
    fields[LEAGUE, :2], fields[HOME, 0] = (bowl, 0.05 * forward), 0.1 * forward
    fields[FIRST_TEAM:, 0] = np.outer(0.08 * edge, forward) + np.outer(random.normal(0, 0.1, 2 * teams), wing)
    fields[FIRST_TEAM:, 1] = np.outer(random.normal(0, 0.04, 2 * teams), forward)
    effects = np.outer([0, 1.5, *edge], [-0.08, 0.06, 0.03])
    distance = np.hypot(LENGTH - x, y)
    maps = np.array(
        [0.025 + 0.09 * (x / LENGTH) ** 3, 0.3 * np.exp(-((distance / 19) ** 2)), 0.7 * np.exp(-distance / 11)]
    )
    rebounds = np.array([[114, 0, 1], [114, 0, 1], [110, 30, 0], [110, -30, 0]], float).repeat(16, axis=0)
    return Dynamics(fields, effects, maps, rebounds, noise=6.0, playing_time=2 * _HALF_SECONDS)


def _as_events(rules: Rules, game: int, seed: int) -> pd.DataFrame:
    """A touch where each step ends, and a kick-off just after each goal."""
    from ._engine import record_games

    x, y, side, event = (values[0] for values in record_games(rules, range(game, game + 1), steps=STEPS, seed=seed))
    half, step = np.divmod(np.arange(STEPS), STEPS // 2)
    x, y = mirrored(np.column_stack([x, y]), event == TURNOVER).round(1).T
    touches = pd.DataFrame(
        {
            "period": half + 1,
            "time": (step + 1) * _HALF_SECONDS / (STEPS // 2),
            "side": side ^ (event == TURNOVER),
            "type": np.where(event >= MISS, "shot", "pass"),
            "x": x,
            "y": y,
            "restart": False,
            "goal": event == GOAL,
        }
    )
    goals = touches[touches["goal"]]
    kick_off = {"type": "pass", "x": CENTRE_SPOT[0], "y": CENTRE_SPOT[1], "restart": True, "goal": False}
    return pd.concat([touches, goals.assign(side=1 - goals["side"], **kick_off)], ignore_index=True)
