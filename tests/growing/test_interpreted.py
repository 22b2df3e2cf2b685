"""Small fits that between them take every way through the engine. CI also runs them with the kernels as Python."""

import numpy as np
import pytest
from scipy import sparse

from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor
from hornbeam.growing.builders import binary, scheduler, workspace
from hornbeam.growing.limits import GrowthLimits
from hornbeam.growing.sample import Sample
from hornbeam.learners.forest import ForestClassification
from hornbeam.learners.multiway import Id3Settings
from hornbeam.learners.training import prepare
from hornbeam.model.criteria import GINI
from tests import naive

pytestmark = pytest.mark.interpreted


def table(n_classes, n_rows=300, seed=2):
    random = np.random.default_rng(seed)
    frame, matrix, _ = naive.random_table(random, n_rows, 6)
    return frame, matrix, naive.random_target(random, matrix, n_classes)


def grown(X, y, weights=None, **settings):
    kind = DecisionTreeRegressor if y.dtype == float else DecisionTreeClassifier
    return kind(**{"random_state": 0, "max_depth": 4} | settings).fit(X, y, weights).model_.trees[0]


@pytest.mark.parametrize("n_classes", [2, 3, None])
def test_sibling_subtraction_changes_nothing(n_classes, monkeypatch):
    frame, _, y = table(n_classes, 700)
    subtracted = grown(frame, y)
    monkeypatch.setattr(workspace, "_MIN_ROWS_SUBTRACTED", 10**9)
    assert naive.same_tree(subtracted, grown(frame, y))


@pytest.mark.parametrize("n_classes", [2, None])
def test_screening_changes_nothing(n_classes):
    X = np.zeros((400, 5))
    X[:, 0] = np.random.default_rng(0).normal(size=400)
    y = naive.random_target(np.random.default_rng(1), X * 3, n_classes)
    assert naive.same_tree(grown(X, y, max_features=1), grown(X, y))


@pytest.mark.parametrize("settings", [{}, {"missing": "surrogate"}, {"max_leaf_nodes": 9}], ids=str)
def test_sharing_the_work_changes_nothing(settings, monkeypatch):
    frame, _, y = table(3)
    alone = grown(frame, y, n_jobs=1, **settings)
    for module in (binary, scheduler):
        monkeypatch.setattr(module, "SHARED_NODE_CELLS", 600)
        monkeypatch.setattr(module, "SUBTREE_CELLS", 60)
    assert naive.same_tree(alone, grown(frame, y, n_jobs=2, **settings))


@pytest.mark.parametrize(
    "settings", [{}, {"splitter": "random"}, {"max_features": 2}, {"criterion": "entropy"}], ids=str
)
def test_a_sparse_matrix_changes_nothing(settings):
    random = np.random.default_rng(3)
    X = random.normal(size=(200, 30)) * (random.random((200, 30)) < np.linspace(0.01, 0.9, 30) ** 2)
    y = naive.random_target(random, X, 3 if "criterion" in settings else None)
    dense = grown(X, y, max_depth=9, **settings)
    assert naive.same_tree(dense, grown(sparse.csr_array(X), y, max_depth=9, **settings))


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
def test_monotonic_answers_rise(criterion):
    random = np.random.default_rng(0)
    x = np.sort(random.random(120))[:, None]
    y = x[:, 0] + random.normal(0, 0.4, 120)
    answers = DecisionTreeRegressor(criterion=criterion, monotonic_cst=[1]).fit(x, y).predict(x)
    assert np.diff(answers).min() >= 0 < np.diff(answers).max()


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_one_class_target_given_twice_changes_nothing(criterion):
    frame, _, y = table(3, 120)
    once, twice = (grown(frame, target, criterion=criterion) for target in (y, np.column_stack((y, y))))
    np.testing.assert_array_equal(once.n_rows, twice.n_rows)
    np.testing.assert_allclose(once.impurity, twice.impurity, atol=1e-12)


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
@pytest.mark.parametrize("n_low", [4, 40])
def test_a_random_threshold_is_uniform_between_the_lowest_and_highest_value(n_low, criterion):
    x = np.append(np.linspace(0, 3, n_low), 10.0)[:, None]
    settings = {"splitter": "random", "max_depth": 1, "criterion": criterion}
    trees = [grown(x, x[:, 0], random_state=seed, **settings) for seed in range(200)]
    thresholds = np.array([tree.tests.threshold[0] for tree in trees])
    assert np.abs(np.sort(thresholds) - np.linspace(0, 10, 200)).max() < 1.2
    assert [tree.n_rows[1] for tree in trees] == list((x <= thresholds).sum(axis=0))


@pytest.mark.parametrize("criterion", ["gain", "gini"])
def test_on_numbers_id3_grows_carts_tree_under_a_least_gain(criterion):
    random = np.random.default_rng(5)
    X = random.normal(size=(150, 3))
    y = naive.random_target(random, X, 3)
    training = prepare(X, y, classify=True)
    id3 = Id3Settings(criterion=criterion, min_impurity_decrease=0.015).fit(training, training.all_rows(), 1).trees[0]
    cart = grown(X, y, criterion=criterion.replace("gain", "entropy"), min_impurity_decrease=0.015, max_depth=None)
    assert 3 < id3.n_leaves < 30
    np.testing.assert_array_equal(id3.n_rows, cart.n_rows)
    np.testing.assert_allclose(id3.impurity, cart.impurity, atol=1e-12)


@pytest.mark.parametrize("n_classes", [2, 3, None])
@pytest.mark.parametrize("settings", [{}, {"max_features": 20}], ids=str)
def test_bounds_on_rare_sparse_columns_never_skip_the_best_split(settings, n_classes):
    random = np.random.default_rng(4)
    X = random.choice([-1.0, 1, 2, np.nan], (120, 150))
    X[random.random(X.shape) > 0.03] = 0
    y, weights = naive.random_target(random, X, n_classes), random.lognormal(size=120)
    dense = grown(X, y, weights, max_depth=12, **settings)
    assert naive.same_tree(dense, grown(sparse.csr_array(X), y, weights, max_depth=12, **settings))


def test_constant_columns_use_up_draws_unless_they_are_redrawn():
    random = np.random.default_rng(0)
    X = np.column_stack((random.random((40, 2)), np.zeros((40, 30))))
    training = prepare(X, X[:, 0] > 0.5, classify=True)

    def roots(redraws):
        settings = ForestClassification(n_estimators=12, max_features=2, redraw_constants=redraws, random_state=0)
        return {int(tree.tests.column[0]) for tree in settings.fit(training, training.all_rows(), 1).trees}

    assert roots(redraws=False) == {0, 1}
    assert roots(redraws=True) == {0}


def test_each_category_pays_its_own_level_penalty():
    random = np.random.default_rng(0)
    levels = random.integers(8, size=100)
    training = prepare(np.column_stack((levels, levels)), levels % 2, classify=True, categorical_features=[0, 1])
    sample = Sample(training.table, training.target, 2, training.all_rows(), None)
    for cheaper, penalties in enumerate([(1.0, 1.5), (1.5, 1.0)]):
        assert binary.grow_binary(sample, GrowthLimits(GINI, level_penalties=penalties)).tests.column[0] == cheaper


@pytest.mark.parametrize("seed", range(5))
def test_a_random_splitter_may_ask_only_whether_the_value_is_missing(seed):
    x = np.append(np.arange(40.0), np.full(10, np.nan))[:, None]
    tree = grown(x, np.isnan(x[:, 0]), splitter="random", random_state=seed)
    assert list(tree.n_rows) == [50, 40, 10]
    assert tree.tests.threshold[0] == np.inf
