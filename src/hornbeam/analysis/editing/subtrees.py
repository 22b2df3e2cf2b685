"""What an edit puts at a node, made as the model's own learner would make it."""

from dataclasses import replace

import numpy as np

from hornbeam.analysis.editing.measuring import measured
from hornbeam.data.schema import Kind
from hornbeam.growing.limits import GrowthLimits
from hornbeam.learners.auto.settings import AutoSettings
from hornbeam.learners.cart import CartSettings
from hornbeam.learners.settings import Settings
from hornbeam.learners.steering.forced_splits import ForcedSplit
from hornbeam.learners.steering.site import Site
from hornbeam.learners.steering.stumps import binary_stump, rows_where
from hornbeam.model.criteria import CRITERIA, Criterion
from hornbeam.model.tree import SHARES, STOP, Tests, Tree


def criterion_of(settings: Settings) -> Criterion:
    """The measure of a learner's impurities. AutoTree names none, and ID3 calls entropy "gain"."""
    named = CRITERIA.get(settings.criterion)
    if named is not None and named.classifies == settings.classifies:
        return named
    return CRITERIA["entropy" if settings.classifies else "squared_error"]


def estimated(settings: Settings, tree: Tree, site: Site) -> Tree:
    """A subtree's tests, with the figures of the site's rows and the learner's own estimates."""
    if isinstance(settings, CartSettings):
        plain = measured(tree, settings.as_grown(site.sample, site.whole), criterion_of(settings))
        plain = settings.in_true_weights(plain, site.whole)
    else:
        plain = measured(tree, site.sample, criterion_of(settings))
    return replace(plain, value=settings.estimates(plain, site))


def stump_at(settings: Settings, split: ForcedSplit, site: Site) -> Tree | None:
    """The split's test with its leaves, or None if it does not divide the site's rows."""
    code = criterion_of(settings).code
    if isinstance(settings, CartSettings):
        stump = binary_stump(split, settings.as_grown(site.sample, site.whole), settings.limits_for(site.whole, 0.0))
    elif isinstance(settings, AutoSettings):
        # AutoTree chose how small a leaf may be, and its smallest leaf tells.
        least = min(int(site.model.trees[0].n_rows.min()), len(site.sample.rows) // 4) or 1
        stump = binary_stump(split, site.sample, GrowthLimits(code, min_rows_leaf=least))
    else:
        stump = _sharing_stump(split, site, code)
    return stump and estimated(settings, stump, site)


def _sharing_stump(split: ForcedSplit, site: Site, criterion: int) -> Tree | None:
    """As ID3 and C4.5 test: rows that lack the value are shared out, and a category alone gets a branch a level."""
    values = site.sample.table.values[split.position][site.sample.rows]
    is_known = ~np.isnan(values)
    if split.is_column_alone and split.column.kind is Kind.CATEGORY:
        n_levels = len(split.column.levels)
        has_two_levels = len(np.unique(values[values < n_levels])) > 1
        stump = _branch_for_each_level(split.position, n_levels, site) if has_two_levels else None
    elif is_known.any():
        stump = binary_stump(split, rows_where(site.sample, is_known), GrowthLimits(criterion))
    else:
        stump = None
    if stump is None:
        return None
    is_root = stump.n_children > 0
    missing = np.where(is_root, SHARES, STOP).astype(np.int32)
    return replace(stump, missing=missing, missing_seen=is_root & ~is_known.all())


def _branch_for_each_level(position: int, n_levels: int, site: Site) -> Tree:
    """Every node has the site's class shares, which a branch that no row takes will keep."""
    sample, n_nodes = site.sample, n_levels + 1
    is_root, levels = np.arange(n_nodes) == 0, np.arange(n_levels, dtype=np.int32)
    shares = np.bincount(sample.target[sample.rows], sample.weights, sample.width) / sample.total_weight
    column = np.where(is_root, position, -1).astype(np.int32)
    return Tree(
        n_children=np.where(is_root, n_levels, 0).astype(np.int32),
        tests=Tests(column, np.full(n_nodes, np.nan), np.append(0, np.full(n_nodes, n_levels)), levels, levels),
        missing=np.full(n_nodes, STOP, np.int32),
        unlisted=np.full(n_nodes, STOP, np.int32),
        missing_seen=np.zeros(n_nodes, bool),
        value=np.tile(shares, (n_nodes, 1)),
        weight=np.ones(n_nodes),
        n_rows=np.zeros(n_nodes, np.int64),
        impurity=np.zeros(n_nodes),
    )
