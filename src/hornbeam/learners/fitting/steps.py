"""From settings and rows to a model: grow, prune in the way that `prune` names, and count the real rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from hornbeam.errors import SettingError
from hornbeam.learners.fitting.rows import Rows, Validation
from hornbeam.model.findings import Findings
from hornbeam.model.model import Model
from hornbeam.model.outcome import with_exact_ties
from hornbeam.model.tree import SHARES, Tree
from hornbeam.pruning.bottom_up import prune_reduced_error
from hornbeam.pruning.curve import Curve, Trial
from hornbeam.pruning.held_out import Loss, class_losses
from hornbeam.pruning.top_down import prune_from_root
from hornbeam.runtime.progress import map_counted

if TYPE_CHECKING:
    from hornbeam.learners.forest import ForestSettings
    from hornbeam.learners.single import TreeSettings

_BY_FOLDS = ("cv", "cv_1se")
# The methods that judge each node on held-out rows.
NODE_BY_NODE = {"reduced_error": prune_reduced_error, "pre_validation": prune_from_root}
_BY_VALIDATION = ("validation", *NODE_BY_NODE)


def fit_forest(settings: "ForestSettings", rows: Rows, seed: int, earlier: Sequence[Tree] = ()) -> Model:
    """A forest that goes on from the `earlier` trees of the same seed, if there are any."""
    added = rows.grow_forest(settings.suited_to(rows.table), seed, range(len(earlier), settings.n_estimators))
    counted = rows.with_real_rows(added) if added else ()
    return settings.model(rows.table, (*earlier, *counted), seed=seed)


def fit_tree(settings: "TreeSettings", rows: Rows, validation: Validation | None = None) -> Model:
    """One tree. Without `validation`, a method of pruning that needs such rows holds some of `rows` out."""
    if validation is not None and settings.prune not in _BY_VALIDATION:
        raise SettingError(
            f"X_val and y_val serve only prune='validation', 'reduced_error' and 'pre_validation', "
            f"not {settings.prune!r}."
        )
    suited, costs = settings.suited_to(rows.table), settings.costs(rows.table)
    if settings.prune in _BY_FOLDS:
        tree, findings = _fit_by_folds(suited, rows, costs)
    elif settings.prune in _BY_VALIDATION:
        tree, findings = _fit_by_validation(suited, rows, costs, validation)
    else:
        tree, findings = _fit_on_all_rows(suited, rows, costs)
    finished = settings.finish(tree, rows.table)
    if finished is not tree or tree.forced is not None:
        tree = replace(finished, forced=None, pruning=tree.pruning)

    is_unweighted = rows.are_unweighted and settings.keeps_real_rows and tree.n_rows[0] == rows.size.n_rows
    has_rounded_shares = not is_unweighted or costs is not None or SHARES in tree.missing
    if rows.table.classes is not None and has_rounded_shares:
        tree = replace(tree, value=with_exact_ties(tree.value))
    trees = (replace(tree, is_unweighted=True),) if is_unweighted else rows.with_real_rows([tree])
    return settings.model(rows.table, trees, findings, costs)


def lowest_alpha(settings: "TreeSettings", rows: Rows, costs: np.ndarray | None) -> float:
    """The alpha that `ccp_alpha` or `cp` asks for. `cp` is a share of the root's risk."""
    if not settings.cp:
        return float(settings.ccp_alpha)
    if rows.table.classes is None:
        return settings.cp * rows.impurity()
    shares = rows.class_shares()[None]
    return settings.cp * float(class_losses(shares, shares, costs)[0, 0])


def _grow(settings: "TreeSettings", rows: Rows, costs: np.ndarray | None, seed: int, alpha: float) -> Tree:
    tree = rows.grow_tree(settings, seed, alpha)
    return settings.complexity(tree, costs).pruned_at(alpha) if settings.prunes_by_alpha else tree


def _fit_on_all_rows(settings: "TreeSettings", rows: Rows, costs: np.ndarray | None) -> tuple[Tree, Findings]:
    alpha = lowest_alpha(settings, rows, costs)
    tree, table = _grow(settings, rows, costs, settings.growth_seed(), alpha), None
    if settings.cp is not None:
        table = Curve.of(settings.complexity(tree, costs), alpha).to_plain("cp", 0)
    if settings.prune == "pessimistic":
        tree = rows.prune_by_estimate(settings, tree)
    return tree, settings.findings(table)


def _fit_by_validation(
    settings: "TreeSettings", rows: Rows, costs: np.ndarray | None, validation: Validation | None
) -> tuple[Tree, Findings]:
    seed = settings.growth_seed()
    if validation is None:
        rows, validation = rows.hold_out(settings.validation_fraction, settings.draw_seed(when_unset=0))
    alpha = lowest_alpha(settings, rows, costs)
    tree = _grow(settings, rows, costs, seed, alpha)
    losses = validation(tree, loss_of(settings, rows, costs))
    if settings.prune in NODE_BY_NODE:
        return NODE_BY_NODE[settings.prune](tree, losses), settings.findings(None)
    complexity = settings.complexity(tree, costs)
    curve = Curve.of(complexity, alpha).tested([Trial.of(complexity, losses)], costs, rows.table.classes is not None)
    return _best_subtree(settings, curve)


def _fit_by_folds(settings: "TreeSettings", rows: Rows, costs: np.ndarray | None) -> tuple[Tree, Findings]:
    """Each rival way to grow gives a tree on all the rows and one on each fold. The least held-out loss wins."""
    seed = settings.growth_seed()
    folds = rows.folds(settings.cv, settings.draw_seed(when_unset=0))
    alpha, loss, rivals = (
        lowest_alpha(settings, rows, costs),
        loss_of(settings, rows, costs),
        settings.rivals(rows.table),
    )
    if not folds:
        return _grow(settings, rows, costs, seed, alpha), settings.findings(None)
    paths: dict[int, Curve] = {}
    trials: dict[tuple[int, int], Trial] = {}

    def run(job: tuple[int, int | None]) -> None:
        rival, fold = job
        tree = _grow(rivals[rival], rows if fold is None else folds[fold][0], costs, seed, alpha)
        complexity = settings.complexity(tree, costs)
        if fold is None:
            paths[rival] = Curve.of(complexity, alpha)
        else:
            trials[rival, fold] = Trial.of(complexity, folds[fold][1](tree, loss))

    jobs = [(rival, fold) for rival in range(len(rivals)) for fold in (None, *range(len(folds)))]
    map_counted("Choosing the size", run, jobs, rows.threads)
    curves = [
        paths[rival].tested([trials[rival, fold] for fold in range(len(folds))], costs, rows.table.classes is not None)
        for rival in range(len(rivals))
    ]
    best = int(np.argmin([curve.least_loss for curve in curves]))
    return _best_subtree(rivals[best], curves[best])


def loss_of(settings: "TreeSettings", rows: Rows, costs: np.ndarray | None) -> Loss:
    if rows.table.classes is not None:
        return Loss(costs)
    # Several targets of classes are judged by the squared error of their shares.
    return Loss.of_numbers("squared_error" if settings.classifies else settings.criterion, *rows.target_range)


def _best_subtree(settings: "TreeSettings", curve: Curve) -> tuple[Tree, Findings]:
    step = curve.best_step(standard_errors=1 if settings.prune == "cv_1se" else 0)
    table = curve.to_plain("ccp_alpha" if settings.cp is None else "cp", step)
    return curve.complexity.pruned_at(curve.alphas[step]), settings.findings(table)
