import multiprocessing
import subprocess
import sys
import threading

import joblib
import numpy as np
import pytest

from hornbeam import DecisionTreeRegressor
from hornbeam.runtime.threads import checkpoint, count_threads, map_on_threads


def test_results_keep_their_order():
    assert map_on_threads(lambda job: job * job, range(50), 4) == [job * job for job in range(50)]


@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_error_ends_the_other_jobs_and_is_raised(error):
    started = threading.Event()

    def job(position):
        if position == 0:
            started.wait()
            raise error
        started.set()
        while True:
            checkpoint()

    with pytest.raises(error):
        map_on_threads(job, range(2), 2)


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_that_already_fill_the_cores_add_no_threads(backend):
    counts = joblib.Parallel(n_jobs=max(2, joblib.cpu_count()), backend=backend)(
        joblib.delayed(count_threads)(None) for _ in range(2)
    )
    assert counts == [1, 1]


def leaves_on_two_threads():
    X = np.random.default_rng(0).normal(size=(40_000, 10))
    return DecisionTreeRegressor(max_depth=3, n_jobs=2).fit(X, X[:, 0]).get_n_leaves()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="there is no fork here")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_use_threads_too():
    assert leaves_on_two_threads() == 8
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(leaves_on_two_threads).get(60) == 8


def test_joblib_decides_how_many_cores_there_are(monkeypatch):
    with joblib.parallel_config(n_jobs=1):
        assert (count_threads(None), count_threads(3)) == (1, 3)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert (count_threads(None), count_threads(-1)) == (1, 1)


def test_threads_work_after_the_main_one_has_ended():
    program = """
import threading
from hornbeam.runtime.threads import map_on_threads

def late():
    threading.main_thread().join()
    print(map_on_threads(abs, [-1, -2, -3], 2))

threading.Thread(target=late).start()
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[1, 2, 3]\n"
