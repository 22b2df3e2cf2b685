import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from hornbeam import metrics
from hornbeam.errors import HornbeamWarning, InputError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LABELS = [[0, 1, 2, 3], [-7, 10**12, 5, 0], ["是", "no", "Yes", "a"], [3.0, 1.0, 2.0, -4.0]]


@st.composite
def cases(draw, n_classes=4):
    labels = draw(st.sampled_from(LABELS))[:n_classes]
    label = st.sampled_from(labels)
    rows = draw(st.lists(st.tuples(label, label, st.sampled_from([0, 1, 3, 0.25])), min_size=1, max_size=25))
    true, predicted, weights = map(list, zip(*rows, strict=True))
    return labels, true, predicted, weights if any(weights) and draw(st.booleans()) else None


def assert_same(name, *arguments, **options):
    ours = getattr(metrics, name)(*arguments, **options)
    theirs = getattr(reference, name)(*arguments, **options)
    np.testing.assert_allclose(ours, theirs, rtol=1e-13, strict=True)


@pytest.mark.parametrize("average", ["binary", None, "micro", "macro", "weighted"])
@given(data=st.data(), zero_division=st.sampled_from(["warn", 0, 1, np.nan]))
def test_precision_recall_and_f_equal_scikit_learn(average, data, zero_division):
    labels, true, predicted, weights = data.draw(cases(2 if average == "binary" else 4))
    options = {"average": average, "sample_weight": weights, "zero_division": zero_division}
    if average == "binary":
        options["pos_label"] = data.draw(st.sampled_from(labels))
    else:
        options["labels"] = data.draw(st.none() | st.lists(st.sampled_from(labels), min_size=1, unique=True))
    for name in ("precision_score", "recall_score", "f1_score"):
        assert_same(name, true, predicted, **options)
    beta = data.draw(st.sampled_from([0, 0.5, 2, 0.013, 77, np.inf]))
    assert_same("fbeta_score", true, predicted, beta=beta, **options)


@given(cases(), st.sampled_from([None, "true", "pred", "all"]), st.booleans())
def test_accuracy_and_confusion_matrix_equal_scikit_learn(case, normalize, choose):
    labels, true, predicted, weights = case
    assert_same("accuracy_score", true, predicted, sample_weight=weights, normalize=choose)
    chosen = list(dict.fromkeys([labels[2], true[0]])) if choose else None
    assert_same("confusion_matrix", true, predicted, labels=chosen, sample_weight=weights, normalize=normalize)


def test_many_classes_equal_scikit_learn():
    true, predicted = np.random.default_rng(0).integers(0, 300, (2, 2000))
    assert_same("confusion_matrix", true, predicted)
    assert_same("f1_score", true, predicted, average=None, sample_weight=np.arange(2000.0))


def test_f_at_the_ends_of_beta():
    assert metrics.f1_score([1, 1, 0, 0], [0, 0, 1, 1]) == 0
    for beta, expected in [(0, 1), (1e-200, 1), (1e154, 1 / 3), (1e200, 1 / 3), (np.inf, 1 / 3)]:
        assert metrics.fbeta_score([1, 1, 1, 0], [1, 0, 0, 0], beta=beta) == pytest.approx(expected, abs=0, rel=1e-14)


@pytest.mark.parametrize("weight", [1e-300, 4e307])
def test_the_scale_of_weights_changes_nothing(weight):
    score = metrics.fbeta_score([1, 1, 1, 0], [1, 0, 0, 0], beta=2, sample_weight=weight)
    assert score == pytest.approx(5 / 13)


def test_a_zero_denominator_warns_at_the_caller_unless_a_value_is_chosen():
    with pytest.warns(HornbeamWarning, match=r"Precision is 0/0.*never predicted: 1\.") as caught:
        assert metrics.precision_score([0, 1], [0, 0]) == 0
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        assert metrics.precision_score([0, 1], [0, 0], zero_division=1) == 1
        assert metrics.f1_score([0, 1], [0, 0]) == 0


def test_labels_of_like_types_match():
    assert metrics.accuracy_score([True, False, True], [1.0, 0.0, 2.0]) == 2 / 3
    assert metrics.accuracy_score(np.array(["a", "b"], dtype=object), ["a", "long"]) == 0.5
    days = np.array(["2026-01-01", "2026-01-02"], dtype="M8[D]")
    assert metrics.accuracy_score(days, days.astype("M8[ns]")) == 1


@pytest.mark.parametrize(
    ("true", "predicted", "options", "cause"),
    [
        ([0, 1], [0], {}, "2 rows, but y_pred has 1"),
        ([0, 1], ["0", "1"], {}, "different types"),
        ([0, 1], [0.2, 0.9], {}, "y_pred holds continuous"),
        ([0, 1], [1, 2], {}, "multiclass"),
        (["a", "b"], ["a", "b"], {}, "pos_label=1 is not"),
        ([0, 1], [0, 1], {"average": "mean"}, "average must be"),
        ([0, 1], [0, 1], {"average": None, "labels": ["1"]}, "different types"),
        ([0, 1], [0, 1], {"average": None, "labels": [1, 1]}, "unique"),
        ([0, 1], [0, 1], {"zero_division": 2}, "zero_division"),
        ([0, 1], [0, 1], {"beta": -1}, "beta"),
        ([0, 1], [0, 1], {"beta": np.nan}, "beta"),
    ],
)
def test_refusals_name_the_cause(true, predicted, options, cause):
    with pytest.raises(InputError, match=cause):
        metrics.fbeta_score(true, predicted, **{"beta": 1, **options})
