"""Write a submission, but never one that the validator rejects."""

import os

import numpy as np

from kit._messages import KitError, warn
from kit.tables import Source, Table, from_numpy, parse_numbers, read_table, refuse_overwrite, write_table

from ._kinds import Kind, off_one
from ._metrics import MetricLike, find_metric
from ._report import Report
from ._template import Template
from ._validate import validate


def write_submission(
    predictions: Source,
    path: str | os.PathLike[str] = "submission.csv",
    *,
    sample: "Source | Template",
    metric: MetricLike | None = None,
    kind: str | None = None,
    id_column: str | None = None,
) -> Report:
    """Put the predictions in the sample's header and order, validate them, and only then write them.

    Columns that the sample lacks, such as the teams in the output of `predict`, are left out.

    Args:
        predictions: a DataFrame or a file, with the sample's ids and columns.
        path: the file to write.
        sample: the competition's sample submission.
        metric: the competition's, which says what values are allowed.
        kind: `binary`, `multi-class`, `multi-label`, `regression` or `label`, where the metric leaves it open.
        id_column: the column of ids, where it is not found.

    Returns:
        The validator's report.

    Raises:
        KitError: if the predictions are invalid, or the path is one of the inputs. Nothing is written then.
    """
    template = Template.read(sample, id_column, metric=find_metric(metric))
    table = read_table(predictions, name="predictions", expected=template.header[:2])
    refuse_overwrite(path, [predictions, template.table.name])
    if template.unique:
        rows = template.locate(table)
        columns = [table.columns[at] for at in template.find_columns(table)]
        columns = columns if rows is None else [column.take(from_numpy(rows)) for column in columns]
        submission = template.filled(columns, os.fspath(path))
    else:  # an id may have several rows, so they stay as they are
        columns = [table.columns[table.require(name)] for name in template.header]
        submission = Table(os.fspath(path), template.header, columns, table.rows)

    report = validate(submission, template, metric=metric, kind=kind)
    if report.ok and report.kind.startswith(Kind.MULTI_CLASS):
        values = np.array([parse_numbers(column)[0] for column in columns])
        # Rounded rows are made whole, since some scorers ask for np.allclose.
        if not np.allclose(values.sum(axis=0), 1) and not off_one(values.T).any():
            submission = template.filled(list(values / values.sum(axis=0)), os.fspath(path))
            report = validate(submission, template, metric=metric, kind=kind)
    if not report.ok:
        raise KitError(f"nothing was written to {report}")
    for problem in report.warnings:
        warn(f"{path}: {problem.text}")
    write_table(submission, path, exact=True)
    return report
