"""Cross-validation of the methods that fit to a truth, and the choice among them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from kit._messages import KitError, quote
from kit._progress import progress_bar
from kit.submissions import Kind

from .._decision import Decision
from .._labelled import Labelled
from .._recipe import Recipe
from ._table import METHODS, Choice

_ENOUGH_ROWS = 80_000  # held out, to compare the methods on
_PARTS = 20  # of the rows, for a standard error
_WITHIN_NOISE = 0.5  # standard errors; a whole one would give away real gains

Loss = Callable[[np.ndarray, np.ndarray], float]  # of some rows of a result


def fit_to_truth(data: Labelled, method: str | None, cross_validate: bool, progress: bool) -> Choice:
    """The method that is named, or else the simplest that cross-validates within noise of the best."""
    tested, tunes, notes = dict[str, float](), True, list[str]()
    if data.goal is not None:  # a metric that does not suit these labels says so at once
        data.goal.loss(data.goal.levels[data.classes], data.classes)
    if method is None or cross_validate:
        try:
            trial = _Trial(data, progress)
            tunes = trial.tuning_pays(method)
            tested, simplest = trial.scores(tunes), trial.simplest(tunes)
        except KitError as error:
            raise KitError(f"cross-validation failed, as it may if a class lies in a single fold: {error}") from error
        notes += [f"cross-validation held out {trial.data.rows:,} of the rows"] * (trial.share < 1)
        if method is None:
            method = simplest
            if method != trial.leader(tunes):
                notes += [f"{trial.leader(tunes)} cross-validates better, but only within noise"]
    if (recipe := _fit(data, method)) is None:
        raise KitError(f"found the method {quote(method)}, which does not suit this metric and these members")
    if data.goal is not None:
        recipe = replace(recipe, decision=_decide(data, recipe, tunes))
    return Choice(recipe, notes=notes, tested=tested)


def _fit(data: Labelled, method: str) -> Recipe | None:
    fit = METHODS[method].with_truth
    return fit(data) if fit else None


def _decide(data: Labelled, recipe: Recipe, tunes: bool) -> Decision | None:
    assert data.goal is not None
    kind = data.judging.kind
    if tunes:
        return data.goal.tuned(kind, recipe.apply(data), data.classes)
    return None if data.goal.is_optional and kind is Kind.REGRESSION else data.goal.plain(kind)


class _Trial:
    """Each method's forecasts of rows that it was not fitted to, and the labels that its decisions give them."""

    def __init__(self, data: Labelled, progress: bool) -> None:
        # The last folds come first, and are all that a large table needs. Each fit still sees all other rows.
        folds, sizes = (own[::-1] for own in np.unique(data.folds, return_counts=True))
        folds = folds[: np.searchsorted(sizes.cumsum(), _ENOUGH_ROWS) + 1][::-1]
        methods = [name for name, method in METHODS.items() if method.with_truth]
        blends: dict[str, list[np.ndarray]] = {name: [] for name in methods}
        labels: dict[tuple[str, bool], list[np.ndarray]] = {}
        with progress_bar("cross-validating", "fit", len(folds) * len(methods), progress) as bar:
            for fold in folds:
                training, held_out = (data.take(np.flatnonzero((data.folds == fold) == held)) for held in (False, True))
                for name in reversed(methods):  # a stack needs most memory, so it goes before any scale is kept
                    bar.update()
                    if (recipe := _fit(training, name)) is None:
                        continue
                    blends[name].append(blend := recipe.apply(held_out))
                    for tunes in (False, True) if data.goal else ():
                        decision = _decide(training, recipe, tunes)
                        found = data.goal.levels[decision.apply(blend)] if decision and data.goal else blend[0]
                        labels.setdefault((name, tunes), []).append(found)
        tried = np.flatnonzero(np.isin(data.folds, folds))
        self.data, self.share = replace(data, values=data.values[:0]).take(tried), len(tried) / data.rows
        back = self.data.folds.argsort(kind="stable").argsort()
        self.blends = {name: np.hstack(own)[:, back] for name, own in blends.items() if len(own) == len(folds)}
        self.labels = {key: np.concatenate(own)[back] for key, own in labels.items() if key[0] in self.blends}

    def scores(self, tunes: bool) -> dict[str, float]:
        metric = self.data.goal.metric if self.data.goal else self.data.metric
        results, loss = self._submitted(tunes)
        rows = np.arange(self.data.rows)
        return {
            name: float(loss(result, rows)) * (-1 if metric.higher_is_better else 1) for name, result in results.items()
        }

    def leader(self, tunes: bool) -> str:
        results, loss = self._submitted(tunes)
        return min(results, key=lambda name: loss(results[name], np.arange(self.data.rows)))

    def tuning_pays(self, method: str | None) -> bool:
        if (goal := self.data.goal) is None:
            return False
        name = method if method in self.blends else self._near_best(self.blends, self.data.loss, _WITHIN_NOISE)[0]
        # Of the plain and the tuned decision, the expected winner goes first, and the other must beat it clearly.
        favours_plain = goal.is_optional or goal.metric.decision in ("likeliest", "top")
        order = ("plain", "tuned") if favours_plain else ("tuned", "plain")
        decisions = {which: self.labels[name, which == "tuned"] for which in order}
        return self._near_best(decisions, self._label_loss, 1)[0] == "tuned"

    def simplest(self, tunes: bool) -> str:
        """The simplest method within noise of the best. Noisy label scores only rule methods out; chances decide."""
        near = self._near_best(*self._submitted(tunes), 1) if self.data.goal else list(self.blends)
        return self._near_best({name: self.blends[name] for name in near}, self.data.loss, _WITHIN_NOISE)[0]

    def _submitted(self, tunes: bool) -> tuple[dict[str, np.ndarray], Loss]:
        if self.data.goal is None:
            return self.blends, self.data.loss
        return {name: self.labels[name, tunes] for name in self.blends}, self._label_loss

    def _label_loss(self, labels: np.ndarray, rows: np.ndarray) -> float:
        assert self.data.goal is not None
        return self.data.goal.loss(labels[rows], self.data.classes[rows])

    def _near_best(self, results: dict[str, np.ndarray], loss: Loss, errors: float) -> list[str]:
        """Those within some paired standard errors of the best, in order. The jackknife serves any metric."""
        rows = np.arange(self.data.rows)
        parts = [rows[rows % _PARTS != part] for part in range(_PARTS)]
        losses = {name: np.array([*map(partial(loss, result), [rows, *parts])]) for name, result in results.items()}
        best = min(losses.values(), key=lambda own: own[0])
        # All rows would show a difference more surely than the share that was tried.
        noise = {name: np.sqrt((_PARTS - 1) * self.share * np.var((own - best)[1:])) for name, own in losses.items()}
        return [name for name, own in losses.items() if own[0] - best[0] <= errors * noise[name] + 1e-12 * abs(best[0])]
