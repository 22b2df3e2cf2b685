"""Where nothing ties, our trees are scikit-learn's and our search is GridSearchCV's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import tree as sklearn_tree
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline

import hornbeam
from tests.properties.combinations import answers, combination, each_combination, pick, some_of


def noisy_xor(random, classifies):
    """A split that gains little opens the way to splits that gain much, which is where limits interact.

    The values are exact in float32, and continuous weights keep gains from tying.
    """
    X = random.random((300, 4)).astype(np.float32).astype(np.float64)
    signal = ((X[:, 0] > 0.5) ^ (X[:, 1] > 0.4)) + X[:, 2] / 2 + random.normal(0, 0.35, len(X))
    y = np.digitize(signal, pick(random, [0.75], [0.5, 1.1])) if classifies else np.exp(signal / 2)
    return X, y, random.uniform(0.5, 2, len(X))


def assert_same_as_scikit_learn(name, settings, X, y, weights):
    ours = getattr(hornbeam, name)(**settings).fit(X, y, weights)
    theirs = getattr(sklearn_tree, name)(random_state=0, **settings).fit(X, y, weights)
    # Two columns may part a small node's rows alike, so only the training rows' answers are sure to agree.
    assert_allclose(answers(ours, X), answers(theirs, X), atol=1e-9, err_msg=str(settings))


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "DecisionTreeRegressor"])
def test_limits_in_combination(name, seed):
    random, classifies = np.random.default_rng(seed), name.endswith("Classifier")
    settings = some_of(
        random,
        criterion=("gini", "entropy") if classifies else ("squared_error", "poisson"),
        max_depth=(3, 6),
        max_leaf_nodes=(6, 12, 25),
        min_samples_split=(10, 0.1),
        min_samples_leaf=(4, 0.03),
        min_weight_fraction_leaf=(0.01, 0.04),
        min_impurity_decrease=(0.0005, 0.002),
        ccp_alpha=(0.001, 0.004, 0.01),
    )
    if classifies:
        settings |= some_of(random, class_weight=("balanced", {0: 1, 1: 2.5}))
    assert_same_as_scikit_learn(name, settings, *noisy_xor(random, classifies))


@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "DecisionTreeRegressor"])
def test_max_leaf_nodes_with_ccp_alpha(name):
    """A node that pruning will remove still uses up leaves while the tree grows."""
    for seed in range(100):
        random = np.random.default_rng(seed)
        settings = {"max_leaf_nodes": pick(random, 8, 12, 20), "ccp_alpha": pick(random, 0.003, 0.01, 0.02)}
        assert_same_as_scikit_learn(name, settings, *noisy_xor(random, name.endswith("Classifier")))


GRIDS = {
    "cart": {"max_depth": [2, 5, None], "min_samples_split": [2, 30], "ccp_alpha": [0, 0.01]},
    "c45": {"max_depth": [2, None], "confidence": [0.05, 0.25], "subtree_raising": [True, False]},
    "id3": {"max_depth": [1, 3, None], "ccp_alpha": [0, 0.02]},
    "forest": {"max_depth": [2, None], "n_estimators": [2, 5], "ccp_alpha": [0, 0.01]},
    "auto": {"max_leaf_nodes": [3, 6]},
}


def assert_same_search(estimator, grid, scoring, X, y):
    ours, theirs = (
        search(estimator, grid, scoring=scoring, cv=KFold(2), refit=False, error_score="raise").fit(X, y).cv_results_
        for search in (hornbeam.TreeSearchCV, GridSearchCV)
    )
    assert ours["params"] == theirs["params"]
    for scores in ("split0_test_score", "split1_test_score"):
        assert_allclose(ours[scores], theirs[scores], rtol=1e-9)


@each_combination(cart=15, c45=5, id3=4, forest=5, auto=1)
def test_search(learner, seed):
    case = combination(learner, seed)
    if "cp" in case.estimator.get_params():
        case.estimator.set_params(cp=None)  # The grid sets ccp_alpha.
    scorings = ("r2", "neg_mean_absolute_error") if case.y.dtype == float else ("accuracy", "f1_macro")
    assert_same_search(case.estimator, GRIDS[learner], scorings[seed % 2], case.X, case.y)


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_search_scores_the_answers_of_least_cost(in_pipeline):
    X, y, _ = noisy_xor(np.random.default_rng(0), classifies=True)
    tree = hornbeam.DecisionTreeClassifier(cost_matrix=[[0, 1], [6, 0]], min_samples_leaf=15)
    estimator, prefix = (Pipeline([("tree", tree)]), "tree__") if in_pipeline else (tree, "")
    assert_same_search(estimator, {f"{prefix}max_depth": [1, 2, 4]}, "recall", X, (y > 0).astype(int))
