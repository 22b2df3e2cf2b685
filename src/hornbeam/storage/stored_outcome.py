"""What a model predicts and what its fit found, as entries of the model file's header."""

from types import NoneType
from typing import Any

import numpy as np

from hornbeam.model.findings import Findings, SizeTable
from hornbeam.model.outcome import Classes, Numbers, Outcome, SeveralClassTargets
from hornbeam.model.validation import require
from hornbeam.storage.packing import ArrayReader, ArrayWriter, field
from hornbeam.storage.stored_labels import labels_from_plain, labels_to_plain


def write_outcome(arrays: ArrayWriter, outcome: Outcome) -> dict[str, Any]:
    match outcome:
        case Numbers():
            return {"kind": "numbers"}
        case Classes(labels, costs, event, cutoff):
            if costs is not None:
                arrays.put("costs", costs)
            return {"kind": "classes", "labels": labels_to_plain(labels), "event": event, "cutoff": cutoff}
        case SeveralClassTargets(label_sets):
            return {"kind": "several_class_targets", "label_sets": list(map(labels_to_plain, label_sets))}


def read_outcome(arrays: ArrayReader, entry: dict[str, Any], width: int) -> Outcome:
    kind = field(entry, "kind", str)
    if kind == "classes":
        costs = arrays.get("costs", np.float64, width * width).reshape(width, width) if "costs" in arrays else None
        labels = labels_from_plain(field(entry, "labels", dict))
        return Classes(labels, costs, field(entry, "event", int, NoneType), field(entry, "cutoff", float, NoneType))
    if kind == "several_class_targets":
        return SeveralClassTargets(tuple(map(labels_from_plain, field(entry, "label_sets", list))))
    require(kind == "numbers", "it predicts an unknown kind of target")
    return Numbers()


def read_findings(entry: dict[str, Any]) -> Findings:
    """The inverse of `Findings.to_plain`."""
    unknown = dict(entry)

    def take(name: str, kind: type) -> Any:
        if name not in entry:
            return None
        del unknown[name]
        return field(entry, name, kind)

    pruning, sizes, class_weights = take("pruning", dict), take("sizes", dict), take("class_weights", list)
    require(pruning is None or _is_table(list(pruning.values())), "its pruning table is damaged")
    require(class_weights is None or _is_table(class_weights), "its class weights are damaged")
    return Findings(
        pruning=pruning,
        sizes=None if sizes is None else _size_table(sizes),
        level_penalty=take("level_penalty", float),
        alpha=take("alpha", float),
        oob_score=take("oob_score", float),
        class_weights=None if class_weights is None else np.array(class_weights, np.float64),
        unknown=unknown,
    )


def _size_table(entry: dict[str, Any]) -> SizeTable:
    leaves, scores, teacher = field(entry, "leaves", list), field(entry, "scores", dict), field(entry, "teacher", dict)
    chosen = field(entry, "chosen", int)
    has_numbers = _is_table([leaves, *scores.values()]) and _is_table([list(teacher.values())])
    require(has_numbers and 0 <= chosen < len(leaves) and set(teacher) == set(scores), "its size table is damaged")
    return SizeTable(leaves, scores, teacher, chosen)


def _is_table(lines: list[Any]) -> bool:
    """Whether these are lists of one length, of numbers that a float can hold."""
    if not all(type(line) is list and len(line) == len(lines[0]) for line in lines):
        return False
    cells = (cell for line in lines for cell in line)
    return all(type(cell) is float or (isinstance(cell, int) and abs(cell) < 2**63) for cell in cells)
