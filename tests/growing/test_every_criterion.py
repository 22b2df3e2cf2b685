"""Every row of the table of criteria against brute force. CI also runs these with the kernels as Python."""

import numpy as np
import pytest

from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError, RandomForestRegressor
from hornbeam.model.criteria import CRITERIA, NO_LOG_TABLE, row_loss, several_targets_terms, side_costs
from tests import naive

pytestmark = pytest.mark.interpreted


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("criterion", CRITERIA.values(), ids=CRITERIA)
def test_impurities_and_splits(criterion, seed):
    random = np.random.default_rng(seed)
    frame, matrix, kinds = naive.random_table(random, 70, 4, max_levels=5)
    weights = random.uniform(0.1, 3, 70) if seed % 2 else np.ones(70)
    min_rows = 4 if seed % 3 == 0 else 1
    if criterion.classifies:
        kind, y = DecisionTreeClassifier, naive.random_target(random, matrix, 2 + seed // 3)
    else:
        kind, y = DecisionTreeRegressor, np.exp(naive.random_target(random, matrix))
    fitted = kind(criterion=criterion.name, max_depth=3, min_samples_leaf=min_rows)
    tree = fitted.fit(frame, y, weights if seed % 2 else None).model_.trees[0]
    reached = naive.rows_by_node(fitted, frame)
    assert tree.n_leaves > 2
    for node, rows in enumerate(reached):
        cost = naive.cost(y[rows], weights[rows], criterion.name)
        assert tree.impurity[node] * tree.weight[node] == pytest.approx(cost, abs=1e-9)
        if not tree.n_children[node]:
            continue
        chosen = naive.gain(y[rows], weights[rows], reached[tree.first_child[node]][rows], criterion.name)
        # Under the ratio, only a column's own splits compete on gain. Medians search just one order of the levels.
        for column in [tree.tests.column[node]] if criterion.by_ratio else range(len(kinds)):
            if criterion.uses_medians and kinds[column]:
                continue
            for left in naive.partitions(matrix[rows, column], kinds[column]):
                if min(left.sum(), (~left).sum()) >= min_rows:
                    assert naive.gain(y[rows], weights[rows], left, criterion.name) <= chosen + 1e-9 * cost


def test_no_formula_takes_an_unknown_code():
    left, total = np.array([1.0, 1, 1]), np.array([3.0, 3, 5])
    results = [row_loss(99, 1.0, 2.0), *side_costs(99, 3, left, total, NO_LOG_TABLE), *several_targets_terms(99, 2)]
    assert np.isnan(results).all()


@pytest.mark.parametrize("prune", [None, "cv"])
def test_gamma_deviance_weighs_ratios_whatever_the_unit(prune):
    x = np.repeat(np.arange(3), 20)[:, None]
    y = np.array([1.0, 100, 300])[x[:, 0]]
    for unit in (1e-100, 1, 1e100):
        tree = DecisionTreeRegressor(criterion="gamma", max_depth=1, prune=prune).fit(x, y * unit)
        np.testing.assert_allclose(tree.predict([[0], [1], [2]]) / unit, [1, 200, 200])


@pytest.mark.parametrize("kind", [DecisionTreeRegressor, RandomForestRegressor])
def test_gamma_deviance_needs_a_positive_target(kind):
    with pytest.raises(HornbeamError, match="0 or negative"):
        kind(criterion="gamma").fit([[1], [2]], [0.0, 1.0])
