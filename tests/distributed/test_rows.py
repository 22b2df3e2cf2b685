"""Tables as Dask really hands them over, and the rows that a model counts in them."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier

from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, RandomForestClassifier, RandomForestRegressor
from hornbeam.errors import HornbeamError, InputError
from tests.partitioned import assert_same_trees, features, few_valued, parted

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")

FRAME = few_valued()


@pytest.fixture(autouse=True)
def _on_threads():
    with dask.config.set(scheduler="threads"):
        yield


@pytest.mark.parametrize(
    "estimator",
    [
        DecisionTreeClassifier(max_depth=5, class_weight="balanced_weights", level_penalty="auto"),
        DecisionTreeRegressor(max_depth=6, level_penalty="auto"),
        RandomForestClassifier(2, max_depth=4, bootstrap=False, random_state=0),
        RandomForestRegressor(2, max_depth=4, bootstrap=False, random_state=0),
    ],
    ids=repr,
)
def test_real_rows_are_counted_as_in_memory(estimator):
    target = "label" if is_classifier(estimator) else "amount"
    found, expected = (clone(estimator).fit(features(t), t[target], t["weight"]) for t in (parted(FRAME), FRAME))
    assert_same_trees(found, expected)
    np.testing.assert_array_equal(found.model_.real_rows(), expected.model_.real_rows())
    if isinstance(estimator, DecisionTreeRegressor):
        np.testing.assert_allclose(found.model_.trees[0].moments, expected.model_.trees[0].moments, atol=1e-12)


def test_rows_held_out_for_pruning_are_counted_too():
    table = parted(FRAME)
    tree = DecisionTreeClassifier(prune="validation", max_depth=3).fit(features(table), table["label"])
    assert list(tree.model_.real_rows()[0]) == list(FRAME["label"].value_counts().sort_index())


@pytest.mark.parametrize("values", [[Decimal("1.5"), Decimal(20)], [date(2024, 1, 2), date(2024, 3, 4)], [True, None]])
@pytest.mark.parametrize("to_dask", [lambda frame: dd.from_pandas(frame, 2), lambda frame: parted(frame, (4,))])
def test_objects_that_dask_turns_into_text_are_refused_by_name(values, to_dask):
    frame = pd.DataFrame({"x": values * 5, "text": pd.Series(["1.5", "a"] * 5, dtype=object), "y": [0, 1] * 5})
    table = to_dask(frame)
    with pytest.raises(HornbeamError, match="column 'x' into text"):
        DecisionTreeClassifier().fit(table[["x", "text"]], table["y"])
    assert DecisionTreeClassifier().fit(table[["text"]], table["y"]).get_n_leaves() == 2
    with dask.config.set({"dataframe.convert-string": False}):
        table = to_dask(frame)
        found = DecisionTreeClassifier().fit(table[["x"]], table["y"])
    assert_same_trees(found, DecisionTreeClassifier().fit(frame[["x"]], frame["y"]))


def test_columns_that_were_persisted_apart(tmp_path):
    frame = FRAME.drop(columns=["size", "city"])
    dd.from_pandas(frame, 12).to_parquet(tmp_path)
    table = dd.read_parquet(tmp_path)
    X, y = features(table).persist(), table["label"].persist()
    assert X.npartitions != y.npartitions
    tree = DecisionTreeClassifier(max_depth=4).fit(X, y)
    assert_same_trees(tree, DecisionTreeClassifier(max_depth=4).fit(features(frame), frame["label"]))
    assert tree.score(X, y) == tree.score(features(frame), frame["label"])


@pytest.mark.parametrize("cuts", [(), (5,), (0, 900, 900, 901, 2000, 3000, 3000)])
def test_other_partitions_must_hold_the_same_rows(cuts):
    X, tree = features(parted(FRAME)), DecisionTreeClassifier(max_depth=2)
    assert_same_trees(
        clone(tree).fit(X, parted(FRAME, cuts)["label"]), clone(tree).fit(features(FRAME), FRAME["label"])
    )
    for other in (FRAME[::-1], FRAME[1:]):
        with pytest.raises(InputError, match="with other rows"):
            tree.fit(X, parted(other, cuts)["label"])
