"""What the page says of each node of the tree. The scripts draw the nodes when they are opened."""

import re
from typing import Any

import numpy as np

from hornbeam.language import tr, tr_plural
from hornbeam.learners.training import Training
from hornbeam.model.conditions import Condition, IsMissing, LevelSet, is_only_for_missing
from hornbeam.model.view import Node
from hornbeam.report.charts import bin_edges, bins_of, grouped_number
from hornbeam.report.subject import Subject
from hornbeam.views.fallbacks import fallbacks_of
from hornbeam.views.figures import figures_key
from hornbeam.views.pictures import colours
from hornbeam.views.pictures.content.answers import Answers
from hornbeam.views.pictures.content.captions import Scale
from hornbeam.views.pictures.lettering import bare, grouped
from hornbeam.views.wording import Wording, percentage, row_count

MOST_LEAVES = 10_000
_MOST_LEVELS = 1000
_CLASSES_LISTED = 8
_HISTOGRAM_BINS = 30


class TreeSection:
    """The heaviest nodes of the tree, which for any but a huge tree are all of them."""

    def __init__(self, subject: Subject) -> None:
        self._subject, self._figures = subject, subject.figures
        self._wording = Wording(subject.model, max_levels=_MOST_LEVELS)
        self.visits = visits = list(subject.view.walk(max_leaves=MOST_LEAVES))
        self.leaves = [visit.node for visit in visits if not visit.node.branches]
        self.n_left_out = subject.view.tree.n_leaves - len(self.leaves)
        opened = [visit.node for visit in visits if visit.node.branches and not visit.folded]
        self._fallbacks = fallbacks_of(opened, weighted=self._figures.weighted)
        self._answers = Answers(self._wording, self._fallbacks)
        self._scale = self._scale_of([visit.node for visit in visits])
        n_leaves = subject.view.tree.add_to_ancestors((subject.view.tree.n_children == 0).astype(np.int64))
        self.nodes: dict[int, dict[str, Any]] = {}
        described: dict[tuple, dict[str, Any]] = {}
        for visit in visits:
            node, key = visit.node, figures_key(visit.node)
            if key not in described:
                described[key] = self._described(node)
            entry = described[key] | self._test(node) | {"leaves": int(n_leaves[node.index]), "children": []}
            self.nodes[node.index] = entry
            if visit.parent:
                entry |= {"parent": visit.parent.index, "condition": self._branch(visit.parent, visit.branch)}
                self.nodes[visit.parent.index]["children"].append(node.index)
        self.notes = self._notes()

    def condition(self, condition: Condition) -> dict[str, Any]:
        """For scripts/tree/conditions.js: the column, and either its levels or the rest of the words."""
        if is_only_for_missing(condition):
            condition = IsMissing(condition.column, condition.position, is_missing=True)
        column = {"column": self._subject.columns[condition.position], "position": condition.position}
        if isinstance(condition, LevelSet):
            levels = [level if "," in level else bare(level) for level in self._wording.levels(condition)]
            return column | {"levels": levels, "count": len(condition.levels)}
        return column | {"answer": re.sub("^<=", "≤", self._wording.answer(condition))}

    def fill_at(self, value: float) -> str:
        """The colour of a probability of the event, or of a predicted number."""
        assert self._scale is not None
        place = self._scale.place(value)
        if self._subject.event is None:
            return colours.mixed(colours.PAPER, colours.ramp(place), 0.75)
        return colours.event_shade(place)

    def legend(self) -> dict[str, Any]:
        subject, scale = self._subject, self._scale
        if scale is None:
            classes = [(subject.classes[at], colour) for at, colour in subject.palette.items()]
            if n_others := len(subject.classes) - len(classes):
                classes.append((tr_plural("{count} rarer class", "{count} rarer classes", n_others), colours.OTHER))
            return {"name": subject.target, "classes": classes}
        shades = ", ".join(self.fill_at(value) for value in np.linspace(*scale, 4))
        if subject.event is None:
            name = tr("Predicted {target}", target=subject.target)
            return {"name": name, "ends": [subject.number(end) for end in scale], "shades": shades}
        name = tr("Predicted probability of {event}", event=subject.class_words(subject.classes[subject.event]))
        return {"name": name, "ends": [percentage(end) for end in scale], "shades": shades}

    def add_histograms(self, training: Training) -> list[str]:
        """Of a numeric target, in the same bins at every node. Returns the edges of the bins."""
        target, tree = training.target[:, 0], self._subject.view.tree
        edges = bin_edges(target, _HISTOGRAM_BINS)
        places = {node: place for place, node in enumerate(sorted(self.nodes))}
        nearest = np.zeros(tree.n_nodes, np.int64)
        for node, parent in enumerate(tree.parent.tolist()):
            nearest[node] = places.get(node, nearest[parent])
        ends = nearest[self._subject.model.predictor.ends(training.table.values)[0]]
        n_bins = len(edges) - 1
        counts = np.bincount(ends * n_bins + bins_of(target, edges), minlength=len(places) * n_bins).reshape(-1, n_bins)
        for node in reversed(places):
            self.nodes[node]["histogram"] = counts[places[node]].tolist()
            if node:
                counts[places[int(tree.parent[node])]] += counts[places[node]]
        return [grouped_number(edge, edges[-1] - edges[0]) for edge in edges.tolist()]

    def _scale_of(self, nodes: list[Node]) -> Scale | None:
        if self._subject.event is not None:
            return Scale.of(nodes, self._subject.event)
        if self._subject.model.classifies or self._subject.model.width > 1:
            return None
        values = [node.values[0] for node in nodes]
        return Scale(min(values), max(values))

    def _described(self, node: Node) -> dict[str, Any]:
        """`figures` stand on the node's card, and `facts` only in its details."""
        subject, real = self._subject, self._figures.real_figure(node)
        figures = [self._figures.rows(node), *([] if real is None else [grouped(real)])]
        facts = [tr("{share} of all rows", share=percentage(node.rows / (self._figures.root.rows or 1)))]
        if node.choice is not None and subject.event is not None:
            facts.append(tr("The answer here is {answer}", answer=subject.answer(node)))
        if node.spread is not None:
            facts.append(tr("Standard deviation {spread}", spread=grouped_number(node.spread)))
        return {
            "rows": node.rows,
            # Nodes open in this order. Rows alone would leave the small, risky segments folded.
            "priority": node.rows if subject.event is None else round(node.rows * node.values[subject.event] ** 2, 3),
            "headline": self._headline(node),
            "figures": figures,
            "facts": facts,
            "fill": self._fill(node),
            "classes": self._class_bars(node),
        }

    def _test(self, node: Node) -> dict[str, Any]:
        if not node.branches:
            return {}
        return {
            "tests": self._subject.columns[node.branches[0].condition.position],
            "remarks": list(self._answers.remarks(node)),
            "surrogates": [(self.condition(way.conditions[0]), percentage(way.agreement)) for way in node.surrogates],
        }

    def _headline(self, node: Node) -> str:
        if node.choice is None:
            return self._subject.answer(node)
        if self._subject.event is None:
            return f"{self._subject.answer(node)} {percentage(node.values[node.choice])}"
        spelled = self._wording.classes[self._subject.event]
        return self._figures.probability(node).replace(spelled, bare(spelled), 1)

    def _fill(self, node: Node) -> str:
        if self._scale is not None:
            return self.fill_at(node.values[self._subject.event or 0])
        if node.choice is None:
            return colours.PAPER
        return colours.mixed(
            colours.PAPER, self._subject.colour_of(node.choice), round(0.3 * node.values[node.choice], 2)
        )

    def _class_bars(self, node: Node) -> list[tuple[str, str, float, str]]:
        """The real rows of each class, or the predicted shares where a version 1 file lacks those."""
        if node.choice is None or not node.rows:
            return []
        shares = np.array(node.shares)
        order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        subject, rest = self._subject, order[_CLASSES_LISTED:]
        bars = [(subject.classes[at], float(shares[at]), subject.colour_of(at)) for at in order[:_CLASSES_LISTED]]
        if len(rest):
            others = tr_plural("{count} other", "{count} others", len(rest))
            bars.append((others, float(shares[rest].sum()), colours.OTHER))

        def words(share: float) -> str:
            return percentage(share) if node.counts is None else f"{row_count(share * node.rows)} ({percentage(share)})"

        return [(name, words(share), round(share, 4), colour) for name, share, colour in bars]

    def _branch(self, node: Node, branch: int) -> dict[str, Any]:
        condition, also = node.branches[branch].condition, []
        if isinstance(condition, LevelSet) and condition.unlisted and node.index in self._fallbacks.show_unlisted:
            also.append(tr("or unlisted"))
        if condition.missing and node.index in self._fallbacks.show_missing and not is_only_for_missing(condition):
            also.append(tr("or still missing") if node.surrogates else tr("or missing"))
        return self.condition(condition) | {"also": " ".join(also)}

    def _notes(self) -> list[str]:
        subject, notes = self._subject, []
        if subject.event is not None and self._figures.root.counts is not None:
            event = subject.class_words(subject.classes[subject.event])
            notes.append(tr("Counts are the training rows with {event}, out of all that reach the node.", event=event))
        if any(len(node["figures"]) > 1 for node in self.nodes.values()):
            notes.append(tr("A card's first figure is predicted. Weights or draws have moved it from the real one."))
        if self.n_left_out:
            notes.append(
                tr_plural(
                    "To keep this file small, {count} leaf in the lightest subtrees is not drawn.",
                    "To keep this file small, {count} leaves in the lightest subtrees are not drawn.",
                    self.n_left_out,
                )
            )
        return [*notes, *self._figures.notes(), *filter(None, [self._fallbacks.sentence])]
