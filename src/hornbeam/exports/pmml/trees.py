"""Trees as TreeModel elements."""

from dataclasses import replace

import numpy as np

from hornbeam.exports.pmml.fields import Fields
from hornbeam.exports.pmml.markup import Lines, element, indented, start_tag
from hornbeam.exports.pmml.predicates import TRUE, predicates_of
from hornbeam.model.tree import STOP
from hornbeam.model.view import Node, TreeView

_DEEPEST_NESTING = 50  # Scorers read nested nodes by recursion, and XML parsers limit their depth.


def tree_model(*content: Lines, function: str) -> Lines:
    """A predicate that a missing value makes unknown counts as false, and a row that no branch takes ends there."""
    return element(
        "TreeModel",
        *content,
        functionName=function,
        missingValueStrategy="none",
        noTrueChildStrategy="returnLastPrediction",
    )


def segment(model: Lines) -> Lines:
    return element("Segment", TRUE, model)


def choice_of(cases: list[tuple[Lines, object]], otherwise: object) -> Lines:
    """A tree of one test, whose score is that beside the first true predicate."""
    branches = [element("Node", predicate, score=score) for predicate, score in cases]
    return element("Node", TRUE, *branches, score=otherwise)


def nodes_of(view: TreeView, fields: Fields) -> Lines:
    """The root Node and all below it. Ids are the nodes' own numbers, and record counts are of real rows."""
    tree, lines = view.tree, []
    sizes = tree.add_to_ancestors(np.ones(tree.n_nodes)) if tree.depth > _DEEPEST_NESTING else None
    waiting: list[tuple[int, tuple[Node, Lines] | None]] = [(0, (view.node(0), TRUE))]  # None closes a Node
    while waiting:
        depth, entry = waiting.pop()
        if entry is None:
            lines += indented(["</Node>"], depth)
            continue
        node, predicate = entry
        score = node.values[0] if node.choice is None else fields.labels[node.choice]
        is_flattened = sizes is not None and node.branches  # A row that stops at this test ends in a copy, inside.
        name = f"subtree_{node.index}" if is_flattened else node.index
        start = start_tag("Node", id=name, score=score, recordCount=node.rows)
        lines += indented([start], depth)
        lines += indented([*predicate, *_distribution(node, fields.labels)], depth + 1)
        inside = _children(view, node, fields) if sizes is None else _flattened(view, node, fields, sizes)
        waiting.append((depth, None))
        waiting += [(depth + 1, child) for child in reversed(inside)]
    return lines


def _children(view: TreeView, node: Node, fields: Fields) -> list[tuple[Node, Lines]]:
    predicates = predicates_of(node, fields) if node.branches else {}
    return [(view.node(branch.child), predicates[way]) for way, branch in enumerate(node.branches)]


def _flattened(view: TreeView, node: Node, fields: Fields, sizes: np.ndarray) -> list[tuple[Node, Lines]]:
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


def _distribution(node: Node, labels: list[str]) -> Lines:
    """PMML requires the counts, so where a version 1 file lacks them they follow from the probabilities."""
    if not labels:
        return []
    counts = node.counts or [probability * node.rows for probability in node.values]
    return [
        line
        for label, count, probability in zip(labels, counts, node.values, strict=True)
        for line in element("ScoreDistribution", value=label, recordCount=count, probability=probability)
    ]
