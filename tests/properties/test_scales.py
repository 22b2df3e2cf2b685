"""The unit of the weights, and of a numeric target, changes nothing."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.properties.combinations import answers, combination, each_combination


def assert_same_tree(first, second, X, unit=1.0):
    assert_array_equal(first.apply(X), second.apply(X))
    assert_allclose(answers(first, X), answers(second, X) / unit, rtol=1e-7, atol=1e-12)


@each_combination(cart=60, c45=20, id3=20, forest=15, auto=4)
def test_row_weights(learner, seed):
    case = combination(learner, seed)
    weights = np.ones(len(case.y)) if case.weights is None else case.weights
    factor = (1 / 200, 1e-30, 1000, 1e30)[seed % 4]
    if learner in ("c45", "id3") or case.estimator.get_params().get("prune") == "pessimistic":
        # These read weights as counts of rows, unless they average less than 1.
        weights, factor = weights / 4, min(factor, 1 / factor)
    first, second = (replace(case, weights=weights * scale).fit() for scale in (1, factor))
    assert_same_tree(first, second, case.new_rows)


@each_combination(cart=30, c45=15, id3=15, forest=10, auto=3)
def test_class_weights(learner, seed):
    case = combination(learner, 5 * seed)  # Every fifth seed has classes, whatever the learner.
    ratios = {label: 1 + 2 * position for position, label in enumerate(np.unique(case.y).tolist())}
    first = case.fit(class_weight=ratios)
    for factor in (0.25, 25):
        second = case.fit(class_weight={label: ratio * factor for label, ratio in ratios.items()})
        assert_same_tree(first, second, case.new_rows)


@pytest.mark.parametrize("unit", [1e-100, 1e-9, 1e100])
@each_combination(cart=12, forest=4, auto=1)
def test_numeric_target(learner, seed, unit):
    case = combination(learner, 5 * seed + 1)  # These seeds have a numeric target.
    in_target_units = {} if learner == "auto" else {"ccp_alpha": 0.0, "min_impurity_decrease": 0.0}
    first, second = (replace(case, y=case.y * scale).fit(**in_target_units) for scale in (1, unit))
    assert_same_tree(first, second, case.new_rows, unit)
