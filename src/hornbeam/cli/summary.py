"""What was understood of a training file, in a few lines or as JSON."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from hornbeam.cli.training_data import TrainingData
from hornbeam.data.schema import Column, Kind
from hornbeam.tables.targets import label_names
from hornbeam.views.wording import counted

_NAMES_LISTED = 30
_HEADINGS = {
    Kind.NUMBER: "Numbers",
    Kind.BOOLEAN: "True or false",
    Kind.DATE: "Dates",
    Kind.ORDERED: "Ordered categories",
    Kind.CATEGORY: "Categories",
}


def summary_lines(data: TrainingData) -> Iterator[str]:
    training = data.training
    yield f"Read {counted(training.n_rows, 'row', 'rows')} from {data.source}."
    if training.classes is None:
        yield f"Target: {training.target_name}. Task: regression ({data.task_reason})."
    else:
        classes = f"{counted(len(training.classes), 'class', 'classes')}: {_listed(label_names(training.classes), 6)}"
        yield f"Target: {training.target_name}. Task: classification ({data.task_reason}), with {classes}."
    by_heading = defaultdict(list)
    for column in training.schema.columns:
        by_heading[_heading(column, data)].append(column.name)
    for heading in sorted(by_heading, key=lambda heading: heading.startswith("Left out")):
        advice = ". --use COLUMN keeps one." if heading.startswith("Left out") else ""
        yield f"{heading}: {_listed(by_heading[heading], _NAMES_LISTED)}{advice}"
    roles = {"Ignored": ", ".join(data.ignored), "Weights": data.weight, "Groups": data.group, "Time": data.time}
    if given := [f"{role}: {name}." for role, name in roles.items() if name]:
        yield " ".join(given)


def summary_fields(data: TrainingData) -> dict[str, Any]:
    training = data.training
    return {
        "rows": training.n_rows,
        "rows_without_target": data.rows_without_target,
        "target": training.target_name,
        "task": "regression" if training.classes is None else "classification",
        "classes": None if training.classes is None else training.classes.tolist(),
        "columns": {column.name: column.kind.value for column in training.schema.columns},
        "ignored": list(data.ignored),
        "weight": data.weight,
        "group": data.group,
        "time": data.time,
    }


def _heading(column: Column, data: TrainingData) -> str:
    if column.kind is Kind.IDENTIFIER:
        what = "row or ID numbers" if column.name in data.row_numbers else "text that hardly repeats"
        return f"Left out as identifiers ({what})"
    return "Times, in seconds" if column.is_duration else _HEADINGS[column.kind]


def _listed(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
