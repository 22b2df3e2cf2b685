"""What a machine without compiled kernels does."""

import os
import subprocess
import sys

import numba
import pytest

from hornbeam import HornbeamError, compile_kernels
from hornbeam.cli.main import run
from hornbeam.runtime import kernel_cache
from hornbeam.workflow import compiling_ahead

# A process loads each variant of a kernel once, so any that the everyday calls add is one that `compile` left out.
EVERYDAY_CALLS = """
import gc
import numba, numpy as np, pandas as pd, scipy.sparse
import hornbeam as hb
from hornbeam.workflow.compiling_ahead import run_later_kernels

def variants():
    kernels = [found for found in gc.get_objects() if isinstance(found, numba.core.dispatcher.Dispatcher)]
    ours = [kernel for kernel in kernels if kernel.py_func.__module__.startswith("hornbeam.")]
    return {(kernel.py_func.__name__, str(signature)) for kernel in ours for signature in kernel.signatures}

hb.compile_kernels()
before = variants()
run_later_kernels()  # Another variant would be compiled ahead for nothing.
random = np.random.default_rng(1)
X = random.random((6000, 5))
number = X[:, 0] + random.normal(0, 0.3, 6000)
frame = pd.DataFrame({"x": np.where(X[:, 1] < 0.1, np.nan, X[:, 0]), "city": (X[:, 2] * 30).astype(int).astype(str)})
for table in (X, X.astype(np.float32), np.asfortranarray(X), frame):
    for model in (hb.DecisionTreeClassifier(prune="cv"), hb.RandomForestClassifier(3), hb.C45Classifier()):
        model.fit(table, number > 1, sample_weight=X[:, 3]).predict_proba(table)
    for model in (hb.DecisionTreeRegressor(), hb.ExtraTreesRegressor(3)):
        model.fit(table, number).predict(table[:1])
sparse = scipy.sparse.csr_array(X * (X > 0.9))
hb.DecisionTreeRegressor().fit(sparse, number).predict(sparse)
for target in (number, number > 1):
    result = hb.fit(frame[:1000].assign(y=target[:1000]), cv=2, report="report.html")
    hb.explain(result.model, frame[:1])
    hb.split_node(result.model, frame, target, 0, "city")
print(len(before), sorted(name for name, _ in variants() - before))
"""


def test_compile_leaves_nothing_for_everyday_calls(tmp_path):
    done = subprocess.run([sys.executable, "-c", EVERYDAY_CALLS], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    n_compiled, left_out = done.stdout.strip().split(" ", 1)
    assert int(n_compiled) > 10 and left_out == "[]"


def test_compile_refuses_to_work_for_nothing(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(kernel_cache, "_folders", lambda: [tmp_path / "file" / "cache"])
    with pytest.raises(HornbeamError, match="NUMBA_CACHE_DIR"):
        compile_kernels()


@pytest.mark.parametrize(("cores", "compiles", "n_started"), [(2, True, 1), (2, False, 0), (1, True, 0)])
def test_a_second_process_starts_only_to_compile_and_does_not_outlive_the_fit(monkeypatch, cores, compiles, n_started):
    started, popen = [], subprocess.Popen

    def recording_popen(*arguments, **options):
        started.append(popen(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", recording_popen)
    monkeypatch.setattr(compiling_ahead, "count_threads", lambda _: cores)
    with compiling_ahead.compiling_ahead():
        for _ in range(2 * compiles):
            numba.njit(lambda: 1)()
    assert [process.args[-1] for process in started] == [compiling_ahead.__name__] * n_started
    assert all(process.returncode is not None for process in started)


def test_the_first_demo_compiles_nothing_and_prints_the_same(tmp_path, capsys):
    empty = os.environ | dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"), str(tmp_path))
    first = subprocess.run([sys.executable, "-m", "hornbeam", "demo"], env=empty, capture_output=True, check=True)
    assert run(["demo"]) == 0
    assert first.stdout.decode() == capsys.readouterr().out
    assert not list(tmp_path.rglob("*.nbc"))
