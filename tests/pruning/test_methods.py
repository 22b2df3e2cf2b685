"""Every value of `prune`, on every single tree."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold

from hornbeam import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError, ID3Classifier
from hornbeam.learners.cart import CartClassification
from hornbeam.learners.training import prepare
from hornbeam.model.validation import validate_model
from hornbeam.pruning.bottom_up import normal_deviate, pessimistic_errors
from tests import naive

TREES = [DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier, C45Classifier]


def noisy_table(seed, kind, n_rows, missing=0.15):
    random = np.random.default_rng(seed)
    frame, matrix, _ = naive.random_table(random, n_rows, 4, max_levels=5, missing=missing)
    return frame, naive.random_target(random, matrix, None if kind is DecisionTreeRegressor else 3)


def losses(fitted, answers, y):
    return (answers - y) ** 2 if isinstance(fitted, DecisionTreeRegressor) else 1.0 * (answers != y)


@pytest.mark.parametrize("prune", ["cv", "cv_1se", "validation", "reduced_error", "pessimistic"])
@pytest.mark.parametrize("kind", TREES)
def test_pruning_gives_a_smaller_tree_that_is_no_worse(kind, prune):
    frame, y = noisy_table(3, kind, 6000)
    if kind is DecisionTreeRegressor and prune == "pessimistic":
        with pytest.raises(HornbeamError, match="no meaning in regression"):
            kind(prune=prune).fit(frame, y)
        return
    whole, pruned = (kind(prune=method).fit(frame[:2000], y[:2000]) for method in (None, prune))
    validate_model(pruned.model_)
    assert pruned.get_n_leaves() < whole.get_n_leaves()
    assert pruned.score(frame[2000:], y[2000:]) > whole.score(frame[2000:], y[2000:]) - 0.02


@pytest.mark.parametrize("kind", TREES)
@given(seed=st.integers(0, 10**6))
def test_reduced_error_finds_the_best_of_all_subtrees(kind, seed):
    frame, y = noisy_table(seed, kind, 160, missing=0)
    whole = kind(prune=None).fit(frame[:100], y[:100])
    tree, reached, ends = whole.model_.trees[0], naive.rows_by_node(whole, frame[100:]), whole.apply(frame[100:])
    answers = whole.model_.answers(tree.value)
    best = np.array([losses(whole, answers[node], y[100:][rows]).sum() for node, rows in enumerate(reached)])
    for node in reversed(np.flatnonzero(tree.n_children)):
        stopped = losses(whole, answers[node], y[100:][ends == node]).sum()
        best[node] = min(best[node], stopped + best[tree.parent == node].sum())
    pruned = kind(prune="reduced_error").fit(frame[:100], y[:100], X_val=frame[100:], y_val=y[100:])
    assert losses(pruned, pruned.predict(frame[100:]), y[100:]).sum() == pytest.approx(best[0])


@pytest.mark.parametrize("kind", TREES)
def test_validation_picks_the_best_subtree_on_the_path(kind):
    frame, y = noisy_table(1, kind, 300, missing=0)
    fitted = kind(prune="validation").fit(frame[:200], y[:200], X_val=frame[200:], y_val=y[200:])
    alphas = kind().cost_complexity_pruning_path(frame[:200], y[:200]).ccp_alphas
    scores = [
        kind(prune=None, ccp_alpha=alpha).fit(frame[:200], y[:200]).score(frame[200:], y[200:]) for alpha in alphas
    ]
    assert fitted.score(frame[200:], y[200:]) == pytest.approx(max(scores))


@pytest.mark.interpreted
def test_the_cp_table_has_the_cost_of_held_out_mistakes():
    frame, y = noisy_table(2, DecisionTreeClassifier, 300)
    costs, cv = np.array([[0, 1, 5], [2, 0, 1], [9, 3, 0]]), KFold(3)
    fitted = DecisionTreeClassifier(cp=0, prune="cv", cv=cv, cost_matrix=costs).fit(frame, y)
    held_out = 0
    for training, test in cv.split(y):
        tree = DecisionTreeClassifier(cp=0, cost_matrix=costs).fit(frame[training], y[training])
        held_out += costs[y[test], tree.predict(frame[test])].sum()
    assert fitted.pruning_table_["held_out_loss"][-1] == pytest.approx(held_out / (np.bincount(y) @ costs).min())


@pytest.mark.interpreted
def test_pessimistic_errors_are_the_upper_limits_of_quinlans_example():
    deviate = normal_deviate(0.25)
    rates = [
        pessimistic_errors(rows, errors, 0.25, deviate) / rows for rows, errors in ((6, 0), (9, 0), (1, 0), (16, 1))
    ]
    assert rates == pytest.approx([0.206, 0.143, 0.75, 0.157], abs=0.003)


@pytest.mark.parametrize("prune", ["cv", "validation", "reduced_error"])
def test_scores_come_from_rows_that_pruning_never_saw(prune):
    frame, y = noisy_table(4, DecisionTreeClassifier, 200)
    answers = []
    for labels in y, np.concatenate((y[:150], (y[150:] + 1) % 3)):
        training = prepare(frame, labels, classify=True)
        model = CartClassification(prune=prune).fit(training, np.arange(150), 1)
        answers.append(model.predictor.values(training.table.values))
    np.testing.assert_array_equal(*answers)


@pytest.mark.parametrize("prune", ["cv", "validation", "reduced_error"])
def test_the_rows_left_to_learn_from_may_all_have_one_target(prune):
    assert DecisionTreeRegressor(prune=prune).fit([[1], [2]], [3.0, 5.0]).get_n_leaves() == 1


def test_validation_rows_are_not_silently_ignored():
    with pytest.raises(HornbeamError, match="X_val and y_val serve only"):
        DecisionTreeClassifier().fit([[1], [2]], [0, 1], X_val=[[1]], y_val=[0])
