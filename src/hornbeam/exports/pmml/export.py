"""A model as one PMML document."""

from collections.abc import Iterable

from hornbeam.analysis.constant import constant_notice, warn_if_constant
from hornbeam.exports.pmml.decision import answer_model
from hornbeam.exports.pmml.fields import Fields, number_output
from hornbeam.exports.pmml.fractional_rows import Sharing
from hornbeam.exports.pmml.markup import Xml, element
from hornbeam.exports.pmml.trees import nodes_of, segment, tree_model
from hornbeam.exports.values import refusal, shares_rows
from hornbeam.model.model import Model, model_of
from hornbeam.model.naming import renamed
from hornbeam.model.view import TreeView


def export_pmml(model: object, *, feature_names: Iterable | None = None) -> str:
    """Write a tree or forest as a PMML 4.4 document, for a scoring engine.

    Its results are `prediction`, which obeys the model's costs and cut-off, and `proba_LABEL` for each class. A
    single tree also gives `leaf`, as `apply` does, unless it shares rows among branches as C4.5 does.

    Parameters
    ----------
    model : estimator
        A fitted estimator or search, with one target.
    feature_names : list or dict, default=None
        The engine's names for the model's columns, in their order or as a mapping from the old names.

    Returns
    -------
    str
        XML, to be saved as UTF-8.

    Raises
    ------
    InputError
        If PMML cannot express the model exactly. The message gives the reason.
    """
    model = model_of(model)
    if model.label_sets or (not model.classifies and model.width > 1):
        raise refusal("PMML", "it has several targets. Fit one model for each")
    if model.classifies and model.width == 1 and len(model.trees) > 1:
        raise refusal("PMML", "it is a forest of only one class, which scoring engines reject")
    fields = Fields(model, [str(name) for name in renamed(model.schema.names, feature_names, "feature_names")])
    if shares_rows(model):
        body = _shared_rows(model, fields)
    elif len(model.trees) > 1:
        body = _forest(model, fields)
    else:
        body = _tree(model, fields)
    header = element("Header", element("Application", name="hornbeam"), description=constant_notice(model))
    document = element("PMML", header, fields.dictionary(), body, xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    warn_if_constant(model)
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', document, ""])


def _tree(model: Model, fields: Fields) -> Xml:
    """Each node's score already obeys the costs and the cut-off."""
    leaf = element("OutputField", name=fields.leaf, optype="categorical", dataType="string", feature="entityId")
    output = element("Output", fields.prediction_output(), *_probabilities(fields, fields.probabilities), leaf)
    nodes = nodes_of(TreeView(model), fields)
    return tree_model(fields.schema(), output, fields.transformations(), nodes, function=fields.function)


def _forest(model: Model, fields: Fields) -> Xml:
    schema = fields.inner_schema(fields.read_by(fields.names))
    trees = [
        segment(tree_model(schema, nodes_of(TreeView(model, tree), fields), function=fields.function))
        for tree in range(len(model.trees))
    ]
    if not model.classifies:
        opening = [fields.schema(), element("Output", fields.prediction_output()), fields.transformations()]
        return _ensemble(fields, opening, "average", trees)
    values = [fields.own(f"value_{at}") for at in range(model.width)]
    output = element("Output", *_probabilities(fields, values, isFinalResult=False))
    average = _ensemble(fields, [schema, output], "average", trees)
    return _chain(fields, [segment(average), segment(answer_model(model, fields, values, [], values))])


def _shared_rows(model: Model, fields: Fields) -> Xml:
    sharing = Sharing(model, fields)
    answer = answer_model(model, fields, sharing.ways, sharing.derived, sharing.values)
    return _chain(fields, [*sharing.segments, segment(answer)])


def _chain(fields: Fields, segments: list[Xml]) -> Xml:
    return _ensemble(fields, [fields.schema(), fields.transformations()], "modelChain", segments)


def _ensemble(fields: Fields, opening: list[Xml], method: str, segments: list[Xml]) -> Xml:
    segmentation = element("Segmentation", *segments, multipleModelMethod=method)
    return element("MiningModel", *opening, segmentation, functionName=fields.function)


def _probabilities(fields: Fields, names: list[str], **attributes: object) -> list[Xml]:
    return [
        number_output(name, "probability", value=label, **attributes)
        for name, label in zip(names, fields.labels, strict=True)
    ]
