"""The table of segments in words: its title, its notes, and its lines for a terminal."""

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from hornbeam.language import as_paragraph, in_language, joined, tr, tr_later, tr_plural
from hornbeam.runtime.terminal import aligned, printable
from hornbeam.views.figures import with_details
from hornbeam.views.wording import percentage, rounded_number, rows_text, spelled

if TYPE_CHECKING:
    from hornbeam.views.segments.table import Segments

_SEGMENTS_SHOWN = 100
_LEVELS_SHOWN = 6
# Lenders' customary bounds on the population stability index.
_STABLE, _SHIFTED = 0.1, 0.25


def title_of(table: "Segments") -> str:
    """What the segments are ranked by, without a full stop."""
    target = table.view.model.target
    if table.event is None:
        name = spelled(target) if target else tr("the target")
        return tr("Segments by the mean of {target}, highest first", target=name)
    event = f"{spelled(target)} = {spelled(table.positive)}" if target else spelled(table.positive)
    return tr("Segments by the rate of {event}, riskiest first", event=event)


def stability_sentence(psi: float) -> str:
    """The population stability index, and what lenders make of such a value."""
    if psi < _STABLE:
        verdict = tr_later("The new rows spread over the segments as the training rows did (under {stable} is stable).")
    elif psi < _SHIFTED:
        verdict = tr_later("The new rows have shifted somewhat ({stable} to {shifted} is worth a look).")
    else:
        verdict = tr_later("The new rows have shifted much (over {shifted} usually calls for a new fit).")
    index = tr("Population stability index {psi}.", psi=f"{psi:.3f}")
    return as_paragraph([index, tr(verdict, stable=_STABLE, shifted=_SHIFTED)])


def notes_on(table: "Segments") -> list[str]:
    """What a reader must know about the figures, and what the new rows showed."""
    with in_language(table.language):
        return [*findings(table), *remarks(table)]


def findings(table: "Segments") -> Iterator[str]:
    """The overall rate, and whether the segments still hold on new rows."""
    if table.event is not None and table.statistics.are_real:
        rate = percentage(table["events"].sum() / table["rows"].sum())
        if "new_events" in table.columns:
            new = percentage(table["new_events"].sum() / table["new_rows"].sum())
            yield tr("The overall rate is {rate} in training and {new} in the new rows.", rate=rate, new=new)
        else:
            yield tr("The overall rate is {rate} in training.", rate=rate)
    if table.psi is not None:
        yield stability_sentence(table.psi)
    if "changed" in table.columns:
        yield _change_sentence(int(table["changed"].sum()), of_rates=table.event is not None)


def remarks(table: "Segments") -> Iterator[str]:
    """Where the figures are not what a reader would take them for, and what was odd in the new rows."""
    yield from _estimate_notes(table)
    yield from _new_row_notes(table)


def _estimate_notes(table: "Segments") -> Iterator[str]:
    if not table.statistics.are_real:
        yield tr(
            "The model file is of version 1 and has no counts of real rows, so the training figures are the weights "
            "that the tree grew on. Fit the model again to get counts."
        )
        return
    tree = table.view.tree
    if table.event is None and tree.moments is None and not tree.is_unweighted:
        yield tr("The training means and standard deviations are of the rows as the tree drew or weighted them.")
    observed = table["mean" if table.event is None else "rate"]
    has_rows = ~np.isnan(observed)
    if np.allclose(table["estimate"][has_rows], observed[has_rows], rtol=1e-6, atol=0):
        return
    model = table.view.model
    if table.event is None:
        yield tr("The segments are in the order of the model's estimates. The means are those of the real rows.")
    elif model.settings.get("class_weight") is not None and model.algorithm != "auto":
        yield tr("Class weights have moved the estimates away from the rates, which are those of the real rows.")
    else:
        yield tr("The segments are in the order of the model's estimates. The rates are those of the real rows.")


def _new_row_notes(table: "Segments") -> Iterator[str]:
    for name, levels in table.unseen.items():
        named = [with_details(spelled(level), rows_text(rows)) for level, rows in levels.items()]
        if len(named) > _LEVELS_SHOWN:
            named[_LEVELS_SHOWN:] = [tr("and {count} more", count=f"{len(named) - _LEVELS_SHOWN:,}")]
        yield tr("Levels of {column} that training never saw: {levels}.", column=spelled(name), levels=joined(named))
    if table.view.tree.n_children[table["node"]].any():
        yield tr("Some new rows stop at a test that has no branch for them. Such a node is listed as a segment too.")


