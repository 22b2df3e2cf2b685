"""Exact SHAP values, by the path-dependent definition: an unknown column follows the training weights.

On the path to a leaf, let each column j have z_j, the share of training weight that its tests let through, and o_j,
the share of the row that they do. The Shapley weights are Beta integrals, so the leaf gives column i

    value * (o_i - z_i) * integral over t in [0, 1] of the product, over the other columns, of z_j + t (o_j - z_j).

That is a polynomial, which Gauss-Legendre points integrate exactly.

It is fast because one walk serves all leaves: it multiplies the factors on the way down and sums the leaves on the
way up, so a node costs time in proportion to the depth, not to its square. The walk takes a block of rows at a time,
and the loops over those rows are innermost, where the compiler can vectorise them.

The definition is that of Lundberg, Erion and Lee, "Consistent Individualized Feature Attribution for Tree Ensembles"
(2018). Carrying a polynomial down and up the tree follows Yu, Xu, Bifet and Read, "Linear TreeShap" (2022).
"""

from typing import Any, NamedTuple

import numpy as np

from hornbeam.data.encoding import Columns
from hornbeam.model.model import Model, model_of
from hornbeam.model.prediction.routing import Routes, branch_in_full
from hornbeam.model.tree import SHARES, STOP, Tree
from hornbeam.runtime.jit import at, inlined, kernel, read_only
from hornbeam.runtime.progress import map_counted
from hornbeam.runtime.threads import checkpoint, count_threads, even_ranges

_BLOCK = 128
_STACK_CELLS = 1 << 22
_NODES_BETWEEN_CHECKPOINTS = 1 << 16

# The fields of a level of the walk. Its edge is the one that led to its node.
_NODE, _NEXT_BRANCH, _COLUMN, _EARLIER = range(4)


