"""A model as the commands print it."""

from statistics import median_low
from typing import Any

from hornbeam.model.importance import impurity_importances
from hornbeam.model.model import Model
from hornbeam.runtime.terminal import aligned, printable
from hornbeam.views.text import export_text
from hornbeam.views.wording import counted

_LEAVES_SHOWN = 30
_CHOSEN_BY = {"cv": "cross-validation", "cv_1se": "cross-validation", "validation": "held-out rows"}


def short_text(model: Model) -> str:
    """A new model, in about a screen: a folded tree, or a line about a forest."""
    if model.algorithm != "forest":
        return tree_text(model, _LEAVES_SHOWN)
    leaves = counted(median_low(tree.n_leaves for tree in model.trees), "leaf", "leaves")
    return (
        f"Forest for {printable(model.target or 'the target')}: {counted(len(model.trees), 'tree', 'trees')}, "
        f"with a median of {leaves} and depth {median_low(tree.depth for tree in model.trees)}."
    )


def tree_text(model: Model, max_leaves: int | None, max_depth: int | None = None, tree: int = 0) -> str:
    shown = model.trees[tree] if 0 <= tree < len(model.trees) else model.trees[0]
    heading = f"Tree for {printable(model.target or 'the target')} ({printable(model.algorithm)}): "
    heading += f"{counted(shown.n_leaves, 'leaf', 'leaves')}, depth {shown.depth}"
    if chooser := _CHOSEN_BY.get(str(model.settings.get("prune"))):
        heading += f", its size chosen by {chooser}"
    return f"{heading}.\n{export_text(model, max_leaves=max_leaves, max_depth=max_depth, tree=tree).rstrip()}"


def pruning_text(model: Model) -> str | None:
    """The table of size against loss, if pruning left one."""
    table = model.findings.pruning
    if table is None:
        return None

    def cell(value: object) -> object:
        return (
            ("*" if value else "") if isinstance(value, bool) else f"{value:.4g}" if isinstance(value, float) else value
        )

    rows = (list(map(cell, row)) for row in zip(*table.values(), strict=False))
    return aligned([[name.replace("_loss", " loss").replace("d_", "d ") for name in table], *rows], left=0)


def model_fields(model: Model) -> dict[str, Any]:
    return {
        "algorithm": model.algorithm,
        "settings": dict(model.settings),
        "trees": len(model.trees),
        "leaves": sum(tree.n_leaves for tree in model.trees),
        "depth": max(tree.depth for tree in model.trees),
        "importances": dict(zip(model.schema.names, impurity_importances(model).tolist(), strict=True)),
        "findings": {name: found for name, found in model.findings.to_plain().items() if name != "class_weights"}
        | ({} if model.seed is None else {"seed": model.seed}),
    }
