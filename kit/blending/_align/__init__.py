"""The first step of a blend: files, tables and arrays become one array of members, which is screened."""

from ._manifest import Ledger, read_manifest
from ._out_of_fold import align_with_truth
from ._reader import ROW_NUMBER, Aligned, Reader, Setting, partial_members, public_places
from ._roster import NEEDS_RECIPE, Listing, Member, Others, PerMember, Roster, list_members, per_member
from ._screening import SCREENED_ROWS, check_scores, correlations, placeholders, screen
from ._target import OwnMetric

__all__ = [
    "NEEDS_RECIPE",
    "ROW_NUMBER",
    "SCREENED_ROWS",
    "Aligned",
    "Ledger",
    "Listing",
    "Member",
    "Others",
    "OwnMetric",
    "PerMember",
    "Reader",
    "Roster",
    "Setting",
    "align_with_truth",
    "check_scores",
    "correlations",
    "list_members",
    "partial_members",
    "per_member",
    "placeholders",
    "public_places",
    "read_manifest",
    "screen",
]
