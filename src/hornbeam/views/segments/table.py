"""A tree's leaves as segments, riskiest first."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam.analysis.event import find_event, needed_event
from hornbeam.analysis.segments import NewRows, SegmentStatistics, segment_statistics
from hornbeam.data.encoding import Columns, unseen_levels
from hornbeam.data.labels import check_index, encode_labels, label_positions, listed, numeric_target
from hornbeam.data.matrix import count_rows
from hornbeam.data.schema import Kind, Level
from hornbeam.data.weights import row_weights
from hornbeam.errors import InputError, SettingError
from hornbeam.language import current_language, in_language
from hornbeam.language.choice import check_language
from hornbeam.learners.training import check_length
from hornbeam.metrics.results import json_value
from hornbeam.model.model import Model, model_of
from hornbeam.model.view import TreeView
from hornbeam.views.merged_conditions import Rules
from hornbeam.views.rules import RuleWords
from hornbeam.views.wording import Wording

if TYPE_CHECKING:
    import polars as pl

_COLUMNS = (
    *("node", "rule", "estimate", "rows", "share"),
    *("events", "rate", "rate_low", "rate_high", "lift", "cumulative_share", "capture", "mean", "sd"),
    *("new_rows", "new_share", "new_events", "new_rate", "new_lift", "new_mean", "new_p10", "new_median", "new_p90"),
    "changed",
)
_COUNTS = ("rows", "events", "new_rows", "new_events")


@dataclass(frozen=True, eq=False, repr=False)
class Segments:
    """A row for each leaf of a tree, riskiest first. It prints as a table, and `table["rate"]` is a column.

    Attributes
    ----------
    positive : label or None
        The event class, or None for a model of a number.
    psi : float or None
        The population stability index of the new rows over the segments, or None without new rows.
    unseen : dict
        For each column, the levels in the new rows that training never saw, with their numbers of rows.
    language : str or None
        The language of the rules, the printed table and the workbook. Column names are always English.
    """

    view: TreeView
    event: int | None
    statistics: SegmentStatistics
    unseen: dict[str, dict[Level, int]]
    language: str | None = None
    _rules_by_language: dict[str, list[str]] = field(default_factory=dict, init=False)

    @property
    def positive(self) -> Any:
        """The event class."""
        classes = self.view.model.classes
        return None if classes is None or self.event is None else classes.tolist()[self.event]

    @property
    def psi(self) -> float | None:
        """The population stability index."""
        return self.statistics.psi

    @property
    def columns(self) -> list[str]:
        """The names of the table's columns."""
        return [name for name in _COLUMNS if name == "rule" or name in self.statistics.figures]

    def __len__(self) -> int:
        return len(self.statistics.figures["node"])

    def __getitem__(self, name: str) -> np.ndarray:
        if name == "rule":
            return np.array(self._whole_rules, object)
        column = self.statistics.figures[name]
        return column.astype(np.int64) if name in _COUNTS and not (column % 1).any() else column

    @property
    def _whole_rules(self) -> list[str]:
        language = self.language or current_language()
        if language not in self._rules_by_language:
            self._rules_by_language[language] = self.rules(range(len(self)))
        return self._rules_by_language[language]

    def rules(self, positions: range, max_levels: int | None = None) -> list[str]:
        """The conditions that lead to the segments at these positions, with at most `max_levels` levels in a list."""
        with in_language(self.language):
            words = self._words(max_levels)
            return [str(words.premise(node)) for node in self["node"][positions].tolist()]

    @cached_property
    def _rules(self) -> Rules:
        return Rules(self.view)

    def _words(self, max_levels: int | None = None) -> RuleWords:
        return RuleWords(self._rules, Wording(self.view.model, max_levels=max_levels))

    def to_frame(self) -> "pl.DataFrame":
        """The table as a Polars DataFrame. A figure that has no rows to rest on is null."""
        import polars as pl

        columns = (self._whole_rules if name == "rule" else self[name] for name in self.columns)
        return pl.DataFrame(dict(zip(self.columns, columns, strict=True)), nan_to_null=True)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, with one entry in "segments" for each row of the table."""
        from hornbeam.views.segments.text import notes_on

        columns = (list(map(json_value, self[name].tolist())) for name in self.columns)
        return {
            "positive": json_value(self.positive),
            "segments": [dict(zip(self.columns, row, strict=True)) for row in zip(*columns, strict=True)],
            "psi": self.psi,
            "unseen": {name: {str(level): n for level, n in found.items()} for name, found in self.unseen.items()},
            "notes": notes_on(self),
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a formatted Excel workbook if the name ends in .xlsx, and otherwise the plain table as CSV."""
        from hornbeam.views.segments.workbook import write_segments

        with in_language(self.language):
            write_segments(self, Path(path))

    def __repr__(self) -> str:
        from hornbeam.views.segments.text import segments_text

        with in_language(self.language):
            return "\n".join([segments_text(self), *self._words().notes()])


