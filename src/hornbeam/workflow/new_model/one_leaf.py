"""Why a fit ended in a single leaf, and what to try."""

import numpy as np

from hornbeam.language import as_paragraph, joined, tr, tr_plural
from hornbeam.learners.training import Training
from hornbeam.model.model import Model
from hornbeam.workflow.new_model.settings import Values, as_typed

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
        return tr("The target has only one class, so there is nothing to learn. Check --target.")
    if training is not None and training.target.min() == training.target.max():
        return tr("The target has the same value in every row, so there is nothing to learn. Check --target.")
    if training is not None and not _has_varying_feature(training):
        cause = tr("no feature varies among the rows")
        return as_paragraph([_one_leaf(cause), tr("Check --ignore, and the columns that were left out.")])

    is_pruned = model.algorithm == "auto" or model.settings.get("prune") is not None
    if limits := [f"{name}={as_typed(model.settings[name])}" for name in _LIMITS if given.get(name) is not None]:
        cause = tr("no split was good enough under {settings}", settings=joined(limits))
        sentences = [_one_leaf(cause), tr("Try looser settings.")]
    elif is_pruned:
        sentences = [_one_leaf(tr("no split survived pruning, because none gained more than chance explains"))]
    else:
        sentences = [_one_leaf(tr("no split that this algorithm allows gains anything"))]
    if training is not None and (shortage := _shortage(training)):
        sentences.append(shortage)
    if model.algorithm == "auto":
        sentences.append(tr("--algorithm forest shows whether the columns tell anything."))
        sentences.append(tr("--set prune=none grows a whole CART tree."))
    elif is_pruned:
        sentences.append(tr("--set prune=none shows the whole tree, and --algorithm auto also finds rare events."))
    return as_paragraph(sentences)


def _one_leaf(cause: str) -> str:
    return tr("The tree is one leaf, which gives every row the same answer: {cause}.", cause=cause)


def _has_varying_feature(training: Training) -> bool:
    return bool((training.table.ranks.min(axis=1) < training.table.ranks.max(axis=1)).any())


def _shortage(training: Training) -> str | None:
    if training.n_rows < _FEW_ROWS:
        return tr_plural(
            "With only {count} row, more rows would help most.",
            "With only {count} rows, more rows would help most.",
            training.n_rows,
        )
    if training.classes is None or (n_others := training.n_rows - np.bincount(training.target).max()) >= _FEW_EVENTS:
        return None
    return tr_plural(
        "With only {count} row outside the commonest class, more rows would help most.",
        "With only {count} rows outside the commonest class, more rows would help most.",
        int(n_others),
    )
