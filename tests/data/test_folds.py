import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GroupKFold

from hornbeam.data.folds import Folding
from hornbeam.errors import InputError, SettingError

ROWS = np.arange(0, 200, 2)
codes = st.lists(st.integers(0, 8), min_size=200, max_size=200).map(np.array).filter(lambda c: len(set(c[ROWS])) > 1)


@given(codes, st.integers(2, 10))
def test_each_row_is_tested_once_and_classes_are_spread(strata, k):
    folds = Folding(strata).folds(ROWS, k)
    assert sorted(np.concatenate([test for _, test in folds])) == list(ROWS)
    assert all(sorted([*training, *test]) == list(ROWS) for training, test in folds)
    assert np.ptp([np.bincount(strata[test], minlength=9) for _, test in folds], axis=0).max() <= 1


@given(codes)
def test_groups_are_never_parted(groups):
    folding = Folding(groups=groups)
    for training, test in [*folding.folds(ROWS, 5), *folding.folds(ROWS, GroupKFold(2)), folding.hold_out(ROWS, 0.3)]:
        assert len(training) and len(test) and set(groups[training]).isdisjoint(groups[test])


@given(codes)
def test_only_the_past_predicts_the_future(times):
    folding = Folding(times=times)
    folds = folding.folds(ROWS, 5)
    assert folds
    for training, test in [*folds, folding.hold_out(ROWS, 0.3)]:
        assert times[training].max() < times[test].min()


def test_a_share_is_held_out():
    training, test = Folding(np.arange(200) // 100).hold_out(ROWS, 0.2)
    assert (len(training), np.sum(test < 100), np.sum(test >= 100)) == (80, 10, 10)


def test_refusals_name_the_cause():
    with pytest.raises(InputError, match="only 1 group"):
        Folding(groups=np.zeros(200, int)).hold_out(ROWS, 0.2)
    with pytest.raises(SettingError, match="cv cannot divide these 100 rows"):
        Folding().folds(ROWS, [([0, 1], [500])])
