"""Members' forecasts of known rows, read beside the truth."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kit._messages import KitError, count, quote, some
from kit.submissions import FOLD_NAMES, Metric, Template, read_labels, read_truth
from kit.tables import Source, Table, read_table

from .._labelled import FEWEST_ROWS, Labelled, deal_folds
from ._backtests import has_match_ids, outcomes
from ._columns import BY_POSITION, Wanted, candidates, locate
from ._guards import leaks, oriented, refuse_mismatches, without_holes
from ._reader import ROW_NUMBER, Aligned, Reader, Setting, ids_of, read_member, shaped
from ._roster import Member, Roster
from ._screening import screen
from ._target import OwnMetric, Target, read_target

_GIVEN_FOLDS = "given fold"


class Prepared(NamedTuple):
    aligned: Aligned
    labelled: Labelled  # without the members that are left out
    target: Target
    remarks: dict[str, str]  # why each was left out
    notes: list[str]


def align_with_truth(
    roster: Roster,
    setting: Setting,
    metric: Metric | OwnMetric,
    truth: "Source | None",
    target_column: str | None,
    folds: "str | ArrayLike | None",
) -> Prepared:
    """The members, and their forecasts of the truth's rows: out of fold or, where none are listed, their own.

    Without a `truth`, the first member's file must hold it.
    """
    _, kind, sample, id_column, allow_odd = setting
    hints = sample.id_columns if sample else [id_column or "id"]
    like = read_member(roster.members[0], hints)
    first = read_member(roster.out_of_fold[0], hints) if roster.out_of_fold else like
    ids = sample or ids_of(like, id_column)
    key = id_column if ROW_NUMBER in ids.id_columns else ",".join(ids.id_columns)
    fold_column = folds if isinstance(folds, str | None) else _GIVEN_FOLDS
    answers = _read_answers(truth, first, hints, target_column, fold_column)
    if fold_column == _GIVEN_FOLDS:
        if len(given := read_table(np.asarray(folds), name="folds")) != len(answers):
            raise KitError(f"found {count(len(given), 'fold number')}, expected the {len(answers):,} of {answers.name}")
        answers = replace(answers, header=[*answers.header, fold_column], columns=[*answers.columns, given.columns[0]])
    rows, answers, notes = _covered(ids_of(first, key), ids_of(answers, key), answers, first)

    ignored = [*ids.other_columns, *rows.id_columns, *filter(None, [fold_column])]
    target = read_target(answers, target_column, sample, first, like, ignored, metric, kind)
    template = sample or shaped(ids, [target.name] if target.goal else target.columns)
    wanted = Wanted(target.columns, target.classes, ignored)

    def read(listed: list[Member], opened: Table, shape: Template, truth: list[np.ndarray], is_past: bool) -> Aligned:
        listed, own = [listed[0]._replace(source=opened), *listed[1:]], replace(wanted, truth=truth)
        return Reader(listed, shape, target.judging, allow_odd, own, is_past, notes).align()

    if roster.out_of_fold:
        aligned = read(roster.members, like, template, [], False)
        past = read(roster.out_of_fold, first, rows, target.as_numbers, True).members.values
    else:
        places = _places(rows, template)
        spread = np.full((len(target.as_numbers), len(template.ids)), np.nan)
        spread[:, places] = target.as_numbers
        aligned = read(roster.members, like, template, list(spread), False)
        past = aligned.members.values.take(places, axis=2)

    members, remarks = aligned.members, {}
    dealt = deal_folds(target.codes, _groups(fold_column, answers, first, rows, notes))
    data = Labelled(past, members.names, target.columns, target.judging, target.truth, target.codes, dealt, target.goal)
    data = without_holes(data if allow_odd else oriented(data, target.classes, notes), rows, allow_odd, notes)
    if not allow_odd:
        remarks = leaks(data, members)
        data, members = data.without(remarks), members.without(remarks)
        refuse_mismatches(data, members)
    copies = screen(members, np.zeros(len(members.names)), allow_odd)
    return Prepared(aligned, data.without(copies), target, remarks | copies, sorted(set(notes)))


def _places(rows: Template, template: Template) -> np.ndarray:
    """Where the truth's rows stand among the members' own."""
    if ROW_NUMBER in (*rows.id_columns, *template.id_columns) and len(rows.ids) == len(template.ids):
        return np.arange(len(rows.ids))
    if (places := template.rows_of(rows.ids)).min() < 0 or ROW_NUMBER in rows.id_columns:
        raise KitError(f"the truth has other rows than {template.table.name}; give each member's out-of-fold file too")
    return places


def _read_answers(truth: "Source | None", first: Table, ids: list[str], target: str | None, folds: str | None) -> Table:
    if truth is None:
        if first.dialect.array or len(candidates(first, ids)) < 2:
            raise KitError(f"{first.name}: holds no truth beside its forecast, so give the known outcomes (--truth)")
        return first
    if has_match_ids(first):
        return outcomes(truth, first.header)
    names = [*ids, "id", *FOLD_NAMES, *filter(None, [target, folds]), *(target or "").split(",")]
    truth = np.asarray(truth) if isinstance(truth, list) else truth
    return read_truth(truth, first, names, skip_others=target is not None)


def _covered(own: Template, true: Template, answers: Table, first: Table) -> tuple[Template, Table, list[str]]:
    """The ids of the rows that both the first member and the truth have, and those rows of the truth."""
    if ROW_NUMBER in (*own.id_columns, *true.id_columns) or len(own.id_at) != len(true.id_at):
        if len(first) != len(answers):
            raise KitError(
                f"{first.name}: has {count(len(first), 'row')}, expected the {len(answers):,} of {answers.name}, "
                "since they share no column of ids"
            )
        rows, notes = own if ROW_NUMBER in true.id_columns else true, [BY_POSITION.format(answers.name)]
    else:
        kept = np.flatnonzero(own.rows_of(true.ids) >= 0)
        if len(first) == len(answers) > len(kept):  # as when the rows' numbers were saved as ids
            raise KitError(
                f"{first.name}: has as many rows as {answers.name}, but only {len(kept):,} of its ids; "
                f"they start with {some(own.ids[:2].to_pylist())} and with {some(true.ids[:2].to_pylist())}"
            )
        notes = []
        if len(kept) < len(answers):
            notes.append(f"fitted to the {len(kept):,} of the truth's {len(answers):,} rows that are forecast")
            answers = answers.take(kept)
        rows = Template(answers, true.id_at, is_sample=False) if len(kept) else true
    if len(answers) < FEWEST_ROWS:
        raise KitError(
            f"{answers.name}: covers {count(len(answers), 'row')} of {first.name}, expected {FEWEST_ROWS} or more"
        )
    return rows, answers, notes


def _groups(column: str | None, answers: Table, first: Table, rows: Template, notes: list[str]) -> np.ndarray | None:
    """The user's folds or groups, numbered, from the truth or else from the first member."""
    for table in (answers, first):
        if (at := table.find(*([column] if column else FOLD_NAMES))) is not None:
            labels, codes = read_labels(table, at)
            if len(labels) < 2:
                raise KitError(f"{table.name}: has one value in {quote(table.header[at])}, expected two folds or more")
            notes.append(f"cross-validation keeps together the rows of each {quote(table.header[at])}")
            codes = codes if table is answers else codes[locate(rows, first, True, [])]
            return np.unique(codes, return_inverse=True)[1]
    if column is not None:
        answers.require(column)
    return None
