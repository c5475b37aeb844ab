"""A finished blend."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from kit._display import as_html, printable
from kit._messages import KitError, count
from kit._paths import user_path
from kit.submissions import Kind, Report, find_metric, write_submission
from kit.tables import Table, refuse_overwrite

from ._align import NEEDS_RECIPE, ROW_NUMBER, SCREENED_ROWS, Aligned, PerMember, correlations, per_member
from ._labelled import Labelled
from ._methods import Choice, Estimate, seem_fitted
from ._overrides import Change
from ._recipe import Recipe
from ._record import BlendRecord
from ._weights import effective_members

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_PRINTED_CHANGES = 60  # about a tournament's games; `changes` has them all


@dataclass(frozen=True, eq=False, repr=False)
class Blend:
    """A blended submission and how it was made; `blend` returns it. Printing it shows each member's weight."""

    _choice: Choice
    _aligned: Aligned
    _scores: np.ndarray
    _table: Table
    _labelled: Labelled | None
    _inputs: Sequence[object]
    _changes: Sequence[Change]

    @property
    def submission(self) -> "pd.DataFrame":
        """The finished table, after any shift, clip and override."""
        return self._table.to_frame()

    @property
    def recipe(self) -> Recipe:
        """Save it, and `blend(members, recipe=...)` makes the same file from the same members."""
        return self._choice.recipe

    @property
    def weights(self) -> "pd.DataFrame":
        """Each member's `score`, `weight` and any `remark`. It takes the `recipe` to make the blend again."""
        import pandas as pd

        names = self._names
        remarks = [self._choice.remarks.get(name, "") for name in names]
        columns = {"score": self._scores, "weight": self._weights, "remark": remarks}
        # Weights that could pass for those of a plain average are marked.
        recipe = self.recipe
        has_more = recipe.method in ("adjusted", "calibrated", "stack") or recipe.decision is not None
        is_marked = has_more and not seem_fitted(self._weights, None, self._aligned.members)
        return pd.DataFrame(columns, pd.Index(names, name=NEEDS_RECIPE if is_marked else "member"))

    @property
    def changes(self) -> "pd.DataFrame":
        """Each value that an override replaced: its `member`, `id` and `column`, what it `was` and is `now`."""
        import pandas as pd

        return pd.DataFrame(list(self._changes), columns=Change._fields)

    @property
    def cross_validation(self) -> dict[str, float]:
        """Where a truth was given, each method's score on rows that it was not fitted to."""
        return self._choice.tested

    @property
    def sharpness(self) -> float | None:
        """The b of exponential weights; None where the method has none."""
        return self.recipe.sharpness

    @property
    def kind(self) -> Kind:
        """The kind of submission, such as binary or regression."""
        metric = find_metric(self.recipe.metric)
        is_rounded = metric is not None and metric.reads == "numbers"
        if self.recipe.decision is None:
            return self._aligned.members.judging.kind
        return Kind.REGRESSION if is_rounded else Kind.LABEL

    @property
    def effective_members(self) -> float:
        """How many equal weights would be as concentrated: 1 / sum(w^2), with the sizes w scaled to sum to 1."""
        return effective_members(np.abs(self._weights) / np.abs(self._weights).sum())

    @property
    def predicted_score(self) -> Estimate | None:
        """The public score and its standard error, before any shift, clip or override; None where it is unknown."""
        return self._choice.predict(self.recipe.weights) if self._choice.predict else None

    def predict_score(self, weights: PerMember) -> Estimate:
        """The public score of other weights for the same members, pooled in the same way.

        Args:
            weights: one for each member, in their order or by name.

        Returns:
            The `score` and its standard `error`.

        Raises:
            KitError: if this blend's score cannot be predicted, or the weights do not match the members.
        """
        if self._choice.predict is None:
            raise KitError("this blend's public score cannot be predicted; blend with method='leaderboard' to see why")
        return self._choice.predict(dict(zip(self._names, per_member(weights, self._names, "weight"), strict=True)))

    def save(self, path: str | os.PathLike[str] = "submission.csv") -> Report:
        """Validate the blend, then write it. Its recipe and predicted score go into `.blends` beside it.

        Args:
            path: the file to write.

        Returns:
            The validator's report.

        Raises:
            KitError: if the blend is invalid or has no ids, or the path is one of its inputs.
        """
        refuse_overwrite(path, self._inputs)
        if self._aligned.template.id_columns == [ROW_NUMBER]:
            raise KitError("no member has ids, so a submission needs the sample's (--sample)")
        metric = self.recipe.metric
        report = write_submission(self._table, path, sample=self._aligned.template, metric=metric, kind=self.kind)
        predicted = self.predicted_score
        if predicted is not None and self.recipe.changes_its_pool(self._aligned.members):
            predicted = predicted._replace(error=np.nan)
        BlendRecord(self.recipe, predicted).leave_beside(user_path(path))
        return report

    def save_recipe(self, path: str | os.PathLike[str]) -> None:
        """Write the recipe, which `blend(members, recipe=path)` follows.

        Args:
            path: the JSON file to write.

        Raises:
            KitError: if the path is one of the blend's inputs.
        """
        refuse_overwrite(path, self._inputs)
        self.recipe.save(path)

    @property
    def plots(self) -> list[str]:
        """What this blend can draw, each by its `plot_` method."""
        has_chances = self._labelled is not None and self._labelled.judging.bounds == (0, 1)
        return ["weights", "correlation", *["calibration"] * has_chances]

    def plot_weights(self, *, ax: "Axes | None" = None) -> "Axes":
        """A bar for each member's weight, the largest first.

        Args:
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.
        """
        from kit._plotting import label_rows, new_axes

        ax, order = new_axes(ax, title="Weights", xlabel="weight"), np.argsort(-self._weights, kind="stable")
        ax.barh(range(len(order)), self._weights[order])
        ax.axvline(0, color="0.3", linewidth=0.8)
        label_rows(ax, [self._names[at] for at in order])
        return ax

    def plot_correlation(self, *, ax: "Axes | None" = None) -> "Axes":
        """How alike the members are. Those least like the rest have most to add.

        Args:
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.
        """
        from kit._plotting import label_rows, new_axes

        ax, between = (
            new_axes(ax, title="Correlation between members", xlabel="member"),
            correlations(self._aligned.members.some_rows(SCREENED_ROWS)),
        )
        varies = np.diag(between) > 0
        ax.figure.colorbar(ax.imshow(np.where(np.outer(varies, varies), between, np.nan), vmax=1), ax=ax)
        ax.grid(visible=False)
        ax.set_xticks(range(len(between)), [str(number + 1) for number in range(len(between))])
        label_rows(ax, [f"{name}  {number + 1}" for number, name in enumerate(self._names)])
        return ax

    def plot_calibration(self, *, ax: "Axes | None" = None) -> "Axes":
        """The calibration of the blend and of the best member, on the rows that the blend was fitted to.

        Args:
            ax: the axes to draw on; by default those of a new figure.

        Returns:
            The axes.

        Raises:
            KitError: unless the blend is of probabilities and was given the truth.
        """
        from kit._plotting import plot_calibration

        data = self._labelled
        if data is None or "calibration" not in self.plots:
            raise KitError("a calibration plot needs probabilities, and the truth")
        best = data.losses.argmin()
        return plot_calibration(
            {"blend": self.recipe.apply(data).T, data.names[best]: data.values[best].T}, data.truth.T, ax
        )

    @property
    def _names(self) -> list[str]:
        return self._aligned.members.names

    @property
    def _weights(self) -> np.ndarray:
        return np.array([self.recipe.weights[name] for name in self._names])

    def __repr__(self) -> str:
        """By hand, since importing pandas for the table would double the time of `kit blend`."""
        rows = [f"{'weight':>9}  {'score':>10}  member"]
        for at in np.argsort(-self._weights, kind="stable"):
            name, score = self._names[at], "" if np.isnan(self._scores[at]) else f"{self._scores[at]:.8g}"
            remark = f"  ({self._choice.remarks[name]})" if name in self._choice.remarks else ""
            rows.append(f"{self._weights[at]:9.6f}  {score:>10}  {name}{remark}")
        return printable("\n".join([*self._summary(), *rows, *self._findings()]))

    def _repr_html_(self) -> str:
        weights = self.weights.sort_values("weight", ascending=False, kind="stable")
        return as_html([*self._summary(), weights, "\n".join(self._findings())], digits=6)

    def _summary(self) -> list[str]:
        recipe, judging = self.recipe, self._aligned.members.judging
        sharpness = "" if recipe.sharpness is None else f"sharpness b = {recipe.sharpness:.6g}, "
        return [
            f"{count(len(recipe.weights), 'member')}, {judging}; method {recipe.method}, pooled by {recipe.pool}",
            *self._choice.notes,
            f"{sharpness}effective members = {self.effective_members:.2f}",
        ]

    def _findings(self) -> list[str]:
        recipe, lines = self.recipe, []
        if (predicted := self.predicted_score) is not None:
            steps = ["the shift and clip"] * bool(recipe.shift or recipe.clip) + ["overrides"] * bool(recipe.overrides)
            before = f", before {' and '.join(steps)}" if steps else ""
            lines.append(f"predicted public score {predicted.score:.6g} ± {predicted.error:.2g}{before}")
        lines += [f"submitted: {recipe.decision}"] * (recipe.decision is not None)
        if self.cross_validation:
            lines += [f"cross-validated {recipe.metric}, where best is the best member alone:"]
            lines += [f"{score:12.6g}  {method}" for method, score in self.cross_validation.items()]
            fitted = {name: getattr(recipe, name) for name in ("offsets", "shift", "clip") if getattr(recipe, name)}
            lines += [f"temperature {recipe.temperature:.4g}"] * (recipe.temperature != 1)
            lines += [f"{name} {value}" for name, value in fitted.items()]
        return lines + self._overridden()

    def _overridden(self) -> list[str]:
        def shown(value: float | str) -> str:
            return value if isinstance(value, str) else f"{value:.6g}"

        lines = []
        for member, by_id in self.recipe.overrides.items():
            own = [change for change in self._changes if change.member == member]
            lines.append(f"{member} overrides {count(len(by_id), 'id')}:")
            lines += [
                f"  {one.id}  {one.column}  {shown(one.was)} -> {shown(one.now)}" for one in own[:_PRINTED_CHANGES]
            ]
            lines += [f"  and {len(own) - _PRINTED_CHANGES:,} more values"] * (len(own) > _PRINTED_CHANGES)
        return lines
