"""The report's tree: pictures that each fit the screen, and what to say of each node in them."""

import heapq
from dataclasses import replace
from typing import Any

import numpy as np
from markupsafe import Markup

from hornbeam.analysis.splits import NodeSplits, compare_splits
from hornbeam.errors import InputError
from hornbeam.learners.training import Training
from hornbeam.model.model import Model
from hornbeam.model.view import Node
from hornbeam.report.charts import Axis, bin_edges, bins_of, tick_label
from hornbeam.views.pictures import colours
from hornbeam.views.pictures.diagram import Describer
from hornbeam.views.pictures.lettering import bare, grouped
from hornbeam.views.pictures.options import Options
from hornbeam.views.pictures.scene import scene_of
from hornbeam.views.pictures.svg import svg_of
from hornbeam.views.split_table import SplitTable
from hornbeam.views.wording import counted, percentage, rounded_number, spelled

_ENDS_A_PICTURE, _MOST_BRANCHES = 12, 200
_MOST_CARDS, _MOST_CARDS_OF_A_FOREST = 800, 150
_CLASSES_LISTED, _RIVALS_LISTED, _LONGEST_TEST, _LONGEST_CONDITION = 8, 6, 56, 110
# The search for rivals at a node takes as long as this many cells of the table, for each column, beyond its own.
_CELLS_A_COLUMN, _CELLS_FOR_RIVALS = 4000, 8_000_000
_MEASURES = {"id3": ("gain", "information gain"), "c45": ("c45_ratio", "gain ratio")}


