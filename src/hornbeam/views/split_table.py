"""The table of every column's information gain at a node."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from hornbeam.analysis.explaining.splits import ColumnSplits, NodeSplits, compare_splits
from hornbeam.data.labels import is_classification
from hornbeam.data.schema import Kind, Schema
from hornbeam.errors import SettingError, did_you_mean
from hornbeam.language import in_language, joined, tr, tr_later, with_commas, with_semicolons
from hornbeam.language.choice import check_language
from hornbeam.learners.training import prepare
from hornbeam.model.conditions import Condition, LevelSet, Threshold, is_only_for_missing
from hornbeam.model.model import Model, model_of
from hornbeam.model.outcome import Numbers
from hornbeam.model.prediction.paths import paths_to
from hornbeam.model.tree import TIE_TOLERANCE
from hornbeam.model.view import Branch, TreeView
from hornbeam.runtime.terminal import aligned
from hornbeam.views.wording import Wording, exact_number, or_missing, rounded_number, rows_text, spelled

_CLASS_HEADINGS = {
    "children_impurity": tr_later("children"),
    "gain": tr_later("information gain"),
    "split_information": tr_later("split info"),
    "gain_ratio": tr_later("gain ratio"),
    "gini_gain": tr_later("Gini gain"),
    "c45_ratio": tr_later("C4.5 ratio"),
    "cart_gain": tr_later("CART gain"),
}
_NUMBER_HEADINGS = {
    "children_impurity": tr_later("children"),
    "gain": tr_later("variance gain"),
    "sse_gain": tr_later("SSE gain"),
}
_IMPURITIES = {
    "entropy": tr_later("entropy"),
    "gini": tr_later("Gini"),
    "variance": tr_later("variance"),
    "sse": tr_later("SSE"),
}
_ALGORITHMS = {"id3": "ID3", "c45": "C4.5", "cart": "CART"}
_CHOSEN_BY = {"id3": "gain", "c45": "c45_ratio", "cart": "cart_gain"}
_LEVELS_SHOWN = 4


@dataclass(frozen=True)
class SplitTable:
    """Each column's best test at one node, as `split_table` gives it.

    It prints as a table. `table[name]` holds one column's figures, and iterating gives those of each column.
    """

    splits: NodeSplits
    schema: Schema
    model: Model | None = None  # a single tree, if the table is for a node of one
    node: int = 0
    language: str | None = None

    @property
    def winners(self) -> dict[str, str | None]:
        """The column that each of "id3", "c45" and "cart" picks by default, and that "tree" has at this node."""
        return self.splits.winners

    @property
    def ties(self) -> dict[str, tuple[str, ...]]:
        """For each algorithm whose best figure several columns share, those columns in the table's order."""
        # The engine's rule: gains tie within a share of the node's impurity.
        tolerance = TIE_TOLERANCE * self.splits.impurities["entropy" if self._classifies else "variance"]
        ties = {}
        for algorithm, figure in _CHOSEN_BY.items():
            figures = {column.column: getattr(column, figure) for column in self}
            best = figures.get(self.winners.get(algorithm) or "")
            if best is None:
                continue
            tied = tuple(name for name, own in figures.items() if own is not None and abs(own - best) <= tolerance)
            if len(tied) > 1:
                ties[algorithm] = tied
        return ties

    def __iter__(self) -> Iterator[ColumnSplits]:
        return iter(self.splits.columns)

    def __len__(self) -> int:
        return len(self.splits.columns)

    def __getitem__(self, name: str) -> ColumnSplits:
        for column in self:
            if column.column == name:
                return column
        raise KeyError(f"There is no column {name!r}.{did_you_mean(name, self.schema.names)}")

    def to_dict(self) -> dict[str, Any]:
        """Everything, as strict JSON, with the tests in words."""
        with in_language(self.language):
            wording = self._wording()
            columns = [
                {"column": column.column, "test": _words(column.test, wording)}
                | {name: getattr(column, name) for name in self._headings}
                | {"cart_test": _words(column.cart_test, wording)}
                for column in self
            ]
            place = self._place(wording)
        node = {"rows": self.splits.n_rows, "weight": self.splits.weight, **self.splits.impurities}
        ties = {algorithm: list(names) for algorithm, names in self.ties.items()}
        return place | node | {"columns": columns, "winners": dict(self.winners), "ties": ties}

    def __repr__(self) -> str:
        with in_language(self.language):
            wording = self._wording()
            parts = [self._node_line(), self._table(wording), "\n".join(self._choices(wording))]
            if place := self._place(wording):
                path = with_semicolons(place["path"]) or tr("the root")
                parts[0] = tr("Node {node}: {path}", node=self.node, path=path) + "\n" + parts[0]
                branches = [[tr("node {node}", node=way["node"]), way["condition"]] for way in place["branches"]]
                onward = tr("This tree goes on to:") + "\n" + aligned(branches, left=2)
                parts.append(onward if branches else tr("This is a leaf."))
            return "\n\n".join(part for part in parts if part)

    def _number(self, amount: float | None) -> str:
        return "-" if amount is None else rounded_number(amount, 4 if self._classifies else None)

    def _node_line(self) -> str:
        splits = self.splits
        rows = rows_text(splits.n_rows)
        if splits.weight != splits.n_rows:
            rows = tr("{rows} of weight {weight}", rows=rows, weight=exact_number(round(splits.weight, 4)))
        impurities = (f"{tr(_IMPURITIES[name])} {self._number(value)}" for name, value in splits.impurities.items())
        return tr("{rows}: {impurities}", rows=rows, impurities=with_commas(impurities))

    def _table(self, wording: Wording) -> str:
        titles = _ALGORITHMS | {"tree": tr("this tree")}
        rows = [[tr("column"), tr("best test"), *map(tr, self._headings.values()), tr("chosen by")]]
        for column in self:
            test = _words(column.test, wording, _LEVELS_SHOWN) or tr("none")
            figures = (self._number(getattr(column, name)) for name in self._headings)
            chosen_by = joined(titles[name] for name, winner in self.winners.items() if winner == column.column)
            rows.append([spelled(column.column), test, *figures, chosen_by])
        return aligned(rows, left=2)

    def _choices(self, wording: Wording) -> Iterator[str]:
        """How each algorithm chooses, and which columns tie."""
        if self._classifies and (cart := self.winners["cart"]) is not None:
            test = f"{spelled(cart)} {_words(self[cart].cart_test, wording, _LEVELS_SHOWN)}"
            yield tr("ID3 takes the highest information gain.")
            yield tr("C4.5 takes the highest C4.5 ratio among tests of at least average gain.")
            yield tr("CART takes the highest CART gain, the Gini gain of two branches: {test}.", test=test)
        for algorithm, names in self.ties.items():
            yield tr(
                "Tie: {columns} have the same {figure}. {algorithm} takes {column}.",
                columns=joined(map(spelled, names)),
                figure=tr(self._headings.get(_CHOSEN_BY[algorithm], self._headings["gain"])),
                algorithm=_ALGORITHMS[algorithm],
                column=spelled(self.winners[algorithm]),
            )

    def _place(self, wording: Wording) -> dict[str, Any]:
        """The conditions that lead to the node, and those that lead on with their nodes' numbers."""
        if self.model is None:
            return {}
        view = TreeView(self.model)
        above = paths_to(view.tree, np.array([self.node]))[1].tolist()
        path = (view.node(node).branches[child - view.tree.first_child[node]] for node, child in pairwise(above))

        def words(way: Branch) -> str:
            text = wording.condition(way.condition)
            seen = view.tree.missing_seen[view.tree.parent[way.child]] and not is_only_for_missing(way.condition)
            return or_missing(text) if seen and way.condition.missing else text

        branches = [{"node": way.child, "condition": words(way)} for way in view.node(self.node).branches]
        return {"node": self.node, "path": list(map(words, path)), "branches": branches}

    @property
    def _classifies(self) -> bool:
        return "entropy" in self.splits.impurities

    @property
    def _headings(self) -> dict[str, str]:
        return _CLASS_HEADINGS if self._classifies else _NUMBER_HEADINGS

    def _wording(self) -> Wording:
        return Wording(Model("", {}, self.schema, None, Numbers(), ()))


