"""The table that leads the page: a tree's segments, or for a forest the tenths of its scored rows."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from hornbeam.errors import InputError
from hornbeam.language import tr, tr_plural
from hornbeam.metrics import lift_table
from hornbeam.report.charts import grouped_number
from hornbeam.report.sections.nodes import TreeSection
from hornbeam.report.subject import Subject
from hornbeam.views.merged_conditions import Rules
from hornbeam.views.pictures import colours
from hornbeam.views.rules import RuleWords
from hornbeam.views.segments.table import Segments
from hornbeam.views.segments.table import segments as segments_of
from hornbeam.views.segments.text import notes_on, title_of
from hornbeam.views.wording import Wording, percentage, row_count
from hornbeam.workflow.assessment.scores import Scores

_MOST_SEGMENTS = 150
_LEVELS_SHOWN, _LEVELS_KEPT = 4, 200
# Names and levels that hold an operator are in quotes, and stay as they are.
_QUOTED_OR_OPERATOR = re.compile(r'"(?:\\.|[^"\\])*"|<=|!=')
_SIGNS = {"<=": "≤", "!=": "≠"}


class Bar(NamedTuple):
    """Places from 0 to 1. `low` and `high` are the ends of an interval."""

    end: float
    colour: str
    low: float | None = None
    high: float | None = None


class Column(NamedTuple):
    """A column of a table."""

    heading: str
    cells: list[str]
    bars: list[Bar | None] | None = None
    style: str = ""


class Term(NamedTuple):
    """One condition of a rule. The two differ where a list of levels is long."""

    short: str
    whole: str


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[Column]
    notes: list[str]
    nodes: list[int] = field(default_factory=list)  # none if the rows are not segments
    rules: list[list[Term]] = field(default_factory=list)
    changed: list[bool] = field(default_factory=list)


def segment_table(subject: Subject, tree: TreeSection, segments: Segments | None) -> Table:
    """`segments` is None if the model has neither an event nor one number to rank its leaves by."""
    if segments is None:
        leaves = sorted(tree.leaves, key=lambda leaf: -leaf.rows)[:_MOST_SEGMENTS]
        rows = np.array([leaf.rows for leaf in leaves])
        columns = [
            Column(tr("Predicted"), [tree.nodes[leaf.index]["headline"] for leaf in leaves], style="lead"),
            Column(tr("Rows"), [subject.figures.rows(leaf) for leaf in leaves]),
            _with_bars(tr("Share"), rows / subject.figures.root.rows, _percent, colours.OUTLINE),
        ]
        table = Table(tr("Segments, largest first"), columns, [], [leaf.index for leaf in leaves])
    else:
        columns = _number_columns(subject, segments) if segments.event is None else _event_columns(segments)
        notes = notes_on(segments_of(subject.model, positive=segments.positive))  # without those on new rows
        if segments.event is not None and segments.statistics.are_real:
            notes.insert(0, tr("The line on each bar is the 95% interval of the rate."))
        table = Table(title_of(segments), columns, notes, segments["node"][:_MOST_SEGMENTS].tolist())
    rules, notes = _rules(subject, tree, table.nodes)
    notes = [tr("The figures are of the training rows."), *table.notes, *notes]
    if (n_left_out := subject.view.tree.n_leaves - len(table.nodes)) > 0:
        notes.append(
            tr_plural(
                "{count} more segment is not listed. The command hornbeam segments writes them all.",
                "{count} more segments are not listed. The command hornbeam segments writes them all.",
                n_left_out,
            )
        )
    return replace(table, rules=rules, notes=notes)


def new_rows_table(subject: Subject, segments: Segments, training: Table) -> Table:
    """Each segment's figures in training, beside those in the new rows."""
    columns = [
        Column(tr("New rows"), _cells(segments["new_rows"], row_count)),
        Column(tr("Training share"), _cells(segments["share"], _percent), style="apart"),
        Column(tr("New share"), _cells(segments["new_share"], _percent), style="lead"),
    ]
    if "new_rate" in segments.columns:
        columns += [
            Column(tr("Training rate"), _cells(segments["rate"], _percent), style="apart"),
            Column(tr("New rate"), _cells(segments["new_rate"], _percent), style="lead"),
            Column(tr("Training lift"), _cells(segments["lift"], _lift), style="apart"),
            Column(tr("New lift"), _cells(segments["new_lift"], _lift), style="lead"),
        ]
    elif "new_mean" in segments.columns:
        columns += [
            Column(tr("Training mean"), _cells(segments["mean"], subject.number), style="apart"),
            Column(tr("New mean"), _cells(segments["new_mean"], subject.number), style="lead"),
            Column(tr("New 10th percentile"), _cells(segments["new_p10"], subject.number), style="apart"),
            Column(tr("New median"), _cells(segments["new_median"], subject.number)),
            Column(tr("New 90th percentile"), _cells(segments["new_p90"], subject.number)),
        ]
    notes = [note for note in notes_on(segments) if note not in training.notes]
    changed = segments["changed"].tolist() if "changed" in segments.columns else []
    return replace(training, title=tr("Training beside new rows"), columns=columns, notes=notes, changed=changed)


