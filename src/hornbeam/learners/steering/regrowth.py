"""Growing and pruning below one node of a CART, ID3 or C4.5 tree, as the fit of the whole tree would have."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from hornbeam.growing.sample import Sample
from hornbeam.learners.fitting.in_memory import MemoryRows
from hornbeam.learners.fitting.steps import NODE_BY_NODE, loss_of, lowest_alpha
from hornbeam.learners.steering.site import Site
from hornbeam.learners.steering.stumps import rows_where
from hornbeam.model.tree import Tree
from hornbeam.pruning.subtrees import best_first

if TYPE_CHECKING:
    from hornbeam.learners.single import TreeSettings


def regrown(settings: "TreeSettings", site: Site, max_depth: int | None, max_leaves: int | None, prunes: bool) -> Tree:
    """See `Settings.grow_below`."""

    def grow(site: Site, alpha: float) -> Tree:
        tree = settings.grow_part(site, max_depth, max_leaves, alpha)
        return tree if max_leaves is None else best_first(tree, max_leaves)

    if not prunes:
        return settings.finish(grow(site, 0.0), site.training)
    rows, costs = MemoryRows(settings, site.training, site.training.all_rows(), site.threads), site.model.costs
    strength = _with_chosen_alpha(settings, site)
    alpha = lowest_alpha(strength, rows, costs)
    validation = None
    if settings.prune in NODE_BY_NODE:
        seed = settings.draw_seed(when_unset=0)
        learnt, held = site.training.folding.hold_out(site.sample.rows, settings.validation_fraction, seed)
        site, validation = replace(site, sample=_among(site.sample, learnt)), rows.validation(held)

    tree = grow(site, alpha)
    if strength.prunes_by_alpha or site.model.findings.chosen_alpha is not None:
        # Alpha is a share of the whole tree's weight, and a subtree's risks are shares of its own.
        tree = settings.complexity(tree, costs).pruned_at(alpha / site.share)
    if validation is not None:
        tree = NODE_BY_NODE[str(settings.prune)](tree, validation(tree, loss_of(settings, rows, costs)))
    elif settings.prune == "pessimistic":
        tree = settings.prune_by_estimate(tree, site.sample)
    return settings.finish(tree, site.training)


def _with_chosen_alpha(settings: "TreeSettings", site: Site) -> "TreeSettings":
    """The few rows of one node would choose an alpha badly, so the one that held-out rows chose in the fit serves."""
    chosen = site.model.findings.chosen_alpha
    if chosen is None:
        return settings
    return replace(settings, ccp_alpha=chosen) if settings.cp is None else replace(settings, cp=chosen)


def _among(sample: Sample, rows: np.ndarray) -> Sample:
    return rows_where(sample, np.isin(sample.rows, rows))
