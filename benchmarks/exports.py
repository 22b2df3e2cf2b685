"""Writing each export of small and large models, beside the usual converter for scikit-learn's model of that size.

The time and the size for one node should not grow with the model.
"""

import tempfile
from functools import partial
from pathlib import Path

import m2cgen
import nyoka
import skl2onnx
from sklearn import ensemble, tree
from sklearn.datasets import make_classification
from sklearn.pipeline import Pipeline

import hornbeam
from benchmarks.timing import best_time, duration, print_table, times
from hornbeam import export_pmml


def peer_pmml(model):
    with tempfile.TemporaryDirectory() as folder:
        names = [f"x{position}" for position in range(model.n_features_in_)]
        nyoka.skl_to_pmml(Pipeline([("model", model)]), names, "y", str(Path(folder, "model.pmml")))


def main():
    X, y = make_classification(30_000, 20, n_informative=12, flip_y=0.2, random_state=0)
    pairs = {
        f"tree of {leaves:,} leaves": [
            library.DecisionTreeClassifier(max_leaf_nodes=leaves).fit(X, y) for library in (hornbeam, tree)
        ]
        for leaves in (20, 3000)
    }
    pairs["forest of 50 trees"] = [
        library.RandomForestClassifier(50, max_leaf_nodes=100, random_state=0).fit(X[:5000], y[:5000])
        for library in (hornbeam, ensemble)
    ]
    exports = {
        "rules": (hornbeam.export_rules, None, None),
        **{
            f"SQL, {dialect}": (partial(hornbeam.export_sql, dialect=dialect), None, None)
            for dialect in ("sqlite", "mysql", "spark")
        },
        "Python": (hornbeam.export_python, "m2cgen", m2cgen.export_to_python),
        "PMML": (export_pmml, "nyoka", peer_pmml),
        "ONNX": (
            lambda model: hornbeam.export_onnx(model).SerializeToString(),
            "skl2onnx",
            lambda model: skl2onnx.to_onnx(model, X[:1]).SerializeToString(),
        ),
    }
    rows = []
    for name, (export, peer, convert) in exports.items():
        for size, (ours, theirs) in pairs.items():
            seconds, result = best_time(partial(export, ours), repeats=0)
            nodes = sum(member.n_nodes for member in ours.model_.trees)
            row = [name, size, duration(seconds), duration(seconds / nodes), len(result) // nodes]
            if peer:
                other, _ = best_time(partial(convert, theirs), repeats=0)
                row += [peer, duration(other), times(other / seconds)]
            rows.append(row)
    header = ["export", "model", "time", "time a node", "bytes a node", "peer", "peer's time", "ratio"]
    print_table("Exports", header, rows, left=2)
