import numpy as np
import pytest

import hornbeam as hb
from hornbeam.analysis.explaining import rivals
from hornbeam.learners.training import prepare
from hornbeam.model.view import TreeView
from tests import naive


def fitted_with_rivals(estimator, n_rows=200):
    random = np.random.default_rng(1)
    frame, matrix, _ = naive.random_table(random, n_rows, 8)
    classifies = hasattr(estimator, "predict_proba")
    y = naive.random_target(random, matrix, 3 if classifies else None)
    model = estimator.fit(frame, y).model_
    return frame, y, model, rivals.find_rivals(model, prepare(frame, y, classify=classifies, schema=model.schema))


@pytest.mark.parametrize(
    ("estimator", "field"),
    [
        (hb.DecisionTreeClassifier(max_depth=4), "cart_gain"),
        (hb.DecisionTreeClassifier(max_depth=3, class_weight="balanced"), "cart_gain"),
        (hb.DecisionTreeRegressor(max_depth=4), "cart_gain"),
        (hb.ID3Classifier(max_depth=3), "gain"),
        (hb.ID3Classifier(max_depth=3, criterion="gain_ratio"), "gain_ratio"),
        (hb.C45Classifier(max_depth=3, prune=None), "c45_ratio"),
    ],
    ids=repr,
)
def test_the_rivals_are_the_best_columns_of_the_split_table(estimator, field):
    frame, y, model, found = fitted_with_rivals(estimator)
    assert sorted(found.by_node) == np.flatnonzero(model.trees[0].n_children).tolist()
    for node, listed in found.by_node.items():
        table = hb.split_table(frame, y, model=model, node=node)
        unit = table.splits.impurities.get("variance", 1)
        gains = {column.column: (getattr(column, field) or 0) / unit for column in table}
        for rival in listed:
            assert rival.gain == pytest.approx(gains.pop(rival.test[0].column.name))
        assert max(gains.values()) <= listed[-1].gain + 1e-9


@pytest.mark.parametrize("estimator", [hb.AutoTreeClassifier(size="best"), hb.C45Classifier()], ids=repr)
def test_the_trees_own_test_is_the_one_that_it_has(estimator):
    _, _, model, found = fitted_with_rivals(estimator, 600)
    assert found.by_node
    for node, listed in found.by_node.items():
        assert [rival.test for rival in listed if rival.is_own] == [TreeView(model).node(node).conditions]


def test_the_own_gain_is_that_of_the_trees_threshold_although_another_is_better():
    x, y = np.arange(8.0)[:, None], np.array([0, 1, 1, 1, 1, 1, 1, 1])
    model = hb.DecisionTreeClassifier(min_samples_leaf=4, max_depth=1).fit(x, y).model_
    (own,) = rivals.find_rivals(model, prepare(x, y, classify=True, schema=model.schema)).by_node[0]
    assert own.gain == pytest.approx(hb.gini(y) - hb.gini(y[:4]) / 2)


def test_id3_by_gini_has_its_own_test_first():
    found = fitted_with_rivals(hb.ID3Classifier(max_depth=2, criterion="gini"))[-1]
    assert found.measure is rivals.Measure.GINI
    assert all(listed[0].is_own and listed[0].gain < 2 / 3 for listed in found.by_node.values())


def test_a_large_table_is_sampled(monkeypatch):
    monkeypatch.setattr(rivals, "_CELLS_SAMPLED", 800)
    monkeypatch.setattr(rivals, "_FEWEST_ROWS", 10)
    found = fitted_with_rivals(hb.DecisionTreeClassifier(max_depth=2))[-1]
    assert found.n_sampled == 100 and len(found.by_node[0]) > 1


@pytest.mark.parametrize("cells_a_batch", [1, 10**9])
def test_columns_without_ties_in_batches_of_any_size(monkeypatch, cells_a_batch):
    monkeypatch.setattr(rivals, "_CELLS_A_BATCH", cells_a_batch)
    x = np.random.default_rng(0).normal(size=(600, 4))
    y = x.sum(axis=1) > 0
    model = hb.DecisionTreeClassifier(max_depth=2).fit(x, y).model_
    for node, listed in rivals.find_rivals(model, prepare(x, y, classify=True, schema=model.schema)).by_node.items():
        gains = [column.cart_gain for column in hb.split_table(x, y, model=model, node=node)]
        assert [rival.gain for rival in listed] == pytest.approx(sorted(gains, reverse=True))
