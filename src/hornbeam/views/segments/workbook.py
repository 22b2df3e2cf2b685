"""The table of segments as a file: a workbook that can be printed as it is, or a plain table."""

import io
import math
import warnings
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from rich.cells import cell_len

from hornbeam.errors import HornbeamWarning
from hornbeam.runtime.atomic import atomic_write
from hornbeam.tables.table_output import write_table
from hornbeam.views.segments.text import notes_on, title_of

if TYPE_CHECKING:
    from hornbeam.views.segments.table import Segments

_SHARE, _LIFT = "0.0%", "0.00"
_WIDTHS = {"node": 7, "rule": 55}
_FIGURE_WIDTH, _LINE_HEIGHT = 10, 15
_ALIGNMENTS = {"node": "center", "rule": "left"}
_CELL_CHARACTERS, _MAX_ROW_HEIGHT = 32_767, 409  # Excel's limits
_HEADING_ROW = 2
_A4 = 9


class _Heading(NamedTuple):
    text: str
    number_format: str | None = None  # None for a count, or for a number on the target's scale


_HEADINGS = {
    "node": _Heading("Node", "0"),
    "rule": _Heading("Rule", "@"),
    "estimate": _Heading("Model's estimate"),
    "rows": _Heading("Rows"),
    "share": _Heading("Share", _SHARE),
    "events": _Heading("Events"),
    "rate": _Heading("Rate", _SHARE),
    "rate_low": _Heading("95% interval, from", _SHARE),
    "rate_high": _Heading("95% interval, to", _SHARE),
    "lift": _Heading("Lift", _LIFT),
    "cumulative_share": _Heading("Cumulative share", _SHARE),
    "capture": _Heading("Events captured", _SHARE),
    "mean": _Heading("Mean"),
    "sd": _Heading("Standard deviation"),
    "new_rows": _Heading("New rows"),
    "new_share": _Heading("New share", _SHARE),
    "new_events": _Heading("New events"),
    "new_rate": _Heading("New rate", _SHARE),
    "new_lift": _Heading("New lift", _LIFT),
    "new_mean": _Heading("New mean"),
    "new_p10": _Heading("New 10th percentile"),
    "new_median": _Heading("New median"),
    "new_p90": _Heading("New 90th percentile"),
    "changed": _Heading("Changed", "@"),
}


def write_segments(table: "Segments", path: Path) -> None:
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
    sheet, names = book.add_worksheet("Segments"), table.columns
    last_row = _HEADING_ROW + len(table)
    sheet.write_string(0, 0, title_of(table), book.add_format({"bold": True, "font_size": 14}))
    for position, name in enumerate(names):
        is_new = name.startswith("new_") or name == "changed"
        style = {"bold": True, "text_wrap": True, "valign": "vcenter", "font_color": "white"}
        style |= {"bg_color": "#8A5A19" if is_new else "#1F3F5F", "align": _ALIGNMENTS.get(name, "right")}
        sheet.write_string(_HEADING_ROW, position, _HEADINGS[name].text, book.add_format(style))
        sheet.set_column(position, position, _WIDTHS.get(name, _FIGURE_WIDTH))
        _write_column(book, sheet, table, position)
        if name in ("rate", "new_rate"):
            bar = {"type": "data_bar", "bar_color": "#F0B08A", "bar_solid": True, "min_type": "num", "max_type": "num"}
            bar |= {"min_value": 0, "max_value": float(np.nanmax(table["rate_high"])) or 1}
            sheet.conditional_format(_HEADING_ROW + 1, position, last_row, position, bar)
    sheet.set_row(_HEADING_ROW, 3 * _LINE_HEIGHT)
    for row, rule in enumerate(table["rule"], _HEADING_ROW + 1):
        n_lines = math.ceil(cell_len(rule) / (0.9 * _WIDTHS["rule"]))  # Words wrap before a line is full.
        sheet.set_row(row, min(n_lines * _LINE_HEIGHT + 4, _MAX_ROW_HEIGHT))
    for row, note in enumerate([*notes_on(table), *_legend(table)], last_row + 2):
        sheet.write_string(row, 0, note)
    sheet.freeze_panes(_HEADING_ROW + 1, 2)
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.set_paper(_A4)
    sheet.set_margins(0.4, 0.4)
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(_HEADING_ROW)


def _write_column(book: Any, sheet: Any, table: "Segments", position: int) -> None:
    name = table.columns[position]
    style = {"num_format": _number_format(table, name), "valign": "top", "bottom": 1, "bottom_color": "#D0D0D0"}
    if name == "changed":
        style |= {"bold": True, "font_color": "#B3261E"}
    cell_format = book.add_format(style | {"text_wrap": name == "rule", "align": _ALIGNMENTS.get(name, "right")})
    for row, value in enumerate(table[name].tolist(), _HEADING_ROW + 1):
        if name == "changed":
            sheet.write_string(row, position, "yes" if value else "", cell_format)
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


def _legend(table: "Segments") -> list[str]:
    lines = ["The estimate is what the model predicts in a segment. All other figures are of real rows."]
    if table.event is not None:
        lines.append(
            "Lift is a segment's rate divided by that of all rows. The cumulative share and the events captured count "
            "every segment down to this one."
        )
    return lines if table.statistics.are_real else lines[1:]
