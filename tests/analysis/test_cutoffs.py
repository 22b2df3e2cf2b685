import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.analysis.cutoffs import CutoffRule
from hornbeam.errors import InputError

RANDOM = np.random.default_rng(0)
X = RANDOM.random((600, 2))
Y = np.where(RANDOM.random(600) < X[:, 0] / 3, "bad", "good")

ROWS = st.lists(st.tuples(st.integers(0, 7).map(lambda n: n / 7), st.booleans()), min_size=1).filter(
    lambda rows: any(is_event for _, is_event in rows)
)


@given(ROWS, st.sampled_from([0.1, 0.25, 0.8, 1.0]))
def test_each_rule_takes_the_best_of_all_possible_cutoffs(rows, amount):
    probability, is_event = map(np.array, zip(*rows, strict=True))
    options = [probability >= cutoff for cutoff in sorted(set(probability), reverse=True)]

    def flagged(rule):
        return (probability >= CutoffRule.parse(rule).choose(probability, is_event)).tolist()

    within_share = [flags for flags in options if flags.mean() <= amount] or options[:1]
    assert flagged(f"top={amount:.0%}") == within_share[-1].tolist()
    assert flagged(f"recall={amount}") == next(flags for flags in options if flags[is_event].mean() >= amount).tolist()
    assert (
        flagged("f1") == max(options, key=lambda flags: flags[is_event].sum() / (flags.sum() + is_event.sum())).tolist()
    )


def test_a_chosen_cutoff_is_round():
    assert CutoffRule.parse("f1").choose(np.array([0.23548, 0.1]), np.array([True, False])) == 0.23
    assert CutoffRule.parse("f1").choose(np.array([0.23548, 0.2301]), np.array([True, False])) == 0.235


@pytest.mark.parametrize("text", ["1.5", "-0.1", "nan", "top=0", "top=10", "recall", "f2", "precision=0.5", "x%", ""])
def test_a_rule_that_means_nothing_is_refused(text):
    with pytest.raises(InputError, match="top=10%, recall"):
        CutoffRule.parse(text)


@pytest.mark.parametrize(
    "estimator",
    [hb.DecisionTreeClassifier(max_depth=3), hb.C45Classifier(prune=None), hb.RandomForestClassifier(5, max_depth=3)],
    ids=repr,
)
def test_the_new_model_obeys_its_cutoff_after_saving_and_the_old_one_stays(estimator, tmp_path):
    before, probability = estimator.fit(X, Y).predict(X), estimator.predict_proba(X)[:, 0]
    for cutoff in (0, 0.15, probability.max(), 1):
        hb.save(hb.with_cutoff(estimator, cutoff), tmp_path / "model")
        loaded = hb.load(tmp_path / "model")
        np.testing.assert_array_equal(loaded.predict(X) == "bad", probability >= cutoff)
    np.testing.assert_array_equal(estimator.predict(X), before)
    np.testing.assert_array_equal(hb.with_cutoff(loaded, None).predict(X), before)


def test_below_the_cutoff_the_other_classes_compete():
    fitted = hb.DecisionTreeClassifier().fit([[0]] * 10, list("aaaaaabccc"))
    assert [hb.with_cutoff(fitted, *given).predict([[0]])[0] for given in [(0.1, "b"), (0.7, "a")]] == ["b", "c"]


@pytest.mark.parametrize("cutoff", [-0.1, 1.1, np.nan, "top=10%", True])
def test_a_cutoff_must_be_a_probability(cutoff):
    with pytest.raises(InputError, match="from 0 to 1"):
        hb.with_cutoff(hb.DecisionTreeClassifier().fit(X, Y), cutoff)


def test_a_number_takes_no_cutoff():
    with pytest.raises(InputError, match="predicts a number"):
        hb.with_cutoff(hb.DecisionTreeRegressor().fit(X, X[:, 0]), 0.5)
