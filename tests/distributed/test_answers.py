import numpy as np
import pandas as pd
import pytest

import hornbeam
from hornbeam.errors import InputError
from hornbeam.metrics import merging
from tests.partitioned import features, few_valued, parted

pytestmark = pytest.mark.usefixtures("client")

TRAIN, TEST = few_valued(), few_valued(seed=1)
TEST.loc[:6, "weight"] = 0  # a whole partition


def flat(document):
    return (
        pd.json_normalize(document).iloc[0].map(lambda value: value if np.isscalar(value) else None).dropna().to_dict()
    )


def test_predictions_are_lazy_and_keep_the_index():
    tree = hornbeam.DecisionTreeClassifier(max_depth=6).fit(features(TRAIN), TRAIN["label"])
    partitions = parted(TEST.set_axis(TEST.index * 2))
    answers, proba = tree.predict(partitions).compute(), tree.predict_proba(partitions).compute()
    assert answers.tolist() == tree.predict(TEST).tolist()
    assert answers.index.equals(TEST.index * 2)
    assert list(proba) == list(tree.classes_)
    np.testing.assert_array_equal(proba, tree.predict_proba(TEST))
    unreadable = tree.predict(partitions.map_partitions(lambda part: 1 / 0, meta=partitions._meta))
    assert unreadable.npartitions == partitions.npartitions
    with pytest.raises(InputError, match="price"):
        tree.predict(partitions.drop(columns="price"))


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("estimator", [hornbeam.DecisionTreeClassifier(max_depth=5), hornbeam.DecisionTreeRegressor()])
def test_merged_scores_are_those_of_all_the_rows(estimator, weighted):
    target = "label" if (classifies := hasattr(estimator, "predict_proba")) else "amount"
    estimator.fit(features(TRAIN), TRAIN[target])

    def scores(frame):
        weights = frame["weight"] if weighted else None
        options = {"proba": estimator.predict_proba(frame), "classes": estimator.classes_} if classifies else {}
        found = hornbeam.evaluate(frame[target], estimator.predict(frame), sample_weight=weights, **options)
        return found, estimator.score(frame, frame[target], weights)

    (found, score), (expected, expected_score) = scores(parted(TEST)), scores(TEST)
    assert str(found) == str(expected)
    assert flat(found.to_dict()) == pytest.approx(flat(expected.to_dict()))
    assert score == pytest.approx(expected_score)


def test_the_task_is_inferred_from_all_the_rows():
    frame = pd.DataFrame({"true": [1.0] * 2999 + [0.5], "same": 1.0})
    partitions = parted(frame)
    assert hornbeam.evaluate(partitions["true"], partitions["same"]).task == "regression"
    assert hornbeam.evaluate(partitions["same"], partitions["same"]).task == "classification"
    assert hornbeam.evaluate(partitions["same"], partitions["same"], task="regression").r2 == 1


def test_many_probabilities_are_rounded_for_roc_auc_with_a_note():
    random = np.random.default_rng(0)
    proba = random.random(3 * merging.MAX_STEPS)
    frame = pd.DataFrame({"true": random.random(len(proba)) < proba, "said": proba > 0.5, "proba": proba})
    found, expected = (
        hornbeam.evaluate(table["true"], table["said"], proba=table["proba"], classes=[False, True])
        for table in (parted(frame), frame)
    )
    assert found.roc_auc == pytest.approx(expected.roc_auc, abs=1e-5)
    assert found.log_loss == pytest.approx(expected.log_loss)
    assert "rounded" in found.notes[-1]
