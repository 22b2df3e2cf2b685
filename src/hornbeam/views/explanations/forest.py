"""A forest's votes on a row, and the columns that moved its answer."""

from collections.abc import Iterator
from functools import cached_property
from statistics import median_low
from typing import Any

import numpy as np

from hornbeam.analysis.explaining.explanation import trace
from hornbeam.analysis.explaining.shapley import shap_of
from hornbeam.language import tr, tr_plural, with_commas
from hornbeam.runtime.terminal import aligned
from hornbeam.views.explanations.base import Explanation, plain_value
from hornbeam.views.wording import percentage

_COLUMNS_SHOWN, _CLASSES_SHOWN = 8, 5


class ForestExplanation(Explanation):
    """The trees' votes, the rows behind them, and each column's SHAP value."""

    @cached_property
    def _members(self) -> tuple[np.ndarray, list[int]]:
        """Each tree's class shares or outputs, and the real training rows at the nodes that gave them."""
        values, rows = [], []
        for number, view in enumerate(self._views):
            ends = trace(self._model, self._cells, number).ends
            values.append(np.array([*ends.values()]) @ view.tree.value[[*ends]])
            rows.append(round(view.rows[[*ends]].sum()))
        return np.array(values), rows

    @cached_property
    def _shap(self) -> tuple[np.ndarray, np.ndarray]:
        return shap_of(self._model, self._cells[:, None], 1)

    def _contributions(self, outputs: list[int]) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        """For some classes or outputs: the mean in training, and each column's SHAP values, largest first."""
        values, expected = self._shap
        moved = {at: values[0, at, outputs] for at in self._model.predictor.tested_columns}
        return expected[outputs], dict(sorted(moved.items(), key=lambda pair: -np.abs(pair[1]).sum()))

    def _votes(self) -> list[int]:
        return np.bincount(self._model.decide(self._members[0]), minlength=len(self._values)).tolist()

    def _fields(self) -> dict[str, Any]:
        (values, rows), classes = self._members, self._model.classes
        expected, moved = self._contributions(list(range(self._model.width)) if classes is None else [self._choice])

        def amounts(by_output: np.ndarray) -> Any:
            return by_output.tolist() if len(by_output) > 1 else by_output.item()

        fields: dict[str, Any] = {"trees": len(rows)}
        if classes is not None:
            fields["votes"] = dict(zip(map(str, classes), self._votes(), strict=True))
        return fields | {
            "tree_predictions": list(map(plain_value, self._model.answers(values))),
            "training_rows": rows,
            "expected_value": amounts(expected),
            "contributions": [self._cell_fields(at) | {"contribution": amounts(own)} for at, own in moved.items()],
        }

    def _lines(self) -> Iterator[str]:
        values, rows = self._members
        n_trees = f"{len(rows):,}"
        if self._model.classifies:
            votes = sorted(zip(self._votes(), self._wording.classes, strict=True), key=lambda pair: -pair[0])
            cast = [tr("{label} {votes}", label=name, votes=f"{count:,}") for count, name in votes if count]
            if len(cast) > _CLASSES_SHOWN:
                cast[_CLASSES_SHOWN:] = ["..."]
            yield tr(
                "That is the mean probability of {count} trees. Their votes: {votes}.",
                count=n_trees,
                votes=with_commas(cast),
            )
        else:
            ranges = tr(", and ").join(
                tr("from {low} to {high}", low=self._number(output.min()), high=self._number(output.max()))
                for output in values.T
            )
            yield tr("That is the mean of {count} trees, which answer {ranges}.", count=n_trees, ranges=ranges)
        yield tr_plural(
            "A tree's answer rests on a median of {count} training row, from {least} to {most}.",
            "A tree's answer rests on a median of {count} training rows, from {least} to {most}.",
            median_low(rows),
            least=f"{min(rows):,}",
            most=f"{max(rows):,}",
        )
        yield ""
        yield from self._contribution_lines()

    def _contribution_lines(self) -> Iterator[str]:
        if classifies := self._model.classifies:
            outputs = [self._choice if self._event is None else self._event]
            label = self._wording.classes[outputs[0]]
            yield tr("What moved the probability of {label} most, by SHAP values:", label=label)
        else:
            outputs = list(range(self._model.width))
            yield tr("What moved the answer most, by SHAP values:")

        def change(amount: float) -> str:
            if classifies:
                return f"{100 * amount:+z.1f}%"
            return f"+{self._number(amount)}" if amount > 0 else self._number(amount)

        level = percentage if classifies else self._number
        expected, moved = self._contributions(outputs)
        table = [["", *(tr("output {number}", number=output) for output in outputs)]] if len(outputs) > 1 else []
        table.append([tr("mean in training"), *map(level, expected)])
        table += [[self._cell(at), *map(change, moved[at])] for at in [*moved][:_COLUMNS_SHOWN]]
        if rest := [*moved.values()][_COLUMNS_SHOWN:]:
            others = tr_plural("{count} other column", "{count} other columns", len(rest))
            table.append([others, *map(change, np.sum(rest, axis=0))])
        yield aligned([*table, [tr("this row"), *map(level, self._values[outputs])]])
