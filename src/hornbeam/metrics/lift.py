"""The lift table, also called a gains table: how many of the events the highest probabilities capture."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam.data.labels import encode_labels, label_positions, listed
from hornbeam.data.weights import row_weights
from hornbeam.errors import InputError, SettingError
from hornbeam.language import in_language, tr, tr_later
from hornbeam.language.choice import check_language
from hornbeam.metrics.inputs import distinct_labels, united
from hornbeam.metrics.positive import choose_positive
from hornbeam.metrics.probabilities import named_columns, read_probabilities
from hornbeam.metrics.results import json_value
from hornbeam.metrics.roc import Curve, threshold_curve
from hornbeam.metrics.tables import amount, number, with_notes
from hornbeam.runtime.terminal import aligned, printable

if TYPE_CHECKING:
    import polars as pl

# Each column's heading, and how its cells are written.
_FORMATS: dict[str, tuple[str, Callable[[float], str]]] = {
    "min_probability": (tr_later("min probability"), number),
    "rows": (tr_later("rows"), lambda rows: amount(round(rows, 1))),
    "share": (tr_later("share"), "{:.1%}".format),
    "events": (tr_later("events"), lambda events: amount(round(events, 1))),
    "rate": (tr_later("rate"), "{:.2%}".format),
    "lift": (tr_later("lift"), "{:.2f}".format),
    "cumulative_share": (tr_later("cumulative share"), "{:.1%}".format),
    "capture": (tr_later("capture"), "{:.1%}".format),
    "ks": (tr_later("KS"), number),
}


@dataclass(frozen=True, repr=False, eq=False)
class LiftTable:
    """Bins of rows, from the highest probability down. It prints as a table, and `table["lift"]` is a column."""

    positive: Any
    columns: dict[str, np.ndarray]
    notes: tuple[str, ...]
    language: str | None = None

    def __len__(self) -> int:
        return len(self.columns["rows"])

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON, with one entry in "bins" for each line of the table."""
        bins = [{name: column[at].item() for name, column in self.columns.items()} for at in range(len(self))]
        return {"positive": json_value(self.positive), "bins": bins, "notes": list(self.notes)}

    def to_frame(self) -> "pl.DataFrame":
        """The table as a Polars DataFrame."""
        import polars as pl

        return pl.DataFrame(self.columns)

    def __repr__(self) -> str:
        with in_language(self.language):
            headings = [tr("bin"), *(tr(heading) for heading, _ in _FORMATS.values())]
            columns = [map(write, self[name]) for name, (_, write) in _FORMATS.items()]
            lines = zip(range(1, len(self) + 1), *columns, strict=True)
            title = tr("Lift for the class {label}, from the highest probability down.", label=printable(self.positive))
            return with_notes([title, aligned([headings, *lines], left=0)], self.notes)


def lift_table(
    y: Any,
    proba: Any,
    positive: Any = None,
    bins: int = 10,
    *,
    classes: Any = None,
    sample_weight: Any = None,
    language: str | None = None,
) -> LiftTable:
    """Sort rows by descending probability, divide them into equal bins, and count the events in each.

    Rows that tie in probability across the edge of a bin share their events in proportion. The table therefore
    does not depend on the order of the rows, and a bin's events need not be a whole number.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
        The true classes.
    proba : array-like of shape (n_rows, n_classes) or (n_rows,)
        What `predict_proba` gives. A single column is the probability of `positive` if that is given, and
        otherwise of the second class in sorted order.
    positive : label, default=None
        The event class. Of two classes it is by default the one that `evaluate` takes. More classes need it.
    bins : int, default=10
        The number of bins. Ten gives deciles.
    classes : array-like, default=None
        The class of each column of `proba`, such as `model.classes_`. By default, the sorted classes of `y`.
    sample_weight : array-like of shape (n_rows,), default=None
        The weight of each row. Bins then hold equal weight, and counts are sums of weights.
    language : {"en", "zh"}, default=None
        The language of the printed table. By default it is English.

    Returns
    -------
    LiftTable
        It prints as a table and has `to_dict()` and `to_frame()`. Its columns are `min_probability`, `rows`,
        `share`, `events`, `rate`, `lift`, and, down to the end of each bin, `cumulative_share`, `capture` and `ks`.
    """
    check_language(language)
    if not isinstance(bins, Integral) or isinstance(bins, bool) or bins < 1:
        raise SettingError(f"bins must be a whole number, at least 1, not {bins!r}.")
    true_classes, codes = encode_labels(y, "y")
    weights = row_weights(sample_weight, len(codes))
    named = None if classes is None else distinct_labels(classes, "classes")
    known = true_classes if named is None else united(true_classes, named, "classes")
    codes = label_positions(true_classes, known).take(codes)
    support = np.bincount(codes, weights, len(known))
    event, _ = choose_positive(known, support, positive)
    if np.count_nonzero(support) < 2 or (event is not None and not support[event]):
        raise InputError(f"Lift needs rows with and without the event, but y holds only {listed(known[support > 0])}.")
    if event is None:
        raise SettingError(f"There are {len(known):,} classes. Name the event with positive: {listed(known)}.")

    notes: list[str] = []
    probabilities, column = read_probabilities(proba, len(codes), "proba"), 0
    if positive is None or probabilities.table.shape[1] > 1:
        probabilities, named = named_columns(probabilities, named, true_classes, known, None, notes)
        column = int(label_positions(known[[event]], named)[0])
        if column < 0:
            raise InputError(f"proba has no column for the event {listed(known[[event]])}.")
    curve = threshold_curve(codes == event, probabilities.table[:, column], weights)
    called = np.add(curve.tp, curve.fp, dtype=float)  # Each search would otherwise convert it.
    edges = np.linspace(0, called[-1], min(bins, len(codes)) + 1)
    if weights is None:
        edges = edges.round()
        if (called[called.searchsorted(edges)] != edges).any():
            notes.append(tr("Rows of equal probability that span two bins share their events in proportion."))
    return LiftTable(known[event], _columns(curve, called, edges), tuple(notes), language)


def _columns(curve: Curve, called: np.ndarray, edges: np.ndarray) -> dict[str, np.ndarray]:
    """`called` holds the rows down to each threshold. `edges` holds 0, and then those down to the end of each bin."""
    captured = np.interp(edges, called, curve.tp)
    n_rows, n_events = edges[-1], captured[-1]
    rows, events = np.diff(edges), np.diff(captured)
    capture = captured[1:] / n_events
    return {
        "min_probability": curve.thresholds[called.searchsorted(edges[1:])],
        "rows": rows,
        "share": rows / n_rows,
        "events": events,
        "rate": events / rows,
        "lift": events / rows / (n_events / n_rows),
        "cumulative_share": edges[1:] / n_rows,
        "capture": capture,
        "ks": np.abs(capture - (edges - captured)[1:] / (n_rows - n_events)),
    }
