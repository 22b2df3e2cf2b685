"""A large forest counts its real rows with the help of its bags, and must get what routing every row gives."""

import numpy as np
import pytest

from hornbeam import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor
from hornbeam.learners import forest
from tests import naive


@pytest.mark.parametrize(
    ("estimator", "n_classes"),
    [
        (RandomForestClassifier(3), 3),
        (RandomForestClassifier(3), 40),
        (RandomForestClassifier(3, class_weight={0: 0, 1: 1, 2: 5}), 3),
        (RandomForestClassifier(3, max_depth=3), 2),
        (ExtraTreesClassifier(3), 2),
        (RandomForestRegressor(3, ccp_alpha=0.001), None),
    ],
    ids=repr,
)
def test_counts_are_those_of_every_row(estimator, n_classes, monkeypatch):
    monkeypatch.setattr(forest, "_MIN_ROWS_COUNTED_BY_BAG", 1)
    random = np.random.default_rng(0)
    frame, matrix, _ = naive.random_table(random, 400, 6)
    frame = frame.with_columns(noise=random.random(400))
    y = naive.random_target(random, matrix, n_classes)
    ends = estimator.set_params(random_state=0).fit(frame, y).apply(frame)
    for tree, own in zip(estimator.model_.trees, ends.T, strict=True):
        cells, rows = np.unique(own * n_classes + y if n_classes else own, return_counts=True)
        np.testing.assert_array_equal(tree.counts.cells, cells)
        np.testing.assert_array_equal(tree.counts.rows, rows)
