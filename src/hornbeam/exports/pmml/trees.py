"""Trees as TreeModel elements."""

from dataclasses import replace

import numpy as np

from hornbeam.exports.pmml.fields import Fields
from hornbeam.exports.pmml.markup import Xml, element, indented, quoted
from hornbeam.exports.pmml.predicates import TRUE, predicates_of
from hornbeam.model.tree import STOP
from hornbeam.model.view import Node, TreeView

_DEEPEST_NESTING = 50  # Scorers read nested nodes by recursion, and XML parsers limit their depth.


def tree_model(*content: Xml, function: str) -> Xml:
    """A predicate that a missing value makes unknown counts as false, and a row that no branch takes ends there."""
    return element(
        "TreeModel",
        *content,
        functionName=function,
        missingValueStrategy="none",
        noTrueChildStrategy="returnLastPrediction",
    )


def segment(model: Xml) -> Xml:
    return element("Segment", TRUE, model)


def choice_of(cases: list[tuple[Xml, object]], otherwise: object) -> Xml:
    """A tree of one test, whose score is that beside the first true predicate."""
    branches = [element("Node", predicate, score=score) for predicate, score in cases]
    return element("Node", TRUE, *branches, score=otherwise)


def nodes_of(view: TreeView, fields: Fields) -> Xml:
    """The root Node and all below it. Ids are the nodes' own numbers, and record counts are of real rows."""
    tree, lines, labels = view.tree, [], list(map(quoted, fields.labels))
    sizes = tree.add_to_ancestors(np.ones(tree.n_nodes)) if tree.depth > _DEEPEST_NESTING else None
    waiting: list[tuple[int, tuple[Node, Xml] | None]] = [(0, (view.node(0), TRUE))]  # None closes a Node
    while waiting:
        depth, entry = waiting.pop()
        if entry is None:
            lines.append(" " * depth + "</Node>")
            continue
        node, predicate = entry
        score = node.values[0] if node.choice is None else fields.labels[node.choice]
        is_flattened = sizes is not None and node.branches  # A row that stops at this test ends in a copy, inside.
        name = f"subtree_{node.index}" if is_flattened else node.index
        lines.append(" " * depth + f'<Node id="{name}" score={quoted(score)} recordCount="{node.rows}">')
        lines.append(indented(predicate + _distribution(node, labels), depth + 1))
        inside = _children(view, node, fields) if sizes is None else _flattened(view, node, fields, sizes)
        waiting.append((depth, None))
        waiting += [(depth + 1, child) for child in reversed(inside)]
    return "\n".join(lines)


def _children(view: TreeView, node: Node, fields: Fields) -> list[tuple[Node, Xml]]:
    predicates = predicates_of(node, fields) if node.branches else {}
    return [(view.node(branch.child), predicates[way]) for way, branch in enumerate(node.branches)]


def _flattened(view: TreeView, node: Node, fields: Fields, sizes: np.ndarray) -> list[tuple[Node, Xml]]:
    """The largest child's own children follow its siblings, as `elif` does, since the first true predicate wins."""
    entries = []
    while node.branches:
        predicates = predicates_of(node, fields)
        children = {way: view.node(branch.child) for way, branch in enumerate(node.branches)}
        largest = children.pop(int(np.argmax([sizes[child.index] for child in children.values()])))
        entries += [(child, predicates[way]) for way, child in children.items()]
        if STOP in predicates:
            entries.append((replace(node, branches=()), predicates[STOP]))
        node = largest
    return [*entries, (node, TRUE)] if entries else []


def _distribution(node: Node, quoted_labels: list[str]) -> Xml:
    """PMML requires the counts, so where a version 1 file lacks them they follow from the probabilities."""
    if not quoted_labels:
        return ""
    counts = node.counts or [probability * node.rows for probability in node.values]
    return "".join(
        f'\n<ScoreDistribution value={label} recordCount="{count}" probability="{probability}"/>'
        for label, count, probability in zip(quoted_labels, counts, node.values, strict=True)
    )
