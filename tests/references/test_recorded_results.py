"""Our trees against the recorded results of Weka's J48 and Id3 and of rpart. README.md says what each table guards."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from hornbeam import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, ID3Classifier
from hornbeam.model.view import TreeView
from tests.references.cases import N_FOLDS, fold_numbers, probe_rows, recorded, training_rows

pytestmark = pytest.mark.interpreted

ROUNDING = {"rtol": 1e-7, "atol": 1e-9}


def each_case(program):
    return pytest.mark.parametrize("case", recorded(program), ids=lambda case: case["name"])


def fit(estimator, case, **settings):
    X, y, weights = training_rows(case)
    categories = [name for name in X.columns if name.startswith("c")]
    return estimator(categorical_features=categories, **case["settings"], **settings).fit(X, y, weights)


def answered_probes(case):
    """The positions of the probe rows that the other program answered, and its answers."""
    answers = [case["result"]["answers"][position] for position in case["result"]["answer_by_row"]]
    rows = [row for row, answer in enumerate(answers) if answer is not None]
    return rows, np.array([answers[row] for row in rows])


def check_weka(estimator, case):
    tree, (rows, shares) = fit(estimator, case), answered_probes(case)
    probes = probe_rows(case)[rows]
    assert tree.get_n_leaves() == case["result"]["leaves"]
    assert_allclose(tree.predict_proba(probes), shares, **ROUNDING)
    assert list(tree.predict(probes)) == list(tree.classes_[shares.argmax(axis=1)])


@each_case("id3")
def test_id3(case):
    check_weka(ID3Classifier, case)


@each_case("j48")
def test_j48(case):
    check_weka(C45Classifier, case)


@each_case("rpart")
def test_rpart(case):
    result, classifies = case["result"], "label" in case["table"]
    fold = fold_numbers(len(training_rows(case)[1]))
    folds = [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(N_FOLDS)]
    tree = fit(DecisionTreeClassifier if classifies else DecisionTreeRegressor, case, missing="surrogate", cv=folds)
    assert tree.get_n_leaves() == result["leaves"]

    rows, answers = answered_probes(case)
    probes = probe_rows(case)[rows]
    if classifies:
        assert_allclose(tree.predict_proba(probes), answers, **ROUNDING)
        assert list(tree.predict(probes)) == list(np.array(result["labels"].split())[rows])
    else:
        assert_allclose(tree.predict(probes), answers[:, 0], **ROUNDING)

    table = tree.pruning_table_
    columns = [table["cp"], table["leaves"] - 1, table["training_loss"]]
    if "prune" in case["settings"]:
        # rpart's standard error takes a weight for so many rows. Ours does not change with the weights' scale.
        weights = training_rows(case)[2]
        mean_weight = 1 if weights is None else weights.mean()
        columns += [table["held_out_loss"], table["standard_error"] / np.sqrt(mean_weight)]
    assert_allclose(np.column_stack(columns), result["cp_table"], **ROUNDING)

    # With priors or costs, rpart measures agreement in the rows' own weights, and we in those that chose the split.
    if not {"class_weight", "cost_matrix"} & set(case["settings"]):
        surrogates = TreeView(tree.model_).node(0).surrogates
        ours = [[one.conditions[0].column.name, one.agreement, one.adjusted] for one in surrogates]
        assert ours == [pytest.approx(one) for one in result["surrogates"]]
