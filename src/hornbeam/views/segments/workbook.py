"""The table of segments as a file: a workbook that can be printed as it is, or a plain table."""

import io
import math
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from rich.cells import cell_len

from hornbeam.errors import HornbeamWarning
from hornbeam.language import as_paragraph, tr, tr_later
from hornbeam.runtime.atomic import atomic_write
from hornbeam.tables.table_output import write_table
from hornbeam.views.merged_conditions import Rules
from hornbeam.views.rules import RuleWords
from hornbeam.views.segments.text import findings, remarks, title_of
from hornbeam.views.wording import Wording

if TYPE_CHECKING:
    from hornbeam.views.segments.table import Segments

_SHARE, _LIFT = "0.0%", "0.00"
_WIDTHS = {"node": 7, "rule": 55}
_FIGURE_WIDTH, _LINE_HEIGHT = 11, 15
_ALIGNMENTS = {"node": "center", "rule": "left"}
_CELL_CHARACTERS, _MAX_ROW_HEIGHT = 32_767, 409  # Excel's limits
_HEADING_ROW = 2
_A4 = 9


class _Heading(NamedTuple):
    text: str
    number_format: str | None = None  # None for a count, or for a number on the target's scale


_HEADINGS = {
    "node": _Heading(tr_later("Node"), "0"),
    "rule": _Heading(tr_later("Rule"), "@"),
    "estimate": _Heading(tr_later("Model's estimate")),
    "rows": _Heading(tr_later("Rows")),
    "share": _Heading(tr_later("Share"), _SHARE),
    "events": _Heading(tr_later("Events")),
    "rate": _Heading(tr_later("Rate"), _SHARE),
    "rate_low": _Heading(tr_later("95% interval, from"), _SHARE),
    "rate_high": _Heading(tr_later("95% interval, to"), _SHARE),
    "lift": _Heading(tr_later("Lift"), _LIFT),
    "cumulative_share": _Heading(tr_later("Cumulative share"), _SHARE),
    "capture": _Heading(tr_later("Events captured"), _SHARE),
    "mean": _Heading(tr_later("Mean")),
    "sd": _Heading(tr_later("Standard deviation")),
    "new_rows": _Heading(tr_later("New rows")),
    "new_share": _Heading(tr_later("New share"), _SHARE),
    "new_events": _Heading(tr_later("New events")),
    "new_rate": _Heading(tr_later("New rate"), _SHARE),
    "new_lift": _Heading(tr_later("New lift"), _LIFT),
    "new_mean": _Heading(tr_later("New mean")),
    "new_p10": _Heading(tr_later("New 10th percentile")),
    "new_median": _Heading(tr_later("New median")),
    "new_p90": _Heading(tr_later("New 90th percentile")),
    "changed": _Heading(tr_later("Changed"), "@"),
}


def write_segments(table: "Segments", path: Path) -> None:
    """Write a workbook if the name ends in .xlsx, and otherwise the plain table."""
    if path.suffix.lower() != ".xlsx":
        write_table(table.to_frame(), path, partial(warnings.warn, category=HornbeamWarning))
        return
    from xlsxwriter import Workbook

    with atomic_write(path) as stream:
        content = io.BytesIO()  # The writer would hide a full disk behind an error of its own.
        with Workbook(content, {"in_memory": True}) as book:
            _fill(book, table)
        stream.write(content.getbuffer())


