"""The four edits, each from a model to a new one. The node has been checked, and `training` is from `rows_for`."""

from dataclasses import replace

import numpy as np

from hornbeam.analysis.editing.sites import learner_of, site_at
from hornbeam.analysis.editing.subtrees import estimated, stump_at
from hornbeam.errors import InputError
from hornbeam.learners.auto.monotonic import monotonic_values, room_of_leaf
from hornbeam.learners.directions import directions_by_column
from hornbeam.learners.settings import from_plain
from hornbeam.learners.steering.bounds import clipped, confined, room_at
from hornbeam.learners.steering.forced_splits import ForcedSplit
from hornbeam.learners.steering.site import Site
from hornbeam.learners.training import Training
from hornbeam.model.findings import Findings
from hornbeam.model.model import Model
from hornbeam.model.outcome import with_exact_ties
from hornbeam.model.tree import Tree
from hornbeam.pruning.grafting import grafted
from hornbeam.pruning.subtrees import nodes_below, prune_to


def split(model: Model, training: Training, node: int, wish: ForcedSplit) -> Model:
    settings = learner_of(model).suited_to(training)
    site = site_at(model, node, training, settings)
    stump = stump_at(settings, wish, site)
    if stump is None:
        raise InputError(f"At node {node}, the split on {wish} {wish.fault}.")
    return _with_subtree(site, clipped(stump, *_room(model, node)))


def prune(model: Model, node: int) -> Model:
    tree = model.trees[0]
    is_below = nodes_below(tree, node)
    pruned = _as_leaf(tree, node)
    lower, upper = np.full((2, pruned.n_nodes), [[-np.inf], [np.inf]])
    lower[node], upper[node] = _room(model, node)
    findings = _findings_after_edit(model)
    if model.findings.class_weights is not None:
        findings = replace(findings, class_weights=model.findings.class_weights[~is_below])
    return replace(model, trees=(_pooled(model, clipped(pruned, lower, upper)),), findings=findings)


def grow(model: Model, training: Training, node: int, max_leaves: int | None) -> Model:
    """Without `max_leaves`, the model's own limits hold for the tree as a whole, and so does its pruning."""
    settings = learner_of(model).suited_to(training)
    site = site_at(model, node, training, settings)
    if max_leaves is not None:
        subtree = settings.grow_below(site, None, max_leaves, prunes=False)
    elif 0 in (room := spare_depth_and_leaves(model, node)):
        return model
    else:
        spare_depth, spare_leaves = room
        subtree = settings.grow_below(site, spare_depth, spare_leaves and spare_leaves + 1, prunes=True)
    subtree = confined(subtree, *_room(model, node))
    if subtree.n_nodes == 1:
        return prune(model, node) if model.trees[0].n_children[node] else model
    return _with_subtree(site, subtree)


def spare_depth_and_leaves(model: Model, node: int) -> tuple[int | None, int | None]:
    """How many more levels and leaves the model's limits allow if the node is a leaf. None is no limit."""
    tree = model.trees[0]
    max_depth, max_leaves = model.settings.get("max_depth"), model.settings.get("max_leaf_nodes")
    return (
        max_depth and max(max_depth - int(tree.node_depth[node]), 0),
        max_leaves and max(max_leaves - _as_leaf(tree, node).n_leaves, 0),
    )


def refresh(model: Model, training: Training) -> Model:
    settings = learner_of(model).suited_to(training)
    site = site_at(model, 0, training, settings)
    tree = replace(model.trees[0], is_unweighted=False, counts=None, moments=None, pruning=None)
    return _counted(site, _without_rounded_ties(model, estimated(settings, tree, site)))


def _as_leaf(tree: Tree, node: int) -> Tree:
    """The node keeps its number, since only later nodes go."""
    splits = ~nodes_below(tree, node)
    splits[node] = False
    return prune_to(tree, splits)


def _with_subtree(site: Site, subtree: Tree) -> Model:
    """Where the rows are not those of the fit, the subtree still weighs what its node did.

    Importances then stay in proportion, and so do the shares in which C4.5 divides rows among the node's siblings.
    """
    model, tree = site.model, site.model.trees[0]
    weight = tree.weight[site.node] or tree.weight[0] * site.share
    if not np.isclose(weight, subtree.weight[0], rtol=1e-9, atol=0):
        subtree = replace(subtree, weight=subtree.weight * (weight / subtree.weight[0]))
    return _counted(site, _pooled(model, grafted(tree, {site.node: _without_rounded_ties(model, subtree)})))


def _without_rounded_ties(model: Model, tree: Tree) -> Tree:
    return replace(tree, value=with_exact_ties(tree.value)) if model.classifies else tree


def _counted(site: Site, tree: Tree) -> Model:
    """The model of this tree, in which every node counts the site's table."""
    model, training = site.model, site.training
    trees = learner_of(model).with_real_rows([tree], training, training.all_rows(), site.threads)
    return replace(model, trees=trees, findings=_findings_after_edit(model))


def _findings_after_edit(model: Model) -> Findings:
    """The tables by which a size was chosen no longer describe the tree. Later growth needs only the choice."""
    findings = model.findings
    return Findings(level_penalty=findings.level_penalty, alpha=findings.chosen_alpha, unknown=findings.unknown)


def _directions(model: Model) -> tuple[int, ...]:
    constraints = from_plain(model.settings).get("monotonic_cst")
    return () if constraints is None else directions_by_column(constraints, model.schema)


def _room(model: Model, node: int) -> tuple[float, float]:
    """The answers that `monotonic_cst` leaves to new nodes at `node` while all others keep theirs.

    If it leaves none, they are not bounded here, and `_pooled` moves their neighbours too.
    """
    directions, tree = _directions(model), model.trees[0]
    if not directions:
        return -np.inf, np.inf
    if model.algorithm != "auto":
        return room_at(tree, node, directions)
    lower, upper = room_of_leaf(_as_leaf(tree, node), directions, node)
    return (lower, upper) if lower <= upper else (-np.inf, np.inf)


def _pooled(model: Model, tree: Tree) -> Tree:
    """An AutoTree with any leaves pooled that break `monotonic_cst`."""
    directions = _directions(model)
    if model.algorithm != "auto" or not directions:
        return tree
    answers = tree.value[:, -1].copy()
    with_weight = replace(tree, weight=np.maximum(tree.weight, 1e-12 * tree.weight[0]))
    answers[tree.n_children == 0] = monotonic_values(with_weight, directions)
    return clipped(tree, answers, answers)
