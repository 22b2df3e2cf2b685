"""Five-fold scores on public tables, beside the recorded scores of other programs on the same folds."""

import json
from statistics import geometric_mean

import numpy as np

import hornbeam
from benchmarks.timing import print_table
from benchmarks.workloads import corpus_tables, data_file

# Each has a classifier, a regressor or None, and settings.
LEARNERS = {
    "CART, prune='cv'": (hornbeam.DecisionTreeClassifier, hornbeam.DecisionTreeRegressor, {"prune": "cv"}),
    "C4.5": (hornbeam.C45Classifier, None, {}),
    "forest": (hornbeam.RandomForestClassifier, hornbeam.RandomForestRegressor, {"random_state": 0}),
}
RECORDED = ["sklearn_ccp", "rpart_xerror", "j48", "c50", "sklearn_rf100"]


def recorded_folds(n_rows):
    fold = np.random.RandomState(0).permutation(n_rows) % 5
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(5)]


def five_fold(estimator, X, y):
    scores, leaves = [], []
    for training, test in recorded_folds(len(y)):
        scores.append(estimator.fit(X[training], y[training]).score(X[test], y[test]))
        leaves.append(
            np.mean([np.count_nonzero((tree.n_children == 0) & (tree.weight > 0)) for tree in estimator.model_.trees])
        )
    return {"score": np.mean(scores), "leaves": np.mean(leaves)}


def results_by_task(learners):
    """For classification, then regression: by table, each program's score and leaves."""
    path = data_file("corpus", "baselines.json")
    recorded = json.loads(path.read_text(encoding="utf-8")) if path else {}
    tasks = {True: {}, False: {}}
    for name, classify, X, y in corpus_tables():
        if name in recorded:
            kinds = {title: (kinds[not classify], settings) for title, (*kinds, settings) in learners.items()}
            ours = {title: five_fold(kind(**settings), X, y) for title, (kind, settings) in kinds.items() if kind}
            tasks[classify][name] = ours | recorded[name]
    return tasks


def print_means(tasks, programs):
    for classify, tables in tasks.items():
        rows = []
        for program in programs:
            results = [table[program] for table in tables.values() if "score" in table.get(program, {})]
            if results:
                score, leaves = (
                    np.mean([one["score"] for one in results]),
                    geometric_mean(one["leaves"] for one in results),
                )
                rows.append([program, len(results), f"{score:.4f}", f"{leaves:.1f}"])
        header = ["program", "tables", "mean accuracy" if classify else "mean R²", "leaves, geometric mean"]
        print_table("Classification" if classify else "Regression", header, rows)


def main():
    print_means(results_by_task(LEARNERS), [*LEARNERS, *RECORDED])
