"""Converters for skl2onnx: its own, put right for missing values, which it sends down every right branch."""

from typing import Any

import numpy as np

from hornbeam.model.model import model_of


def register_converter(ours: type, theirs: type) -> None:
    from skl2onnx import get_model_alias, update_registered_converter
    from skl2onnx.common._registration import get_converter, get_shape_calculator

    alias = get_model_alias(theirs)
    their_converter = get_converter(alias)

    def convert(scope: Any, operator: Any, container: Any) -> None:
        fitted = operator.raw_operator
        model_of(fitted)  # It refuses an estimator that is not fitted.
        goes_left = [member.tree_.missing_go_to_left for member in getattr(fitted, "estimators_", [fitted])]
        n_earlier = len(container.nodes)
        their_converter(scope, operator, container)
        _route_missing(container.nodes[n_earlier:], np.concatenate(goes_left))

    options = their_converter.get_allowed_options()
    update_registered_converter(ours, f"Hornbeam{alias}", get_shape_calculator(alias), convert, options=options)


def _route_missing(onnx_nodes: list[Any], goes_left: np.ndarray) -> None:
    """The ONNX nodes list the trees' nodes in order, and once more if paths or leaves are among the outputs."""
    start = 0
    for node in onnx_nodes:
        for attribute in node.attribute:
            if attribute.name == "nodes_missing_value_tracks_true":
                stop = start + len(attribute.ints)
                attribute.ints[:] = goes_left.take(range(start, stop), mode="wrap").tolist()
                start = stop
