"""Match results and fixtures, from any layout to the kit's."""

from ._calendar import day_zero
from ._cells import distinct_teams, read_choice, read_flags, read_names, read_text
from ._choose import NoLayout
from ._extras import columns_of_sides
from ._fixtures import Fixtures, read_fixtures
from ._names import names_by_id
from ._results import Results, ResultsSource, read_results
from ._simulate import simulate_league
from ._teams import Teams

__all__ = [
    "Fixtures",
    "NoLayout",
    "Results",
    "ResultsSource",
    "Teams",
    "columns_of_sides",
    "day_zero",
    "distinct_teams",
    "names_by_id",
    "read_choice",
    "read_fixtures",
    "read_flags",
    "read_names",
    "read_results",
    "read_text",
    "simulate_league",
]