def _fill(book: Any, table: "Segments") -> None:
    sheet, names = book.add_worksheet(tr("Segments")), table.columns
    last_row = _HEADING_ROW + len(table)
    sheet.write_string(0, 0, title_of(table), book.add_format({"bold": True, "font_size": 14}))
    for position, name in enumerate(names):
        is_new = name.startswith("new_") or name == "changed"
        style = {"bold": True, "text_wrap": True, "valign": "vcenter", "font_color": "white"}
        style |= {"bg_color": "#8A5A19" if is_new else "#1F3F5F", "align": _ALIGNMENTS.get(name, "right")}
        sheet.write_string(_HEADING_ROW, position, tr(_HEADINGS[name].text), book.add_format(style))
        sheet.set_column(position, position, _WIDTHS.get(name, _FIGURE_WIDTH))
        _write_column(book, sheet, table, position)
        if name in ("rate", "new_rate"):
            bar = {"type": "data_bar", "bar_color": "#F0B08A", "bar_solid": True, "min_type": "num", "max_type": "num"}
            bar |= {"min_value": 0, "max_value": float(np.nanmax(table["rate_high"])) or 1}
            sheet.conditional_format(_HEADING_ROW + 1, position, last_row, position, bar)
    sheet.set_row(_HEADING_ROW, 3 * _LINE_HEIGHT)
    for row, rule in enumerate(table["rule"], _HEADING_ROW + 1):
        sheet.set_row(row, _height(rule, _WIDTHS["rule"]))
    _write_note(book, sheet, names, _HEADING_ROW - 1, as_paragraph(findings(table)))
    for row, note in enumerate([*remarks(table), *_legend(table)], last_row + 2):
        _write_note(book, sheet, names, row, note)
    sheet.freeze_panes(_HEADING_ROW + 1, 2)
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.set_paper(_A4)
    sheet.set_margins(0.4, 0.4)
    sheet.fit_to_pages(1, 0)
    sheet.set_footer("&C&P / &N")
    sheet.repeat_rows(_HEADING_ROW)


def _height(text: str, width: float) -> float:
    """Of a row in which the text wraps. Spreadsheets do not all work that out when they open a file."""
    n_lines = max(math.ceil(cell_len(text) / (0.9 * width)), 1)  # Words wrap before a line is full.
    return min(n_lines * _LINE_HEIGHT + 4, _MAX_ROW_HEIGHT)


def _write_note(book: Any, sheet: Any, names: list[str], row: int, note: str) -> None:
    """Across the table's width, so that a long note does not widen the printed page."""
    style = book.add_format({"text_wrap": True, "valign": "top"})
    sheet.merge_range(row, 0, row, len(names) - 1, "", style)
    sheet.write_string(row, 0, note, style)
    sheet.set_row(row, _height(note, sum(_WIDTHS.get(name, _FIGURE_WIDTH) for name in names)))


def _write_column(book: Any, sheet: Any, table: "Segments", position: int) -> None:
    name = table.columns[position]
    style = {"num_format": _number_format(table, name), "valign": "top", "bottom": 1, "bottom_color": "#D0D0D0"}
    if name == "changed":
        style |= {"bold": True, "font_color": "#B3261E"}
    cell_format = book.add_format(style | {"text_wrap": name == "rule", "align": _ALIGNMENTS.get(name, "right")})
    for row, value in enumerate(table[name].tolist(), _HEADING_ROW + 1):
        if name == "changed":
            sheet.write_string(row, position, tr("yes") if value else "", cell_format)
        elif name == "rule":
            # A rule that is too long for one cell goes on in the cells after the table's last column.
            first, *rest = (value[at : at + _CELL_CHARACTERS] for at in range(0, len(value), _CELL_CHARACTERS))
            sheet.write_string(row, position, first, cell_format)
            for column, text in enumerate(rest, len(table.columns)):
                sheet.write_string(row, column, text)
        elif math.isfinite(value):
            sheet.write_number(row, position, value, cell_format)
        else:
            sheet.write_blank(row, position, None, cell_format)


def _number_format(table: "Segments", name: str) -> str:
    if given := _HEADINGS[name].number_format:
        return given
    if name.endswith(("rows", "events")):
        return "#,##0" if table[name].dtype.kind == "i" else "#,##0.0"
    if table.event is not None:
        return _SHARE
    scale = float(np.ptp(table["estimate"])) or abs(float(table["estimate"][0])) or 1
    decimals = max(2 - math.floor(math.log10(scale)), 0)
    return "0.000E+00" if decimals > 8 else f"#,##0.{'0' * decimals}".removesuffix(".")


def _legend(table: "Segments") -> Iterator[str]:
    if table.statistics.are_real:
        yield tr("The estimate is what the model predicts in a segment. Counts and rates are of real rows.")
    if table.event is not None:
        yield tr(
            "Lift is a segment's rate divided by that of all rows. The cumulative share and the events captured count "
            "every segment down to this one."
        )
    words = RuleWords(Rules(table.view), Wording(table.view.model))
    yield from (*words.notes(), *words.sharing(), *words.surrogates())
