"""Runs Weka and rpart on the tables of `generate.py`, and writes their results beside this file.

apt-get install --no-install-recommends default-jdk-headless weka r-cran-rpart
python -m tests.references.record
"""

import json
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from tests.references.cases import FOLDER, fold_numbers, probe_rows, training_rows
from tests.references.generate import chosen_cases

WEKA = ["java", "-cp", "/usr/share/java/weka.jar", FOLDER / "RecordWeka.java"]
RPART = ["Rscript", FOLDER / "record_rpart.R"]


def _arff(rows, training):
    lines = ["@relation table"]
    for column in training:
        levels = ",".join(column.cast(pl.String).drop_nulls().unique().sort())
        lines.append(f"@attribute {column.name} " + ("numeric" if column.dtype == pl.Float64 else f"{{{levels}}}"))
    return "\n".join([*lines, "@data", rows.write_csv(include_header=False, null_value="?")])


def _write_for_weka(case, folder, command):
    X, y, _ = training_rows(case)
    training = X.with_columns(label=pl.Series(y))
    (folder / "training.arff").write_text(_arff(training, training))
    (folder / "probes.arff").write_text(_arff(probe_rows(case).with_columns(label=None), training))
    (folder / "command").write_text(command)


def _write_for_id3(case, folder):
    _write_for_weka(case, folder, "weka.classifiers.trees.Id3")


def _write_for_j48(case, folder):
    """What the settings leave out is left to J48's defaults."""
    settings, options = case["settings"], []
    if "min_samples_leaf" in settings:
        options.append(f"-M {settings['min_samples_leaf']}")
    if "confidence" in settings:
        options.append(f"-C {settings['confidence']}")
    if not settings.get("subtree_raising", True):
        options.append("-S")
    if not settings.get("prune", True):
        options.append("-U")
    _write_for_weka(case, folder, " ".join(["weka.classifiers.trees.J48", *options]))


def _vector(numbers):
    return f"c({', '.join(map(str, np.ravel(numbers)))})"


def _write_for_rpart(case, folder):
    settings, (X, y, weights) = case["settings"], training_rows(case)
    target = "value" if y.dtype == float else "label"
    X.with_columns(pl.Series(target, y)).write_csv(folder / "training.csv")
    probe_rows(case).write_csv(folder / "probes.csv")

    names = {"cp": "cp", "min_samples_split": "minsplit", "min_samples_leaf": "minbucket", "max_depth": "maxdepth"}
    arguments = [f"{theirs} = {settings[ours]}" for ours, theirs in names.items()]
    arguments.append(f"xval = {_vector(fold_numbers(len(y)) + 1) if 'prune' in settings else 0}")
    if weights is not None:
        arguments.append(f"weights = {_vector(weights)}")
    if target == "label":
        parameters = ['split = "information"' if settings.get("criterion") == "entropy" else 'split = "gini"']
        if costs := settings.get("cost_matrix"):
            parameters.append(f"loss = matrix({_vector(costs)}, {len(costs)}, byrow = TRUE)")
        if factors := settings.get("class_weight"):
            totals = np.array([factors[label] * np.sum(y == label) for label in sorted(factors)])
            parameters.append(f"prior = {_vector(totals)} / {totals.sum()}")
        arguments.append(f"parms = list({', '.join(parameters)})")
    standard_errors = {None: "NULL", "cv": 0, "cv_1se": 1}[settings.get("prune")]
    (folder / "command.R").write_text(
        f"fit <- rpart({target} ~ ., training, {', '.join(arguments)})\nstandard_errors <- {standard_errors}\n"
    )


PROGRAMS = {"id3": (_write_for_id3, WEKA), "j48": (_write_for_j48, WEKA), "rpart": (_write_for_rpart, RPART)}


def _compact(line):
    """A program's result, to nine digits, with each distinct answer listed once."""
    result = json.loads(line, parse_float=lambda text: float(f"{float(text):.9g}"))
    answers = [answer and tuple(answer) for answer in result.pop("answers")]
    distinct = list(dict.fromkeys(answers))
    return result | {"answers": distinct, "answer_by_row": [distinct.index(answer) for answer in answers]}


def with_results(program, cases):
    write, command = PROGRAMS[program]
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(position)) for position in range(len(cases))]
        for case, folder in zip(cases, folders, strict=True):
            folder.mkdir()
            write(case, folder)
        output = subprocess.run([*command, *folders], check=True, stdout=subprocess.PIPE, text=True).stdout
    return [case | {"result": _compact(line)} for case, line in zip(cases, output.splitlines(), strict=True)]


if __name__ == "__main__":
    for program in PROGRAMS:
        lines = [json.dumps(case, separators=(",", ":")) for case in with_results(program, chosen_cases(program))]
        (FOLDER / f"{program}.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")
