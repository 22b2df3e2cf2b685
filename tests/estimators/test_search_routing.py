"""Where the search refits plainly, it must still give GridSearchCV's scores."""

import numpy as np
import pytest
from sklearn import config_context
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from hornbeam import DecisionTreeClassifier, TreeSearchCV

RANDOM = np.random.default_rng(1)
X = RANDOM.random((200, 3))
Y = (X[:, 0] + RANDOM.normal(0, 0.3, 200) > 0.8).astype(int)
WEIGHTS, GROUPS = RANDOM.integers(1, 20, 200), np.arange(200) // 5
DEPTHS = {"max_depth": [1, 2, 4]}


def assert_same_scores(estimator, grid, params, **options):
    ours, theirs = (search(estimator, grid, **options).fit(X, Y, **params) for search in (TreeSearchCV, GridSearchCV))
    np.testing.assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])


@pytest.mark.parametrize(
    "scoring", ["recall", "accuracy", "f1_macro", "roc_auc", "average_precision", "neg_brier_score"]
)
def test_costs_decide_the_labels_in_a_pipeline_too(scoring):
    tree = DecisionTreeClassifier(cost_matrix=[[0, 1], [8, 0]])
    assert_same_scores(tree, DEPTHS, {}, scoring=scoring)
    grid = {"decisiontreeclassifier__max_depth": [1, 2, 4]}
    assert_same_scores(make_pipeline(StandardScaler(), tree), grid, {}, scoring=scoring)


@pytest.mark.parametrize("scoring", ["recall", "roc_auc"])
def test_a_classifier_without_probabilities(scoring):
    assert_same_scores(LinearSVC(), {"C": [0.1, 1]}, {}, scoring=scoring)


@pytest.mark.parametrize("settings", [{}, {"prune": "pessimistic"}])
def test_weighted_ties_and_class_weights(settings):
    tree = DecisionTreeClassifier(class_weight={0: 3, 1: 30}, **settings)
    grid = {"max_depth": [2, 6], "prune": [None, "pessimistic"]}
    ours = TreeSearchCV(tree, grid).fit(X, Y, sample_weight=WEIGHTS / 10)
    with config_context(enable_metadata_routing=True):  # Without it, scikit-learn 1.6 does not weigh the scores.
        tree.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        theirs = GridSearchCV(tree, grid).fit(X, Y, sample_weight=WEIGHTS / 10)
    np.testing.assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])


@pytest.mark.parametrize(("to_fit", "to_score"), [(False, True), (True, False), (True, True)])
def test_routed_weights_go_only_where_they_are_requested(to_fit, to_score):
    with config_context(enable_metadata_routing=True):
        tree = DecisionTreeClassifier().set_fit_request(sample_weight=to_fit).set_score_request(sample_weight=to_score)
        assert_same_scores(tree, DEPTHS, {"sample_weight": WEIGHTS, "groups": GROUPS}, cv=GroupKFold(3))


@pytest.mark.parametrize("scoring", ["accuracy", "f2"])
def test_a_named_score_does_not_drop_routed_weights_silently(scoring):
    with config_context(enable_metadata_routing=True):
        search = TreeSearchCV(DecisionTreeClassifier().set_fit_request(sample_weight=True), DEPTHS, 3, scoring)
        assert search.fit(X, Y, groups=GROUPS).best_score_ > 0.3
        with pytest.raises(UnsetMetadataPassedError):
            search.fit(X, Y, sample_weight=WEIGHTS)
