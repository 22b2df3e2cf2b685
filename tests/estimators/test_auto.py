import sqlite3
from contextlib import closing

import numpy as np
import pytest
from sklearn.datasets import make_classification, make_friedman1

import hornbeam
from hornbeam import AutoTreeClassifier, AutoTreeRegressor, export_text
from hornbeam.learners.auto.settings import AutoClassification
from hornbeam.learners.training import prepare
from hornbeam.model.validation import validate_model
from tests import naive

KINDS = [AutoTreeClassifier, AutoTreeRegressor]


def table(seed, n_rows=300):
    random = np.random.default_rng(seed)
    frame, matrix, _ = naive.random_table(random, n_rows, 8)
    return frame, naive.random_target(random, matrix, 3), random.choice([0, 0.5, 1, 7], n_rows)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(8))
def test_nodes_describe_their_real_rows(kind, seed):
    X, y, weights = table(seed)
    fitted = kind(max_leaf_nodes=[None, 6][seed % 2], max_depth=[None, None, 3][seed % 3]).fit(X, y, weights)
    validate_model(fitted.model_)
    tree, reaches = fitted.model_.trees[0], fitted.decision_path(X).toarray().T * weights
    assert tree.n_leaves <= (fitted.max_leaf_nodes or 300) and tree.depth <= (fitted.max_depth or 300)
    assert tree.n_rows.min() > 0 and list(tree.n_rows) == list((reaches > 0).sum(axis=1))
    np.testing.assert_allclose(tree.weight, reaches.sum(axis=1))
    if kind is AutoTreeRegressor:
        np.testing.assert_allclose(
            tree.cost * tree.weight[0], [naive.cost(y, w, "squared_error") for w in reaches], atol=1e-9
        )
        return
    np.testing.assert_array_equal(fitted.model_.real_rows(), (reaches > 0) * 1 @ (y[:, None] == fitted.classes_))
    assert tree.value.min() > 0


@pytest.mark.parametrize("kind", KINDS)
def test_only_the_seed_decides(kind):
    X, y, _ = table(0, 1500)
    texts = [
        export_text(kind(**settings).fit(X, y)) for settings in ({"n_jobs": 1}, {"n_jobs": 3}, {"random_state": 1})
    ]
    assert texts[0] == texts[1] != texts[2]


def test_rows_outside_the_fit_have_no_say():
    X, y = make_classification(600, 6, random_state=0)
    rows, settings = np.arange(400), AutoClassification()
    within = settings.fit(prepare(X, y, classify=True), rows, 1)
    assert export_text(within) == export_text(AutoTreeClassifier().fit(X[rows], y[rows]))


def test_it_beats_pruned_cart():
    X, y = make_classification(6000, 12, n_informative=6, flip_y=0.05, random_state=0)
    trees = [one.fit(X[:600], y[:600]) for one in (AutoTreeClassifier(), hornbeam.DecisionTreeClassifier(prune="cv"))]
    assert trees[0].score(X[600:], y[600:]) > trees[1].score(X[600:], y[600:]) - 0.01
    auto, cart = (hornbeam.metrics.log_loss(y[600:], one.predict_proba(X[600:])) for one in trees)
    assert auto < cart
    X, y = make_friedman1(6000, noise=1, random_state=0)
    trees = [one.fit(X[:600], y[:600]) for one in (AutoTreeRegressor(), hornbeam.DecisionTreeRegressor(prune="cv"))]
    assert trees[0].score(X[600:], y[600:]) > trees[1].score(X[600:], y[600:]) + 0.03


@pytest.mark.parametrize("kind", KINDS)
def test_noise_gets_a_small_tree(kind):
    draws = (np.random.default_rng(seed) for seed in range(7))
    sizes = [kind().fit(random.normal(size=(400, 1)), random.integers(2, size=400)).get_n_leaves() for random in draws]
    assert np.median(sizes) <= 2


def test_a_sharp_step_and_a_rare_class_are_found_exactly():
    X = np.random.default_rng(0).permutation(20_000)[:, None]
    y = (X[:, 0] > 12_344).astype(int) + (X[:, 0] >= 19_980)
    tree = AutoTreeClassifier(size="best").fit(X, y).model_.trees[0]
    assert sorted(tree.tests.threshold[tree.n_children > 0]) == [12_344, 19_979]


@pytest.mark.parametrize("y", [[1e-9, 5e-9], [1e9, 1e9 + 1], [-1e150, 1e150], [0, 5e-324], [1000.1, 1000.1]])
def test_extreme_targets(y):
    X = np.repeat([[0], [1]], 15, axis=0)
    fitted = AutoTreeRegressor().fit(X, np.repeat(y, 15))
    assert list(fitted.predict([[0], [1]])) == y and fitted.get_n_leaves() == len(set(y))


def test_many_classes_and_many_columns():
    y = np.arange(3000) % 300
    assert AutoTreeClassifier().fit(y[:, None], y).score(y[:, None], y) == 1
    X = np.random.default_rng(0).normal(size=(200, 1000))
    assert AutoTreeClassifier().fit(X, X[:, 777] > 0).feature_importances_.argmax() == 777


@pytest.mark.parametrize("kind", KINDS)
def test_one_column_among_thousands_is_found_though_its_effect_is_no_trend(kind):
    X = np.random.default_rng(0).normal(size=(100, 5000))
    assert kind().fit(X, (np.abs(X[:, 4321]) > 0.7) * 1).feature_importances_.argmax() == 4321


def test_class_weights_move_the_answers():
    X, y = make_classification(800, 6, weights=[0.9], flip_y=0.2, class_sep=0.5, random_state=0)
    plain, balanced = (AutoTreeClassifier(class_weight=weight).fit(X, y).predict(X) for weight in (None, "balanced"))
    assert balanced.mean() > plain.mean()


@pytest.mark.parametrize("kind", KINDS)
def test_exports_and_explanations_agree_with_it(kind, tmp_path):
    X, y, _ = table(1)
    fitted = kind().fit(X, y)
    with closing(sqlite3.connect(":memory:")) as connection:
        X.to_pandas().to_sql("data", connection)
        cursor = connection.execute(hornbeam.export_sql(fitted))
        assert [row[-1] for row in cursor] == pytest.approx(list(fitted.predict(X)))
    assert hornbeam.export_rules(fitted).count("IF ") == fitted.get_n_leaves()
    assert "<svg" in hornbeam.export_svg(fitted) and str(hornbeam.explain(fitted, X[:1]))
    assert np.isfinite(np.asarray(hornbeam.shap_values(fitted, X))).all()
    hornbeam.write_report(fitted, X, y, tmp_path / "report.html")
    assert "AutoTree" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_saved_tree_keeps_its_real_rows_beside_the_smoothed_probabilities(tmp_path):
    X, y = np.repeat([[0], [1]], 20, axis=0), np.repeat(["a", "b", "b"], [15, 5, 20])
    hornbeam.save(AutoTreeClassifier().fit(X, y), tmp_path / "model")
    fitted = hornbeam.load(tmp_path / "model")
    text = export_text(fitted, show_weights=True)
    assert "[a: 15, b: 5]" in text and "[a: 0, b: 20]" in text
    assert fitted.predict_proba([[1]]).max() < 1
