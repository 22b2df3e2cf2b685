import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from hornbeam import metrics
from hornbeam.errors import HornbeamWarning, InputError

TRUE, PREDICTED = np.array([-3.0, 0, 3, 1]), np.array([3.0, 0, 2, 1])


@pytest.mark.parametrize("name", ["mean_squared_error", "mean_absolute_error", "r2_score"])
@given(seed=st.integers(0, 10**6), n_rows=st.integers(3, 50), n_outputs=st.integers(1, 3), data=st.data())
def test_scores_equal_scikit_learn(name, seed, n_rows, n_outputs, data):
    rng = np.random.default_rng(seed)
    true, predicted = rng.normal(size=(2, n_rows, n_outputs)) * [1, 50, 1e-3][:n_outputs]
    ways = ["uniform_average", "raw_values"] + ["variance_weighted"] * (name == "r2_score")
    options = {
        "multioutput": data.draw(st.sampled_from(ways + [[1, 2, 7][:n_outputs]] * (n_outputs > 1))),
        "sample_weight": data.draw(st.sampled_from([None, np.arange(n_rows) / 3])),
    }
    container = data.draw(st.sampled_from([np.asarray, np.ndarray.tolist, pd.DataFrame]))
    ours = getattr(metrics, name)(container(true), container(predicted), **options)
    np.testing.assert_allclose(ours, getattr(reference, name)(true, predicted, **options), rtol=1e-10, strict=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("weights", [None, [1, 2, 0, 3]])
@pytest.mark.parametrize(("scale", "offset"), [(1e-300, 0), (1e-9, 0), (1e200, 0), (4e307, 0), (1, 2.0**52)])
def test_scale_and_offset_cost_no_digits(scale, offset, weights):
    plain = metrics.evaluate(TRUE, PREDICTED, task="regression", sample_weight=weights)
    true, predicted = TRUE * scale + offset, PREDICTED * scale + offset
    moved = metrics.evaluate(true, predicted, task="regression", sample_weight=weights)
    expected = [plain.r2, plain.rmse * scale, plain.mae * scale]
    np.testing.assert_allclose([moved.r2, moved.rmse, moved.mae], expected, rtol=1e-13)


def test_a_constant_target_is_recognised_exactly_and_warns():
    constant = np.full(30, 1000.1)
    with pytest.warns(HornbeamWarning, match="constant"):
        assert metrics.r2_score(constant, constant) == 1
        assert metrics.r2_score(constant, constant + 1) == 0
        assert metrics.r2_score([9, 0.1, 0.1], [0, 0.1, 0.1], sample_weight=[0, 1, 2]) == 1
        assert metrics.r2_score(constant, constant + 1, force_finite=False) == -np.inf
        assert np.isnan(metrics.r2_score(constant, constant, force_finite=False))
    with pytest.warns(HornbeamWarning, match="single row"):
        assert np.isnan(metrics.r2_score([1], [1]))


@pytest.mark.parametrize(
    ("predicted", "options", "cause"),
    [
        ([1], {}, "2 rows"),
        (np.ones((2, 2)), {}, "outputs"),
        ([[1, 2], [3]], {}, "y_pred must hold numbers"),
        ([1, np.inf], {}, "y_pred contains infinity"),
        ([1, 2], {"multioutput": "variance_weighted"}, "multioutput must be"),
        ([1, 2], {"multioutput": [1, 2]}, "multioutput has 2 values"),
    ],
)
def test_refusals_name_the_cause(predicted, options, cause):
    with pytest.raises(InputError, match=cause):
        metrics.mean_squared_error([1, 2], predicted, **options)


@pytest.mark.parametrize("name", ["mean_squared_error", "mean_absolute_error", "r2_score"])
def test_long_columns_equal_scikit_learn(name):
    true, predicted, weights = np.random.default_rng(0).random((3, 25_001))
    for options in ({}, {"sample_weight": weights}):
        expected = getattr(reference, name)(true, predicted, **options)
        assert getattr(metrics, name)(true, predicted, **options) == pytest.approx(expected, rel=1e-12)
