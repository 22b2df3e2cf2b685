"""Filling the kernel cache ahead of time, by running each learner once on a small made-up table."""

from pathlib import Path

import numpy as np
import scipy.sparse

from hornbeam.analysis.explaining.shapley import shap_of
from hornbeam.analysis.explaining.splits import compare_splits
from hornbeam.learners.catalog import learner_named
from hornbeam.learners.training import prepare
from hornbeam.runtime.kernel_cache import writable_folder
from hornbeam.runtime.progress import map_counted
from hornbeam.workflow.new_model.settings import Values

_ROWS = 300
_MANY_CLASSES = 10  # A forest predicts so many by a kernel of their own.

# The algorithm, the number of classes or None, whether the table is sparse, and the settings.
_Job = tuple[str, int | None, bool, Values]
_JOBS: tuple[_Job, ...] = (
    ("auto", 2, False, {}),
    ("auto", None, False, {}),
    ("cart", 2, False, {"prune": "cv"}),
    ("cart", None, False, {"prune": "cv"}),
    ("cart", 2, False, {"missing": "surrogate", "prune": "pessimistic"}),
    ("cart", 2, False, {"monotonic_cst": [1, 0, 0]}),
    ("cart", None, False, {"criterion": "absolute_error"}),
    ("cart", 2, True, {}),
    ("forest", _MANY_CLASSES, False, {"n_estimators": 2}),
    ("forest", None, False, {"n_estimators": 2}),
    ("forest", 2, True, {"n_estimators": 2}),
    ("c45", 2, False, {}),
    ("id3", 2, False, {"prune": "reduced_error"}),
)


def compile_kernels() -> Path:
    """Compile the tree code for this machine now, so that no later process has to wait for it.

    Run it while building a container image. It does what the command `hornbeam compile` does.

    Returns
    -------
    Path
        The folder that holds the compiled code. The variable NUMBA_CACHE_DIR chooses it.
    """
    folder = writable_folder()
    map_counted("Compiling", _run, _JOBS, 1)
    return folder


def _run(job: _Job) -> None:
    algorithm, n_classes, is_sparse, values = job
    random = np.random.default_rng(0)
    X = np.column_stack((random.random((_ROWS, 2)), random.integers(0, 4, _ROWS)))
    score = X[:, 0] + (X[:, 2] == 1) + random.normal(0, 0.2, _ROWS)
    y = score if n_classes is None else score.argsort().argsort() * n_classes // _ROWS
    if is_sparse:
        X = scipy.sparse.csr_array(X * (X > 0.9))
    elif "monotonic_cst" not in values:
        X[::10, 0] = np.nan
    training = prepare(X, y, classify=n_classes is not None, categorical_features=None if is_sparse else [2])
    settings = learner_named(algorithm, n_classes is not None).named({"random_state": 0, **values})
    model = settings.fit(training, training.all_rows(), 1)
    columns = model.encode(X)
    model.predictor.values(columns)
    if algorithm == "auto":
        shap_of(model, columns, 1)
        compare_splits(training)
