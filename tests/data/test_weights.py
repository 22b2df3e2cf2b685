import numpy as np
import pytest
from sklearn.utils.class_weight import compute_sample_weight

from hornbeam.data.labels import encode_labels
from hornbeam.data.weights import class_weights, row_weights
from hornbeam.errors import InputError

Y = ["elm", "ash", "elm", "oak", "elm"]


def test_row_weights_take_none_a_scalar_or_a_column():
    assert row_weights(None, 2) is None
    assert row_weights(3, 2).tolist() == [3.0, 3.0]
    assert row_weights([0, 1e-320], 2).tolist() == [0, 1e-320]


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([1, 2, 3], "3 values, but 2"),
        (np.ones((2, 2)), "shape"),
        ([1, -1], "Negative.*row 1"),
        (-1, "Negative"),
        ([1, np.nan], "sample_weight contains NaN.*row 1"),
        ([np.inf, 1], "infinity"),
        ([0, 0], "weight.*zero"),
        ([1e308, 1e308], "overflows"),
        ("balanced", "must hold numbers"),
    ],
)
def test_bad_row_weights_are_refused(weights, cause):
    with pytest.raises(InputError, match=cause):
        row_weights(weights, 2)


@pytest.mark.parametrize("setting", [None, "balanced", {}, {"elm": 0}, {"ash": 2, "elm": 3, "oak": 4, "yew": 5}])
def test_class_weights_are_those_of_scikit_learn_trees(setting):
    classes, codes = encode_labels(Y)
    factors = class_weights(setting, classes, np.bincount(codes, np.arange(1.0, 6.0)), np.bincount(codes))
    np.testing.assert_allclose(factors[codes], compute_sample_weight(setting, Y))


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("balance", "not 'balance'"),
        ({"Elm": 2}, "'Elm'.*Did you mean 'elm'"),
        ({"elm": -1}, "for 'elm'"),
        ({"elm": np.nan}, "for 'elm'"),
        ({"elm": "2"}, "for 'elm'"),
        ({"elm": 0, "ash": 0, "oak": 0}, "zero"),
        ({"elm": 1e308}, "overflows"),
    ],
)
def test_bad_class_weights_are_refused(setting, cause):
    with pytest.raises(InputError, match=cause):
        class_weights(setting, encode_labels(Y)[0], np.bincount(encode_labels(Y)[1]))
