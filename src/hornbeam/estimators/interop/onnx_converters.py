"""Converters for skl2onnx: its own, put right for missing values, which it sends down every right branch."""

from typing import Any

import numpy as np

from hornbeam.estimators.interop.refusals import check_decision
from hornbeam.estimators.sklearn_export import to_sklearn
from hornbeam.model.model import model_of

# A test for a missing value has the threshold infinity, on which skl2onnx loops for ever if the input is float64.
_LARGEST_THRESHOLD = 1e37


def register_converter(ours: type, theirs: type) -> None:
    from skl2onnx import get_model_alias, update_registered_converter
    from skl2onnx.common._registration import get_converter, get_shape_calculator
    from skl2onnx.common.data_types import DoubleTensorType, FloatTensorType

    alias = get_model_alias(theirs)
    their_converter = get_converter(alias)

    def calculate_shapes(operator: Any) -> None:
        get_shape_calculator(alias)(operator)
        for output in operator.outputs:
            if isinstance(output.type, DoubleTensorType):  # ONNX's trees answer in float32, whatever they are given.
                output.type = FloatTensorType(output.type.shape)

    def convert(scope: Any, operator: Any, container: Any) -> None:
        fitted = operator.raw_operator
        check_decision(model_of(fitted))
        exported = operator.raw_operator = to_sklearn(fitted)
        for holder in (scope, container):
            holder.add_options(id(exported), holder.get_options(fitted))
        trees = [member.tree_ for member in getattr(exported, "estimators_", [exported])]
        if isinstance(operator.inputs[0].type, DoubleTensorType):
            for tree in trees:
                tree.threshold[:] = _rounded_up(tree.threshold)
        n_earlier = len(container.nodes)
        their_converter(scope, operator, container)
        _route_missing(container.nodes[n_earlier:], np.concatenate([tree.missing_go_to_left for tree in trees]))

    options = their_converter.get_allowed_options()
    update_registered_converter(ours, f"Hornbeam{alias}", calculate_shapes, convert, options=options)


def _rounded_up(thresholds: np.ndarray) -> np.ndarray:
    """skl2onnx stores thresholds as float32, and a float64 value that lies on one must still go left."""
    nearest = np.minimum(thresholds, _LARGEST_THRESHOLD).astype(np.float32)
    return np.where(nearest < thresholds, np.nextafter(nearest, np.float32(np.inf)), nearest)


def _route_missing(onnx_nodes: list[Any], goes_left: np.ndarray) -> None:
    """The ONNX nodes list the trees' nodes in order, and once more if paths or leaves are among the outputs."""
    start = 0
    for node in onnx_nodes:
        for attribute in node.attribute:
            if attribute.name == "nodes_missing_value_tracks_true":
                stop = start + len(attribute.ints)
                attribute.ints[:] = goes_left.take(range(start, stop), mode="wrap").tolist()
                start = stop
