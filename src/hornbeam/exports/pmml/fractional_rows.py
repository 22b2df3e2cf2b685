"""PMML for trees that share a row among branches, as C4.5 does with a missing value.

PMML's own `weightedConfidence` strategy describes this, but scorers do not implement it in full. So each test is a
small model that says which way the row goes, and derived fields then hold the row's share of each node.
"""

from hornbeam.exports.outline import last_child_first, shared_parts
from hornbeam.exports.pmml.fields import Fields, number_output
from hornbeam.exports.pmml.markup import Xml, apply, constant, derived_field, element, field
from hornbeam.exports.pmml.predicates import predicates_of
from hornbeam.exports.pmml.trees import choice_of, segment, tree_model
from hornbeam.model.model import Model
from hornbeam.model.tree import SHARES, STOP, TIE_TOLERANCE
from hornbeam.model.view import Node, TreeView


class Sharing:
    """`segments` give the fields named in `ways`. From those, `derived` works out the fields named in `values`."""

    def __init__(self, model: Model, fields: Fields) -> None:
        self._fields = fields
        self.segments: list[Xml] = []
        self.ways: list[str] = []
        self.derived: list[Xml] = []
        self.values = [fields.own(f"value_{at}") for at in range(model.width)]
        endings = [ending for tree in range(len(model.trees)) for ending in self._add(TreeView(model, tree), tree)]
        sums, largest = [fields.own(f"sum_{at}") for at in range(model.width)], fields.own("largest")
        for at, name in enumerate(sums):
            terms = [apply("*", share, constant(node.values[at])) for node, share in endings if node.values[at]]
            self.derived.append(derived_field(name, apply("sum", constant(0), *terms) if terms else constant(0)))
        # The first stands twice, since `max` needs two arguments.
        self.derived.append(derived_field(largest, apply("max", field(sums[0]), *map(field, sums))))
        least_tied = apply("*", field(largest), constant(1 - TIE_TOLERANCE))  # as `with_exact_ties`
        for name, total in zip(self.values, map(field, sums), strict=True):
            tied = apply("if", apply("greaterOrEqual", total, least_tied), field(largest), total)
            self.derived.append(derived_field(name, apply("/", tied, constant(len(model.trees)))))

    def _add(self, view: TreeView, tree: int) -> list[tuple[Node, Xml]]:
        """Adds a tree. Gives each node where a row can end, with the share that does, in prediction's order."""
        nodes = [view.node(index) for index in range(view.tree.n_nodes)]
        shares, endings = {0: constant(1)}, []
        for node in last_child_first(nodes):
            share = shares[node.index]
            if not node.branches:
                endings.append((node, share))
                continue
            way = self._fields.own(f"way_{tree}_{node.index}")
            self._add_test(node, way)
            endings.append((node, _where(way, STOP, share, constant(0))))
            parts = {
                child: _where(
                    way, SHARES, apply("/", apply("*", share, constant(weight)), constant(total)), constant(0)
                )
                for child, weight, total in shared_parts(node)
            }
            for at, branch in enumerate(node.branches):
                name = self._fields.own(f"share_{tree}_{branch.child}")
                self.derived.append(derived_field(name, _where(way, at, share, parts.get(branch.child, constant(0)))))
                shares[branch.child] = field(name)
        return endings

    def _add_test(self, node: Node, name: str) -> None:
        fields = self._fields
        root = choice_of([(predicate, way) for way, predicate in predicates_of(node, fields).items()], STOP)
        tests = [node.conditions, *(surrogate.conditions for surrogate in node.surrogates)]
        read = fields.read_by(conditions[0].position for conditions in tests)
        output = element("Output", number_output(name, "predictedValue", isFinalResult=False))
        model = tree_model(fields.inner_schema(read, has_target=False), output, root, function="regression")
        self.segments.append(segment(model))
        self.ways.append(name)


def _where(name: str, way: int, then: Xml, otherwise: Xml) -> Xml:
    return apply("if", apply("equal", field(name), constant(way)), then, otherwise)
