"""Each library's single tree, with matched settings, behind one interface."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import tree as sk

import hornbeam
from benchmarks.workloads import ordinal_codes


class Entrant(NamedTuple):
    """Only `fit` and `predict` are timed, so each library is handed its table in the form that it likes."""

    fit: Callable
    predict: Callable  # model -> answers for the test rows
    leaves: Callable  # model -> count


def estimator_entrant(estimator, workload, convert=lambda X: X, leaves=lambda model: model.get_n_leaves()):
    X, X_test = convert(workload.X), convert(workload.X_test)
    return Entrant(lambda: estimator.fit(X, workload.y), lambda model: model.predict(X_test), leaves)


def hornbeam_tree(workload):
    kind = hornbeam.DecisionTreeClassifier if workload.classify else hornbeam.DecisionTreeRegressor
    return estimator_entrant(kind(**workload.limits), workload)


def scikit_learn_tree(workload):
    kind = sk.DecisionTreeClassifier if workload.classify else sk.DecisionTreeRegressor
    return estimator_entrant(kind(random_state=0, **workload.limits), workload, ordinal_codes)


def ydf_entrant(learner_name, workload, **settings):
    import ydf

    def as_columns(X):
        frame = pd.DataFrame(X).rename(columns=lambda name: f"x{name}")
        return {
            name: values.to_numpy("S") if values.dtype == "category" else values.to_numpy(np.float32)
            for name, values in frame.items()
        }

    ydf.verbose(0)
    learner = getattr(ydf, learner_name)(
        label="y",
        task=ydf.Task.CLASSIFICATION if workload.classify else ydf.Task.REGRESSION,
        # YDF counts the root as depth 1.
        max_depth=workload.limits.get("max_depth", -2) + 1,
        min_examples=workload.limits.get("min_samples_leaf", 1),
        **settings,
    )
    table, test = as_columns(workload.X) | {"y": workload.y}, as_columns(workload.X_test)

    def predict(model):
        answers = model.predict(test)
        if not workload.classify:
            return answers
        return np.array(model.label_classes(), int)[
            answers.argmax(axis=1) if answers.ndim == 2 else 1 * (answers > 0.5)
        ]

    return Entrant(lambda: learner.train(table), predict, lambda model: (model.num_nodes() + model.num_trees()) // 2)


def ydf_tree(workload):
    return ydf_entrant("CartLearner", workload, validation_ratio=0.0)


def lightgbm_tree(workload):
    import lightgbm

    depth = workload.limits["max_depth"]
    kind = lightgbm.LGBMClassifier if workload.classify else lightgbm.LGBMRegressor
    estimator = kind(
        n_estimators=1, learning_rate=1, max_depth=depth, num_leaves=2**depth, min_child_samples=1, verbose=-1
    )
    return estimator_entrant(
        estimator, workload, leaves=lambda model: model.booster_.dump_model()["tree_info"][0]["num_leaves"]
    )


def xgboost_tree(workload):
    import xgboost

    kind = xgboost.XGBClassifier if workload.classify else xgboost.XGBRegressor
    estimator = kind(
        n_estimators=1,
        learning_rate=1,
        max_depth=workload.limits["max_depth"],
        reg_lambda=0,
        min_child_weight=0,
        enable_categorical=True,
    )
    return estimator_entrant(estimator, workload, leaves=lambda model: model.get_booster().get_dump()[0].count("leaf="))


def tree_entrants(workload):
    """Hornbeam, scikit-learn, then the other peers that are installed. The binned ones need a depth limit."""
    optional = {"YDF": ("ydf", ydf_tree)}
    if "max_depth" in workload.limits:
        optional |= {"LightGBM": ("lightgbm", lightgbm_tree), "XGBoost": ("xgboost", xgboost_tree)}
    makers = {name: make for name, (module, make) in optional.items() if find_spec(module)}
    return {
        name: make(workload)
        for name, make in ({"hornbeam": hornbeam_tree, "scikit-learn": scikit_learn_tree} | makers).items()
    }
