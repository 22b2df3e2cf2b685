"""Forests: fitting, predicting, and the size of a saved one."""

import pickle
import tempfile
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from sklearn import ensemble

import hornbeam
from benchmarks.peers import estimator_entrant, ydf_entrant
from benchmarks.timing import best_time, duration, mean_ratio, print_table, times
from benchmarks.trees import race_fits
from benchmarks.workloads import ordinal_codes

N_TREES = 30


def forest_entrant(module, workload, **options):
    kind = module.RandomForestClassifier if workload.classify else module.RandomForestRegressor
    return estimator_entrant(kind(N_TREES, random_state=0, n_jobs=-1, **workload.limits), workload, **options)


def leaves_in_members(model):
    return sum((member.tree_.node_count + 1) // 2 for member in model.estimators_)


def forest_entrants(workload):
    entrants = {
        "hornbeam": forest_entrant(
            hornbeam, workload, leaves=lambda model: sum(tree.n_leaves for tree in model.model_.trees)
        ),
        "scikit-learn": forest_entrant(ensemble, workload, convert=ordinal_codes, leaves=leaves_in_members),
    }
    if find_spec("sklearnex"):
        from sklearnex import ensemble as accelerated

        entrants["scikit-learn-intelex"] = forest_entrant(
            accelerated, workload, convert=ordinal_codes, leaves=leaves_in_members
        )
    if find_spec("ydf"):
        n_columns = workload.X.shape[1]
        entrants["YDF"] = ydf_entrant(
            "RandomForestLearner",
            workload,
            num_trees=N_TREES,
            num_candidate_attributes=int(n_columns**0.5) if workload.classify else n_columns,
            winner_take_all=False,
            compute_oob_performances=False,
        )
    return entrants


def saved_size(model):
    with tempfile.TemporaryDirectory() as folder:
        hornbeam.save(model, Path(folder, "forest"))
        return Path(folder, "forest").stat().st_size


def main():
    rows, leads = [], []
    for workload, entrants, models in race_fits(f"Fitting {N_TREES} trees", forest_entrants, repeats=0):
        batch = {name: best_time(partial(entrant.predict, models[name]))[0] for name, entrant in entrants.items()}
        ours = batch.pop("hornbeam")
        fastest = min(batch, key=batch.get)
        leads.append(batch[fastest] / ours)
        row = workload.X_test[:1]
        one = best_time(partial(models["hornbeam"].predict, row))[0]
        theirs = best_time(partial(models["scikit-learn"].set_params(n_jobs=1).predict, ordinal_codes(row)))[0]
        share = saved_size(models["hornbeam"]) / len(pickle.dumps(models["scikit-learn"]))
        rows.append(
            [
                workload.name,
                fastest,
                duration(ours),
                times(leads[-1]),
                duration(one),
                times(theirs / one),
                f"{share:.0%}",
            ]
        )
    header = ["workload", "fastest peer", "batch", "speed-up", "one row", "over scikit-learn", "file / pickle"]
    print_table("Predicting and saving", header, rows, left=2)
    print(f"Geometric mean of the batches: {mean_ratio(leads)} the fastest peer.")
