"""Write a submission, but never one that the validator rejects."""

import os

from kit._messages import KitError, warn
from kit.tables import Source, from_numpy, read_table, refuse_overwrite, write_table

from ._report import Report
from ._template import Template
from ._validate import validate


def write_submission(
    predictions: Source,
    path: str | os.PathLike[str] = "submission.csv",
    *,
    sample: "Source | Template",
    metric: str | None = None,
    kind: str | None = None,
    id_column: str | None = None,
) -> Report:
    """Put the predictions in the sample's header and order, validate them, and only then write them.

    Columns that the sample lacks, such as the teams in the output of `predict`, are left out.
    """
    template = Template.read(sample, id_column)
    table = read_table(predictions, name="predictions", expected=template.header[:2])
    refuse_overwrite(path, [predictions, template.table.name])
    rows = template.locate(table)
    columns = [table.columns[at] for at in template.find_columns(table)]
    if rows is not None:
        columns = [column.take(from_numpy(rows)) for column in columns]
    submission = template.filled(columns, os.fspath(path))

    report = validate(submission, template, metric=metric, kind=kind)
    if not report.ok:
        raise KitError(f"nothing was written to {report}")
    for problem in report.warnings:
        warn(f"{path}: {problem.text}")
    write_table(submission, path, exact=True)
    return report
