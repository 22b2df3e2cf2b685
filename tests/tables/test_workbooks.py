"""Values that a sheet holds badly, on their way in and out."""

import io
import tracemalloc
from datetime import date, datetime, timedelta
from decimal import Decimal

import openpyxl
import polars as pl
import pytest
import xlsxwriter

from hornbeam.errors import InputError
from hornbeam.tables.table_output import write_table

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.errors.HornbeamWarning")


def saved(*rows):
    """openpyxl stores no value for a formula."""
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(stream)
    return stream.getvalue()


def test_negative_and_long_durations(read):
    durations = [timedelta(minutes=minutes) for minutes in (-30, -90, 45, 3000, -1500)]
    assert read(saved(["late", "y"], *([duration, 1] for duration in durations)))["late"].to_list() == durations


@pytest.mark.parametrize("formula", ["=A3*2", '=IF(A3>1,"x","y")'])
def test_a_formula_without_a_stored_value_is_refused(read, formula):
    with pytest.raises(InputError, match=r"cell B3 .* formula with no stored value"):
        read(saved(["x", "twice"], [1, 2], [2, formula]))


def test_a_formula_with_a_stored_value_is_read(read):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "twice"])
        sheet.write_column(1, 0, [1, 2])
        sheet.write_formula("B2", "=A2*2", None, 2)
        sheet.write_formula("B3", "=A3*2", None, 4)
    assert read(stream.getvalue()).rows() == [(1, 2), (2, 4)]


def with_far_cell(row, column, note):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["x", "y"])
        for number in range(1, 101):
            sheet.write_row(number, 0, [number / 8, number % 2])
        sheet.write(row, column, note, book.add_format({"bold": True}))
    return stream.getvalue()


@pytest.mark.parametrize(("row", "column"), [(1_048_570, 50), (1_048_570, 8), (2000, 16_000)])
def test_a_note_far_below_a_small_table_is_refused_before_any_cell_is_made(read, row, column):
    content = with_far_cell(row, column, "note")
    tracemalloc.start()
    with pytest.raises(InputError, match=rf"only 203 filled cells, but they reach row {row + 1:,}"):
        read(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


def test_a_far_cell_that_only_has_a_format_does_no_harm(read):
    assert read(with_far_cell(1_048_570, 50, None)).shape == (100, 2)


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        ([date(1850, 5, 1), date(1900, 2, 1), date(2025, 3, 9)], ["1850-05-01", "1900-02-01", datetime(2025, 3, 9)]),
        ([datetime(1899, 12, 31, 8, 30)], ["1899-12-31 08:30:00"]),
        ([Decimal(10**19 + 1), Decimal(10**19 + 2), Decimal(7)], ["10000000000000000001", "10000000000000000002", 7]),
        ([Decimal("0.12345678901234567891")], ["0.12345678901234567891"]),
        ([2**53 + 1, 5], ["9007199254740993", 5]),
        ([timedelta(minutes=-30)], ["-0:30:00"]),
    ],
)
def test_what_a_cell_cannot_hold_is_written_as_text(tmp_path, values, cells):
    write_table(pl.DataFrame({"x": values}), tmp_path / "t.xlsx", print)
    assert [row[0] for row in openpyxl.load_workbook(tmp_path / "t.xlsx").active.values] == ["x", *cells]


def test_old_dates_come_back_from_a_sheet(tmp_path, read):
    frame = pl.DataFrame({"born": [date(1850, 5, 1), date(2025, 3, 9)], "y": [1, 2]})
    write_table(frame, tmp_path / "t.xlsx", print)
    assert read((tmp_path / "t.xlsx").read_bytes()).equals(frame)
