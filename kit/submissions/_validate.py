"""Judge a submission against the competition's sample, as Kaggle would."""

from dataclasses import replace

import numpy as np

from kit._messages import did_you_mean, quote, warn
from kit.tables import Source, read_table

from ._check_shape import check_copied, check_format, check_header, check_ids, match_header
from ._check_values import Cells, check_values
from ._kinds import Kind, judge_by
from ._metrics import METRIC_NAMES, MetricLike, find_metric
from ._report import Report
from ._template import Template


def validate(
    submission: Source,
    sample: "Source | Template",
    *,
    metric: MetricLike | None = None,
    kind: str | None = None,
    id_column: str | None = None,
    test: "Source | None" = None,
) -> Report:
    """Every problem that would make Kaggle reject the file, and whatever else looks like a mistake.

    Without `metric` or `kind`, the kind is guessed, and the checks that rest on it only warn.

    Args:
        submission: a file or a DataFrame.
        sample: the competition's sample submission.
        metric: the competition's, which says what values are allowed.
        kind: `binary`, `multi-class`, `multi-label`, `regression` or `label`, where the metric leaves it open.
        id_column: the column of ids, where it is not found.
        test: the test set, whose ids count in place of the sample's.

    Returns:
        The report, which is true if the file is valid. `require()` turns its errors into an exception.

    Raises:
        KitError: if a file cannot be read at all.

    Examples:
        >>> import pandas as pd
        >>> sample = pd.DataFrame({"id": [1, 2], "won": 0.5})
        >>> validate(pd.DataFrame({"id": [2, 1], "won": [0.3, 1.2]}), sample, metric="brier")
        submission: rejected, 1 problem; 2 rows, binary (from the metric)
          error: 1 value outside [0, 1], such as '1.2' in column 'won' (row 1). Clip them.
    """
    known_metric = find_metric(metric)
    template = Template.read(sample, id_column, metric=known_metric)
    table = read_table(submission, name="submission", expected=template.header[:2], allow_surplus=True)
    if isinstance(metric, str) and known_metric is None and kind is None:
        warn(f"the metric {quote(metric)} is unknown{did_you_mean(metric, METRIC_NAMES)}, so the kind is guessed")

    matched = match_header(table, template)
    test_set = None if test is None else read_table(test, name="test", expected=template.id_columns, skip_others=True)
    problems = [
        *check_format(table),
        *check_header(table, template, matched),
        *check_ids(table, template, matched, test_set),
        *check_copied(table, template, matched, fatal=known_metric is not None),
    ]
    present = [at for at, name in enumerate(template.columns) if name in matched]
    if not present or not len(table):
        return Report(table.name, len(table), "", problems)

    cells = Cells.read(table, [matched[template.columns[at]] for at in present])
    complete = len(present) == len(template.columns)
    sample_numbers = template.numbers if template.is_sample else None
    judging = judge_by(known_metric, kind, cells.numbers if complete else template.numbers, sample_numbers)
    first_rows = template.table.take(np.arange(len(template.numbers)))
    shown = replace(
        Cells.read(first_rows, [template.value_at[at] for at in present]), numbers=template.numbers[:, present]
    )
    # With a class missing, row sums say nothing new.
    checked_as = judging if complete or judging.kind is not Kind.MULTI_CLASS else replace(judging, kind=Kind.BINARY)
    problems += check_values(cells, shown, checked_as)
    return Report(table.name, len(table), str(judging), problems)