def segments(
    model: Any,
    X: Any = None,
    y: Any = None,
    positive: Any = None,
    sample_weight: Any = None,
    *,
    tree: int | None = None,
    language: str | None = None,
) -> Segments:
    """List a tree's leaves as segments, riskiest first, and show whether they still hold on new rows.

    Parameters
    ----------
    model : fitted estimator or search
        A tree, or a forest together with `tree`.
    X : table, default=None
        New rows. Their share in each segment then stands beside the training share.
    y : array-like of shape (n_rows,), default=None
        The true classes or numbers of `X`. Each segment's new rate or mean is then compared with the training one.
    positive : label, default=None
        The event class. By default it is the one that the model remembers, or of two classes the one that
        `evaluate` takes. With more classes, it stands against all the others.
    sample_weight : array-like of shape (n_rows,), default=None
        How many rows each row of `X` stands for.
    tree : int, default=None
        The number of one of a forest's trees, counting from 0.
    language : {"en", "zh"}, default=None
        The language of the rules, the printed table and the workbook. By default it is English.

    Returns
    -------
    Segments
        It prints as a table, and has `to_dict()`, `to_frame()`, `save(path)` and, given `X`, `psi` and `unseen`.
    """
    check_language(language)
    fitted = model_of(model)
    if tree is None and len(fitted.trees) > 1:
        raise SettingError(
            f"A forest averages {len(fitted.trees):,} trees, so it has no segments of its own. "
            f"Give the number of a tree, from 0 to {len(fitted.trees) - 1}."
        )
    view = TreeView(fitted, 0 if tree is None else tree)
    if not fitted.classifies and fitted.width > 1:
        raise InputError("Segments need a model of one target, and this one predicts several numbers.")
    has_classes = fitted.classifies and fitted.width > 1
    event = needed_event(fitted, positive, "A table of segments") if has_classes else find_event(fitted, positive)
    if fitted.classifies and event is None:
        event = 0
    if X is None:
        if y is not None or sample_weight is not None:
            raise SettingError("y and sample_weight describe the rows of X, so they need X too.")
        return Segments(view, event, segment_statistics(fitted, tree or 0, event), {}, language)
    check_index(X, y=y, sample_weight=sample_weight)
    columns = fitted.encode(X)
    n_rows = count_rows(columns)
    target = None if y is None else _target(fitted, event, y)
    if target is not None:
        check_length(target, "y", n_rows)
    new = NewRows(columns, target, row_weights(sample_weight, n_rows))
    statistics = segment_statistics(fitted, tree or 0, event, new)
    return Segments(view, event, statistics, _unseen(fitted, X, columns), language)


def _target(model: Model, event: int | None, y: Any) -> np.ndarray:
    """Whether each row is an event, or its number."""
    if model.classes is None:
        return numeric_target(y, "y")
    labels, codes = encode_labels(y)
    positions = label_positions(labels, model.classes)
    # Among many classes a rare one may be new, and is then no event. Beside two, it is more likely a misspelling.
    if positions.max() < 0 or (positions.min() < 0 and model.width == 2):
        raise InputError(
            f"The target holds {listed(labels[positions < 0])}, but the classes are {listed(model.classes)}."
        )
    return (positions == event).take(codes)


def _unseen(model: Model, X: Any, columns: Columns) -> dict[str, dict[Level, int]]:
    tested = set(model.predictor.tested_columns)
    found: dict[str, dict[Level, int]] = {}
    for position, column in enumerate(model.schema.columns):
        if column.kind not in (Kind.CATEGORY, Kind.ORDERED):
            continue
        # Encoding has given a tested column's unseen levels the last code, so most columns need no second reading.
        if position in tested and column.kind is Kind.CATEGORY and not np.any(columns[position] == len(column.levels)):
            continue
        with suppress(InputError):  # As in prediction, a column that no test reads may hold anything.
            found |= unseen_levels(model.schema, X, [position])
    return found
