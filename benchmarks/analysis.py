"""Grid search, permutation importance and SHAP values."""

from functools import partial
from importlib.util import find_spec

from sklearn import ensemble, inspection, tree
from sklearn.model_selection import GridSearchCV

import hornbeam
from benchmarks.timing import print_table, race
from benchmarks.workloads import synthetic_classes, synthetic_numbers

GRID = {"max_depth": [4, 6, 8, 12, 16, None], "ccp_alpha": [0, 1e-4, 3e-4, 1e-3, 3e-3], "min_samples_leaf": [1, 5]}


def main():
    workload = synthetic_classes("search", 10_000)
    searches = (
        hornbeam.TreeSearchCV(hornbeam.DecisionTreeClassifier(), GRID),
        GridSearchCV(tree.DecisionTreeClassifier(), GRID, n_jobs=2),
    )
    rows = [["60 points, 5 folds, 10,000 x 20", *race(*(partial(one.fit, workload.X, workload.y) for one in searches))]]

    numbers = synthetic_numbers("numbers", 10_000)
    for title, data, name, module, settings in (
        ("tree", workload, "DecisionTreeClassifier", tree, {}),
        ("tree of depth 4", workload, "DecisionTreeClassifier", tree, {"max_depth": 4}),
        ("forest", workload, "RandomForestClassifier", ensemble, {"n_jobs": 2}),
        ("regression forest of depth 8", numbers, "RandomForestRegressor", ensemble, {"n_jobs": 2, "max_depth": 8}),
    ):
        ours, theirs = (getattr(home, name)(**settings).fit(data.X, data.y) for home in (hornbeam, module))
        X, y = data.X_test[:2000], data.y_test[:2000]
        calls = (
            partial(hornbeam.permutation_importance, ours, X, y),
            partial(inspection.permutation_importance, theirs, X, y),
        )
        rows.append([f"permutation importance, {title}, 2,000 rows", *race(*calls)])
        if find_spec("shap"):
            import shap

            X = X[: 200 if module is ensemble else 2000]
            calls = (
                partial(hornbeam.shap_values, ours, X),
                partial(shap.TreeExplainer(theirs).shap_values, X, check_additivity=False),
            )
            rows.append([f"SHAP values, {title}, {len(X):,} rows", *race(*calls)])
    print_table("Beside GridSearchCV, scikit-learn and shap", ["job", "hornbeam", "peer", "speed-up"], rows)
