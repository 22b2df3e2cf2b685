"""Fitting one tree, and predicting with it."""

from functools import partial

from benchmarks.peers import tree_entrants
from benchmarks.timing import best_time, duration, mean_ratio, print_table, times
from benchmarks.workloads import ordinal_codes, workloads


def race_fits(title, entrants_for, repeats=3):
    """Print each entrant's fit on each workload. Yields each workload with its entrants and their fitted models.

    With `repeats` of 0, a slow peer's only run counts, without a warm-up.
    """
    rows, over_scikit_learn, over_fastest = [], [], []
    for workload in workloads():
        seconds, models = {}, {}
        entrants = entrants_for(workload)
        for name, entrant in entrants.items():
            seconds[name], models[name] = best_time(entrant.fit, 3 if name == "hornbeam" else repeats)
            score = workload.score(entrant.predict(models[name]))
            ratio = "" if name == "hornbeam" else times(seconds[name] / seconds["hornbeam"])
            rows.append(
                [
                    workload.name,
                    name,
                    duration(seconds[name]),
                    ratio,
                    f"{entrant.leaves(models[name]):,}",
                    f"{score:.4f}",
                ]
            )
        ours = seconds.pop("hornbeam")
        over_scikit_learn.append(seconds["scikit-learn"] / ours)
        over_fastest.append(min(seconds.values()) / ours)
        yield workload, entrants, models
    print_table(title, ["workload", "library", "time", "speed-up", "leaves", "test score"], rows, left=2)
    print(
        f"Geometric mean: {mean_ratio(over_scikit_learn)} scikit-learn, {mean_ratio(over_fastest)} the fastest peer. "
        f"Smallest lead: {times(min(over_fastest))}."
    )


def prediction_row(workload, models, X):
    ours = best_time(partial(models["hornbeam"].predict, X))[0]
    theirs = best_time(partial(models["scikit-learn"].predict, ordinal_codes(X)))[0]
    return [workload.name, f"{len(X):,}", duration(ours), duration(theirs), times(theirs / ours)]


def main():
    fitted = race_fits("Fitting one tree", tree_entrants)
    rows = [
        prediction_row(workload, models, X)
        for workload, _, models in fitted
        for X in (workload.X_test, workload.X_test[:1])
    ]
    print_table("Predicting with it", ["workload", "rows", "hornbeam", "scikit-learn", "speed-up"], rows)
