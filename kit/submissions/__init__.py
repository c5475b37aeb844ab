"""Submission files: their shape, their metrics, and the validator."""

from ._kinds import Judging, Kind, class_order, judge_by, off_one
from ._labels import read_labels, shared_codes
from ._metrics import METRICS, Metric, find_metric
from ._report import Problem, Report
from ._score import read_outcomes, score
from ._template import Template, first_numbers
from ._validate import validate
from ._write import write_submission

__all__ = [
    "METRICS",
    "Judging",
    "Kind",
    "Metric",
    "Problem",
    "Report",
    "Template",
    "class_order",
    "find_metric",
    "first_numbers",
    "judge_by",
    "off_one",
    "read_labels",
    "read_outcomes",
    "score",
    "shared_codes",
    "validate",
    "write_submission",
]
