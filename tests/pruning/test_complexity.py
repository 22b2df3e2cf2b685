import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import tree as sk
from sklearn.model_selection import KFold

from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor
from hornbeam.pruning.complexity import Complexity
from tests import naive


def least_penalised_risk(tree, price):
    best = tree.cost + price
    for node in reversed(np.flatnonzero(tree.n_children)):
        best[node] = min(best[node], best[tree.parent == node].sum())
    return best[0]


@given(seed=st.integers(0, 10**6), n_classes=st.sampled_from([None, 2, 4]))
def test_each_subtree_on_the_path_is_the_best_for_its_alpha(seed, n_classes):
    random = np.random.default_rng(seed)
    frame, matrix, _ = naive.random_table(random, 50)
    y = naive.random_target(random, matrix, n_classes)
    kind = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    tree = kind().fit(frame, y).model_.trees[0]
    path = kind().cost_complexity_pruning_path(frame, y)
    assert path.ccp_alphas[0] == 0 and (np.diff(path.ccp_alphas) > 0).all() and path.n_leaves[-1] == 1
    for alpha, impurity, n_leaves in zip(path.ccp_alphas, path.impurities, path.n_leaves, strict=True):
        pruned = kind(ccp_alpha=alpha).fit(frame, y).model_.trees[0]
        assert pruned.n_leaves == n_leaves
        assert pruned.cost[pruned.n_children == 0].sum() == pytest.approx(impurity, abs=1e-12)
        assert impurity + alpha * n_leaves == pytest.approx(least_penalised_risk(tree, alpha))
        assert alpha == 0 or naive.same_tree(pruned, Complexity(tree, tree.cost).pruned_at(alpha))


@pytest.mark.interpreted
def test_the_path_is_scikit_learns():
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 4)).astype(np.float32)
    y = naive.random_target(random, X)
    ours, theirs = (
        kind(min_samples_leaf=3).cost_complexity_pruning_path(X, y)
        for kind in (DecisionTreeRegressor, sk.DecisionTreeRegressor)
    )
    np.testing.assert_allclose(ours.ccp_alphas, theirs.ccp_alphas, rtol=1e-6)
    np.testing.assert_allclose(ours.impurities, theirs.impurities)


@pytest.mark.parametrize("n_classes", [None, 3])
@pytest.mark.parametrize("prune", ["cv", "cv_1se"])
def test_cross_validation_equals_refitting_at_each_alpha(n_classes, prune):
    random = np.random.default_rng(1)
    frame, matrix, _ = naive.random_table(random, 160, max_levels=4)
    y, weights = naive.random_target(random, matrix, n_classes), random.uniform(0.5, 2, 160)
    kind = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    cv = KFold(4, shuffle=True, random_state=0)
    fitted = kind(prune=prune, cv=cv, min_samples_leaf=3).fit(frame, y, weights)
    table, root_risk = fitted.pruning_table_, fitted.model_.trees[0].impurity[0]
    if n_classes:
        root_risk = 1 - fitted.model_.trees[0].value[0].max()

    alphas = table["ccp_alpha"]
    losses = np.empty((len(alphas), 160))
    for step, alpha in enumerate([1e9, *np.sqrt(alphas[1:] * alphas[:-1])]):
        for training, test in cv.split(y):
            tree = kind(ccp_alpha=max(alpha, 1e-300), min_samples_leaf=3).fit(
                frame[training], y[training], weights[training]
            )
            answers = tree.predict(frame[test])
            losses[step, test] = answers != y[test] if n_classes else (answers - y[test]) ** 2
    mean = losses @ weights / weights.sum()
    error = np.sqrt((losses - mean[:, None]) ** 2 @ weights / weights.sum() / len(weights))
    np.testing.assert_allclose(table["held_out_loss"] * root_risk, mean)
    np.testing.assert_allclose(table["standard_error"] * root_risk, error)
    limit = mean.min() + (prune == "cv_1se") * error[mean.argmin()] + 1e-12
    assert fitted.get_n_leaves() == table["leaves"][mean <= limit][0] == table["leaves"][table["chosen"]].item()


def test_groups_keep_repeated_customers_from_flattering_a_large_tree():
    random = np.random.default_rng(2)
    customers = np.repeat(np.arange(80), 5)
    X, y = random.normal(size=(80, 3))[customers], random.normal(size=80)[customers]
    assert DecisionTreeRegressor(prune="cv").fit(X, y).get_n_leaves() > 50
    assert DecisionTreeRegressor(prune="cv_1se").fit(X, y, groups=customers).get_n_leaves() <= 3
