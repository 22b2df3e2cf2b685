"""What was understood of a training table, in a few lines or as JSON."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hornbeam.data.repeats import count_copies
from hornbeam.data.schema import Kind, Schema
from hornbeam.language import as_paragraph, joined, tr, tr_later, tr_plural
from hornbeam.tables.targets import label_names
from hornbeam.workflow.dataset.roles import ColumnRoles

_COLUMNS_LISTED = 30
_CLASSES_LISTED = 6
_LINES = {
    Kind.NUMBER: tr_later("Numbers: {columns}"),
    Kind.BOOLEAN: tr_later("True or false: {columns}"),
    Kind.DATE: tr_later("Dates: {columns}"),
    Kind.ORDERED: tr_later("Ordered categories: {columns}"),
    Kind.CATEGORY: tr_later("Categories: {columns}"),
}
_DURATIONS = tr_later("Times, in seconds: {columns}")
_ID_NUMBERS = tr_later("Left out as identifiers (row or ID numbers): {columns}. --use COLUMN keeps one.")
_ID_TEXT = tr_later("Left out as identifiers (text that hardly repeats): {columns}. --use COLUMN keeps one.")


@dataclass(frozen=True, eq=False)
class Summary:
    """The size of a training table, its target, and the kind and role of each column."""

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
        """Either "classification" or "regression"."""
        return "regression" if self.classes is None else "classification"

    def lines(self) -> Iterator[str]:
        """The notices that open a fit."""
        yield tr_plural(
            "Read {count} row from {source}.", "Read {count} rows from {source}.", self.n_rows, source=self.source
        )
        yield self._target_line()
        yield from self._column_lines()
        yield from self._role_lines()
        if self.repeats is not None:
            yield tr(
                "{count} of the {total} rows repeat an earlier row. Copies stay together in one fold and one bag, so "
                "that they do not flatter the scores.",
                count=f"{count_copies(self.repeats):,}",
                total=f"{self.n_rows:,}",
            )

    def to_dict(self) -> dict[str, object]:
        """Strict JSON."""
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

    def _target_line(self) -> str:
        target, reason = self.roles.target, self.task_reason
        if self.classes is None:
            return tr("Target: {target}. Task: regression ({reason}).", target=target, reason=reason)
        return tr_plural(
            "Target: {target}. Task: classification ({reason}), with {count} class: {classes}.",
            "Target: {target}. Task: classification ({reason}), with {count} classes: {classes}.",
            len(self.classes),
            target=target,
            reason=reason,
            classes=listed(label_names(self.classes), _CLASSES_LISTED),
        )

    def _column_lines(self) -> Iterator[str]:
        features, identifiers = defaultdict(list), defaultdict(list)
        for column in self.schema.columns:
            if column.kind is Kind.IDENTIFIER:
                identifiers[_ID_NUMBERS if column.name in self.id_numbers else _ID_TEXT].append(column.name)
            else:
                features[_DURATIONS if column.is_duration else _LINES[column.kind]].append(column.name)
        for line, names in (features | identifiers).items():
            yield tr(line, columns=listed(names, _COLUMNS_LISTED))

    def _role_lines(self) -> Iterator[str]:
        roles, sentences = self.roles, []
        if roles.ignored:
            sentences.append(tr("Ignored: {columns}.", columns=joined(roles.ignored)))
        if roles.weight:
            sentences.append(tr("Weights: {column}.", column=roles.weight))
        if roles.group:
            sentences.append(tr("Groups: {column}.", column=roles.group))
        if sentences:
            yield as_paragraph(sentences)
        if roles.time in self.schema.names:
            yield tr("Time: {column}. It orders the folds, and is a feature too.", column=roles.time)
        elif roles.time is not None:
            yield tr(
                "Time: {column}. It orders the folds, and is left out of the features unless --use names it.",
                column=roles.time,
            )


def listed(names: Sequence[str], most: int) -> str:
    """The first names, and a count of the rest."""
    if len(names) <= most:
        return joined(names)
    return tr("{names} and {count} more", names=joined(names[:most]), count=f"{len(names) - most:,}")
