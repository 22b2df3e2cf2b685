"""A model as the commands print it, and as their JSON holds it."""

from statistics import median_low

from hornbeam.language import tr, tr_later, tr_plural
from hornbeam.metrics.tables import score_names
from hornbeam.model.findings import SizeTable
from hornbeam.model.importance import impurity_importances
from hornbeam.model.model import Model
from hornbeam.runtime.terminal import aligned, printable
from hornbeam.views.edits import edit_lines
from hornbeam.views.pruning_steps import pruning_steps
from hornbeam.views.text import export_text
from hornbeam.views.wording import rounded_number
from hornbeam.workflow.saved_model.exporting import LEVELS_ON_SCREEN

_LEAVES_SHOWN = 32  # so that a default tree of two classes is never folded
_SIZES_SHOWN = 6
_BY_FOLDS = tr_later("Tree for {target} ({algorithm}): {leaves}, depth {depth}, its size chosen by cross-validation.")
_BY_HELD_OUT_ROWS = tr_later(
    "Tree for {target} ({algorithm}): {leaves}, depth {depth}, its size chosen by held-out rows."
)
_PLAIN_HEADING = tr_later("Tree for {target} ({algorithm}): {leaves}, depth {depth}.")
_HEADINGS = {"cv": _BY_FOLDS, "cv_1se": _BY_FOLDS, "validation": _BY_HELD_OUT_ROWS}
_PRUNING_HEADINGS = {
    "leaves": tr_later("leaves"),
    "training_loss": tr_later("training loss"),
    "held_out_loss": tr_later("held out loss"),
    "standard_error": tr_later("standard error"),
    "chosen": tr_later("chosen"),
}


def short_text(model: Model) -> str:
    """A new model, in about a screen: a tree that may be folded, or a line about a forest."""
    if model.algorithm != "forest":
        return tree_text(model, max_leaves=_LEAVES_SHOWN, max_levels=LEVELS_ON_SCREEN)
    return tr(
        "Forest for {target}: {trees}, with a median of {leaves} and depth {depth}.",
        target=_target_name(model),
        trees=tr_plural("{count} tree", "{count} trees", len(model.trees)),
        leaves=_leaves(median_low(tree.n_leaves for tree in model.trees)),
        depth=median_low(tree.depth for tree in model.trees),
    )


def tree_text(
    model: Model,
    *,
    max_leaves: int | None = None,
    max_depth: int | None = None,
    max_levels: int | None = None,
    tree: int = 0,
    node_ids: bool = False,
) -> str:
    """A heading, the tree, and any edits."""
    body = export_text(
        model, max_leaves=max_leaves, max_depth=max_depth, max_levels=max_levels, tree=tree, node_ids=node_ids
    )
    shown = model.trees[tree]
    heading = tr(
        _PLAIN_HEADING if model.edits else _HEADINGS.get(str(model.settings.get("prune")), _PLAIN_HEADING),
        target=_target_name(model),
        algorithm=printable(model.algorithm),
        leaves=_leaves(shown.n_leaves),
        depth=shown.depth,
    )
    lines = [heading, body.rstrip()]
    if model.edits:
        lines += ["", tr("Edits, with the node numbers that the tree had at the time:")]
        lines += [f"{number}. {printable(line)}" for number, line in enumerate(edit_lines(model), 1)]
    return "\n".join(lines)


def _target_name(model: Model) -> str:
    return printable(model.target) if model.target else tr("the target")


def _leaves(count: int) -> str:
    return tr_plural("{count} leaf", "{count} leaves", count)


def how_pruned(model: Model) -> str:
    """All that the model remembers of how its size was chosen."""
    if model.findings.sizes is not None:
        return sizes_text(model.findings.sizes, most=None)
    tables = [pruning_text(model), None if model.trees[0].pruning is None else str(pruning_steps(model))]
    return "\n\n".join(filter(None, tables)) or tr("This model has no record of pruning.")


def sizes_text(sizes: SizeTable, most: int | None = _SIZES_SHOWN) -> str:
    """AutoTree's held-out scores at about `most` sizes, evenly spread, and the forest's."""
    last = len(sizes.leaves) - 1
    positions = range(last + 1) if most is None else (round(last * step / (most - 2)) for step in range(most - 1))
    rows: list[list[object]] = [[tr("leaves"), *map(score_heading, sizes.scores)]]
    for at in sorted({*positions, sizes.chosen}):
        scores = (score_text(by_size[at]) for by_size in sizes.scores.values())
        rows.append([f"{sizes.leaves[at]:,}", *scores, tr("<- chosen") if at == sizes.chosen else ""])
    if sizes.teacher:
        rows.append([tr("forest"), *(score_text(sizes.teacher.get(name)) for name in sizes.scores)])
    heading = tr("Size against score, on training rows that were held out to choose the size:")
    return f"{heading}\n{aligned(rows, left=0)}"


def score_heading(name: str) -> str:
    others = {"auc": "ROC AUC", "r2": "R²", "rmse": "RMSE", "mae": "MAE"}
    return (score_names() | others).get(name, name.replace("_", " "))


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
    headings = [tr(_PRUNING_HEADINGS[name]) if name in _PRUNING_HEADINGS else name for name in table]
    rows = (list(map(_pruning_cell, row)) for row in zip(*table.values(), strict=False))
    return aligned([headings, *rows], left=0)


def cp_text(model: Model) -> str | None:
    """rpart's table of size against cross-validated error, if `cp` is set."""
    if model.settings.get("cp") is None or not (table := pruning_text(model)):
        return None
    lines = [tr("Size against loss, as a share of a single leaf's training loss:"), table]
    if model.settings["prune"] is None and "held_out_loss" in (model.findings.pruning or ()):
        lines.append(tr("Add --set prune=cv to prune at the least held-out loss, or prune=cv_1se for the one-SE rule."))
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
