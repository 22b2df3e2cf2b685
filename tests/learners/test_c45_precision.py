"""C4.5's answers survive single precision and very unequal weights."""

import numpy as np
import pytest

from hornbeam import C45Classifier, ID3Classifier, export_text, split_table
from hornbeam.errors import InputError

RANDOM = np.random.default_rng(1)
X = RANDOM.random((200, 3))
Y = X[:, 0] + RANDOM.normal(0, 0.3, 200) > 0.5


@pytest.mark.parametrize("unit", [1, -1, 0.01, 1234.5])
@pytest.mark.parametrize("n_low", range(1, 6))
def test_decimals_rounded_to_float32_keep_their_training_answers(n_low, unit):
    x = np.tile(np.array([0.1, 0.2, 0.3, 0.4, 0.7, 0.9]) * unit, 5).round(3)[:, None]
    y = np.tile(np.arange(6) >= n_low, 5)
    tree = C45Classifier().fit(x, y)
    assert list(tree.predict(x.astype(np.float32))) == list(tree.predict(x)) == list(y)
    assert f"<= {x[y == (unit < 0)].max():g}" in export_text(tree)


def test_a_threshold_is_not_raised_past_the_next_value():
    x, y = np.tile([0.3, 0.300000001], 5)[:, None], np.tile([0, 1], 5)
    assert list(C45Classifier().fit(x, y).predict(x)) == list(y)


@pytest.mark.parametrize("heavy", [1e6, 1e9, 1e12])
@pytest.mark.parametrize("kind", [C45Classifier, ID3Classifier])
def test_one_very_heavy_row_leaves_the_other_splits(kind, heavy):
    assert kind().fit(X, Y, np.r_[heavy, np.ones(199)]).score(X, Y) > 0.75


@pytest.mark.parametrize("call", [C45Classifier().fit, ID3Classifier().fit, split_table])
def test_a_class_that_hides_the_others_in_rounding_is_refused(call):
    with pytest.raises(InputError, match="weighs"):
        call(X, Y, sample_weight=np.r_[1e18, np.ones(199)])
