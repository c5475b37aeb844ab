"""From a player's age and league to the best path."""

from collections.abc import Collection
from numbers import Real

import numpy as np

from kit._messages import KitError, count, quote, some

from ._chain import Chain, ChainSource, fit_chain
from ._conditions import Where, describe, select
from ._ladder import HOCKEY, Ladder, LadderSource
from ._planner import Planner
from ._reach import Rate, Reach
from ._recommendation import Recommendation
from ._wording import as_list

OBJECTIVES = ("chance", "reward")


def recommend(
    careers: ChainSource,
    league: str,
    age: int,
    target: str | Collection[str] | None = None,
    *,
    ladder: LadderSource = "auto",
    where: Where | None = None,
    objective: str | None = None,
    min_players: int | None = None,
) -> Recommendation:
    """The best path for a player of this age in this league, the other next steps, and the evidence for each.

    The decision process follows Le Miroir's post on a career recommender for HockeyAI; `solve` gives its equation.

    Args:
        careers: as for `fit_chain`.
        league: where the player is now.
        age: the player's, in that season.
        target: leagues or levels, where the path ends; by default the ladder's best league.
        ladder: as for `fit_chain`.
        where: what the player has in common with those who count, by column: a value, a list, or `(low, high)`.
        objective: the `chance` of reaching the target, or the ladder's `reward`. The default is `reward` for a ladder
            of your own that has costs or scholarships, or that comes without a target.
        min_players: how many players of that age and league must have made a move for it to be an aim. By default
            three, or fewer where no route to the target has so many.

    Returns:
        The path and its evidence.

    Raises:
        KitError: for an unknown league or target, a missing ladder where one is needed, or a start that no player had.

    Examples:
        >>> from kit.careers import simulate_careers
        >>> advice = recommend(simulate_careers(2000), "USHL", 17, target="NHL")
        >>> advice.path["league"].iloc[[0, -1]].tolist()
        ['USHL', 'NHL']
    """
    if objective not in (None, *OBJECTIVES):
        raise KitError(f"found the objective {quote(objective)}, expected {' or '.join(OBJECTIVES)}")
    age, min_players = _whole(age, "age"), None if min_players is None else _whole(min_players, "min_players")
    chain = fit_chain(careers, ladder)
    objective = objective or _usual_objective(chain.ladder, has_target=bool(as_list(target)))
    if chain.ladder is None and (objective == "reward" or not as_list(target)):
        raise KitError(
            f"{chain.careers.source.name}: has no ladder to take {'rewards' if as_list(target) else 'a target'} from; "
            f"give --ladder, or only --target (the most played leagues are {some(chain.careers.leagues)})"
        )
    best = chain.careers.leagues[next(iter(chain.levels.values()), [0])[0]]
    ((target_name, goals),) = chain.find("+".join(as_list(target)) or best).items()
    ((league, starts),) = chain.find(str(league)).items()
    if len(starts) > 1:
        raise KitError(f"found {quote(league)} as the start, expected one league")
    goal, start = chain.mask(goals), int(starts[0])

    # A player who is there already is told so, on the evidence of all who were.
    everyone = chain if goal[start] else chain.before(goal)
    similar = everyone.given(select(chain.careers, where)) if where else everyone
    _require_evidence(similar, start, age, where, "" if goal[start] else target_name)
    planner = Planner(similar, goal, start, age, objective == "reward", min_players)
    reach = Reach(similar, goal)
    rate = reach.at(age, start)
    return Recommendation(
        target=target_name,
        objective=objective,
        min_players=planner.min_players,
        condition=describe(where or {}),
        observed=Rate(rate.total, rate.total, 0, 1.0, 1.0, 1.0) if goal[start] else rate,
        value=float(planner.plan.values[0, start]),
        path=planner.path(),
        alternatives=planner.alternatives(reach if similar.lasting else Reach(everyone, goal)),
        reaches_target=bool(goal[planner.route(start, 0)[-1]]),
        chain=chain,
    )


def _usual_objective(ladder: Ladder | None, has_target: bool) -> str:
    if ladder is None or ladder is HOCKEY:
        return "chance"
    return "reward" if not has_target or ladder.table[["cost", "scholarship"]].any(axis=None) else "chance"


def _whole(value: object, name: str) -> int:
    if not isinstance(value, Real) or not float(value).is_integer() or float(value) < 1:
        raise KitError(f"{name}: found {quote(value)}, expected a whole number of 1 or more")
    return int(float(value))


def _require_evidence(chain: Chain, start: int, age: int, where: Where | None, target: str) -> None:
    careers = chain.careers
    ages = np.unique(careers.age[chain.chosen & (careers.state == start)]).tolist()
    if age in ages:
        return
    who = f"player with {describe(where)}" if where else "player"
    nearest = sorted(sorted(ages, key=lambda other: abs(other - age))[:5])
    at_age = np.unique(careers.state[chain.chosen & (careers.age == age)])
    elsewhere = [careers.states[at] for at in at_age if careers.states[at] != target]
    message = (
        f"{careers.source.name}: has no evidence for {quote(careers.states[start])} at age {age}: no {who} was there "
        f"at that age with a known next season{f' and no earlier one in {quote(target)}' if target else ''}. "
        + (f"The nearest ages with evidence are {some(nearest)}. " if ages else "")
        + (f"That age has {count(len(elsewhere), 'league')} with evidence: {some(elsewhere)}" if elsewhere else "")
    )
    raise KitError(message.removesuffix(". "))