class ShapValues(np.ndarray):
    """An array of (rows, columns), or (rows, columns, classes). With `expected_value`, a row sums to its prediction."""

    expected_value: Any

    def __array_finalize__(self, source: Any) -> None:
        self.expected_value = getattr(source, "expected_value", None)

    def __array_wrap__(self, array: np.ndarray, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(np.ndarray)  # Sums and the like are plain arrays.


class _Walk(NamedTuple):
    """Arrays by level. Level 0 is the root, and stands for every column that no edge has tested yet."""

    points: np.ndarray
    point_weights: np.ndarray
    levels: np.ndarray  # int64 (levels, 4)
    last_tested: np.ndarray  # by column: the deepest level whose edge tests it
    cover: np.ndarray  # z of the edge's column
    passed: np.ndarray  # (levels, rows): o of the edge's column
    branches: np.ndarray  # int64 (levels, rows)
    inverse: np.ndarray  # (levels, points, rows): 1 over the column's factor, or 0
    product: np.ndarray  # (levels, points, rows)
    leaf_sums: np.ndarray  # (levels, outputs, points, rows): value times product, over the leaves below
    credit: np.ndarray  # (rows,)


@inlined
def _go_down(walk: _Walk, depth: int, column: int, branch: int, share: float, n_rows: int) -> None:
    below, earlier = depth + 1, walk.last_tested[column]
    walk.levels[below, _COLUMN] = column
    walk.levels[below, _EARLIER] = earlier
    walk.last_tested[column] = below
    cover = walk.cover[below] = walk.cover[earlier] * share
    for row in range(n_rows):
        taken = walk.branches[at(depth), row]
        part = share if taken == SHARES else 1.0 if taken == branch else 0.0
        walk.passed[at(below), row] = walk.passed[at(earlier), row] * part
    passed = walk.passed[below]
    for point in range(len(walk.points)):
        t, inverse, product = walk.points[point], walk.inverse[below, point], walk.product[below, point]
        above, undone = walk.product[depth, point], walk.inverse[earlier, point]
        for row in range(n_rows):
            factor = cover + t * (passed[row] - cover)
            inverse[row] = 1.0 / factor if factor > 1e-300 else 0.0
            product[row] = above[row] * undone[row] * factor


@inlined
def _go_up(walk: _Walk, depth: int, n_rows: int, contributions: np.ndarray) -> None:
    """Credit the edge's column with the leaves below, less what an earlier edge of that column will credit it."""
    column, earlier = walk.levels[depth, _COLUMN], walk.levels[depth, _EARLIER]
    walk.last_tested[column] = earlier
    cover, passed = walk.cover[depth], walk.passed[depth]
    cover_before, passed_before = walk.cover[earlier], walk.passed[earlier]
    for point in range(len(walk.points)):
        weight = walk.point_weights[point]
        inverse, inverse_before = walk.inverse[depth, point], walk.inverse[earlier, point]
        for row in range(n_rows):
            now = (passed[row] - cover) * inverse[row]
            before = (passed_before[row] - cover_before) * inverse_before[row]
            walk.credit[row] = weight * (now - before)
        for k in range(contributions.shape[1]):
            own, parents = walk.leaf_sums[depth, k, point], walk.leaf_sums[depth - 1, k, point]
            credited = contributions[column, k]
            for row in range(n_rows):
                credited[row] += walk.credit[row] * own[row]
                parents[row] += own[row]


@kernel
def _add_trees(
    routes: Routes,
    n_children: np.ndarray,
    weight: np.ndarray,
    values: np.ndarray,
    first_node: int,
    cells: np.ndarray,
    row_step: int,
    column_step: int,
    roots: np.ndarray,
    walk: _Walk,
    contributions: np.ndarray,
) -> None:
    """Add some trees' values to `contributions`, which is (columns, outputs, rows).

    Nodes are numbered through the whole forest, and `values` starts at `first_node`.
    """
    n_rows = contributions.shape[2]
    for root in roots:
        depth, node, is_leaf = 0, root, n_children[root] == 0
        while True:
            for k in range(values.shape[1]):
                # Measuring from the root's value changes no contribution, and keeps a large offset out of the sums.
                value = values[node - first_node, k] - values[root - first_node, k] if is_leaf else 0.0
                for point in range(len(walk.points)):
                    sums, product = walk.leaf_sums[depth, k, point], walk.product[depth, point]
                    for row in range(n_rows):
                        sums[row] = value * product[row]
            # Rows that stop at a node take one more branch, of no training weight, to a leaf with its value.
            any_stops = False
            if not is_leaf:
                for row in range(n_rows):
                    walk.branches[depth, row] = branch_in_full(routes, node, cells, row * row_step, column_step)
                    any_stops |= walk.branches[depth, row] == STOP
            walk.levels[depth, _NODE] = node
            walk.levels[depth, _NEXT_BRANCH] = n_children[node] if is_leaf else STOP if any_stops else 0

            while depth and walk.levels[depth, _NEXT_BRANCH] == n_children[walk.levels[depth, _NODE]]:
                _go_up(walk, depth, n_rows, contributions)
                depth -= 1
            parent, branch = walk.levels[depth, _NODE], walk.levels[depth, _NEXT_BRANCH]
            if branch == n_children[parent]:
                break
            walk.levels[depth, _NEXT_BRANCH] += 1
            node = parent if branch == STOP else routes.first_child[parent] + branch
            is_leaf = branch == STOP or n_children[node] == 0
            share = 0.0 if branch == STOP or weight[parent] == 0.0 else weight[node] / weight[parent]
            _go_down(walk, depth, routes.tests.column[parent], branch, share, n_rows)
            depth += 1


def _make_walk(n_levels: int, n_points: int, n_columns: int, width: int, n_rows: int) -> _Walk:
    points, weights = np.polynomial.legendre.leggauss(n_points)
    walk = _Walk(
        points=(points + 1) / 2,
        point_weights=weights / 2,
        levels=np.empty((n_levels, 4), np.int64),
        last_tested=np.zeros(n_columns, np.int64),
        cover=np.ones(n_levels),
        passed=np.ones((n_levels, n_rows)),
        branches=np.empty((n_levels, n_rows), np.int64),
        inverse=np.empty((n_levels, n_points, n_rows)),
        product=np.empty((n_levels, n_points, n_rows)),
        leaf_sums=np.empty((n_levels, width, n_points, n_rows)),
        credit=np.empty(n_rows),
    )
    walk.inverse[0] = walk.product[0] = 1.0
    return walk


def _mean_answer(tree: Tree) -> np.ndarray:
    leaves = tree.n_children == 0
    return tree.value[0] + (tree.weight[leaves] / tree.weight[0]) @ (tree.value[leaves] - tree.value[0])


def shap_of(model: Model, columns: Columns, threads: int) -> tuple[np.ndarray, np.ndarray]:
    """The values as (rows, columns, classes or outputs), and the mean answer in training."""
    predictor, n_rows = model.predictor, len(columns[0])
    nodes, width = predictor.nodes, model.width
    depth = max(tree.depth for tree in model.trees)
    n_points = min(depth, len(predictor.tested_columns)) // 2 + 1
    block = max(1, min(_BLOCK, _STACK_CELLS // ((depth + 1) * n_points * (width + 2))))
    template = _make_walk(depth + 1, n_points, len(columns), width, block)
    roots = predictor.routes.roots
    if len(nodes.value):
        ranges = even_ranges(len(model.trees), nodes.n_nodes * width // _NODES_BETWEEN_CHECKPOINTS)
        batches = [(roots[first:last], read_only(nodes.value), 0) for first, last in ranges]
    else:  # The values of many classes are too large to be joined, so each tree brings its own.
        batches = [(roots[at : at + 1], read_only(tree.value), int(roots[at])) for at, tree in enumerate(model.trees)]
    values = np.empty((n_rows, len(columns), width))

    def explain_block(rows: tuple[int, int]) -> None:
        size = rows[1] - rows[0]
        cells, walk = predictor.cells(columns, slice(*rows), size), _Walk(*map(np.copy, template))
        contributions = np.zeros((len(columns), width, size))
        for batch, node_values, first_node in batches:
            checkpoint()
            trees = predictor.routes, nodes.n_children, nodes.weight, node_values, first_node
            _add_trees(*trees, *cells, batch, walk, contributions)
        values[slice(*rows)] = contributions.transpose(2, 0, 1) / len(model.trees)

    map_counted("SHAP values", explain_block, even_ranges(n_rows, threads * -(-n_rows // (block * threads))), threads)
    return values, np.mean([_mean_answer(tree) for tree in model.trees], axis=0)


def shap_values(model: Any, X: Any, *, n_jobs: int | None = None) -> ShapValues:
    """Compute exact SHAP values: each column's contribution to each row's prediction or probabilities.

    Parameters
    ----------
    model : estimator
        A fitted estimator or search.
    X : table or array-like of shape (n_rows, n_columns)
        The rows to explain.
    n_jobs : int, default=None
        The number of threads. None uses every core that the process may use.

    Returns
    -------
    ndarray of shape (n_rows, n_columns) or (n_rows, n_columns, n_classes)
        It also has `expected_value`. `values.expected_value + values.sum(axis=1)` is `predict(X)` for a number, and
        `predict_proba(X)` for classes.
    """
    fitted = model_of(model)
    values, expected = shap_of(fitted, fitted.encode(X), count_threads(n_jobs))
    if fitted.label_sets:  # Each target's shares are stored divided by the number of targets.
        values, expected = values * len(fitted.label_sets), expected * len(fitted.label_sets)
    is_one_number = not fitted.classifies and len(expected) == 1
    result = (values[:, :, 0] if is_one_number else values).view(ShapValues)
    result.expected_value = float(expected[0]) if is_one_number else expected
    return result
