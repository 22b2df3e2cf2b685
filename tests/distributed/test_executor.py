import numpy as np
import pytest

import hornbeam
from tests.partitioned import assert_same_trees, features, few_valued

FRAME = few_valued()


def forest(**settings):
    estimator = hornbeam.RandomForestClassifier(20, random_state=0, **settings)
    return estimator.fit(features(FRAME), FRAME["label"], FRAME["weight"])


def on_workers(client, call):
    """The call's result, and how many tasks the cluster was given for it."""

    def count():
        return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)

    before, result = count(), call()
    return result, count() - before


def test_a_forest_spreads_over_the_current_client_unless_threads_are_asked_for(client):
    local, n_local = on_workers(client, lambda: forest(n_jobs=1))
    spread, n_spread = on_workers(client, forest)
    assert n_local == 0 < n_spread
    assert_same_trees(spread, local)


def test_a_given_client_is_always_used(client):
    with hornbeam.on_cluster(client):
        spread, n_tasks = on_workers(client, lambda: forest(n_jobs=1))
    assert n_tasks
    assert_same_trees(spread, forest(n_jobs=1))


def test_a_fit_inside_a_worker_stays_there(client):
    X, y = features(FRAME), FRAME["label"]
    unfitted = hornbeam.RandomForestClassifier(5, random_state=0)
    inside, n_tasks = on_workers(client, lambda: client.submit(lambda: unfitted.fit(X, y)).result())
    assert n_tasks == 1
    assert_same_trees(inside, unfitted.fit(X, y))


@pytest.mark.parametrize(
    "estimator", [hornbeam.DecisionTreeClassifier(), hornbeam.RandomForestClassifier(5, random_state=0, n_jobs=-1)]
)
def test_a_search_gives_the_same_scores(client, estimator):
    def search(n_jobs):
        grid = {"max_depth": [2, 6], "min_samples_leaf": [1, 9]}
        unfitted = hornbeam.TreeSearchCV(estimator, grid, cv=3, n_jobs=n_jobs, return_train_score=True, refit=False)
        return unfitted.fit(features(FRAME), FRAME["label"]).cv_results_

    (local, n_local), (spread, n_spread) = (on_workers(client, lambda n=n: search(n)) for n in (1, None))
    assert n_local == 0 < n_spread
    for name in local:
        if name.endswith("_score"):
            np.testing.assert_array_equal(spread[name], local[name])
