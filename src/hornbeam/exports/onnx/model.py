"""The inputs and outputs of an ONNX model, around its trees."""

from itertools import zip_longest
from typing import Any

import numpy as np
from onnx import ModelProto, ValueInfoProto, helper

from hornbeam.analysis.constant import constant_notice
from hornbeam.data.schema import Column, Kind
from hornbeam.exports.decision import decision_of
from hornbeam.exports.onnx.graph import OPSETS, Graph, typed
from hornbeam.exports.onnx.trees import summed_values
from hornbeam.exports.values import (
    missing_numbers,
    missing_words,
    plain_labels,
    refusal,
    refuse_equal_texts,
    shares_rows,
    spellings_seen,
    tested_positions,
    unused_prefix,
)
from hornbeam.model.model import Model
from hornbeam.model.tree import TIE_TOLERANCE

_OUTPUTS = ("prediction", "probabilities")
_IR_VERSION = 9  # the first with these operator sets; a later one would shut out older runtimes


def onnx_model(model: Model, missing_text: str | None) -> ModelProto:
    columns = model.schema.columns
    prefix = unused_prefix("hb_", list(model.schema.names))
    graph = Graph(prefix)
    missing_text = _missing_text(columns, missing_text)
    if all(column.kind in (Kind.NUMBER, Kind.BOOLEAN) for column in columns):
        inputs = [typed("X", float, ["rows", len(columns)], "The columns in their training order, NaN for missing.")]
        cells = _without_codes(graph, "X", columns)
        slots = {position: position for position in range(len(columns))}
    else:
        names = {
            position: column.name if _is_usable(column.name) else f"{prefix}column_{position}"
            for position, column in enumerate(columns)
            if column.kind is not Kind.IDENTIFIER
        }
        inputs = [_input(name, columns[position], missing_text) for position, name in names.items()]
        slots = {position: slot for slot, position in enumerate(tested_positions(model) or list(names)[:1])}
        encoded = (_encoded(graph, names[position], columns[position], missing_text) for position in slots)
        cells = graph("Concat", *(graph("Unsqueeze", column, [1]) for column in encoded), axis=1)
    means = graph("Div", summed_values(graph, model, cells, slots), float(len(model.trees)))
    if shares_rows(model):  # as `with_exact_ties`
        largest = graph("ReduceMax", means, [1])
        means = graph("Where", graph("GreaterOrEqual", means, _moved(graph, largest, -TIE_TOLERANCE)), largest, means)
    result = helper.make_model(
        graph.finished(model.algorithm, inputs, _outputs(graph, model, means)),
        opset_imports=OPSETS,
        ir_version=_IR_VERSION,
        producer_name="hornbeam",
        doc_string=constant_notice(model) or "",
    )
    helper.set_model_props(result, {"missing_text": missing_text})
    return result


def _is_usable(name: str) -> bool:
    return name.isprintable() and name not in ("", *_OUTPUTS)


def _missing_text(columns: tuple[Column, ...], wanted: str | None) -> str:
    levels = {str(level) for column in columns if _takes_text(column) for level in column.levels}
    if wanted in levels:
        raise refusal("ONNX", f"missing_text {wanted!r} is also a level. Choose other text")
    text = wanted or ""
    while text in levels:
        text = f"<{text or 'missing'}>"
    return text


def _takes_text(column: Column) -> bool:
    """Levels that float64 cannot hold come as text."""
    return any(isinstance(level, str) or abs(level) > 2**1000 or float(level) != level for level in column.levels)


def _input(name: str, column: Column, missing_text: str) -> ValueInfoProto:
    if _takes_text(column):
        return typed(name, object, ["rows"], f"Text, {missing_text!r} for missing.")
    unit = "Microseconds since 1970 in UTC" if column.kind is Kind.DATE else "Seconds" if column.is_duration else None
    return typed(name, float, ["rows"], f"{unit or 'Numbers'}, NaN for missing.")


def _without_codes(graph: Graph, numbers: str, columns: tuple[Column, ...]) -> str:
    """NaN in place of each number, such as -999, that stood for a missing value in its column."""
    for codes in zip_longest(*map(missing_numbers, columns), fillvalue=np.nan):
        numbers = graph("Where", graph("Equal", numbers, codes), np.nan, numbers)
    return numbers


def _encoded(graph: Graph, name: str, column: Column, missing_text: str) -> str:
    if not _takes_text(column):
        name = _without_codes(graph, name, (column,))
    if not column.levels:
        return name
    count = len(column.levels)
    if _takes_text(column):
        refuse_equal_texts(map(str, column.levels), "ONNX", f"column {column.name!r}")
        codes = {str(text): code for code, seen in enumerate(spellings_seen(column).values()) for text in seen}
        codes |= dict.fromkeys((missing_text, *missing_words(column)), count + 1)
        code = graph.look_up(name, _texts(list(codes)), np.array(list(codes.values())), count)
    else:
        code = graph.look_up(name, np.array(column.levels, float), np.arange(count), count)
        code = graph("Where", graph("IsNaN", name), count + 1, code)
    return graph("Gather", [*range(count), np.nan if column.kind is Kind.ORDERED else count, np.nan], code)


def _texts(texts: list[str]) -> np.ndarray:
    for text in texts:
        if "\0" in text or text.encode(errors="ignore").decode() != text:
            raise refusal("ONNX", f"runtimes cannot pass the text {text!r}, which has a NUL or is not valid Unicode")
    return np.array(texts, object)


def _labels(labels: list[Any]) -> np.ndarray:
    """Booleans, integers, floats, or else text, such as a date in ISO 8601."""
    kinds = set(map(type, labels))
    if kinds <= {bool, int, float} and (numbers := np.array(labels)).dtype != object and numbers.tolist() == labels:
        return numbers
    if bytes in kinds:
        raise refusal("ONNX", "its classes are bytes. Decode them as text")
    return _texts(list(map(str, labels)))


def _moved(graph: Graph, value: str, share: float) -> str:
    """The value times 1 + `share`. ONNX Runtime would drop a factor that is 1 in single precision."""
    return graph("Add", value, graph("Mul", value, share))


def _outputs(graph: Graph, model: Model, means: str) -> list[ValueInfoProto]:
    width = model.width
    if not model.classifies:
        graph.several("Reshape", ["prediction"], means, [-1, width] if width > 1 else [-1])
        return [typed("prediction", float, ["rows", width] if width > 1 else ["rows"])]
    cutoff, candidates, costs = decision_of(model)
    if costs is None:
        scores = graph("Gather", means, candidates, axis=1)
    else:
        expected = graph("MatMul", means, costs)
        least = _moved(graph, graph("ReduceMin", expected, [1]), TIE_TOLERANCE)
        scores = graph.cast(graph("LessOrEqual", expected, least), float)
    choice = graph("Gather", candidates, graph("ArgMax", scores, axis=1, keepdims=0))
    if cutoff is not None:
        event, probability = cutoff
        choice = graph(
            "Where", graph("GreaterOrEqual", graph("Gather", means, event, axis=1), probability), event, choice
        )
    labels = _labels(plain_labels(model, "ONNX"))
    graph.several("Gather", ["prediction"], labels, choice)
    graph.several("Identity", ["probabilities"], means)
    return [typed("prediction", labels.dtype, ["rows"]), typed("probabilities", float, ["rows", width])]
