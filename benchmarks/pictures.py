"""Pictures beside scikit-learn's, and what a report adds to fit: python -m benchmarks.pictures"""

import io
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import imread
from sklearn import tree as theirs
from sklearn.datasets import make_classification

import hornbeam as ours
from benchmarks.timing import best_time, duration, print_table, times
from benchmarks.workloads import data_file

_LEAVES, _INCHES = 100, (40, 12)


def plotted(plot_tree, model, file_type, inches=_INCHES, **options):
    """From the fitted model to a file's bytes."""
    figure = FigureCanvasAgg(Figure(figsize=inches)).figure
    plot_tree(model, ax=figure.add_subplot(), filled=True, **options)
    figure.savefig(io.BytesIO(), format=file_type)


def pictures():
    X, y = make_classification(20_000, 20, n_informative=12, flip_y=0.03, random_state=0)
    own, other = (library.DecisionTreeClassifier(max_leaf_nodes=_LEAVES).fit(X, y) for library in (ours, theirs))
    peer = {kind: best_time(partial(plotted, theirs.plot_tree, other, kind))[0] for kind in ("svg", "png")}
    height, width, _ = imread(io.BytesIO(ours.export_png(own, max_leaves=None))).shape
    peer["as large"] = best_time(partial(plotted, theirs.plot_tree, other, "png", (width / 100, height / 100)))[0]
    peer["dot"] = best_time(partial(theirs.export_graphviz, other, filled=True))[0]
    calls = [
        ("export_svg", "svg", partial(ours.export_svg, own)),
        (f"export_png, both {width} by {height}", "as large", partial(ours.export_png, own)),
        ("plot_tree to SVG", "svg", partial(plotted, ours.plot_tree, own, "svg")),
        ("plot_tree to PNG", "png", partial(plotted, ours.plot_tree, own, "png")),
        ("export_graphviz", "dot", partial(ours.export_graphviz, own)),
    ]
    rows = []
    for name, kind, call in calls:
        seconds = best_time(partial(call, max_leaves=None))[0]
        rows.append([name, duration(seconds), duration(peer[kind]), times(peer[kind] / seconds)])
    title = f"A picture of all {_LEAVES} leaves, beside scikit-learn's plot_tree or export_graphviz"
    print_table(title, ["", "hornbeam", "scikit-learn", "speed"], rows)


def reports():
    if not (adult := data_file("corpus", "adult.csv.gz")):
        return
    rows = []
    with TemporaryDirectory() as folder:
        report = Path(folder, "report.html")
        for name, options in (
            ("default", []),
            ("cart", ["--algorithm", "cart"]),
            ("cart, unpruned", ["--algorithm", "cart", "--set", "prune=none"]),
            *((name, ["--algorithm", name]) for name in ("c45", "forest")),
        ):
            command = [sys.executable, "-m", "hornbeam", "fit", adult, *options]
            plain, reported = (
                best_time(partial(subprocess.run, command + more, check=True, capture_output=True))[0]
                for more in ([], ["--report", report])
            )
            size = f"{report.stat().st_size / 1e3:,.0f} kB"
            rows.append([name, duration(plain), duration(reported), duration(max(reported - plain, 0)), size])
    print_table("hornbeam fit on adult, as a whole process", ["", "fit", "with --report", "added", "file"], rows)


def main():
    pictures()
    reports()
