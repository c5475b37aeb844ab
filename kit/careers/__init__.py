"""Career paths as a Markov decision process: from this age and league, which moves give the best chance?

careers -> a chain of moves by age and league -> aims and rewards -> backward induction -> the best path
"""

from ._careers import Careers, read_careers
from ._chain import Chain, fit_chain
from ._ladder import HOCKEY, Ladder, read_ladder
from ._recommend import recommend
from ._recommendation import Recommendation
from ._simulate import simulate_careers
from ._solve import Plan, solve
from ._transition_table import Transitions
from ._transitions import transitions

__all__ = [
    "HOCKEY",
    "Careers",
    "Chain",
    "Ladder",
    "Plan",
    "Recommendation",
    "Transitions",
    "fit_chain",
    "read_careers",
    "read_ladder",
    "recommend",
    "simulate_careers",
    "solve",
    "transitions",
]
