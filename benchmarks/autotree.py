"""AutoTree on public tables: scores and sizes beside other trees, time beside a grid search, and time by rows."""

import time

import numpy as np
import polars as pl
from sklearn import tree as theirs
from sklearn.model_selection import GridSearchCV, KFold

import hornbeam
from benchmarks.accuracy import print_means, recorded_folds, results_by_task
from benchmarks.timing import duration, print_table, times
from benchmarks.workloads import corpus_tables, synthetic_classes

BUDGETS = (8, 16)
AUTO = hornbeam.AutoTreeClassifier, hornbeam.AutoTreeRegressor
CART = hornbeam.DecisionTreeClassifier, hornbeam.DecisionTreeRegressor
THEIRS = theirs.DecisionTreeClassifier, theirs.DecisionTreeRegressor


def one_hot(X):
    return X.to_dummies(X.select(pl.col(pl.String)).columns).to_numpy() if pl.String in X.dtypes else X.to_numpy()


def grid_search(kind, X, y):
    """The search behind `sklearn_ccp`: alphas that are geometric in rank along the pruning path."""
    alphas = np.unique(kind(random_state=0).cost_complexity_pruning_path(X, y).ccp_alphas.clip(0))[::-1]
    ranks = np.unique(np.geomspace(1, len(alphas), 6 if len(y) >= 4500 else 12).round().astype(int)) - 1
    folds = KFold(5, shuffle=True, random_state=0)
    return GridSearchCV(kind(random_state=0), {"ccp_alpha": alphas[ranks]}, cv=folds).fit(X, y)


def seconds(call, *arguments):
    """By the clock, and of CPU."""
    start = np.array([time.perf_counter(), time.process_time()])
    call(*arguments)
    return [time.perf_counter(), time.process_time()] - start


def scores():
    learners = {"AutoTree": (*AUTO, {})} | {f"AutoTree, {n} leaves": (*AUTO, {"max_leaf_nodes": n}) for n in BUDGETS}
    tasks = results_by_task(learners)
    for name, classify, X, y in corpus_tables():
        for budget in BUDGETS if name in tasks[classify] else ():
            matrix, peer = one_hot(X), THEIRS[not classify](max_leaf_nodes=budget, random_state=0)
            results = [
                (peer.fit(matrix[training], y[training]).score(matrix[test], y[test]), peer.get_n_leaves())
                for training, test in recorded_folds(len(y))
            ]
            score, leaves = np.mean(results, axis=0)
            tasks[classify][name][f"scikit-learn, {budget} leaves"] = {"score": score, "leaves": leaves}
    limited = [f"{program}, {budget} leaves" for budget in BUDGETS for program in ("AutoTree", "scikit-learn")]
    print_means(tasks, ["AutoTree", "sklearn_ccp", "c50", *limited])
    return {name for tables in tasks.values() for name in tables}


def first_folds(names):
    """Time, and the log loss of classes, on each table's first fold."""
    ours, search, losses = np.zeros(2), np.zeros(2), []
    for name, classify, X, y in corpus_tables():
        if name not in names:
            continue
        training, test = recorded_folds(len(y))[0]
        auto = AUTO[not classify]()
        ours += seconds(auto.fit, X[training], y[training])
        search += seconds(grid_search, THEIRS[not classify], one_hot(X)[training], y[training])
        if classify:
            known = test[np.isin(y[test], auto.classes_)]
            trees = auto, CART[0](prune="cv").fit(X[training], y[training])
            losses.append(
                [hornbeam.metrics.log_loss(y[known], one.predict_proba(X[known]), labels=one.classes_) for one in trees]
            )
    if losses:
        clocks = zip(("clock", "CPU"), ours, search, strict=True)
        rows = [[clock, duration(own), duration(other), times(other / own)] for clock, own, other in clocks]
        print_table("Fitting every table once", ["time", "AutoTree", "grid search", "ratio"], rows)
        row = [*np.mean(losses, axis=0).round(3), sum(own <= other for own, other in losses), len(losses)]
        print_table("Mean log loss", ["AutoTree", "CART, prune='cv'", "no worse on", "tables"], [row], left=0)


def scaling():
    rows = []
    for n_rows in (10_000, 100_000, 1_000_000):
        workload, auto = synthetic_classes("rows", n_rows), AUTO[0]()
        spent = duration(seconds(auto.fit, workload.X, workload.y)[0])
        rows.append([f"{n_rows:,}", spent, auto.get_n_leaves(), f"{workload.score(auto.predict(workload.X_test)):.4f}"])
    print_table("20 columns, two classes", ["rows", "time", "leaves", "accuracy"], rows)


def main():
    first_folds(scores())
    scaling()
