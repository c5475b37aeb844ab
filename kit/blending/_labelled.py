"""Members' out-of-fold or backtest forecasts, beside what happened."""

import numpy as np
import pyarrow as pa

from kit._messages import KitError, count
from kit.submissions import Judging, Kind, Template, read_outcomes
from kit.tables import Source, Table, read_table

from ._fitting import FOLDS, Labelled
from ._members import is_backtest, match_ids, read_member
from ._panel import Panel
from ._roster import Roster

_FEWEST_ROWS = 10 * FOLDS


def read_labelled(roster: Roster, truth: Source, like: Template, judging: Judging, allow_odd: bool) -> Labelled:
    """The rows that the truth covers, in the columns of `like`."""
    if judging.metric is None or judging.kind is Kind.LABEL:
        raise KitError("fitting to the truth needs one of the kit's metrics, and numbers or probabilities to blend")
    members = roster.out_of_fold or roster.members
    first = read_table(members[0].source, name=members[0].name, expected=[like.id_column])
    of_matches = is_backtest(first)
    first = read_member(members[0]._replace(source=first), like.id_column)
    wanted = [first.require("id" if of_matches else like.id_column), *map(first.require, like.columns)]
    shape = Table(first.name, [first.header[at] for at in wanted], [first.columns[at] for at in wanted], first.rows)
    template = Template(shape, 0, is_sample=True)

    answers = (
        _outcomes(truth, like.columns) if of_matches else read_table(truth, name="truth", expected=template.header[:1])
    )
    id_at = answers.require(template.id_column)
    answered = Template(answers, id_at, is_sample=False).rows_of(template.ids)
    rows = np.flatnonzero(answered >= 0)
    if len(rows) < _FEWEST_ROWS:
        raise KitError(
            f"{answers.name}: covers {count(len(rows), 'row')} of {first.name}, expected {_FEWEST_ROWS} or more"
        )
    panel = Panel(members, template, judging, allow_odd)
    survey = panel.survey(rows, quiet=not roster.out_of_fold)  # the blend reads the members again, and warns then
    outcomes = read_outcomes(answers.take(answered[rows]), id_at, like.columns, judging.metric)
    return Labelled(survey.sketch, outcomes.T, panel.names, like.columns, judging)


def _outcomes(results: Source, classes: list[str]) -> Table:
    """A results table as a truth for backtest forecasts. Ties are left out where no draw is forecast."""
    from kit.results import read_results

    matches = read_results(results).matches
    ids = np.array(match_ids(read_table(matches)), object)
    outcome = np.array(["home", "draw", "away"])[1 + np.sign(matches["away_score"] - matches["home_score"]).astype(int)]
    kept = np.isin(outcome, classes)
    columns = [pa.chunked_array([values[kept].tolist()], pa.string()) for values in (ids, outcome)]
    return Table("truth", ["id", "target"], columns, np.flatnonzero(kept))
