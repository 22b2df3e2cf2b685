import pickle

import numpy as np
import pytest
from sklearn import ensemble

import hornbeam
from hornbeam import DecisionTreeRegressor, HornbeamError, RandomForestClassifier, RandomForestRegressor
from tests import naive


def table(n_classes=None, n_rows=400):
    random = np.random.default_rng(0)
    frame, matrix, _ = naive.random_table(random, n_rows, 8)
    return frame, naive.random_target(random, matrix, n_classes)


def same_forest(first, second):
    return all(naive.same_tree(*pair) for pair in zip(first.model_.trees, second.model_.trees, strict=True))


@pytest.mark.parametrize("splitter", ["best", "random"])
def test_a_seed_gives_one_forest_on_any_threads_and_in_any_steps(splitter):
    frame, y = table(3, 3000)
    alone, shared, other = (
        RandomForestClassifier(12, splitter=splitter, random_state=seed, n_jobs=n).fit(frame, y)
        for seed, n in ((0, 1), (0, 4), (1, 1))
    )
    stepped = RandomForestClassifier(5, splitter=splitter, random_state=0, warm_start=True).fit(frame, y)
    assert same_forest(alone, shared) and same_forest(alone, stepped.set_params(n_estimators=12).fit(frame, y))
    assert not same_forest(alone, other)


def test_each_tree_is_the_exact_tree_of_its_draw():
    X = np.random.default_rng(0).normal(size=(300, 4))
    y = naive.random_target(np.random.default_rng(1), X)
    forest = RandomForestRegressor(4, max_depth=3, max_samples=0.8).fit(X, y)
    for member, rows in zip(forest, forest.estimators_samples_, strict=True):
        assert len(rows) == 240
        exact = DecisionTreeRegressor(max_depth=3).fit(X[rows], y[rows])
        np.testing.assert_allclose(member.predict(X[rows]), exact.predict(X[rows]))
    np.testing.assert_allclose(forest.predict(X), np.mean([member.predict(X) for member in forest], axis=0))
    np.testing.assert_array_equal(forest.apply(X)[:, 2], forest[2].apply(X))
    paths, starts = forest.decision_path(X)
    np.testing.assert_array_equal(paths[:, starts[1] : starts[2]].toarray(), forest[1].decision_path(X).toarray())


def test_ties_between_columns_are_broken_at_random():
    x = np.arange(50.0)
    forest = RandomForestRegressor(200, max_depth=1, random_state=0).fit(np.column_stack((x, x)), x)
    assert forest.feature_importances_ == pytest.approx([0.5, 0.5], abs=0.1)


def test_rows_never_out_of_bag_are_nan_and_stay_out_of_the_score():
    frame, y = table(n_rows=10)
    with pytest.warns(UserWarning, match="do not have OOB scores"):
        forest = RandomForestRegressor(2, oob_score=True, random_state=0).fit(frame, y)
    answers = np.array([member.predict(frame) for member in forest])
    for own, rows in zip(answers, forest.estimators_samples_, strict=True):
        own[rows] = np.nan
    scored = ~np.isnan(answers).all(axis=0)
    assert np.isnan(forest.oob_prediction_[~scored]).all() and not scored.all()
    np.testing.assert_allclose(forest.oob_prediction_[scored], np.nanmean(answers[:, scored], axis=0))
    assert forest.oob_score_ == pytest.approx(hornbeam.metrics.r2_score(y[scored], forest.oob_prediction_[scored]))


def test_the_out_of_bag_score_is_close_to_a_test_score():
    frame, y = table(3, 4000)
    forest = RandomForestClassifier(oob_score=True, random_state=0).fit(frame[:2000], y[:2000])
    assert forest.oob_score_ == pytest.approx(forest.score(frame[2000:], y[2000:]), abs=0.03)
    assert forest.oob_score_ == np.mean(forest.oob_decision_function_.argmax(axis=1) == y[:2000])


@pytest.mark.parametrize("class_weight", ["balanced", "balanced_subsample", {0: 1, 1: 9}], ids=str)
@pytest.mark.parametrize("bootstrap", [True, False])
def test_class_weights_even_out_the_roots(class_weight, bootstrap):
    X, y = np.arange(1000.0)[:, None], (np.arange(1000) % 10 == 0).astype(int)
    forest = RandomForestClassifier(30, class_weight=class_weight, bootstrap=bootstrap, max_depth=1).fit(X, y)
    assert np.mean([tree.value[0, 1] for tree in forest.model_.trees]) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("ours", "theirs", "n_classes"),
    [
        (RandomForestClassifier, ensemble.RandomForestClassifier, 2),
        (RandomForestRegressor, ensemble.RandomForestRegressor, None),
    ],
)
def test_a_file_is_at_most_a_quarter_of_scikit_learns_pickle(ours, theirs, n_classes, tmp_path):
    X = np.random.default_rng(0).normal(size=(3000, 10))
    y = naive.random_target(np.random.default_rng(1), X, n_classes)
    hornbeam.save(ours(20, random_state=0).fit(X, y), tmp_path / "forest")
    assert (tmp_path / "forest").stat().st_size <= len(pickle.dumps(theirs(20, random_state=0).fit(X, y))) / 4


def test_refusals_name_the_cause():
    frame, y = table(2)
    for settings in ({"oob_score": True}, {"max_samples": 10}):
        with pytest.raises(HornbeamError, match="needs bootstrap=True"):
            RandomForestClassifier(bootstrap=False, **settings).fit(frame, y)
    warm = RandomForestClassifier(3, warm_start=True).fit(frame, y)
    with pytest.raises(HornbeamError, match="classes of the first fit"):
        warm.set_params(n_estimators=5).fit(frame, y + 1)
    with pytest.raises(HornbeamError, match="larger or equal"):
        warm.set_params(n_estimators=2).fit(frame, y)
