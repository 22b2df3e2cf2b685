"""Score against size: AutoTree's table of sizes, or the curve of pruning."""

from collections.abc import Mapping

import numpy as np
from markupsafe import Markup

from hornbeam.language import tr, tr_later, tr_plural
from hornbeam.model.findings import SizeTable
from hornbeam.model.model import Model
from hornbeam.pruning.complexity import Complexity
from hornbeam.pruning.curve import Curve
from hornbeam.report.charts import Axis, Chart
from hornbeam.runtime.terminal import printable

# In the order in which readers know them.
_SCORE_NAMES = {"roc_auc": "ROC AUC", "r2": "R²", "accuracy": tr_later("Accuracy"), "log_loss": tr_later("Log loss")}


def size_chart(model: Model) -> tuple[str, Markup, list[str]] | None:
    """A heading, a chart and its notes."""
    sizes = model.findings.sizes
    return (sizes and _scores_by_size(sizes)) or _pruning(model)


def _scores_by_size(sizes: SizeTable) -> tuple[str, Markup, list[str]] | None:
    usable = [name for name in (*_SCORE_NAMES, *sizes.scores) if np.isfinite(sizes.scores.get(name, np.nan)).all()]
    if not usable or len(sizes.leaves) < 2:
        return None
    name, leaves = usable[0], sizes.leaves
    scores, teacher = sizes.scores[name], sizes.teacher.get(name)
    shown = scores if teacher is None else [*scores, teacher]
    margin = 0.08 * ((max(shown) - min(shown)) or abs(shown[0]) or 1)
    title = tr(_SCORE_NAMES[name]) if name in _SCORE_NAMES else printable(name)
    chart = Chart(_leaves_axis(max(leaves)), Axis(title, min(shown) - margin, max(shown) + margin))
    notes = [_chosen_words(leaves[sizes.chosen])]
    notes.append(
        tr("The scores are of training rows that were held out to choose the size, so the best flatters a little.")
    )
    if teacher is not None:
        chart.line([1, max(leaves)], [teacher] * 2, "second")
        notes.append(tr("The dashed line is the score of the teacher, a model of many trees, on the same rows."))
    chart.line(leaves, scores, "main")
    chart.dot(leaves[sizes.chosen], scores[sizes.chosen], "marker")
    return tr("Score against size"), chart.svg(), notes


def _pruning(model: Model) -> tuple[str, Markup, list[str]] | None:
    """Without a table from the fit, the tree's own training loss is drawn."""
    table, tree = _pruning_columns(model.findings.pruning), model.trees[0]
    if table is None and len(model.trees) == 1 and tree.n_nodes > 1 and tree.cost[0] > 0:
        table = _pruning_columns(Curve.of(Complexity(tree, tree.cost), 0.0).to_plain("ccp_alpha", 0))
        if table is not None:
            table["leaves"][-1] = tree.n_leaves  # The path starts without the splits that gain nothing.
    if table is None:
        return None
    leaves, tested = table["leaves"], "held_out_loss" in table
    loss, error = table["held_out_loss" if tested else "training_loss"], table.get("standard_error", 0 * leaves)
    # The table may hold errors beside impurities, in one unit. Only relative to their own starts do they compare.
    start = loss[leaves.argmin()] or 1
    loss, error = loss / start, error / start
    top = max(float((loss + error).max()), float(table["training_loss"].max())) or 1
    chart = Chart(_leaves_axis(leaves.max()), Axis(tr("Loss, relative to one leaf"), 0, 1.05 * top))
    chosen = int(table["chosen"].argmax())
    notes = [_chosen_words(int(leaves[chosen]))]
    if model.settings.get("cp") is None:
        notes.append(tr("The dashed line is the impurity on the training rows."))
    else:
        notes.append(tr("The dashed line is the error on the training rows."))
    if tested:
        chart.line([*leaves, *leaves[::-1]], [*(loss + error), *np.maximum(loss - error, 0)[::-1]], "band")
        chart.line(leaves, loss, "main")
        if model.settings.get("prune") == "validation":
            notes.append(tr("The solid line is the error on the validation rows, with one standard error."))
        else:
            notes.append(tr("The solid line is the error on folds of the training rows, with one standard error."))
        notes.append(tr("It chose the size, so its lowest point flatters a little."))
    chart.line(leaves, table["training_loss"], "second")
    chart.dot(leaves[chosen], loss[chosen], "marker")
    return tr("Pruning: loss against size"), chart.svg(), notes


def _leaves_axis(most: float) -> Axis:
    return Axis(tr("Leaves"), 1, max(most, 2), logarithmic=True)


def _chosen_words(n_leaves: int) -> str:
    return tr_plural(
        "The dot is the chosen size: {count} leaf.", "The dot is the chosen size: {count} leaves.", n_leaves
    )


def _pruning_columns(table: object) -> dict[str, np.ndarray] | None:
    """None unless the table can be drawn. A model file's findings may be any JSON."""
    if not isinstance(table, Mapping) or not {"leaves", "training_loss", "chosen"} <= set(table):
        return None
    try:
        cells = np.array(list(table.values()), float)
    except (TypeError, ValueError, OverflowError):
        return None
    columns = dict(zip(table, cells, strict=True))
    is_sound = cells.ndim == 2 and cells.size and np.isfinite(cells).all() and cells.min() >= 0
    return columns if is_sound and columns["leaves"].min() >= 1 else None
