"""A model as the commands print it, and as their JSON holds it."""

from statistics import median_low

from hornbeam.model.findings import SizeTable
from hornbeam.model.importance import impurity_importances
from hornbeam.model.model import Model
from hornbeam.runtime.terminal import aligned, printable
from hornbeam.views.text import export_text
from hornbeam.views.wording import counted, rounded_number
from hornbeam.workflow.exporting import LEVELS_ON_SCREEN

_LEAVES_SHOWN = 32  # so that a default tree of two classes is never folded
_SIZES_SHOWN = 6
_CHOSEN_BY = {"cv": "cross-validation", "cv_1se": "cross-validation", "validation": "held-out rows"}
_SCORE_NAMES = {"roc_auc": "ROC AUC", "auc": "ROC AUC", "r2": "R²", "rmse": "RMSE"}


def short_text(model: Model) -> str:
    """A new model, in about a screen: a tree that may be folded, or a line about a forest."""
    if model.algorithm != "forest":
        return tree_text(model, max_leaves=_LEAVES_SHOWN, max_levels=LEVELS_ON_SCREEN)
    leaves = counted(median_low(tree.n_leaves for tree in model.trees), "leaf", "leaves")
    return (
        f"Forest for {printable(model.target or 'the target')}: {counted(len(model.trees), 'tree', 'trees')}, "
        f"with a median of {leaves} and depth {median_low(tree.depth for tree in model.trees)}."
    )


def tree_text(
    model: Model,
    *,
    max_leaves: int | None = None,
    max_depth: int | None = None,
    max_levels: int | None = None,
    tree: int = 0,
) -> str:
    body = export_text(model, max_leaves=max_leaves, max_depth=max_depth, max_levels=max_levels, tree=tree)
    shown = model.trees[tree]
    heading = f"Tree for {printable(model.target or 'the target')} ({printable(model.algorithm)}): "
    heading += f"{counted(shown.n_leaves, 'leaf', 'leaves')}, depth {shown.depth}"
    if chooser := _CHOSEN_BY.get(str(model.settings.get("prune"))):
        heading += f", its size chosen by {chooser}"
    return f"{heading}.\n{body.rstrip()}"


def sizes_text(sizes: SizeTable, most: int | None = _SIZES_SHOWN) -> str:
    """AutoTree's held-out scores at about `most` sizes, evenly spread, and the forest's."""
    last = len(sizes.leaves) - 1
    positions = range(last + 1) if most is None else (round(last * step / (most - 2)) for step in range(most - 1))
    rows: list[list[object]] = [["leaves", *(_SCORE_NAMES.get(name, name.replace("_", " ")) for name in sizes.scores)]]
    for at in sorted({*positions, sizes.chosen}):
        scores = (score_text(by_size[at]) for by_size in sizes.scores.values())
        rows.append([f"{sizes.leaves[at]:,}", *scores, "<- chosen" if at == sizes.chosen else ""])
    if sizes.teacher:
        rows.append(["forest", *(score_text(sizes.teacher.get(name)) for name in sizes.scores)])
    return f"Size against score, on training rows that were held out to choose the size:\n{aligned(rows, left=0)}"


def score_text(score: float | None) -> str:
    """Four decimals, unless the score is in the units of a small or large target."""
    if score is None:
        return ""
    return rounded_number(score, 4 if not score or 1e-3 <= abs(score) < 10 else None)


def pruning_text(model: Model) -> str | None:
    """The table of size against loss, if pruning left one."""
    table = model.findings.pruning
    if table is None:
        return None
    headings = [name.replace("_", " ") if name.endswith(("_loss", "_error")) else name for name in table]
    rows = (list(map(_pruning_cell, row)) for row in zip(*table.values(), strict=False))
    return aligned([headings, *rows], left=0)


def cp_text(model: Model) -> str | None:
    """rpart's table of size against cross-validated error, if `cp` is set."""
    if model.settings.get("cp") is None or not (table := pruning_text(model)):
        return None
    lines = ["Size against loss, as a share of a single leaf's training loss:", table]
    if model.settings["prune"] is None and "held_out_loss" in (model.findings.pruning or ()):
        lines.append("Add --set prune=cv to cut at the least held-out loss, or prune=cv_1se for the one-SE rule.")
    return "\n".join(lines)


def model_fields(model: Model) -> dict[str, object]:
    findings = model.findings.to_plain()
    sizes = findings.pop("sizes", None)
    if model.seed is not None:
        findings["seed"] = model.seed
    return {
        "algorithm": model.algorithm,
        "settings": dict(model.settings),
        "trees": len(model.trees),
        "leaves": sum(tree.n_leaves for tree in model.trees),
        "depth": max(tree.depth for tree in model.trees),
        "importances": dict(zip(model.schema.names, impurity_importances(model).tolist(), strict=True)),
        "findings": findings,
        "sizes": sizes,
    }


def _pruning_cell(value: object) -> object:
    if isinstance(value, bool):
        return "*" if value else ""
    return f"{value:.4g}" if isinstance(value, float) else value