def _change_sentence(n_changed: int, *, of_rates: bool) -> str:
    if not n_changed and of_rates:
        return tr("No segment's rate moved by more than chance explains.")
    if not n_changed:
        return tr("No segment's mean moved by more than chance explains.")
    if of_rates:
        return tr_plural(
            "In {count} segment the rate moved by more than chance explains.",
            "In {count} segments the rate moved by more than chance explains.",
            n_changed,
        )
    return tr_plural(
        "In {count} segment the mean moved by more than chance explains.",
        "In {count} segments the mean moved by more than chance explains.",
        n_changed,
    )


def segments_text(table: "Segments", most: int = _SEGMENTS_SHOWN) -> str:
    """Each segment has a line of training figures, one of new figures if there are any, and its rule below them."""
    with in_language(table.language):
        return "\n".join([*_table_lines(table, most), *notes_on(table)])


def _table_lines(table: "Segments", most: int) -> Iterator[str]:
    shown = range(min(len(table), most))
    parts = [_training_cells(table, shown)]
    if table.psi is not None:
        parts.append(_new_cells(table, shown))
    headings = list(dict.fromkeys(heading for cells in parts for heading in cells))
    rows = [[cells[name][at] if name in cells else "" for name in headings] for at in shown for cells in parts]
    heading, *figures = aligned([headings, *rows], left=len(parts)).split("\n")
    yield tr("{sentence}.", sentence=title_of(table))
    yield heading
    for at, rule in enumerate(table.rules(shown, _LEVELS_SHOWN)):
        yield from figures[at * len(parts) : (at + 1) * len(parts)]
        yield "      " + tr("IF {premise}", premise=printable(rule))
    if len(table) > most:
        yield tr("... and {count} more.", count=f"{len(table) - most:,}")


def _cells(table: "Segments", shown: range, name: str, write: Callable[[float], str]) -> list[str]:
    return ["-" if math.isnan(figure) else write(figure) for figure in table[name][shown].tolist()]


def _count(rows: float) -> str:
    return f"{rows:,.1f}".removesuffix(".0")


def _percent(share: float) -> str:
    """Always with one decimal, so that a column lines up."""
    return percentage(share, 1)


def _lift(lift: float) -> str:
    return f"{lift:.2f}"


def _number_format(table: "Segments") -> Callable[[float], str]:
    spread = float(np.ptp(table["estimate"]))
    return lambda number: rounded_number(number, scale=spread)


def _rows_heading(table: "Segments") -> str:
    return tr("rows") if table.statistics.are_real else tr("weight")


def _training_cells(table: "Segments", shown: range) -> dict[str, list[str]]:
    """The cells of each column, by its heading."""
    write_estimate = _number_format(table) if table.event is None else _percent
    cells = {tr("node"): _cells(table, shown, "node", str)}
    if table.psi is not None:
        cells[""] = [tr("training")] * len(shown)
    cells[tr("estimate")] = _cells(table, shown, "estimate", write_estimate)
    cells[_rows_heading(table)] = _cells(table, shown, "rows", _count)
    cells[tr("share")] = _cells(table, shown, "share", _percent)
    if table.event is None:
        cells[tr("mean")] = _cells(table, shown, "mean", write_estimate)
        cells[tr("sd")] = _cells(table, shown, "sd", rounded_number)
        return cells
    lows, highs = _cells(table, shown, "rate_low", _percent), _cells(table, shown, "rate_high", _percent)
    intervals = [
        low if low == "-" else tr("{low} to {high}", low=low, high=high) for low, high in zip(lows, highs, strict=True)
    ]
    return cells | {
        tr("events"): _cells(table, shown, "events", _count),
        tr("rate"): _cells(table, shown, "rate", _percent),
        tr("lift"): _cells(table, shown, "lift", _lift),
        tr("95% interval"): intervals,
        tr("cum. share"): _cells(table, shown, "cumulative_share", _percent),
        tr("capture"): _cells(table, shown, "capture", _percent),
    }


def _new_cells(table: "Segments", shown: range) -> dict[str, list[str]]:
    cells = {
        "": [tr("new")] * len(shown),
        _rows_heading(table): _cells(table, shown, "new_rows", _count),
        tr("share"): _cells(table, shown, "new_share", _percent),
    }
    if "changed" not in table.columns:
        return cells
    cells[""] = [tr("new, CHANGED") if is_changed else tr("new") for is_changed in table["changed"][shown]]
    if table.event is None:
        write = _number_format(table)
        return cells | {
            tr("mean"): _cells(table, shown, "new_mean", write),
            tr("p10"): _cells(table, shown, "new_p10", write),
            tr("median"): _cells(table, shown, "new_median", write),
            tr("p90"): _cells(table, shown, "new_p90", write),
        }
    return cells | {
        tr("events"): _cells(table, shown, "new_events", _count),
        tr("rate"): _cells(table, shown, "new_rate", _percent),
        tr("lift"): _cells(table, shown, "new_lift", _lift),
    }