def tenths_table(subject: Subject, scores: Scores | None) -> Table | None:
    """A forest has no segments, so its scored rows are ranked in tenths. None if they cannot be."""
    if scores is None or scores.rows is None or subject.event is None:
        return None
    truth = scores.rows.truth
    try:
        is_event, probabilities = truth.codes() == subject.event, scores.rows.values[:, subject.event]
        table = lift_table(is_event, probabilities, True, sample_weight=truth.weights)
    except InputError:
        return None
    columns = [
        Column(tr("Lowest probability"), _cells(table["min_probability"], _percent)),
        _with_bars(tr("Observed rate"), table["rate"], _percent, colours.EVENT),
        Column(tr("Events"), _cells(table["events"].round(1), row_count)),
        Column(tr("Rows"), _cells(table["rows"].round(1), row_count)),
        Column(tr("Lift"), _cells(table["lift"], _lift)),
        Column(tr("Cumulative share"), _cells(table["cumulative_share"], _percent)),
        Column(tr("Capture"), _cells(table["capture"], _percent)),
    ]
    title = tr(
        "Scored rows in tenths, by the probability of {event}",
        event=subject.class_words(subject.classes[subject.event]),
    )
    return Table(title, columns, [tr("A forest averages its trees, so it has no segments of its own."), *table.notes])


def _event_columns(segments: Segments) -> list[Column]:
    if segments.statistics.are_real:
        heading, interval = tr("Observed rate"), [segments["rate_low"], segments["rate_high"]]
    else:
        heading, interval = tr("Weighted rate"), []
    columns = [
        Column(tr("Predicted"), _cells(segments["estimate"], _percent), style="lead"),
        _with_bars(heading, segments["rate"], _percent, colours.EVENT, interval),
        Column(tr("Events"), _cells(segments["events"], row_count)),
        *_size_columns(segments),
        Column(tr("Lift"), _cells(segments["lift"], _lift)),
        Column(tr("Cumulative share"), _cells(segments["cumulative_share"], _percent)),
        Column(tr("Capture"), _cells(segments["capture"], _percent)),
    ]
    if "new_rate" in segments.columns:
        columns.append(Column(tr("New rate"), _cells(segments["new_rate"], _percent), style="apart"))
    return columns


def _number_columns(subject: Subject, segments: Segments) -> list[Column]:
    columns = [
        Column(tr("Predicted"), _cells(segments["estimate"], subject.number), style="lead"),
        _with_bars(tr("Observed mean"), segments["mean"], subject.number, colours.ramp(1)),
        Column(tr("Standard deviation"), _cells(segments["sd"], grouped_number)),
        *_size_columns(segments),
    ]
    if "new_mean" in segments.columns:
        columns.append(Column(tr("New mean"), _cells(segments["new_mean"], subject.number), style="apart"))
    return columns


def _size_columns(segments: Segments) -> list[Column]:
    heading = tr("Rows") if segments.statistics.are_real else tr("Weight")
    return [
        Column(heading, _cells(segments["rows"], row_count)),
        Column(tr("Share"), _cells(segments["share"], _percent)),
    ]


def _cells(figures: np.ndarray, write: Callable[[float], str]) -> list[str]:
    return ["–" if math.isnan(figure) else write(figure) for figure in figures[:_MOST_SEGMENTS].tolist()]


def _percent(share: float) -> str:
    return percentage(share, 1)  # A column lines up only if all its figures have a decimal.


def _lift(lift: float) -> str:
    return f"{lift:.2f}"


def _with_bars(
    heading: str,
    figures: np.ndarray,
    write: Callable[[float], str],
    colour: str,
    interval: Iterable[np.ndarray] = (),
) -> Column:
    ends = np.column_stack((figures, *interval))[:_MOST_SEGMENTS]
    low, high = np.nanmin(ends, initial=0), np.nanmax(ends, initial=0)
    places = ((ends - low) / ((high - low) or 1)).round(3).tolist()
    bars = [None if math.isnan(end) else Bar(end, colour, *bounds) for end, *bounds in places]
    return Column(heading, _cells(figures, write), bars)


def _rules(subject: Subject, tree: TreeSection, nodes: list[int]) -> tuple[list[list[Term]], list[str]]:
    """The conditions that lead to each node, and the notes on them. A huge tree's would take too long to find."""
    if tree.n_left_out:
        return [[Term(*[tr("Node {node}", node=node)] * 2)] for node in nodes], []
    rules = Rules(subject.view, tree.visits)
    words = RuleWords(rules, Wording(subject.model, max_levels=_LEVELS_SHOWN))
    short = whole = _terms(words, nodes)
    if any(len(column.levels) > _LEVELS_SHOWN for column in subject.model.schema.columns):
        whole = _terms(RuleWords(rules, Wording(subject.model, max_levels=_LEVELS_KEPT)), nodes)
    return [list(map(Term, *pair)) for pair in zip(short, whole, strict=True)], words.notes()


def _terms(words: RuleWords, nodes: list[int]) -> list[list[str]]:
    return [list(map(_as_term, words.terms(node))) or [tr("All rows")] for node in nodes]


def _as_term(condition: str) -> str:
    """A condition that stands alone needs no brackets. A name that starts with one is always in quotes."""
    if condition.startswith(("(", "（")) and condition.endswith((")", "）")):
        condition = condition[1:-1]
    return _QUOTED_OR_OPERATOR.sub(lambda found: _SIGNS.get(found[0], found[0]), condition)
