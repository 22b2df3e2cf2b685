"""The table of segments in words: its title, its notes, and its lines for a terminal."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from hornbeam.runtime.terminal import aligned, printable
from hornbeam.views.wording import counted, percentage, rounded_number, spelled

if TYPE_CHECKING:
    from hornbeam.views.segments.table import Segments

_SEGMENTS_SHOWN = 100
_LEVELS_SHOWN = 6
# Lenders' customary bounds on the population stability index.
_STABLE, _SHIFTED = 0.1, 0.25


def title_of(table: "Segments") -> str:
    target = table.view.model.target
    if table.event is None:
        return f"Segments by the mean of {spelled(target) if target else 'the target'}, highest first"
    event = spelled(table.positive)
    return f"Segments by the rate of {f'{spelled(target)} = {event}' if target else event}, riskiest first"


def stability_sentence(psi: float) -> str:
    if psi < _STABLE:
        verdict = f"The new rows spread over the segments as the training rows did (under {_STABLE} is stable)."
    elif psi < _SHIFTED:
        verdict = f"The new rows have shifted somewhat ({_STABLE} to {_SHIFTED} is worth a look)."
    else:
        verdict = f"The new rows have shifted much (over {_SHIFTED} usually calls for a new fit)."
    return f"Population stability index {psi:.3f}. {verdict}"


def notes_on(table: "Segments") -> list[str]:
    notes = []
    if not table.statistics.are_real:
        notes.append(
            "The model file is of version 1 and has no counts of real rows, so the training figures are the weights "
            "that the tree grew on. Fit the model again to get counts."
        )
    elif table.view.model.settings.get("class_weight") is not None:
        notes.append("Class weights have moved the estimates away from the rates, which are those of the real rows.")
    if table.psi is not None:
        notes.append(stability_sentence(table.psi))
    if "changed" in table.columns:
        figure, n_changed = "mean" if table.event is None else "rate", int(table["changed"].sum())
        subject = (
            f"In {counted(n_changed, 'segment', 'segments')} the {figure}" if n_changed else f"No segment's {figure}"
        )
        notes.append(f"{subject} moved by more than chance explains.")
    for name, levels in table.unseen.items():
        named = [f"{spelled(level)} ({counted(rows, 'row', 'rows')})" for level, rows in levels.items()]
        if len(named) > _LEVELS_SHOWN:
            named[_LEVELS_SHOWN:] = [f"and {len(named) - _LEVELS_SHOWN:,} more"]
        notes.append(f"Levels of {spelled(name)} that training never saw: {', '.join(named)}.")
    if not (table.view.tree.n_children[table["node"]] == 0).all():
        notes.append(
            "Some new rows stop at a test that has no branch for them. Such a node is listed as a segment too."
        )
    return notes


def segments_text(table: "Segments", most: int = _SEGMENTS_SHOWN) -> str:
    """Each segment has a line of training figures, one of new figures if there are any, and its rule below them."""
    shown = range(min(len(table), most))
    parts = [_training_cells(table, shown)]
    if table.psi is not None:
        parts.append(_new_cells(table, shown))
    headings = list(dict.fromkeys(heading for cells in parts for heading in cells))
    rows = [[cells[name][at] if name in cells else "" for name in headings] for at in shown for cells in parts]
    heading, *figures = aligned([headings, *rows], left=len(parts)).split("\n")
    lines = [f"{title_of(table)}.", heading]
    for at, rule in enumerate(table.rules(shown, _LEVELS_SHOWN)):
        lines += [*figures[at * len(parts) : (at + 1) * len(parts)], f"      IF {printable(rule)}"]
    if len(table) > most:
        lines.append(f"... and {len(table) - most:,} more.")
    return "\n".join([*lines, *notes_on(table)])


def _cells(table: "Segments", shown: range, name: str, write: Callable[[float], str]) -> list[str]:
    return ["-" if math.isnan(figure) else write(figure) for figure in table[name][shown].tolist()]


def _count(rows: float) -> str:
    return f"{rows:,.1f}".removesuffix(".0")


def _lift(lift: float) -> str:
    return f"{lift:.2f}"


def _number_format(table: "Segments") -> Callable[[float], str]:
    spread = float(np.ptp(table["estimate"]))
    return lambda number: rounded_number(number, scale=spread)


def _training_cells(table: "Segments", shown: range) -> dict[str, list[str]]:
    cells = {"node": _cells(table, shown, "node", str)}
    if table.psi is not None:
        cells[""] = ["training"] * len(shown)
    cells["estimate"] = _cells(table, shown, "estimate", _number_format(table) if table.event is None else percentage)
    cells["rows" if table.statistics.are_real else "weight"] = _cells(table, shown, "rows", _count)
    cells["share"] = _cells(table, shown, "share", percentage)
    if table.event is None:
        cells["mean"] = _cells(table, shown, "mean", _number_format(table))
        return cells | {"sd": _cells(table, shown, "sd", rounded_number)}
    bounds = zip(
        _cells(table, shown, "rate_low", percentage), _cells(table, shown, "rate_high", percentage), strict=True
    )
    return cells | {
        "events": _cells(table, shown, "events", _count),
        "rate": _cells(table, shown, "rate", percentage),
        "lift": _cells(table, shown, "lift", _lift),
        "95% interval": [low if low == "-" else f"{low} to {high}" for low, high in bounds],
        "cum. share": _cells(table, shown, "cumulative_share", percentage),
        "capture": _cells(table, shown, "capture", percentage),
    }


def _new_cells(table: "Segments", shown: range) -> dict[str, list[str]]:
    cells = {
        "": ["new"] * len(shown),
        "rows" if table.statistics.are_real else "weight": _cells(table, shown, "new_rows", _count),
        "share": _cells(table, shown, "new_share", percentage),
    }
    if "changed" not in table.columns:
        return cells
    cells[""] = ["new, CHANGED" if is_changed else "new" for is_changed in table["changed"][shown]]
    if table.event is None:
        write = _number_format(table)
        return cells | {name: _cells(table, shown, f"new_{name}", write) for name in ("mean", "p10", "median", "p90")}
    return cells | {
        "events": _cells(table, shown, "new_events", _count),
        "rate": _cells(table, shown, "new_rate", percentage),
        "lift": _cells(table, shown, "new_lift", _lift),
    }
