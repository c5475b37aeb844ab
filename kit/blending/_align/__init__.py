"""The first step of a blend: files, tables and arrays become one array of members, which is screened."""

from ._manifest import add_to_manifest, read_manifest, recorded
from ._out_of_fold import align_with_truth
from ._reader import ROW_NUMBER, Aligned, Reader, Setting, public_places
from ._roster import NEEDS_RECIPE, Listing, Others, PerMember, Roster, list_members, per_member
from ._screening import SCREENED_ROWS, check_scores, correlations, screen
from ._target import OwnMetric

__all__ = [
    "NEEDS_RECIPE",
    "ROW_NUMBER",
    "SCREENED_ROWS",
    "Aligned",
    "Listing",
    "Others",
    "OwnMetric",
    "PerMember",
    "Reader",
    "Roster",
    "Setting",
    "add_to_manifest",
    "align_with_truth",
    "check_scores",
    "correlations",
    "list_members",
    "per_member",
    "public_places",
    "read_manifest",
    "recorded",
    "screen",
]
