"""Writing exports of trees of three sizes. The time and size for one node should not grow."""

from functools import partial

from sklearn.datasets import make_classification

import hornbeam
from benchmarks.timing import best_time, duration, print_table


def main():
    X, y = make_classification(100_000, 20, n_informative=12, flip_y=0.2, random_state=0)
    models = [hornbeam.DecisionTreeClassifier(max_leaf_nodes=leaves).fit(X, y) for leaves in (100, 1000, 10_000)]
    exports = {
        "rules": hornbeam.export_rules,
        "SQL": hornbeam.export_sql,
        "Python": hornbeam.export_python,
        "ONNX": lambda model: hornbeam.export_onnx(model).SerializeToString(),
    }
    rows = []
    for name, export in exports.items():
        for model in models:
            seconds, result = best_time(partial(export, model))
            nodes = model.model_.trees[0].n_nodes
            rows.append([name, f"{nodes:,}", duration(seconds), duration(seconds / nodes), len(result) // nodes])
    print_table("Exports", ["export", "nodes", "time", "time a node", "bytes a node"], rows)
