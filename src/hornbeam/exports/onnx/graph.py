"""Writing an ONNX graph as ordinary calls."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from onnx import GraphProto, ValueInfoProto, helper, numpy_helper

_ML_OPERATORS = ("LabelEncoder", "TreeEnsembleRegressor")
OPSETS = (helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", 4))


def element_type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def typed(name: str, dtype: Any, shape: list[str | int | None], about: str = "") -> ValueInfoProto:
    return helper.make_tensor_value_info(name, element_type(dtype), shape, about)


class Graph:
    """Values are known by name. An operand that is not a name becomes a constant."""

    def __init__(self, prefix: str, outer: "Graph | None" = None) -> None:
        self._names: Iterator[str] = outer._names if outer else (f"{prefix}{number}" for number in count())
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._outermost: Graph = outer._outermost if outer else self

    def new_name(self) -> str:
        return next(self._names)

    def constant(self, value: Any) -> str:
        name = self.new_name()
        self._outermost._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def __call__(self, operator: str, *operands: Any, **attributes: Any) -> str:
        return self.several(operator, [self.new_name()], *operands, **attributes)[0]

    def several(self, operator: str, results: list[str], *operands: Any, **attributes: Any) -> list[str]:
        names = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        for key, value in attributes.items():
            attributes[key] = numpy_helper.from_array(value) if isinstance(value, np.ndarray) else value
        domain = "ai.onnx.ml" if operator in _ML_OPERATORS else None
        self._nodes.append(helper.make_node(operator, names, results, domain=domain, **attributes))
        return results

    def cast(self, value: str, dtype: Any) -> str:
        return self("Cast", value, to=element_type(dtype))

    def look_up(self, value: str, keys: np.ndarray, results: np.ndarray, default: int) -> str:
        """The whole number that belongs to each key."""
        return self("LabelEncoder", value, keys_tensor=keys, values_tensor=results, default_tensor=np.array([default]))

    def finished(self, name: str, inputs: list[ValueInfoProto], outputs: list[ValueInfoProto]) -> GraphProto:
        return helper.make_graph(self._nodes, name, inputs, outputs, self._constants)