def _words(test: Sequence[Condition], wording: Wording, most: int | None = None) -> str | None:
    """A test without its column's name: the levels of its branches, or its first branch."""
    if not test:
        return None
    if isinstance(test[0], Threshold) and test[0].column.kind is Kind.BOOLEAN:
        values = spelled(False), spelled(True)
        return " | ".join(or_missing(value) if way.missing else value for value, way in zip(values, test, strict=True))
    if not isinstance(test[0], LevelSet):
        return or_missing(wording.answer(test[0])) if test[0].missing else wording.answer(test[0])
    branches = []
    for way in test:
        levels = [*wording.levels(way), tr("missing")] if way.missing else wording.levels(way)
        branches.append(joined(_shortened(levels, most)))
    return " | ".join(_shortened(branches, most))


def _shortened(parts: list[str], most: int | None) -> list[str]:
    if most is None or len(parts) <= most:
        return parts
    return [*parts[: most - 1], tr("{count} more", count=len(parts) - most + 1)]


def split_table(
    X: Any,
    y: Any,
    *,
    model: Any = None,
    node: int = 0,
    task: str | None = None,
    sample_weight: Any = None,
    categorical_features: Any = None,
    language: str | None = None,
) -> SplitTable:
    """List each column's best test with its information gain, gain ratio and Gini gain.

    Parameters
    ----------
    X : table or array-like of shape (n_rows, n_columns)
        The columns to compare.
    y : array-like of shape (n_rows,)
        The target.
    model : estimator, default=None
        A fitted single tree. The table is then for the rows that reach `node`.
    node : int, default=0
        The number of a node of `model`.
    task : {"classification", "regression"}, default=None
        By default, text or at most 20 distinct whole numbers are classes.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row.
    categorical_features : list of str or int, default=None
        The names or positions of further columns to treat as categories.
    language : {"en", "zh"}, default=None
        The language of the words. By default it is English.

    Returns
    -------
    SplitTable
        It prints as a table. `table[name]` holds one column's figures, `winners` names the column that each algorithm
        picks, `ties` the columns that share its best figure, and `to_dict()` gives everything.
    """
    check_language(language)
    if model is None and node != 0:
        raise SettingError("node needs a fitted tree: give it as model.")
    fitted = None if model is None else model_of(model)
    training = prepare(
        X,
        y,
        classify=is_classification(y, task) if fitted is None else fitted.classes is not None,
        sample_weight=sample_weight,
        categorical_features=categorical_features,
        schema=None if fitted is None else fitted.schema,
    )
    return SplitTable(compare_splits(training, fitted, node), training.schema, fitted, int(node), language)
