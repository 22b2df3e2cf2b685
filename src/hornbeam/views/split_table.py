"""The table of every column's information gain at a node."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from hornbeam.analysis.splits import ColumnSplits, NodeSplits, compare_splits
from hornbeam.data.labels import is_classification
from hornbeam.data.schema import Schema
from hornbeam.errors import SettingError, did_you_mean
from hornbeam.learners.training import prepare
from hornbeam.model.conditions import Condition, LevelSet, is_only_for_missing
from hornbeam.model.model import Model, model_of
from hornbeam.model.outcome import Numbers
from hornbeam.model.prediction.paths import paths_to
from hornbeam.model.view import Branch, TreeView
from hornbeam.runtime.terminal import aligned
from hornbeam.views.wording import Wording, counted, exact_number, rounded_number

_CLASS_HEADINGS = {
    "children_impurity": "children",
    "gain": "gain",
    "split_information": "split info",
    "gain_ratio": "gain ratio",
    "gini_gain": "Gini gain",
    "c45_ratio": "C4.5 ratio",
    "cart_gain": "CART gain",
}
_NUMBER_HEADINGS = {"children_impurity": "children", "gain": "gain", "sse_gain": "SSE gain"}
_TITLES = {"id3": "ID3", "c45": "C4.5", "cart": "CART", "tree": "this tree", "gini": "Gini", "sse": "SSE"}
_LEVELS_SHOWN = 4


@dataclass(frozen=True)
class SplitTable:
    """Prints as a table. `table[name]` is a column's amounts, and iterating gives those of each column."""

    splits: NodeSplits
    schema: Schema
    model: Model | None = None  # a single tree, if the table is for a node of one
    node: int = 0

    @property
    def winners(self) -> dict[str, str | None]:
        return self.splits.winners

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
        wording = self._wording()
        columns = [
            {"column": column.column, "test": _words(column.test, wording)}
            | {name: getattr(column, name) for name in self._headings}
            | {"cart_test": _words(column.cart_test, wording)}
            for column in self
        ]
        node = {"rows": self.splits.n_rows, "weight": self.splits.weight, **self.splits.impurities}
        return self._place(wording) | node | {"columns": columns, "winners": dict(self.winners)}

    def __repr__(self) -> str:
        wording, splits, classifies = self._wording(), self.splits, self._headings is _CLASS_HEADINGS
        names = dict(zip(self.schema.names, wording.columns, strict=True))

        def number(amount: float | None) -> str:
            return "-" if amount is None else rounded_number(amount, 4 if classifies else None)

        rows = [["column", "best test", *self._headings.values(), "chosen by"]]
        for column in self:
            chosen_by = ", ".join(_TITLES[name] for name, winner in self.winners.items() if winner == column.column)
            test = _words(column.test, wording, _LEVELS_SHOWN) or "none"
            rows.append(
                [names[column.column], test, *(number(getattr(column, name)) for name in self._headings), chosen_by]
            )
        weight = "" if splits.weight == splits.n_rows else f" of weight {exact_number(round(splits.weight, 4))}"
        impurities = ", ".join(
            f"{_TITLES.get(name, name)} {number(value)}" for name, value in splits.impurities.items()
        )
        lines = [f"{counted(splits.n_rows, 'row', 'rows')}{weight}: {impurities}", "", aligned(rows, left=2)]
        if classifies and (cart := self.winners["cart"]) is not None:
            lines += [
                "",
                "ID3 takes the highest information gain.",
                "C4.5 takes the highest C4.5 ratio among tests of at least average gain.",
                f"CART takes the highest CART gain, the Gini gain of two branches: {names[cart]} "
                f"{_words(self[cart].cart_test, wording, _LEVELS_SHOWN)}.",
            ]
        if place := self._place(wording):
            lines.insert(0, f"Node {self.node}: {'; '.join(place['path']) or 'the root'}")
            branches = [[f"node {way['node']}", way["condition"]] for way in place["branches"]]
            lines += ["", f"This tree goes on to:\n{aligned(branches, left=2)}" if branches else "This is a leaf."]
        return "\n".join(lines)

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
            return f"{text} or missing" if seen and way.condition.missing else text

        branches = [{"node": way.child, "condition": words(way)} for way in view.node(self.node).branches]
        return {"node": self.node, "path": list(map(words, path)), "branches": branches}

    @property
    def _headings(self) -> dict[str, str]:
        return _CLASS_HEADINGS if "entropy" in self.splits.impurities else _NUMBER_HEADINGS

    def _wording(self) -> Wording:
        return Wording(Model("", {}, self.schema, None, Numbers(), ()))


def _words(test: Sequence[Condition], wording: Wording, most: int | None = None) -> str | None:
    """A test without its column's name: the levels of its branches, or its first branch."""
    if not test:
        return None
    if not isinstance(test[0], LevelSet):
        return wording.answer(test[0]) + (" or missing" if test[0].missing else "")
    branches = [_shortened(wording.levels(way) + (["missing"] if way.missing else []), ", ", most) for way in test]
    return _shortened(branches, " | ", most)


def _shortened(parts: list[str], joint: str, most: int | None) -> str:
    if most is None or len(parts) <= most:
        return joint.join(parts)
    return joint.join([*parts[: most - 1], f"{len(parts) - most + 1} more"])


def split_table(
    X: Any,
    y: Any,
    *,
    model: Any = None,
    node: int = 0,
    task: str | None = None,
    sample_weight: Any = None,
    categorical_features: Any = None,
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

    Returns
    -------
    SplitTable
        It prints as a table. `table[name]` holds one column's figures, `winners` names the column that each algorithm
        picks, and `to_dict()` gives everything.
    """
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
    return SplitTable(compare_splits(training, fitted, node), training.schema, fitted, int(node))
