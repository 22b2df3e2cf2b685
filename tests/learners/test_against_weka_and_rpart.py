"""The recorded results of Weka's J48 and Id3, and of rpart."""

import numpy as np
import polars as pl
import pytest

from hornbeam import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier
from hornbeam.model.validation import validate_model
from tests.corpus import corpus_index, corpus_table, recorded_results

RPART = {"cp": 0.01, "min_samples_split": 20, "min_samples_leaf": 7, "max_depth": 30, "missing": "surrogate"}


def recorded(program):
    """Each table on which the program was run, with its result."""
    results = [(name, (recorded_results(name) or {}).get(program)) for name in corpus_index()]
    assert any(result for _, result in results)
    return [(name, *corpus_table(name), result) for name, result in results if result]


def cart_for(y, **settings):
    return (DecisionTreeRegressor if y.dtype == float else DecisionTreeClassifier)(**settings)


@pytest.mark.parametrize(
    ("program", "estimator"),
    [
        ("id3", ID3Classifier()),
        ("j48", C45Classifier()),
        ("j48_unpruned", C45Classifier(prune=None)),
        ("j48_no_raising", C45Classifier(subtree_raising=False)),
    ],
)
def test_wekas_trees(program, estimator):
    for name, X, y, result in recorded(program):
        if name == "glass":  # J48 takes values within 1e-5 for equal, and some of RI's are that close.
            continue
        tree = estimator.fit(X, y).model_.trees[0]
        validate_model(estimator.model_)
        assert (tree.n_leaves, tree.n_nodes) == (result["leaves"], result["size"]), name
        assert list(estimator.predict(X)) == result["predictions"], name


def test_glass_differs_from_j48_only_by_its_tolerance_on_values():
    X, y = corpus_table("glass")
    values = np.unique(X["RI"])
    # Give the values that J48 cannot tell apart one value, the highest.
    highest = values[np.append(values[:-1] + 1e-5 < values[1:], True)]
    merged = X.with_columns(pl.Series("RI", highest[np.searchsorted(highest, X["RI"])]))
    assert list(C45Classifier().fit(merged, y).predict(merged)) == recorded_results("glass")["j48"]["predictions"]


@pytest.mark.parametrize(
    ("program", "settings"),
    [("rpart", RPART), ("rpart_full", {"cp": 0, "missing": "surrogate"})],
    ids=["default", "full"],
)
def test_rparts_trees(program, settings):
    for name, X, y, result in recorded(program):
        fitted = cart_for(y, **settings).fit(X, y)
        validate_model(fitted.model_)
        expected = pytest.approx(result["predictions"]) if y.dtype == float else result["predictions"]
        assert fitted.get_n_leaves() == result["leaves"] and list(fitted.predict(X)) == expected, name


def test_rparts_tables_of_cp():
    inexact = set()
    for name, X, y, result in recorded("rpart"):
        has_any = X.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()  # rpart drops the others.
        table = cart_for(y, **RPART).fit(X.filter(has_any), y[has_any]).pruning_table_
        ours = np.column_stack((table["cp"], table["leaves"] - 1, table["training_loss"]))
        theirs = np.array([[row["CP"], row["nsplit"], row["rel_error"]] for row in result["cptable"]])
        for cp, n_splits, loss in ours:
            assert loss + cp * n_splits <= (theirs[:, 2] + cp * theirs[:, 1]).min() + 1e-9, name
        if ours.shape != theirs.shape or not np.allclose(ours, theirs):
            inexact.add(name)
            # rpart's one pass only approximates the weakest link: at some price of its own, its tree is not the best.
            assert any(
                loss + cp * n_splits > (ours[:, 2] + cp * ours[:, 1]).min() + 1e-9 for cp, n_splits, loss in theirs
            ), name
    assert inexact == {"anneal", "credit-a", "credit-g", "cylinder-bands", "kr-vs-kp", "letter", "tic-tac-toe"}


def test_rparts_surrogates_at_the_root():
    for name, X, y, result in recorded("rpart"):
        if result["root"]:
            found = cart_for(y, **RPART).fit(X, y).model_.trees[0].surrogates
            ours = [
                (X.columns[found.tests.column[i]], found.agreement[i], found.adjusted[i]) for i in range(found.start[1])
            ]
            theirs = [
                (one["variable"], pytest.approx(one["agree"]), pytest.approx(one["adj"]))
                for one in result["root"].get("surrogates", [])
            ]
            assert ours == theirs, name
