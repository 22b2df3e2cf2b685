"""AutoTree's scores and sizes on the folds of the recorded baselines, and the time of the default `hornbeam fit`.

`python -m benchmarks autotree` runs every part. `python -m benchmarks.autotree PART...` runs some of them: events,
corpus, others, command, or million, which is not in the whole run.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import polars as pl
from joblib import Parallel, delayed
from sklearn import datasets, metrics
from sklearn import tree as theirs
from sklearn.model_selection import GridSearchCV

import hornbeam
from benchmarks.accuracy import recorded_folds
from benchmarks.timing import duration, print_table, times
from benchmarks.workloads import data_file, synthetic_classes
from tests.corpus import read_corpus_table

SIZES = {"compact": {}, "best": {"size": "best"}}
BUDGETS = {f"max_leaf_nodes={count}": {"max_leaf_nodes": count} for count in (8, 16)}
SCRIPT = """
import sys, pandas, sklearn.tree
table = pandas.read_csv(sys.argv[1])
sklearn.tree.DecisionTreeClassifier().fit(table.drop(columns="y"), table["y"])
"""


def auto(classify, **settings):
    return (hornbeam.AutoTreeClassifier if classify else hornbeam.AutoTreeRegressor)(n_jobs=1, **settings)


def five_fold(estimator, X, y):
    """Means over the folds. With two classes, they include the AUC and the log loss, clipped as in the baselines."""
    results = []
    for training, test in recorded_folds(len(y)):
        fitted = estimator.fit(X[training], y[training])
        leaves = getattr(fitted, "best_estimator_", fitted).get_n_leaves()
        answers = fitted.predict(X[test])
        score = metrics.accuracy_score if hasattr(fitted, "classes_") else metrics.r2_score
        results.append({"score": score(y[test], answers), "leaves": leaves})
        if len(getattr(fitted, "classes_", ())) == 2:
            is_second, likely = y[test] == fitted.classes_[1], fitted.predict_proba(X[test])[:, 1]
            results[-1]["auc"] = metrics.roc_auc_score(is_second, likely)
            results[-1]["log_loss"] = metrics.log_loss(is_second, likely.clip(0.001, 0.999))
    return {key: np.mean([result[key] for result in results]) for key in results[0]}


def results_in(folder, learners):
    """By task and table: the results of AutoTree under each of the `learners`' settings, and the recorded ones."""
    path = data_file(folder, "baselines.json")
    if path is None:
        return {}
    recorded, index = (json.loads(path.with_name(name).read_bytes()) for name in ("baselines.json", "index.json"))

    def on_table(name):
        X, y = read_corpus_table(path.parent, index[name])
        classify = index[name]["task"] == "classification"
        return {title: five_fold(auto(classify, **settings), X, y) for title, settings in learners.items()}

    names, tasks = [name for name in index if name in recorded], {}
    for name, ours in zip(names, Parallel(-1)(delayed(on_table)(name) for name in names), strict=True):
        tasks.setdefault(index[name]["task"], {})[name] = ours | recorded[name]
    return tasks


def print_means(title, tables, programs, columns):
    rows = []
    for program in programs:
        results = [table[program] for table in tables.values() if next(iter(columns)) in table.get(program, {})]
        if results:
            means = [f"{np.mean([result[key] for result in results]):.4f}" for key in columns]
            leaves = f"{geometric_mean(result['leaves'] for result in results):.1f}" if results[0]["leaves"] else ""
            rows.append([program, len(results), *means, leaves])
    print_table(title, ["program", "tables", *columns.values(), "leaves, geometric mean"], rows)


def events():
    for tables in results_in("events", SIZES | BUDGETS).values():
        programs = [*SIZES, *BUDGETS, "shrunk_16", "sklearn_tuned", "ctree", "rpart", "ceiling"]
        print_means("Rare events", tables, programs, {"auc": "ROC AUC", "log_loss": "log loss"})
        rows = []
        for name, table in tables.items():
            ours, lead = table["compact"], table["compact"]["auc"] - table["shrunk_16"]["auc"]
            rows.append([name, f"{ours['auc']:.4f}", f"{lead:+.4f}", f"{ours['leaves']:.1f}"])
        print_table("The compact tree, by table", ["table", "ROC AUC", "over shrunk_16", "leaves"], rows)


def corpus():
    for task, tables in results_in("corpus", SIZES).items():
        heading = "accuracy" if task == "classification" else "R²"
        print_means(task.capitalize(), tables, [*SIZES, "sklearn_ccp", "c50"], {"score": heading})


def other_tables():
    """Tables on which no constant was chosen, each with the score that suits it."""
    for name, score in (("breast_cancer", "auc"), ("digits", "score"), ("diabetes", "score")):
        yield name, name != "diabetes", score, *getattr(datasets, f"load_{name}")(return_X_y=True)
    rare = datasets.make_classification(8000, 15, n_informative=6, weights=[0.95], class_sep=0.6, random_state=1)
    yield "made-up event", True, "auc", *rare
    yield "friedman1", False, "score", *datasets.make_friedman1(3000, noise=2.0, random_state=1)


def others():
    """Beside a scikit-learn tree whose size and least leaf are tuned."""

    def on_table(name, classify, score, X, y):
        peer = theirs.DecisionTreeClassifier(criterion="entropy") if classify else theirs.DecisionTreeRegressor()
        grid = {"max_leaf_nodes": [8, 16, 32, 64, 256], "min_samples_leaf": [1, 5, 20], "random_state": [0]}
        tuned = GridSearchCV(peer, grid, cv=3, scoring="roc_auc" if score == "auc" else None)
        results = [five_fold(one, X, y) for one in (auto(classify), auto(classify, size="best"), tuned)]
        heading = "ROC AUC" if score == "auc" else "accuracy" if classify else "R²"
        return [name, heading, *(f"{result[score]:.3f} ({result['leaves']:.0f})" for result in results)]

    rows = Parallel(-1)(delayed(on_table)(*table) for table in other_tables())
    print_table("Other tables: score (leaves)", ["table", "score", *SIZES, "scikit-learn, tuned"], rows, left=2)


def seconds(*arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def command(sizes=(5000, 100_000)):
    """The whole command with its scores, beside a script that reads the file with pandas and fits one tree."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for n_rows in sizes:
            workload = synthetic_classes("rows", n_rows)
            pl.DataFrame(workload.X).with_columns(y=workload.y).write_csv(path, float_precision=5)
            ours = min(seconds("-m", "hornbeam", "fit", path) for _ in range(2))
            script = seconds("-c", SCRIPT, path)
            rows.append([f"{n_rows:,}", duration(ours), duration(script), times(script / ours)])
    print_table("The default fit, 20 columns", ["rows", "hornbeam fit", "the script", "ratio"], rows)


PARTS = {"events": events, "corpus": corpus, "others": others, "command": command}


def main():
    for part in PARTS.values():
        part()


if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        (PARTS | {"million": lambda: command([1_000_000])})[name]()
