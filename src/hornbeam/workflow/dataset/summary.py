"""What was understood of a training table, in a few lines or as JSON."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hornbeam.data.repeats import count_copies
from hornbeam.data.schema import Column, Kind, Schema
from hornbeam.tables.targets import label_names
from hornbeam.views.wording import counted
from hornbeam.workflow.dataset.roles import ColumnRoles

_COLUMNS_LISTED = 30
_CLASSES_LISTED = 6
_HEADINGS = {
    Kind.NUMBER: "Numbers",
    Kind.BOOLEAN: "True or false",
    Kind.DATE: "Dates",
    Kind.ORDERED: "Ordered categories",
    Kind.CATEGORY: "Categories",
}


@dataclass(frozen=True, eq=False)
class Summary:
    source: str  # what messages call the table
    n_rows: int
    n_without_target: int
    roles: ColumnRoles
    task_reason: str
    classes: np.ndarray | None
    schema: Schema
    id_numbers: tuple[str, ...]  # the identifiers that are not text
    repeats: np.ndarray | None = None  # as in Folding

    @property
    def task(self) -> str:
        return "regression" if self.classes is None else "classification"

    def lines(self) -> Iterator[str]:
        yield f"Read {counted(self.n_rows, 'row', 'rows')} from {self.source}."
        target = f"Target: {self.roles.target}. Task: {self.task} ({self.task_reason})"
        if self.classes is not None:
            names = listed(label_names(self.classes), _CLASSES_LISTED)
            target += f", with {counted(len(self.classes), 'class', 'classes')}: {names}"
        yield f"{target}."
        yield from self._column_lines()
        yield from self._role_lines()
        if self.repeats is not None:
            yield (
                f"{count_copies(self.repeats):,} of the {self.n_rows:,} rows repeat an earlier row. "
                "Copies stay together in one fold and one bag, so that they do not flatter the scores."
            )

    def to_dict(self) -> dict[str, object]:
        return {
            "rows": self.n_rows,
            "rows_without_target": self.n_without_target,
            "target": self.roles.target,
            "task": self.task,
            "classes": None if self.classes is None else self.classes.tolist(),
            "columns": {column.name: column.kind.value for column in self.schema.columns},
            "ignored": list(self.roles.ignored),
            "weight": self.roles.weight,
            "group": self.roles.group,
            "time": self.roles.time,
        }

    def _column_lines(self) -> Iterator[str]:
        features, identifiers = defaultdict(list), defaultdict(list)
        for column in self.schema.columns:
            if column.kind is not Kind.IDENTIFIER:
                features[_heading(column)].append(column.name)
            elif column.name in self.id_numbers:
                identifiers["row or ID numbers"].append(column.name)
            else:
                identifiers["text that hardly repeats"].append(column.name)
        for heading, names in features.items():
            yield f"{heading}: {listed(names, _COLUMNS_LISTED)}"
        for kind, names in identifiers.items():
            yield f"Left out as identifiers ({kind}): {listed(names, _COLUMNS_LISTED)}. --use COLUMN keeps one."

    def _role_lines(self) -> Iterator[str]:
        roles = self.roles
        named = {"Ignored": ", ".join(roles.ignored), "Weights": roles.weight, "Groups": roles.group}
        if given := [f"{role}: {name}." for role, name in named.items() if name]:
            yield " ".join(given)
        if roles.time in self.schema.names:
            yield f"Time: {roles.time}. It orders the folds, and is a feature too."
        elif roles.time is not None:
            yield f"Time: {roles.time}. It orders the folds, and is left out of the features unless --use names it."


def listed(names: Sequence[str], most: int) -> str:
    text = ", ".join(names[:most])
    return text if len(names) <= most else f"{text} and {len(names) - most:,} more"


def _heading(column: Column) -> str:
    return "Times, in seconds" if column.is_duration else _HEADINGS[column.kind]
