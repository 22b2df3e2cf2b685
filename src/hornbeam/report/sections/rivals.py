"""The rival splits of the tree's nodes, in words."""

from typing import Any

from hornbeam.analysis.explaining.rivals import Measure, Rival, find_rivals
from hornbeam.errors import InputError
from hornbeam.language import tr, tr_later
from hornbeam.learners.training import Training
from hornbeam.model.conditions import LevelSet, is_only_for_missing, levels_of
from hornbeam.model.model import Model
from hornbeam.report.sections.nodes import TreeSection
from hornbeam.views.wording import percentage, row_count

_MEASURES = {
    Measure.GINI: tr_later("The figure is the fall in Gini impurity, measured on {rows}."),
    Measure.INFORMATION_GAIN: tr_later("The figure is the information gain, measured on {rows}."),
    Measure.GAIN_RATIO: tr_later("The figure is the gain ratio, measured on {rows}."),
    Measure.VARIANCE: tr_later("The figure is the share of variance explained, measured on {rows}."),
}
_LEVELS_KEPT = 50


def add_rivals(tree: TreeSection, model: Model, training: Training, rows_name: str) -> str | None:
    """Gives the nodes their rivals. Returns the sentence that names the measure, or None if there are no rivals."""
    try:
        rivals = find_rivals(model, training)
    except InputError:
        return None
    for node, found in rivals.by_node.items():
        if node in tree.nodes:
            tree.nodes[node]["rivals"] = [_line(tree, rival, rivals.measure, found[0].gain) for rival in found]
    if rivals.n_sampled is not None:
        rows_name = tr("a sample of {count} of {rows}", count=row_count(rivals.n_sampled), rows=rows_name)
    return tr(_MEASURES[rivals.measure], rows=rows_name)


def _line(tree: TreeSection, rival: Rival, measure: Measure, best: float) -> dict[str, Any]:
    """A test stands for itself by its first branch, or by the shorter of two lists of levels."""
    branch = min(rival.test, key=lambda condition: len(levels_of(condition)))
    condition = tree.condition(branch)
    if len(rival.test) > 2:
        answer = tr("in {count} branches", count=row_count(len(rival.test)))
        condition = {"column": condition["column"], "answer": answer}
    elif isinstance(branch, LevelSet) and branch.levels and not rival.is_own:
        condition["levels"] = condition["levels"][:_LEVELS_KEPT]
    if not rival.is_own and branch.missing and not is_only_for_missing(branch):
        condition["also"] = tr("or missing")
    if rival.is_own and len(rival.test) == 2:
        condition = {"branch": rival.test.index(branch)}  # The script words it as the tree does.
    return {
        "condition": condition,
        "gain": percentage(rival.gain) if measure is Measure.VARIANCE else f"{rival.gain:.4g}",
        "share": round(max(rival.gain, 0) / best, 3) if best > 0 else 0,
        "isOwn": rival.is_own,
    }
