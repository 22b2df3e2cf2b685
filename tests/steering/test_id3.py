"""ID3's Gini criterion and least gain, as a student checks them."""

import numpy as np
import pytest

import hornbeam as hb
from hornbeam.model.view import TreeView
from tests.steering.loans import loans, reaches, tree_of


def gain_of(impurity, values, y):
    return impurity(y) - sum(np.mean(values == level) * impurity(y[values == level]) for level in set(values))


@pytest.mark.parametrize(("criterion", "impurity"), [("gini", hb.gini), ("gain", hb.entropy)])
@pytest.mark.parametrize("least", [0.0, 0.01])
def test_each_node_takes_the_best_column_if_it_gains_enough(criterion, impurity, least):
    rows, y, _ = loans(200, missing=0)
    X = rows.select("region", rows["grade"].cast(str), (rows["debt"] * 3).floor().cast(str), "owner")
    model = hb.ID3Classifier(criterion=criterion, min_impurity_decrease=least).fit(X, y)
    tree = tree_of(model)
    for node in np.flatnonzero(tree.n_rows):
        own = reaches(model, X, node)
        gains = [own.mean() * gain_of(impurity, column.to_numpy()[own], y[own]) for column in X]
        assert tree.impurity[node] == pytest.approx(impurity(y[own]))
        assert bool(tree.n_children[node]) == (max(gains) > max(least, 1e-12))
        if tree.n_children[node]:
            assert gains[tree.tests.column[node]] == pytest.approx(max(gains))
    assert TreeView(model.model_).impurity_name == impurity.__name__
