"""The migration of format version 1, which had no typed outcome and no counts of real rows."""

from dataclasses import replace
from types import NoneType
from typing import Any

import numpy as np

from hornbeam.errors import InputError
from hornbeam.model.model import Model
from hornbeam.model.outcome import Classes, Numbers
from hornbeam.model.tree import RowCounts, Tree
from hornbeam.storage.packing import field
from hornbeam.storage.stored_labels import labels_to_plain

_LABEL_TYPES: dict[str, Any] = {"b": bool, "i": np.int64, "u": np.uint64, "f": np.float64, "U": str, "O": object}


def upgraded_header(header: object) -> dict[str, Any]:
    """The header as version 2 has it. Version 1 kept a forest's seed and several targets' classes in its findings."""
    findings, classes = dict(field(header, "findings", dict)), field(header, "classes", dict, NoneType)
    assert isinstance(header, dict)
    outcome: dict[str, Any] = {"kind": "numbers"}
    if classes is not None:
        outcome = {"kind": "classes", "labels": classes, "event": None, "cutoff": None}
    elif "targets" in findings:
        try:
            label_sets = (np.array(one["classes"], _LABEL_TYPES[one["kind"]]) for one in findings.pop("targets"))
            outcome = {"kind": "several_class_targets", "label_sets": list(map(labels_to_plain, label_sets))}
        except (KeyError, OverflowError, TypeError, ValueError) as error:
            raise InputError("its classes cannot be read") from error
    return header | {"outcome": outcome, "seed": findings.pop("seed", None), "findings": findings}


def with_real_rows(model: Model) -> Model:
    """The model with the counts of its real rows, where the file proves what they were."""
    if model.algorithm == "forest" or len(model.trees) > 1:
        return model
    tree, class_weights = model.trees[0], model.findings.class_weights
    if model.algorithm != "auto":
        return replace(model, trees=(replace(tree, is_unweighted=_is_unweighted(model, tree)),))
    if class_weights is None or not np.array_equal(class_weights.sum(axis=1), tree.n_rows):
        return model
    if model.settings.get("class_weight") is not None or (class_weights % 1).any():
        return model
    counts = RowCounts.of(class_weights * (tree.n_children == 0)[:, None], class_weights.shape[1])
    return replace(model, trees=(replace(tree, counts=counts),), findings=replace(model.findings, class_weights=None))


def _is_unweighted(model: Model, tree: Tree) -> bool:
    settings = model.settings
    if settings.get("class_weight") is not None or settings.get("monotonic_cst") is not None:
        return False
    if isinstance(model.outcome, Numbers) and settings.get("criterion") in ("absolute_error", "poisson"):
        return False
    # Below a test that shares rows among its branches, a part of a row adds 1 to `n_rows` and less to `weight`.
    is_whole = np.ones(tree.n_nodes, bool)
    if isinstance(model.outcome, Classes) and model.algorithm != "cart":
        for nodes in tree.levels()[1:]:
            is_whole[nodes] = is_whole[tree.parent[nodes]] & ~tree.missing_seen[tree.parent[nodes]]
    return np.allclose(tree.weight[is_whole], tree.n_rows[is_whole], rtol=1e-12, atol=0)
