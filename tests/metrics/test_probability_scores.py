import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from hornbeam import metrics
from hornbeam.errors import HornbeamWarning, InputError
from hornbeam.metrics.roc import threshold_curve


@st.composite
def cases(draw, n_classes):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    codes = np.append(np.arange(n_classes), rng.integers(0, n_classes, draw(st.integers(0, 40))))
    votes = rng.multinomial(draw(st.sampled_from([1, 4, 1000])), np.ones(n_classes) / n_classes, len(codes))
    weights = np.append(np.ones(n_classes), rng.choice([0, 0.3, 5], len(codes) - n_classes))
    return np.array(list("dbca"))[codes], votes / votes[0].sum(), draw(st.sampled_from([None, weights]))


def assert_same(name, *arguments, rtol=1e-12, **options):
    expected = getattr(reference, name)(*arguments, **options)
    np.testing.assert_allclose(getattr(metrics, name)(*arguments, **options), expected, rtol=rtol)


@given(cases(2), st.sampled_from([None, 1, 0.5, 0.07]))
def test_two_class_area_equals_scikit_learn(case, max_fpr):
    true, proba, weights = case
    assert_same("roc_auc_score", true, proba[:, 1] * 9 - 4, sample_weight=weights, max_fpr=max_fpr)
    assert metrics.roc_auc_score(true, proba) == metrics.roc_auc_score(true, proba[:, 1])


@given(cases(4), st.sampled_from(["macro", "weighted", "micro", None]))
def test_multiclass_area_equals_scikit_learn(case, average):
    true, proba, weights = case
    assert_same("roc_auc_score", true, proba, multi_class="ovr", average=average, sample_weight=weights)
    if average in ("macro", "weighted"):
        assert_same("roc_auc_score", true, proba, multi_class="ovo", average=average)
        kept = true != "b"
        options = {"multi_class": "ovo", "average": average}
        assert_same("roc_auc_score", true[kept], proba[kept], labels=list("abcd"), **options)
        times = np.arange(len(true)) % 3 + 1
        repeated = reference.roc_auc_score(true.repeat(times), proba.repeat(times, axis=0), **options)
        assert metrics.roc_auc_score(true, proba, sample_weight=times, **options) == pytest.approx(repeated)


@given(cases(2))
def test_the_curve_counts_rows_at_or_above_each_threshold(case):
    true, proba, weights = case
    curve = threshold_curve(true == "d", proba[:, 0], weights)
    called = (proba[:, 0] >= curve.thresholds[:, None]) * (1 if weights is None else weights)
    np.testing.assert_allclose(curve.tp, called[:, true == "d"].sum(axis=1))
    np.testing.assert_allclose(curve.fp, called[:, true != "d"].sum(axis=1))


@given(st.sampled_from([2, 4]).flatmap(cases), st.booleans())
def test_log_loss_equals_scikit_learn(case, normalize):
    true, proba, weights = case
    assert_same("log_loss", true, proba, sample_weight=weights, normalize=normalize)
    assert_same("log_loss", true, proba.astype(np.float32), rtol=1e-5)
    assert_same("log_loss", true[:1], proba[:1].tolist(), labels=sorted(set(true)))
    assert_same("log_loss", true == "d", proba[:, 0])


def test_surprises_warn():
    with pytest.warns(HornbeamWarning, match="NaN"):
        assert np.isnan(metrics.roc_auc_score([1, 1], [0.2, 0.3]))
    with pytest.warns(HornbeamWarning, match="sum to one"):
        assert metrics.log_loss([0, 1], [[0.5, 0.1], [0.1, 0.5]]) == np.log(2)
    with pytest.warns(HornbeamWarning, match="not sorted"):
        assert metrics.log_loss([0], [[0.25, 0.75]], labels=[1, 0]) == np.log(4)


@pytest.mark.parametrize(
    ("score", "proba", "options", "cause"),
    [
        (metrics.log_loss, [0.1, 0.2, 0.3], {}, "for 2 classes"),
        (metrics.log_loss, [0.1, 1.2, 0.3], {}, "row 1 has 1.2"),
        (metrics.log_loss, np.eye(3), {"labels": [0, 1, 5]}, r"holds \[2\]"),
        (metrics.log_loss, np.eye(3)[:2], {}, "3 rows"),
        (metrics.log_loss, [[1, 0], [1, np.nan], [0, 1]], {}, "NaN.*row 1"),
        (metrics.roc_auc_score, np.eye(3), {}, "multi_class"),
        (metrics.roc_auc_score, np.eye(3) / 2, {"multi_class": "ovr"}, "sum to one"),
        (metrics.roc_auc_score, np.eye(3), {"multi_class": "ovr", "labels": [2, 1, 0]}, "ordered"),
        (metrics.roc_auc_score, np.eye(3), {"multi_class": "ovo", "average": None}, "average"),
        (metrics.roc_auc_score, np.eye(3), {"max_fpr": 0}, "max_fpr"),
    ],
)
def test_refusals_name_the_cause(score, proba, options, cause):
    with pytest.raises(InputError, match=cause):
        score([0, 1, 2], proba, **options)
