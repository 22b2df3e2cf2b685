"""Trees as TreeModel elements."""

from hornbeam.exports.pmml.fields import Fields
from hornbeam.exports.pmml.markup import Lines, element, indented, start_tag
from hornbeam.exports.pmml.predicates import TRUE, predicates_of
from hornbeam.model.view import Node, TreeView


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
    lines: Lines = []
    n_open = 0
    predicates = {0: TRUE}  # of the nodes that are yet to come
    for visit in view.walk():
        node, depth = visit.node, visit.depth
        lines += _closing(n_open, depth)
        predicate = predicates.pop(node.index)
        if node.branches:
            by_way = predicates_of(node, fields)
            predicates.update({branch.child: by_way[way] for way, branch in enumerate(node.branches)})
        score = node.values[0] if node.choice is None else fields.labels[node.choice]
        lines += indented([start_tag("Node", id=node.index, score=score, recordCount=node.rows)], depth)
        lines += indented([*predicate, *_distribution(node, fields.labels)], depth + 1)
        n_open = depth + 1
    return lines + _closing(n_open, 0)


def _closing(n_open: int, n_staying: int) -> Lines:
    return [line for depth in reversed(range(n_staying, n_open)) for line in indented(["</Node>"], depth)]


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
