"""Extremely randomized trees: one tree, and a forest."""

from functools import partial

from sklearn import ensemble, tree

import hornbeam
from benchmarks.peers import estimator_entrant
from benchmarks.timing import print_table
from benchmarks.trees import prediction_row, race_fits
from benchmarks.workloads import ordinal_codes

N_TREES = 20


def count_leaves(model):
    return sum(member.get_n_leaves() for member in getattr(model, "estimators_", [model]))


def entrants(their_module, stem, workload, **settings):
    name = stem + ("Classifier" if workload.classify else "Regressor")
    ours, theirs = (
        getattr(module, name)(random_state=0, **settings, **workload.limits) for module in (hornbeam, their_module)
    )
    return {
        "hornbeam": estimator_entrant(ours, workload, leaves=count_leaves),
        "scikit-learn": estimator_entrant(theirs, workload, ordinal_codes, count_leaves),
    }


def main():
    for title, entrants_for in (
        ("Fitting one extra-tree", partial(entrants, tree, "ExtraTree")),
        (f"Fitting {N_TREES} extra-trees", partial(entrants, ensemble, "ExtraTrees", n_estimators=N_TREES, n_jobs=-1)),
    ):
        fitted = race_fits(title, entrants_for, repeats=0)
        rows = [prediction_row(workload, models, workload.X_test) for workload, _, models in fitted]
        print_table("Predicting", ["workload", "rows", "hornbeam", "scikit-learn", "speed-up"], rows)
