"""Submission files: their shape, their metrics, and the validator."""

from ._games import FIRST_WOMENS_ID, are_play_ins, read_truth
from ._kinds import Judging, Kind, class_order, has_fractions, judge_by, off_one
from ._labels import (
    AFFIRMATIVE,
    are_numbers,
    classes_named,
    label_key,
    read_labels,
    shared_codes,
    sort_labels,
    spell_like,
)
from ._metrics import METRIC_NAMES, METRICS, Metric, MetricLike, find_metric, metric_name, own_metric, require_metric
from ._report import Problem, Report
from ._score import score
from ._template import Template
from ._truth import FOLD_NAMES, TARGET_NAMES, find_truth, read_amounts, read_classes, read_indicators
from ._validate import validate
from ._write import write_submission

__all__ = [
    "AFFIRMATIVE",
    "FIRST_WOMENS_ID",
    "FOLD_NAMES",
    "METRICS",
    "METRIC_NAMES",
    "TARGET_NAMES",
    "Judging",
    "Kind",
    "Metric",
    "MetricLike",
    "Problem",
    "Report",
    "Template",
    "are_numbers",
    "are_play_ins",
    "class_order",
    "classes_named",
    "find_metric",
    "find_truth",
    "has_fractions",
    "judge_by",
    "label_key",
    "metric_name",
    "off_one",
    "own_metric",
    "read_amounts",
    "read_classes",
    "read_indicators",
    "read_labels",
    "read_truth",
    "require_metric",
    "score",
    "shared_codes",
    "sort_labels",
    "spell_like",
    "validate",
    "write_submission",
]
