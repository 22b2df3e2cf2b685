import numpy as np
import pytest

from hornbeam.analysis.out_of_bag import predict_out_of_bag
from hornbeam.data.folds import Folding
from hornbeam.data.repeats import count_copies, find_repeats
from hornbeam.learners.forest import ForestClassification
from hornbeam.learners.training import prepare


def copies_in(X, y, classify=True):
    repeats = prepare(X, y, classify=classify).with_repeats().folding.repeats
    return 0 if repeats is None else count_copies(repeats)


def coin_flips(X, times=4):
    y = np.random.default_rng(1).integers(2, size=len(X))
    return np.tile(X, (times, 1)), np.tile(y, times)


@pytest.mark.parametrize(("n_columns", "n_values"), [(2, 10**6), (5, 10**6), (5, 10), (20, 2), (300, 3)])
def test_copies_are_found(n_columns, n_values):
    X, y = coin_flips(np.random.default_rng(0).integers(n_values, size=(100, n_columns)))
    assert copies_in(X, y) == copies_in(X, y * 1.5, classify=False) == 300


def test_an_oversampled_rare_class_is_found():
    X, y = np.random.default_rng(0).random((5000, 3)), np.arange(5000) < 15
    rows = np.r_[:5000, :15, :15]
    assert copies_in(X[rows], y[rows]) == 30


@pytest.mark.parametrize("n_rows", [50, 400, 20_000])
@pytest.mark.parametrize("n_columns", [1, 3, 6, 12])
@pytest.mark.parametrize("share", [0.05, 0.5])
def test_yes_no_columns_repeat_naturally_even_if_some_follow_from_others(n_rows, n_columns, share):
    X = np.random.default_rng(0).random((n_rows, n_columns)) < share
    assert copies_in(X, X[:, 0]) == copies_in(np.hstack([X, ~X, X]), X[:, 0]) == 0


def test_indicator_columns_repeat_naturally():
    codes = np.random.default_rng(0).integers(8, size=(3, 3000))
    assert copies_in(np.hstack(np.eye(8)[codes]), codes[0] > 3) == 0


def test_replicates_with_their_own_outcomes_and_one_common_row_are_no_copies():
    random = np.random.default_rng(0)
    assert copies_in(np.tile(random.random((100, 4)), (4, 1)), random.integers(2, size=400)) == 0
    X = random.random((1000, 4)) * (np.arange(1000) > 300)[:, None]
    assert copies_in(X, X[:, 0] > 0.5) == 0


def test_rows_that_are_not_asked_about_play_no_part():
    X, y = coin_flips(np.random.default_rng(0).random((100, 3)))
    table = prepare(X, y, classify=True).table
    assert find_repeats(table, y, np.arange(100)) is None
    assert list(find_repeats(table, y, np.arange(200))) == [*range(100), *range(100), *range(200, 400)]


@pytest.mark.parametrize("other", [{}, {"groups": np.arange(400) // 7}, {"times": np.arange(400) // 3}])
def test_no_fold_tests_a_copy_of_a_training_row(other):
    repeats = np.random.default_rng(0).integers(200, size=400)
    folding, rows = Folding(repeats % 2, repeats=repeats, **other), np.arange(400)
    folds = folding.folds(rows, 5)
    assert len(folds) == 5
    for training, test in [*folds, folding.hold_out(rows, 0.25)]:
        assert set(repeats[training]).isdisjoint(repeats[test])
        assert all(set(codes[training]).isdisjoint(codes[test]) for codes in other.values())


def test_folds_of_copies_are_stratified():
    repeats = np.arange(400) % 100
    folds = Folding(repeats < 10, repeats=repeats).folds(np.arange(400), 5)
    assert [(len(training), np.sum(repeats[test] < 10)) for training, test in folds] == [(320, 8)] * 5


@pytest.mark.parametrize("weights", [None, np.arange(400) % 3 + 1])
def test_copies_do_not_flatter_out_of_bag_scores(weights):
    X, y = coin_flips(np.random.default_rng(0).random((100, 3)))
    training = prepare(X, y, classify=True, sample_weight=weights).with_repeats()
    forest = ForestClassification(n_estimators=30, random_state=0).fit(training, training.all_rows(), 1)
    answers = predict_out_of_bag(forest, training, 1)
    assert len(answers.rows) == 400
    assert np.mean(answers.values.argmax(axis=1) == y) < 0.65
