"""Why a fit ended in a single leaf, and what to try."""

import numpy as np

from hornbeam.learners.training import Training
from hornbeam.model.model import Model
from hornbeam.views.wording import counted
from hornbeam.workflow.settings import Values, as_typed

_LIMITS = (
    *("ccp_alpha", "cp", "max_depth", "max_leaf_nodes", "min_gain", "min_impurity_decrease"),
    *("min_samples_leaf", "min_samples_split", "min_weight_fraction_leaf", "monotonic_cst"),
)
_FEW_ROWS = 30
_FEW_EVENTS = 10


def why_one_leaf(model: Model, training: Training | None, given: Values) -> str | None:
    """A notice, if the model has no split. `given` are the user's own settings. A cluster has no `training`."""
    if any(tree.n_leaves > 1 for tree in model.trees):
        return None
    if model.classes is not None and len(model.classes) == 1:
        return "The target has only one class, so there is nothing to learn. Check --target."
    if training is not None and training.target.min() == training.target.max():
        return "The target has the same value in every row, so there is nothing to learn. Check --target."
    start = "The tree is one leaf, which gives every row the same answer"
    if training is not None and not _has_varying_feature(training):
        return f"{start}: no feature varies among the rows. Check --ignore, and the columns that were left out."

    sentences = []
    is_pruned = model.algorithm == "auto" or model.settings.get("prune") is not None
    if limits := [f"{name}={as_typed(model.settings[name])}" for name in _LIMITS if given.get(name) is not None]:
        sentences.append(f"{start}: no split was good enough under {', '.join(limits)}. Try looser settings.")
    elif is_pruned:
        sentences.append(f"{start}: no split survived pruning, because none gained more than chance explains.")
    else:
        sentences.append(f"{start}: no split that this algorithm allows gains anything.")
    if training is not None and (shortage := _shortage(training)):
        sentences.append(f"With only {shortage}, more rows would help most.")
    if model.algorithm == "auto":
        sentences.append(
            "--algorithm forest shows whether the columns tell anything, and --set prune=none grows a whole CART tree."
        )
    elif is_pruned:
        sentences.append("--set prune=none shows the whole tree, and --algorithm auto also finds rare events.")
    return " ".join(sentences)


def _has_varying_feature(training: Training) -> bool:
    return bool((training.table.ranks.min(axis=1) < training.table.ranks.max(axis=1)).any())


def _shortage(training: Training) -> str | None:
    if training.n_rows < _FEW_ROWS:
        return counted(training.n_rows, "row", "rows")
    if training.classes is None:
        return None
    n_others = training.n_rows - int(np.bincount(training.target).max())
    return f"{counted(n_others, 'row', 'rows')} outside the commonest class" if n_others < _FEW_EVENTS else None