class Explorer:
    """A folded card opens a picture of its own subtree, the heaviest first, until the file would grow too large."""

    def __init__(self, model: Model, tree: int) -> None:
        self._model, self._describer = model, Describer(model, Options(tree=tree))
        self._view, self._wording = self._describer.view, self._describer.wording
        self.pictures: dict[int, Markup] = {}
        self.nodes: dict[int, dict[str, Any]] = {}
        self.bins: list[str] = []
        waiting = [(0.0, 0)]
        while waiting and len(self.nodes) < (_MOST_CARDS if len(model.trees) == 1 else _MOST_CARDS_OF_A_FOREST):
            for folded in self._draw(heapq.heappop(waiting)[1]):
                heapq.heappush(waiting, (-float(self._view.tree.weight[folded]), folded))
        self.leaves_left_out = self._view.tree.n_leaves - sum(node["leaves"] == 1 for node in self.nodes.values())

    def _draw(self, start: int) -> list[int]:
        n_branches, n_leaves = int(self._view.tree.n_children[start]), self._view.count_leaves(start)
        ends = n_leaves if n_leaves <= _ENDS_A_PICTURE + 2 else max(_ENDS_A_PICTURE, min(n_branches, _MOST_BRANCHES))
        diagram = self._describer.diagram(Options(node=start, max_leaves=ends))
        self.pictures[start] = Markup(svg_of(scene_of(diagram)))
        for card in diagram.cards:
            if card.node is not None and card.node not in self.nodes:
                condition = card.whole_text.partition("\n")[0] if card.parent >= 0 else "all rows"
                self.nodes[card.node] = self._details(self._view.node(card.node), condition)
        return [card.node for card in diagram.cards if card.folded and card.node is not None]

    def _details(self, node: Node, condition: str) -> dict[str, Any]:
        size = counted(node.rows, "row", "rows")
        if node.weight != node.rows:
            size += f" of weight {grouped(rounded_number(node.weight))}"
        if node.choice is None:
            answer = "mean " + "; ".join(map(self._describer.number, node.values))
            answer += "" if node.spread is None else f", standard deviation {self._describer.number(node.spread)}"
        else:
            answer = bare(self._wording.classes[node.choice])
        return {
            "parent": int(self._view.tree.parent[node.index]),
            "leaves": self._view.count_leaves(node.index),
            "condition": _shortened(condition, _LONGEST_CONDITION),
            "summary": f"{size}: {answer}",
            "classes": [] if node.choice is None or not node.weight else self._class_bars(node),
            "surrogates": [
                f"{_shortened(self._wording.condition(way.conditions[0]), _LONGEST_TEST)} "
                f"({percentage(way.agreement)} agree)"
                for way in node.surrogates
            ],
        }

    def _class_bars(self, node: Node) -> list[tuple[str, str, float, str]]:
        shares = np.array(node.shares)
        order = [at for at in np.argsort(-shares, kind="stable").tolist() if shares[at]]
        bars = [
            (bare(self._wording.classes[at]), shares[at], self._describer.colours.get(at, colours.OTHER))
            for at in order[:_CLASSES_LISTED]
        ]
        if rest := order[_CLASSES_LISTED:]:
            bars.append((counted(len(rest), "other", "others"), shares[rest].sum(), colours.OTHER))
        return [
            (name, f"{grouped(rounded_number(share * node.weight))} ({percentage(share)})", round(share, 4), colour)
            for name, share, colour in bars
        ]

    def add_histograms(self, training: Training) -> None:
        """Of the target, in the same bins at every node."""
        target, tree = training.target[:, 0], self._view.tree
        edges = bin_edges(target, 30)
        places = {node: place for place, node in enumerate(sorted(self.nodes))}
        nearest = np.zeros(tree.n_nodes, np.int64)
        for node, parent in enumerate(tree.parent.tolist()):
            nearest[node] = places.get(node, nearest[parent])
        ends = nearest[self._model.predictor.ends(training.table.values)[0]]
        n_bins = len(edges) - 1
        counts = np.bincount(ends * n_bins + bins_of(target, edges), minlength=len(places) * n_bins).reshape(-1, n_bins)
        for node in reversed(places):
            self.nodes[node]["histogram"] = counts[places[node]].tolist()
            if node:
                counts[places[int(tree.parent[node])]] += counts[places[node]]
        self.bins = [tick_label(edge, Axis("", edges[0], edges[-1])) for edge in edges.tolist()]

    def add_rivals(self, training: Training) -> str:
        """For the nodes in the order of their pictures, as far as a fixed amount of work goes. Names the measure."""
        plain = "share of variance explained" if self._model.classes is None else "fall in Gini"
        field, measure = _MEASURES.get(self._model.algorithm, ("cart_gain", plain))
        tree, n_columns, spent = self._view.tree, len(self._model.schema.columns), 0.0
        first = self._describer.diagram(Options(max_leaves=_ENDS_A_PICTURE)).cards
        early = {card.node for card in first if not card.is_end}
        for node in sorted(self.nodes, key=lambda node: (node not in early, -tree.weight[node])):
            if not tree.n_children[node] or spent > _CELLS_FOR_RIVALS * (3 if node in early else 1):
                continue
            spent += len(training.target) + n_columns * (
                _CELLS_A_COLUMN + len(training.target) * tree.weight[node] / tree.weight[0]
            )
            try:
                splits = compare_splits(training, self._model, node)
            except InputError:  # None of these rows comes here, or they lack a class that the settings name.
                continue
            self.nodes[node]["rivals"] = self._rivals(splits, field)
        return measure

    def _rivals(self, splits: NodeSplits, field: str) -> list[dict[str, Any]]:
        own, variance = splits.winners["tree"], splits.impurities.get("variance")
        ranked = sorted((c for c in splits.columns if (getattr(c, field) or 0) > 0), key=lambda c: -getattr(c, field))
        listed = tuple(c for place, c in enumerate(ranked) if place < _RIVALS_LISTED or c.column == own)
        return [
            {
                "column": bare(spelled(column["column"])),
                "test": _shortened(column["cart_test" if field == "cart_gain" else "test"], _LONGEST_TEST),
                "gain": f"{getattr(amounts, field):.4g}"
                if variance is None
                else percentage(getattr(amounts, field) / variance),
                "share": round(getattr(amounts, field) / getattr(ranked[0], field), 3),
                "own": column["column"] == own,
            }
            for amounts, column in zip(
                listed,
                SplitTable(replace(splits, columns=listed), self._model.schema).to_dict()["columns"],
                strict=True,
            )
        ]


def _shortened(words: str, most: int) -> str:
    return words if len(words) <= most else f"{words[:most].rpartition(', ')[0] or words[:most]} …"
