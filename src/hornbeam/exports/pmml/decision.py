"""The last model of a chain, which turns the values that earlier ones found into the answer.

Left to itself, a scorer takes the likeliest class, with its own rule for ties and with no costs or cut-off.
"""

from hornbeam.exports.decision import decision_of
from hornbeam.exports.pmml.fields import Fields, number_output
from hornbeam.exports.pmml.markup import Xml, apply, constant, derived_field, element, field
from hornbeam.exports.pmml.predicates import compare
from hornbeam.exports.pmml.trees import choice_of, tree_model
from hornbeam.model.model import Model
from hornbeam.model.tree import TIE_TOLERANCE


def answer_model(model: Model, fields: Fields, inputs: list[str], derived: list[Xml], values: list[str]) -> Xml:
    """`values` name the probabilities or the number. Each is one of the `inputs`, or is `derived` from them."""
    schema = fields.inner_schema(inputs)
    if not model.classifies:
        table = element("RegressionTable", element("NumericPredictor", name=values[0], coefficient=1), intercept=0)
        output, local = element("Output", fields.prediction_output()), element("LocalTransformations", *derived)
        return element("RegressionModel", schema, output, local, table, functionName="regression")
    cutoff, candidates, _ = decision_of(model)
    cases: list[tuple[Xml, object]] = []
    if cutoff is not None:
        event, least = cutoff
        cases.append((compare(values[event], "greaterOrEqual", least), fields.labels[event]))
    if len(candidates) > 1:
        leads = [fields.own(f"lead_{at}") for at in candidates]
        derived = derived + _leads(model, fields, values, leads)
        for lead, at in zip(leads, candidates, strict=True):
            cases.append((compare(lead, "greaterOrEqual", 0), fields.labels[at]))
    probabilities = [
        number_output(name, "transformedValue", field(value))
        for name, value in zip(fields.probabilities, values, strict=True)
    ]
    return tree_model(
        schema,
        element("Output", fields.prediction_output(), *probabilities),
        element("LocalTransformations", *derived) if derived else "",
        choice_of(cases, fields.labels[candidates[0]]),
        function="classification",
    )


def _leads(model: Model, fields: Fields, values: list[str], leads: list[str]) -> list[Xml]:
    """Fields that are negative for all candidates but the best. A predicate cannot compare one field with another."""
    _, candidates, costs = decision_of(model)
    best, derived = fields.own("best"), []
    if costs is None:
        scores = [field(values[at]) for at in candidates]
        derived.append(derived_field(best, apply("max", *scores)))
        differences = [apply("-", score, field(best)) for score in scores]
    else:
        names = [fields.own(f"cost_{at}") for at in candidates]
        for name, column in zip(names, costs.T.tolist(), strict=True):
            terms = [apply("*", field(value), constant(cost)) for value, cost in zip(values, column, strict=True)]
            derived.append(derived_field(name, apply("sum", *terms)))
        derived.append(derived_field(best, apply("*", apply("min", *map(field, names)), constant(1 + TIE_TOLERANCE))))
        differences = [apply("-", field(best), field(name)) for name in names]
    return derived + [derived_field(lead, difference) for lead, difference in zip(leads, differences, strict=True)]
