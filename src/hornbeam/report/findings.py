"""What the report says of the model as a whole: its size, its rules, its pruning, and the columns that matter."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hornbeam.model.importance import impurity_importances
from hornbeam.model.model import Model
from hornbeam.pruning.complexity import Complexity
from hornbeam.pruning.curve import Curve
from hornbeam.report.charts import Axis, Chart
from hornbeam.runtime.terminal import printable
from hornbeam.views.rules import export_rules
from hornbeam.views.wording import counted, percentage
from hornbeam.workflow.assessment.importance import Importance

_ALGORITHMS = {"cart": "CART", "c45": "C4.5", "id3": "ID3", "forest": "Random forest", "auto": "Automatic tree"}
_COLUMNS_LISTED = 15
_MOST_RULES, _LONGEST_RULES = 1000, 500_000


def facts(model: Model) -> list[str]:
    trees = model.trees
    return [
        _ALGORITHMS.get(model.algorithm, printable(model.algorithm)),
        "regression" if model.classes is None else counted(len(model.classes), "class", "classes"),
        *([f"{len(trees):,} trees"] if len(trees) > 1 else [f"grown on {counted(trees[0].n_rows[0], 'row', 'rows')}"]),
        counted(sum(tree.n_leaves for tree in trees), "leaf", "leaves"),
        f"depth {max(tree.depth for tree in trees):,}",
        counted(len(model.schema.columns) - len(model.schema.identifiers), "column", "columns"),
    ]


def rules(model: Model) -> str | None:
    """None if they are too many to read."""
    text = export_rules(model) if model.trees[0].n_leaves <= _MOST_RULES else None
    return text if text and len(text) <= _LONGEST_RULES else None


def pruning(model: Model) -> dict[str, Any] | None:
    """The curve that chose the size; or, if none did, how the loss would rise if this tree were cut back."""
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
    chart = Chart(Axis("leaves", 1, max(leaves.max(), 2), logarithmic=True), Axis("relative loss", 0, 1.05 * top))
    if tested:
        chart.line([*leaves, *leaves[::-1]], [*(loss + error), *np.maximum(loss - error, 0)[::-1]], "band")
        chart.line(leaves, loss, "main")
    chart.line(leaves, table["training_loss"], "second")
    chosen = int(table["chosen"].argmax())
    chart.dot(leaves[chosen], loss[chosen], "marker")
    held_out = "the validation rows" if model.settings.get("prune") == "validation" else "folds of the training rows"
    return {
        "chart": chart.svg(),
        "measure": "impurity" if model.settings.get("cp") is None else "error",
        "held_out": tested and held_out,
        "chosen": counted(int(leaves[chosen]), "leaf", "leaves"),
    }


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


def importances(model: Model, names: list[str], shuffled: Importance | None) -> list[dict[str, Any]]:
    shares = impurity_importances(model)
    caption = "Share of the fall in impurity, on the training rows. It favours columns with many values."
    tables = [
        {"title": "Columns that matter", "caption": caption, **_ranked(names, shares, list(map(percentage, shares)))}
    ]
    if shuffled is not None:
        found = shuffled.importances
        falls, score = found.importances_mean, found.scoring.replace("r2", "R²").replace("roc_auc", "ROC AUC")
        caption = f"Fall in {score} when the column is shuffled: {printable(shuffled.description)}."
        words = [f"{fall:.4f}" for fall in falls]
        tables.append({"title": "Columns that matter on new rows", "caption": caption, **_ranked(names, falls, words)})
    return [table for table in tables if table["bars"]]


def _ranked(names: list[str], amounts: np.ndarray, words: list[str]) -> dict[str, Any]:
    order = [at for at in np.argsort(-amounts, kind="stable") if amounts[at] > 0]
    bars = [(names[at], words[at], amounts[at] / amounts[order[0]]) for at in order[:_COLUMNS_LISTED]]
    others = {"less": len(order) - len(bars), "none": len(names) - len(order)}
    unlisted = " and ".join(
        f"{counted(count, 'column', 'columns')} with {fall}" for fall, count in others.items() if count
    )
    return {"bars": bars, "remark": unlisted and f"Not listed: {unlisted}."}
